"""One measurement, from connecting to the report."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from statistics import fmean
from typing import NamedTuple

from designer import limits
from designer.advice import Advice
from designer.advice.rivals import compare
from designer.design.model import Design
from designer.errors import DesignError, InputError
from designer.measure import cache, scratch
from designer.measure.contenders import Contender, contenders
from designer.measure.prediction import as_loaded, expected_effort
from designer.measure.replay import Player, Traffic, count_effort, play_round
from designer.measure.report import Effort, LayoutResult, Measurement, OperationResult, fingerprint
from designer.measure.statistics import percentile, ratio, typical
from designer.mongo_client import connected
from designer.queries.arguments import Arguments, Call
from designer.queries.signatures import signatures
from designer.samples import Generated, scaled_data
from designer.targets import get_target
from designer.text import byte_size, counted, listed, quoted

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


class _Outcome(NamedTuple):
    contender: Contender
    player: Player
    predicted: Advice
    sizes: tuple[float, float]
    efforts: dict[str, Effort]


class _Conditions(NamedTuple):
    """`cache`: its bytes, if the data outgrew it. `pages`: read into it a call, by layout."""

    server: str
    seed: int
    clients: int
    rounds: int
    cache: int | None
    pages: dict[Player, float]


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
        progress(0, "Making the data")
        if budget.outgrow_cache:
            outgrown = cache.size_to_outgrow(client, even_if_shared=budget.even_if_shared)
            data = cache.data_to_outgrow(outgrown, len(rivals), best, seed)
        else:
            data = budget.data(best, seed)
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
                Player(rival.advice.layout, database),
                scratch.sizes(database, rival.advice),
            )
            efforts = count_effort(player, watching[database.name], traffic, counted_calls, go_on)
            outcomes.append(_Outcome(rival, player, as_loaded(rival.advice, data), sizes, efforts))
        players = [outcome.player for outcome in outcomes]
        if outgrown:
            rounds, pages = _replay_past_cache(players, calls, budget.seconds, progress)
        else:
            rounds, pages = _replay(players, calls, budget.seconds, progress), {}
        progress(1, "Dropping the scratch databases")
    conditions = _Conditions(server, seed, budget.clients, rounds, outgrown, pages)
    return _report(design, outcomes, data, conditions)


class _Calls:
    """The weighted workload: operations get calls by their share of the cost, and at least two."""

    def __init__(self, advice: Advice, data: Generated, seed: int, clients: int) -> None:
        self.advice, self.rng, self.clients = advice, random.Random(seed), clients
        self._arguments, self._signatures = Arguments(data, seed), signatures(data.graph)
        self._writes_left = MOST_DRIFT * sum(len(data.rows(name)) for name in data.graph.entities)

    def of(self, operation: str, count: int) -> list[Call]:
        signature = self._signatures[operation]
        self._writes_left -= count * (signature.operation.kind not in ("read", "update"))
        try:
            return [call for _ in range(count) if (call := self._arguments.pick(signature))]
        except DesignError:  # a unique field has run out of values
            return []

    def round(self) -> list[Call]:
        costs = self.advice.operations.values()
        calls = [
            call
            for one in costs
            for call in self.of(
                one.operation, self.clients * max(2, round(one.share * CALLS_A_ROUND))
            )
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


def _report(
    design: Design, outcomes: list[_Outcome], data: Generated, conditions: _Conditions
) -> Measurement:
    baseline = outcomes[0]
    played = [
        name
        for name, calls in baseline.player.timings.items()
        if calls and name in baseline.efforts
    ]
    rates = {o.name: o.per_second if o.name in played else 0 for o in design.operations}
    if not any(rates.values()):
        raise InputError("No operation could be run on the sample data under every layout.")
    records = sum(len(data.rows(entity.name)) for entity in design.entities)
    return Measurement(
        design=design.name,
        fingerprint=fingerprint(design),
        measured_at=datetime.now(UTC).replace(microsecond=0),
        server=conditions.server,
        records=records,
        rounds=conditions.rounds,
        seed=conditions.seed,
        clients=conditions.clients,
        cache_bytes=conditions.cache,
        notes=(*_method(data, records, conditions), *_notes(design, data, len(outcomes), played)),
        layouts=tuple(_layout_result(one, baseline, rates, played, conditions) for one in outcomes),
    )


def _method(data: Generated, records: int, conditions: _Conditions) -> Iterator[str]:
    held = f"Each layout held the same {counted(records, 'record')} ({byte_size(data.size)})"
    if conditions.cache is None:
        yield (
            f"{held}. Data that fits in memory flatters large documents and scattered reads: at "
            "full size they also wait for the disk."
        )
    else:
        yield (
            f"{held}, and they shared a cache of {byte_size(conditions.cache)}. The operating "
            "system may still have had the files in memory, which spares the wait for a disk. "
            "The predictions for this data count no cache misses."
        )
    if conditions.clients == 1:
        yield "One client made one call at a time, so contention between writers is not measured."
    else:
        yield (
            f"{conditions.clients} clients made their calls at once, as threads of one process, "
            "so times include waiting for it. Writers meet more often than among more records."
        )


def _notes(design: Design, data: Generated, layouts: int, played: list[str]) -> Iterator[str]:
    yield from data.notes
    if layouts == 1:
        yield "The rules allow no other layout to compare with."
    if missed := [quoted(o.name) for o in design.operations if o.name not in played]:
        yield (
            "Left out, since the sample data or some layout refused every call: "
            f"{listed(missed[:20])}."
        )
    if not get_target(design.target).is_measurable:
        yield "These are the design's MongoDB layouts. They say nothing about request units."


def _layout_result(
    outcome: _Outcome,
    baseline: _Outcome,
    rates: dict[str, float],
    played: list[str],
    conditions: _Conditions,
) -> LayoutResult:
    def relative(own: Advice, other: Advice) -> float:
        cost, base = (
            sum(rates[name] * one.operations[name].cost for name in played) for one in (own, other)
        )
        return round(cost / base, 4) or 1e-4

    advice, collections = outcome.contender.advice, outcome.predicted.layout.collections
    # Conflicts and cache misses slow a few calls a lot, which the typical call would hide.
    average = fmean if conditions.clients > 1 or conditions.cache else typical
    turns = conditions.rounds if conditions.clients > 1 else None
    measured = ratio(outcome.player.timings, baseline.player.timings, rates, average, turns)
    pages = conditions.pages.get(outcome.player)
    return LayoutResult(
        name=outcome.contender.name,
        recommended=outcome is baseline,
        predicted=relative(outcome.predicted, baseline.predicted),
        predicted_at_full_size=relative(advice, baseline.contender.advice),
        measured=round(measured.value, 4),
        low=round(measured.low, 4),
        high=round(measured.high, 4),
        within_noise=outcome is not baseline and measured.within_noise,
        differences=compare("", advice, baseline.contender.advice).differences,
        data_bytes=outcome.sizes[0],
        index_bytes=outcome.sizes[1],
        predicted_data_bytes=round(sum(collection.size for collection in collections)),
        predicted_index_bytes=round(sum(collection.index_size for collection in collections)),
        operations=tuple(_operation_result(outcome, name, rates[name]) for name in played),
        pages_missed=None if pages is None else round(pages, 3),
    )


def _operation_result(outcome: _Outcome, name: str, rate: float) -> OperationResult:
    calls = [1000 * seconds for seconds in outcome.player.timings[name]]
    return OperationResult(
        name=name,
        per_second=rate,
        calls=len(calls),
        median_ms=round(percentile(calls, 0.5), 3),
        p95_ms=round(percentile(calls, 0.95), 3),
        spread_ms=round(percentile(calls, 0.75) - percentile(calls, 0.25), 3),
        effort=outcome.efforts[name],
        predicted_cost=round(outcome.predicted.operations[name].cost, 3),
        predicted_effort=expected_effort(outcome.predicted, name),
    )
