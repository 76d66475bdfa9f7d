"""Random valid designs for property-based tests.

`designs()` is the Hypothesis strategy; `random_design(seed)` is the same design maker for a plain
loop. Every design has samples: its constraints can be met and its unique fields have room.
"""

from dataclasses import dataclass
from random import Random

from hypothesis import strategies as st

from designer.design.file import design_from_data
from designer.design.graph import Graph
from designer.errors import DesignError

ENTITY_NAMES = ["User", "Order", "Product", "Post", "Comment", "Tag", "Address", "Sensor",
                "Reading", "OrderLine", "Category", "invoice_item"]  # fmt: skip
FIELD_NAMES = ["name", "title", "city", "email", "price", "quantity", "createdAt", "updated_at",
               "status", "code", "notes", "rating", "country", "url", "phone", "alpha", "beta",
               "gamma", "delta", "omega"]  # fmt: skip
AWKWARD_ENTITIES = ["Line <b>item</b>", "顧客", 'Say "hi"', "class", "O'Brien", "a/b", "2nd try",
                    "con", "Größe", "*/ end"]  # fmt: skip
AWKWARD_FIELDS = ["unit price", "größe", "名前", "type", "maker's note", 'a"b', "<i>", "class",
                  "required", "properties", "order", "ttl", "count", "back\\slash", "1st",
                  "value"]  # fmt: skip
SCALARS = ["string", "string", "string", "int", "long", "double", "decimal", "bool", "date",
           "objectId", "uuid", "binary"]  # fmt: skip
KEY_TYPES = ["string", "int", "long", "uuid", "objectId", "date", "decimal"]
STRATEGIES = ["embed", "child_refs", "parent_ref", "two_way", "link", "subset", "bucket"]

CONSTRAINTS = {
    "string": [
        {"max_length": 5}, {"min_length": 30}, {"min_length": 3, "max_length": 12},
        {"avg_size": 120}, {"enum": ["red", "green", "a b"]}, {"format": "email"},
        {"format": "uri"}, {"format": "uuid"}, {"format": "date-time"}, {"format": "ipv4"},
        {"format": "email", "max_length": 14}, {"format": "email", "pattern": "@example\\.org$"},
        {"pattern": "^[A-Z]{3}-[0-9]{4}$"}, {"pattern": "^(ab|cd)+x?$", "min_length": 6},
        {"pattern": "^[a-z0-9_]+$", "min_length": 4, "max_length": 8}, {"pattern": "[0-9]"},
        {"enum": ["S", "M", "XXL"], "max_length": 1},
    ],
    "int": [{"min": 0}, {"min": 1, "max": 5}, {"max": -10}, {"min": 2**31 - 3},
            {"enum": [1, 2, 30]}, {"enum": [1, 5, 9], "min": 4}],
    "long": [{"min": 1, "max": 9}, {"min": 2**40}, {"min": 0, "max": 10**12}, {"enum": [7, 2**35]}],
    "double": [{"min": 1, "max": 1}, {"min": 0.001, "max": 0.002}, {"max": -0.5},
               {"enum": [0.5, 2]}],
    "decimal": [{"min": 0.01, "max": 99.99}, {"min": 1000}, {"enum": [1.5, 20]}],
    "date": [{"min": "2030-01-01"}, {"max": "1960-06-30"},
             {"min": "2024-03-01", "max": "2024-03-02T12:00:00Z"}],
    "binary": [{"avg_size": 64}, {"min_length": 2, "max_length": 4}],
}  # fmt: skip
ROOMY = {
    "string": [{"format": "email"}, {"pattern": "^[A-Z]{3}-[0-9]{4}$"}, {"max_length": 12}],
    "int": [{"min": 1000}],
    "long": [{"min": 1, "max": 10**12}],
}


