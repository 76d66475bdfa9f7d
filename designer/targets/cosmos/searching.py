"""What the index can do for a search. Containers, prices and functions all ask here."""

from collections.abc import Iterator, Sequence

from designer.design.fields import Field, follow, resolve
from designer.design.graph import Graph
from designer.design.operations import Condition, Include
from designer.design.values import NUMBER_TYPES, Path
from designer.layout.documents import Documents, Store
from designer.layout.lookups import locate, stored_path
from designer.layout.model import IndexKey
from designer.layout.selectivity import RANGE_SHARE, VALUES_IN_LIST, distinct_values
from designer.layout.slots import Node, Role, Slot
from designer.layout.steps import Lookup, Step, Term
from designer.targets.cosmos import limits
from designer.targets.plain_json.values import is_number_as_text

_ORDERED = ("string", "bool", "date", "uuid", "objectId", *NUMBER_TYPES)
# From here on, indexing a field costs more than writing a small item does.
MANY_VALUES = 25


def is_unindexed_list(documents: Documents, store: Store, node: Node, slot: Slot) -> bool:
    """Whether a field holds many values that no search, added index or lock wants indexed."""
    if slot.field is None or slot.role is Role.REFERENCE or slot.size.values <= MANY_VALUES:
        return False
    if slot.field.type == "vector":
        return True
    if isinstance(store, str):
        locked = documents.catalog.locked(store)
        added = documents.catalog.override(store).ordered_indexes
        paths = (stored_path(text.removeprefix("-")) for index in added for text in index.fields)
        if (locked and not locked.unindexed_lists) or any(slot.name in path for path in paths):
            return False
    return slot.role is not Role.FIELD or slot.source not in named_fields(documents, node.entity)


def named_fields(documents: Documents, entity: str) -> set[str]:
    """The entity's fields that any operation filters or sorts by, however it gets to them."""
    graph, crossing = documents.graph, documents.catalog.demand.crossing
    operations = {operation.name: operation for operation in graph.operations_on.get(entity, ())}
    for hop in graph.hops_from[entity]:
        operations |= crossing.get(hop.name, {})
    return {
        item.path[0]
        for operation in operations.values()
        for owner, item in graph.items(operation)
        if owner == entity
        and not isinstance(item, Include)
        and item.path
        and not (isinstance(item, Condition) and item.op in ("text", "similar"))
    }


def unindexed_values(documents: Documents, store: Store, node: Node) -> float:
    """How many of a record's values are in long lists that the index leaves out."""
    total = 0.0
    for slot in node.slots:
        if slot.node is not None and slot.node.size.values:
            inside = unindexed_values(documents, store, slot.node)
            total += inside * slot.size.values / slot.node.size.values
        elif is_unindexed_list(documents, store, node, slot):
            total += slot.size.values
    return total


def spells_number(graph: Graph, node: Node, path: Path, *, ordered: bool = True) -> bool:
    """Whether a stored path holds a string that has to be compared as a number.

    Unless `ordered`, it is only tested for equality.
    """
    slot = next((slot for slot in node.slots if slot.name == path[0]), None)
    if slot is not None and slot.node is not None and path[1:]:
        return spells_number(graph, slot.node, path[1:], ordered=ordered)
    if slot is None or slot.field is None or slot.role is Role.REFERENCE:
        return False
    if slot is node.identity:
        identity = graph.identity(node.entity)
        is_number = len(identity) == 1 and identity[0].type in NUMBER_TYPES
        return ordered and is_number and (slot.as_text or is_number_as_text(identity[0]))
    field = _element(graph, follow([slot.field], (slot.field.name, *path[1:]), graph.shapes)[-1])
    # A whole number has one spelling, but 1.5 is also 1.50.
    return is_number_as_text(field) and (ordered or field.type != "long")


def is_escaped(graph: Graph, node: Node) -> bool:
    """Whether a record's id is a text that is stored only with escapes, which change its order."""
    types = [field.type for field in graph.identity(node.entity)]
    return node.identity is not None and node.identity.as_text and types == ["string"]


