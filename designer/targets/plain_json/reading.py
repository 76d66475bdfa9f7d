"""From the texts that stand for other types in JSON back to their values."""

import re
from base64 import b64decode
from collections.abc import Callable, Iterable
from contextlib import suppress
from decimal import Decimal
from typing import Any
from uuid import UUID

from bson import ObjectId
from bson.errors import InvalidId

from designer.design.fields import Field, parse_date
from designer.targets.plain_json.values import id_text, is_stored_as_text

_ESCAPE = re.compile("~([0-9A-F]{2})")
_PARSERS: dict[str, Callable[[str], Any]] = {
    "objectId": ObjectId,
    "uuid": UUID,
    "long": int,
    "decimal": Decimal,
    "date": parse_date,
    "binary": lambda text: b64decode(text, validate=True),
}
# An id is text, whatever its type.
_ID_PARSERS = _PARSERS | {"int": int, "double": float, "bool": lambda text: text == "true"}


def _readings(text: str, types: Iterable[str]) -> Iterable[Any]:
    """What it may stand for among these types, the narrowest first. Any text is a string."""
    names = set(types)
    for name, parse in _ID_PARSERS.items() if names.isdisjoint(("string", "any")) else ():
        if name in names:
            with suppress(ValueError, ArithmeticError, InvalidId):
                yield parse(text)


def logical_scalar(stored: Any, field: Field) -> Any:
    if type(stored) is not str or field.type == "string":
        return stored
    types = set(field.types) - (_ID_PARSERS.keys() - _PARSERS.keys())
    if not is_stored_as_text(field, "long"):
        types.discard("long")
    return next(iter(_readings(stored, types)), stored)


def identity_in(text: str, key: tuple[Field, ...]) -> Any:
    """ "7|x~2Fy" → {"shop": 7, "sku": "x/y"}. Text that no such key would give stays text."""
    fields = key[0].fields if len(key) == 1 else key
    if fields and len(parts := text.split("|")) == len(fields):
        pairs = zip(parts, fields, strict=True)
        return {field.name: identity_in(part, (field,)) for part, field in pairs}
    plain = _ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), text)
    readings = _readings(plain, key[0].types if key else ("uuid",))
    return next((one for one in readings if id_text(one).lower() == text.lower()), plain)
