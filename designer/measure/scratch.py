"""Scratch databases: made under fresh random names, filled, and dropped whatever happens."""

import secrets
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from pymongo import IndexModel
from pymongo.database import Database
from pymongo.errors import OperationFailure, PyMongoError

from designer.advice import Advice
from designer.errors import InputError
from designer.exports import Export
from designer.mongo_client import UNAUTHORISED, Client
from designer.records import Data, documents
from designer.targets.mongodb.exports.definitions import create_options, index_definitions

PREFIX = "nestwise_scratch_"
_BATCH = 500

Scratch = Database[dict[str, Any]]


@contextmanager
def scratch_databases(client: Client, count: int) -> Iterator[list[Scratch]]:
    databases = [client[PREFIX + secrets.token_hex(10)] for _ in range(count)]
    _check_rights(databases[0])
    try:
        yield databases
    finally:
        _drop(client, databases)


def has_transactions(client: Client) -> bool:
    """A replica set or a mongos has them, a standalone server not."""
    hello = client.admin.command("hello")
    return "setName" in hello or hello.get("msg") == "isdbgrid"


def _check_rights(database: Scratch) -> None:
    """Drops a database that does not exist yet, so that nothing is made that cannot be removed."""
    try:
        database.command("dropDatabase")
    except OperationFailure as failure:
        if failure.code != UNAUTHORISED:
            raise
        raise InputError(
            "This MongoDB user may not create and drop databases, which measuring needs. Use one "
            "with the roles readWriteAnyDatabase and dbAdminAnyDatabase, or a local server."
        ) from None


def _drop(client: Client, databases: list[Scratch]) -> None:
    left = []
    for database in databases:
        try:
            client.drop_database(database)
        except PyMongoError:
            left.append(database.name)
    if left:
        raise InputError(
            f"MongoDB stopped answering. Drop these scratch databases by hand: {', '.join(left)}."
        )


def load(database: Scratch, advice: Advice, data: Data, go_on: Callable[[], None]) -> None:
    """Collections without validators, which cost every layout about the same, then indexes."""
    for collection in advice.layout.collections:
        options = create_options(Export(advice), collection) if collection.time_series else {}
        options.pop("expireAfterSeconds", None)
        stored = database.create_collection(collection.name, **options)
        stream = iter(documents(advice.layout, data, collection))
        while batch := list(islice(stream, _BATCH)):
            go_on()
            stored.insert_many(batch)
        # Sample dates are in the past, so a time to live would empty the collection midway.
        indexes = [
            IndexModel(
                list(keys.items()),
                **{k: v for k, v in options.items() if k != "expireAfterSeconds"},
            )
            for keys, options, _ in index_definitions(collection)
        ]
        if indexes:
            go_on()
            stored.create_indexes(indexes)


def sizes(database: Scratch, advice: Advice) -> tuple[float, float]:
    """Bytes of data, uncompressed, and of indexes on disk."""
    for collection in advice.layout.collections:
        # A full validation writes the collection out, without which its indexes seem empty.
        with suppress(OperationFailure):
            database.command("validate", collection.name, full=True)
    stats = database.command("dbStats")
    return stats["dataSize"], stats["indexSize"]
