"""The searches that an index could serve, and what it would have to hold for them."""

from collections.abc import Iterator
from typing import NamedTuple

from designer.design.graph import Hop
from designer.design.operations import Condition, Include, Operation
from designer.design.values import as_path
from designer.layout.documents import Documents
from designer.layout.lookups import ancestor_id_in, locate
from designer.layout.slots import Node, Role, Slot
from designer.layout.steps import Step
from designer.targets.cosmos.searching import spells_number

_KEY_ROLES = (Role.FIELD, Role.REFERENCE, Role.ANCESTOR_ID)


class Search(NamedTuple):
    """A step of a read that asks every partition, though it gives the value of `slot`."""

    operation: Operation
    step: Step
    slot: Slot


def key_slot(documents: Documents, root: Node, name: str) -> Slot | None:
    """The top-level property of that name, if an index can be keyed by it."""
    for slot in root.slots if root.kind == "entity" else ():
        if slot.name == name and slot.role in _KEY_ROLES and slot.field and not slot.many:
            return slot if documents.catalog.target.can_partition_by(name, slot.field) else None
    return None


def given_values(documents: Documents, operation: Operation, step: Step) -> list[Slot]:
    """There are none where the search tests the item's id or needs a computed property."""
    lookup, entity = step.lookup, step.entity
    if lookup is None or step.store != entity or documents.home(entity):
        return []
    root = documents.document(entity)
    paths = {term: locate(documents, entity, term) for term in lookup.terms}
    own_ids = {slot.name for slot in root.slots if slot.role is Role.ID}
    tested = lookup._replace(sort=()).terms
    if any((key := paths[term]) and key.path[0] in own_ids for term in tested):
        return []
    if any(key and spells_number(documents.graph, root, key.path) for key in paths.values()):
        return []
    if step.hop is not None and _parent_tells_partition(documents, step.hop):
        return []
    given = (key.path[0] for term in lookup.equal if (key := paths[term]) and not key.path[1:])
    slots = filter(None, (key_slot(documents, root, name) for name in given))
    return [
        slot
        for slot in slots
        if slot.role is not Role.REFERENCE
        or (slot.hop and _goes_by_one_id(documents, operation, slot.hop))
    ]


def _parent_tells_partition(documents: Documents, down: Hop) -> bool:
    """Whether a parent in hand has the ancestor's id that its children's key is made from."""
    key, up = documents.key(down.other), documents.graph.back(down)
    if any(up not in (part.hop, *part.way[:1]) for part in key.parts):
        return False
    return ancestor_id_in(documents, down.other, documents.record(down.source)) is not None


def _goes_by_one_id(documents: Documents, operation: Operation, up: Hop) -> bool:
    """Not if the parent lists its children too, or if it takes a search to find the parents."""
    graph, down = documents.graph, documents.graph.back(up)
    grouped = (one for one in operation.group_by if one.relationship)
    if any(graph.hop_of(operation.entity or "", one) is down for one in grouped):
        return False
    return documents.holding(down).kind != "ids" and all(
        [(one.op, graph.is_identity(up.other, one.path)) for one in item.where] == [("eq", True)]
        for owner, item in graph.items(operation)
        if isinstance(item, Condition) and item.where and graph.hop_of(owner, item) is up
    )


def wanted_properties(documents: Documents, operation: Operation, root: Node) -> Iterator[str]:
    """The properties that the read may take from these items, at whichever of its steps."""
    graph, entity = documents.graph, root.entity
    shown = [operation.fields] if operation.entity == entity and operation.kind == "read" else []
    totals = [*operation.totals] if operation.entity == entity else []
    fields, crossed = set[str](), set[str | None]()
    for owner, item in graph.items(operation):
        crossed.add(item.relationship)
        if not isinstance(item, Include):
            fields.update(item.path[:1] if owner == entity else ())
        elif graph.hop_of(owner, item).other == entity:
            totals += item.totals
            if not (item.count or item.totals):
                shown.append(item.fields)
    fields.update(total.path[0] for total in totals if total.path)
    fields.update(as_path(field)[0] for listed in shown for field in listed)
    for slot in root.slots:
        if slot.role is Role.FIELD:
            is_wanted = slot.source in fields or not all(shown)
        elif slot.hop is not None and (slot.many or slot.role not in _KEY_ROLES):
            is_wanted = slot.hop.name in crossed
        else:
            is_wanted = slot.role not in (Role.EXPIRY, Role.SYNTHETIC_KEY)
        if is_wanted:
            yield slot.name
