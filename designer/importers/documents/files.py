"""Sorts the documents of an import's files into collections."""

import re
from collections import Counter
from pathlib import PurePath

from designer.importers.documents.collection import CollectionProfile
from designer.importers.documents.envelopes import ENVELOPES, parts_of
from designer.importers.documents.profile import PathBudget
from designer.importers.documents.typed import untyped
from designer.importers.names import printable
from designer.importers.report import Report, SourcePlace
from designer.importers.sources import Window
from designer.importers.streams import NotImportable, Source
from designer.text import counted, listed

_SHELL_COMMAND = re.compile(
    r"""\bdb\.(?:getCollection\(["']([^"'\n]+)["']\)|(\w+))\.(?:find|aggregate)"""
)
# Names that leave it to the folder to say what the file holds.
_NAMELESS = re.compile(r"data|index|export|documents|part[-_].*|[\d_-]+|[a-z2-7]{26}")


class DocumentFiles:
    def __init__(self, report: Report, budget: PathBudget) -> None:
        self._report, self._budget = report, budget
        self._collections: dict[tuple[str, ...], CollectionProfile] = {}

    @property
    def collections(self) -> list[CollectionProfile]:
        return [collection for collection in self._collections.values() if collection.count]

    def read(self, window: Window, source: Source, stem: tuple[str, ...]) -> str:
        """Sums the file up. Numbered files, such as orders.1.json and orders.2.json, make one
        collection, and so do files of one name in numbered folders."""
        folders, stem = _folders(source), collection_stem(window, source, stem)
        name = stem[-1] if stem else "documents"
        group = (re.sub(r"\d+", "", "/".join(folders)), *stem)
        counts: Counter[tuple[str, str]] = Counter()
        for key, batches, how, _ in parts_of(window, self._report):
            fresh = CollectionProfile(
                key or name, SourcePlace(window.name, 1), self._budget, group[0]
            )
            collection = self._collections.setdefault((*group, key), fresh)
            for batch in untyped(batches, SourcePlace(window.name), self._report):
                collection.add(batch)
                counts[key, how] += len(batch)
        if not counts:
            raise NotImportable(window.name, "holds no documents")
        if len(keys := {key for key, _ in counts}) == 1 and (key := keys.pop()) in ENVELOPES:
            self._collections[*group, key].name = name
        return listed(f"{counted(n, 'document')} {how}".strip() for (_, how), n in counts.items())


def collection_stem(window: Window, source: Source, stem: tuple[str, ...]) -> tuple[str, ...]:
    """That of the file's name, unless a pasted command or the folder says more."""
    if command := _SHELL_COMMAND.search(window.text[:500].split("{")[0]):
        return (printable(command[1] or command[2]) or "documents",)
    if stem and _NAMELESS.fullmatch(stem[-1]):
        named = [name for name in _folders(source) if name[0].isalpha() and not _is_nameless(name)]
        return (printable(named[-1]),) if named else stem
    return stem


def _folders(source: Source) -> tuple[str, ...]:
    return PurePath(source.name).parent.parts if source.folder else ()


def _is_nameless(folder: str) -> bool:
    return bool(_NAMELESS.fullmatch(folder)) or "=" in folder or folder == "AWSDynamoDB"
