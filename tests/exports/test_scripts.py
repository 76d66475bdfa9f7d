"""setup.js and seed.js, in mongosh."""

from datetime import UTC, datetime

import pytest
from pymongo.errors import WriteError

from tests.support.exports import as_driver_values, exported, samples, write
from tests.support.sketch import design, field


@pytest.mark.parametrize("name", ["shared/blog", "shared/awkward", "every-type"])
def test_setup_and_seed_run_twice(name, mongosh, mongo_database, tmp_path):
    export = exported(name)
    write(export, tmp_path, "setup.js", "seed.js", "samples/")
    printed = mongosh(mongo_database, *[tmp_path / "setup.js", tmp_path / "seed.js"] * 2)
    assert "not in the design" not in printed
    for collection in export.layout.collections:
        stored = mongo_database[collection.name]
        documents = as_driver_values(export, samples(export, collection))
        assert len(found := list(stored.find())) == len(documents)
        assert all(document in found for document in documents)
        built = [
            [path for path, _ in index["key"]] for index in stored.index_information().values()
        ]
        assert all(
            [".".join(key.path) for key in index.keys] in built for index in collection.indexes
        )
        with pytest.raises(WriteError):
            stored.insert_one({"notInTheDesign": 1})


def script(folder, *fields, ttl=None, indexes=()):
    override = {"indexes": [{"fields": [name]} for name in indexes]}
    override |= {"ttl": {"field": "at", "seconds": ttl}} if ttl else {}
    users = {"name": "User", "fields": [field("at", "date"), *fields]}
    export = exported(design([users], overrides={"mongodb": {"User": override}}))
    return write(export, folder, "setup.js", "seed.js", "samples/") / "setup.js"


def user(**values):
    return {"at": datetime.now(UTC), "email": "a", **values}


def test_setup_follows_a_changed_design(mongosh, mongo_database, tmp_path):
    users = mongo_database.users
    users.insert_one(user(name="Ada"))
    users.create_index("name", name="mine")
    users.create_index("other")
    before = script(tmp_path / "1", field("email"), ttl=9000, indexes=["email"])
    after = script(
        tmp_path / "2", field("email", unique=True), field("name"), ttl=7000, indexes=["name"]
    )
    printed = mongosh(mongo_database, before, after)
    indexes = users.index_information()
    assert set(indexes) == {"_id_", "mine", "other_1", "email_1", "at_1"}
    assert indexes["email_1"]["unique"]
    assert indexes["at_1"]["expireAfterSeconds"] == 7000
    assert "other_1 is not in the design" in printed
    users.insert_one(user(email="b", name="Bo"))
    with pytest.raises(WriteError):
        users.insert_one(user(email="c"))
    assert users.count_documents({}) == 2


def test_an_index_that_the_data_forbids_costs_nothing(mongosh, mongo_database, tmp_path):
    users = mongo_database.users
    users.insert_many([user(), user()])
    users.create_index("email")
    with pytest.raises(AssertionError, match=r"users, index email_1: .*duplicate key"):
        mongosh(mongo_database, script(tmp_path, field("email", unique=True), ttl=9000))
    assert set(users.index_information()) == {"_id_", "email_1", "at_1"}
    assert users.count_documents({}) == 2


def test_seed_overwrites_nothing(mongosh, mongo_database, tmp_path):
    export = exported(design([{"name": "User", "fields": [field("email", unique=True)]}]))
    write(export, tmp_path, "setup.js", "seed.js", "samples/")
    first, second, *rest = as_driver_values(export, samples(export, export.layout.collections[0]))
    mine = [first | {"email": "edited"}, {"email": second["email"]}]
    mongo_database.users.insert_many(mine)
    printed = mongosh(mongo_database, tmp_path / "setup.js", tmp_path / "seed.js")
    assert list(mongo_database.users.find()) == mine + rest
    assert f"users: {len(rest)} inserted, 2 already there" in printed
