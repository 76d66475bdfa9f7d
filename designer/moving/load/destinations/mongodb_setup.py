"""Gives collections their validators, indexes and shard keys, as `setup.js` defines them."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from bson.raw_bson import RawBSONDocument
from pymongo.database import Database
from pymongo.errors import OperationFailure

from designer.errors import InputError
from designer.exports import Export
from designer.layout.model import Collection
from designer.mongo_client import LOAD_RECORD
from designer.targets.mongodb.exports.definitions import (
    create_options,
    index_definitions,
    search_index_definition,
    shard_key,
)
from designer.targets.mongodb.ru import provisioned
from designer.targets.mongodb.target import is_azure

_EXPIRY = "expireAfterSeconds"
_EXISTS, _NO_SUCH_COMMAND, _SEARCH_INDEX_EXISTS = 48, 59, 68
# SearchNotEnabled, and what older servers say to a command that they do not have.
_NO_SEARCH = (31082, 40324, 6047401, 59, 115)


class Setup:
    """Whatever deletes old documents comes last, after they have been counted."""

    def __init__(self, database: Database[dict[str, Any]], export: Export) -> None:
        self._database, self._export = database, export
        self.raw_options: Any = database.codec_options.with_options(document_class=RawBSONDocument)

    def check(self, existing: Mapping[str, Mapping[str, Any]]) -> None:
        for collection in self._export.layout.collections:
            if collection.name == LOAD_RECORD:
                raise InputError(
                    f"A load needs the name {LOAD_RECORD}. Rename that collection in the design."
                )
            found = existing.get(collection.name)
            kind = "timeseries" if collection.time_series else "collection"
            if found and (found["type"] != kind or found.get("options", {}).get("capped")):
                raise InputError(
                    f"Nothing was written, because {collection.name} is there already, and is "
                    "another kind of collection than the design's. Drop it first."
                )

    def settings(self) -> object:
        return [
            (create_options(self._export, one), self._indexes(one), shard_key(one))
            for one in self._export.layout.collections
        ]

    def _indexes(self, collection: Collection) -> list[dict[str, Any]]:
        return [{"key": one.keys, **one.options} for one in index_definitions(collection)]

    def _build(self, collection: Collection, indexes: list[dict[str, Any]]) -> None:
        if indexes:
            self._database.command("createIndexes", collection.name, indexes=indexes)

    def create(self, collection: Collection) -> None:
        """With its unique indexes, so that no document gets in that would prevent one."""
        options = create_options(self._export, collection)
        options.pop(_EXPIRY, None)
        unique = [one for one in self._indexes(collection) if one.get("unique")]
        if is_azure(self._export.layout) and self._create_on_azure(collection, unique):
            return
        try:
            self._database.command("create", collection.name, **options)
        except OperationFailure as failure:
            if failure.code != _EXISTS:
                raise
            if "validator" in options:
                self._set_validator(collection, options["validator"])
        self._build(collection, [one for one in unique if _EXPIRY not in one])
        if collection.key and self._is_mongos():
            namespace = f"{self._database.name}.{collection.name}"
            self._database.client.admin.command(
                "shardCollection", namespace, key=shard_key(collection)
            )

    def _set_validator(self, collection: Collection, validator: dict[str, Any]) -> None:
        """Rules beside the $jsonSchema are somebody's own, and stay."""
        own = self._database[collection.name].options().get("validator", {})
        self._database.command("collMod", collection.name, validator={**own, **validator})

    def _is_mongos(self) -> bool:
        return self._database.command("hello").get("msg") == "isdbgrid"

    def _create_on_azure(self, collection: Collection, unique: list[dict[str, Any]]) -> bool:
        """False on a plain MongoDB, as used in development."""
        if collection.name in self._database.list_collection_names():
            return False
        command: dict[str, Any] = {
            "customAction": "CreateCollection",
            "collection": collection.name,
        }
        if collection.key:
            command["shardKey"] = next(iter(shard_key(collection)))
        if os.environ.get("NESTWISE_NO_THROUGHPUT") != "1":
            command["offerThroughput"] = provisioned(collection)
        if unique:
            command["indexes"] = [{"key": {"_id": 1}, "name": "_id_1"}, *unique]
        try:
            self._database.command(command)
        except OperationFailure as failure:
            if failure.code not in (_NO_SUCH_COMMAND, _EXISTS):
                raise
            return False
        return True

    def complete(self, collection: Collection) -> Iterator[str]:
        """Builds the other indexes, which is quicker once the documents are in. Yields notes."""
        name, indexes = collection.name, self._indexes(collection)
        self._build(collection, indexes)
        if seconds := create_options(self._export, collection).get(_EXPIRY):
            self._database.command("collMod", name, expireAfterSeconds=seconds)
        if seconds or any(_EXPIRY in one for one in indexes):
            yield f"{name} has a time to live, so documents that are past it will now go."
        if collection.key and not is_azure(self._export.layout) and not self._is_mongos():
            yield f"{name} is not sharded, because this server is not a mongos."
        for index in (one for one in collection.indexes if one.kind == "vector"):
            definition = search_index_definition(index)
            try:
                self._database.command("createSearchIndexes", name, indexes=[definition])
            except OperationFailure as failure:
                if failure.code in _NO_SEARCH:
                    yield f"{name} lacks {definition['name']}, as this server has no search."
                elif failure.code != _SEARCH_INDEX_EXISTS:
                    raise
