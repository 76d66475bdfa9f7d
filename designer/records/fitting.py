"""Makes a source's values into those of a field, or says why that cannot be done without loss."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from math import isfinite
from operator import attrgetter
from types import NoneType
from typing import Any
from uuid import UUID

import regex
from bson import Binary, Int64, ObjectId
from bson.errors import InvalidId

from designer import limits
from designer.design.fields import INTEGER_RANGES, Field, allows_unknown, parse_date, resolve
from designer.design.formats import COSTLY_FORMATS, is_in_format
from designer.design.graph import Graph
from designer.design.vectors import as_array
from designer.layout.target import Precision
from designer.records.data import ABSENT
from designer.records.ordering import sort_bytes
from designer.text import counted, listed, quoted

PYTHON_TYPES: dict[str, type] = {
    "string": str, "int": int, "long": int, "double": float, "decimal": Decimal, "bool": bool,
    "date": datetime, "objectId": ObjectId, "uuid": UUID, "binary": bytes, "geoPoint": dict,
    "object": dict, "map": dict, "array": list,
}  # fmt: skip
_PLAINER: dict[type, type] = {Int64: int, Binary: bytes}
_TRUTHS = dict.fromkeys(("1", "t", "true", "y", "yes", "on"), True) | dict.fromkeys(
    ("0", "f", "false", "n", "no", "off"), False
)
_FROM_TEXT: dict[type, Callable[[str], Any]] = {int: int, float: float, Decimal: Decimal}
_TYPE_NAMES = frozenset({
    "$oid", "$date", "$numberInt", "$numberLong", "$numberDouble", "$numberDecimal", "$binary",
    "$uuid", "$code", "$symbol", "$timestamp", "$regularExpression", "$dbPointer", "$minKey",
    "$maxKey", "$undefined",
})  # fmt: skip
_DECIMAL_EXPONENTS = range(-6_000, 6_001)
_NOT_CONVERTED = (ValueError, ArithmeticError, TypeError, LookupError, InvalidId)


class Unfit(Exception):
    """The end of a sentence about a value, without the value: "is above the maximum, 5"."""


def json_value(text: str) -> Any:
    """A number that a double would round becomes a decimal."""

    def number(written: str) -> float | Decimal:
        nearest, exact = float(written), Decimal(written)
        return nearest if Decimal(repr(nearest)) == exact else exact

    return json.loads(text, parse_float=number)


def _check_digits_only(text: str) -> None:
    """Python would also read 1_000, and the digits of other scripts."""
    if "_" in text or not text.isascii():
        raise ValueError(text)


def _number(value: Any) -> Decimal:
    if isinstance(value, str):
        _check_digits_only(value)
    if not isinstance(value, str | int | float | Decimal):
        raise TypeError(value)
    return Decimal(repr(value) if isinstance(value, float) else value)


def _whole(value: Any) -> int:
    number = _number(value)
    if number != number.to_integral_value() or number.adjusted() > 100:
        raise ValueError(value)
    return int(number)


def _double(value: Any) -> float:
    number = _number(value)
    nearest = float(number)
    if (isinstance(value, int) and nearest != value) or isfinite(nearest) != number.is_finite():
        raise ValueError(value)
    return nearest


def _text(value: Any) -> str:
    if isinstance(value, datetime):
        digits = "microseconds" if value.microsecond % 1000 else "milliseconds"
        return value.isoformat(timespec=digits).replace("+00:00", "Z")
    if isinstance(value, bool | dict | list):
        return json.dumps(value, ensure_ascii=False)
    if isinstance(value, bytes):
        return value.decode()
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    return str(int(value) if isinstance(value, int) else value)


def _container(kind: type) -> Callable[[Any], Any]:
    def read(text: Any) -> Any:
        if not isinstance(value := json_value(text), kind):
            raise TypeError(text)
        return value

    return read


_CONVERSIONS: dict[type, Callable[[Any], Any]] = {
    str: _text,
    int: _whole,
    float: _double,
    Decimal: _number,
    bool: lambda value: _TRUTHS[_text(value).strip().lower()],
    datetime: parse_date,
    ObjectId: lambda text: ObjectId(str.strip(text)),
    UUID: lambda value: UUID(bytes=value) if isinstance(value, bytes) else UUID(str(value).strip()),
    bytes: lambda value: value.bytes if isinstance(value, UUID) else str.encode(value),
    dict: _container(dict),
    list: _container(list),
}


def _kind_of(value: Any) -> type:
    return _PLAINER.get(type(value), type(value))


class Fitter:
    """`shortened` counts the dates that were finer than the database keeps them.

    `as_json`: the values are for a file.
    """

    def __init__(self, graph: Graph, precision: Precision, *, as_json: bool = False) -> None:
        self._shapes, self._is_open = graph.shapes, graph.design.allow_unknown_fields
        self._precision = precision
        self._type_names = _TYPE_NAMES if as_json and precision.has_bson_types else frozenset()
        self.shortened = 0

    def column(self, values: Sequence[Any], field: Field) -> tuple[Sequence[Any], dict[int, str]]:
        """The fitted values, and by position what is wrong with the others, which are as given."""
        with suppress(Unfit, *_NOT_CONVERTED):
            if (whole := self._plain_column(values, field)) is not None:
                return whole, {}
        fitted, faults = list(values), {}
        for position, value in enumerate(values):
            try:
                fitted[position] = self.value(value, field)
            except Unfit as fault:
                faults[position] = str(fault)
            except RecursionError:
                faults[position] = "is nested too deeply"
        return fitted, faults

    def _plain_column(self, values: Sequence[Any], field: Field) -> Sequence[Any] | None:
        """Several times quicker than value by value, for the usual case that all of them fit."""
        kind, kinds = PYTHON_TYPES.get(field.types[0]), set(map(type, values))
        if kind is None or kind in (dict, list) or field.types[1:] or field.shape:
            return None
        present = values
        if NoneType in kinds and field.nullable:
            present = [value for value in values if value is not None]
            kinds.remove(NoneType)
        if kinds == {str} and kind in _FROM_TEXT:
            _check_digits_only("".join(present))
            converted = list(map(_FROM_TEXT[kind], present))
        elif kinds == {float} and kind is Decimal:
            converted = list(map(Decimal, map(repr, present)))
        elif NoneType in kinds or type(ABSENT) in kinds:
            return None
        elif kinds - {kind}:
            converted = [v if type(v) is kind else _CONVERSIONS[kind](v) for v in present]
        else:
            converted = list(present)
        if kind is float and not all(map(isfinite, converted)):
            return None
        if converted:
            converted = self._checked(converted, field.types[0], field)
        if present is values:
            return converted
        pending = iter(converted)
        return [None if value is None else next(pending) for value in values]

    def value(self, value: Any, field: Field) -> Any:
        """Null is the same as missing, where the field allows only that."""
        field = as_array(resolve(field, self._shapes))
        if value is None and (field.nullable or (field.type == "any" and not field.enum)):
            return None
        if value is ABSENT and field.required and field.default is not None:
            value = field.default
        if value is None or value is ABSENT:
            if field.required:
                raise Unfit("is null" if value is None else "is missing")
            return ABSENT
        if "any" in field.types:
            return self._untyped(value, field)
        kind, fault = _kind_of(value), None
        natural = [name for name in field.types if PYTHON_TYPES[name] is kind]
        for name in natural or field.types:
            try:
                typed = value if natural else _CONVERSIONS[PYTHON_TYPES[name]](value)
                return self._of_type(typed, name, field)
            except Unfit as problem:
                fault = fault or problem
            except _NOT_CONVERTED:
                continue
        raise fault or Unfit(f"is not of type {listed(field.types, 'or')}")

    def _of_type(self, value: Any, name: str, field: Field) -> Any:
        if name == "geoPoint":
            return _point(value)
        if name == "object":
            return self._object(value, field)
        if name in ("array", "map"):
            return self._repeats(value, field)
        [checked] = self._checked([int(value) if type(value) is Int64 else value], name, field)
        return Int64(checked) if name == "long" and field.types[1:] else checked

    def _untyped(self, value: Any, field: Field | None = None, depth: int = 0) -> Any:
        if depth > limits.JSON_NESTING:
            raise Unfit(f"is nested more than {limits.JSON_NESTING} levels deep")
        if isinstance(value, dict):
            self._check_names(value)
            return {name: self._untyped(one, None, depth + 1) for name, one in value.items()}
        if isinstance(value, list):
            return [self._untyped(one, None, depth + 1) for one in value]
        if field and field.enum and value not in field.enum:
            raise Unfit("is not one of the allowed values")
        kind = _kind_of(value)
        if kind not in (NoneType, *PYTHON_TYPES.values()) and not self._precision.has_bson_types:
            raise Unfit("is of a type that only MongoDB has")
        if kind is bytes:
            return self._binary([value])[0]
        if kind is int and abs(value) > self._precision.untyped_integer:
            value, kind = Decimal(value), Decimal
        if kind in (float, Decimal) and not self._precision.has_infinity:
            _check_finite([value])
        if kind is Decimal:
            self._check_digits([value])
        if kind is str:
            _check_characters([value])
        return self._dates([value])[0] if kind is datetime else value

    def _check_names(self, value: dict[str, Any]) -> None:
        _check_characters(list(value))
        if any("\0" in name for name in value):
            raise Unfit("has a name with a null character in it")
        if names := self._type_names.intersection(value):
            raise Unfit(
                f"holds {quoted(min(names))}, which in a file of Extended JSON would name a type"
            )

    def _object(self, value: dict[str, Any], field: Field) -> Any:
        known = {inner.name: inner for inner in field.fields}
        others = {name: one for name, one in value.items() if name not in known}
        if known and others and not allows_unknown(field.allow_unknown_fields, self._is_open):
            raise Unfit("holds a field that the design does not have")
        fitted = dict(value) | self._untyped(others)
        for name, inner in known.items():
            try:
                fitted[name] = self.value(value.get(name, ABSENT), inner)
            except Unfit as fault:
                raise Unfit(f"holds {quoted(name)}, which {fault}") from None
        return {name: one for name, one in fitted.items() if one is not ABSENT}

    def _repeats(self, value: Any, field: Field) -> Any:
        _check_sizes([value], field.min_items, field.max_items, "item")
        if field.items is None:
            return self._untyped(value)
        each = field.items.model_copy(update={"required": True})
        items, faults = self.column(list(value.values()) if type(value) is dict else value, each)
        if faults:
            raise Unfit(f"holds an item that {next(iter(faults.values()))}")
        if type(value) is dict:
            self._check_names(value)
            return dict(zip(value, items, strict=True))
        if each.unique:
            _check_distinct(items, "an item")
        for inner in resolve(each, self._shapes).fields:
            if inner.unique:
                held = [item.get(inner.name) for item in items if isinstance(item, dict)]
                _check_distinct([one for one in held if one is not None], quoted(inner.name))
        return list(items)

    def _checked(self, values: list[Any], name: str, field: Field) -> list[Any]:
        """Values of one plain type, as they are stored. Raises unless all keep the rules."""
        if name in INTEGER_RANGES:
            low, high = INTEGER_RANGES[name]
            if min(values) < low or max(values) > high:
                raise Unfit(f"is too large for the type {name}")
        elif name in ("double", "decimal"):
            if field.min is not None or field.max is not None or not self._precision.has_infinity:
                _check_finite(values)
            if name == "decimal":
                self._check_digits(values)
        elif name == "date":
            values = self._dates(values)
        elif name == "binary":
            _check_sizes(values, field.min_length, field.max_length, "byte")
            values = self._binary(values)
        elif name == "string":
            _check_text(values, field)
        if name in ("int", "long", "double", "decimal", "date"):
            _check_bounds(values, name, field)
        if field.enum and not set(values) <= _allowed(field, PYTHON_TYPES[name]):
            raise Unfit("is not one of the allowed values")
        return values

    def _binary(self, values: list[bytes]) -> list[bytes]:
        return values if self._precision.has_bson_types else list(map(bytes, values))

    def _check_digits(self, values: list[Decimal]) -> None:
        most, exponents = self._precision.decimal_digits, list(map(Decimal.adjusted, values))
        if min(exponents) not in _DECIMAL_EXPONENTS or max(exponents) not in _DECIMAL_EXPONENTS:
            raise Unfit("is too large or too small for a decimal")
        if most is None or max(map(len, map(str, values))) <= most:
            return
        if any(len(bytes(value.as_tuple().digits).rstrip(b"\0")) > most for value in values):
            raise Unfit(f"has more than {most} digits, which the database would round")

    def _dates(self, values: list[datetime]) -> list[datetime]:
        if set(map(attrgetter("tzinfo"), values)) != {UTC}:
            values = [v.astimezone(UTC) if v.tzinfo else v.replace(tzinfo=UTC) for v in values]
        step = self._precision.microseconds
        rests = [value.microsecond % step for value in values]
        if any(rests):
            self.shortened += len(rests) - rests.count(0)
            return [v.replace(microsecond=v.microsecond // step * step) for v in values]
        return values


def _allowed(field: Field, kind: type) -> set[Any]:
    allowed = set()
    for written in field.enum:
        if written is not None and (kind is not str or isinstance(written, str)):
            with suppress(*_NOT_CONVERTED):
                allowed.add(_CONVERSIONS[kind](written))
    return allowed


def _check_finite(values: list[Any]) -> None:
    if not all(map(Decimal.is_finite if type(values[0]) is Decimal else isfinite, values)):
        raise Unfit("is not a finite number")


def _check_bounds(values: list[Any], name: str, field: Field) -> None:
    sides = (field.min, min, "below the minimum"), (field.max, max, "above the maximum")
    for bound, pick, side in sides:
        if bound is None or isinstance(bound, str) != (name == "date"):
            continue
        limit: Any = parse_date(bound) if isinstance(bound, str) else bound
        if name == "decimal":
            limit = Decimal(str(bound))
        if pick(limit, pick(values)) != limit:
            raise Unfit(f"is {side}, {bound}")


def _check_sizes(values: list[Any], least: int | None, most: int | None, noun: str) -> None:
    if least and min(map(len, values)) < least:
        raise Unfit(f"has fewer than {counted(least, noun)}")
    if most is not None and max(map(len, values)) > most:
        raise Unfit(f"has more than {counted(most, noun)}")


def _check_characters(texts: list[str]) -> None:
    try:
        "".join(texts).encode()
    except UnicodeEncodeError:
        raise Unfit("holds bytes that are no text in its file's encoding") from None


def _check_text(texts: list[str], field: Field) -> None:
    _check_characters(texts)
    _check_sizes(texts, field.min_length, field.max_length, "character")
    if field.pattern is not None:
        search = regex.compile(field.pattern).search
        try:
            matches = all(search(text, timeout=limits.PATTERN_SECONDS) for text in set(texts))
        except TimeoutError:
            raise Unfit("takes too long to match against the pattern") from None
        if not matches:
            raise Unfit("does not match the pattern")
    is_checked = field.format is not None and field.format not in COSTLY_FORMATS
    if is_checked and not all(is_in_format(text, field.format) for text in set(texts)):
        raise Unfit(f"is not in {field.format} format")


def _check_distinct(values: Sequence[Any], what: str) -> None:
    if len(set(map(sort_bytes, values))) < len(values):
        raise Unfit(f"repeats {what}")


def _point(value: dict[str, Any]) -> dict[str, Any]:
    longitude, latitude = map(float, value["coordinates"])
    if value["type"] != "Point" or not (abs(longitude) <= 180 and abs(latitude) <= 90):
        raise Unfit("is not a point with a longitude and a latitude")
    return value | {"coordinates": [longitude, latitude]}
