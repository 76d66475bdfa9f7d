"""What MongoDB knows of a collection besides its documents, from a server or from a dump."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from designer import limits
from designer.importers.documents.collection import CollectionProfile
from designer.importers.draft import Data, Draft
from designer.importers.indexes import (
    Index,
    is_stored_path,
    keep_expiry,
    keep_indexes,
    record_indexes,
)
from designer.importers.names import entity_name, is_usable
from designer.importers.report import SourcePlace
from designer.text import listed, quoted

SYSTEM_DATABASES = ("admin", "config", "local")
SYSTEM_PREFIXES = ("system.", "enxcol_.")
BUCKETS = "system.buckets."  # before the name of a time series
ShardKeys = dict[str, Mapping[str, Any]]  # by "database.collection"

_READ = frozenset({
    "validator", "validationLevel", "validationAction", "timeseries", "expireAfterSeconds",
    "size", "max",
})  # fmt: skip
# These tune the storage engine, or did so in versions long gone.
_OF_NO_ACCOUNT = frozenset({
    "storageEngine", "indexOptionDefaults", "autoIndexId", "flags", "create", "temp", "uuid",
    "recordIdsReplicated", "timeseriesBucketsMayHaveMixedSchemaData",
})  # fmt: skip
_LABELS = {
    "capped": "its cap on size",
    "collation": "its collation",
    "clusteredIndex": "its clustered index",
    "encryptedFields": "the encryption of its fields",
}


@dataclass
class StoredCollection:
    """`options` and `indexes` are as listCollections and listIndexes give them."""

    collection: CollectionProfile
    options: Mapping[str, Any] = field(default_factory=dict)
    indexes: list[Index] = field(default_factory=list)
    shard_key: Mapping[str, Any] = field(default_factory=dict)

    def find_shard_key(self, keys: ShardKeys, database: str, name: str) -> None:
        """A time series is sharded as its buckets, which name the fields in their own way."""
        meta = self.options.get("timeseries", {}).get("metaField", "meta")
        self.shard_key = keys.get(f"{database}.{name}") or {
            f"{meta}{path[4:]}" if path[:4] == "meta" else path.removeprefix("control.min."): order
            for path, order in keys.get(f"{database}.{BUCKETS}{name}", {}).items()
        }


def shard_keys_in(entries: Iterable[Mapping[str, Any]]) -> ShardKeys:
    """From the documents of a cluster's config.collections."""
    return {
        str(entry.get("_id")): entry["key"]
        for entry in entries
        if isinstance(entry.get("key"), dict) and not entry.get("unsplittable")
    }


def add_empty(collection: CollectionProfile, draft: Draft) -> Data:
    origin = "a collection without documents"
    entity = draft.add_entity([entity_name(collection.name)], collection.place, origin)
    draft.keep_collection_name(entity["name"], collection.name)
    draft.allow_unknown_fields = True
    entity["assumed"] = True
    return entity


def keep_settings(stored: StoredCollection, entity: Data, draft: Draft) -> None:
    override, place = draft.override(entity["name"], "mongodb"), stored.collection.place
    losses = [
        *_keep_validator(stored, entity, draft),
        *_keep_options(stored.options, override),
        *_keep_shard_key(stored.shard_key, override),
    ]
    for loss in losses:
        text = f"{stored.collection.name}: {loss}."
        draft.report.note("skipped", "Collection settings that are not kept in full", place, text)
    # Sharding makes the index of its own key.
    made = list(stored.shard_key.items()) if "shard_key" in override else None
    indexes = [one for one in stored.indexes if list(one["key"].items()) != made or _has_rules(one)]
    # Every collection has an index on its id, so none at all means that they were not listed.
    if stored.indexes:
        keep_indexes(indexes, entity, place, draft)
        record_indexes([one for one in stored.indexes if one not in indexes], entity, "shard_key")
    _declare_indexed_fields(entity, place, draft)


