"""How many bytes values take as JSON."""

from math import ceil

from designer.design.fields import Field
from designer.design.typical import typical_digits, typical_length
from designer.design.values import NUMBER_TYPES, FieldType
from designer.targets.plain_json.values import is_stored_as_text

# Typical bytes of JSON.
_BYTES = {
    "bool": 4.5, "date": 30, "objectId": 26, "uuid": 38, "geoPoint": 50, "string": 2,
    "vector": 11.5,  # one number: nine decimals, and half of them have a sign
}  # fmt: skip


class Json:
    # Each member and item is counted with a comma, and the last has none.
    empty_object = 1
    null = 4

    def member(self, name: str) -> float:
        return 4 + len(name.encode())

    def array(self, items: float, each: float) -> float:
        return max(2, 1 + items * (each + 1))

    def scalar(self, type_name: FieldType, field: Field, length: float) -> float:
        if type_name == "binary":
            return 2 + 4 * ceil(length / 3)
        if type_name in NUMBER_TYPES:
            return typical_digits(field, type_name) + 2 * is_stored_as_text(field, type_name)
        return _BYTES[type_name] + length


def id_length(identity: tuple[Field, ...]) -> float:
    """How long `id_text` typically is, for an entity with these key fields."""
    return sum(_text_length(field) + 1 for field in identity) - 1


def _text_length(key: Field) -> float:
    type_name = key.types[0]
    if type_name in NUMBER_TYPES:
        return typical_digits(key, type_name)
    if type_name in ("string", "binary") or type_name not in _BYTES:
        return typical_length(key)
    return _BYTES[type_name] - len('""')
