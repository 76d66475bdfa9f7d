"""A container's partition key, and the rest of its definition put together."""

from collections import Counter, defaultdict
from dataclasses import replace

from designer.design.values import CONTAINER_TYPES, Path
from designer.layout.documents import Documents
from designer.layout.keys import Recipe
from designer.layout.lookups import Need, key_of, locate_stored
from designer.layout.model import Collection, IndexKey
from designer.layout.slots import Node, Role
from designer.layout.spread import count_in_a_year, is_day, is_moment, is_spread_unknown, spread
from designer.targets.cosmos import indexing, limits, search_indexes, unique_keys
from designer.targets.cosmos.costs import INDEX_SHARE, LOGICAL_BYTES, LOGICAL_RU, WRITE_RU, by_size
from designer.targets.cosmos.searching import unindexed_values
from designer.targets.cosmos.values import ID
from designer.text import byte_size, figure, quoted


def finish(collection: Collection, needs: list[Need], documents: Documents) -> Collection:
    key, reason = _partition_key(collection, needs, documents)
    wanted = indexing.computed_properties(collection, needs, documents)
    computed = tuple(wanted)[: limits.COMPUTED_PROPERTIES]
    collection = replace(collection, key=key, key_reason=reason, computed=computed)
    composites = indexing.composites(collection, needs, documents)
    indexes = (
        *(one.made for one in unique_keys.promises(collection, documents) if one.made),
        *(wanted[one] for one in computed),
        *composites[: limits.COMPOSITE_INDEXES],
        *indexing.tuples(needs, documents),
        *search_indexes.indexes(collection, documents),
    )
    collection = replace(collection, indexes=indexes)
    return replace(
        collection,
        unindexed=indexing.excluded(collection, documents),
        unindexed_lists=any(
            unindexed_values(documents, store, documents.document(store))
            for store in collection.stores
        ),
        left_out=(*list(wanted.values())[len(computed) :], *composites[limits.COMPOSITE_INDEXES :]),
        index_size=collection.size * INDEX_SHARE,
        ttl_seconds=_common_lifetime(collection, documents),
    )


def _common_lifetime(collection: Collection, documents: Documents) -> int | None:
    """A container's time to live applies to all its items. Where they differ, each has its own."""
    lives = (documents.catalog.override(root.entity).ttl for root in collection.roots)
    seconds = {life.seconds if life else None for life in lives}
    return seconds.pop() if len(seconds) == 1 else None


def first_level(collection: Collection, documents: Documents) -> Path:
    owner = collection.stores[0]
    key = documents.key(owner)
    if key.kind == "constant":
        return (collection.type_field or "",)
    if isinstance(owner, str) and (colocated := documents.colocated(owner)):
        return documents.key(colocated[0].other).path
    if key.kind == "field":
        slot = collection.roots[0].holding(key.path[0])
        return (slot.name if slot else key.path[0], *key.path[1:])
    return key.path or ID


def busiest_partition(collection: Collection, documents: Documents) -> tuple[float, float]:
    """The bytes, and the RU/s of writes, that the largest value of the first level comes to."""
    size = load = 0.0
    for store, root in zip(collection.stores, collection.roots, strict=True):
        share = spread(documents, store, documents.key(store)).largest_share
        size += share * documents.count(store) * root.size.typical * (1 + INDEX_SHARE)
        writes = documents.catalog.demand.operations(root.entity, "insert", "update", "delete")
        load += (
            share * sum(write.per_second for write in writes) * by_size(WRITE_RU, root.size.typical)
        )
    return size, load


def may_outgrow_unseen(collection: Collection, documents: Documents) -> bool:
    """Whether one value of the first level could pass 20 GB, for all that the design tells."""
    store = collection.stores[0]
    is_large = collection.size * (1 + INDEX_SHARE) > LOGICAL_BYTES
    return is_large and is_spread_unknown(documents, store, documents.key(store))