def _has_rules(index: Index) -> bool:
    return bool(index.get("unique")) or "expireAfterSeconds" in index


def _declare_indexed_fields(entity: Data, place: SourcePlace, draft: Draft) -> None:
    """An index shows that a field exists, though no document that was read has it."""
    override = draft.override(entity["name"], "mongodb")
    types = {p.lstrip("-"): "any" for index in override.get("indexes", ()) for p in index["fields"]}
    tests = (one for index in override.get("indexes", ()) for one in index.get("where", ()))
    types |= {one["field"]: "any" for one in tests}
    if "ttl" in override:
        types[override["ttl"]["field"]] = "date"
    cases = entity.get("variants", {}).get("cases", ())
    elsewhere = {
        "_id",
        *draft.derived.get(entity["name"], ()),
        *(field["name"] for case in cases for field in case.get("fields", ())),
    } | {
        link.get(side, {}).get("field")
        for link in draft.relationships.values()
        for side, holder in (("parents", "child"), ("children", "parent"))
        if link[holder] == entity["name"]
    }
    for path, kind in types.items():
        steps = path.split(".")
        is_usable_path = len(steps) < limits.FIELD_NESTING and all(map(is_usable, steps))
        if is_usable_path and steps[0] not in elsewhere and _declare(entity, steps, kind):
            text = f"{entity['name']}.{path}"
            draft.report.note("guessed", "Fields known only from an index", place, text)


def _declare(holder: Data, steps: list[str], kind: str) -> bool:
    """Whether the field had to be added."""
    name, *rest = steps
    found = next((field for field in holder["fields"] if field["name"] == name), None)
    if found is None:
        found = {"name": name, "nullable": True}
        found |= {"type": "object", "fields": []} if rest else {"type": kind}
        holder["fields"].append(found)
        if not rest:
            return True
    found = found.get("items", found) if "array" in found["type"] else found
    return bool(rest) and "fields" in found and _declare(found, rest, kind)


def _keep_validator(stored: StoredCollection, entity: Data, draft: Draft) -> Iterator[str]:
    from bson import json_util

    from designer.importers.schemas.validators import apply_validator

    options = stored.options
    if not (validator := options.get("validator")):
        return
    if options.get("validationAction") == "warn" or options.get("validationLevel") == "off":
        yield "its validator is left out, as MongoDB does not enforce it and a design would"
        return
    if options.get("validationLevel") == "moderate":
        yield "its validator is “moderate”, so older documents may break the rules taken from it"
    apply_validator(json.loads(json_util.dumps(validator)), entity, stored.collection.place, draft)


def _keep_options(options: Mapping[str, Any], override: Data) -> Iterator[str]:
    series = options.get("timeseries")
    if series:
        settings = listed(f"{name} {quoted(str(value))}" for name, value in series.items())
        yield (
            f"it is a time series with {settings}, but becomes a plain collection. To make it "
            "one again, pin its relationship to what it measures as buckets in a time series"
        )
    if (seconds := options.get("expireAfterSeconds", "off")) != "off":
        if series and is_stored_path(time := str(series.get("timeField", ""))):
            yield from keep_expiry(time, seconds, override)
        else:
            yield f"its expiry after {seconds} seconds is left out, as it goes by “_id”"
    for name in options:
        if options[name] and name not in _READ | _OF_NO_ACCOUNT:
            yield f"{_LABELS.get(name, f'the option {quoted(name)}')} is left out"


def _keep_shard_key(key: Mapping[str, Any], override: Data) -> Iterator[str]:
    """A design hashes the last field of a shard key, or none."""
    if not key:
        return
    *leading, last = key.values()
    if "hashed" in leading or not all(map(is_stored_path, key)):
        yield f"its shard key {json.dumps(key, default=str, ensure_ascii=False)} is left out"
    else:
        override |= {"shard_key": list(key), "hashed": last == "hashed"}
