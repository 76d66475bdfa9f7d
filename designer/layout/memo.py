"""Results filed under a fingerprint of all that they read from the documents.

So one that is asked for again, in this revision or the next, is worked out only if that changed.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from itertools import islice
from operator import itemgetter
from typing import Generic, TypeVar

from designer.layout.documents import Documents

Value = TypeVar("Value")

READINGS_KEPT = 24
# A lookup takes as long as this many keys, before it reads any.
OVERHEAD = 3


@dataclass(slots=True, eq=False)
class Dependencies:
    """The keys that a calculation read. `of` takes their fingerprints, in a fixed order."""

    keys: frozenset[str]
    of: Callable[[Mapping[str, int]], object]


@lru_cache(maxsize=20_000)
def reading_of(keys: frozenset[str]) -> Dependencies:
    return Dependencies(keys, itemgetter(*sorted(keys)) if keys else lambda _: None)


@dataclass(slots=True, eq=False)
class Result(Generic[Value]):
    """`weight` is about how long it takes to look up, counted in keys."""

    value: Value
    reading: Dependencies
    fingerprint: int
    weight: int


class Memo(Generic[Value]):
    """Keeps of an `earlier` memo only what is asked for, so that it does not grow with history."""

    def __init__(self, documents: Documents, earlier: "Memo[Value] | None") -> None:
        self._documents = documents
        self._results: dict[int, Result[Value]] = {}
        self._readings: dict[int, list[Dependencies]] = {}
        self._earlier_results = earlier._results if earlier else {}
        self._earlier_readings = earlier._readings if earlier else {}
        # The weights of every result asked for.
        self.asked = 0
        self._weighed = self._weight = 0
        # Whoever wants to know which results a calculation uses puts an empty table here.
        self.used: dict[int, Result[Value]] = {}

    def forget_earlier(self) -> None:
        self._earlier_results, self._earlier_readings = {}, {}

    def recall(self, name: int, work_out: Callable[..., Value], *given: object) -> Result[Value]:
        """`name` is a fingerprint of the task, and of any input that is not in the documents."""
        now, own, earlier = self._documents.fingerprints, self._results, self._earlier_results
        if (readings := self._readings.get(name)) is None:
            readings = self._readings[name] = list(self._earlier_readings.get(name, ()))
        for reading in readings:
            fingerprint = hash((name, reading.of(now)))
            if result := own.get(fingerprint) or earlier.get(fingerprint):
                break
        else:
            touched = self._documents.touched = set()
            value = work_out(*given)
            reading = reading_of(frozenset(touched))
            fingerprint = hash((name, reading.of(now)))
            result = Result(value, reading, fingerprint, OVERHEAD + len(touched))
        if not readings or reading is not readings[0]:
            if reading in readings:
                readings.remove(reading)
            readings[:] = reading, *readings[: READINGS_KEPT - 1]
        self.asked += result.weight
        own[fingerprint] = self.used[fingerprint] = result
        return result

    def take_over(self, results: dict[int, Result[Value]], asked: int) -> None:
        """As if a calculation had asked for them, with that weight in all."""
        self._results |= results
        self.asked += asked

    def weight(self) -> int:
        """Of all the different results."""
        newest = islice(reversed(self._results.values()), len(self._results) - self._weighed)
        self._weight += sum(result.weight for result in newest)
        self._weighed = len(self._results)
        return self._weight
