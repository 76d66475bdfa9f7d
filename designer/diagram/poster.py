"""What a card shows from afar: its name, and those of the entities inside it, as large as fit."""

import re
from itertools import combinations, pairwise
from typing import NamedTuple

from designer.diagram import style
from designer.diagram.lettering import clipped, text_width
from designer.diagram.scene import Row

LEADING, PILL = 1.12, 1.5
_LARGEST, _MOST_LINES, _MARGIN = 52, 3, 7
# What is inside a card is lettered at most this large, against the card's own name.
_INSIDE = 0.8


class Poster(NamedTuple):
    """`inside` has the boxes that there is room to name, and last perhaps a count of the rest."""

    lines: list[str]
    size: float
    inside: list[tuple[Row, float]]

    @property
    def height(self) -> float:
        return len(self.lines) * self.size * LEADING + sum(size * PILL for _, size in self.inside)


def poster(card: Row) -> Poster:
    room = style.size(card) - 2 * _MARGIN * (1 + 0.3j)
    lines, size = _largest(card.signed_name, room)
    inside = [row for row in card.walk() if row.frame and row is not card]
    if card.kind == "area":
        inside = [Row("", card.note, tone="aside")]
    left = room.imag - len(lines) * size * LEADING
    sizes = [min(size * _INSIDE, (room.real - 16) / text_width(r.name, 1, True)) for r in inside]
    shown: list[tuple[Row, float]] = []
    for position, (row, its_size) in enumerate(zip(inside, sizes, strict=True)):
        its_size = min(its_size, max(left / PILL / (len(inside) - position), size / 2))
        if (left := left - its_size * PILL) < -1:
            if shown:
                more = Row("", f"+ {len(inside) - position + 1} more", tone="aside")
                shown[-1] = more, min(shown[-1][1], room.real / text_width(more.name, 1, True))
            break
        shown.append((row, its_size))
    return Poster(lines, size, shown)


def _largest(name: str, room: complex) -> tuple[list[str], float]:
    """The name broken between its words, on as many lines as make it clearly larger."""
    name = clipped(name)
    breaks = [m.start() for m in re.finditer(r"(?<=[a-z\d])(?=[A-Z])|(?<=[ _.-])(?=\w)", name)]
    best, worth = ([name], 0.0), 0.0
    for extra in range(_MOST_LINES):
        for cuts in combinations(breaks, extra):
            lines = [name[a:b].strip() for a, b in pairwise((0, *cuts, len(name)))]
            widest = max(text_width(line, 1, True) for line in lines) or 1
            size = min(_LARGEST, room.real / widest, room.imag / len(lines) / LEADING)
            if size * 0.93**extra > worth:
                best, worth = (lines, size), size * 0.93**extra
    return best
