"""What a view holds, in stored names alone. `exports/maps.py` writes its map function."""

import json
import re
from collections.abc import Iterable, Iterator, Sequence
from hashlib import sha256
from typing import Literal, NamedTuple

from designer.design.values import Path

# How a stored value is written in a key. CouchDB orders texts by ICU and PouchDB by UTF-16, and
# both hold numbers as doubles: "text" and "number" are exact, and in one order on both. ICU also
# takes some different texts for the same: "exact" keeps those apart, in no useful order.
Coding = Literal["plain", "exact", "text", "number", "length", "year", "month", "day", "hour"]
# How much of a stored date tells its period.
PERIOD_LENGTHS = {"year": 4, "month": 7, "day": 10, "hour": 13}
_NAME_LENGTH = 60


class Turn(NamedTuple):
    """One step into a document. With `many`, to each element of an array.

    Trails that agree up to such a turn, its `visit` included, are about the same element.
    """

    name: str
    many: bool = False
    visit: int = 0


Trail = tuple[Turn, ...]


class KeyPart(NamedTuple):
    """`skips_missing`: without a value there is no row. `backwards`: it sorts the other way."""

    trail: Trail
    coding: Coding = "plain"
    skips_missing: bool = False
    backwards: bool = False


class Guard(NamedTuple):
    """A condition that is the same in every call, so the map function tests it.

    `operands` are JavaScript. With `none_below`, no value passes that lies beyond so many turns.
    """

    trail: Trail
    op: str
    operands: tuple[str, ...] = ()
    coding: Coding = "plain"
    none_below: int | None = None


class Measure(NamedTuple):
    """What each row gives the reduce.

    `rows`: nothing, or where an embedded record is. `range`: the number. The others give
    [1, 1 if it has a value, the value]: as one number, in exact parts, or left out.
    """

    kind: Literal["rows", "range", "sum", "exact sum", "present"] = "rows"
    trail: Trail = ()

    @property
    def reduce(self) -> str:
        return {"rows": "_count", "range": "_stats"}.get(self.kind, "_sum")


class View(NamedTuple):
    """A row for each record at the end of `records`, and for each different key that it has."""

    type_field: str
    type: str
    records: Trail
    key: tuple[KeyPart, ...]
    guards: tuple[Guard, ...] = ()
    measure: Measure = Measure()

    @property
    def name(self) -> str:
        """It follows from the view alone, so that no other view's coming or going changes it."""
        parts = [tuple(turn.name for turn in part.trail) for part in self.key]
        words = [self.type, *(turn.name for turn in self.records)]
        words += key_words(parts)
        if self.measure.trail:
            words += [self.measure.reduce, self.measure.trail[-1].name]
        plain = "_".join(re.findall("[A-Za-z0-9]+", " ".join(words)))[:_NAME_LENGTH]
        return f"{plain or 'view'}_{sha256(json.dumps(self).encode()).hexdigest()[:6]}"


def key_words(paths: Sequence[Path]) -> list[str]:
    """For a name: "by", "tags", "createdAt". An `_id` goes by what holds it."""
    names = [name for path in paths for name in [n for n in path if n != "_id"][-1:]]
    return ["by", *dict.fromkeys(names or ["id"])] if paths else []


def arrays_in(trail: Trail) -> Iterator[Trail]:
    return (trail[:end] for end, turn in enumerate(trail, 1) if turn.many)


def is_multiple(trail: Trail, records: Trail) -> bool:
    """Whether one record can have several values there."""
    return any(records[: len(array)] != array for array in arrays_in(trail))


def serving(views: Iterable[View]) -> dict[View, View]:
    """For each view the longest with the same rows, under keys that only go on further.

    Only those need to be built.
    """
    built = {view: view for view in views}
    for view in sorted(built, key=lambda one: (len(one.key), one.name)):
        for end, part in reversed(list(enumerate(view.key))):
            if part.skips_missing or is_multiple(part.trail, view.records):
                break
            if (shorter := view._replace(key=view.key[:end])) in built:
                built[shorter] = view
    return built
