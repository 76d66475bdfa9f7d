"""Hands the rows of a SQL source to the staging, a table and a batch at a time."""

from collections import Counter
from collections.abc import Sequence
from hashlib import sha256
from itertools import compress, repeat
from typing import Any

from designer.design.fields import Field
from designer.design.values import Toward
from designer.importers.sql.catalog import Column, Table
from designer.importers.sql.keys import Columns
from designer.moving.load.progress import Progress
from designer.moving.load.sql.cells import as_compared, keys_of, values_of
from designer.moving.load.sql.mapping import (
    End,
    EntitySource,
    FieldSources,
    LinkSource,
    TableMapping,
)
from designer.moving.load.sql.source import RowBatch, SqlSource
from designer.records.data import ABSENT
from designer.records.ids import derived_id
from designer.records.staging import BY_NUMBER, Links, Records, Staging
from designer.records.staging.columns import key_cells
from designer.records.staging.tables import Lookup
from designer.text import counted, listed, quoted


def feed_tables(source: SqlSource, staging: Staging, progress: Progress) -> list[str]:
    """Returns notes on what the source and the design do not have in common."""
    mapping = TableMapping(staging.layout, source.catalog)
    staging.settler.resolver.ignores_case = source.ignores_case
    staging.settler.shares, staging.settler.shortcuts = mapping.shares(), mapping.shortcuts
    takers: list[EntitySource | LinkSource] = [*mapping.entities.values(), *mapping.links]
    tables = list(dict.fromkeys(one.table for one in takers))
    source.begin(tables)
    zero_dates: Counter[str] = Counter()
    for table in tables:
        own, done = [one for one in takers if one.table is table], 0
        for batch in source.batches(table):
            rows = _Rows(staging, mapping, batch, done)
            for taker in own:
                rows.feed(taker)
            done += batch.count
            zero_dates.update({f"{table.name}.{name}": n for name, n in rows.zero_dates.items()})
            progress("Reading rows", f"{table.name}, {counted(done, 'row')}")
    notes = [*source.notes, *mapping.notes, *_left_behind(source, mapping, tables)]
    if counts := [f"{name} ({counted(n, 'value')})" for name, n in zero_dates.items()]:
        notes.append(f"MySQL's zero dates are loaded as null: {listed(counts)}.")
    return notes


def _left_behind(source: SqlSource, mapping: TableMapping, read: list[Table]) -> list[str]:
    catalog, notes = source.catalog, []
    others = (t for t in catalog.tables if t.whole is t and t not in read and catalog.holds_data(t))
    if names := [table.name for table in others if source.has_rows(table)]:
        notes.append(
            f"These tables have no place in the design, and are not read: {listed(names)}."
        )
    if names := [
        f"{table.name}.{column.name}"
        for table in read
        for column in table.columns.values()
        if column not in mapping.used[table]
    ]:
        notes.append(f"These columns have no field in the design: {listed(names)}.")
    return notes


