"""The statement being read, and where its findings go."""

from collections.abc import Sequence
from dataclasses import dataclass

from designer.importers.report import Report, SourcePlace, Verdict
from designer.importers.sql.catalog import SqlCatalog, Table
from designer.importers.sql.dialects import Dialect
from designer.importers.sql.statements import Statement
from designer.importers.sql.tokens import Cursor, Token, Unreadable
from designer.text import quoted

UNREAD = "Could not be read"
LOST_KEYS = "Keys that could not be kept"
NOT_UNDERSTOOD = "it is not understood, so the design lacks whatever it changes"


class MissingTable(Unreadable):
    """A later statement or file may still define it, unless this one `only_removes` from it."""

    def __init__(self, name: list[str], only_removes: bool = False) -> None:
        super().__init__(f"the table {quoted('.'.join(name))} is not defined")
        self.name = name
        self.only_removes = only_removes


@dataclass
class Context:
    """`schema` is the current one. A `guarded` statement stands in a block that runs it only
    where it is needed."""

    statement: Statement
    dialect: Dialect
    schema: str
    catalog: SqlCatalog
    report: Report
    guarded: bool = False
    _offset: int = 0
    _lines: int = 0

    def place(self, token: Token) -> SourcePlace:
        return self.place_at(token.start)

    def place_at(self, offset: int) -> SourcePlace:
        if offset < self._offset:
            self._offset = self._lines = 0
        self._lines += self.statement.text.count("\n", self._offset, offset)
        self._offset = offset
        return SourcePlace(
            self.statement.place.source, (self.statement.place.line or 1) + self._lines
        )

    def note(self, verdict: Verdict, topic: str, token: Token, text: str) -> None:
        self.report.note(verdict, topic, self.place(token), text)

    def source(self, first: Token, last: Token | None = None) -> str:
        return self.statement.text[first.start : (last or first).end]

    def unread(self, table: Table, part: Cursor, problem: Unreadable) -> None:
        text = excerpt(self.source(part.tokens[0], part.tokens[-1]))
        self.note("skipped", UNREAD, part.tokens[0], f"In {table.name}, {text}: {problem}.")

    def find(self, name: Sequence[str]) -> Table | None:
        table = self.catalog.find(name, self.schema)
        if table is None and len(name) > 1 and self.dialect.schema_is_given_on_connecting:
            # A script that changes shop.users after creating users is connected to shop.
            table = next((t for t in self.catalog.namesakes(name[-1]) if not t.schema), None)
            self.catalog.home |= {name[-2].casefold()} if table else set()
        return table

    def existing_table(self, part: Cursor) -> Table:
        name = part.dotted_name()
        if (table := self.find(name)) is None:
            raise MissingTable(name)
        return table

    def schema_of(self, name: Sequence[str]) -> str:
        """Where something created under this dotted name goes."""
        return name[-2] if len(name) > 1 else self.schema


def excerpt(text: str) -> str:
    short = " ".join(text[:400].split())
    return quoted(short if len(short) <= 90 else f"{short[:89]}…")
