"""The records that a statement is about, and the relationships between them.

A foreign key's column is taken for the key of the record that it points at, named or not. A join
then only says that two records are the same one. So plain joins, join tables, subqueries and
shortcuts past a table all come out as hops.
"""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from designer import limits
from designer.capture.sql.parsing import Unsupported
from designer.capture.sql.tables import ForeignKey, Table, Tables
from designer.design.graph import Hop

MOST_ROWS = 200


@dataclass(eq=False)
class Row:
    """One use of a table. `is_named`: the statement has it in a FROM."""

    table: Table
    is_named: bool
    pointed_at: dict[Hop, "Row"] = field(default_factory=dict)
    same_as: "Row | None" = None

    @property
    def live(self) -> "Row":
        return self.same_as.live if self.same_as else self


class Cell(NamedTuple):
    row: Row
    column: str


class Meaning(NamedTuple):
    """`is_pointer`: the value is in another row's foreign key, so this one need not be read."""

    row: Row
    field: str
    is_pointer: bool = False


class Branch(NamedTuple):
    above: Row
    hop: Hop


class Joins:
    def __init__(self, tables: Tables) -> None:
        self.tables, self.graph = tables, tables.graph
        self._rows: list[Row] = []
        self._equal: dict[frozenset[Row], set[str]] = defaultdict(set)

    def add(self, table: Table, *, is_named: bool = True) -> Row:
        if len(self._rows) >= MOST_ROWS:
            raise Unsupported("It joins too many tables.")
        self._rows.append(row := Row(table, is_named))
        for key in table.keys if table.pairs else ():
            self.across(row, key)
        return row

    def across(self, row: Row, key: ForeignKey) -> Row:
        known = row.live.pointed_at
        if key.hop not in known:
            known[key.hop] = self.add(self.tables.of_entity[key.hop.other], is_named=False)
        return known[key.hop].live

    def _aliases(self, cell: Cell, depth: int = 0) -> Iterator[Cell]:
        """The cell, and the key columns whose value it holds."""
        yield cell
        for key in cell.row.table.keys_with(cell.column) if depth < 3 else ():
            inner = Cell(self.across(cell.row, key), key.key[key.columns.index(cell.column)])
            yield from self._aliases(inner, depth + 1)

    def equate(self, one: Cell, other: Cell) -> bool:
        """Whether the two columns hold the same record's key, or a part of it."""
        is_key = False
        theirs = list(self._aliases(other))
        for left in list(self._aliases(one)):
            for right in theirs:
                table = left.row.table
                if table is not right.row.table or left.column != right.column:
                    continue
                is_key |= any(left.column in columns for columns in table.names_one)
                (equal := self._equal[frozenset((left.row.live, right.row.live))]).add(left.column)
                if any(columns <= equal for columns in table.names_one):
                    self._unite(left.row.live, right.row.live)
        return is_key

    def _unite(self, one: Row, other: Row) -> None:
        if one is other:
            return
        kept, gone = sorted((one, other), key=lambda row: (not row.is_named, self._rows.index(row)))
        gone.same_as = kept
        for hop, row in gone.pointed_at.items():
            self._unite(kept.live.pointed_at.setdefault(hop, row).live, row.live)

    def meaning(self, cell: Cell, depth: int = 0) -> Meaning | None:
        """None for a column that the design does not have."""
        row, column = cell
        if (name := row.table.fields.get(column)) is not None:
            is_id = not row.table.pairs and self.graph.is_identity(row.table.entity, (name,))
            return Meaning(row, "id" if is_id else name, is_pointer=depth > 0)
        for key in row.table.keys_with(column) if depth < 3 else ():
            if not key.key[1:]:
                return Meaning(self.across(row, key), "id", is_pointer=True)
            inner = Cell(self.across(row, key), key.key[key.columns.index(column)])
            return self.meaning(inner, depth + 1)
        return None

    def ends(self, row: Row) -> list[Row]:
        """The records that a row stands for: itself, or the two that it pairs."""
        return [end.live for end in row.pointed_at.values()] if row.table.pairs else [row.live]

    def tree(self, root: Row) -> dict[Row, Branch]:
        """How each other record is reached: by way of named ones, where there is a choice."""
        edges: dict[Row, list[tuple[Hop, Row]]] = defaultdict(list)
        for start, hop, end in self._edges():
            edges[start].append((hop, end))
            edges[end].append((self.graph.back(hop), start))
        branches: dict[Row, Branch] = {}
        pending = [root]
        while pending:
            pending.remove(row := min(pending, key=lambda one: not one.is_named))
            for hop, other in edges[row]:
                if other is not root and other not in branches:
                    branches[other] = Branch(row, hop)
                    pending.append(other)
        named = (end for row in self._rows if row.is_named for end in self.ends(row))
        if any(row is not root and row not in branches for row in named):
            raise Unsupported("It joins tables by something other than a relationship.")
        return branches

    def _edges(self) -> Iterator[tuple[Row, Hop, Row]]:
        for row in self._rows:
            if row.table.pairs:
                parent, child = self.ends(row)
                yield parent, row.table.pairs, child
            elif row.live is row:
                yield from ((row, hop, other.live) for hop, other in row.pointed_at.items())


def way_to(row: Row, tree: dict[Row, Branch]) -> list[Hop]:
    """The hops from the root."""
    way = []
    while row in tree:
        row, hop = tree[row]
        way.append(hop)
    if len(way) >= limits.OPERATION_NESTING:
        raise Unsupported("Its joins go deeper than an operation can.")
    return way[::-1]
