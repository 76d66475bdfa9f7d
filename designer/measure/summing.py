"""Sums up what each layout did as a `Measurement`, with notes on how far it holds."""

from collections.abc import Iterator
from datetime import UTC, datetime
from statistics import fmean
from typing import NamedTuple

from designer.advice import Advice
from designer.advice.rivals import compare
from designer.design.model import Design
from designer.errors import InputError
from designer.layout.steps import Step
from designer.measure.contenders import Contender
from designer.measure.prediction import expected_effort
from designer.measure.replay import Player
from designer.measure.report import Effort, LayoutResult, Measurement, OperationResult, fingerprint
from designer.measure.statistics import percentile, ratio, typical
from designer.samples import Generated
from designer.targets import get_target
from designer.text import byte_size, counted, listed, quoted


class Outcome(NamedTuple):
    contender: Contender
    player: Player
    predicted: Advice
    sizes: tuple[float, float]
    efforts: dict[str, Effort]


class Conditions(NamedTuple):
    """`cache`: its bytes, if the data outgrew it. `pages`: read into it a call, by layout."""

    server: str
    transactions: bool
    seed: int
    clients: int
    rounds: int
    cache: int | None
    pages: dict[Player, float]


def summed_up(
    design: Design, outcomes: list[Outcome], data: Generated, conditions: Conditions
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
        notes=(
            *_method(data, records, conditions),
            *(() if conditions.transactions else _without_transactions(outcomes, played)),
            *_notes(design, data, len(outcomes), played),
        ),
        layouts=tuple(_layout_result(one, baseline, rates, played, conditions) for one in outcomes),
    )


def _method(data: Generated, records: int, conditions: Conditions) -> Iterator[str]:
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


def _without_transactions(outcomes: list[Outcome], played: list[str]) -> Iterator[str]:
    spared = {
        outcome.contender.name: names
        for outcome in outcomes
        if (names := [n for n in played if _commits(outcome.predicted.layout.steps[n])])
    }
    if not spared:
        yield "This server has no transactions, which no layout here needs."
        return
    yield (
        "This server has no transactions, so they were left out. That flatters the writes that "
        "need one, whose predictions still count it. To measure them, start mongod with "
        "--replSet rs0 and run rs.initiate() once."
    )
    for layout, names in spared.items():
        yield f"Without a transaction in {quoted(layout)}: {listed(map(quoted, names[:20]))}."


def _commits(steps: list[Step]) -> bool:
    return any(step.action == "commit" for step in steps)


def _notes(design: Design, data: Generated, layouts: int, played: list[str]) -> Iterator[str]:
    yield from data.notes
    if layouts == 1:
        yield "The rules allow no other layout to compare with."
    similar = [o.name for o in design.operations if any(c.op == "similar" for c in o.where)]
    if similar:
        yield f"Vector searches are left out: {listed(map(quoted, similar[:20]))}."
    if missed := [quoted(o.name) for o in design.operations if o.name not in (*played, *similar)]:
        yield (
            "Left out, since the sample data or some layout refused every call: "
            f"{listed(missed[:20])}."
        )
    if not get_target(design.target).is_measurable:
        yield "These are the design's MongoDB layouts. They say nothing about request units."


def _layout_result(
    outcome: Outcome,
    baseline: Outcome,
    rates: dict[str, float],
    played: list[str],
    conditions: Conditions,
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


def _operation_result(outcome: Outcome, name: str, rate: float) -> OperationResult:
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
