import json
import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from jsonschema import Draft202012Validator

from tests.support.designs import designs
from tests.support.exports import DESIGN_NAMES, exported, read_json, samples, spoiled
from tests.support.programs import program
from tests.support.sketch import design, field

TARGETS = ["mongodb", "cosmos"]
READ_BACK = {"_rid": "a==", "_self": "dbs/a/", "_etag": '"0"', "_attachments": "a/", "_ts": 1}


def checker(export, collection):
    schema = read_json(export, f"schemas/{collection.name}.schema.json")
    return Draft202012Validator(schema, format_checker=Draft202012Validator.FORMAT_CHECKER)


def check(export):
    for collection in export.layout.collections:
        validator = checker(export, collection)
        documents = samples(export, collection)
        for document in documents:
            validator.validate(document)
        for what, wrong in spoiled(export, collection, documents[0]):
            assert not validator.is_valid(wrong), (collection.name, what)
        if export.target.name == "cosmos":
            validator.validate(documents[0] | READ_BACK | {"ttl": -1})


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("name", DESIGN_NAMES)
def test_samples_are_valid_and_wrong_documents_are_not(name, target):
    export = exported(name, target)
    check(export)
    for collection in export.layout.collections:
        Draft202012Validator.check_schema(checker(export, collection).schema)


@settings(max_examples=40)
@given(designs(), st.sampled_from(TARGETS), st.booleans())
def test_the_same_holds_for_random_designs(design, target, is_open):
    check(exported(design, target, samples=3, allow_unknown_fields=is_open))


@pytest.mark.parametrize("target", TARGETS)
def test_unknown_fields_can_be_allowed(target):
    export = exported("every-type", target, allow_unknown_fields=True)
    for collection in export.layout.collections:
        checker(export, collection).validate(samples(export, collection)[0] | {"new": 1})


@pytest.mark.parametrize(
    ("target", "declared", "right", "wrong"),
    [
        ("mongodb", {"type": "date"}, {"$date": "2024-01-31T00:00:00Z"}, {"$date": "yesterday"}),
        ("mongodb", {"type": "objectId"}, {"$oid": "a" * 24}, "a" * 24),
        ("mongodb", {"type": "long"}, {"$numberLong": "7"}, 1.5),
        (
            "mongodb",
            {"type": "decimal", "min": 0},
            {"$numberDecimal": "1"},
            {"$numberDecimal": "-1"},
        ),
        ("cosmos", {"type": "date"}, "2024-01-31T00:00:00.0000000Z", "2024-01-31T00:00:00+01:00"),
        ("cosmos", {"type": "decimal", "min": 0, "max": 99}, "98.50", "100.00"),
        ("cosmos", {"type": "decimal", "enum": [1.5]}, "1.50", "1.55"),
        ("cosmos", {"type": "long"}, "9223372036854775807", 7),
        ("cosmos", {"type": "long", "min": 0, "max": 9}, 7, "7"),
        ("cosmos", {"type": "string", "format": "email"}, "a@example.com", "a"),
        (
            "cosmos",
            {"type": "geoPoint"},
            {"type": "Point", "coordinates": [120, 9]},
            {"type": "Point", "coordinates": [9, 120]},
        ),
        ("cosmos", {"type": ["string", "int"], "enum": ["a", 1], "nullable": True}, None, 2),
    ],
)
def test_the_types_that_json_lacks(target, declared, right, wrong):
    export = exported(design([{"name": "Box", "fields": [field("value", **declared)]}]), target)
    [collection] = export.layout.collections
    validator, document = checker(export, collection), samples(export, collection)[0]
    validator.validate(document | {"value": right})
    assert not validator.is_valid(document | {"value": wrong})


@pytest.mark.parametrize("target", TARGETS)
def test_annotations_keep_the_logical_type_and_its_constraints(target):
    properties = read_json(exported("every-type", target), "schemas/things.schema.json")[
        "properties"
    ]
    assert properties["price"]["x-nestwise"] == {"type": "decimal", "min": 0.01, "max": 0.03}
    assert properties["born"]["x-nestwise"] == {
        "type": "date",
        "min": "1920-01-01",
        "max": "1960-01-01",
    }


@pytest.mark.parametrize(
    "change", [{"id": "a/b"}, {"id": "a "}, {"id": ""}, {"ttl": 0}, {"ttl": None}]
)
def test_what_cosmos_db_itself_refuses(change):
    export = exported(design([{"name": "Box", "fields": [field("id")]}]), "cosmos")
    [collection] = export.layout.collections
    assert not checker(export, collection).is_valid(samples(export, collection)[0] | change)


def test_patterns_compile_as_javascript():
    schemas = [read_json(exported("every-type", t), "schemas/things.schema.json") for t in TARGETS]
    patterns = [
        one.get("pattern", "") for schema in schemas for one in schema["properties"].values()
    ]
    assert any("[0-9]/-" in pattern for pattern in patterns)
    script = 'JSON.parse(fs.readFileSync(0, "utf8")).forEach((source) => new RegExp(source, "u"))'
    subprocess.run([program("node"), "-e", script], input=json.dumps(patterns).encode(), check=True)
