"""The views of each kind of document, and the lookups that they stand for."""

from collections.abc import Iterator
from dataclasses import replace

from designer.design.conditions import element_of
from designer.design.fields import UNTYPED
from designer.design.graph import Graph
from designer.design.values import Path
from designer.layout.documents import Documents
from designer.layout.lookups import Need, field_at_key, locate_stored, spans_arrays
from designer.layout.model import Collection, Index, IndexKey, Layout, type_value
from designer.layout.slots import Node, Role
from designer.targets.couchdb.costs import ROW_BYTES
from designer.targets.couchdb.planning.places import Position, codings, id_coding
from designer.targets.couchdb.views import KeyPart, Trail, Turn, View, serving
from designer.text import indefinite, plural

_MOST_KEYS = 32  # that a lock can hold of one index


def finish(collection: Collection, needs: list[Need], documents: Documents) -> Collection:
    """An index for each lookup that a view makes. Several views may make the same one."""
    users: dict[View, list[str]] = {}
    for need in needs:
        if isinstance(need.view, View) and need.operation:
            users.setdefault(need.view, []).append(need.operation)
    reasons = dict(_for_links(collection, documents.graph))
    found: dict[tuple[str, tuple[IndexKey, ...]], Index] = {}
    for view, built in serving([*users, *reasons]).items():
        keys = _keys(built)
        index = found.get((built.type, keys)) or Index(keys, "", only_type=built.type)
        operations = tuple(dict.fromkeys((*index.operations, *users.get(view, ()))))
        reason = index.reason or reasons.get(view, "")
        found[built.type, keys] = replace(index, reason=reason, operations=operations)
    for root, keys in _added(collection, documents):
        label = type_value(root) or ""
        index = found.get((label, keys)) or Index(keys, "Added by hand", only_type=label)
        found[label, keys] = replace(index, by_hand=True)
    indexes = tuple(replace(one, size=_size(collection, one, documents)) for one in found.values())
    return replace(collection, indexes=indexes, index_size=sum(index.size for index in indexes))


def _for_links(collection: Collection, graph: Graph) -> Iterator[tuple[View, str]]:
    """A view for every backward link, whether or not an operation follows it yet."""
    pending = [Position(root) for root in collection.roots]
    for position in pending:
        for slot in position.node.slots:
            if slot.role in (Role.EMBEDDED, Role.BUCKET):
                pending.append(position.inside(slot))
            if (hop := slot.hop) is None or slot.role is not Role.REFERENCE:
                continue
            holder, kind = position, position.node.kind
            if kind == "bucket":
                holder = position.inside(position.node.slots[-1])
            if (hop.toward == "parents" or kind == "link") and (spot := holder.id_across(hop, 1)):
                view = holder.view(
                    (KeyPart(spot.trail, id_coding(graph, hop.other), spot.is_optional),)
                )
                yield view, f"Finds the {plural(hop.source)} of {indefinite(hop.other)}"


def _added(
    collection: Collection, documents: Documents
) -> Iterator[tuple[Node, tuple[IndexKey, ...]]]:
    for root in collection.roots:
        for extra in documents.catalog.override(root.entity).ordered_indexes:
            keys = tuple(filter(None, (locate_stored(documents, root, t) for t in extra.fields)))
            if len(keys) == len(extra.fields) and not spans_arrays(keys):
                yield root, keys


def _keys(view: View) -> tuple[IndexKey, ...]:
    """What its guards fix comes first. With no key at all, it looks up the type."""
    fixed = (
        _key(guard.trail)
        for guard in view.guards
        if guard.op in ("eq", "in") and guard.none_below is None
    )
    keys = (*fixed, *(_key(part.trail, descending=part.backwards) for part in view.key))
    by_path: dict[Path, IndexKey] = {}
    for key in keys:
        by_path.setdefault(key.path, key)
    return tuple(by_path.values())[:_MOST_KEYS] or (IndexKey((view.type_field,)),)


def _key(trail: Trail, *, descending: bool = False) -> IndexKey:
    arrays = tuple(depth for depth, turn in enumerate(trail, 1) if turn.many)
    return IndexKey(tuple(turn.name for turn in trail), descending, arrays)


def root_of(collection: Collection, index: Index) -> Node:
    roots = (root for root in collection.roots if type_value(root) == index.only_type)
    return next(roots, collection.roots[0])


def _size(collection: Collection, index: Index, documents: Documents) -> float:
    root = root_of(collection, index)
    rows = documents.count(collection.stores[collection.roots.index(root)])
    arrays = {key.path[0] for key in index.keys if key.arrays}
    for slot in (slot for slot in root.slots if slot.name in arrays):
        rows *= slot.average if slot.many else slot.size.values
    return rows * ROW_BYTES


def views_of(layout: Layout) -> dict[View, View]:
    """For each view that is asked for, the one that is built."""
    asked = (step.view for steps in layout.steps.values() for step in steps)
    views = [view for view in asked if isinstance(view, View)]
    views += [view for one in layout.collections for view, _ in _for_links(one, layout.graph)]
    built = serving(views)
    known = {(view.type, _keys(view)) for view in built.values()}
    for collection in layout.collections:
        for index in collection.indexes:
            # It was added by hand, or a lock keeps it.
            if (index.only_type, index.keys) not in known:
                view = _for_index(root_of(collection, index), index, layout.documents)
                built.setdefault(view, view)
    return built


def _for_index(root: Node, index: Index, documents: Documents) -> View:
    parts = []
    for key in index.keys:
        field = field_at_key(documents, root, key)
        equal, ordered = codings(element_of(field or UNTYPED, documents.graph.shapes))
        trail = tuple(Turn(name, depth in key.arrays) for depth, name in enumerate(key.path, 1))
        backwards = key.descending != index.keys[0].descending
        parts.append(KeyPart(trail, ordered or equal or "plain", backwards=backwards))
    return Position(root).view(tuple(parts))
