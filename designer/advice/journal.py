"""The verdicts of the search's steps, so that after an edit it repeats only those it touches.

A step tries choices for a few relationships, undoes them all and says which are best. Its verdict
stands while all that it saw is the same: the keys that its prices read, the choices at its ends
and at each key that its trials made stale, and the lines that depend on those stale keys.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from designer.advice.memory import Price
from designer.advice.problem import Problem
from designer.design.pins import housing_hop
from designer.layout.memo import Dependencies, reading_of

# The position of each relationship's best option; empty if the present ones are best.
Verdict = tuple[int, ...]
Step = Callable[[Problem, Sequence[str]], Verdict]

SCOPES_KEPT = 4
# Past this many prices for each relationship, steps are no longer written down, to bound memory.
ROOM_PER_RELATIONSHIP = 1_000


class StepInputs(NamedTuple):
    read: Dependencies
    chosen: Dependencies
    stale: Dependencies


class Entry(NamedTuple):
    verdict: Verdict
    prices: dict[int, Price]
    asked: int


class Journal:
    def __init__(self, problem: Problem, earlier: "Journal | None") -> None:
        self._problem = problem
        self._entries: dict[int, Entry] = {}
        self._scopes: dict[int, tuple[StepInputs, ...]] = {}
        self._earlier_entries = earlier._entries if earlier else {}
        self._earlier_scopes = earlier._scopes if earlier else {}
        self._room = ROOM_PER_RELATIONSHIP * len(problem.options)
        self._terms = {
            name: hash((options, problem.defaults[name], repr(problem.stakes[name])))
            for name, options in problem.options.items()
        }

    def forget_earlier(self) -> None:
        self._earlier_entries, self._earlier_scopes = {}, {}

    def verdict(self, step: Step, names: Sequence[str]) -> Verdict:
        problem = self._problem
        task = hash((step, *names, *map(self._terms.__getitem__, names)))
        if (scopes := self._scopes.get(task)) is None:
            scopes = self._scopes[task] = self._earlier_scopes.get(task, ())
        for scope in scopes:
            fingerprint = self._fingerprint(task, scope)
            entry = self._entries.get(fingerprint) or self._earlier_entries.get(fingerprint)
            if entry and not problem.memory.may_pass(problem.most_effort, entry.asked):
                problem.memory.prices.take_over(entry.prices, entry.asked)
                self._keep(fingerprint, entry)
                return entry.verdict
        return self._take(step, names, task)

    def _take(self, step: Step, names: Sequence[str], task: int) -> Verdict:
        problem, memo = self._problem, self._problem.memory.prices
        prices = memo.used = {}
        stale = problem.ledger.spoiled = set()
        asked, problem.has_overflowed = memo.asked, False
        verdict = step(problem, names)
        memo.used, problem.ledger.spoiled = {}, set()
        # Whether a document may be too large depends on more than a scope holds.
        if not problem.has_overflowed and not problem.is_cut_short and self._room > 0:
            chosen = stale.union(self._ends(names))
            read = chosen.union(*{price.reading.keys for price in prices.values()})
            scope = StepInputs(*(reading_of(frozenset(keys)) for keys in (read, chosen, stale)))
            if scope not in self._scopes[task]:
                self._scopes[task] = (scope, *self._scopes[task][: SCOPES_KEPT - 1])
            entry = Entry(verdict, prices, memo.asked - asked)
            self._keep(self._fingerprint(task, scope), entry)
        return verdict

    def _keep(self, fingerprint: int, entry: Entry) -> None:
        if fingerprint not in self._entries:
            self._entries[fingerprint] = entry
            self._room -= len(entry.prices)

    def _fingerprint(self, task: int, scope: StepInputs) -> int:
        documents, ledger = self._problem.documents, self._problem.ledger
        return hash(
            (
                task,
                scope.read.of(documents.fingerprints),
                scope.chosen.of(documents.choices_at),
                scope.stale.of(ledger.audiences),
            )
        )

    def _ends(self, names: Sequence[str]) -> Iterator[str]:
        """The entities whose choices say whether an option can be built at all."""
        graph, choices = self._problem.graph, self._problem.documents.choices
        for name in names:
            link = graph.relationships[name]
            yield from (link.child, owner := link.parent)
            while home := housing_hop(graph, choices, owner, name):
                yield (owner := home.other)
