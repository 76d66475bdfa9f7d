"""The partition keys that an entity may have, on a target where every container has one."""

from designer.design.graph import Hop
from designer.design.model import Relationship
from designer.design.pins import ID_SIDES
from designer.design.values import Path, Strategy
from designer.layout.catalog import Catalog
from designer.layout.keys import CONSTANT, OWN_ID, Key
from designer.layout.lookups import stored_path
from designer.layout.selectivity import distinct_values
from designer.layout.spread import is_moment
from designer.text import figure, plural, quoted

# Nestwise's own thresholds. A list this small and this seldom written fits one partition.
SMALL_LIST_BYTES = 1e9
SMALL_LIST_WRITES = 10
FEWEST_VALUES = 100


def given_path(catalog: Catalog, entity: str) -> Path:
    """The first level of the key that an override or a lock gives; empty if neither does."""
    locked = catalog.locked(entity)
    texts = catalog.override(entity).partition_key or (locked.key if locked else ())
    if not texts or not catalog.target.partitioned:
        return ()
    return stored_path(texts[0])


def given_key(catalog: Catalog, entity: str) -> Key | None:
    """That path as a key of the entity's own. For a parent's id see `partition_settings`."""
    path = given_path(catalog, entity)
    if not path:
        return None
    declared_type = catalog.declared_type(entity)
    if path == (declared_type.name if declared_type else catalog.names.type,):
        return CONSTANT
    colocated = catalog.colocatable(entity)
    if colocated and path == (catalog.names.side(catalog.graph.back(colocated[0])).ids,):
        return OWN_ID
    field = catalog.graph.field_at(entity, path)
    stored_as_id = path == ("id",) or (path == ("_id",) and catalog.graph.is_identity(entity, path))
    above = [catalog.graph.field_at(entity, path[:depth]) for depth in range(1, len(path))]
    if field is None or stored_as_id or any(f and f.type != "object" for f in above):
        return OWN_ID
    usable = all(catalog.target.can_partition_by(name, field) for name in path)
    return Key("field", path) if usable else OWN_ID


def parent_key_obstacle(catalog: Catalog, up: Hop) -> str | None:
    """Why an entity cannot be partitioned by its parent's id."""
    link, demand = up.relationship, catalog.demand
    name, (field, _) = catalog.names.side(up).ids, catalog.reference_type(up.other)
    if not catalog.target.can_partition_by(name, field):
        return f"{quoted(name)} is not a text or number with a plain name."
    if up.other == up.source or catalog.graph.may_lack_parent(link):
        return f"Some {plural(up.source)} have no {up.other}."
    if link.name in demand.relinking:
        return f"{quoted(demand.relinking[link.name][0].name)} changes it, and a key cannot change."
    if demand.children_outlive(link):
        return f"Deleting its {up.other} clears it, and a key cannot change."
    return None


def partition_settings(
    catalog: Catalog, link: Relationship, strategy: Strategy
) -> tuple[bool, ...]:
    """Whether the children may be partitioned by this parent: the rules' preference first."""
    up = catalog.graph.hop(link.name, "parents")
    if not catalog.target.partitioned or up.many:
        return (False,)
    holds_id = "parents" in ID_SIDES[strategy]
    if given := given_path(catalog, link.child):
        wanted = given == (catalog.names.side(up).ids,) and not parent_key_obstacle(catalog, up)
        return ((True,) if holds_id else ()) if wanted else (False,)
    if not holds_id or link.child in catalog.shared_collections or parent_key_obstacle(catalog, up):
        return (False,)
    apart = catalog.graph.entities[link.child].standalone or catalog.graph.read_apart_from(link)
    spreads = catalog.graph.count(link.parent) >= FEWEST_VALUES
    belongs = link.atomic or (spreads and not apart and not _is_fetched_by_id(catalog, link))
    return (True, False) if belongs else (False, True)


def _is_fetched_by_id(catalog: Catalog, link: Relationship) -> bool:
    """Whether other entities hold the child's id, which alone would not find its partition."""
    others = (hop for hop in catalog.graph.hops_from[link.child] if hop.name != link.name)
    return any(hop.most is None or (hop.many and catalog.graph.back(hop).many) for hop in others)


def own_keys(catalog: Catalog, entity: str) -> dict[Key, str | None]:
    """The keys of its own that are worth a look, each with what rules it out, if anything."""
    graph, demand = catalog.graph, catalog.demand
    keys: dict[Key, str | None] = {OWN_ID: None}
    operations = graph.operations_on.get(entity, ())
    for operation in operations:
        exact = [condition for condition in operation.where if condition.op != "range"]
        if operation.kind == "read" and not exact:
            keys[CONSTANT] = _constant_obstacle(catalog, entity)
        for path in (condition.path for condition in exact):
            field = graph.field_at(entity, path)
            if field is None or len(path) > 1 or graph.is_identity(entity, path):
                continue
            values, changes = distinct_values(graph, entity, path), demand.changes(entity, path[0])
            why = None
            if (
                not catalog.target.can_partition_by(path[0], field)
                or path[0] in catalog.target.reserved_fields
            ):
                why = "It is not a text or number with a plain name."
            elif not field.required or field.nullable or field not in graph.fields(entity):
                why = f"Not every {entity} has it."
            elif changes:
                why = f"{quoted(changes[0].name)} changes it, and a key cannot change."
            elif is_moment(field):
                why = "Every new item would go to the partition of the present moment."
            elif values < FEWEST_VALUES:
                why = f"It has about {figure(values)} values: too few to spread data and load."
            keys[Key("field", path)] = why
    return keys


def _constant_obstacle(catalog: Catalog, entity: str) -> str | None:
    size = catalog.graph.count(entity) * catalog.own(entity, top=True, needs_id=True).size.typical
    writes = sum(
        o.per_second for o in catalog.demand.operations(entity, "insert", "update", "delete")
    )
    if (
        size > SMALL_LIST_BYTES
        or writes > SMALL_LIST_WRITES
        or entity in catalog.shared_collections
    ):
        return f"All {plural(entity)} in one partition suits only a small list that seldom changes."
    inserts = sum(o.per_second for o in catalog.demand.operations(entity, "insert"))
    if size * (1 + inserts * 365 * 86400 / max(catalog.graph.count(entity), 1)) > SMALL_LIST_BYTES:
        return f"At this rate of inserts, {plural(entity)} would outgrow one partition."
    return None
