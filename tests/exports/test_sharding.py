"""setup.js and the generated functions on a real cluster of two shards."""

from datetime import UTC, datetime
from functools import partial

import pytest
from pymongo import MongoClient

from designer.advice import advise
from designer.cli import main
from designer.design.file import load_design
from designer.targets.mongodb.queries import load
from tests.queries.javascript import Mongosh, Node, outcomes
from tests.support.exports import exported, write
from tests.support.mongodb import Requests, two_shards
from tests.support.sketch import design, entity, field, link, operation

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def mongos_uri(tmp_path_factory):
    with two_shards(tmp_path_factory.mktemp("cluster")) as uri:
        yield uri


@pytest.fixture
def requests():
    return Requests()


@pytest.fixture
def client(mongos_uri, requests):
    with MongoClient(mongos_uri, tz_aware=True, event_listeners=[requests]) as client:
        yield client


def sensors(**changed):
    overrides = {
        "Sensor": {"shard_key": ["label", "_id"], "hashed": True},
        "Reading": {"shard_key": ["sensorId"], "hashed": True},
        "User": {"shard_key": ["email"]},
        "Item": {"shard_key": ["text", "label"]},
        "Member": {
            "shard_key": ["label"],
            "indexes": [{"fields": ["-at", "label"], "unique": True}],
        },
    }
    return design(
        [
            "Sensor",
            "Reading",
            "Member",
            entity("User", fields=[field("email", unique=True, required=False)]),
            entity("Item", unique=[["at", "label", "text"]]),
        ],
        [link("Sensor", "Reading", strategy="bucket", time_series=True)],
        overrides={"mongodb": overrides | changed},
    )


def test_collections_are_sharded_once_and_keep_their_key(client, mongos_uri, mongosh, tmp_path):
    write(exported(sensors()), tmp_path, "setup.js", "seed.js", "samples/")
    for name in ("sensors", "users", "items"):
        client.app[name].insert_one({"label": "older", "at": datetime.now(UTC), "text": ""})
    scripts = [tmp_path / "setup.js", tmp_path / "seed.js"] * 2
    printed = mongosh(client.app, *scripts, uri=mongos_uri, NESTWISE_FORCE="1")
    sharded = client.config.collections.find({"_id": {"$regex": r"^app\."}})
    assert {one["_id"]: one["key"] for one in sharded} == {
        "app.sensors": {"label": 1, "_id": "hashed"},
        "app.system.buckets.readings": {"meta": "hashed"},
        "app.users": {"email": 1},
        "app.items": {"text": 1, "label": 1},
        "app.members": {"label": 1},
    }
    for name in ("users", "items", "members"):
        assert any(index.get("unique") for index in client.app[name].list_indexes())
    assert client.app.sensors.count_documents({}) == 6
    assert "not in the design" not in printed
    assert printed.count("nothing to change") == 5

    write(exported(sensors(Sensor={"shard_key": ["text"]}, Item={})), tmp_path, "setup.js")
    refusal = mongosh(client.app, tmp_path / "setup.js", uri=mongos_uri, fails=True)
    assert "- sensors: It is sharded by" in refusal
    assert "does not start with the collection's shard key" in refusal


PARTS = design(
    [
        {
            "name": "Part",
            "count": 2,
            "key": ["id"],
            "fields": [field(n) for n in ("id", "site", "name")],
        }
    ],
    operations=[
        operation("insert", "Part", 1, "Add"),
        operation("update", "Part", 1, "Move", fields=["site"]),
        operation("update", "Part", 1, "Move all", fields=["site"], where=[{"field": "name"}]),
        operation("update", "Part", 1, "Rename", fields=["name"]),
        operation("delete", "Part", 1, "Drop"),
    ],
    overrides={"mongodb": {"Part": {"shard_key": ["site"]}}},
)


@pytest.fixture
def parts(client, mongos_uri, mongosh, tmp_path):
    """Sites before “m” are on one shard, and the rest on the other."""
    database = client[tmp_path.name[:40]]
    mongosh(database, write(exported(PARTS), tmp_path, "setup.js") / "setup.js", uri=mongos_uri)
    home = client.config.databases.find_one({"_id": database.name})["primary"]
    other = "second" if home == "config" else "config"
    client.admin.command("moveRange", database.parts.full_name, min={"site": "m"}, toShard=other)
    return database


def part(key, site):
    return {"id": key, "site": site, "name": "bolt"}


def test_functions_keep_ids_unique_and_move_documents_between_shards(parts, requests):
    advice = advise(PARTS)
    run, made = load(advice.layout), {}

    def call(name, *arguments):
        requests.sent.clear()
        run[name](parts, *arguments)
        made[name] = len(requests.sent)

    call("Add", part("1", "a"))
    with pytest.raises(ValueError, match="already a Part"):
        call("Add", part("1", "z"))
    call("Add", part("2", "b"))
    call("Move", "1", "z")
    call("Move all", "bolt", "y")
    call("Rename", "2", "nut")
    call("Drop", "1")
    assert list(parts.parts.find()) == [{"_id": "2", "site": "y", "name": "nut"}]
    assert made == {"Add": 2, "Move": 2, "Move all": 4, "Rename": 1, "Drop": 1}
    assert made == {name: sum(one.requests for one in advice.layout.steps[name]) for name in made}
    assert "unique-not-enforced" in {finding.code for finding in advice.findings}


@pytest.mark.parametrize("in_node", [False, True])
def test_the_same_in_javascript(parts, mongosh, mongos_uri, tmp_path, in_node):
    calls = [("add", [part(*given)]) for given in ("1a", "1z", "2b", "3c")]
    calls += [("move", ["1", "z"]), ("rename", ["3", "nut"]), ("move_all", ["bolt", "y"])]
    if in_node:
        runner = Node(mongos_uri, tmp_path, advise(PARTS))
    else:
        runner = Mongosh(partial(mongosh, uri=mongos_uri), tmp_path, advise(PARTS))
    found = outcomes(runner, parts, calls)
    assert [n for n, outcome in enumerate(found) if "error" in outcome] == [1], found
    assert {one["_id"]: one["site"] for one in parts.parts.find()} == {"1": "y", "2": "y", "3": "c"}


def test_an_import_takes_the_shard_keys(client, mongos_uri, tmp_path):
    series = {"timeseries": {"timeField": "at", "metaField": "room"}}
    client.admin.command("shardCollection", "old.desks", key={"room": 1, "_id": "hashed"})
    client.admin.command("shardCollection", "old.temps", key={"room": 1, "at": 1}, **series)
    for name in ("desks", "temps", "lamps"):
        client.old[name].insert_one({"room": 1, "at": datetime.now(UTC)})
    assert main(["infer", f"{mongos_uri}/old", "--out", str(tmp_path / "d.json")]) == 0
    overrides = load_design(tmp_path / "d.json").overrides["mongodb"]
    assert {name: (one.shard_key, one.hashed) for name, one in overrides.items()} == {
        "Desk": (("room", "_id"), True),
        "Lamp": ((), False),
        "Temp": (("room", "at"), False),
    }
