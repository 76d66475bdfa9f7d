"""JSON Schemas for documents written as relaxed Extended JSON."""

import json
from base64 import b64encode

from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.json_schema import OBJECT_ID, JsonSchemas, base64_text, number_text, plain
from designer.exports.keywords import Schema, given
from designer.exports.registry import FileGroup
from designer.targets.mongodb.values import json_text

_MILLISECONDS = {"type": "string", "pattern": "^-?[0-9]{1,19}$"}
_UUID_BYTES = {"type": "string", "pattern": "^[A-Za-z0-9+/]{22}==$"}
_WRAPPERS = {"double": "$numberDouble", "decimal": "$numberDecimal"}


class ExtendedJsonSchemas(JsonSchemas):
    group = FileGroup(
        "JSON Schemas",
        "JSON Schema 2020-12 for each collection's documents, written as relaxed Extended JSON.",
    )

    def _options(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        options = super()._options(value, type_name)
        if type_name not in _WRAPPERS or value.choices(type_name):
            return options
        # The values that JSON has no number for. NaN is within no bound.
        low, high = (bound is None for bound in value.bounds(type_name))
        allowed = {"NaN": low and high, "-Infinity": low, "Infinity": high}
        words = [word for word in allowed if allowed[word]]
        return [*options, _wrapper(_WRAPPERS[type_name], {"enum": words})] if words else options

    def encoded(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        choices = value.choices(type_name)
        match type_name:
            case "long":
                return [plain(value, "long"), _wrapper("$numberLong", number_text(value, "long"))]
            case "decimal":
                return [_wrapper("$numberDecimal", number_text(value, "decimal"))]
            case "objectId":
                return [_wrapper("$oid", OBJECT_ID | given(enum=list(map(str, choices))))]
            case "date" if choices:
                return [{"type": "object", "enum": json.loads(json_text(choices))}]
            case "date":
                # Outside the years 1970 to 9999, a date is a number of milliseconds.
                forms = [{"type": "string", "format": "date-time"}]
                return [
                    _wrapper("$date", {"anyOf": [*forms, _wrapper("$numberLong", _MILLISECONDS)]})
                ]
            case "uuid":
                texts = [b64encode(choice.bytes).decode() for choice in choices]
                return [_binary(_UUID_BYTES | given(enum=texts), {"const": "04"})]
        subtype = {"type": "string", "pattern": "^[0-9a-fA-F]{1,2}$"}
        return [_binary(base64_text(value.field), subtype)]


def _binary(content: Schema, subtype: Schema) -> Schema:
    return _wrapper("$binary", _exactly({"base64": content, "subType": subtype}))


def _wrapper(key: str, content: Schema) -> Schema:
    return _exactly({key: content})


def _exactly(properties: Schema) -> Schema:
    return {
        "type": "object",
        "required": list(properties),
        "properties": properties,
        "additionalProperties": False,
    }


files = ExtendedJsonSchemas.files
