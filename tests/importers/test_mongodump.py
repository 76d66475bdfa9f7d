import gzip
import subprocess
from datetime import UTC, datetime, timedelta

import bson
import pytest
from bson import Binary, Code, DatetimeMS, DBRef, MinKey, json_util
from hypothesis import given
from hypothesis import strategies as st

from designer.cli import main
from designer.design.file import load_design, to_data
from designer.errors import InputError
from tests.importers.support import entities, fields, imported, notes
from tests.importers.test_documents import EVERY_TYPE, lines, oid
from tests.importers.test_fuzzing import survives
from tests.support.programs import program


def dumped(documents):
    return b"".join(map(bson.encode, documents))


def with_metadata(documents, **metadata):
    text = json_util.dumps(metadata, json_options=json_util.CANONICAL_JSON_OPTIONS)
    result = imported({"things.bson": dumped(documents), "things.metadata.json": text})
    override = to_data(result.design.overrides["mongodb"]["Thing"])
    del override["collection"]
    said = " ".join(text for _, text in notes(result, "skipped"))
    return entities(result)["Thing"], override, said


@pytest.mark.slow
def test_every_form_of_a_real_dump_gives_what_the_server_gives(
    mongo_uri, mongo_database, tmp_path, capsys
):
    rule = {"properties": {"mail": {"bsonType": "string", "maxLength": 40}}}
    users = mongo_database.create_collection("users", validator={"$jsonSchema": rule})
    ids = users.insert_many({"mail": f"m{n}", **EVERY_TYPE} for n in range(5)).inserted_ids
    users.create_index("mail", unique=True)
    mongo_database["posts: old"].insert_many({"by": ids[n % 5]} for n in range(9))
    mongo_database["posts: old"].create_index("at", expireAfterSeconds=60)
    mongo_database.create_collection("drafts", capped=True, size=4096)
    mongo_database.command("create", "recent", viewOn="users", pipeline=[])
    series = {"timeField": "at", "metaField": "room", "granularity": "hours"}
    mongo_database.create_collection("temps", timeseries=series, expireAfterSeconds=10**6)
    now = datetime.now(UTC)
    mongo_database.temps.insert_many(
        {"at": now + timedelta(hours=n), "room": "ab"[n % 2]} | ({"c": 1.5} if n % 3 else {})
        for n in range(30)
    )
    uri = f"{mongo_uri}/{mongo_database.name}"

    def design_of(source):
        assert main(["infer", str(source), "--out", str(tmp_path / "d.json"), "--verbose"]) == 0
        said = capsys.readouterr().out
        assert all(words in said for words in ("granularity “hours”", "cap on size", ": recent"))
        design = load_design(tmp_path / "d.json")
        by_name = {entity.name: entity for entity in design.entities}
        temps = by_name.pop("Temp")
        assert (temps.count, design.overrides["mongodb"]["Temp"].ttl.seconds) == (30, 10**6)
        assert {field.name: field.type for field in temps.fields if field.name != "_id"} == {
            "at": "date", "room": "string", "c": "double",
        }  # fmt: skip
        assert "required" not in fields(temps)["c"]
        return design.name, by_name, design.relationships, design.overrides

    live = design_of(uri)
    assert fields(live[1]["User"])["mail"].items() >= {"unique": True, "max_length": 40}.items()
    assert (len(live[1]), len(live[2])) == (3, 1)
    for name, flags in {
        "a": ["--out"],
        "b": ["--gzip", "--out"],
        "c": ["--gzip", "--archive"],
    }.items():
        flags[-1] += f"={tmp_path / name}"
        subprocess.run([program("mongodump"), "--quiet", uri, *flags], check=True)
        assert design_of(tmp_path / name) == live

    archive = gzip.decompress((tmp_path / "c").read_bytes())
    for cut in range(8, len(archive), 97):
        with pytest.raises(InputError, match="cut short"):
            imported({"c": archive[:cut]})


