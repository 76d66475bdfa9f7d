"""Random workloads with fixed values, `ne`, `exists`, `prefix` and `any`, at any nesting."""

from datetime import datetime
from random import Random

from designer.design.conditions import compared_field, faults
from designer.design.file import design_from_data, to_data
from designer.design.graph import Graph
from designer.design.operations import Condition
from designer.samples import design_data
from tests.queries.reference import values_at
from tests.queries.workloads import _Workload
from tests.support.designs import random_design


def filtered_design(seed, operations=10, target="mongodb"):
    return with_filters(random_design(seed, operations=False, target=target), seed, operations)


def with_filters(design, seed, operations=10):
    maker = _Filters(Graph(design), Random(seed), design_data(design, 5, 1))
    workload = [maker.operation(f"Operation {number}") for number in range(operations)]
    return design_from_data(to_data(design) | {"format": 2, "operations": workload})


def _written(value):
    if isinstance(value, datetime):
        return value.isoformat()
    return value if isinstance(value, str | int | float) else str(value)


class _Filters(_Workload):
    """Fixed values come from sample data, so that some records pass."""

    def __init__(self, graph, random, data):
        super().__init__(graph, random)
        self.data = data

    def operation(self, name):
        entity = self.random.choice(list(self.graph.entities))
        kind = self.random.choice(["read"] * 4 + ["update", "update", "delete"])
        operation = {"name": name, "kind": kind, "entity": entity, "where": self.where(entity, 2)}
        if kind == "read":
            return operation | self.view(entity, None, 0)
        return operation | (self.change(entity, None, 1) if kind == "update" else {})

    def where(self, entity, depth):
        return [self.condition(entity, depth) for _ in range(self.random.choice([1, 1, 2]))]

    def condition(self, entity, depth):
        if depth and self.chance(0.3):
            return {"any": [self.condition(entity, depth - self.chance(0.7)) for _ in range(2)]}
        if depth and self.graph.hops_from[entity] and self.chance(0.45):
            hop = self.random.choice(self.graph.hops_from[entity])
            nested = self.where(hop.other, depth - 1) if self.chance(0.6) else []
            return self.across(hop) | {"where": nested}
        while True:
            condition = self.on_field(entity)
            if not any(faults(self.graph, entity, Condition(**condition))):
                return condition

    def on_field(self, entity):
        fields, random = self.graph.fields(entity), self.random
        op = random.choice(
            ["eq", "in", "range", "ne", "ne", "exists", "exists", "prefix", "prefix"]
        )
        paths = [*self.paths(fields), ("id",)]
        if op == "exists":
            path = random.choice(paths + [(field.name,) for field in fields])
            return {"field": path, "op": op, "value": random.choice([None, True, False, False])}
        path = random.choice(paths)
        if op == "range" and compared_field(self.graph, entity, path).type == "object":
            op = "eq"
        records = (self.data.record(entity, row) for row in self.data.rows(entity))
        seen = [
            _written(v) for one in records for v in values_at(one.fields, path) if v is not None
        ]
        if not seen or self.chance(0.5):
            return {"field": path, "op": op}
        one, other = random.choices(seen, k=2)
        values = {
            "in": [one, other],
            "range": random.choice([[one, other], [one, None], [None, one]]),
            "prefix": str(one)[:2],
        }
        return {"field": path, "op": op, "value": values.get(op, one)}


def messages_design():
    def field(name, type, **rules):
        return {"name": name, "type": type, "required": True} | rules

    def link(name, parent, child, most=None, kind="one-to-many", least=1):
        sides = {"children": {"avg": 2, "max": most}, "parents": {"min": least}}
        sides = {"parents": {"min": least}} if kind == "one-to-one" else sides
        return {"name": name, "parent": parent, "child": child, "kind": kind} | sides

    def operation(name, entity, *where, kind="read", **more):
        return {"name": name, "kind": kind, "entity": entity, "where": list(where)} | more

    attribute = {"type": "object", "fields": [field("k", "string"), field("v", "int")]}
    message = [
        field("sentAt", "date"),
        field("removed", "bool"),
        field("state", "string", enum=["draft", "sent", "read"]),
        field("readAt", "date", required=False, nullable=True),
        field("fee", "decimal", min=0, max=10),
        field("tags", "array", items={"type": "string", "enum": ["a", "b", "c"]}, required=False),
        field("attributes", "array", items=attribute),
    ]
    entities = [
        {"name": "User", "count": 1000, "fields": [field("name", "string", unique=True)]},
        {"name": "Profile", "fields": [field("city", "string", required=False)]},
        {"name": "Message", "fields": message},
        {"name": "File", "fields": [field("name", "string"), field("size", "int", required=False)]},
    ]
    relationships = [
        link("sent", "User", "Message"),
        link("received", "User", "Message"),
        link("has", "User", "Profile", kind="one-to-one"),
        link("holds", "Message", "File", most=5),
    ]
    live, newest = {"field": "removed", "value": False}, [{"field": "sentAt", "descending": True}]
    either = {"any": [{"relationship": "sent"}, {"relationship": "received"}]}
    named, unread = {"field": "name", "op": "prefix"}, {"field": "readAt", "value": None}
    unsized = {"field": "size", "op": "exists", "value": False}
    since = {"field": "sentAt", "op": "range", "value": ["2001-01-01", None]}
    operations = [
        operation("Mailbox", "Message", either, live, sort=newest, limit=3),
        operation("Drafts", "Message", {"field": "state", "op": "in", "value": ["draft", "read"]}),
        operation("Cheap", "Message", {"field": "fee", "op": "range", "value": [0, "5.5"]}, since),
        operation("Untagged", "Message", {"field": "tags", "op": "ne"}, live),
        operation("By attribute", "Message", *({"field": ["attributes", k]} for k in "kv")),
        operation("Find people", "User", named),
        operation(
            "Elsewhere", "User", {"relationship": "has", "where": [{"field": "city", "op": "ne"}]}
        ),
        operation(
            "With a file",
            "Message",
            {"relationship": "holds", "where": [{"any": [named, unsized]}]},
        ),
        operation("Files", "File", {"any": [named, {"relationship": "holds", "where": [either]}]}),
        operation("Mark read", "Message", either, unread, kind="update", fields=["readAt"]),
        operation("Measure", "File", {"any": [named, unsized]}, kind="update", fields=["size"]),
        operation("Remove", "Message", {"field": "id"}, live, kind="update", fields=["removed"]),
        operation("Purge", "File", named, {"field": "size", "op": "exists"}, kind="delete"),
    ]
    parts = {"entities": entities, "relationships": relationships, "operations": operations}
    return design_from_data({"format": 2, "name": "Messages"} | parts)
