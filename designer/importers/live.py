"""Samples a running MongoDB, with read commands only. For the command line: a web server must
not connect to an address that a visitor types."""

from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any, TypeVar

from bson import Binary, ObjectId
from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import OperationFailure

from designer.errors import InputError
from designer.importers.documents.collection import CollectionProfile
from designer.importers.documents.fields import kinds
from designer.importers.documents.natives import DECODING
from designer.importers.documents.profile import PathProfile
from designer.importers.documents.references import compared_values, could_refer, targets
from designer.importers.names import is_usable, printable
from designer.importers.reading import PendingImport
from designer.importers.report import ImportNote, Report, SourcePlace
from designer.importers.search_indexes import vector_indexes
from designer.importers.stored import (
    SYSTEM_DATABASES,
    SYSTEM_PREFIXES,
    ShardKeys,
    StoredCollection,
    shard_keys_in,
)
from designer.mongo_client import LOAD_RECORD, UNAUTHORISED, connected
from designer.text import counted, listed

_BATCH = 200
_IDS_PER_QUERY = 5_000
_MILLISECONDS_PER_QUERY = 120_000
_FORBIDDEN = "What this user may not read"
Mongo = Database[dict[str, Any]]
T = TypeVar("T")


def read_mongodb(
    uri: str, reading: PendingImport, sample: int, on_collection: Callable[[str], None]
) -> None:
    """Adds the collections of the URI's database. No message repeats the URI's secrets."""
    with connected(uri, "Cannot read from MongoDB", **DECODING) as client:
        _read_database(database_of(client), reading, sample, on_collection)


def database_of(client: MongoClient[dict[str, Any]]) -> Mongo:
    """The one that the URI names, or else the server's only one."""
    database = client.get_default_database("admin")
    if database.name not in SYSTEM_DATABASES:
        return database
    names = [name for name in client.list_database_names() if name not in SYSTEM_DATABASES]
    if len(names) == 1:
        return client[names[0]]
    known = f" The server has {listed(names[:20])}." if names else ""
    raise InputError(f"Name the database in the URI, as in mongodb://HOST/shop.{known}")


def _if_allowed(read: Callable[..., T], *arguments: Any) -> T | None:
    try:
        return read(*arguments)
    except OperationFailure as failure:
        if failure.code != UNAUTHORISED:
            raise
        return None


def _read_database(
    database: Mongo, reading: PendingImport, sample: int, on_collection: Callable[[str], None]
) -> None:
    report = reading.draft.report
    reading.names.append(database.name)
    listing = _listing(database, reading)
    shard_keys = _if_allowed(_shard_keys, database)
    if shard_keys is None:
        report.note("skipped", _FORBIDDEN, SourcePlace(database.name), "The shard keys.")
    found = []
    for info in sorted(listing, key=lambda info: info["name"]):
        name = info["name"]
        place = SourcePlace(printable(f"{database.name}.{name}"))
        if name.startswith(SYSTEM_PREFIXES) or name == LOAD_RECORD:
            continue
        if info.get("type") == "view":
            report.note("ignored", "Views", place, name)
            continue
        on_collection(name)
        collection = CollectionProfile(
            printable(name) or "documents", place, reading.budget, database.name
        )
        if _if_allowed(_sampled, database, name, sample, collection) is None:
            report.note("skipped", _FORBIDDEN, place, f"The collection {name}.")
            continue
        if (indexes := _if_allowed(_indexes, database, name)) is None:
            report.note("skipped", _FORBIDDEN, place, f"The indexes of {name}.")
        elif info.get("type") == "collection":
            indexes += _search_indexes(database, name, place, report)
        stored = StoredCollection(collection, info.get("options", {}), indexes or [])
        stored.find_shard_key(shard_keys or {}, database.name, name)
        found.append(stored)
        text = counted(collection.total or 0, "document")
        text += f", {collection.count:,} of them sampled" if collection.is_sample else ""
        report.understood.append(ImportNote(place, text))
    if not found:
        raise InputError(f"The database {database.name} has no collections that can be read.")
    _look_up_ids(database, [stored.collection for stored in found if stored.collection.count])
    reading.stored += found


