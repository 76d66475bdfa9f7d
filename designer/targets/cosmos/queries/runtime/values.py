"""From callers' values to stored JSON, and back."""

import re
from base64 import b64encode
from collections.abc import Callable, Iterable, Mapping
from copy import deepcopy
from datetime import UTC, datetime
from decimal import Decimal, localcontext
from typing import Any
from uuid import NAMESPACE_OID, UUID, uuid4, uuid5

# In a write None leaves a property out, and this stores a null.
_NULL = object()


def _or_null(value: Any, needed: bool = True) -> Any:
    return _NULL if value is None and needed else value


def _or(value: Any, otherwise: Any) -> Any:
    return otherwise if value is None else value


def _present(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: None if v is _NULL else v for name, v in values.items() if v is not None}


def _given(**values: Any) -> None:
    for name, value in values.items():
        if value is None:
            raise ValueError(f"{name} cannot be None.")


def _check(record: Any, required: Iterable[str] = (), optional: Iterable[str] = ()) -> None:
    """Cosmos DB has no validator to notice a misspelt or forgotten key."""
    if unknown := set(record).difference(required, optional):
        raise ValueError(f"Unknown keys: {', '.join(sorted(unknown))}.")
    if missing := [name for name in required if record.get(name) is None]:
        raise ValueError(f"Missing values: {', '.join(missing)}.")


def _with_defaults(given: Any, defaults: Iterable[Any]) -> Any:
    """Each is a path and a value, then perhaps the field and the value that mark its subtype."""
    given = deepcopy(dict(given))
    for (*path, name), value, *subtype in defaults:
        if not subtype or given.get(subtype[0]) == subtype[1]:
            for holder in _values(given, *path):
                if isinstance(holder, dict):
                    holder.setdefault(name, deepcopy(value))
    return given


def _not_cleared(changes: Mapping[str, Any], required: Iterable[str]) -> None:
    if cleared := [name for name in required if name in changes and changes[name] is None]:
        raise ValueError(f"Cannot be None: {', '.join(cleared)}.")


def _only(
    changes: Mapping[str, Any], values: Mapping[str, Any], renamed: Mapping[str, str] | None = None
) -> dict[str, Any]:
    """The values of the fields that the caller named, under their stored names."""
    return {(renamed or {}).get(name, name): values[name] for name in values if name in changes}


def _at_least(least: int, name: str, values: Any) -> Any:
    if len(values) < least:
        raise ValueError(f"{name} needs at least {least}.")
    return values


def _new_id() -> str:
    return str(uuid4())


def _pair_id(parent_id: Any, child_id: Any) -> str:
    """The same for the same pair, so that two callers cannot both create it."""
    return str(uuid5(NAMESPACE_OID, repr((parent_id, child_id))))


def _date(value: datetime | str | None) -> Any:
    """UTC with seven decimals, so that dates sort as text. One without a zone is taken as UTC."""
    if value is None:
        return None
    moment = datetime.fromisoformat(value) if isinstance(value, str) else value
    if moment.tzinfo is not None:
        moment = moment.astimezone(UTC).replace(tzinfo=None)
    return moment.isoformat(timespec="microseconds") + "0Z"


def _text(value: Any) -> Any:
    """A UUID, or a number that a double might not hold exactly."""
    if value is None:
        return None
    return f"{value:f}" if isinstance(value, Decimal) else str(value)


def _number(text: Any) -> Any:
    return None if text is None else Decimal(str(text))


def _sum_as_text(stored: Any, amount: Any) -> Any:
    with localcontext(prec=34):
        return _text(Decimal(str(stored)) + Decimal(str(amount)))


def _double(text: Any) -> Any:
    """Near enough to narrow a query down. The exact comparison follows in memory."""
    if isinstance(text, list):
        return [float(one) for one in text]
    return None if text is None else float(text)


def _base64(value: bytes | str | None) -> Any:
    return b64encode(value).decode() if isinstance(value, bytes) else value


def _json(value: Any) -> Any:
    """A value of any type, as JSON holds it."""
    if isinstance(value, dict):
        return {name: _json(member) for name, member in value.items()}
    if isinstance(value, list | tuple):
        return [_json(member) for member in value]
    if isinstance(value, datetime):
        return _date(value)
    return _text(value) if isinstance(value, Decimal | UUID) else _base64(value)


