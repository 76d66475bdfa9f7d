"""What one source saw, in the design's terms and free of the traffic's values."""

from dataclasses import dataclass, field
from typing import Any

from designer.design.operations import Operation
from designer.design.values import Toward

UNNAMED = "?"


def shape(**keys: Any) -> Operation:
    """An operation without a name or a rate yet."""
    return Operation.model_validate({"name": UNNAMED, **keys})


@dataclass
class Seen:
    """The application did this `times` times, in `calls` requests to the database.

    Shapes may repeat, and need not be valid: `merge` adds them up and checks them.
    `remarks` say what the shape leaves out or takes in.
    """

    shape: Operation
    times: float
    calls: float
    remarks: tuple[str, ...] = ()


@dataclass
class Uncovered:
    """`subject` ("find on Post") and `reason` hold only our own words and the design's names.

    `entities`: those that the calls touch, whose indexes they may be using.
    """

    subject: str
    reason: str
    calls: float
    entities: tuple[str, ...] = ()


@dataclass
class Traffic:
    """`seconds`: the time that it covers; None if the source does not say.

    `bias`: why its rates are not the workload's, and how to record a fair one.
    `is_pasted`: one query, which has no rate.
    `notes`: what was read and what was passed over, such as the database's own housekeeping.
    `partly_read`: entities with calls of which the shapes leave out a condition or an order.
    `counters`: by side of a relationship, the field whose upkeep was folded away as its count.
    """

    source: str
    seconds: float | None = None
    seen: list[Seen] = field(default_factory=list)
    uncovered: list[Uncovered] = field(default_factory=list)
    bias: str = ""
    is_pasted: bool = False
    notes: list[str] = field(default_factory=list)
    partly_read: set[str] = field(default_factory=set)
    counters: dict[tuple[str, Toward], str] = field(default_factory=dict)
