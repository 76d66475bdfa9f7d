"""A MongoDB database. Its collections get what `setup.js` would give them."""

import secrets
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

from bson.raw_bson import RawBSONDocument
from pymongo.database import Database
from pymongo.errors import BulkWriteError, DuplicateKeyError

from designer.errors import InputError
from designer.exports import Export
from designer.layout.model import Collection, IndexKey
from designer.layout.slots import Slot
from designer.mongo_client import LOAD_RECORD, connected
from designer.moving.load.destinations.base import (
    Advance,
    State,
    another_load,
    in_parallel,
    not_empty,
    with_settings,
)
from designer.moving.load.destinations.mongodb_setup import Setup
from designer.moving.load.reconciling import Spot
from designer.moving.load.spool import Chunk, Encode, Spool
from designer.records.equality import key_text
from designer.targets.mongodb.indexes import is_indexable
from designer.targets.mongodb.values import bson_bytes

_RECORD = {"_id": "load"}
_WORKERS = 4
# Cosmos DB for MongoDB says so when a request goes past the throughput.
_THROTTLED = 16500
_TRIES_WITHOUT_PROGRESS = 60
# A load that has stored nothing in a time series for this long is taken to have been killed.
SILENT_SECONDS = 20.0


@contextmanager
def mongodb(uri: str, export: Export) -> Iterator["MongoDestination"]:
    options = {"uuidRepresentation": "standard", "readPreference": "primary"}
    with connected(
        uri, "Cannot load into MongoDB", datetime_conversion="DATETIME_AUTO", **options
    ) as client:
        name = client.get_default_database("admin").name
        if name in ("admin", "config", "local"):
            raise InputError("Name the database to load in the URI: mongodb://HOST/DATABASE")
        if not client.write_concern.acknowledged:
            raise InputError("A load must know what was stored. Leave w=0 out of the URI.")
        yield MongoDestination(client[name], export)


