"""One side of a relationship, and the field that would store the same."""

from collections.abc import Callable

from designer.importers.choosing import all_fields
from designer.importers.draft import ASSUMED_SHARE, Data, Draft, types_of
from designer.importers.merging.twins import Held, held_by

_FIGURES = ("avg", "seen")


def side_of(field: Data, is_seen: bool) -> Data:
    """What a field that holds ids or sub-documents says of how many there are."""
    if "array" not in types_of(field):
        is_there = field.get("required") and not field.get("nullable")
        # A field says that some documents lack it, but not how many.
        return {"min": 1} if is_there else {"avg": ASSUMED_SHARE} if is_seen else {}
    keys = {"min": "min_items", "max": "max_items", "avg": "avg_items"}
    return {name: field[key] for name, key in keys.items() if field.get(key) is not None}


def lay_side(
    rules: Data, figures: Data, into: Held, label: str, note: Callable[[str], None]
) -> None:
    """Gives the side the limits of one account of it, and the measurements of the other."""
    least, most = rules.get("min", 0), rules.get("max")
    measured = {key: figures[key] for key in _FIGURES if figures.get(key) is not None}
    side = {key: value for key, value in into.side.items() if key not in ("min", "max", "optional")}
    if into.is_many:
        if most and measured.get("seen", 0) > most:
            note(f"{label} holds at most {most:,}, but one document has {measured['seen']:,}.")
        side |= measured | {"min": least, "max": most}
    else:
        share = 1 if figures.get("min") else measured.get("avg")
        if least and share is not None and share < 1:
            note(f"{label} is required, but some documents lack it.")
        if measured.get("seen", 0) > 1 or (share or 0) > 1:
            note(f"{label} is unique, but some documents have the same value.")
        side.pop("seen", None)
        side |= {"min": least, "avg": None if least else min(1, share or side.get("avg") or 1)}
        if into.toward == "parents" and not least:
            side["optional"] = True
    into.link[into.toward] = {key: value for key, value in side.items() if value is not None}


def stop_holding(held: Held, draft: Draft) -> Data:
    """Takes one side out of the draft, and gives the field that stores the same."""
    link, name = held.link, held.side["field"]
    other = draft.entities[held.other]
    if held.is_embedded:
        inner = [stop_holding(one, draft) for one in held_by(other, draft).values()]
        fields = {one["name"]: one for one in (*all_fields(other), *inner)}
        value: Data = {"type": "object", "fields": list(fields.values())}
        del draft.entities[held.other]
        for overrides in draft.overrides.values():
            overrides.pop(held.other, None)
    else:
        value = {"type": "object" if link.get("copies") or link.get("fields") else id_type(other)}
    if held.is_many:
        value = {"type": "array", "items": value, "avg_items": held.side.get("avg")}
    if link.get("stored_as") == "two_way":
        link["stored_as"] = "parent_ref" if held.toward == "children" else "child_refs"
        link.pop("copies", None)
        del held.side["field"]
    else:
        draft.relationships.pop(link["name"], None)
        holder = draft.entities[held.back.other]
        holder["unique"] = [
            group for group in holder.get("unique", ()) if link["name"] not in group
        ]
    return value | {"name": name, "required": bool(held.side.get("min"))}


def id_type(entity: Data) -> list[str]:
    names = entity.get("key") or ["_id", "id"]
    found = (field for name in names for field in all_fields(entity) if field["name"] == name)
    return types_of(next(found, {"type": "objectId"}))
