"""Drops the lines that an earlier file had too, as a rotated log and a copy of it do.

The members of a replica set cover the same time with different calls, so time alone cannot tell.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import inf

# A line's number, if it has one, and its text.
Line = tuple[int | None, str]

_MOST_MARKS = 100_000


@dataclass
class _File:
    first: float = inf
    last: float = -inf


class Overlaps:
    """Remembers the hashes of the lines: of all at first, and of ever fewer as they mount up."""

    def __init__(self, time_of: Callable[[str], float | None]) -> None:
        self.dropped = 0
        self._time_of = time_of
        self._files: list[_File] = []
        self._marks: dict[int, int] = {}  # to the file that had the line
        self._mask = 0

    def begin_file(self) -> None:
        self._files.append(_File())

    def are_new(self, lines: list[Line]) -> list[bool]:
        own, marks = len(self._files) - 1, [hash(text) for _, text in lines]
        earlier = [self._files[n] for n in {self._marks.get(mark, own) for mark in marks} - {own}]
        for _, text in (*lines[:1], *lines[-1:]):
            if (time := self._time_of(text)) is not None:
                file = self._files[own]
                file.first, file.last = min(file.first, time), max(file.last, time)
        are_new = [
            not earlier or (self._marks.get(mark, own) == own and not self._falls_in(earlier, line))
            for line, mark in zip(lines, marks, strict=True)
        ]
        self.dropped += are_new.count(False)
        for mark in marks:
            if not mark & self._mask:
                self._marks.setdefault(mark, own)
        if len(self._marks) > _MOST_MARKS:
            self._mask = 2 * self._mask + 1
            self._marks = {m: file for m, file in self._marks.items() if not m & self._mask}
        return are_new

    def _falls_in(self, files: list[_File], line: Line) -> bool:
        """While every line is remembered, there is no need to go by its time."""
        time = self._time_of(line[1]) if self._mask else None
        return time is not None and any(file.first <= time <= file.last for file in files)
