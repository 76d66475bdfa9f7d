"""Azure Cosmos DB for MongoDB (RU): MongoDB's documents under Cosmos DB's limits.

The rules are those of Microsoft's mongodb/feature-support-70, mongodb/indexing and concepts-limits.
"""

from collections.abc import Iterator
from dataclasses import replace

from designer.findings import Finding
from designer.layout.documents import Documents
from designer.layout.lookups import Need, uniqueness
from designer.layout.model import Collection, Index, IndexKey, Layout
from designer.targets import EXPORT_TARGET_LABELS
from designer.targets.mongodb import indexes, sharding
from designer.targets.mongodb.target import MongoDB
from designer.text import byte_size, listed, quoted

# An unsharded collection stops at 20 GB and cannot be sharded later, so half of that is the limit.
SHARD_BYTES = 10e9
DEEPEST_INDEX = 6
MOST_COMPOUND_KEYS = 8
LAST_WRITE = IndexKey(("_ts",))


class CosmosForMongoDB(MongoDB):
    label = EXPORT_TARGET_LABELS["mongodb-ru"]
    document_limit = 2_000_000
    document_limit_text = "2 MB"
    has_time_series = False

    def finish(self, collection: Collection, needs: list[Need], documents: Documents) -> Collection:
        collection = _sharded(collection, needs, documents)
        collection = indexes.indexed(collection, needs, documents)
        usable = {
            (index.keys, index.only_type): index
            for wanted in collection.indexes
            for index in _substitutes(wanted)
        }
        usable |= {(i.keys, i.only_type): i for i in collection.indexes if _can_build(i)}
        ttl = documents.catalog.override(collection.roots[0].entity).ttl
        if ttl and not ttl.field:
            reason = "Expires documents after their last write"
            usable[(LAST_WRITE,), None] = Index((LAST_WRITE,), reason, expire_seconds=ttl.seconds)
        return replace(collection, indexes=tuple(usable.values()))

    def findings(self, layout: Layout) -> Iterator[Finding]:
        yield from super().findings(layout)
        for collection in layout.collections:
            yield from _limitations(layout, collection)


def _sharded(collection: Collection, needs: list[Need], documents: Documents) -> Collection:
    """A shard key is one field here, and is always hashed."""
    collection = sharding.sharded(collection, needs, documents)
    if not collection.key and collection.size >= SHARD_BYTES:
        key, _, _ = sharding.choose_key(collection, needs, documents)
        reason = f"At {byte_size(collection.size)} it may outgrow the 20 GB of one partition."
        collection = replace(collection, key=key, key_reason=reason)
    return replace(collection, key=collection.key[:1], hashed=bool(collection.key))


def _can_build(index: Index) -> bool:
    if len(index.keys) > 1:
        flat = all(len(key.path) == 1 and not key.arrays for key in index.keys)
        return flat and len(index.keys) <= MOST_COMPOUND_KEYS
    [key] = index.keys
    return len(key.path) <= DEEPEST_INDEX and not (index.unique and key.arrays)


def _substitutes(index: Index) -> Iterator[Index]:
    """A compound index serves only sorts, so each of its fields gets an index for searches."""
    if len(index.keys) > 1 or not _can_build(index):
        for key in index.keys:
            if len(key.path) <= DEEPEST_INDEX and key.path != indexes.ID.path:
                yield Index((key._replace(descending=False),), "Serves searches", index.operations)


def _limitations(layout: Layout, collection: Collection) -> Iterator[Finding]:
    place, documents = layout.subject(collection), layout.documents
    for store in collection.stores:
        for rule in uniqueness(documents, store):
            if indexes.is_enforceable(collection, rule.keys) and not _can_build(
                Index(rule.keys or (), "", unique=True)
            ):
                yield Finding(
                    "warning",
                    "unique-not-enforced",
                    place,
                    f"No unique index keeps {listed(map(quoted, rule.names))} unique: here one "
                    "cannot go into an array, or combine nested fields.",
                    "Check it in the application.",
                )
    if collection.key and len(documents.catalog.override(collection.roots[0].entity).shard_key) > 1:
        message = (
            f"A shard key is one field here, so it is only {quoted('.'.join(collection.key[0]))}."
        )
        yield Finding("warning", "bad-override", place, message, "Name one field.")
    for capability in capabilities(collection):
        message = f"An index of {collection.name} needs the account's {capability} capability."
        yield Finding("warning", "needs-capability", place, message, "Enable it before setup.js.")


def capabilities(collection: Collection) -> list[str]:
    """What must be switched on in the Azure account for the collection's indexes to be built."""
    needed = {
        "EnablePartialUniqueIndex": any(
            index.if_present or index.if_typed or index.only_type for index in collection.indexes
        ),
        "EnableTtlOnCustomPath": any(
            index.expire_seconds and index.keys != (LAST_WRITE,) for index in collection.indexes
        ),
    }
    return [name for name, is_needed in needed.items() if is_needed]


TARGET = CosmosForMongoDB()
