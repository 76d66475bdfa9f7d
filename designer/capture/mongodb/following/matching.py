"""Gives each call the leader that it follows, once it is known which ties hold."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import dataclass
from math import inf

from designer import stopping
from designer.capture.mongodb.following.balance import balancing
from designer.capture.mongodb.following.calls import HOST, LANES, Call, Event, Timeline
from designer.capture.mongodb.following.evidence import LONGEST_WAIT_MS, NAMED, Proof, judge
from designer.capture.mongodb.following.ties import Form, Tie, possible_ties
from designer.capture.mongodb.translating.places import Places

_FARTHEST = 400  # calls of the same host
_DEEPEST = 6
_ROUNDS = 3
# What it says for a leader that its request also made the call just before, by the kind of lane.
_AFFINITY = (4, 2, 1)


@dataclass(slots=True, eq=False)
class _Opening:
    """A leader's room for followers across one hop. `latest`: the last call that came of it."""

    leader: Event
    latest: Event
    room: float
    is_used: bool = False


def match(places: Places, calls: Sequence[Call]) -> None:
    """Sets `leader` and `followers`."""
    forms = list(dict.fromkeys(call.form for call in calls))
    if not (ties := list(possible_ties(places, forms))):
        return
    onward, back = Timeline(calls), Timeline(calls, backward=True)
    held = [
        *_proofs([tie for tie in ties if not tie.is_backward], onward, back),
        *_proofs([tie for tie in ties if tie.is_backward], back, onward),
    ]
    held = _without_rings(held)
    for _ in range(_ROUNDS):
        for call in calls:
            call.leader, call.followers = None, []
        _Round([one for one in held if not one.tie.is_backward]).run(onward)
        _Round([one for one in held if one.tie.is_backward]).run(back)
        if len(kept := _borne_out(held, calls)) == len(held):
            break
        held = kept
    _gather_transactions(calls)


def _proofs(ties: list[Tie], onward: Timeline, back: Timeline) -> Iterator[Proof]:
    by_follower: dict[Form, list[Tie]] = defaultdict(list)
    for tie in ties:
        by_follower[tie.follower].append(tie)
    for rivals in by_follower.values():
        stopping.check()
        verdicts = {tie: judge(tie, onward, back) for tie in rivals}
        proofs = {tie: one.proof for tie, one in verdicts.items() if one.proof}
        vague = [tie for tie, one in verdicts.items() if one.proof or one.is_open]
        if vague and (balanced := balancing(vague, proofs, onward)):
            for tie in balanced:
                vagueness = proofs[tie].vagueness if tie in proofs else 1
                yield Proof(tie, 1, is_sure=True, claims_all=True, vagueness=vagueness)
        else:
            yield from proofs.values()


def _without_rings(proofs: list[Proof]) -> list[Proof]:
    """In a run of one request, its first call also follows its last. The likely tie stays."""
    below: dict[Form, set[Form]] = defaultdict(set)
    for tie in (proof.tie for proof in proofs if proof.tie.is_likely):
        below[tie.leader].add(tie.follower)

    def closes_ring(proof: Proof) -> bool:
        reached = [proof.tie.follower]
        for form in reached:
            reached += below[form].difference(reached)
        return proof.tie.leader in reached[1:] and proof.vagueness >= NAMED

    return [proof for proof in proofs if proof.tie.is_likely or not closes_ring(proof)]


def _borne_out(proofs: list[Proof], calls: Sequence[Call]) -> list[Proof]:
    """Those that still hold now that every call has its place."""
    heads = Counter(call.form for call in calls if call.leader is None)
    by_form: dict[Form, list[Call]] = defaultdict(list)
    for call in calls:
        by_form[call.form].append(call)
    return [proof for proof in proofs if _holds(proof, by_form[proof.tie.leader], heads)]


def _holds(proof: Proof, leaders: list[Call], heads: Counter[Form]) -> bool:
    tie = proof.tie
    made = Counter(call for call in leaders for one, _ in call.followers if one is tie)
    share = len(made) / max(1, sum(map(tie.applies_to, leaders)))
    if share < 0.3 * proof.share:
        return False  # Other leaders explain its calls better.
    is_each = tie.role == "along" and not (tie.holds_ids or tie.follower.is_batch or tie.at)
    if is_each and made.total() < 0.5 * sum(room for room in map(tie.room, made) if room < inf):
        return False  # N + 1 is a query for each of the N.
    # A busy client starts its next request at once, so that too follows, as often as it is usual.
    is_usual = (
        share < 0.9 and share <= (heads[tie.follower] / heads.total() + 0.15) * proof.vagueness
    )
    precedes_all = not tie.is_likely and len(leaders) * proof.vagueness >= 0.3 * heads.total()
    return not is_usual or (proof.claims_all and not precedes_all)


