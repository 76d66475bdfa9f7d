"""The verdicts of the search's steps, so that after an edit it repeats only those it touches.

A step tries choices for a few relationships, undoes them all and says which are best. Its verdict
stands while all that it saw is the same: the inputs that its prices read, the choices at its ends
and at each input that its trials made stale, and the lines that depend on those.

Nothing is to be added here. A step that depends on more must leave the journal out.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import NamedTuple

from designer.advice.memory import Price
from designer.advice.problem import Problem
from designer.design.pins import housing_hop
from designer.layout.dependencies import Dependencies, depending_on
from designer.layout.fingerprints import fingerprint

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
    prices: dict[Hashable, Price]
    asked: int


class Journal:
    def __init__(self, problem: Problem, earlier: "Journal | None") -> None:
        self._problem = problem
        self._entries: dict[Hashable, Entry] = {}
        self._scopes: dict[Hashable, tuple[StepInputs, ...]] = {}
        self._earlier_entries = earlier._entries if earlier else {}
        self._earlier_scopes = earlier._scopes if earlier else {}
        self._room = ROOM_PER_RELATIONSHIP * len(problem.options)
        self._terms = {
            name: fingerprint(options, problem.defaults[name], problem.stakes[name])
            for name, options in problem.options.items()
        }

    def forget_earlier(self) -> None:
        self._earlier_entries, self._earlier_scopes = {}, {}

    def verdict(self, step: Step, names: Sequence[str]) -> Verdict:
        problem = self._problem
        task = step, *names, *map(self._terms.__getitem__, names)
        if (scopes := self._scopes.get(task)) is None:
            scopes = self._scopes[task] = self._earlier_scopes.get(task, ())
        for scope in scopes:
            seen = self._seen(task, scope)
            entry = self._entries.get(seen) or self._earlier_entries.get(seen)
            if entry and not problem.memory.may_pass(problem.most_effort, entry.asked):
                problem.memory.prices.take_over(entry.prices, entry.asked)
                self._keep(seen, entry)
                return entry.verdict
        return self._take(step, names, task)

    def _take(self, step: Step, names: Sequence[str], task: Hashable) -> Verdict:
        problem, memo = self._problem, self._problem.memory.prices
        prices = memo.used = set()
        stale = problem.ledger.spoiled = set()
        asked, problem.has_overflowed = memo.asked, False
        verdict = step(problem, names)
        memo.used, problem.ledger.spoiled = set(), set()
        # Whether a document may be too large depends on more than a scope holds.
        if not problem.has_overflowed and not problem.is_cut_short and self._room > 0:
            chosen = stale.union(self._ends(names))
            read = chosen.union(*{price.read.inputs for price in prices})
            scope = StepInputs(*(depending_on(frozenset(keys)) for keys in (read, chosen, stale)))
            if scope not in self._scopes[task]:
                self._scopes[task] = (scope, *self._scopes[task][: SCOPES_KEPT - 1])
            entry = Entry(verdict, {p.filed_under: p for p in prices}, memo.asked - asked)
            self._keep(self._seen(task, scope), entry)
        return verdict

    def _keep(self, seen: Hashable, entry: Entry) -> None:
        if seen not in self._entries:
            self._entries[seen] = entry
            self._room -= len(entry.prices)

    def _seen(self, task: Hashable, scope: StepInputs) -> Hashable:
        documents = self._problem.documents
        return (
            task,
            scope.read.of(documents.fingerprints),
            scope.chosen.of(documents.choices_at),
            scope.stale.of(self._problem.ledger.readers),
        )

    def _ends(self, names: Sequence[str]) -> Iterator[str]:
        """The entities whose choices say whether an option can be built at all."""
        graph, choices = self._problem.graph, self._problem.documents.choices
        for name in names:
            link = graph.relationships[name]
            yield from (link.child, owner := link.parent)
            while home := housing_hop(graph, choices, owner, name):
                yield (owner := home.other)
