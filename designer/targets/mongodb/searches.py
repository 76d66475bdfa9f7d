"""MongoDB's text, 2dsphere and vector search indexes, and what a vector search can filter by."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from zlib import crc32

from designer.design.conditions import element_of
from designer.design.fields import Field, follow
from designer.design.operations import Condition, Operation
from designer.design.searches import filters_in, search_in
from designer.design.values import IndexKind
from designer.layout import searches
from designer.layout.documents import Documents
from designer.layout.lookups import field_at_key, locate
from designer.layout.model import Collection, Index, IndexKey
from designer.layout.searches import Obstacle, exact_keys, serving, with_keys
from designer.layout.slots import Node
from designer.layout.steps import Term
from designer.targets.mongodb.indexes import ID, is_indexable
from designer.text import quoted

MOST_DIMENSIONS = 8192
# What the `filter` of $vectorSearch is documented to compare.
_FILTERED_TYPES = frozenset({"bool", "date", "objectId", "int", "long", "double", "string", "uuid"})
_FILTERED_OPERATORS = ("eq", "ne", "in", "range")


def cannot_index(kind: IndexKind, key: IndexKey, field: Field) -> Obstacle | None:
    if not is_indexable(key):
        problem = f"MongoDB cannot index {quoted('.'.join(key.path))}, for its dot or $."
        return Obstacle(problem, "Rename the field.")
    if kind == "vector" and (field.dimensions or 0) > MOST_DIMENSIONS:
        problem = f"MongoDB searches vectors of at most {MOST_DIMENSIONS:,} dimensions."
        return Obstacle(problem, "Ask the model for fewer.")
    return None


def cannot_filter(documents: Documents, operation: Operation) -> Obstacle | None:
    search, root = search_in(operation.where), documents.document(operation.entity or "")
    if search is None or search.op != "similar":
        return None
    if filter_keys(documents, root.entity, operation.where) is not None or _can_filter(
        documents, root, ID
    ):
        return None
    return Obstacle(
        "A vector search can filter neither by these conditions nor by ids of this type.",
        "Filter by plain fields, or give it a key of one text, whole number or UUID.",
    )


def filter_keys(
    documents: Documents, entity: str, conditions: Sequence[Condition]
) -> tuple[IndexKey, ...] | None:
    """What a vector search filters by.

    None if it cannot test every condition. The ids of the records that pass are then found first,
    since a filter that came after the search would come after its limit.
    """
    root, keys = documents.document(entity), list[IndexKey | None]()
    for condition in filters_in(conditions):
        keys += _tested(documents, root, condition)
    # Two tests of one array would take $elemMatch.
    arrays = [key for key in keys if key and key.arrays]
    if len(set(arrays)) < len(arrays) or not all(
        k and _can_filter(documents, root, k) for k in keys
    ):
        return None
    return tuple(dict.fromkeys(filter(None, keys)))


def _tested(documents: Documents, root: Node, condition: Condition) -> Iterator[IndexKey | None]:
    graph, entity = documents.graph, root.entity
    if condition.any:
        for option in condition.any:
            yield from _tested(documents, root, option) if option.path else [None]
    elif condition.relationship is not None:
        hop = graph.hop_of(entity, condition)
        held, theirs = documents.holding(hop).kind, documents.holding(graph.back(hop)).kind
        if held == "ids":
            yield locate(documents, entity, Term(entity, hop=hop))
        if held == "embed":
            yield None
        elif held != "ids" or (condition.where and theirs == "ids"):
            yield ID
    else:
        path = () if graph.is_identity(entity, condition.path) else condition.path
        key = locate(documents, entity, Term(entity, path))
        is_plain = key and not (key.arrays and not condition.is_exact)
        yield key if is_plain and condition.op in _FILTERED_OPERATORS else None


def _can_filter(documents: Documents, root: Node, key: IndexKey) -> bool:
    field = field_at_key(documents, root, key)
    field = field and element_of(field, documents.graph.shapes)
    is_in_objects = any(depth < len(key.path) for depth in key.arrays)
    is_comparable = field is not None and _FILTERED_TYPES.issuperset(field.types)
    return is_comparable and is_indexable(key) and not is_in_objects


def indexed(collection: Collection, documents: Documents, *, compound: bool = True) -> Collection:
    """Unless `compound`, an operation's geospatial index has only its point."""
    added = list(searches.added(collection, documents))
    asked = list(searches.asked_for(collection, documents))
    if not added and not asked:
        return collection
    found = (
        *_text(collection, documents, _of_kind(added, "text"), _asked_of_kind(asked, "text")),
        *_geo(collection, documents, added, _asked_of_kind(asked, "geo"), compound=compound),
        *_vector(collection, documents, added, _asked_of_kind(asked, "vector")),
    )
    indexes = tuple(searches.sized(index, collection, documents) for index in found)
    size = collection.index_size + sum(index.size for index in indexes)
    return replace(collection, indexes=collection.indexes + indexes, index_size=size)


