"""Reads what a column's type spells in its own way: dates, bytes, JSON, arrays and points.

Numbers, flags and ids are left as they come. `records.fitting` converts those to the field's type.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import UTC, datetime, tzinfo
from decimal import Decimal
from string import whitespace
from struct import error as StructError
from struct import unpack_from
from types import NoneType
from typing import Any
from uuid import UUID

from designer import limits
from designer.design.fields import Field
from designer.design.values import NUMBER_TYPES
from designer.importers.draft import Data
from designer.importers.sql.catalog import Column
from designer.importers.sql.dates import UnclearDate, read_date
from designer.importers.sql.dialects import MYSQL, ORACLE, POSTGRESQL, SQLSERVER
from designer.importers.sql.keeping import UNSTATED_TYPE
from designer.importers.sql.literals import Unevaluated
from designer.importers.sql.types import is_zero_date
from designer.moving.load.sql.source import Conventions
from designer.records.data import ABSENT
from designer.records.fitting import Unfit, json_value

Read = Callable[[Any], Any]
_JSON_TYPES = ("json", "jsonb", "longtext")
_PADDED_TYPES = ("char", "character", "bpchar")
_SHAPE_TYPES = (
    "geometry", "polygon", "linestring", "multipolygon", "multipoint", "multilinestring",
    "geometrycollection",
)  # fmt: skip
_QUOTED = r'"((?:[^"\\]|\\.)*+)"'
# By what separates the items, which is a semicolon for boxes.
_IN_ARRAY = {
    mark: re.compile(rf"\s*+(?:([{{}}{mark}])|{_QUOTED}|([^{{}}{mark}\"]++))", re.S | re.A)
    for mark in ",;"
}
_IN_HSTORE = re.compile(rf"\s*{_QUOTED}\s*=>\s*(?:{_QUOTED}|NULL)\s*(?:,|\Z)", re.S)
_IN_RECORD = re.compile(r'[(,](?:"((?:[^"\\]|\\.|"")*+)"|([^,()"]*+))', re.S)
_POINT = re.compile(r"(?:SRID=\d+;)?(?:POINT)?\s*\(\s*([^\s,]+)[\s,]+([^\s,)]+)\s*\)", re.I)
_MONEY = re.compile(r"-?\$-?[\d,]+\.\d+")
_HAS_SRID = 0x20000000
_FAILURES = (
    ValueError,
    TypeError,
    LookupError,
    ArithmeticError,
    RecursionError,
    AttributeError,
    StructError,
)


def values_of(
    cells: Sequence[Any], column: Column, field: Field | None, how: Conventions
) -> tuple[Sequence[Any], dict[int, str]]:
    """The values, and by position why a cell could not be read. Such a cell stays as it is."""
    kinds = set(map(type, cells))
    value = column.value
    if column.is_of_unknown_type and field is not None:
        value = field.model_dump(exclude_defaults=True)
    read = _reader(value, column, field, how)
    if read is None and Unevaluated not in kinds:
        return cells, {}
    if value["type"] == "date" and kinds <= {str, NoneType} and read is not None:
        with suppress(ValueError):
            return _iso_dates(cells, _zone(column, how)), {}
    values, faults = list(cells), {}
    for position, cell in enumerate(cells):
        if isinstance(cell, Unevaluated):
            faults[position] = "is an expression that only the database could work out"
        elif read is not None and cell is not None and cell is not ABSENT:
            try:
                values[position] = read(cell)
            except Unfit as fault:
                faults[position] = str(fault)
            except _FAILURES:
                faults[position] = f"cannot be read as {column.type_name or value['type']}"
    return values, faults


def keys_of(cells: Sequence[Any], column: Column, how: Conventions) -> Sequence[Any]:
    """In a form that is equal for two spellings of one value of that column."""
    kind, kinds = column.value["type"], set(map(type, cells)) - {NoneType}
    if kind in NUMBER_TYPES or column.is_of_unknown_type:
        if kinds <= {int}:
            return cells
        if kinds == {str} and kind in NUMBER_TYPES:
            with suppress(ValueError):
                return [None if cell is None else int(cell) for cell in cells]
    values, _ = values_of(cells, column, None, how)
    normal: Read | None = _NORMAL_FORMS.get(kind)
    if kind in NUMBER_TYPES:
        normal = _exact
    elif column.is_of_unknown_type:
        normal = _whole_if_plain
    if normal is None or (kind == "string" and kinds <= {str}):
        return values
    return [_or_same(normal, value) for value in values]


def as_compared(keys: Sequence[Any], column: Column, how: Conventions) -> Sequence[Any]:
    """PostgreSQL ignores the case of a citext, and the blanks that fill up a char(n)."""
    if how.dialect is POSTGRESQL and _type_name(column) == "citext":
        return [_or_same(lambda key: str(key).lower(), key) for key in keys]
    if how.dialect is POSTGRESQL and _type_name(column) in _PADDED_TYPES:
        return [_or_same(lambda key: str(key).rstrip(" "), key) for key in keys]
    return keys


def _or_same(read: Read, value: Any) -> Any:
    if value is None or value is ABSENT or isinstance(value, Unevaluated):
        return str(value) if isinstance(value, Unevaluated) else None
    try:
        return read(value)
    except _FAILURES:
        return value


def _exact(value: Any) -> Decimal:
    return Decimal(str(value))


def _flag(value: Any) -> int:
    """A tinyint(1) may hold other numbers too."""
    text = str(value).lower()
    return 1 if text in ("t", "true") else 0 if text in ("f", "false") else int(text)


def _whole_if_plain(value: Any) -> Any:
    return int(value) if str(int(value)) == value else value


_NORMAL_FORMS: dict[str, Read] = {"uuid": UUID, "string": str, "bool": _flag}


def _reader(value: Data, column: Column, field: Field | None, how: Conventions) -> Read | None:
    kind, name = value["type"], _type_name(column)
    if field is not None and field.type == "string" and kind not in ("binary", "string"):
        return None
    if kind == "any" and name == UNSTATED_TYPE and field is not None:
        return _of_unstated_type
    if kind == "date" or (kind == "string" and field is not None and field.type == "date"):
        zone = _zone(column, how)
        takes_null = field is not None and (field.nullable or not field.required)
        return lambda cell: None if takes_null and is_zero_date(cell) else _date(cell, zone, how)
    if kind == "binary" or (how.dialect is MYSQL and kind == "any" and name in _SHAPE_TYPES):
        return lambda cell: _bytes(cell, name, how)
    if kind == "bool":
        return lambda cell: ord(cell) if cell in ("\0", "\1", b"\0", b"\1") else cell
    if kind == "decimal" and name == "money":
        return _money
    if kind == "vector" or name in ("vector", "halfvec") or (kind == "any" and name in _JSON_TYPES):
        return lambda cell: json_value(cell) if isinstance(cell, str) else cell
    if kind == "array" and name == "set":
        return lambda cell: cell.split(",") if cell else []
    if kind == "array":
        each = _reader(value.get("items") or {"type": "string"}, column, None, how)
        mark = ";" if name == "box" else ","
        return lambda cell: _each(_array(cell, mark) if isinstance(cell, str) else cell, each)
    if kind == "object" and value.get("fields"):
        return lambda cell: _record(cell, value["fields"], column, how)
    return {"map": _hstore, "geoPoint": _point}.get(kind) if isinstance(kind, str) else None


def _type_name(column: Column) -> str:
    """A domain's values are written as those of the type that it is made from."""
    for _ in range(limits.FIELD_NESTING):
        if column.declared_type and column.declared_type.column.type_name:
            column = column.declared_type.column
    return column.type_name


