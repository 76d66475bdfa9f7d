"""Brings our entities up to date with what another source says of the same ones."""

from collections.abc import Collection

from designer.importers.draft import Data, Draft, types_of
from designer.importers.merging import relationships
from designer.importers.merging.fields import (
    LIMITS,
    Overlay,
    Shapes,
    is_same_rule,
    is_sound,
    only_in_second,
    states,
)
from designer.importers.merging.pair import IDS, Pair
from designer.importers.merging.settings import merge_settings
from designer.importers.merging.twins import Held, fields_by_name, held_by
from designer.importers.names import plain
from designer.importers.report import SourcePlace
from designer.text import quoted


class Merger:
    """Ours have the last word on rules, unless they were only observed in documents.

    `entities` and `links` give our name for each of theirs. Their other entities and
    relationships are left for the caller to add. So are their other fields in a design that
    `is_in_use`, where nothing that is named `fixed` changes its form.
    """

    def __init__(
        self, ours: Draft, theirs: Draft, *, is_in_use: bool = False, fixed: Collection[str] = ()
    ) -> None:
        self.ours, self.theirs, self.is_in_use, self.fixed = ours, theirs, is_in_use, fixed
        self.shapes = Shapes(theirs, ours)
        self.entities: dict[str, str] = {}
        self.links: dict[str, str] = {}
        self.merged: set[str] = set()  # of ours

    def merge(self, pairs: dict[str, str], wanted: Collection[str]) -> None:
        """`pairs`: all the entities that both have. Only the `wanted` of theirs are merged."""
        self.entities |= pairs
        for name in wanted:
            mine, other = self.ours.entities[pairs[name]], self.theirs.entities[name]
            origin = self.theirs.report.origins["entity", name]
            self.entity(
                mine, other, self.ours.report.origins.get(("entity", pairs[name]), origin).place
            )

    def for_objects(self, *, is_turned: bool) -> "Merger":
        """To merge a plain object into an embedded entity, which is theirs if `is_turned`."""
        if is_turned:
            return Merger(self.theirs, self.ours)
        inner = Merger(self.ours, self.theirs, fixed=self.fixed)
        inner.shapes = self.shapes
        return inner

    def entity(self, mine: Data, other: Data, place: SourcePlace) -> None:
        pair = Pair(self, mine, other, place)
        self.merged.add(mine["name"])
        if pair.takes_figures:
            mine |= {"count": other["count"], "assumed": False}
        our_held, their_held = held_by(mine, self.ours), held_by(other, self.theirs)
        names = _our_names(pair, our_held, their_held)
        for name, held in their_held.items():
            if names[name] in our_held:
                relationships.both_hold(pair, our_held[names[name]], held)
        for name, held in their_held.items():
            if names[name] not in our_held:
                relationships.they_hold(pair, held, names[name])
        our_fields, now_held = fields_by_name(mine), held_by(mine, self.ours)
        for name, [field, *_] in fields_by_name(other).items():
            if names[name] in now_held:
                relationships.we_hold(pair, now_held[names[name]], field)
            elif names[name] not in our_fields:
                _only_theirs(pair, field)
            for ours in our_fields.get(names[name], ()):
                _merge_field(pair, ours, field)
        _only_ours(pair, set(names.values()), our_held)
        merge_settings(pair)


def _our_names(
    pair: Pair, our_held: dict[str, Held], their_held: dict[str, Held]
) -> dict[str, str]:
    """A table's `created_at` is a document's `createdAt`."""
    ours, theirs = (
        [*fields_by_name(pair.mine), *our_held],
        [*fields_by_name(pair.other), *their_held],
    )
    is_loose = bool(pair.mine.get("source_table")) != bool(pair.other.get("source_table"))
    free = {plain(name): name for name in ours if is_loose and name not in (*theirs, *IDS)}
    return {n: n if n in ours or n in IDS else free.pop(plain(n), n) for n in theirs}


