"""Reads any mix of sources into one design."""

from collections.abc import Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import PurePath
from typing import TYPE_CHECKING

from designer.errors import InputError
from designer.importers.bounds import with_expectations
from designer.importers.decodings import Decodings
from designer.importers.documents.files import DocumentFiles
from designer.importers.documents.offers import Wanted
from designer.importers.documents.profile import PathBudget
from designer.importers.draft import Data, Draft
from designer.importers.folders import NOT_READ, files_to_read, is_opened, leave_out
from designer.importers.models.files import CodeFiles
from designer.importers.mongodump import Dumps, is_metadata
from designer.importers.names import printable
from designer.importers.recognising import Kind, recognise_kind
from designer.importers.report import Imported, ImportNote, SourcePlace
from designer.importers.schemas.openness import settle_openness
from designer.importers.sources import FileWindow
from designer.importers.sql.entities import add_tables
from designer.importers.sql.script import Script
from designer.importers.stored import StoredCollection, add_empty, keep_settings
from designer.importers.streams import NotImportable, Progress, Source, Stream, refuse_past
from designer.importers.vectors import settle_offers
from designer.importers.zips import unzipped

# The larger readers load when first needed, since a SQL dump takes less time to read than they do.
if TYPE_CHECKING:
    from designer.importers.schemas.files import SchemaReading

PASTED = "Pasted text"
_FILE_WORDS = frozenset({
    "json", "jsonl", "ndjson", "js", "txt", "schema", "validator", "data", "export", "dump",
    "sample", "backup", "gz", "yaml", "yml", "openapi",
})  # fmt: skip


@dataclass(frozen=True)
class ImportOptions:
    """`enums`, `vectors`: which of the report's offers to take; no other value of any document
    enters the design. `most_bytes` bounds what uploaded files may unpack to."""

    kind: Kind | None = None
    dialect: str | None = None
    name: str | None = None
    enums: Wanted = False
    most_bytes: int | None = None
    vectors: Wanted = False


def import_sources(
    sources: Iterable[Source],
    options: ImportOptions | None = None,
    progress: Progress | None = None,
) -> Imported:
    """`progress` is told how many more bytes were read."""
    reading = PendingImport(options or ImportOptions())
    reading.read(list(sources), progress)
    return reading.finish()


