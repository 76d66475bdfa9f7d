"""setup.js and seed.js, in mongosh."""

from datetime import UTC, datetime

import pytest
from pymongo.errors import WriteError

from tests.support.exports import as_driver_values, create_collections, exported, samples, write
from tests.support.marks import slow_but
from tests.support.sketch import design, field, link


@pytest.mark.parametrize(
    "name", slow_but(["shared/blog", "shared/awkward", "every-type"], "shared/awkward")
)
def test_setup_and_seed_run_twice(name, mongosh, mongo_database, tmp_path):
    export = exported(name)
    write(export, tmp_path, "setup.js", "seed.js", "samples/")
    printed = mongosh(mongo_database, *[tmp_path / "setup.js", tmp_path / "seed.js"] * 2)
    assert "not in the design" not in printed
    assert printed.count("nothing to change") == len(export.layout.collections)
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
    loose = field("email"), field("name", required=False)
    before = script(tmp_path / "1", *loose, ttl=9000, indexes=["email"])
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


@pytest.mark.slow
def test_seed_keeps_away_from_real_documents(mongosh, mongo_database, tmp_path):
    people = {"name": "User", "key": ["id"], "fields": [field("id", "int"), field("email")]}
    export = exported(design([people, "Note"]))
    seed = write(export, tmp_path, "setup.js", "seed.js", "samples/") / "seed.js"
    first, *rest = as_driver_values(export, samples(export, export.layout.collections[0]))
    mine = first | {"email": "real"}
    mongo_database.users.insert_one(mine)
    refusal = mongosh(mongo_database, tmp_path / "setup.js", seed, fails=True)
    assert f"users holds 1 document that is not a sample (such as _id {mine['_id']})" in refusal
    printed = mongosh(mongo_database, seed, NESTWISE_FORCE="1", NESTWISE_DRY_RUN="1")
    assert f"users: {len(rest)} to insert, 1 already there" in printed
    assert list(mongo_database.users.find()) == [mine]
    assert mongo_database.notes.count_documents({}) == 0
    mongosh(mongo_database, seed, NESTWISE_FORCE="1")
    assert list(mongo_database.users.find()) == [mine, *rest]


def test_a_seed_that_was_cut_short_goes_on(mongosh, mongo_database, tmp_path):
    readings = link("Sensor", "Reading", strategy="bucket", time_series=True)
    export = exported(design(["Sensor", "Reading"], [readings]))
    write(export, tmp_path, "setup.js", "seed.js", "samples/")
    create_collections(mongo_database, export.advice)
    wanted = {
        c.name: as_driver_values(export, samples(export, c)) for c in export.layout.collections
    }
    for name, documents in wanted.items():
        mongo_database[name].insert_many(documents[:2])
    mongosh(mongo_database, tmp_path / "seed.js")
    assert all(mongo_database[name].count_documents({}) == len(wanted[name]) for name in wanted)
