"""From Extended JSON, in any of its versions, to the values that MongoDB's driver gives."""

from typing import Any

from bson import json_util
from bson.binary import UUID_SUBTYPE
from bson.errors import BSONError

from designer import limits
from designer.design.fields import parse_date
from designer.importers.documents.natives import EXACT_VALUES
from designer.importers.documents.wrappers import unwrap

# With a representation for UUIDs, it would guess the byte order of the legacy ones too.
_OPTIONS = json_util.JSONOptions(
    tz_aware=True,
    datetime_conversion=EXACT_VALUES.datetime_conversion,
)
_NUMBERS = frozenset({"$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"})


class Undecodable(Exception):
    """A wrapper holds no value of its type, or a value nests too deep. The message is its path."""


def decoded(document: dict[str, Any]) -> dict[str, Any]:
    """{"n": {"$numberLong": "7"}} → {"n": Int64(7)}."""
    return _members(document, (), 0)


def _members(value: dict[str, Any], path: tuple[str, ...], depth: int) -> dict[str, Any]:
    return {
        name: _value(one, (*path, name), depth + 1) if isinstance(one, dict | list) else one
        for name, one in value.items()
    }


def _value(value: Any, path: tuple[str, ...], depth: int) -> Any:
    if depth > limits.JSON_NESTING:
        raise Undecodable(path[0])
    if type(value) is list:
        return [_value(v, path, depth + 1) if isinstance(v, dict | list) else v for v in value]
    members = _members(value, path, depth)
    if not any(name[:1] == "$" for name in members) or unwrap(members) is None:
        return members
    [(tag, content), *_] = members.items()
    try:
        if tag == "$date" and isinstance(content, str):
            return parse_date(content)  # mongosh takes a day alone, and a time without its zone
        found = json_util.object_hook({tag: str(content)} if tag in _NUMBERS else members, _OPTIONS)
        return found.as_uuid() if getattr(found, "subtype", None) == UUID_SUBTYPE else found
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, BSONError):
        raise Undecodable(".".join(path)) from None
