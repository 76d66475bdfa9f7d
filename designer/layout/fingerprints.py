"""Tokens that stay the same from one revision to the next while what they stand for does.

A fingerprint is not a hash. Two are the same object only if their descriptions are equal, so
comparing them is as exact as comparing the descriptions, and much quicker.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Mapping
from threading import Lock
from typing import TYPE_CHECKING, TypeVar
from weakref import WeakValueDictionary

from designer.caching import by_identity

if TYPE_CHECKING:
    from designer.layout.arrangement import Input
    from designer.layout.catalog import Catalog

Name = TypeVar("Name")


class Fingerprint:
    __slots__ = ("__weakref__",)


# A description is forgotten once nothing holds its fingerprint.
_issued: WeakValueDictionary[tuple[Hashable, ...], Fingerprint] = WeakValueDictionary()
_issuing = Lock()


def fingerprint(*description: Hashable) -> Fingerprint:
    if (known := _issued.get(description)) is not None:
        return known
    with _issuing:
        return _issued.setdefault(description, Fingerprint())


def in_any_order(fingerprints: Iterable[Fingerprint]) -> tuple[Fingerprint, ...]:
    """Equal for the same fingerprints however they come, and smaller than a set."""
    return tuple(sorted(fingerprints, key=id))


@by_identity
def of_element(element: object) -> Fingerprint:
    """Elements are immutable and shared between revisions: the same object is unchanged."""
    return Fingerprint()


class Fingerprints:
    """Of everything that no choice of strategy changes.

    `whole`: an entity with its fields, relationships and the operations that name it.
    `operations`: an operation with the whole of each entity that it names.
    `outline`: what its neighbours can tell of it without holding any of its fields.
    `fixed`: by `Input`, an entity among its neighbours, or a relationship with its ends.
    """

    def __init__(self, catalog: "Catalog") -> None:
        self._setting = _settings(catalog)
        self.whole = {
            name: fingerprint(self._setting[name], of_element(entity))
            for name, entity in catalog.graph.entities.items()
        }
        involved, whole = catalog.demand.involved, self.whole.__getitem__
        self.operations = {
            operation.name: fingerprint(
                of_element(operation), in_any_order(map(whole, involved[operation.name]))
            )
            for operation in catalog.design.operations
        }
        self.outline: dict[str, Fingerprint] = {}
        self.fixed: dict[Input, Fingerprint] = {}

    def finish(self, catalog: "Catalog", earlier: "Fingerprints | None") -> None:
        """Apart, because outlines use names and slots that `whole` lets the catalog take over."""
        for name, whole in self.whole.items():
            if earlier and earlier.whole.get(name) == whole:
                self.outline[name] = earlier.outline[name]
            else:
                self.outline[name] = fingerprint(
                    self._setting[name], _seen_from_outside(catalog, name)
                )
        for name, hops in catalog.graph.hops_from.items():
            outlines = (self.outline[hop.other] for hop in hops)
            rivals = (self.whole[other] for other in _with_alike_names(catalog, name))
            self.fixed[name] = fingerprint(self.whole[name], *outlines, *rivals)
        for link in catalog.design.relationships:
            down = catalog.graph.hop(link.name, "children")
            self.fixed[down.key] = fingerprint(
                down, self.outline[link.parent], self.outline[link.child]
            )


def unchanged(now: Mapping[Name, Fingerprint], before: Mapping[Name, Fingerprint]) -> set[Name]:
    return {key for key, _ in now.items() & before.items()}


def _settings(catalog: "Catalog") -> dict[str, Fingerprint]:
    """For each entity, what the rest of the design says about it."""
    design, graph, demand = catalog.design, catalog.graph, catalog.demand
    everywhere = fingerprint(
        of_element(catalog.target),
        design.naming,
        design.prices,
        design.capacity.peak_to_average,
        bool(design.operations),
        catalog.names.type,
        *map(of_element, design.shapes),
    )
    mentions: dict[str, list[Fingerprint]] = defaultdict(list)
    for operation in design.operations:
        for entity in demand.involved[operation.name]:
            mentions[entity].append(of_element(operation))
    groups = {group[0]: group for group in catalog.shared_collections.values()}
    sharers = {first: _together(catalog, group) for first, group in groups.items()}
    return {
        name: fingerprint(
            everywhere,
            name,
            catalog.names.labels[name],
            repr(graph.count(name)),
            name in graph.addressed,
            name in demand.deleted,
            name in demand.restricted,
            catalog.override(name),
            catalog.locked(name),
            name in catalog.shared_collections and sharers[catalog.shared_collections[name][0]],
            *mentions[name],
            *hops,
            *map(graph.average, hops),
        )
        for name, hops in graph.hops_from.items()
    }


def _together(catalog: "Catalog", entities: list[str]) -> Fingerprint:
    declared = catalog.graph.entities
    return fingerprint(*((of_element(declared[n]), catalog.override(n).ttl) for n in entities))


def _seen_from_outside(catalog: "Catalog", entity: str) -> tuple[Hashable, ...]:
    declared, identity = catalog.graph.entities[entity], catalog.graph.identity(entity)
    id_slot = catalog.own(entity, top=True, needs_id=True).identity
    return (
        declared.standalone,
        repr(identity),
        id_slot and id_slot.name,
        catalog.demand.time_field(entity),
        *map(catalog.names.side, catalog.graph.hops_from[entity]),
    )


def _with_alike_names(catalog: "Catalog", entity: str) -> list[str]:
    """The neighbours whose copied fields could come to the same names in this entity."""
    hops = [hop for hop in catalog.graph.hops_from[entity] if not hop.many]
    if len(hops) < 2:
        return []
    starts = [catalog.names.side(hop).stem[0] for hop in hops]
    times = Counter(starts)
    return [hop.other for hop, start in zip(hops, starts, strict=True) if times[start] > 1]
