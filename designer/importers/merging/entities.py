"""Brings our entities up to date with what another source says of the same ones."""

from collections.abc import Collection
from functools import partial

from designer.importers.draft import Data, Draft, types_of
from designer.importers.merging.fields import (
    LIMITS,
    Overlay,
    Shapes,
    is_same_rule,
    is_sound,
    only_in_second,
    states,
)
from designer.importers.merging.links import id_type, lay_side, side_of, start_holding, stop_holding
from designer.importers.merging.twins import Held, fields_by_name, held_by, home_of
from designer.importers.names import plain
from designer.importers.report import SourcePlace
from designer.importers.schemas.openness import OPEN
from designer.text import quoted

DISAGREEMENTS = "Where the sources disagree"
_IDS = ("_id", "id")


def is_measured(entity: Data) -> bool:
    return bool(entity.get("count")) and not entity.get("assumed")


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
            origins = self.theirs.report.origins["entity", name]
            place = self.ours.report.origins.get(("entity", mine["name"]), origins).place
            _Pair(self, mine, other, place).merge()


class _Pair:
    """One entity, as each of the two has it."""

    def __init__(self, merger: Merger, mine: Data, other: Data, place: SourcePlace) -> None:
        self.merger, self.mine, self.other, self.place = merger, mine, other, place
        self.ours, self.theirs = merger.ours, merger.theirs
        self.takes_rules = bool(mine.get("observed")) and not other.get("observed")
        self.is_seen = bool(other.get("observed")) or self.takes_rules
        self.takes_figures = is_measured(other) and not is_measured(mine)
        self.note = partial(self.theirs.report.note, "skipped", DISAGREEMENTS, place)

    def label(self, name: str) -> str:
        return f"{self.other['name']}.{name}"

    def merge(self) -> None:
        self.merger.merged.add(self.mine["name"])
        if self.takes_figures:
            self.mine |= {"count": self.other["count"], "assumed": False}
        our_held, their_held = held_by(self.mine, self.ours), held_by(self.other, self.theirs)
        names = self._our_names([*fields_by_name(self.mine), *our_held], their_held)
        for name, held in their_held.items():
            if names[name] in our_held:
                self._links(our_held[names[name]], held, name)
        for name, held in their_held.items():
            if names[name] not in our_held:
                self._their_link(held, names[name])
        our_fields = fields_by_name(self.mine)
        for name, fields in fields_by_name(self.other).items():
            ours = names.get(name, name)
            if ours in our_held:
                self._link_and_field(our_held[ours], fields[0])
            elif ours in our_fields:
                self._fields(our_fields[ours], fields[0])
            elif ours not in held_by(self.mine, self.ours):
                self._their_field(fields[0])
        self._only_ours({*names.values()}, our_held)
        self._settings()

    def _our_names(self, ours: list[str], their_held: dict[str, Held]) -> dict[str, str]:
        """A table's `created_at` is a document's `createdAt`."""
        theirs = [*fields_by_name(self.other), *their_held]
        is_loose = bool(self.mine.get("source_table")) != bool(self.other.get("source_table"))
        free = {plain(n): n for n in ours if is_loose and n not in theirs and n not in _IDS}
        return {n: n if n in ours or n in _IDS else free.pop(plain(n), n) for n in theirs}

    def _is_shared(self, field: Data) -> bool:
        return any(field is one for e in (self.mine, self.other) for one in e.get("fields", ()))

    def _fields(self, ours: list[Data], theirs: Data) -> None:
        label, merger = self.label(theirs["name"]), self.merger
        for field in ours:
            is_shared = self._is_shared(field) and self._is_shared(theirs)
            if not self.takes_rules:
                overlay = Overlay(
                    merger.shapes,
                    self.note,
                    is_seen=self.is_seen,
                    takes_limits=not merger.is_in_use,
                )
                overlay.field(field, theirs, label, is_shared)
                continue
            made = merger.shapes.adopt(theirs) | {"name": field["name"]}
            self._keep_limits(made, field, label)
            overlay = Overlay(
                Shapes(self.ours, self.ours), self.note, is_seen=True, takes_limits=True
            )
            overlay.field(made, field, label, is_shared)
            if field["name"] in self.mine.get("key", ()) and made["type"] != field["type"]:
                continue
            if (
                field["name"] in merger.fixed
                and _form(made) != _form(field)
                and "fields" in str(field)
            ):
                self.note(f"{label} keeps its type, since the design relies on it.")
                continue
            _keep_ids(made, field)
            field.clear()
            field |= made

    def _keep_limits(self, made: Data, field: Data, label: str) -> None:
        """Somebody has set those that the design has."""
        for key in LIMITS:
            are_stated = key != "enum" and states(field, key) and states(made, key)
            differ = are_stated and not is_same_rule(field[key], made[key])
            if differ and is_sound(made | {key: field[key]}):
                made[key] = field[key]
                self.note(f"{label} keeps the design’s {quoted(key.replace('_', ' '))}.")

    def _their_field(self, field: Data) -> None:
        name, label = field["name"], self.label(field["name"])
        if name == self.mine.get("variants", {}).get("discriminator"):
            return
        if self.takes_rules:
            if field.get("required") and self._is_shared(field) and name not in _IDS:
                self.note(f"{label} is required, but no document has it.")
        elif name not in _IDS and self.mine.get("fields"):
            field["required"] = False
            self.note(only_in_second(label, self.is_seen))
        if not self.merger.is_in_use or (self.takes_rules and not self._is_shared(field)):
            self.mine.setdefault("fields", []).append(self.merger.shapes.adopt(field))

    def _only_ours(self, theirs: set[str], our_held: dict[str, Held]) -> None:
        for field in self.mine.get("fields", ()):
            label = self.label(field["name"])
            if field["name"] in theirs or field["name"] in (*_IDS, *self.mine.get("key", ())):
                continue
            if self.takes_rules:
                field["required"] = False
                self.note(only_in_second(label, is_seen=True))
            elif self.is_seen and field.get("required"):
                self.note(f"{label} is required, but no document has it.")
        for name, held in our_held.items():
            if name not in theirs and self.takes_rules:
                self._undeclared(held, name)
            elif name not in theirs and self.is_seen and held.side.get("min"):
                self.note(f"{self.label(name)} is required, but no document has it.")

    def _undeclared(self, held: Held, name: str) -> None:
        lay_side({}, held.side, held, self.label(name), self.note)
        self.note(only_in_second(self.label(name), self.is_seen))

    def _links(self, mine: Held, other: Held, name: str) -> None:
        merger, label = self.merger, self.label(name)
        is_same = mine.is_embedded or merger.entities.get(other.other) == mine.other
        if (mine.is_embedded, mine.is_many) != (other.is_embedded, other.is_many) or not is_same:
            self.note(f"{label} leads to {mine.other}, though one source has it otherwise.")
            stop_holding(other, self.theirs)
            return
        if other.link["name"] not in merger.links:
            merger.links[other.link["name"]] = mine.link["name"]
            merge_links(mine, other, label, self)
        if mine.is_embedded:
            merger.entities[other.other] = mine.other
            ends = self.ours.entities[mine.other], self.theirs.entities[other.other]
            _Pair(merger, *ends, self.place).merge()

    def _their_link(self, held: Held, name: str) -> None:
        """We have a plain field of that name, or nothing."""
        fields = fields_by_name(self.mine).get(name, [])
        if not self._may_become_link(held, fields):
            self.other.setdefault("fields", []).append(stop_holding(held, self.theirs))
            return
        if not fields and not self.takes_rules:
            self._undeclared(held, name)
        for field in fields:
            self._give_way(field, held)
        if ours := self.ours.relationships.get(self.merger.links.get(held.link["name"], "")):
            stored = next(
                one
                for one in (Held(ours, "children"), Held(ours, "parents"))
                if one.side.get("field") == held.back.side["field"]
            )
            start_holding(stored.back, name, is_listed_once=not held.is_many)
            lay_side(held.side, held.side, stored.back, self.label(name), self.note)

    def _may_become_link(self, held: Held, fields: list[Data]) -> bool:
        if not (held.is_embedded or self._has_same_key(held.other)):
            return False
        groups = [self.mine.get("key", ()), *self.mine.get("unique", ()), self.merger.fixed]
        for field in fields:
            each = field.get("items") or field
            if ("array" in types_of(field)) != held.is_many or any(
                field["name"] in g for g in groups
            ):
                return False
            is_unknown = types_of(each) == ["any"] and self.takes_rules
            if held.is_embedded or held.link.get("copies") or held.link.get("fields"):
                return is_unknown or bool(held.is_embedded and each.get("fields"))
            wanted = id_type(self.theirs.entities[held.other])
            return (
                is_unknown
                or types_of(each) == wanted
                or {*types_of(each), *wanted} <= {"int", "long", "double"}
            )
        return True

    def _has_same_key(self, name: str) -> bool:
        """Whether references to their entity would hold the same values in ours."""
        if name not in self.merger.entities:
            return True
        mine, other = self.ours.entities[self.merger.entities[name]], self.theirs.entities[name]
        ours, theirs = ([k for k in one.get("key", ()) if k not in _IDS] for one in (mine, other))
        is_referred = any(
            one.other == mine["name"]
            for entity in (self.ours.entities.values() if theirs and not ours else ())
            for one in held_by(entity, self.ours).values()
        )
        types = {f["name"]: types_of(f) for f in mine.get("fields", ())}
        is_free = not (mine.get("key") or is_referred or self.merger.is_in_use)
        if theirs and is_free and types.get(theirs[0]) == id_type(other):
            ours = mine["key"] = theirs
        return ours == theirs

    def _give_way(self, field: Data, held: Held) -> None:
        """Their relationship takes our field's place, and all that we know of it."""
        for holder in (self.mine, *self.mine.get("variants", {}).get("cases", ())):
            holder["fields"] = [one for one in holder.get("fields", ()) if one is not field]
        ours, label = side_of(field, self.takes_rules), self.label(field["name"])
        rules, figures = (held.side, ours) if self.takes_rules else (ours, held.side)
        lay_side(rules, figures, held, label, self.note)
        held.side["field"] = field["name"]
        if not held.is_embedded:
            return
        child, each = self.theirs.entities[held.other], field.get("items") or field
        if self.takes_rules and is_measured(self.mine):
            count = self.mine["count"] * held.side.get("avg", 1)
            child |= {"count": max(1, round(count)), "assumed": False}
            held.link["assumed"] = False
        inner = _as_entity(each, f"{self.mine['name']}.{field['name']}", self.mine)
        _Pair(Merger(self.theirs, self.ours), child, inner, self.place).merge()

    def _link_and_field(self, held: Held, field: Data) -> None:
        theirs, label = side_of(field, not self.takes_rules), self.label(field["name"])
        each = field.get("items") or field
        each = self.theirs.shapes.get(each.get("shape", ""), each)
        is_object = held.is_embedded or held.link.get("copies") or held.link.get("fields")
        wanted = ["object"] if is_object else id_type(self.ours.entities[held.other])
        if ("array" in types_of(field)) != held.is_many and types_of(field) != ["any"]:
            self.note(f"{label} is a list in one source only.")
            return
        if types_of(each) not in (wanted, ["any"]) and "int" not in types_of(each):
            self.note(f"{label} is {wanted[0]}, but one source has it as {types_of(each)[0]}.")
        if self.takes_rules:
            lay_side(theirs, held.side, held, label, self.note)
        elif self.takes_figures:
            if not held.is_many and "avg" in theirs:  # that some lack it is all that is known
                theirs["avg"] = held.side.get("avg") or theirs["avg"]
            lay_side(held.side, theirs, held, label, self.note)
        if held.is_embedded and each.get("fields"):
            inner = _as_entity(each, label, self.other)
            if self.takes_figures:
                inner["count"] = max(1, round(self.other["count"] * held.side.get("avg", 1)))
                held.link["assumed"] = False
            merger = self.merger
            inside = Merger(self.ours, self.theirs, fixed=merger.fixed)
            inside.shapes = merger.shapes
            _Pair(inside, self.ours.entities[held.other], inner, self.place).merge()

    def _settings(self) -> None:
        mine, other = self.mine, self.other
        for key in ("description", "area", "source_table"):
            if other.get(key) and not mine.get(key):
                mine[key] = other[key]
        is_of_one_kind = bool(mine.get("source_table")) == bool(other.get("source_table"))
        # The database knows better than the code which indexes it has.
        is_newer = mine.get("source_indexes") is None or not self.takes_rules
        if other.get("source_indexes") is not None and is_newer and is_of_one_kind:
            mine["source_indexes"] = other["source_indexes"]
        if self.takes_rules:
            del mine["observed"]
            mine |= {OPEN: other.get(OPEN, self.theirs.allow_unknown_fields)}
        if "variants" in other and "variants" not in mine and self.takes_rules:
            _split_into_subtypes(mine, other["variants"])
        if other.get("observed"):
            self.ours.tables.pop(mine["name"], None)
        ours, theirs = home_of(mine, self.ours), home_of(other, self.theirs)
        if ours and theirs and ours != theirs and is_of_one_kind:
            self.note(f"{mine['name']} is stored as {quoted(ours)}, not as {quoted(theirs)}.")
        for target, overrides in self.theirs.overrides.items():
            for key, value in overrides.get(other["name"], {}).items():
                self._override(self.ours.override(mine["name"], target), key, value)

    def _override(self, override: Data, key: str, value: object) -> None:
        if key == "indexes" and isinstance(value, list):
            known = override.setdefault(key, [])
            known += [one for one in value if _stated(one) not in map(_stated, known)]
        elif key == "collection" and self.merger.is_in_use:
            return
        elif override.setdefault(key, value) != value and key == "ttl":
            self.note(
                f"{self.mine['name']} has another expiry in each source, and keeps the first."
            )


