"""Turns the keys by which a source names the ends of its links into the rows of those records."""

import sqlite3
from collections.abc import Iterator

from designer.design.values import Toward
from designer.records.staging.tables import BY_NUMBER, LinkTable, RecordTable

TOWARDS: tuple[Toward, Toward] = ("parents", "children")


class Resolver:
    """With `ignores_case`, a text that matches no key exactly may match one in another case, or
    with other blanks at its end, as it does in MySQL and SQL Server."""

    def __init__(self, database: sqlite3.Connection, tables: dict[str, RecordTable]) -> None:
        self._run, self._tables = database.execute, tables
        self.ignores_case = False

    def _matches(self, links: LinkTable, toward: Toward, key: str) -> Iterator[str]:
        """SQL for the one row that has the key, each to be tried where those before find none."""
        table = self._tables[links.relationship.entity(toward)]
        column = table.lookup(links.lookups[toward])
        if links.lookups[toward] == BY_NUMBER:
            yield f"(SELECT row FROM {table.name} WHERE row = {key})"
            return
        for form in ("{}", "folded({})") if self.ignores_case else ("{}",):
            own = form.format(column)
            index = f"{table.name}_{column}{'_folded' if own != column else ''}"
            self._run(f"CREATE INDEX IF NOT EXISTS {index} ON {table.name} ({own})")
            only = "CASE count(*) WHEN 1 THEN min(row) END"
            yield f"(SELECT {only} FROM {table.name} WHERE {own} = {form.format(key)})"

    def _fill(self, links: LinkTable, toward: Toward, table: str, key: str, row: str) -> None:
        unmatched = f"{row} IS NULL AND {key} IS NOT NULL"
        for match in self._matches(links, toward, f"l.{key}"):
            self._run(f"UPDATE {table} AS l SET {row} = {match} WHERE {unmatched}")
            if not self._run(f"SELECT 1 FROM {table} WHERE {unmatched} LIMIT 1").fetchone():
                break

    def resolve(self, links: LinkTable) -> None:
        """Given links get the columns `parents_row` and `children_row`: null if none is found."""
        if links.inline is None:
            for toward in TOWARDS:
                self._run(f"ALTER TABLE {links.given} ADD COLUMN {toward}_row INTEGER")
                if toward in links.lookups:
                    self._fill(links, toward, links.given, links.ends[toward], f"{toward}_row")
            return
        parent, children = links.ends["parents"], self._tables[links.relationship.child]
        if parent != links.inline:
            self._fill(links, "parents", links.name, links.inline, parent)
        order = "" if children.order == "row" else f", {children.order}"
        self._run(f"CREATE INDEX l{links.number}_children ON {links.name} ({parent}{order})")

    def dangling(self, links: LinkTable) -> str:
        """SQL that is true of the inline links whose parent is not there."""
        if links.ends["parents"] != links.inline:
            return f"{links.ends['parents']} IS NULL AND {links.inline} IS NOT NULL"
        parents = self._tables[links.relationship.parent].name
        # Each parent is looked for once, however many children it has.
        named = f"SELECT DISTINCT {links.inline} AS named FROM {links.name}"
        lacking = f"SELECT named FROM ({named}) WHERE named NOT IN (SELECT row FROM {parents})"
        return f"{links.inline} IN ({lacking})"

    def was_unfit(self, links: LinkTable, toward: Toward, key: str) -> str:
        """SQL that is true if the key is that of a record which never got in."""
        table = self._tables[links.relationship.entity(toward)]
        lookup = table.lookup(links.lookups[toward])
        return f"{key} IN (SELECT key FROM {table.unfit} WHERE lookup = '{lookup}')"
