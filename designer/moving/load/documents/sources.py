"""Gets the documents out of files and dumps, with the readers that `infer` uses."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import PurePath
from typing import NamedTuple

from designer.errors import InputError
from designer.importers.documents.envelopes import ENVELOPES, parts_of
from designer.importers.documents.files import collection_stem
from designer.importers.documents.profile import PathBudget
from designer.importers.documents.reader import Document
from designer.importers.documents.typed import untyped
from designer.importers.mongodump import Dumps, is_metadata
from designer.importers.reading import file_stem
from designer.importers.report import Report, SourcePlace
from designer.importers.sources import FileWindow
from designer.importers.stored import StoredCollection
from designer.importers.streams import Progress, Source, Stream


class Batch(NamedTuple):
    """`names`: what their collection may be called, the likeliest first.

    `is_json`: the values are Extended JSON. `labels`: what each stands under in its file, if any.
    """

    names: Sequence[str]
    place: str
    documents: list[Document]
    is_json: bool = False
    labels: Sequence[str] = ()


Take = Callable[[Batch], None]


class _DumpedDocuments(Dumps):
    def __init__(self, report: Report, take: Take) -> None:
        super().__init__(report, PathBudget(), exactly=True)
        self._take = take
        self._databases: dict[str, str] = {}

    def take(self, stored: StoredCollection, batch: list[Document], *, is_series: bool) -> None:
        one = stored.collection
        if is_series:
            raise InputError(
                f"{one.place.source} holds the time series {one.name} as MongoDB packs it. "
                "Restore the dump, and give that database's URI as the source."
            )
        if (first := self._databases.setdefault(one.name, one.database)) != one.database:
            raise InputError(
                f"Both {first} and {one.database} have a collection {one.name}. "
                "Give the dump of one database as the source."
            )
        self._take(Batch([one.name], f"{one.place.source}, {one.name}", batch))


def read_files(
    sources: Sequence[Source],
    take: Take,
    report: Report,
    progress: Progress | None = None,
    most: int | None = None,
) -> None:
    """`most`: how many batches to read of each run of documents in a JSON file."""
    dumps = _DumpedDocuments(report, take)
    for source in sorted(sources, key=lambda source: not is_metadata(source.name)):
        with Stream(source, progress) as stream:
            if not dumps.read(stream):
                stream.refuse_other_formats()
                for batch in islice(_in_json(FileWindow(stream), source, report), most):
                    take(batch)


def _in_json(window: FileWindow, source: Source, report: Report) -> Iterator[Batch]:
    window.is_read_exactly = True
    stem = collection_stem(window, source, file_stem(source.name))
    whole = PurePath(source.name.removesuffix(".gz")).stem
    own = [whole, *(".".join(stem[start:]) for start in range(len(stem)))]
    for key, batches, _, labels in parts_of(window, report):
        names = own if not key else [key, *own] if key in ENVELOPES else [key]
        place, rest = f"{source.name}, {key}" if key else source.name, iter(labels)
        for documents in untyped(batches, SourcePlace(window.name), report):
            if window.is_garbled:
                raise InputError(
                    f"{source.name} has bytes that are no text in its encoding, and would be "
                    "altered. Save it as UTF-8."
                )
            yield Batch(names, place, documents, True, list(islice(rest, len(documents))))
