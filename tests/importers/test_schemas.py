import json

import pytest

from designer import limits
from designer.errors import InputError
from tests.importers.support import entities, fields, imported, notes
from tests.importers.verdicts import exported_check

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
        ({"nullable": True, "oneOf": [{"type": "string"}]}, {"type": "string", "nullable": True}),
        ({"nullable": True, "allOf": [{"type": "string"}]}, {"type": "string", "nullable": True}),
        (
            {"x-nullable": True, "$ref": "#short"},
            {"type": "string", "nullable": True, "pattern": "^a"},
        ),
        ({"type": "null"}, {"type": "any", "nullable": True, "enum": [None]}),
        (
            {"maxItems": 2},
            {
                "type": ["string", "double", "bool", "array", "object"],
                "nullable": True,
                "max_items": 2,
            },
        ),
        (
            {"type": "array", "uniqueItems": True, "items": {"type": "boolean"}},
            {"type": "array", "items": {"type": "bool", "unique": True}},
        ),
        (
            {"type": "array", "items": [{"type": "boolean"}] * 2, "additionalItems": False},
            {"type": "array", "items": {"type": "bool"}, "max_items": 2},
        ),
        ({"enum": ["a", "b"], "not": {"const": "a"}}, {"type": "string", "enum": ["b"]}),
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


def test_loops_end_and_explosions_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_FIELDS", 1_000)
    loop = {"a": {"$ref": "#/$defs/b"}, "b": {"allOf": [{"$ref": "#/$defs/a"}]}}
    result = from_schema({"properties": {"x": {"$ref": "#/$defs/a"}}, "$defs": loop})
    assert fields(entities(result)["Thing"])["x"]["type"] == "any"
    doubling = {f"d{n}": {"anyOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(40)}
    with pytest.raises(InputError, match="unfolds into more than"):
        from_schema({"$ref": "#/$defs/d0", "$defs": doubling})


@pytest.mark.parametrize(("outer", "inner"), [(False, True), (True, False)])
def test_each_object_is_as_open_as_its_schema(outer, inner):
    size = {"type": "object", "properties": {"w": {}}, "additionalProperties": inner}
    result = from_schema({"properties": {"size": size}, "additionalProperties": outer})
    accepts = exported_check(result.design)
    assert (accepts({"more": 1}), accepts({"size": {"more": 1}})) == (outer, inner)
    assert (result.design.allow_unknown_fields, result.report.topics()) == (outer, [])


def test_a_closed_schema_stays_closed_beside_an_open_one():
    result = from_schema(ADDRESS | {"additionalProperties": False}, other=ADDRESS)
    assert not exported_check(result.design)({"city": "Oslo", "more": 1})
    assert [one.allow_unknown_fields for one in result.design.entities] == [False, None]


@pytest.mark.parametrize("keyword", ["prefixItems", "items"])
def test_a_tuple_may_go_on_with_anything(keyword):
    result = from_schema({"properties": {"row": {"type": "array", keyword: [{"type": "integer"}]}}})
    assert exported_check(result.design)({"row": [1, "x", False]})
    [(_, note)] = notes(result, "skipped")
    assert note.startswith(f"Thing.row: {keyword}")


def test_a_definition_that_extends_itself_keeps_its_rules_at_every_depth():
    boss = {"allOf": [{"$ref": "#"}, {"required": ["title"]}]}
    properties = {"title": {"type": "string"}, "boss": boss}
    result = from_schema({"type": "object", "properties": properties})
    accepts = exported_check(result.design)
    for last, is_valid in (({"title": "c"}, True), ({}, False)):
        assert accepts({"boss": {"title": "a", "boss": {"title": "b", "boss": last}}}) == is_valid
    assert result.report.topics() == []


def test_an_enum_that_contradicts_its_type_does_not_cost_the_field():
    result = from_schema({"properties": {"code": {"type": "string", "enum": [200, 404]}}})
    assert fields(entities(result)["Thing"]) == {"code": {"type": "string"}}
    assert "200" in notes(result, "skipped")[0][1]


def test_an_openapi_discriminator_makes_subtypes():
    def named(name):
        return {"$ref": f"#/components/schemas/{name}"}

    def pet(own):
        return {"allOf": [named("Pet"), {"properties": {own: {"type": "boolean"}}}]}

    base = {
        "type": "object",
        "required": ["kind"],
        "properties": {"kind": {"type": "string"}},
        "oneOf": [named("Cat"), named("Dog")],
        "discriminator": {"propertyName": "kind", "mapping": {"hound": named("Dog")["$ref"]}},
    }
    schemas = {"Pet": base, "Cat": pet("purrs"), "Dog": pet("barks")}
    made = entities(from_schema({"openapi": "3.0.3", "components": {"schemas": schemas}}))
    cases = {case.name: list(fields(case)) for case in made["Pet"].variants.cases}
    assert cases == {"Cat": ["purrs"], "hound": ["barks"]}
    assert list(fields(made["Dog"])) == ["kind", "barks"]


def test_a_list_of_schemas_gives_an_entity_for_each():
    draft = {"$schema": "http://json-schema.org/draft-07/schema#", "type": "object"}
    schemas = [draft | {"title": name, "properties": {"n": {}}} for name in ("Pet", "Keeper")]
    assert list(entities(imported(json.dumps(schemas)))) == ["Pet", "Keeper"]
