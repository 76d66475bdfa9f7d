"""The counts and typical numbers that a design leaves out."""

from math import inf
from typing import TYPE_CHECKING, NamedTuple

from designer.design.purposes import Purposes
from designer.limits import LARGEST_FIGURE

if TYPE_CHECKING:
    from designer.design.graph import Graph, Hop

ASSUMED_COUNT = 10_000
ASSUMED_LOOKUP_COUNT = 50
ASSUMED_MANY = 10
# Guesses multiply down a chain of parents, and must not end in advice to shard.
MOST_GUESSED = 1_000_000


class Count(NamedTuple):
    """`is_known`: it is stated, or follows from stated figures alone."""

    value: float
    is_known: bool
    is_of_a_list: bool = False


def counts(graph: "Graph") -> dict[str, Count]:
    """All at once, since in a circle of parents the one to start with changes the result."""
    purposes = Purposes(graph)
    found = {
        name: Count(_list_length(purposes, name), is_known=False, is_of_a_list=True)
        for name, entity in graph.entities.items()
        if entity.assumed and entity.count is None and purposes.is_lookup(name)
    }
    lists = set(found)

    def implies(up: "Hop") -> bool:
        """The length of a lookup list says nothing of how many records pick from it."""
        return not up.many and (up.other not in lists or up.relationship.children.avg is not None)

    for name in graph.entities:
        chain: list[Hop] = []
        seen = {name}
        while name not in found:
            if (stated := graph.entities[name].count) is not None:
                found[name] = Count(stated, is_known=True)
            elif ups := [h for h in graph.owners[name] if implies(h) and h.other not in seen]:
                chain.append(min(ups, key=_vagueness))
                seen.add(name := chain[-1].other)
            else:
                found[name] = Count(ASSUMED_COUNT, is_known=False)
        for up in reversed(chain):
            found[up.source] = _count_below(found[up.other], graph.back(up))
    return found


def _list_length(purposes: Purposes, entity: str) -> int:
    """A list that is grouped by another, as cities by countries, is longer."""
    is_grouped = any(up.least and purposes.is_lookup(up.other) for up in purposes.parents(entity))
    return ASSUMED_LOOKUP_COUNT * ASSUMED_MANY if is_grouped else ASSUMED_LOOKUP_COUNT


def _vagueness(up: "Hop") -> tuple[bool, bool]:
    """How little the design says about the number of children that this parent has."""
    link = up.relationship
    return link.children.avg is None, link.children.max is None


def _count_below(parents: Count, down: "Hop") -> Count:
    is_stated = down.relationship.children.avg is not None
    is_guess = not is_stated and down.most is None
    ceiling = max(parents.value, MOST_GUESSED) if is_guess else LARGEST_FIGURE
    value = min(parents.value * _stated_average(down), ceiling)
    return Count(value, parents.is_known and (is_stated or not down.many))


def average(hop: "Hop", back: "Hop", source: Count, other: Count) -> float:
    link = hop.relationship
    if hop.many and link.side(hop.toward).avg is None:
        pairs = other.value * _stated_average(back)
        if link.side(back.toward).avg is not None and back.many:
            return _within(hop, pairs / max(source.value, 1))
        # Of a many-to-many's two unknown sides, the children's is assumed.
        follows = not back.many or hop.toward == "parents"
        are_known = source.is_known and other.is_known
        if follows and (are_known or source.is_of_a_list) and source.value:
            return _within(hop, pairs / source.value)
    return _stated_average(hop)


def _stated_average(hop: "Hop") -> float:
    side = hop.relationship.side(hop.toward)
    guess = min(ASSUMED_MANY, (1 + (hop.most or side.expected or inf)) / 2)
    return _within(hop, guess if side.avg is None else side.avg)


def _within(hop: "Hop", typical: float) -> float:
    return max(hop.least, min(typical, hop.most or inf))
