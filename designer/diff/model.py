"""Changes, and the faults in stored documents that make them breaking."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

ChangeKind = Literal["added", "removed", "changed"]
# An element's id (None for the design), and the key that was edited, or "added" or "removed".
Aspect = tuple[str | None, str]


@dataclass(frozen=True)
class Change:
    """An edit of the design or, with the topic `storage`, a consequence for the layout.

    `reasons` say why documents stored under the old design no longer fit.
    """

    summary: str
    kind: ChangeKind
    element: str | None
    key: str
    topic: Literal["design", "storage"] = "design"
    reasons: tuple[str, ...] = ()

    @property
    def breaking(self) -> bool:
        return bool(self.reasons)


class Break(NamedTuple):
    """One way in which old documents do not fit. Changes to any of `causes` answer for it."""

    reason: str
    causes: frozenset[Aspect]


def aspects(element: str | None, *keys: str) -> frozenset[Aspect]:
    return frozenset((element, key) for key in keys)
