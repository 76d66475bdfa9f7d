"""Fields: their types and constraints, at any depth."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from decimal import Decimal, InvalidOperation
from typing import Annotated, Any, Self, get_args
from uuid import UUID

import regex
from pydantic import BeforeValidator, model_validator

from designer import limits
from designer.design.patterns import unrolled_length
from designer.design.values import (
    NUMBER_TYPES,
    Amount,
    AnyValue,
    Count,
    ElementId,
    FieldType,
    Flag,
    KeyFault,
    Name,
    Part,
    Path,
    Positive,
    Scalar,
    Similarity,
    Text,
)
from designer.text import listed, quoted, suggestion

FIELD_TYPES: tuple[FieldType, ...] = get_args(FieldType)
INTEGER_RANGES = {"int": (-(2**31), 2**31 - 1), "long": (-(2**63), 2**63 - 1)}
EXACT_INTEGER = 2**53 - 1  # up to here, a double holds every whole number

# The types that each key makes sense for.
APPLIES_TO: dict[str, frozenset[str]] = {
    "min": NUMBER_TYPES | {"date"},
    "max": NUMBER_TYPES | {"date"},
    "min_length": frozenset({"string", "binary"}),
    "max_length": frozenset({"string", "binary"}),
    "pattern": frozenset({"string"}),
    "format": frozenset({"string"}),
    "enum": NUMBER_TYPES | {"string", "bool", "date", "uuid", "objectId", "any"},
    "fields": frozenset({"object"}),
    "shape": frozenset({"object"}),
    "allow_unknown_fields": frozenset({"object"}),
    "items": frozenset({"array", "map"}),
    "min_items": frozenset({"array", "map"}),
    "avg_items": frozenset({"array", "map"}),
    "max_items": frozenset({"array", "map"}),
    "dimensions": frozenset({"vector"}),
    "similarity": frozenset({"vector"}),
}


def _known_types(value: object) -> object:
    names = list(value) if isinstance(value, list | tuple) else [value]
    for name in names:
        if name not in FIELD_TYPES:
            hint = suggestion(str(name), FIELD_TYPES) or f" Use {listed(FIELD_TYPES, 'or')}."
            raise ValueError(f"has no type called {quoted(str(name))}.{hint}")
    if not names:
        raise ValueError("must name at least one type")
    distinct = tuple(dict.fromkeys(names))
    return distinct[0] if len(distinct) == 1 else distinct


class Field(Part):
    """A named value. The `items` of an array or map are a field without a name."""

    id: ElementId | None = None
    name: Name = ""
    type: Annotated[FieldType | tuple[FieldType, ...], BeforeValidator(_known_types)]
    description: Text = ""
    required: Flag = False
    nullable: Flag = False
    unique: Flag = False
    default: AnyValue = None
    enum: tuple[Scalar, ...] = ()
    min: Scalar = None
    max: Scalar = None
    min_length: Count | None = None
    max_length: Count | None = None
    pattern: Text | None = None
    format: Name | None = None
    avg_size: Amount | None = None
    fields: tuple["Field", ...] = ()
    shape: Name | None = None
    allow_unknown_fields: Flag | None = None  # None: as the design says
    items: "Field | None" = None
    min_items: Count | None = None
    avg_items: Amount | None = None
    max_items: Count | None = None
    dimensions: Positive | None = None
    similarity: Similarity = "cosine"
    source_column: Name | None = None
    # Of an array of names and values: each name, with the column that has its value.
    source_attributes: tuple[tuple[Text, Name], ...] = ()

    @property
    def types(self) -> tuple[FieldType, ...]:
        return (self.type,) if isinstance(self.type, str) else self.type

    def states(self, key: str) -> bool:
        return bool(getattr(self, key) != Field.model_fields[key].default)

    @model_validator(mode="after")
    def _check(self) -> Self:
        for key in self.model_fields_set & APPLIES_TO.keys():
            if APPLIES_TO[key].isdisjoint(self.types) and self.states(key):
                raise KeyFault(key, f"does not apply to a field of type {listed(self.types, 'or')}")
        if self.fields and self.shape:
            raise KeyFault("shape", "cannot be given together with “fields”")
        check_siblings(self.fields)
        _check_ranges(self)
        if "vector" in self.types:
            _check_vector(self)
        if self.pattern is not None:
            _check_pattern(self.pattern)
        for value in self.enum:
            if not (self.nullable if value is None else _is_of_type(value, self.types)):
                raise KeyFault("enum", f"holds {value!r}, which is not of this field's type")
        return self


def check_siblings(fields: tuple[Field, ...]) -> None:
    """Fields that stand side by side need names, and different ones."""
    if len(fields) > limits.FIELDS_PER_LEVEL:
        raise KeyFault("fields", f"may hold at most {limits.FIELDS_PER_LEVEL:,} fields")
    seen = set()
    for position, field in enumerate(fields, 1):
        if not field.name:
            raise KeyFault("fields", f"has no “name” for field {position}")
        if field.name in seen:
            raise KeyFault("fields", f"has two fields named {quoted(field.name)}")
        seen.add(field.name)


def allows_unknown(own: bool | None, design: bool) -> bool:
    """An entity's or an object's own `allow_unknown_fields` goes before the design's."""
    return design if own is None else own