def _element(graph: Graph, field: Field) -> Field:
    while field.type == "array" and field.items is not None:
        field = resolve(field.items, graph.shapes)
    return field


def stored_order(
    documents: Documents, entity: str, sort: Sequence[Term]
) -> tuple[IndexKey, ...] | None:
    """The paths in an entity's record to sort by; None if no index could give that order."""
    graph, node = documents.graph, documents.record(entity)
    keys: dict[Path, IndexKey] = {}
    for term in sort:
        slot = node.holding(term.path[0]) if term.path else node.identity
        slot = node.across(term.hop, Role.COUNT) if term.hop else slot
        if slot is None or slot.field is None:
            return None
        fields = follow([slot.field], (slot.field.name, *term.path[1:]), graph.shapes)
        values = graph.identity(entity) if slot.as_text else fields[-1:]
        if len(values) != 1 or values[0].type not in _ORDERED:
            return None
        if slot is node.identity and is_escaped(graph, node):
            return None
        # Cosmos DB puts what is missing before null, so a later key could not settle that tie.
        splits_ties = fields[-1].nullable and term is not sort[-1]
        if splits_ties or any("array" in field.types for field in fields):
            return None
        path = (slot.name, *term.path[1:])
        keys.setdefault(path, IndexKey(path, term.descending))
    return tuple(keys.values()) if len(keys) <= limits.COMPOSITE_PATHS else None


def may_lack(graph: Graph, node: Node, path: Path) -> bool:
    """Whether the value at a stored path may be missing or null."""
    slots = [slot for slot in node.slots if slot.name == path[0]]
    if not all(slot.required and not slot.nullable and not slot.variant for slot in slots):
        return True
    if slots[0].node is not None and path[1:]:
        return may_lack(graph, slots[0].node, path[1:])
    field = slots[0].field
    inner = follow([field], (field.name, *path[1:]), graph.shapes)[1:] if field else []
    return not all(one.required and not one.nullable for one in inner)


def sorts(documents: Documents, entity: str, lookup: Lookup, routed: bool) -> bool:
    """Whether the database sorts these items, so that a function can fetch only the first few."""
    order = stored_order(documents, entity, lookup.sort)
    if order is None or routed or not order[1:]:
        return order is not None
    # The SDK fails when it merges partitions in which a sorted value is there and is missing.
    conditions = (*lookup.equal, *lookup.among, *(one for one in lookup.range if not one.negative))
    tested = {key.path for term in conditions if (key := locate(documents, entity, term))}
    root = documents.document(entity)
    return not any(k.path not in tested and may_lack(documents.graph, root, k.path) for k in order)


def settles_ties(documents: Documents, step: Step) -> bool:
    """Whether the first few are likely to take a second query, to tell equal decimals apart."""
    sort = step.lookup.sort if step.lookup else ()
    fields = (documents.graph.field_at(term.entity, term.path) for term in sort if term.path)
    return any(field and field.type == "decimal" and not field.unique for field in fields)


def unindexed(documents: Documents, store: Store, lookup: Lookup) -> Iterator[tuple[Term, float]]:
    """The conditions that no index serves, each with the share of records that pass it.

    A computed property has one value for an item, so none can stand for those in an array.
    """
    graph = documents.graph
    for terms, values in ((lookup.equal, 1), (lookup.among, VALUES_IN_LIST), (lookup.range, 0)):
        for term in terms:
            field = graph.field_at(term.entity, term.path) if term.path else None
            # Most searches end here, which spares the search for a layout the rest.
            if term.hop or not (is_number_as_text(_element(graph, field)) if field else not values):
                continue
            key, root = locate(documents, store, term), documents.document(store)
            if key and key.arrays and spells_number(graph, root, key.path, ordered=not values):
                share = values / distinct_values(graph, term.entity, term.path) or RANGE_SHARE
                yield term, min(share, 1)
