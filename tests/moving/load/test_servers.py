"""Loads into MongoDB and Cosmos DB: killed, run again, run twice at once, and into data."""

import json
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pytest
from pymongo.collection import Collection
from pymongo.database import Database

from designer.advice import advise
from designer.design.file import load_design
from designer.errors import InputError
from designer.mongo_client import LOAD_RECORD
from designer.moving.load.destinations import cosmos, mongodb
from designer.moving.load.destinations.opening import destination
from designer.moving.load.run import load
from designer.moving.load.sources import Sources
from designer.records import arranging
from tests.queries.cosmos import bare, everything
from tests.support.exports import create_collections
from tests.support.mongodb import fresh_database

LAYOUT = {
    "lineOrder": {"strategy": "embed"},
    "orderCustomer": {"strategy": "parent_ref"},
    "orderTags": {"strategy": "child_refs"},
}
SERIES = {"visitCustomer": {"strategy": "bucket", "time_series": True}}


class Killed(BaseException):
    pass


def kill_at(monkeypatch, number, *methods):
    """From that call on, none of the methods does anything more."""
    calls = count(1)
    for owner, name in methods:
        method = getattr(owner, name)

        def dying(*arguments, real=method, **options):
            if next(calls) >= number:
                raise Killed
            return real(*arguments, **options)

        monkeypatch.setattr(owner, name, dying)


def race(bench, sources, to, target):
    def one(source):
        advice = advise(load_design(bench.design), target)
        try:
            with destination(to, advice) as place:
                return load(advice.layout, Sources([str(source)]).feed, place).status
        except InputError as refusal:
            return str(refusal)

    with ThreadPoolExecutor() as pool:
        return list(pool.map(one, sources))


def held(database):
    """Each collection's options, indexes and documents."""
    names = sorted(
        n for n in database.list_collection_names() if "system" not in n and n != LOAD_RECORD
    )
    return {
        name: (
            database[name].options(),
            database[name].index_information(),
            sorted(database[name].find(), key=lambda document: document["_id"]),
        )
        for name in names
    }


@pytest.fixture
def uri(mongo_uri, mongo_database):
    return f"{mongo_uri}/{mongo_database.name}"


def test_mongodb_gets_the_folders_documents_and_the_scripts_set_up(
    bench, shop, uri, mongo_database, mongo
):
    bench.edit(**LAYOUT, **SERIES)
    bench.load(shop)
    assert bench.load(shop, to=uri)["status"] == "loaded"
    with fresh_database(mongo) as other:
        create_collections(other, advise(load_design(bench.design)))
        set_up = held(other)
        assert (
            bench.load(shop, to=uri.replace(mongo_database.name, other.name))["status"] == "loaded"
        )
    by_id = {"key": lambda document: document["_id"]}
    wanted = {
        name: (*one[:2], sorted(bench.documents(name), **by_id)) for name, one in set_up.items()
    }
    assert held(mongo_database) == wanted
    assert bench.load(shop, to=uri)["status"] == "unchanged"
    mongo_database.orders.update_one({"_id": 10}, {"$pop": {"lines": 1}})
    mongo_database.tags.delete_one({})
    report = bench.load(shop, to=uri, status=1)
    assert [report["entities"][name]["stored"] for name in ("Line", "Tag")] == [3, 1]
    changed = bench.write(shop.read_text().replace("gift", "gifts"), "changed.sql")
    assert "belongs to another load" in bench.refusal(changed, to=uri)
    bench.edit(overrides={"mongodb": {"Order": {"indexes": [{"fields": ["placed"]}]}}})
    assert "belongs to another load" in bench.refusal(shop, to=uri)
    assert bench.run("infer", uri, "--out", bench.design, "--force")[0] == 0
    assert "nestwise_load" not in bench.design.read_text().replace("NestwiseLoad", LOAD_RECORD)


def test_a_database_that_holds_data_is_left_alone(bench, shop, uri, mongo_database, mongo_uri):
    mongo_database.precious.insert_one({"_id": 1})
    assert "is not empty: it holds documents in precious" in bench.refusal(shop, to=uri)
    assert mongo_database.list_collection_names() == ["precious"]
    assert "Name the database" in bench.refusal(shop, to=mongo_uri)


