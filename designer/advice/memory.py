"""What the search remembers from one revision of a design to the next, and the effort it took."""

from collections.abc import Callable, Iterable
from typing import Any, TypeVar

from designer.layout.documents import Documents
from designer.layout.memo import Memo, Result

Fact = TypeVar("Fact")
Price = Result[float]

# Working a price out takes about this many times as long as looking it up.
WORKING_OUT = 40
# And either takes as long as this many keys, before it reads any.
OVERHEAD = 3


class Memory:
    def __init__(self, documents: Documents, earlier: "Memory | None") -> None:
        self._prices: Memo[float] = Memo(documents, earlier._prices if earlier else None)
        self._facts: dict[object, Any] = {}
        self._earlier_facts = earlier._facts if earlier else {}
        self.lookups = 0
        # Whoever wants to know which prices a calculation uses puts a set here.
        self.used: set[Price] = set()

    def forget_earlier(self) -> None:
        """What was of use has been taken over by now."""
        self._prices.forget_earlier()
        self._earlier_facts = {}

    @property
    def effort(self) -> int:
        """What the prices so far would have taken with no earlier revision, so alike with one."""
        worked_out = OVERHEAD * len(self._prices) + self._prices.keys_read
        return self.lookups + (WORKING_OUT - 1) * worked_out

    def fact(self, fingerprint: int, work_out: Callable[..., Fact], *given: object) -> Fact:
        """Something that no choice changes."""
        key = (work_out, fingerprint)
        if key not in self._facts:
            known = self._earlier_facts
            self._facts[key] = known[key] if key in known else work_out(*given)
        fact: Fact = self._facts[key]
        return fact

    def price(self, name: int, work_out: Callable[..., float], *given: object) -> Price:
        price = self._prices.recall(name, work_out, *given)
        self.lookups += OVERHEAD + len(price.reading.keys)
        self.used.add(price)
        return price

    def repeat(self, prices: Iterable[Price], lookups: int, most_effort: int) -> bool:
        """Accounts for a calculation that is skipped, unless it would pass that effort."""
        new = self._prices.new_among(prices)
        worked_out = sum(OVERHEAD + len(price.reading.keys) for price in new)
        if self.effort + lookups + (WORKING_OUT - 1) * worked_out > most_effort:
            return False
        self._prices.take_over(new)
        self.lookups += lookups
        return True
