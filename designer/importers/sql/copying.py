"""Reads the rows of a COPY that has options, such as CSV, which pg_dump itself never writes."""

import re

from designer.importers.sql.tokens import Cursor, Token

_BLANKS = str.maketrans("\t\n", "  ")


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
