"""How a field's values are kept in a column of SQLite, so that they come back exactly."""

import pickle
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from decimal import MAX_EMAX, MAX_PREC, MIN_EMIN, Context, Decimal
from functools import partial
from math import isnan
from types import NoneType
from typing import Any
from uuid import UUID

from bson import ObjectId

from designer.design.fields import Field
from designer.records.data import ABSENT
from designer.records.fitting import PYTHON_TYPES
from designer.records.ordering import sort_bytes, sorted_by

_EPOCH, _TICK = datetime(1970, 1, 1, tzinfo=UTC), timedelta(microseconds=1)
_Codec = Callable[[Any], Any] | None
# To a cell and back; None where SQLite has the type. Any other value is pickled into a blob.
_CODECS: dict[type, tuple[_Codec, _Codec]] = {
    int: (None, None),
    float: (None, None),
    str: (None, None),
    bool: (None, bool),
    Decimal: (str, Decimal),
    datetime: (lambda moment: (moment - _EPOCH) // _TICK, lambda ticks: _EPOCH + ticks * _TICK),
    UUID: (str, UUID),
    ObjectId: (str, ObjectId),
}
_ABSENT_CELL = b""
_EXACT = Context(MAX_PREC, Emin=MIN_EMIN, Emax=MAX_EMAX)
# From this many bytes in one cell, a column is fetched only when it is asked for.
_WIDE = 2_000


class Column:
    """`widest` is the length of its longest text or blob."""

    def __init__(self, name: str, field: Field) -> None:
        self.name, self.field, self.widest = name, field, 0
        kind = None if field.types[1:] or field.shape else PYTHON_TYPES.get(field.types[0])
        self._kind = kind if kind in _CODECS else None
        self._write, self._read = _CODECS.get(kind or NoneType, (None, None))

    @property
    def is_wide(self) -> bool:
        return self.widest >= _WIDE

    def cells(self, values: Sequence[Any]) -> Sequence[Any]:
        kinds = set(map(type, values)) - {NoneType}
        # SQLite would keep NaN as null.
        if kinds != {self._kind} or (self._kind is float and any(map(isnan, filter(None, values)))):
            cells: Sequence[Any] = list(map(self._cell, values))
            sized = [cell for cell in cells if isinstance(cell, str | bytes)]
        else:
            cells = _mapped(self._write, values)
            sized = list(filter(None, cells)) if self._kind is str else []
        self.widest = max(self.widest, max(map(len, sized), default=0))
        return cells

    def _cell(self, value: Any) -> Any:
        if value is None or value is ABSENT:
            return None if value is None else _ABSENT_CELL
        if type(value) is not self._kind or value != value:
            return pickle.dumps(value)
        return self._write(value) if self._write else value

    def values(self, cells: Sequence[Any]) -> list[Any]:
        if bytes in set(map(type, cells)):
            return list(map(self.value, cells))
        return _mapped(self._read, cells)

    def value(self, cell: Any) -> Any:
        if type(cell) is bytes:
            return pickle.loads(cell) if cell else ABSENT
        return self._read(cell) if self._read and cell is not None else cell

    def sorted_as(self, table: str) -> str:
        """SQL that sorts and compares as the values do. Null and missing are both NULL."""
        cell = f"nullif({table}.{self.name}, x'')"
        if self._kind is Decimal:
            return f"decimal_order({cell})"
        return cell if self._kind else f"pickled_order({cell})"

    def ordered_as(self, table: str, *, descending: bool) -> str:
        """The same for a subset's order, in which an array goes by its lowest or highest."""
        if self._kind:
            return self.sorted_as(table)
        return f"{'highest' if descending else 'lowest'}_order(nullif({table}.{self.name}, x''))"

    def member_as(self, table: str, path: Sequence[str]) -> str:
        """`sorted_as` for what an object holds at that path."""
        return f"member_order({table}.{self.name}, x'{pickle.dumps(path).hex()}')"

    def compared_as(self, table: str) -> str:
        """SQL that is equal for the same value. Two pickles of one may differ."""
        return f"{table}.{self.name}" if self._kind else self.sorted_as(table)


def _mapped(convert: _Codec, values: Sequence[Any]) -> list[Any]:
    if convert is None:
        return list(values)
    return [None if value is None else convert(value) for value in values]


def _pickled_order(cell: bytes | None) -> bytes | None:
    return None if cell is None else sort_bytes(pickle.loads(cell))


def _member_order(cell: bytes | None, path: bytes) -> bytes | None:
    value = pickle.loads(cell) if cell else None
    for name in pickle.loads(path):
        value = value.get(name) if isinstance(value, dict) else None
    return None if value is None else sort_bytes(value)


def _element_order(cell: bytes | None, *, descending: bool) -> bytes | None:
    value = None if cell is None else sorted_by(pickle.loads(cell), descending=descending)
    return None if value is None else sort_bytes(value)


def _decimal_order(cell: Any) -> bytes | None:
    return sort_bytes(Decimal(cell)) if isinstance(cell, str) else _pickled_order(cell)


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "pickled_order": _pickled_order,
    "member_order": _member_order,
    "lowest_order": partial(_element_order, descending=False),
    "highest_order": partial(_element_order, descending=True),
    "decimal_order": _decimal_order,
    "folded": lambda key: key.rstrip(" ").casefold() if isinstance(key, str) else key,
}


def key_cells(keys: Sequence[Any]) -> Sequence[Any]:
    """What links find a record by, as cells that are equal when the keys are, and can be read."""
    kinds = set(map(type, keys)) - {NoneType}
    if kinds == {int}:
        numbers = [0, *filter(None, keys)]
        if min(numbers) >= -(2**63) and max(numbers) < 2**63:
            return keys
    return list(map(_key_cell, keys))


def _key_cell(key: Any) -> Any:
    if key is None or key is ABSENT:
        return None
    if isinstance(key, str):
        return key if key.isascii() else key.encode(errors="backslashreplace").decode()
    if isinstance(key, dict | tuple | list):
        parts = tuple(map(_key_cell, key.values() if isinstance(key, dict) else key))
        return None if None in parts else repr(parts)
    if isinstance(key, int | float | Decimal):
        number = Decimal(repr(key) if isinstance(key, float) else key)
        if number.is_finite() and -(2**63) <= number < 2**63 and number == int(number):
            return int(number)
        return str(number.normalize(_EXACT)) if number.is_finite() else str(number)
    if isinstance(key, datetime) and key.tzinfo:
        return key.astimezone(UTC).isoformat()
    return key.hex() if isinstance(key, bytes) else str(key)
