"""The text, geospatial and vector indexes that a collection's searches and overrides ask for."""

from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from designer.design.fields import Field, follow
from designer.design.graph import Graph
from designer.design.operations import Condition, Operation
from designer.design.searches import INDEX_KINDS, filters_in, search_in, searches_of
from designer.design.storage import ExtraIndex, IndexSearch
from designer.design.typical import typical_length
from designer.design.values import IndexKind
from designer.layout.documents import Documents
from designer.layout.lookups import field_at_key, locate, locate_stored
from designer.layout.model import Collection, Index, IndexKey, type_value
from designer.layout.slots import Node, Role
from designer.layout.steps import Term
from designer.text import plural, quoted

# Assumed: a text has one different word in this many bytes, and its index entry takes so many.
BYTES_PER_WORD = 9
ENTRY_BYTES = 40
FLOAT_BYTES = 4
_REASONS = {"text": "Finds words", "geo": "Finds the nearest", "vector": "Finds the most similar"}


class Obstacle(NamedTuple):
    problem: str
    fix: str


def words_in(field: Field) -> float:
    return max(typical_length(field) / BYTES_PER_WORD, 1)


def words_indexed(graph: Graph, entity: str) -> float:
    """How many entries a record has in the text index that its operations need."""
    paths = dict.fromkeys(one.path for _, one in searches_of(graph, entity) if one.op == "text")
    return sum(words_in(field) for path in paths if (field := graph.field_at(entity, path)))


def has_own_documents(documents: Documents, entity: str) -> bool:
    return documents.store(entity) == entity and documents.home(entity) is None


def obstacle(documents: Documents, operation: Operation) -> Obstacle | None:
    """Why its search cannot be made under this layout, on this target."""
    search, entity = search_in(operation.where), operation.entity or ""
    if search is None:
        return None
    hops = documents.graph.owners[entity]
    is_series = documents.catalog.target.has_time_series and any(
        documents.holding(hop).time_series for hop in hops
    )
    if is_series or not has_own_documents(documents, entity):
        where = "a time series" if is_series else "other documents"
        return Obstacle(
            f"{quoted(search.op)} needs {plural(entity)} in plain documents of their own, and "
            f"they are stored in {where}.",
            "Remove the pin or renew the lock, or pin a reference.",
        )
    key = locate(documents, entity, Term(entity, search.path))
    field = documents.graph.field_at(entity, search.path)
    assert key is not None
    assert field is not None
    return documents.catalog.target.cannot_index(
        INDEX_KINDS[search.op], key, field
    ) or documents.catalog.target.cannot_search(documents, operation)


def exact_keys(documents: Documents, operation: Operation) -> tuple[IndexKey, ...]:
    """The stored paths for which every call gives one plain value."""
    entity, graph = operation.entity or "", documents.graph
    keys = []
    for one in filters_in(operation.where):
        key = None
        if one.relationship is not None and not one.where:
            hop = graph.hop_of(entity, one)
            if documents.holding(hop).kind == "ids":
                key = locate(documents, entity, Term(entity, hop=hop))
        elif one.path and one.op == "eq" and not graph.is_identity(entity, one.path):
            chain = follow(graph.every_field(entity), one.path, graph.shapes)
            if not any("any" in field.types for field in chain):
                key = locate(documents, entity, Term(entity, one.path))
        if key and not key.arrays:
            keys.append(key)
    return tuple(dict.fromkeys(keys))


def asked_for(
    collection: Collection, documents: Documents
) -> Iterator[tuple[Node, Operation, Index]]:
    """For each search that can be made, an index of only the searched field."""
    for root in collection.roots:
        for operation, search in searches_of(documents.graph, root.entity):
            if root.kind == "entity" and not obstacle(documents, operation):
                yield root, operation, _for_search(documents, root, operation, search)


def _for_search(documents: Documents, root: Node, operation: Operation, search: Condition) -> Index:
    kind = INDEX_KINDS[search.op]
    key = locate(documents, root.entity, Term(root.entity, search.path))
    assert key is not None
    how = _how(kind, field_at_key(documents, root, key))
    return Index((key,), _REASONS[kind], (operation.name,), search=how)


