"""Tells a user's own list, such as a playlist, from the shared items that it names."""

from designer.advice.vocabulary import LISTINGS, LISTS, PEOPLE, is_called, nouns
from designer.design.graph import Graph, Hop


def named_list(graph: Graph, hop: Hop) -> str | None:
    """Whose list the hop leads to from one of its items, where the names say so."""
    private = LISTS | PEOPLE
    if not hop.many or is_called(hop.source, private):
        return None
    if graph.back(hop).many:
        kinds = LISTS if LISTINGS.isdisjoint(nouns(hop.name)) else private
        return hop.other if is_called(hop.other, kinds) else None
    # Each entry is an entity with no children, whose other parent is the list or its person.
    if len(graph.owners[hop.other]) < len(graph.hops_from[hop.other]):
        return None
    kinds = private if is_called(hop.other, LISTS) else LISTS
    parents = (up.other for up in graph.owners[hop.other] if up.name != hop.name and not up.many)
    return next((parent for parent in parents if is_called(parent, kinds)), None)


def leads_to_personal(graph: Graph, hop: Hop) -> bool:
    """Whether it leads from what is nobody's own to many things that each belong to a person."""
    if not (hop.many and graph.back(hop).many) or is_called(hop.source, LISTS | PEOPLE):
        return False
    return _is_a_persons(graph, hop.other) and not _is_a_persons(graph, hop.source)


def _is_a_persons(graph: Graph, entity: str) -> bool:
    """An employee's manager does not own them, nor does someone who may have approved it."""
    parents = (up for up in graph.owners[entity] if not up.many)
    owners = (up.other for up in parents if not graph.may_lack_parent(up.relationship))
    return not is_called(entity, PEOPLE) and any(is_called(owner, PEOPLE) for owner in owners)
