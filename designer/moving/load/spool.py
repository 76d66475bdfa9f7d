"""Arranges every document into scratch files, before the destination is touched.

So one that cannot be stored is found first, and a digest of them all says which load this is.
"""

import json
import pickle
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from hashlib import sha256
from tempfile import TemporaryFile
from typing import Any

from designer.layout.model import Collection, Layout
from designer.layout.slots import Node
from designer.moving.load.progress import Progress
from designer.moving.load.refusals import Refusal, refusals
from designer.records.arranging import Arranger
from designer.records.forms import DriverValues, Text
from designer.records.staging import DiskData, Staging, TooHeavy
from designer.text import byte_size, counted

# Of memory, for a batch and for a document that needs a batch of its own.
_BATCH_BYTES, _DOCUMENT_BYTES = 40_000_000, 250_000_000
# A stored document is at most this many times as long as its line of JSON.
_MOST_GROWTH = 10
# From a stored document to its bytes. Without one, documents are spooled as lines of JSON.
Encode = Callable[[dict[str, Any]], bytes]


@dataclass
class Chunk:
    """Some documents, one after another. `sizes` are given unless they are lines."""

    count: int
    content: bytes
    sizes: Sequence[int] = ()


@dataclass
class Spooled:
    count: int = 0
    offsets: list[int] = field(default_factory=list)
    digest: Any = field(default_factory=sha256)


class Spool:
    """Its file has no name, so it is gone however the process ends."""

    def __init__(self, layout: Layout, encode: Encode | None) -> None:
        self._layout, self._target, self._encode = layout, layout.target, encode
        self._file = TemporaryFile()  # noqa: SIM115 (closed by `close`)
        self.collections: dict[str, Spooled] = {}

    def close(self) -> None:
        self._file.close()

    @property
    def digest(self) -> str:
        """The same for the same documents, in whatever order or form the source had its rows."""
        each = sorted((name, one.digest.hexdigest()) for name, one in self.collections.items())
        return sha256(json.dumps(each).encode()).hexdigest()[:32]

    def chunks(self, collection: Collection) -> Iterator[Chunk]:
        for offset in self.collections[collection.name].offsets:
            self._file.seek(offset)
            yield pickle.load(self._file)

    def fill(self, staging: Staging, data: DiskData, progress: Progress) -> None:
        """Leaving out a document changes the counts and lists in others, so all are made again."""
        while refused := self._refused(data) or self._arrange(data, progress):
            arranger = Arranger(self._layout, data, DriverValues())
            for root, subject, reason in refused:
                if root.kind == "link":
                    staging.settler.leave_out_pair(arranger.down(root).name, subject, reason)
                else:
                    rows = subject.rows if root.kind == "bucket" else [subject]
                    staging.settler.leave_out_rows(root.entity, rows, reason)
            staging.settler.settle()

    def _refused(self, data: DiskData) -> list[Refusal]:
        arranger = Arranger(self._layout, data, DriverValues())

        def documents(root: Node) -> Iterator[tuple[Any, dict[str, Any]]]:
            for batch in arranger.batches(root):
                for subjects, made in _within_memory(arranger, data, root, batch):
                    yield from zip(subjects, made or (), strict=False)

        collections = self._layout.collections
        return [one for each in collections for one in refusals(self._target, each, documents)]

    def _arrange(self, data: DiskData, progress: Progress) -> list[Refusal]:
        """Returns those that are too large."""
        self._file.seek(0)
        self._file.truncate()
        too_large: list[Refusal] = []
        form = DriverValues() if self._encode else Text(self._target)
        arranger = Arranger(self._layout, data, form)
        for collection in self._layout.collections:
            spooled = self.collections[collection.name] = Spooled()
            for root in collection.roots:
                for batch in arranger.batches(root):
                    for subjects, made in _within_memory(arranger, data, root, batch):
                        faults = self._keep(spooled, data, root, subjects, made)
                        too_large += [(root, subjects[at], why) for at, why in faults.items()]
                    progress(
                        "Arranging", f"{collection.name}, {counted(spooled.count, 'document')}"
                    )
        return too_large

    def _keep(
        self,
        spooled: Spooled,
        data: DiskData,
        root: Node,
        subjects: list[Any],
        made: list[Any] | None,
    ) -> dict[int, str]:
        """Returns, by position, why a document cannot be stored."""
        what, limit = "bucket" if root.kind == "bucket" else "document", self._target.document_limit
        if made is None:
            return {
                0: f"its {what} would take over {byte_size(_DOCUMENT_BYTES)} of memory to build"
            }
        if self._encode:
            encoded = list(map(self._encode, made))
            chunk = Chunk(len(made), b"".join(encoded), list(map(len, encoded)))
            sizes = dict(enumerate(chunk.sizes)) if max(chunk.sizes) > limit else {}
        else:
            chunk = Chunk(len(made), "\n".join([*made, ""]).encode())
            safe = limit // _MOST_GROWTH
            long = [at for at, line in enumerate(made) if len(line) > safe]
            made.clear()
            sizes = {at: self._size(data, root, subjects[at]) for at in long}
        spooled.count += chunk.count
        spooled.offsets.append(self._file.tell())
        spooled.digest.update(chunk.content)
        pickle.dump(chunk, self._file)
        reason = f"its {what} would be larger than {self._target.document_limit_text}"
        return {at: reason for at, size in sizes.items() if size > limit}

    def _size(self, data: DiskData, root: Node, subject: Any) -> int:
        data.allow(float("inf"))
        [document] = Arranger(self._layout, data, DriverValues()).top_level(root, [subject])
        return self._target.size_of(document)


def _within_memory(
    arranger: Arranger, data: DiskData, root: Node, subjects: list[Any]
) -> Iterator[tuple[list[Any], list[Any] | None]]:
    """The documents, in smaller batches where they are heavy; None for one that is too heavy."""
    start, size = 0, len(subjects)
    while some := subjects[start : start + size]:
        data.allow(allowed := _BATCH_BYTES if len(some) > 1 else _DOCUMENT_BYTES)
        try:
            made = arranger.top_level(root, some)
        except TooHeavy:
            made = None
        if made is None and len(some) > 1:
            size = (len(some) + 3) // 4
            continue
        yield some, made
        start += len(some)
        if allowed - data.allowed < _BATCH_BYTES / 4:
            size *= 2
