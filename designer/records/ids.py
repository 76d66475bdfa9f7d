"""Ids for what has none in the design: pairs, buckets, and records without a key.

They follow from the data alone, by the hash of MongoDB's `$toHashedIndexKey`. So a pipeline can
work out the same ones in the server.
"""

from collections.abc import Iterable
from datetime import datetime
from decimal import Decimal
from hashlib import md5
from struct import Struct
from typing import Any
from uuid import UUID

import bson

from designer.design.fields import Field

_TAG, _NUMBER = Struct("<i").pack, Struct("<q").pack
# The ranks by which MongoDB sorts types, which its hash takes in.
_END, _NUMBERS, _TEXT, _ARRAY = _TAG(0), _TAG(10), _TAG(15), _TAG(25)
_RANKS = (type(None), 5), (bytes, 30), (bson.ObjectId, 35), (bool, 40), (datetime, 45)
# Around the value in a BSON document whose one field has no name.
_VALUE = slice(6, -1)


def derived_id(field: Field, parts: Iterable[Any]) -> bson.ObjectId | UUID:
    """An id of that field's type. A key of several fields counts as its values, in order.

    An ObjectId is the hash of the array `parts` as 8 bytes, big-endian, and then the low 4 bytes of
    the hash of that hash. Doubles and decimals count as text, since the hash drops fractions.
    """
    flat = (one for part in parts for one in (part.values() if type(part) is dict else (part,)))
    digest = _md5(b"".join([_ARRAY, *map(_member, enumerate(flat)), _END]))
    if field.type == "uuid":
        return UUID(bytes=digest, version=4)
    return bson.ObjectId(digest[7::-1] + _md5(_NUMBERS + digest[:8])[3::-1])


def _md5(value: bytes) -> bytes:
    seed = _TAG(0)
    return md5(seed + value, usedforsecurity=False).digest()


def _member(numbered: tuple[int, Any]) -> bytes:
    position, value = numbered
    name = b"%d\0" % position
    if isinstance(value, int) and not isinstance(value, bool):
        return _NUMBERS + name + _NUMBER(value)
    if isinstance(value, str):
        text = value.encode()
        return _TEXT + name + _TAG(len(text) + 1) + text + b"\0"
    if isinstance(value, float | Decimal):
        digits = str(value).removesuffix(".0") if isinstance(value, float) else str(value)
        return _member((position, digits))
    if isinstance(value, UUID):
        value = bson.Binary.from_uuid(value)
    rank = next((rank for kind, rank in _RANKS if isinstance(value, kind)), None)
    if rank is None:
        return _member((position, repr(value)))
    return _TAG(rank) + name + bson.encode({"": value})[_VALUE]