def test_bson_reads_as_its_extended_json():
    others = {
        "ref": DBRef("users", oid(1)), "code": Code("f"), "least": MinKey(),
        "far": DatetimeMS(2**60), "old": Binary(b"abc", 128),
    }  # fmt: skip
    documents = [{"_id": oid(n), **EVERY_TYPE, **others} for n in range(3)]
    from_bson = imported({"things.bson": dumped(documents)})
    assert from_bson.design == imported({"things.json": lines(documents)}).design
    assert "Thing.ref → “users”" in notes(from_bson, "skipped")[0][1]


ROWS = [{"_id": n, "mail": f"m{n}", "at": datetime(2020, 1, 1), "n": n} for n in range(3)]
MAIL, AT = {"key": {"mail": 1}}, {"key": {"at": 1}}
PLAIN_MAIL, PLAIN_AT = ({"indexes": [{"fields": [name]}]} for name in ("mail", "at"))
HOUR = {"ttl": {"field": "at", "seconds": 3600}}


def only(*where, fields=("mail",), unique=True):
    rule = {"unique": True} if unique else {}
    tests = [dict(zip(("field", "op", "value"), one, strict=False)) for one in where]
    tests = [{key: value for key, value in one.items() if value != "eq"} for one in tests]
    return {"indexes": [{"fields": list(fields), **rule, "where": tests}]}


def partial(**condition):
    return {"unique": True, "partialFilterExpression": condition}


@pytest.mark.parametrize(
    ("indexes", "unique", "kept", "note"),
    [
        ([MAIL | {"unique": True, "sparse": True}], ["mail"], {}, ""),
        ([MAIL | partial(mail={"$exists": True})], ["mail"], {}, ""),
        ([MAIL | partial(mail={"$type": "string"})], ["mail"], {}, ""),
        ([MAIL | partial(mail={"$type": 16})], [], only(("mail", "type", "int")), ""),
        ([MAIL | partial(mail={"$gt": "m"})], [], only(("mail", "gt", "m")), ""),
        (
            [MAIL | partial(**{"$and": [{"mail": {"$exists": 1}}, {"n": {"$in": [1, 2]}}]})],
            [],
            only(("mail", "exists", True), ("n", "in", [1, 2])),
            "",
        ),
        (
            [MAIL | partial(at={"$gte": {"$date": "2020-01-01T00:00:00Z"}})],
            [],
            only(("at", "gte", "2020-01-01T00:00:00+00:00")),
            "",
        ),
        ([MAIL | partial(at={"$gte": "2020-01-01"})], [], PLAIN_MAIL, "its unique rule"),
        ([MAIL | partial(**{"$or": [{"n": 1}, {"n": 2}]})], [], PLAIN_MAIL, "its unique rule"),
        ([MAIL | {"unique": True, "collation": {"locale": "en"}}], ["mail"], {}, "collation"),
        (
            [{"key": {"mail": 1, "n": -1.0}, "unique": True, "sparse": True}],
            [],
            {"indexes": [{"fields": ["mail", "-n"]}]},
            "its unique rule",
        ),
        ([AT | {"expireAfterSeconds": 3600, "unique": True}], ["at"], HOUR, ""),
        (
            [AT | {"expireAfterSeconds": 1, "partialFilterExpression": {"n": 1}}],
            [],
            only(("n", "eq", 1), fields=["at"], unique=False),
            "only to some documents",
        ),
        (
            [{"key": {"at": 1, "n": 1}, "expireAfterSeconds": 1}],
            [],
            {"indexes": [{"fields": ["at", "n"]}]},
            "MongoDB ignores it",
        ),
        (
            [AT | {"expireAfterSeconds": 3600}, MAIL | {"expireAfterSeconds": 1}],
            [],
            HOUR | PLAIN_MAIL,
            "one for each collection",
        ),
        ([AT | {"expireAfterSeconds": float("nan")}], [], PLAIN_AT, "that delay"),
        ([AT | {"expireAfterSeconds": 2**40}], [], PLAIN_AT, "that delay"),
        ([{"key": {"_id": "hashed"}}], [], {}, "hashed"),
        ([{"key": {"-n": 1}, "unique": True}], [], {}, "cannot name"),
    ],
)
def test_an_index_never_becomes_a_stricter_or_a_deleting_rule(indexes, unique, kept, note):
    entity, override, said = with_metadata(ROWS, indexes=indexes)
    assert ([field.name for field in entity.fields if field.unique], override) == (unique, kept)
    assert note in said if note else not said


