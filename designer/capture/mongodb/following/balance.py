"""Finds the leaders of a kind of call by bookkeeping, where many clients blur the timing.

If every such call has a leader, and every leader such a call, their running counts keep in step,
but for the requests under way. Unrelated calls drift apart like a random walk, even where they are
equally frequent in the end.
"""

from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, combinations
from math import inf, sqrt
from typing import NamedTuple

from designer.capture.mongodb.following.calls import Event, Timeline
from designer.capture.mongodb.following.evidence import Proof, is_refuted
from designer.capture.mongodb.following.ties import Tie

_FEW_TIES, _MOST_TIES, _MOST_CHANGES, _MOST_TRIED = 10, 25, 3, 30
_FEWEST_CALLS = 20
_CHECKPOINTS = 200
# Of a random walk's standard deviation at its end. Chance keeps about one in a thousand so close.
_IN_STEP = 0.55
_STEADY = (0.12, 0.88)


class _Counts(NamedTuple):
    """Up to each checkpoint. `variance`: what these calls add to a random walk."""

    running: list[float]
    variance: float


def balancing(
    ties: Sequence[Tie], proven: Mapping[Tie, Proof], timeline: Timeline
) -> Sequence[Tie]:
    """Those of the ties to one follower that account for all its calls together, if any do."""
    form = ties[0].follower
    asking = [one for one in timeline.of_form[form] if one.call.batch != 0 or not form.is_batch]
    if len(asking) < _FEWEST_CALLS:
        return ()
    wanted = _counts(((one, 1) for one in asking), timeline)
    offers = {tie: _offered(tie, timeline) for tie in sorted(ties, key=lambda t: t not in proven)}
    usable = [tie for tie in offers if 0 < offers[tie].variance < inf][:_MOST_TIES]
    # An empty list sends no call, so its counts need not keep step, where others' may by chance.
    lists = [tie for tie in usable if tie.is_in_lists and tie in proven and proven[tie].claims_all]
    if sum(offers[tie].running[-1] for tie in lists) >= len(asking):
        usable = [tie for tie in usable if tie in proven]

    # Without the start and the end, where the requests under way mount up and drain away.
    first, last = (bisect_left(wanted.running, share * len(asking)) for share in _STEADY)
    steady = slice(first, last + 1)

    def gap(group: Sequence[Tie]) -> float:
        return abs(sum(offers[tie].running[-1] for tie in group) - len(asking))

    def drift(group: Sequence[Tie]) -> float:
        offered = map(sum, zip(*(offers[tie].running for tie in group), strict=True))
        ahead = [one - other for one, other in zip(offered, wanted.running, strict=True)]
        return max(max(ahead[steady]) - min(ahead[steady]), gap(group), -max(ahead[steady]))

    def doubt(group: Sequence[Tie]) -> tuple[float, float, int]:
        """Of two ways from one leader, whose counts are the same: the better proven, or shorter."""
        shown = sum(round(proven[tie].share, 1) for tie in group if tie in proven) / len(group)
        return drift(group) + gap(group), -shown, sum(len(tie.at) for tie in group)

    # The proven ones, with some taken out or put in: any number, if there are few in all.
    sizes = range(1 + (len(usable) if len(usable) <= _FEW_TIES else _MOST_CHANGES))
    changes = (changed for size in sizes for changed in combinations(usable, size))
    groups = filter(None, ([t for t in usable if (t in proven) != (t in one)] for one in changes))
    for group in sorted(sorted(groups, key=gap)[:_MOST_TRIED], key=doubt):
        variance = sum(offers[tie].variance for tie in group)
        most = _IN_STEP * sqrt(wanted.variance + variance)
        # That N + 1 comes out exactly is no accident, even where the counts keep step loosely.
        is_exact = variance >= 2 * len(asking) and gap(group) <= 0.01 * len(asking)
        if drift(group) > most * (2 if is_exact else 1):
            continue
        # A script that takes turns keeps everything in step.
        if not any(is_refuted(tie, timeline) for tie in group if tie not in proven):
            rare = (tie for tie in offers if tie in proven and offers[tie].running[-1] <= most)
            return list(dict.fromkeys((*group, *rare)))
    return ()


def _offered(tie: Tie, timeline: Timeline) -> _Counts:
    """How many calls should follow. Infinitely many stand for a number that is not known."""

    def calls(leader: Event) -> float:
        if tie.follower.largest_batch > 1 or (tie.follower.is_batch and tie.holds_ids):
            return 1
        return inf if tie.spread > 1 else tie.room(leader.call)

    leaders = (one for one in timeline.of_form[tie.leader] if tie.applies_to(one.call))
    return _counts(((one, calls(one)) for one in leaders), timeline)


def _counts(amounts: Iterable[tuple[Event, float]], timeline: Timeline) -> _Counts:
    between, variance = [0.0] * _CHECKPOINTS, 0.0
    for event, amount in amounts:
        between[event.rank * _CHECKPOINTS // len(timeline.events)] += amount
        variance += amount**2
    return _Counts(list(accumulate(between)), variance)
