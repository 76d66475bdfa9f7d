"""Completes the entities that an earlier import left half known.

Code gives the rules to those that were only observed in documents, and data gives the counts and
sizes to those whose figures are assumed. What somebody drew is not touched.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from designer.design.file import design_from_data, to_data
from designer.design.model import Design
from designer.design.pins import keep_current_storage
from designer.errors import DesignError
from designer.importers.draft import Data, Draft
from designer.importers.merging.entities import Merger
from designer.importers.merging.pair import is_measured
from designer.importers.merging.twins import home_of, twins
from designer.importers.report import Imported, Report
from designer.importers.schemas.openness import OPEN, parts_of
from designer.layout.model import Layout

# How the advice would store a design.
LayOut = Callable[[Design], Layout]


class Completed(NamedTuple):
    """`entities` and `links`: the design's name for those of the import that are known to be its.

    `merged` are the design's entities that have taken what there is to take, but for new fields.
    """

    existing: Design
    imported: Design
    entities: dict[str, str]
    links: dict[str, str]
    merged: set[str]


def completed(existing: Design, imported: Imported, lay_out: LayOut) -> Completed:
    data, new = to_data(existing), to_data(imported.design)
    ours, theirs = Draft.of(data, Report()), Draft.of(new, imported.report)
    pairs = twins(ours, theirs)
    stored_alike = {
        name: mine
        for name, mine in pairs.items()
        if home_of(theirs.entities[name], theirs) == home_of(ours.entities[mine], ours) != ""
    }
    wanted = [n for n in pairs if _completes(ours.entities[pairs[n]], theirs.entities[n])]
    if wanted:
        _state_openness(theirs)
        ours.derived = _kept_beside_fields(existing, lay_out)
        merger = Merger(ours, theirs, is_in_use=True, fixed=set(_relied_on(data)))
        merger.merge(pairs, wanted)
        for part in parts_of([*ours.entities.values(), *ours.shapes.values()]):
            if part.get(OPEN) == existing.allow_unknown_fields:
                del part[OPEN]
        # If the design's pins or operations cannot bear it, it stays as it is, and notes say so.
        with suppress(DesignError):
            mine = design_from_data(data | ours.parts())
            other = design_from_data(new | theirs.parts())
            return Completed(mine, other, merger.entities, merger.links, merger.merged)
    return Completed(existing, imported.design, stored_alike, {}, set())


def _completes(mine: Data, other: Data) -> bool:
    if mine.get("observed"):
        return not other.get("observed")
    is_of_data = other.get("observed") or other.get("source_table")
    return bool(mine.get("assumed") and is_of_data and is_measured(other))


def _kept_beside_fields(design: Design, lay_out: LayOut) -> dict[str, set[str]]:
    """All that is stored today for relationships' sake, if that includes copies or counts."""
    found: dict[str, set[str]] = {}
    links = design.relationships
    if any(one.stored_as and (one.copies or one.counted or one.summed) for one in links):
        for place in lay_out(keep_current_storage(design)).places():
            names = (slot.name for slot in place.node.slots if slot.hop)
            found.setdefault(place.node.entity, set()).update(names)
    return found


def _state_openness(draft: Draft) -> None:
    """Its fields may go into a design with another default."""
    for part in parts_of([*draft.entities.values(), *draft.shapes.values()]):
        if "type" in part and part.get("fields"):
            part.setdefault(OPEN, draft.allow_unknown_fields)


def _relied_on(data: Data) -> Iterator[str]:
    """Every name that an operation, a copy or a lock may mean a field by."""
    pending: list[object] = [data.get("operations"), data.get("decisions")]
    for link in data.get("relationships", ()):
        texts = (text for key in ("copies", "snapshots", "summed") for text in link.get(key, ()))
        yield from (text.rpartition(".")[2] for text in texts)
    for value in pending:
        if isinstance(value, str):
            yield value
        elif isinstance(value, list | dict):
            pending += value.values() if isinstance(value, dict) else value