def parse_date(text: str) -> datetime:
    """A date as a design writes it (ISO 8601), in UTC."""
    moment = datetime.fromisoformat(text)
    return moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)


def _bound(field: Field, key: str) -> Any:
    value = getattr(field, key)
    if value is None:
        return None
    if NUMBER_TYPES.isdisjoint(field.types):
        if not _is_of_type(value, ("date",)):
            raise KeyFault(key, "must be a date such as 2024-01-31")
        return parse_date(value)
    if isinstance(value, bool | str):
        raise KeyFault(key, "must be a number")
    return value


def _check_ranges(field: Field) -> None:
    for low_key, low, high in (
        ("min", _bound(field, "min"), _bound(field, "max")),
        ("min_length", field.min_length, field.max_length),
        ("min_items", field.min_items, field.max_items),
    ):
        if low is not None and high is not None and low > high:
            high_key = low_key.replace("min", "max")
            raise KeyFault(
                low_key,
                f"({getattr(field, low_key)}) is above “{high_key}” ({getattr(field, high_key)})",
            )


def _check_vector(field: Field) -> None:
    if field.type != "vector":
        raise KeyFault("type", "cannot mix a vector with other types")
    if field.dimensions is None:
        raise KeyFault("dimensions", "is required for a vector: how many numbers it has")
    if field.dimensions > limits.VECTOR_DIMENSIONS:
        raise KeyFault("dimensions", f"may be at most {limits.VECTOR_DIMENSIONS:,}")
    for key in ("unique", "avg_size"):
        if field.states(key):
            raise KeyFault(key, "does not apply to a field of type vector")


def _check_pattern(pattern: str) -> None:
    if len(pattern) > limits.PATTERN_LENGTH:
        raise KeyFault("pattern", f"may be at most {limits.PATTERN_LENGTH:,} characters long")
    if unrolled_length(pattern) > limits.PATTERN_UNROLLED:
        raise KeyFault("pattern", "repeats its parts too many times")
    try:
        regex.compile(pattern, cache_pattern=False)
    except (regex.error, RecursionError, OverflowError, ValueError) as error:
        raise KeyFault("pattern", f"is not a valid regular expression: {error}") from None


def _is_of_type(value: object, types: Iterable[str]) -> bool:
    return any(reads_as(value, name) for name in types)


def reads_as(value: object, type_name: str) -> bool:
    if type_name == "any" or isinstance(value, bool):
        return type_name in ("any", "bool")
    if isinstance(value, int) and type_name in INTEGER_RANGES:
        low, high = INTEGER_RANGES[type_name]
        return low <= value <= high
    if not isinstance(value, str):
        return type_name in ("double", "decimal")
    try:
        match type_name:
            case "date":
                return bool(parse_date(value))
            case "decimal":
                return Decimal(value).is_finite()
            case "uuid":
                return bool(UUID(value))
            case "objectId":
                return bool(re.fullmatch("[0-9a-fA-F]{24}", value))
    except (ValueError, InvalidOperation, OverflowError):
        return False
    return type_name == "string"


def resolve(field: Field, shapes: Mapping[str, Field]) -> Field:
    """The field with its shape's type and constraints filled in, one level deep.

    Shapes may be recursive, so whoever walks down must watch `field.shape` for repeats.
    """
    if field.shape is None:
        return field
    shape = shapes[field.shape]
    return shape.model_copy(
        update={
            "id": field.id,
            "name": field.name,
            "description": field.description or shape.description,
            "required": field.required,
            "nullable": field.nullable or shape.nullable,
            "unique": field.unique,
        }
    )


def members(field: Field, shapes: Mapping[str, Field]) -> tuple[Field, ...]:
    """The fields that a path can name inside this one, looking through arrays."""
    for _ in range(limits.FIELD_NESTING):
        field = resolve(field, shapes)
        if field.fields or field.items is None or "array" not in field.types:
            break
        field = field.items
    return field.fields


def follow(fields: Iterable[Field], path: Path, shapes: Mapping[str, Field]) -> list[Field]:
    """The fields along a path, shapes resolved. Stops short where a name is unknown."""
    found = []
    for name in path:
        field = next((field for field in fields if field.name == name), None)
        if field is None:
            break
        found.append(resolve(field, shapes))
        fields = members(field, shapes)
    return found


UNTYPED = Field(type="any")


def walk(fields: Iterable[Field], above: Path = ()) -> Iterator[tuple[Path, Field]]:
    """Every field as written, with its path; `items` share their array's. Shapes stay closed."""
    for field in fields:
        path = (*above, field.name)
        level: Field | None = field
        while level is not None:
            yield path, level
            if level.fields:
                yield from walk(level.fields, path)
            level = level.items


def takes_null(field: Field, shapes: Mapping[str, Field]) -> bool:
    field = resolve(field, shapes)
    return field.nullable or "any" in field.types