class MongoDestination:
    """Its record says which documents it is for, which collections are `filled`, and whether it
    is `finished`."""

    encode: Encode | None = staticmethod(bson_bytes)

    def __init__(self, database: Database[dict[str, Any]], export: Export) -> None:
        self._database, self._export, self._setup = database, export, Setup(database, export)
        self._records = database[LOAD_RECORD]
        self.label = f"the database {database.name}"

    def _record(self) -> dict[str, Any]:
        return self._records.find_one(_RECORD) or {}

    def check(self) -> None:
        existing = {one["name"]: one for one in self._database.list_collections()}
        names = (
            n
            for n, one in existing.items()
            if one["type"] != "view" and not n.startswith("system.")
        )
        held = next((n for n in sorted(names) if self._database[n].find_one({}, {"_id": 1})), None)
        # In this order, since a twin of this load writes its record before any document.
        if held and not self._record():
            raise not_empty(self.label, f"documents in {held}")
        self._setup.check(existing)

    def claim(self, digest: str) -> State:
        self.check()
        digest = with_settings(digest, self._setup.settings())
        with suppress(DuplicateKeyError):
            if not self._record():
                own = {"digest": digest, "design": self._export.design.name, "filled": []}
                self._records.insert_one(_RECORD | own)
                return "empty"
        if (record := self._record()).get("digest") != digest:
            raise another_load(self.label)
        return "finished" if record.get("finished") else "begun"

    def fill(self, collection: Collection, spool: Spool, advance: Advance) -> None:
        if collection.name in self._record()["filled"]:
            advance(spool.collections[collection.name].count)
        elif collection.time_series:
            self._fill_series(collection, spool, advance)
        else:
            self._setup.create(collection)
            is_resumed = self._database[collection.name].find_one({}, {"_id": 1}) is not None
            send = partial(self._send, collection.name, is_resumed)
            in_parallel(send, spool.chunks(collection), _WORKERS, advance)
            self._records.update_one(_RECORD, {"$addToSet": {"filled": collection.name}})

    def _missing(self, name: str, documents: list[RawBSONDocument]) -> list[RawBSONDocument]:
        stored = self._database.get_collection(name, self._setup.raw_options)
        found = stored.find({"_id": {"$in": [one["_id"] for one in documents]}}, {"_id": 1})
        there = {_id_text(one) for one in found}
        return [one for one in documents if _id_text(one) not in there]

    def _send(self, name: str, is_resumed: bool, chunk: Chunk) -> int:
        documents = self._documents(chunk)
        documents = self._missing(name, documents) if is_resumed else documents
        tries = 0
        while documents:
            try:
                self._database[name].insert_many(documents, ordered=False)
                break
            except BulkWriteError as failure:
                errors, before = failure.details["writeErrors"], len(documents)
                if not errors:
                    raise
                refused = {id(documents[one["index"]]): one for one in errors}
                documents = self._missing(name, documents)
                tries = tries + 1 if len(documents) == before else 0
                for document in documents:
                    error = refused.get(id(document))
                    if error and (error["code"] != _THROTTLED or tries > _TRIES_WITHOUT_PROGRESS):
                        raise _refusal(name, document, error) from None
                time.sleep(0.5 if documents else 0)
        return chunk.count

    def _documents(self, chunk: Chunk) -> list[RawBSONDocument]:
        ends = pairwise(accumulate(chunk.sizes, initial=0))
        options = self._setup.raw_options
        return [RawBSONDocument(chunk.content[start:end], options) for start, end in ends]

    def _fill_series(self, collection: Collection, spool: Spool, advance: Advance) -> None:
        """Its ids are not unique, so one load at a time fills it, and from nothing."""
        if (holder := self._take_turn(collection.name)) is None:
            return
        own = _RECORD | {"holder": holder}

        def still_ours(count: int) -> None:
            if not self._records.update_one(own, {"$inc": {"beats": 1}}).matched_count:
                raise InputError(
                    f"Another load has taken over {collection.name}, so this one stops."
                )
            advance(count)

        def send(chunk: Chunk) -> int:
            self._database[collection.name].insert_many(self._documents(chunk), ordered=False)
            return chunk.count

        try:
            if self._database[collection.name].find_one({}, {"_id": 1}):
                self._database.drop_collection(collection.name)
            self._setup.create(collection)
            still_ours(0)
            in_parallel(send, spool.chunks(collection), _WORKERS, still_ours)
            self._records.update_one(own, {"$addToSet": {"filled": collection.name}})
        finally:
            self._records.update_one(own, {"$unset": {"holder": ""}})

    def _take_turn(self, name: str) -> str | None:
        """Waits while another load is at work. None if that one fills the collection meanwhile."""
        holder, seen, since = secrets.token_hex(8), self._record(), time.monotonic()
        while name not in (record := self._record())["filled"]:
            if record != seen:
                seen, since = record, time.monotonic()
            if "holder" not in record or time.monotonic() - since > SILENT_SECONDS:
                same = {key: record.get(key) for key in ("_id", "holder", "beats", "filled")}
                if self._records.update_one(same, {"$set": {"holder": holder}}).matched_count:
                    return holder
            time.sleep(0.2)
        return None

    def count(self, collection: Collection, spots: Sequence[Spot]) -> list[int]:
        sums = {f"n{at}": {"$sum": _counted(spot)} for at, spot in enumerate(spots)}
        found = self._database[collection.name].aggregate([{"$group": {"_id": None, **sums}}])
        totals = next(found, {})
        return [totals.get(name, 0) for name in sums]

    def finish(self) -> list[str]:
        notes = [n for one in self._export.layout.collections for n in self._setup.complete(one)]
        self._records.update_one(_RECORD, {"$set": {"finished": True}})
        return notes


def _id_text(document: Mapping[str, Any]) -> str:
    found = document["_id"]
    return key_text(dict(found) if isinstance(found, RawBSONDocument) else found)


def _refusal(name: str, document: RawBSONDocument, error: dict[str, Any]) -> InputError:
    return InputError(
        f"MongoDB refused the document {_id_text(document)[:100]} of {name}: "
        f"{error['errmsg'][:300].rstrip('.')}. The load is unfinished."
    )


def _at(value: str, slot: Slot) -> Any:
    if is_indexable(IndexKey((slot.name,))):
        return f"{value}.{slot.name}"
    return {"$getField": {"field": {"$literal": slot.name}, "input": value}}


def _counted(spot: Spot) -> Any:
    count = _counted_in("$$ROOT", spot.slots)
    if spot.mark is None:
        return count
    return {"$cond": [{"$eq": [_at("$$ROOT", spot.mark), {"$literal": spot.mark.value}]}, count, 0]}


def _counted_in(value: str, slots: Sequence[Slot]) -> Any:
    if not slots:
        return 1
    held = _at(value, slots[0])
    present = {"$cond": [{"$gt": [held, None]}, [held], []]}
    items = {"$cond": [{"$isArray": [held]}, held, []]} if slots[0].many else present
    if not slots[1:]:
        return {"$size": items}
    return {"$sum": {"$map": {"input": items, "in": _counted_in("$$this", slots[1:])}}}
