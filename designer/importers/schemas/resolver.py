"""The schema files of one import, and the `$ref`s within and between them. Nothing is fetched."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any, NamedTuple
from urllib.parse import quote, unquote, urljoin

from designer.importers.names import is_usable
from designer.importers.report import SourcePlace
from designer.importers.sources import Window

Schema = dict[str, Any]
REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")

# Under these, a key is a name that the author chose, and no keyword.
_BY_NAME = frozenset({
    "properties", "patternProperties", "$defs", "definitions", "dependentSchemas", "dependencies",
    "schemas",
})  # fmt: skip
_DATA = frozenset({"enum", "const", "default", "example", "examples"})
_OLD_DRAFT = re.compile(r"json-schema\.org/draft-0")


@dataclass(eq=False)
class SchemaFile:
    """`starts` has where each object begins in the window's text, by its id()."""

    name: str
    root: Schema
    window: Window
    starts: dict[int, int]
    start: int = 0
    is_validator: bool = False

    def place(self, schema: object) -> SourcePlace:
        return self.window.place(self.starts.get(id(schema), self.start))

    @property
    def is_openapi(self) -> bool:
        return "openapi" in self.root or "swagger" in self.root

    @property
    def is_old_draft(self) -> bool:
        """Draft 7 or earlier, in which nothing beside a `$ref` counts."""
        version = str(self.root.get("openapi", self.root.get("swagger")))
        return version.startswith(("2", "3.0")) or bool(
            _OLD_DRAFT.search(str(self.root.get("$schema")))
        )


def title(root: Schema) -> str:
    stated = root.get("title")
    return stated if isinstance(stated, str) and is_usable(stated) else "documents"


class SchemaDefinition(NamedTuple):
    name: str
    schema: Any


class _Home(NamedTuple):
    file: SchemaFile
    base: str


def _file_name(address: str) -> str:
    return unquote(address).replace("\\", "/").rsplit("/", 1)[-1]


def _joined(base: str, address: str) -> str:
    try:
        return urljoin(base, address) if address else base
    except ValueError:
        return address


class Resolver:
    def __init__(self, files: list[SchemaFile]) -> None:
        self._homes: dict[int, _Home] = {}
        self._by_name = {_file_name(file.window.name): file for file in files}
        self._resources: dict[str, SchemaDefinition] = {}
        self._anchors: dict[tuple[int, str], Schema] = {}
        self._own: dict[tuple[SchemaFile, str], SchemaDefinition] = {}
        self._dynamic: Counter[str] = Counter()
        # What references have led to: the id() of each schema, and its file.
        self.reached: set[int] = set()
        self.used: set[SchemaFile | None] = set()
        for file in files:
            self._index(file)

    def _index(self, file: SchemaFile) -> None:
        address = "file:///" + quote(file.window.name.replace("\\", "/"), errors="replace")
        self._register(file, address, SchemaDefinition(file.name, file.root))
        pending: list[tuple[Any, str, bool]] = [(file.root, address, False)]
        while pending:
            value, base, by_name = pending.pop()
            if isinstance(value, list):
                pending += [(item, base, False) for item in value]
            elif isinstance(value, dict) and id(value) not in self._homes:
                base = base if by_name else self._identify(value, file, base)
                self._homes[id(value)] = _Home(file, base)
                pending += [
                    (inner, base, key in _BY_NAME and not by_name)
                    for key, inner in value.items()
                    if by_name or key not in _DATA
                ]

    def _register(self, file: SchemaFile, address: str, resource: SchemaDefinition) -> None:
        """Copied files share an `$id`, so a file's own addresses go before the others'."""
        self._own.setdefault((file, address), resource)
        self._resources.setdefault(address, resource)

    def _identify(self, schema: Schema, file: SchemaFile, base: str) -> str:
        """Files the schema under its `$id` and anchors, and gives the base address within it."""
        stated = schema.get("$id", schema.get("id"))
        address, _, fragment = (stated if isinstance(stated, str) else "").partition("#")
        if address:
            base = _joined(base, address)
            name = file.name if schema is file.root else _file_name(base).split(".")[0]
            self._register(file, base, SchemaDefinition(name, schema))
        for anchor in (fragment, schema.get("$anchor"), schema.get("$dynamicAnchor")):
            if anchor and isinstance(anchor, str):
                self._anchors[id(self._own[file, base].schema), anchor] = schema
        if "$dynamicAnchor" in schema or schema.get("$recursiveAnchor"):
            self._dynamic[str(schema.get("$dynamicAnchor", ""))] += 1
        return base

    def home(self, schema: object) -> SchemaFile | None:
        return home.file if (home := self._homes.get(id(schema))) else None

    def is_dynamic(self, reference: str) -> bool:
        """Whether a `$dynamicRef` has several places to lead to."""
        return self._dynamic[reference.partition("#")[2]] > 1

    def resolve(self, reference: str, holder: Schema) -> SchemaDefinition | None:
        """None if it leads outside the imported files, or nowhere."""
        file, base = self._homes[id(holder)]
        address, _, fragment = reference.partition("#")
        whole = _joined(base, address)
        resource = self._own.get((file, whole)) or self._resources.get(whole)
        found = resource and self._within(resource, unquote(fragment))
        # Files are moved, and generators put an `id` on each schema without meaning a new base.
        meant = self._by_name.get(_file_name(address)) if address else file
        if found is None and meant and ":" not in address:
            found = self._within(SchemaDefinition(meant.name, meant.root), unquote(fragment))
        if found:
            self.reached.add(id(found.schema))
            self.used.add(self.home(found.schema))
        return found

    def _within(self, resource: SchemaDefinition, fragment: str) -> SchemaDefinition | None:
        name, value = resource
        if fragment and not fragment.startswith("/"):
            anchored = self._anchors.get((id(value), fragment))
            return None if anchored is None else SchemaDefinition(fragment, anchored)
        for step in fragment.split("/")[1:]:
            name = step.replace("~1", "/").replace("~0", "~")
            try:
                value = value[int(name) if isinstance(value, list) else name]
            except (KeyError, IndexError, TypeError, ValueError):
                return None
        is_schema = isinstance(value, bool) or id(value) in self._homes
        return SchemaDefinition(name, value) if is_schema else None
