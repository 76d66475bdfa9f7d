"""Reads a saved table of statement statistics, as the usual clients write one."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from designer import limits
from designer.errors import InputError

# What PostgreSQL, MySQL's performance_schema and its sys views call each column.
_COLUMNS = {
    "text": ("digest_text", "query"),
    "calls": ("calls", "count_star", "exec_count"),
    "rows": ("rows", "sum_rows_sent", "rows_sent"),
    "changed": ("sum_rows_affected", "rows_affected"),
    "database": ("datname", "schema_name", "db", "dbid"),
    "seconds": ("seconds",),
    "start": ("stats_reset", "first_seen", "stats_since"),
    "end": ("now", "last_seen"),
    "evictions": ("dealloc",),
}
_DELIMITERS = ",;\t|"
_LINES_BEFORE_HEADER = 20
_NULLS = frozenset({"", "null", "[null]", "\\n"})
_GROUPED = re.compile(r"\d{1,3}(?:[.,'’\s]\d{3})+")
# The mysql client quotes nothing, and writes these instead.
_ESCAPES = {"\\n": "\n", "\\t": "\t", "\\\\": "\\", "\\0": ""}


class Statement(NamedTuple):
    """`rows`: returned or changed by all its calls, if the file says."""

    text: str
    calls: float
    rows: float | None
    database: str


@dataclass
class Statistics:
    """`seconds` are stated by the file; the `span` is only from its first to its last call."""

    is_mysql: bool
    statements: list[Statement]
    seconds: float | None
    span: float | None
    has_evictions: bool
    is_cut: bool


class _Header(NamedTuple):
    line: int
    delimiter: str
    names: list[str]

    def place(self, meaning: str) -> int | None:
        return next((self.names.index(n) for n in _COLUMNS[meaning] if n in self.names), None)


def _lines(text: str) -> Iterator[str]:
    return iter(io.StringIO(text, newline=None))


def _header(text: str) -> _Header | None:
    for number, line in zip(range(1, _LINES_BEFORE_HEADER), _lines(text), strict=False):
        for delimiter in _DELIMITERS:
            names = [name.strip().strip("\"'`").lower() for name in line.split(delimiter)]
            header = _Header(number, delimiter, names)
            # Not a query that lists these columns, nor a line of JSON.
            is_plain = all(re.fullmatch(r"[\w ()?%./-]*", name) for name in names)
            is_ours = header.place("text") is not None and header.place("calls") is not None
            if is_ours and is_plain and not names[0].startswith("select "):
                return header
    return None


def is_statistics(head: str) -> bool:
    return _header(head) is not None


def read_table(name: str, text: str) -> Statistics:
    header = _header(text)
    assert header is not None
    if header.delimiter == "|":
        raise InputError(
            f"{name} is laid out for a screen, where a statement may run over several lines. "
            "Save it as CSV: with “psql --csv”, or “mysql --batch”."
        )
    places = {meaning: header.place(meaning) for meaning in _COLUMNS}
    rows, is_cut = _rows(name, text, header)
    records = [
        (line, {key: _cell(cells, place) for key, place in places.items()}) for line, cells in rows
    ]
    statements = [_statement(name, line, record) for line, record in records]
    if statements[2:] and _is_total(statements[-1], statements[:-1]):
        del statements[-1], records[-1]
    starts, ends = (_moments(record[key] for _, record in records) for key in ("start", "end"))
    span = (max(ends) - min(starts)).total_seconds() if starts and ends else None
    stated = max((_seconds(name, line, record["seconds"]) for line, record in records), default=0)
    return Statistics(
        is_mysql="calls" not in header.names,
        statements=statements,
        seconds=stated or (span if "now" in header.names and span and span > 0 else None),
        span=span if span and span >= 1 else None,
        has_evictions=any(record["evictions"] not in ("", "0") for _, record in records),
        is_cut=is_cut,
    )


def _is_total(last: Statement, others: list[Statement]) -> bool:
    """The row that a spreadsheet adds below a table."""
    return " " not in last.text and last.calls == sum(one.calls for one in others)


def _cell(cells: list[str], place: int | None) -> str:
    text = "" if place is None else cells[place].strip()
    return "" if text.lower() in _NULLS else text


def _rows(name: str, text: str, header: _Header) -> tuple[list[tuple[int, list[str]]], bool]:
    """By the first way of quoting that gives every row the header's width.

    Also whether the file ends in the middle of a row.
    """
    csv.field_size_limit(max(csv.field_size_limit(), limits.IMPORT_PIECE_CHARACTERS))
    width, faults = len(header.names), []
    for rows in _readings(text, header):
        odd = [line for line, cells in rows if len(cells) < width or any(cells[width:])]
        if not odd or (odd == [rows[-1][0]] and len(rows[-1][1]) < width):
            return [row for row in rows if row[0] not in odd], bool(odd)
        faults.append(odd[0])
    raise InputError(
        f"{name}, line {max(faults):,}: this row does not have the header’s {width} columns. "
        "Save the table again as CSV, with its text in quotes."
    )


def _readings(text: str, header: _Header) -> Iterator[list[tuple[int, list[str]]]]:
    body = list(_lines(text))[header.line - 1 :]
    if header.delimiter == "\t":
        split = [line.rstrip("\n").split("\t") for line in body]
        if not any(cell.startswith('"') for cells in split for cell in cells):
            unescaped = ([_unescaped(cell) for cell in cells] for cells in split)
            yield _data(enumerate(unescaped, header.line), header)
    for escape in (None, "\\"):
        reader = csv.reader(
            body, delimiter=header.delimiter, escapechar=escape, skipinitialspace=True
        )
        numbered, line = [], header.line
        try:
            for cells in reader:
                numbered.append((line, cells))
                line = header.line + reader.line_num
        except csv.Error:
            numbered.append((line, ["?"] * (len(header.names) + 1)))
        yield _data(numbered, header)


def _unescaped(cell: str) -> str:
    return re.sub(r"\\[nt0\\]", lambda found: _ESCAPES[found[0]], cell)


def _data(rows: Iterable[tuple[int, list[str]]], header: _Header) -> list[tuple[int, list[str]]]:
    """Without empty rows, a repeated header, and psql's "(12 rows)"."""
    return [
        (line, cells)
        for line, cells in list(rows)[1:]
        if not re.fullmatch(r"\s*(\(\d+ \w+\)\s*)?", "".join(cells))
        and [cell.strip().lower() for cell in cells] != header.names
    ]


