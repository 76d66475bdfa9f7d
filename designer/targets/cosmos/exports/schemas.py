"""JSON Schemas for items, with Cosmos DB's own properties."""

from designer.design.model import ANNOTATION
from designer.exports.json_schema import plain
from designer.exports.keywords import Schema
from designer.exports.registry import FileGroup
from designer.targets.cosmos import limits
from designer.targets.cosmos.exports.system import ID_PATTERN, SYSTEM_PROPERTIES
from designer.targets.plain_json.schemas import PlainJsonSchemas


class ItemSchemas(PlainJsonSchemas):
    group = FileGroup(
        "JSON Schemas",
        "JSON Schema 2020-12 for each container's items. Cosmos DB checks no schema itself, so "
        "validate before you write.",
    )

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
