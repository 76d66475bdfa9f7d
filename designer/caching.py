"""Results that last as long as the object that they were worked out from."""

import weakref
from collections.abc import Callable
from functools import wraps
from threading import RLock
from typing import Any, Generic, TypeVar

Subject = TypeVar("Subject")
Value = TypeVar("Value")


def by_identity(work_out: Callable[[Subject], Value]) -> Callable[[Subject], Value]:
    """Hashing an element takes as long as most work on it. The result must not refer to it."""
    known: dict[int, Value] = {}

    @wraps(work_out)
    def recall(subject: Subject) -> Value:
        if (key := id(subject)) not in known:
            known[key] = work_out(subject)
            weakref.finalize(subject, known.pop, key, None).atexit = False
        return known[key]

    return recall


class cached_property(Generic[Value]):
    """Worked out once, however many threads ask.

    The standard one has a single lock for all objects until Python 3.12, so that one large design
    would hold up everyone else's, and none from then on.
    """

    def __init__(self, work_out: Callable[[Any], Value]) -> None:
        self._work_out, self._name = work_out, work_out.__name__

    def __get__(self, subject: object, owner: type | None = None) -> Value:
        if subject is None:
            return self  # type: ignore[return-value]
        kept = vars(subject)
        with kept.setdefault(f"{self._name} lock", RLock()):
            if self._name not in kept:
                kept[self._name] = self._work_out(subject)
        value: Value = kept[self._name]
        return value
