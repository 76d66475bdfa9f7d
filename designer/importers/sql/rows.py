"""Counts a dump's rows, and measures the first of each table."""

import re
from collections import Counter
from dataclasses import dataclass, field
from functools import cache
from itertools import zip_longest

from designer.importers.report import Place
from designer.importers.sql.dialects import Dialect

MEASURED_ROWS = 20_000
_BATCH_CHARACTERS = 200_000
_TRACKED_VALUES = 2_000
_LONGEST_KEY = 42
_NULLS = ("NULL", "null", "Null", "\\N")


@dataclass
class Values:
    """`frequent` counts the commonest values, to learn how many children one parent has."""

    present: int = 0
    missing: int = 0
    size: int = 0
    frequent: Counter[str] = field(default_factory=Counter)

    def add(self, literals: tuple[str, ...]) -> None:
        counts = Counter(literals)
        self.missing += sum(counts.pop(null, 0) for null in _NULLS)
        for literal, times in counts.items():
            self.present += times
            self.size += _size(literal) * times
            if len(literal) <= _LONGEST_KEY:
                self.frequent[literal] += times
        if len(self.frequent) > _TRACKED_VALUES:
            self.frequent = Counter(dict(self.frequent.most_common(_TRACKED_VALUES // 2)))

    def merge(self, other: "Values") -> None:
        self.present += other.present
        self.missing += other.missing
        self.size += other.size
        self.frequent.update(other.frequent)


def _size(literal: str) -> int:
    if literal.startswith(("0x", "\\\\x", "X'", "x'", "'\\x")):
        return (len(literal) - 2) // 2
    quotes = literal.find("'") + 2 if literal.endswith("'") else 0
    return max(0, len(literal.encode(errors="replace")) - quotes)


@dataclass
class Rows:
    """The rows given for one table with one list of columns (empty: all, in order)."""

    place: Place
    count: int = 0
    columns: list[Values] = field(default_factory=list)
    _waiting: list[list[str]] = field(default_factory=list)
    _waiting_size: int = 0

    def add_copied(self, lines: str) -> None:
        """Lines of COPY data, each beginning with its newline."""
        if self.count < MEASURED_ROWS:
            self._waiting += [line.split("\t") for line in lines.split("\n")[1:] if line]
            self.measure()
        self.count += lines.count("\n")

    def add_inserted(self, text: str, start: int, dialect: Dialect) -> None:
        """The bracketed rows that follow VALUES."""
        row_pattern, value_pattern = _patterns(dialect)
        first = start
        while row := row_pattern.match(text, start):
            if self.count < MEASURED_ROWS:
                values = value_pattern.finditer(row["row"])
                self._waiting.append([value["value"].rstrip() for value in values])
                self._waiting_size += row.end() - start
            self.count += 1
            start = row.end()
        if start > first and self._waiting_size > _BATCH_CHARACTERS:
            self.measure()

    def measure(self) -> None:
        for position, literals in enumerate(zip_longest(*self._waiting, fillvalue="NULL")):
            if position == len(self.columns):
                self.columns.append(Values())
            self.columns[position].add(literals)
        self._waiting, self._waiting_size = [], 0


@cache
def _patterns(dialect: Dialect) -> tuple[re.Pattern[str], re.Pattern[str]]:
    def string(level: int) -> str:
        return dialect.string.replace("tag", f"tag{level}")

    nested = "(?!)"
    for level in range(1, 7):
        inside = rf"""(?:[^'"$()]++|{string(level)}|["$]|{nested})*+"""
        value = rf"""(?:[^'"$(),\[]++|{string(level)}|\[[^\]]*+\]|["$\[]|{nested})++"""
        nested = rf"\({inside}\)"
    return (
        re.compile(rf"(?:[\s,]++|{dialect.comment})*+(?:ROW\s*)?\((?P<row>{inside})\)"),
        re.compile(rf"\s*+(?P<value>{value})"),
    )
