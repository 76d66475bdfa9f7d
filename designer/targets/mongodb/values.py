"""Values as PyMongo takes them, and as relaxed Extended JSON."""

import json
from base64 import b64encode
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from math import isfinite
from typing import Any
from uuid import UUID

from bson import CodecOptions, Decimal128, Int64, ObjectId, UuidRepresentation, encode, json_util

from designer.design.fields import Field

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_EXPONENT_BIAS = 6176
_CODEC: CodecOptions[Any] = CodecOptions(uuid_representation=UuidRepresentation.STANDARD)


def stored_scalar(value: Any, field: Field) -> Any:
    kind = type(value)
    if kind is Decimal:
        return _decimal128(value)
    return Int64(value) if kind is int and field.type == "long" else value


def logical_scalar(stored: Any, field: Field) -> Any:
    kind = type(stored)
    if kind is Decimal128:
        return stored.to_decimal()
    return int(stored) if kind is Int64 and field.type in ("int", "long") else stored


def _decimal128(value: Decimal) -> Decimal128:
    """PyMongo's own way sets the bits one at a time, and takes several times as long."""
    text = str(value)
    whole, _, fraction = text.removeprefix("-").partition(".")
    if not (digits := whole + fraction).isdigit() or len(digits) > 34:
        return Decimal128(value)
    bits = text.startswith("-") << 127 | (_EXPONENT_BIAS - len(fraction)) << 113 | int(digits)
    return Decimal128.from_bid(bits.to_bytes(16, "little"))


def bson_bytes(document: dict[str, Any]) -> bytes:
    return encode(document, codec_options=_CODEC)


def _date_text(value: datetime) -> str:
    if value < _EPOCH:
        return f'{{"$date":{{"$numberLong":"{(value - _EPOCH) // timedelta(milliseconds=1)}"}}}}'
    text = value.astimezone(UTC).isoformat()
    return f'{{"$date":"{text[: 23 if value.microsecond else 19]}Z"}}'


def _double_text(value: float) -> str:
    return repr(value) if isfinite(value) else f'{{"$numberDouble":"{json.dumps(value)}"}}'


# For whole columns of logical values.
JSON_WRITERS: dict[type, Callable[[Any], str]] = {
    int: repr,
    float: _double_text,
    bool: ("false", "true").__getitem__,
    Decimal: lambda value: f'{{"$numberDecimal":"{value!s}"}}',
    datetime: _date_text,
    ObjectId: lambda value: f'{{"$oid":"{value.binary.hex()}"}}',
}


def _wrapper(value: object) -> dict[str, Any]:
    """What `bson.json_util` writes, without its walk in Python through every other value."""
    if isinstance(value, ObjectId):
        return {"$oid": str(value)}
    if isinstance(value, datetime):
        wrapped: dict[str, Any] = json.loads(_date_text(value))
        return wrapped
    if isinstance(value, Decimal128):
        return {"$numberDecimal": str(value)}
    if isinstance(value, UUID):
        return {"$binary": {"base64": b64encode(value.bytes).decode(), "subType": "04"}}
    if isinstance(value, bytes):
        subtype = f"{getattr(value, 'subtype', 0):02x}"
        return {"$binary": {"base64": b64encode(value).decode(), "subType": subtype}}
    return dict(json_util.default(value))


_encode = json.JSONEncoder(
    ensure_ascii=False, separators=(",", ":"), default=_wrapper, allow_nan=False
).encode


def json_text(stored: object) -> str:
    if write := JSON_WRITERS.get(type(stored)):
        return write(stored)
    try:
        return _encode(stored)
    except ValueError:
        # Somewhere inside is a double that JSON has no number for.
        if isinstance(stored, dict):
            members = (f"{_encode(name)}:{json_text(one)}" for name, one in stored.items())
            return f"{{{','.join(members)}}}"
        assert isinstance(stored, list)
        return f"[{','.join(map(json_text, stored))}]"
