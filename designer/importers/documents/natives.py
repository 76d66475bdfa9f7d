"""The values that MongoDB's driver decodes, as a profile counts them."""

from base64 import b64encode
from collections.abc import Iterator
from datetime import datetime
from typing import Any

from bson import Binary, DatetimeMS, DBRef, Decimal128, Int64, ObjectId
from bson.binary import UUID_SUBTYPE, UuidRepresentation
from bson.codec_options import CodecOptions, DatetimeConversion

# MongoDB stores dates that Python has no room for, and texts that are not UTF-8.
DECODING: dict[str, Any] = {
    "datetime_conversion": DatetimeConversion.DATETIME_AUTO,
    "unicode_decode_error_handler": "replace",
}
# For values that are to be stored again: a text that is not UTF-8 is an error, and not altered.
EXACT_VALUES: "CodecOptions[dict[str, Any]]" = CodecOptions(
    tz_aware=True,
    uuid_representation=UuidRepresentation.STANDARD,
    datetime_conversion=DatetimeConversion.DATETIME_AUTO,
)
_TYPES = {Int64: "long", Decimal128: "decimal", datetime: "date", DatetimeMS: "date"}


def unwrap_all(kind: type, values: list[Any]) -> Iterator[tuple[str, list[Any]]]:
    """Values of one class, by their type in a design, as Extended JSON would spell them."""
    if kind is ObjectId:
        yield "objectId", list(map(str, values))
    elif kind is DBRef:
        yield "dbref", [value.collection for value in values]
    elif kind in (bytes, Binary):
        for name, wanted in (("uuid", True), ("binary", False)):
            if alike := [b64encode(v).decode() for v in values if _is_uuid(v) == wanted]:
                yield name, alike
    else:
        yield _TYPES.get(kind, "any"), values


def _is_uuid(value: bytes) -> bool:
    return isinstance(value, Binary) and value.subtype == UUID_SUBTYPE
