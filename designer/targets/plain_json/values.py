"""How a database that has only JSON stores the other types."""

import json
import re
from base64 import b64encode
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any
from uuid import UUID

from bson import Int64, ObjectId

from designer.design.fields import EXACT_INTEGER, Field
from designer.design.values import FieldType

# What cannot be in a document's address, and what this escaping needs. Cosmos DB's gateway refuses
# to read, replace or delete an id with a %. The helpers that the targets export have the same.
_NOT_IN_ID = re.compile(r"[/\\?#%|\x00-\x1f\x7f]|~(?=[0-9A-F]{2})| \Z|\A\.(?=\.?\Z)")


def is_stored_as_text(field: Field, type_name: FieldType) -> bool:
    """Whether a number is stored as a string, because a double might not hold it exactly."""
    if type_name != "long":
        return type_name == "decimal"
    bounds = field.enum or (field.min, field.max)
    return not all(isinstance(n, int | float) and abs(n) <= EXACT_INTEGER for n in bounds)


def is_number_as_text(field: Field) -> bool:
    return all(is_stored_as_text(field, name) for name in field.types)


def date_text(moment: datetime) -> str:
    """UTC with seven decimals, so that dates sort as text."""
    return moment.astimezone(UTC).replace(tzinfo=None).isoformat(timespec="microseconds") + "0Z"


def stored_scalar(value: Any, field: Field) -> Any:
    kind = type(value)
    if kind is UUID or kind is ObjectId:
        return str(value)
    if kind is Decimal:
        return f"{value:f}"
    if kind is datetime:
        return date_text(value)
    if kind is bytes:
        return b64encode(value).decode()
    if kind is Int64 or (kind is int and field.type == "long"):
        return str(int(value)) if is_stored_as_text(field, "long") else int(value)
    return value


json_text = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode


def id_text(identity: object) -> str:
    """ "a/b" → "a~2Fb"; {"shop": 7, "sku": "x"} → "7|x"."""
    if isinstance(identity, dict):
        return "|".join(map(id_text, identity.values()))
    if isinstance(identity, datetime):
        identity = date_text(identity)
    elif isinstance(identity, bytes):
        identity = b64encode(identity).decode()
    elif isinstance(identity, bool):
        identity = str(identity).lower()
    elif isinstance(identity, Decimal):
        identity = f"{identity:f}"
    elif isinstance(identity, int):
        return str(int(identity))
    return _NOT_IN_ID.sub(lambda match: f"~{ord(match[0]):02X}", str(identity))
