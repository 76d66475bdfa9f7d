"""Validators and indexes in mongosh scripts and migrations."""

import json

import pytest

from designer.advice import advise
from designer.design.file import to_data
from designer.errors import InputError
from designer.examples import load_example
from designer.exports import Export
from tests.importers.support import entities, fields, imported, notes

RIDERS = """db.createCollection("riders", {validator: {$jsonSchema: {bsonType: "object",
  properties: {badge: {bsonType: "string"}, seenAt: {bsonType: "date"}}}}});
"""
UNIQUE, EXPIRY = "{badge: 1}, {unique: true}", "{seenAt: 1}, {expireAfterSeconds: 3600}"
WHOLE = """[{key: {badge: 1}, name: "b", unique: true},
  {key: {seenAt: NumberInt(1)}, name: "s", expireAfterSeconds: Long("3600")}]"""


def storage(result, entity="Rider"):
    override = to_data(result.design.overrides["mongodb"][entity])
    unique = [field.name for field in entities(result)[entity].fields if field.unique]
    return unique, override.get("ttl"), override.get("indexes")


@pytest.mark.parametrize(
    "script",
    [
        f"db.riders.createIndex({UNIQUE});\ndb.riders.createIndex({EXPIRY});",
        f"db['riders'].ensureIndex({UNIQUE})\ndb.getCollection('riders')\n  .createIndex({EXPIRY})",
        f"db.runCommand({{createIndexes: 'riders', indexes: {WHOLE}}})",
        f"async function up(db) {{ await db.collection('riders').createIndexes({WHOLE}); }}",
        """use shop
        const HOUR = 60 * (50 + 10), unique = true, once = {unique};
        const riders = db.getSiblingDB("shop").riders;
        riders.createIndexes([{badge: 1}], {...once, background: true});
        try { riders.createIndex({"seenAt": 1}, {expireAfterSeconds: HOUR}) } catch (e) { print(e) }
        """,
        f"""db.riders.createIndex({UNIQUE}); db.riders.createIndex({{old: -1, badge: 1}});
        db.riders.createIndex({{seenAt: 1}}, {{expireAfterSeconds: 5}});
        db.riders.dropIndex("old_-1_badge_1");
        db.runCommand({{collMod: "riders", index: {{name: "seenAt_1", expireAfterSeconds: 3600}}}});
        // db.riders.createIndex({{never: 1}})
        print("db.riders.drop()"); /* db.riders.dropIndexes() */
        exports.down = async (db) => {{ await db.collection("riders").dropIndexes(); }};""",
        f"""const shop = connect(process.env.URI).getSiblingDB(process.env.NAME);
        shop.riders.createIndex({UNIQUE}); shop.getCollection("riders").createIndex({EXPIRY})""",
    ],
    ids=range(7),
)
@pytest.mark.parametrize("apart", [False, True])
def test_indexes_and_expiry_in_any_spelling(script, apart):
    result = imported({"1.js": RIDERS, "2.js": script} if apart else RIDERS + script)
    assert storage(result) == (["badge"], {"seconds": 3600, "field": "seenAt"}, None)
    assert result.report.topics() == []


def test_the_last_validator_counts_and_may_come_from_variables():
    later = """const text = {bsonType: "string", pattern: /^b/i, maxLength: NumberInt(5)};
        const validator = {$and: [{$jsonSchema: {properties: {badge: text}}}, {age: {$gt: 1}}]};
        db.runCommand({collMod: "riders", validator});"""
    result = imported({"1.js": RIDERS, "2.js": later})
    assert list(entities(result)) == ["Rider"]
    assert fields(entities(result)["Rider"]) == {
        "badge": {"type": "string", "pattern": "(?i)^b", "max_length": 5}
    }
    assert [text for _, text in notes(result, "skipped")] == ["Rider: age"]


def test_what_only_running_would_tell_is_noted_by_line():
    result = imported(f"""{RIDERS}db.riders.createIndex({{seenAt: 1}}, {{expireAfterSeconds: TTL}});
        for (const name of names) db[name].createIndex({{a: 1}});
        db.createCollection("logs", {{capped: true, size: 1000}});
        sh.shardCollection("shop.riders", {{badge: 1}});
        check({{$jsonSchema: load("a.json")}});""")
    assert [line for line, _ in notes(result, "skipped")] == [3, 4, 5, 6, 7]
    assert storage(result) == ([], None, None)


def test_a_validator_that_cannot_be_read_is_refused():
    with pytest.raises(InputError, match="line 2: only running the script would tell what “sizes”"):
        imported("db.createCollection('a', {validator: {$jsonSchema:\n {enum: sizes}}})")


def test_indexes_alone_describe_documents_or_else_declare_their_fields():
    script = f"db.riders.createIndex({UNIQUE}); db.riders.createIndex({{'home.town': -1}})"
    documents = json.dumps([{"badge": "a", "home": {"town": "Oslo"}}])
    for files in ({"i.js": script}, {"i.js": script, "riders.json": documents}):
        result = imported(files)
        advice = advise(result.design)
        indexes = {(one.keys[0].path, one.unique) for one in advice.layout.collections[0].indexes}
        assert indexes == {(("badge",), True), (("home", "town"), False)}
        assert [one for one in advice.findings if one.severity == "error"] == []


def test_variables_that_double_are_refused():
    doubling = "".join(f"const a{n + 1} = [a{n}, a{n}];" for n in range(60))
    with pytest.raises(InputError, match="variables repeat more than"):
        imported(f"const a0 = [1]; {doubling} db.a.createIndex({{a: 1}}, {{b: a60}})")


def test_an_exported_setup_script_gives_back_its_collections_and_indexes():
    advice = advise(load_example("shop"), "mongodb")
    design = imported({"setup.js": Export(advice).files["setup.js"].text()}).design
    assert {
        collection.name: {index.keys[0].path for index in collection.indexes}
        for collection in advise(design).layout.collections
    } == {
        collection.name: {index.keys[0].path for index in collection.indexes}
        for collection in advice.layout.collections
    }
