"""Tests whether calls of one kind really follow those of another, or only happen to.

A log has no request ids. But a true follower comes soon after its leader more often than it comes
soon after any other call of that time, and that can be counted: on the leader's session, on its
connection, and on its host.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import cycle, islice
from math import log
from random import Random
from statistics import mean
from typing import NamedTuple

from designer.capture.mongodb.following.calls import HOST, LANES, Call, Event, Timeline
from designer.capture.mongodb.following.ties import Tie
from designer.design.graph import Hop

LONGEST_WAIT_MS = 1_000
NAMED = 0.2  # the vagueness below which equal ids are no accident

_UNTOLD = 0.7  # and that above which the ids tell nothing
_REACHES = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
_TOO_FAR = _REACHES[-1] + 1
_TRIALS, _CONTROLS = 200, 300
_FEWEST_HITS = 3
_NEARBY = 200  # calls, among which the mix of the traffic is taken to be the same
# Log-likelihood ratios. Chance alone reaches 6 in about one test in a thousand.
_CONVINCING, _ENOUGH_IF_LIKELY = 6, 3
_LEAST_LIFT, _NEARLY_ALWAYS = 0.3, 0.88


class _Reading(NamedTuple):
    """How often a fitting call came within `reach` on a kind of lane, and how often by chance."""

    lane: int
    reach: int
    hits: float
    chance: float
    weight: float
    is_steady: bool  # Each has one of its own, and always equally far on.

    @property
    def lift(self) -> float:
        """The share of the leaders that have a true follower there."""
        return (self.hits - self.chance) / (1 - self.chance)


_ALWAYS_SOON = _Reading(HOST, _NEARBY, hits=1, chance=0, weight=0, is_steady=False)


@dataclass(eq=False)
class Proof:
    """A tie that holds. `share`: of its leaders that have such a follower.

    `is_sure`: every leader has one, or every follower a leader. Then a call may be given to any
    leader that still lacks one, since a wrong pick leaves the counts right. Otherwise it must come
    within `reach` on that kind of `lane`.
    `vagueness`: how often two unrelated calls fit, which is near 0 where they name the same ids.
    """

    tie: Tie
    share: float
    lane: int = HOST
    reach: int = 0
    is_sure: bool = False
    claims_all: bool = False
    vagueness: float = 1


class Verdict(NamedTuple):
    """`is_open`: there is no proof, but nor do the calls' ids speak against it."""

    proof: Proof | None = None
    is_open: bool = False


def judge(tie: Tie, onward: Timeline, back: Timeline) -> Verdict:
    """`onward` runs from the leaders to the followers, and `back` the other way."""
    random = Random(0)
    every = [one for one in onward.of_form[tie.leader] if tie.applies_to(one.call)]
    leaders, followers = _some(every), _some(back.of_form[tie.follower])
    if not leaders:
        return Verdict()
    if tie.is_retry and any(one.call.entry.transaction for one in leaders):
        return Verdict(Proof(tie, 1, is_sure=True, claims_all=True))
    vagueness = _vagueness(tie, leaders, followers, random)
    if tie.needs_ids and vagueness > _UNTOLD:
        return Verdict(_by_transaction(tie, leaders, followers))
    ahead = list(_Search(tie, True, vagueness < NAMED).readings(leaders, random))
    behind = list(_Search(tie, False, vagueness < NAMED).readings(followers, random))
    is_likely = tie.is_likely or _counts_agree(tie, every, onward, ahead)
    few = min(len(leaders), len(followers))
    needed = min(_ENOUGH_IF_LIKELY, few * 0.4) if is_likely else _CONVINCING
    least = max(0.03, _LEAST_LIFT * vagueness)
    # Far out, chance gives so many hits that they prove no tie. But misses would show there.
    none_missed = max((1 - one.chance for one in ahead if one.hits == 1), default=0) * len(leaders)
    ahead = [one for one in ahead if one.weight >= needed]
    behind = [one for one in behind if one.weight >= needed]
    share, claim = (max((one.lift for one in found), default=0) for found in (ahead, behind))
    if share < least and claim < 2 * least:
        return Verdict(_by_transaction(tie, leaders, followers), is_open=vagueness > _UNTOLD)
    best = max(ahead or behind, key=lambda one: one.hits - one.chance)
    if vagueness > _UNTOLD and is_refuted(tie, onward, best):
        return Verdict()
    claims_all = claim >= _NEARLY_ALWAYS or (is_likely and claim >= _LEAST_LIFT)
    is_sure = claims_all or share >= (0.5 if is_likely else _NEARLY_ALWAYS)
    is_sure |= share >= least and none_missed * (1 - share) >= 1
    share = max(share, 0.01)
    return Verdict(Proof(tie, share, best.lane, best.reach, is_sure, claims_all, vagueness))


