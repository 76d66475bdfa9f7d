"""Adds an import to a design. Where the two clash the import gives way, and a note says how."""

from typing import NamedTuple

from designer import edits
from designer.adding.clashes import Clashes
from designer.adding.completing import LayOut, completed
from designer.adding.differences import note_differences
from designer.adding.matching import same_entities, same_relationships
from designer.adding.merging import merged
from designer.adding.notes import Notes
from designer.design.model import Design, Relationship
from designer.design.pins import HOUSING, pin
from designer.design.storage import Choice
from designer.importers.report import Imported
from designer.importers.schemas.openness import states_openness


class Added(NamedTuple):
    """`entities` and `relationships`: the design's name for each imported one that it had."""

    design: Design
    entities: dict[str, str]
    relationships: dict[str, str]


def add_to(existing: Design, imported: Imported, lay_out: LayOut) -> Added:
    """No name under which `existing` is stored, and no id, changes."""
    existing, new, stored_alike, known_links, complete = completed(existing, imported, lay_out)
    layout, notes = lay_out(existing), Notes(imported.report)
    clashes = Clashes(layout, new, notes, complete)
    clashes.spare_type_field()
    entities = same_entities(existing, clashes.imported, stored_alike)
    clashes.name_as_ours(entities)
    guessed = same_relationships(layout, clashes.imported, complete)
    links = guessed | known_links
    clashes.resolve(links)
    note_differences(layout, clashes.imported, guessed, notes, complete)
    is_stated = new.allow_unknown_fields or states_openness(imported.report)
    both = merged(existing, clashes, links, complete, keeps_openness=is_stated)
    both = edits.carried(existing, clashes.with_copies_spared(both)).design
    return Added(_with_homes_kept(existing, both, lay_out, notes), entities, links)


def _with_homes_kept(existing: Design, both: Design, lay_out: LayOut, notes: Notes) -> Design:
    """Pins each new relationship that the advice would use to move an entity into its parent."""
    first_new, ours = len(existing.relationships), {entity.name for entity in existing.entities}
    while suspects := [
        link for link in both.relationships[first_new:] if link.child in ours and not link.strategy
    ]:
        choices = lay_out(both).choices
        moving = [link for link in suspects if choices[link.name].strategy in HOUSING]
        if not moving:
            break
        pinned = {link.name: _pinned(link) for link in moving}
        links = tuple(pinned.get(link.name, link) for link in both.relationships)
        both = both.replace(relationships=links)
        for link in moving:
            notes.pinned(link.child, f"{link.name}, so that {link.child} stays where it is.")
    return both


def _pinned(link: Relationship) -> Relationship:
    reason = f"{link.child} was already stored elsewhere when this was imported."
    return pin(link, Choice(strategy="parent_ref"), reason)
