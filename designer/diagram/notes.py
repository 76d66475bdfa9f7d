"""Sticky notes, as cards that hold only lines of text."""

from collections.abc import Iterator
from functools import lru_cache

from designer import limits
from designer.design.diagram import Note
from designer.design.model import Design
from designer.diagram import style
from designer.diagram.lettering import wrapped
from designer.diagram.scene import Row


def note_cards(design: Design) -> Iterator[Row]:
    names = {key: entity.name for entity in design.entities for key in (entity.name, entity.id)}
    for note in design.diagram.notes:
        yield note_card(note, names.get(note.near) if note.near else None)


@lru_cache(maxsize=limits.STICKY_NOTES)
def note_card(note: Note, near: str | None) -> Row:
    key = f"note {note.id!r}"
    lines = wrapped(note.text, style.NAME_SIZE, style.NOTE_WIDTH - 2 * style.PADDING)
    rows = tuple(Row(f"{key}/{n}", line, tone="prose") for n, line in enumerate(lines))
    return Row(
        key, "", element=note.id, frame="note", rows=rows, kind="note", subject=note.text, near=near
    )
