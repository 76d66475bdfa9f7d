"""Puts into a design the fields, entities, relationships and shapes that it lacks."""

from designer.adding.clashes import IDS, Clashes
from designer.design.file import build, design_from_data, to_data
from designer.design.graph import Graph
from designer.design.model import Design
from designer.design.pins import copied_field
from designer.importers.choosing import all_fields
from designer.importers.draft import Data
from designer.importers.merging.folding import take_unique_groups
from designer.importers.names import UniqueNames
from designer.importers.schemas.openness import OPEN, parts_of
from designer.text import quoted

_GROUPS = ("entities", "relationships", "shapes")


def merged(
    existing: Design,
    clashes: Clashes,
    known: dict[str, str],
    complete: set[str],
    *,
    keeps_openness: bool,
) -> Design:
    """`known`: the design's name for each imported relationship that it has.

    The `complete` entities take the import's unique groups too.
    """
    data, new = _as_data(existing), _as_data(clashes.imported)
    _drop_ids([part for group in _GROUPS for part in new[group]])
    if not existing.entities:
        data |= {key: new[key] for key in (OPEN, "naming") if key in new}
    # Documents and schemas say whether unknown fields are allowed; tables follow the design.
    if keeps_openness and new.get(OPEN) != data.get(OPEN):
        _mark_openness(new)
    shapes = _lacking_shapes(existing, new)
    link_names = _add_relationships(data, new, known)
    ours = {entity["name"]: entity for entity in data["entities"]}
    for entity in new["entities"]:
        if entity["name"] in ours:
            _take_source_names(ours[entity["name"]], entity)
            _add_fields(ours[entity["name"]], entity, clashes)
            if entity["name"] in complete:
                take_unique_groups(ours[entity["name"]], entity, link_names)
        else:
            _add_entity(data, entity, link_names)
            _add_overrides(data, entity["name"], new, clashes)
    pending = [*data["entities"], *data["relationships"]]
    while pending:
        used = (part.get("shape", "") for part in parts_of(pending))
        pending = [shapes.pop(name) for name in used if name in shapes]
        data["shapes"] += pending
    _drop_lost_copies(data, len(existing.relationships))
    return design_from_data(data)


def _as_data(design: Design) -> Data:
    return {group: [] for group in _GROUPS} | to_data(design)


def _drop_ids(elements: list[Data]) -> None:
    for part in parts_of(elements):
        part.pop("id", None)


def _mark_openness(new: Data) -> None:
    parts = parts_of(part for group in _GROUPS for part in new[group])
    for part in (*new["entities"], *(one for one in parts if "type" in one and "fields" in one)):
        part.setdefault(OPEN, new.get(OPEN, False))


def _lacking_shapes(existing: Design, new: Data) -> dict[str, Data]:
    """The imported shapes that the design does not have, renamed where it has their name."""
    ours = {shape.name: to_data(shape) for shape in existing.shapes}
    _drop_ids(list(ours.values()))
    theirs = {shape["name"]: shape for shape in new["shapes"]}
    lacking = {name for name, shape in theirs.items() if ours.get(name) != shape}
    # A shape that looks the same still differs if it uses one that does.
    while more := {
        name
        for name in theirs.keys() - lacking
        if any(part.get("shape") in lacking for part in parts_of([theirs[name]]))
    }:
        lacking |= more
    names = UniqueNames([*ours, *theirs])
    renamed = {name: names.claim(name) for name in sorted(lacking & ours.keys())}
    for part in parts_of(part for group in _GROUPS for part in new[group]):
        if part.get("shape") in renamed:
            part["shape"] = renamed[part["shape"]]
    return {renamed.get(n, n): theirs[n] | {"name": renamed.get(n, n)} for n in lacking}


def _add_relationships(data: Data, new: Data, known: dict[str, str]) -> dict[str, str]:
    """The name that each imported relationship has in the result."""
    grouped = (
        name for one in data["entities"] for group in one.get("unique", ()) for name in group
    )
    names = UniqueNames([*(link["name"] for link in data["relationships"]), *grouped])
    tables = {entity["name"]: _is_table(entity) for entity in data["entities"]}
    result = dict(known)
    for link in new["relationships"]:
        if link["name"] not in known:
            result[link["name"]] = names.claim(link["name"])
            data["relationships"].append(link | {"name": result[link["name"]]})
        elif "source_keys" in link:
            [ours] = (one for one in data["relationships"] if one["name"] == known[link["name"]])
            if tables[ours["parent"]] and tables[ours["child"]]:
                ours.setdefault("source_keys", link["source_keys"])
                _take_columns(ours, link)
    return result


def _is_table(entity: Data) -> bool:
    """Or may become one, as what was drawn may. A collection has source names of its own."""
    return "source_table" in entity or not (entity.get("observed") or "source_indexes" in entity)


def _take_source_names(entity: Data, imported: Data) -> None:
    """So that its rows are still found after a rename."""
    table = imported.get("source_table")
    if table and _is_table(entity) and entity.setdefault("source_table", table) == table:
        _take_columns(entity, imported)


def _take_columns(owner: Data, imported: Data) -> None:
    columns = {field["name"]: field.get("source_column") for field in all_fields(imported)}
    taken = _columns_of(owner)
    for field in all_fields(owner):
        if (column := columns.get(field["name"])) and column not in taken:
            field.setdefault("source_column", column)


def _columns_of(owner: Data) -> set[str]:
    fields = list(all_fields(owner))
    columns = {column for field in fields for _, column in field.get("source_attributes", ())}
    return columns | {field["source_column"] for field in fields if "source_column" in field}


def _add_fields(entity: Data, imported: Data, clashes: Clashes) -> None:
    taken = {field.name for field in clashes.graph.every_field(entity["name"])}
    taken |= {*IDS, *clashes.references(entity["name"])}
    shared = {field["name"] for field in imported.get("fields", ())}
    is_same_table = entity.get("source_table", ()) == imported.get("source_table")
    renamed = _columns_of(entity) if is_same_table else set()
    for field in all_fields(imported):
        if field["name"] not in taken and field.get("source_column") not in renamed:
            taken.add(field["name"])
            only_in_variant = {} if field["name"] in shared else {"required": False}
            entity.setdefault("fields", []).append(field | only_in_variant)


def _add_entity(data: Data, entity: Data, link_names: dict[str, str]) -> None:
    own = {field["name"] for field in all_fields(entity)}
    entity["unique"] = [
        [part if part in own else link_names.get(part, part) for part in group]
        for group in entity.get("unique", ())
    ]
    data["entities"].append(entity)


def _add_overrides(data: Data, name: str, new: Data, clashes: Clashes) -> None:
    stored = {collection.name.casefold() for collection in clashes.layout.collections}
    for target, overrides in new.get("overrides", {}).items():
        override = overrides.get(name, {})
        if override.get("collection", "").casefold() in stored:
            text = f"{name} gets a collection of its own, not {quoted(override.pop('collection'))}."
            clashes.notes.renamed("entity", name, text)
        if override:
            data.setdefault("overrides", {}).setdefault(target, {})[name] = override


def _drop_lost_copies(data: Data, first_new: int) -> None:
    """An imported copy may be of a field that the design did not take, and a note said so."""
    links = [link for link in data["relationships"][first_new:] if link.get("copies")]
    if links:
        graph = Graph(build(Design, data))
        for link in links:
            made = graph.relationships[link["name"]]
            link["copies"] = [text for text in made.copies if copied_field(graph, made, text)]
