"""Numbers, dates, ids, bytes and points."""

import sys
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from decimal import Context, Decimal
from fractions import Fraction
from math import ceil, floor, inf, nextafter
from random import Random
from typing import Any
from uuid import UUID

from bson import Int64, ObjectId

from designer.design.fields import INTEGER_RANGES, Field, parse_date
from designer.design.topics import date_stage, number_topic
from designer.design.typical import number_limits, typical_range
from designer.samples.domain import Anchors, Domain, Series, Unsatisfiable, shuffled
from designer.samples.vocabulary import place

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_DAY = 86_400_000
_DECIMAL128 = Context(prec=34)
_UUID_VERSION_BITS = 0x4000_8000 << 48


class Numbers(Domain):
    """Whole multiples of a step: 1 for integers, else the fewest decimals that fit the limits."""

    def __init__(self, field: Field, type_name: str) -> None:
        self.type_name = type_name
        self.limits = number_limits(field, type_name)
        self.usual = typical_range(field, type_name)
        self.whole = type_name in INTEGER_RANGES
        self.places = 0 if self.whole else number_topic(field).places
        if max(map(abs, self.usual)) > sys.float_info.max:
            raise Unsatisfiable(f"no {type_name} is as large as its limits ask.", "min")
        low, high = self._steps(self.usual, self.places)
        while not self.whole and high - low < 4 and self.usual[0] < self.usual[1] or low > high:  # noqa: RUF021
            if self.whole:
                raise Unsatisfiable(f"no {type_name} lies between its “min” and “max”.", "min")
            self.places += 1
            low, high = self._steps(self.usual, self.places)
        self.low, self.count = int(low), int(high - low + 1)

    @staticmethod
    def _steps(bounds: tuple[float, float], places: int) -> tuple[float, float]:
        low, high = (n if n in (inf, -inf) else Fraction(str(n)) * 10**places for n in bounds)
        return (-inf if low == -inf else ceil(low)), (inf if high == inf else floor(high))

    def _value(self, steps: int, places: int) -> Any:
        if self.whole:
            return Int64(steps) if self.type_name == "long" else steps
        if self.type_name == "decimal":
            return Decimal(steps).scaleb(-places, _DECIMAL128)
        number: float = steps / 10**places
        # The nearest double may be just outside a limit that is not one itself.
        if number < self.limits[0]:
            return nextafter(number, inf)
        return nextafter(number, -inf) if number > self.limits[1] else number

    def draw(self, random: Random, anchor: int) -> Any:
        return self._value(self.low + random.randrange(self.count), self.places)

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """Counts up from the usual start, then down from it."""
        places = self.places
        low, high = self._steps(self.limits, places)
        while not self.whole and low + 2 * needed > high and places < self.places + 12:
            places += 1
            low, high = self._steps(self.limits, places)
        start = int(min(high, max(low, self.low * 10 ** (places - self.places), min(1, high))))
        # Past its precision, neighbouring steps would round to the same number.
        digits = 15 if self.type_name == "double" else 33
        step = 1 if self.whole else 10 ** max(0, len(str(abs(start))) - digits)
        far = 2**62 * step
        above, below = (
            (min(high, start + far) - start) // step,
            (start - max(low, start - far)) // step,
        )

        def nth(index: int) -> Any:
            offset = index if index <= above else int(above) - index
            return self._value(start + offset * step, places)

        return Series(above + below + 1, nth)


def _milliseconds(text: str) -> float:
    whole, rest = divmod(parse_date(text) - _EPOCH, _MILLISECOND)
    return whole + 0.5 * bool(rest)


