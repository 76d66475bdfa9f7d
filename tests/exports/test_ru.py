"""Azure Cosmos DB for MongoDB (RU). Its rules are checked here; Azure itself is not reached."""

import json
import subprocess

from hypothesis import given, settings

from designer.advice import advise
from tests.support.designs import designs
from tests.support.exports import exported, write
from tests.support.programs import program
from tests.support.sketch import design, entity, field, link, operation

RU = "mongodb-ru"


@settings(max_examples=25)
@given(designs())
def test_nothing_that_it_lacks_is_used(design):
    export = exported(design, RU, samples=1)
    assert not any(path.startswith("validators/") for path in export.files)
    setup = export.files["setup.js"].text()
    assert not any(word in setup for word in ("$jsonSchema", "collMod", "timeseries: "))
    for collection in export.layout.collections:
        assert len(collection.key) <= 1
        for index in collection.indexes:
            assert index.unique or not (index.if_present or index.if_typed or index.only_type)
            assert len(index.keys) == 1 or all(
                len(k.path) == 1 and not k.arrays for k in index.keys
            )


def test_the_two_megabyte_limit_binds_the_advice():
    page = {"name": "Page", "fields": [field("text", avg_size=100, max_length=100_000)]}
    books = design(["Book", page], [link("Book", "Page", most=30)])
    assert advise(books).choices["page"].strategy == "embed"
    assert advise(books, RU).choices["page"].strategy != "embed"
    pinned = design(["Book", page], [link("Book", "Page", most=30, strategy="embed")])
    assert any("2 MB" in finding.message for finding in advise(pinned, RU).findings)


def events(**override):
    return design(
        [entity("Event", count=200_000_000)],
        operations=[
            operation("read", "Event", 50, where=[{"field": "label"}], sort=[{"field": "at"}])
        ],
        overrides={"mongodb": {"Event": override}},
    )


def test_a_collection_that_may_pass_20_gb_is_created_with_a_shard_key():
    assert advise(events()).layout.collections[0].key == ()
    export = exported(events(), RU)
    # Stands in for Azure's own command, which no local server has.
    recorder = """const sent = [], print = () => {}, runCommand = (command) => sent.push(command);
      const db = { getName: () => "d", getCollectionInfos: () => [], runCommand,
        getCollection: (name) => ({ getName: () => name, getIndexes: () => [] }) };"""
    script = f"{recorder}\n{export.files['setup.js'].text()}\nconsole.log(JSON.stringify(sent));"
    created, *indexes = json.loads(
        subprocess.check_output([program("node")], input=script.encode())
    )
    assert created == {
        "customAction": "CreateCollection",
        "collection": "events",
        "shardKey": "label",
    }
    assert {one["indexes"][0]["name"] for one in indexes} == {"label_1", "at_1", "label_1_at_1"}


def test_time_to_live_counts_from_the_last_write_unless_a_field_is_named():
    [collection] = advise(events(ttl={"seconds": 60}), RU).layout.collections
    assert [index.keys[0].path for index in collection.indexes if index.expire_seconds] == [
        ("_ts",)
    ]
    readme = exported(events(ttl={"seconds": 60, "field": "at"}), RU).files["README.md"].text()
    assert "EnableTtlOnCustomPath" in readme


def test_its_scripts_also_run_on_a_plain_mongodb(mongosh, mongo_database, tmp_path):
    write(exported("shared/awkward", RU), tmp_path, "setup.js", "seed.js", "samples/")
    mongosh(mongo_database, tmp_path / "setup.js", tmp_path / "setup.js", tmp_path / "seed.js")
    assert mongo_database.orders.count_documents({}) >= 5
    assert mongo_database.orders.options() == {}
