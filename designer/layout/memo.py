"""Results filed under a fingerprint of all that they read from the documents.

So one that is asked for again, in this revision or the next, is worked out only if that changed.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache
from operator import itemgetter
from typing import Generic, TypeVar

from designer.layout.documents import Documents

Value = TypeVar("Value")

READINGS_KEPT = 24


@dataclass(slots=True, eq=False)
class Reading:
    """The keys that a calculation read. `of` takes their fingerprints, in a fixed order."""

    keys: frozenset[str]
    of: Callable[[Mapping[str, int]], object]


@lru_cache(maxsize=20_000)
def reading_of(keys: frozenset[str]) -> Reading:
    return Reading(keys, itemgetter(*sorted(keys)) if keys else lambda _: None)


@dataclass(slots=True, eq=False)
class Result(Generic[Value]):
    value: Value
    reading: Reading
    fingerprint: int


class Memo(Generic[Value]):
    """Keeps of an `earlier` memo only what is asked for, so that it does not grow with history."""

    def __init__(self, documents: Documents, earlier: "Memo[Value] | None") -> None:
        self._documents = documents
        self._results: dict[int, Result[Value]] = {}
        self._readings: dict[int, tuple[Reading, ...]] = {}
        self._earlier_results = earlier._results if earlier else {}
        self._earlier_readings = earlier._readings if earlier else {}
        # The keys that the different results so far read, added up.
        self.keys_read = 0

    def __len__(self) -> int:
        return len(self._results)

    def forget_earlier(self) -> None:
        self._earlier_results, self._earlier_readings = {}, {}

    def recall(self, name: int, work_out: Callable[..., Value], *given: object) -> Result[Value]:
        """`name` is a fingerprint of the task, and of any input that is not in the documents."""
        now = self._documents.fingerprints
        if (readings := self._readings.get(name)) is None:
            readings = self._readings[name] = self._earlier_readings.get(name, ())
        for reading in readings:
            fingerprint = hash((name, reading.of(now)))
            if result := self._results.get(fingerprint):
                return result
            if result := self._earlier_results.get(fingerprint):
                break
        else:
            touched = self._documents.touched = set()
            value = work_out(*given)
            reading = reading_of(frozenset(touched))
            result = Result(value, reading, hash((name, reading.of(now))))
            if reading not in readings:
                self._readings[name] = (reading, *readings[: READINGS_KEPT - 1])
            if known := self._results.get(result.fingerprint):
                return known
        self._results[result.fingerprint] = result
        self.keys_read += len(result.reading.keys)
        return result

    def new_among(self, results: Iterable[Result[Value]]) -> list[Result[Value]]:
        return [result for result in results if result.fingerprint not in self._results]

    def take_over(self, new: list[Result[Value]]) -> None:
        """As if each had been recalled."""
        self._results.update({result.fingerprint: result for result in new})
        self.keys_read += sum(len(result.reading.keys) for result in new)
