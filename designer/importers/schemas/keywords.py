"""The keywords of one schema, without its subschemas, as a field's type and constraints."""

import math
from collections.abc import Callable
from typing import Any

from designer.design.fields import APPLIES_TO, INTEGER_RANGES, Field
from designer.design.file import build
from designer.design.model import ANNOTATION
from designer.errors import DesignError
from designer.importers.documents.wrappers import WRAPPED_TYPES
from designer.importers.draft import Data, widest
from designer.importers.names import description
from designer.importers.schemas.resolver import Schema

_TYPES = {
    "string": "string", "number": "double", "integer": "long", "boolean": "bool",
    "object": "object", "array": "array", "null": "null", "double": "double", "int": "int",
    "long": "long", "decimal": "decimal", "bool": "bool", "date": "date", "objectId": "objectId",
    "binData": "binary",
}  # fmt: skip
_VALUE_TYPES = {
    str: "string", bool: "bool", int: "long", float: "double", type(None): "null", dict: "object",
    list: "array",
}  # fmt: skip
_COPIED = {
    "minLength": "min_length", "maxLength": "max_length", "pattern": "pattern", "format": "format",
    "minItems": "min_items", "maxItems": "max_items",
}  # fmt: skip
# What a schema without "type" is evidently about.
_IMPLIED = {
    "properties": "object", "patternProperties": "object", "items": "array", "pattern": "string",
    "prefixItems": "array", "maxLength": "string", "minLength": "string", "minimum": "number",
    "maximum": "number",
}  # fmt: skip
UNEXPRESSED = (
    "not", "if", "multipleOf", "uniqueItems", "contains", "dependencies", "dependentRequired",
    "dependentSchemas", "propertyNames", "encrypt", "unevaluatedItems",
)  # fmt: skip
Lost = Callable[[str], None]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_object(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def annotation(schema: Any) -> Schema:
    """What Nestwise's own export says about a property, beyond the standard keywords."""
    return as_object(as_object(schema).get(ANNOTATION))


def form_with(schema: Schema, keyword: str) -> Schema:
    """The schema, or else the one of its alternatives, that has this keyword."""
    forms = [schema, *map(as_object, as_list(schema.get("anyOf")))]
    plain = (form for form in forms if keyword in form and not is_wrapper(form))
    return next(plain, {})


def is_wrapper(schema: Schema) -> bool:
    return "properties" in schema and "object" not in type_names(schema)


def choices(schema: Schema) -> list[Any]:
    return [schema["const"]] if "const" in schema else as_list(schema.get("enum"))


def type_names(schema: Schema) -> list[str]:
    """The field types, "null" among them; none if anything goes."""
    stated = as_list(schema.get("bsonType") or schema.get("type"))
    names = stated or [kind for keyword, kind in _IMPLIED.items() if keyword in schema]
    types = [_TYPES.get(str(name), "any") for name in names]
    if not stated and choices(schema):
        types = [_VALUE_TYPES[type(value)] for value in choices(schema)]
    keys = list(as_object(schema.get("properties")))
    if len(keys) == 1 and keys[0] in WRAPPED_TYPES:
        types = [WRAPPED_TYPES[keys[0]] if kind == "object" else kind for kind in types]
    return widest(types)


def own_rules(schema: Schema, lost: Lost) -> Data:
    types = type_names(schema)
    nullable = "null" in types or not types or schema.get("nullable") is True
    types = [kind for kind in types if kind != "null"]
    field: Data = {key: schema[keyword] for keyword, key in _COPIED.items() if keyword in schema}
    field |= _bounds(schema, {"int", "long"}.issuperset(types), lost)
    if "string" in types and (special := _special_string(schema)):
        types[types.index("string")] = special
        field.pop("format", None)
    if "long" in types and "bsonType" not in schema and _fits_int(field):
        types[types.index("long")] = "int"
    if values := choices(schema):
        nullable = nullable and None in values
        field["enum"] = [value for value in values if value is not None]
    if "any" in types:
        lost(
            f"the type {schema.get('bsonType') or schema.get('type')!s:.60} (any value is allowed)"
        )
    for keyword in UNEXPRESSED:
        if schema.get(keyword) not in (None, False):
            lost(keyword)
    return field | {
        "type": ["any"] if not types or "any" in types else types,
        "nullable": nullable,
        "default": schema.get("default"),
        "description": description(schema.get("description") or schema.get("title")),
    }


def _special_string(schema: Schema) -> str | None:
    if schema.get("contentEncoding") == "base64" or schema.get("format") in ("byte", "binary"):
        return "binary"
    return {"date-time": "date", "uuid": "uuid"}.get(str(schema.get("format")))


def _fits_int(field: Data) -> bool:
    low, high = INTEGER_RANGES["int"]
    bounded = low <= field.get("min", -math.inf) and field.get("max", math.inf) <= high
    return bool(bounded or field.get("format") == "int32")


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def _bounds(schema: Schema, whole: bool, lost: Lost) -> Data:
    """Draft 4 marks a bound as exclusive with a flag, later drafts with a keyword of its own."""
    bounds = {}
    for key, keyword, step in (("min", "Minimum", 1), ("max", "Maximum", -1)):
        bound, exclusive = schema.get(keyword.lower()), schema.get(f"exclusive{keyword}")
        if is_number(exclusive) and not (is_number(bound) and (bound - exclusive) * step > 0):  # type: ignore[operator]
            bound, exclusive = exclusive, True
        if not is_number(bound):
            continue
        if exclusive is True and whole:
            bound = step * (math.floor(step * bound) + 1)  # type: ignore[operator]
        elif exclusive is True:
            lost(f"exclusive{keyword} (kept as an inclusive bound)")
        bounds[key] = bound
    return bounds


def checked(field: Data, lost: Lost) -> Data:
    """The field without the rules that do not concern its types, or that the model refuses."""
    types = as_list(field["type"])
    field = {k: v for k, v in field.items() if k not in APPLIES_TO or APPLIES_TO[k] & set(types)}
    while True:
        try:
            build(Field, {k: v for k, v in field.items() if k not in ("fields", "items")})
        except DesignError as fault:
            lost(fault.problem.rstrip("."))
            if fault.key == "type" or fault.key not in field:
                return {"type": ["any"], "nullable": True}
            del field[fault.key]
        else:
            return field
