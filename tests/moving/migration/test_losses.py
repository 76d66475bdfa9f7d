"""What a database holds beyond the design, and what is written while finish.js runs."""

from datetime import UTC, datetime

import pytest

from tests.moving.migration.databases import Case
from tests.moving.migration.test_moves import ID, blog, referenced
from tests.moving.migration.test_values import things
from tests.support.exports import create_collections
from tests.support.sketch import design, field, shared

pytestmark = pytest.mark.slow


def test_a_collation_makes_no_two_names_or_values_one(shell, mongo_database):
    case = Case(*(things(field(name, id="m", required=False)) for name in ("Mail", "mail")))
    stored = mongo_database.create_collection("things", collation={"locale": "en", "strength": 2})
    stored.insert_many({"_id": n, "Mail": "a"} for n in range(2))
    shell.run(mongo_database, case.migration, "migrate.js")
    stored.update_one({"_id": 1}, {"$set": {"mail": "A"}})
    shell.run(mongo_database, case.migration, "finish.js")
    assert list(stored.find()) == [{"_id": 0, "mail": "a"}, {"_id": 1, "mail": "A"}]


def test_an_index_or_a_rule_on_a_renamed_field_is_not_lost_unsaid(shell, mongo_database):
    case = Case(*(things(field(name, id="m")) for name in ("mail", "email")))
    stored = mongo_database.create_collection("things", validator={"mail": {"$regex": "@"}})
    stored.insert_one({"_id": 0, "mail": "a@b"})
    stored.create_index("mail", unique=True, name="own")
    assert "break the rule" in shell.attempt(mongo_database, case.migration, "migrate.js").error
    mongo_database.command("collMod", "things", validator={})
    assert '"own"' in shell.run(mongo_database, case.migration, "migrate.js").printed
    assert '"own_while' in shell.attempt(mongo_database, case.migration, "finish.js").error
    stored.drop_indexes()
    shell.run(mongo_database, case.migration, "finish.js")


def test_nor_are_those_of_a_collection_that_is_replaced(shell, mongo_database):
    at, keys = field("at", "date"), {"parents": {"min": 1}}
    case = Case(blog("parent_ref", at, **keys), blog("bucket", at, time_series=True, **keys))
    create_collections(mongo_database, case.diff.old)
    mongo_database.comments.create_index("text", name="own")
    mongo_database.command("collMod", "comments", validator={"text": {"$ne": ""}})
    shell.run(mongo_database, case.migration, "migrate.js")
    refusal = shell.attempt(mongo_database, case.migration, "finish.js").error
    assert refusal.count("is not in the design") == 2
    assert '"name":"own"' in refusal
    assert '{"text":{"$ne":""}}' in refusal


@pytest.mark.parametrize("strategy", ["link", "child_refs"])
def test_a_link_with_an_unknown_field_or_a_double_is_refused(shell, mongo_database, strategy):
    def shop(strategy):
        items = shared("Order", "Item", 9, 9, strategy=strategy, fields=[field("amount", "int")])
        return design([{"name": name, "fields": [ID]} for name in ("Order", "Item")], [items])

    case = Case(shop(strategy), shop("link" if strategy == "child_refs" else "child_refs"))
    [frame] = case.migration.plan.frames
    links = [dict.fromkeys(frame.names, 1) | more for more in ({}, {"note": "gift"})]
    mongo_database.items.insert_one({"_id": 1})
    mongo_database.orders.insert_one({"_id": 1} | dict.fromkeys(frame.path, links))
    if not frame.path:
        mongo_database[frame.collection].insert_many([links[0], links[1] | {"_id": 2}])
    refusal = shell.attempt(mongo_database, case.migration, "migrate.js").error
    assert f"see {'.'.join((*frame.path, 'note'))}." in refusal
    assert "stored twice" in refusal


def test_a_large_record_that_would_outgrow_its_row_is_refused_at_the_start(shell, mongo_database):
    case = Case(blog("embed"), blog("parent_ref"))
    posts = mongo_database.posts
    posts.insert_one({"_id": 0, "comments": [{"id": 0, "text": "x" * 4_100_000}]})
    assert "larger than 4 MB" in shell.attempt(mongo_database, case.migration, "migrate.js").error


def test_a_subset_that_is_written_while_it_is_rebuilt_ends_right(shell, mongo_database):
    case = Case(*(blog("subset", field("at", "date"), size=size) for size in (1, 3)))
    posts, comments = mongo_database.posts, mongo_database.comments
    [slot] = [one for one in case.new.home("Post").node.slots if one.node]

    def add(number):
        at = datetime(2024, 1, 1 + number, tzinfo=UTC)
        comments.insert_one({"_id": number, "postId": number // 10, "text": "x", "at": at})
        entry = {"id": number, "text": "x", "at": at}
        posts.update_one({"_id": number // 10}, {"$set": {slot.name: [entry]}}, upsert=True)

    def meanwhile():
        add(3)
        comments.delete_one({"_id": 11})

    for number in (1, 2, 11, 12):
        add(number)
    shell.run(mongo_database, case.migration, "migrate.js")
    shell.run(mongo_database, case.migration, "finish.js", pause=("Filling posts", meanwhile))
    assert [sorted(one["id"] for one in post[slot.name]) for post in posts.find()] == [
        [1, 2, 3],
        [12],
    ]


def test_without_one_moment_a_wrong_total_that_keeps_moving_is_refused(shell, mongo_database):
    case = Case(blog("parent_ref"), blog("parent_ref", counted=True))
    posts, _ = referenced(mongo_database, case)
    shell.run(mongo_database, case.migration, "migrate.js")

    def count():
        posts.update_one({"_id": 1}, {"$inc": {"commentCount": 1}})

    count()
    options = {"is_slow": True, "pause": ("Checking posts", count)}
    refusal = shell.attempt(mongo_database, case.migration, "finish.js", **options).error
    assert "(such as _id 1) do not have their new shape" in refusal
    assert "as of one moment" in refusal