class _Rows:
    """One batch of a table. `before`: how many of its rows came earlier."""

    def __init__(
        self, staging: Staging, mapping: TableMapping, batch: RowBatch, before: int
    ) -> None:
        self._staging, self._mapping, self._batch, self._before = staging, mapping, batch, before
        # How many of each column became null.
        self.zero_dates: Counter[str] = Counter()

    def feed(self, taker: EntitySource | LinkSource) -> None:
        if isinstance(taker, EntitySource):
            self._feed_records(taker)
        else:
            self._feed_links(taker)

    def _origin(self, position: int) -> tuple[str, dict[str, Any]]:
        row = {column.name: cells[position] for column, cells in self._batch.cells.items()}
        return str(self._batch.place(position)), row

    def _values(self, field: Field, column: Column, faults: dict[int, str]) -> Sequence[Any]:
        cells = self._batch.cells[column]
        values, unread = values_of(cells, column, field, self._batch.conventions)
        if field.type == "date" and not all(values):
            self.zero_dates += Counter({column.name: values.count(None) - cells.count(None)})
        for position, fault in unread.items():
            faults.setdefault(position, f"{quoted(column.name)} {fault}")
        return values

    def _fields(self, sources: FieldSources, faults: dict[int, str]) -> dict[str, Sequence[Any]]:
        fields = {name: self._values(*found, faults) for name, found in sources.plain.items()}
        fields |= {name: [None] * self._batch.count for name in sources.nulls}
        for name, (array, columns) in sources.attributes.items():
            label, value = array.items.fields[:2] if array.items else ()
            rows = zip(*(self._values(value, one, faults) for one in columns.values()), strict=True)
            fields[name] = [
                [
                    {label.name: key, value.name: one}
                    for key, one in zip(columns, row, strict=True)
                    if one is not ABSENT and (one is not None or value.nullable)
                ]
                or ([] if array.required else ABSENT)
                for row in rows
            ]
        return fields

    def _parts(self, columns: Columns, key: Columns) -> list[Sequence[Any]]:
        batch = self._batch
        return [
            keys_of(batch.cells[c], k, batch.conventions) for c, k in zip(columns, key, strict=True)
        ]

    def _keys(self, columns: Columns, key: Columns) -> Sequence[Any]:
        if not key:
            return range(self._before, self._before + self._batch.count)
        parts = list(
            map(as_compared, self._parts(columns, key), key, repeat(self._batch.conventions))
        )
        return parts[0] if len(parts) == 1 else list(zip(*parts, strict=True))

    def _lookup(self, entity: str, key: Columns) -> Lookup:
        if self._staging.is_numbered(entity):
            [identity] = self._staging.graph.identity(entity)
            _, column = self._mapping.entities[entity].fields.plain.get(identity.name, (None, None))
            if key == (column,):
                return BY_NUMBER
        return key

    def _end(self, end: End) -> tuple[Lookup, Sequence[Any]]:
        return self._lookup(end.entity, end.key), self._keys(end.columns, end.key)

    def _feed_records(self, entity: EntitySource) -> None:
        faults: dict[int, str] = {}
        records = Records(
            self._batch.count, self._fields(entity.fields, faults), self._origin, faults
        )
        lookups = (key for key in entity.keys if self._lookup(entity.name, key) != BY_NUMBER)
        records.keys = {key: self._keys(key, key) for key in lookups}
        records.parents = {name: self._end(end) for name, end in entity.parents.items()}
        if not self._staging.graph.identity(entity.name):
            self._give_ids(entity, records)
        self._staging.add_records(entity.name, records)

    def _give_ids(self, entity: EntitySource, records: Records) -> None:
        """From the primary key, which also orders arrays; without one, from the whole row."""
        columns = entity.primary or tuple(entity.table.columns.values())
        parts = self._parts(columns, columns)
        rows = zip(*map(key_cells, parts), strict=True)
        name = (self._staging.graph.entities[entity.name].source_table or [entity.table.name])[-1]
        if entity.primary:
            records.sequence = list(map(list, zip(*parts, strict=True)))
        else:
            digests = [sha256(ascii(row).encode()).hexdigest()[:32] for row in rows]
            rows = zip(digests, self._staging.occurrences(digests), strict=True)
        records.ids = list(
            map(derived_id, repeat(self._staging.id_type), ((name, *r) for r in rows))
        )

    def _feed_links(self, link: LinkSource) -> None:
        ends: dict[Toward, tuple[Lookup, Sequence[Any]]] = {
            t: self._end(e) for t, e in link.ends.items()
        }
        if link.is_optional:
            cells = (key_cells(keys) for _, keys in ends.values())
            linked = [None not in both for both in zip(*cells, strict=True)]
            positions = list(compress(range(len(linked)), linked))
        else:
            positions = list(range(self._batch.count))
        faults: dict[int, str] = {}
        fields = self._fields(link.fields, faults)

        def chosen(column: Sequence[Any]) -> Sequence[Any]:
            return column if len(positions) == len(column) else [column[at] for at in positions]

        links = Links(
            len(positions),
            {name: chosen(column) for name, column in fields.items()},
            lambda position: self._origin(positions[position]),
            {n: faults[at] for n, at in enumerate(positions) if at in faults},
            ends={toward: (lookup, chosen(keys)) for toward, (lookup, keys) in ends.items()},
        )
        self._staging.add_links(link.name, links)
