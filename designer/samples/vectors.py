"""Vectors of length one, as embedding models give them and a dot product needs them."""

from math import hypot
from random import Random

from designer.samples.domain import Anchors, Domain, Series

DECIMALS = 9
# A rotated vector is as long as before and points elsewhere, and is much quicker made than drawn.
_DIFFERENT = 50_000


class Vectors(Domain):
    def __init__(self, dimensions: int) -> None:
        self.dimensions = dimensions
        self.size = dimensions * (DECIMALS + 4)
        self._drawn: dict[int, list[float]] = {}

    def draw(self, random: Random, anchor: int) -> list[float]:
        return self._nth(random.randrange(_DIFFERENT))

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        return Series(2 if self.dimensions == 1 else 2**62, self._nth)

    def _nth(self, index: int) -> list[float]:
        if self.dimensions == 1:
            return [-1.0 if index % 2 else 1.0]
        seed, turn = divmod(index, self.dimensions)
        if seed not in self._drawn:
            random = Random(seed)
            numbers = [random.gauss() for _ in range(self.dimensions)]
            length = hypot(*numbers)
            self._drawn[seed] = [round(number / length, DECIMALS) for number in numbers]
        return self._drawn[seed][turn:] + self._drawn[seed][:turn]
