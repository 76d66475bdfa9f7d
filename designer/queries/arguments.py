"""Seeded, realistic arguments for the generated functions, drawn from a data set."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from random import Random
from typing import Any, NamedTuple

from designer.design.fields import UNTYPED, Field
from designer.design.graph import Graph, Hop
from designer.design.operations import SEARCHES
from designer.design.values import Path
from designer.layout.target import Target
from designer.layout.upserts import CREATING
from designer.queries.signatures import Assignment, Linked, NewRecord, Signature, Test
from designer.records import Data, Record
from designer.records.ordering import sort_key
from designer.samples import Generated

# How many records are tried before concluding that none will do.
TRIES = 30
VALUES_IN_A_LIST = 3
PREFIX_LENGTHS = (2, 4)
DISTANCES = (None, 5_000, 50_000, 2_000_000)  # in metres


@dataclass(frozen=True)
class Value:
    """A value of a field, or with `entity` a record's identity, as the data set has it."""

    value: Any
    field: Field | None = None
    entity: str | None = None


class Wire:
    """Turns the data set's values into those that a database's driver takes and gives."""

    def __init__(self, graph: Graph, target: Target) -> None:
        self.graph, self.target = graph, target

    def value(self, value: Any, field: Field | None) -> Any:
        return self.target.stored(value, field or UNTYPED, self.graph.shapes)

    def identity(self, value: Any, entity: str) -> Any:
        field, as_text = self.target.reference_type(self.graph.identity(entity))
        return self.target.id_text(value) if as_text else self.value(value, field)

    def __call__(self, given: Any) -> Any:
        """Converts every `Value` in lists and dicts."""
        if isinstance(given, dict):
            return {key: self(member) for key, member in given.items()}
        if isinstance(given, list | tuple):
            return [self(member) for member in given]
        if not isinstance(given, Value):
            return given
        if given.value is None:
            return None
        if given.entity is not None:
            return self.identity(given.value, given.entity)
        return self.value(given.value, given.field)


class Call(NamedTuple):
    """`function(db, *wire(call.arguments))`."""

    signature: Signature
    arguments: tuple[Any, ...]


class _NothingFits(Exception):
    pass


