"""Where a source hands over its records and links, in any order."""

import json
import pickle
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import compress
from typing import Any, Self

from designer.design.graph import Hop
from designer.design.values import Toward
from designer.layout.model import Layout
from designer.records.data import ABSENT, FieldKey
from designer.records.fitting import PYTHON_TYPES, Fitter
from designer.records.ids import derived_id
from designer.records.ordering import sort_bytes
from designer.records.staging.columns import Column, key_cells
from designer.records.staging.disk import DiskData
from designer.records.staging.misfits import Misfits, Tally, shown
from designer.records.staging.settling import Settler
from designer.records.staging.tables import (
    BY_NUMBER,
    LinkTable,
    Lookup,
    RecordTable,
    insert,
    scratch_database,
)
from designer.text import quoted

Values = Sequence[Any]
# The lookup of the records and links that come one at a time.
_BY_KEY: Lookup = "by key"
_WAITING_MOST = 2_000
_WAITING_BYTES = 20_000_000


@dataclass
class Rows:
    """Columns of equal length. `fields` are by name, with ABSENT where a row lacks one.

    `origin` gives, for a position, where the source has that row and all that it holds.
    `faults`: by position, why the source itself could not read a row.
    """

    count: int
    fields: Mapping[str, Values]
    origin: Callable[[int], tuple[str, Mapping[str, Any]]]
    faults: dict[int, str] = field(default_factory=dict)


@dataclass(kw_only=True)
class Records(Rows):
    """`keys`: what links find them by. `parents`: by relationship, what each finds its parent by.

    `ids` are for an entity without a key. `sequence` orders them in arrays, if not their identity.
    """

    keys: Mapping[Lookup, Values] = field(default_factory=dict)
    parents: Mapping[str, tuple[Lookup, Values]] = field(default_factory=dict)
    ids: Values = ()
    sequence: Values = ()
    places: Values = ()


@dataclass(kw_only=True)
class Links(Rows):
    """By direction: the `ends`' keys, their `positions` in an array, and `snapshots` of them."""

    ends: Mapping[Toward, tuple[Lookup, Values]]
    positions: Mapping[Toward, Values] = field(default_factory=dict)
    snapshots: Mapping[Toward, Values] = field(default_factory=dict)
    places: Values = ()


