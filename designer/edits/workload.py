"""Carries renames and deletions through an operation."""

from collections.abc import Iterator
from typing import Any

from designer.design.fields import Field
from designer.design.operations import Condition, Include, Operation, Ordering, Total
from designer.design.searches import search_in
from designer.design.totals import sorted_by
from designer.design.values import Path, as_path
from designer.edits.renaming import Renaming
from designer.text import quoted

_PATHS = ("fields", "increments")
_LISTS = ("where", "any", "group_by", "totals", "sort", "with_")
# An operation goes when it had something under one of these sets of keys, and nothing is left.
_ESSENTIAL = (("where",), _PATHS, ("group_by", "totals"))


class _Unmatchable(Exception):
    """No record can pass the condition any more. Without it, all of them would.

    That includes a write's condition on something that has gone, lest it change more records.
    """


def carried_operation(names: Renaming, operation: Operation, losses: list[str]) -> Operation | None:
    """None when its subject is gone, or all that it looked for, changed or totalled."""
    if not names.subtypes and names.old_names.isdisjoint(_mentions(operation)):
        return operation
    carrier = _OperationCarrier(names, operation.writes)
    carried = carrier.operation(operation)
    if carried is None:
        losses.append(f"the operation {quoted(operation.name)}")
        return None
    if dropped := ", ".join(dict.fromkeys(carrier.dropped)):
        losses.append(f"the use of {dropped} in {quoted(operation.name)}")
    if operation.paged and not carried.paged:
        losses.append(f"the paging of {quoted(operation.name)}")
    return operation if carried == operation else carried


def _mentions(item: Any) -> Iterator[str]:
    keys = vars(item)
    yield from filter(None, (keys.get("entity"), keys.get("relationship")))
    for field in (keys.get("field"), *keys.get("fields", ()), *keys.get("increments", ())):
        yield from as_path(field) if field else ()
    for key in _LISTS:
        for inner in keys.get(key, ()):
            yield from _mentions(inner)


