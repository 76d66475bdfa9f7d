"""Edits an operation, or an item at any depth in one, and makes its other keys fit."""

from typing import Any

from designer.design.graph import Graph, graph_of
from designer.design.model import Design
from designer.design.operations import (
    BY_ID,
    KEYS_BY_KIND,
    QUERY_KEYS,
    SEARCHES,
    Condition,
    Include,
    Operation,
    Ordering,
    Total,
)
from designer.design.searches import SEARCHES_BY_KIND, search_in
from designer.design.totals import sorted_by
from designer.edits import elements
from designer.edits.tree import Gone, TreePosition, changed
from designer.errors import DesignError

COUNT = Total(name="count", of="count")
_USUAL_SIMILAR = 10


def update(design: Design, operation: Operation, /, **changes: Any) -> Design:
    """An edited operation is no longer an assumed one."""
    wanted = operation.model_copy(update=changes)
    if (wanted.kind, wanted.entity) != (operation.kind, operation.entity):
        wanted = wanted.model_copy(update=_kept_by_kind(operation, wanted))
        if wanted.kind == "upsert" and wanted.where in ((), BY_ID):
            where = naming_one(graph_of(design), wanted.entity or "")
            wanted = wanted.model_copy(update={"where": where})
    keys = {key: getattr(wanted, key) for key in QUERY_KEYS}
    search = search_in(wanted.where)
    if search and search != search_in(operation.where) and search.op != "text":
        keys["sort"] = ()
        if search.op == "similar":
            keys["limit"] = wanted.limit or _USUAL_SIMILAR
    if wanted.kind == "aggregate":
        if not (wanted.totals or wanted.group_by):
            raise DesignError("An aggregate needs a total or a grouping. Add another first.")
        keys["sort"] = tuple(key for key in wanted.sort if sorted_by(wanted, key))
        if operation.group_by and not wanted.group_by:
            keys |= {"sort": (), "limit": None}
    if operation.paged and not (keys["sort"] and keys["limit"]):
        keys["paged"] = False
    return elements.update(design, operation.id or "", **changes | keys | {"assumed": False})


def naming_one(graph: Graph, entity: str) -> tuple[Condition, ...]:
    """What an upsert starts with: the record's key or what is unique, and the parents it needs."""
    names = [field.name for field in graph.identity(entity)]
    names = names or list(next(iter(graph.entities[entity].unique), ("id",)))
    names += (hop.name for hop in graph.owners[entity] if hop.least)
    fields = {"id", *(field.name for field in graph.fields(entity))}
    return tuple(
        Condition(field=name) if name in fields else Condition(relationship=name)
        for name in dict.fromkeys(names)
    )


def _kept_by_kind(old: Operation, new: Operation) -> dict[str, Any]:
    """What has to change with a new kind or entity."""
    kept = {"kind", *KEYS_BY_KIND[new.kind]}
    if new.entity != old.entity:
        kept &= {"kind", "entity", "relationship", "limit", "where" if new.where == BY_ID else ""}
    if "aggregate" in (old.kind, new.kind):
        kept -= {"sort", "limit"}  # Those of records and those of groups are different things.
    keys: dict[str, Any] = {}
    if new.kind != "read":
        barred = set(SEARCHES).difference(SEARCHES_BY_KIND.get(new.kind, ()))
        where = tuple(one for one in new.where if one.op not in barred)
        keys = {"where": where, "with_": _without_totals(new.with_)}
    keys |= {key: Operation.model_fields[key].default for key in QUERY_KEYS if key not in kept}
    return keys | ({"totals": (COUNT,)} if new.kind == "aggregate" else {})


def _without_totals(includes: tuple[Include, ...]) -> tuple[Include, ...]:
    return tuple(
        one.replace(with_=_without_totals(one.with_)) for one in includes if not one.totals
    )


def put_item(design: Design, spot: TreePosition, item: Any) -> Design:
    """None takes it out."""
    if spot.above is None or spot.index is None:
        raise Gone
    holder, items = spot.above, list(getattr(spot.above.part, spot.key))
    items[spot.index : spot.index + 1] = [] if item is None else [item]
    if isinstance(item, Total) and isinstance(operation := holder.part, Operation):
        sort = tuple(
            Ordering(field=item.name, descending=key.descending)
            if item.name != spot.part.name and sorted_by(operation, key) == spot.part
            else key
            for key in operation.sort
        )
        return update(design, operation, totals=tuple(items), sort=sort)
    return put_items(design, holder, spot.key, tuple(items))


def put_items(design: Design, holder: TreePosition, key: str, items: tuple[Any, ...]) -> Design:
    """Replaces one list of an operation, or of an item in one."""
    part = holder.part
    if isinstance(part, Operation):
        return update(design, part, **{key: items})
    if key == "any" and len(items) < 2:
        return put_item(design, holder, next(iter(items), None))
    if key == "totals" and not (items or part.count):
        return put_item(design, holder, None)  # It would come to read the records themselves.
    return put_item(design, holder, changed(part, **{key: items}))


def joined(design: Design, spot: TreePosition) -> Design:
    """The condition there and the one before it become alternatives."""
    if spot.above is None or not spot.index:
        raise Gone
    items = list(spot.above.part.where)
    pair = slice(spot.index - 1, spot.index + 1)
    items[pair] = [Condition(any=tuple(one for item in items[pair] for one in item.any or [item]))]
    return put_items(design, spot.above, "where", tuple(items))
