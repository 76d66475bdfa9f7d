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
    # Each entry is an entity, whose other parent is the list or its person.
    kinds = private if is_called(hop.other, LISTS) else LISTS
    parents = (up.other for up in graph.owners[hop.other] if up.name != hop.name and not up.many)
    return next((parent for parent in parents if is_called(parent, kinds)), None)


def leads_to_personal(graph: Graph, hop: Hop) -> bool:
    """Whether it leads from what is nobody's own to many things that each belong to a person."""
    if not (hop.many and graph.back(hop).many) or is_called(hop.source, LISTS | PEOPLE):
        return False
    return _has_a_person(graph, hop.other) and not _has_a_person(graph, hop.source)


def _has_a_person(graph: Graph, entity: str) -> bool:
    return any(is_called(up.other, PEOPLE) for up in graph.owners[entity] if not up.many)
