"""The answer for a running application: what the advice would save, and by which changes."""

from dataclasses import dataclass
from typing import TYPE_CHECKING, NamedTuple

from designer.advice.gains import Saving
from designer.advice.options import Menu
from designer.advice.today import is_recorded
from designer.advice.wording import headline, label
from designer.design.model import Relationship
from designer.text import counted, figure

if TYPE_CHECKING:
    from designer.advice.advisor import Advice

# Of today's cost: a smaller difference is called none.
_SAME = 0.005


class Difference(NamedTuple):
    """`ruled_out`: the hard rule that today's way breaks, if any."""

    link: Relationship
    today: str
    advised: str
    ruled_out: str | None


class Change(NamedTuple):
    """`saving` is a second, on top of the changes before it; `share` is of today's cost."""

    differences: tuple[Difference, ...]
    saving: float
    share: float

    @property
    def effect(self) -> str:
        if abs(self.share) < 0.0005:
            return "no difference"
        return f"{'saves' if self.share > 0 else 'adds'} {abs(self.share):,.1%}"


@dataclass(frozen=True)
class Redesign:
    """`changes` and the `rest` together save `cost_today` less `cost`. `notes` are caveats."""

    headline: str
    cost_today: float
    cost: float
    changes: tuple[Change, ...]
    rest: Change | None
    notes: tuple[str, ...]

    @property
    def rest_title(self) -> str:
        number = len(self.rest.differences) if self.rest else 0
        return counted(number, "other change" if self.changes else "change")

    @property
    def risks(self) -> list[Difference]:
        every = (*self.changes, *filter(None, [self.rest]))
        return [one for change in every for one in change.differences if one.ruled_out]


def redesign(
    advice: "Advice", today: "Advice", differences: dict[str, Difference], best: list[Saving]
) -> Redesign:
    def change(names: tuple[str, ...], saving: float) -> Change:
        share = saving / today.cost if today.cost else 0
        return Change(tuple(map(differences.__getitem__, names)), saving, share)

    named = {name for one in best for name in one.relationships}
    others = tuple(name for name in differences if name not in named)
    left = today.cost - advice.cost - sum(one.amount for one in best)
    return Redesign(
        _headline(advice, today.cost, len(differences)),
        today.cost,
        advice.cost,
        tuple(change(*one) for one in best),
        change(others, left) if others else None,
        tuple(_notes(advice)),
    )


def difference(advice: "Advice", today: "Advice", name: str, menu: Menu) -> Difference:
    catalog, link = advice.layout.documents.catalog, advice.layout.graph.relationships[name]
    advised = headline(catalog, link, advice.choices[name])
    if not is_recorded(link):
        return Difference(link, "Not stored yet", advised, None)
    was = today.choices[name]
    return Difference(link, label(link, was), advised, menu.ruled_out(was.strategy))


def _headline(advice: "Advice", before: float, differences: int) -> str:
    design, after = advice.design, advice.cost
    subject = "The recommended layout"
    if any(link.strategy for link in design.relationships):
        subject = "The layout with your pins"
    elif design.target in design.decisions:
        subject = "The locked layout"
    if not differences:
        return f"{subject} is the one that you have today."
    if not design.operations:
        return f"{subject} differs from today’s in {counted(differences, 'relationship')}."
    if abs(before - after) <= _SAME * before:
        return f"{subject} costs about the same as today’s for this workload."
    # Rounding must not promise that it is free.
    share = max(0.01, min(0.99, 1 - after / before) if after < before else after / before - 1)
    return (
        f"{subject} costs {share:,.0%} {'less' if after < before else 'more'} than today’s for "
        f"this workload: {figure(after)} instead of {figure(before)} {advice.target.cost_unit} "
        "a second."
    )


def _notes(advice: "Advice") -> list[str]:
    design, notes = advice.design, []
    if not design.operations:
        return ["Add a workload, or capture real traffic, to see what each change would save."]
    notes.append(
        f"Both layouts are estimated on {advice.target.label}, with all the indexes that they need."
    )
    if new := sum(not is_recorded(link) for link in design.relationships):
        notes.append(
            f"No import says how {counted(new, 'relationship')} {'are' if new > 1 else 'is'} "
            "stored today, so a pin or else a plain reference stands in."
        )
    if all(entity.assumed for entity in design.entities):
        notes.append("All numbers of records are assumed. Import the data too, or type them.")
    assumed = [one.name for one in design.operations if one.assumed]
    if (share := sum(advice.operations[name].share for name in assumed)) >= _SAME:
        notes.append(f"Assumed rates make up {share:.0%} of the operations’ cost.")
    return notes
