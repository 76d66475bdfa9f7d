"""`nestwise audit` on a real MongoDB."""

import json
from itertools import count, cycle
from threading import Event, Thread

import pytest
from bson import Regex
from pymongo import MongoClient

from designer.advice import advise
from designer.cli import main
from designer.design.file import save_design
from designer.exports import Export
from designer.mongo_client import LOAD_RECORD, MIGRATION_RECORD
from designer.moving.audit.mongodb import MongoDatabase
from designer.moving.audit.run import audit
from designer.records import MemoryData
from designer.samples import sample_data
from designer.targets.mongodb.queries import load
from tests.moving.audit.databases import OnCosmos, OnMongo
from tests.support.cosmos import COSMOS_KEY
from tests.support.exports import create_collections
from tests.support.mongodb import Requests, fresh_database, standalone
from tests.support.sketch import BY_ID, NEWEST, design, field, link, operation

COUNTED = {"strategy": "parent_ref", "counted": True, "parents": {"min": 1}}


def blog(**keys):
    things = [
        {
            "name": "Post",
            "count": 1_000,
            "fields": [field("_id", "int"), field("slug", unique=True)],
        },
        {"name": "Note", "fields": [field("_id", "int"), field("text", avg_size=10)]},
    ]
    shown = operation("read", "Post", 100, where=BY_ID, along=[{"relationship": "note"}])
    return design(things, [link("Post", "Note", **keys)], [shown, operation("insert", "Note", 1)])


@pytest.fixture
def db(mongo_database):
    advice = advise(blog(**COUNTED))
    return OnMongo(mongo_database, advice, MemoryData.of(sample_data(advice.layout, 8)))


@pytest.fixture
def run(tmp_path, mongo_uri, mongo_database, capsys):
    def run(one, *options):
        save_design(one, path := tmp_path / "a.design.json")
        uri = f"{mongo_uri}/{mongo_database.name}"
        status = main(["audit", str(path), "--uri", uri, "--wait", "0", *options])
        printed = capsys.readouterr()
        return status, json.loads(printed.out) if "--json" in options else "".join(printed)

    return run


def test_from_damage_to_a_clean_database(db, run):
    one = db.advice.design
    assert run(one) == (0, "Read 16 documents: no difference from the design.\n")
    db.handle.posts.update_many({}, {"$inc": {"noteCount": 1}})
    status, data = run(one, "--json")
    [found] = data["findings"]
    assert (status, found["code"], found["place"]) == (1, "wrong-count", "posts.noteCount")
    assert (found["count"], len(found["examples"])) == (8, 5)
    assert {e["id"] for e in found["examples"]} < set(db.handle.posts.distinct("_id"))
    status, text = run(one, "--repair")
    assert (status, text.splitlines()[0]) == (
        0,
        "Wrong counts: posts.noteCount: repaired in 8 documents",
    )
    assert db.is_as_loaded()


@pytest.mark.slow
def test_a_database_that_is_loaded_under_the_next_design_is_clean(db, mongo, mongo_uri, tmp_path):
    old, new = tmp_path / "old.design.json", tmp_path / "new.design.json"
    save_design(db.advice.design, old)
    save_design(blog(strategy="subset", size=2, counted=True, parents={"min": 1}), new)
    db.handle[LOAD_RECORD].insert_one({"_id": "load", "finished": True})
    with fresh_database(mongo) as moved:
        source, to = (f"{mongo_uri}/{one.name}" for one in (db.handle, moved))
        assert main(["load", str(new), source, "--stored-as", str(old), "--to", to]) == 0
        assert main(["audit", str(new), "--uri", to]) == 0
        assert moved.posts.count_documents({"notes.0": {"$exists": True}})


class TestAPostThatNeverHoldsStill:
    def audit(self, db, errors, **options):
        """Before each look it gains a note, and its count is off by `errors(notes)`."""
        database, note, ids = db.audited(db.advice), db.first("notes"), count(10**6)
        post, at_one_moment = {"_id": note["postId"]}, database.at_one_moment

        def look(read):
            db.handle.notes.insert_one(note | {"_id": next(ids)})
            notes = db.handle.notes.count_documents({"postId": note["postId"]})
            db.handle.posts.update_one(post, errors(notes))
            return at_one_moment(read)

        db.handle.posts.update_one(post, {"$inc": {"noteCount": 5}})
        database.at_one_moment = look
        return [(d.code, d.count, d.repaired) for d in db.audit(database, **options).differences]

    @pytest.mark.slow
    def test_a_count_that_stays_off_by_five_is_repaired(self, db):
        found = self.audit(db, lambda _: {"$inc": {"noteCount": 1}}, repair=True)
        assert (found, db.found()) == ([("wrong-count", 0, 1)], {})

    @pytest.mark.slow
    def test_a_count_that_nobody_keeps_is_wrong(self, db):
        assert self.audit(db, lambda _: {"$set": {"noteCount": 0}}) == [("wrong-count", 1, 0)]

    @pytest.mark.slow
    @pytest.mark.parametrize(
        ("under_way", "found"), [([1, 1, 0], []), ([1, 2, 3, 5], [("busy", 1, 0)])]
    )
    def test_writes_under_way_are_not_taken_for_a_wrong_count(self, db, under_way, found):
        behind = cycle(under_way)
        assert self.audit(db, lambda n: {"$set": {"noteCount": n - next(behind)}}) == found


