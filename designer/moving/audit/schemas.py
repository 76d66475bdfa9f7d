"""Holds documents to the JSON Schemas that the design exports."""

import json
from textwrap import shorten
from typing import Any

from bson import json_util
from bson.binary import UuidRepresentation
from jsonschema import Draft202012Validator
from jsonschema.exceptions import best_match

from designer.exports import Export
from designer.layout.model import Collection
from designer.layout.slots import LOCK, Node
from designer.records.reading import Reader, Stored

AS_JSON = json_util.RELAXED_JSON_OPTIONS.with_options(
    uuid_representation=UuidRepresentation.STANDARD
)


class Schemas:
    def __init__(self, export: Export) -> None:
        self._export, self._reader = export, Reader(export.layout)
        self._validators: dict[Node, Draft202012Validator] = {}

    def _validator(self, collection: Collection, root: Node) -> Draft202012Validator:
        if root not in self._validators:
            schema = json.loads(self._export.files[f"schemas/{collection.name}.schema.json"].text())
            if collection.roots[1:]:
                schema |= schema.pop("oneOf")[collection.roots.index(root)]
            formats = Draft202012Validator.FORMAT_CHECKER
            self._validators[root] = Draft202012Validator(schema, format_checker=formats)
        return self._validators[root]

    def fault(self, collection: Collection, document: Stored) -> str | None:
        """The likeliest reason why it fails, if it does."""
        if (root := self._reader.root_of(collection, document)) is None:
            return f"its {collection.type_field} names no kind that the design has there"
        plain: Any = json.loads(json_util.dumps(document, json_options=AS_JSON))
        plain.pop(LOCK, None)
        if (error := best_match(self._validator(collection, root).iter_errors(plain))) is None:
            return None
        path = ".".join(map(str, error.absolute_path))
        problem = error.message.replace(repr(error.instance), shorten(repr(error.instance), 60), 1)
        return f"{path}: {problem[:200]}" if path else problem[:200]
