"""JSON Schemas for documents that hold the types that JSON lacks as strings."""

from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.json_schema import OBJECT_ID, JsonSchemas, base64_text, number_text, plain
from designer.exports.keywords import Schema, given
from designer.targets.plain_json.values import date_text, is_stored_as_text


class PlainJsonSchemas(JsonSchemas):
    def encoded(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        if type_name in ("long", "decimal"):
            as_text = is_stored_as_text(value.field, type_name)
            return [(number_text if as_text else plain)(value, type_name)]
        if type_name == "binary":
            return [base64_text(value.field)]
        schema = {
            "date": {"type": "string", "format": "date-time", "pattern": "Z$"},
            "uuid": {"type": "string", "format": "uuid"},
            "objectId": OBJECT_ID,
        }[type_name]
        text = date_text if type_name == "date" else str
        return [schema | given(enum=[text(choice) for choice in value.choices(type_name)])]
