import json

import bson
import pytest
from bson import Decimal128
from hypothesis import given, settings
from hypothesis import strategies as st
from pymongo.errors import BulkWriteError, DuplicateKeyError, WriteError

from designer.targets.mongodb.exports.validators import validator
from tests.support.designs import designs
from tests.support.exports import (
    DESIGN_NAMES,
    as_driver_values,
    create_collections,
    exported,
    read_json,
    samples,
    spoiled,
)
from tests.support.marks import slow_but
from tests.support.mongodb import fresh_database
from tests.support.sketch import design, field

FAILED_VALIDATION = 121


def check(export, database):
    create_collections(database, export.advice)
    for collection in export.layout.collections:
        documents, stored = samples(export, collection), database[collection.name]
        stored.insert_many(as_driver_values(export, documents))
        if collection.time_series:
            assert f"validators/{collection.name}.json" not in export.files
            continue
        in_file = as_driver_values(export, read_json(export, f"validators/{collection.name}.json"))
        # options() ignores the client's settings for dates and UUIDs.
        in_force = bson.decode(bson.encode(stored.options()), database.codec_options)
        assert in_force["validator"] == in_file
        if wrong := dict(spoiled(export, collection, documents[0])):
            with pytest.raises(BulkWriteError) as refusal:
                stored.insert_many(as_driver_values(export, list(wrong.values())), ordered=False)
            errors = refusal.value.details["writeErrors"]
            refused = {error["index"] for error in errors if error["code"] == FAILED_VALIDATION}
            assert [what for index, what in enumerate(wrong) if index not in refused] == []


@pytest.mark.parametrize("name", slow_but(DESIGN_NAMES, "blog", "shared/awkward", "every-type"))
def test_every_sample_inserts_and_wrong_documents_are_refused(name, mongo_database):
    check(exported(name), mongo_database)


@settings(max_examples=15)
@given(design=designs(), is_open=st.booleans())
@pytest.mark.slow
def test_the_same_holds_for_random_designs(mongo, design, is_open):
    with fresh_database(mongo) as database:
        check(exported(design, samples=3, allow_unknown_fields=is_open), database)


def boxes(database, *fields, **keys):
    export = exported(design([{"name": "Box", "fields": list(fields)}], **keys))
    create_collections(database, export.advice)
    return database.boxes


def test_a_decimal_may_equal_its_limits(mongo_database):
    stored = boxes(mongo_database, field("price", "decimal", min=0.01, max=99.99))
    stored.insert_many({"price": Decimal128(text)} for text in ("0.01", "99.99"))
    for text in ("0.009999", "99.990001"):
        with pytest.raises(WriteError):
            stored.insert_one({"price": Decimal128(text)})


def test_whole_numbers_pass_as_doubles_and_longs(mongo_database):
    stored = boxes(mongo_database, field("weight", "double"), field("serial", "long"))
    stored.insert_one({"weight": 1, "serial": 1})
    with pytest.raises(WriteError):
        stored.insert_one({"weight": 1, "serial": 1.5})


def test_a_dotted_name_is_not_a_path(mongo_database):
    stored = boxes(mongo_database, field("a.b", "int"), allow_unknown_fields=True)
    stored.insert_one({"a.b": 1})
    with pytest.raises(WriteError):
        stored.insert_one({"a": {"b": 1}})


def test_a_unique_field_may_be_missing_or_null_in_many_documents(mongo_database):
    stored = boxes(
        mongo_database,
        field("email", required=False, unique=True),
        field("code", "int", required=False, nullable=True, unique=True),
    )
    stored.insert_many([{}, {}, {"code": None}, {"code": None}, {"email": "a", "code": 1}])
    for twin in ({"email": "a"}, {"code": 1}):
        with pytest.raises(DuplicateKeyError):
            stored.insert_one(twin)


def test_shapes_that_all_use_each_other_stay_small(mongo_database):
    names = [f"S{number}" for number in range(12)]
    uses = [field(name, "object", shape=name, required=False) for name in names]
    shapes = [{"name": name, "fields": [field("n", "int"), *uses]} for name in names]
    export = exported(design([{"name": "Box", "fields": uses[:2]}], shapes=shapes))
    assert len(json.dumps(validator(export, export.layout.collections[0]))) < 200_000
    create_collections(mongo_database, export.advice)
    deep = {"n": 1}
    for _ in range(30):
        deep = {"n": 1, "S0": deep}
    mongo_database.boxes.insert_one({"S0": deep})
    with pytest.raises(WriteError):
        mongo_database.boxes.insert_one({"S0": {"n": 1, "S5": {"n": "one"}}})


def test_the_deepest_fields_that_a_design_may_have(mongo_database):
    deep = field("leaf", "int")
    for _ in range(22):
        deep = field("inner", ["object", "objectId"], fields=[deep], nullable=True)
    check(exported(design([{"name": "Box", "fields": [deep]}])), mongo_database)
