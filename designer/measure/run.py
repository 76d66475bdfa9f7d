"""One measurement, from connecting to the report."""

import random
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from math import ceil

from designer import limits
from designer.advice import Advice
from designer.design.model import Design
from designer.errors import DesignError, InputError
from designer.measure import cache, scratch, series
from designer.measure.contenders import Contender, contenders
from designer.measure.prediction import as_loaded
from designer.measure.replay import Player, Traffic, count_effort, play_round
from designer.measure.report import Measurement
from designer.measure.summing import Conditions, Outcome, summed_up
from designer.mongo_client import connected
from designer.queries.arguments import Arguments, Call
from designer.queries.signatures import signatures
from designer.samples import Generated, scaled_data
from designer.text import quoted

FEWEST_ROUNDS = 5
CALLS_A_ROUND = 20
COUNTED_CALLS = 3
# Writes stop the run early rather than change the data by more than this share of its records.
MOST_DRIFT = 0.1
# How much of the progress bar loading takes; replaying takes the rest.
LOADING_SHARE = 0.45
# Past the cache, untimed calls come first, for this share of the seconds.
WARMING_SHARE = 0.25


@dataclass(frozen=True)
class Budget:
    """For each layout: about so many records and bytes. For all together: seconds of replay.

    `outgrow_cache`: the server's cache decides the amount of data instead.
    """

    records: int = 6000
    megabytes: float = 15
    seconds: float = 12
    clients: int = 1
    outgrow_cache: bool = False
    even_if_shared: bool = False

    def __post_init__(self) -> None:
        if not 10 <= self.records <= limits.MEASURED_RECORDS:
            raise InputError(f"The records must number from 10 to {limits.MEASURED_RECORDS:,}.")
        if not 0 <= self.seconds <= limits.MEASURED_SECONDS:
            raise InputError(f"The seconds must be from 0 to {limits.MEASURED_SECONDS:,}.")
        if not 0 < self.megabytes < float("inf"):
            raise InputError("The megabytes must be above 0.")
        if not 1 <= self.clients <= limits.MEASURED_CLIENTS:
            raise InputError(f"The clients must number from 1 to {limits.MEASURED_CLIENTS}.")

    def data(self, recommended: Advice, seed: int) -> Generated:
        size, layout = self.megabytes * 1e6, recommended.layout
        return scaled_data(layout.design, seed, records=self.records, size=size, layout=layout)


# Told the share done and what is happening, between requests. It may raise to stop the run.
Progress = Callable[[float, str], None]


def measure(
    design: Design,
    uri: str,
    budget: Budget = Budget(),
    *,
    rivals: Sequence[Contender] = (),
    seed: int = 1,
    progress: Progress = lambda share, text: None,
) -> Measurement:
    if not any(operation.per_second for operation in design.operations):
        raise InputError(
            "The design has no workload to measure. Add operations, or a starter workload."
        )
    progress(0, "Connecting")
    rivals = rivals or contenders(design)
    best, traffic = rivals[0].advice, Traffic()
    options = {"tz_aware": True, "uuidRepresentation": "standard"}
    with (
        connected(uri, "Cannot measure on MongoDB", **options) as client,
        connected(
            uri, "Cannot measure on MongoDB", event_listeners=[traffic], **options
        ) as watching,
        scratch.scratch_databases(client, len(rivals)) as databases,
    ):
        server, outgrown = f"MongoDB {client.server_info()['version']}", None
        transactions = scratch.has_transactions(client)
        progress(0, "Making the data")
        if budget.outgrow_cache:
            outgrown = cache.size_to_outgrow(client, even_if_shared=budget.even_if_shared)
            data = cache.data_to_outgrow(outgrown, len(rivals), best, seed)
        else:
            data = budget.data(best, seed)
        series.date_in_order(data, (rival.advice.layout for rival in rivals))
        calls = _Calls(best, data, seed, budget.clients)
        counted_calls = {
            name: batch for name in best.operations if (batch := calls.of(name, COUNTED_CALLS))
        }
        if not counted_calls:
            raise InputError("The sample data has nothing to call any operation with.")
        outcomes = []
        for position, (rival, database) in enumerate(zip(rivals, databases, strict=True)):

            def go_on(position: int = position, name: str = rival.name) -> None:
                progress(LOADING_SHARE * position / len(rivals), f"Loading {quoted(name)}")

            scratch.load(database, rival.advice, data, go_on)
            player, sizes = (
                Player(rival.advice.layout, database, transactions=transactions),
                scratch.sizes(database, rival.advice),
            )
            efforts = count_effort(player, watching[database.name], traffic, counted_calls, go_on)
            outcomes.append(Outcome(rival, player, as_loaded(rival.advice, data), sizes, efforts))
        players = [outcome.player for outcome in outcomes]
        if outgrown:
            rounds, pages = _replay_past_cache(players, calls, budget.seconds, progress)
        else:
            rounds, pages = _replay(players, calls, budget.seconds, progress), {}
        progress(1, "Dropping the scratch databases")
    conditions = Conditions(server, transactions, seed, budget.clients, rounds, outgrown, pages)
    return summed_up(design, outcomes, data, conditions)