def _how(kind: IndexKind, field: Field | None) -> IndexSearch:
    if kind != "vector" or field is None:
        return IndexSearch(kind=kind)
    return IndexSearch(kind=kind, dimensions=field.dimensions, similarity=field.similarity)


def added(collection: Collection, documents: Documents) -> Iterator[tuple[Node, Index]]:
    """From overrides, as far as they can be built."""
    for root in collection.roots:
        for extra in documents.catalog.override(root.entity).search_indexes:
            keys = [locate_stored(documents, root, text) for text in extra.fields]
            if all(keys) and not why_not_added(collection, documents, root, extra):
                located = dict(zip(extra.fields, filter(None, keys), strict=True))
                first = field_at_key(documents, root, located[extra.searched[0]])
                how = _how(extra.kind, first).replace(
                    plain=tuple(located[text].path for text in extra.plain),
                    language=extra.language,
                    weights=extra.weights,
                )
                yield (
                    root,
                    Index(tuple(located.values()), "Added by hand", by_hand=True, search=how),
                )


def why_not_added(
    collection: Collection, documents: Documents, root: Node, extra: ExtraIndex
) -> Obstacle | None:
    """A path that names nothing gets a finding of its own."""
    if collection.time_series:
        return Obstacle("A time series cannot be searched that way.", "Pin a plain reference.")
    for text in extra.searched:
        if key := locate_stored(documents, root, text):
            field = field_at_key(documents, root, key)
            if field is None or not can_hold(extra.kind, key, field):
                problem = f"{quoted(text)} holds nothing that a {extra.kind} index can search."
                return Obstacle(problem, "Name another field, or change its type.")
            if found := documents.catalog.target.cannot_index(extra.kind, key, field):
                return found
    return None


def can_hold(kind: IndexKind, key: IndexKey, field: Field) -> bool:
    """More than operations can search: a stored index may be on lists of texts, or on polygons."""
    if kind == "vector":
        return field.type == "vector" and not key.arrays
    own = ("string",) if kind == "text" else ("geoPoint", "object")
    return not {*own, "array", "any"}.isdisjoint(field.types)


def can_stay(index: Index, collection: Collection, documents: Documents) -> bool:
    """A locked index: unless another has taken its place, or its fields have changed type."""
    how = index.search
    assert how is not None
    for other in collection.indexes:
        if other.kind == how.kind and (how.kind == "text" or other.searched == index.searched):
            return False
    return not collection.time_series and all(
        any(
            (field := field_at_key(documents, root, key))
            and can_hold(how.kind, key, field)
            and (field.dimensions, field.similarity) == (how.dimensions, how.similarity)
            for root in collection.roots
        )
        for key in index.searched
    )


def with_keys(
    index: Index, before: tuple[IndexKey, ...], after: tuple[IndexKey, ...] = ()
) -> Index:
    """With these plain keys around those that it searches, in place of any others."""
    assert index.search is not None
    plain = {key.path: None for key in (*before, *after)}
    keys = tuple(dict.fromkeys((*before, *index.searched, *after)))
    return replace(index, keys=keys, search=index.search.replace(plain=tuple(plain)))


def serving(index: Index, *others: Index) -> Index:
    names = (name for one in (index, *others) for name in one.operations)
    return replace(index, operations=tuple(dict.fromkeys(names)))


def only_type(collection: Collection, root: Node) -> str | None:
    is_shared = len(collection.roots) > 1 and root.with_role(Role.TYPE)
    return type_value(root) if is_shared else None


def sized(index: Index, collection: Collection, documents: Documents) -> Index:
    assert index.search is not None
    size = 0.0
    for store, root in zip(collection.stores, collection.roots, strict=True):
        for field in filter(None, (field_at_key(documents, root, key) for key in index.searched)):
            entries = words_in(field) if index.search.kind == "text" else 1
            each = entries * ENTRY_BYTES + FLOAT_BYTES * (field.dimensions or 0)
            size += documents.count(store) * each
    return replace(index, size=size)
