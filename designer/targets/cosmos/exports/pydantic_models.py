"""Pydantic models that read an item's strings as Python's types, and write them back."""

from dataclasses import replace

from designer.design.values import FieldType
from designer.exports.forms import ObjectForm, Property, ValueForm
from designer.exports.pydantic_models import PydanticModels
from designer.targets.cosmos import limits
from designer.targets.cosmos.exports.system import ID_PATTERN, SYSTEM_PROPERTIES
from designer.targets.plain_json.values import is_stored_as_text

_TYPES = {
    "date": "DateText",
    "decimal": "DecimalText",
    "objectId": "ObjectIdText",
    "uuid": "UuidText",
    "binary": "Base64Text",
}


def _with_rules_for_id(member: Property) -> Property:
    if member.name != "id" or member.value.types != ["string"]:
        return member
    field = member.value.field.replace(pattern=ID_PATTERN, max_length=limits.ID_BYTES)
    return replace(member, value=replace(member.value, field=field))


class ItemModels(PydanticModels):
    system = SYSTEM_PROPERTIES
    storing = '''\
def _from_text(parse: Any) -> BeforeValidator:
    """Reads a type that JSON lacks, and that an item therefore holds as a string."""

    def read(value: Any) -> Any:
        try:
            return parse(value) if isinstance(value, str) else value
        except ArithmeticError:
            raise ValueError("is not a number") from None

    return BeforeValidator(read)


def _stored_scalar(value: Any) -> Any:
    if isinstance(value, datetime):
        # Always UTC with seven decimals, so that dates sort as text.
        return value.astimezone(UTC).isoformat(timespec="microseconds").replace("+00:00", "0Z")
    if isinstance(value, bytes):
        return b64encode(value).decode()
    return str(value) if isinstance(value, Decimal | UUID) else value'''
    definitions = {
        "DateText": "DateText = Annotated[AwareDatetime, _from_text(datetime.fromisoformat)]",
        "DecimalText": "DecimalText = Annotated[Decimal, _from_text(Decimal)]",
        "UuidText": "UuidText = Annotated[UUID, _from_text(UUID)]",
        "ObjectIdText": r'ObjectIdText = Annotated[str, Field(pattern=r"^[0-9a-fA-F]{24}\Z")]',
        "Base64Text": (
            "Base64Text = Annotated[bytes, _from_text(lambda text: b64decode(text, validate=True))]"
        ),
        "LongText": """\
# A double cannot hold every 64-bit integer.
LongText = Annotated[
    int, _from_text(int), PlainSerializer(lambda n: str(n) if type(n) is int else n)
]""",
    }

    def _class(self, name: str, base: str, record: ObjectForm, attributes: dict[str, str]) -> str:
        if record in self.declared.roots:
            record = replace(record, properties=tuple(map(_with_rules_for_id, record.properties)))
            # An item that must have a ttl narrows the system's, under the same name.
            attributes = attributes | {"ttl": "ttl"}
        return super()._class(name, base, record, attributes)

    def encoded(self, value: ValueForm, type_name: FieldType) -> str:
        if type_name == "long":
            return "LongText" if is_stored_as_text(value.field, type_name) else "int"
        return _TYPES[type_name]


files = ItemModels.files
