"""Lets Ctrl-C take effect between requests: one cut off could re-create a dropped database."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

_SIGNALS = [
    getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)
]


@contextmanager
def deferred_signals() -> Iterator[list[int]]:
    """A list that fills with the requests to stop, which do nothing else inside the block."""
    received: list[int] = []
    before = [signal.signal(one, lambda number, _: received.append(number)) for one in _SIGNALS]
    try:
        yield received
    finally:
        for one, handler in zip(_SIGNALS, before, strict=True):
            signal.signal(one, handler)
