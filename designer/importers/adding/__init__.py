"""Adds an import to a design. Where the two clash the import gives way, and a note says how."""

from typing import NamedTuple

from designer.design import edits
from designer.design.model import Design
from designer.importers.adding.clashes import Clashes
from designer.importers.adding.differences import note_differences
from designer.importers.adding.matching import same_entities, same_relationships
from designer.importers.adding.merging import merged
from designer.importers.adding.notes import Notes
from designer.importers.report import Imported
from designer.importers.schemas.openness import states_openness
from designer.layout.model import Layout


class Added(NamedTuple):
    """`entities` and `relationships`: the design's name for each imported one that it had."""

    design: Design
    entities: dict[str, str]
    relationships: dict[str, str]


def add_to(existing: Design, imported: Imported, layout: Layout) -> Added:
    """`layout` is how `existing` is stored. No name in it, and no id, changes."""
    notes = Notes(imported.report)
    clashes = Clashes(layout, imported.design, notes)
    clashes.spare_type_field()
    entities = same_entities(existing, clashes.imported)
    for name, ours in entities.items():
        clashes.rename_entity(name, ours)
    links = same_relationships(layout, clashes.imported)
    clashes.resolve(links)
    note_differences(layout, clashes.imported, links, notes)
    is_stated = imported.design.allow_unknown_fields or states_openness(imported.report)
    both = merged(existing, clashes, links, keeps_openness=is_stated)
    return Added(edits.carried(existing, both).design, entities, links)
