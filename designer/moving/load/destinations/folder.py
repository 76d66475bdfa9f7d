"""A folder with NAME.jsonl for each collection, in the form of an export's samples."""

import os
import secrets
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from hashlib import file_digest
from pathlib import Path
from typing import Any

from pydantic_core import from_json

from designer.errors import InputError
from designer.layout.model import Collection, Layout
from designer.moving.load.destinations.base import Advance, State, another_load, not_empty
from designer.moving.load.reconciling import Spot, count_in
from designer.moving.load.spool import Encode, Spool

# An empty file, whose name ends in the digest. So it is there whole or not at all.
_CLAIM = ".nestwise-load-"
_DRAFT = ".nestwise-draft-"
_BYTES_AT_ONCE = 50_000


def _parsed(lines: list[bytes]) -> Any:
    """pydantic's parser takes half the time of Python's own."""
    return from_json(b"[%b]" % b",".join(lines), cache_strings="keys")


class Folder:
    """`beside`: a file of this load's that may be in it, such as the rejected rows."""

    encode: Encode | None = None

    def __init__(self, path: Path, layout: Layout, beside: Path | None = None) -> None:
        self._path, self._layout, self.label = path, layout, str(path)
        self._beside = beside and beside.resolve()

    @contextmanager
    def _working(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise InputError(f"Cannot write to {self._path}: {error.strerror}.") from None

    def _file(self, collection: Collection) -> Path:
        return self._path / f"{collection.name}.jsonl"

    def _claims(self) -> set[str]:
        return {path.name for path in self._path.glob(f"{_CLAIM}*")}

    def check(self) -> None:
        with self._working():
            if self._beside in {self._file(one).resolve() for one in self._layout.collections}:
                raise InputError(
                    f"{self._beside} is for a collection. Name another file for the rejected rows."
                )
            if not self._path.exists():
                return
            if not self._path.is_dir():
                raise InputError(f"{self._path} is not a folder.")
            held = (path for path in self._path.iterdir() if path.resolve() != self._beside)
            names = sorted(path.name for path in held if not path.name.startswith("."))
            if names and not self._claims():
                raise not_empty(self.label, names[0])

    def claim(self, digest: str) -> State:
        self.check()
        own = self._path / f"{_CLAIM}{digest}"
        with self._working():
            self._path.mkdir(parents=True, exist_ok=True)
            if (earlier := self._claims()) - {own.name}:
                raise another_load(self.label)
            if not earlier:
                own.touch()
            # Two that began at the same moment may both give way, but never both go on.
            if self._claims() != {own.name}:
                own.unlink(missing_ok=True)
                raise another_load(self.label)
            is_whole = all(self._file(one).exists() for one in self._layout.collections)
        return "empty" if not earlier else "finished" if is_whole else "begun"

    def fill(self, collection: Collection, spool: Spool, advance: Advance) -> None:
        """A file gets its name only once it is whole."""
        file, draft = self._file(collection), self._path / f"{_DRAFT}{secrets.token_hex(8)}"
        with self._working():
            if file.exists():
                spooled = spool.collections[collection.name]
                with file.open("rb") as reading:
                    if file_digest(reading, "sha256").digest() != spooled.digest.digest():
                        raise InputError(
                            f"{file} has changed since it was loaded. Remove it, and load again."
                        )
                advance(spooled.count)
                return
            try:
                with draft.open("wb") as writing:
                    for chunk in spool.chunks(collection):
                        writing.write(chunk.content)
                        advance(chunk.count)
                    writing.flush()
                    os.fsync(writing.fileno())
                # A twin of this load may have finished, and cleared the draft away.
                with suppress(FileNotFoundError):
                    draft.replace(file)
            finally:
                draft.unlink(missing_ok=True)

    def count(self, collection: Collection, spots: Sequence[Spot]) -> list[int]:
        counts, path = [0] * len(spots), self._file(collection)
        is_flat = not any(spot.mark or spot.slots for spot in spots)
        with self._working(), path.open("rb") as file:
            while lines := file.readlines(_BYTES_AT_ONCE):
                found = [{}] * len(lines) if is_flat else _parsed(lines)
                counts = [n + count_in(found, s) for n, s in zip(counts, spots, strict=True)]
        return counts

    def finish(self) -> list[str]:
        with self._working():
            for draft in self._path.glob(f"{_DRAFT}*"):
                with suppress(OSError):
                    draft.unlink()
        return []
