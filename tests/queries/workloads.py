"""Random designs with workloads that use every feature of an operation, for the central test."""

from random import Random

from designer.design.fields import members
from designer.design.file import design_from_data, to_data
from designer.design.graph import Graph
from tests.support.designs import random_design
from tests.support.exports import named_design

SORTABLE = ("string", "int", "long", "double", "decimal", "date", "bool", "objectId")


def busy_design(seed, operations=10, **switches):
    design = random_design(seed, operations=False, **{"target": "mongodb"} | switches)
    return with_workload(design, seed, operations)


def with_workload(design, seed, operations=10):
    maker = _Workload(Graph(design), Random(seed))
    workload = [maker.operation(f"Operation {number}") for number in range(operations)]
    return design_from_data(to_data(design) | {"format": 1, "operations": workload})


class _Workload:
    def __init__(self, graph, random):
        self.graph, self.random = graph, random

    def chance(self, share):
        return self.random.random() < share

    def some(self, items, most):
        return self.random.sample(list(items), self.random.randint(0, min(most, len(items))))

    def operation(self, name):
        graph, random = self.graph, self.random
        kinds = ["read"] * 4 + ["insert", "insert", "update", "update", "delete"]
        kind = random.choice(kinds + (["link", "unlink"] if graph.relationships else []))
        operation = {"name": name, "kind": kind, "per_second": random.choice([1, 20, 500])}
        if kind in ("link", "unlink"):
            return operation | {"relationship": random.choice(list(graph.relationships))}
        entity = operation["entity"] = random.choice(list(graph.entities))
        if kind == "read":
            return operation | {"where": self.where(entity, 2), **self.view(entity, None, 2)}
        if kind != "insert" and self.chance(0.4):
            operation["where"] = self.where(entity, 1)
        if kind == "update":
            return operation | self.change(entity, None, 1)
        return operation | {"with": self.along(entity, 2 if kind == "insert" else self.chance(0.2))}

    def across(self, hop):
        return {"relationship": hop.name, "to": hop.toward}

    def along(self, entity, depth):
        hops = self.some(self.graph.hops_from[entity], depth)
        return [self.across(hop) | {"with": self.along(hop.other, depth - 1)} for hop in hops]

    def paths(self, fields, above=()):
        """Those of plain values, also in objects and arrays."""
        for field in fields:
            element = field.items if field.type == "array" and field.items else field
            if element.type in SORTABLE:
                yield (*above, field.name)
            elif element.type == "object" and not above:
                yield from self.paths(members(field, self.graph.shapes), (field.name,))

    def where(self, entity, depth):
        if self.chance(0.25):
            return [{"field": "id", "op": self.random.choice(["eq", "eq", "in"])}]
        where = [
            {"field": path, "op": self.random.choice(["eq", "in", "range"])}
            for path in self.some(list(self.paths(self.graph.fields(entity))), 2)
        ]
        for hop in self.some(self.graph.hops_from[entity], depth):
            nested = self.where(hop.other, depth - 1) if self.chance(0.5) else []
            where.append(self.across(hop) | {"where": nested})
        return where

    def view(self, entity, via, depth):
        fields = (*self.graph.fields(entity), *(via.relationship.fields if via else ()))
        hops = self.graph.hops_from[entity]
        view = {"fields": self.some([field.name for field in fields] + ["id"], 2), "with": []}
        if via is None or via.many:
            keys = [{"field": f.name} for f in fields if f.type in SORTABLE]
            keys += [self.across(hop) for hop in hops if hop.many and self.chance(0.3)]
            view["sort"] = [key | {"descending": self.chance(0.5)} for key in self.some(keys, 2)]
            view["limit"] = self.random.choice([None, 1, 2, 5])
        for hop in self.some(hops, depth):
            inner = {"count": True} if self.chance(0.25) else self.view(hop.other, hop, depth - 1)
            view["with"].append(self.across(hop) | inner)
        return view

    def change(self, entity, via, depth):
        fixed = {"id", "_id", "sort", *(field.name for field in self.graph.identity(entity))}
        fields = [field for field in self.graph.fields(entity) if field.name not in fixed]
        paths = [(field.name,) for field in fields] + list(self.paths(fields))
        paths += [(field.name,) for field in via.relationship.fields] if via else []
        hops = self.some(self.graph.hops_from[entity], depth) if self.chance(0.4) else []
        along = [self.across(hop) | self.change(hop.other, hop, depth - 1) for hop in hops]
        return {"fields": self.some(paths, 2), "with": along}


def awkward_design():
    """The shared design of awkward names, with operations whose own names and texts are worse."""
    design = named_design("shared/awkward")
    lines, *others = design.relationships
    design = design.replace(relationships=(lines.replace(on_delete="cascade"), *others))
    graph, workload = Graph(design), []
    text = '*/ print("ran"); /* """\nprint("ran")\n""" \\\u2028print("ran") `${print("ran")}` \\'
    for entity, hops in graph.hops_from.items():
        along = [{"relationship": hop.name, "to": hop.toward} for hop in hops]
        fields = [field.name for field in graph.fields(entity) if field.required][:3]
        where = [{"field": name} for name in fields]
        workload += [
            {"name": entity, "kind": "read", "entity": entity, "where": where, "with": along},
            {"name": f'{entity}"); print("ran', "kind": "insert", "entity": entity},
            {"name": f"{entity} */", "kind": "update", "entity": entity, "fields": fields},
            {"name": f"{entity}!", "kind": "delete", "entity": entity},
        ]
    for name in ("class", "print", "db", "2", "???", "_values", "new", "len", "map", "datetime"):
        workload.append({"name": name, "kind": "link", "relationship": "filed under"})
    workload = [operation | {"description": text} for operation in workload]
    changes = {
        "format": 1,
        "name": text.replace("\n", "").replace("\u2028", ""),
        "operations": workload,
    }
    return design_from_data(to_data(design) | changes)
