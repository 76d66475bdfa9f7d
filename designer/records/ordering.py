"""The order that a database sorts values in, whatever their types."""

from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from bson import ObjectId

_RANKS = (bool, 7), (int | float | Decimal, 1), (str, 2), (ObjectId, 6), (datetime, 8)
_ONE_UP, _INVERTED = bytes([*range(1, 256), 0]), bytes(range(255, -1, -1))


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


def sorted_by(value: Any, *, descending: bool) -> Any:
    """What stands for a field's value in a sort: of an array, the element that would come first."""
    if not isinstance(value, list):
        return value
    return (max if descending else min)(value, key=sort_bytes, default=None)


def sort_bytes(value: Any) -> bytes:
    """Bytes that sort as `sort_key` does, and are equal only for values that are."""
    for kind, rank in _RANKS:
        if isinstance(value, kind):
            return bytes([rank]) + _plain_bytes(value)
    if isinstance(value, dict):
        parts = ((sort_bytes(one), _plain_bytes(name)) for name, one in value.items())
        return b"\3%b\0" % b"".join(b"\1" + one[:1] + name + one for one, name in parts)
    if isinstance(value, list):
        return b"\4%b\0" % b"".join(b"\1" + sort_bytes(one) for one in value)
    if isinstance(value, bytes | UUID):
        raw = value if isinstance(value, bytes) else value.bytes
        return b"\5" + len(raw).to_bytes(4) + bytes([isinstance(value, UUID)]) + raw
    return b"\0"


def _plain_bytes(value: Any) -> bytes:
    if isinstance(value, str):
        return value.encode(errors="surrogatepass").replace(b"\0", b"\0\1") + b"\0\0"
    if isinstance(value, ObjectId):
        return value.binary
    if isinstance(value, datetime):
        return value.astimezone(UTC).isoformat(timespec="microseconds").encode()
    number = Decimal(value)
    if number.is_nan():
        return b"\0"
    if not number or number.is_infinite():
        return b"\3" if not number else b"\1" if number < 0 else b"\5"
    digits = bytes(number.as_tuple().digits).rstrip(b"\0").translate(_ONE_UP)
    size = (number.adjusted() + 2**63).to_bytes(8) + digits + b"\0"
    return b"\4" + size if number > 0 else b"\2" + size.translate(_INVERTED)
