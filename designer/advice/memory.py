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

READINGS_KEPT = 24
# Working a price out takes about this many times as long as looking it up.
WORKING_OUT = 40
# And either takes as long as this many keys, before it reads any.
OVERHEAD = 3


class _Fingerprints(dict[str, int]):
    """Of each key as it is now, taken when first asked for."""

    def __init__(self, documents: Documents) -> None:
        self.documents = documents
        self.fixed = _fixed_fingerprints(documents)

    def __missing__(self, key: str) -> int:
        state = self.documents.state(key, self.__getitem__) if key in self.fixed else None
        self[key] = fingerprint = hash((self.fixed.get(key), state))
        return fingerprint


class Memory:
    def __init__(self, documents: Documents, earlier: "Memory | None") -> None:
        self.documents = documents
        # What the prices so far would have taken with no earlier revision, so alike with one.
        self.effort = 0
        self._fingerprints = _Fingerprints(documents)
        self._readings: dict[object, list[Reading]] = {}
        self._prices: dict[int, float] = {}
        self._menus: dict[int, Menu] = {}
        self._earlier = earlier

    def forget_earlier(self) -> None:
        """What was of use has been taken over by now."""
        self._earlier = None

    def menu(self, link: Relationship) -> Menu:
        fingerprint = self._fingerprints.fixed[self.documents.graph.hop(link.name, "children").key]
        known = self._earlier._menus.get(fingerprint) if self._earlier else None
        self._menus[fingerprint] = known or menu(self.documents.catalog, link)
        return self._menus[fingerprint]

    def changed(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._fingerprints.pop(key, None)

    def price(self, line: object, work_out: Callable[[], float]) -> tuple[float, Reading]:
        """A line's price, and the keys that it depends on."""
        earlier, of = self._earlier, self._fingerprints.__getitem__
        if (readings := self._readings.get(line)) is None:
            readings = list(earlier._readings.get(line, ())) if earlier else []
            self._readings[line] = readings
        for reading in readings:
            fingerprint = hash((line, *map(of, reading)))
            if (price := self._prices.get(fingerprint)) is not None:
                self.effort += OVERHEAD + len(reading)
                return price, reading
            if earlier and (price := earlier._prices.get(fingerprint)) is not None:
                break
        else:
            touched = self.documents.touched = set()
            price, reading = work_out(), tuple(sorted(touched))
            fingerprint = hash((line, *map(of, reading)))
            if reading not in readings:
                readings[:] = [reading, *readings[: READINGS_KEPT - 1]]
        is_new = fingerprint not in self._prices
        self.effort += (OVERHEAD + len(reading)) * (WORKING_OUT if is_new else 1)
        self._prices[fingerprint] = price
        return price, reading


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
