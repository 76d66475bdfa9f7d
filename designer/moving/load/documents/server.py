"""Gets the documents out of a running MongoDB, as they were at one moment.

Otherwise a record that moves between two documents meanwhile would be read twice, or not at all.
They go to a scratch file first, since a server keeps a snapshot for minutes only.
"""

from collections.abc import Iterator, Sequence
from hashlib import blake2b
from itertools import islice
from tempfile import TemporaryFile
from typing import IO, cast

from bson import decode_all
from bson.raw_bson import DEFAULT_RAW_BSON_OPTIONS
from pymongo.client_session import ClientSession

from designer import stopping
from designer.errors import InputError
from designer.importers.documents.natives import EXACT_VALUES
from designer.importers.live import Mongo, database_of
from designer.importers.stored import SYSTEM_PREFIXES
from designer.mongo_client import LOAD_RECORD, connected, snapshot_if_any, unfinished
from designer.moving.load.documents.sources import Batch, Take

_AT_ONCE = 1_000
# For each collection, the sizes of its batches in the scratch file.
Sizes = dict[str, list[int]]


def read_mongodb(uri: str, take: Take, most: int | None = None) -> list[str]:
    """With read commands only. Gives the collections that changed while they were read.

    `most`: how many batches of each to read, at no particular moment. Views hold nothing.
    """
    with connected(uri, "Cannot read from MongoDB") as client, TemporaryFile() as file:
        database = database_of(client)
        names = database.list_collection_names(filter={"type": {"$ne": "view"}})
        names = sorted(n for n in names if n != LOAD_RECORD and not n.startswith(SYSTEM_PREFIXES))
        if not names:
            raise InputError(f"The database {database.name} has no collections.")
        if what := next(unfinished(database), None):
            raise InputError(f"A {what} of {database.name} has not ended. Finish that first.")
        if most:
            sizes, changed = _copy(database, names, file, most=most), list[str]()
        else:
            sizes, changed = _copy_one_moment(database, names, file)
        file.seek(0)
        for name, batches in sizes.items():
            for size in batches:
                documents = decode_all(file.read(size), EXACT_VALUES)
                take(Batch([name], f"{database.name}.{name}", documents))
    return changed


def _copy_one_moment(
    database: Mongo, names: Sequence[str], file: IO[bytes]
) -> tuple[Sizes, list[str]]:
    """Without a snapshot, a second reading tells which collections have not held still."""
    with snapshot_if_any(database.client) as session:
        return _copy(database, names, file, session), []
    sizes = _copy(database, names, file)
    file.seek(0)
    return sizes, [
        name
        for name in names
        if _digest(map(file.read, sizes[name])) != _digest(_batches(database, name))
    ]


def _copy(
    database: Mongo,
    names: Sequence[str],
    file: IO[bytes],
    session: ClientSession | None = None,
    most: int | None = None,
) -> Sizes:
    file.seek(0)
    return {n: list(map(file.write, islice(_batches(database, n, session), most))) for n in names}


def _batches(database: Mongo, name: str, session: ClientSession | None = None) -> Iterator[bytes]:
    """The server's own, which are of limited size whatever the documents' is."""
    with database[name].find_raw_batches(batch_size=_AT_ONCE, session=session) as cursor:
        for batch in cursor:
            stopping.check()
            yield cast(bytes, batch)


def _digest(batches: Iterator[bytes]) -> int:
    """The same in any order of the documents, which shards may give differently each time."""
    documents = (one for batch in batches for one in decode_all(batch, DEFAULT_RAW_BSON_OPTIONS))
    return sum(int.from_bytes(blake2b(one.raw, digest_size=16).digest()) for one in documents)
