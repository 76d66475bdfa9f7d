"""setup.js on a database that already holds documents and indexes."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from bson import Decimal128, Int64
from pymongo.collation import Collation

from tests.support.exports import create_collections, exported, write
from tests.support.mongodb import fresh_database
from tests.support.sketch import design, field, link, operation

NOW = datetime.now(UTC)
OLD = NOW - timedelta(days=90)
DAY = 86400
FIELDS = [field("at", "date"), field("gone", "date", required=False), field("code")]
TAGS = field("tags", "array", required=False, items={"type": "string"})
EXPIRES = {"ttl": {"field": "at", "seconds": 30 * DAY}}
BY_CODE = {"indexes": [{"fields": ["code"]}]}
TEXT = {"$type": "string"}
BY_AT = {"indexes": [{"fields": ["at"]}]}


def unique(path):
    return {"indexes": [{"fields": [path], "unique": True}]}


# By collection: its override, the index that is there, and what the refusal says.
HARMS = {
    "moved": (EXPIRES, ("gone", {"expireAfterSeconds": 30 * DAY}), "on at would delete 2 stored"),
    "shorter": (EXPIRES, ("at", {"expireAfterSeconds": 999 * DAY}), "would delete 2 stored"),
    "widened": (
        EXPIRES,
        ("at", {"expireAfterSeconds": DAY, "partialFilterExpression": {"code": "none"}}),
        "would delete 2 stored",
    ),
    "unique": (BY_CODE, ("code", {"unique": True}), "no longer refuse duplicates. It covers 3"),
    "partial": (
        BY_AT,
        ("at", {"expireAfterSeconds": 999 * DAY, "partialFilterExpression": {"code": "c0"}}),
        "lose its partial filter, and no longer expire documents. It covers 1 stored",
    ),
    "named": (BY_AT, ("at", {"expireAfterSeconds": 999 * DAY, "name": "x"}), "no longer expire"),
    "collated": (
        unique("code"),
        ("code", {"unique": True, "collation": Collation("en", strength=2)}),
        "lose its collation",
    ),
    "sparse": (BY_CODE, ("code", {"sparse": True}), "no longer be sparse.* keep it, drop it"),
    "unblank": (
        unique("code"),
        ("code", {"unique": True, "partialFilterExpression": {"code": TEXT | {"$gt": ""}}}),
        "lose its partial filter",
    ),
}
OBSTACLES = {
    "twice": (unique("at"), ("at", {}), "2 stored documents .* would be duplicate keys"),
    "listed": (unique("tags"), ("code", {}), ": 3 stored documents .* would be duplicate keys"),
}


def setup_for(folder, overrides, fields=(*FIELDS, TAGS)):
    sketch = design(
        [{"name": name, "fields": list(fields)} for name in overrides],
        overrides={"mongodb": {name: {"collection": name} | o for name, o in overrides.items()}},
    )
    return write(exported(sketch), folder, "setup.js") / "setup.js"


def fill(collection):
    dates = enumerate([NOW, OLD, OLD])
    collection.insert_many(
        {"at": at, "code": f"c{n}", "tags": ["all", "any", f"t{n}", f"t{n}"]} for n, at in dates
    )


def state(database):
    return {
        one["name"]: (one["options"], database[one["name"]].index_information())
        for one in database.list_collections()
    }


def stored(database, cases):
    for name, (_, (path, options), _) in cases.items():
        fill(database[name])
        database[name].create_index(path, **options)
    return {name: override for name, (override, _, _) in cases.items()}


@pytest.fixture(scope="module")
def refusal(mongo, mongosh, tmp_path_factory):
    with fresh_database(mongo) as database:
        overrides = stored(database, HARMS | OBSTACLES) | {"fresh": EXPIRES, "renamed": {}}
        overrides["lenient"] = {}
        database.create_collection("lenient", validator={"at": TEXT}, validationLevel="moderate")
        database.lenient.insert_one({"_id": Int64(2**62 + 1)}, bypass_document_validation=True)
        database.renamed.insert_many({"at": NOW, "key": str(n)} for n in range(2000))
        ids = {name: database[name].distinct("_id") for name in overrides}
        before = state(database)
        printed = mongosh(database, setup_for(tmp_path_factory.mktemp("a"), overrides), fails=True)
        assert state(database) == before
        return printed.partition("Nothing was changed.")[2], ids


@pytest.mark.parametrize("name", [*HARMS, *OBSTACLES])
def test_a_harmful_step_stops_all_and_is_explained(refusal, name):
    text, ids = refusal
    lines = "\n".join(re.findall(rf"- {name}: .*", text))
    assert re.search((HARMS | OBSTACLES)[name][2], lines)
    assert any(str(one) in lines for one in ids[name])
    assert "NESTWISE_FORCE=1" in text


def test_documents_that_would_fail_the_validator_are_counted(refusal):
    text, _ = refusal
    assert re.search(r"- renamed: 2000 stored documents .* fail .* see code, key\.", text)
    assert f"(such as _id {2**62 + 1}) would fail the new validator. In" in text


@pytest.mark.slow
def test_the_user_can_look_and_then_go_ahead(mongosh, mongo_database, tmp_path):
    script = setup_for(tmp_path, stored(mongo_database, HARMS) | {"fresh": {}})
    before = state(mongo_database)
    plan = mongosh(mongo_database, script, NESTWISE_FORCE="1", NESTWISE_DRY_RUN="1")
    assert "fresh:\n  Create the collection." in plan
    assert "Replace the index code_1." in plan
    assert state(mongo_database) == before
    mongosh(mongo_database, script, NESTWISE_FORCE="1")
    after = state(mongo_database)
    assert after["shorter"][1]["at_1"]["expireAfterSeconds"] == 30 * DAY
    assert "unique" not in after["unique"][1]["code_1"]
    assert [index.get("collation") for index in after["collated"][1].values()] == [None, None]
    assert mongosh(mongo_database, script).count("nothing to change") == len(after)


@pytest.mark.slow
def test_harmless_changes_need_no_consent(mongosh, mongo_database, tmp_path):
    optional = {"unique": True, "partialFilterExpression": {"code": {"$exists": True}}}
    long_lived = {"ttl": {"field": "at", "seconds": 200 * DAY}}
    cases = {
        "longer": (long_lived, ("at", {"expireAfterSeconds": 100 * DAY}), ""),
        "young": (long_lived, ("at", {}), ""),
        "stricter": (unique("code"), ("code", {}), ""),
        "required": (unique("code"), ("code", optional), ""),
        "beside": (BY_CODE, ("code", {"unique": True, "name": "mine"}), ""),
        "namesake": (BY_CODE, ("tags", {"name": "code_1"}), ""),
        "sparse": (unique("code"), ("code", {"unique": True, "sparse": True}), ""),
        "numbered": (unique("code"), ("code", optional | {"name": "code_1_2"}), ""),
        "turned": (long_lived, ([("at", -1)], {"expireAfterSeconds": Int64(100 * DAY)}), ""),
        # Its old documents are due already, by the index that is there.
        "due": (EXPIRES, ("at", {"expireAfterSeconds": 0, "sparse": True, "name": "x"}), ""),
    }
    mongo_database.create_collection("french", collation=Collation("fr"))
    rule = {"$expr": {"$ne": ["$code", "barred"]}}
    mongo_database.create_collection(
        "ruled", validator=rule | {"$jsonSchema": {"required": ["at"]}}
    )
    mongo_database.forgotten.insert_one({})
    cases |= {name: (BY_CODE, ("code", {}), "") for name in ("french", "ruled")}
    overrides = stored(mongo_database, cases) | {"decimal": BY_CODE}
    spelled = {"key": {"code": Decimal128("1")}, "name": "mine"}
    mongo_database.command("createIndexes", "decimal", indexes=[spelled])
    script = setup_for(tmp_path, overrides)
    printed = mongosh(mongo_database, script, script)
    assert printed.count("nothing to change") == len(overrides)
    assert "The collection forgotten is not in the design" in printed
    indexes = {name: found for name, (_, found) in state(mongo_database).items()}
    assert indexes["longer"]["at_1"]["expireAfterSeconds"] == 200 * DAY
    assert indexes["young"]["at_1"]["expireAfterSeconds"] == 200 * DAY
    assert indexes["stricter"]["code_1"]["unique"]
    assert indexes["turned"]["at_-1"]["expireAfterSeconds"] == 200 * DAY
    assert set(indexes["numbered"]) == {"_id_", "code_1"}
    assert 'db.getCollection("due").dropIndex("x")' in printed
    assert mongo_database.ruled.options()["validator"]["$expr"] == rule["$expr"]
    assert '$jsonSchema is {"required":["at"]}' in printed
    assert indexes["beside"]["mine"]["unique"]
    assert indexes["namesake"]["code_1"]["key"] == [("tags", 1)]
    assert [set(one) - {"v", "key"} for one in indexes["required"].values()] == [set(), {"unique"}]


def series(rate, **override):
    return design(
        [{"name": "Device", "count": 1000}, {"name": "Reading", "fields": [*FIELDS, TAGS]}],
        [link("Device", "Reading", 1000, strategy="bucket", time_series=True)],
        [
            operation("insert", "Reading", rate),
            operation("read", "Reading", 5, where=[{"relationship": "reading"}, {"field": "tags"}]),
        ],
        overrides={"mongodb": {"Reading": override}},
    )


def test_a_time_series_takes_arrays_fills_its_buckets_and_keeps_them(
    mongosh, mongo_database, tmp_path
):
    create_collections(mongo_database, exported(series(1000)).advice)
    mongosh(mongo_database, write(exported(series(0.3)), tmp_path, "setup.js") / "setup.js")
    mongo_database.readings.insert_many(
        {"deviceId": 1, "at": OLD + timedelta(hours=n), "tags": ["a"]} for n in range(600)
    )
    assert mongo_database["system.buckets.readings"].count_documents({}) <= 2
    write(exported(series(0.3, ttl={"seconds": 30 * DAY})), tmp_path, "setup.js")
    refusal = mongosh(mongo_database, tmp_path / "setup.js", fails=True)
    assert "would delete 600 stored documents" in refusal
    assert "expireAfterSeconds" not in mongo_database.readings.options()


def test_each_kind_in_a_shared_collection_expires_by_its_own_rule(mongo_database):
    lifetimes = {"Session": 60, "Token": 600, "Account": None}
    overrides = {
        name: {"collection": "all"} | ({"ttl": {"field": "at", "seconds": s}} if s else {})
        for name, s in lifetimes.items()
    }
    sketch = design(list(lifetimes), overrides={"mongodb": overrides})
    create_collections(mongo_database, exported(sketch).advice)
    assert {
        index["partialFilterExpression"]["type"]: index["expireAfterSeconds"]
        for index in mongo_database["all"].list_indexes()
        if "expireAfterSeconds" in index
    } == {"session": 60, "token": 600}


@pytest.mark.slow
def test_a_changed_partial_filter(mongo_database, mongosh, tmp_path):
    def by_code(*where, **more):
        return {"indexes": [{"fields": ["code"], "where": list(where), **more}]}

    def filters(name):
        stored = mongo_database[name].index_information()
        return {
            key: one.get("partialFilterExpression") for key, one in stored.items() if key != "_id_"
        }

    since = {"field": "at", "op": "gte", "value": "2020-01-01"}
    spelled = {"$and": [{"code": "c0"}, {"at": {"$gte": datetime(2020, 1, 1, tzinfo=UTC)}}]}
    first, other = ({"code": {"$eq": code}} for code in ("c0", "c1"))
    cases = {
        "narrowed": (by_code({"field": "code", "value": "c0"}), ("code", {}), ""),
        "changed": (
            by_code({"field": "code", "value": "c1"}),
            ("code", {"name": "code_1_where_code", "partialFilterExpression": first}),
            "",
        ),
        "same": (
            by_code(since, {"field": "code", "value": "c0"}, unique=True),
            ("code", {"name": "mine", "unique": True, "partialFilterExpression": spelled}),
            "",
        ),
    }
    mongosh(mongo_database, setup_for(tmp_path / "a", stored(mongo_database, cases)))
    assert filters("narrowed") == {"code_1": None, "code_1_where_code": first}
    assert filters("changed") == {"code_1_where_code": other}
    assert list(filters("same")) == ["mine"]

    cases = {
        "looser": (by_code(since, unique=True), ("code", {"unique": True}), ""),
        "wider": (unique("at"), ("at", {"unique": True, "partialFilterExpression": first}), ""),
    }
    script = setup_for(tmp_path / "b", stored(mongo_database, cases))
    printed = mongosh(mongo_database, script, fails=True)
    assert re.search("looser: .*cover fewer documents", printed)
    assert re.search("wider: .*would be duplicate keys", printed)
