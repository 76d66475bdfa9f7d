"""Sizes, in pixels, and the light colours. static/css/diagram.css restates colours as tokens."""

from collections.abc import Iterable, Iterator
from math import ceil
from typing import NamedTuple

from designer.diagram.floor import Box
from designer.diagram.lettering import text_width
from designer.diagram.scene import Frame, Mark, Row, Tone, per_card

TITLE_HEIGHT, ROW_HEIGHT = 38, 26
TITLE_SIZE, NAME_SIZE, NOTE_SIZE = 16, 14, 12
PADDING, INSET, INDENT, GAP = 11, 7, 12, 20
NARROWEST, NOTE_WIDTH, PROSE_HEIGHT = 130, 220, 20
AREA_PADDING, AREA_TITLE = 28, 36
# A little way out, a card's name is drawn this much larger, in place of its note.
TITLE_GROWTH = 1.27

SURFACE, TEXT, MUTED, BORDER, LINE, AREA = (
    "#ffffff", "#111827", "#5b6474", "#cbd2dd", "#8593ab", "#f1f4f9",
)  # fmt: skip


class Paint(NamedTuple):
    fill: str
    stroke: str


TONES: dict[Tone, str] = {
    "plain": TEXT,
    "key": TEXT,
    "reference": "#4338ca",
    "derived": "#92400e",
    "aside": MUTED,
    "prose": TEXT,
}
FRAMES: dict[Frame, Paint] = {
    "card": Paint(SURFACE, BORDER),
    "embedded": Paint("#ecfdf5", "#10b981"),
    "subset": Paint("#fffbeb", "#f59e0b"),
    "bucket": Paint("#eef1ff", "#818cf8"),
    "kind": Paint("#f8fafc", BORDER),
    "note": Paint("#fef9c3", "#eadc7c"),
}
MARKS: dict[Mark, Paint] = {
    "added": Paint("#d1fae5", "#046c4e"),
    "removed": Paint("#fee2e2", "#b91c1c"),
    "changed": Paint("#fef3c7", "#92400e"),
}


def name_size(row: Row) -> int:
    return TITLE_SIZE if row.frame == "card" else NOTE_SIZE if row.tone == "aside" else NAME_SIZE


def note_colour(row: Row) -> str:
    return TONES["derived" if row.tone == "derived" else "aside"]


def line_height(row: Row) -> int:
    """Of the row's own line, without the rows inside it."""
    if row.frame == "note":
        return 8
    return (
        TITLE_HEIGHT if row.frame == "card" else PROSE_HEIGHT if row.tone == "prose" else ROW_HEIGHT
    )


def width(row: Row) -> int:
    if row.frame == "note":
        return NOTE_WIDTH
    name = text_width(row.signed_name, name_size(row), row.frame is not None)
    beside = GAP + text_width(row.note, NOTE_SIZE)
    if row.frame == "card":
        beside = max(beside, name * (TITLE_GROWTH - 1))
    own = 2 * PADDING + row.indent * INDENT + name + beside
    inner = (width(one) + (2 * INSET if one.frame else 0) for one in row.rows)
    return max(NARROWEST, ceil(own), *inner)


def height(row: Row) -> int:
    inner = sum(height(one) + (INSET if one.frame else 0) for one in row.rows)
    return line_height(row) + inner + (12 if row.frame == "note" else 4 if row.rows else 0)


def stacked(box: Row) -> Iterator[tuple[Row, int]]:
    """The rows directly inside a box, each with its distance from the box's top."""
    top = line_height(box) + 2
    for row in box.rows:
        yield row, top + (2 if row.frame else 0)
        top += height(row) + (INSET if row.frame else 0)


def middles(box: Row, top: int = 0) -> Iterator[tuple[str, int]]:
    """Each row's key, with the height at which an arrow meets it."""
    yield box.key, top + line_height(box) // 2
    for row, offset in stacked(box):
        yield from middles(row, top + offset)


class Measures(NamedTuple):
    width: int
    height: int
    middles: dict[str, int]


@per_card
def measures(card: Row) -> Measures:
    return Measures(width(card), height(card), dict(middles(card)))


def size(card: Row) -> complex:
    return complex(*measures(card)[:2])


def area_frame(cards: Iterable[Box]) -> Box:
    frame = Box.around(cards).grown(AREA_PADDING)
    return frame._replace(top=frame.top - AREA_TITLE)


def area_title_middle(area: str) -> complex:
    """From the top left corner of the area's frame."""
    return complex(AREA_PADDING + text_width(area, NAME_SIZE, True) / 2, AREA_TITLE + 2)
