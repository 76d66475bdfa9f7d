"""The few changes that bring most of the gain from today's layout to the advised one.

The ledger says which change to make next. Its saving is then the difference between two whole
layouts, priced before and after it. So each counts on top of those before, and they add up.
"""

from collections.abc import Callable, Iterator, Mapping
from itertools import islice, permutations
from typing import NamedTuple

from designer import stopping
from designer.advice.problem import Problem
from designer.design.storage import Choice

MOST_CHANGES = 5
# Of the whole gain: enough to stop at. Of today's cost: too little to be named.
ENOUGH = 0.9
TRIFLE = 0.005
MOST_PAIRS = 400

# The relationships that change together, in an order in which each step can be built.
Move = tuple[str, ...]


class Saving(NamedTuple):
    relationships: Move
    amount: float


def best_moves(today: Problem, advised: Mapping[str, Choice], gain: float) -> list[Move]:
    """`advised` has the relationships that differ. Leaves the problem as it was."""
    ledger, pending, moves = today.ledger, dict(advised), list[Move]()
    least, saved = TRIFLE * ledger.total, 0.0
    with ledger.trial():
        while pending and len(moves) < MOST_CHANGES and not 0 < ENOUGH * gain <= saved:
            stopping.check()
            move, amount = _next_move(today, pending, least)
            if amount <= least:
                break
            for name in move:
                ledger.choose(name, _fitting(today, name, pending.pop(name)))
            moves.append(move)
            saved += amount
    return moves


def _next_move(today: Problem, pending: Mapping[str, Choice], least: float) -> Saving:
    """Two go together where one makes room for the other, or where neither pays alone."""
    alone = {name: _saving(today, pending, (name,)) for name in pending}
    pairs = islice(_pairs(today, alone, least), MOST_PAIRS)
    tried: list[tuple[Move, float | None]] = [((name,), amount) for name, amount in alone.items()]
    tried += [(pair, _saving(today, pending, pair)) for pair in pairs]
    possible = (Saving(move, amount) for move, amount in tried if amount is not None)
    return max(possible, key=lambda one: one.amount, default=Saving((), 0))


def _pairs(today: Problem, alone: Mapping[str, float | None], least: float) -> Iterator[Move]:
    links = today.graph.relationships
    idle = [name for name, amount in alone.items() if (amount or 0) <= least]
    ends = {name: {links[name].parent, links[name].child} for name in idle}
    crossing = today.catalog.demand.crossing
    for first, second in permutations(idle, 2):
        if alone[first] is None or ends[first].isdisjoint(ends[second]):
            continue
        together = crossing.get(first, {}).keys() & crossing.get(second, {}).keys()
        if alone[second] is None or (first < second and together):
            yield first, second


def _saving(today: Problem, pending: Mapping[str, Choice], move: Move) -> float | None:
    """None if it cannot be built yet."""
    ledger, receipts, amount = today.ledger, [], 0.0
    try:
        for name in move:
            if (choice := _fitting(today, name, pending[name])) is None:
                return None
            receipts.append(ledger.choose(name, choice))
            amount -= ledger.change(receipts[-1])
        return None if any(today.overflow(name, even_if_fixed=True) for name in move) else amount
    finally:
        for receipt in reversed(receipts):
            ledger.undo(receipt)


def _fitting(today: Problem, name: str, choice: Choice) -> Choice | None:
    """Its partition key may have to wait for another change."""
    options = (choice, choice.replace(partitioned=False)) if choice.partitioned else (choice,)
    return next((one for one in options if not today.conflict(name, one)), None)


def savings(moves: list[Move], cost: float, price: Callable[[Move], float]) -> list[Saving]:
    """`price` gives the cost with these relationships changed; `cost` is that with none."""
    found: list[Saving] = []
    made: Move = ()
    for move in moves:
        after = price(made + move)
        if after >= cost:
            break  # The ledger knows nothing of shard keys and secondary indexes.
        found.append(Saving(move, cost - after))
        made, cost = made + move, after
    return found
