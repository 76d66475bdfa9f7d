"""Merges what two sources say of a relationship, which one of them may know only as a field."""

from designer.importers.documents.relationships import GUESSED_LINKS
from designer.importers.draft import Data, types_of
from designer.importers.merging.fields import only_in_second
from designer.importers.merging.pair import IDS, Pair, is_measured
from designer.importers.merging.sides import id_type, lay_side, side_of, stop_holding
from designer.importers.merging.twins import Held, fields_by_name, held_by
from designer.importers.schemas.openness import OPEN

_NUMBERS = {"int", "long", "double"}


def both_hold(pair: Pair, mine: Held, other: Held) -> None:
    merger, label = pair.merger, pair.label(other.side["field"])
    is_same = mine.is_embedded or merger.entities.get(other.other) == mine.other
    if (mine.is_embedded, mine.is_many) != (other.is_embedded, other.is_many) or not is_same:
        pair.note(f"{label} leads to {mine.other}, though one source has it otherwise.")
        stop_holding(other, pair.theirs)
        return
    if not (mine.link.get("inferred") or mine.is_embedded):
        pair.theirs.report.withdraw("guessed", GUESSED_LINKS, f"{label} → ")
    if mine.link.get("stored_as") == "subset" and mine.toward == "children":
        stop_holding(other, pair.theirs)  # a few of them do not say how many there are
        return
    if other.link["name"] not in merger.links:
        merger.links[other.link["name"]] = mine.link["name"]
        _merge_sides(pair, mine, other, label)
    if mine.is_embedded:
        merger.entities[other.other] = mine.other
        merger.entity(pair.ours.entities[mine.other], pair.theirs.entities[other.other], pair.place)


def _merge_sides(pair: Pair, mine: Held, other: Held, label: str) -> None:
    link, theirs = mine.link, other.link
    is_alike = (link.get("stored_as"), mine.toward) == (theirs.get("stored_as"), other.toward)
    if pair.takes_rules and is_alike and not (link.get("strategy") or link.get("counted")):
        link["kind"] = theirs.get("kind", "one-to-many")
    for ours, second in ((mine, other), (mine.back, other.back)):
        if pair.takes_rules:
            rules = second.side if ours.is_many == second.is_many else {}
            lay_side(rules, ours.side, ours, label, pair.note)
        elif pair.takes_figures:
            lay_side(ours.side, second.side, ours, label, pair.note)
    if pair.takes_figures:
        link["assumed"] = bool(theirs.get("assumed"))
    link["inferred"] = bool(link.get("inferred") and theirs.get("inferred"))
    for key in ("description", "on_delete", "source_keys"):
        if theirs.get(key) and not link.get(key):
            link[key] = theirs[key]


def they_hold(pair: Pair, held: Held, name: str) -> None:
    """We have a plain field of that name, or nothing."""
    if name in pair.ours.derived.get(pair.mine["name"], ()):
        pair.theirs.report.withdraw("guessed", GUESSED_LINKS, f"{pair.label(name)} → ")
        stop_holding(held, pair.theirs)
        return
    fields = fields_by_name(pair.mine).get(name, [])
    known = pair.ours.relationships.get(pair.merger.links.get(held.link["name"], ""))
    is_full = bool(known and known.get("stored_as") not in ("parent_ref", "child_refs"))
    if is_full or not _may_become_link(pair, held, fields):
        pair.other.setdefault("fields", []).append(stop_holding(held, pair.theirs))
        return
    free_name(pair, name)
    if not (fields or pair.takes_rules):
        make_optional(pair, held)
    for field in fields:
        _give_way(pair, field, held)
    if known:  # by its other side
        side = Held(known, "children" if known["stored_as"] == "parent_ref" else "parents")
        if side.toward == "parents" and not held.is_many:
            known |= {"kind": "one-to-many", "parents": {}}
        side.side["field"], known["stored_as"] = name, "two_way"
        lay_side(held.side, held.side, side, pair.label(name), pair.note)


def make_optional(pair: Pair, held: Held) -> None:
    """One that the leading source does not have."""
    label = pair.label(held.side["field"])
    lay_side({}, held.side, held, label, pair.note)
    pair.note(only_in_second(label, pair.is_seen))


def free_name(pair: Pair, name: str) -> None:
    """What is stored under a name has a better claim to it than a virtual."""
    for link in pair.ours.relationships.values():
        for held in (Held(link, "children"), Held(link, "parents")):
            if held.back.other == pair.mine["name"] and held.side.get("field") == name:
                del held.side["field"]


