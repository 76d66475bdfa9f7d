"""Who is linked to whom, as arithmetic on row numbers, so that no list of links is ever held."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from random import Random
from typing import Protocol

from designer.samples.domain import stride

_BLOCK = 32
_PATTERNS = 7


class Links(Protocol):
    """The pairs of one relationship. Each has a `number` of its own, below `total`."""

    total: int

    def children(self, parent: int) -> Sequence[int]: ...
    def parents(self, child: int) -> Sequence[int]: ...
    def number(self, parent: int, child: int) -> int: ...


class Runs:
    """`total` places cut into one run for each owner, of `least` to `most` places.

    Each block of owners gets its even share, and divides it unevenly.
    """

    def __init__(self, owners: int, total: int, least: int, most: float, salt: int) -> None:
        self.owners, self.total, self.least, self.most, self.salt = owners, total, least, most, salt
        self._cuts: dict[tuple[int, int, int], list[int]] = {}
        self._last: tuple[int, int, list[int]] = (-1, 0, [])

    def _block(self, block: int) -> tuple[int, int, list[int]]:
        first, end = block * _BLOCK, min(self.owners, (block + 1) * _BLOCK)
        start = first * self.total // self.owners
        key = (end - first, end * self.total // self.owners - start, block % _PATTERNS)
        if key not in self._cuts:
            self._cuts[key] = self._cut(*key)
        found = self._last = (block, start, self._cuts[key])
        return found

    def _cut(self, owners: int, share: int, pattern: int) -> list[int]:
        random = Random(self.salt + pattern)
        runs = [(n + 1) * share // owners - n * share // owners for n in range(owners)]
        most = int(min(self.most, 3 * share // owners + 1))
        least = max(self.least, share // owners // 3)
        for _ in range(owners * 2 // 3):
            giver, taker = random.randrange(owners), random.randrange(owners)
            moved = random.randint(0, max(0, min(runs[giver] - least, most - runs[taker])))
            runs[giver] -= moved
            runs[taker] += moved
        # The first document is the one that people read, so it should not be an empty one.
        fullest = runs.index(max(runs))
        if not runs[0]:
            runs[0], runs[fullest] = runs[fullest], 0
        return [0, *accumulate(runs)]

    def of(self, owner: int) -> range:
        if owner >= self.owners:
            return range(0)
        block, position = divmod(owner, _BLOCK)
        last = self._last
        _, start, cuts = last if last[0] == block else self._block(block)
        return range(start + cuts[position], start + cuts[position + 1])

    def owner(self, place: int) -> int:
        block = ((place + 1) * self.owners - 1) // self.total // _BLOCK
        last = self._last
        _, start, cuts = last if last[0] == block else self._block(block)
        return block * _BLOCK + bisect_right(cuts, place - start) - 1


class DealtLinks:
    """Each parent has a run of pairs, which are dealt round the children in a fixed order.

    That order starts at child `shift`, and if `scattered` jumps about.
    """

    def __init__(self, runs: Runs, children: int, shift: int = 0, *, scattered: bool) -> None:
        self.runs, self.count, self.shift, self.total = runs, max(children, 1), shift, runs.total
        self.step = stride(self.count) if scattered else 1
        self.back = pow(self.step, -1, self.count)

    def children(self, parent: int) -> Sequence[int]:
        run = self.runs.of(parent)
        if self.step == 1 and not self.shift and run.stop <= self.count:
            return run
        return sorted([(pair * self.step + self.shift) % self.count for pair in run])

    def parents(self, child: int) -> Sequence[int]:
        first = (child - self.shift) * self.back % self.count
        if self.total <= self.count:
            return (self.runs.owner(first),) if first < self.total else ()
        return [self.runs.owner(pair) for pair in range(first, self.total, self.count)]

    def number(self, parent: int, child: int) -> int:
        start = self.runs.of(parent).start
        return start + ((child - self.shift) * self.back - start) % self.count


class Dealt:
    """Every child has one parent, and consecutive children have different ones."""

    def __init__(self, parents: int, children: int) -> None:
        self.count, self.total = max(parents, 1), children

    def children(self, parent: int) -> Sequence[int]:
        return range(parent, self.total, self.count)

    def parents(self, child: int) -> Sequence[int]:
        return (child % self.count,)

    def number(self, parent: int, child: int) -> int:
        return child


class ChainLinks:
    """Many-to-many within one entity: each row has the next few, round a `ring` if need be."""

    def __init__(self, rows: int, total: int, *, ring: bool) -> None:
        self.rows, self.total, self.ring = max(rows, 1), total, ring
        self.each, self.extra = divmod(total, self.rows)

    def _has(self, parent: int, distance: int) -> bool:
        within = self.ring or 0 <= parent < self.rows - distance
        return within and (distance <= self.each or parent % self.rows < self.extra)

    def children(self, parent: int) -> Sequence[int]:
        distances = range(1, self.each + 2)
        return [(parent + d) % self.rows for d in distances if self._has(parent, d)]

    def parents(self, child: int) -> Sequence[int]:
        distances = range(1, self.each + 2)
        return sorted((child - d) % self.rows for d in distances if self._has(child - d, d))

    def number(self, parent: int, child: int) -> int:
        return (child - parent - 1) % self.rows * self.rows + parent
