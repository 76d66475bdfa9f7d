"""Whether a field's default is a value that the field itself allows.

A design may hold one that is not, since older releases took any. It then goes into no export.
"""

import json
from collections.abc import Iterator, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

import regex

from designer import limits
from designer.design.fields import Field, parse_date, reads_as, resolve
from designer.design.formats import COSTLY_FORMATS, is_in_format
from designer.design.values import NUMBER_TYPES
from designer.design.vectors import as_array
from designer.text import counted, listed, quoted

Shapes = Mapping[str, Field]
_LONGEST_SHOWN = 60
_NUMBER = regex.compile(r"-?(0|[1-9][0-9]{0,18})(\.[0-9]+)?")


def default_fault(field: Field, shapes: Shapes) -> str | None:
    """ "The default “availble” is not one of the allowed values." None if it fits."""
    if field.default is None or (fault := next(_faults(field.default, field, shapes), "")) == "":
        return None
    return f"The default {shown(field.default)} {fault}."


def value_fault(value: Any, field: Field) -> str | None:
    """The end of a sentence about a plain value: "is not of type date". None if it fits."""
    return next(_faults(value, field, {}), None)


def exported_default(field: Field) -> Any:
    """None unless it fits, and is of a type that JSON and the languages all write alike."""
    is_plain = set(field.types) <= {"string", "bool", "int", "double"}
    if not is_plain or default_fault(field, {}):
        return None
    return field.default if "double" in field.types else _whole(field.default)


def converted_default(field: Field, shapes: Shapes) -> Any:
    """The default as a value of the field's type, if nothing is lost on the way: "5" as 5."""
    value = field.default
    readings = [value if {"double", "decimal"} & {*field.types} else _whole(value)]
    if isinstance(value, str):
        readings += [value == "true"] if value in ("true", "false") else []
        if _NUMBER.fullmatch(value) and Decimal(str(json.loads(value))) == Decimal(value):
            readings.append(_whole(json.loads(value)))
    elif isinstance(value, int | float):
        readings.append(json.dumps(value))
    return next((one for one in readings if not any(_faults(one, field, shapes))), None)


def shown(value: object) -> str:
    text = value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    text = text if len(text) <= _LONGEST_SHOWN else f"{text[:_LONGEST_SHOWN]}…"
    return quoted(text) if isinstance(value, str) else text


def _whole(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _faults(value: Any, field: Field, shapes: Shapes) -> Iterator[str]:
    """Each ends a sentence about the value."""
    field = resolve(field, shapes) if field.shape in shapes else field
    if value is None:
        if not (field.nullable or "any" in field.types):
            yield "cannot be null"
        return
    fitting = [name for name in field.types if _is_a(value, name)]
    if not fitting:
        yield f"is not of type {listed(field.types, 'or')}"
    elif isinstance(value, list | dict):
        yield from _faults_inside(value, as_array(field), shapes)
    else:
        # In a field of mixed type, one reading that fits is enough.
        faults = [next(_plain_faults(value, name, field), "") for name in fitting]
        yield from faults[:1] if all(faults) else ()


def _is_a(value: object, type_name: str) -> bool:
    if isinstance(value, list):
        return type_name in ("array", "geoPoint", "vector", "any")
    if isinstance(value, dict):
        return type_name in ("object", "map", "geoPoint", "any")
    return reads_as(_whole(value), "string" if type_name == "binary" else type_name)


def comparable(value: Any, type_name: str) -> Any:
    """The same for two ways of writing one value, and different for true and 1."""
    if not _is_a(value, type_name) or value is None:
        return None
    if type_name in NUMBER_TYPES:
        return Decimal(str(value))
    if type_name == "date":
        return parse_date(value)
    return value.lower() if type_name in ("uuid", "objectId") else (isinstance(value, bool), value)


def _plain_faults(value: Any, type_name: str, field: Field) -> Iterator[str]:
    own = comparable(value, type_name)
    if field.enum and all(own != comparable(allowed, type_name) for allowed in field.enum):
        yield "is not one of the allowed values"
    if type_name in NUMBER_TYPES or (type_name == "date" and NUMBER_TYPES.isdisjoint(field.types)):
        kind = "date" if type_name == "date" else "decimal"
        if field.min is not None and own < comparable(field.min, kind):
            yield f"is below the minimum, {field.min}"
        if field.max is not None and own > comparable(field.max, kind):
            yield f"is above the maximum, {field.max}"
    if type_name == "string":
        yield from _size_faults(len(value), field.min_length, field.max_length, "character")
        if field.pattern is not None and not _matches(field.pattern, value):
            yield "does not match the pattern"
        if field.format not in COSTLY_FORMATS and not is_in_format(value, field.format):
            yield f"is not in {field.format} format"


def _size_faults(size: int, least: int | None, most: int | None, noun: str) -> Iterator[str]:
    if least is not None and size < least:
        yield f"needs at least {counted(least, noun)}"
    if most is not None and size > most:
        yield f"may have at most {counted(most, noun)}"


@lru_cache(maxsize=1_000)
def _matches(pattern: str, text: str) -> bool:
    try:
        return bool(regex.search(pattern, text, timeout=limits.PATTERN_SECONDS / 4))
    except (TimeoutError, MemoryError):
        return False


def _faults_inside(value: Any, field: Field, shapes: Shapes) -> Iterator[str]:
    inner: list[tuple[str, Any, Field]] = []
    if isinstance(value, dict) and field.fields:
        yield from (f"lacks {quoted(f.name)}" for f in field.fields if _lacks(value, f))
        inner = [(quoted(f.name), value[f.name], f) for f in field.fields if f.name in value]
    elif ("array" if isinstance(value, list) else "map") in field.types:
        yield from _size_faults(len(value), field.min_items, field.max_items, "item")
        items = value if isinstance(value, list) else value.values()
        inner = [(shown(item), item, field.items) for item in items if field.items]
    for label, item, rules in inner:
        yield from (f"holds {label}, which {fault}" for fault in _faults(item, rules, shapes))


def _lacks(value: dict[str, Any], field: Field) -> bool:
    return field.required and field.name not in value
