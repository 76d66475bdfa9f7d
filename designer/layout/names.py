"""Stored names. They depend on the design alone, so they stay put when a strategy changes."""

from collections import Counter
from functools import lru_cache
from itertools import count
from typing import NamedTuple

import regex

from designer.design.graph import Graph, Hop
from designer.design.values import Namesake
from designer.text import plural_in_names

_WORD = regex.compile(r"\p{Lu}+\p{N}*(?!\p{Ll})|\p{Lu}?[\p{Ll}\p{Lo}\p{Lm}\p{Lt}\p{M}\p{N}]+")
_DERIVED_NAME_BYTES = 100


@lru_cache(maxsize=50_000)
def words(name: str) -> tuple[str, ...]:
    """ "SalesOrder line_2" → ("sales", "order", "line", "2")."""
    return tuple(word.lower() for word in _WORD.findall(name)) or ("item",)


@lru_cache(maxsize=50_000)
def plural_words(name: str) -> tuple[str, ...]:
    *rest, last = words(name)
    return (*rest, plural_in_names(last))


def styled(parts: tuple[str, ...], naming: str) -> str:
    if naming == "snake_case":
        name = "_".join(parts)
    else:
        name = parts[0] + "".join(part[:1].upper() + part[1:] for part in parts[1:])
    return name.encode()[:_DERIVED_NAME_BYTES].decode(errors="ignore")


def unused(name: str, taken: set[str], *, fold: bool = False) -> str:
    """`name`, numbered if need be; the result is added to `taken`."""
    for number in count(1):
        candidate = name if number == 1 else f"{name}{number}"
        key = candidate.casefold() if fold else candidate
        if key not in taken:
            taken.add(key)
            return candidate
    raise AssertionError


def usual_namesakes(graph: Graph, entity: str) -> dict[Hop, Namesake]:
    """Stored names derive from the other entity, unless two relationships would then share one."""

    def likeness(hop: Hop) -> object:
        return hop.other, hop.many, hop.other == entity and hop.toward

    twins = Counter(map(likeness, hops := graph.hops_from[entity]))
    return {hop: "relationship" if twins[likeness(hop)] > 1 else "entity" for hop in hops}


class SideNames(NamedTuple):
    """What one entity calls the other side, for each way of holding it."""

    stem: tuple[str, ...]
    ids: str
    objects: str
    counter: str


class Names:
    def __init__(self, graph: Graph, reserved: frozenset[str]) -> None:
        self.graph = graph
        self.naming = graph.design.naming
        self.reserved = reserved
        self._sides: dict[Hop, SideNames] = {}
        self._taken: dict[str, set[str]] = {}
        declared = {f.name for name in graph.entities for f in graph.every_field(name)}
        declared |= {f.name for link in graph.design.relationships for f in link.fields}
        declared |= {link.parents.field or "" for link in graph.design.relationships}
        declared |= {link.children.field or "" for link in graph.design.relationships}
        declared |= {self.style(words(name)) for name in graph.entities}
        self.type = unused(
            self.style(("entity", "type")) if "type" in declared else "type", declared
        )
        labels: set[str] = set()
        # What each entity is called in the type field.
        self.labels = {name: unused(self.style(words(name)), labels) for name in graph.entities}

    def take_over(self, earlier: "Names", entities: set[str]) -> None:
        """The names within entities that have not changed."""
        self._taken = {name: earlier._taken[name] for name in entities if name in earlier._taken}
        hops = self.graph.hops_from
        self._sides = {hop: earlier._sides[hop] for name in entities for hop in hops[name]}

    def style(self, parts: tuple[str, ...]) -> str:
        return styled(parts, self.naming)

    def side(self, hop: Hop) -> SideNames:
        if hop not in self._sides:
            self._name_sides(hop.source)
        return self._sides[hop]

    def taken(self, entity: str) -> set[str]:
        """A fresh set of every name that the entity's fields and relationships may use."""
        self._name_sides(entity)
        return set(self._taken[entity])

    def _name_sides(self, entity: str) -> None:
        if entity in self._taken:
            return
        hops = self.graph.hops_from[entity]
        taken = {field.name for field in self.graph.every_field(entity)} | self.reserved
        taken |= {self.type, *(hop.relationship.side(hop.toward).field or "" for hop in hops)}
        for hop, usual in usual_namesakes(self.graph, entity).items():
            namesake = hop.relationship.side(hop.toward).named_after or usual
            self._sides[hop] = self._name_side(hop, namesake, taken)
        # Last, since another thread takes this to mean that the names are all there.
        self._taken[entity] = taken

    def _name_side(self, hop: Hop, namesake: Namesake, taken: set[str]) -> SideNames:
        given = hop.relationship.side(hop.toward).field
        if given is not None:
            stem = words(given)
            stem = stem[:-1] if len(stem) > 1 and stem[-1] in ("id", "ids") else stem
            if given in self.reserved:
                given = unused(self.style((*words(hop.other), *words(given))), taken)
            return SideNames(stem, given, given, unused(self.style((*stem, "count")), taken))
        stem, several = words(hop.other), plural_words(hop.other)
        if hop.other == hop.source:
            stem, several = (("parent",), ("parents",))
            if hop.toward == "children":
                stem, several = (("child",), ("children",))
        if namesake == "relationship":
            role = words(hop.name)
            alone = hop.toward == "parents" and not hop.many and hop.other != hop.source
            stem, several = (role if alone else role + stem), role + several
        return SideNames(
            stem,
            unused(self.style((*stem, "ids" if hop.many else "id")), taken),
            unused(self.style(several if hop.many else stem), taken),
            unused(self.style((*stem, "count")), taken) if hop.many else "",
        )
