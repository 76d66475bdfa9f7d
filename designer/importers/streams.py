"""The bytes of a user's file, unpacked as they are read."""

import gzip
import io
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, NamedTuple, Self
from zipfile import BadZipFile

from designer import stopping
from designer.errors import InputError
from designer.text import byte_size

Progress = Callable[[int], None]

_GZIP = b"\x1f\x8b"
_HEAD_BYTES = 512
# By where the mark stands, and the mark.
_OTHER_FORMATS = {
    (0, b"PK\x03\x04"): "is a zip archive. Unpack it first",
    (257, b"ustar\0"): "is a tar archive. Unpack it first",
    (257, b"ustar  \0"): "is a tar archive. Unpack it first",
    (0, b"7z\xbc\xaf"): "is a 7-Zip archive. Unpack it first",
    (4, b"1AY&SY"): "is compressed with bzip2. Unpack it first",
    (0, b"\xfd7zXZ"): "is compressed with xz. Unpack it first",
    (0, b"\x28\xb5\x2f\xfd"): "is compressed with zstd. Unpack it first",
    (0, _GZIP + b"\x08"): "is compressed twice. Unpack it first",
    (0, b"PGDMP"): "is a PostgreSQL archive. Turn it into SQL with “pg_restore -f dump.sql”",
    (0, b"SQLite format 3\0"): "is a SQLite database. Turn it into SQL with “sqlite3 FILE .dump”",
}


class Source(NamedTuple):
    """`folder`: the file was not chosen itself, but found in this folder, and `name` is its path.

    A `file` that is a path is opened only when its turn comes.
    """

    name: str
    file: IO[bytes] | Path
    folder: str = ""


class NotImportable(InputError):
    """A file of no kind that Nestwise imports, as opposed to a damaged one."""

    def __init__(self, name: str, problem: str) -> None:
        super().__init__(f"{name} {problem}.")
        self.problem = problem


class _Counted(io.RawIOBase):
    def __init__(self, file: IO[bytes], progress: Progress | None) -> None:
        self._file, self._progress = file, progress

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        chunk = self._file.read(len(buffer))
        buffer[: len(chunk)] = chunk
        if self._progress and chunk:
            self._progress(len(chunk))
        return len(chunk)


class Stream:
    """`progress` is told how many more bytes of the file itself, packed or not, were read."""

    def __init__(self, source: Source, progress: Progress | None = None) -> None:
        self.name = source.name
        self._is_ours = isinstance(source.file, Path)
        try:
            self._file = source.file.open("rb") if isinstance(source.file, Path) else source.file
        except OSError as error:
            raise self._unreadable(error) from None
        self._raw = io.BufferedReader(_Counted(self._file, progress), 1 << 16)
        self._bytes: io.BufferedIOBase = self._raw
        self.head = self._unread = b""

    def __enter__(self) -> Self:
        try:
            self._start()
        except BaseException:
            self.close()
            raise
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._is_ours:
            self._file.close()

    def _start(self) -> None:
        with self._reading():
            if self._raw.peek(2).startswith(_GZIP):
                self._bytes = gzip.GzipFile(fileobj=self._raw)
        self.head = self._unread = self.read(_HEAD_BYTES)

    def refuse_other_formats(self) -> None:
        for (position, mark), problem in _OTHER_FORMATS.items():
            if self.head.startswith(mark, position):
                raise NotImportable(self.name, problem)

    def read(self, size: int) -> bytes:
        """Fewer bytes than asked for only at the end."""
        stopping.check()
        start, self._unread = self._unread[:size], self._unread[size:]
        with self._reading():
            return start + self._bytes.read(size - len(start))

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except EOFError:
            raise InputError(f"{self.name} ends too early; it seems to be cut short.") from None
        except (gzip.BadGzipFile, BadZipFile, zlib.error):
            raise InputError(f"{self.name} is damaged, and cannot be unpacked.") from None
        except OSError as error:
            raise self._unreadable(error) from None

    def _unreadable(self, error: OSError) -> InputError:
        return InputError(f"Cannot read {self.name}: {error.strerror}.")


def refuse_past(
    most_bytes: int, uploads: Iterable[Source], command: str = "nestwise infer"
) -> None:
    """Unpacking alone is quick, so files that unpack to too much are refused before any work."""
    left = most_bytes
    for source in uploads:
        with Stream(source) as stream:
            while left >= 0 and (chunk := stream.read(1 << 20)):
                left -= len(chunk)
        if left < 0:
            raise InputError(
                f"The files unpack to more than {byte_size(most_bytes)}. "
                f"Run “{command}” on them, and upload the design file that it writes."
            )
        if not isinstance(source.file, Path):
            source.file.seek(0)
