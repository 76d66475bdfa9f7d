"""Extended JSON's wrappers for the types that JSON lacks, in all their versions."""

from typing import Any

from designer.design.values import FieldType

# Types without a counterpart in a design are "any".
WRAPPED_TYPES: dict[str, FieldType] = {
    "$oid": "objectId", "$date": "date", "$numberInt": "int", "$numberLong": "long",
    "$numberDouble": "double", "$numberDecimal": "decimal", "$uuid": "uuid", "$binary": "binary",
    "$timestamp": "any", "$regularExpression": "any", "$regex": "any", "$minKey": "any",
    "$maxKey": "any", "$undefined": "any", "$symbol": "any", "$code": "any", "$dbPointer": "any",
}  # fmt: skip
# What these hold is not yet the value.
COMPOSITE = ("$binary", "$dbPointer")
_COMPANIONS = frozenset({"$type", "$options", "$scope"})


def unwrap(value: dict[str, Any]) -> tuple[str, Any] | None:
    """{"$oid": "65…"} → ("objectId", "65…"); None for an ordinary object.

    A DBRef gives ("dbref", the name of its collection).
    """
    if "$ref" in value and "$id" in value:
        return "dbref", value["$ref"]
    keys = value.keys() - _COMPANIONS
    if len(keys) != 1 or (key := keys.pop()) not in WRAPPED_TYPES:
        return None
    inner = value[key]
    if key == "$dbPointer":
        return "dbref", inner.get("$ref") if isinstance(inner, dict) else inner
    if key != "$binary":
        return WRAPPED_TYPES[key], inner
    data, subtype = inner, value.get("$type")
    if isinstance(inner, dict):
        data, subtype = inner.get("base64"), inner.get("subType")
    return "uuid" if subtype in ("04", "4") else "binary", str(data)
