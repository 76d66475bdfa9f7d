"""A cursor neither skips nor repeats, with ties, missing values and inserts between pages."""

from datetime import UTC, datetime, timedelta
from decimal import Decimal
from functools import partial
from random import Random

import pytest

from designer.advice import advise
from designer.errors import DesignError
from designer.queries.arguments import Wire
from designer.targets.mongodb.queries import load
from tests.queries import cosmos
from tests.queries.javascript import outcomes
from tests.queries.mongodb import unindexed
from tests.support.exports import create_collections
from tests.support.marks import slow_but
from tests.support.sketch import design, field, link, operation

START, SIZE = datetime(2024, 1, 1, tzinfo=UTC), 3
FIELDS = [
    field("id", "int"),
    field("at", "date"),
    field("score", "int", required=False),
    field("price", "decimal"),
    field("label", nullable=True),
]
ORDERS = [["-at"], ["score"], ["-score", "at"], ["price"], ["label", "-score"]]


def keys_of(order):
    return [{"field": key.lstrip("-"), "descending": key[0] == "-"} for key in order]


def posts(strategy, target, orders=ORDERS):
    paged = {"where": [{"relationship": "post"}], "limit": SIZE, "paged": True}
    operations = [
        operation("insert", "Blog", 1, "New blog"),
        operation("insert", "Post", 1, "New post"),
        *(
            operation("read", "Post", 1, f"Page {n}", sort=keys_of(o), **paged)
            for n, o in enumerate(orders)
        ),
    ]
    entities = [{"name": "Blog"}, {"name": "Post", "fields": FIELDS}]
    blogs = link("Blog", "Post", 20, 100, strategy=strategy, parents={"min": 1})
    return advise(design(entities, [blogs], operations), target)


def post(number, random):
    values = {
        "id": number,
        "at": START + timedelta(days=random.randrange(3)),
        "score": random.choice([None, 1, 2]),
        "price": Decimal(random.choice(["9.5", "10", "10.000000000000000001"])),
        "label": random.choice([None, "a", "é"]),
    }
    return {name: value for name, value in values.items() if value is not None or name == "label"}


def ranks(records, order):
    return [
        [(r.get(n := key.lstrip("-")) is not None, r.get(n) or 0) for key in order] for r in records
    ]


def walk(advice, new_blog, new_post, pages):
    random, wire = Random(1), Wire(advice.layout.graph, advice.layout.target)
    fields = {one.name: one for one in advice.layout.graph.fields("Post")}
    blog, stored = new_blog({}), {}

    def add():
        one = stored[len(stored)] = post(len(stored), random)
        new_post({n: wire.value(value, fields[n]) for n, value in one.items()} | {"blogId": blog})

    for _ in range(7):
        add()
    for order, page in zip(ORDERS, pages, strict=True):
        before, seen, cursor = set(stored), [], None
        while True:
            answer = page(blog, cursor)
            seen += [int(item["id"]) for item in answer["items"]]
            if (cursor := answer["next"]) is None:
                break
            assert len(answer["items"]) == SIZE
            if len(seen) == SIZE:
                add()
        assert len(seen) == len(set(seen))
        assert before <= set(seen)
        wanted = [stored[number] for number in seen]
        for key in reversed(order):
            wanted.sort(key=lambda one, key=key: ranks([one], [key]), reverse=key[0] == "-")
        assert [one["id"] for one in wanted] == seen
    with pytest.raises(ValueError, match="not a cursor"):
        pages[0](blog, "nonsense")


STRATEGIES = slow_but(
    ["parent_ref", "embed", "child_refs", "link", "bucket"], "parent_ref", "embed"
)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_on_mongodb(mongo_database, strategy):
    advice = posts(strategy, "mongodb")
    create_collections(mongo_database, advice)
    new_blog, new_post, *pages = (partial(f, mongo_database) for f in load(advice.layout).values())
    assert unindexed(mongo_database, advice, lambda: walk(advice, new_blog, new_post, pages)) == []
    if strategy == "parent_ref":
        finds = list(mongo_database["system.profile"].find({"command.sort": {"$exists": True}}))
        assert not any(one.get("hasSortStage") for one in finds)


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_on_cosmos_db(cosmos_database, strategy):
    advice = posts(strategy, "cosmos")
    cosmos.fill(cosmos_database, advice.layout)
    names = ["new_blog", "new_post", *(f"page_{n}" for n in range(len(ORDERS)))]
    queries = cosmos.load(advice.layout)
    new_blog, new_post, *pages = (partial(getattr(queries, n), cosmos_database) for n in names)
    walk(advice, new_blog, new_post, pages)


@pytest.mark.slow
def test_a_cursor_works_in_every_language(runner, mongo_database):
    advice = posts("parent_ref", "mongodb")
    create_collections(mongo_database, advice)
    new_blog, new_post, *pages = (partial(f, mongo_database) for f in load(advice.layout).values())
    walk(advice, new_blog, new_post, pages)
    blog = mongo_database.blogs.find_one()["_id"]
    cursors = [page(blog)["next"] for page in pages]
    calls = [(f"page_{number}", [blog, cursor]) for number, cursor in enumerate(cursors)]
    for page, cursor, outcome in zip(
        pages, cursors, outcomes(runner(advice), mongo_database, calls), strict=True
    ):
        second = page(blog, cursor)
        assert [one["id"] for one in outcome["value"]["items"]] == [
            one["id"] for one in second["items"]
        ]
        assert page(blog, outcome["value"]["next"]) == page(blog, second["next"])


def test_an_order_that_no_cursor_can_hold_is_refused():
    tags = field("tags", "array", items={"type": "string"})
    read = operation("read", "Post", 1, sort=keys_of(["tags"]), limit=5, paged=True)
    with pytest.raises(DesignError, match="one plain type"):
        design([{"name": "Post", "fields": [tags]}], [], [read])
