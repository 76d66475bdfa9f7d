"""What one call does by itself."""

from dataclasses import dataclass, field

from designer.capture.mongodb.translating.places import Hops, Meaning
from designer.design.graph import Hop
from designer.design.operations import Operation
from designer.design.values import Path


@dataclass(eq=False)
class Step:
    """`shapes`: one as a rule, and none for a write that only keeps up what `upkeep` lists.

    `ids`: the stored path of the ids that it names: its subject's under None, others by hop.
    `references`: the ways to the ids that a read returns; None if it returns whole documents.
    `is_bare`: a read of ids and nothing else, which is a means to another call.
    `is_blind`: an insert without its documents, as most drivers leave it in a log.
    `raised`: the numbers that it adds to. `raises_by`: 1 or -1 if it adds just that.
    `counters`: fields of the design that it raises only to count what is across a hop.
    """

    shapes: tuple[Operation, ...]
    ids: dict[Hop | None, str] = field(default_factory=dict)
    references: frozenset[Hops] | None = None
    is_bare: bool = False
    upkeep: tuple[Meaning, ...] = ()
    is_blind: bool = False
    raised: tuple[Path, ...] = ()
    raises_by: int = 0
    counters: dict[Hop, str] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()

    @property
    def shape(self) -> Operation:
        return self.shapes[0]
