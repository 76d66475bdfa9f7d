"""Remembers prices from one revision of a design to the next, so that an edit reprices little.

A price is filed under a fingerprint of everything that went into it. Elements are immutable and
shared between revisions, so an element's fingerprint is simply which object it is.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable

from designer.advice.options import Menu, menu
from designer.design.model import Relationship
from designer.layout.documents import Documents

Reading = tuple[str, ...]


class Memory:
    def __init__(self, documents: Documents, earlier: "Memory | None") -> None:
        self.documents = documents
        self._fixed = _fixed_fingerprints(documents)
        self._fingerprints: dict[str, int] = {}
        self._readings: dict[object, list[Reading]] = {}
        self._prices: dict[int, float] = {}
        self._menus: dict[int, Menu] = {}
        self._earlier = earlier

    def forget_earlier(self) -> None:
        """What was of use has been taken over by now."""
        self._earlier = None

    def menu(self, link: Relationship) -> Menu:
        fingerprint = self._fixed[self.documents.graph.hop(link.name, "children").key]
        known = self._earlier._menus.get(fingerprint) if self._earlier else None
        self._menus[fingerprint] = known or menu(self.documents.catalog, link)
        return self._menus[fingerprint]

    def changed(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._fingerprints.pop(key, None)

    def price(self, line: object, work_out: Callable[[], float]) -> tuple[float, Reading]:
        """A line's price, and the keys that it depends on."""
        earlier = self._earlier
        if line not in self._readings:
            self._readings[line] = list(earlier._readings.get(line, ())) if earlier else []
        for reading in self._readings[line]:
            fingerprint = hash((line, *map(self._fingerprint, reading)))
            if (price := self._prices.get(fingerprint)) is not None:
                return price, reading
            if earlier and (price := earlier._prices.get(fingerprint)) is not None:
                self._prices[fingerprint] = price
                return price, reading
        touched = self.documents.touched = set()
        price, reading = work_out(), tuple(sorted(touched))
        if reading not in self._readings[line]:
            self._readings[line].insert(0, reading)
        self._prices[hash((line, *map(self._fingerprint, reading)))] = price
        return price, reading

    def _fingerprint(self, key: str) -> int:
        fingerprint = self._fingerprints.get(key)
        if fingerprint is None:
            state = self.documents.state(key, self._fingerprint) if key in self._fixed else None
            fingerprint = self._fingerprints[key] = hash((self._fixed.get(key), state))
        return fingerprint


def _fixed_fingerprints(documents: Documents) -> dict[str, int]:
    """For each entity and relationship, everything about it that no choice changes."""
    catalog, graph = documents.catalog, documents.graph
    design = catalog.design
    settings = (catalog.target.name, catalog.target.document_limit, design.naming, design.prices)
    stored = repr(
        (design.overrides.get(catalog.target.name), design.decisions.get(catalog.target.name))
    )
    everywhere = hash((*settings, stored, catalog.names.type, *map(id, design.shapes)))
    mentions: dict[str, list[int]] = defaultdict(list)
    for operation in design.operations:
        for entity in catalog.demand.involved[operation.name]:
            mentions[entity].append(id(operation))
    itself = {
        name: hash(
            (
                everywhere,
                id(entity),
                repr(graph.count(name)),
                id(catalog.demand.deleted.get(name)),
                catalog.names.labels[name],
                *mentions[name],
                *(id(hop.relationship) for hop in graph.hops_from[name]),
            )
        )
        for name, entity in graph.entities.items()
    }
    fixed = {
        name: hash((itself[name], *(itself[hop.other] for hop in hops)))
        for name, hops in graph.hops_from.items()
    }
    for link in design.relationships:
        key = graph.hop(link.name, "children").key
        fixed[key] = hash((id(link), itself[link.parent], fixed[link.child]))
    return fixed