def test_what_looks_like_a_test_where_an_id_belongs_is_dangling(db):
    for note, value in zip(db.documents("notes"), (Regex("("), {"$gt": 1}, [1]), strict=False):
        db.put("notes", note | {"postId": value})
    assert len(db.found()["dangling-reference", "notes.postId"]) == 3


def test_an_address_in_the_wrong_place_keeps_its_password(capsys):
    uri = "mongodb://ann:secret@127.0.0.1/shop"
    assert main(["audit", uri, "--uri", "a.design.json"]) == 2
    with pytest.raises(SystemExit):
        main(["audit", "a.design.json", uri, "--uri", ""])
    assert capsys.readouterr().err.count("ann:***@") == 2


def test_azures_variant_is_repaired_with_plain_operators(mongo_database, mongo_uri):
    advice = advise(blog(**COUNTED), "mongodb-ru")
    db = OnMongo(mongo_database, advice, MemoryData.of(sample_data(advice.layout, 3)))
    db.handle.posts.update_one({}, {"$unset": {"noteCount": 1}})
    db.handle.notes.update_one({}, {"$set": {"text": 7}})
    with MongoClient(mongo_uri, event_listeners=[requests := Requests()]) as client:
        found = db.found(
            database=MongoDatabase(client[db.handle.name], Export(advice)), repair=True
        )
    assert list(found) == [("schema", "notes")]
    assert db.documents("posts") == db.fresh["posts"]
    assert not any(name in str(requests.sent) for name in ("$jsonSchema", "$expr", "$replaceWith"))


def test_without_repair_it_only_reads(db, mongo_uri):
    db.handle.posts.update_many({}, {"$inc": {"noteCount": 1}})
    with MongoClient(mongo_uri, event_listeners=[requests := Requests()]) as client:
        assert not db.audit(MongoDatabase(client[db.handle.name], Export(db.advice))).is_clean
        sent = {next(iter(command)) for command in requests.sent}
    assert sent <= {"listCollections", "listIndexes", "find", "getMore", "killCursors"}
    assert any(one.get("readConcern", {}).get("level") == "snapshot" for one in requests.sent)


def test_counts_under_another_name_are_not_added_as_zeros(db, run):
    for name in ("posts", "notes"):
        db.handle.command("collMod", name, validator={})
    db.handle.posts.update_many({}, {"$rename": {"noteCount": "note_count"}})
    db.handle.notes.delete_many({})
    status, text = run(db.advice.design, "--repair")
    assert (status, "it lacks “noteCount”" in text) == (2, True)


def test_repair_waits_for_a_load_or_a_migration(db, run):
    one = db.advice.design
    db.handle[LOAD_RECORD].insert_one({"_id": "load"})
    assert "A load has begun" in run(one, "--repair")[1]
    db.handle[LOAD_RECORD].update_one({}, {"$set": {"finished": True}})
    assert run(one, "--repair") == (0, "Read 16 documents: no difference from the design.\n")
    db.handle[MIGRATION_RECORD].insert_one({"_id": "state"})
    assert "A migration has begun" in run(one, "--repair")[1]


@pytest.mark.slow
def test_an_imported_database_is_audited_as_it_is_stored(db, run):
    imported = blog(most=50, parents={"min": 1}, stored_as="parent_ref", counted=True)
    assert "[other-layout]" in run(imported)[1]
    assert run(imported, "--as-stored")[0] == 0


def test_indexes_count_by_what_they_do(db, run):
    one, posts, notes = db.advice.design, db.handle.posts, db.handle.notes
    posts.drop_indexes()
    notes.drop_indexes()
    posts.create_index("slug")
    notes.create_index([("postId", -1)], name="somebody's own")
    status, text = run(one)
    assert status == 1
    assert text.startswith("Missing indexes: posts [missing-index]\n  slug_1.")
    assert "notes" not in text


def test_the_schema_is_the_designs_and_a_failure_says_why(db, run):
    db.handle.command("collMod", "notes", validator={})
    note = db.first("notes")
    db.put("notes", note | {"text": 7})
    [found] = run(db.advice.design, "--json")[1]["findings"]
    assert found["examples"] == [{"id": note["_id"], "problem": "text: 7 is not of type 'string'"}]