class _Round:
    def __init__(self, proofs: list[Proof]) -> None:
        self.leading: dict[Form, list[Proof]] = defaultdict(list)
        for proof in proofs:
            self.leading[proof.tie.leader].append(proof)
        # By the host and the form of the calls that they wait for.
        self.waiting: dict[Hashable, list[tuple[Proof, _Opening]]] = defaultdict(list)

    def run(self, timeline: Timeline) -> None:
        stopping.check()
        for event in timeline.events if self.leading else ():
            if event.call.leader is None:
                self._follow(event)
            self._open(event)

    def _open(self, event: Event) -> None:
        openings: dict[Hashable, _Opening] = {}
        for proof in self.leading.get(event.call.form, ()):
            tie = proof.tie
            # The ids that it holds across one hop are fetched once, in whatever form.
            key = (tie.at, tie.hop) if tie.holds_ids or tie.role == "fetch" else tie
            opening = openings.setdefault(key, _Opening(event, event, tie.room(event.call)))
            self.waiting[event.lanes[HOST], tie.follower].append((proof, opening))

    def _follow(self, event: Event) -> None:
        waiting = self.waiting.get((event.lanes[HOST], event.call.form))
        if not waiting:
            return
        waiting[:] = [(proof, one) for proof, one in waiting if _is_open(proof, one, event)]
        before = [one.call.head if (one := event.before(kind)) else None for kind in LANES]
        ranks = [_rank(proof, opening, event, before) for proof, opening in waiting]
        if any(ranks):
            proof, opening = waiting[ranks.index(max(filter(None, ranks)))]
            taken = proof.tie.takes(event.call)
            opening.room = 0 if taken == inf else opening.room - taken
            opening.latest, opening.is_used = event, True
            event.call.leader = opening.leader.call
            opening.leader.call.followers.append((proof.tie, event.call))


def _is_open(proof: Proof, opening: _Opening, event: Event) -> bool:
    """False once no later call can follow there either."""
    first, latest = opening.leader, opening.latest
    if opening.room <= 0 or event.start - latest.end > LONGEST_WAIT_MS:
        return False
    lane, past = first.lanes[proof.lane], first.nexts[proof.lane] + proof.reach
    is_bounded = not (proof.is_sure or opening.is_used or first.call.entry.transaction)
    if is_bounded and lane and past < len(lane.events) and lane.events[past].rank <= event.rank:
        return False
    return event.places[HOST] - latest.places[HOST] <= _FARTHEST


def _rank(
    proof: Proof, opening: _Opening, event: Event, before: list[Call | None]
) -> tuple[float, ...] | None:
    """Higher is likelier. None if the call cannot follow that leader."""
    tie, first, call = proof.tie, opening.leader, event.call
    leader, is_named = first.call, proof.vagueness < NAMED
    if (event.start < first.end and not is_named) or not tie.fits(leader, call):
        return None
    head, depth = leader, 0
    while head.leader:
        head, depth = head.leader, depth + 1
    if head is call or depth >= _DEEPEST or (tie.is_backward and _has_answer(call)):
        return None
    affinity = sum(weight for weight, one in zip(_AFFINITY, before, strict=True) if one is head)
    is_together = (
        bool(call.entry.transaction) and call.entry.transaction == leader.entry.transaction
    )
    if not is_together and not _is_within_reach(proof, opening, event, affinity):
        return None
    # Of two that are alike, one that has waited on must not be passed over for good.
    order = first.places[HOST] if affinity else -first.places[HOST]
    odds = (1 + affinity) * round(proof.share, 1) * _size_odds(proof, leader, call)
    is_repeat = opening.is_used and tie.follower.is_batch and tie.holds_ids
    return is_together, not is_repeat, is_named, odds, order


def _has_answer(call: Call) -> bool:
    """A read that others were read along with is no mere step toward a write."""
    return not call.step.is_bare and any(tie.role == "along" for tie, _ in call.followers)


def _is_within_reach(proof: Proof, opening: _Opening, event: Event, affinity: int) -> bool:
    is_counted = opening.room < inf and proof.tie.spread == 1
    if opening.is_used:
        return bool(affinity) or is_counted or proof.claims_all or proof.vagueness < NAMED
    first, lane = opening.leader, proof.lane
    is_beside = event.lanes[lane] is not None and event.lanes[lane] is first.lanes[lane]
    return proof.is_sure or (is_beside and event.places[lane] - first.nexts[lane] < proof.reach)


def _size_odds(proof: Proof, leader: Call, call: Call) -> float:
    """How well the number of ids in a batch goes with the number of records that were found."""
    tie, found = proof.tie, leader.entry.returned
    if tie.follower.is_batch and tie.at:
        return 0.4  # Any number fits there, so a reference of the records' own goes first.
    if not tie.follower.is_batch or tie.spread > 1 or call.batch == found:
        return 1
    return 0.5 if tie.holds_ids and call.batch != 1 else 0.1


def _gather_transactions(calls: Sequence[Call]) -> None:
    """A read by ids inside a transaction serves its write, whatever the design knows of them.

    A profile does not say which transaction an update or a delete is in: take the nearest.
    """
    writes = [call for call in calls if call.step.shape.writes]
    by_transaction = {call.entry.transaction: call for call in writes}
    unplaced = sorted((one for one in writes if not one.entry.session), key=_start)
    for call in calls:
        is_free = call.leader is None and not call.followers and not call.step.shape.writes
        is_means = call.step.is_bare or call.form.key is not False
        if is_free and is_means and call.entry.transaction:
            at = bisect_left(unplaced, _start(call), key=_start)
            near = [
                one
                for one in unplaced[max(0, at - 1) : at + 1]
                if one.entry.host == call.entry.host
            ]
            nearest = min(near, key=lambda one: abs(_start(one) - _start(call)), default=None)
            call.leader = by_transaction.get(call.entry.transaction, nearest)


def _start(call: Call) -> float:
    return call.entry.start
