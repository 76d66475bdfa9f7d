"""Prices the other choices for one relationship, the rest of the layout staying as it is."""

from collections import defaultdict
from collections.abc import Iterator
from math import log
from typing import NamedTuple

from designer.advice.model import Flip
from designer.advice.options import Option
from designer.advice.problem import Problem
from designer.advice.wording import label
from designer.text import figure, quoted


class Trial(NamedTuple):
    """`changes`: by how much each operation's cost a second would rise. `margin`: see Problem."""

    option: Option
    obstacle: str | None = None
    change: float = 0
    changes: dict[str, float] = {}
    margin: float = 0
    score: float = 0


def trials(problem: Problem, name: str) -> list[Trial]:
    """One for each option that the rules allow, whether or not the relationship is pinned."""
    tried = [try_option(problem, name, option) for option in problem.menus[name].allowed]
    default = problem.defaults[name]
    if problem.menus[name].pinned or name in problem.locked:
        default = next((trial.option for trial in tried if not trial.obstacle), tried[0].option)
    crossed = name in problem.catalog.demand.crossing
    scored = []
    for trial in tried:
        margin = problem.margin(name, trial.option, default)
        stake = problem.stakes[name]
        score = trial.change + margin * stake if stake else margin
        unsupported = not crossed and trial.option.weight > default.weight
        unsupported |= trial.option.choice in problem.unproven.get(name, ())
        unsupported |= trial.option.choice in problem.guessed.get(name, ())
        scored.append(trial._replace(margin=margin, score=float("inf") if unsupported else score))
    return scored


def try_option(problem: Problem, name: str, option: Option) -> Trial:
    if conflict := problem.conflict(name, option.choice):
        return Trial(option, conflict)
    ledger, in_use = problem.ledger, problem.documents.choices[name]

    def too_large() -> str | None:
        return None if option.choice == in_use else problem.overflow(name, even_if_fixed=True)

    if not problem.is_priced(name):
        try:
            problem.documents.choose(name, option.choice)
            return Trial(option, too_large())
        finally:
            problem.documents.choose(name, in_use)
    with ledger.trial():
        receipt = ledger.choose(name, option.choice)
        changes: dict[str, float] = defaultdict(float)
        for number, before in receipt.costs.items():
            if operation := ledger.lines[number].operation:
                changes[operation.name] += ledger.costs[number] - before
        return Trial(option, too_large(), ledger.change(receipt), dict(changes))


def flips(
    problem: Problem, name: str, current: Trial, rivals: list[Trial], rates: dict[str, float]
) -> list[Flip]:
    """The nearest rise, and the nearest fall, of one rate that would change the answer."""
    found = sorted(
        _crossings(problem, name, current, rivals, rates),
        key=lambda flip: abs(log(flip.per_second / rates[flip.operation])),
    )
    nearest = {flip.per_second > rates[flip.operation]: flip for flip in reversed(found)}
    return [nearest[rising] for rising in (True, False) if rising in nearest]


def _crossings(
    problem: Problem, name: str, current: Trial, rivals: list[Trial], rates: dict[str, float]
) -> Iterator[Flip]:
    """Cost and hurdle are both linear in a rate, so each crossing is one division."""
    link = problem.graph.relationships[name]
    staked = problem.staked(link)
    for rival in rivals:
        gap = rival.score - current.score
        for operation, change in rival.changes.items():
            hurdle = (
                (rival.margin - current.margin)
                * problem.baseline[operation]
                * (operation in staked)
            )
            rate = rates[operation]
            if not 0 < gap < float("inf") or not rate or abs(change + hurdle) < gap * 1e-6:
                continue
            crossing = rate * (1 - gap / (change + hurdle))
            if crossing > 0:
                moves = "rises above" if crossing > rate else "falls below"
                sentence = (
                    f"Changes to {quoted(label(link, rival.option.choice))} if {quoted(operation)} "
                    f"{moves} {figure(crossing)}/s."
                )
                yield Flip(operation, crossing, rival.option.choice, sentence)
