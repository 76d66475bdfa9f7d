"""Whether every value that an old field allowed is still allowed, in the same stored form."""

from collections.abc import Iterator
from typing import Any

import regex

from designer.design.fields import (
    APPLIES_TO,
    INTEGER_RANGES,
    Field,
    allows_unknown,
    parse_date,
    resolve,
    takes_null,
)
from designer.design.sentences import type_label
from designer.design.values import NUMBER_TYPES, FieldType
from designer.design.vectors import as_array
from designer.diff.model import Aspect, Break, aspects
from designer.exports.forms import distinct
from designer.layout.model import Layout
from designer.text import listed, quoted

_WIDER: dict[str, tuple[FieldType, ...]] = {"int": ("long", "double")}
_AS_WRITTEN = frozenset({"string", "bool", "int", "double"})
_ANYTHING = Field(type="any", nullable=True)
OPENNESS = "allow_unknown_fields"
_BOUNDS = {
    "min": "may be below {}",
    "max": "may be above {}",
    "min_length": "may be shorter than {}",
    "max_length": "may be longer than {}",
    "min_items": "may hold fewer than {} items",
    "max_items": "may hold more than {} items",
}


def presence_faults(old: Any, new: Any) -> Iterator[tuple[str, str]]:
    """For two fields or two slots: each key that was tightened, and what old documents may do."""
    if new.required and not old.required:
        yield "required", "may be missing, and is now required"
    if old.nullable and not new.nullable:
        yield "nullable", "may be null, which is no longer allowed"


class FieldCheck:
    """Compares fields of two aligned layouts. `place` is the stored path, for the reasons."""

    def __init__(self, old: Layout, new: Layout) -> None:
        self.old_shapes, self.new_shapes = old.graph.shapes, new.graph.shapes
        self.target = new.target
        self._designs = old.design, new.design
        self._shapes_seen: set[object] = set()

    def openness(self, old: bool | None, new: bool | None) -> tuple[bool, bool]:
        """Whether an entity or object that says so of itself took unknown fields, and does now."""
        before, after = (design.allow_unknown_fields for design in self._designs)
        return allows_unknown(old, before), allows_unknown(new, after)

    def breaks(
        self, old: Field, new: Field, place: str, owners: set[str | None], prefix: str = ""
    ) -> Iterator[Break]:
        """`owners`: the ids of the elements whose keys the field takes."""
        if old.shape and new.shape:
            # Shapes may be recursive, so each field that uses one is compared once.
            use = (old.shape, new.shape, prefix, frozenset(owners))
            if use in self._shapes_seen:
                return
            self._shapes_seen.add(use)
        shape = self.new_shapes.get(new.shape or "")
        # Swapping a type or a shape brings along whatever differs inside it.
        swapped = frozenset((owner, prefix + key) for owner in owners for key in ("type", "shape"))
        old, new = as_array(resolve(old, self.old_shapes)), as_array(resolve(new, self.new_shapes))
        for key, fault in self._faults(old, new):
            key = "dimensions" if new.dimensions and key.endswith("_items") else key
            causes: set[Aspect] = {(owner, prefix + key) for owner in owners}
            causes |= {(shape.id, key)} if shape else set()
            yield Break(f"Stored {quoted(place)} {fault}.", swapped | causes)
        shared = set(old.types) & set(new.types)
        if "any" in new.types:
            return
        if shape:
            owners, prefix = {shape.id}, ""
        inner: list[Break] = []
        if shared & {"array", "map"} and new.items:
            before = old.items or _ANYTHING
            inner += self.breaks(before, new.items, f"{place}[]", owners, f"{prefix}items.")
            if takes_null(before, self.old_shapes) > takes_null(new.items, self.new_shapes):
                nullable = frozenset((owner, f"{prefix}items.nullable") for owner in owners)
                inner.append(Break(f"Stored {quoted(place)} may hold nulls.", nullable))
        if "object" in shared and new.fields:
            inner += self._members(old, new, place, owners, prefix)
        for reason, blamed in inner:
            # The parts of a composite id stand for the key's fields.
            keyed = {(owner, key) for part, key in blamed if part == "" for owner in owners}
            yield Break(reason, blamed | swapped | keyed)

    def _members(
        self, old: Field, new: Field, place: str, owners: set[str | None], prefix: str
    ) -> Iterator[Break]:
        was_open, is_open = self.openness(old.allow_unknown_fields, new.allow_unknown_fields)
        if old.fields and was_open and not is_open:
            yield now_closed(place, frozenset((o, f"{prefix}{OPENNESS}") for o in owners))
        if not old.fields and not is_open:
            added = frozenset((field.id, "added") for field in new.fields)
            yield Break(f"Stored {quoted(place)} may hold any fields, and now only these.", added)
        for before, after in _side_by_side(old.fields, new.fields):
            element, inner = (after or before).id or "", f"{place}.{(before or after).name}"
            if after is None:
                if not is_open:
                    yield left_over(inner, aspects(element, "removed"))
            elif before is None:
                if after.required:
                    yield lacking(inner, aspects(element, "added"))
            else:
                if before.name != after.name:
                    yield misnamed(inner, after.name, aspects(element, "name"))
                resolved = resolve(before, self.old_shapes), resolve(after, self.new_shapes)
                for key, fault in presence_faults(*resolved):
                    yield Break(f"Stored {quoted(inner)} {fault}.", aspects(element, key))
                yield from self.breaks(before, after, inner, {element})

    def _is_text(self, field: Field, name: FieldType) -> bool:
        """Whether the target stores this field's whole numbers as strings."""
        return isinstance(
            self.target.stored_scalar(1, field.model_copy(update={"type": name})), str
        )

    def _faults(self, old: Field, new: Field) -> Iterator[tuple[str, str]]:
        if new.unique and not old.unique:
            yield "unique", "may hold duplicates"
        # The exported models fill a default in where a document leaves the field out.
        if not old.required and old.default not in (None, new.default):
            yield "default", "may be absent, which would now be read as another value"
        lost = [name for name in old.types if not successor(name, new)]
        if lost:
            yield "type", f"may be {listed(lost, 'or')}, and must now be {type_label(new)}"
            return
        for name in (n for n in old.types if n in INTEGER_RANGES and "any" not in new.types):
            was = self._is_text(old, name)
            if was != self._is_text(new, successor(name, new) or name):
                forms = ("text", "a number") if was else ("a number", "text")
                for key in ("min", "max", "enum"):
                    yield key, f"is {forms[0]}, and would now be stored as {forms[1]}"
        allowed = distinct([None, *new.enum])
        if new.enum and not (old.enum and len(distinct([*allowed, *old.enum])) == len(allowed)):
            yield "enum", "may hold a value that is no longer allowed"
        # Under `any`, the allowed values are taken as JSON writes them.
        is_widened = "any" in new.types and "any" not in old.types
        if new.enum and is_widened and not _AS_WRITTEN.issuperset(old.types):
            yield "type", "is stored in another form than its allowed values would now have"
        yield from _bound_faults(old, new)
        if "string" in old.types:
            if new.pattern not in (None, old.pattern) and not _all_match(old, new.pattern or ""):
                yield "pattern", "may not match the new pattern"
            if new.format not in (None, old.format):
                yield "format", f"may not be in {new.format} format"


