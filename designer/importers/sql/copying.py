"""Reads the rows of a COPY, also with options such as CSV, which pg_dump itself never writes."""

import re
from collections.abc import Sequence

from designer.importers.sql.tokens import Cursor, Token

_BLANKS = str.maketrans("\t\n", "  ")
NULL_MARK = "\\N"
_ESCAPE = re.compile(r"((?:\\[0-3]?[0-7]{1,2}|\\x[0-9a-fA-F]{1,2})+)|\\(.)", re.S)
_CONTROLS = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v"}


def unescaped(text: str) -> str:
    """PostgreSQL's backslashes. Those with digits stand for bytes."""

    def one(found: re.Match[str]) -> str:
        if found[2]:
            return _CONTROLS.get(found[2], found[2])
        codes = (int(c[1:], 16) if c[0] == "x" else int(c, 8) for c in found[1].split("\\")[1:])
        return bytes(codes).decode(errors="surrogateescape")

    return _ESCAPE.sub(one, text)


def copied_values(cells: Sequence[str]) -> Sequence[str | None]:
    """One column of COPY's text format."""
    if "\\" not in "".join(cells):
        return cells
    return [c if "\\" not in c else None if c == NULL_MARK else unescaped(c) for c in cells]


class CopyFormat:
    """`options` is what follows FROM stdin, in the syntax with brackets or in the older one."""

    def __init__(self, options: list[Token]) -> None:
        tokens = [inner for token in options for inner in token.inner or [token]]

        def value(option: str, default: str) -> str:
            cursor = Cursor(tokens)
            if not cursor.seek(option):
                return default
            cursor.skip("AS")
            return cursor.take().text

        is_csv = any(token.text.lower() == "csv" for token in tokens)
        self._has_header = value("HEADER", "off").lower() not in ("false", "off", "0")
        self._null = value("NULL", "" if is_csv else "\\N")
        self._quote = value("QUOTE", '"')[:1] if is_csv else ""
        delimiter = re.escape(value("DELIMITER", "," if is_csv else "\t")[:1] or "\t")
        quote = re.escape(self._quote)
        special = rf"{quote}[^{quote}]*+{quote}" if quote else r"\\."
        self._value = re.compile(rf"(\n|{delimiter})((?:{special}|[^\n{delimiter}])*+)")
        self._is_in_quotes = False
        self.has_own_escape = value("ESCAPE", self._quote) != self._quote
        self._unfinished = ""

    def exact_rows(self, lines: str) -> list[list[str | None]]:
        """The values of the rows that these lines complete. Each line begins with its newline."""
        lines, self._unfinished = self._unfinished + lines, ""
        if self._quote and lines.count(self._quote) % 2:
            self._unfinished = lines
            return []
        rows: list[list[str | None]] = []
        for start, text in self._value.findall(lines):
            if start == "\n":
                rows.append([])
            rows[-1].append(None if text == self._null else self._exact_value(text))
        if self._has_header and rows:
            self._has_header = False
            del rows[0]
        return rows

    @property
    def is_unfinished(self) -> bool:
        return bool(self._unfinished)

    def _exact_value(self, text: str) -> str:
        if not self._quote:
            return unescaped(text)
        # Of two quotes side by side inside quotes, one is meant.
        parts = text.split(self._quote)
        inner = range(2, len(parts) - 1, 2)
        return "".join(
            self._quote if at in inner and not part else part for at, part in enumerate(parts)
        )

    def as_dumped(self, lines: str) -> str:
        """The lines as pg_dump writes them, each beginning with its newline."""
        if self._quote:
            lines = self._with_whole_quotes(lines)
        rows = self._value.sub(self._dumped_value, lines)
        if self._has_header and rows:
            self._has_header = False
            rows = rows[len(rows[1:].partition("\n")[0]) + 1 :]
        return rows

    def _with_whole_quotes(self, lines: str) -> str:
        """A value may run on from the lines before, where its row was already counted."""
        was_in_quotes = self._is_in_quotes
        self._is_in_quotes ^= lines.count(self._quote) % 2 == 1
        lines = "\n" + self._quote + lines if was_in_quotes else lines
        if self._is_in_quotes:
            lines += self._quote
        if was_in_quotes:
            starts = (found.start() for found in self._value.finditer(lines) if found[1] == "\n")
            return lines[next((start for start in starts if start), len(lines)) :]
        return lines

    def _dumped_value(self, found: re.Match[str]) -> str:
        text = found[2].strip(self._quote).translate(_BLANKS)
        return ("\n" if found[1] == "\n" else "\t") + ("\\N" if found[2] == self._null else text)
