"""Audits a Cosmos DB. It has no snapshots, so only the second look tells a write from damage."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any
from uuid import uuid4

from azure.core import MatchConditions
from azure.cosmos import DatabaseProxy
from azure.cosmos.exceptions import CosmosHttpResponseError

from designer.exports import Export
from designer.exports.literals import string
from designer.layout.model import Collection
from designer.layout.slots import Slot
from designer.moving.audit.database import Refused, Search, T
from designer.moving.audit.schemas import Schemas
from designer.moving.load.destinations.cosmos import is_half_filled
from designer.records.reading import Stored, stored_at
from designer.targets.cosmos.exports.containers import resource
from designer.targets.cosmos.queries.runtime.pending import _STAMP

# The item has gone, or has another etag.
_OVERTAKEN = (404, 412)
# It would be malformed, repeat a unique key, or be too large.
_REFUSED = (400, 409, 413)
_FORBIDDEN = 403
_INDEX_NOUNS = {
    "includedPaths": "The index on",
    "fullTextIndexes": "The full-text index on",
    "spatialIndexes": "The spatial index on",
    "vectorIndexes": "The vector index on",
}


class CosmosDatabase:
    def __init__(self, database: DatabaseProxy, export: Export) -> None:
        self._database, self._layout, self._schemas = database, export.layout, Schemas(export)
        self._names = {container["id"] for container in database.list_containers()}

    def collection_names(self) -> set[str]:
        return self._names

    def unfinished(self) -> Iterator[str]:
        names = self._names & {one.name for one in self._layout.collections}
        try:
            if any(map(is_half_filled, map(self._database.get_container_client, names))):
                yield "load"
        except CosmosHttpResponseError as error:
            # A sign-in that is only for data may not read the load's notes.
            if error.status_code != _FORBIDDEN:
                raise

    def missing_indexes(self, collection: Collection, notes: list[str]) -> Iterator[str]:
        stored, wanted = (
            self._database.get_container_client(collection.name).read(),
            resource(collection),
        )
        has = set(_provisions(stored))
        yield from (f"{one}." for one in _provisions(wanted) if one not in has)
        excluded = [
            {one["path"] for one in each["indexingPolicy"].get("excludedPaths", ())}
            for each in (stored, wanted)
        ]
        yield from (
            f"The index on {path}, which is excluded." for path in sorted(excluded[0] - excluded[1])
        )
        for index in self._layout.secondary_indexes_of(collection):
            if index.container.name not in self._names:
                yield f"The global secondary index {index.container.name}."

    def documents(self, collection: Collection, search: Search | None) -> Iterator[Stored]:
        if collection.name not in self._names:
            return
        query, parameters = "SELECT * FROM c", list[dict[str, Any]]()
        if search is not None:
            # No id is an object or an array here.
            values = (one for one in search.values if not isinstance(one, dict | list))
            parameters = [{"name": f"@v{n}", "value": one} for n, one in enumerate(values)]
            if not parameters:
                return
            query += f" WHERE {_holds('c', search.slots, [one['name'] for one in parameters])}"
        container = self._database.get_container_client(collection.name)
        items = container.query_items(query, parameters, enable_cross_partition_query=True)
        yield from map(dict, items)

    def judged(
        self, collection: Collection, search: Search | None
    ) -> Iterator[tuple[Stored, bool]]:
        for item in self.documents(collection, search):
            yield item, self._schemas.fault(collection, item) is None

    def at_one_moment(self, read: Callable[[], T]) -> T:
        return read()

    def replace(self, collection: Collection, before: Stored, after: Stored) -> bool:
        if any(stored_at(before, path) != stored_at(after, path) for path in collection.key):
            raise Refused("It is part of the partition key. Create the item again, then delete it.")
        try:
            # The stamp has a generated function that is in mid-call count again.
            self._database.get_container_client(collection.name).replace_item(
                before["id"],
                after | {_STAMP: str(uuid4())},
                etag=before["_etag"],
                match_condition=MatchConditions.IfNotModified,
            )
        except CosmosHttpResponseError as error:
            if error.status_code in _OVERTAKEN:
                return False
            if error.status_code in _REFUSED:
                raise Refused(f"Cosmos DB refuses the change ({error.status_code}).") from None
            raise
        return True


def _holds(value: str, slots: Sequence[Slot], names: list[str]) -> str:
    """A condition that looks through the arrays among the slots."""
    if not slots:
        return f"{value} IN ({', '.join(names)})"
    inner = f"{value}[{string(slots[0].name)}]"
    if not slots[0].many:
        return _holds(inner, slots[1:], names)
    each = f"each{len(slots)}"
    return f"EXISTS(SELECT VALUE 1 FROM {each} IN {inner} WHERE {_holds(each, slots[1:], names)})"


def _provisions(container: dict[str, Any]) -> Iterator[str]:
    """What a container's definition provides, in words that are the same for the same thing."""
    yield f"The partition key {', '.join(container['partitionKey']['paths'])}"
    for key in (container.get("uniqueKeyPolicy") or {}).get("uniqueKeys", ()):
        yield f"The unique key {', '.join(sorted(key['paths']))}"
    for computed in container.get("computedProperties") or ():
        yield f"The computed property {computed['name']}"
    policy = container["indexingPolicy"]
    for kind, noun in _INDEX_NOUNS.items():
        yield from (f"{noun} {index['path']}" for index in policy.get(kind, ()))
    for keys in policy.get("compositeIndexes", ()):
        parts = (f"{key['path']} {key.get('order', 'ascending')}" for key in keys)
        yield f"The composite index on {', '.join(parts)}"
