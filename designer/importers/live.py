"""Samples a running MongoDB, with read commands only. For the command line: a web server must
not connect to an address that a visitor types."""

import json
from base64 import b64decode
from collections.abc import Callable, Iterator, Mapping
from itertools import islice
from typing import Any

from bson import Binary, ObjectId, json_util
from bson.codec_options import DatetimeConversion
from pymongo import MongoClient
from pymongo.database import Database
from pymongo.errors import OperationFailure

from designer.errors import InputError
from designer.importers.documents.collection import Collection
from designer.importers.documents.entities import add_collections
from designer.importers.documents.fields import kinds
from designer.importers.documents.profile import Node
from designer.importers.documents.references import compared_values, could_refer, targets
from designer.importers.draft import Data
from designer.importers.indexes import keep_indexes
from designer.importers.names import entity_name, is_usable, printable
from designer.importers.reading import Reading
from designer.importers.report import Note, Place
from designer.importers.schemas.validators import apply_validator
from designer.mongo_client import UNAUTHORISED, connected
from designer.text import counted, listed

_BATCH = 200
_IDS_PER_QUERY = 5_000
_MILLISECONDS_PER_QUERY = 120_000
_SYSTEM_DATABASES = ("admin", "config", "local")
Mongo = Database[dict[str, Any]]


def read_mongodb(
    uri: str, reading: Reading, sample: int, on_collection: Callable[[str], None]
) -> None:
    """Adds the collections of the URI's database. No message repeats the URI's secrets."""
    dates = DatetimeConversion.DATETIME_AUTO
    with connected(uri, "Cannot read from MongoDB", datetime_conversion=dates) as client:
        _read_database(_database(client), reading, sample, on_collection)


def _database(client: MongoClient[dict[str, Any]]) -> Mongo:
    database = client.get_default_database("admin")
    if database.name not in _SYSTEM_DATABASES:
        return database
    names = [name for name in client.list_database_names() if name not in _SYSTEM_DATABASES]
    if len(names) == 1:
        return client[names[0]]
    known = f" The server has {listed(names[:20])}." if names else ""
    raise InputError(f"Name the database in the URI, as in mongodb://HOST/shop.{known}")


def _plain(value: Any) -> Any:
    """As an export would hold it, so that documents from a server and from files read alike."""
    return json.loads(json_util.dumps(value, json_options=json_util.CANONICAL_JSON_OPTIONS))


def _read_database(
    database: Mongo, reading: Reading, sample: int, on_collection: Callable[[str], None]
) -> None:
    draft = reading.draft
    reading.names.append(database.name)
    found: list[tuple[Collection, Mapping[str, Any], list[Any]]] = []
    for info in sorted(database.list_collections(), key=lambda info: info["name"]):
        name = info["name"]
        place = Place(printable(f"{database.name}.{name}"))
        if name.startswith(("system.", "enxcol_.")):
            continue
        if info.get("type") == "view":
            draft.report.note("ignored", "Views", place, name)
            continue
        on_collection(name)
        try:
            collection = _sampled(
                database, name, sample, Collection(printable(name), place, reading.budget)
            )
            found.append((collection, info.get("options", {}), list(database[name].list_indexes())))
        except OperationFailure as failure:
            if failure.code != UNAUTHORISED:
                raise
            draft.report.note("skipped", "Collections that this user may not read", place, name)
    filled = [collection for collection, _, _ in found if collection.count]
    _look_up_ids(database, filled)
    made = iter(add_collections(filled, draft, reading.options.enums))
    for collection, options, indexes in found:
        entity = next(made) if collection.count else _empty_entity(collection, reading)
        if options.get("validator"):
            relaxed = json.loads(json_util.dumps(options["validator"]))
            apply_validator(relaxed, entity, collection.place, draft)
        keep_indexes(indexes, entity, collection.place, draft)
        text = counted(collection.total or 0, "document")
        text += f", {collection.count:,} of them sampled" if collection.is_sample else ""
        draft.report.understood.append(Note(collection.place, text))
    if not found:
        raise InputError(f"The database {database.name} has no collections.")


def _sampled(database: Mongo, name: str, size: int, collection: Collection) -> Collection:
    stored = database[name]
    total = stored.estimated_document_count(maxTimeMS=_MILLISECONDS_PER_QUERY)
    documents: Iterator[dict[str, Any]] = (
        stored.find(limit=size, max_time_ms=_MILLISECONDS_PER_QUERY)
        if total <= size
        else stored.aggregate([{"$sample": {"size": size}}], maxTimeMS=_MILLISECONDS_PER_QUERY)
    )
    seen: set[str] = set()
    while batch := _plain(list(islice(documents, _BATCH))):
        # $sample may return one document twice, which would make its id look ambiguous.
        fresh = {repr(document.get("_id", id(document))): document for document in batch}
        collection.add([document for key, document in fresh.items() if key not in seen])
        seen |= {key for key, document in fresh.items() if "_id" in document}
    collection.total = collection.count if total <= size else total
    return collection


def _empty_entity(collection: Collection, reading: Reading) -> Data:
    draft = reading.draft
    entity = draft.add_entity(
        [entity_name(collection.name)], collection.place, "an empty collection"
    )
    draft.keep_collection_name(entity["name"], collection.name)
    draft.allow_unknown_fields = True
    entity["assumed"] = True
    return entity


def _leaves(node: Node, name: str = "") -> Iterator[tuple[str, Node]]:
    if node.values:
        yield name, node
    for key, member in node.members.items():
        if is_usable(key) and (name or key != "_id"):
            yield from _leaves(member, name if name and key in ("_id", "id") else key)
    if node.items:
        yield from _leaves(node.items, name)


def _look_up_ids(database: Mongo, collections: list[Collection]) -> None:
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