class _OperationCarrier:
    """`dropped` gathers the names whose use had to go."""

    def __init__(self, names: Renaming, writes: bool) -> None:
        self.names, self._writes = names, writes
        self.dropped: list[str] = []

    def operation(self, old: Operation) -> Operation | None:
        if old.entity is None:
            link = self.names.relationship(old.relationship or "")
            return old.replace(relationship=link) if link else None
        if (entity := self.names.entity(old.entity)) is None:
            return None
        is_aggregate = old.kind == "aggregate"
        try:
            keys = self._contents(old.entity, old.replace(sort=()) if is_aggregate else old, ())
        except _Unmatchable:
            return None
        if is_aggregate:
            keys["sort"] = tuple(filter(None, (self._group_order(old, key) for key in old.sort)))
        if old.kind == "read" and old.fields:
            keys["fields"] = keys["fields"] or ("id",)
        for group in _ESSENTIAL:
            if any(getattr(old, key) for key in group) and not any(keys[key] for key in group):
                return None
        if search_in(old.where) and not search_in(keys["where"]):
            return None
        return old.replace(entity=entity, paged=old.paged and bool(keys["sort"]), **keys)

    def _group_order(self, old: Operation, key: Ordering) -> Ordering | None:
        """An aggregate sorts by a group or by a total, which may be called as a field is."""
        named = sorted_by(old, key)
        if named is None or (now := self._item(old.entity or "", named, ())) is None:
            return None
        if isinstance(now, Total) or now == named:
            return key
        return key.replace(field=now.field, relationship=now.relationship)

    def _contents(self, entity: str, holder: Any, reached: tuple[Field, ...]) -> dict[str, Any]:
        """The new paths and lists of an operation, or of an item in one."""
        keys: dict[str, Any] = {}
        for key, values in vars(holder).items():
            if key in _PATHS or key in _LISTS:
                carry = self._path if key in _PATHS else self._item
                keys[key] = tuple(filter(None, (carry(entity, one, reached) for one in values)))
        return keys

    def _path(
        self, entity: str, field: str | Path, reached: tuple[Field, ...]
    ) -> str | Path | None:
        path = self.names.path(entity, as_path(field), reached)
        if as_path(field) == ("id",):
            # It means the identity, which stays, unless a key field of that name is being renamed.
            is_key = self.names.graph.entities[entity].key == ("id",)
            return path[0] if path and is_key and path != ("id",) else field
        if path is None:
            self.dropped.append(".".join(as_path(field)))
        if path == as_path(field):
            return field
        return path[0] if path and len(path) == 1 else path

    def _item(self, entity: str, item: Any, reached: tuple[Field, ...]) -> Any:
        if isinstance(item, Condition) and item.any:
            return self._alternatives(entity, item, reached)
        if getattr(item, "relationship", None):
            return self._across(entity, item)
        if item.field is None:
            return item
        if (path := self._path(entity, item.field, reached)) is None:
            return self._lose(item)
        if isinstance(item, Condition) and item.value is not None and item.op != "exists":
            item = self._with_subtypes(entity, item)
        return item and item.replace(field=path)

    def _lose(self, item: Any) -> Any:
        if self._writes and isinstance(item, Condition):
            raise _Unmatchable
        return None

    def _alternatives(self, entity: str, item: Condition, reached: tuple[Field, ...]) -> Any:
        options, unmatchable = [], 0
        for option in item.any:
            try:
                carried = self._item(entity, option, reached)
            except _Unmatchable:
                unmatchable += 1
                continue
            if carried is None and option.op == "ne" and self._is_gone_subtype(entity, option):
                return None  # Every record passes this one now.
            options += [carried] if carried else []
        if unmatchable and not options:
            raise _Unmatchable
        if len(options) < min(2, len(item.any)):
            return next(iter(options), None)
        return item.replace(any=tuple(options))

    def _across(self, entity: str, item: Any) -> Any:
        if (link := self.names.relationship(item.relationship)) is None:
            self.dropped.append(item.relationship)
            return self._lose(item)
        hop = self.names.graph.hop_of(entity, item)
        included = isinstance(item, Include)
        keys = self._contents(hop.other, item, hop.relationship.fields if included else ())
        if included and item.fields:
            keys["fields"] = keys["fields"] or ("id",)
        if included and item.totals and not (keys["totals"] or item.count):
            return None  # It would come to read the records themselves.
        if getattr(item, "where", ()) and not keys["where"]:
            return None
        return item.replace(relationship=link, **keys)

    def _subtypes(self, entity: str, item: Condition) -> dict[str, str | None]:
        return self.names.subtypes.get((entity, item.path), {})

    def _is_gone_subtype(self, entity: str, item: Condition) -> bool:
        return self._subtypes(entity, item).get(str(item.value), "") is None

    def _with_subtypes(self, entity: str, item: Condition) -> Condition | None:
        """A fixed value of a discriminator is the name of a subtype."""
        if not (subtypes := self._subtypes(entity, item)):
            return item
        value: Any = item.value
        meant = [name for name in subtypes if _names(item, name)]
        self.dropped += (f"the subtype {name}" for name in meant if subtypes[name] is None)
        kept = [new for name in meant if (new := subtypes[name])]
        if kept == [new for new in subtypes.values() if new and _names(item, new)] and (
            item.op in ("prefix", "range") or kept == meant
        ):
            return item
        if not kept and item.op != "ne":
            raise _Unmatchable
        if item.op in ("eq", "ne"):
            return item.replace(value=kept[0]) if kept else None
        if item.op == "in":
            kept = [new for name in value if (new := subtypes.get(name))]
        return item.replace(op="in", value=kept)


def _names(item: Condition, subtype: str) -> bool:
    """Whether the condition's fixed value takes in that name."""
    value: Any = item.value
    if item.op == "range":
        low, high = value
        return (low is None or low <= subtype) and (high is None or subtype < high)
    if item.op == "prefix":
        return subtype.startswith(value)
    return subtype in (value if item.op == "in" else [value])
