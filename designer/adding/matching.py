"""Which entities and relationships of an import a design already has."""

from collections.abc import Callable

from designer.design.graph import Hop
from designer.design.model import Design, Relationship
from designer.design.values import Toward
from designer.importers.names import plain, singular
from designer.layout.model import Layout
from designer.text import words


def same_entities(existing: Design, imported: Design, known: dict[str, str]) -> dict[str, str]:
    """The design's name for each imported entity that it has, with those already `known`."""
    names = {entity.name for entity in imported.entities}
    found = {name: ours for name, ours in known.items() if name in names}
    spellings: tuple[Callable[[str], str], ...] = (str, str.casefold, plain)
    for spelt in spellings:
        taken = set(found.values())
        free = {spelt(e.name): e.name for e in reversed(existing.entities) if e.name not in taken}
        for entity in imported.entities:
            if entity.name not in found and spelt(entity.name) in free:
                found[entity.name] = free.pop(spelt(entity.name))
    return found


def same_relationships(layout: Layout, imported: Design, complete: set[str]) -> dict[str, str]:
    """The design's name for each imported relationship that it has. Entities are named alike.

    Joining the same entities is not enough: a comment's quoted post is not the post that it is on.
    Those that a `complete` entity stores have been matched already, by their stored names.
    """
    graph, names = layout.graph, layout.documents.catalog.names

    def stores_the_same(ours: Hop, link: Relationship) -> bool:
        sides: tuple[tuple[Hop, Toward], ...] = ((ours, "children"), (graph.back(ours), "parents"))
        return any(
            plain(field) in map(plain, (names.side(hop).ids, names.side(hop).objects))
            for hop, toward in sides
            if (field := link.side(toward).field)
        )

    def has_the_same_keys(ours: Hop, link: Relationship) -> bool:
        return bool(link.source_keys) and ours.relationship.source_keys == link.source_keys

    def is_named_the_same(ours: Hop, link: Relationship) -> bool:
        return plain(ours.name) == plain(link.name)

    def was_numbered(ours: Hop, link: Relationship) -> bool:
        """By an earlier import, which found the name in use."""
        is_numbered = ours.name.startswith(link.name) and ours.name[len(link.name) :].isdigit()
        return is_numbered and link.name in graph.relationships

    def has_no_role(ours: Hop, link: Relationship) -> bool:
        """As with "tags" and a join table post_tags."""
        ends = {singular(word) for end in (link.parent, link.child) for word in words(end)}
        return (
            ours.relationship.kind == link.kind
            and not (link.parents.field or link.children.field)
            and all(singular(word) in ends for word in (*words(ours.name), *words(link.name)))
        )

    def is_open(link: Relationship) -> bool:
        holders = ((link.child, link.parents), (link.parent, link.children))
        return not any(side.field and entity in complete for entity, side in holders)

    found: dict[str, str] = {}
    taken: set[str] = set()
    likenesses = (has_the_same_keys, stores_the_same, is_named_the_same, was_numbered, has_no_role)
    for is_same in likenesses:
        for link in filter(is_open, imported.relationships):
            for hop in graph.hops_from.get(link.parent, ()):
                either_way = link.kind == hop.relationship.kind == "many-to-many"
                joins = hop.other == link.child and (hop.toward == "children" or either_way)
                is_free = link.name not in found and hop.name not in taken
                if joins and is_free and is_same(hop, link):
                    found[link.name] = hop.name
                    taken.add(hop.name)
    return found
