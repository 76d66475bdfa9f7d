"""What the search remembers from one revision of a design to the next, and the effort it took."""

from collections.abc import Callable, Hashable
from typing import Any, TypeVar

from designer.layout.documents import Documents
from designer.layout.memo import Memo, Result

Fact = TypeVar("Fact")
Price = Result[float]

# Working a price out takes about this many times as long as looking it up.
WORKING_OUT = 40


class Memory:
    def __init__(self, documents: Documents, earlier: "Memory | None") -> None:
        self.prices: Memo[float] = Memo(documents, earlier.prices if earlier else None)
        self._facts: dict[object, Any] = {}
        self._earlier_facts = earlier._facts if earlier else {}

    def forget_earlier(self) -> None:
        """What was of use has been taken over by now."""
        self.prices.forget_earlier()
        self._earlier_facts = {}

    @property
    def effort(self) -> int:
        """What the prices so far would have taken with no earlier revision, so alike with one."""
        return self.prices.asked + (WORKING_OUT - 1) * self.prices.weight()

    def may_pass(self, effort: int, after_asking: int = 0) -> bool:
        """Whether it has passed that effort, or could by asking for prices of that weight."""
        room = effort - WORKING_OUT * after_asking
        return WORKING_OUT * self.prices.asked > room and self.effort > room

    def fact(self, inputs: Hashable, work_out: Callable[..., Fact], *given: object) -> Fact:
        """Something that no choice changes. `inputs`: the fingerprints of all that it reads."""
        key = (work_out, inputs)
        if key not in self._facts:
            known = self._earlier_facts
            self._facts[key] = known[key] if key in known else work_out(*given)
        fact: Fact = self._facts[key]
        return fact
