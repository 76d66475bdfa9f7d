"""Texts that are equal just when a database would take two values for the same."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

from bson import Decimal128


def key_text(value: Any) -> str:
    """For ids, whose members must also be in the same order. 7, 7.0 and Int64(7) give one text."""
    return _text(value, is_ordered=True)


def value_text(value: Any) -> str:
    """The same, whatever the order of an object's members. NaN equals NaN."""
    return _text(value, is_ordered=False)


def _text(value: Any, is_ordered: bool) -> str:
    if isinstance(value, dict):
        members = [f"{name!r}:{_text(one, is_ordered)}" for name, one in value.items()]
        return f"{{{','.join(members if is_ordered else sorted(members))}}}"
    if isinstance(value, list):
        return f"[{','.join(_text(one, is_ordered) for one in value)}]"
    if isinstance(value, int) and not isinstance(value, bool):
        return str(int(value))
    if isinstance(value, float | Decimal | Decimal128):
        digits = f"{value.to_decimal() if isinstance(value, Decimal128) else Decimal(value):f}"
        digits = digits.rstrip("0").removesuffix(".") if "." in digits else digits
        return "0" if digits == "-0" else digits
    if isinstance(value, datetime):
        return (value.astimezone(UTC) if value.tzinfo else value.replace(tzinfo=UTC)).isoformat()
    return repr(value)