@pytest.mark.slow
def test_figures_count_once_they_change_the_advice(mongo_database, run):
    one = blog(avg=3, most=10, parents={"min": 1})
    advice = advise(one)
    assert advice.choices["note"].strategy == "embed"
    create_collections(mongo_database, advice)

    def fill(length):
        notes = [{"_id": 0, "text": "x" * length}]
        posts = [
            {"_id": n, "slug": str(n), "notes": [note | {"_id": n} for note in notes]}
            for n in range(100)
        ]
        mongo_database.posts.delete_many({})
        mongo_database.posts.insert_many(posts)

    fill(40)
    assert run(one)[0] == 0
    fill(150_000)
    [found] = run(one, "--json")[1]["findings"]
    assert (found["code"], found["place"]) == ("drift", "note")
    assert "bytes in Note.text: 150,000, not 10" in found["examples"][0]["problem"]


@pytest.mark.slow
def test_a_pin_does_not_hide_that_children_have_piled_up(mongo_database, run):
    one = blog(avg=3, most=10, **COUNTED | {"strategy": "child_refs"})
    mongo_database.notes.insert_many({"_id": n, "text": "x" * 10} for n in range(6_000))
    post = {"_id": 1, "slug": "a", "noteIds": list(range(6_000)), "noteCount": 6_000}
    mongo_database.posts.insert_one(post)
    found = {one["code"]: one for one in run(one, "--json")[1]["findings"]}
    assert "the most Notes for each Post: 6,000, not 10" in found["drift"]["examples"][0]["problem"]


@pytest.mark.slow
@pytest.mark.parametrize("transactions", [True, False])
def test_writers_beside_a_repair(db, transactions):
    """The busy post is right all along, and must be neither blamed nor spoiled."""
    functions, stop = load(db.layout, transactions=transactions), Event()
    busy, quiet, *_ = db.handle.posts.distinct("_id")
    db.handle.posts.update_one({"_id": quiet}, {"$inc": {"noteCount": 5}})
    ids = count(10**6)

    def write():
        while not stop.is_set():
            functions["insert Note"](db.handle, {"id": next(ids), "text": "", "postId": busy})

    (writer := Thread(target=write)).start()
    try:
        report = audit(db.advice, db.audited(db.advice), repair=True, wait=0.5)
    finally:
        stop.set()
        writer.join()
    assert next(ids) > 10**6 + 3
    assert [(one.count, one.repaired) for one in report.differences] == [(0, 1)]
    assert db.found() == {}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--repair"], "Nothing was repaired"),
        (["--force"], "only with --repair"),
        (["--wait", "nan"], "--wait must be"),
        (["--target", "cosmos"], "Cosmos DB"),
    ],
)
def test_refusals(run, options, message):
    status, text = run(blog(), *options)
    assert status == 2
    assert message in text


@pytest.mark.slow
def test_a_time_series_on_a_standalone_server_without_the_right_to_write(tmp_path, capsys):
    readings = link("Sensor", "Reading", strategy="bucket", time_series=True, counted=True)
    advice = advise(one := design(["Sensor", "Reading"], [readings]))
    save_design(one, path := tmp_path / "a.design.json")
    with standalone(tmp_path / "server", "--auth") as uri:
        with MongoClient(uri) as client:
            client.admin.command("createUser", "root", pwd="secret", roles=["root"])
        owner, reader = (uri.replace("//", f"//{name}:secret@") for name in ("root", "reader"))
        with MongoClient(owner, tz_aware=True) as client:
            client.plant.command("createUser", "reader", pwd="secret", roles=["read"])
            db = OnMongo(client.plant, advice, MemoryData.of(sample_data(advice.layout, 4)))
            db.handle.sensors.update_one({}, {"$inc": {"readingCount": 1}})
            command = ["audit", str(path), "--wait", "0", "--uri"]
            assert main([*command, f"{reader}/plant"]) == 1
            assert main([*command, f"{reader}/plant", "--repair"]) == 2
            assert main([*command, f"{owner}/plant?authSource=admin", "--repair"]) == 0
            assert db.is_as_loaded()
    assert "secret" not in "".join(capsys.readouterr())


@pytest.mark.slow
def test_cosmos_db(cosmos_url, cosmos_database, tmp_path, capsys, monkeypatch):
    newest = {"where": [{"field": "label"}], "sort": [*NEWEST, {"field": "text"}], "limit": 5}
    plain = design(["Post"], target="cosmos")
    one = design(["Post"], [], [operation("read", "Post", 1, **newest)], target="cosmos")
    OnCosmos(cosmos_database, advice := advise(plain), MemoryData.of(sample_data(advice.layout, 3)))
    monkeypatch.setenv("COSMOS_KEY", COSMOS_KEY)

    def run(audited, database=cosmos_database.id):
        save_design(audited, path := tmp_path / "a.design.json")
        status = main(["audit", str(path), "--uri", f"{cosmos_url}/{database}"])
        return status, "".join(capsys.readouterr())

    assert run(plain) == (0, "Read 3 documents: no difference from the design.\n")
    assert "The composite index on" in run(one)[1]
    assert run(plain, "absent")[0] == run(plain, "")[0] == 2
