"""Groups and totals. The SDK has no GROUP BY, and the database adds numbers as doubles."""

from collections.abc import Callable, Iterable
from decimal import Context, Decimal
from typing import Any, NamedTuple

from designer.targets.cosmos.queries.runtime.values import _get, _number, _rank, _text, _values


class _Group(NamedTuple):
    shared: dict[str, Any]
    records: list[Any]


def _groups(
    records: Iterable[Any], shared_by: Callable[[Any], dict[str, Any]], *decimals: str
) -> list[_Group]:
    """`decimals`: the names of values that are equal however they are spelt, as 1.5 and 1.50."""
    groups: dict[tuple[Any, ...], _Group] = {}
    for record in records:
        shared = shared_by(record)
        values = (_number(value) if name in decimals else value for name, value in shared.items())
        same = tuple(repr(value) if isinstance(value, dict) else value for value in values)
        groups.setdefault(same, _Group(shared, [])).records.append(record)
    return list(groups.values())


def _period(date: str | None, unit: str) -> str | None:
    """The start of a stored date's hour, day, month or year."""
    kept = {"year": 4, "month": 7, "day": 10, "hour": 13}[unit]
    return None if date is None else date[:kept] + "0000-01-01T00:00:00.0000000Z"[kept:]


def _held_by(holders: Iterable[Any], name: str, *path: str) -> dict[Any, Any]:
    """For each id at the path, what its holder has under `name`."""
    return {held: holder[name] for holder in holders for held in _values(holder, *path)}


def _known(values: Iterable[Any]) -> list[Any]:
    return [value for value in values if value is not None]


def _sum(values: list[Any], kind: str) -> Any:
    """That of decimals or of longs is exact, and so is text."""
    if kind == "decimal":
        total, context = Decimal(0), Context(prec=34)
        for value in values:
            total = context.add(total, Decimal(str(value)))
        return _text(total)
    if kind == "double":
        return sum(map(float, values), 0.0)
    whole = sum(map(int, values))
    return _text(whole) if kind == "long" else whole


def _gain(new: Any, old: Any, kind: str) -> Any:
    """What a stored sum gains when a value changes. None counts as 0."""
    added, taken = (Decimal(str(value or 0)) for value in (new, old))
    if not added.is_finite():
        raise ValueError("NaN or an infinity could never be taken out of a stored sum again.")
    return _sum([added, taken.copy_negate()], kind)


def _resummed(stored: Any, values: list[Any], kind: str) -> Any:
    """Their sum. One that is stored stays, if it differs only in its spelling or its rounding."""
    total = _sum(values, kind)
    if kind == "double" and stored is not None:
        return stored if abs(stored - total) <= 1e-12 * sum(map(abs, values)) else total
    return stored if _number(stored) == _number(total) else total


def _avg(values: list[Any], kind: str) -> Any:
    return _mean(_sum(values, kind), len(values), kind)


def _mean(total: Any, count: int, kind: str) -> Any:
    if count == 0:
        return None
    if kind == "decimal":
        return _text(Context(prec=34).divide(Decimal(total), count))
    return (int(total) if kind == "long" else total) / count


def _extreme(pick: Callable[..., Any], values: list[Any], as_number: bool = False) -> Any:
    return pick(values, key=_number if as_number else None, default=None)


def _in_turn(rows: list[Any], *keys: tuple[list[str], bool, bool]) -> list[Any]:
    """Sorted. Each key: a path, whether it holds a number as text, and whether it descends."""
    for path, is_number, descending in reversed(keys):
        values = (_get(row, *path) for row in rows)
        ranks = [_rank(_number(value) if is_number else value) for value in values]
        order = sorted(range(len(rows)), key=ranks.__getitem__, reverse=descending)
        rows = [rows[at] for at in order]
    return rows
