"""From Extended JSON, in any of its versions, to the values that MongoDB's driver gives."""

from typing import Any

from bson import json_util
from bson.errors import BSONError

from designer.design.fields import parse_date
from designer.importers.documents.natives import EXACT_VALUES
from designer.importers.documents.wrappers import unwrap

_OPTIONS = json_util.JSONOptions(
    tz_aware=True,
    uuid_representation=EXACT_VALUES.uuid_representation,
    datetime_conversion=EXACT_VALUES.datetime_conversion,
)
_NUMBERS = frozenset({"$numberInt", "$numberLong", "$numberDouble", "$numberDecimal"})


class Undecodable(Exception):
    """A wrapper holds no value of its type. The message is its path."""


def decoded(value: Any, path: tuple[str, ...] = ()) -> Any:
    """{"n": {"$numberLong": "7"}} → {"n": Int64(7)}."""
    if type(value) is list:
        return [decoded(one, path) if isinstance(one, dict | list) else one for one in value]
    members = {
        name: decoded(one, (*path, name)) if isinstance(one, dict | list) else one
        for name, one in value.items()
    }
    if not any(name[:1] == "$" for name in members) or unwrap(members) is None:
        return members
    [(tag, content), *_] = members.items()
    try:
        if tag == "$date" and isinstance(content, str):
            return parse_date(content)  # mongosh takes a day alone, and a time without its zone
        return json_util.object_hook({tag: str(content)} if tag in _NUMBERS else members, _OPTIONS)
    except (ValueError, TypeError, LookupError, ArithmeticError, AttributeError, BSONError):
        raise Undecodable(".".join(path)) from None
