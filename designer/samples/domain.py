"""The values that one field may take."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from hashlib import blake2b
from math import gcd
from random import Random
from typing import Any, Literal, NamedTuple

Theme = Literal["person", "place", "time"]


class Unsatisfiable(Exception):
    """No value meets a field's constraints. `path` leads to it from the field that was asked."""

    def __init__(self, problem: str, key: str, path: tuple[str, ...] = ()) -> None:
        super().__init__(problem)
        self.problem = problem
        self.key = key
        self.path = path


class Series(NamedTuple):
    """`capacity` values that all differ, by number."""

    capacity: float
    nth: Callable[[int], Any]

    def digit(self, place: int) -> Callable[[int], Any]:
        """As a digit of a number whose lower digits count to `place`.

        Those are added in, so that it changes from one row to the next as well.
        """
        nth, base = self.nth, int(min(self.capacity, 2**62))
        return lambda index: nth((index // place + index % place) % base)


class Domain(ABC):
    # What its values take from the anchor, to agree with the other fields of their record.
    theme: Theme | None = None
    # Whether something inside it is unique, so that its values must come from a series.
    is_keyed = False
    # Roughly how many bytes one value takes.
    size: float = 12

    @abstractmethod
    def draw(self, random: Random, anchor: int) -> Any:
        """Any value. Fields drawn with one anchor tell of the same person, place and time."""

    @abstractmethod
    def series(self, needed: int, salt: int, anchors: "Anchors") -> Series:
        """Distinct values: at least `needed` of them, if that many exist."""


class Anchors(NamedTuple):
    """The anchor of each row of one entity. They repeat after `period` rows."""

    salt: int
    period: int

    def of(self, row: int) -> int:
        mixed = (self.salt + row % self.period) * 0x9E3779B97F4A7C15 % 2**64
        return (mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 % 2**64 >> 8


class OneOf(Domain):
    def __init__(self, values: Sequence[Any]) -> None:
        self.values = values

    def draw(self, random: Random, anchor: int) -> Any:
        return self.values[int(random.random() * len(self.values))]

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        return Series(len(self.values), self.values.__getitem__)


def salt_of(*names: object) -> int:
    """64 bits that depend on the names alone; unlike `hash`, the same in every process."""
    return int.from_bytes(blake2b(ascii(names).encode(), digest_size=8).digest())


def stride(size: int) -> int:
    """A step that visits each of `size` places once, far from the place before."""
    step = size * 618_033_988_749 // 10**12 or 1
    while gcd(step, size) != 1:
        step += 1
    return step


def shuffled(size: int, salt: int) -> Callable[[int], int]:
    """A permutation of range(size) that takes no memory."""
    step = stride(size)
    return lambda index: (index * step + salt) % size
