"""Runs a dump's statements against the catalog."""

import re

from designer.importers.report import Place, Report
from designer.importers.sources import Window
from designer.importers.sql.catalog import Catalog
from designer.importers.sql.definitions import INTERNAL, READERS, read_extended_property
from designer.importers.sql.dialects import DIALECTS, POSTGRESQL, Dialect
from designer.importers.sql.elements import (
    UNREAD,
    Context,
    MissingTable,
    excerpt,
)
from designer.importers.sql.recognition import dialect_of_file, likeliest_dialect, marks_in
from designer.importers.sql.rows import Rows
from designer.importers.sql.statements import statements
from designer.importers.sql.tokens import Cursor, Token, Unreadable, tokenize
from designer.text import counted, listed

_LOADS = re.compile(r"(?:INSERT|REPLACE|COPY)\b", re.I)
_VALUES = re.compile(r"(?<![\w\"`\[.])(?:VALUES?(?=\s*(?:\(|--|/\*|ROW))|FROM\s+stdin)", re.I)
_DEFINES = re.compile(
    r"\bCREATE\s+TABLE\s+(?![#@]|TO\s)|\bFOREIGN\s+KEY\s*\(|\bADD\s+(?:CONSTRAINT\s+\S+\s+)?PRIMARY\s",
    re.I,
)
_DEFINITION_IN_BLOCK = re.compile(r"\b(?=(?:CREATE|ALTER)\s+(?:TABLE|TYPE|UNIQUE\s+INDEX)\s)", re.I)
_READ = re.compile(
    r"(?:CREATE|ALTER|DROP|COMMENT|USE|DO|RENAME)\b|SET\s+search_path|EXEC\w*\s+\S*sp_add", re.I
)
_VIEW = re.compile(r"(?:CREATE|ALTER)\s(?:(?!TABLE\b)[^(]){0,200}?\bVIEW\s+([^\s(]*)", re.I)
_TABLE_KINDS = (
    "OR", "REPLACE", "GLOBAL", "LOCAL", "PRIVATE", "UNLOGGED", "FOREIGN", "EXTERNAL", "VIRTUAL",
    "TEMP", "TEMPORARY", "CLUSTERED", "NONCLUSTERED", "BITMAP", "EDITIONABLE",
)  # fmt: skip
_MOST_WAITING = 50_000

RowsKey = tuple[str, tuple[str, ...], tuple[str, ...]]