class Staging:
    """Values are fitted to their fields as they come. What needs all rows waits for `finish`.

    A relationship's links come either all with its children, as `parents`, or all on their own.
    A record or a link that comes again counts once if it is the same, and is a misfit if not.
    """

    def __init__(self, layout: Layout, *, as_json: bool = False) -> None:
        self.layout, self.graph = layout, layout.graph
        self._database = database = scratch_database()
        self._fitter = Fitter(self.graph, layout.target.precision, as_json=as_json)
        self.id_type = layout.target.reference_type(())[0]
        self._tables = {
            name: RecordTable(database, number, entity, self.id_type)
            for number, (name, entity) in enumerate(self.graph.entities.items())
        }
        self._links = {
            name: LinkTable(database, number, link)
            for number, (name, link) in enumerate(self.graph.relationships.items())
        }
        self.misfits = Misfits(database)
        self.settler = Settler(layout, database, self._tables, self._links, self.misfits)
        # By entity and field: how many dates lost digits that the database does not keep.
        self.shortened: Counter[str] = Counter()
        self._waiting_records: defaultdict[str, list[tuple[Any, ...]]] = defaultdict(list)
        self._waiting_links: defaultdict[Hop, list[tuple[Any, ...]]] = defaultdict(list)
        self._waiting = self._waiting_bytes = 0
        database.execute("CREATE TABLE seen (digest PRIMARY KEY, times) WITHOUT ROWID")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._database.close()

    def is_numbered(self, entity: str) -> bool:
        """Whether links can find its records `BY_NUMBER`."""
        return self._tables[entity].is_numbered

    def add_record(
        self, entity: str, key: Any, fields: Mapping[str, Any], place: str, identity: Any = None
    ) -> None:
        """`key`: any value by which `add_link` will name it. `identity`: its id, if the entity has
        no key; without one, or with one of another type, an id is derived."""
        self._waiting_records[entity].append((key, fields, place, identity))
        self._wait(fields)

    def add_link(
        self,
        hop: Hop,
        source: Any,
        other: Any,
        fields: Mapping[str, Any],
        place: str,
        position: int | None = None,
        snapshots: Mapping[str, Any] | None = None,
    ) -> None:
        """From the record with the key `source` to `other`, which has that `position` in the
        source's array, and of whose fields the source froze the `snapshots`."""
        self._waiting_links[hop].append((source, other, fields, place, position, snapshots))
        self._wait(fields)

    def _wait(self, fields: Mapping[str, Any]) -> None:
        self._waiting += 1
        for value in fields.values():
            if isinstance(value, str | bytes):
                self._waiting_bytes += len(value)
            elif isinstance(value, dict | list):
                self._waiting_bytes += 8 * len(pickle.dumps(value))
        if self._waiting >= _WAITING_MOST or self._waiting_bytes >= _WAITING_BYTES:
            self._flush()

    def _flush(self) -> None:
        for entity, waiting in self._waiting_records.items():
            keys, fields, places, given = zip(*waiting, strict=True)
            ids = [] if self.graph.identity(entity) else list(map(self._id, keys, given))
            rows = _as_columns(fields, places)
            self.add_records(entity, Records(*rows, keys={_BY_KEY: keys}, ids=ids, places=places))
        for hop, waiting in self._waiting_links.items():
            sources, others, fields, places, positions, snapshots = zip(*waiting, strict=True)
            back = self.graph.back(hop).toward
            links = Links(
                *_as_columns(fields, places),
                ends={back: (_BY_KEY, sources), hop.toward: (_BY_KEY, others)},
                positions={hop.toward: positions} if set(positions) != {None} else {},
                snapshots={hop.toward: snapshots} if any(snapshots) else {},
                places=places,
            )
            self.add_links(hop.name, links)
        self._waiting_records.clear()
        self._waiting_links.clear()
        self._waiting = self._waiting_bytes = 0

    def _id(self, key: Any, given: Any) -> Any:
        if type(given) is PYTHON_TYPES[self.id_type.types[0]]:
            return given
        return derived_id(self.id_type, [key if given is None else given])

    def occurrences(self, digests: Sequence[str]) -> list[int]:
        """How often each has come before. It tells apart rows that are alike and have no key."""
        query = "SELECT digest, times FROM json_each(?) j CROSS JOIN seen ON digest = j.value"
        times = dict(self._database.execute(query, [json.dumps(digests)]))
        numbers = []
        for digest in digests:
            numbers.append(times.get(digest, 0))
            times[digest] = numbers[-1] + 1
        self._database.executemany("REPLACE INTO seen VALUES (?, ?)", sorted(times.items()))
        return numbers

    def add_records(self, entity: str, records: Records) -> None:
        table, tally = self._tables[entity], self.settler.records[entity]
        tally.read += records.count
        faults = {position: (reason, "") for position, reason in records.faults.items()}
        values = self._fitted_fields(table, records, faults)
        keys = {table.lookup(lookup): key_cells(column) for lookup, column in records.keys.items()}
        if faults:
            self._leave_out(entity, records, faults, tally)
            self._note_unfit(table, keys, values, list(faults))
        keep = _without(faults, records.count)
        values = {key: keep(column) for key, column in values.items()}
        cells = {table.columns[key].name: table.columns[key].cells(v) for key, v in values.items()}
        cells |= {name: keep(column) for name, column in keys.items()}
        identity = [values[key] for key in table.key] or [keep(records.ids)]
        if table.generated:
            cells[table.generated.name] = table.generated.cells(identity[0])
        if not table.is_numbered:
            cells["id"] = _sorted_as(identity)
        if records.sequence:
            table.order = table.column("sequence")
            cells[table.order] = keep(list(map(sort_bytes, records.sequence)))
        if records.places:
            cells[table.column("place")] = keep(key_cells(records.places))
        for name, (lookup, parents) in records.parents.items():
            cells[self._links[name].keep_in(table, lookup)] = keep(key_cells(parents))
        if repeated := records.count - len(faults) - insert(self._database, table.name, cells):
            tally.repeated += repeated
            insert(self._database, table.twins, cells)

    def _note_unfit(
        self,
        table: RecordTable,
        keys: dict[str, Values],
        values: dict[FieldKey, Values],
        positions: list[int],
    ) -> None:
        """So that what refers to them can be told from what refers to nothing."""
        if table.is_numbered:
            keys = keys | {table.lookups[BY_NUMBER]: key_cells(values[table.key[0]])}
        for name, column in keys.items():
            cells = {"lookup": [name] * len(positions), "key": [column[at] for at in positions]}
            insert(self._database, table.unfit, cells)

    def _fitted_fields(
        self, table: RecordTable, rows: Rows, faults: dict[int, tuple[str, str]]
    ) -> dict[FieldKey, Values]:
        entity = table.entity
        values: dict[FieldKey, Values] = {}
        for (name, variant), column in table.columns.items():
            among = None
            if variant is not None and entity.variants:
                cases = values[entity.variants.discriminator, None]
                among = [at for at, case in enumerate(cases) if case == variant]
                for at, value in enumerate(rows.fields.get(name, ())):
                    is_held = value is not None and value is not ABSENT
                    if is_held and (name, str(cases[at])) not in table.columns:
                        reason = f"{quoted(name)} has a value, but belongs to another subtype"
                        faults.setdefault(at, (reason, shown({name: value})))
            values[name, variant] = self._fitted(entity.name, column, rows, faults, among)
        return values

    def _fitted(
        self,
        subject: str,
        column: Column,
        rows: Rows,
        faults: dict[int, tuple[str, str]],
        among: list[int] | None = None,
    ) -> Values:
        name = column.field.name
        given = rows.fields.get(name) or [ABSENT] * rows.count
        self._fitter.shortened = 0
        chosen = given if among is None else [given[at] for at in among]
        fitted, unfit = self._fitter.column(chosen, column.field)
        if self._fitter.shortened:
            self.shortened[f"{subject}.{name}"] += self._fitter.shortened
        for at, fault in unfit.items():
            at = at if among is None else among[at]
            faults.setdefault(at, (f"{quoted(name)} {fault}", shown({name: given[at]})))
        if among is None:
            return fitted
        by_position = dict(zip(among, fitted, strict=True))
        return [by_position.get(at, ABSENT) for at in range(rows.count)]

    def _leave_out(
        self, subject: str, rows: Rows, faults: dict[int, tuple[str, str]], tally: Tally
    ) -> None:
        tally.left_out += len(faults)
        for position, (reason, example) in sorted(faults.items()):
            place, row = rows.origin(position)
            named = [] if example else [name for name in row if quoted(name) in reason]
            start = {name: row[name] for name in [*list(row)[:1], *named]}
            example = ", ".join(dict.fromkeys(filter(None, [shown(start), example])))
            self.misfits.add(subject, reason, row, place=place, example=example)

    def add_links(self, relationship: str, links: Links) -> None:
        table, tally = self._links[relationship], self.settler.links[relationship]
        tally.read += links.count
        faults = {position: (reason, "") for position, reason in links.faults.items()}
        fields = {c: self._fitted(relationship, c, links, faults) for c in table.columns.values()}
        frozen = {
            toward: self._frozen(table.relationship.entity(toward), snapshots, faults)
            for toward, snapshots in links.snapshots.items()
        }
        self._leave_out(relationship, links, faults, tally)
        keep = _without(faults, links.count)
        cells = {column.name: column.cells(keep(values)) for column, values in fields.items()}
        for toward, (lookup, keys) in links.ends.items():
            table.lookups[toward] = lookup
            cells[table.ends[toward]] = keep(key_cells(keys))
        cells |= {f"to_{toward}": keep(column) for toward, column in links.positions.items()}
        cells |= {f"of_{toward}": keep(column) for toward, column in frozen.items()}
        if links.places:
            cells["place"] = keep(key_cells(links.places))
        table.positioned.update(links.positions)
        table.frozen.update(frozen)
        insert(self._database, table.given, cells)

    def _frozen(self, entity: str, snapshots: Values, faults: dict[int, tuple[str, str]]) -> Values:
        columns, cells = self._tables[entity].columns, []
        for position, snapshot in enumerate(snapshots):
            fitted = {}
            for name, value in (snapshot or {}).items():
                [fitted[name]], unfit = self._fitter.column([value], columns[name, None].field)
                if unfit:
                    reason = f"the snapshot of {quoted(name)} {unfit[0]}"
                    faults.setdefault(position, (reason, shown({name: value})))
            cells.append(pickle.dumps(fitted) if fitted else None)
        return cells

    def finish(self) -> DiskData:
        """Leaves out what does not fit, and what cannot be stored without it."""
        self._flush()
        self.settler.settle_all()
        return DiskData(self.graph, self._database, self._tables, self._links)


def _as_columns(
    rows: Sequence[Mapping[str, Any]], places: Sequence[str]
) -> tuple[int, dict[str, Values], Callable[[int], tuple[str, Mapping[str, Any]]]]:
    names = {name for row in rows for name in row}
    columns: dict[str, Values] = {name: [row.get(name, ABSENT) for row in rows] for name in names}
    return len(rows), columns, lambda position: (places[position], rows[position])


def _without(faults: Mapping[int, object], count: int) -> Callable[[Values], Values]:
    if not faults:
        return lambda column: column
    kept = [position not in faults for position in range(count)]
    return lambda column: list(compress(column, kept))


def _sorted_as(identity: list[Values]) -> Values:
    if len(identity) > 1:
        return [b"".join(map(sort_bytes, parts)) for parts in zip(*identity, strict=True)]
    return list(map(sort_bytes, identity[0]))
