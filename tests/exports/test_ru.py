"""Azure Cosmos DB for MongoDB (RU). Its rules are checked here; Azure itself is not reached."""

import json
import subprocess
from itertools import takewhile

import pytest
from hypothesis import given, settings
from pymongo import MongoClient

from designer.advice import advise
from designer.targets.mongodb.exports.definitions import index_definitions
from designer.targets.mongodb.queries import operation_text
from designer.targets.mongodb.routing import is_settled
from tests.queries.layouts import script_for
from tests.queries.mongodb import fill, play
from tests.queries.workloads import busy_design
from tests.support.designs import designs
from tests.support.exports import exported, named_design, write
from tests.support.marks import slow_but
from tests.support.mongodb import Requests, fresh_database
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
            assert len(index.keys) == 1 or not any(key.arrays for key in index.keys)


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


def sent_to_azure(export):
    """Stands in for Azure's own command, which no local server has."""
    recorder = """const sent = [], print = () => {}, runCommand = (command) => sent.push(command);
      const db = { getName: () => "d", getCollectionInfos: () => [], runCommand,
        getCollection: () => ({}) };"""
    script = f"{recorder}\n{export.files['setup.js'].text()}\nconsole.log(JSON.stringify(sent));"
    return json.loads(subprocess.check_output([program("node")], input=script.encode()))


def codes(sketch):
    return {finding.code for finding in advise(sketch, RU).findings}


def test_a_collection_that_may_pass_20_gb_is_created_with_a_shard_key():
    assert advise(events()).layout.collections[0].key == ()
    created, *indexes = sent_to_azure(exported(events(), RU))
    assert (created["customAction"], created["shardKey"]) == ("CreateCollection", "label")
    assert {one["indexes"][0]["name"] for one in indexes} == {"label_1", "at_1", "label_1_at_1"}


@pytest.mark.parametrize(("rate", "is_sharded"), [(500, False), (5000, True)])
def test_heavy_writes_get_their_throughput_and_the_shards_for_it(rate, is_sharded):
    [created] = sent_to_azure(
        exported(design(["Entry"], [], [operation("insert", "Entry", rate)]), RU)
    )
    assert ("shardKey" in created) is is_sharded is (created["offerThroughput"] > 10_000)
    assert created["offerThroughput"] > 5 * rate


def test_unique_indexes_come_with_their_collection():
    address = field("address", "object", fields=[field("code", unique=True)])
    people = design([entity("Person", fields=[address])])
    [created] = sent_to_azure(export := exported(people, RU))
    assert [index["key"] for index in created["indexes"]] == [{"_id": 1}, {"address.code": 1}]
    assert "EnableUniqueCompoundNestedDocs" in export.files["README.md"].text()


def test_a_key_that_an_operation_changes_is_never_chosen_and_refused_if_given():
    relabel = operation("update", "Event", 1, fields=["label"])
    sketch = events().replace(operations=[*events().operations, relabel])
    assert advise(sketch, RU).layout.collections[0].key == (("_id",),)
    assert "refused-operation" not in codes(sketch)
    assert "refused-operation" in codes(
        sketch.replace(overrides=events(shard_key="label").overrides)
    )


def test_a_transaction_across_collections_is_refused():
    entries = link("Account", "Entry", 500, atomic=True, strategy="parent_ref", counted=True)
    ledger = design(["Account", "Entry"], [entries], [operation("insert", "Entry", 1)])
    assert "refused-operation" in codes(ledger)
    assert "_in_transaction" not in exported(ledger, RU).files["queries/queries.py"].text()


@pytest.mark.parametrize(
    ("entities", "other"),
    [([entity("Event", fields=[field("ttl", "int")])], {}), (["Event", "Kept"], {"Kept": {}})],
)
def test_no_time_to_live_is_set_that_would_delete_the_wrong_documents(entities, other):
    overrides = {"Event": {"ttl": {"seconds": 60}}} | other
    overrides = {name: one | {"collection": "all"} for name, one in overrides.items()}
    advice = advise(design(entities, overrides={"mongodb": overrides}), RU)
    assert not any(index.expire_seconds for index in advice.layout.collections[0].indexes)
    assert [f.code for f in advice.findings if f.severity == "error"] == ["bad-override"]


def broken_rules(command, layout):
    """What Microsoft documents that Azure refuses in this command, by its error code."""
    verb, name = next(iter(command.items()))
    collection = next((one for one in layout.collections if one.name == name), None)
    if collection is None:
        return
    key = ".".join(collection.key[0]) if collection.key else None
    single = [command["query"]] if verb == "findAndModify" else []
    single += [one["q"] for one in command.get("updates", ()) if not one.get("multi")]
    single += [one["q"] for one in command.get("deletes", ()) if one["limit"]]
    if key and any(not _names(query, key) for query in single):
        yield 61
    stages = takewhile(lambda one: one.keys() & {"$match", "$sort"}, command.get("pipeline", ()))
    built = [{"_id": 1}, *(index.keys for index in index_definitions(collection))]
    for order in filter(None, [command.get("sort"), *(stage.get("$sort") for stage in stages)]):
        both = ([(path, way * sign) for path, way in order.items()] for sign in (1, -1))
        if not any(one in [list(keys.items()) for keys in built] for one in both):
            yield 2
    if "txnNumber" in command and command.get("autocommit") is False and key:
        yield 115


def _names(query, key):
    test = query.get(key)
    is_equal = key in query and (not isinstance(test, dict) or "$eq" in test)
    return is_equal or any(_names(part, key) for part in query.get("$and", ()))


def keyed_by_a_field(sketch):
    """With a shard key that is not the id, wherever an entity has a field that will do."""
    layout, overrides = advise(sketch, RU).layout, {}
    for root in (collection.roots[0] for collection in layout.collections):
        fit = [
            slot.name
            for slot in root.slots
            if is_settled(slot, root, layout.documents)
            and not slot.many
            and slot.field.type in ("string", "objectId", "date", "int")
        ]
        if root.entity and fit:
            overrides[root.entity] = {"shard_key": fit[-1:]}
    return sketch.replace(overrides={"mongodb": overrides})


@pytest.mark.parametrize(
    "name", slow_but(["blog", "blog-platform", "shop", 1, 6, 10, 28], "blog", 1)
)
def test_the_functions_give_right_answers_with_requests_that_azure_takes(name, mongo_uri):
    sketch = named_design(name) if isinstance(name, str) else busy_design(name)
    advice, requests = advise(keyed_by_a_field(sketch), RU), Requests()
    layout = advice.layout
    assert any(collection.key for collection in layout.collections)
    skip = [o for o in layout.steps if "NotImplemented" in operation_text(layout, o, "python")]
    script = script_for([advice], seed=1, rounds=2, skip=skip)
    options = {"tz_aware": True, "uuidRepresentation": "standard", "event_listeners": [requests]}
    with MongoClient(mongo_uri, **options) as client, fresh_database(client) as database:
        fill(database, advice, script.start)
        play(database, advice, script)
    assert [(code, sent) for sent in requests.sent for code in broken_rules(sent, layout)] == []


def test_the_check_of_requests_can_fail():
    layout = advise(events(), RU).layout
    by_id = {"update": "events", "updates": [{"q": {"_id": 1}}]}
    assert list(broken_rules(by_id, layout)) == [61]
    assert list(broken_rules({"find": "events", "sort": {"at": 1, "label": 1}}, layout)) == [2]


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
