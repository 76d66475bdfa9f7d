"""Carries renames and deletions through an operation."""

from collections.abc import Iterator
from typing import Any

from designer.design.fields import Field
from designer.design.operations import Include, Operation
from designer.design.values import Path, as_path
from designer.edits.renaming import Renaming
from designer.text import quoted

_LISTS = ("where", "sort", "with_")


def carried_operation(names: Renaming, operation: Operation, losses: list[str]) -> Operation | None:
    """None when its subject is gone, or all that it looked for or changed."""
    if names.old_names.isdisjoint(_mentions(operation)) and operation.entity not in names.old_names:
        return operation
    dropped: list[str] = []
    carried: Operation | None = None
    if operation.entity is None:
        if link := names.relationship(operation.relationship or ""):
            carried = operation.replace(relationship=link)
    elif entity := names.entity(operation.entity):
        keys = _contents(names, operation.entity, operation, (), dropped)
        if operation.kind == "read" and operation.fields:
            keys["fields"] = keys["fields"] or ("id",)
        if all(keys[key] or not getattr(operation, key) for key in ("where", "fields")):
            carried = operation.replace(entity=entity, **keys)
    if carried is None:
        losses.append(f"the operation {quoted(operation.name)}")
    elif dropped:
        losses.append(f"the use of {', '.join(dict.fromkeys(dropped))} in {quoted(operation.name)}")
    return operation if carried == operation else carried


def _mentions(item: Any) -> Iterator[str]:
    keys = vars(item)
    if keys["relationship"]:
        yield keys["relationship"]
    for field in (keys.get("field"), *keys.get("fields", ())):
        yield from as_path(field) if field else ()
    for key in _LISTS:
        for inner in keys.get(key, ()):
            yield from _mentions(inner)


def _path(
    names: Renaming, entity: str, field: str | Path, reached: tuple[Field, ...], dropped: list[str]
) -> str | Path | None:
    path = names.path(entity, as_path(field), reached)
    if field == "id":
        # It means the identity, which stays, unless a key field of that name is being renamed.
        return path[0] if path and names.graph.entities[entity].key == ("id",) else field
    if path is None:
        dropped.append(".".join(as_path(field)))
    return path[0] if path and len(path) == 1 else path


def _contents(
    names: Renaming, entity: str, holder: Any, reached: tuple[Field, ...], dropped: list[str]
) -> dict[str, Any]:
    """The new `fields`, `where`, `sort` and `with` of an operation, or of an item in one."""
    keys: dict[str, Any] = {}
    for key, values in vars(holder).items():
        if key == "fields" or key in _LISTS:
            carry = _path if key == "fields" else _item
            carried = (carry(names, entity, value, reached, dropped) for value in values)
            keys[key] = tuple(filter(None, carried))
    return keys


def _item(
    names: Renaming, entity: str, item: Any, reached: tuple[Field, ...], dropped: list[str]
) -> Any:
    if item.relationship is None:
        path = _path(names, entity, item.field, reached, dropped)
        return path and item.replace(field=path)
    if (link := names.relationship(item.relationship)) is None:
        dropped.append(item.relationship)
        return None
    hop = names.graph.hop_of(entity, item)
    included = isinstance(item, Include)
    keys = _contents(names, hop.other, item, hop.relationship.fields if included else (), dropped)
    if included and item.fields:
        keys["fields"] = keys["fields"] or ("id",)
    if getattr(item, "where", ()) and not keys["where"]:
        return None
    return item.replace(relationship=link, **keys)
