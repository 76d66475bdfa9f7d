"""The ancestors whose id an entity could carry, and the conditions that name one."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import NamedTuple

from designer.design.graph import Graph, Hop
from designer.design.operations import Condition
from designer.layout.catalog import Catalog
from designer.layout.keys import Key
from designer.layout.names import Names, unused, words

GENERATIONS = 4
MOST_ANCESTORS = 200
Way = tuple[Hop, ...]


class NamedAncestor(NamedTuple):
    """A condition gives the id at the end of `way`. `is_all`: and it says nothing else."""

    way: Way
    op: str
    is_all: bool


def _leads_up(hop: Hop, way: Way) -> bool:
    is_new = all(hop.other != one.source for one in (*way, hop))
    return hop.toward == "parents" and not hop.many and is_new and len(way) < GENERATIONS


def _ways(graph: Graph, entity: str) -> Iterator[Way]:
    """To its grandparents and beyond, the nearest first."""
    ways: list[Way] = [()]
    for way in ways:
        for hop in graph.owners[way[-1].other if way else entity]:
            if _leads_up(hop, way):
                ways.append((*way, hop))
                if way:
                    yield ways[-1]


def ancestor_keys(catalog: Catalog, entity: str) -> dict[Way, Key]:
    """Each id has the name that the ancestor's own children give it, unless that is taken."""
    graph, names, keys = catalog.graph, catalog.names, {}
    taken = names_in_use(names, entity)
    for way in islice(_ways(graph, entity), MOST_ANCESTORS):
        name = names.side(way[-1]).ids
        if name in taken:
            name = names.style((*names.side(way[0]).stem, *words(name)))
        id_type = catalog.reference_type(way[-1].other)
        keys[way] = Key("ancestor", (unused(name, taken),), way=way, id_type=id_type)
    return keys


def names_in_use(names: Names, entity: str) -> set[str]:
    """All that the top of the entity's documents may hold under any strategy."""
    graph, taken = names.graph, names.taken(entity)
    for hop in graph.hops_from[entity]:
        if not hop.many:
            fields = (*graph.fields(hop.other), *hop.relationship.fields)
            taken |= {names.style((*names.side(hop).stem, *words(one.name))) for one in fields}
            taken |= {field.name for field in hop.relationship.fields}
        elif hop.toward == "children":
            # Children that share its container give it its own id again, under their name for it.
            taken.add(names.side(graph.back(hop)).ids)
    return taken


def named_ancestors(
    graph: Graph, entity: str, conditions: Iterable[Condition], way: Way = ()
) -> Iterator[NamedAncestor]:
    """Parents included: theirs are the ways of one hop."""
    for condition in conditions:
        if condition.relationship is None:
            if way and condition.op in ("eq", "in") and graph.is_identity(entity, condition.path):
                yield NamedAncestor(way, condition.op, True)
        elif _leads_up(hop := graph.hop_of(entity, condition), way):
            if not condition.where:
                yield NamedAncestor((*way, hop), "eq", True)
            for found in named_ancestors(graph, hop.other, condition.where, (*way, hop)):
                yield found._replace(is_all=found.is_all and not condition.where[1:])
