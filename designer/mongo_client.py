"""Connects to a user's MongoDB, and says what went wrong without repeating the URI's secrets."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import unquote

from bson.errors import BSONError
from pymongo import MongoClient
from pymongo.client_session import ClientSession
from pymongo.database import Database
from pymongo.errors import ConfigurationError, OperationFailure, PyMongoError

from designer.errors import InputError

Client = MongoClient[dict[str, Any]]
# The server's error code.
UNAUTHORISED = 13
# The collection in which `nestwise load` notes whose data a database holds.
LOAD_RECORD = "nestwise_load"
# The one that is there from the start of migrate.js to the end of finish.js.
MIGRATION_RECORD = "_migration"


@contextmanager
def connected(uri: str, failure: str, **options: Any) -> Iterator[Client]:
    """A client. The driver's errors, also from inside the block, become "`failure`: why"."""
    _check_escaping(uri)
    if "serverselectiontimeoutms" not in uri.lower():
        options["serverSelectionTimeoutMS"] = 10_000
    try:
        client: Client
        with MongoClient(uri, appname="nestwise", **options) as client:
            yield client
    except (PyMongoError, BSONError, ValueError, OSError) as error:
        problem = re.split(r", Timeout: |, full error: | \(configured timeouts", str(error))[0]
        raise InputError(f"{failure}: {without_secrets(problem, uri)}") from None


@contextmanager
def snapshot_if_any(client: Client) -> Iterator[ClientSession]:
    """A session whose reads all see one moment. The block just ends where the server refuses.

    A standalone server has no snapshots, and any server keeps one for minutes only.
    """
    with (
        suppress(OperationFailure, ConfigurationError),
        client.start_session(snapshot=True) as session,
    ):
        yield session


def unfinished(database: Database[dict[str, Any]]) -> Iterator[str]:
    """What has begun to change it and not ended: "load" or "migration"."""
    # A user with rights on single collections may not ask for one that is not there.
    names = database.list_collection_names(authorizedCollections=True)
    if LOAD_RECORD in names and database[LOAD_RECORD].find_one({"finished": {"$ne": True}}):
        yield "load"
    if MIGRATION_RECORD in names and database[MIGRATION_RECORD].find_one():
        yield "migration"


def _check_escaping(uri: str) -> None:
    """An unescaped password is misread as a host or database, and would be shown as one."""
    credentials = uri.partition("://")[2].rpartition("@")[0]
    if re.search(r"[/?#@]|:.*:|%(?![0-9a-fA-F]{2})", credentials):
        raise InputError(
            "In a MongoDB URI, write these characters of a user name, password or option with "
            "percent signs: @ as %40, : as %3A, / as %2F, ? as %3F, # as %23 and % as %25."
        )


def without_secrets(message: str, uri: str) -> str:
    secrets = re.findall(r"://[^:@]*:([^@]+)@", uri)
    secrets += re.findall(r"(?i)(?:password=|token:)([^&,]+)", uri)
    for secret in secrets:
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return message
