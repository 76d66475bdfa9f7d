"""SQL scripts as a source. They are read, and never run."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import tzinfo
from tempfile import TemporaryFile
from typing import IO, Any
from zoneinfo import ZoneInfo

from designer.errors import InputError
from designer.importers.folders import NOT_READ, files_to_read
from designer.importers.report import ImportNote, Report
from designer.importers.sources import FileWindow
from designer.importers.sql.catalog import Column, Table
from designer.importers.sql.context import UNREAD
from designer.importers.sql.dates import read_date
from designer.importers.sql.dialects import MYSQL, SQLITE, SQLSERVER
from designer.importers.sql.effects import CHANGES_ROWS
from designer.importers.sql.keeping import KeepingLoader, Listing, Origin
from designer.importers.sql.literals import DEFAULT
from designer.importers.sql.loading import Load
from designer.importers.sql.rows import NULL, UNSTATED
from designer.importers.sql.script import INCLUDED, UNCLOSED, Script
from designer.importers.streams import Source, Stream
from designer.moving.load.progress import Progress, in_bytes
from designer.moving.load.sql.source import Conventions, RowBatch
from designer.records.data import ABSENT
from designer.text import counted, quoted

_SET_ZONE = re.compile(r"\bSET\s+(?:SESSION\s+)?time[_ ]?zone\s*(?:=|TO)?\s*['\"]([^'\"]+)", re.I)
_SET_ORDER = re.compile(
    r"^\s*SET\s+(?:DATEFORMAT\s+'?|DateStyle\b[^;\n]*?)(mdy|dmy|ydm)\b", re.I | re.M
)
_SETTINGS_WITHIN = 20_000
_LOSES_ROWS = re.compile(r"“?\s*(?:INSERT|REPLACE|COPY|SELECT|TRUNCATE|DELETE)\b", re.I)


@contextmanager
def dumps(
    files: list[Source], dialect: str | None, encoding: str | None, zone: tzinfo, progress: Progress
) -> Iterator["Dumps"]:
    with TemporaryFile() as scratch:
        source = Dumps(scratch, dialect, zone)
        source.read(files, encoding, progress)
        yield source


class Dumps:
    """`unfollowed`: the statements that change rows in ways that cannot be followed."""

    def __init__(self, scratch: IO[bytes], dialect: str | None, zone: tzinfo) -> None:
        self._report, self._loader = Report(), KeepingLoader(scratch)
        self._script = Script(self._report, dialect, self._loader)
        self._dialect, self._zone = dialect, zone
        self.catalog = self._script.catalog
        self.ignores_case = False
        self.notes: list[str] = []
        self.unfollowed: list[ImportNote] = []
        self._origins: list[Origin] = []
        self._conventions: dict[str, Conventions] = {}

    def read(self, files: list[Source], encoding: str | None, progress: Progress) -> None:
        chosen = list(files_to_read(files, self._dialect, self._report))
        advance = in_bytes(progress, "Reading the SQL")
        for source in chosen:
            with _window(source, encoding) as window:
                self._script.survey(window.text)
        for self._loader.file, source in enumerate(chosen):
            with _window(source, encoding, advance) as window:
                self._read_file(window)
        self._loader.define_lacking(self.catalog)
        self._script.finish()
        self._sort_notes([source.name for source in chosen])

    def _read_file(self, window: FileWindow) -> None:
        head = window.text[:_SETTINGS_WITHIN]
        self._script.read(window)
        dialect = self._loader.dialects.get(self._loader.file, SQLITE)
        self.ignores_case |= dialect in (MYSQL, SQLSERVER)
        is_crlf = head.partition("\n")[0].endswith("\r")
        self._origins.append(Origin(window.name, dialect, window.codec, is_crlf))
        order = _SET_ORDER.search(head)
        self._conventions[window.name] = Conventions(
            dialect,
            self._zone,
            _session_zone(head),
            order[1].lower() if order else "",
            window.codec,
        )
        if not window.codec.startswith(("utf", "ascii")):
            _refuse_unclear_encoding(window)
            self.notes.append(f"{window.name} was read as {window.codec}.")

    def _sort_notes(self, names: list[str]) -> None:
        for topic in self._report.topics():
            for note in topic.notes:
                if UNCLOSED in note.text:
                    raise InputError(f"{note.place}: {UNCLOSED}. The file seems to be cut short.")
                is_given = any(name.rpartition("/")[2] in note.text for name in names)
                if (
                    topic.title == CHANGES_ROWS
                    or (topic.title == INCLUDED and not is_given)
                    or (topic.title == UNREAD and _LOSES_ROWS.match(note.text))
                ):
                    self.unfollowed.append(note)
                elif topic.title == NOT_READ and topic.verdict == "skipped":
                    self.notes.append(f"{note.place} was not read. {note.text}")

    def _loads(self, table: Table) -> Iterator[tuple[Table, Load]]:
        parts = [table]
        for part in parts:
            parts += [heir for heir in part.heirs if heir.partition_of is part]
            for load in self._loader.loads[part].values() if part in self.catalog.tables else ():
                if self._loader.has_any(load.rows):
                    yield part, load

    def has_rows(self, table: Table) -> bool:
        return any(self._loads(table))

    def begin(self, tables: Sequence[Table]) -> None:
        pass

    def batches(self, table: Table) -> Iterator[RowBatch]:
        filling = _Filling(table)
        for part, load in self._loads(table):
            for listing in self._loader.listings(load.rows, self._origins):
                stated = _stated(table, part, load, listing)
                conventions = self._conventions[listing.place(0).source]
                cells = {
                    column: filling.filled(column, stated.get(column), load, listing)
                    for column in table.columns.values()
                }
                yield RowBatch(listing.count, cells, listing.place, conventions)
        self._loader.check_finished()
        self.notes += filling.notes()


@contextmanager
def _window(
    source: Source, encoding: str | None, advance: Callable[[int], None] | None = None
) -> Iterator[FileWindow]:
    with Stream(source, advance) as stream:
        stream.refuse_other_formats()
        try:
            yield FileWindow(stream, encoding, verbatim=True)
        except UnicodeError:
            raise InputError(f"{source.name} is damaged: it is not all in one encoding.") from None


def _refuse_unclear_encoding(window: FileWindow) -> None:
    for rival in window.rivals:
        for word in window.evidence.split():
            ours, theirs = (word.decode(codec, "replace") for codec in (window.codec, rival))
            if ours != theirs:
                raise InputError(
                    f"{window.name} is not in UTF-8, and does not tell which encoding it is in: "
                    f"{quoted(ours[:60])} in {window.codec} is {quoted(theirs[:60])} in {rival}. "
                    "Name it with --encoding."
                )


def _session_zone(head: str) -> tzinfo | None:
    if found := _SET_ZONE.search(head):
        with suppress(ValueError, LookupError, OSError):
            return read_date(f"2000-01-01 00:00 {found[1]}").tzinfo or ZoneInfo(found[1])
    return None


def _stated(table: Table, part: Table, load: Load, listing: Listing) -> dict[Column, Sequence[Any]]:
    columns = load.columns
    if len(listing.columns) < len(columns):  # SQLite's .dump leaves generated columns out
        columns = [column for column in columns if not (column and column.generated)]
    if listing.columns and len(listing.columns) != len(columns):
        raise InputError(
            f"{listing.place(0)}: this row has {counted(len(listing.columns), 'value')} for "
            f"{counted(len(columns), 'column')} of {table.name}."
        )
    if None in columns:
        raise InputError(f"{listing.place(0)}: these rows name a column that {table.name} lacks.")
    own = (c if part is table or c is None else table.column(c.name) for c in columns)
    return {column: cells for column, cells in zip(own, listing.columns, strict=False) if column}


class _Filling:
    """Gives the values that rows leave to the database, as far as the script tells them."""

    def __init__(self, table: Table) -> None:
        self._table = table
        primary = [key.columns for key in table.keys if key.primary]
        self._counters = {
            column: 0
            for column in table.columns.values()
            if column.value["type"] in ("int", "long")
            and (column.automatic or [column.name] in primary)
        }
        self._numbered: dict[Column, None] = {}
        self._unknown: dict[Column, None] = {}

    def filled(
        self, column: Column, cells: Sequence[Any] | None, load: Load, listing: Listing
    ) -> Sequence[Any]:
        cells = [DEFAULT] * listing.count if cells is None else cells
        if column in self._counters:
            return self._with_numbers(column, cells, listing)
        if type(DEFAULT) not in set(map(type, cells)):
            return cells
        default = self._default(column, load) if DEFAULT in cells else None
        return [default if cell is DEFAULT else cell for cell in cells]

    def _default(self, column: Column, load: Load) -> Any:
        """As it was when the rows came, or for a later column, as it is."""
        literal = load.defaults.get(column)
        if literal == UNSTATED or (
            literal is None and (column.computed_default or column.generated)
        ):
            self._unknown[column] = None
            return ABSENT
        return column.default if literal is None else None if literal == NULL else literal[1:-1]

    def _with_numbers(
        self, column: Column, cells: Sequence[Any], listing: Listing
    ) -> Sequence[Any]:
        kinds = set(map(type, cells))
        if kinds == {int} or kinds == {str}:
            with suppress(ValueError):
                cells = cells if kinds == {int} else list(map(int, cells))
                self._counters[column] = max(self._counters[column], max(cells))
            return cells
        numbered = list(cells)
        for position, cell in enumerate(cells):
            if cell is DEFAULT or (cell is None and listing.dialect in (MYSQL, SQLITE)):
                numbered[position] = cell = self._counters[column] + 1
                self._numbered[column] = None
            if isinstance(cell, int):
                self._counters[column] = max(self._counters[column], cell)
        return numbered

    def notes(self) -> list[str]:
        name = self._table.name
        return [
            f"Rows that state no {name}.{column.name} were numbered in order, from 1 or from the "
            "highest before them."
            for column in self._numbered
        ] + [
            f"Some rows leave {name}.{column.name} to the database, so its value is not known."
            for column in self._unknown
        ]
