"""Increments and upserts: the reference's answers, one request, and nothing lost among callers."""

from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from functools import partial

import pytest
from pymongo import MongoClient

from designer.advice import advise
from designer.errors import DesignError
from designer.queries.arguments import Arguments
from designer.targets.mongodb.queries import load
from tests.queries import cosmos
from tests.queries.javascript import play_in
from tests.queries.layouts import script_for
from tests.queries.mongodb import fill, play
from tests.queries.races import arena
from tests.queries.requests import priced, written
from tests.support.exports import create_collections
from tests.support.marks import slow_but
from tests.support.mongodb import Requests
from tests.support.sketch import BY_ID, design, entity, field, link, operation

DAY = datetime(2024, 1, 1, tzinfo=UTC)
AMOUNTS = [field("views", "int", min=0), field("spent", "decimal", required=False)]
SIZES = field("sizes", "array", items={"type": "object", "fields": [field("stock", "int")]})
OF_PAGE = [{"relationship": "visit"}, {"field": "day"}]
STRATEGIES = ["parent_ref", "child_refs", "two_way", "link", "embed", "bucket", "subset"]


def visits(strategy="parent_ref", where=BY_ID, **pin):
    entities = [
        entity("Page", fields=[field("likes", "long", min=0, max=2**62), SIZES]),
        {"name": "Visit", "unique": [["visit", "day"]], "fields": [field("day", "date"), *AMOUNTS]},
        {"name": "Word", "key": ["text"], "fields": [field("text"), field("note"), *AMOUNTS]},
    ]
    raising = {"increments": ["views", "spent"]}
    operations = [
        operation("update", "Page", 1, "Like", increments=["likes", ["sizes", "stock"]]),
        operation("update", "Visit", 1, "Raise", where=[{"relationship": "visit"}], **raising),
        operation(
            "upsert", "Word", 1, "Count", where=[{"field": "text"}], fields=["note"], **raising
        ),
        operation("upsert", "Word", 1, "Save"),
        operation("upsert", "Visit", 1, "Visit", where=[*where, *OF_PAGE], **raising),
        operation("read", "Page", 1, where=BY_ID, along=[{"relationship": "visit", "limit": 2}]),
    ]
    pin |= {"copies": ["Page.likes"]} if strategy in ("parent_ref", "two_way") else {}
    pages = link("Page", "Visit", 3, 50, strategy=strategy, parents={"min": 1}, **pin)
    return design(entities, [pages], operations)


@pytest.fixture(autouse=True)
def often_new(monkeypatch):
    monkeypatch.setattr(f"{Arguments.__module__}.CREATING", 0.5)


@pytest.mark.parametrize("strategy", slow_but(STRATEGIES, "parent_ref", "embed"))
def test_the_reference_answers_on_mongodb(mongo_database, strategy):
    advice = advise(visits(strategy, counted=True), "mongodb")
    script = script_for([advice], rounds=4)
    assert {True, False} == {step.expected for step in script.steps if step.call.signature.halves}
    fill(mongo_database, advice, script.start)
    play(mongo_database, advice, script)
    assert all(written(advice.layout, n) == priced(advice.layout, n) for n in advice.layout.steps)


@pytest.mark.parametrize("strategy", slow_but(STRATEGIES, "parent_ref"))
def test_and_on_cosmos_db(cosmos_database, strategy):
    advice = advise(visits(strategy, counted=True), "cosmos")
    cosmos.play(cosmos_database, advice, script_for([advice], rounds=3))


@pytest.mark.slow
def test_and_in_javascript(runner, mongo_database):
    advice = advise(visits(counted=True), "mongodb")
    script = script_for([advice], rounds=4)
    fill(mongo_database, advice, script.start)
    play_in(runner(advice), mongo_database, advice, script)


def test_each_is_one_request(mongo_uri, mongo_database):
    advice, requests = advise(visits("child_refs"), "mongodb"), Requests()
    create_collections(mongo_database, advice)
    with MongoClient(mongo_uri, event_listeners=[requests]) as client:
        count = partial(load(advice.layout)["Count"], client[mongo_database.name], "a", "", 2, 0)
        mongo_database.command("collMod", "words", validationLevel="off")
        assert [count(), count(), len(requests.sent)] == [True, False, 2]
    assert mongo_database.words.find_one()["views"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("strategy", ["parent_ref", "child_refs", "embed"])
def test_two_that_would_both_create_end_as_one_after_the_other(mongo_uri, strategy):
    with arena(mongo_uri, advise(visits(strategy), "mongodb")) as ground:
        visit = next(one for one in ground.writes if one.name == "visit")
        calls = (ground.pick(visit)[0] for _ in range(30))
        creating = next(call for call in calls if ground.in_order(call)[1] == [True])
        assert ground.interleave(creating, creating) > 2


def test_no_amount_is_lost_among_callers_on_cosmos_db(cosmos_database):
    layout = advise(visits(where=[]), "cosmos").layout
    cosmos.fill(cosmos_database, layout)
    page = {"id": "p", "likes": "0", "sizes": []}
    cosmos_database.get_container_client(layout.home("Page").collection.name).create_item(
        page | dict.fromkeys((path[0] for path in layout.home("Page").collection.key), "p")
    )
    visit = partial(cosmos.load(layout).visit, cosmos_database, "p", DAY, 1, Decimal("0.10"))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda _: visit(), range(8)))
    items = cosmos.everything(cosmos_database, layout)[layout.home("Visit").collection.name]
    assert [(one["views"], one["spent"]) for one in items if "views" in one] == [(8, "0.80")]


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"kind": "update", "increments": ["label"]}, "only a number can be raised"),
        ({"kind": "update", "increments": ["views"], "fields": ["views"]}, "both set and raised"),
        ({"where": [{"field": "label"}]}, "must name one Page"),
        ({"where": [{"field": "id", "op": "in"}]}, "one value for each"),
        ({"increments": ["views"]}, "a new Page needs “label”"),
    ],
)
def test_what_could_not_work_is_refused(keys, problem):
    with pytest.raises(DesignError, match=problem):
        design([entity("Page", fields=AMOUNTS)], [], [operation("upsert", "Page", 1) | keys])
