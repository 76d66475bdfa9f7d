"""Adds up what the sources saw: one tally for each shape, with its rate."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from designer.capture.shapes import standard, text_of, without_private_values, without_values
from designer.capture.traffic import Seen, Traffic, Uncovered
from designer.design.graph import Graph
from designer.design.operations import Operation
from designer.design.validation import check_operation
from designer.errors import DesignError, InputError

# Past this many, the limit is the caller's choice and not the code's.
_MOST_LIMITS = 3

# Whether the design has an operation for a shape.
IsKnown = Callable[[Operation], bool]


@dataclass
class Tally:
    """`rate`: None if it was only pasted. `is_fair`: some of that rate was really measured."""

    shape: Operation
    rate: float | None = None
    is_fair: bool = False
    calls: float = 0
    remarks: dict[str, None] = field(default_factory=dict)

    def take_in(self, other: "Tally") -> None:
        if other.rate is not None:
            self.rate = (self.rate or 0) + other.rate
        self.is_fair |= other.is_fair
        self.calls += other.calls
        self.remarks |= other.remarks


def tally(
    graph: Graph, sources: Iterable[Traffic], is_known: IsKnown
) -> tuple[list[Tally], list[Uncovered]]:
    """Each with the busiest first."""
    tallies: list[Tally] = []
    missed: dict[tuple[str, str], float] = defaultdict(float)
    touched: dict[tuple[str, str], set[str]] = defaultdict(set)
    for traffic in sources:
        if traffic.seen and not (traffic.seconds or traffic.is_pasted):
            raise InputError(
                f"{traffic.source} does not say how much time it covers. Give that in seconds."
            )
        for one in traffic.uncovered:
            missed[one.subject, one.reason] += one.calls
            touched[one.subject, one.reason].update(one.entities)
        for seen in traffic.seen:
            try:
                tallies.append(_checked(graph, traffic, seen))
            except DesignError as error:
                subject = f"{seen.shape.kind} on {seen.shape.entity or seen.shape.relationship}"
                key = subject, f"The design cannot say this: {error.problem}"
                missed[key] += seen.calls
                touched[key].update(filter(None, [seen.shape.entity]))
    tallies = _joined(tallies, lambda shape: shape, _is_never_known)
    # A value that differs from call to call is a parameter.
    tallies = _joined(tallies, lambda shape: standard(graph, without_values(shape)), is_known)
    tallies = _with_first_pages(graph, tallies, is_known)
    tallies = _with_usual_limits(tallies, is_known)
    uncovered = [
        Uncovered(*key, calls, tuple(sorted(touched[key]))) for key, calls in missed.items()
    ]
    return (
        sorted(tallies, key=lambda one: (-(one.rate or 0), text_of(one.shape))),
        sorted(uncovered, key=lambda one: (-one.calls, one.subject, one.reason)),
    )


def _checked(graph: Graph, traffic: Traffic, seen: Seen) -> Tally:
    # First without any value, which a fault's message would repeat.
    check_operation(graph, without_values(seen.shape))
    shape = standard(graph, without_private_values(graph, seen.shape))
    check_operation(graph, shape)
    rate = None if traffic.is_pasted else seen.times / (traffic.seconds or 1)
    is_fair = rate is not None and not traffic.bias
    return Tally(shape, rate, is_fair, seen.calls, dict.fromkeys(seen.remarks))


def _sum(shape: Operation, group: Iterable[Tally]) -> Tally:
    total = Tally(shape)
    for one in group:
        total.take_in(one)
    return total


def _is_never_known(_: Operation) -> bool:
    return False


def _groups(
    tallies: Iterable[Tally],
    general: Callable[[Operation], Operation],
    is_known: IsKnown = _is_never_known,
) -> list[list[Tally]]:
    """A shape that the design has stays apart, unless it is the general one itself."""
    groups: dict[tuple[str, bool], list[Tally]] = defaultdict(list)
    for one in tallies:
        own, wider = text_of(one.shape), text_of(general(one.shape))
        is_apart = own != wider and is_known(one.shape)
        groups[own if is_apart else wider, is_apart].append(one)
    return list(groups.values())


def _joined(
    tallies: Iterable[Tally], general: Callable[[Operation], Operation], is_known: IsKnown
) -> list[Tally]:
    joined = []
    for group in _groups(tallies, general, is_known):
        own, wider = group[0].shape, general(group[0].shape)
        is_fixed = len(group) == 1 and (own == wider or is_known(own) or not is_known(wider))
        joined.append(_sum(own if is_fixed else wider, group))
    return joined


def _with_first_pages(graph: Graph, tallies: list[Tally], is_known: IsKnown) -> list[Tally]:
    """A read's first page shows no sign of being one."""
    paged = {text_of(one.shape) for one in tallies if one.shape.paged}

    def as_page(shape: Operation) -> Operation:
        if shape.kind != "read" or not (shape.sort and shape.limit) or is_known(shape):
            return shape
        page = standard(graph, shape.replace(paged=True))
        return page if text_of(page) in paged or is_known(page) else shape

    return [_sum(as_page(group[0].shape), group) for group in _groups(tallies, as_page)]


def _with_usual_limits(tallies: Iterable[Tally], is_known: IsKnown) -> list[Tally]:
    """The limits that the design has stay, and the commonest of them stands for all others."""

    def any_limit(shape: Operation) -> Operation:
        return shape.replace(limit=2) if (shape.limit or 0) > 1 else shape

    kept = []
    for group in _groups(tallies, any_limit):
        if group[_MOST_LIMITS:]:
            usual = max(group, key=lambda one: (is_known(one.shape), one.rate or 0))
            apart = [one for one in group if one is not usual and is_known(one.shape)]
            group = [_sum(usual.shape, (one for one in group if one not in apart)), *apart]
        kept += group
    return kept
