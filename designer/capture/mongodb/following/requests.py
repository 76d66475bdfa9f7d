"""Gathers the calls that belong together into requests, and counts the requests of each kind."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple

from designer.capture.mongodb.following.calls import Call
from designer.capture.mongodb.following.ties import Form, Tie
from designer.capture.mongodb.translating.steps import Step
from designer.design.graph import Graph

Branch = tuple[Tie, ...]

# So small a share of odd requests comes of a recording's ends, or of calls given to the wrong one.
_NOISE = 0.04
_STRAYS = 0.1


class Tree(NamedTuple):
    """A step and those that follow it. `limit`: the step's own, for each record that it follows."""

    step: Step
    limit: int | None
    below: "tuple[tuple[Tie, Tree], ...]"


@dataclass
class Count:
    times: float = 0
    calls: float = 0


@dataclass
class _Variant:
    """Requests with one set of branches. `empty`: those where a call found nothing."""

    branches: frozenset[Branch]
    empty: frozenset[Branch]
    trees: dict[Tree, Count] = field(default_factory=lambda: defaultdict(Count))
    size: int = 0


def requests(graph: Graph, calls: Sequence[Call]) -> dict[Tree, Count]:
    weights: dict[Call, float] = defaultdict(float)
    for call in calls:
        weights[call.head] += call.entry.weight
    variants: dict[Form, dict[object, _Variant]] = defaultdict(dict)
    for head, weight in weights.items():
        found = list(_branches([head], ()))
        branches = frozenset(branch for branch, _ in found)
        empty = frozenset(branch for branch, is_empty in found if is_empty)
        variant = variants[head.form].setdefault((branches, empty), _Variant(branches, empty))
        count = variant.trees[_tree([head])]
        count.times += head.entry.weight * _amount(head)
        count.calls += weight
        variant.size += 1
    counts: dict[Tree, Count] = defaultdict(Count)
    for alike in variants.values():
        for variant in alike.values():
            whole = _as_meant(graph, variant, list(alike.values()))
            usual = max(whole.trees, key=lambda tree: whole.trees[tree].calls)
            for tree, count in variant.trees.items():
                total = counts[tree if whole is variant else tree._replace(below=usual.below)]
                total.times += count.times
                total.calls += count.calls
    _hand_back_strays(counts, calls)
    return {tree: count for tree, count in counts.items() if count.times}


def _amount(call: Call) -> float:
    """One insert may bring many records."""
    entry = call.entry
    return entry.returned if entry.verb == "insert" and 1 < entry.returned < inf else 1


def _by_tie(calls: Iterable[Call]) -> dict[Tie, list[Call]]:
    found: dict[Tie, list[Call]] = defaultdict(list)
    for call in calls:
        for tie, follower in call.followers:
            found[tie].append(follower)
    return found


def _branches(calls: list[Call], branch: Branch) -> Iterator[tuple[Branch, bool]]:
    yield branch, not any(call.entry.returned for call in calls)
    for tie, followers in _by_tie(calls).items():
        yield from _branches(followers, (*branch, tie))


def _tree(calls: list[Call]) -> Tree:
    """N + 1 calls are one branch."""
    first = calls[0]
    limit, batch = first.step.shape.limit, first.batch
    # Mongoose multiplies a populate's limit by the number of records.
    if first.leader and limit and batch and first.form.key is not None and not limit % batch:
        limit //= batch
    return Tree(first.step, limit, tuple((tie, _tree(one)) for tie, one in _by_tie(calls).items()))


def _as_meant(graph: Graph, variant: _Variant, others: list[_Variant]) -> _Variant:
    """The request that it would have been, had there been something to fetch at every step."""
    fuller = [
        other
        for other in others
        if other.branches >= variant.branches and _is_short_of(graph, variant, other)
    ]
    if not fuller:
        return variant
    best = max(fuller, key=lambda one: (one.size, len(one.branches)))
    return _as_meant(graph, best, others)


def _is_short_of(graph: Graph, variant: _Variant, other: _Variant) -> bool:
    missing = [b for b in other.branches - variant.branches if b[:-1] in variant.branches]
    if not missing:
        # Where nothing was found, it is whichever request is usual.
        return other.empty < variant.empty
    unexplained = [b for b in missing if (b[:-1] in variant.empty) == b[-1].after_miss]
    if not unexplained or variant.size <= _NOISE * other.size:
        return True
    is_alone = len(variant.branches) == 1
    is_usual = variant.size <= other.size * (0.6 if is_alone else 10)
    return is_usual and all(_may_have_no_ids(graph, branch[-1]) for branch in unexplained)


def _may_have_no_ids(graph: Graph, tie: Tie) -> bool:
    hop = tie.hop
    if not tie.holds_ids or hop is None:
        return False
    if any(one.many and not one.least for one in (*tie.at, hop)):
        return True
    return not hop.least and (hop.toward == "children" or graph.may_lack_parent(hop.relationship))


def _hand_back_strays(counts: dict[Tree, Count], calls: Sequence[Call]) -> None:
    """A few batches whose leader was not found are no operation of their own."""
    made = Counter(call.step for call in calls)
    alone = Counter(call.step for call in calls if call.leader is None)
    batches = {call.step for call in calls if call.form.is_batch}
    for tree, count in list(counts.items()):
        if tree.step in batches and alone[tree.step] <= _STRAYS * made[tree.step]:
            owners = [
                one for one in counts if one.step is not tree.step and tree.step in steps_in(one)
            ]
            if owners:
                counts[max(owners, key=lambda one: counts[one].calls)].calls += count.calls
                del counts[tree]


def steps_in(tree: Tree) -> set[Step]:
    return {tree.step}.union(*(steps_in(inner) for _, inner in tree.below))
