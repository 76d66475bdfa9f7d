"""Rectangles on a plane, and finding room among them. A point is a complex number."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from math import hypot, inf
from typing import NamedTuple

_CELL = 512
_MOST_TRIES = 150


class Box(NamedTuple):
    left: float
    top: float
    right: float
    bottom: float

    @classmethod
    def at(cls, corner: complex, size: complex) -> "Box":
        return cls(corner.real, corner.imag, corner.real + size.real, corner.imag + size.imag)

    @classmethod
    def around(cls, boxes: Iterable["Box"]) -> "Box":
        lefts, tops, rights, bottoms = zip(*(list(boxes) or [cls(0, 0, 0, 0)]), strict=True)
        return cls(min(lefts), min(tops), max(rights), max(bottoms))

    @classmethod
    def through(cls, points: Sequence[complex]) -> "Box":
        xs, ys = [point.real for point in points], [point.imag for point in points]
        return cls(min(xs), min(ys), max(xs), max(ys))

    @property
    def corner(self) -> complex:
        return complex(self.left, self.top)

    @property
    def size(self) -> complex:
        return complex(self.right - self.left, self.bottom - self.top)

    @property
    def centre(self) -> complex:
        return complex(self.left + self.right, self.top + self.bottom) / 2

    def grown(self, margin: float) -> "Box":
        return Box(self.left - margin, self.top - margin, self.right + margin, self.bottom + margin)

    def overlaps(self, other: "Box") -> bool:
        return (
            self.left < other.right
            and other.left < self.right
            and self.top < other.bottom
            and other.top < self.bottom
        )

    def gaps(self, other: "Box") -> tuple[float, float]:
        """Across and down. Each is negative where the two overlap in that direction."""
        return (
            max(other.left - self.right, self.left - other.right),
            max(other.top - self.bottom, self.top - other.bottom),
        )

    def is_crossed(self, start: complex, end: complex) -> bool:
        """By the straight line between those points."""
        left, top, right, bottom = self
        x, y, dx, dy = start.real, start.imag, end.real - start.real, end.imag - start.imag
        if max(x, x + dx) <= left or min(x, x + dx) >= right:
            return False
        if max(y, y + dy) <= top or min(y, y + dy) >= bottom:
            return False
        off_centre = dx * (top + bottom - 2 * y) - dy * (left + right - 2 * x)
        return abs(off_centre) < abs(dx) * (bottom - top) + abs(dy) * (right - left)


class Floor:
    """Boxes filed by the squares of a grid, so that a search looks only nearby."""

    def __init__(self, boxes: Iterable[Box] = ()) -> None:
        self._cells: dict[tuple[int, int], list[Box]] = defaultdict(list)
        self._all: list[Box] = []
        self._bottom = -inf
        for box in boxes:
            self.add(box)

    def add(self, box: Box) -> None:
        self._all.append(box)
        self._bottom = max(self._bottom, box.bottom)
        for cell in _cells(box):
            self._cells[cell].append(box)

    def under(self, box: Box) -> set[Box]:
        size = box.size / _CELL
        if size.real * size.imag > len(self._all):
            return set(filter(box.overlaps, self._all))
        nearby = (other for cell in _cells(box) for other in self._cells.get(cell, ()))
        return set(filter(box.overlaps, nearby))

    def nearest_free(self, wanted: Box, gap: int, *, aside: float = 1) -> Box:
        """The box, moved as little as it takes to keep `gap` from all the others.

        A move to either side counts `aside` times. From deep in a crowd, it goes below them all.
        """
        size, tried = wanted.size, set()
        queue = [(0.0, wanted)]
        for _ in range(_MOST_TRIES):
            _, box = heappop(queue)
            if not (in_the_way := self.under(box.grown(gap))):
                return box
            for other in in_the_way:
                for corner in (
                    complex(box.left, other.bottom + gap),
                    complex(other.right + gap, box.top),
                    complex(box.left, other.top - gap - size.imag),
                    complex(other.left - gap - size.real, box.top),
                ):
                    if corner not in tried:
                        tried.add(corner)
                        move = corner - wanted.corner
                        heappush(queue, (hypot(move.real * aside, move.imag), Box.at(corner, size)))
        return Box.at(complex(wanted.left, self._bottom + gap), size)


def _cells(box: Box) -> Iterator[tuple[int, int]]:
    for x in range(int(box.left // _CELL), int(box.right // _CELL) + 1):
        for y in range(int(box.top // _CELL), int(box.bottom // _CELL) + 1):
            yield x, y


def fitting(size: complex, room: complex) -> float:
    """The zoom at which something of that size fills the room."""
    return min(room.real / max(size.real, 1), room.imag / max(size.imag, 1))
