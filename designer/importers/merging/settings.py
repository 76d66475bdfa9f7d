"""Merges what two sources say of a whole entity: its subtypes, indexes and collection."""

from copy import deepcopy

from designer.importers.draft import Data, types_of
from designer.importers.merging.pair import Pair
from designer.importers.merging.twins import home_of
from designer.importers.schemas.openness import OPEN, parts_of
from designer.text import quoted


def merge_settings(pair: Pair) -> None:
    mine, other = pair.mine, pair.other
    is_of_one_kind = bool(mine.get("source_table")) == bool(other.get("source_table"))
    ours, theirs = home_of(mine, pair.ours), home_of(other, pair.theirs)
    if ours and theirs and ours != theirs and is_of_one_kind:
        pair.note(f"{mine['name']} is stored as {quoted(ours)}, not as {quoted(theirs)}.")
    for key in ("description", "area", "source_table"):
        if other.get(key) and not mine.get(key):
            mine[key] = other[key]
    # The database knows better than the code which indexes it has.
    is_truer = mine.get("source_indexes") is None or (is_of_one_kind and not pair.takes_rules)
    if other.get("source_indexes") is not None and is_truer:
        mine["source_indexes"] = other["source_indexes"]
    if pair.takes_rules:
        del mine["observed"]
        mine[OPEN] = other.get(OPEN, pair.theirs.allow_unknown_fields)
        if "variants" in other and "variants" not in mine:
            _split_into_subtypes(mine, other["variants"])
    if other.get("observed"):
        pair.ours.tables.pop(mine["name"], None)  # its figures need no guessing
    for target, overrides in pair.theirs.overrides.items():
        for key, value in overrides.get(other["name"], {}).items():
            if key != "collection" or not pair.merger.is_in_use:
                _override(pair, pair.ours.override(mine["name"], target), key, value)


def _override(pair: Pair, override: Data, key: str, value: object) -> None:
    if key == "indexes" and isinstance(value, list):
        known = override.setdefault(key, [])
        known += [one for one in value if _stated(one) not in map(_stated, known)]
    elif override.setdefault(key, value) != value and key == "ttl":
        pair.note(f"{pair.mine['name']} has another expiry in each source, and keeps the first.")


def _stated(index: Data) -> Data:
    return {key: value for key, value in index.items() if value}


def _split_into_subtypes(entity: Data, variants: Data) -> None:
    """The entity has the fields of all the subtypes already, side by side."""
    fields = {field["name"]: field for field in entity["fields"]}
    cases = [
        case | {"fields": [_in_subtype(one, fields) for one in case.get("fields", ())]}
        for case in variants["cases"]
    ]
    moved = {field["name"] for case in cases for field in case["fields"]}
    entity["fields"] = [field for name, field in fields.items() if name not in moved]
    entity["variants"] = variants | {"cases": cases}


def _in_subtype(declared: Data, fields: dict[str, Data]) -> Data:
    """The first subtype that has a field gets the merged one, and with it its id."""
    merged = fields.get(declared["name"])
    if merged is None:
        return declared
    made = deepcopy(merged) | {"required": bool(declared.get("required"))}
    has_shapes = any("shape" in part for part in parts_of([declared]))
    is_first = any("id" in part for part in parts_of([merged]))
    for part in parts_of([merged]):
        part.pop("id", None)
    is_same = types_of(declared) == types_of(merged) and declared.get("enum") == merged.get("enum")
    return made if is_first or is_same or has_shapes else declared
