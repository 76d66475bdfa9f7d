"""Designs that search, and stand-ins for the search services, which do not run here.

A stand-in holds each request to its documented form and to the exported index, has the real server
apply the filter, and ranks by brute force.
"""

import re

from designer.targets.cosmos.exports.containers import resource
from designer.targets.mongodb.exports.definitions import search_index_definition
from tests.queries.searching import is_found, metres, unlikeness
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation, shared

TEXT, TITLE = ({"field": name, "op": "text"} for name in ("text", "label"))
NEAR = {"field": "place", "op": "near"}
SIMILAR = {"field": "embedding", "op": "similar"}
TENANT = {"relationship": "tenant"}
FIELDS = [
    field("place", "geoPoint", required=False),
    field("embedding", "vector", dimensions=8),
    field("meta", "object", fields=[field("look", "vector", dimensions=3, similarity="euclidean")]),
    field("state", enum=["open", "shut"]),
    field("price", "decimal", enum=["1.5", "2"]),
    field("language"),
]


def read(name, *where, **keys):
    return operation("read", "Note", 10, name, where=list(where), **keys)


def notes(*operations, fields=FIELDS, overrides=None, **pin):
    return design(
        ["Tenant", entity("Note", fields=fields)],
        [link("Tenant", "Note", 20, 50, name="tenant", **pin)],
        operations,
        overrides=overrides or {},
    )


def searching_design(*only):
    """Each search by itself, and beside each kind of condition, or `only` those."""
    tagged = {"relationship": "tag", "where": [{"field": "label"}]}
    beside = {
        "alone": [],
        "of a tenant": [TENANT],
        "by state and time": [{"field": "state"}, {"field": "at", "op": "range"}],
        "by price": [TENANT, {"field": "price"}],
        "not by price": [{"field": "price", "op": "ne"}],
        "if open": [TENANT, {"field": "state", "value": "open"}, {"field": "language", "op": "ne"}],
        "by either": [{"any": [{"field": "state"}, {"field": "language", "op": "in"}]}],
        "if placed": [{"field": "place", "op": "exists"}, {"field": "text", "op": "prefix"}],
        "by tag": [tagged],
        "by remark": [{"relationship": "remark", "where": [{"field": "label"}]}],
    }
    reads = [
        read(f"{search['op']} {name}", *where, search, limit=3, fields=["label"])
        for search in (TEXT, NEAR, SIMILAR)
        for name, where in beside.items()
        if name in (only or beside)
    ]
    reads += [
        read("newest by title", TITLE, sort=NEWEST, limit=2, along=[TENANT]),
        operation(
            "aggregate",
            "Note",
            1,
            where=[TENANT, TEXT],
            group_by=[{"field": "state"}],
            totals=[{"name": "n", "of": "count"}],
        ),
        read("pages by words", TENANT, TEXT, sort=NEWEST, limit=2, paged=True),
        read("all around", NEAR, along=[TENANT]),
        read("alike", {"field": ["meta", "look"], "op": "similar"}, limit=2, along=[TENANT]),
    ]
    writes = [
        operation("insert", "Note", 1),
        operation("update", "Note", 1, where=BY_ID, fields=["text", "place", "embedding"]),
    ]
    return design(
        ["Tenant", entity("Note", fields=FIELDS), "Tag", "Remark"],
        [
            link("Tenant", "Note", 20, 50, name="tenant"),
            shared("Note", "Tag", 3, 50),
            link("Note", "Remark", 2, 4),
        ],
        reads + writes,
    )


def at(document, path):
    for name in path:
        document = document.get(name) if document else None
    return document


