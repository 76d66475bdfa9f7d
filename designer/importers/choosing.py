"""What happens between the preview and the design: leaving things out, and adding to a design."""

from collections import defaultdict
from collections.abc import Callable, Collection

from designer.design.file import design_from_data, to_data
from designer.design.graph import Graph
from designer.design.model import Design
from designer.importers.draft import Data
from designer.importers.names import Names
from designer.importers.report import EnumGuess

# Each side of a relationship, and the end that stores it.
_HOLDERS = (("parents", "child"), ("children", "parent"))


def without(
    design: Design,
    entities: Collection[str] = (),
    relationships: Collection[str] = (),
    enums: Collection[EnumGuess] = (),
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
    for guess in enums:
        if guess.entity in kept:
            _drop_enum(_field_lists(kept[guess.entity]), guess.path)
    overrides = {
        target: {name: override for name, override in by_entity.items() if name in kept}
        for target, by_entity in data.get("overrides", {}).items()
    }
    data |= {"entities": list(kept.values()), "relationships": links, "overrides": overrides}
    return design_from_data(data)


def _field_lists(entity: Data) -> list[Data]:
    cases = entity.get("variants", {}).get("cases", ())
    return [field for owner in (entity, *cases) for field in owner.get("fields", ())]


def _drop_enum(fields: list[Data], path: tuple[str, ...]) -> None:
    for field in (field for field in fields if field["name"] == path[0]):
        level: Data | None = field
        while level is not None:
            if len(path) == 1:
                level.pop("enum", None)
            else:
                _drop_enum(level.get("fields", []), path[1:])
            level = level.get("items")


def _leave_fields(graph: Graph, relationship: str, kept: dict[str, Data]) -> None:
    for toward in ("parents", "children"):
        hop = graph.hop(relationship, toward)
        holder = kept.get(hop.source)
        if holder is None:
            continue
        name = hop.relationship.side(toward).field
        if name and hop.relationship.stored_as != "embed":
            identity = graph.identity(hop.other)
            value: Data = {"type": identity[0].type if len(identity) == 1 else "any"}
            if hop.relationship.copies or hop.relationship.fields:
                value = {"type": "object"}  # the id with what stands beside it
            value = {"type": "array", "items": value} if hop.many else value
            rules = {"required": hop.least > 0, "nullable": not (hop.least or hop.many)}
            unique = hop.relationship.kind == "one-to-one"
            if all(field["name"] != name for field in _field_lists(holder)):
                holder.setdefault("fields", []).append(
                    {"name": name, "unique": unique} | value | rules
                )
        if toward == "parents":
            holder["unique"] = [
                [name if part == relationship else part for part in group]
                for group in holder.get("unique", ())
                if name or relationship not in group
            ]


def add_to(existing: Design, imported: Design) -> Design:
    """`existing` with what it lacks. Nothing in it is removed or changed.

    An entity of the same name gains the fields that it does not have. A relationship is taken
    to be there already if one joins the same entities under the same name or stored field.
    """
    data, new = to_data(existing), to_data(imported)
    _add_shapes(data, new, existing)
    spelling = {entity.name.casefold(): entity.name for entity in existing.entities}

    def named(name: str) -> str:
        return spelling.get(name.casefold(), name)

    link_names = _add_relationships(data, new, named)
    entities = {entity["name"]: entity for entity in data.setdefault("entities", [])}
    for entity in new.get("entities", ()):
        if (name := named(entity["name"])) in entities:
            _add_fields(entities[name], entity, data["relationships"])
            continue
        own = {field["name"] for field in _field_lists(entity)}
        entity["unique"] = [
            [part if part in own else link_names[part] for part in group]
            for group in entity.get("unique", ())
        ]
        data["entities"].append(entity)
        for target, overrides in new.get("overrides", {}).items():
            if name in overrides:
                data.setdefault("overrides", {}).setdefault(target, {})[name] = overrides[name]
    if not existing.entities:
        data |= {key: new[key] for key in ("allow_unknown_fields", "naming") if key in new}
    return design_from_data(data)


def _add_shapes(data: Data, new: Data, existing: Design) -> None:
    ours = {shape.name: _without_ids(to_data(shape)) for shape in existing.shapes}
    names = Names([*ours, *(shape["name"] for shape in new.get("shapes", ()))])
    added = [shape for shape in new.get("shapes", ()) if ours.get(shape["name"]) != shape]
    renamed = {
        shape["name"]: names.claim(shape["name"]) for shape in added if shape["name"] in ours
    }
    for shape in added:
        shape["name"] = renamed.get(shape["name"], shape["name"])
    pending = added + [
        field for entity in new.get("entities", ()) for field in _field_lists(entity)
    ]
    while pending:
        field = pending.pop()
        if field.get("shape") in renamed:
            field["shape"] = renamed[field["shape"]]
        pending += field.get("fields", []) + ([field["items"]] if "items" in field else [])
    data["shapes"] = data.get("shapes", []) + added


def _without_ids(field: Data) -> Data:
    bare = {key: value for key, value in field.items() if key != "id"}
    if "fields" in bare:
        bare["fields"] = [_without_ids(inner) for inner in bare["fields"]]
    if "items" in bare:
        bare["items"] = _without_ids(bare["items"])
    return bare


def _add_relationships(data: Data, new: Data, named: Callable[[str], str]) -> dict[str, str]:
    """The name that each imported relationship has in the result."""
    links = data.setdefault("relationships", [])
    names = Names(link["name"] for link in links)
    between = defaultdict(list)
    for link in links:
        between[link["parent"], link["child"]].append(link)
    taken = {entity["name"]: _names_in(entity, links) for entity in data.get("entities", ())}
    result = {}
    for link in new.get("relationships", ()):
        link |= {"parent": named(link["parent"]), "child": named(link["child"])}
        candidates = between[link["parent"], link["child"]]
        twin = next((other for other in candidates if _is_same(other, link)), None)
        result[link["name"]] = twin["name"] if twin else names.claim(link["name"])
        if twin:
            candidates.remove(twin)
            continue
        for side, holder in _HOLDERS:
            # The design's own field keeps its name, and the relationship gets a derived one.
            if link.get(side, {}).get("field") in taken.get(link[holder], ()):
                del link[side]["field"]
        links.append(link | {"name": result[link["name"]]})
    return result


def _stored_names(link: Data) -> set[str]:
    return {link.get(side, {}).get("field") for side in ("children", "parents")} - {None}


def _is_same(ours: Data, theirs: Data) -> bool:
    stored = _stored_names(ours)
    same_kind = ours.get("kind") == theirs.get("kind")
    return bool(
        ours["name"] == theirs["name"]
        or stored & _stored_names(theirs)
        or (same_kind and not stored)
    )


def _names_in(entity: Data, links: list[Data]) -> set[str]:
    """The names that an entity's fields and relationships already store."""
    names = {field["name"] for field in _field_lists(entity)}
    names.add(entity.get("variants", {}).get("discriminator"))
    for link in links:
        for side, holder in _HOLDERS:
            if link[holder] == entity["name"]:
                names.add(link.get(side, {}).get("field"))
    return names - {None}


def _add_fields(entity: Data, imported: Data, links: list[Data]) -> None:
    taken = _names_in(entity, links)
    if taken & {"id", "_id"} and not entity.get("key"):
        taken |= {"id", "_id"}  # another of these would change what identifies it
    shared = {field["name"] for field in imported.get("fields", ())}
    for field in _field_lists(imported):
        if field["name"] not in taken:
            taken.add(field["name"])
            only_in_variant = {} if field["name"] in shared else {"required": False}
            entity.setdefault("fields", []).append(field | only_in_variant)
