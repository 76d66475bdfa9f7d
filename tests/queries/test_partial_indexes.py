"""Partial indexes on MongoDB, and tuple indexes on Cosmos DB."""

from datetime import UTC, datetime

import pytest
from bson import Decimal128
from pymongo.errors import DuplicateKeyError

from designer.advice import advise
from designer.design.file import design_from_data, to_data
from designer.design.index_filters import IndexCondition, filter_text, parse_filter
from designer.diff import compare
from designer.errors import DesignError
from designer.targets.mongodb.exports.definitions import index_definitions
from designer.targets.mongodb.queries import load
from tests.queries.test_filters import things
from tests.support.exports import create_collections

NEW, NAME = {"field": "state", "value": "new"}, {"field": "name"}


def with_indexes(design, *indexes):
    return design_from_data(
        to_data(design) | {"overrides": {"mongodb": {"Thing": {"indexes": list(indexes)}}}}
    )


def indexes_of(design):
    [collection] = advise(design, "mongodb").layout.collections
    return [
        (list(one.keys), one.options.get("partialFilterExpression"))
        for one in index_definitions(collection)
    ]


def plans(database, design, *arguments):
    """The indexes that the first operation's function uses."""
    advice = advise(design, "mongodb")
    create_collections(database, advice)
    database.things.insert_many({"n": n, "name": "x"} for n in range(3))
    database.command("profile", 2)
    load(advice.layout)["read 0"](database, *arguments)
    database.command("profile", 0)
    [sent] = database["system.profile"].find({"command.find": "things"})
    return str(
        database.things.find(sent["command"]["filter"]).explain()["queryPlanner"]["winningPlan"]
    )


@pytest.mark.parametrize(
    ("fixed", "expected"),
    [
        (NEW, {"state": {"$eq": "new"}}),
        (NEW | {"op": "in", "value": ["new", "paid"]}, {"state": {"$in": ["new", "paid"]}}),
        ({"field": "at", "value": None}, {"at": {"$eq": None}}),
        ({"field": ["box", "size"], "op": "exists"}, {"box.size": {"$exists": True}}),
        (
            {"field": "at", "op": "range", "value": ["2019-01-01T01:00+01:00", None]},
            {"at": {"$gte": datetime(2019, 1, 1, tzinfo=UTC)}},
        ),
        (
            {"field": "price", "op": "range", "value": [0.1, "9.90"]},
            {"price": {"$gte": Decimal128("0.1"), "$lt": Decimal128("9.90")}},
        ),
    ],
)
def test_a_shared_condition_makes_an_index_partial(mongo_database, fixed, expected):
    design = things([NAME, fixed])
    assert [where for _, where in indexes_of(design)] == [expected]
    assert "'isPartial': True" in plans(mongo_database, design, "x")


def test_each_option_of_any_uses_its_partial_index(mongo_database):
    design = things([{"any": [NAME, {"field": "n"}]}, NEW])
    assert [keys for keys, _ in indexes_of(design)] == [["name"], ["n"]]
    assert plans(mongo_database, design, "x", 1).count("'isPartial': True") == 2


@pytest.mark.parametrize(
    "wheres",
    [
        [[NAME, NEW], [NAME]],
        [[NAME, NEW], [NAME, NEW | {"value": "paid"}]],
        [[NAME, NEW | {"op": "ne"}]],
        [[NAME, {"field": "tags", "value": "x"}]],
    ],
)
def test_an_index_stays_whole(wheres):
    assert [where for _, where in indexes_of(things(*wheres))] == [None]


def test_a_key_stays_if_a_search_has_no_other():
    assert indexes_of(things([NAME, NEW], [NEW])) == [
        (["state", "name"], {"state": {"$eq": "new"}})
    ]


UNIQUE = {"fields": ["name"], "unique": True, "where": [NEW]}


def test_one_by_hand_binds_and_serves_only_its_documents(mongo_database):
    assert len(indexes_of(with_indexes(things([NAME, NEW]), UNIQUE))) == 1
    design = with_indexes(things([NAME]), UNIQUE)
    assert "'isPartial': False" in plans(mongo_database, design, "x")
    mongo_database.things.insert_one({"n": 0, "name": "x", "state": "new"})
    with pytest.raises(DuplicateKeyError):
        mongo_database.things.insert_one({"n": 0, "name": "x", "state": "new"})


@pytest.mark.parametrize("test", [{"field": "gone", "value": 1}, {"field": "at", "value": "soon"}])
def test_a_faulty_filter_leaves_the_index_out(test):
    design = with_indexes(things(), UNIQUE | {"where": [test]})
    assert indexes_of(design) == []
    assert "bad-override" in [finding.code for finding in advise(design, "mongodb").findings]


def test_only_a_looser_unique_filter_breaks():
    some, every = (with_indexes(things(), UNIQUE | {"where": where}) for where in ([NEW], []))
    paid = with_indexes(things(), UNIQUE | {"where": [NEW | {"value": "paid"}]})
    assert [bool(compare(*two).breaking) for two in ((some, every), (some, paid))] == [True, True]
    assert not compare(every, some).breaking


def test_the_text_of_a_filter_reads_back():
    text = 'my state in ["a and b", 1] and n >= -1.5 and at = null and is exists and x is "string"'
    assert filter_text(IndexCondition(**one) for one in parse_filter(text)) == text
    assert parse_filter("at>2020-01-01") == [{"field": "at", "op": "gt", "value": "2020-01-01"}]
    for wrong in ("removed", "a != 1", "a = 1 or b = 2", "a = 'x'", "a =", "a in [1"):
        with pytest.raises(DesignError):
            parse_filter(wrong)
