"""Reads any mix of sources into one design."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import PurePath

from designer.errors import InputError
from designer.importers.documents.collection import Collection
from designer.importers.documents.entities import add_collections
from designer.importers.documents.envelopes import read_collections
from designer.importers.documents.profile import Budget
from designer.importers.draft import Draft
from designer.importers.names import printable
from designer.importers.recognising import Kind, recognise_kind
from designer.importers.report import Imported, Note, Place
from designer.importers.schemas.entities import add_schemas, read_schemas
from designer.importers.schemas.resolver import SchemaFile
from designer.importers.schemas.validators import overlay_validator
from designer.importers.sources import FileWindow, Progress, Source
from designer.importers.sql.dialects import DIALECTS, recognise_dialect
from designer.importers.sql.entities import add_tables
from designer.importers.sql.script import Script
from designer.text import counted, listed, quoted

PASTED = "Pasted text"
_FILE_WORDS = frozenset({
    "json", "jsonl", "ndjson", "js", "txt", "schema", "validator", "data", "export", "dump",
    "sample", "backup",
})  # fmt: skip
_SHELL_COMMAND = re.compile(
    r"""\bdb\.(?:getCollection\(["']([^"'\n]+)["']\)|(\w+))\.(?:find|aggregate)"""
)


@dataclass(frozen=True)
class Options:
    """Without `enums`, no value of any document enters the design."""

    kind: Kind | None = None
    dialect: str | None = None
    name: str | None = None
    enums: bool = True


def import_sources(
    sources: Iterable[Source], options: Options | None = None, progress: Progress | None = None
) -> Imported:
    """`progress` is told how many more bytes were read."""
    reading = Reading(options or Options())
    for source in sources:
        reading.read(source, progress)
    return reading.finish()


class Reading:
    """Relationships cross files, so entities are made only when every file has been read."""

    def __init__(self, options: Options) -> None:
        self.options = options
        self.draft = Draft()
        self.budget = Budget()
        self.names: list[str] = []
        self._script = Script(self.draft.report)
        self._collections: dict[tuple[str, ...], Collection] = {}
        self._schemas: list[SchemaFile] = []

    def read(self, source: Source, progress: Progress | None = None) -> None:
        window = FileWindow(source, progress)
        kind = self.options.kind or recognise_kind(window)
        self.names.append(
            "Imported" if source.name == PASTED else PurePath(source.name).name.split(".")[0]
        )
        stem = () if source.name == PASTED else _stem(source.name)
        if kind == "sql":
            summary = self._read_sql(window)
        elif kind == "schema":
            files = read_schemas(window, stem[-1] if stem else None)
            self._schemas += files
            noun = "MongoDB validator" if files[0].is_validator else "JSON Schema"
            summary = counted(len(files), noun)
        else:
            summary = self._read_documents(window, stem)
        self.draft.report.understood.append(Note(Place(source.name), summary))

    def _read_documents(self, window: FileWindow, stem: tuple[str, ...]) -> str:
        """Numbered files, such as orders.1.json and orders.2.json, make one collection."""
        if command := _SHELL_COMMAND.search(window.text[:500].split("{")[0]):
            stem = (printable(command[1] or command[2]) or "documents",)
        summaries = []
        for name, batches, how in read_collections(window, stem[-1] if stem else "documents"):
            fresh = Collection(name, Place(window.name, 1), self.budget)
            collection = self._collections.setdefault((*stem, name), fresh)
            before = collection.count
            for batch in batches:
                collection.add(batch)
            summaries.append(f"{counted(collection.count - before, 'document')} {how}".strip())
        return listed(summaries)

    def _read_sql(self, window: FileWindow) -> str:
        chosen = self.options.dialect
        dialect = DIALECTS[chosen] if chosen else recognise_dialect(window.text)
        script = self._script
        tables, rows = set(script.catalog.tables), script.row_count
        script.read(window, dialect)
        new = [table for table in script.catalog.tables if table not in tables]
        parts = [counted(sum(table.partition_of is None for table in new), "table")]
        if script.row_count > rows:
            parts.append(counted(script.row_count - rows, "row"))
        return f"{dialect.label} with {listed(parts)}"

    def finish(self) -> Imported:
        draft = self.draft
        add_tables(self._script, draft)
        collections = list(self._collections.values())
        made = add_collections(collections, draft, self.options.enums)
        by_name = {one.name: entity for one, entity in zip(collections, made, strict=True)}
        for file in self._schemas:
            if file.is_validator and file.name in by_name:
                overlay_validator(file, by_name[file.name], draft)
        add_schemas([f for f in self._schemas if not (f.is_validator and f.name in by_name)], draft)
        if not draft.entities:
            losses = [t.notes[0] for t in draft.report.topics() if t.verdict == "skipped"]
            cause = f" {losses[0].place}: {losses[0].text}" if losses else ""
            raise InputError(f"Found no table, documents or schema to import.{cause}")
        self._refuse_garbled_names()
        name = printable(self.options.name or next(iter(self.names), "")) or "Imported"
        return Imported(draft.design(name), draft.report)

    def _refuse_garbled_names(self) -> None:
        for name, entity in self.draft.entities.items():
            for field in entity["fields"]:
                if "\ufffd" in field["name"]:
                    place = self.draft.report.origins["entity", name].place
                    raise InputError(
                        f"{place}: the name {quoted(field['name'])} is garbled, because the file "
                        "mixes encodings. Save it as UTF-8 and try again."
                    )


def in_reading_order(name: str) -> str:
    """A key to sort files by: migrations are numbered, and V10 comes after V9."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def _stem(path: str) -> tuple[str, ...]:
    """ "exports/shop.orders.schema.json" → ("shop", "orders"). The last names the collection."""
    parts = [printable(part) for part in PurePath(path).name.split(".") if printable(part)]
    while len(parts) > 1 and (parts[-1].lower() in _FILE_WORDS or not parts[-1][0].isalpha()):
        parts.pop()
    return tuple(parts)
