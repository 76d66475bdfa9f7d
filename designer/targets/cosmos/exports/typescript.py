"""TypeScript types for items as the JavaScript SDK reads and writes them: plain JSON."""

from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.typescript import TypeScript
from designer.targets.cosmos.exports.system import SYSTEM_PROPERTIES
from designer.targets.plain_json.values import is_stored_as_text


class ItemTypes(TypeScript):
    system = SYSTEM_PROPERTIES

    def encoded(self, value: ValueForm, type_name: FieldType) -> list[str]:
        is_number = type_name == "long" and not is_stored_as_text(value.field, type_name)
        return ["number" if is_number else "string"]


files = ItemTypes.files
