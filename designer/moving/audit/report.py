"""What an audit found."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from designer.moving.audit.damage import Code
from designer.moving.audit.wording import KINDS

EXAMPLES = 5


class Example(NamedTuple):
    """`id` is the stored id of a document, or None where the finding is not about one."""

    id: Any
    problem: str


@dataclass
class Difference:
    """`count`: the documents, or indexes and the like, that differ still."""

    code: Code
    place: str
    count: int = 0
    examples: list[Example] = field(default_factory=list)
    repaired: int = 0
    # Why repair leaves some of them, although they are derived.
    obstacle: str = ""

    @property
    def fix(self) -> str:
        return self.obstacle or KINDS[self.code].fix

    def add(self, example: Example) -> None:
        self.count += 1
        if len(self.examples) < EXAMPLES:
            self.examples.append(example)


@dataclass
class Report:
    documents: dict[str, int] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    _differences: dict[tuple[Code, str], Difference] = field(default_factory=dict)

    def at(self, code: Code, place: str) -> Difference:
        return self._differences.setdefault((code, place), Difference(code, place))

    @property
    def differences(self) -> list[Difference]:
        """Those that were repaired included."""
        order = list(KINDS)
        return sorted(
            self._differences.values(), key=lambda one: (order.index(one.code), one.place)
        )

    @property
    def is_clean(self) -> bool:
        return not any(one.count for one in self._differences.values())