def merge_links(mine: Held, other: Held, label: str, pair: _Pair) -> None:
    link, theirs = mine.link, other.link
    is_alike = (link.get("stored_as"), mine.toward) == (theirs.get("stored_as"), other.toward)
    if pair.takes_rules and is_alike and not (link.get("strategy") or link.get("counted")):
        link["kind"] = theirs.get("kind", "one-to-many")
    for ours, second in ((mine, other), (mine.back, other.back)):
        if pair.takes_rules:
            is_alike = ours.is_many == second.is_many
            lay_side(second.side if is_alike else {}, ours.side, ours, label, pair.note)
        elif pair.takes_figures and (ours.is_many or not second.is_many or ours is not mine):
            lay_side(ours.side, second.side, ours, label, pair.note)
    if pair.takes_figures:
        link["assumed"] = bool(theirs.get("assumed"))
    link["inferred"] = bool(link.get("inferred") and theirs.get("inferred"))
    for key in ("description", "on_delete", "source_keys"):
        if theirs.get(key) and not link.get(key):
            link[key] = theirs[key]


def _as_entity(field: Data, name: str, holder: Data) -> Data:
    """An object's fields, to be merged like an entity's."""
    stated = {OPEN: field[OPEN]} if OPEN in field else {}
    return {
        "name": name,
        "fields": field.get("fields", []),
        "observed": holder.get("observed"),
    } | stated