class _Calls:
    """The weighted workload: operations get calls by their share of the cost, and at least two."""

    def __init__(self, advice: Advice, data: Generated, seed: int, clients: int) -> None:
        self.advice, self.rng, self.clients = advice, random.Random(seed), clients
        self._arguments, self._signatures = Arguments(data, seed), signatures(data.graph)
        self._writes_left = MOST_DRIFT * sum(len(data.rows(name)) for name in data.graph.entities)

    def of(self, operation: str, count: int) -> list[Call]:
        signature = self._signatures[operation]
        # Its index would need a search service, and is built some time after the documents come.
        if any(test.op == "similar" for test in signature.tests):
            return []
        self._writes_left -= count * (
            signature.operation.kind not in ("read", "aggregate", "update")
        )
        try:
            return [call for _ in range(count) if (call := self._arguments.pick(signature))]
        except DesignError:  # a unique field has run out of values
            return []

    def round(self) -> list[Call]:
        costs, scale = self.advice.operations.values(), ceil(self.clients / 2)
        calls = [
            call
            for one in costs
            for call in self.of(one.operation, scale * max(2, round(one.share * CALLS_A_ROUND)))
        ]
        self.rng.shuffle(calls)
        return calls

    @property
    def drifted(self) -> bool:
        return self._writes_left <= 0


def _replay(players: Sequence[Player], calls: _Calls, seconds: float, progress: Progress) -> int:
    started, rounds = time.monotonic(), 0

    def done() -> float:
        by_time = (time.monotonic() - started) / seconds if seconds else 1
        return min(by_time, (rounds + 1) / FEWEST_ROUNDS, 1)

    def go_on() -> None:
        progress(
            LOADING_SHARE + (1 - LOADING_SHARE) * done(),
            f"Replaying the workload, round {rounds + 1}",
        )

    while rounds < FEWEST_ROUNDS or (done() < 1 and not calls.drifted):
        play_round(players, calls.round(), calls.clients, calls.rng, go_on)
        rounds += 1
    return rounds


def _replay_past_cache(
    players: Sequence[Player], calls: _Calls, seconds: float, progress: Progress
) -> tuple[int, dict[Player, float]]:
    """The rounds, and the pages that each layout missed for each call."""

    def go_on() -> None:
        progress(LOADING_SHARE, "Giving every layout its share of the cache")

    cache.stir([player.database for player in players], go_on)
    # What every call needs, such as the top of an index, comes back before the timing starts.
    _replay(players, calls, seconds * WARMING_SHARE, lambda share, text: go_on())
    before = {player: cache.pages_read(player.database) for player in players}
    for player in players:
        player.forget()
    rounds = _replay(players, calls, seconds, progress)
    return rounds, {
        player: (cache.pages_read(player.database) - pages) / max(player.calls_made, 1)
        for player, pages in before.items()
    }
