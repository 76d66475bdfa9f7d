"""Whether call counts show that one statement is only ever sent because of others.

Statistics have no order and no timing. All that they can show is that the counts agree.
"""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import combinations
from typing import TypeVar

Cause = TypeVar("Cause")
# Causes, each with the calls that it would bring.
Causes = Sequence[tuple[Cause, float]]

# Counts differ by the calls that were under way when the statistics were reset or saved.
_CLOSE = 0.01
# There are many ways to add a few counts up, so a sum must fit better to mean anything.
_CLOSE_SUM = 0.002
_FEWEST_CALLS = 5
_MOST_ADDED = 3
_MOST_CAUSES = 12


def total(causes: Causes[Cause]) -> float:
    return sum(calls for _, calls in causes)


def shares(causes: Causes[Cause]) -> Causes[Cause]:
    return [(cause, calls / total(causes)) for cause, calls in causes]


def explaining(
    calls: float,
    causes: Causes[Cause],
    statement_of: Callable[[Cause], Hashable] = lambda cause: cause,
) -> Causes[Cause]:
    """The fewest that make up `calls`; none if other statements would do so equally well."""
    for size, groups in enumerate(_groups(causes, calls * (1 + _CLOSE)), 1):
        most = calls * (_CLOSE_SUM if 1 < size <= _MOST_ADDED else _CLOSE)
        gaps = [(abs(total(group) - calls), group) for group in groups]
        # A cause that is as small as the gap explains nothing.
        gaps = [(gap, group) for gap, group in gaps if gap <= min(most, group[-1][1] / 5)]
        if gaps:
            least = min(gap for gap, _ in gaps)
            return _only([group for gap, group in gaps if gap == least], statement_of)
    return []


def between(
    fewest: float, most: float, causes: Causes[Cause], statement_of: Callable[[Cause], Hashable]
) -> Causes[Cause]:
    """The one set of causes whose calls lie in that range, if there is only one."""
    every = (group for groups in _groups(causes, most) for group in groups)
    return _only([group for group in every if fewest <= total(group) <= most], statement_of)


def _only(groups: list[Causes[Cause]], statement_of: Callable[[Cause], Hashable]) -> Causes[Cause]:
    statements = {frozenset(statement_of(cause) for cause, _ in group) for group in groups}
    return groups[0] if len(statements) == 1 else []


def _groups(causes: Causes[Cause], most: float) -> list[Iterable[Causes[Cause]]]:
    """Each alone, then a few at a time, then all. Within a group the largest is first."""
    possible = [one for one in causes if _FEWEST_CALLS <= one[1] <= most]
    possible.sort(key=lambda one: -one[1])
    several = (combinations(possible[:_MOST_CAUSES], size) for size in range(2, _MOST_ADDED + 1))
    return [combinations(possible, 1), *several, [possible] if possible[1:] else []]
