"""Lets long work end early once nobody waits for its result."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

_LOOK_SECONDS = 0.1


class Abandoned(BaseException):
    """Like KeyboardInterrupt, it passes through code that handles faults."""


@dataclass
class _Watch:
    has_gone: Callable[[], bool]
    next_look: float = 0


_watch: ContextVar[_Watch | None] = ContextVar("watch", default=None)


@contextmanager
def when(has_gone: Callable[[], bool]) -> Iterator[None]:
    """Inside, and on this thread, `check` raises once `has_gone` says so."""
    token = _watch.set(_Watch(has_gone))
    try:
        yield
    finally:
        _watch.reset(token)


def check() -> None:
    """Cheap enough for every line of a file. Call it where stopping leaves nothing half done."""
    if (watch := _watch.get()) and (now := time.monotonic()) >= watch.next_look:
        if watch.has_gone():
            raise Abandoned
        watch.next_look = now + _LOOK_SECONDS


def wait(has_come: Callable[[float], bool], seconds: float) -> bool:
    """Waits, with checks, for something like `Event.wait`. False if it did not come in time."""
    deadline = time.monotonic() + seconds
    while (left := deadline - time.monotonic()) > 0:
        if has_come(min(left, _LOOK_SECONDS)):
            return True
        check()
    return False