def _listing(database: Mongo, reading: PendingImport) -> list[Mapping[str, Any]]:
    """A user with rights on single collections may ask only for the names of those."""
    if (whole := _if_allowed(database.list_collections)) is not None:
        return list(whole)
    text = (
        "The list of collections. Only those that the user has rights on are imported, "
        "without their validators, time-series settings and other options."
    )
    reading.draft.report.note("skipped", _FORBIDDEN, SourcePlace(database.name), text)
    return list(database.list_collections(nameOnly=True, authorizedCollections=True))


def _indexes(database: Mongo, name: str) -> list[Mapping[str, Any]]:
    return list(database[name].list_indexes())


def _search_indexes(
    database: Mongo, name: str, place: SourcePlace, report: Report
) -> Iterator[Mapping[str, Any]]:
    try:
        described = list(database[name].list_search_indexes())
    except OperationFailure as failure:
        # Most servers have no search, and each version says so in its own way.
        if failure.code == UNAUTHORISED:
            report.note("skipped", _FORBIDDEN, place, f"Any search indexes of {name}.")
        return
    for one in described:
        if not (indexes := vector_indexes(one)):
            text = printable(str(one.get("name")))
            report.note("skipped", "Search indexes that are not for vectors", place, text)
        yield from indexes


def _shard_keys(database: Mongo) -> ShardKeys:
    if not database.client.is_mongos:
        return {}
    query = {"_id": {"$gt": f"{database.name}.", "$lt": f"{database.name}/"}}
    return shard_keys_in(database.client["config"]["collections"].find(query))


def _sampled(
    database: Mongo, name: str, size: int, collection: CollectionProfile
) -> CollectionProfile:
    stored = database[name]
    total = stored.estimated_document_count(maxTimeMS=_MILLISECONDS_PER_QUERY)
    documents: Iterator[dict[str, Any]] = (
        stored.find(limit=size, max_time_ms=_MILLISECONDS_PER_QUERY)
        if total <= size
        else stored.aggregate([{"$sample": {"size": size}}], maxTimeMS=_MILLISECONDS_PER_QUERY)
    )
    seen: set[str] = set()
    while batch := list(islice(documents, _BATCH)):
        # $sample may return one document twice, which would make its id look ambiguous.
        fresh = {repr(document.get("_id", id(document))): document for document in batch}
        collection.add([document for key, document in fresh.items() if key not in seen])
        seen |= {key for key, document in fresh.items() if "_id" in document}
    collection.total = collection.count if total <= size else total
    return collection


def _leaves(node: PathProfile, name: str = "") -> Iterator[tuple[str, PathProfile]]:
    if node.values:
        yield name, node
    for key, member in node.members.items():
        if is_usable(key) and (name or key != "_id"):
            yield from _leaves(member, name if name and key in ("_id", "id") else key)
    if node.items:
        yield from _leaves(node.items, name)


def _look_up_ids(database: Mongo, collections: list[CollectionProfile]) -> None:
    """Samples of two large collections hardly overlap, so ask which candidate ids exist."""
    stored_forms: dict[str, Callable[[Any], Any]] = {
        "objectId": ObjectId,
        "uuid": lambda text: Binary(b64decode(text), 4),
    }
    for target in (t for c in collections if c.is_sample for t in targets(c) if t.key == "_id"):
        kind = kinds(target.node)[0]
        wanted = {
            stored_forms.get(kind, lambda value: value)(value): value
            for holder in collections
            for name, node in _leaves(holder.root)
            if kinds(node) in ([kind], ["int"] if kind == "long" else None)
            and could_refer(name, node, holder, target)
            for value in compared_values(node)
        }
        ids = iter(wanted)
        while some := list(islice(ids, _IDS_PER_QUERY)):
            query = {"_id": {"$in": some}}
            hits = database[target.collection.name].find(query, {"_id": 1})
            target.collection.more_ids |= {wanted.get(hit["_id"]) for hit in hits}
