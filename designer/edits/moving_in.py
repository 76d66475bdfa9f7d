"""Turns a table that its owners point at, such as one of addresses, into a part of each owner."""

from designer.design.graph import Graph, Hop
from designer.design.identifiers import with_ids
from designer.design.model import Design, Entity, Relationship, Side
from designer.design.operations import Criterion, Grouping, Include, Operation
from designer.layout.names import styled, unused, words

# Leaves room for the number that tells twins apart.
_LONGEST = 190


def can_move_in(graph: Graph, entity: str) -> bool:
    """Not once the user has said how it is stored, or uses it other than through an owner."""
    design, hops = graph.design, graph.hops_from[entity]
    links = [hop.relationship for hop in hops]
    return not (
        any(
            link.strategy or link.copies or link.snapshots or link.counted or link.summed
            for link in links
        )
        or any(entity in overrides for overrides in design.overrides.values())
        or any(not o.assumed and _needs_it_whole(graph, o, entity) for o in design.operations)
    )


def _needs_it_whole(graph: Graph, operation: Operation, entity: str) -> bool:
    if operation.relationship is not None:
        return any(hop.name == operation.relationship for hop in graph.hops_from[entity])
    own = {up.name for up in graph.owners[entity]}
    return operation.entity == entity or any(
        item.relationship
        and (
            start == entity or item.relationship in own or _groups_by(graph, start, item) == entity
        )
        for start, item in graph.items(operation)
    )


def _groups_by(graph: Graph, start: str, item: Criterion | Include) -> str | None:
    """Once each owner has one of its own, each would be a group of its own."""
    return graph.hop_of(start, item).other if isinstance(item, Grouping) else None


def moved_into_owners(design: Design, entity: str) -> Design:
    """Each owner gets an entity of its own, since an entity is stored in one place.

    The first takes over the element ids, so comments and history follow it.
    """
    graph = Graph(design)
    downs = [hop for hop in graph.hops_from[entity] if hop.toward == "children"]
    entity_names, link_names = set(graph.entities), set(graph.relationships)
    parts: list[Entity] = []
    links: dict[str, list[Relationship]] = {up.name: [] for up in graph.owners[entity]}
    for down in downs:
        name = entity if len(downs) == 1 else unused(_part_name(down)[:_LONGEST], entity_names)
        part = graph.entities[entity].replace(name=name, count=None)
        links[down.name] = [_turned(down.relationship, name, design)]
        for up in graph.owners[entity]:
            link = up.relationship.replace(child=name)
            if len(downs) > 1:
                wish = styled((*words(name), *_role(up.relationship)), design.naming)
                link = link.replace(name=unused(wish[:_LONGEST], link_names), children=Side())
            links[up.name].append(link)
        parts.append(part)
    turned = {down.name for down in downs}
    entities = (
        parts if one.name == entity else [_without_rules_on(one, turned)] for one in design.entities
    )
    moved = design.replace(
        entities=tuple(one for group in entities for one in group),
        relationships=tuple(
            one for link in design.relationships for one in links.get(link.name, [link])
        ),
        operations=tuple(o for o in design.operations if not _needs_it_whole(graph, o, entity)),
    )
    return with_ids(moved) if graph.entities[entity].id else moved


def _role(link: Relationship) -> tuple[str, ...]:
    """ "billing_address_id" → ("billing", "address")."""
    called = tuple(words(link.parents.field or link.parent))
    return called[:-1] if called[1:] and called[-1] == "id" else called


def _part_name(down: Hop) -> str:
    return down.other + "".join(word.capitalize() for word in _role(down.relationship))


def _turned(link: Relationship, part: str, design: Design) -> Relationship:
    owner = next(entity for entity in design.entities if entity.name == link.child)
    name = styled(_role(link), design.naming)
    is_free = all(field.name != name for field in owner.fields)
    return link.replace(
        parent=link.child,
        child=part,
        kind="one-to-one",
        children=Side(min=link.parents.min, avg=link.parents.avg, field=name if is_free else None),
        parents=Side(min=1),
        on_delete="cascade",
    )


def _without_rules_on(entity: Entity, links: set[str]) -> Entity:
    """Whatever includes a part that has one owner is unique already."""
    kept = tuple(group for group in entity.unique if links.isdisjoint(group))
    return entity if kept == entity.unique else entity.replace(unique=kept)