@dataclass(frozen=True)
class Switches:
    """Turn things off for plainer designs. `target`: None for either."""

    max_entities: int = 4
    max_relationships: int = 5
    max_fields: int = 5
    target: str | None = None
    awkward: bool = True
    constraints: bool = True
    nested: bool = True
    mixed: bool = True
    shapes: bool = True
    variants: bool = True
    keys: bool = True
    unique: bool = True
    self_relationships: bool = True
    link_fields: bool = True
    minimums: bool = True
    pins: bool = True
    operations: bool = True


def designs(**switches):
    """Valid designs; see `Switches`. A failing one is rebuilt by `random_design(seed, ...)`."""
    Switches(**switches)
    return st.integers(0, 2**32).map(lambda seed: random_design(seed, **switches))


def random_design(seed, **switches):
    return _Maker(seed, Switches(**switches)).design()


class _Maker:
    def __init__(self, seed, switches):
        self.random = Random(seed)
        self.on = switches
        self.data = {
            "format": 1,
            "name": f"Random {seed}",
            "target": switches.target or self.random.choice(["mongodb", "cosmos"]),
            "naming": self.random.choice(["camelCase", "camelCase", "snake_case"]),
            "shapes": [],
            "entities": [],
            "relationships": [],
            "operations": [],
        }

    def chance(self, share, switch=True):
        return switch and self.random.random() < share

    def some(self, items, most):
        return self.random.sample(list(items), self.random.randint(0, min(most, len(items))))

    def design(self):
        random, on, data = self.random, self.on, self.data
        if self.chance(0.4, on.shapes and on.nested):
            data["shapes"] = self.shapes()
        names = ENTITY_NAMES + (AWKWARD_ENTITIES[: random.randint(0, 10)] if on.awkward else [])
        names += [f"Thing{number}" for number in range(on.max_entities - len(names))]
        for name in random.sample(names, random.randint(1, on.max_entities)):
            data["entities"].append(self.entity(name))
        for number in range(random.randint(0, on.max_relationships)):
            self.relate(number)
        for link in data["relationships"]:
            if self.chance(0.6, on.pins):
                self.pin(link)
        graph = Graph(design_from_data(data))
        for number in range(random.randint(0, 6) if on.operations else 0):
            data["operations"].append(self.operation(graph, f"Operation {number}"))
        return design_from_data(data)

    def shapes(self):
        branch = {"type": "object", "shape": "Tree"}
        children = {"name": "branches", "type": "array", "items": branch, "max_items": 3}
        link = self.random.choice([children, branch | {"name": "next"}])
        return [
            {"name": "Money", "fields": self.fields(2, depth=2) or [self.field("price", 2)]},
            {"name": "Tree", "fields": [*self.fields(2, depth=2), link]},
        ]

    def names(self, count, taken=()):
        pool = FIELD_NAMES + (AWKWARD_FIELDS if self.chance(0.4, self.on.awkward) else [])
        pool = [name for name in pool if name not in taken]
        return self.random.sample(pool, min(count, len(pool)))

    def fields(self, most, depth=0, taken=()):
        names = self.names(self.random.randint(0, most), taken)
        return [self.field(name, depth) for name in names]

    def field(self, name, depth):
        field = {"name": name, **self.value(depth), "required": self.chance(0.6)}
        return field | {"nullable": self.chance(0.15)}

    def value(self, depth):
        random, on = self.random, self.on
        if self.chance(0.25, on.nested and depth < 2):
            kind = random.choice(["object", "array", "array", "map", "geoPoint"])
            if kind == "object" and self.chance(0.5, bool(self.data["shapes"])):
                return {"type": kind, "shape": random.choice(["Money", "Tree"])}
            if kind == "object":
                return {"type": kind, "fields": self.fields(3, depth + 1)}
            if kind == "geoPoint":
                return {"type": kind}
            sizes = [{}, {"max_items": 3}, {"min_items": 1, "max_items": 4}, {"avg_items": 1.5}]
            return {"type": kind, "items": self.value(depth + 1), **random.choice(sizes)}
        if self.chance(0.08, on.mixed):
            mixes = ["any", ["int", "string"], ["date", "bool"], ["double", "objectId"]]
            return {"type": random.choice(mixes)}
        kind = random.choice(SCALARS)
        limited = self.chance(0.5, on.constraints and kind in CONSTRAINTS)
        return {"type": kind, **(random.choice(CONSTRAINTS[kind]) if limited else {})}

    def roomy(self, name):
        """A required field with values enough to be unique."""
        kind = self.random.choice(KEY_TYPES)
        limited = self.chance(0.5, self.on.constraints and kind in ROOMY)
        limits = self.random.choice(ROOMY[kind]) if limited else {}
        return {"name": name, "type": kind, "required": True, **limits}

    def entity(self, name):
        random, on = self.random, self.on
        fields = self.fields(on.max_fields)
        entity = {"name": name, "fields": fields, "standalone": self.chance(0.2), "unique": []}
        if self.chance(0.7):
            entity["count"] = random.choice([50, 1_000, 100_000])
        if self.chance(0.5):
            fields.append({"name": "happenedAt", "type": "date", "required": True})
        if self.chance(0.5, on.keys):
            key = random.choice([["id"], ["_id"], ["sku"], ["shop", "number"]])
            fields[:0] = map(self.roomy, key)
            if "id" not in key[0] or self.chance(0.3):
                entity["key"] = key
            if "id" not in key[0] and self.chance(0.2):
                fields.append(self.roomy("_id"))
        if self.chance(0.3, on.unique):
            loose = {"required": self.chance(0.7), "nullable": self.chance(0.2)}
            fields.append(self.roomy("handle") | loose | {"unique": True})
        if self.chance(0.15, on.unique):
            fields += [self.roomy("region"), {"name": "open", "type": "bool", "required": True}]
            entity["unique"].append(["open", "region"])
        if self.chance(0.2, on.variants):
            taken = [field["name"] for field in fields]
            cases = [{"name": case, "fields": self.fields(2, 1, taken)} for case in ("one", "two")]
            entity["variants"] = {"discriminator": "sort", "cases": cases}
        return entity

    def relate(self, number):
        """Minimums run from earlier entities to later ones and leave slack, so all can hold."""
        random, on, entities = self.random, self.on, self.data["entities"]
        first, second = random.choices(range(len(entities)), k=2)
        if first == second and not self.chance(0.4, on.self_relationships):
            return
        if self.chance(0.85):
            first, second = sorted((first, second))
        kind = random.choice(["one-to-many"] * 4 + ["one-to-one", "many-to-many", "many-to-many"])
        name = f"link <{number}> 'x'" if self.chance(0.15, on.awkward) else f"link{number}"
        link = {"name": name, "parent": entities[first]["name"], "child": entities[second]["name"]}
        link |= {"kind": kind, "children": {}, "parents": {}}
        if kind != "one-to-one":
            average, most = random.choice([(1.5, 3), (2, 5), (4, 20), (30, 500), (50, None)])
            link["children"] = {"avg": average, "max": most}
        if kind == "many-to-many" and self.chance(0.5):
            link["parents"] = {"avg": 3, "max": random.choice([6, None])}
        elif self.chance(0.15):
            link["parents"] = {"avg": 0.5}
        if first < second and on.minimums:
            if "avg" not in link["parents"] and self.chance(0.4):
                link["parents"]["min"] = 1
            if self.chance(0.2):
                link["children"]["min"] = 1
        if self.chance(0.2):
            link[random.choice(["children", "parents"])]["field"] = f"side{number}"
        if self.chance(0.25, on.link_fields):
            link["fields"] = self.fields(2, depth=1)
        for flag in ("atomic", "concurrent_writers", "separate_permissions", "synced"):
            link[flag] = self.chance(0.06)
        if self.chance(0.2):
            needs_parent = link["parents"].get("min")
            link["on_delete"] = random.choice(
                ["cascade", "restrict", "set_null"][: 2 if needs_parent else 3]
            )
        if kind == "one-to-many" and first != second and self.chance(0.15, on.unique):
            entities[second]["fields"].append(self.roomy(f"position{number}"))
            entities[second]["unique"].append([name, f"position{number}"])
        self.data["relationships"].append(link)

    def pin(self, link):
        """Tries random pins until one can be built."""
        fields = {entity["name"]: entity["fields"] for entity in self.data["entities"]}
        for strategy in self.random.sample(STRATEGIES, 3):
            pin = {"strategy": strategy, "counted": self.chance(0.25, link["kind"] != "one-to-one")}
            if strategy in ("subset", "bucket"):
                pin["size"] = self.random.choice([1, 2, 5])
                pin["time_series"] = self.chance(0.15, strategy == "bucket")
            ends = {"child_refs": ["child"], "two_way": ["parent", "child"]}.get(strategy, [])
            ends = ["parent"] if strategy in ("parent_ref", "subset") else ends
            known = [f"{link[end]}.{field['name']}" for end in ends for field in fields[link[end]]]
            if self.chance(0.5):
                pin[self.random.choice(["copies"] * 3 + ["snapshots"])] = self.some(known, 2)
            link.update(pin)
            try:
                design_from_data(self.data)
            except DesignError:
                for key in pin:
                    del link[key]
            else:
                return

    def operation(self, graph, name):
        random = self.random
        kinds = ["read"] * 4 + ["insert", "update", "delete"]
        kind = random.choice(kinds + (["link", "unlink"] if graph.relationships else []))
        operation = {"name": name, "kind": kind, "per_second": random.choice([0.1, 1, 20, 500])}
        if kind in ("link", "unlink"):
            return operation | {"relationship": random.choice(list(graph.relationships))}
        entity = operation["entity"] = random.choice(list(graph.entities))
        if kind == "read":
            operation |= {"where": self.where(graph, entity), **self.view(graph, entity, 2)}
        elif kind == "update":
            keys = {"id", "_id", "sort", *(field.name for field in graph.identity(entity))}
            names = [field.name for field in graph.fields(entity) if field.name not in keys]
            operation["fields"] = self.some(names, 2)
        elif kind == "insert":
            down = [h for h in graph.hops_from[entity] if h.toward == "children"]
            operation["with"] = [self.across(hop) for hop in self.some(down, 1)]
        return operation

    def across(self, hop):
        return {"relationship": hop.name, **({"to": hop.toward} if hop.other == hop.source else {})}

    def plain(self, graph, entity):
        sortable = ("string", "int", "double", "date", "bool")
        return [field.name for field in graph.fields(entity) if field.type in sortable]

    def where(self, graph, entity, depth=1):
        random, hops = self.random, graph.hops_from[entity]
        if self.chance(0.35, depth > 0):
            return [{"field": "id"}]
        where = [
            {"field": name, "op": random.choice(["eq", "eq", "in", "range"])}
            for name in self.some(self.plain(graph, entity), 1 + depth)
        ]
        if self.chance(0.5, bool(hops) and depth > 0):
            hop = random.choice(hops)
            nested = self.where(graph, hop.other, 0) if self.chance(0.3) else []
            where.append(self.across(hop) | {"where": nested})
        return where

    def view(self, graph, entity, depth, many=True):
        """The fields, order, limit and related entities of a read or of one of its `with` items."""
        view = {"fields": self.some([field.name for field in graph.fields(entity)], 2), "with": []}
        if many:
            keys = [{"field": name} for name in self.plain(graph, entity)]
            if depth == 2 and self.chance(0.2):
                keys = [self.across(hop) for hop in graph.hops_from[entity] if hop.many]
            view["sort"] = [key | {"descending": self.chance(0.5)} for key in self.some(keys, 1)]
            view["limit"] = self.random.choice([None, 2, 10])
        for hop in self.some(graph.hops_from[entity], depth):
            if self.chance(0.2, hop.many):
                view["with"].append(self.across(hop) | {"count": True})
            else:
                view["with"].append(
                    self.across(hop) | self.view(graph, hop.other, depth - 1, hop.many)
                )
        return view
