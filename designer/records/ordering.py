"""The order that a database sorts values in, whatever their types."""

from datetime import datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from bson import ObjectId

_RANKS = (bool, 7), (int | float | Decimal, 1), (str, 2), (ObjectId, 6), (datetime, 8)


def sort_key(value: Any) -> tuple[Any, ...]:
    """Missing and null, then numbers, text, objects, arrays, bytes, ids, flags, dates."""
    for kind, rank in _RANKS:
        if isinstance(value, kind):
            return rank, value
    if isinstance(value, dict):
        return 3, [(sort_key(one)[0], name, sort_key(one)) for name, one in value.items()]
    if isinstance(value, list):
        return 4, list(map(sort_key, value))
    if isinstance(value, bytes | UUID):
        raw = value if isinstance(value, bytes) else value.bytes
        return 5, len(raw), isinstance(value, UUID), raw
    return (0,)