def test_old_documents_are_counted_before_they_can_expire(bench, shop, uri, mongo_database):
    bench.edit(
        **LAYOUT, overrides={"mongodb": {"Order": {"ttl": {"field": "placed", "seconds": 60}}}}
    )
    report = bench.load(shop, to=uri)
    assert (report["entities"]["Order"]["stored"], "time to live" in report["notes"][0]) == (
        3,
        True,
    )
    assert 60 in [one.get("expireAfterSeconds") for one in mongo_database.orders.list_indexes()]


@pytest.mark.slow
def test_a_load_into_mongodb_that_is_killed_again_and_again_ends_the_same(
    bench, shop, uri, mongo_database, mongo, monkeypatch
):
    bench.edit(**LAYOUT, **SERIES)
    monkeypatch.setattr(arranging, "_BATCH_ROWS", 2)
    monkeypatch.setattr(mongodb, "SILENT_SECONDS", 0.3)
    writes = [(Collection, name) for name in ("insert_one", "insert_many", "update_one")]
    for number in count(1):
        with monkeypatch.context() as patch:
            kill_at(patch, number, *writes, (Database, "command"))
            try:
                report = bench.load(shop, to=uri)
                break
            except Killed:
                continue
    assert (report["status"], number > 5) == ("resumed", True)
    with fresh_database(mongo) as other:
        bench.load(shop, to=uri.replace(mongo_database.name, other.name))
        assert held(mongo_database) == held(other)


@pytest.mark.slow
@pytest.mark.parametrize("place", ["folder", "mongodb", "cosmos"])
@pytest.mark.parametrize("are_twins", [True, False])
def test_two_loads_at_once(bench, shop, request, place, are_twins):
    bench.edit(**LAYOUT, **SERIES if place == "mongodb" else {})
    to = str(bench.out)
    if place != "folder":
        to = request.getfixturevalue("uri" if place == "mongodb" else "cosmos_uri")
    target = "cosmos" if place == "cosmos" else "mongodb"
    sources = [
        shop,
        shop if are_twins else bench.write(shop.read_text().replace("gift", "gifts"), "other.sql"),
    ]
    results = race(bench, sources, to, target)
    won = [source for source, one in zip(sources, results, strict=True) if " " not in one]
    assert "differs" not in results
    assert len(won) == 2 if are_twins else len(won) < 2, results
    assert bench.load((won or sources)[0], "--target", target, to=to)["status"] == (
        "unchanged" if won else "loaded"
    )


@pytest.fixture
def cosmos_uri(cosmos_url, cosmos_database):
    return f"{cosmos_url}/{cosmos_database.id}"


@pytest.mark.slow
def test_cosmos_db_resumes_and_then_changes_nothing(
    bench, shop, cosmos_uri, cosmos_database, monkeypatch
):
    bench.edit(**LAYOUT, target="cosmos")
    bench.load(shop)
    layout = advise(load_design(bench.design)).layout
    for number in (2, 7, 3):
        with monkeypatch.context() as patch, pytest.raises(Killed):  # noqa: PT012
            kill_at(
                patch, number, *((cosmos.CosmosDestination, one) for one in ("_send", "_leave"))
            )
            bench.load(shop, to=cosmos_uri)
    assert bench.load(shop, to=cosmos_uri)["status"] == "resumed"
    stored = everything(cosmos_database, layout)
    for name, items in bare(stored).items():
        written = map(json.loads, (bench.out / f"{name}.jsonl").read_text().splitlines())
        assert {one["id"]: one for one in items} == {one["id"]: one for one in written}
    assert bench.load(shop, to=cosmos_uri)["status"] == "unchanged"
    assert everything(cosmos_database, layout) == stored
    changed = bench.write(shop.read_text().replace("gift", "gifts"), "changed.sql")
    assert "belongs to another load" in bench.refusal(changed, to=cosmos_uri)


@pytest.mark.slow
def test_a_cosmos_db_that_holds_items_is_left_alone(bench, shop, cosmos_uri, cosmos_database):
    cosmos_database.create_container("precious", cosmos.PartitionKey("/id")).create_item(
        {"id": "1"}
    )
    assert "it holds items in precious" in bench.refusal(shop, "--target", "cosmos", to=cosmos_uri)
    assert [one["id"] for one in cosmos_database.list_containers()] == ["precious"]
