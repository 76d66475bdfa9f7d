"""The kinds of value that a design file holds, each with its own checks."""

import json
import unicodedata
from typing import Annotated, Any, Literal, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    JsonValue,
    StrictBool,
    StringConstraints,
)
from pydantic import Field as Constraint

from designer import limits

FieldType = Literal[
    "string", "int", "long", "double", "decimal", "bool", "date", "objectId", "uuid", "binary",
    "geoPoint", "vector", "any", "object", "array", "map",
]  # fmt: skip
Similarity = Literal["cosine", "dot", "euclidean"]
IndexKind = Literal["ordered", "text", "geo", "vector"]
Strategy = Literal["embed", "child_refs", "parent_ref", "two_way", "link", "subset", "bucket"]
TargetName = Literal["mongodb", "cosmos", "couchdb"]
# Those on which an index that is added by hand may have a “where”.
WITH_PARTIAL_INDEXES: tuple[TargetName, ...] = ("mongodb",)
Kind = Literal["one-to-one", "one-to-many", "many-to-many"]
Toward = Literal["children", "parents"]
Namesake = Literal["entity", "relationship"]
Basis = Literal["lines", "list", "values", "members", "events", "records", "answer"]
OnDelete = Literal["cascade", "restrict", "set_null"]
OperationKind = Literal[
    "read", "aggregate", "insert", "update", "upsert", "delete", "link", "unlink"
]  # fmt: skip
Operator = Literal["eq", "ne", "in", "range", "exists", "prefix", "text", "near", "similar"]

NUMBER_TYPES = frozenset({"int", "long", "double", "decimal"})
CONTAINER_TYPES = frozenset({"object", "array", "map"})
KEY_TYPES = frozenset({"string", "date", "objectId", "uuid", "bool", "binary"}) | NUMBER_TYPES


class KeyFault(ValueError):
    """Raised by an element's own checks to blame one of its keys."""

    def __init__(self, key: str, problem: str) -> None:
        super().__init__(problem)
        self.key = key


class Part(BaseModel):
    """Base of everything in a design: immutable, and strict about unknown keys."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True
    )

    def replace(self, **changes: Any) -> Self:
        """A copy with some keys changed, checked again."""
        given = {key: self.__dict__[key] for key in self.model_fields_set}
        return self.model_validate(given | changes)


def _printable(name: str) -> str:
    if not name.strip():
        raise ValueError("must not be blank")
    if not name.isprintable() and any(
        unicodedata.category(character) in ("Cc", "Zl", "Zp") for character in name
    ):
        raise ValueError("must not contain line breaks or control characters")
    return name


def _number(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, int | float):
        raise ValueError("must be a number")
    return value


def _writable(value: object) -> object:
    """JSON's reader takes NaN and half characters, which no file or database could give back."""
    try:
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except UnicodeEncodeError:
        raise ValueError("holds a broken character") from None
    except ValueError:
        raise ValueError("must be a finite number") from None
    return value


def _scalar(value: object) -> object:
    if not (value is None or isinstance(value, str | int | float)):
        raise ValueError("must be a text, a number, true or false")
    return _writable(value)


def _path(value: object) -> object:
    if isinstance(value, str):
        return value
    if isinstance(value, list | tuple) and value and all(isinstance(part, str) for part in value):
        return value[0] if len(value) == 1 else tuple(value)
    raise ValueError("must be a field's name, or a list of names for a nested field")


Flag = StrictBool
Name = Annotated[
    str, StringConstraints(strict=True, max_length=limits.NAME_LENGTH), AfterValidator(_printable)
]
Text = Annotated[str, StringConstraints(strict=True, max_length=limits.TEXT_LENGTH)]
ElementId = Annotated[str, StringConstraints(strict=True, min_length=1, max_length=64)]
Count = Annotated[int, Constraint(ge=0, le=limits.LARGEST_FIGURE), BeforeValidator(_number)]
Positive = Annotated[int, Constraint(ge=1, le=limits.LARGEST_FIGURE), BeforeValidator(_number)]
Amount = Annotated[float, Constraint(ge=0, le=limits.LARGEST_FIGURE), BeforeValidator(_number)]
Scalar = Annotated[StrictBool | int | float | str | None, BeforeValidator(_scalar)]
AnyValue = Annotated[JsonValue, AfterValidator(_writable)]
FieldPath = Annotated[str | tuple[str, ...], BeforeValidator(_path)]
Path = tuple[str, ...]


def as_path(field: str | Path) -> Path:
    return (field,) if isinstance(field, str) else field


def opposite(toward: Toward) -> Toward:
    return "parents" if toward == "children" else "children"
