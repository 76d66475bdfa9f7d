"""JSON Schemas for documents, with CouchDB's own properties."""

from designer.design.model import ANNOTATION
from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.keywords import Schema
from designer.exports.registry import FileGroup
from designer.targets.couchdb.limits import SYSTEM_FIELDS
from designer.targets.plain_json.schemas import PlainJsonSchemas

# Views order dates as text, so all must have one length.
_DATE = "^[0-9]{4}-(?:0[1-9]|1[0-2])-[0-3][0-9]T[0-2][0-9]:[0-5][0-9]:[0-6][0-9]\\.[0-9]{7}Z$"


class DocumentSchemas(PlainJsonSchemas):
    group = FileGroup("JSON Schemas", "JSON Schema 2020-12 for each type of document.")

    def encoded(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        forms = super().encoded(value, type_name)
        return [form | {"pattern": _DATE} for form in forms] if type_name == "date" else forms

    def as_document(self, schema: Schema) -> Schema:
        for name, kind in SYSTEM_FIELDS.items():
            schema["properties"][name] = {"type": kind, ANNOTATION: {"role": "system"}}
        return schema


files = DocumentSchemas.files
