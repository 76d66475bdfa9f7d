"""The fixed source text at the top of models.py, and the imports that the whole file needs."""

import re

from designer.exports import python

_IMPORTS = (
    {
        "base64": "b64decode b64encode",
        "datetime": "UTC datetime",
        "decimal": "Decimal",
        "typing": "Annotated Any Literal TypeVar",
        "uuid": "UUID",
    },
    {
        "bson": "Binary Decimal128 ObjectId",
        "pydantic": "AfterValidator AwareDatetime BaseModel BeforeValidator ConfigDict Field "
        "PlainSerializer TypeAdapter",
        "typing_extensions": "TypeAliasType",
    },
)

HELPERS = {
    "Omissible": '''\
def _refuse_null(value: Any) -> Any:
    if value is None:
        raise ValueError("may be left out, but may not be null")
    return value


T = TypeVar("T")
# A property that may be missing but is never stored as null. While it is missing, it reads as None.
Omissible = Annotated[
    T | None, BeforeValidator(_refuse_null), Field(exclude_if=lambda value: value is None)
]''',
    "one_of": '''\
def one_of(*choices: Any) -> AfterValidator:
    def check(value: Any) -> Any:
        if value not in choices:
            raise ValueError(f"must be one of {choices}")
        return value

    return AfterValidator(check)''',
    "GeoPoint": '''\
class GeoPoint(Stored):
    type: Literal["Point"]
    # Longitude, then latitude.
    coordinates: tuple[
        Annotated[float, Field(ge=-180, le=180)], Annotated[float, Field(ge=-90, le=90)]
    ] = Field(strict=False)''',
}  # fmt: skip

# What a class of the user's must not be called.
NAMES = frozenset(
    {"COLLECTIONS", "StoredItem", "Stored", "T", "ValueError", *HELPERS}
    | {name for section in _IMPORTS for names in section.values() for name in names.split()}
)
_STRING_OR_COMMENT = re.compile(r'"(?:[^"\\\n]|\\.)*"|#.*')


def base(is_open: bool) -> str:
    return f'''\
def _stored(value: Any) -> Any:
    if isinstance(value, dict):
        return {{name: _stored(inner) for name, inner in value.items()}}
    if isinstance(value, list | tuple):
        return [_stored(inner) for inner in value]
    return _stored_scalar(value)


class Stored(BaseModel):
    model_config = ConfigDict(
        strict=True,
        extra="{"allow" if is_open else "forbid"}",
        validate_by_name=True,
        serialize_by_alias=True,
        arbitrary_types_allowed=True,
        protected_namespaces=(),
        regex_engine="python-re",
    )

    def to_document(self) -> Any:
        """The document as the driver takes it, without the properties that were never set."""
        return _stored(self.model_dump(exclude_unset=True))'''


def module(about: str, blocks: list[str]) -> str:
    body = "\n\n\n".join(blocks)
    # A recursive alias holds its type in a string, so the names there count too.
    code = "\n".join(
        line if "TypeAliasType(" in line else _STRING_OR_COMMENT.sub("", line)
        for line in body.split("\n")
    )
    used = set(re.findall(r"(?<![.\w])\w+", code))
    sections = ["\n".join(python.docstring(about)), "from __future__ import annotations"]
    for section in _IMPORTS:
        wanted = {
            source: [n for n in names.split() if n in used] for source, names in section.items()
        }
        sections.append(
            "\n".join(_import(source, names) for source, names in wanted.items() if names)
        )
    return "\n\n".join(sections) + f"\n\n\n{body}\n"


def _import(source: str, names: list[str]) -> str:
    start = f"from {source} import "
    enclosed = python.SYNTAX.enclose("(", names, ")", used=len(start) - 2)
    return start + (enclosed if "\n" in enclosed else enclosed[1:-1])
