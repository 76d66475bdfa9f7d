"""Makes the same calls under every layout: timed, or with the server's effort counted."""

import gc
import random
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import bson
from pymongo import monitoring
from pymongo.errors import BulkWriteError, DuplicateKeyError, OperationFailure

from designer.layout.model import Layout
from designer.measure.report import Effort
from designer.measure.scratch import Scratch
from designer.queries.arguments import Call, Wire
from designer.targets.mongodb.queries import load

# What a generated function raises when a pin, or the data as earlier calls left it, refuses a call.
REFUSALS = (DuplicateKeyError, BulkWriteError, LookupError, ValueError, NotImplementedError)


class Player:
    """One layout's functions, on its own database."""

    def __init__(self, layout: Layout, database: Scratch, *, transactions: bool = True) -> None:
        self.database = database
        self.timings: dict[str, list[float]] = {name: [] for name in layout.steps}
        self.calls_made = 0
        self._functions = load(layout, transactions=transactions)
        self._wire = Wire(layout.graph, layout.target)

    def forget(self) -> None:
        self.calls_made = 0
        for calls in self.timings.values():
            calls.clear()

    def play(self, call: Call, database: Scratch | None = None) -> float | None:
        """The seconds that it took; None if it was refused."""
        function, arguments = (
            self._functions[call.signature.operation.name],
            self._wire(call.arguments),
        )
        database = self.database if database is None else database
        started = time.perf_counter()
        try:
            function(database, *arguments)
        except REFUSALS:
            return None
        return time.perf_counter() - started


def play_round(
    players: Sequence[Player],
    calls: Sequence[Call],
    clients: int,
    rng: random.Random,
    go_on: Callable[[], None],
) -> None:
    """The layouts take turns, in a new order each time, so that noise hits them alike.

    For one client a turn is one call. Several clients share all the calls, and make them at once.
    """
    collecting = gc.isenabled()
    gc.disable()
    try:
        for turn in [calls] if clients > 1 else [[call] for call in calls]:
            order, seconds = rng.sample(players, len(players)), []
            for player in order:
                go_on()
                seconds.append(_play_at_once(player, turn, clients))
                player.calls_made += len(turn)
            for call, *taken in zip(turn, *seconds, strict=True):
                for player, one in zip(order, taken, strict=True) if None not in taken else ():
                    player.timings[call.signature.operation.name].append(one)
    finally:
        if collecting:
            gc.enable()


def _play_at_once(player: Player, calls: Sequence[Call], clients: int) -> list[float | None]:
    if clients == 1:
        return [player.play(call) for call in calls]
    # Leaving the block waits for every call, so none can re-create a dropped database.
    with ThreadPoolExecutor(clients) as pool:
        return list(pool.map(player.play, calls))


class Traffic(monitoring.CommandListener):
    """Counts a client's requests, and the bytes of the documents that come back."""

    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()

    def started(self, event: monitoring.CommandStartedEvent) -> None:
        self.counts["requests"] += 1

    def succeeded(self, event: monitoring.CommandSucceededEvent) -> None:
        cursor = event.reply.get("cursor", {})
        found = cursor.get("firstBatch") or cursor.get("nextBatch") or [event.reply.get("value")]
        options: Any = bson.CodecOptions(uuid_representation=bson.binary.STANDARD)
        self.counts["bytes"] += sum(
            len(bson.encode(one, codec_options=options)) for one in found if one
        )

    def failed(self, event: monitoring.CommandFailedEvent) -> None:
        pass


def count_effort(
    player: Player,
    watched: Scratch,
    traffic: Traffic,
    calls: dict[str, list[Call]],
    go_on: Callable[[], None],
) -> dict[str, Effort]:
    """Untimed, since profiling is slow. `watched` is the player's database, heard by `traffic`."""
    profiling, since = False, datetime.fromtimestamp(0, UTC)
    # Hosted servers may refuse the profiler; then only requests and bytes are known.
    with suppress(OperationFailure):
        profiling = bool(player.database.command("profile", 2))
    efforts = {}
    for name, batch in calls.items():
        go_on()
        traffic.counts.clear()
        for call in batch:
            player.play(call, watched)
        examined: list[float | None] = [None, None]
        if profiling:
            own = {"ts": {"$gt": since}, "ns": {"$ne": f"{watched.name}.system.profile"}}
            wanted = ["ts", "docsExamined", "keysExamined"]
            entries = list(player.database["system.profile"].find(own, wanted))
            since = max((entry["ts"] for entry in entries), default=since)
            examined = [
                sum(entry.get(key, 0) for entry in entries) / len(batch) for key in wanted[1:]
            ]
            time.sleep(0.002)  # the profiler's clock counts milliseconds
        efforts[name] = Effort(
            requests=traffic.counts["requests"] / len(batch),
            documents=examined[0],
            keys=examined[1],
            bytes=traffic.counts["bytes"] / len(batch),
        )
    if profiling:
        player.database.command("profile", 0)
    return efforts
