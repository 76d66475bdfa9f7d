"""What can be wrong with a stored document."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

from designer.layout.slots import Slot
from designer.records.data import ABSENT
from designer.records.equality import value_text
from designer.records.reading import Stored

Code = Literal[
    "unfinished", "other-layout", "missing-collection", "missing-index", "schema", "duplicate",
    "repeats-differ", "dangling-reference", "wrong-key", "stale-copy", "wrong-count", "wrong-sum",
    "wrong-subset", "wrong-bucket", "wrong-list", "drift", "busy",
]  # fmt: skip


class Check(NamedTuple):
    """One kind of damage at one place, such as "posts.commentCount", and the slot that is there."""

    code: Code
    place: str
    slot: Slot | None = None


class Mend(NamedTuple):
    """Stored values for one object in the document. ABSENT removes a property."""

    holder: Stored
    values: Mapping[str, Any]

    def apply(self) -> None:
        for name, value in self.values.items():
            if value is ABSENT:
                self.holder.pop(name, None)
            else:
                self.holder[name] = value


@dataclass(eq=False)
class Damage:
    """`evidence`: the values that disagree. While a write is under way, they keep changing.

    `empties`: the mend would leave nothing where there is something now.
    """

    check: Check
    problem: str
    evidence: list[Any]
    mend: Mend | None = None
    empties: bool = False

    @property
    def mark(self) -> tuple[str, str, str]:
        """The same at two looks if nothing has moved between them."""
        return self.check.code, self.check.place, value_text(self.evidence)
