"""TypeScript types for documents as the Node.js driver reads and writes them."""

from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.typescript import TypeScript

_TYPES = {
    "date": ["Date"],
    "decimal": ["Decimal128"],
    "long": ["number", "Long"],
    "objectId": ["ObjectId"],
    "uuid": ["UUID"],
    "binary": ["Binary"],
}


class DriverTypes(TypeScript):
    package = "mongodb"
    importable = ("Binary", "Decimal128", "Long", "ObjectId", "UUID")

    def encoded(self, value: ValueForm, type_name: FieldType) -> list[str]:
        return _TYPES[type_name]


files = DriverTypes.files
