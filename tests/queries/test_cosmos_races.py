"""A rival's whole call is slipped in before each request of a call, and nothing may be lost."""

from collections import Counter
from itertools import count

import pytest

from designer.advice import advise
from tests.queries.cosmos import everything, fill, load, record, watched
from tests.support.cosmos import fresh_database
from tests.support.sketch import BY_ID, NEWEST, design, link, operation

PINS = {
    "embed": {"strategy": "embed"},
    "child_refs": {"strategy": "child_refs", "counted": True},
    "parent_ref": {"strategy": "parent_ref", "counted": True, "copies": ["Post.label"]},
    "two_way": {"strategy": "two_way", "counted": True},
    "link": {"strategy": "link", "counted": True},
    "subset": {"strategy": "subset", "size": 2, "counted": True},
    "bucket": {"strategy": "bucket", "size": 2, "counted": True},
}


def layout_of(pin):
    down = {"relationship": "comment"}
    shown = [down | {"sort": NEWEST, "limit": 2}, down | {"count": True}]
    operations = [
        operation("insert", "Post", 1),
        operation("insert", "Comment", 1),
        operation("update", "Post", 1, fields=["label"]),
        operation("delete", "Comment", 1),
        operation("link", "comment", 1),
        operation("read", "Post", 100, along=shown),
        operation("read", "Comment", 100, along=[down | {"fields": ["label"]}]),
        operation("read", "Comment", 100, "one", where=BY_ID),
    ]
    comments = link("Post", "Comment", **PINS[pin])
    return advise(design(["Post", "Comment"], [comments], operations), "cosmos").layout


def comment(minutes):
    return lambda q, db, posts, _: q.insert_comment(db, record("new", minutes, postId=posts[0]))


def delete(q, db, _, first):
    q.delete_comment(db, first)


def rename(label):
    return lambda q, db, posts, _: q.update_post(db, posts[0], label)


def move(number):
    return lambda q, db, posts, first: q.link_comment(db, posts[number], first)


# The call, its rival, and how many comments they leave.
RACES = {
    "two inserts": (comment(1), comment(2), 3),
    "a delete and an insert": (delete, comment(1), 1),
    "two deletes": (delete, delete, 0),
    "two renames": (rename("a"), rename("b"), 1),
}


def assert_consistent(queries, db, expected):
    comments, posts = queries.read_comment(db), queries.read_post(db)
    assert len(comments) == expected
    counts = Counter(one["post"]["id"] for one in comments)
    for post in posts:
        own = [one for one in comments if one["post"]["id"] == post["id"]]
        newest = sorted(own, key=lambda one: one["at"], reverse=True)[:2]
        assert post["commentCount"] == counts[post["id"]]
        assert [one["id"] for one in post["comments"]] == [one["id"] for one in newest]
        assert {one["post"]["label"] for one in own} <= {post["label"]}


@pytest.fixture
def outcomes(cosmos, cosmos_url):
    """The database after each way of slipping the rival in."""

    def run(pin, call, rival):
        layout = layout_of(pin)
        queries = load(layout)
        for moment in count():
            with fresh_database(cosmos) as db:
                fill(db, layout)
                posts = [queries.insert_post(db, record()) for _ in range(3)]
                given = (posts, queries.insert_comment(db, record(postId=posts[0])))

                def before(number, moment=moment, given=given):
                    if number == moment:
                        rival(queries, db, *given)

                with watched(cosmos_url, db, before) as (ours, requests):
                    call(queries, ours, *given)
                if moment >= len(requests):
                    assert moment > 0
                    return
                yield queries, db

    return run


@pytest.mark.parametrize("race", RACES)
@pytest.mark.parametrize("pin", PINS)
def test_races(outcomes, pin, race):
    call, rival, expected = RACES[race]
    for queries, db in outcomes(pin, call, rival):
        assert_consistent(queries, db, expected)


@pytest.mark.parametrize("pin", PINS)
def test_two_moves_of_one_child(outcomes, pin):
    """Only where the child alone says who its parent is can one etag settle it."""
    for queries, db in outcomes(pin, move(1), move(2)):
        assert queries.read_comment(db)
        if pin in ("parent_ref", "subset"):
            assert_consistent(queries, db, 1)


def test_the_change_feed_repairs_a_copy_made_during_a_rename(outcomes):
    stale = 0
    for queries, db in outcomes("parent_ref", comment(1), rename("new")):
        stale += any(one["post"]["label"] != "new" for one in queries.read_comment(db))
        container = layout_of("parent_ref").home("Comment").collection.name
        for item in db.get_container_client(container).read_all_items():
            if "postLabel" in item:
                queries.handle_change(db, container, item)
        assert_consistent(queries, db, 2)
    assert stale


@pytest.mark.parametrize("pin", ["parent_ref", "subset"])
def test_the_change_feed_repairs_what_other_writers_leave_stale(cosmos_url, cosmos_database, pin):
    db, layout = cosmos_database, layout_of(pin)
    queries = load(layout)
    fill(db, layout)
    post = queries.insert_post(db, record())
    for minutes in range(3):
        queries.insert_comment(db, record("old", minutes, postId=post))
    for name, items in everything(db, layout).items():
        for item in items:
            turned = {"label": "new", "at": item["at"].replace("12:00", "13:00")}
            db.get_container_client(name).upsert_item(item | turned)
    with pytest.raises(AssertionError):
        assert_consistent(queries, db, 3)

    tokens = {one.name: queries.follow_changes(db, one.name) for one in layout.collections}
    assert_consistent(queries, db, 3)
    assert all(queries.follow_changes(db, name, token) for name, token in tokens.items())

    # Its own writes, and old items delivered late, lead to no more.
    with watched(cosmos_url, db) as (ours, requests):
        for name, items in everything(db, layout).items():
            for item in items:
                queries.handle_change(ours, name, item | {"label": "old"})
    assert set(requests) <= {"get", "query", "fan-out"}
