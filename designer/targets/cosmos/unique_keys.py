"""A container's unique keys, and each promise of uniqueness that they cannot keep.

A unique key holds within one logical partition, counts a missing value as null, and cannot be
changed once the container exists. So what is chosen here must not change from release to release.
"""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

from designer.design.values import Path
from designer.layout.documents import Documents
from designer.layout.lookups import Uniqueness, uniqueness
from designer.layout.model import Collection, Index, IndexKey, key_paths
from designer.layout.slots import Node, Role
from designer.targets.cosmos import limits
from designer.targets.cosmos.indexing import BY_HAND, AddedIndex, added
from designer.targets.cosmos.searching import may_lack, spells_number
from designer.targets.cosmos.values import ID

_OTHERWISE = "or check it in the application."


class Gap(NamedTuple):
    why: str
    fix: str


class Promise(NamedTuple):
    """Values that must not repeat, with the unique key made for them and what it misses."""

    entity: str
    names: tuple[str, ...]
    made: Index | None = None
    gap: Gap | None = None


_TOO_MANY = Gap(
    f"a container has {limits.UNIQUE_KEYS} unique keys at most, "
    f"with {limits.UNIQUE_PATHS} paths in all",
    f"Drop another unique rule, {_OTHERWISE}",
)
_SHARED = Gap(
    "its container also holds other kinds of item, and a unique key would count each as a null",
    f"Give it a container of its own, {_OTHERWISE}",
)
_SPARSE = Gap(
    "a unique key needs one value in every item, and would take two that lack it for the same",
    f"Make it required and the partition key, {_OTHERWISE}",
)
_SPELLED = Gap(
    "a decimal is stored as a string, so its unique key takes 1.5 and 1.50 for different values",
    "Always write it with the same number of decimals.",
)


def promises(collection: Collection, documents: Documents) -> Iterator[Promise]:
    seen: set[tuple[IndexKey, ...]] = set()
    paths = 0
    for promise in _promises(collection, documents):
        index = promise.made
        if index is None or index.keys in seen:
            yield promise._replace(made=None)
            continue
        paths += len(index.keys)
        seen.add(index.keys)
        fits = len(seen) <= limits.UNIQUE_KEYS and paths <= limits.UNIQUE_PATHS
        yield promise if fits else promise._replace(made=None, gap=_TOO_MANY)


def _promises(collection: Collection, documents: Documents) -> Iterator[Promise]:
    for store, root in zip(collection.stores, collection.roots, strict=True):
        yield from _of_id(collection, root, documents)
        for rule in uniqueness(documents, store):
            yield _of_rule(collection, root, rule, documents)
    for one in added(collection, documents):
        if one.extra.unique and not one.obstacle:
            yield _of_added(collection, one, documents)


def _spans_partitions(collection: Collection, paths: Iterable[Path]) -> bool:
    """Whether two items that agree on these paths could be in different partitions."""
    agreed, root = {*paths, (collection.type_field,)}, collection.roots[0]
    # These follow from what stands before them: an ancestor from the parent, a key from its parts.
    for slot in root.slots[-2:]:
        parent = root.across(slot.way[0], Role.REFERENCE) if slot.way else None
        sources = [parent] if parent else slot.parts
        if sources and agreed.issuperset((source.name,) for source in sources):
            agreed.add((slot.name,))
    return not agreed.issuperset(collection.key)


def _across_partitions(collection: Collection, fix: str = "Make it the partition key") -> Gap:
    key = ", ".join(key_paths(collection))
    why = f"under the key {key}, it is checked within one partition only"
    if ID in collection.key:
        why = f"it is checked within one partition, and under the key {key} that is a single item"
    return Gap(why, f"{fix}, {_OTHERWISE}")


def _fixed_by_id(root: Node, documents: Documents) -> set[Path]:
    """The paths on which two items agree if their ids do."""
    names = {field.name for field in documents.graph.identity(root.entity)}
    return {
        (slot.name,)
        for slot in root.slots
        if slot.role is Role.ID or (slot.role is Role.FIELD and slot.source in names)
    }


def _of_id(collection: Collection, root: Node, documents: Documents) -> Iterator[Promise]:
    """An id that callers choose. A random one does not repeat."""
    if root.kind != "entity" or root.identity is not root.slots[0]:
        return
    identity = documents.graph.identity(root.entity)
    if all(field.type in ("uuid", "objectId") for field in identity):
        return
    names = tuple(field.name for field in identity)
    # With a rule such as "tenant and id", the design itself lets ids repeat elsewhere.
    is_local = any(set(names) < set(rule) for rule in documents.graph.entities[root.entity].unique)
    if not is_local and _spans_partitions(collection, _fixed_by_id(root, documents)):
        yield Promise(root.entity, names, gap=_across_partitions(collection))


def _of_rule(collection: Collection, root: Node, rule: Uniqueness, documents: Documents) -> Promise:
    promise, graph = Promise(rule.entity, rule.names), documents.graph
    paths = [key.path for key in rule.keys or ()]
    is_dense = rule.keys is not None and not rule.optional and not rule.nullable
    if is_dense and len(collection.roots) == 1 and not _spans_partitions(collection, paths):
        keys = rule.keys or ()
        keys = tuple(key for key in keys if key.path not in collection.key) or keys
        is_spelled = any(spells_number(graph, root, path, ordered=False) for path in paths)
        index = Index(keys, rule.reason, unique=True)
        return promise._replace(made=index, gap=_SPELLED if is_spelled else None)
    if not rule.entity:
        return promise
    is_top = root.kind == "entity" and root.entity == rule.entity
    if is_top and rule.names == graph.entities[rule.entity].key:
        spans = _spans_partitions(collection, _fixed_by_id(root, documents))
        return promise._replace(gap=_across_partitions(collection)) if spans else promise
    if not is_dense:
        return promise._replace(gap=_SPARSE)
    if not _spans_partitions(collection, paths):
        return promise._replace(gap=_SHARED)
    sides = map(documents.catalog.names.side, graph.hops_from[rule.entity])
    if {side.ids for side in sides}.issuperset(rule.names):
        gap = _across_partitions(collection, "Partition by the id that it stores")
        return promise._replace(gap=gap)
    return promise._replace(gap=_across_partitions(collection))


def _of_added(collection: Collection, one: AddedIndex, documents: Documents) -> Promise:
    paths = [key.path for key in one.keys]
    promise = Promise(one.root.entity, tuple(".".join(path) for path in paths))
    if ID in paths:
        # No two items of a partition have the same id anyway.
        spans = _spans_partitions(collection, {*paths, *_fixed_by_id(one.root, documents)})
        return promise._replace(gap=_across_partitions(collection)) if spans else promise
    # Unless each item has a partition to itself, these keys would refuse valid items.
    if ID not in collection.key and len(collection.roots) > 1:
        return promise._replace(gap=_SHARED)
    if ID not in collection.key and any(may_lack(documents.graph, one.root, p) for p in paths):
        return promise._replace(gap=_SPARSE)
    index = Index(tuple(IndexKey(path) for path in paths), BY_HAND, unique=True, by_hand=True)
    gap = _across_partitions(collection) if _spans_partitions(collection, paths) else None
    return promise._replace(made=index, gap=gap)
