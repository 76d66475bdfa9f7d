"""A database of Cosmos DB for NoSQL. Missing containers are made as the templates define them.

A container's note of its load is a user-defined function, which costs nothing and is no item.
"""

import json
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from itertools import islice
from typing import Any

from azure.cosmos import ContainerProxy, CosmosClient, PartitionKey, ThroughputProperties
from azure.cosmos.exceptions import (
    CosmosHttpResponseError,
    CosmosResourceExistsError,
    CosmosResourceNotFoundError,
)

from designer.errors import InputError
from designer.exports import Export
from designer.layout.model import Collection
from designer.moving.cosmos_client import problem_in
from designer.moving.load.destinations.base import (
    Advance,
    State,
    another_load,
    in_parallel,
    not_empty,
    with_settings,
)
from designer.moving.load.reconciling import Spot, count_in
from designer.moving.load.spool import Encode, Spool
from designer.records.reading import stored_at
from designer.targets.cosmos.capacity import Offer
from designer.targets.cosmos.exports.containers import resource
from designer.targets.cosmos.exports.deployment import options, provision_of

_CLAIM, _FILLED = "nestwiseLoad", "nestwiseLoadFilled"
_WORKERS = 16
_ITEMS_AT_ONCE = 10
_MALFORMED, _FORBIDDEN, _TOO_LARGE = 400, 403, 413


def _note(name: str, digest: str) -> dict[str, str]:
    return {"id": name, "body": f'function {name}() {{ return "{digest}"; }}'}


def is_half_filled(container: ContainerProxy) -> bool:
    """Whether a load has begun on it, and not stored all of its items."""
    names = {one["id"] for one in container.scripts.list_user_defined_functions()}
    return _CLAIM in names and _FILLED not in names


def _throughput(offer: Offer | None) -> Any:
    stated = options(offer)
    if scaling := stated.get("autoscaleSettings"):
        return ThroughputProperties(auto_scale_max_throughput=scaling["maxThroughput"])
    return stated.get("throughput")


