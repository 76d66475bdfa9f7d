"""Text, geospatial and vector search indexes, kept as overrides of those kinds."""

from collections.abc import Iterator, Mapping
from typing import Any

from designer import limits
from designer.design.file import build
from designer.design.storage import ExtraIndex
from designer.errors import DesignError
from designer.importers.choosing import all_fields
from designer.importers.draft import Data
from designer.importers.vectors import make_vector
from designer.text import quoted

Index = Mapping[str, Any]

_KINDS = {"text": "text", "2dsphere": "geo", "vectorSearch": "vector"}
_SIMILARITIES = {"cosine": "cosine", "dotProduct": "dot", "euclidean": "euclidean"}
_TUNING = ("quantization", "hnswOptions", "indexingMethod")


def keys_of(index: Index) -> dict[str, Any]:
    """As they were written: the server lists a text index's fields as its `weights`."""
    weights = index.get("weights")
    named = dict.fromkeys(weights, "text") if isinstance(weights, Mapping) else {}
    keys: dict[str, Any] = {}
    for path, order in index["key"].items():
        if order == "text":
            keys |= ({} if path == "_fts" else {path: order}) | named
        elif path != "_ftsx":
            keys[path] = order
    return keys


def kind_of(keys: Mapping[str, Any]) -> str | None:
    """None unless its keys are plain but for those of one kind that a design holds."""
    special = {str(order) for order in keys.values() if not isinstance(order, int | float)}
    return _KINDS.get(special.pop()) if len(special) == 1 else None


def vector_indexes(described: Mapping[str, Any]) -> list[Index]:
    """A search index's vectors, each in the form of an ordinary index. It may have none."""
    definition = described.get("latestDefinition", described.get("definition"))
    listed = definition.get("fields") if isinstance(definition, Mapping) else None
    fields = [
        one
        for one in (listed if isinstance(listed, list) else ())
        if isinstance(one, Mapping) and isinstance(one.get("path"), str)
    ]
    filters = {one["path"]: 1 for one in fields if one.get("type") == "filter"}
    name = str(described.get("name") or "default")
    return [
        {"name": name, "key": {one["path"]: "vectorSearch"} | filters, "vector": one}
        for one in fields
        if one.get("type") == "vector"
    ]


def keep_search(index: Index, kind: str, entity: Data, override: Data) -> Iterator[str]:
    """Yields what of it is lost."""
    keys = keys_of(index)
    texts = {path: f"-{path}" if _is_descending(order) else path for path, order in keys.items()}
    searched = [path for path, order in keys.items() if isinstance(order, str)]
    extra: Data = {
        "fields": list(texts.values()),
        "kind": kind,
        "plain": [text for path, text in texts.items() if path not in searched],
    }
    if kind == "text":
        extra |= _text_options(index, searched)
    try:
        build(ExtraIndex, extra)
    except DesignError:
        yield "it is left out, as a design cannot hold its keys or options"
        return
    if kind == "vector" and not _declare_vector(entity, searched[0], index.get("vector", {})):
        yield "it is left out, as its field is not seen to hold that many numbers in an array"
        return
    if extra not in override.setdefault("indexes", []):
        override["indexes"].append(extra)
    yield from _losses(index, kind, entity)


def _is_descending(order: object) -> bool:
    return isinstance(order, int | float) and order < 0


def _text_options(index: Index, searched: list[str]) -> Data:
    given = index.get("weights")
    weights = [given.get(path, 1) if isinstance(given, Mapping) else 1 for path in searched]
    language = index.get("default_language", "english")
    return {
        "language": None if language == "none" else language,
        "weights": weights if any(weight != 1 for weight in weights) else [],
    }


def _declare_vector(entity: Data, path: str, vector: Index) -> bool:
    dimensions, similarity = vector.get("numDimensions"), str(vector.get("similarity"))
    is_sound = isinstance(dimensions, int) and 0 < dimensions <= limits.VECTOR_DIMENSIONS
    if not is_sound or similarity not in _SIMILARITIES:
        return False
    if "." not in path and all(field["name"] != path for field in all_fields(entity)):
        entity["fields"].append({"name": path, "type": "any"})
    return make_vector(entity, tuple(path.split(".")), dimensions or 0, _SIMILARITIES[similarity])


def _losses(index: Index, kind: str, entity: Data) -> Iterator[str]:
    for option, what in (
        ("partialFilterExpression", "partial filter"),
        ("unique", "unique rule"),
        ("expireAfterSeconds", "expiry"),
    ):
        if index.get(option):
            yield f"its {what} is left out"
    if tuned := [option for option in _TUNING if option in index.get("vector", ())]:
        yield f"its tuning ({', '.join(tuned)}) is left out"
    own = index.get("language_override", "language")
    if kind == "text" and any(field["name"] == own for field in all_fields(entity)):
        yield f"built anew, it would not take each document’s language from {quoted(own)}"
