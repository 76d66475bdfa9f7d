"""A staged data set as `Data`. SQLite does the joins and sorts, and memory holds one batch."""

import json
import pickle
import sqlite3
from array import array
from collections.abc import Iterator, Sequence
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from designer.design.fields import INTEGER_RANGES, Field
from designer.design.graph import Graph, Hop
from designer.design.operations import Ordering
from designer.design.values import opposite
from designer.errors import InputError
from designer.records.data import Data, FieldKey, Pair, total
from designer.records.staging.columns import Column
from designer.records.staging.tables import LinkTable, RecordTable
from designer.text import quoted

# Roughly what a value takes in memory on its way into a document, and each of its characters.
_VALUE_BYTES, _CHARACTER_BYTES = 130, 6
_EACH = "json_each(?) j"


class TooHeavy(Exception):
    """What was asked for since `allow` would take more memory than that."""


class DiskData(Data):
    def __init__(
        self,
        graph: Graph,
        database: sqlite3.Connection,
        tables: dict[str, RecordTable],
        links: dict[str, LinkTable],
    ) -> None:
        self.graph, self._run, self._tables, self._links = graph, database.execute, tables, links
        self.allowed = float("inf")
        # For each entity, the rows last asked for and their cells.
        self._fetched: dict[str, tuple[Sequence[int], dict[str, Sequence[Any]]]] = {}

    def allow(self, size: float) -> None:
        """Starts a batch, which may take about that many bytes of memory."""
        self.allowed = size
        self._fetched.clear()

    def _spend(self, values: int, characters: float = 0) -> None:
        self.allowed -= values * _VALUE_BYTES + characters * _CHARACTER_BYTES
        if self.allowed < 0:
            raise TooHeavy

    def rows(self, entity: str) -> Sequence[int]:
        return array("q", self.each_row(entity))

    def each_row(self, entity: str) -> Iterator[int]:
        table = self._tables[entity]
        found = self._run(f"SELECT row FROM {table.name} ORDER BY {table.identity}")
        return map(itemgetter(0), found)

    def _select(self, table: RecordTable, columns: str, rows: Sequence[int]) -> list[Any]:
        query = f"SELECT {columns} FROM {_EACH} CROSS JOIN {table.name} e ON e.row = j.value"
        return self._run(query, [_json(rows)]).fetchall()

    def _length(self, table: RecordTable, columns: list[Column], rows: Sequence[int]) -> int:
        totals = ", ".join(f"total(length(e.{column.name}))" for column in columns)
        return int(sum(self._select(table, totals, rows)[0])) if columns else 0

    def _cells(self, table: RecordTable, name: str, rows: Sequence[int]) -> Sequence[Any]:
        """One query gets all of a batch's narrow columns, since most will be asked for."""
        if name == "row" or not rows:
            return rows
        entity = table.entity.name
        if entity not in self._fetched or self._fetched[entity][0] != rows:
            narrow = [c for c in table.stored if c.name != "row" and not c.is_wide]
            parents = (self._links[up.name] for up in self.graph.owners[entity])
            names = [c.name for c in narrow] + [p.ends["parents"] for p in parents if p.inline]
            characters = len(rows) * sum(column.widest for column in narrow)
            if characters * _CHARACTER_BYTES > self.allowed / 4:
                characters = self._length(table, [c for c in narrow if c.widest], rows)
            self._spend(len(rows) * len(names), characters)
            found = self._select(table, ", ".join(f"e.{name}" for name in names), rows)
            self._fetched[entity] = rows, dict(zip(names, zip(*found, strict=True), strict=True))
        return self._fetched[entity][1][name]

    def _column(self, table: RecordTable, column: Column, rows: Sequence[int]) -> list[Any]:
        if not column.is_wide:
            return column.values(self._cells(table, column.name, rows))
        self._spend(len(rows), self._length(table, [column], rows))
        return column.values([cell for (cell,) in self._select(table, f"e.{column.name}", rows)])

    def values(self, entity: str, field: FieldKey, rows: Sequence[int]) -> list[Any]:
        table = self._tables[entity]
        return self._column(table, table.columns[field], rows)

    def identities(self, entity: str, rows: Sequence[int]) -> list[Any]:
        table = self._tables[entity]
        if table.generated:
            return self._column(table, table.generated, rows)
        columns = [self.values(entity, key, rows) for key in table.key]
        if len(columns) == 1:
            return columns[0]
        names = [name for name, _ in table.key]
        return [dict(zip(names, parts, strict=True)) for parts in zip(*columns, strict=True)]

    def _across(self, hop: Hop, source: str) -> str:
        """SQL to follow FROM, for the records `e` across the links `l` from that row."""
        links, other = self._links[hop.name], self._tables[hop.other]
        near, far = links.ends[opposite(hop.toward)], links.ends[hop.toward]
        if links.inline and hop.toward == "children":
            return f"{other.name} e WHERE e.{near} = {source}"
        joined = f"{links.name} l CROSS JOIN {other.name} e ON e.row = l.{far}"
        return f"{joined} WHERE l.{near} = {source}"

    def _order(self, hop: Hop, order: Sequence[Ordering] | None) -> str:
        links, table = self._links[hop.name], self._tables[hop.other]
        if order is None:
            position = [f"l.to_{hop.toward} NULLS LAST"] if hop.toward in links.positioned else []
            return ", ".join([*position, f"e.{table.order}"])
        keys = [
            f"{self._sort_value(hop, key)} {'DESC' if key.descending else 'ASC'}" for key in order
        ]
        return ", ".join([*keys, f"e.{table.identity}"])

    def _sort_value(self, hop: Hop, key: Ordering) -> str:
        table = self._tables[hop.other]
        if self.graph.is_identity(hop.other, key.path):
            return f"e.{table.identity}"
        name, descending = key.path[0], key.descending
        columns = (column for (called, _), column in table.columns.items() if called == name)
        if not (own := [column.ordered_as("e", descending=descending) for column in columns]):
            return self._links[hop.name].columns[name].ordered_as("l", descending=descending)
        return f"coalesce({', '.join(own)}, NULL)"

    def related(self, hop: Hop, rows: Sequence[int]) -> list[Sequence[int]]:
        links = self._links[hop.name]
        if links.inline and hop.toward == "parents":
            parents = self._cells(self._tables[hop.source], links.ends["parents"], rows)
            return [() if parent is None else (parent,) for parent in parents]
        return self._groups(hop, rows, self._order(hop, None), None)

    def first(
        self, hop: Hop, rows: Sequence[int], order: Sequence[Ordering], most: int | None
    ) -> list[Sequence[int]]:
        return self._groups(hop, rows, self._order(hop, order), most)

    def _groups(
        self, hop: Hop, rows: Sequence[int], order: str, most: int | None
    ) -> list[Sequence[int]]:
        # One more than memory allows is enough to know that it is too many.
        limit = int(min(most or 2**62, self.allowed / _VALUE_BYTES + 1))
        across = self._across(hop, "j.value")
        each = f"SELECT e.row AS other FROM {across} ORDER BY {order} LIMIT {limit}"
        query = f"SELECT (SELECT json_group_array(other) FROM ({each})) FROM {_EACH}"
        texts, room = [], self.allowed / _VALUE_BYTES
        for (text,) in self._run(query, [_json(rows)]):
            texts.append(text)
            if (room := room - text.count(",") - 1) < 0:
                raise TooHeavy
        groups: list[Sequence[int]] = json.loads(f"[{','.join(texts)}]")
        self._spend(sum(map(len, groups)))
        return groups

    def counts(self, hop: Hop, rows: Sequence[int]) -> list[int]:
        links = self._links[hop.name]
        near, far = links.ends[opposite(hop.toward)], links.ends[hop.toward]
        each = f"SELECT count(l.{far}) FROM {links.name} l WHERE l.{near} = j.value"
        return [count for (count,) in self._run(f"SELECT ({each}) FROM {_EACH}", [_json(rows)])]

    def sums(self, hop: Hop, field: Field, rows: Sequence[int]) -> list[Any]:
        column = self._tables[hop.other].columns[field.name, None]
        across, order = self._across(hop, "j.value"), self._order(hop, ())
        query = (
            f"SELECT j.key, e.{column.name} FROM {_EACH} CROSS JOIN {across} ORDER BY 1, {order}"
        )
        sums = [total((), field)] * len(rows)
        for position, found in groupby(self._run(query, [_json(rows)]), itemgetter(0)):
            sums[position] = total((column.value(cell) for _, cell in found), field)
        low, high = INTEGER_RANGES["long"]
        if field.type == "long" and any(not low <= one <= high for one in sums):
            raise InputError(
                f"A sum of {quoted(field.name)} across {quoted(hop.name)} is too large for a long. "
                "Make the field a decimal."
            )
        return sums

    def pairs(self, down: Hop, order: Sequence[Ordering] | None = None) -> Iterator[Pair]:
        parents = self._tables[down.source]
        return self._run(
            f"SELECT p.row, e.row FROM {parents.name} p CROSS JOIN {self._across(down, 'p.row')} "
            f"ORDER BY p.{parents.identity}, {self._order(down, order)}"
        )

    def _of_links(self, links: LinkTable, name: str, pairs: Sequence[Pair]) -> list[Any]:
        ends = (
            "(l.parent, l.child) = (json_extract(j.value, '$[0]'), json_extract(j.value, '$[1]'))"
        )
        query = f"SELECT l.{name} FROM {_EACH} CROSS JOIN {links.name} l ON {ends}"
        self._spend(len(pairs))
        return list(chain.from_iterable(self._run(query, [_json(pairs)])))

    def link_values(self, relationship: str, field: str, pairs: Sequence[Pair]) -> list[Any]:
        column = self._links[relationship].columns[field]
        self._spend(0, len(pairs) * column.widest / 2)
        return column.values(self._of_links(self._links[relationship], column.name, pairs))

    def snapshots(self, hop: Hop, field: str, pairs: Sequence[Pair]) -> dict[int, Any]:
        links = self._links[hop.name]
        if hop.toward not in links.frozen:
            return {}
        cells = self._of_links(links, f"of_{hop.toward}", pairs)
        kept = ((at, pickle.loads(cell)) for at, cell in enumerate(cells) if cell)
        return {at: values[field] for at, values in kept if field in values}

    def paths(self, entity: str, way: Sequence[Hop]) -> int:
        """How many ways lead from any record of the entity along those hops."""
        joined, here = f"{self._tables[entity].name} e", "e.row"
        for number, hop in enumerate(way):
            links, alias = self._links[hop.name], f"step{number}"
            near = links.ends[opposite(hop.toward)]
            joined += f" JOIN {links.name} {alias} ON {alias}.{near} = {here}"
            here = f"{alias}.{links.ends[hop.toward]}"
        return int(self._run(f"SELECT count({here}) FROM {joined}").fetchone()[0])


def _json(items: Sequence[Any]) -> str:
    return json.dumps(list(items), separators=(",", ":"))
