"""A collection's options, indexes and shard key, as MongoDB's commands take them."""

from typing import Any, NamedTuple

from designer.design.values import FieldType
from designer.exports.registry import Export
from designer.layout.model import Collection, Index
from designer.layout.names import unused
from designer.targets.mongodb.exports.validators import BSON_TYPES, takes_validator, validator
from designer.text import listed, quoted


class IndexDefinition(NamedTuple):
    keys: dict[str, int | str]
    options: dict[str, Any]
    comment: str


def create_options(export: Export, collection: Collection) -> dict[str, Any]:
    if collection.time_series:
        options = {"timeseries": series_options(collection)}
        ttl = collection.ttl_seconds
        return options | ({"expireAfterSeconds": ttl} if ttl else {})
    if takes_validator(export, collection):
        return {"validator": validator(export, collection)}
    return {}


def series_options(collection: Collection) -> dict[str, object]:
    assert collection.time_series is not None
    time, meta = collection.time_series
    return {"timeField": time, "metaField": meta, "granularity": collection.granularity}


def shard_key(collection: Collection) -> dict[str, int | str]:
    return {
        ".".join(path): "hashed" if collection.hashed and path == collection.key[-1] else 1
        for path in collection.key
    }


def index_definitions(collection: Collection) -> list[IndexDefinition]:
    """Named as MongoDB would name them, so that an index made by hand is recognised."""
    definitions = []
    names = {"_id_"}
    for index in collection.indexes:
        keys: dict[str, int | str] = {
            ".".join(key.path): -1 if key.descending else 1 for key in index.keys
        }
        parts = [f"{path}_{direction}" for path, direction in keys.items()]
        parts += [index.only_type] if index.only_type else []
        options: dict[str, Any] = {"name": unused("_".join(parts), names)}
        if index.unique:
            options["unique"] = True
        if condition := _partial_filter(collection, index):
            options["partialFilterExpression"] = condition
        if index.expire_seconds:
            options["expireAfterSeconds"] = index.expire_seconds
        served = f" Used by {listed(map(quoted, index.operations))}." if index.operations else ""
        definitions.append(IndexDefinition(keys, options, f"{index.reason}.{served}".lstrip(". ")))
    return definitions


def _partial_filter(collection: Collection, index: Index) -> dict[str, Any]:
    condition: dict[str, Any] = {".".join(path): {"$exists": True} for path in index.if_present}
    condition |= {".".join(path): {"$type": _aliases(types)} for path, types in index.if_typed}
    if index.only_type is not None and collection.type_field is not None:
        condition[collection.type_field] = index.only_type
    return condition


def _aliases(types: tuple[FieldType, ...]) -> str | list[str]:
    names: list[str] = []
    for name in BSON_TYPES if "any" in types else types:
        alias = BSON_TYPES[name]
        names += [alias] if isinstance(alias, str) else alias
    names = list(dict.fromkeys(names))
    return names[0] if len(names) == 1 else names