def _of_unstated_type(cell: Any) -> Any:
    if isinstance(cell, str):
        raise Unfit("could be JSON or text, so give the file that defines its table too")
    return cell


def _zone(column: Column, how: Conventions) -> tzinfo:
    """A day is the same everywhere, so it is midnight in UTC. Oracle's DATE has a time, though."""
    if _type_name(column) == "date" and how.dialect is not ORACLE:
        return UTC
    has_zone = _type_name(column) == ("timestamp" if how.dialect is MYSQL else "timestamptz")
    return (has_zone and how.session_zone) or how.zone


def _iso_dates(cells: Sequence[Any], zone: tzinfo) -> list[datetime | None]:
    read, join = datetime.fromisoformat, datetime.combine
    dates = [cell if cell is None else read(cell) for cell in cells]
    return [d if d is None or d.tzinfo else join(d, d.time(), zone) for d in dates]


def _date(cell: Any, zone: tzinfo, how: Conventions) -> datetime:
    if isinstance(cell, int | float):
        raise Unfit("is a number, which could count seconds, milliseconds or days")
    if not isinstance(cell, datetime):
        if is_zero_date(cell):
            raise Unfit("is MySQL's zero date, which loads as null once the field is nullable")
        if cell.lower().lstrip("+-") == "infinity":
            raise Unfit("is infinity, which no date can hold")
        try:
            cell = read_date(cell, how.date_order, short_years=how.dialect is SQLSERVER)
        except UnclearDate:
            raise Unfit("is a date that could mean more than one day") from None
    moment: datetime = cell
    return moment if moment.tzinfo else moment.replace(tzinfo=zone)


