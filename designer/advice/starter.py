"""A first workload, proposed from the model."""

from collections.abc import Iterator
from typing import Any

from designer.advice.rules import FEW, bound
from designer.design.graph import Hop
from designer.design.model import Design
from designer.design.operations import BY_ID, Condition, Include, Operation, Ordering
from designer.design.sentences import relationship_role
from designer.layout.catalog import Catalog
from designer.targets import get_target
from designer.text import indefinite, plural

# Guesses, per second, for a read-mostly application.
READS = 100
LISTS = 10
INSERTS = 1
UPDATES = 0.5
PAGE = 20
_TITLES = ("name", "title", "label", "username", "displayname")


def starter_workload(design: Design) -> Design:
    """The design with assumed operations added for each entity that has none yet."""
    catalog = Catalog(design, get_target(design.target))
    names = {operation.name for operation in design.operations}
    added = []
    for keys in _proposals(catalog):
        operation = Operation.model_validate(keys | {"name": keys["name"][:200], "assumed": True})
        if operation.name not in names:
            names.add(operation.name)
            added.append(operation)
    return design.replace(operations=design.operations + tuple(added))


def _owner(catalog: Catalog, entity: str) -> Hop | None:
    """The parent that this entity is a small part of, if any."""
    graph = catalog.graph
    if graph.entities[entity].standalone or any(
        hop.most is None for hop in graph.hops_from[entity]
    ):
        return None
    parents = [hop for hop in graph.owners[entity] if not hop.many and hop.other != entity]
    return next(
        (hop for hop in parents if (bound(catalog, graph.back(hop)) or FEW + 1) <= FEW), None
    )


def _is_prominent(catalog: Catalog, entity: str) -> bool:
    """Whether it is fetched alone more than listed: others refer to it without limit."""
    graph = catalog.graph
    unlimited = any(hop.most is None for hop in graph.hops_from[entity])
    return unlimited or graph.entities[entity].standalone


def _proposals(catalog: Catalog) -> Iterator[dict[str, Any]]:
    graph = catalog.graph
    for entity in graph.entities:
        if entity in graph.operations_on:
            continue
        one, about = indefinite(entity), {"entity": entity}
        if _owner(catalog, entity) is None:
            along = tuple(filter(None, (_along(catalog, hop) for hop in graph.hops_from[entity])))
            parents = [up for up in graph.owners[entity] if not up.many and up.other != entity]
            yield about | {
                "name": f"Show {one}",
                "kind": "read",
                "per_second": LISTS if parents and not _is_prominent(catalog, entity) else READS,
                "where": BY_ID,
                "with_": along,
            }
            time = catalog.demand.time_field(entity)
            for up in parents:
                name = f"List the {plural(entity)} of {indefinite(up.other)}"
                yield about | {
                    "name": _told_apart(catalog, name, up),
                    "kind": "read",
                    "per_second": LISTS if _is_prominent(catalog, entity) else READS / len(parents),
                    "where": (Condition(relationship=up.name),),
                    "sort": (Ordering(field=time, descending=True),) if time else (),
                    "limit": PAGE,
                }
        yield about | {"name": f"Add {one}", "kind": "insert", "per_second": INSERTS}
        if len(graph.fields(entity)) > len(graph.identity(entity)):
            yield about | {"name": f"Edit {one}", "kind": "update", "per_second": UPDATES}
    for link in graph.design.relationships:
        if link.kind == "many-to-many" and link.name not in catalog.demand.relinking:
            name = f"Link {indefinite(link.child)} to {indefinite(link.parent)}"
            yield {
                "name": _told_apart(catalog, name, graph.hop(link.name, "parents")),
                "kind": "link",
                "relationship": link.name,
                "per_second": INSERTS,
            }


def _told_apart(catalog: Catalog, name: str, up: Hop) -> str:
    """The name of an operation, with the relationship's role if another would get the same."""
    parents = catalog.graph.owners[up.source]
    twins = sum((other.other, other.many) == (up.other, up.many) for other in parents) > 1
    return f"{name} ({relationship_role(up.relationship)})" if twins else name


def _along(catalog: Catalog, hop: Hop) -> Include | None:
    """A record is shown with its parts, and with the names of the few things it refers to."""
    graph = catalog.graph
    if hop.other == hop.source:
        return None
    if _owner(catalog, hop.other) is graph.back(hop):
        return Include(relationship=hop.name)
    fields = graph.fields(hop.other)
    title = next((field.name for field in fields if field.name.casefold() in _TITLES), None)
    refers = not hop.many or (graph.back(hop).many and (bound(catalog, hop) or FEW + 1) <= FEW)
    return Include(relationship=hop.name, fields=(title,)) if title and refers else None
