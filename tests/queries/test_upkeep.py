"""What the functions promise besides right answers: under races, failures and bad arguments."""

import re
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import pairwise

import pytest
from bson import ObjectId
from pymongo.errors import WriteError

from designer.advice import advise
from designer.targets.mongodb.queries import load
from tests.queries import corners
from tests.queries.corners import BY_ID, NAME, NEWEST, WHEN, across, read, relationship
from tests.queries.layouts import script_for, wire_of
from tests.queries.mongodb import fill, stored
from tests.support.exports import create_collections, named_design

STRATEGIES = ["parent_ref", "child_refs", "two_way", "link", "embed", "bucket", "subset"]
START = datetime(2024, 1, 1, tzinfo=UTC)


class Posts:
    """Posts and their comments under one pin. `posts.insert_Post(...)` calls that operation."""

    def __init__(self, database, strategy, *operations, comment=(WHEN,), **pin):
        link = relationship("comments", "Post", "Comment", strategy, **{"children": {}} | pin)
        entities = {"Post": [NAME], "Comment": list(comment)}
        advice = advise(corners.design("Posts", entities, [link], *operations), "mongodb")
        create_collections(database, advice)
        self.database, self.layout = database, advice.layout
        self.functions = {name.rpartition(" ")[0]: f for name, f in load(advice.layout).items()}

    def __getattr__(self, name):
        return lambda *arguments: self.functions[name.replace("_", " ")](self.database, *arguments)

    def comment(self, post, minute):
        return self.insert_Comment({"postId": post, "at": START + timedelta(minutes=minute)})


def at_once(work, items):
    with ThreadPoolExecutor(6) as pool:
        return list(pool.map(work, items))


def test_a_subset_and_its_count_survive_concurrent_inserts_and_deletes(mongo_database):
    newest = read("Post", across("comments", sort=NEWEST, limit=3), where=BY_ID)
    posts = Posts(mongo_database, "subset", newest, size=3, counted=True)
    post = posts.insert_Post({"name": "Hello"})
    old = [posts.comment(post, minute) for minute in range(0, 24, 2)]
    work = [lambda one=one: posts.delete_Comment(one) for one in old[4:] for _ in range(2)]
    work[::4] = [lambda minute=minute: posts.comment(post, minute) for minute in (1, 9, 11, 13)]
    at_once(lambda one: one(), work)

    assert mongo_database.comments.count_documents({}) == 8
    assert mongo_database.posts.find_one()["commentCount"] == 8
    shown = [comment["at"].minute for comment in posts.read_Post(post)["comments"]]
    assert shown == [13, 11, 9]


def test_buckets_roll_over_under_concurrent_inserts(mongo_database):
    newest = read("Post", across("comments", sort=NEWEST, limit=6), where=BY_ID)
    posts = Posts(mongo_database, "bucket", newest, size=4)
    post = posts.insert_Post({"name": "Hello"})
    # Out of order, so that the buckets overlap in time.
    at_once(lambda step: posts.comment(post, step * 7 % 30), range(30))

    sizes = [(one["count"], len(one["comments"])) for one in mongo_database.commentBuckets.find()]
    assert all(count == length <= 4 for count, length in sizes)
    assert sum(count for count, _ in sizes) == 30
    shown = [comment["at"].minute for comment in posts.read_Post(post)["comments"]]
    assert shown == [29, 28, 27, 26, 25, 24]


@pytest.mark.parametrize("strategy", ["two_way", "link", "parent_ref"])
def test_of_many_callers_only_one_changes_a_link(mongo_database, strategy):
    posts = Posts(mongo_database, strategy, kind="many-to-many", counted=True)
    ends = posts.insert_Post({"name": "Hello"}), posts.insert_Comment({"at": START})
    for change, count in ((posts.link_comments, 1), (posts.unlink_comments, 0)):
        assert sum(at_once(lambda _, change=change: change(*ends), range(6))) == 1
        assert mongo_database.posts.find_one()["commentCount"] == count


@pytest.mark.parametrize("strategy", ["two_way", "child_refs", "embed"])
def test_a_full_parent_takes_no_child_and_the_old_one_keeps_it(mongo_database, strategy):
    posts = Posts(mongo_database, strategy, children={"max": 1})
    full, old = (posts.insert_Post({"name": "Hello"}) for _ in range(2))
    posts.comment(full, 1)
    comment, before = posts.comment(old, 2), stored(mongo_database, posts.layout)
    with pytest.raises(WriteError, match="validation"):
        posts.comment(full, 3)
    with pytest.raises(WriteError, match="validation"):
        posts.link_comments(full, comment)
    assert stored(mongo_database, posts.layout) == before


