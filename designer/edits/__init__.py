"""Edits: pure functions from one design to the next. Elements are named by their ids.

Each checks the elements that it builds; `validate` then checks how they fit together, and
`carried` does what must follow from any edit, these or others.
"""

from designer.edits.carrying import Carried, carried
from designer.edits.elements import add, delete, move, set_override, update
from designer.edits.tree import TreePosition, locate, spots

__all__ = [
    "Carried",
    "TreePosition",
    "add",
    "carried",
    "delete",
    "locate",
    "move",
    "set_override",
    "spots",
    "update",
]
