"""Values as PyMongo takes them, and as relaxed Extended JSON."""

import json
from base64 import b64encode
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any
from uuid import UUID

from bson import Decimal128, Int64, ObjectId

from designer.design.fields import Field

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def stored_scalar(value: Any, field: Field) -> Any:
    kind = type(value)
    if kind is Decimal:
        return Decimal128(value)
    return Int64(value) if kind is int and field.type == "long" else value


def logical_scalar(stored: Any, field: Field) -> Any:
    kind = type(stored)
    if kind is Decimal128:
        return stored.to_decimal()
    return int(stored) if kind is Int64 and field.type in ("int", "long") else stored


def _wrapper(value: object) -> dict[str, Any]:
    """What `bson.json_util` writes, without its walk in Python through every other value."""
    if isinstance(value, ObjectId):
        return {"$oid": str(value)}
    if isinstance(value, datetime):
        if value < _EPOCH:
            return {"$date": {"$numberLong": str((value - _EPOCH) // timedelta(milliseconds=1))}}
        precision = "milliseconds" if value.microsecond else "seconds"
        return {"$date": value.astimezone(UTC).isoformat(timespec=precision)[:-6] + "Z"}
    if isinstance(value, Decimal128):
        return {"$numberDecimal": str(value)}
    if isinstance(value, UUID):
        return {"$binary": {"base64": b64encode(value.bytes).decode(), "subType": "04"}}
    if isinstance(value, bytes):
        return {"$binary": {"base64": b64encode(value).decode(), "subType": "00"}}
    raise TypeError(f"MongoDB cannot store a {type(value).__name__}")


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=_wrapper).encode


def json_text(stored: object) -> str:
    # Ids are most of what has to be written afresh for each document.
    if type(stored) is ObjectId:
        return f'{{"$oid":"{stored.binary.hex()}"}}'
    return str(stored) if type(stored) is int else _encode(stored)
