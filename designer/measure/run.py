"""One measurement, from connecting to the report."""

import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import NamedTuple

from designer import limits
from designer.advice import Advice
from designer.advice.rivals import compare
from designer.design.model import Design
from designer.errors import DesignError, InputError
from designer.measure import scratch
from designer.measure.contenders import Contender, contenders
from designer.measure.prediction import as_loaded, expected_effort
from designer.measure.replay import Player, Traffic, count_effort, play_round
from designer.measure.report import Effort, LayoutResult, Measurement, OperationResult, fingerprint
from designer.measure.statistics import percentile, ratio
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


@dataclass(frozen=True)
class Budget:
    """For each layout: about so many records and bytes. For all together: seconds of replay."""

    records: int = 6000
    megabytes: float = 15
    seconds: float = 12

    def __post_init__(self) -> None:
        if not 10 <= self.records <= limits.MEASURED_RECORDS:
            raise InputError(f"The records must number from 10 to {limits.MEASURED_RECORDS:,}.")
        if not 0 <= self.seconds <= limits.MEASURED_SECONDS:
            raise InputError(f"The seconds must be from 0 to {limits.MEASURED_SECONDS:,}.")
        if not 0 < self.megabytes < float("inf"):
            raise InputError("The megabytes must be above 0.")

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
    progress(0, "Making the data")
    rivals = rivals or contenders(design)
    best = rivals[0].advice
    data = budget.data(best, seed)
    calls, traffic = _Calls(best, data, seed), Traffic()
    options = {"tz_aware": True, "uuidRepresentation": "standard"}
    progress(0, "Connecting")
    with (
        connected(uri, "Cannot measure on MongoDB", **options) as client,
        connected(
            uri, "Cannot measure on MongoDB", event_listeners=[traffic], **options
        ) as watching,
        scratch.scratch_databases(client, len(rivals)) as databases,
    ):
        version = client.server_info()["version"]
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
        rounds = _replay([outcome.player for outcome in outcomes], calls, budget.seconds, progress)
        progress(1, "Dropping the scratch databases")
    return _report(design, outcomes, data, f"MongoDB {version}", rounds, seed)


class _Calls:
    """The weighted workload: operations get calls by their share of the cost, and at least two."""

    def __init__(self, advice: Advice, data: Generated, seed: int) -> None:
        self.advice, self.rng = advice, random.Random(seed)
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
            for call in self.of(one.operation, max(2, round(one.share * CALLS_A_ROUND)))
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
        play_round(players, calls.round(), calls.rng, go_on)
        rounds += 1
    return rounds


def _report(
    design: Design, outcomes: list[_Outcome], data: Generated, server: str, rounds: int, seed: int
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
        server=server,
        records=records,
        rounds=rounds,
        seed=seed,
        notes=tuple(_notes(design, data, records, len(outcomes), played)),
        layouts=tuple(_layout_result(outcome, baseline, rates, played) for outcome in outcomes),
    )


def _notes(
    design: Design, data: Generated, records: int, layouts: int, played: list[str]
) -> Iterator[str]:
    yield (
        f"Each layout held the same {counted(records, 'record')} "
        f"({byte_size(data.size)}). Data that "
        "fits in memory flatters large documents and scattered reads: at full size they also wait "
        "for the disk."
    )
    yield "One client made one call at a time, so contention between writers is not measured."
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
    outcome: _Outcome, baseline: _Outcome, rates: dict[str, float], played: list[str]
) -> LayoutResult:
    def relative(own: Advice, other: Advice) -> float:
        cost, base = (
            sum(rates[name] * one.operations[name].cost for name in played) for one in (own, other)
        )
        return round(cost / base, 4) or 1e-4

    advice, collections = outcome.contender.advice, outcome.predicted.layout.collections
    measured = ratio(outcome.player.timings, baseline.player.timings, rates)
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
