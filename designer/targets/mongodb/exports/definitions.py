"""A collection's options, indexes and shard key, as MongoDB's commands take them."""

from typing import Any, NamedTuple

from designer.design.values import FieldType
from designer.exports.registry import Export
from designer.layout.model import Collection, Index
from designer.layout.names import unused
from designer.targets.mongodb.exports.validators import BSON_TYPES, takes_validator, validator
from designer.targets.mongodb.partial import expression
from designer.targets.mongodb.searches import vector_index_name
from designer.text import listed, quoted

_KEY_TYPES = {"text": "text", "geo": "2dsphere"}
_LANGUAGE = "_textLanguage"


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
    for index in (index for index in collection.indexes if index.kind != "vector"):
        keys: dict[str, int | str] = {
            ".".join(key.path): -1 if key.descending else 1 for key in index.keys
        }
        keys |= {".".join(key.path): _KEY_TYPES[index.kind] for key in index.searched}
        parts = [f"{path}_{direction}" for path, direction in keys.items()]
        parts += [index.only_type] if index.only_type else []
        if index.where and not index.unique:
            # So it is built beside a whole index, which the running release may still need.
            parts += ["where", *dict.fromkeys(".".join(test.path) for test in index.where)]
        options: dict[str, Any] = {"name": unused("_".join(parts), names)}
        if index.unique:
            options["unique"] = True
        if condition := partial_filter(collection, index):
            options["partialFilterExpression"] = condition
        if index.expire_seconds:
            options["expireAfterSeconds"] = index.expire_seconds
        options |= _text_options(index)
        definitions.append(IndexDefinition(keys, options, comment_on(index)))
    return definitions


def comment_on(index: Index) -> str:
    served = f" Used by {listed(map(quoted, index.operations))}." if index.operations else ""
    return f"{index.reason}.{served}".lstrip(". ")


def _text_options(index: Index) -> dict[str, Any]:
    """By default MongoDB drops English's commonest words, and refuses a document whose field
    `language` names none that it knows."""
    if index.search is None or index.kind != "text":
        return {}
    paths = (".".join(key.path) for key in index.searched)
    weights = dict(zip(paths, index.search.weights, strict=False))
    options = {"default_language": index.search.language or "none", "language_override": _LANGUAGE}
    return options | ({"weights": weights} if weights else {})


def search_index_definition(index: Index) -> dict[str, Any]:
    """One of the `indexes` of createSearchIndexes."""
    assert index.search is not None
    [searched], how = index.searched, index.search
    vector = {
        "type": "vector",
        "path": ".".join(searched.path),
        "numDimensions": how.dimensions,
        "similarity": "dotProduct" if how.similarity == "dot" else how.similarity,
    }
    filters = [{"type": "filter", "path": ".".join(path)} for path in how.plain]
    definition = {"fields": [vector, *filters]}
    return {"name": vector_index_name(index), "type": "vectorSearch", "definition": definition}


def partial_filter(collection: Collection, index: Index) -> dict[str, Any]:
    condition: dict[str, Any] = {".".join(path): {"$exists": True} for path in index.if_present}
    condition |= {".".join(path): {"$type": _aliases(types)} for path, types in index.if_typed}
    condition |= expression(index.where)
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
