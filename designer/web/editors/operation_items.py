"""The form of one item in an operation's lists, at any depth."""

import re
from dataclasses import dataclass
from typing import Any

from django import forms
from django.core.exceptions import ValidationError

from designer import edits
from designer.caching import cached_property
from designer.design import totals
from designer.design.conditions import compared_field
from designer.design.fields import Field
from designer.design.graph import Graph, Hop
from designer.design.model import Design
from designer.design.operations import SEARCHES, Condition, Grouping, Include, Ordering, Total
from designer.design.searches import SEARCHES_BY_KIND, search_in
from designer.design.sentences import describe_test
from designer.design.values import KEY_TYPES, Path, as_path
from designer.edits import operations
from designer.edits.tree import Gone, changed
from designer.errors import DesignError
from designer.layout.names import styled, unused, words
from designer.text import listed
from designer.web.editors import inputs, literals, paths
from designer.web.editors.base import Editor

_COMPARISONS = {
    "eq": "equals a value",
    "ne": "differs from a value",
    "in": "is one of several",
    "range": "is in a range",
    "prefix": "starts with",
    "text": "contains words",
    "near": "is near a point",
    "similar": "is similar to a vector",
    "exists": "is set",
    "missing": "is missing or null",
}
_MEASURES = {"sum": "sum", "avg": "average", "max": "highest", "min": "lowest", "count": "count"}
_UNITS = [(unit, f"by {unit} (UTC)") for unit in ("hour", "day", "month", "year")]
_FIXED = ("value", "low", "high")


def item_subject(item: Any) -> str:
    return inputs.packed([getattr(item, key, None) for key in ("field", "relationship")])


def item_spot(operation: edits.TreePosition, at: str, subject: str) -> edits.TreePosition:
    """The item at "with_.1.sort.0". Positions shift, so it must still be about `subject`."""
    spot = operation
    for key, index in re.findall(r"(where|any|group_by|totals|sort|with_)\.([0-9]{1,4})", at):
        if key not in vars(spot.part):
            raise Gone
        spot = spot.inner(key, int(index))
    if spot is not operation and item_subject(spot.part) != subject:
        raise Gone
    return spot


@dataclass(frozen=True)
class Place:
    """The entity that a list's items are about, and the `with` hop that led there."""

    entity: str
    via: Hop | None = None

    @property
    def link_fields(self) -> tuple[Field, ...]:
        return self.via.relationship.fields if self.via else ()

    def inside(self, graph: Graph, item: Any) -> "Place":
        if item.relationship is None:
            return self
        hop = graph.hop_of(self.entity, item)
        return Place(hop.other, hop if isinstance(item, Include) else None)


def total_name(graph: Graph, place: Place, of: str, path: Path) -> str:
    """ "sumTokens" in an aggregate, "messageSumTokens" in a read of the parent."""
    parts = [place.entity, of, *path] if place.via else [of, *path]
    return styled(tuple(word for part in parts for word in words(part)), graph.design.naming)