def _convert(value: Any, how: Any) -> Any:
    """Converts inside arrays and objects. `how`: a function, or one for each name (... for all)."""
    if isinstance(value, list | tuple | set):
        return [_convert(member, how) for member in value]
    if callable(how):
        return how(value)
    if how is None or not isinstance(value, dict):
        return value
    return {name: _convert(v, how.get(name, how.get(...))) for name, v in value.items()}


def _id_text(*parts: Any) -> Any:
    """An identity as an id: ("a/b", 7) gives "a~2Fb|7"."""
    if None in parts:
        return None
    texts = (str(part).lower() if isinstance(part, bool) else str(part) for part in parts)
    unfit = re.compile(r"[/\\?#%|\x00-\x1f\x7f]|~(?=[0-9A-F]{2})| \Z|\A\.(?=\.?\Z)")
    return "|".join(unfit.sub(lambda sign: f"~{ord(sign[0]):02X}", text) for text in texts)


def _key_text(key: Any, how: Mapping[str, Any]) -> Any:
    """The id of a key of several fields."""
    return None if key is None else _id_text(*(_convert(key[name], how[name]) for name in how))


def _from_id(text: Any, kind: Callable[[str], Any] = str) -> Any:
    text = re.sub("~([0-9A-F]{2})", lambda escape: chr(int(escape[1], 16)), text)
    return text == "true" if kind is bool else kind(text)


def _key_from_id(text: Any, kinds: Mapping[str, Callable[[str], Any]]) -> Any:
    parts = zip(kinds, text.split("|"), strict=True)
    return {name: _from_id(part, kinds[name]) for name, part in parts}


def _get(value: Any, *path: str) -> Any:
    for name in path:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def _listed(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _values(value: Any, *path: str) -> list[Any]:
    """Everything at a path that leads through arrays."""
    found = _listed(value)
    for name in path:
        found = [inner for outer in found for inner in _listed(_get(outer, name))]
    return found


def _distinct(values: Iterable[Any], key: str | None = None) -> list[Any]:
    """The first of each value, or of the objects that have the same `key`."""
    first: dict[str, Any] = {}
    for value in values:
        if value is not None:
            first.setdefault(repr(value if key is None else value[key]), value)
    return list(first.values())


def _once_each(links: Any, name: str) -> Any:
    """Links with fields of their own. Keeping one of two would lose the other's."""
    ids = [repr(_json(link.get("id"))) for link in links]
    if len(set(ids)) < len(ids):
        raise ValueError(f"{name} names the same record twice.")
    return links


def _differs(record: Mapping[str, Any], values: Mapping[str, Any]) -> bool:
    return any(record.get(name) != value for name, value in values.items())


def _within(value: Any, start: Any, end: Any) -> bool:
    """From `start` to just before `end`. As in a query, a value of another type is outside."""
    try:
        return (
            value is not None and (start is None or value >= start) and (end is None or value < end)
        )
    except TypeError:
        return False


def _starts(value: Any, prefix: str) -> bool:
    return isinstance(value, str) and value.startswith(prefix)


def _rank(value: Any) -> tuple[int, Any]:
    """A sort key for any value. What is missing comes first."""
    if value is None:
        return 0, 0
    if isinstance(value, dict | list):
        return 3, repr(value)
    return 4 if isinstance(value, bool) else 2 if isinstance(value, str) else 1, value


def _extreme_rank(values: Iterable[Any], extreme: Callable[..., Any]) -> Any:
    """An array sorts by its lowest value or, descending, by its highest."""
    return extreme(map(_rank, values), default=_rank(None))


def _relisted(old: Any, new: list[Any], key: str | None = None, *frozen: str) -> list[Any]:
    """The entries of `new`. Those that are in `old` keep their order, and their snapshots."""
    fresh = {entry[key] if key else entry: entry for entry in new}
    entries = []
    for entry in _listed(old):
        if (now := fresh.pop(entry.get(key) if key else entry, None)) is not None:
            if key:
                now = {name: value for name, value in now.items() if name not in frozen}
                now |= {name: entry[name] for name in frozen if name in entry}
            entries.append(now)
    return [*entries, *fresh.values()]