class WithVectorSearch:
    """A PyMongo database, or one of its collections."""

    _COMPARISONS = frozenset({"$eq", "$ne", "$gt", "$gte", "$lt", "$lte", "$in", "$nin"})

    def __init__(self, real, layout):
        self._real, self._layout = real, layout

    def __getattr__(self, name):
        return getattr(self._real, name)

    def __getitem__(self, name):
        return WithVectorSearch(self._real[name], self._layout)

    def aggregate(self, pipeline, **options):
        if (stage := pipeline[0].get("$vectorSearch")) is None:
            return self._real.aggregate(pipeline, **options)
        [stored] = (one for one in self._layout.collections if one.name == self._real.name)
        defined = (search_index_definition(one) for one in stored.indexes if one.kind == "vector")
        [index] = (one for one in defined if one["name"] == stage["index"])
        vector, *filters = index["definition"]["fields"]
        assert stage.keys() - {"filter"} == {
            "index",
            "path",
            "queryVector",
            "numCandidates",
            "limit",
        }
        assert (stage["path"], len(stage["queryVector"])) == (
            vector["path"],
            vector["numDimensions"],
        )
        assert stage["limit"] <= stage["numCandidates"] <= 10_000
        assert all(later.keys() == {"$project"} for later in pipeline[1:])
        self._check(stage.get("filter", {}), {one["path"] for one in filters})
        path = stage["path"].split(".")
        passing = [
            one["_id"] for one in self._real.find(stage.get("filter", {}), comment="stand-in")
        ]
        found = [one for one in self._real.find({"_id": {"$in": passing}}) if at(one, path)]
        found.sort(
            key=lambda one: unlikeness(at(one, path), stage["queryVector"], vector["similarity"])
        )
        return [
            next(self._real.aggregate([{"$match": {"_id": one["_id"]}}, *pipeline[1:]]))
            for one in found[: stage["limit"]]
        ]

    def _check(self, conditions, indexed):
        for path, test in conditions.items():
            if path in ("$and", "$or"):
                for inner in test:
                    self._check(inner, indexed)
            else:
                assert path in indexed
                assert not isinstance(test, dict) or self._COMPARISONS.issuperset(test)
                assert test != {"$in": []}


class WithSearchFunctions:
    """A database of the Cosmos DB test server, or one of its containers."""

    _CALL = r'\(c((?:\["\w+"\])+), ([^)]*)\)'

    def __init__(self, real, layout):
        self._real, self._layout = real, layout

    def __getattr__(self, name):
        return getattr(self._real, name)

    def get_container_client(self, name):
        return WithSearchFunctions(self._real.get_container_client(name), self._layout)

    def query_items(self, sql, parameters, **options):
        sql = re.sub(r"\n +(?=[A-Z}])", "\n", sql.strip())
        found = re.search(f"(FullTextContainsAll|ST_DISTANCE|VectorDistance){self._CALL}", sql)
        if found is None:
            return self._real.query_items(sql, parameters=parameters, **options)
        given = {one["name"]: one["value"] for one in parameters}
        assert set(re.findall(r"@\w+", sql)) == given.keys()
        path, sought = re.findall(r"\w+", found[2]), [given[n] for n in found[3].split(", ")]
        [stored] = (one for one in self._layout.collections if one.name == self._real.id)
        policy, address = resource(stored)["indexingPolicy"], "/" + "/".join(path)
        top = re.match(r"SELECT TOP (\d+|@\w+)", sql)
        if ranking := re.search(
            f"\nORDER BY (RANK FullTextScore|VectorDistance){self._CALL}$", sql
        ):
            assert top
        plain = sql.removesuffix(ranking[0] if ranking else "").replace(
            top[0] if top else "SELECT", "SELECT"
        )
        within = re.search(re.escape(found[0]) + r"(?: <= (@\w+))?", sql)
        plain = plain.replace(within[0], "true")
        whole = re.sub(r"^SELECT VALUE \{.*?\} FROM c", "SELECT * FROM c", plain, flags=re.S)
        rows = self._real.query_items(whole, parameters=parameters, **options)
        rows = [row for row in rows if at(row, path)]
        if found[1] == "FullTextContainsAll":
            assert {"path": address} in policy["fullTextIndexes"]
            rows = [row for row in rows if is_found(at(row, path), "text", [" ".join(sought)])]
        elif found[1] == "ST_DISTANCE":
            assert {"path": f"{address}/*", "types": ["Point"]} in policy["spatialIndexes"]
            rows = [row for row in rows if metres(at(row, path), *sought) <= given[within[1]]]
        else:
            embeddings = resource(stored)["vectorEmbeddingPolicy"]["vectorEmbeddings"]
            [how] = (one["distanceFunction"] for one in embeddings if one["path"] == address)
            rows.sort(key=lambda row: unlikeness(at(row, path), *sought, how))
        kept = None if whole == plain else re.findall(r'^ +"(\w+)": ', sql, re.M)
        rows = rows[: int(given.get(top[1], top[1])) if top else None]
        return [{name: row[name] for name in kept or row if name in row} for row in rows]