def _some(events: list[Event]) -> list[Event]:
    return events[:: 1 + (len(events) - 1) // _TRIALS] if events else []


def _vagueness(tie: Tie, leaders: list[Event], followers: list[Event], random: Random) -> float:
    verdicts = []
    for _ in range(_TRIALS if tie.shared else 0):
        first, second = random.choice(leaders).call, random.choice(followers).call
        ids = [(first.ids.get(one.leader), second.ids.get(one.follower)) for one in tie.shared]
        if known := [ours.isdisjoint(theirs) for ours, theirs in ids if ours and theirs]:
            verdicts.append(any(known))
    if len(verdicts) < _TRIALS / 2:
        return 1
    # With a handful of calls, many of the pairs that were drawn are true ones.
    true = 1 / len(leaders)
    return max(0, (1 - mean(verdicts) - true) / (1 - true)) if true < 1 else 0


class _Search(NamedTuple):
    """Looks on from a call for another: from leaders to followers, or the other way.

    `is_named`: they name the same ids, so they may have been sent together, without a wait.
    """

    tie: Tie
    is_from_leader: bool
    is_named: bool

    def next_fit(self, anchor: Event | None, kind: int, call: Call) -> tuple[int, Call | None]:
        """The first call after the anchor that fits `call`, and how far on it is."""
        tie = self.tie
        if anchor and (lane := anchor.lanes[kind]):
            first = anchor.places[kind] + 1 if self.is_named else anchor.nexts[kind]
            places = lane.places.get(tie.follower if self.is_from_leader else tie.leader, ())
            for index in range(bisect_left(places, first), len(places)):
                event, distance = lane.events[places[index]], places[index] - anchor.nexts[kind] + 1
                if distance > _REACHES[-1] or event.start - anchor.end > LONGEST_WAIT_MS:
                    break
                pair = (call, event.call) if self.is_from_leader else (event.call, call)
                if event.call is not call and tie.fits(*pair):
                    return max(1, distance), event.call
        return _TOO_FAR, None

    def hits(self, events: list[Event], kind: int) -> list[tuple[int, Call]]:
        """The nearest first. One call answers for few others, or a run of one query followed by a
        run of another would look as if each led to the next."""
        nearest = (self.next_fit(one, kind, one.call) for one in events)
        claims: Counter[Call] = Counter()
        found = []
        for distance, call in sorted(nearest, key=lambda one: one[0]):
            if call is None:
                break
            claims[call] += 1
            room = 1 if self.is_from_leader else self.tie.room(call)
            if claims[call] <= room * (3 if kind == HOST else 1):
                found.append((distance, call))
        return found

    def readings(self, events: list[Event], random: Random) -> Iterator[_Reading]:
        controls: list[tuple[Call, Event | None]] = []
        for kind in LANES:
            if not (found := self.hits(events, kind)):
                continue
            controls = controls or [
                (one.call, _elsewhere(one, random, _REACHES[-1] if self.is_named else 0))
                for one in islice(cycle(events), _CONTROLS)
            ]
            # Only a call that has such a lane shows what chance gives there.
            by_chance = sorted(
                self.next_fit(anchor, kind, call)[0]
                for call, anchor in controls
                if anchor is None or anchor.lanes[kind]
            )
            for reach in _REACHES if by_chance else ():
                within = [call for distance, call in found if distance <= reach]
                hits = len(within) / len(events)
                chance = (bisect_left(by_chance, reach + 1) + 0.5) / (len(by_chance) + 1)
                is_telling = hits == 1 or (chance < 0.85 and len(set(within)) >= _FEWEST_HITS)
                if is_telling and chance < hits:
                    trials = len(events) * len(set(within)) / len(within)
                    weight = _surprise(hits, chance) / (1 / trials + 1 / len(by_chance))
                    is_steady = hits == 1 and found[0][0] == found[-1][0] and trials == len(events)
                    yield _Reading(kind, reach, hits, chance, weight, is_steady)


def _elsewhere(event: Event, random: Random, least: int) -> Event | None:
    """Another call of the same host and time, more than `least` calls away."""
    lane, place = event.lanes[HOST], event.places[HOST]
    assert lane is not None
    before = range(max(0, place - least - _NEARBY), max(0, place - least))
    after = range(place + least + 1, min(len(lane.events), place + least + _NEARBY + 1))
    if not (count := len(before) + len(after)):
        return None
    pick = random.randrange(count)
    return lane.events[before[pick] if pick < len(before) else after[pick - len(before)]]


def _surprise(hits: float, chance: float) -> float:
    """For each trial: the Kullback-Leibler divergence."""
    misses = (1 - hits) * log((1 - hits) / (1 - chance)) if hits < 1 else 0
    return hits * log(hits / chance) + misses


def _counts_agree(tie: Tie, leaders: list[Event], onward: Timeline, ahead: list[_Reading]) -> bool:
    """Two cases in which little can be told from timing: N + 1 that fills the log, and a short
    log in which the follower comes equally soon after each leader and nowhere else."""
    room, count = sum(tie.room(one.call) for one in leaders), len(onward.of_form[tie.follower])
    fills_log = count > 0.6 * len(onward.events) and room >= 3 * len(leaders)
    is_next = any(one.is_steady for one in ahead)
    return (fills_log and 0.7 * count <= room <= 1.05 * count) or (is_next and room == count > 1)


def _by_transaction(tie: Tie, leaders: list[Event], followers: list[Event]) -> Proof | None:
    """However seldom it happens, calls in one transaction belong together."""
    ours = {one.call.entry.transaction for one in leaders} - {""}
    shared = ours.intersection(one.call.entry.transaction for one in followers)
    return Proof(tie, len(shared) / len(leaders), claims_all=True) if shared else None


def is_refuted(tie: Tie, onward: Timeline, best: _Reading = _ALWAYS_SOON) -> bool:
    """The same query must lead to much the same ids each time, unless inserts outpace it.

    A script that makes two unrelated calls in turn passes every test of timing, but not this one.
    """
    leaders = _some([one for one in onward.of_form[tie.leader] if tie.applies_to(one.call)])
    key, entity = tie.follower.key, tie.leader.shape.entity
    inserts = (
        len(e)
        for f, e in onward.of_form.items()
        if (f.shape.kind, f.shape.entity) == ("insert", entity)
    )
    is_list = any(one.call.entry.returned > 1 for one in leaders)
    if tie.role != "along" or key is False or best.lift < _LEAST_LIFT:
        return False
    if is_list and (tie.follower.is_batch or sum(inserts) >= len(onward.of_form[tie.leader]) / 4):
        return False
    random, every = Random(0), onward.of_form[tie.follower]
    latest: dict[int | None, list[Event]] = {}
    same, by_chance = [], []
    for one in leaders:
        start, lane = one.nexts[best.lane], one.lanes[best.lane]
        more = int(min(tie.room(one.call), _REACHES[-1])) - 1
        near = lane.events[start : start + best.reach + more] if lane else []
        near = [event for event in near if event.call.form is tie.follower]
        earlier = latest.get(one.call.given)
        if near and earlier and earlier[-1].rank < near[0].rank:
            same.append(_share_ids(near, earlier, key))
            by_chance.append(_share_ids(near, random.choices(every, k=len(earlier)), key))
        elif earlier:
            continue
        latest[one.call.given] = near
    # Both windows hold the true follower that often. Too few pairs would not show its absence.
    chance = mean(by_chance or [1])
    expected = best.lift**2 * (1 - chance)
    return len(same) * expected**2 >= 4 and mean(same) - chance < 0.3 * expected


def _share_ids(first: list[Event], second: list[Event], key: Hop | None) -> bool:
    known = {one for event in first for one in event.call.ids.get(key, ())}
    return any(not known.isdisjoint(event.call.ids.get(key, ())) for event in second)
