"""Takes back one edit while keeping those made since."""

from typing import Any

from designer.design.diagram import Diagram
from designer.design.model import Design
from designer.design.validation import validate
from designer.design.values import Part
from designer.edits.elements import update
from designer.edits.stored_paths import Follower
from designer.edits.tree import spots
from designer.errors import DesignError
from designer.text import quoted


def revert(now: Design, before: Design, after: Design) -> Design:
    """`now` without the step from `before` to `after`; a DesignError if a later one overlaps."""
    if now == after:
        return before
    versions = (after, before, now)
    bare = (version.model_copy(update={"overrides": {}}) for version in versions)
    reverted = validate(_revert_elements(*bare))
    # The three may have different names for one stored value, so all first take the result's.
    followers = [Follower(version, reverted) for version in versions]
    tables = [follower.old_overrides() for follower in followers]
    for loss in followers[2].losses:
        if loss not in followers[0].losses:
            raise DesignError(f"{loss} would be lost.")
    overrides = {}
    for target in {**tables[2], **tables[1]}:
        base, wanted, current = (one.get(target, {}) for one in tables)
        if table := _merge(base, wanted, current, "An index or key"):
            overrides[target] = table
    return reverted.model_copy(update={"overrides": overrides})


def _revert_elements(after: Design, before: Design, now: Design) -> Design:
    # A name goes back as a rename of its own, so that what has come to use it since follows.
    earlier = {spot.part.id: spot.part.name for spot in spots(before)}
    current = {spot.part.id: spot.part.name for spot in spots(now)}
    for spot in spots(after):
        element, name = spot.part.id, spot.part.name
        if earlier.get(element, name) != name and current.get(element) == name:
            now = update(now, element, name=earlier[element])
            after = update(after, element, name=earlier[element])
    reverted: Design = _merge(after, before, now, "The design")
    return reverted


def _merge(base: Any, wanted: Any, now: Any, place: str) -> Any:
    """Three-way merge: by key in elements and tables, and by id in lists of elements."""
    if wanted in (base, now):
        return now
    if now is base or now == base:
        return wanted
    versions = (base, wanted, now)
    if isinstance(now, Diagram):
        return _merge_diagrams(*versions)
    if all(isinstance(version, Part) for version in versions):
        place = quoted(now.name) if getattr(now, "name", "") else place
        try:
            return now.replace(**_merge_tables(*map(dict, versions), place=place))
        except ValueError:
            pass
    elif all(isinstance(version, dict) for version in versions):
        merged = _merge_tables(*versions, place=place)
        return {key: value for key, value in merged.items() if value is not None}
    elif all(map(_lists_elements, versions)):
        return _merge_lists(*({e.id: e for e in version} for version in versions), place=place)
    name = getattr(now, "name", "") or getattr(base, "name", "")
    raise DesignError(f"{quoted(name) if name else place} has been changed since.")


def _merge_diagrams(base: Diagram, wanted: Diagram, now: Diagram) -> Diagram:
    """A card that has been moved again since stays there, and is no obstacle to the rest."""
    later = base.moves_to(now)
    notes = _merge(base.notes, wanted.notes, now.notes, "A note")
    return wanted.moved(later).replace(notes=notes)


def _lists_elements(value: Any) -> bool:
    return isinstance(value, tuple) and all(getattr(item, "id", None) for item in value)


def _merge_tables(*tables: dict[str, Any], place: str) -> dict[str, Any]:
    base, wanted, now = tables
    return {
        key: _merge(base.get(key), wanted.get(key), now.get(key), place) for key in now | wanted
    }


def _merge_lists(*tables: dict[str, Any], place: str) -> tuple[Any, ...]:
    base, wanted, now = tables
    merged = _merge_tables(*tables, place=place)
    reordered = [key for key in base if key in wanted] != [key for key in wanted if key in base]
    leading, following = (wanted, now) if reordered else (now, wanted)
    order = list(leading)
    previous = None
    for key in following:
        if key not in leading:
            order.insert(0 if previous is None else order.index(previous) + 1, key)
        previous = key
    return tuple(merged[key] for key in order if merged[key] is not None)
