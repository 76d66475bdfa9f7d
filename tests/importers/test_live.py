from functools import partial

import bson
import pytest
from bson import ObjectId
from bson.raw_bson import RawBSONDocument
from pymongo import MongoClient, monitoring

from designer.cli import main
from designer.design.file import load_design
from tests.importers.support import fields
from tests.support.programs import free_port, program, server


class Commands(monitoring.CommandListener):
    def __init__(self):
        self.names = set()

    def started(self, event):
        self.names.add(event.command_name)

    succeeded = failed = lambda self, event: None


def test_counts_validators_indexes_and_references(mongo_uri, mongo_database, tmp_path, monkeypatch):
    rule = {"bsonType": "string", "maxLength": 40, "description": "How to reach them"}
    validator = {"$jsonSchema": {"required": ["mail"], "properties": {"mail": rule}}}
    users = mongo_database.create_collection("users", validator=validator)
    ids = users.insert_many(
        {"mail": f"m{n}", "plan": "ab"[n % 2]} for n in range(3000)
    ).inserted_ids
    users.create_index("mail", unique=True)
    posts = mongo_database.posts
    posts.insert_many({"by": ids[n], "other": ObjectId(), "n": n} for n in range(2000))
    posts.create_index([("by", 1), ("n", -1)])
    posts.create_index("at", expireAfterSeconds=60)
    posts.create_index([("body", "text")])
    mongo_database.create_collection("drafts", validator=validator)
    mongo_database.command("create", "recent", viewOn="posts", pipeline=[])
    commands = Commands()
    monkeypatch.setattr(
        "designer.mongo_client.MongoClient", partial(MongoClient, event_listeners=[commands])
    )
    out = tmp_path / "live.design.json"

    assert (
        main(["infer", f"{mongo_uri}/{mongo_database.name}", "--sample", "10", "--out", str(out)])
        == 0
    )

    design = load_design(out)
    draft, post, user = sorted(design.entities, key=lambda entity: entity.name)
    assert (user.count, post.count, draft.assumed) == (3000, 2000, True)
    assert (
        fields(user)["mail"].items() >= {"max_length": 40, "unique": True, "required": True}.items()
    )
    assert fields(draft)["mail"]["description"] == "How to reach them"
    [link] = design.relationships
    assert (link.parent, link.parents.field, link.stored_as) == ("User", "by", "parent_ref")
    override = design.overrides["mongodb"]["Post"]
    assert ([index.fields for index in override.indexes], override.ttl.seconds) == (
        [("by", "-n"), ("body",)],
        60,
    )
    reads = {
        "listCollections",
        "listIndexes",
        "count",
        "find",
        "aggregate",
        "getMore",
        "endSessions",
    }
    assert {"aggregate"} < commands.names <= reads


@pytest.mark.parametrize(
    "form",
    [
        "mongodb://ann:hunter2x@{host}/shop",
        "mongodb://ann:hunter2x@{closed}/shop?serverSelectionTimeoutMS=100",
        "mongodb://ann:hunter2x/y@{host}/shop",
        "mongodb://ann:y@hunter2x@{host}/shop",
        "mongodb://ann:hunter2x%@{host}/shop",
        "mongo://ann:hunter2x@{host}/shop",
        "ann:hunter2x@{host}/shop",
    ],
)
def test_the_password_appears_nowhere(form, mongo_uri, tmp_path, capsys):
    uri = form.format(host=mongo_uri.split("//")[1], closed=f"127.0.0.1:{free_port()}")
    assert main(["infer", uri, "--out", str(tmp_path / "a.json")]) == 2
    printed = capsys.readouterr()
    assert "hunter2x" not in printed.out + printed.err
    assert printed.err.count("\n") == 1
    assert list(tmp_path.iterdir()) == []


@pytest.mark.slow
def test_a_user_with_rights_on_some_collections_and_a_text_that_is_not_utf_8(tmp_path, capsys):
    port = free_port()
    command = [
        program("mongod"), "--dbpath", str(tmp_path), "--port", str(port), "--bind_ip", "127.0.0.1",
        "--nounixsocket", "--auth",
    ]  # fmt: skip
    with server(command, port, tmp_path / "mongod.log"):
        with MongoClient("127.0.0.1", port) as first:
            first.admin.command("createUser", "root", pwd="secret", roles=["root"])
        with MongoClient("127.0.0.1", port, username="root", password="secret") as root:
            raw = bson.encode({"_id": 1, "name": "caf?"}).replace(b"?", b"\xe9")
            for name in ("orders", "notes", "salaries"):
                root.shop[name].insert_one(RawBSONDocument(raw))
            root.shop.orders.create_index("name", unique=True)
            rights = [
                {"resource": {"db": "shop", "collection": name}, "actions": actions}
                for name, actions in (("orders", ["find", "listIndexes"]), ("notes", ["find"]))
            ]
            root.shop.command("createRole", "clerk", privileges=rights, roles=[])
            root.shop.command("createUser", "ann", pwd="secret", roles=["clerk"])
        uri = f"mongodb://ann:secret@127.0.0.1:{port}/shop"
        assert main(["infer", uri, "--out", str(tmp_path / "d.json")]) == 0
    found = {e.name: e.fields[1] for e in load_design(tmp_path / "d.json").entities}
    assert {name: (field.type, field.unique) for name, field in found.items()} == {
        "Note": ("string", False),
        "Order": ("string", True),
    }
    said = capsys.readouterr().out
    assert "The list of collections" in said
    assert "The indexes of notes" in said