class CosmosDestination:
    encode: Encode | None = None

    def __init__(self, client: CosmosClient, name: str, export: Export) -> None:
        self._client, self._database = client, client.get_database_client(name)
        self._layout, self._provision = export.layout, provision_of(export)
        self.label, self._digest = f"the database {name}", ""

    def _container(self, name: str) -> ContainerProxy:
        return self._database.get_container_client(name)

    def _existing(self) -> dict[str, dict[str, Any]]:
        try:
            return {one["id"]: one for one in self._database.list_containers()}
        except CosmosResourceNotFoundError:
            return {}

    def _notes(self, name: str) -> dict[str, str]:
        functions = self._container(name).scripts.list_user_defined_functions()
        return {one["id"]: one["body"] for one in functions if one["id"] in (_CLAIM, _FILLED)}

    def _query(self, name: str, query: str) -> Any:
        return self._container(name).query_items(query, enable_cross_partition_query=True)

    def check(self) -> None:
        existing = self._existing()
        for name, found in existing.items():
            is_index = (
                "materializedViewDefinition" in found or "globalSecondaryIndexDefinition" in found
            )
            # In this order, since a twin of this load leaves its note before any item.
            if (
                not is_index
                and any(self._query(name, "SELECT TOP 1 c.id FROM c"))
                and not self._notes(name)
            ):
                raise not_empty(self.label, f"items in {name}")
        for collection in (one for one in self._layout.collections if one.name in existing):
            found, wanted = existing[collection.name], resource(collection)
            if _fixed(found) != _fixed(wanted):
                raise InputError(
                    f"Nothing was written, because the container {collection.name} has another "
                    "partition key or other unique keys than the design. Delete it first."
                )

    def _refuse_other_loads(self) -> dict[str, dict[str, str]]:
        notes = {name: self._notes(name) for name in self._existing()}
        own = _note(_CLAIM, self._digest)["body"]
        if any(one.get(_CLAIM, own) != own for one in notes.values()):
            raise another_load(self.label)
        return notes

    def claim(self, digest: str) -> State:
        self._digest = digest = with_settings(digest, list(map(resource, self._layout.collections)))
        self.check()
        notes, collections = self._refuse_other_loads(), self._layout.collections
        if all(_FILLED in notes.get(one.name, ()) for one in collections):
            indexes = (one.container.name for one in self._layout.secondary_indexes)
            return "finished" if all(name in notes for name in indexes) else "begun"
        try:
            if not notes:
                with suppress(CosmosResourceExistsError):
                    throughput = _throughput(self._provision.database)
                    self._client.create_database_if_not_exists(
                        self._database.id, offer_throughput=throughput
                    )
            for collection in collections:
                if collection.name not in notes:
                    self._create(collection)
                self._leave(collection, _CLAIM)
                # Two loads that begin at once meet at the first container, and one gives way.
                if self._notes(collection.name)[_CLAIM] != _note(_CLAIM, digest)["body"]:
                    raise another_load(self.label)
        except CosmosHttpResponseError as error:
            if error.status_code == _FORBIDDEN:
                raise InputError(
                    "A load creates containers and user-defined functions, which this sign-in may "
                    "not. Set COSMOS_KEY to the account's key."
                ) from None
            raise
        self._refuse_other_loads()
        return "begun" if any(notes.values()) else "empty"

    def _leave(self, collection: Collection, name: str) -> None:
        with suppress(CosmosResourceExistsError):
            scripts = self._container(collection.name).scripts
            scripts.create_user_defined_function(_note(name, self._digest))

    def _create(self, collection: Collection) -> None:
        wanted = resource(collection)
        key, view = wanted["partitionKey"], wanted.get("materializedViewDefinition")
        paths = key["paths"] if key["kind"] == "MultiHash" else key["paths"][0]
        settings: dict[str, Any] = {
            "indexing_policy": wanted["indexingPolicy"],
            "unique_key_policy": wanted.get("uniqueKeyPolicy"),
            "computed_properties": wanted.get("computedProperties"),
            "vector_embedding_policy": wanted.get("vectorEmbeddingPolicy"),
            "full_text_policy": wanted.get("fullTextPolicy"),
            "default_ttl": wanted.get("defaultTtl"),
            "offer_throughput": _throughput(self._provision.containers.get(collection.name)),
        }
        if view:
            settings["global_secondary_index"] = view
        with suppress(CosmosResourceExistsError):
            partitioned = PartitionKey(paths, kind=key["kind"], version=key["version"])
            self._database.create_container(collection.name, partitioned, **settings)

    def fill(self, collection: Collection, spool: Spool, advance: Advance) -> None:
        if _FILLED in self._notes(collection.name):
            advance(spool.collections[collection.name].count)
            return
        lines = (line for chunk in spool.chunks(collection) for line in chunk.content.splitlines())
        send = partial(self._send, collection, self._container(collection.name))
        in_parallel(send, lines, _WORKERS, advance)
        self._leave(collection, _FILLED)

    def _send(self, collection: Collection, container: ContainerProxy, line: bytes) -> int:
        item = json.loads(line)
        try:
            container.create_item(item, no_response=True)
        except CosmosResourceExistsError:
            if not self._is_there(collection, item):
                raise _refusal(collection, item, "it repeats a unique key") from None
        except CosmosHttpResponseError as error:
            if error.status_code not in (_MALFORMED, _TOO_LARGE):
                raise
            raise _refusal(collection, item, problem_in(error)) from None
        return 1

    def _is_there(self, collection: Collection, item: dict[str, Any]) -> bool:
        """It is asked for by its id alone only where the item lacks a part of its partition key."""
        key = [stored_at(item, path) for path in collection.key]
        scope: dict[str, Any] = {"enable_cross_partition_query": True}
        if all(isinstance(part, str | int | float) for part in key):
            scope = {"partition_key": key if key[1:] else key[0]}
        query, parameters = (
            "SELECT c.id FROM c WHERE c.id = @id",
            [{"name": "@id", "value": item["id"]}],
        )
        return any(self._container(collection.name).query_items(query, parameters, **scope))

    def count(self, collection: Collection, spots: Sequence[Spot]) -> list[int]:
        if not any(spot.mark or spot.slots for spot in spots):
            return [sum(self._query(collection.name, "SELECT VALUE COUNT(1) FROM c"))] * len(spots)
        counts, items = [0] * len(spots), iter(self._query(collection.name, "SELECT * FROM c"))
        while some := list(islice(items, _ITEMS_AT_ONCE)):
            counts = [n + count_in(some, spot) for n, spot in zip(counts, spots, strict=True)]
        return counts

    def finish(self) -> list[str]:
        notes = []
        for index in self._layout.secondary_indexes:
            try:
                self._create(index.container)
            except CosmosHttpResponseError as error:
                if error.status_code not in (_MALFORMED, _FORBIDDEN):
                    raise
                notes.append(
                    f"The global secondary index {index.container.name} was refused: "
                    f"{problem_in(error)} Turn those on for the account, and load again."
                )
        return notes


def _fixed(container: dict[str, Any]) -> object:
    """What cannot change once a container exists."""
    unique = (container.get("uniqueKeyPolicy") or {}).get("uniqueKeys", ())
    return container["partitionKey"]["paths"], {frozenset(key["paths"]) for key in unique}


def _refusal(collection: Collection, item: dict[str, Any], why: str) -> InputError:
    return InputError(
        f"Cosmos DB refused the item {json.dumps(item['id'][:100])} of {collection.name}: "
        f"{why.rstrip('.')}. The load is unfinished."
    )