def _statement(name: str, line: int, record: dict[str, str]) -> Statement:
    calls = _count(name, line, "calls", record["calls"])
    rows = [_count(name, line, "rows", record[key]) for key in ("rows", "changed") if record[key]]
    return Statement(record["text"], calls, max(rows, default=None), record["database"])


def _count(name: str, line: int, noun: str, text: str) -> float:
    """A count is whole, so "1,234" and "1.234" both have their thousands marked."""
    plain = re.sub(r"\D", "", text) if _GROUPED.fullmatch(text) else text.replace(",", ".")
    if not re.fullmatch(r"\d{1,20}(\.\d+)?([eE]\+?\d{1,2})?", plain):
        raise InputError(f"{name}, line {line:,}: the number of {noun} is not a number.")
    return float(plain)


def _seconds(name: str, line: int, text: str) -> float:
    """PostgreSQL gives them a fraction, which a spreadsheet may write as "1.200,5"."""
    if re.fullmatch(r"\d{1,12}\.\d+", text):
        return float(text)
    parts = re.fullmatch(r"(.+)([.,])(\d+)", text)
    if parts and _GROUPED.fullmatch(parts[1]) and parts[2] not in parts[1]:
        return _count(name, line, "seconds", parts[1]) + float(f"0.{parts[3]}")
    return _count(name, line, "seconds", text or "0")


def _moments(texts: Iterable[str]) -> list[datetime]:
    """None at all if one cannot be read, as after a spreadsheet has rewritten them."""
    try:
        found = [datetime.fromisoformat(re.sub(r" (?=[+-]\d)", "", one)) for one in texts if one]
    except ValueError:
        return []
    return [moment if moment.tzinfo else moment.replace(tzinfo=UTC) for moment in found]
