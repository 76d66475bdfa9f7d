"""schemas/NAME.schema.json: JSON Schema 2020-12 for a collection's documents, read as JSON."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from math import ceil
from typing import Any
from urllib.parse import quote

from designer.design.defaults import default_fault, exported_default
from designer.design.fields import Field
from designer.design.model import ANNOTATION
from designer.design.values import FieldType
from designer.exports.forms import Forms, ObjectForm, Property, ValueForm
from designer.exports.keywords import LATITUDE, LONGITUDE, Schema, either, given, text_rules
from designer.exports.literals import json_file
from designer.exports.patterns import JSON_SCHEMA, escaped
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Collection
from designer.layout.slots import Role, Slot

OBJECT_ID = {"type": "string", "pattern": "^[0-9a-fA-F]{24}$"}
_PLAIN_TYPES = {"bool": "boolean", "int": "integer", "long": "integer", "double": "number"}
# The keys of a field that no standard keyword carries for every type.
_ANNOTATED = (
    "nullable", "unique", "default", "enum", "min", "max", "min_length", "max_length", "pattern",
    "format", "avg_size", "min_items", "avg_items", "max_items",
)  # fmt: skip
_GEO_POINT = {
    "type": "object",
    "required": ["type", "coordinates"],
    "properties": {
        "type": {"const": "Point"},
        "coordinates": {
            "type": "array",
            "prefixItems": [{"type": "number", **LONGITUDE}, {"type": "number", **LATITUDE}],
            "minItems": 2,
            "maxItems": 2,
        },
    },
}


class JsonSchemas(ABC):
    """A target says how it writes the types that JSON lacks."""

    group: FileGroup

    def __init__(self, forms: Forms) -> None:
        self.forms = forms

    @abstractmethod
    def encoded(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        """The forms that a date, decimal, long, objectId, uuid or binary may take."""

    def as_document(self, schema: Schema) -> Schema:
        """With what the database allows or demands at the top of any document."""
        return schema

    @classmethod
    def files(cls, export: Export) -> Iterator[ExportFile]:
        writer = cls(export.forms)
        for collection in export.layout.collections:
            path = f"schemas/{collection.name}.schema.json"
            yield ExportFile(path, cls.group, "json", partial(writer.text, collection))

    def text(self, collection: Collection) -> str:
        documents = self.forms.documents(collection)
        kinds = [self.as_document(self._record(one.record)) for one in documents if one.record]
        shapes = {
            name: given(description=shape.field.description) | self._annotated(shape)
            for name, shape in self.forms.shapes_in(documents).items()
        }
        shared = {"title": collection.name, "type": "object", "oneOf": kinds}
        return json_file(
            {
                "$schema": "https://json-schema.org/draft/2020-12/schema",
                **(kinds[0] if len(kinds) == 1 else shared),
                **({"$defs": shapes} if shapes else {}),
            }
        )

    def _record(self, record: ObjectForm) -> Schema:
        schema = given(title=record.node and record.title, description=record.description)
        schema |= {"type": "object", **self._properties(record)}
        if record.cases:
            schema["oneOf"] = [self._case(case) for case in record.cases]
        if not record.is_open:
            schema["unevaluatedProperties" if record.cases else "additionalProperties"] = False
        if record.node is not None and record.node.kind == "entity":
            entity = self.forms.layout.graph.entities[record.node.entity]
            schema[ANNOTATION] = given(
                entity=entity.name,
                key=list(entity.key),
                unique=list(entity.unique),
                discriminator=entity.variants and entity.variants.discriminator,
            )
        return schema

    def _case(self, case: ObjectForm) -> Schema:
        schema = given(title=case.title, description=case.description) | self._properties(case)
        schema["properties"][case.properties[0].name] = {"const": case.title}
        return schema

    def _properties(self, record: ObjectForm) -> Schema:
        return given(
            required=[member.name for member in record.properties if member.required],
            properties={member.name: self._property(member) for member in record.properties},
        )

    def _property(self, member: Property) -> Schema:
        schema = self._annotated(member.value, member.slot)
        if member.description:
            schema.pop("description", None)
        return given(description=member.description) | schema

    def _annotated(self, value: ValueForm, slot: Slot | None = None) -> Schema:
        options = [option for name in value.types for option in self._options(value, name)]
        schema = {} if options == [{}] else either(options, value.nullable, "type")
        field = value.field
        if (default := exported_default(field)) is not None:
            schema = schema | {"default": default}
        notes = _field_notes(field) | schema.get(ANNOTATION, {}) | _slot_notes(slot)
        return schema | given(**{ANNOTATION: notes})

    def _options(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        field = value.field
        match type_name:
            case "object" if value.shape is not None:
                pointer = value.shape.replace("~", "~0").replace("/", "~1")
                return [{"$ref": f"#/$defs/{quote(pointer, safe='')}"}]
            case "object":
                return [self._record(value.record) if value.record else {"type": "object"}]
            case "array" | "map":
                return [self._container(value, type_name)]
            case "geoPoint":
                return [_GEO_POINT]
            case "any":
                return [given(enum=value.choices("any"))]
            case "string":
                rules = given(enum=value.choices("string"), format=field.format)
                return [
                    {
                        "type": "string",
                        **rules,
                        **text_rules(field, JSON_SCHEMA, knows_formats=True),
                    }
                ]
            case "bool" | "int" | "double":
                return [plain(value, type_name)]
        return self.encoded(value, type_name)

    def _container(self, value: ValueForm, type_name: FieldType) -> Schema:
        items = value.items
        each = items and given(description=items.field.description) | self._annotated(items)
        least, most = value.field.min_items or None, value.field.max_items
        if type_name == "array":
            distinct = value.has_distinct_items or None
            return given(
                type="array", minItems=least, maxItems=most, uniqueItems=distinct, items=each
            )
        return given(
            type="object", minProperties=least, maxProperties=most, additionalProperties=each
        )


def _field_notes(field: Field) -> Schema:
    if field.dimensions:
        vector = {"type": "vector", "dimensions": field.dimensions, "similarity": field.similarity}
        default = None if default_fault(field, {}) else field.default
        return vector | given(nullable=field.nullable or None, default=default)
    notes: dict[str, Any] = {} if field.shape and field.type == "object" else {"type": field.type}
    for key in _ANNOTATED:
        note = None if key == "default" and default_fault(field, {}) else getattr(field, key)
        if note is not None and note != () and (note is not False or key == "default"):
            is_whole = key.startswith("avg") and note == int(note)
            notes[key] = int(note) if is_whole else note
    return notes


def _slot_notes(slot: Slot | None) -> Schema:
    if slot is None:
        return {}
    if slot.role is Role.FIELD or (slot.role is Role.ID and slot.source):
        return {} if slot.source == slot.name else {"name": slot.source}
    notes: Schema = {"role": slot.role.name.lower()}
    if hop := slot.hop:
        kind = hop.relationship.kind
        notes |= {"relationship": hop.name, "kind": kind, "toward": hop.toward, "entity": hop.other}
    return notes


def plain(value: ValueForm, type_name: FieldType) -> Schema:
    """A boolean or a number that is written as one."""
    low, high = (None, None) if type_name == "bool" else value.bounds(type_name)
    choices = value.choices(type_name)
    return given(type=_PLAIN_TYPES[type_name], enum=choices, minimum=low, maximum=high)


def number_text(value: ValueForm, type_name: FieldType) -> Schema:
    """A number in a string. A pattern can hold it to its sign and its number of digits."""
    low, high = value.bounds(type_name)
    if choices := value.choices(type_name):
        if type_name == "long":
            return {"type": "string", "enum": [str(choice) for choice in choices]}
        return {"type": "string", "pattern": f"^(?:{'|'.join(map(_spellings, choices))})$"}
    sign = "" if low is not None and low >= 0 else "-?"
    most = 19 if type_name == "long" else None
    if low is not None and high is not None:
        most = len(str(int(max(abs(low), abs(high)))))
    digits = "[0-9]+" if most is None else f"[0-9]{{1,{most}}}"
    fraction = r"(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?" if type_name == "decimal" else ""
    return {"type": "string", "pattern": f"^{sign}{digits}{fraction}$"}


def _spellings(number: Decimal) -> str:
    """1.5 may be written 1.50, and 2 as 2.0."""
    whole, _, fraction = f"{number:f}".partition(".")
    fraction = fraction.rstrip("0")
    plainly = rf"{whole}\.{fraction}0*" if fraction else rf"{whole}(?:\.0+)?"
    return f"{plainly}|{escaped(str(number))}" if "E" in str(number) else plainly


def base64_text(field: Field) -> Schema:
    least, most = (
        n if n is None else 4 * ceil(n / 3) for n in (field.min_length, field.max_length)
    )
    return given(
        type="string",
        contentEncoding="base64",
        pattern="^[A-Za-z0-9+/]*={0,2}$",
        minLength=least or None,
        maxLength=most,
    )
