"""Partition keys that an item has to be given: an ancestor's id, or a value with a suffix."""

from collections import Counter
from collections.abc import Iterator
from math import ceil
from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.storage import SyntheticKey
from designer.design.values import Path
from designer.layout.ancestors import ancestor_keys, named_ancestors, names_in_use
from designer.layout.catalog import Catalog
from designer.layout.keys import OWN_ID, Key, Recipe
from designer.layout.lookups import stored_path
from designer.layout.names import unused
from designer.layout.spread import DAY, FEWEST_VALUES, is_day, is_moment, spread_of
from designer.layout.target import Partitions
from designer.text import byte_size, figure, indefinite, plural, quoted

# Nestwise's own thresholds. Several suffixes hash to one physical partition, so each takes only a
# tenth of its throughput. Each may fill half of a logical partition.
SUFFIX_LOAD = 1000
SUFFIX_SHARE = 0.5
SUFFIXES = (10, 20, 50, 100, 200, 400, 1000)
# How much dearer than another key a synthetic one may be, if most reads name a value that only a
# suffix makes usable. They then ask no more partitions as the container grows.
LEEWAY = 0.1


class Candidate(NamedTuple):
    """`leeway`: the share of the cost at stake by which it may be dearer, and still win."""

    key: Key
    ruled_out: str | None = None
    leeway: float = 0


class Strain(NamedTuple):
    """The load of writes at the peak, and the bytes, that the largest value of a key takes."""

    limits: Partitions
    load: float
    size: float
    is_daily: bool = False

    @property
    def is_heavy(self) -> bool:
        return self.load > self.limits.physical_load or self.size > self.limits.logical_bytes

    @property
    def is_hot(self) -> bool:
        """Even with a second level, under which a value spreads only as it fills partitions."""
        partitions = 1 if self.is_daily else max(1, ceil(self.size / self.limits.physical_bytes))
        return self.load > self.limits.physical_load * partitions

    @property
    def needs_suffix(self) -> bool:
        return self.is_hot or (self.is_daily and self.size > self.limits.logical_bytes)


def strain(catalog: Catalog, entity: str, key: Key | None = None) -> Strain:
    """Without a key, on all the entity's items."""
    graph, demand, limits = catalog.graph, catalog.demand, catalog.target.partitions
    size = catalog.own(entity, top=True, needs_id=True).size.typical
    writes = demand.operations(entity, "insert", "update", "delete")
    # Replacing an item costs twice as much as creating it.
    rate = sum(
        write.per_second * (2 if write.kind in ("update", "upsert") else 1) for write in writes
    )
    load = rate * limits.cost_of_insert(size) * catalog.design.capacity.peak_to_average
    count, each = graph.count(entity), limits.stored_bytes(size)
    a_day = DAY * sum(write.per_second for write in writes if write.kind == "insert")
    if key is None:
        return Strain(limits, load, max(count, a_day) * each)
    share = spread_of(graph, entity, key, count).largest_share
    field = graph.field_at(entity, key.path) if key.kind == "field" else None
    if field is not None and is_day(field):
        return Strain(limits, load, max(count * share, a_day) * each, is_daily=True)
    return Strain(limits, load * share, count * share * each)


def too_hot(catalog: Catalog, entity: str, key: Key) -> str | None:
    """Why the key cannot do without a suffix."""
    if not catalog.demand.operations(entity, "insert", "update", "delete"):
        return None
    most = strain(catalog, entity, key)
    if most.is_hot:
        load = f"{figure(most.load)} {catalog.target.cost_unit}/s"
        return f"Writes to its busiest value need about {load} of one partition."
    if most.needs_suffix:
        return (
            f"One day brings {byte_size(most.size)}, past {byte_size(most.limits.logical_bytes)}."
        )
    return None


def parent_key(catalog: Catalog, up: Hop) -> Key:
    return Key("parent", (catalog.names.side(up).ids,), up)


def key_at(catalog: Catalog, entity: str, path: Path) -> Key | None:
    """The id, the plain field, or the parent's or ancestor's id that is stored under that name."""
    graph = catalog.graph
    if path == ("id",) or (path == ("_id",) and graph.is_identity(entity, path)):
        return OWN_ID
    if graph.field_at(entity, path) is not None:
        return Key("field", path)
    parents = (parent_key(catalog, up) for up in graph.owners[entity] if not up.many)
    if found := next((key for key in parents if key.path == path), None):
        return found
    return next((k for k in ancestor_keys(catalog, entity).values() if k.path == path), None)


