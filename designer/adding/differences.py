"""Says what an import holds about the design's own entities and relationships, and is not taken."""

from collections.abc import Iterator

from designer.adding.clashes import IDS, references_of
from designer.adding.notes import Notes
from designer.design.fields import Field, walk
from designer.design.graph import Graph, every_field, identity_of
from designer.design.model import Design, Entity, Relationship
from designer.design.storage import Override
from designer.layout.model import Layout
from designer.text import listed, quoted

_RULES = (
    "required", "nullable", "unique", "default", "enum", "min", "max", "min_length", "max_length",
    "pattern", "format", "min_items", "max_items", "dimensions", "similarity",
)  # fmt: skip
_SETTINGS = {
    "indexes": "indexes", "ttl": "time to live", "shard_key": "shard key",
    "partition_key": "partition key",
}  # fmt: skip


def note_differences(
    layout: Layout, imported: Design, links: dict[str, str], notes: Notes, complete: set[str]
) -> None:
    """The `complete` entities have had their own notes."""
    graph = layout.graph
    for entity in imported.entities:
        if entity.name in graph.entities and entity.name not in complete:
            texts = (*_of_ids(graph, entity), *_of_fields(layout, entity))
            for text in (*texts, *_of_rules(graph, imported, entity, links)):
                notes.kept("entity", entity.name, text)
    for link in imported.relationships:
        if link.name in links:
            ours = graph.relationships[links[link.name]]
            if lost := listed(_of_relationship(graph, ours, link)):
                text = f"{link.name} is the design’s {quoted(ours.name)}, which does not take"
                notes.kept("relationship", link.name, f"{text} {lost}.")


def _of_ids(graph: Graph, theirs: Entity) -> Iterator[str]:
    own = [field.name for field in graph.identity(theirs.name)]
    key = [field.name for field in identity_of(theirs)]
    names = [] if key == own else key
    for field in every_field(theirs):
        if field.name in IDS and not graph.field_at(theirs.name, (field.name,)):
            names.append(field.name)
    is_generated = not own and [field.type for field in identity_of(theirs)] == ["objectId"]
    if names and not (is_generated and set(names) == {"_id"}):
        imported = listed(map(quoted, dict.fromkeys(names)))
        yield f"{theirs.name} keeps its own ids, not the imported {imported}."


def _of_fields(layout: Layout, theirs: Entity) -> Iterator[str]:
    references = references_of(layout, theirs.name)
    for field in every_field(theirs):
        label = f"{theirs.name}.{field.name}"
        if ours := layout.graph.field_at(theirs.name, (field.name,)):
            if kept := listed(_of_field(ours, field)):
                yield f"{label} keeps its {kept}."
        elif field.name in references:
            yield f"{label} is already stored by {quoted(references[field.name])}."


def _of_field(ours: Field, theirs: Field) -> Iterator[str]:
    if theirs.shape is None and set(ours.types) != set(theirs.types):
        yield f"type, not {listed(theirs.types, 'or')}"
        return
    plain = Field(type="any")
    if rules := [
        k for k in _RULES if getattr(theirs, k) not in (getattr(plain, k), getattr(ours, k))
    ]:
        yield f"rules, not the imported {listed(quoted(key.replace('_', ' ')) for key in rules)}"
    inside = {path for path, _ in walk([ours])}
    if lacking := dict.fromkeys(
        ".".join(path[1:]) for path, _ in walk([theirs]) if path not in inside
    ):
        yield f"fields, without {listed(lacking)}"


def _of_rules(
    graph: Graph, imported: Design, theirs: Entity, links: dict[str, str]
) -> Iterator[str]:
    ours = graph.entities[theirs.name]
    for group in theirs.unique:
        if {links.get(name, name) for name in group} not in map(set, ours.unique):
            yield f"{ours.name} does not become unique on {listed(group)}."
    known = {case.name for case in ours.variants.cases} if ours.variants else set()
    cases = theirs.variants.cases if theirs.variants else ()
    if lacking := sum(case.name not in known for case in cases):
        yield f"{ours.name} does not take {lacking} of the subtypes; their fields are optional."
    for target, overrides in imported.overrides.items():
        new = overrides.get(ours.name, Override())
        old = graph.design.overrides.get(target, {}).get(ours.name, Override())
        for key, setting in _SETTINGS.items():
            if getattr(new, key) and getattr(new, key) != getattr(old, key):
                yield f"{ours.name} does not take the imported {setting}."


def _of_relationship(graph: Graph, ours: Relationship, theirs: Relationship) -> Iterator[str]:
    known = {field.name for field in ours.fields}
    yield from (f"the field {field.name}" for field in theirs.fields if field.name not in known)
    if theirs.kind != ours.kind:
        yield f"the kind {theirs.kind}"
    if theirs.on_delete not in (None, graph.on_delete(ours)):
        yield f"the delete rule {theirs.on_delete}"
