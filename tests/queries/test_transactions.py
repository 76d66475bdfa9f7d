"""What `atomic` and a caller's session do, in each language, on real servers."""

import re
from functools import partial

import pytest
from bson import ObjectId
from pymongo import MongoClient
from pymongo.errors import WriteError

from designer.advice import advise
from designer.programs.javascript import camel_case
from designer.targets.mongodb.queries import load
from tests.queries.corners import CORNERS, design, read, relationship
from tests.queries.javascript import Node, given
from tests.queries.layouts import script_for, wire_of
from tests.queries.mongodb import fill
from tests.queries.reference import Refused
from tests.support.exports import create_collections
from tests.support.mongodb import Requests, fresh_database, replica_set, standalone

ONLY = relationship("notes", "Post", "Note", "two_way", atomic=True, children={"max": 1})
POSTS = advise(design("Posts", {"Post": [], "Note": []}, [ONLY], read("Note")), "mongodb")
POST = ObjectId()
NOTE = {"postId": POST}
REFUSAL = r"standalone MongoDB.*--replSet.*= [Ff]alse"


def with_a_post(database):
    create_collections(database, POSTS)
    database.posts.insert_one({"_id": POST, "noteIds": []})
    return database


def notes_of(database):
    """Both sides agree on them."""
    notes = database.notes.distinct("_id")
    assert database.posts.find_one()["noteIds"] == notes
    return notes


@pytest.fixture
def watched(mongo_uri, mongo_database):
    """The database through a client of its own, and the commands that this one sends."""
    options = {"tz_aware": True, "uuidRepresentation": "standard"}
    with MongoClient(mongo_uri, event_listeners=[requests := Requests()], **options) as client:
        yield client[mongo_database.name], requests.sent


@pytest.fixture
def posts(runner):
    return runner(POSTS)


@pytest.fixture(scope="module")
def add_note():
    return load(POSTS.layout)["insert Note 4"]


def test_a_write_is_one_transaction_and_asks_for_nothing_more(mongo_database, watched, add_note):
    with_a_post(mongo_database)
    database, sent = watched
    note = add_note(db=database, note=NOTE)
    first, *_, commit = sent
    assert len({(command["lsid"]["id"], command["txnNumber"]) for command in sent}) == 1
    assert first["readConcern"]["level"] == "snapshot"
    assert (commit["commitTransaction"], commit["writeConcern"]) == (1, {"w": "majority"})
    with pytest.raises(WriteError, match="validation"):
        add_note(database, NOTE)
    assert notes_of(mongo_database) == [note]


def test_a_write_joins_the_caller_s_transaction_or_uses_its_session(
    mongo_database, watched, add_note
):
    with_a_post(mongo_database)
    database, sent = watched
    with database.client.start_session() as session:
        session.start_transaction()
        add_note(database, NOTE, session=session)
        session.abort_transaction()
        assert notes_of(mongo_database) == []
        note = add_note(database, NOTE, session=session)
        assert not session.has_ended
        assert all(command["lsid"] == session.session_id for command in sent)
    assert notes_of(mongo_database) == [note]


@pytest.mark.parametrize("corner", CORNERS[:3], ids=lambda corner: corner.name)
def test_every_request_is_made_in_the_caller_s_session(mongo_database, watched, corner):
    advice = advise(corner, "mongodb")
    script, functions = script_for([advice], rounds=1), load(advice.layout)
    fill(mongo_database, advice, script.start)
    database, sent = watched
    with database.client.start_session() as session:
        for call, expected in script.steps:
            if expected is not Refused:
                function = functions[call.signature.operation.name]
                function(database, *wire_of(advice.layout)(call.arguments), session=session)
        assert [command for command in sent if command["lsid"] != session.session_id] == []
        assert len(sent) > len(script.steps)


