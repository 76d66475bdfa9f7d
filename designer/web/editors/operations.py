"""Operations, and their `where`, `sort` and `with` items at any depth."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

from django import forms

from designer import edits
from designer.caching import cached_property
from designer.design.fields import Field, members
from designer.design.graph import Graph
from designer.design.model import Design
from designer.design.operations import BY_ID, Condition, Include, Operation, Ordering
from designer.design.values import Path, as_path
from designer.edits.tree import Gone, changed
from designer.errors import DesignError
from designer.layout.names import unused
from designer.text import indefinite, listed
from designer.web.editors import inputs
from designer.web.editors.adding import Adder
from designer.web.editors.base import Editor

# The keys that each kind of operation has, besides its entity or relationship.
KEYS_OF_KIND = {
    "read": ("where", "sort", "with_", "limit", "fields"),
    "insert": ("with_", "fields"),
    "update": ("where", "with_", "fields"),
    "delete": ("where", "with_"),
    "link": (),
    "unlink": (),
}
KINDS = [(kind, kind.capitalize()) for kind in KEYS_OF_KIND]
_PATH_DEPTH = 4
_PATHS_OFFERED = 500


def field_paths(graph: Graph, entity: str, link_fields: tuple[Field, ...] = ()) -> list[Path]:
    """The paths to offer. Shapes may be recursive, so only down to a depth."""

    def walk(fields: Iterable[Field], above: Path) -> Iterator[Path]:
        for field in fields:
            yield (path := (*above, field.name))
            if len(path) < _PATH_DEPTH:
                yield from walk(members(field, graph.shapes), path)

    top = graph.every_field(entity) + link_fields
    nested = islice(walk(top, ()), _PATHS_OFFERED)
    return list(dict.fromkeys([("id",), *nested, *((field.name,) for field in top)]))


def _fields_input(label: str, paths: list[Path], holder: Operation | Include) -> forms.Field:
    offered = dict.fromkeys([*paths, *map(as_path, holder.fields)])
    choices = [(inputs.packed(path), ".".join(path)) for path in offered]
    return inputs.some_of(label, choices, "With none ticked, all of them.")


def _ticked(holder: Operation | Include) -> list[str]:
    return [inputs.packed(as_path(field)) for field in holder.fields]


def _with_paths(holder: Operation | Include, changes: dict[str, Any]) -> dict[str, Any]:
    if "fields" in changes:
        ticked = inputs.in_kept_order(_ticked(holder), changes["fields"])
        return changes | {"fields": [json.loads(text) for text in ticked]}
    return changes


def _subjects(design: Design) -> dict[str, forms.Field]:
    entities = inputs.as_choices(entity.name for entity in design.entities)
    links = inputs.as_choices(link.name for link in design.relationships)
    return {
        "entity": inputs.one_of("Entity", entities),
        "relationship": inputs.one_of("Relationship", links),
    }


class NewOperation(Adder):
    slug, button, model, noun = "new-operation", "Add operation", Operation, "operation"

    def inputs(self) -> dict[str, forms.Field]:
        subjects = _subjects(self.design)
        subjects["relationship"].required = False
        return {
            "kind": inputs.one_of("Kind", KINDS if self.design.relationships else KINDS[:-2]),
            **subjects,
            "per_second": inputs.rate(),
            "name": inputs.Typed("Name", "Show a post"),
        }

    def read(self) -> dict[str, Any]:
        return {"per_second": 10}

    def keys(self, changes: dict[str, Any]) -> dict[str, Any]:
        kind = changes["kind"]
        changes.pop("relationship" if KEYS_OF_KIND[kind] else "entity")
        subject = indefinite(changes["entity"]) if "entity" in changes else changes["relationship"]
        taken = {operation.name for operation in self.design.operations}
        name = changes["name"] or unused(f"{kind.capitalize()} {subject}"[:190], taken)
        return changes | {"name": name, "where": BY_ID if kind == "read" else ()}


class OperationEditor(Editor):
    slug = "operation"

    def inputs(self) -> dict[str, forms.Field]:
        operation = self.spot_of("operation").part
        subject = "entity" if operation.entity else "relationship"
        found = {
            "name": inputs.name(),
            "per_second": inputs.rate(),
            "kind": inputs.one_of("Kind", KINDS),
            subject: _subjects(self.design)[subject],
            "description": inputs.prose(),
        }
        if "limit" in KEYS_OF_KIND[operation.kind]:
            found["limit"] = inputs.number("At most this many", "all that match")
        if "fields" in KEYS_OF_KIND[operation.kind]:
            label = {"read": "Fields read", "insert": "Fields written"}.get(operation.kind)
            paths = field_paths(self.graph, operation.entity)
            found["fields"] = _fields_input(label or "Fields changed", paths, operation)
        return found

    def read(self) -> dict[str, Any]:
        return super().read() | {"fields": _ticked(self.part)}

    def write(self, changes: dict[str, Any]) -> Design:
        operation = self.part
        changes = _with_paths(operation, changes) | self._new_subject(changes.get("kind"))
        kept = KEYS_OF_KIND[changes.get("kind", operation.kind)]
        if changes.get("entity", operation.entity) != operation.entity:
            kept = ("limit", "where") if operation.where == BY_ID else ("limit",)
            kept = tuple(set(kept) & set(KEYS_OF_KIND[changes.get("kind", operation.kind)]))
        lost = [key for key in KEYS_OF_KIND["read"] if key not in kept and getattr(operation, key)]
        cleared = {key: Operation.model_fields[key].default for key in lost}
        return super().write(changes | cleared | {"assumed": False})

    def _new_subject(self, kind: str | None) -> dict[str, str | None]:
        """Linking is about a relationship and the rest about an entity: take the nearest one."""
        operation = self.part
        if kind is None or bool(KEYS_OF_KIND[kind]) == bool(operation.entity):
            return {}
        if operation.entity is None:
            link = self.graph.relationships[operation.relationship]
            return {"entity": link.child, "relationship": None}
        if not (hops := self.graph.hops_from[operation.entity]):
            raise DesignError(f"{operation.entity} has no relationship to {kind}.", key="kind")
        return {"entity": None, "relationship": hops[0].name}


def item_subject(item: Condition | Ordering | Include) -> str:
    return inputs.packed([getattr(item, "field", None), item.relationship])


def item_spot(operation: edits.TreePosition, at: str, subject: str) -> edits.TreePosition:
    """The item at "with_.1.sort.0". Positions shift, so it must still be about `subject`."""
    spot = operation
    for key, index in re.findall(r"(where|sort|with_)\.([0-9]{1,4})", at):
        if key not in vars(spot.part):
            raise Gone
        spot = spot.inner(key, int(index))
    if spot is not operation and item_subject(spot.part) != subject:
        raise Gone
    return spot


def put_item(operation: edits.TreePosition, spot: edits.TreePosition, part: Any) -> Design:
    """`Spot.put`, and the operation is no longer an assumed one."""
    return edits.update(spot.put(part), operation.part.id, assumed=False)


class ItemEditor(Editor):
    slug = "item"

    @cached_property
    def item(self) -> edits.TreePosition:
        at, subject = self.address.get("at", ""), self.address.get("subject", "")
        return item_spot(self.spot_of("operation"), at, subject)

    @property
    def part(self) -> Any:
        return self.item.part

    @property
    def field_names(self) -> str:
        return listed(".".join(as_path(field)) for field in self.part.fields)

    def inputs(self) -> dict[str, forms.Field]:
        item = self.part
        if isinstance(item, Ordering):
            ways = [("up", "ascending"), ("down", "descending")]
            return {"direction": inputs.one_of("Direction", ways)}
        if isinstance(item, Condition) and item.field:
            ways = [
                ("eq", "equals a value"),
                ("in", "is one of several"),
                ("range", "is in a range"),
            ]
            return {"op": inputs.one_of("Comparison", ways)}
        if not isinstance(item, Include):
            return {}
        entity = self.spot.part.entity
        for step in self.item.trail[1:]:
            entity = (hop := self.graph.hop_of(entity, step.part)).other
        found: dict[str, forms.Field] = {}
        if hop.many or item.limit or item.count:
            found = {
                "limit": inputs.number("At most", "all"),
                "count": inputs.flag("Only how many"),
            }
        if not item.count:
            paths = field_paths(self.graph, entity, hop.relationship.fields)
            found["fields"] = _fields_input("Fields", paths, item)
        return found

    def read(self) -> dict[str, Any]:
        item = self.part
        if isinstance(item, Ordering):
            return {"direction": "down" if item.descending else "up"}
        return super().read() | ({"fields": _ticked(item)} if isinstance(item, Include) else {})

    def write(self, changes: dict[str, Any]) -> Design:
        if "direction" in changes:
            changes = {"descending": changes["direction"] == "down"}
        item = changed(self.part, **_with_paths(self.part, changes))
        return put_item(self.spot, self.item, item)