@pytest.mark.parametrize("strategy", STRATEGIES)
def test_a_record_that_does_not_exist_is_never_taken_for_one(mongo_database, strategy):
    posts = Posts(mongo_database, strategy, on_delete="cascade")
    post = posts.insert_Post({"name": "Hello"})
    comment, nobody = posts.comment(post, 1), ObjectId()
    before = stored(mongo_database, posts.layout)
    for call, arguments, entity in [
        (posts.comment, (nobody, 2), "Post"),
        (posts.link_comments, (nobody, comment), "Post"),
        (posts.link_comments, (post, nobody), "Comment"),
    ]:
        with pytest.raises(LookupError, match=f"no {entity} with that id"):
            call(*arguments)
    assert posts.update_Comment(nobody, {"at": START}) is False
    assert posts.update_Comment(comment, {}) is True
    assert (posts.delete_Comment(nobody), posts.delete_Post(nobody)) == (False, False)
    assert stored(mongo_database, posts.layout) == before


def test_one_record_cannot_be_linked_twice_with_two_sets_of_fields(mongo_database):
    advice = advise(named_design("shop"), "mongodb")
    script = script_for([advice], rounds=1)
    fill(mongo_database, advice, script.start)
    call = next(call for call, _ in script.steps if call.signature.name == "place_an_order")
    [order], before = wire_of(advice.layout)(call.arguments), stored(mongo_database, advice.layout)
    key = next(linked.key for linked in call.signature.record.linked if linked.link_fields)
    with pytest.raises(ValueError, match="names one record twice"):
        load(advice.layout)["Place an order"](mongo_database, order | {key: order[key][:1] * 2})
    assert stored(mongo_database, advice.layout) == before


def test_an_embedded_child_needs_its_parent_and_a_key_of_its_own(mongo_database):
    unlink = {"kind": "unlink", "relationship": "comments"}
    posts = Posts(mongo_database, "embed", unlink, comment=[NAME | {"name": "id"}])
    post = posts.insert_Post({"name": "Hello"})
    posts.insert_Comment({"id": "a", "postId": post})
    with pytest.raises(LookupError, match="already has this Comment"):
        posts.insert_Comment({"id": "a", "postId": post})
    with pytest.raises(LookupError, match="no Post with that id"):
        posts.insert_Comment({"id": "b", "postId": ObjectId()})
    with pytest.raises(NotImplementedError, match="none can be without one"):
        posts.unlink_comments(post, "a")
    assert mongo_database.posts.find_one()["comments"] == [{"id": "a"}]


@pytest.mark.parametrize("strategy", ["parent_ref", "child_refs", "link"])
def test_a_restrict_deep_in_a_ring_of_cascades_stops_the_delete(mongo_database, strategy):
    links = [
        relationship("folders", "Folder", "Folder", strategy, on_delete="cascade"),
        relationship("locks", "Folder", "Lock", strategy, on_delete="restrict"),
    ]
    layout = advise(corners.design("Ring", {"Folder": [], "Lock": []}, links), "mongodb").layout
    run = {name.rpartition(" ")[0]: partial(f, mongo_database) for name, f in load(layout).items()}
    ring = [run["insert Folder"]({}) for _ in range(4)]
    for parent, child in pairwise([*ring, ring[0]]):
        run["link folders"](parent, child)
    lock = run["insert Lock"]({"folderId": ring[-1]})
    before = stored(mongo_database, layout)
    with pytest.raises(ValueError, match="a Folder that still has Locks"):
        run["delete Folder"](ring[0])
    assert stored(mongo_database, layout) == before

    run["delete Lock"](lock)
    run["delete Folder"](ring[0])
    assert not any(stored(mongo_database, layout).values())


def test_bad_arguments_change_nothing(mongo_database):
    some = {"name": "clear Post 0", "kind": "delete", "entity": "Post"}
    posts = Posts(
        mongo_database,
        "child_refs",
        some | {"where": [{"field": "name", "op": "in"}]},
        parents={"min": 1},
    )
    post = posts.insert_Post({"name": "Hello"})
    before = stored(mongo_database, posts.layout)
    posts.delete_Post({"$ne": None})
    posts.update_Post({"$ne": None}, {"name": "Changed"})
    for call, arguments, problem in [
        (posts.delete_Post, [None], "is missing"),
        (posts.clear_Post, [[re.compile("")]], "not patterns"),
        (posts.clear_Post, ["Hello"], "a list"),
        (posts.insert_Comment, [{"at": START}], "is missing"),
        (posts.insert_Post, [{"nmae": "Hello"}], "Unknown field 'nmae'"),
        (posts.update_Post, [post, {"$unset": {"name": ""}}], "Unknown field"),
    ]:
        with pytest.raises((ValueError, TypeError), match=problem):
            call(*arguments)
    assert stored(mongo_database, posts.layout) == before
