"""A real MongoDB for tests: one replica set per run, one fresh database per test."""

import os
import secrets
import subprocess
import time
from contextlib import contextmanager

import pytest
from pymongo import MongoClient, monitoring

from tests.support.programs import free_port, program, server


class Requests(monitoring.CommandListener):
    """The commands that a client has sent."""

    def __init__(self):
        self.sent = []

    def started(self, event):
        self.sent.append(event.command)

    def succeeded(self, event): ...

    def failed(self, event): ...


@contextmanager
def standalone(folder, *options):
    """Starts a mongod and yields its URI, which names no database."""
    port = free_port()
    folder.mkdir(exist_ok=True)
    command = [
        program("mongod"), "--dbpath", str(folder), "--port", str(port), "--bind_ip", "127.0.0.1",
        "--nounixsocket", "--wiredTigerCacheSizeGB", "1",
        "--setParameter", "diagnosticDataCollectionEnabled=false", *options,
    ]  # fmt: skip
    with server(command, port, folder / "mongod.log"):
        yield f"mongodb://127.0.0.1:{port}"


@contextmanager
def replica_set(folder, name="rs0", *options):
    """The same, as a one-node replica set."""
    with standalone(folder, "--replSet", name, *options) as uri:
        with MongoClient(uri, directConnection=True) as client:
            members = [{"_id": 0, "host": uri.removeprefix("mongodb://")}]
            client.admin.command("replSetInitiate", {"_id": name, "members": members})
            deadline = time.monotonic() + 120
            while not client.admin.command("hello")["isWritablePrimary"]:
                assert time.monotonic() < deadline, "the replica set elected no primary"
                time.sleep(0.2)
        yield uri


@contextmanager
def two_shards(folder):
    """Yields the URI of a mongos. Its shards are “config”, also the config server, and “second”."""
    port = free_port()
    with (
        replica_set(folder / "first", "first", "--configsvr") as first,
        replica_set(folder / "second", "second", "--shardsvr") as second,
    ):
        command = [
            program("mongos"), "--configdb", first.replace("mongodb://", "first/"),
            "--port", str(port), "--bind_ip", "127.0.0.1", "--nounixsocket",
        ]  # fmt: skip
        with server(command, port, folder / "mongos.log"):
            with MongoClient("127.0.0.1", port) as client:
                client.admin.command("transitionFromDedicatedConfigServer")
                client.admin.command("addShard", second.replace("mongodb://", "second/"))
            yield f"mongodb://127.0.0.1:{port}"


@pytest.fixture(scope="session")
def mongo_uri(tmp_path_factory):
    """NESTWISE_TEST_MONGO names a running replica set, to save starting one each time."""
    if uri := os.environ.get("NESTWISE_TEST_MONGO"):
        yield uri
        return
    with replica_set(tmp_path_factory.mktemp("mongodb")) as uri:
        yield uri


@pytest.fixture(scope="session")
def mongo(mongo_uri):
    with MongoClient(mongo_uri, tz_aware=True, uuidRepresentation="standard") as client:
        yield client


@contextmanager
def fresh_database(client):
    name = f"test_{secrets.token_hex(6)}"
    try:
        yield client[name]
    finally:
        client.drop_database(name)


@pytest.fixture
def mongo_database(mongo):
    with fresh_database(mongo) as database:
        yield database


@pytest.fixture(scope="session")
def mongosh(mongo_uri, tmp_path_factory):
    """mongosh(database, *scripts, **environment) runs them, and returns what they printed."""
    executable = program("mongosh")
    home = tmp_path_factory.mktemp("mongosh")
    (home / ".mongodb" / "mongosh").mkdir(parents=True)
    quiet = '{"enableTelemetry": false, "updateURL": "", "snippetAutoload": false}'
    (home / ".mongodb" / "mongosh" / "config").write_text(quiet)

    def run(database, *scripts, uri=mongo_uri, fails=False, **environment):
        done = subprocess.run(
            [executable, "--quiet", f"{uri}/{database.name}", *map(str, scripts)],
            capture_output=True,
            text=True,
            timeout=600,
            env=os.environ | {"HOME": str(home)} | environment,
        )
        assert (done.returncode != 0) is fails, done.stdout + done.stderr
        return done.stdout + done.stderr if fails else done.stdout

    return run
