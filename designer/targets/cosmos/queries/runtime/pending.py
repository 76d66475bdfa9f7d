"""The changes that wait to be made to one item."""

import json
from collections.abc import Callable, Mapping, Sequence
from copy import deepcopy
from typing import Any

from azure.cosmos import DatabaseProxy

from designer.targets.cosmos.queries.runtime.reading import _is_id, _is_key, _read, _Record
from designer.targets.cosmos.queries.runtime.values import _NULL, _get, _listed

# A generated module has its own.
PARTITION_KEYS: dict[str, list[list[str]]] = {}


class ConflictError(Exception):
    """Other writers kept changing the same items."""


def _partition_key(container: str, item: Mapping[str, Any]) -> list[Any]:
    """One value for each level. The SDK sends a missing one as {}, or among several as null."""
    paths = PARTITION_KEYS[container]
    missing: Any = None if paths[1:] else {}
    return [(_get(item, *path[:-1]) or {}).get(path[-1], missing) for path in paths]


def _storable(container: str, item: Any) -> Any:
    """Raises for an item that Cosmos DB would refuse, or that could not be read back."""
    if not _is_id(item["id"]):
        size = len(item["id"].encode())
        fault = f"has {size:,} bytes, not 1 to 1,023"
        if 1 <= size <= 1023:
            fault = "cannot be part of a URL"
        raise ValueError(f"The id {item['id'][:60]!r} in {container} {fault}.")
    if not _is_key(_partition_key(container, item)):
        raise ValueError(f"A partition key in {container} may have 2,048 bytes at most.")
    if len(json.dumps(item, ensure_ascii=False, separators=(",", ":")).encode()) > 2 * 1024**2:
        raise ValueError(f"The item {item['id']!r} in {container} would be over 2 MB.")
    return item


def _put(target: Any, path: Sequence[Any], value: Any) -> None:
    """Sets a path, in which a function picks elements of an array. None removes the property."""
    step, *rest = path
    if callable(step):
        for element in filter(step, _listed(target)):
            _put(element, rest, value)
    elif rest:
        if target.get(step) is None and value is not None and not any(map(callable, rest)):
            target[step] = {}
        if target.get(step) is not None:
            _put(target[step], rest, value)
    elif value is None:
        target.pop(step, None)
    else:
        target[step] = None if value is _NULL else value


def _locate(item: dict[str, Any], record: _Record) -> Any:
    """The record in a newer version of its item; None if it has gone."""
    if record.owner is None:
        return item
    found = _listed(_get(_locate(item, record.owner), record.name))
    for candidate in found[record.position : record.position + 1] + found:
        if candidate[record.key] == record[record.key] if record.key else candidate == record:
            return candidate
    if found and not record.key:
        raise ConflictError(f"Another writer changed {record.name}, which have no id to go by.")
    return None


def _holds(value: Any, target: Any) -> bool:
    """Whether that very object is in there, at any depth."""
    members = (
        value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    )
    return any(_holds(one, target) for one in members) or (target is not None and value is target)


class _Pending:
    """What is to happen to one item. `patch` is the same as `edits`, if a patch can say it."""

    def __init__(self, item: _Record) -> None:
        self.item = item
        self.edits: list[tuple[_Record, Callable[[Any], object]]] = []
        self.patch: list[dict[str, Any]] | None = []
        self.removals: list[_Record] = []
        self.minimums: list[tuple[_Record, str, int]] = []
        self.last: Callable[[Any], None] | None = None
        self.is_deleted = False
        # No item has an impossible address. One that a query has found is refused instead.
        is_possible = _is_id(item["id"]) and _is_key(_partition_key(item.container, item))
        self.is_gone = not (item.is_new or is_possible or "_etag" in item)
        self.is_pair = False

    def reread(self, db: DatabaseProxy) -> None:
        item = self.item
        if not item.is_new:
            found = _read(db, item.container, item["id"], _partition_key(item.container, item))
            self.item, self.is_gone = found or item, found is None

    def edited(self) -> dict[str, Any]:
        item = deepcopy(dict(self.item))
        edits = [(_locate(item, record), edit) for record, edit in self.edits]
        removals = [(_locate(item, r.owner or r), r.name, _locate(item, r)) for r in self.removals]
        minimums = [(_locate(item, record), name, least) for record, name, least in self.minimums]
        for owner, name, target in removals:
            if target is not None and owner[name] is target:
                del owner[name]
            elif target is not None:
                owner[name] = [other for other in owner[name] if other is not target]
        for target, edit in edits:
            if target is not None:
                edit(target)
        for target, name, least in minimums:
            if _holds(item, target) and len(_listed(target.get(name))) < least:
                raise ValueError(f"{name} needs at least {least}.")
        if self.last is not None:
            self.last(item)
        return item

    def operation(self, db: DatabaseProxy, guarded: bool) -> tuple[Any, ...] | None:
        """As a batch takes it. `guarded`: it holds only if the item is still as it was read."""
        if self.item.is_new:
            return "create", (_storable(self.item.container, self.item),), {}
        can_patch = self.patch is not None and len(self.patch) <= 10
        if not (can_patch or self.is_deleted or self.is_gone or "_etag" in self.item):
            self.reread(db)
        if self.is_gone:
            return None
        item = self.item
        if not _is_id(item["id"]):
            _storable(item.container, item)
        guard = {"if_match_etag": item["_etag"]} if "_etag" in item else {}
        if self.is_deleted:
            return "delete", (item["id"],), guard if guarded else {}
        edited = self.edited()
        if guard and edited == item:
            return None
        if not edited:
            return "delete", (item["id"],), guard
        if can_patch:
            only_counts = all(step["op"] == "incr" for step in self.patch or ())
            return "patch", (item["id"], self.patch), guard if guarded and not only_counts else {}
        return "replace", (item["id"], _storable(item.container, edited)), guard