def _bytes(cell: Any, type_name: str, how: Conventions) -> Any:
    if isinstance(cell, int) and type_name == "bit":
        return cell.to_bytes(max(1, (cell.bit_length() + 7) // 8))
    if not isinstance(cell, str):
        return cell
    if how.dialect is not POSTGRESQL:
        is_hex = how.dialect is ORACLE
        return bytes.fromhex(cell) if is_hex else cell.encode(how.codec, "surrogateescape")
    if type_name == "bit":
        return int(cell or "0", 2).to_bytes((len(cell) + 7) // 8)
    if cell.startswith("\\x"):
        return bytes.fromhex(cell[2:])
    return re.sub(
        rb"\\(\\|[0-3][0-7]{2})",
        lambda found: b"\\" if found[1] == b"\\" else bytes([int(found[1], 8)]),
        cell.encode(errors="surrogateescape"),
    )


def _money(cell: Any) -> Any:
    """Other locales' spellings stay as they are, and so are refused rather than misread."""
    is_dollars = isinstance(cell, str) and _MONEY.fullmatch(cell)
    return re.sub("[$,]", "", cell) if is_dollars else cell


def _unquoted(text: str) -> str:
    return re.sub(r'(?s)\\(.)|"(")', lambda found: found[1] or found[2], text)


def _array(text: str, separator: str) -> Any:
    """'{1,"a b",NULL}' → ["1", "a b", None]."""
    levels: list[list[Any]] = [[]]
    at = text.index("{")
    while found := _IN_ARRAY[separator].match(text, at):
        mark, in_quotes, bare = found.groups()
        at = found.end()
        if mark == "{":
            levels.append([])
        elif mark == "}":
            closed = levels.pop()
            levels[-1].append(closed)
        elif mark is None:
            bare = bare and bare.rstrip(whitespace)
            word = None if bare is None or bare.upper() == "NULL" else bare
            levels[-1].append(word if in_quotes is None else _unquoted(in_quotes))
    [[whole]] = levels
    if text[at:].strip():
        raise ValueError(text)
    return whole


def _each(items: list[Any], read: Read | None) -> list[Any]:
    if read is None:
        return items
    return [
        _each(item, read) if isinstance(item, list) else item if item is None else read(item)
        for item in items
    ]


def _hstore(text: str) -> dict[str, str | None]:
    pairs, at = {}, 0
    while found := _IN_HSTORE.match(text, at):
        pairs[_unquoted(found[1])] = None if found[2] is None else _unquoted(found[2])
        at = found.end()
    if text[at:].strip():
        raise ValueError(text)
    return pairs


def _record(text: str, members: Sequence[Data], column: Column, how: Conventions) -> Data:
    parts = (
        _unquoted(m[1]) if m[1] is not None else m[2] or None for m in _IN_RECORD.finditer(text)
    )
    record = {}
    for member, part in zip(members, parts, strict=True):
        read = _reader(member, column, None, how)
        record[member["name"]] = read(part) if read and part is not None else part
    return record


def _point(cell: Any) -> dict[str, Any]:
    """From text, from PostGIS's hexadecimal, or from MySQL's bytes, which start with an SRID."""
    if isinstance(cell, str) and (found := _POINT.fullmatch(cell.strip())):
        return {"type": "Point", "coordinates": [float(found[1]), float(found[2])]}
    if isinstance(cell, str) and not cell.isalnum():
        cell = cell.encode(errors="surrogateescape")
    raw = bytes.fromhex(cell) if isinstance(cell, str) else cell[4:]
    order = "<" if raw[0] else ">"
    [kind] = unpack_from(f"{order}I", raw, 1)
    if kind & ~_HAS_SRID != 1:
        raise ValueError(kind)
    coordinates = unpack_from(f"{order}dd", raw, 9 if kind & _HAS_SRID else 5)
    return {"type": "Point", "coordinates": list(coordinates)}
