"""What a destination must do.

Each keeps a note of the digest of the documents that it is for. Every later step can be done twice,
so a load may be killed anywhere, and two loads of the same documents may run at once.
"""

import json
from collections import deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from hashlib import sha256
from typing import Literal, Protocol, TypeVar

from designer.errors import InputError
from designer.layout.model import Collection
from designer.moving.load.reconciling import Spot
from designer.moving.load.spool import Encode, Spool

State = Literal["empty", "begun", "finished"]
# Is told how many more documents are there.
Advance = Callable[[int], None]
Item = TypeVar("Item")


class Destination(Protocol):
    # For messages. It holds no password.
    label: str
    encode: Encode | None

    def check(self) -> None:
        """Refuses at once what no load could use, before the source is read. It writes nothing."""

    def claim(self, digest: str) -> State:
        """Notes that it is for these documents, or refuses because it is for others."""

    def fill(self, collection: Collection, spool: Spool, advance: Advance) -> None:
        """Stores those of the documents that are not there yet."""

    def count(self, collection: Collection, spots: Sequence[Spot]) -> list[int]:
        """Of what is stored now."""

    def finish(self) -> list[str]:
        """Adds what must wait until all is counted. Returns notes for the user."""


def with_settings(digest: str, settings: object) -> str:
    """For a server, where the same documents under other validators or indexes are another load."""
    return sha256(json.dumps([digest, settings], default=str).encode()).hexdigest()[:32]


def not_empty(label: str, what: str) -> InputError:
    return InputError(f"Nothing was written, because {label} is not empty: it holds {what}.")


def another_load(label: str) -> InputError:
    return InputError(
        f"Nothing was written, because {label} belongs to another load: the source or the design "
        "is not the same. Load into a new place, or remove this one first."
    )


def in_parallel(
    send: Callable[[Item], int], items: Iterable[Item], workers: int, advance: Advance
) -> None:
    """Takes no more items than it can send at once, so memory stays flat."""
    sending: deque[Future[int]] = deque()
    with ThreadPoolExecutor(workers) as pool:
        for item in items:
            sending.append(pool.submit(send, item))
            if len(sending) > workers:
                advance(sending.popleft().result())
        for future in sending:
            advance(future.result())
