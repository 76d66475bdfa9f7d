"""A SQLite file as a source. It is opened read-only, and read in one transaction."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import tzinfo
from pathlib import Path

from designer.errors import InputError
from designer.importers.sql.catalog import Table
from designer.importers.sql.dialects import SQLITE
from designer.moving.load.sql.source import Conventions, RowBatch, catalog_of

MAGIC = b"SQLite format 3\0"
_ROWS_AT_ONCE = 4_000
_BYTES_AT_ONCE = 8_000_000
_MAY_BE_LONG = ("string", "binary", "any")


@contextmanager
def sqlite_file(path: Path, zone: tzinfo) -> Iterator["SqliteFile"]:
    try:
        with _reading():
            database = sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True, timeout=30)
        with closing(database):
            yield SqliteFile(database, path, zone)
    except _Damaged as error:
        raise InputError(f"Cannot read {path}: {error}.") from None


class _Damaged(Exception):
    """Sets this file's errors apart from those of the SQLite in which records are staged."""


@contextmanager
def _reading() -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise _Damaged(error) from None


def _name(text: str) -> str:
    return '"{}"'.format(text.replace('"', '""'))


class SqliteFile:
    ignores_case = False

    def __init__(self, database: sqlite3.Connection, path: Path, zone: tzinfo) -> None:
        self._database, self._path, self._conventions = database, path, Conventions(SQLITE, zone)
        self.notes: list[str] = []
        query = "SELECT sql FROM sqlite_master WHERE type IN ('table', 'index') AND sql IS NOT NULL"
        with _reading():
            database.execute("BEGIN")
            definitions = "".join(f"{sql}\n;\n" for (sql,) in database.execute(query))
        self.catalog = catalog_of(definitions, SQLITE)

    def has_rows(self, table: Table) -> bool:
        with _reading():
            return bool(self._database.execute(f"SELECT 1 FROM {_name(table.name)}").fetchone())

    def begin(self, tables: Sequence[Table]) -> None:
        pass

    def _batch_size(self, table: Table) -> int:
        long = (c for c in table.columns.values() if c.value["type"] in _MAY_BE_LONG)
        if not (lengths := [f"max(length({_name(column.name)}))" for column in long]):
            return _ROWS_AT_ONCE
        widest = self._database.execute(f"SELECT {', '.join(lengths)} FROM {_name(table.name)}")
        return max(1, min(_ROWS_AT_ONCE, _BYTES_AT_ONCE // (1 + sum(filter(None, next(widest))))))

    def _rows(self, table: Table) -> Iterator[list[tuple[object, ...]]]:
        names = ", ".join(map(_name, table.columns))
        query, done = f"SELECT {names} FROM {_name(table.name)} LIMIT -1 OFFSET ?", 0
        size, cursor = self._batch_size(table), self._database.execute(query, [0])
        while True:
            try:
                rows = cursor.fetchmany(size)
            except sqlite3.OperationalError:
                if self._database.text_factory is not str:
                    raise
                # Some text is not UTF-8. The slower decoder lets that row be named as a misfit.
                self._database.text_factory = lambda raw: raw.decode(errors="surrogateescape")
                cursor = self._database.execute(query, [done])
                continue
            if not rows:
                return
            done += len(rows)
            yield rows

    def batches(self, table: Table) -> Iterator[RowBatch]:
        place = f"{self._path}, table {table.name}"
        with _reading():
            for rows in self._rows(table):
                cells = dict(zip(table.columns.values(), zip(*rows, strict=True), strict=True))
                yield RowBatch(len(rows), cells, lambda _: place, self._conventions)