def _side_by_side(old: tuple[Field, ...], new: tuple[Field, ...]) -> Iterator[tuple[Any, Any]]:
    """By id, else by name: two shapes share no ids, and the parts of a composite id have none."""
    common = {field.id for field in old} & {field.id for field in new} - {None}

    def labelled(fields: tuple[Field, ...]) -> dict[object, Field]:
        return {field.id if field.id in common else (field.name,): field for field in fields}

    before, after = labelled(old), labelled(new)
    return ((before.get(label), after.get(label)) for label in after | before)


def left_over(place: str, causes: frozenset[Aspect]) -> Break:
    return Break(f"Stored documents may hold {quoted(place)}, which is now refused.", causes)


def now_closed(place: str, causes: frozenset[Aspect]) -> Break:
    reason = f"Stored {quoted(place)} may hold fields that the design does not declare."
    return Break(reason, causes | aspects(None, OPENNESS))


def lacking(place: str, causes: frozenset[Aspect]) -> Break:
    return Break(f"Stored documents lack {quoted(place)}, which they now need.", causes)


def misnamed(place: str, name: str, causes: frozenset[Aspect]) -> Break:
    return Break(f"Stored {quoted(place)} would now be looked for as {quoted(name)}.", causes)


def successor(name: FieldType, new: Field) -> FieldType | None:
    """The type that takes old values of this type as they are stored."""
    candidates: tuple[FieldType, ...] = (name, *_WIDER.get(name, ()), "any")
    return next((one for one in candidates if one in new.types), None)


def _all_match(old: Field, pattern: str) -> bool:
    texts = [value for value in old.enum if isinstance(value, str)]
    try:
        return bool(texts) and all(regex.search(pattern, text, timeout=0.05) for text in texts)
    except TimeoutError:
        return False


def _extents(field: Field) -> dict[str, Any]:
    """The bounds that values keep to: as stated, else as the type or the allowed values imply."""
    found = {key: getattr(field, key) for key in _BOUNDS}
    for key in ("min", "max"):
        if isinstance(found[key], str):
            found[key] = parse_date(found[key])
    implied: dict[str, Any] = {"min_length": 0, "min_items": 0}
    values: list[Any] = [value for value in field.enum if value is not None]
    if values and NUMBER_TYPES.issuperset(field.types) and str not in map(type, values):
        implied |= {"min": min(values), "max": max(values)}
    elif values and field.type == "string":
        implied |= {"min_length": min(map(len, values)), "max_length": max(map(len, values))}
    elif isinstance(field.type, str) and field.type in INTEGER_RANGES:
        implied |= dict(zip(("min", "max"), INTEGER_RANGES[field.type], strict=True))
    for key, value in implied.items():
        tightest = max if key.startswith("min") else min
        found[key] = value if found[key] is None else tightest(value, found[key])
    return found


def _bound_faults(old: Field, new: Field) -> Iterator[tuple[str, str]]:
    extents = _extents(old)
    for key, fault in _BOUNDS.items():
        stated = getattr(new, key)
        if stated is None or APPLIES_TO[key].isdisjoint(old.types):
            continue
        was, limit = extents[key], parse_date(stated) if isinstance(stated, str) else stated
        comparable = was is not None and isinstance(was, int | float) != isinstance(stated, str)
        if not comparable or (was < limit if key.startswith("min") else was > limit):
            yield key, fault.format(stated)
