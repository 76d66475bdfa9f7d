import json

import pytest

from designer.errors import InputError
from tests.importers.support import entities, fields, imported, notes

ADDRESS = {"type": "object", "properties": {"city": {"type": "string"}}, "required": ["city"]}


def from_schema(schema, **others):
    files = {"thing.schema.json": schema} | {f"{name}.json": s for name, s in others.items()}
    return imported({name: json.dumps(s, indent=1) for name, s in files.items()}, kind="schema")


@pytest.mark.parametrize(
    ("schema", "expected"),
    [
        (
            {"type": ["string", "null"], "maxLength": 5},
            {"type": "string", "nullable": True, "max_length": 5},
        ),
        ({"type": "string", "nullable": True}, {"type": "string", "nullable": True}),
        ({"anyOf": [{"type": "boolean"}, {"type": "null"}]}, {"type": "bool", "nullable": True}),
        ({"type": "integer", "minimum": 0, "exclusiveMinimum": True}, {"type": "long", "min": 1}),
        (
            {"type": "integer", "exclusiveMinimum": 0, "exclusiveMaximum": 9},
            {"type": "int", "min": 1, "max": 8},
        ),
        ({"type": "string", "format": "date-time"}, {"type": "date"}),
        ({"enum": ["😀", "\ud800"]}, {"type": "string", "enum": ["😀", "\ufffd"]}),
        ({"const": "a"}, {"type": "string", "enum": ["a"]}),
        ({"enum": ["a", None]}, {"type": "string", "nullable": True, "enum": ["a"]}),
        ({"oneOf": [{"const": "a"}, {"const": "b"}]}, {"type": "string", "enum": ["a", "b"]}),
        (
            {"oneOf": [{"type": "string", "maxLength": 2}, {"type": "number"}]},
            {"type": ["string", "double"], "max_length": 2},
        ),
        (
            {"allOf": [{"type": "string", "maxLength": 9}, {"maxLength": 5}]},
            {"type": "string", "max_length": 5},
        ),
        ({"bsonType": ["objectId", "null"]}, {"type": "objectId", "nullable": True}),
        ({"bsonType": ["int", "long"]}, {"type": "long"}),
        ({"type": "object", "properties": {"$oid": {"type": "string"}}}, {"type": "objectId"}),
        (
            {"type": "object", "additionalProperties": {"type": "boolean"}},
            {"type": "map", "items": {"type": "bool"}},
        ),
        (
            {"$ref": "#/$defs/a~1b", "minLength": 1},
            {"type": "string", "min_length": 1, "pattern": "^a"},
        ),
        ({"$ref": "#short"}, {"type": "string", "pattern": "^a"}),
        (True, {"type": "any", "nullable": True}),
    ],
)
def test_keywords(schema, expected):
    definitions = {"a/b": {"$anchor": "short", "type": "string", "pattern": "^a"}}
    result = from_schema({"properties": {"x": schema}, "$defs": definitions})
    assert fields(entities(result)["Thing"])["x"] == expected
    assert notes(result, "skipped") == []


def test_definitions_become_shapes_and_may_recur():
    result = from_schema(
        {
            "properties": {
                "home": {"$ref": "#/definitions/address"},
                "work": {"oneOf": [{"$ref": "#/definitions/address"}, {"type": "null"}]},
                "parts": {"type": "array", "items": {"$ref": "#"}},
            },
            "definitions": {"address": ADDRESS},
        }
    )
    thing = fields(entities(result)["Thing"])
    assert thing["work"] == thing["home"] | {"nullable": True}
    shapes = {shape.name: fields(shape) for shape in result.design.shapes}
    assert shapes[thing["home"]["shape"]] == {"city": {"type": "string", "required": True}}
    assert shapes["Thing"]["parts"]["items"]["shape"] == "Thing"


def test_all_of_and_references_between_imported_files():
    schema = {
        "allOf": [
            {"$ref": "address.json"},
            {"properties": {"n": {"type": "boolean"}}, "required": ["n"]},
        ]
    }
    thing = entities(from_schema(schema, address=ADDRESS))["Thing"]
    assert [(field.name, field.required) for field in thing.fields] == [("city", True), ("n", True)]


def test_one_of_with_a_tag_becomes_variants():
    def case(tag, name):
        return {
            "properties": {
                "kind": {"const": tag},
                "n": {"type": "number"},
                name: {"type": "string"},
            }
        }

    thing = entities(from_schema({"oneOf": [case("car", "plate"), case("boat", "port")]}))["Thing"]
    assert set(fields(thing)) == {"kind", "n"}
    assert {c.name: list(fields(c)) for c in thing.variants.cases} == {
        "car": ["plate"],
        "boat": ["port"],
    }


def test_what_cannot_be_expressed_is_listed_by_line_and_nothing_is_fetched(monkeypatch):
    monkeypatch.delattr("socket.socket")
    result = imported("""{"type": "object", "properties": {
        "a": {"$ref": "https://schemas.invalid/a.json"},
        "b": {"type": "number", "multipleOf": 5},
        "c": {"type": "string", "pattern": "("},
        "d": {"$ref": "#/nowhere"}}}""")
    assert sorted((line, text.split(":")[0]) for line, text in notes(result, "skipped")) == [
        (2, "Thing.a"), (3, "Thing.b"), (4, "Thing.c"), (5, "Thing.d"),
    ]  # fmt: skip


def test_validators_in_a_shell_script():
    result = imported("""
        db.createCollection("students", { validator: { $jsonSchema: { bsonType: "object",
          required: ["year"], properties: { year: { bsonType: "int", minimum: 2017 } } } } })
        db.runCommand({collMod: 'class_rooms', validator: {$jsonSchema: {properties: {}}}})""")
    assert fields(entities(result)["Student"]) == {
        "year": {"type": "int", "required": True, "min": 2017}
    }
    assert result.design.overrides["mongodb"]["ClassRoom"].collection == "class_rooms"


def test_a_validator_beside_its_documents_describes_the_same_entity():
    validator = {"$jsonSchema": {"properties": {"a": {"bsonType": "string", "maxLength": 9}}}}
    result = imported(
        {"pets.json": '{"a": "xx", "b": true}', "pets.validator.json": json.dumps(validator)}
    )
    assert list(entities(result)) == ["Pet"]
    assert fields(entities(result)["Pet"])["a"] == {
        "type": "string",
        "max_length": 9,
        "avg_size": 2,
    }


def test_loops_end_and_explosions_are_refused():
    loop = {"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}}
    result = from_schema({"properties": {"x": {"$ref": "#/$defs/a"}}, "$defs": loop})
    assert [shape.type for shape in result.design.shapes] == ["any"]
    doubling = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(InputError, match="unfolds into more than"):
        from_schema({"$ref": "#/$defs/d0", "$defs": doubling})
