"""A field's default, bounds and allowed values, typed as text and read by the field's type."""

import json
import re
from typing import Any

from django.core.exceptions import ValidationError

from designer.design.fields import Field
from designer.design.values import CONTAINER_TYPES, NUMBER_TYPES
from designer.text import quoted
from designer.web.editors.numbers import read_number

_ITEM = re.compile(r'\s*("(?:[^"\\]|\\.)*"\s*(?=,|$)|[^,]+)')


def split_list(text: str) -> list[str]:
    """Splits at commas, except within double quotes."""
    return [item.strip() for item in _ITEM.findall(text) if item.strip()]


def _json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        raise ValidationError(f"{quoted(text[:60])} is not valid JSON.") from None


def read_literal(text: str, field: Field) -> Any:
    types = set(field.types)
    textual = not types.isdisjoint({"string", "date", "uuid", "objectId", "binary", "any"})
    if len(text) > 1 and text[0] == text[-1] == '"' and (textual or "decimal" in types):
        return _json(text)
    if text == "null" and field.nullable:
        return None
    if text.lower() in ("true", "false") and types & {"bool", "any"}:
        return text.lower() == "true"
    if text[0] in "[{" and types & (CONTAINER_TYPES | {"any", "geoPoint"}):
        return _json(text)
    if types & (NUMBER_TYPES | {"any"}):
        try:
            return read_number(text, whole=types <= {"int", "long"})
        except ValidationError:
            if not textual:
                raise
    if not textual:
        raise ValidationError("Write true or false." if "bool" in types else "Write it as JSON.")
    return text


def read_literals(text: str, field: Field) -> tuple[Any, ...]:
    if not NUMBER_TYPES.isdisjoint(field.types) and re.search(r"\d,\d{3}\b", text):
        raise ValidationError(
            "A comma here separates values. Write thousands without one (1000), and put a space "
            "after each comma."
        )
    return tuple(read_literal(item, field) for item in split_list(text))


def write_literal(value: Any, field: Field) -> str:
    """Text goes bare, unless it would then be read as something else."""
    if isinstance(value, str) and value.isprintable() and split_list(value) == [value]:
        try:
            if read_literal(value, field) == value:
                return value
        except ValidationError:
            pass
    return json.dumps(value, ensure_ascii=False)
