"""setup.js on a real sharded cluster: one mongos, and one server that is also the only shard."""

import time
from datetime import UTC, datetime

import pytest
from pymongo import MongoClient

from tests.support.exports import exported, write
from tests.support.programs import free_port, program, server
from tests.support.sketch import design, entity, field, link


@pytest.fixture(scope="module")
def mongos_uri(tmp_path_factory):
    folder, inner, outer = tmp_path_factory.mktemp("cluster"), free_port(), free_port()
    local, host = ["--bind_ip", "127.0.0.1", "--nounixsocket"], f"127.0.0.1:{inner}"
    mongos = [program("mongos"), "--configdb", f"rs/{host}", "--port", str(outer), *local]
    mongod = [program("mongod"), "--configsvr", "--replSet", "rs", "--port", str(inner), *local]
    with server([*mongod, "--dbpath", str(folder)], inner, folder / "mongod.log"):
        with MongoClient(host, directConnection=True) as client:
            members = [{"_id": 0, "host": host}]
            client.admin.command(
                "replSetInitiate", {"_id": "rs", "configsvr": True, "members": members}
            )
            deadline = time.monotonic() + 120
            while not client.admin.command("hello")["isWritablePrimary"]:
                assert time.monotonic() < deadline
                time.sleep(0.2)
        with server(mongos, outer, folder / "mongos.log"):
            yield f"mongodb://127.0.0.1:{outer}"


def test_collections_are_sharded_once(mongos_uri, mongosh, tmp_path):
    overrides = {
        "Sensor": {"shard_key": ["label", "_id"], "hashed": True},
        "Reading": {"shard_key": ["sensorId"], "hashed": True},
        "User": {"shard_key": ["email"]},
    }
    sensors = design(
        ["Sensor", "Reading", entity("User", fields=[field("email", unique=True)])],
        [link("Sensor", "Reading", strategy="bucket", time_series=True)],
        overrides={"mongodb": overrides},
    )
    write(exported(sensors), tmp_path, "setup.js", "seed.js", "samples/")
    with MongoClient(mongos_uri) as client:
        client.admin.command("transitionFromDedicatedConfigServer")
        client.app.sensors.insert_one({"label": "older", "at": datetime.now(UTC), "text": ""})
        scripts = [tmp_path / "setup.js", tmp_path / "seed.js"] * 2
        printed = mongosh(client.app, *scripts, uri=mongos_uri)
        sharded = client.config.collections.find({"_id": {"$regex": r"^app\."}})
        assert {one["_id"]: one["key"] for one in sharded} == {
            "app.sensors": {"label": 1, "_id": "hashed"},
            "app.system.buckets.readings": {"meta": "hashed"},
            "app.users": {"email": 1},
        }
        assert client.app.sensors.count_documents({}) == 6
    assert "not in the design" not in printed