class Script:
    """Every SQL file of one import; `rows` are by (current schema, table, columns)."""

    def __init__(self, report: Report, dialect: str | None = None) -> None:
        self.report = report
        self._chosen = DIALECTS[dialect] if dialect else None
        self._marks: dict[int, frozenset[str]] = {}
        self._all_marks: set[str] = set()
        self.catalog = Catalog()
        self.rows: dict[RowsKey, Rows] = {}
        self._schema = ""
        self._loading: tuple[str, Rows] | None = None
        self._waiting: list[Context] | None = []

    @property
    def row_count(self) -> int:
        return sum(rows.count for rows in self.rows.values())

    def survey(self, start: str) -> frozenset[str]:
        """Lets the start of a file have its say in the import's dialect."""
        if hash(start) not in self._marks:
            self._marks[hash(start)] = marks_in(start)
            self._all_marks |= self._marks[hash(start)]
        return self._marks[hash(start)]

    def read(self, window: Window, dialect: Dialect | None = None) -> str:
        """Runs one file, and sums it up."""
        dialect = dialect or self._chosen
        if dialect is None:
            marks = self.survey(window.text)
            dialect = dialect_of_file(marks, likeliest_dialect(self._all_marks))
        tables, rows = set(self.catalog.tables), self.row_count
        for statement in statements(window, dialect):
            self._run(Context(statement, dialect, self._schema, self.catalog, self.report))
        new = [table for table in self.catalog.tables if table not in tables]
        parts = [counted(sum(table.partition_of is None for table in new), "table")]
        if self.row_count > rows:
            parts.append(counted(self.row_count - rows, "row"))
        return f"{dialect.label} with {listed(parts)}"

    def finish(self) -> None:
        """Runs what named a table before any file had defined it."""
        waiting, self._waiting = self._waiting or [], None
        for context in waiting:
            self._run(context)

    def _run(self, context: Context) -> None:
        text, place, kind = context.statement
        try:
            if kind == "rows":
                if self._loading:
                    self._loading[1].add_copied(text)
            elif kind == "unclosed":
                raise Unreadable(
                    "a quote, comment or block of rows is still open at the file's end"
                )
            elif kind == "routine" or _VIEW.match(text):
                if view := _VIEW.match(text):
                    self.catalog.views.add(view[1].split(".")[-1].strip('"`[]').casefold())
                title = excerpt(re.split(r"(?i)\(|\s(?:AS|BEGIN)\s", text[:400])[0])
                self.report.note("ignored", "Views, routines and triggers", place, title)
                self._report_hidden(text, place, "it stands inside a routine")
            elif _LOADS.match(text):
                self._load(context)
            elif not (_READ.match(text) and self._define(context)):
                self._report_hidden(text, place, "it stands inside another statement")
        except Unreadable as problem:
            if isinstance(problem, MissingTable) and problem.name.casefold() in self.catalog.views:
                return
            waiting = self._waiting if isinstance(problem, MissingTable) else None
            if waiting is not None and len(waiting) < _MOST_WAITING:
                waiting.append(context)
            else:
                # Only the opening words: what follows may be somebody's data.
                opening = excerpt(re.split(r"[('\n]", text[:200])[0]) if text else "The rest"
                self.report.note("skipped", UNREAD, place, f"{opening}: {problem}.")

    def _report_hidden(self, text: str, place: Place, reason: str) -> None:
        if found := _DEFINES.search(text):
            line = (place.line or 1) + text.count("\n", 0, found.start())
            what = excerpt(text[found.start() : found.start() + 200].split("\n")[0])
            self.report.note("skipped", UNREAD, Place(place.source, line), f"{what}: {reason}.")

    def _load(self, context: Context) -> None:
        text, place, _ = context.statement
        values = _VALUES.search(text)
        if values is None:
            return
        head = text[: values.start()]
        # Dumps repeat one head for row after row.
        if self._loading is None or self._loading[0] != context.schema + head:
            self._loading = None
            cursor = Cursor(tokenize(head, context.dialect)[1:])
            cursor.skip("OR", "REPLACE", "IGNORE", "DELAYED", "LOW_PRIORITY", "ALL", "INTO")
            name = tuple(cursor.dotted_name())
            if INTERNAL.match(name[-1]) or name[-1].startswith(("#", "@")):
                return
            columns = tuple(item.name() for item in cursor.group())
            rows = self.rows.setdefault((context.schema, name, columns), Rows(place))
            self._loading = context.schema + head, rows
        self._loading[1].add_inserted(text, values.end(), context.dialect)

    def _define(self, context: Context) -> bool:
        """False if the statement is of no kind that defines data."""
        cursor = Cursor(tokenize(context.statement.text, context.dialect))
        verb = cursor.take().key
        if verb == "USE" or (verb == "SET" and cursor.accept("SEARCH_PATH")):
            cursor.skip("=", "TO")
            self._schema = cursor.take().text
        elif verb == "DO":
            self._run_block(context, max(cursor.tokens, key=lambda token: len(token.text)))
        elif verb.startswith("EXEC"):
            read_extended_property(context, cursor)
        else:
            cursor.skip(*_TABLE_KINDS)
            reader = READERS.get((verb, cursor.take().key))
            if reader is None:
                return False
            reader(context, cursor)
        return True

    def _run_block(self, context: Context, body: Token) -> None:
        """Migration tools wrap definitions in DO blocks to make them repeatable."""
        source, line = context.place(body)
        for piece in _DEFINITION_IN_BLOCK.split(body.text):
            if _DEFINITION_IN_BLOCK.match(piece):
                first = next(statements(Window(source, piece, line or 1), POSTGRESQL))
                self._run(Context(first, POSTGRESQL, context.schema, self.catalog, self.report))
            line = (line or 1) + piece.count("\n")
