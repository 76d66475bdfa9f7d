"""What the rows say about each table and column."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from designer.design.fields import INTEGER_RANGES
from designer.importers.report import Report
from designer.importers.sql.catalog import Column, SqlCatalog, Table
from designer.importers.sql.loading import Load, Loader
from designer.importers.sql.rows import NULL, STAND_INS, UNSTATED, ColumnValues
from designer.importers.sql.types import is_more_than_a_flag, is_zero_date

_PLAIN = re.compile(r"[Nn]?'([\w-]*)'(?:::\w+)?|\"([\w-]*)\"|([\w-]*)")


@dataclass
class Sample:
    """A column's values. Each part comes with the number of rows that one of its own stands for."""

    parts: list[tuple[ColumnValues, float]] = field(default_factory=list)

    def total(self, figure: Callable[[ColumnValues], float]) -> float:
        return sum(figure(values) * weight for values, weight in self.parts)

    @property
    def frequent(self) -> Counter[str]:
        """The commonest values, the same however they are quoted."""
        counts: Counter[str] = Counter()
        for values, _ in self.parts:
            for literal, times in values.frequent.items():
                counts[_plain(literal)] += times
        return counts

    @property
    def is_complete(self) -> bool:
        """Whether `frequent` holds every value, each in a form that can be compared."""
        return all(
            values.is_complete and weight == 1 and not values.unstated
            for values, weight in self.parts
        ) and all(map(_PLAIN.fullmatch, self.frequent))

    def share_with_a_value(self, but_not: set[str]) -> float | None:
        def filled(values: ColumnValues) -> int:
            others = sum(n for literal, n in values.frequent.items() if _plain(literal) in but_not)
            return values.present + values.unstated - others

        rows = self.total(lambda values: values.present + values.unstated + values.missing)
        return self.total(filled) / rows if rows else None


def _plain(literal: str) -> str:
    found = _PLAIN.fullmatch(literal)
    text = found[found.lastindex or 0].casefold() if found else literal
    return text.lstrip("0") or "0" if text.isdecimal() else text


@dataclass
class Contents:
    count: int = 0
    samples: defaultdict[Column, Sample] = field(default_factory=lambda: defaultdict(Sample))


class KeyMatch(NamedTuple):
    """How a column's values meet a parent's: the share of rows that have one, the most rows with
    the same one, and the values that match no parent."""

    share: float | None
    most: int | None
    strays: set[str]


def match(child: Sample, parent: Sample, is_declared: bool) -> KeyMatch:
    """A database holds a declared key to its word, unless it was told not to look."""
    values, known = child.frequent, parent.frequent
    if known and parent.is_complete and not is_declared:
        strays = {value for value in values if value not in known and _PLAIN.fullmatch(value)}
    elif not is_declared or {weight for _, weight in parent.parts} == {1}:
        strays = {value for value in values if value in STAND_INS and value not in known}
    else:
        strays = set()
    most = max((times for value, times in values.items() if value not in strays), default=None)
    return KeyMatch(child.share_with_a_value(strays), most, strays)


def contents_of(
    catalog: SqlCatalog, loader: Loader, report: Report
) -> defaultdict[Table, Contents]:
    found: defaultdict[Table, Contents] = defaultdict(Contents)
    for table in catalog.tables:
        for load in loader.loads[table].values():
            _add(found[table.whole], table, load)
    for table in catalog.tables:
        for column in table.columns.values():
            if column.loose_bool and column.value["type"] == "bool":
                _settle_flag(table, column, found[table].samples[column], report)
            elif column.value["type"] == "long":
                _settle_long(table, column, found[table].samples[column], report)
            elif column.value["type"] == "date" and column.not_null:
                _settle_date(table, column, found[table].samples[column], report)
    return found


def _add(contents: Contents, table: Table, load: Load) -> None:
    rows, columns = load.rows, load.columns
    rows.measure()
    if not rows.count:
        return
    contents.count += rows.count
    if len(rows.columns) < len(columns):  # SQLite's .dump leaves generated columns out
        columns = [column for column in columns if not (column and column.generated)]
    stated = dict(zip(columns, rows.columns, strict=False))
    for column, default in load.defaults.items():
        whole = column if table.partition_of is None else table.whole.column(column.name)
        if whole is None:
            continue
        parts, by_default = contents.samples[whole].parts, rows.count
        if values := stated.get(column):
            weight = rows.count / rows.measured
            by_default = round(values.unstated * weight)
            parts.append((values.without_unstated(), weight))
        if by_default:
            # A later statement may have filled the column and made it required.
            filled = ColumnValues()
            filled.add({UNSTATED if whole.not_null and default == NULL else default: by_default})
            parts.append((filled, 1))


def _settle_flag(table: Table, column: Column, sample: Sample, report: Report) -> None:
    """MySQL's BOOLEAN is tinyint(1), but not every tinyint(1) is a boolean."""
    subject = f"{table.name}.{column.name}"
    if any(map(is_more_than_a_flag, [column.default, *sample.frequent])):
        column.value = {"type": "int"}
        text = f"{subject} holds other numbers than 0 and 1, so it is an int."
        report.note("guessed", "Numbers declared like booleans", column.place, text)
    elif column.type_name == "tinyint" and not sample.frequent:
        topic = "tinyint(1) taken as true or false, with no rows to tell"
        report.note("guessed", topic, column.place, subject)


def _settle_long(table: Table, column: Column, sample: Sample, report: Report) -> None:
    """MySQL's BIGINT UNSIGNED goes twice as far as a long."""
    _, most = INTEGER_RANGES["long"]
    literals = (one for values, _ in sample.parts for one in values.frequent)
    if any(one.isdecimal() and int(one) > most for one in literals):
        column.value = column.value | {"type": "decimal"}
        text = f"{table.name}.{column.name} holds numbers past a long, so it is a decimal."
        report.note("guessed", "Numbers too large for a long", column.place, text)


def _settle_date(table: Table, column: Column, sample: Sample, report: Report) -> None:
    literals = (one.strip("'") for values, _ in sample.parts for one in values.frequent)
    if any(map(is_zero_date, literals)):
        column.has_zero_dates = True
        text = f"{table.name}.{column.name} holds zero dates, so it may be null."
        report.note("guessed", "Dates that stand for none", column.place, text)
