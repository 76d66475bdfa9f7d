"""Numbers that stay the same from one revision to the next while what they stand for does.

Elements are immutable and shared between revisions, so an element counts as unchanged while it is
the same object. Whoever compares fingerprints must keep the earlier design alive.
"""

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from designer.layout.catalog import Catalog


class Fingerprints:
    """Of everything that no choice of strategy changes.

    `whole`: an entity with its fields, relationships and the operations that name it.
    `operations`: an operation with the whole of each entity that it names.
    `outline`: what its neighbours can tell of it without holding any of its fields.
    `fixed`: by `Documents`' keys, an entity among its neighbours, or a relationship with its ends.
    """

    def __init__(self, catalog: "Catalog") -> None:
        self._setting = _settings(catalog)
        self.whole = {
            name: hash((self._setting[name], id(entity)))
            for name, entity in catalog.graph.entities.items()
        }
        involved, whole = catalog.demand.involved, self.whole.__getitem__
        self.operations = {
            operation.name: hash((id(operation), *sorted(map(whole, involved[operation.name]))))
            for operation in catalog.design.operations
        }
        self.outline: dict[str, int] = {}
        self.fixed: dict[str, int] = {}

    def finish(self, catalog: "Catalog", earlier: "Fingerprints | None") -> None:
        """Apart, because outlines use names and slots that `whole` lets the catalog take over."""
        for name, whole in self.whole.items():
            if earlier and earlier.whole.get(name) == whole:
                self.outline[name] = earlier.outline[name]
            else:
                self.outline[name] = hash((self._setting[name], _seen_from_outside(catalog, name)))
        for name, hops in catalog.graph.hops_from.items():
            outlines = (self.outline[hop.other] for hop in hops)
            rivals = (self.whole[other] for other in _with_alike_names(catalog, name))
            self.fixed[name] = hash((self.whole[name], *outlines, *rivals))
        for link in catalog.design.relationships:
            down = catalog.graph.hop(link.name, "children")
            self.fixed[down.key] = hash((down, self.outline[link.parent], self.outline[link.child]))


def addable(*parts: object) -> int:
    """A fingerprint that can go into a sum. Hashes of tuples are so near linear that sums clash."""
    return hash(hash(parts).to_bytes(8, signed=True))


def unchanged(now: dict[str, int], before: dict[str, int]) -> set[str]:
    return {key for key, _ in now.items() & before.items()}


def _settings(catalog: "Catalog") -> dict[str, int]:
    """For each entity, what the rest of the design says about it."""
    design, graph, demand = catalog.design, catalog.graph, catalog.demand
    everywhere = hash(
        (
            catalog.target,
            design.naming,
            design.prices,
            bool(design.operations),
            catalog.names.type,
            *map(id, design.shapes),
        )
    )
    mentions: dict[str, list[int]] = defaultdict(list)
    for operation in design.operations:
        for entity in demand.involved[operation.name]:
            mentions[entity].append(id(operation))
    groups = {group[0]: group for group in catalog.shared_collections.values()}
    sharers = {first: _together(catalog, group) for first, group in groups.items()}
    return {
        name: hash(
            (
                everywhere,
                name,
                catalog.names.labels[name],
                repr(graph.count(name)),
                name in graph.addressed,
                name in demand.deleted,
                catalog.override(name),
                catalog.locked(name),
                name in catalog.shared_collections and sharers[catalog.shared_collections[name][0]],
                *mentions[name],
                *hops,
                *map(graph.average, hops),
            )
        )
        for name, hops in graph.hops_from.items()
    }


def _together(catalog: "Catalog", entities: list[str]) -> int:
    declared = catalog.graph.entities
    return hash(tuple((id(declared[name]), catalog.override(name).ttl) for name in entities))


def _seen_from_outside(catalog: "Catalog", entity: str) -> tuple[object, ...]:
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