def _partition_key(
    collection: Collection, needs: list[Need], documents: Documents
) -> tuple[tuple[Path, ...], str]:
    root, catalog = collection.roots[0], documents.catalog
    first = first_level(collection, documents)
    locked = catalog.locked(root.entity)
    chosen = catalog.override(root.entity).partition_key
    for given, reason in (
        (chosen, "You chose it."),
        (locked.key if locked else (), "It is locked."),
    ):
        located = [
            [locate_stored(documents, one, text) for text in given] for one in collection.roots
        ]
        fit = (
            key and _is_scalar(documents, one, key)
            for one, keys in zip(collection.roots, located, strict=True)
            for key in keys
        )
        if given and all(fit):
            paths = tuple(dict.fromkeys(key.path for key in located[0] if key))
            if paths[0] == first:
                return paths, reason
    if recipe := documents.key(collection.stores[0]).recipe:
        return _synthetic_levels(collection, first, recipe, documents)
    size, load = busiest_partition(collection, documents)
    if first == ID or (size <= LOGICAL_BYTES and load <= LOGICAL_RU):
        if may_outgrow_unseen(collection, documents) and (
            companion := _named_along(collection, first, needs, documents)
        ):
            return (first, companion), (
                f"Nothing says how much one {quoted(first[-1])} can hold, and reads name "
                f"{quoted(companion[-1])} with it. As a second level, that lets it pass 20 GB."
            )
        return (first,), ""
    second = _second_level(collection, first, needs, documents)
    excess = f"{figure(load)} RU/s, past the 10,000"
    if size > LOGICAL_BYTES:
        excess = f"{byte_size(size)}, past the 20 GB"
    reason = (
        f"The largest {quoted(first[-1])} may reach {excess} of one logical partition, "
        "so the key has another level."
    )
    return (first, *second), reason


def _synthetic_levels(
    collection: Collection, first: Path, recipe: Recipe, documents: Documents
) -> tuple[tuple[Path, ...], str]:
    """The suffixes spread the writes. Unless each day has new values, they also keep filling."""
    store, root = collection.stores[0], collection.roots[0]
    reason = f"It is {recipe.text}, so that no one value takes too much."
    field = root.slots[-1].parts[0].field
    is_daily = recipe.base.kind == "field" and field is not None and is_day(field)
    share = spread(documents, store, documents.key(store)).largest_share
    size = share * count_in_a_year(documents, store) * root.size.typical * (1 + INDEX_SHARE)
    if is_daily or size <= LOGICAL_BYTES:
        return (first,), reason
    return (first, ID), (
        f"{reason} Within a year one may still hold {byte_size(size)}, past the 20 GB of one "
        "logical partition, so the key has another level."
    )


def _is_scalar(documents: Documents, root: Node, key: IndexKey) -> bool:
    """Cosmos DB refuses an item whose partition key is an object or an array."""
    if key.arrays or any(key_of(slots).path == key.path for slots, _ in root.walk()):
        return False
    field = documents.graph.field_at(root.entity, key.path)
    return field is None or {*CONTAINER_TYPES, "geoPoint", "vector"}.isdisjoint(field.types)


def _named_along(
    collection: Collection, first: Path, needs: list[Need], documents: Documents
) -> Path | None:
    """The field that searches most often name with the first level, among those fit for a key."""
    if len(collection.roots) > 1:
        return None
    root, catalog = collection.roots[0], documents.catalog
    fit = {
        (slot.name,)
        for slot in root.slots
        if slot.role is Role.FIELD
        and slot.required
        and slot.field is not None
        and not (slot.field.nullable or slot.field.enum or is_moment(slot.field))
        and catalog.target.can_partition_by(slot.name, slot.field)
        and not catalog.demand.changes(root.entity, slot.source)
    } - {first, ID}
    traffic: defaultdict[Path, float] = defaultdict(float)
    for need in needs:
        if first in (paths := [key.path for key in need.equal]):
            for path in filter(fit.__contains__, paths):
                traffic[path] += need.per_second
    return max(traffic, key=traffic.__getitem__, default=None)


def _second_level(
    collection: Collection, first: Path, needs: list[Need], documents: Documents
) -> tuple[Path, ...]:
    """Another parent's id that operations name, if all items have it; else the item's own."""
    root, graph = collection.roots[0], documents.graph
    traffic: Counter[Path] = Counter(
        key.path for need in needs if need.operation for key in need.equal
    )
    candidates = [
        slot
        for slot in root.slots
        if len(collection.roots) == 1
        and slot.role is Role.REFERENCE
        and slot.hop is not None
        and slot.field is not None
        and not slot.many
        and not graph.may_lack_parent(slot.hop.relationship)
        and slot.hop.name not in documents.catalog.demand.relinking
        and (slot.name,) != first
        and traffic[slot.name,]
        and documents.catalog.target.can_partition_by(slot.name, slot.field)
    ]
    best = max(candidates, key=lambda slot: traffic[slot.name,], default=None)
    if best is None or best.hop is None:
        return (ID,)
    down = graph.back(best.hop)
    largest = (down.most or 10 * graph.average(down)) * root.size.typical
    return ((best.name,), ID) if largest > LOGICAL_BYTES else ((best.name,),)