def _merge_field(pair: Pair, field: Data, theirs: Data) -> None:
    label, merger = pair.label(theirs["name"]), pair.merger
    is_shared = pair.is_shared(field) and pair.is_shared(theirs)
    if not pair.takes_rules:
        takes_limits = not merger.is_in_use
        overlay = Overlay(merger.shapes, pair.note, is_seen=pair.is_seen, takes_limits=takes_limits)
        overlay.field(field, theirs, label, is_shared)
        return
    made = merger.shapes.adopt(theirs) | {"name": field["name"]}
    _keep_limits(pair, made, field)
    overlay = Overlay(Shapes(pair.ours, pair.ours), pair.note, is_seen=True, takes_limits=True)
    overlay.field(made, field, label, is_shared)
    has_parts = bool((field.get("items") or field).get("fields"))
    is_relied_on = field["name"] in (*pair.mine.get("key", ()), *IDS) and "array" in types_of(made)
    is_relied_on |= field["name"] in pair.mine.get("key", ()) or (
        has_parts and field["name"] in merger.fixed
    )
    if is_relied_on and types_of(made) != types_of(field):
        pair.note(f"{label} keeps its type, since the design relies on it.")
        return
    _keep_ids(made, field)
    field.clear()
    field |= made


def _keep_limits(pair: Pair, made: Data, field: Data) -> None:
    """Somebody has set those that the design has. An enum may only have been taken as offered."""
    for key in LIMITS:
        are_stated = key != "enum" and states(field, key) and states(made, key)
        differ = are_stated and not is_same_rule(field[key], made[key])
        if differ and is_sound(made | {key: field[key]}):
            made[key] = field[key]
            rule = quoted(key.replace("_", " "))
            pair.note(f"{pair.label(field['name'])} keeps the design’s {rule}.")


def _keep_ids(made: Data, old: Data) -> None:
    """So that history and comments stay with each field."""
    if "id" in old:
        made["id"] = old["id"]
    if made.get("items") and old.get("items"):
        _keep_ids(made["items"], old["items"])
    earlier = {one["name"]: one for one in old.get("fields", ())}
    for one in made.get("fields", ()):
        _keep_ids(one, earlier.get(one["name"], {}))


def _only_theirs(pair: Pair, field: Data) -> None:
    name, label, mine = field["name"], pair.label(field["name"]), pair.mine
    if name == mine.get("variants", {}).get("discriminator"):
        return
    if name in pair.ours.derived.get(mine["name"], ()):
        pair.other["fields"] = [one for one in pair.other["fields"] if one is not field]
        return
    if pair.takes_rules:
        if field.get("required") and pair.is_shared(field) and name not in IDS:
            pair.note(f"{label} is required, but no document has it.")
    elif name not in IDS and mine.get("fields"):
        field["required"] = False
        pair.note(only_in_second(label, pair.is_seen))
    relationships.free_name(pair, name)
    if name in IDS and "array" in types_of(field):  # which would identify the entity
        mine.setdefault("fields", []).append({"name": name, "type": "any"})
    elif not pair.merger.is_in_use or (pair.takes_rules and not pair.is_shared(field)):
        mine.setdefault("fields", []).append(pair.merger.shapes.adopt(field))


def _only_ours(pair: Pair, theirs: set[str], our_held: dict[str, Held]) -> None:
    for field in pair.mine.get("fields", ()):
        label = pair.label(field["name"])
        if field["name"] in theirs or field["name"] in (*IDS, *pair.mine.get("key", ())):
            continue
        if pair.takes_rules:
            field["required"] = False
            pair.note(only_in_second(label, is_seen=True))
        elif pair.is_seen and field.get("required"):
            pair.note(f"{label} is required, but no document has it.")
    for name, held in our_held.items():
        if name not in theirs and pair.takes_rules:
            relationships.make_optional(pair, held)
        elif name not in theirs and pair.is_seen and held.side.get("min"):
            pair.note(f"{pair.label(name)} is required, but no document has it.")