class Dates(Domain):
    """The anchor gives the record's first date, and each later stage comes a few days on.

    Each `generation` of children has the years after its parents', and half as many.
    """

    theme = "time"

    def __init__(self, field: Field, generation: int = 0) -> None:
        earliest = field.min if isinstance(field.min, str) else "0001-01-01"
        latest = field.max if isinstance(field.max, str) else "9999-12-31T23:59:59.999"
        self.first, self.last = ceil(_milliseconds(earliest)), floor(_milliseconds(latest))
        if self.first > self.last:
            raise Unsatisfiable("no millisecond lies between its “min” and “max”.", "min")
        stage = date_stage(field)
        era = ("1950-01-01", "2005-01-01") if stage is None else ("2022-01-01", "2026-01-01")
        start, end = (int(_milliseconds(text)) for text in era)
        if stage is not None:
            start, end = (end - (end - start) // 2**n for n in (generation, generation + 1))
        span = end - start
        self.low, self.high = max(start, self.first), min(end, self.last)
        if self.high - self.low < _DAY:
            self.low = max(self.first, min(start, self.last - span))
            self.high = min(self.last, self.low + span)
        self.stage = stage or 0
        self.grain = _DAY if stage is None else 1000
        self.gap = min(2 * _DAY, (self.high - self.low) // 20)

    def draw(self, random: Random, anchor: int) -> datetime:
        start = anchor % 1_000_003 * (self.high - self.low - 8 * self.gap) // 1_000_003
        moment = self.low + start + int((self.stage + random.random()) * self.gap)
        return _EPOCH + max(self.low, moment - moment % self.grain) * _MILLISECOND

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        start = self.low if self.last - self.low >= 2 * needed else self.first
        room = max(self.high - start, 0) // (needed + 1)
        step = next((step for step in (_DAY, 3_600_000, 60_000, 1000) if step <= room), 1)
        return Series(
            (self.last - start) // step + 1,
            lambda index: _EPOCH + (start + index * step) * _MILLISECOND,
        )


class ObjectIds(Domain):
    def draw(self, random: Random, anchor: int) -> ObjectId:
        return object_id(random.getrandbits(40), random.getrandbits(24))

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """Ascending, as those of one client are."""
        first = int.from_bytes(object_id(salt % 2**40, 0).binary)
        return Series(2**62, lambda index: ObjectId((first + index).to_bytes(12)))


def object_id(machine: int, counter: int) -> ObjectId:
    seconds = 1_704_067_200 + machine % 10_000_000
    return ObjectId((seconds << 64 | machine << 24 | counter).to_bytes(12))


class Uuids(Domain):
    size = 36

    def draw(self, random: Random, anchor: int) -> UUID:
        return UUID(int=random.getrandbits(128), version=4)

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        """The low 62 bits are a permutation of the index; the others only look random."""
        keep = ~(0xF000_C000 << 48) & (2**128 - 1)
        step = 0x9E3779B97F4A7C15_F39CC0605CEDC835
        first = salt * 0xD1342543DE82EF95_2545F4914F6CDD1D
        return Series(
            2**62, lambda index: UUID(int=(first + index * step) & keep | _UUID_VERSION_BITS)
        )


class Binaries(Domain):
    def __init__(self, field: Field, length: float) -> None:
        self.size = self.length = round(length)
        self.shortest = field.min_length or 0
        self.longest = inf if field.max_length is None else field.max_length

    def draw(self, random: Random, anchor: int) -> bytes:
        return random.randbytes(self.length)

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        length = int(min(self.longest, max(self.length, 4)))
        varied = min(length, 16)
        filler = Random(salt).randbytes(length - varied)
        order = shuffled(256**varied, salt)
        return Series(256**varied, lambda index: order(index).to_bytes(varied) + filler)


class Points(Domain):
    """GeoJSON points near the record's city."""

    theme = "place"
    size = 50

    def draw(self, random: Random, anchor: int) -> dict[str, Any]:
        city = place(anchor)
        return _point(*(n + random.uniform(-0.05, 0.05) for n in (city.longitude, city.latitude)))

    def series(self, needed: int, salt: int, anchors: Anchors) -> Series:
        order = shuffled(10**10, salt)

        def nth(index: int) -> dict[str, Any]:
            east, north = divmod(order(index), 10**5)
            return _point(5 + east / 10**4, 44 + north / 10**4)

        return Series(10**10, nth)


def _point(longitude: float, latitude: float) -> dict[str, Any]:
    return {"type": "Point", "coordinates": [round(longitude, 4), round(latitude, 4)]}


def enum_value(field: Field, written: Any) -> Any:
    """A member of the field's `enum` as a Python value; None if it is outside the limits."""
    types = field.types
    if isinstance(written, bool):
        return written
    if isinstance(written, int | float):
        low, high = number_limits(field, "double")
        if not low <= written <= high:
            return None
        for name, (least, most) in INTEGER_RANGES.items():
            if name in types and isinstance(written, int) and least <= written <= most:
                return Int64(written) if name == "long" else written
        if "double" in types:
            return float(written)
        return _DECIMAL128.create_decimal(str(written)) if "decimal" in types else written
    for name in types:
        try:
            return _read(field, name, written)
        except (ValueError, ArithmeticError):
            continue
    return written


def _read(field: Field, type_name: str, text: str) -> Any:
    if type_name == "date":
        dates, moment = Dates(field), floor(_milliseconds(text))
        return _EPOCH + moment * _MILLISECOND if dates.first <= moment <= dates.last else None
    if type_name == "decimal":
        number = _DECIMAL128.create_decimal(Decimal(text))
        low, high = (Decimal(str(limit)) for limit in number_limits(field, type_name))
        return number if low <= number <= high else None
    if type_name == "uuid":
        return UUID(text)
    if type_name == "objectId" and ObjectId.is_valid(text):
        return ObjectId(text)
    raise ValueError(type_name)


def generated_ids(field: Field, salt: int) -> Callable[[int], Any]:
    """The ids that a database or its driver would make up, of this field's type, by number."""
    domain = Uuids() if field.type == "uuid" else ObjectIds()
    return domain.series(0, salt, Anchors(salt, 1)).nth
