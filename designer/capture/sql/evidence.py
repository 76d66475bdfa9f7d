"""Whether call counts show that one statement is only ever sent because of others.

Statistics have no order and no timing. All that they can show is that the counts agree.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from itertools import combinations
from typing import TypeVar

Cause = TypeVar("Cause")

# Counts differ by the calls that were under way when the statistics were reset or saved.
_CLOSE = 0.01
# There are many ways to add a few counts up, so a sum must fit better to mean anything.
_CLOSE_SUM = 0.002
# A batch is not sent for an empty result, so it may fall short of its cause.
_SKIPPED = 0.2
_FEWEST_CALLS = 5
_MOST_ADDED = 3
_MOST_CAUSES = 12


def explaining(
    calls: float,
    causes: Sequence[tuple[Cause, float]],
    statement_of: Callable[[Cause], Hashable] = lambda cause: cause,
    *,
    is_batch: bool = False,
) -> list[tuple[Cause, float]]:
    """Of causes with the calls that each would bring, those that make up `calls`, with shares.

    None of them if different statements would explain the calls equally well.
    """
    room = calls / (1 - _SKIPPED) if is_batch else calls * (1 + _CLOSE)
    possible = [one for one in causes if _FEWEST_CALLS <= one[1] <= room]
    possible = sorted(possible, key=lambda one: -one[1])
    for groups, closeness in _trials(possible, is_batch=is_batch):
        gaps = [(abs(sum(n for _, n in group) - calls), group) for group in groups]
        gaps = [
            (gap, group)
            for gap, group in gaps
            if gap <= closeness * calls and (not group[1:] or group[-1][1] > 5 * gap)
        ]
        if not gaps:
            continue
        least = min(gap for gap, _ in gaps)
        best = [group for gap, group in gaps if gap == least]
        if len({frozenset(statement_of(cause) for cause, _ in group) for group in best}) > 1:
            return []
        total = sum(number for _, number in best[0])
        return [(cause, number / total) for cause, number in best[0]]
    return []


def _trials(
    causes: list[tuple[Cause, float]], *, is_batch: bool
) -> Iterator[tuple[list[tuple[tuple[Cause, float], ...]], float]]:
    """The simplest explanations first."""
    alone = list(combinations(causes, 1))
    yield alone, _CLOSE
    for size in range(2, _MOST_ADDED + 1):
        yield list(combinations(causes[:_MOST_CAUSES], size)), _CLOSE_SUM
    together = [tuple(causes)] if causes[1:] else []
    yield together, _CLOSE
    if is_batch:
        yield [*alone, *together], _SKIPPED