Added = list[tuple[Node, Index]]
Asked = list[tuple[Node, Operation, Index]]


def _of_kind(added: Added, kind: IndexKind) -> Added:
    return [(root, index) for root, index in added if index.kind == kind]


def _asked_of_kind(asked: Asked, kind: IndexKind) -> Asked:
    return [one for one in asked if one[2].kind == kind]


def _leading(index: Index) -> tuple[IndexKey, ...]:
    return index.keys[: index.keys.index(index.searched[0])]


def _is_never_array(collection: Collection, documents: Documents, key: IndexKey) -> bool:
    """In any subtype or kind of document. A text index refuses one in its leading keys."""
    slots = [slot for root in collection.roots for slot in root.slots if slot.name == key.path[0]]
    shapes = documents.graph.shapes
    chains = (follow([s.field], (s.field.name, *key.path[1:]), shapes) for s in slots if s.field)
    is_plain = all({"array", "any"}.isdisjoint(one.types) for chain in chains for one in chain)
    return is_plain and not any(slot.many for slot in slots)


def _text(
    collection: Collection, documents: Documents, added: Added, asked: Asked
) -> Iterator[Index]:
    """A collection has one, and a search fails unless it gives each of its leading keys."""
    wanted = [index for _, index in added] + [index for _, _, index in asked]
    if not wanted:
        return
    first = wanted[0]
    assert first.search is not None
    given = [_leading(index) for _, index in added]
    given += [exact_keys(documents, operation) for _, operation, _ in asked]
    searched = tuple(dict.fromkeys(key for index in wanted for key in index.searched))
    paths = {key.path for key in searched}
    leading = tuple(
        key
        for key in given[0]
        if is_indexable(key)
        and (first.by_hand or _is_never_array(collection, documents, key))
        and key.path not in paths
        and all(key.path in {other.path for other in keys} for keys in given)
    )
    trailing = first.keys[first.keys.index(first.searched[-1]) + 1 :]
    whole = replace(first, keys=searched, search=first.search.replace(plain=()))
    after = tuple(key for key in trailing if key.path not in paths)
    yield serving(with_keys(whole, leading, after), *wanted)


def _geo(
    collection: Collection, documents: Documents, added: Added, asked: Asked, *, compound: bool
) -> Iterator[Index]:
    """Other kinds of document may hold something else there, which the index would refuse."""
    found = _of_kind(added, "geo")
    for root, operation, index in sorted(asked, key=lambda one: len(exact_keys(documents, one[1]))):
        exact = tuple(filter(is_indexable, exact_keys(documents, operation))) if compound else ()
        for position, (owner, known) in enumerate(found):
            is_alike = owner is root and known.searched == index.searched
            if is_alike and {key.path for key in _leading(known)} <= {key.path for key in exact}:
                found[position] = root, serving(known, index)
                break
        else:
            leading = tuple(key for key in exact if key not in index.keys)
            found.append((root, with_keys(index, leading)))
    for root, index in found:
        yield replace(index, only_type=searches.only_type(collection, root) if compound else None)


def _vector(
    collection: Collection, documents: Documents, added: Added, asked: Asked
) -> Iterator[Index]:
    """One for each vector of each kind of document, with all that its searches filter by."""
    wanted = [(root, index, index.keys) for root, index in _of_kind(added, "vector")]
    for root, operation, index in asked:
        keys = filter_keys(documents, root.entity, operation.where)
        wanted.append((root, index, (ID,) if keys is None else keys))
    found: dict[tuple[Node, IndexKey], Index] = {}
    for root, index, keys in wanted:
        [vector], kind = index.searched, searches.only_type(collection, root)
        known = found.get((root, vector), replace(index, only_type=kind))
        mark = (IndexKey((collection.type_field,)),) if kind and collection.type_field else ()
        filters = (key._replace(descending=False) for key in (*mark, *known.keys, *keys))
        others = tuple(key for key in filters if key.path != vector.path)
        found[root, vector] = serving(with_keys(known, (), others), index)
    yield from found.values()


def vector_index_name(index: Index) -> str:
    """It follows from the vector alone, so that new filters change an index and make no other."""
    name = "_".join(filter(None, (*index.searched[0].path, index.only_type, "vector")))
    plain = re.sub("[^A-Za-z0-9_-]", "", name)
    return name if plain == name else f"{plain}_{crc32(name.encode()):08x}".lstrip("_")