class PendingImport:
    """Relationships cross files, so entities are made only when every file has been read."""

    def __init__(self, options: ImportOptions) -> None:
        self.options = options
        self.draft = Draft()
        self.budget = PathBudget()
        self.names: list[str] = []
        self._script = Script(self.draft.report, options.dialect)
        self.stored: list[StoredCollection] = []  # from a running MongoDB
        self._files = DocumentFiles(self.draft.report, self.budget)
        self._dumps = Dumps(self.draft.report, self.budget)
        self._decodings = Decodings()
        self._code = CodeFiles(self.draft.report, self._decodings)
        self._drafts: list[Draft] = []  # of the code
        self._schemas: SchemaReading | None = None

    def read(self, sources: list[Source], progress: Progress | None = None) -> None:
        """SQL waits until the start of every script has had its say in the dialect."""
        report = self.draft.report
        most_bytes = self.options.most_bytes
        scripts: list[FileWindow] = []
        with ExitStack() as open_files:
            sources = list(unzipped(sources, open_files, is_upload=most_bytes is not None))
            if most_bytes is not None:
                refuse_past(most_bytes, filter(is_opened, sources))
            others = sources
            if self.options.kind in (None, "models"):
                others = self._code.take_from(sources)
            self.names += [_design_name(sources[0])] if len(others) < len(sources) else []
            chosen = list(files_to_read(others, self.options.dialect, report))
            chosen.sort(key=lambda source: not is_metadata(source.name))
            for source in chosen:
                stream = open_files.enter_context(Stream(source, progress))
                try:
                    script = self._read(source, stream)
                except NotImportable as refusal:
                    if not source.folder:
                        raise
                    leave_out(source.name, f"It {refusal.problem}.", report)
                    script = None
                else:
                    self.names.append(_design_name(source))
                if script is not None:
                    self._script.survey(script.text)
                    scripts.append(script)
                if script is None or script.ended:
                    stream.close()
            for script in scripts:
                self._sum_up(script, self._script.read(script))
            self._read_models()

    def _read_models(self) -> None:
        code, report = self._code, self.draft.report
        if code.using_mongoose:
            from designer.importers.models.mongoose.reading import read_mongoose

            read_mongoose(code, self._drafts, report)
        if code.prisma:
            from designer.importers.models.prisma.reading import read_prisma

            read_prisma(code, self._drafts, report)
        code.sum_up()

    def _read(self, source: Source, stream: Stream) -> FileWindow | None:
        """Reads a file, or gives it back if it is SQL."""
        if self._dumps.read(stream):
            return None
        stream.refuse_other_formats()
        window = FileWindow(stream)
        kind = self.options.kind or recognise_kind(window)
        stem = () if stream.name == PASTED else file_stem(stream.name)
        if kind == "sql":
            return window
        if kind == "models":
            self._code.add(window)
        elif kind == "schema":
            from designer.importers.schemas.files import SchemaReading

            self._schemas = self._schemas or SchemaReading(self.draft)
            self._sum_up(window, self._schemas.read(window, stem[-1] if stem else None))
        else:
            self._sum_up(window, self._files.read(window, source, stem))
        return None

    def _sum_up(self, window: FileWindow, summary: str) -> None:
        self.draft.report.understood.append(ImportNote(SourcePlace(window.name), summary))
        self._decodings.add(window, self.draft.report)

    def finish(self) -> Imported:
        draft = self._merged()
        if not draft.entities:
            topics = sorted(draft.report.topics(), key=lambda topic: topic.title == NOT_READ)
            losses = [topic.notes[0] for topic in topics if topic.verdict == "skipped"]
            cause = f" {losses[0].place}: {losses[0].text}" if losses else ""
            cause += self._decodings.doubt()
            raise InputError(f"Found no table, documents, schema or model to import.{cause}")
        self._decodings.refuse_misread_names(draft)
        name = (
            printable(self.options.name or self._dumps.database or next(iter(self.names), ""))
            or "Imported"
        )
        return Imported(
            with_expectations(draft.design(name), draft.tables, draft.report), draft.report
        )

    def _merged(self) -> Draft:
        """Each kind of source has a draft. The earlier in this list has the last word on rules."""
        stored = self.draft
        schemas, tables = Draft.beside(stored.report), Draft.beside(stored.report)
        add_tables(self._script, tables)
        by_name = self._add_collections()
        if self._schemas:
            self._schemas.finish(by_name, schemas)
        settle_offers(stored, self.options.vectors)
        drafts = [one for one in (*self._drafts, schemas, tables, stored) if one.entities]
        draft, *others = drafts or [stored]
        described = list(schemas.entities) if draft is schemas else []
        for other in others:
            from designer.importers.merging.folding import fold

            fold(draft, other)
        for name in described:  # they lead on rules, but are listed after tables and collections
            draft.entities[name] = draft.entities.pop(name)
        if self._schemas or self._drafts:
            settle_openness(draft)
        return draft

    def _add_collections(self) -> dict[str, Data]:
        """The entities made, by the names of their collections."""
        exported = self._files.collections
        stored = self._dumps.finish(exported) + self.stored
        collections = {id(one): one for one in (*exported, *(s.collection for s in stored))}
        if not collections:
            return {}
        from designer.importers.documents.entities import add_collections

        filled = {key: one for key, one in collections.items() if one.count}
        entities = add_collections(list(filled.values()), self.draft, self.options.enums)
        made = dict(zip(filled, entities, strict=True))
        for one in stored:
            if not one.collection.count:
                made[id(one.collection)] = add_empty(one.collection, self.draft)
            keep_settings(one, made[id(one.collection)], self.draft)
        return {collections[key].name: entity for key, entity in made.items()}


def _design_name(source: Source) -> str:
    if source.name == PASTED:
        return "Imported"
    folder = PurePath(source.folder).name.removesuffix(".zip")
    return folder or PurePath(source.name).name.split(".")[0]


def file_stem(path: str) -> tuple[str, ...]:
    """ "exports/shop.orders.schema.json" → ("shop", "orders"). The last names the collection."""
    parts = [printable(part) for part in PurePath(path).name.split(".") if printable(part)]
    while len(parts) > 1 and (parts[-1].lower() in _FILE_WORDS or not parts[-1][0].isalpha()):
        parts.pop()
    return tuple(parts)
