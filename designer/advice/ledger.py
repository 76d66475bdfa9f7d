"""The cost of a layout, kept current as choices change by repricing only what they touch."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from designer.advice.memory import Memory, Reading
from designer.design.graph import Hop
from designer.design.operations import Operation
from designer.design.storage import Choice
from designer.layout.documents import Documents, Store
from designer.layout.keys import OWN_ID, Key
from designer.layout.writes import parts, plan_part


class Line(NamedTuple):
    """One part of an operation or, without an operation, keeping one kind of document."""

    operation: Operation | None
    subject: Store | None


class Receipt(NamedTuple):
    """What it takes to undo one change."""

    name: str
    before: Choice | Key | None
    costs: dict[int, float]
    total: float


class Ledger:
    """`costs` are per second, by line.

    While a key is in `undecided`, the lines that depend on it count as free. The total is then a
    lower bound, because a relationship without a choice adds no bytes and no upkeep.
    """

    def __init__(self, documents: Documents, memory: Memory) -> None:
        self.documents = documents
        self.memory = memory
        self.target = documents.catalog.target
        graph = documents.graph
        self.lines = [
            Line(operation, hop)
            for operation in graph.design.operations
            for hop in parts(documents, operation)
        ]
        if self.lines:
            self.lines += [Line(None, name) for name in graph.entities]
            self.lines += [Line(None, graph.hop(name, "children")) for name in graph.relationships]
        self.undecided: set[str] = set()
        # Only ever added to: repricing a line too often is harmless.
        self._readers: dict[str, set[int]] = defaultdict(set)
        self._readings: list[Reading] = [()] * len(self.lines)
        self._names = [
            hash(
                (
                    id(operation),
                    (subject.key, subject.toward) if isinstance(subject, Hop) else subject,
                )
            )
            for operation, subject in self.lines
        ]
        self.costs = [self._price(number) for number in range(len(self.lines))]
        self.total = sum(self.costs)

    def unit_cost(self, line: Line) -> float:
        documents, (operation, subject) = self.documents, line
        if operation is not None:
            steps = plan_part(documents, operation, subject if isinstance(subject, Hop) else None)
            return sum(self.target.price(step, documents) for step in steps)
        assert subject is not None
        kept = (
            documents.is_linked(subject)
            if isinstance(subject, Hop)
            else documents.store(subject) == subject
        )
        return self.target.price_of_keeping(subject, documents) if kept else 0

    def _price(self, number: int) -> float:
        if self.undecided and not self.undecided.isdisjoint(self._readings[number]):
            # It is a reader of that key, so it is priced once the key is decided.
            return 0
        line = self.lines[number]
        cost, reading = self.memory.price(self._names[number], lambda: self.unit_cost(line))
        if reading is not self._readings[number]:
            self._readings[number] = reading
            for key in reading:
                self._readers[key].add(number)
        if not self.undecided.isdisjoint(reading):
            return 0
        return cost * (line.operation.per_second if line.operation else 1)

    def reprice(self, stale: set[str]) -> dict[int, float]:
        """Returns the earlier cost of each line that changed."""
        self.memory.changed(stale)
        earlier = {}
        for number in sorted({number for key in stale for number in self._readers.get(key, ())}):
            before, after = self.costs[number], self._price(number)
            if after != before:
                earlier[number], self.costs[number] = before, after
                self.total += after - before
        return earlier

    def choose(self, relationship: str, choice: Choice | None, also: Iterable[str] = ()) -> Receipt:
        before, total = self.documents.choices.get(relationship), self.total
        stale = self.documents.choose(relationship, choice)
        return Receipt(relationship, before, self.reprice(stale.union(also)), total)

    def set_key(self, entity: str, key: Key) -> Receipt:
        before, total = self.documents.own_keys.get(entity, OWN_ID), self.total
        return Receipt(entity, before, self.reprice(self.documents.set_key(entity, key)), total)

    def undo(self, receipt: Receipt) -> None:
        if isinstance(receipt.before, Key):
            self.memory.changed(self.documents.set_key(receipt.name, receipt.before))
        else:
            self.memory.changed(self.documents.choose(receipt.name, receipt.before))
        for number, cost in receipt.costs.items():
            self.costs[number] = cost
        self.total = receipt.total

    def change(self, receipt: Receipt) -> float:
        """By how much that change, the latest, raised the total. Exact even in a huge total."""
        return sum(self.costs[number] - before for number, before in receipt.costs.items())

    def by_operation(self) -> dict[str, float]:
        totals: dict[str, float] = defaultdict(float)
        for line, cost in zip(self.lines, self.costs, strict=True):
            if line.operation is not None:
                totals[line.operation.name] += cost
        return totals