def _stated(index: Data) -> Data:
    return {key: value for key, value in index.items() if value}


def _form(field: Data) -> object:
    return types_of(field), field.get("shape")


def _keep_ids(made: Data, old: Data) -> None:
    """So that history and comments stay with each field."""
    if "id" in old:
        made["id"] = old["id"]
    if made.get("items") and old.get("items"):
        _keep_ids(made["items"], old["items"])
    earlier = {one["name"]: one for one in old.get("fields", ())}
    for one in made.get("fields", ()):
        _keep_ids(one, earlier.get(one["name"], {}))


def _split_into_subtypes(entity: Data, variants: Data) -> None:
    """The entity has the fields of all the subtypes already, side by side."""
    fields = {field["name"]: field for field in entity["fields"]}
    moved = {field["name"] for case in variants["cases"] for field in case["fields"]}
    cases = [
        case | {"fields": [_in_subtype(one, fields[one["name"]]) for one in case["fields"]]}
        for case in variants["cases"]
    ]
    entity["fields"] = [field for name, field in fields.items() if name not in moved]
    entity["variants"] = variants | {"cases": cases}


def _in_subtype(declared: Data, merged: Data) -> Data:
    """Only the first subtype that has it takes the merged field's id."""
    made = merged | {"required": bool(declared.get("required"))}
    merged.pop("id", None)
    is_own = types_of(declared) == types_of(merged) or "shape" in str(declared)
    return made if is_own else declared
