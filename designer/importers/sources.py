"""A user's file as a window of text that slides forward, so that memory stays flat."""

import codecs
import io
from collections.abc import Callable
from typing import IO, NamedTuple

from designer import limits
from designer.errors import InputError
from designer.importers.report import Place
from designer.text import byte_size, encoding_of

CHUNK_BYTES = 1 << 18
Progress = Callable[[int], None]

_NOT_TEXT = {
    b"\x1f\x8b": "is compressed. Unpack it first",
    b"PK\x03\x04": "is a zip archive. Unpack it first",
    b"PGDMP": "is a PostgreSQL archive. Turn it into SQL with “pg_restore -f dump.sql”",
    b"SQLite format 3\0": "is a SQLite database. Turn it into SQL with “sqlite3 FILE .dump”",
}


class Source(NamedTuple):
    name: str
    file: IO[bytes]


class Window:
    """`text[at:]` is read but not yet used. Every line ends in a bare newline."""

    def __init__(self, name: str, text: str = "", line: int = 1) -> None:
        self.name = name
        self.text = text
        self.at = 0
        self.ended = True
        self._line = line
        self._counted = 0

    def more(self) -> bool:
        """Drops the used text and reads on. False at the end of the file."""
        return False

    def place(self, position: int | None = None) -> Place:
        """Cheap as long as successive positions are close together."""
        position = self.at if position is None else position
        if position >= self._counted:
            self._line += self.text.count("\n", self._counted, position)
        else:
            self._line -= self.text.count("\n", position, self._counted)
        self._counted = position
        return Place(self.name, self._line)


class FileWindow(Window):
    def __init__(self, source: Source, progress: Progress | None = None) -> None:
        super().__init__(source.name)
        self.ended = False
        self._file = source.file
        self._progress = progress
        start = self._read(CHUNK_BYTES)
        for magic, problem in _NOT_TEXT.items():
            if start.startswith(magic):
                raise InputError(f"{self.name} {problem}.")
        # mysqldump writes BLOBs as raw bytes amid UTF-8, which no encoding reads cleanly.
        encoding = encoding_of(start if self.ended else _whole_characters(start)) or "utf_8"
        decoder = codecs.getincrementaldecoder(encoding)(errors="replace")
        self._decoder = io.IncrementalNewlineDecoder(decoder, translate=True)
        self.text = self._decoder.decode(start, self.ended).lstrip("\ufeff")

    def more(self) -> bool:
        if self.ended:
            return False
        place = self.place()
        rest = self.text[self.at :]
        room = limits.IMPORT_PIECE_CHARACTERS - len(rest)
        if room <= 0:
            most = byte_size(limits.IMPORT_PIECE_CHARACTERS)
            raise InputError(f"{place}: one statement, document or schema may be at most {most}.")
        # Reading as much again keeps the retries on one long piece linear in all.
        chunk = self._read(max(CHUNK_BYTES, min(len(rest), room)))
        self.text = rest + self._decoder.decode(chunk, self.ended)
        self.at = self._counted = 0
        return True

    def _read(self, size: int) -> bytes:
        try:
            chunk = self._file.read(size)
        except OSError as error:
            raise InputError(f"Cannot read {self.name}: {error.strerror}.") from None
        self.ended = len(chunk) < size
        if self._progress:
            self._progress(len(chunk))
        return chunk


def _whole_characters(start: bytes) -> bytes:
    """Without a character that the end of the chunk may have cut in two."""
    end = len(start)
    while end > 2 and start[end - 1] >= 0x80:
        end -= 2
    return start[:end]
