"""install.mjs, run by Node against PouchDB behind CouchDB's HTTP interface."""

import json
import subprocess

import pytest

from tests.support import pouchdb
from tests.support.exports import exported, write
from tests.support.programs import free_port
from tests.support.sketch import design, link, operation

NOTES = design(
    ["Post", "Comment"],
    [link("Post", "Comment", 50)],
    [operation("read", "Post", 1, where=[{"field": "label"}])],
)
OTHERS = {"_id": "_design/theirs", "views": {"all": {"map": "function (doc) { emit(1); }"}}}


@pytest.fixture(scope="module")
def port(node):
    return node("serve")


@pytest.fixture
def database(node):
    with node.database() as empty:
        yield empty


@pytest.fixture
def start(tmp_path, port, database):
    def started(sketch, *flags, url=None, files=()):
        folder = tmp_path / str(len(list(tmp_path.iterdir())))
        write(exported(sketch, "couchdb"), folder, "")
        for path, text in dict(files).items():
            (folder / path).write_bytes(text if isinstance(text, bytes) else text.encode())
        command = [
            "node",
            folder / "install.mjs",
            url or f"http://127.0.0.1:{port}/{database.name}",
        ]
        return subprocess.Popen(
            [*command, *flags], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
        )

    return started


def finished(process):
    return process.communicate()[0], process.returncode


def test_two_at_once_create_the_database_and_a_later_run_changes_nothing(start, database):
    database.send("DELETE", "")
    runs = [start(NOTES, "--samples") for _ in range(2)]
    assert [finished(one)[1] for one in runs] == [0, 0]
    stored, export = database.documents(), exported(NOTES, "couchdb")
    wanted = (*pouchdb.design_documents(export), *pouchdb.samples(export))
    assert stored == {one["_id"]: one | {"_rev": stored[one["_id"]]["_rev"]} for one in wanted}
    assert "0 written, 3 as they were" in finished(start(NOTES, "--samples"))[0]
    assert database.documents() == stored


@pytest.mark.slow
def test_only_its_own_unused_views_go_and_only_when_asked(start, database):
    database.store([OTHERS, OTHERS | {"_id": "_design/more", "nestwise": {"design": "Another"}}])
    finished(start(NOTES))
    before, fewer = database.documents(), NOTES.replace(operations=())
    assert "is no longer used" in finished(start(fewer))[0]
    assert database.documents() == before
    finished(start(fewer, "--prune"))
    assert (
        database.documents() == {k: v for k, v in before.items() if "by_label" not in k} != before
    )


@pytest.mark.slow
def test_what_another_installed_under_the_same_name_is_replaced_only_when_asked(start, database):
    database.store([OTHERS | {"_id": "_design/nestwise_validation"}])
    before, (said, status) = database.documents(), finished(start(NOTES))
    assert (status, database.documents()) == (2, before)
    assert "--take-over" in said
    assert finished(start(NOTES, "--take-over"))[1] == 0
    assert "validate_doc_update" in database.get("_design/nestwise_validation")


@pytest.mark.parametrize(
    "url", ["http://me:s3cret@{}/db", "me:s3cret@{}", "http://me:s3cret/@{}/db"]
)
def test_a_wrong_address_is_refused_without_its_password(start, url):
    said, status = finished(start(NOTES, url=url.format(f"127.0.0.1:{free_port()}")))
    assert status == 2
    assert "s3cret" not in said
    assert "    at " not in said


@pytest.mark.slow
def test_documents_as_windows_saves_them_arrive_unchanged(start, database):
    posts = [one for one in pouchdb.samples(exported(NOTES, "couchdb")) if one["type"] == "post"]
    posts[0]["text"] = "é\u2028" * 40_000
    text = "\ufeff" + "\r\n".join(json.dumps(one, ensure_ascii=False) for one in posts)
    assert finished(start(NOTES, "--samples", files={"samples/posts.jsonl": text}))[1] == 0
    assert [database.get(one["_id"])["text"] for one in posts] == [one["text"] for one in posts]


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("views/notes.json", "{}", "notes.json is not an exported design document"),
        ("samples/posts.jsonl", '{"_id": "post:é"}'.encode("cp1252"), "posts.jsonl as UTF-8"),
        ("samples/rejects.jsonl", '\n{"reason": "too long"}', "Line 2 of"),
    ],
)
def test_a_file_that_would_be_misread_stops_it_before_any_write(
    start, database, path, content, cause
):
    said, status = finished(start(NOTES, "--samples", files={path: content}))
    assert (status, database.documents()) == (2, {})
    assert cause in said


@pytest.mark.slow
def test_a_refused_document_keeps_no_other_out(start, database):
    files = {"samples/a.jsonl": '{"_id": "post:1"}', "samples/._a.jsonl": b"\0\5\xff"}
    said, status = finished(start(NOTES, "--samples", files=files))
    count = len(pouchdb.samples(exported(NOTES, "couchdb")))
    assert status == 2
    assert "post:1 was refused" in said
    assert f"{count} stored, 0 there already, 1 refused" in said
