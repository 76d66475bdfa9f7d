"""The advice for a design, worked out once however many requests ask at the same moment."""

from threading import Lock
from typing import Any

from designer.advice import Advice, advise
from designer.design.model import Design
from designer.web.store.reading import Recent


class _Entry:
    def __init__(self, design: Design) -> None:
        # Holding the design keeps its id() from being given to another object.
        self.design = design
        self.turn = Lock()
        self.advice: Advice | None = None


_entries: Recent[_Entry] = Recent(12)


def advice_for(design: Design, target: Any = None) -> Advice:
    """`target` is one that can be exported to; by default the design's own."""
    target = target or design.target
    key = (id(design), target)
    entry = _entries.get(key) or _entries.keep(key, _Entry(design))
    with entry.turn:
        entry.advice = entry.advice or advise(design, target, earlier=_earlier(design, target))
        return entry.advice


def _earlier(design: Design, target: str) -> Advice | None:
    """The latest advice on another revision of this design, which makes the next one quicker."""
    ids = {entity.id for entity in design.entities[:3]}
    for entry in _entries.newest_first():
        related = any(entity.id in ids for entity in entry.design.entities[:3])
        if related and entry.advice and entry.advice.target.name == target:
            return entry.advice
    return None
