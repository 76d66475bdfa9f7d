"""Finds the leaders of a kind of call by bookkeeping, where many clients blur the timing.

If every such call has a leader, and every leader such a call, then the two keep in step all
through the recording. Unrelated calls drift apart, even where they are equally frequent.
"""

from collections import deque
from collections.abc import Container, Sequence
from itertools import combinations
from math import inf

from designer.capture.mongodb.following.calls import Event, Timeline
from designer.capture.mongodb.following.evidence import is_refuted
from designer.capture.mongodb.following.ties import Tie

_MOST_TIES, _MOST_TOGETHER, _MOST_TRIED = 10, 4, 6
_FEWEST_CALLS = 20
_TOLERANCE = 0.05
_REACHES = (40, 120, 400)
_SHIFTS = (0.25, 0.5, 0.75)


def balancing(ties: Sequence[Tie], proven: Container[Tie], timeline: Timeline) -> Sequence[Tie]:
    """Those of the ties to one follower that account for all its calls together, if any do."""
    form = ties[0].follower
    wanted = [one for one in timeline.of_form[form] if one.call.batch != 0 or not form.is_batch]
    if len(wanted) < _FEWEST_CALLS:
        return ()
    offers = {tie: _offers(tie, timeline) for tie in ties}
    usable = sorted((tie for tie in ties if offers[tie]), key=lambda tie: tie not in proven)
    gaps = {
        group: abs(sum(len(offers[tie]) for tie in group) - len(wanted))
        for size in range(1, _MOST_TOGETHER + 1)
        for group in combinations(usable[:_MOST_TIES], size)
    }
    near = [group for group, gap in gaps.items() if gap <= _TOLERANCE * len(wanted)]
    drifts = {}
    for group in sorted(near, key=lambda group: gaps[group])[:_MOST_TRIED]:
        offered = sorted((one for tie in group for one in offers[tie]), key=lambda one: one.rank)
        measured = [_drift(offered, wanted, reach, timeline) for reach in _REACHES]
        drift, left = map(min, zip(*measured, strict=True))
        # A script that takes turns keeps everything in step. Then the counts must say more.
        is_telling = all(tie.is_likely for tie in group) or len(offered) >= 2 * len(set(offered))
        is_exact = is_telling and left + gaps[group] <= 0.01 * len(wanted)
        if drift <= 1 or (is_exact and not any(is_refuted(tie, timeline) for tie in group)):
            drifts[group] = drift, sum(tie not in proven for tie in group)
    return min(drifts, key=lambda group: drifts[group], default=())


def _offers(tie: Tie, timeline: Timeline) -> list[Event]:
    """Each leader, once for every call that should follow it. None where that is not known."""
    leaders = [one for one in timeline.of_form[tie.leader] if tie.applies_to(one.call)]
    if tie.follower.largest_batch > 1:
        return leaders
    rooms = [tie.room(one.call) for one in leaders]
    if inf in rooms or tie.spread > 1 or sum(rooms) > 2 * len(timeline.events):
        return []
    return [one for one, room in zip(leaders, rooms, strict=True) for _ in range(int(room))]


def _drift(
    offered: list[Event], wanted: list[Event], reach: int, timeline: Timeline
) -> tuple[float, int]:
    """At most 1 if far fewer are left over than with the followers moved to another time.

    Also how many are.
    """
    size = len(timeline.events)

    def marked(events: list[Event], shift: float = 0) -> list[tuple[int, bool]]:
        """Where each stands, and whether it counts: near an end, its partner may be cut off."""
        ranks = [((one.rank + int(shift * size)) % size, one) for one in events]
        edge = reach // 2
        return sorted(
            (n, bool(one.call.entry.weight) and edge < n < size - edge) for n, one in ranks
        )

    leaders = marked(offered)
    by_chance = min(_left_over(leaders, marked(wanted, shift), reach) for shift in _SHIFTS)
    left = _left_over(leaders, marked(wanted), reach)
    return (4 * left + 5) / max(by_chance, 1), left


def _left_over(
    leaders: list[tuple[int, bool]], followers: list[tuple[int, bool]], reach: int
) -> int:
    waiting, left = deque(leaders), 0
    for rank, counts in followers:
        while waiting and waiting[0][0] < rank - reach:
            left += waiting.popleft()[1]
        if waiting and waiting[0][0] < rank:
            waiting.popleft()
        else:
            left += counts
    return left + sum(counts for _, counts in waiting)
