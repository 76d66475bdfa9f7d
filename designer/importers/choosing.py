"""Leaves out of an import what the preview has unticked."""

from collections.abc import Collection

from designer.design.file import design_from_data, to_data
from designer.design.graph import Graph
from designer.design.model import Design
from designer.design.pins import ID_SIDES
from designer.importers.draft import Data


def without(
    design: Design,
    entities: Collection[str] = (),
    relationships: Collection[str] = (),
) -> Design:
    """A dropped relationship leaves the field that held its ids, so no column is lost with it."""
    graph = Graph(design)
    data = to_data(design)
    gone = set(entities)
    kept = {entity["name"]: entity for entity in data["entities"] if entity["name"] not in gone}
    links = []
    for link in data.get("relationships", ()):
        if link["name"] in relationships or not gone.isdisjoint((link["parent"], link["child"])):
            _leave_fields(graph, link["name"], kept)
        else:
            links.append(link)
    overrides = {
        target: {name: override for name, override in by_entity.items() if name in kept}
        for target, by_entity in data.get("overrides", {}).items()
    }
    data |= {"entities": list(kept.values()), "relationships": links, "overrides": overrides}
    return design_from_data(data)


def all_fields(entity: Data) -> list[Data]:
    cases = entity.get("variants", {}).get("cases", ())
    return [field for owner in (entity, *cases) for field in owner.get("fields", ())]


def _leave_fields(graph: Graph, relationship: str, kept: dict[str, Data]) -> None:
    for toward in ("parents", "children"):
        hop = graph.hop(relationship, toward)
        holder = kept.get(hop.source)
        if holder is None:
            continue
        name = hop.relationship.side(toward).field
        stored = hop.relationship.stored_as
        if name and (stored is None or toward in ID_SIDES[stored]):
            identity = graph.identity(hop.other)
            value: Data = {"type": identity[0].type if len(identity) == 1 else "any"}
            if hop.relationship.copies or hop.relationship.fields:
                value = {"type": "object"}  # the id with what stands beside it
            value = {"type": "array", "items": value} if hop.many else value
            rules = {"required": hop.least > 0, "nullable": not (hop.least or hop.many)}
            if toward == "parents" and hop.relationship.source_keys:
                value["source_column"] = hop.relationship.source_keys[0].columns[0]
            unique = hop.relationship.kind == "one-to-one"
            if all(field["name"] != name for field in all_fields(holder)):
                holder.setdefault("fields", []).append(
                    {"name": name, "unique": unique} | value | rules
                )
        if toward == "parents":
            holder["unique"] = [
                [name if part == relationship else part for part in group]
                for group in holder.get("unique", ())
                if name or relationship not in group
            ]
