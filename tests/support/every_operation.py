"""A design whose operations use every key, and the id of each of its elements."""

from designer import edits
from designer.design.file import load_design
from designer.design.identifiers import with_ids
from tests.support.programs import ROOT

EVERY = with_ids(load_design(ROOT / "tests/stored/every-operation.design.json"))
IDS = {spot.label: spot.part.id for spot in edits.spots(EVERY)}
