"""The fields of one entity or relationship, as columns whose values follow from the row number."""

from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache
from itertools import count, islice
from math import isqrt
from random import Random
from typing import Any

from designer.caching import cached_property
from designer.design.fields import Field
from designer.errors import DesignError
from designer.records.data import ABSENT, Convert, FieldKey
from designer.samples.containers import Member
from designer.samples.domain import Anchors, OneOf, Series, Unsatisfiable, salt_of
from designer.samples.fields import Domains
from designer.text import quoted

_POOL_BYTES = 2_000_000
# Fields of one theme share a pool length, and so stay in step. The first has the anchors' own.
_THEMES = ("person", "place", "time")


@lru_cache(maxsize=200)
def _primes_from(start: int) -> list[int]:
    primes = (n for n in count(max(start, 2)) if all(n % d for d in range(2, isqrt(n) + 1)))
    return list(islice(primes, 24))


class SampleTable:
    """A plain field cycles through a pool of values. Pools differ in their prime lengths, so
    records do not repeat. Fields in `makers` are worked out for each row instead.
    """

    def __init__(
        self, place: str, owner: str, fields: dict[FieldKey, Field], domains: Domains, seed: int
    ) -> None:
        self.place, self.owner, self.fields, self.domains = place, owner, fields, domains
        self.salt = salt_of(seed, place)
        self.anchors = Anchors(self.salt, _primes_from(domains.scale.variety)[0])
        self.count = 0
        self.generation = 0
        self.makers: dict[FieldKey, Callable[[int], Any]] = {}
        self.shortened: list[str] = []
        self._members: dict[FieldKey, Member] = {}
        self._pools: dict[FieldKey, list[Any]] = {}
        self._converted: dict[tuple[FieldKey, Hashable], list[Any]] = {}

    def fault(self, fault: Unsatisfiable, name: str = "") -> DesignError:
        path = quoted(".".join(fault.path or (name,)))
        return DesignError(fault.problem, f"{self.place}, field {path}", fault.key)

    def member(self, key: FieldKey) -> Member:
        if key not in self._members:
            try:
                self._members[key] = self.domains.member(
                    self.fields[key], self.owner, self.generation
                )
            except Unsatisfiable as fault:
                raise self.fault(fault) from None
            if self.domains.shortened:
                self.shortened.append(f"{self.owner}.{key[0]}")
        return self._members[key]

    def series(self, key: FieldKey, needed: int, *, whole: bool = False) -> Series:
        """`whole`: never missing or null, even when the values run out."""
        source = self.member(key).domain if whole else self.member(key)
        try:
            return source.series(needed, salt_of(self.salt, key[0]), self.anchors)
        except Unsatisfiable as fault:
            raise self.fault(fault, key[0]) from None

    @cached_property
    def size(self) -> float:
        """Roughly how many bytes a record takes. Asking finds any field that nothing satisfies."""
        sizes = {key: len(key[0]) + 4 + self.member(key).domain.size for key in self.fields}
        variants = len({variant for _, variant in sizes} - {None})
        return 40 + sum(size / (variants if key[1] else 1) for key, size in sizes.items())

    @cached_property
    def _positions(self) -> dict[FieldKey, int]:
        return {key: position for position, key in enumerate(self.fields)}

    def _pool(self, key: FieldKey) -> list[Any]:
        if key not in self._pools:
            member, variety = self.member(key), self.domains.scale.variety
            affordable = int(_POOL_BYTES / (member.domain.size + 1))
            primes = _primes_from(variety if affordable > variety else 2 ** affordable.bit_length())
            length = primes[len(_THEMES) + self._positions[key] % (len(primes) - len(_THEMES))]
            if affordable < 32:
                length = affordable + 1
            elif member.domain.theme is not None:
                length = primes[_THEMES.index(member.domain.theme)]
            random, anchor = Random(salt_of(self.salt, key)), self.anchors.of
            try:
                pool = [member.draw(random, anchor(row)) for row in range(min(length, self.count))]
                # The first record shows every field, and few records still show every choice.
                if pool and (pool[0] is ABSENT or pool[0] is None):
                    pool[0] = member.domain.draw(random, anchor(0))
            except Unsatisfiable as fault:
                raise self.fault(fault, key[0]) from None
            if isinstance(member.domain, OneOf) and self.fields[key].required:
                _show_each(pool, member.domain.values, random)
            self._pools[key] = pool
        return self._pools[key]

    def values(self, key: FieldKey, rows: Sequence[int]) -> list[Any]:
        if key in self.makers:
            return list(map(self.makers[key], rows))
        return _cycled(self._pool(key), rows)

    def converted(
        self, key: FieldKey, rows: Sequence[int], convert: Convert, name: Hashable
    ) -> list[Any]:
        """`values`, converted. The conversion of a pool is kept under `name`."""
        if key in self.makers or len(rows) == self.count:
            return list(map(convert, self.values(key, rows)))
        if (key, name) not in self._converted:
            self._converted[key, name] = list(map(convert, self._pool(key)))
        return _cycled(self._converted[key, name], rows)

    def fresh(self, row: int) -> dict[FieldKey, Any]:
        """Values for a row past the last."""
        random, anchor = Random(self.salt + row), self.anchors.of(row)
        return {
            key: self.makers[key](row)
            if key in self.makers
            else self.member(key).draw(random, anchor)
            for key in self.fields
        }


def _show_each(pool: list[Any], choices: Sequence[Any], random: Random) -> None:
    if len(choices) <= len(pool):
        pool[: len(choices)] = random.sample(choices, len(choices))


def _cycled(pool: list[Any], rows: Sequence[int]) -> list[Any]:
    length = len(pool)
    if isinstance(rows, range) and rows.step == 1 and rows:
        start = rows.start % length
        return (pool[start:] + pool * (len(rows) // length + 1))[: len(rows)]
    return [pool[row % length] for row in rows]
