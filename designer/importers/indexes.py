"""A collection's indexes, kept as overrides and unique rules.

What a design cannot hold is reported, and the rule that remains is never stricter than the
index, nor does it expire more.
"""

from collections.abc import Iterator, Mapping
from typing import Any

from designer.design.sources import IndexRule
from designer.importers.draft import Data, Draft
from designer.importers.index_filters import kept_filter
from designer.importers.names import is_usable, printable
from designer.importers.report import SourcePlace
from designer.importers.search_indexes import keep_search, keys_of, kind_of
from designer.text import quoted

Index = Mapping[str, Any]

_LONGEST_TTL = 2_147_483_647
_MOST_KEYS = 32
LOST_INDEXES = "Indexes that are not kept in full"


def keep_indexes(indexes: list[Index], entity: Data, place: SourcePlace, draft: Draft) -> None:
    """`indexes` are as listIndexes gives them."""
    record_indexes(indexes, entity)
    for index in indexes:
        if losses := list(_keep(index, entity, draft.override(entity["name"], "mongodb"))):
            name = quoted(str(index.get("name") or "_".join(index["key"])))
            draft.report.note("skipped", LOST_INDEXES, place, f"{name}: {'; '.join(losses)}.")


def record_indexes(indexes: list[Index], entity: Data, rule: IndexRule | None = None) -> None:
    """Notes what the database has today, also those that a design cannot hold as overrides."""
    recorded = entity.setdefault("source_indexes", [])
    for index in indexes:
        key = keys_of(index)
        if not key or list(key) == ["_id"]:
            continue
        is_descending = {path: isinstance(n, int | float) and n < 0 for path, n in key.items()}
        expiry = "expiry" if "expireAfterSeconds" in index else rule
        found = {
            "name": printable(str(index.get("name") or "")),
            "fields": [printable(f"-{path}" if is_descending[path] else path) for path in key],
            "rule": "unique" if index.get("unique") else expiry,
            "filtered_by": list(dict.fromkeys(_tested(index.get("partialFilterExpression")))),
            "search": any(isinstance(kind, str) and kind != "hashed" for kind in key.values()),
        }
        if found not in recorded:
            recorded.append(found)


def _tested(condition: object) -> Iterator[str]:
    for name, test in condition.items() if isinstance(condition, Mapping) else ():
        if not name.startswith("$"):
            yield printable(name)
        elif isinstance(test, list):
            yield from (path for one in test for path in _tested(one))


def keep_expiry(field: str, seconds: object, override: Data) -> Iterator[str]:
    """Yields what of it is lost."""
    if not isinstance(seconds, int | float) or not 0 <= seconds <= _LONGEST_TTL:
        yield "its expiry is left out, as a design cannot hold that delay"
    elif "ttl" in override:
        yield "its expiry is left out, as a design holds one for each collection"
    else:
        # 0 means "at the stored date"; the shortest delay that a design holds is a second.
        override["ttl"] = {"field": field, "seconds": max(1, int(seconds))}


def is_stored_path(path: str) -> bool:
    """Whether an override would read this as the same path."""
    return is_usable(f"-{path}") and not (path[:1] in ("", "-") or "$" in path or "/" in path)


def _keep(index: Index, entity: Data, override: Data) -> Iterator[str]:
    """Keeps what it can of one index, and yields what is lost."""
    key = keys_of(index)
    if key == {"_id": 1}:
        return
    kind, is_ordered = kind_of(key), all(isinstance(order, int | float) for order in key.values())
    if not (kind or is_ordered) or "$**" in "".join(key):
        yield "it is left out, as a design holds no 2d, hashed or wildcard index"
        return
    if not 0 < len(key) <= _MOST_KEYS or not all(map(is_stored_path, key)):
        yield "it is left out, as a design cannot name its fields"
        return
    if kind:
        yield from keep_search(index, kind, entity, override)
        return
    first = next(iter(key))
    field = next((f for f in entity["fields"] if len(key) == 1 and f["name"] == first), None)
    condition = index.get("partialFilterExpression")
    is_unique = bool(index.get("unique"))
    is_kept = False
    if index.get("collation") and index["collation"] != {"locale": "simple"}:
        yield "its collation is left out, so texts compare byte by byte"
    if index.get("hidden"):
        yield "it is no longer hidden"
    if "expireAfterSeconds" in index:
        if condition:
            yield "its expiry is left out, as it applies only to some documents"
        elif len(key) > 1:
            yield "its expiry is left out, as MongoDB ignores it on several fields"
        else:
            losses = list(keep_expiry(first, index["expireAfterSeconds"], override))
            yield from losses
            is_kept = not (losses or is_unique)
    if is_unique and field and _is_plain_value(field) and _covers_every_value(condition, field):
        field["unique"] = True  # which, like a sparse index, passes over absent values
        return
    where = kept_filter(condition, entity) if condition else []
    if where is None or index.get("sparse"):
        what = "partial filter" if condition else "sparseness"
        yield f"its {what} is left out" + (", and with it its unique rule" if is_unique else "")
        is_unique = False  # unique among some documents is not unique among all
    extra = {
        "fields": [f"-{path}" if order < 0 else path for path, order in key.items()],
        "unique": is_unique,
    } | ({"where": where} if where else {})
    if not is_kept and extra not in override.setdefault("indexes", []):
        override["indexes"].append(extra)


def _types(declared: Any) -> set[str]:
    return set(map(str, declared if isinstance(declared, list) else [declared]))


def _is_plain_value(field: Data) -> bool:
    return _types(field["type"]).isdisjoint({"array", "map", "any"})


def _covers_every_value(condition: Any, field: Data) -> bool:
    """Whether a partial filter only passes over documents that lack the field."""
    if not condition:
        return True
    test = condition.get(field["name"]) if isinstance(condition, Mapping) else None
    if not isinstance(test, Mapping) or len(condition) > 1:
        return False
    types = _types(test.get("$type", []))
    types |= {"int", "long", "double", "decimal"} if "number" in types else set()
    types |= {"binary", "uuid"} if "binData" in types else set()
    return (
        test.keys() <= {"$exists", "$type"}
        and bool(test.get("$exists", True))
        and ("$type" not in test or _types(field["type"]) <= types)
    )
