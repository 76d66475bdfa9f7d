"""containers/NAME.json: the resource that the REST API, the SDKs and ARM all take."""

import json
import re
from collections.abc import Iterator
from functools import partial
from typing import Any

from designer.exports.literals import json_file, string
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Collection, Computed, Index, IndexKey
from designer.layout.slots import Role
from designer.targets.cosmos.indexing import is_tuple
from designer.targets.cosmos.limits import KEYWORDS

GROUP = FileGroup(
    "Containers",
    "Each container's partition key, indexing policy, computed properties, unique keys and time "
    "to live.",
)
ONLY_ITEMS_WITH_TTL = -1
LANGUAGE = "en-US"
_SEARCH_INDEXES: dict[str, tuple[str, str, dict[str, Any]]] = {
    "text": ("fullTextIndexes", "", {}),
    "geo": ("spatialIndexes", "/*", {"types": ["Point"]}),
    "vector": ("vectorIndexes", "", {"type": "diskANN"}),
}


def files(export: Export) -> Iterator[ExportFile]:
    indexes = (index.container for index in export.layout.secondary_indexes)
    for container in (*export.layout.collections, *indexes):
        path = f"containers/{container.name}.json"
        yield ExportFile(path, GROUP, "json", partial(_text, container))


def _text(container: Collection) -> str:
    return json_file(resource(container))


def resource(container: Collection) -> dict[str, Any]:
    paths = [_path(IndexKey(path)) for path in container.key]
    kind = "MultiHash" if len(paths) > 1 else "Hash"
    definition: dict[str, Any] = {
        "id": container.name,
        "partitionKey": {"paths": paths, "kind": kind, "version": 2},
        "indexingPolicy": _indexing_policy(container),
    }
    unique = dict.fromkeys(tuple(map(_path, i.keys)) for i in container.indexes if i.unique)
    if unique:
        definition["uniqueKeyPolicy"] = {"uniqueKeys": [{"paths": list(keys)} for keys in unique]}
    if container.computed:
        definition["computedProperties"] = [
            {"name": one.name, "query": _formula(one)} for one in container.computed
        ]
    definition |= _search_policies(container)
    if container.source:
        definition["materializedViewDefinition"] = {
            "sourceCollectionId": container.source,
            "definition": f"SELECT {', '.join(map(_projected, container.projection))} FROM c",
        }
    elif container.ttl_seconds:
        definition["defaultTtl"] = container.ttl_seconds
    elif any(root.with_role(Role.EXPIRY) for root in container.roots):
        definition["defaultTtl"] = ONLY_ITEMS_WITH_TTL
    return definition


def _projected(name: str) -> str:
    is_plain = re.fullmatch("[A-Za-z_][A-Za-z0-9_]*", name) and name.lower() not in KEYWORDS
    return f"c.{name}" if is_plain else f"c[{string(name)}]"


def _formula(computed: Computed) -> str:
    source = "".join(f"[{string(name)}]" for name in computed.source)
    return f"SELECT VALUE StringToNumber(c{source}) FROM c"


def _indexing_policy(container: Collection) -> dict[str, Any]:
    nested = {
        tuple(one.name for one in (*above, slot))
        for root in container.roots
        for above, node in root.walk()
        for slot in node.slots
        if slot.node or (slot.field and slot.field.type not in ("string", "binary"))
    }
    # Of a declared object, only a vector is ever left out by itself.
    stored = {
        tuple(one.name for one in (*above, slot))
        for root in container.roots
        for above, node in root.walk()
        for slot in node.slots
    }
    texts = stored - nested
    excluded = [_path(key) + ("/?" if key.path in texts else "/*") for key in container.unindexed]
    # The wildcard does not cover computed properties.
    included = ["/*", *(f"/{one.name}/?" for one in container.computed)]
    included += [_tuple_path(index) for index in container.indexes if is_tuple(index)]
    policy: dict[str, Any] = {
        "indexingMode": "consistent",
        "automatic": True,
        "includedPaths": [{"path": path} for path in included],
        "excludedPaths": [{"path": path} for path in (*excluded, '/"_etag"/?')],
    }
    if composites := dict.fromkeys(
        i.keys for i in container.indexes if i.keys[1:] and not is_tuple(i) and not i.unique
    ):
        policy["compositeIndexes"] = [
            [
                {"path": _path(key), "order": "descending" if key.descending else "ascending"}
                for key in keys
            ]
            for keys in composites
        ]
    for kind, (name, ending, details) in _SEARCH_INDEXES.items():
        if keys := [index.keys[0] for index in container.indexes if index.kind == kind]:
            policy[name] = [{"path": _path(key) + ending, **details} for key in keys]
    return policy


def _search_policies(container: Collection) -> dict[str, Any]:
    searches = [(_path(i.keys[0]), i.search) for i in container.indexes if i.search]
    policies: dict[str, Any] = {}
    if texts := [
        {"path": path, "language": how.language or LANGUAGE}
        for path, how in searches
        if how.kind == "text"
    ]:
        policies["fullTextPolicy"] = {"defaultLanguage": LANGUAGE, "fullTextPaths": texts}
    if vectors := [
        {
            "path": path,
            "dataType": "float32",
            "dimensions": how.dimensions,
            "distanceFunction": "dotproduct" if how.similarity == "dot" else how.similarity,
        }
        for path, how in searches
        if how.kind == "vector"
    ]:
        policies["vectorEmbeddingPolicy"] = {"vectorEmbeddings": vectors}
    return policies


def _tuple_path(index: Index) -> str:
    """Such as /sizes/[]/{size, stock}/?."""
    path, _, (depth,) = index.keys[0]
    members = (_path(IndexKey(key.path[depth:])).removeprefix("/") for key in index.keys)
    return f"{_path(IndexKey(path[:depth]))}/[]/{{{', '.join(members)}}}/?"


def _path(key: IndexKey) -> str:
    """("lines", "unit price"), with `lines` an array → /lines/[]/"unit price"."""
    segments = []
    for depth, name in enumerate(key.path, 1):
        is_plain = re.fullmatch("[A-Za-z0-9_]+", name)
        segments.append(name if is_plain else json.dumps(name, ensure_ascii=False))
        if depth in key.arrays:
            segments.append("[]")
    return "/" + "/".join(segments)
