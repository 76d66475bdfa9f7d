"""How many bytes a value takes, typically and at worst."""

from collections.abc import Iterable, Mapping
from typing import Protocol

from designer.design.fields import Field
from designer.design.typical import (
    NULL_SHARE,
    PRESENT_SHARE,
    inner_field,
    item_field,
    typical_items,
    typical_length,
)
from designer.design.values import CONTAINER_TYPES, FieldType
from designer.layout.slots import Size, Slot

# Where nothing bounds an array, its worst case is taken to be this many times its typical length.
UNBOUNDED_FACTOR = 10
DEEPEST_SHAPES = 8
MAP_KEY = "k" * 8
ANY_VALUE = Field(type="string")


class Encoding(Protocol):
    """The bytes that a target spends on each part of a document."""

    empty_object: int
    null: int

    def member(self, name: str) -> float: ...
    def array(self, items: float, each: float) -> float: ...
    def scalar(self, type_name: FieldType, field: Field, length: float) -> float:
        """Of a vector, one number."""


class Sizer:
    def __init__(self, encoding: Encoding, shapes: Mapping[str, Field]) -> None:
        self.encoding = encoding
        self.shapes = shapes
        self._shape_sizes: dict[str, Size] = {}
        self._open_shapes = 0
        # In one fixed order, since where a recursion is cut off depends on where it was entered.
        for name in shapes:
            self._shape(name)

    def slot(self, slot: Slot, share: float) -> Size:
        """A slot with its name, when it is present in that share of documents."""
        one = slot.node.size if slot.node else self.value(slot.field or ANY_VALUE)
        if slot.many:
            expected = slot.hop.relationship.side(slot.hop.toward).expected if slot.hop else None
            one = self._array(one, slot.average, slot.most, expected)
        return self._member(slot.name, one, share, slot.nullable and slot.hop is None)

    def object(self, members: Iterable[Size]) -> Size:
        total = add(members)
        frame = self.encoding.empty_object
        return Size(
            total.typical + frame,
            total.worst + frame,
            total.values,
            total.depth + 1,
            total.unbounded,
        )

    def value(self, field: Field) -> Size:
        if field.shape is not None:
            return self._shape(field.shape)
        if isinstance(field.type, str):
            return self._typed(field, field.type)
        sizes = [self._typed(field, name) for name in field.type]
        total = add(sizes)
        worst = max(size.worst for size in sizes)
        return total._replace(
            typical=total.typical / len(sizes), worst=worst, values=total.values / len(sizes)
        )

    def _shape(self, name: str) -> Size:
        """Met inside itself, or deep in others, a shape holds only its required plain fields."""
        if name in self._shape_sizes:
            return self._shape_sizes[name]
        shape = self.shapes[name]
        plain = (f for f in shape.fields if f.required and CONTAINER_TYPES.isdisjoint(f.types))
        innermost = self.object(self._member(f.name, self.value(f), 1, f.nullable) for f in plain)
        if self._open_shapes == DEEPEST_SHAPES:
            return innermost
        self._shape_sizes[name] = innermost
        self._open_shapes += 1
        self._shape_sizes[name] = self.value(shape)
        self._open_shapes -= 1
        return self._shape_sizes[name]

    def _typed(self, field: Field, type_name: FieldType) -> Size:
        if type_name == "object" and (field.fields or field.avg_size is None):
            return self.object(
                self._member(f.name, self.value(inner_field(field, f)), presence(f), f.nullable)
                for f in field.fields
            )
        if type_name in ("array", "map"):
            return self._repeated(field, type_name)
        if type_name == "vector":
            each, numbers = self.encoding.scalar(type_name, field, 0), field.dimensions or 0
            return self._array(Size(each, each, 1), numbers, numbers)
        if type_name in ("any", "object"):
            type_name = "string"
            field = ANY_VALUE.model_copy(update={"avg_size": field.avg_size, "enum": field.enum})
        length = typical_length(field) if type_name in ("string", "binary") else 0
        longest = length if field.enum or field.max_length is None else field.max_length
        scalar = self.encoding.scalar
        return Size(scalar(type_name, field, length), scalar(type_name, field, longest), 1)

    def _repeated(self, field: Field, type_name: FieldType) -> Size:
        one, items = self.value(item_field(field)), typical_items(field)
        if type_name == "array":
            return self._array(one, items, field.max_items)
        entry = self._member(MAP_KEY, one, 1, False)
        most = items * UNBOUNDED_FACTOR if field.max_items is None else field.max_items
        unbounded = one.unbounded or field.max_items is None
        entries = Size(
            entry.typical * items, entry.worst * most, one.values * items, one.depth, unbounded
        )
        return self.object([entries])

    def _array(
        self, one: Size, average: float, most: int | None, expected: int | None = None
    ) -> Size:
        likely = max(expected, average) if expected else average * UNBOUNDED_FACTOR
        worst = self.encoding.array(likely if most is None else most, one.worst)
        return Size(
            self.encoding.array(average, one.typical),
            worst,
            one.values * average,
            one.depth + 1,
            one.unbounded or most is None,
        )

    def _member(self, name: str, value: Size, share: float, nullable: bool) -> Size:
        label = self.encoding.member(name)
        typical = value.typical
        if nullable:
            typical += NULL_SHARE * (self.encoding.null - typical)
        return Size(
            share * (label + typical),
            label + value.worst,
            share * value.values,
            value.depth,
            value.unbounded,
        )


def presence(field: Field) -> float:
    return 1 if field.required or field.unique else PRESENT_SHARE


def add(sizes: Iterable[Size]) -> Size:
    typical = worst = values = 0.0
    depth, unbounded = 0, False
    for size in sizes:
        typical += size.typical
        worst += size.worst
        values += size.values
        depth = max(depth, size.depth)
        unbounded = unbounded or size.unbounded
    return Size(typical, worst, values, depth, unbounded)
