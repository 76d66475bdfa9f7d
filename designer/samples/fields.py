"""The domain of any field: its types, members and items, at any depth."""

from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from designer import limits
from designer.design.fields import Field, resolve
from designer.design.typical import (
    NULL_SHARE,
    PRESENT_SHARE,
    inner_field,
    item_field,
    length_range,
    typical_items,
    typical_length,
)
from designer.design.values import CONTAINER_TYPES, NUMBER_TYPES
from designer.samples import scalars
from designer.samples.containers import Member, Mixed, Objects, Repeats
from designer.samples.domain import Domain, OneOf, Unsatisfiable
from designer.samples.strings import StringRules, Strings
from designer.samples.vectors import Vectors
from designer.text import byte_size

_MOST_PARTS = 20_000
_TOO_LARGE = f"its smallest value would be over {byte_size(limits.SAMPLE_DOCUMENT_BYTES)}."


class Scale(NamedTuple):
    """How large samples get where the design allows smaller ones.

    `related`: children per parent. `values`: in one field, however it nests. `variety`: how
    many different values a plain field cycles through.
    """

    related: float
    items: float
    length: float
    values: float
    variety: int


GLIMPSE = Scale(related=2, items=2, length=120, values=30, variety=5)
READABLE = Scale(related=3, items=10, length=10_000, values=300, variety=2_000)
FULL = Scale(related=inf, items=inf, length=inf, values=1e6, variety=5_000)


class _Spot(NamedTuple):
    """Where a field is. With no `room` left it gets only what it cannot do without."""

    owner: str
    generation: int
    room: float
    shapes: tuple[str, ...] = ()
    lean_shapes: tuple[str, ...] = ()
    depth: int = 0