class ItemEditor(Editor):
    slug = "item"

    @cached_property
    def item(self) -> edits.TreePosition:
        at, subject = self.address.get("at", ""), self.address.get("subject", "")
        if (item := item_spot(self.spot_of("operation"), at, subject)) is self.spot:
            raise Gone
        return item

    @property
    def part(self) -> Any:
        return self.item.part

    @cached_property
    def place(self) -> Place:
        place = Place(self.spot.part.entity)
        for step in self.item.trail[1:-1]:
            place = place.inside(self.graph, step.part)
        return place

    @property
    def compared(self) -> Field:
        """What a fixed value is read as. Null is no value: that is the comparison “missing”."""
        field = compared_field(self.graph, self.place.entity, self.part.path)
        return field.model_copy(update={"nullable": False})

    @property
    def field_names(self) -> str:
        return listed(".".join(as_path(field)) for field in self.part.fields)

    @property
    def value_summary(self) -> str:
        is_fixed = self.part.value is not None
        return f"Fixed: {describe_test(self.part)}" if is_fixed else "The caller gives the value"

    def summary(self, changes: dict[str, Any]) -> str:
        if list(changes) == ["name"]:
            return f"Renamed a total of {self.subject} to {self.in_words('name', changes['name'])}"
        return super().summary(changes)

    def inputs(self) -> dict[str, forms.Field]:
        item = self.part
        match item:
            case Ordering():
                ways = [("up", "ascending"), ("down", "descending")]
                return {"direction": inputs.one_of("Direction", ways)}
            case Condition() if item.field and self.spot.part.kind != "upsert":
                return self._condition_inputs(item)
            case Grouping() if item.field and self.compared.type == "date":
                return {"unit": inputs.one_of("Period", _UNITS, blank="by exact time")}
            case Total():
                return self._total_inputs(item)
            case Include() if item.count or not item.totals:
                return self._include_inputs(item)
        return {}

    def _condition_inputs(self, item: Condition) -> dict[str, forms.Field]:
        operation = self.spot.part
        is_free = self.item.above is self.spot and search_in(operation.where) in (None, item)
        searches = SEARCHES_BY_KIND.get(operation.kind, ()) if is_free else ()
        suited = {*paths.operators(self.graph, self.place.entity, item.path, searches), item.op}
        if "exists" in suited:
            suited.add("missing")
        ways = [way for way in _COMPARISONS.items() if way[0] in suited]
        found: dict[str, forms.Field] = {"op": inputs.one_of("Comparison", ways)}
        types = self.compared.types
        if item.op in ("exists", *SEARCHES) or (KEY_TYPES | {"any"}).isdisjoint(types):
            return found
        example = {"bool": "true or false", "date": "2024-01-31"}.get(types[0], "")
        if item.op == "range":
            found["low"] = inputs.Typed("Fixed: from", example)
            found["high"] = inputs.Typed("Fixed: before", example)
        else:
            label, hint = ("Fixed values", "a, b") if item.op == "in" else ("Fixed value", example)
            found["value"] = inputs.Typed(label, hint, help_text="Left empty, it is a parameter.")
        return found

    def _total_inputs(self, item: Total) -> dict[str, forms.Field]:
        found: dict[str, forms.Field] = {"name": inputs.name(label="Name in the answer")}
        if item.path:
            suited = totals.measures_of(self.graph, self.place.entity, item.path, self.place.via)
            found["of"] = inputs.one_of("Total", [(of, _MEASURES[of]) for of in suited])
        return found

    def _include_inputs(self, item: Include) -> dict[str, forms.Field]:
        hop = self.graph.hop_of(self.place.entity, item)
        found: dict[str, forms.Field] = {}
        if hop.many or item.limit or item.count:
            if not item.totals:
                found["limit"] = inputs.number("At most", "all")
            found["count"] = inputs.flag("Only how many")
        if not item.count:
            offered = paths.field_paths(self.graph, hop.other, hop.relationship.fields)
            found["fields"] = paths.ticks("Fields", offered, item.fields)
        return found

    def read(self) -> dict[str, Any]:
        item = self.part
        match item:
            case Ordering():
                return {"direction": "down" if item.descending else "up"}
            case Include():
                return super().read() | {"fields": paths.ticked(item.fields)}
            case Condition(op="exists"):
                return {"op": "missing" if item.value is False else "exists"}
            case Condition() if item.value is not None:
                return {"op": item.op} | self._fixed_texts(item)
        return super().read()

    def _fixed_texts(self, item: Condition) -> dict[str, str]:
        field = Field(type="string") if item.op == "prefix" else self.compared
        values = item.value if isinstance(item.value, list) else [item.value]
        texts = ["" if one is None else literals.write_literal(one, field) for one in values]
        if item.op == "range":
            return dict(zip(("low", "high"), texts, strict=True))
        return {"value": ", ".join(texts)}

    def write(self, changes: dict[str, Any]) -> Design:
        item = self.part
        match item:
            case Ordering():
                changes = {"descending": changes["direction"] == "down"}
            case Condition():
                changes = self._comparison(item, changes)
            case Total() if "name" not in changes:
                changes |= self._name_that_follows(item, changes["of"])
            case Include():
                changes = paths.as_paths(item, changes)
        return operations.put_item(self.design, self.item, changed(item, **changes))

    def _name_that_follows(self, item: Total, of: str) -> dict[str, str]:
        """An average must not be left with the name that was made up for a sum."""
        was, now = (total_name(self.graph, self.place, one, item.path) for one in (item.of, of))
        if item.name.rstrip("0123456789") != was.rstrip("0123456789") or not self.item.above:
            return {}
        return {"name": unused(now, {total.name for total in self.item.above.part.totals})}

    def _comparison(self, item: Condition, changes: dict[str, Any]) -> dict[str, Any]:
        op = changes.get("op", item.op)
        if op == "missing":
            return {"op": "exists", "value": False}
        if op == "exists":
            return {"op": op, "value": True if item.op == "exists" else None}
        value = item.value if item.op != "exists" else None
        if not changes.keys().isdisjoint(_FIXED):
            value = self._typed_value(item.op, {**self.initial, **changes})
        return {"op": op, "value": value if op == item.op else _converted(value, item.op, op)}

    def _typed_value(self, op: str, texts: dict[str, Any]) -> Any:
        if op != "range":
            return self._literal(op, "value", texts.get("value"))
        bounds = [self._literal(op, key, texts.get(key)) for key in ("low", "high")]
        return None if bounds == [None, None] else bounds

    def _literal(self, op: str, key: str, text: str | None) -> Any:
        if not text:
            return None
        field = Field(type="string") if op == "prefix" else self.compared
        try:
            if op == "in":
                return list(literals.read_literals(text, field))
            return literals.read_literal(text, field)
        except ValidationError as error:
            raise DesignError(error.messages[0], key=key) from None


def _converted(value: Any, old: str, new: str) -> Any:
    """A fixed value stays where the new comparison can use all of it."""
    values = value if isinstance(value, list) else [value]
    if value is None or len(values) != 1 or not {old, new} <= {"eq", "ne", "in", "prefix"}:
        return None
    return values if new == "in" else values[0]