class Arguments:
    """Picks from `data`, which is `source` unless a changing copy is given; new values are fresh.

    No record is offered again once a delete has named it.
    """

    def __init__(self, source: Generated, seed: int = 0, data: Data | None = None) -> None:
        self.source, self.data, self.graph = source, data or source, source.graph
        self.random = Random(seed)
        self._is_fixed = data is None
        self._gone: set[tuple[str, int]] = set()

    def pick(self, signature: Signature) -> Call | None:
        """None when the data has nothing to call it with."""
        for _ in range(TRIES):
            try:
                given = self._given(signature)
            except _NothingFits:
                continue
            return Call(signature, tuple(given[name] for name in signature.parameters))
        return None

    def _given(self, signature: Signature) -> dict[str, Any]:
        if signature.record is not None:
            return {signature.parameters[0]: self._record(signature.record)}
        if signature.hop is not None:
            return self._pair(signature, signature.hop)
        entity = signature.operation.entity or ""
        row = self._row(entity)
        given = dict(self._passing(signature.tests, entity, row))
        if signature.halves is not None and self.random.random() < CREATING:
            given |= self._naming_a_new(entity, signature.tests)
        if signature.after:
            given[signature.after] = None
        if signature.change is not None:
            given |= self._changes(signature.change)
        if signature.operation.kind == "delete" and self._is_fixed:
            self._gone.add((entity, row))
        return given

    def _naming_a_new(self, entity: str, tests: Sequence[Test]) -> dict[str, Value]:
        fresh = self.source.fresh_record(entity)
        return {
            test.parameters[0]: self._field(entity, fresh, test.path[0])
            if test.path
            else Value(fresh.identity, entity=entity)
            for test in tests
            if test.hop is None
        }

    def _choice(self, items: Sequence[Any]) -> Any:
        if not items:
            raise _NothingFits
        return self.random.choice(items)

    def _row(self, entity: str) -> int:
        row: int = self._choice(self.data.rows(entity))
        if (entity, row) in self._gone:
            raise _NothingFits
        return row

    def _id(self, entity: str, row: int) -> Value:
        return Value(self.data.identities(entity, [row])[0], entity=entity)

    def _passing(self, tests: Sequence[Test], entity: str, row: int) -> Iterator[tuple[str, Any]]:
        """Arguments that this record passes the tests with."""
        place = self.random.random()
        for test in tests:
            if test.hop is not None:
                other = self._choice(self.data.across(test.hop, row))
                yield from self._passing(test.nested, test.hop.other, other)
                continue
            if test.op == "any":
                yield from self._passing_one(test, row)
            if not test.parameters:
                continue
            source = self._choice(self.data.rows(entity)) if test.op == "ne" else row
            own = self._value(entity, source, test.path, place)
            if own is None:
                raise _NothingFits
            if test.op in SEARCHES:
                yield from zip(test.parameters, self._sought(test, own), strict=True)
                continue
            if test.op in ("eq", "ne", "prefix"):
                yield test.parameters[0], self._start_of(own) if test.op == "prefix" else own
                continue
            rows = (self._choice(self.data.rows(entity)) for _ in range(VALUES_IN_A_LIST - 1))
            others = list(filter(None, (self._value(entity, r, test.path, place) for r in rows)))
            if test.op == "in":
                yield test.parameters[0], [own, *others]
            else:
                ours = sort_key(own.value)
                above = (
                    o for o in others if (key := sort_key(o.value)) > ours and key[0] == ours[0]
                )
                yield from zip(test.parameters, (own, next(above, None)), strict=True)

    def _sought(self, test: Test, own: Value) -> tuple[Any, ...]:
        """A word or two of a text; a point and perhaps a distance; a vector."""
        if test.op == "text":
            words = re.findall(r"\w+", own.value)
            return (" ".join(self._choice(words) for _ in range(self.random.randint(1, 2))),)
        return (own, self.random.choice(DISTANCES)) if test.op == "near" else (own,)

    def _passing_one(self, choice: Test, row: int) -> Iterator[tuple[str, Any]]:
        """The record passes one of the options, and other records the rest."""
        lucky, rows = self._choice(choice.nested), self.data.rows(choice.entity)
        for option in choice.nested:
            for one in [row] if option is lucky else self.random.choices(rows, k=TRIES):
                with suppress(_NothingFits):
                    yield from list(self._passing([option], choice.entity, one))
                    break
            else:
                raise _NothingFits

    def _start_of(self, text: Value) -> str:
        if not isinstance(text.value, str):
            raise _NothingFits
        return text.value[: self.random.randint(*PREFIX_LENGTHS)]

    def _value(self, entity: str, row: int, path: Path, place: float) -> Value | None:
        """What the record has at a path: in an array, what stands `place` of the way along."""
        if not path:
            return self._id(entity, row)
        found: Any = self.data.record(entity, row).fields
        field = None
        for end, name in enumerate(path, 1):
            found = found.get(name) if isinstance(found, dict) else None
            field = self.graph.field_at(entity, path[:end])
            if isinstance(found, list) and not (field and field.type == "vector"):
                found = found[int(place * len(found))] if found else None
                field = field.items if field else None
        return None if found is None else Value(found, field)

    def _field(self, entity: str, record: Record, name: str) -> Value:
        variants = self.graph.entities[entity].variants
        case = record.fields.get(variants.discriminator) if variants else None
        own = [f for v in (variants.cases if variants else ()) if v.name == case for f in v.fields]
        field = next((f for f in own if f.name == name), self.graph.field_at(entity, (name,)))
        return Value(record.fields.get(name), field)

    def _link_fields(self, hop: Hop | None, keys: dict[str, str]) -> dict[str, Value]:
        if hop is None or not keys:
            return {}
        fresh = self.source.fresh_link(hop.name)
        fields = {field.name: field for field in hop.relationship.fields}
        return {key: Value(fresh.get(name), fields[name]) for key, name in keys.items()}

    def _how_many(self, hop: Hop) -> int:
        average = self.graph.average(hop)
        if not hop.many:
            optional = hop.toward == "children" or self.graph.may_lack_parent(hop.relationship)
            return int(not optional or self.random.random() < average)
        # As many as the data set's records have, which may be scaled down.
        rows = self.data.rows(hop.source)
        usual = len(self.data.across(hop, self.random.choice(rows))) if rows else 1
        return max(hop.least, usual)

    def _record(self, shape: NewRecord) -> dict[str, Any]:
        fresh = self.source.fresh_record(shape.entity)
        record: dict[str, Any] = {}
        if shape.id is not None:
            record[shape.id] = Value(fresh.identity, entity=shape.entity)
        for name in shape.fields:
            if name in fresh.fields:
                record[name] = self._field(shape.entity, fresh, name)
        record |= self._link_fields(shape.hop, shape.link_fields)
        for linked in shape.linked:
            record |= _under(linked.key, linked.hop, self._links(linked))
        for child in shape.children:
            assert child.hop is not None
            children = [self._record(child) for _ in range(self._how_many(child.hop))]
            record |= _under(child.key, child.hop, children)
        return record

    def _links(self, linked: Linked) -> list[Any]:
        hop, wanted = linked.hop, self._how_many(linked.hop)
        rows: dict[int, None] = {}
        for _ in range(wanted + TRIES if self.data.rows(hop.other) else 0):
            row = self.random.choice(self.data.rows(hop.other))
            if len(rows) < wanted and self._has_room(self.graph.back(hop), row):
                rows[row] = None
        if len(rows) < max(hop.least, min(wanted, hop.toward == "parents")):
            raise _NothingFits
        ids = [self._id(hop.other, row) for row in rows]
        if not linked.link_fields:
            return ids
        return [{"id": one, **self._link_fields(hop, linked.link_fields)} for one in ids]

    def _has_room(self, hop: Hop, row: int) -> bool:
        if (hop.source, row) in self._gone:
            return False
        return hop.most is None or len(self.data.across(hop, row)) < hop.most

    def _pair(self, signature: Signature, down: Hop) -> dict[str, Any]:
        parent, child = self._row(down.source), self._row(down.other)
        up = self.graph.back(down)
        if signature.operation.kind == "unlink":
            child = self._choice(self.data.across(down, parent))
        elif any(
            hop.many and not self._has_room(hop, row) for hop, row in ((down, parent), (up, child))
        ):
            raise _NothingFits
        ids = (self._id(down.source, parent), self._id(down.other, child))
        values = self._link_fields(
            down, {parameter: name for name, parameter in signature.link_values}
        )
        return dict(zip(signature.parameters, ids, strict=False)) | values

    def _changes(self, change: Assignment) -> dict[str, Any]:
        entity, given = change.entity, dict[str, Any]()
        fresh = self.source.fresh_record(entity)
        for path, parameter in change.values.items():
            found: Any = fresh.fields
            for name in path:
                found = self._choice(found) if isinstance(found, list) else found
                if not isinstance(found, dict):
                    raise _NothingFits
                found = found.get(name)
            field = self.graph.field_at(entity, path)
            if path in change.increments and field is not None:
                found = {"decimal": Decimal(1), "double": 1.0}.get(str(field.type), 1)
            given[parameter] = Value(found, field)
        if change.changes is not None:
            variants = self.graph.entities[entity].variants
            common = {field.name for field in self.graph.fields(entity)}
            common -= {variants.discriminator} if variants else set()
            names = (name for name in change.fields if name in common)
            given[change.changes] = {name: self._field(entity, fresh, name) for name in names}
        given |= self._link_fields(change.hop, {p: name for name, p in change.link_values.items()})
        for inner in change.along:
            given |= self._changes(inner)
        return given


def _under(key: str, hop: Hop, items: list[Any]) -> dict[str, Any]:
    return {key: items} if hop.many else {key: items[0]} if items else {}
