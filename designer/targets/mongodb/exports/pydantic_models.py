"""Pydantic models for documents as PyMongo reads and writes them."""

from designer.design.values import FieldType
from designer.exports.forms import ValueForm
from designer.exports.pydantic_models import PydanticModels

_TYPES = {
    "date": "BsonDate",
    "decimal": "BsonDecimal",
    "long": "int",
    "objectId": "ObjectId",
    "uuid": "BsonUuid",
    "binary": "bytes",
}


class PyMongoModels(PydanticModels):
    storing = """\
def _stored_scalar(value: Any) -> Any:
    if isinstance(value, Decimal):
        return Decimal128(value)
    return Binary.from_uuid(value) if isinstance(value, UUID) else value"""
    definitions = {
        "BsonDate": """\
def _read_date(value: Any) -> Any:
    # Unless its client is tz_aware, PyMongo gives UTC without saying so.
    is_naive = isinstance(value, datetime) and value.tzinfo is None
    return value.replace(tzinfo=UTC) if is_naive else value


BsonDate = Annotated[datetime, BeforeValidator(_read_date)]""",
        "BsonDecimal": """\
def _read_decimal(value: Any) -> Any:
    return value.to_decimal() if isinstance(value, Decimal128) else value


BsonDecimal = Annotated[Decimal, BeforeValidator(_read_decimal)]""",
        "BsonUuid": """\
def _read_uuid(value: Any) -> Any:
    return value.as_uuid() if isinstance(value, Binary) else value


BsonUuid = Annotated[UUID, BeforeValidator(_read_uuid)]""",
    }

    def encoded(self, value: ValueForm, type_name: FieldType) -> str:
        return _TYPES[type_name]


files = PyMongoModels.files
