"""The revision store: every edit is a function applied to the newest design, under a lock."""

from designer.web.store.reading import design_at
from designer.web.store.writing import (
    Change,
    create,
    edit,
    foreseen,
    lock,
    next_steps,
    redo,
    undo,
)

__all__ = [
    "Change",
    "create",
    "design_at",
    "edit",
    "foreseen",
    "lock",
    "next_steps",
    "redo",
    "undo",
]
