"""The parts of the advice. Every text is plain, and may hold the user's own names."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from designer.design.storage import Choice, SyntheticKey


@dataclass(frozen=True)
class Alternative:
    """One way to store a relationship, the others staying as they are.

    `cost` is the whole workload's, relative to the layout in use; None without a workload or
    when `ruled_out`. `why_not` says why an allowed one lost. Whatever `can_pin` can be built,
    even if it is ruled out.
    """

    choice: Choice
    label: str
    cost: float | None = None
    ruled_out: str | None = None
    why_not: str = ""
    can_pin: bool = True


class Deciding(NamedTuple):
    """An operation's cost, once, under the choice in use and under its rival."""

    operation: str
    per_second: float
    cost: float
    rival_cost: float


class Flip(NamedTuple):
    """The rate of one operation at which the advice, run again, makes another choice."""

    operation: str
    per_second: float
    choice: Choice
    sentence: str


@dataclass(frozen=True)
class Recommendation:
    """`current` is the choice in use. Under a pin or lock, `advised` is what would be chosen."""

    relationship: str
    current: Alternative
    headline: str
    source: Literal["rules", "workload", "pin", "lock"]
    reasons: tuple[str, ...]
    alternatives: tuple[Alternative, ...]
    advised: Alternative
    rival: Alternative | None = None
    deciding: tuple[Deciding, ...] = ()
    # The writes that the application owes to keep ids, copies, counts and subsets right.
    owes: tuple[str, ...] = ()
    # A native time series, where the search does not weigh one but the data suggests it.
    offers: tuple[Alternative, ...] = ()

    @property
    def choice(self) -> Choice:
        return self.current.choice


class PricedStep(NamedTuple):
    """`working` lists the quantities that the cost comes from."""

    sentence: str
    cost: float
    working: str
    is_upkeep: bool


@dataclass(frozen=True)
class OperationCost:
    """`cost` is for one run, in the target's unit; `share` is of the whole workload, 0 to 1."""

    operation: str
    steps: tuple[PricedStep, ...]
    cost: float
    per_second: float
    share: float


class ComparedLayout(NamedTuple):
    """A whole layout. `cost` is relative to the one in use, None without a workload."""

    name: str
    cost: float | None
    in_use: bool
    collections: int
    size: float
    differences: tuple[str, ...]


class KeyOption(NamedTuple):
    """A partition or shard key, best first. An override can name its `paths` if `can_use`."""

    paths: tuple[str, ...]
    in_use: bool
    cost: float | None
    reasons: tuple[str, ...]
    ruled_out: str | None = None
    can_use: bool = True
    # What an override names instead, for a synthetic key.
    synthetic: SyntheticKey | None = None
