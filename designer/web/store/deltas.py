"""The difference between two designs, by whole top-level elements, as compressed JSON.

    {"entities": {"put": [{...}], "drop": ["id"], "order": ["id", ...]}, "settings": {...}}

`order` is there only when the rest does not imply it. The diagram's `notes` are kept like a group,
and `moves` holds the positions that changed. A snapshot is the difference from `BLANK`.
"""

import json
import zlib
from collections.abc import Sequence
from typing import Any

from designer.design.diagram import Note
from designer.design.fields import Field
from designer.design.file import to_data
from designer.design.model import Design, Entity, Relationship
from designer.design.operations import Operation
from designer.design.values import Part

GROUPS: dict[str, type[Part]] = {
    "shapes": Field,
    "entities": Entity,
    "relationships": Relationship,
    "operations": Operation,
}
SETTINGS = tuple(key for key in Design.model_fields if key not in {*GROUPS, "diagram"})
BLANK = Design(name="Untitled")


def changed_elements(old: Design, new: Design, group: str) -> tuple[Any, ...]:
    before, after = getattr(old, group), getattr(new, group)
    if before is after:
        return ()
    known = {element.id: element for element in before}
    return tuple(e for e in after if known.get(e.id) is not e and known.get(e.id) != e)


def difference(old: Design, new: Design) -> dict[str, Any]:
    delta: dict[str, Any] = {}
    for group in GROUPS:
        if getattr(old, group) is not getattr(new, group):
            put = changed_elements(old, new, group)
            if change := _group_difference(getattr(old, group), getattr(new, group), put):
                delta[group] = change
    if keys := {key for key in SETTINGS if getattr(old, key) != getattr(new, key)}:
        stated = new.model_dump(mode="json", include=keys, exclude_defaults=True)
        delta["settings"] = {key: stated.get(key) for key in keys}
    if moves := old.diagram.moves_to(new.diagram):
        delta["moves"] = moves
    if old.diagram.areas != new.diagram.areas:
        delta["areas"] = new.diagram.areas
    if (notes := old.diagram.notes) != new.diagram.notes:
        put = tuple(note for note in new.diagram.notes if note not in notes)
        delta["notes"] = _group_difference(notes, new.diagram.notes, put)
    return delta


def _group_difference(old: Sequence[Any], new: Sequence[Any], put: Sequence[Any]) -> dict[str, Any]:
    before, after = dict.fromkeys(e.id for e in old), dict.fromkeys(e.id for e in new)
    implied = [key for key in before | after if key in after]
    change = {
        "put": [to_data(element) for element in put],
        "drop": [key for key in before if key not in after],
        "order": [] if implied == list(after) else list(after),
    }
    return {key: value for key, value in change.items() if value}


def patched(design: Design, delta: dict[str, Any]) -> Design:
    """The design after the delta. What it does not touch is shared, not copied."""
    update: dict[str, Any] = {}
    for group, model in GROUPS.items():
        if change := delta.get(group):
            update[group] = _patched_group(getattr(design, group), model, change)
    if settings := delta.get("settings"):
        stated = BLANK.replace(**{key: v for key, v in settings.items() if v is not None})
        update |= {key: getattr(stated, key) for key in settings}
    if delta.keys() & {"moves", "areas", "notes"}:
        notes = _patched_group(design.diagram.notes, Note, delta.get("notes", {}))
        moved = design.diagram.moved(delta.get("moves", {}))
        update["diagram"] = moved.replace(notes=notes, areas=delta.get("areas", moved.areas))
    return design.model_copy(update=update)


def _patched_group(old: Sequence[Any], model: type[Part], change: Any) -> tuple[Any, ...]:
    elements = {element.id: element for element in old}
    elements |= {data["id"]: model.model_validate(data) for data in change.get("put", ())}
    for key in change.get("drop", ()):
        del elements[key]
    return tuple(elements[key] for key in change.get("order", elements))


def pack(delta: dict[str, Any]) -> bytes:
    return zlib.compress(json.dumps(delta, separators=(",", ":")).encode())


def unpack(content: bytes | memoryview) -> dict[str, Any]:
    delta: dict[str, Any] = json.loads(zlib.decompress(content))
    return delta
