"""The schema files of one import, and the `$ref`s within and between them. Nothing is fetched."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple
from urllib.parse import unquote

from designer.importers.report import Place
from designer.importers.sources import Window

Schema = dict[str, Any]


@dataclass(eq=False)
class SchemaFile:
    name: str
    root: Schema
    window: Window
    starts: dict[int, int]
    start: int = 0
    is_validator: bool = False
    anchors: dict[str, Schema] = field(default_factory=dict)

    def place(self, schema: object) -> Place:
        return self.window.place(self.starts.get(id(schema), self.start))


class Definition(NamedTuple):
    name: str
    schema: Any


def _objects(value: Any) -> Iterator[Schema]:
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            yield value
            pending += value.values()
        elif isinstance(value, list):
            pending += value


def _file_name(address: str) -> str:
    return address.rstrip("#").replace("\\", "/").rsplit("/", 1)[-1]


class Resolver:
    def __init__(self, files: list[SchemaFile]) -> None:
        self._homes: dict[int, SchemaFile] = {}
        self._by_name = {_file_name(file.window.name): file for file in files}
        self._by_id: dict[str, SchemaFile] = {}
        for file in files:
            for schema in _objects(file.root):
                self._homes[id(schema)] = file
                for key, prefix in (
                    ("$id", ""),
                    ("id", ""),
                    ("$anchor", "#"),
                    ("$dynamicAnchor", "#"),
                ):
                    if isinstance(name := schema.get(key), str):
                        file.anchors[(prefix + name).rstrip("#")] = schema
                        if schema is file.root and not prefix:
                            self._by_id[name.rstrip("#")] = file

    def home(self, schema: object) -> SchemaFile | None:
        return self._homes.get(id(schema))

    def resolve(self, reference: str, file: SchemaFile) -> Definition | None:
        """None if it leads outside the imported files, or nowhere."""
        address, _, fragment = reference.partition("#")
        value: Any = file.root
        name = file.name
        if address in file.anchors and address:
            value, name = file.anchors[address], _file_name(address).split(".")[0]
        elif address:
            is_relative = ":" not in address
            other = self._by_id.get(address) or (
                is_relative and self._by_name.get(_file_name(address))
            )
            if not other:
                return None
            file, value, name = other, other.root, other.name
        if fragment and not fragment.startswith("/"):
            anchored = file.anchors.get(f"#{fragment}")
            return None if anchored is None else Definition(fragment, anchored)
        for step in unquote(fragment).split("/")[1:]:
            name = step.replace("~1", "/").replace("~0", "~")
            try:
                value = value[int(name) if isinstance(value, list) else name]
            except (KeyError, IndexError, TypeError, ValueError):
                return None
        return Definition(name, value)