@pytest.mark.slow
@pytest.mark.parametrize("corner", CORNERS[:3], ids=lambda corner: corner.name)
def test_and_so_it_is_in_node(mongo_uri, mongo_database, tmp_path, corner):
    advice = advise(corner, "mongodb")
    script, wire = script_for([advice], rounds=1), wire_of(advice.layout)
    fill(mongo_database, advice, script.start)
    lines = ["const session = client.startSession();", "print(session.id);"]
    lines.append(
        'client.on("commandStarted", ({ command }) => command.lsid && print(command.lsid));'
    )
    for call, _ in script.steps:
        name, arguments = camel_case(call.signature.name), given(wire(call.arguments))
        lines.append(f"await answer(queries.{name}, {arguments}, session);")
    ours, *printed = Node(mongo_uri, tmp_path, advice).run(mongo_database, lines)
    sessions = [one for one in printed if "id" in one]
    assert len(sessions) > len(script.steps)
    assert all(one == ours for one in sessions)


@pytest.mark.slow
def test_joining_and_undoing_in_javascript(posts, mongo_database):
    """The first note goes with the caller's transaction, and the third is one too many."""
    with_a_post(mongo_database)
    if isinstance(posts, Node):
        start, wait = "const session = client.startSession();", "await "
        call = "await answer(queries.{}, {}, session);".format
    else:
        start, wait = "const session = db.getMongo().startSession();", ""
        call = "answer({}, {}, session.getDatabase(db.getName()));".format
    add, look = call("insertNote4", given([NOTE])), call("readNote0", given([]))
    lines = [start, "session.startTransaction();", add, look, f"{wait}session.abortTransaction();"]
    lines += [add, posts.call("insert_note_4", [NOTE]), look]
    undone, inside, kept, refused, after = posts.run(mongo_database, lines)
    assert inside == {"value": [{"id": undone["value"]}]}
    assert "validation" in refused["error"]
    assert after == {"value": [{"id": kept["value"]}]}
    assert notes_of(mongo_database) == [kept["value"]]


@pytest.fixture(scope="module")
def lone_server(tmp_path_factory):
    with standalone(tmp_path_factory.mktemp("standalone")) as uri, MongoClient(uri) as client:
        yield uri, client


@pytest.mark.slow
def test_a_standalone_server_is_refused_unless_the_caller_opts_out(lone_server, add_note):
    with fresh_database(lone_server[1]) as database:
        with pytest.raises(RuntimeError, match=REFUSAL):
            add_note(with_a_post(database), NOTE)
        assert notes_of(database) == []
        note = load(POSTS.layout, transactions=False)["insert Note 4"](database, NOTE)
        assert notes_of(database) == [note]


@pytest.mark.slow
def test_a_standalone_server_in_javascript(lone_server, posts):
    uri, client = lone_server
    switch = "queries.SETTINGS.useTransactions" if isinstance(posts, Node) else "USE_TRANSACTIONS"
    add = posts.call("insert_note_4", [NOTE])
    with fresh_database(client) as database:
        refused, made = posts.run(with_a_post(database), [add, f"{switch} = false;", add], uri=uri)
        assert re.search(REFUSAL, refused["error"])
        assert notes_of(database) == [made["value"]]


@pytest.fixture(scope="module")
def failing_server(tmp_path_factory):
    options = ("rs0", "--setParameter", "enableTestCommands=1")
    with (
        replica_set(tmp_path_factory.mktemp("failing"), *options) as uri,
        MongoClient(uri) as client,
    ):
        yield uri, client


@pytest.mark.parametrize(
    ("command", "fault"),
    [
        ("update", {"errorCode": 112}),
        ("commitTransaction", {"errorCode": 251}),
        # The commit is made, but its caller cannot know that.
        ("commitTransaction", {"writeConcernError": {"code": 64, "errmsg": "No answer yet"}}),
    ],
)
@pytest.mark.slow
def test_a_transaction_that_is_tried_again_writes_once(
    failing_server, posts, add_note, command, fault
):
    uri, client = failing_server
    in_javascript = [posts.call("insert_note_4", [NOTE])]
    for add in (
        lambda database: add_note(database, NOTE),
        lambda database: posts.run(database, in_javascript, uri=uri)[0]["value"],
    ):
        with fresh_database(client) as database:
            with_a_post(database)
            fail = partial(client.admin.command, "configureFailPoint", "failCommand")
            before = fail(mode={"times": 1}, data={"failCommands": [command], **fault})["count"]
            note = add(database)
            assert fail(mode="off")["count"] == before + 1
            assert notes_of(database) == [note]