def _may_become_link(pair: Pair, held: Held, fields: list[Data]) -> bool:
    if not (held.is_embedded or _has_same_key(pair, held.other)):
        return False
    if not fields:
        return True
    field, mine = fields[0], pair.mine
    each = field.get("items") or field
    groups = [mine.get("key", ()), *mine.get("unique", ()), pair.merger.fixed]
    if ("array" in types_of(field)) != held.is_many or any(field["name"] in g for g in groups):
        return False
    if types_of(each) == ["any"]:
        return pair.takes_rules  # the documents showed nothing, or code allows anything
    if held.is_embedded or held.link.get("copies") or held.link.get("fields"):
        return bool(held.is_embedded and each.get("fields"))
    return _are_alike(types_of(each), id_type(pair.theirs.entities[held.other]))


def _are_alike(ours: list[str], theirs: list[str]) -> bool:
    return ours == theirs or _NUMBERS.issuperset(ours + theirs)


def _has_same_key(pair: Pair, name: str) -> bool:
    """Whether references to their entity would hold the same values in ours.

    Ours takes their key if it has none, and nothing refers to it yet.
    """
    if name not in pair.merger.entities:
        return True
    mine, other = pair.ours.entities[pair.merger.entities[name]], pair.theirs.entities[name]
    ours, theirs = ([key for key in one.get("key", ()) if key not in IDS] for one in (mine, other))
    if not theirs or mine.get("key") or pair.merger.is_in_use:
        return ours == theirs
    holders = (held_by(entity, pair.ours) for entity in pair.ours.entities.values())
    is_referred = any(one.other == mine["name"] for held in holders for one in held.values())
    types = {field["name"]: types_of(field) for field in mine.get("fields", ())}
    if not is_referred and _are_alike(types.get(theirs[0], ["any"]), id_type(other)):
        mine["key"] = theirs
    return mine.get("key") == theirs


def _give_way(pair: Pair, field: Data, held: Held) -> None:
    """Their relationship takes our field's place, and all that we know of it."""
    mine = pair.mine
    for holder in (mine, *mine.get("variants", {}).get("cases", ())):
        holder["fields"] = [one for one in holder.get("fields", ()) if one is not field]
    ours, label = side_of(field, pair.takes_rules), pair.label(field["name"])
    rules, figures = (held.side, ours) if pair.takes_rules else (ours, held.side)
    lay_side(rules, figures, held, label, pair.note)
    held.side["field"] = field["name"]
    if held.is_embedded:
        inner = _as_entity(field.get("items") or field, held, mine, pair.takes_rules)
        child = pair.theirs.entities[held.other]
        pair.merger.for_objects(is_turned=True).entity(child, inner, pair.place)


def we_hold(pair: Pair, held: Held, field: Data) -> None:
    """They have a plain field for it."""
    theirs, label = side_of(field, not pair.takes_rules), pair.label(field["name"])
    each = field.get("items") or field
    each = pair.theirs.shapes.get(each.get("shape", ""), each)
    is_object = held.is_embedded or held.link.get("copies") or held.link.get("fields")
    wanted = ["object"] if is_object else id_type(pair.ours.entities[held.other])
    if ("array" in types_of(field)) != held.is_many and types_of(field) != ["any"]:
        pair.note(f"{label} is a list in one source only.")
        return
    if types_of(each) != ["any"] and not _are_alike(types_of(each), wanted):
        pair.note(f"{label} is {wanted[0]}, but one source has it as {types_of(each)[0]}.")
    if pair.takes_rules:
        lay_side(theirs, held.side, held, label, pair.note)
    elif pair.takes_figures:
        lay_side(held.side, theirs, held, label, pair.note)
    if held.is_embedded and each.get("fields"):
        inner = _as_entity(each, held, pair.other, pair.takes_figures)
        child = pair.ours.entities[held.other]
        pair.merger.for_objects(is_turned=False).entity(child, inner, pair.place)


def _as_entity(field: Data, held: Held, holder: Data, gives_figures: bool) -> Data:
    """An object within the holder, to be merged like an entity."""
    name = f"{holder['name']}.{held.side['field']}"
    made = {"name": name, "fields": field.get("fields", []), "observed": holder.get("observed")}
    if gives_figures and is_measured(holder):
        made["count"] = max(1, round(holder["count"] * held.side.get("avg", 1)))
        held.link["assumed"] = False
    return made | ({OPEN: field[OPEN]} if OPEN in field else {})