def test_an_index_declares_a_field_that_no_document_has():
    indexes = [{"key": {"seen.at": 1}, "expireAfterSeconds": 5}, {"key": {"n": 1, "m": 1}}]
    entity, _, _ = with_metadata(ROWS, indexes=indexes)
    assert fields(entity)["m"] == {"type": "any", "nullable": True}
    assert fields(entity)["seen"]["fields"] == [{"name": "at", "type": "date", "nullable": True}]


@pytest.mark.parametrize("lax", [{"validationAction": "warn"}, {"validationLevel": "off"}])
def test_a_validator_that_is_not_enforced_makes_no_rule(lax):
    validator = {"$jsonSchema": {"properties": {"mail": {"bsonType": "string", "maxLength": 1}}}}
    entity, _, said = with_metadata(ROWS, options={"validator": validator} | lax)
    assert "max_length" not in fields(entity)["mail"]
    assert "does not enforce it" in said


def test_a_dump_of_a_cluster_keeps_its_databases_apart_and_their_shard_keys():
    sharded = [
        {"_id": "a.users", "key": {"team_id": 1, "_id": "hashed"}},
        {"_id": "b.users", "key": {"team_id": "hashed", "_id": 1}},
    ]
    files = {"config/collections.bson": dumped(sharded), "config/chunks.bson": dumped(ROWS)}
    files["config/collections.metadata.json"] = '{"indexes": []}'
    files["a/users.metadata.json"] = json_util.dumps({"indexes": [{"key": sharded[0]["key"]}]})
    for database in "ab":
        files[f"{database}/teams.bson"] = dumped({"_id": n} for n in range(3))
        files[f"{database}/users.bson"] = dumped({"_id": n, "team_id": n % 3} for n in range(9))
    result = imported(files)
    pairs = [(link.parent, link.child) for link in result.design.relationships]
    assert pairs == [("Team", "User"), ("Team2", "User2")]
    first, second = (result.design.overrides["mongodb"][name] for name in ("User", "User2"))
    assert (first.shard_key, first.hashed, second.shard_key) == (("team_id", "_id"), True, ())
    assert len(result.design.entities) == 4
    said = " ".join(text for _, text in notes(result, "skipped"))
    assert ("its shard key" in said, "hashed or wildcard" in said) == (True, False)


def test_an_exported_collection_named_metadata_is_no_dump():
    assert list(entities(imported({"shop.metadata.json": '{"_id": 1}'}))) == ["Metadata"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.bson": dumped(ROWS)[:-1]}, "cut short"),
        ({"a.bson": b"version https://git-lfs"}, "is damaged"),
        ({"a.metadata.json": '{"indexes": [{"name": "a"}]}'}, "is damaged"),
    ],
)
def test_a_damaged_dump_is_refused(files, message):
    with pytest.raises(InputError, match=message):
        imported(files)


@given(st.lists(st.tuples(st.integers(0, 999), st.integers(0, 255)), min_size=1, max_size=4))
def test_any_damage_gives_a_design_or_a_message(changes):
    data = bytearray(dumped([{"_id": 1, **EVERY_TYPE}] * 2))
    for position, byte in changes:
        data[position % len(data)] = byte
    survives({"a.bson": bytes(data)})