def cannot_derive(catalog: Catalog, entity: str, key: Key) -> str | None:
    """Why an ancestor's id or a synthetic key cannot be used, even if the user asks for it."""
    if key.recipe and entity in catalog.shared_collections:
        return "A container that you share between entities cannot have a synthetic key."
    return next(filter(None, (_cannot_use(catalog, entity, part) for part in key.parts)), None)


def _cannot_use(catalog: Catalog, entity: str, part: Key) -> str | None:
    graph, demand = catalog.graph, catalog.demand
    if part == OWN_ID:
        return None
    last = part.hop or next(reversed(part.way), None)
    fields: dict[Path, Field] = {(field.name,): field for field in graph.fields(entity)}
    field = catalog.reference_type(last.other)[0] if last else fields.get(part.path)
    name = ".".join(part.path)
    is_reserved = name in catalog.target.reserved_fields or name == "_id"
    if field is None or is_reserved or not catalog.target.can_partition_by(name, field):
        return f"{quoted(name)} is not a text or number with a plain name."
    for up in part.way[1:]:
        moved = f"All its {plural(entity)} would change partition, which no transaction can do."
        if changes := demand.relinking.get(up.name):
            what = f"the {up.other} of {indefinite(up.source)}"
            return f"{quoted(changes[0].name)} changes {what}. {moved}"
        if demand.children_outlive(up.relationship):
            return f"{plural(up.source)} outlive their {up.other}. {moved}"
    if part.way and last and graph.owners[last.other] and last.other not in graph.addressed:
        return f"No operation names {indefinite(last.other)}, so it may be stored without an id."
    return None


def _unwise(catalog: Catalog, entity: str, part: Key) -> str | None:
    """Why the advice does not build on a value that could be used."""
    graph, demand = catalog.graph, catalog.demand
    if part.kind == "field":
        field = graph.field_at(entity, part.path)
        if field is None or not field.required or field.nullable:
            return f"Not every {entity} has it."
        changes = demand.changes(entity, part.path[0])
        return (
            f"{quoted(changes[0].name)} changes it, and a key cannot change." if changes else None
        )
    for up in (part.hop,) if part.hop else part.way:
        # A new parent under the same ancestor leaves the key as it is.
        kinds = ("unlink",) if part.way else ("link", "unlink")
        changes = [one for one in demand.relinking.get(up.name, ()) if one.kind in kinds]
        if changes:
            return f"{quoted(changes[0].name)} changes it, and a key cannot change."
        if graph.some_lack_parent(up.relationship) or demand.children_outlive(up.relationship):
            return f"Some {plural(up.source)} have no {up.other}."
    return None


def obstacle(catalog: Catalog, entity: str, key: Key) -> str | None:
    """Why the advice does not choose it."""
    for hop in catalog.graph.hops_from[entity]:
        if hop.relationship.atomic and catalog.graph.is_owned(hop):
            return f"Its {plural(hop.other)} must share its partition, to change together with it."
    unwise = (_unwise(catalog, entity, part) for part in key.parts)
    return cannot_derive(catalog, entity, key) or next(filter(None, unwise), None)


def synthetic_key(catalog: Catalog, entity: str, recipe: Recipe) -> Key:
    names = catalog.names
    taken = names_in_use(names, entity) | {*recipe.base.path, *recipe.by.path}
    return Key("synthetic", (unused(names.style(("partition", "key")), taken),), recipe=recipe)


def from_design(catalog: Catalog, entity: str, stated: SyntheticKey) -> Key | None:
    """None unless it names two different values, of which only the first may be an ancestor's."""
    base, by = (key_at(catalog, entity, stored_path(text)) for text in (stated.of, stated.by))
    if base is None or by is None or base in (OWN_ID, by) or by.way:
        return None
    return synthetic_key(catalog, entity, Recipe(base, stated.suffixes, by))


def for_design(key: Key) -> SyntheticKey | None:
    if key.recipe is None:
        return None
    of, by = ("/" + "/".join(part.path or ("id",)) for part in key.parts)
    return SyntheticKey(of=of, suffixes=key.recipe.suffixes, by=by)


