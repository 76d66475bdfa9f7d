"""Results that last as long as the immutable object that they were worked out from."""

import weakref
from collections.abc import Callable
from functools import wraps
from typing import TypeVar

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
