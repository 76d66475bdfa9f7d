"""JSON Schemas for items, which hold the types that JSON lacks as strings."""

from designer.design.model import ANNOTATION
from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.json_schema import (
    OBJECT_ID,
    JsonSchemas,
    base64_text,
    number_text,
    plain,
)
from designer.exports.keywords import Schema, given
from designer.exports.registry import FileGroup
from designer.targets.cosmos import limits
from designer.targets.cosmos.exports.system import ID_PATTERN, SYSTEM_PROPERTIES
from designer.targets.cosmos.values import date_text, is_stored_as_text


class ItemSchemas(JsonSchemas):
    group = FileGroup(
        "JSON Schemas",
        "JSON Schema 2020-12 for each container's items. Cosmos DB checks no schema itself, so "
        "validate before you write.",
    )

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

    def as_document(self, schema: Schema) -> Schema:
        properties = schema["properties"]
        if properties["id"].keys().isdisjoint(("format", "pattern")):
            properties["id"] |= {
                "minLength": 1,
                "maxLength": limits.ID_BYTES,
                "pattern": ID_PATTERN,
            }
        for member in SYSTEM_PROPERTIES.properties:
            is_text = member.value.types == ["string"]
            rules = {"type": "string"} if is_text else plain(member.value, "int")
            properties[member.name] = rules | {ANNOTATION: {"role": "system"}}
        properties["ttl"]["not"] = {"const": 0}
        return schema


files = ItemSchemas.files