def _searches(catalog: Catalog, entity: str) -> Iterator[tuple[float, list[Key]]]:
    """How often each search for the entity's items runs, and the values that it gives."""
    graph = catalog.graph
    for operation in catalog.demand.operations(entity, "read", "aggregate", "update", "delete"):
        paths = (one.path for one in operation.conditions if one.op == "eq" and len(one.path) == 1)
        keys = [OWN_ID if graph.is_identity(entity, path) else Key("field", path) for path in paths]
        for way, _, _ in named_ancestors(graph, entity, operation.conditions):
            key = ancestor_keys(catalog, entity).get(way) if way[1:] else None
            keys.append(key or parent_key(catalog, way[0]))
        yield operation.per_second, keys
    for up in graph.owners[entity]:
        for use in () if up.many else catalog.demand.includes.get(graph.back(up), ()):
            yield use.operation.per_second, [parent_key(catalog, up)]


def may_have_candidates(catalog: Catalog, entity: str) -> bool:
    """This depends on the entity alone, unlike what they are."""
    operations = catalog.graph.operations_on.get(entity, ())
    is_nested = any(condition.where for one in operations for condition in one.where)
    is_worth_it = is_nested or strain(catalog, entity).is_heavy
    return is_worth_it and entity not in catalog.shared_collections


def candidates(catalog: Catalog, entity: str) -> Iterator[Candidate]:
    """The ancestors that operations name, and a suffix for each named value that may need one."""
    whole = strain(catalog, entity)
    searches = list(_searches(catalog, entity))
    for base in dict.fromkeys(key for _, keys in searches for key in keys if key != OWN_ID):
        if base.way:
            yield Candidate(base, obstacle(catalog, entity, base) or too_hot(catalog, entity, base))
        if whole.is_heavy and (suffixed := _suffixed(catalog, entity, base, searches, whole)):
            yield suffixed


def _suffixed(
    catalog: Catalog, entity: str, base: Key, searches: list[tuple[float, list[Key]]], whole: Strain
) -> Candidate | None:
    graph, most = catalog.graph, strain(catalog, entity, base)
    field = graph.field_at(entity, base.path) if base.kind == "field" else None
    if field is not None and is_moment(field) and not most.is_daily:
        return None
    values = 1 if most.is_daily else spread_of(graph, entity, base, graph.count(entity)).values
    wanted = max(most.load / SUFFIX_LOAD, FEWEST_VALUES / values if not most.is_daily else 0)
    if most.is_daily:
        wanted = max(wanted, most.size / (most.limits.logical_bytes * SUFFIX_SHARE))
    suffixes = next((count for count in SUFFIXES if count >= wanted), SUFFIXES[-1])
    narrows = values < FEWEST_VALUES and suffixes < whole.size / whole.limits.physical_bytes
    if not (most.needs_suffix or narrows):
        return None
    naming = [(rate, keys) for rate, keys in searches if base in keys]
    key = synthetic_key(
        catalog, entity, Recipe(base, suffixes, _source(catalog, entity, base, naming))
    )
    is_main = 2 * sum(rate for rate, _ in naming) >= sum(rate for rate, _ in searches)
    leeway = LEEWAY if most.needs_suffix and is_main else 0
    return Candidate(key, obstacle(catalog, entity, key), leeway)


def _source(catalog: Catalog, entity: str, base: Key, naming: list[tuple[float, list[Key]]]) -> Key:
    """What to hash: the value that searches most often give along with the base, else the id."""
    graph, traffic = catalog.graph, Counter[Key]()
    for rate, keys in naming:
        traffic.update(dict.fromkeys(keys, ceil(rate)))
    for key, _ in traffic.most_common():
        field = graph.field_at(entity, key.path) if key.kind == "field" else None
        if key == base or key.way or (field and (is_moment(field) or is_day(field))):
            continue
        is_fit = not (_cannot_use(catalog, entity, key) or _unwise(catalog, entity, key))
        # Each suffix must get many values, or their load would be uneven.
        if is_fit and spread_of(graph, entity, key, graph.count(entity)).values >= SUFFIXES[-1]:
            return key
    return OWN_ID
