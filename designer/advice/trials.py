"""Prices the other choices for one relationship, the rest of the layout staying as it is."""

from collections import defaultdict
from typing import NamedTuple

from designer.advice.options import Option
from designer.advice.problem import Problem


class Trial(NamedTuple):
    """`changes`: by how much each operation's cost a second would rise. `score` adds the hurdle."""

    option: Option
    obstacle: str | None = None
    change: float = 0
    changes: dict[str, float] = {}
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
        scored.append(trial._replace(score=float("inf") if unsupported else score))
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
