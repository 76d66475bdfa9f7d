"""The forms that add an operation and edit its own keys."""

from typing import Any

from django import forms

from designer.design.model import Design
from designer.design.operations import BY_ID, KEYS_BY_KIND, Condition, Operation
from designer.edits import operations
from designer.errors import DesignError
from designer.layout.names import unused
from designer.text import indefinite
from designer.web.editors import inputs, paths
from designer.web.editors.adding import Adder
from designer.web.editors.base import Editor

_EXPLAINED = {"aggregate": "Aggregate (totals)", "upsert": "Upsert (update or create)"}
KINDS = [(kind, kind.capitalize()) for kind in KEYS_BY_KIND]


def _is_on_entity(kind: str) -> bool:
    return "entity" in KEYS_BY_KIND[kind]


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
        kinds = [
            (kind, _EXPLAINED.get(kind, label))
            for kind, label in KINDS
            if self.design.relationships or _is_on_entity(kind)
        ]
        return {
            "kind": inputs.one_of("Kind", kinds),
            **subjects,
            "per_second": inputs.rate(),
            "name": inputs.Typed("Name", "Show a post"),
        }

    def read(self) -> dict[str, Any]:
        return {"per_second": 10}

    def keys(self, changes: dict[str, Any]) -> dict[str, Any]:
        kind = changes["kind"]
        changes.pop("relationship" if _is_on_entity(kind) else "entity")
        subject = indefinite(changes["entity"]) if "entity" in changes else changes["relationship"]
        taken = {operation.name for operation in self.design.operations}
        name = changes["name"] or unused(f"{kind.capitalize()} {subject}"[:190], taken)
        totals = (operations.COUNT,) if kind == "aggregate" else ()
        where: tuple[Condition, ...] = BY_ID if kind == "read" else ()
        if kind == "upsert":
            where = operations.naming_one(self.graph, changes["entity"])
        return changes | {"name": name, "where": where, "totals": totals}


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
        if operation.kind == "read":
            label = "Size of a page" if operation.paged else "At most this many"
            found["limit"] = inputs.number(label, "all that match")
            if operation.sort and operation.limit:
                found["paged"] = inputs.flag("In pages", "Each answer has a cursor for the next.")
        elif operation.group_by or operation.limit:
            found["limit"] = inputs.number("At most this many", "all groups")
        return found | self._field_inputs(operation)

    def _field_inputs(self, operation: Operation) -> dict[str, forms.Field]:
        keys, entity = KEYS_BY_KIND[operation.kind], operation.entity or ""
        if "fields" not in keys:
            return {}
        label = {"read": "Fields read", "insert": "Fields written"}.get(operation.kind)
        hint = "" if operation.increments else paths.NONE_IS_ALL
        offered = paths.field_paths(self.graph, entity)
        if "increments" in keys:
            offered = [path for path in offered if not self.graph.is_identity(entity, path)]
        found = {"fields": paths.ticks(label or "Fields changed", offered, operation.fields, hint)}
        counters = paths.counters(self.graph, entity) if "increments" in keys else []
        if counters or operation.increments:
            hint = "The caller gives an amount to add, so that two at once both count."
            found["increments"] = paths.ticks("Fields raised", counters, operation.increments, hint)
        return found

    def read(self) -> dict[str, Any]:
        ticked = {key: paths.ticked(getattr(self.part, key)) for key in ("fields", "increments")}
        return super().read() | ticked

    def write(self, changes: dict[str, Any]) -> Design:
        changes = paths.as_paths(self.part, changes) | self._new_subject(changes.get("kind"))
        return operations.update(self.design, self.part, **changes)

    def _new_subject(self, kind: str | None) -> dict[str, str | None]:
        """Linking is about a relationship and the rest about an entity: take the nearest one."""
        operation = self.part
        if kind is None or _is_on_entity(kind) == bool(operation.entity):
            return {}
        if operation.entity is None:
            link = self.graph.relationships[operation.relationship]
            return {"entity": link.child, "relationship": None}
        if not (hops := self.graph.hops_from[operation.entity]):
            raise DesignError(f"{operation.entity} has no relationship to {kind}.", key="kind")
        return {"entity": None, "relationship": hops[0].name}
