"""The advice for a design, worked out once however many requests ask at the same moment."""

from threading import Lock
from typing import Any

from designer.advice import Advice, advise
from designer.caching import Recent
from designer.design.model import Design
from designer.targets import get_target


class _Entry:
    def __init__(self, design: Design) -> None:
        # Holding the design keeps each part's id() from being given to another object.
        self.design = design
        self.turn = Lock()
        self.advice: Advice | None = None


_entries: Recent[_Entry] = Recent(12)


def advice_for(design: Design, target: Any = None) -> Advice:
    """`target` is one that can be exported to; by default the design's own."""
    target = target or design.target
    # Moving a card leaves every other part of the design the same object.
    key = (target, *(id(part) for name, part in vars(design).items() if name != "diagram"))
    entry = _entries.get(key) or _entries.keep(key, _Entry(design))
    with entry.turn:
        entry.advice = entry.advice or advise(design, target, earlier=_earlier(design, target))
        if entry.advice.design.diagram != design.diagram:
            entry.advice = entry.advice.redrawn(design)
        return entry.advice


def _earlier(design: Design, target: str) -> Advice | None:
    """The advice on the most similar revision of this design, which makes the next one quicker."""
    groups, database = _groups(design), get_target(target)
    elements = {id(element) for group in groups for element in group}

    def likeness(advice: Advice) -> tuple[bool, int]:
        shared = sum(
            len(own) if own is theirs else len(elements.intersection(map(id, theirs)))
            for own, theirs in zip(groups, _groups(advice.design), strict=True)
        )
        return shared > 0 and advice.design.decisions == design.decisions, shared

    made = (entry.advice for entry in _entries.newest_first() if entry.advice)
    alike = (advice for advice in made if advice.target is database)
    best = max(alike, key=likeness, default=None)
    return best if best and any(likeness(best)) else None


def _groups(design: Design) -> tuple[tuple[object, ...], ...]:
    return design.entities, design.relationships, design.operations
