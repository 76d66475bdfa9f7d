"""The comment that closes an exported mongoose.mjs, with what Mongoose cannot say."""

import re
import zlib
from typing import Any, Self

from pydantic import BaseModel, ValidationError, model_validator

from designer.design.fields import Field
from designer.design.model import Entity, Relationship

MARK = "@nestwise"
# Users' text in the file never starts a line.
_COMMENT = re.compile(rf"^/\* {MARK}\s(.*?)(?:\*/|\Z)", re.S | re.M)
_LAYOUT = re.compile(r'"((?:[^"\\]|\\.)*+)"|\s+|,(?=\s*[]})])')


class Misfit(Exception):
    """The comment does not describe the code in its file."""

    def __init__(self, file: str, why: str) -> None:
        super().__init__(why)
        self.file, self.why = file, why


class NotedEntity(BaseModel):
    """`model` is the one whose documents it is, unless it is embedded."""

    name: str
    variable: str
    model: str = ""
    derived: list[str] = []
    renamed: dict[str, str] = {}
    stated: dict[str, Any] = {}


class Annotations(BaseModel):
    """`fields` are by a schema's variable and a path: a whole field, or what its path lacks.

    `written` has the checksum of each path and virtual, in the same way. `implied_indexes` has
    those of the calls that only enforce the design's own unique rules.
    """

    entities: list[NotedEntity]
    relationships: list[dict[str, Any]] = []
    shapes: list[dict[str, Any]] = []
    fields: dict[str, dict[str, dict[str, Any]]] = {}
    models: list[str]
    written: dict[str, dict[str, str]]
    implied_indexes: list[str] = []

    @model_validator(mode="after")
    def _check_parts(self) -> Self:
        for link in self.relationships:
            Relationship.model_validate(link)
        for entity in self.entities:
            Entity.model_validate(entity.stated | {"name": entity.name})
        for field in (*self.shapes, *(f for own in self.fields.values() for f in own.values())):
            if "type" in field:
                Field.model_validate({key: one for key, one in field.items() if key != "variable"})
        return self


def checksum(code: str) -> str:
    """The same after a formatter has changed its spaces, quotes and trailing commas."""
    bare = _LAYOUT.sub(lambda found: found[1] or "", code.replace("'", '"').rstrip(";"))
    return f"{zlib.crc32(bare.encode(errors='replace')):08x}"


def annotations_in(name: str, text: str) -> Annotations | None:
    if (found := _COMMENT.search(text)) is None:
        return None
    try:
        return Annotations.model_validate_json(found[1])
    except ValidationError:
        raise Misfit(name, "The comment is damaged.") from None