class Domains:
    """`shortened` says afterwards whether any value was made smaller than the design has it."""

    def __init__(self, shapes: Mapping[str, Field], scale: Scale) -> None:
        self.shapes = shapes
        self.scale = scale
        self.shortened = False
        self._parts = 0

    def member(self, field: Field, owner: str, generation: int) -> Member:
        self._parts = 0
        self.shortened = False
        return self._member(field, _Spot(owner, generation, self.scale.values))

    def _member(self, field: Field, spot: _Spot, holder: Field | None = None) -> Member:
        resolved = resolve(field, self.shapes)
        try:
            if spot.room < 1 and resolved.nullable and field.shape is not None:
                domain: Domain = OneOf([None])
            else:
                domain = self._domain(inner_field(holder, field) if holder else field, spot)
        except Unsatisfiable as fault:
            fault.path = (field.name, *fault.path)
            raise
        present = 1 if field.required else PRESENT_SHARE
        return Member(field.name, domain, present, NULL_SHARE * resolved.nullable, field.unique)

    def _domain(self, field: Field, spot: _Spot) -> Domain:
        self._parts += 1
        if self._parts > _MOST_PARTS or spot.depth > limits.JSON_NESTING:
            raise Unsatisfiable("it has too many required parts to make a sample of.", "shape")
        if self._parts > _MOST_PARTS / 2:
            spot = spot._replace(room=0)
        if field.shape is not None:
            spot = self._enter(field.shape, spot)
            field = resolve(field, self.shapes)
        if field.enum:
            return _allowed_values(field)
        choices: list[Domain] = []
        faults = []
        for type_name in sorted(field.types, key=CONTAINER_TYPES.__contains__):
            try:
                if spot.room >= 1 or not choices:
                    choices.append(self._typed(field, type_name, spot))
            except Unsatisfiable as fault:
                faults.append(fault)
        if not choices:
            raise faults[0]
        domain = choices[0] if len(choices) == 1 else Mixed(choices)
        if domain.size > limits.SAMPLE_DOCUMENT_BYTES:
            raise Unsatisfiable(_TOO_LARGE, "type")
        return domain

    def _enter(self, shape: str, spot: _Spot) -> _Spot:
        if shape in spot.lean_shapes:
            problem = "its shape must contain itself without end. Make it optional or nullable."
            raise Unsatisfiable(problem, "shape")
        if spot.room < 1 or shape in spot.shapes:
            return spot._replace(room=0, lean_shapes=(*spot.lean_shapes, shape))
        return spot._replace(shapes=(*spot.shapes, shape))

    def _typed(self, field: Field, type_name: str, spot: _Spot) -> Domain:
        if type_name in NUMBER_TYPES:
            return scalars.Numbers(field, type_name)
        if type_name in ("array", "map"):
            return self._repeats(field, spot, is_map=type_name == "map")
        match type_name:
            case "string":
                return Strings(field, self._length(field), spot.owner)
            case "binary":
                return scalars.Binaries(field, self._length(field))
            case "date":
                return scalars.Dates(field, spot.generation)
            case "object" if field.fields or field.avg_size is None:
                return self._objects(field, spot)
            case "object" | "any":
                text = Field(type="string", avg_size=field.avg_size)
                words = Strings(text, self._length(text), "")
                return words if type_name == "any" else Objects([Member("note", words)])
            case "bool":
                return OneOf([True, False])
            case "geoPoint":
                return scalars.Points()
            case "vector":
                return Vectors(field.dimensions or 0)
        return scalars.Uuids() if type_name == "uuid" else scalars.ObjectIds()

    def _length(self, field: Field) -> float:
        shortest, _ = length_range(field)
        if shortest > limits.SAMPLE_DOCUMENT_BYTES:
            raise Unsatisfiable(_TOO_LARGE, "min_length")
        typical = typical_length(field)
        length = max(shortest, min(typical, self.scale.length, limits.SAMPLE_DOCUMENT_BYTES / 2))
        self.shortened |= length < typical
        return length

    def _objects(self, field: Field, spot: _Spot) -> Domain:
        fields = [inner for inner in field.fields if inner.required or spot.room >= 1]
        nested = sum(not CONTAINER_TYPES.isdisjoint(inner.types) for inner in fields)
        room = spot.room / max(1, nested) if spot.depth < limits.FIELD_NESTING else 0
        inside = spot._replace(owner=field.name, room=room, depth=spot.depth + 1)
        return Objects([self._member(inner, inside, field) for inner in fields])

    def _repeats(self, field: Field, spot: _Spot, *, is_map: bool) -> Domain:
        least, typical = field.min_items or 0, typical_items(field)
        average = max(least, min(typical, self.scale.items, int(spot.room)))
        self.shortened |= average < typical and spot.room >= 1
        if not average and spot.room < 1:
            return Repeats(Member("", OneOf([None])), 0, 0, 0, is_map=is_map)
        inside = spot._replace(room=spot.room / max(average, 1), depth=spot.depth + 1)
        item = item_field(field)
        member = Member(item.name, self._domain(item, inside), unique=item.unique)
        if average * member.domain.size > limits.SAMPLE_DOCUMENT_BYTES:
            if least * member.domain.size > limits.SAMPLE_DOCUMENT_BYTES:
                raise Unsatisfiable(_TOO_LARGE, "min_items")
            average = max(least, limits.SAMPLE_DOCUMENT_BYTES / 2 // (member.domain.size + 12))
            self.shortened = True
        most = inf if field.max_items is None else field.max_items
        return Repeats(member, least, average, most, is_map=is_map)


def _allowed_values(field: Field) -> Domain:
    rules = StringRules(field) if "string" in field.types else None
    values = []
    for written in field.enum:
        if rules is not None and isinstance(written, str):
            values += [written] if rules.allow(written) else []
        elif written is not None and (value := scalars.enum_value(field, written)) is not None:
            values.append(value)
    if not values and None not in field.enum:
        raise Unsatisfiable("none of its “enum” values meets its other constraints.", "enum")
    return OneOf(list(dict.fromkeys(values)) or [None])
