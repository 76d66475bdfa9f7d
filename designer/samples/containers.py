"""Objects, arrays, maps and fields of several types."""

from collections.abc import Callable, Sequence
from math import inf
from random import Random
from typing import Any, NamedTuple

from designer.caching import cached_property
from designer.records.data import ABSENT
from designer.samples.domain import Anchors, Domain, Series, Unsatisfiable, salt_of
from designer.samples.vocabulary import WORDS

_MAP_KEYS = [word for word in (*WORDS["thing"], *WORDS["tag"]) if len(word) >= 6]


class Member(NamedTuple):
    """A named value, and how often it is there and how often null."""

    name: str
    domain: Domain
    present: float = 1
    null: float = 0
    unique: bool = False

    def draw(self, random: Random, anchor: int) -> Any:
        if self.present < 1 and random.random() >= self.present:
            return ABSENT
        if self.null and random.random() < self.null:
            return None
        return self.domain.draw(random, anchor)

    @property
    def is_keyed(self) -> bool:
        return self.unique or self.domain.is_keyed

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """Once the values run out, a member that may be missing or null is."""
        capacity, nth = self.domain.series(needed, salt, anchors)
        if capacity >= needed or (self.present == 1 and not self.null):
            return Series(capacity, nth)
        gap = ABSENT if self.present < 1 else None
        return Series(inf, lambda index: nth(index) if index < capacity else gap)


class Objects(Domain):
    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self.theme = next(filter(None, (member.domain.theme for member in members)), None)
        self.is_keyed = any(member.is_keyed for member in members)
        self.size = 2 + sum(4 + len(member.name) + member.domain.size for member in members)

    def draw(self, random: Random, anchor: int) -> dict[str, Any]:
        drawn = ((member.name, member.draw(random, anchor)) for member in self.members)
        return {name: value for name, value in drawn if value is not ABSENT}

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """Its unique members all differ; without any, the members count up like digits."""
        makers: dict[str, Callable[[int], Any]] = {}
        capacity = inf if self.is_keyed else 1
        for member in self.members:
            own_salt = salt_of(salt, member.name)
            if member.is_keyed:
                room, makers[member.name] = member.series(needed, own_salt, anchors)
                capacity = min(capacity, room)
            elif not self.is_keyed and capacity < needed + 1_000:
                series = member.domain.series(needed, own_salt, anchors)
                makers[member.name] = series.digit(int(capacity))
                capacity *= series.capacity

        def nth(index: int) -> dict[str, Any]:
            random, anchor = Random(salt + index), anchors.of(index)
            made = (
                (m.name, makers[m.name](index) if m.name in makers else m.draw(random, anchor))
                for m in self.members
            )
            return {name: value for name, value in made if value is not ABSENT}

        return Series(capacity, nth)


class Repeats(Domain):
    """An array or, if `is_map`, a map, of `least` to `most` items."""

    def __init__(
        self, item: Member, least: int, average: float, most: float, *, is_map: bool
    ) -> None:
        self.item, self.is_map = item, is_map
        if item.is_keyed:
            self._needed = int(min(most, 2 * average + 1))
            most = min(most, self._distinct.capacity)
            if most < least:
                problem = f"its items must all differ, and fewer than {least:,} can."
                raise Unsatisfiable(problem, "min_items")
        self.least, self.average, self.most = least, min(average, most), most
        self.size = 2 + self.average * (item.domain.size + (12 if is_map else 1))

    @cached_property
    def _distinct(self) -> Series:
        salt = salt_of(self.item.name)
        return self.item.domain.series(self._needed + 20, salt, Anchors(salt, 997))

    def _gathered(self, items: list[Any], first_key: int) -> list[Any] | dict[str, Any]:
        if not self.is_map:
            return items
        laps = (divmod(first_key + position, len(_MAP_KEYS)) for position in range(len(items)))
        keys = (f"{_MAP_KEYS[key]}{lap or ''}" for lap, key in laps)
        return dict(zip(keys, items, strict=True))

    def draw(self, random: Random, anchor: int) -> Any:
        spread = min(self.average - self.least, self.most - self.average, self.average * 0.6)
        count = int(self.average + spread * (2 * random.random() - 1) + random.random())
        if self.item.is_keyed:
            choices = int(min(self._distinct.capacity, self._needed + 20))
            items = list(map(self._distinct.nth, random.sample(range(choices), count)))
        else:
            items = self._varied(random, count)
        return self._gathered(items, random.randrange(len(_MAP_KEYS) - 10) if count < 10 else 0)

    def _varied(self, random: Random, count: int) -> list[Any]:
        """A short list of tags reads wrongly with one of them twice, so that is drawn again."""
        items: list[Any] = []
        for _ in range(count):
            item = self.item.draw(random, random.getrandbits(48))
            for _ in range(5 if count < 20 and isinstance(item, str) else 0):
                if item in items:
                    item = self.item.draw(random, random.getrandbits(48))
            items.append(item)
        return items

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """No item is in two of them, as a unique index on an array demands."""
        if self.most == 0:
            return Series(1, lambda _: self._gathered([], 0))
        count = max(1, round(self.average))
        capacity, nth = self.item.domain.series(needed * count, salt, anchors)
        if capacity < needed * count:
            count = max(1, self.least)
        return Series(
            min(capacity, 2**62) // count,
            lambda index: self._gathered([nth(index * count + n) for n in range(count)], 0),
        )


class Mixed(Domain):
    def __init__(self, choices: Sequence[Domain]) -> None:
        self.choices = choices
        self.is_keyed = any(choice.is_keyed for choice in choices)
        self.size = sum(choice.size for choice in choices) / len(choices)

    def draw(self, random: Random, anchor: int) -> Any:
        return random.choice(self.choices).draw(random, anchor)

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """Of one type, since a database takes 1 and 1.0 for the same."""
        every = [choice.series(needed, salt, anchors) for choice in self.choices]
        return max(every, key=lambda series: min(series.capacity, needed + 1_000))
