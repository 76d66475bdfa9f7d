"""A container's computed properties, its composite indexes, and what its index leaves out."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple
from zlib import crc32

from designer.design.storage import ExtraIndex
from designer.design.values import Path
from designer.layout.documents import Documents
from designer.layout.lookups import Need, key_of, locate_stored
from designer.layout.model import Collection, Computed, Index, IndexKey
from designer.layout.names import unused
from designer.layout.slots import Node, Role, Slot
from designer.targets.cosmos import limits
from designer.targets.cosmos.search_indexes import vector_keys
from designer.targets.cosmos.searching import is_unindexed_list, named_fields, spells_number
from designer.targets.cosmos.values import ID, SOURCE_ID
from designer.text import quoted

# Values this long are left out of the index unless an operation searches them.
LARGE_VALUE_BYTES = 200
BY_HAND = "Added by hand"


class AddedIndex(NamedTuple):
    """An index from an override."""

    root: Node
    extra: ExtraIndex
    keys: tuple[IndexKey, ...]

    @property
    def obstacle(self) -> str | None:
        """Why it can be neither a composite index nor a unique key."""
        if len({key.path for key in self.keys}) < len(self.keys):
            return "it names a path twice"
        if (self.extra.unique or self.keys[1:]) and any(key.arrays for key in self.keys):
            return "it goes into an array"
        if not self.extra.unique and len(self.keys) > limits.COMPOSITE_PATHS:
            return f"a composite index has {limits.COMPOSITE_PATHS} paths at most"
        return None


def added(collection: Collection, documents: Documents) -> Iterator[AddedIndex]:
    """But for those that name no stored field, which get a finding on every target."""
    for root in collection.roots:
        for extra in documents.catalog.override(root.entity).ordered_indexes:
            keys = [locate_stored(documents, root, text) for text in extra.fields]
            if all(keys):
                yield AddedIndex(root, extra, tuple(filter(None, keys)))


def computed_properties(
    collection: Collection, needs: list[Need], documents: Documents
) -> dict[Computed, Index]:
    """One for each searched number that is stored as a string, the busiest first."""
    searches: defaultdict[Path, list[Need]] = defaultdict(list)
    for need in (option for one in needs for option in one.options or [one]):
        root = documents.document(need.store)
        for keys, ordered in ((need.equal + need.among, False), (need.sort + need.range, True)):
            for key in keys:
                if not key.arrays and spells_number(
                    documents.graph, root, key.path, ordered=ordered
                ):
                    searches[key.path].append(need)
    taken = {slot.name for root in collection.roots for slot in root.slots} if searches else set()
    found = {}
    for path in sorted(searches, key=lambda path: -sum(need.per_second for need in searches[path])):
        name = unused(_computed_name(path), taken)
        reason = f"Computed: {quoted('.'.join(path))} as a number"
        operations = dict.fromkeys(filter(None, (need.operation for need in searches[path])))
        found[Computed(name, path)] = Index((IndexKey((name,)),), reason, tuple(operations))
    return found


def _computed_name(path: Path) -> str:
    """It follows from the path, since Cosmos DB indexes nothing anew when a formula changes."""
    name = "__".join(path)
    plain = re.sub("[^A-Za-z0-9_]", "", name)
    return f"cp_{name}" if plain == name else f"cp_{plain}_{crc32(name.encode()):08x}"


def path_in(collection: Collection, path: Path) -> Path:
    """An item of a secondary index has an id of its own, beside that of its source."""
    return (SOURCE_ID,) if collection.source and path == ID else path


def indexed_as(
    documents: Documents, collection: Collection, root: Node, key: IndexKey, *, ordered: bool = True
) -> IndexKey | None:
    """The key itself or its computed property; None if it needs one that the container lacks."""
    if not spells_number(documents.graph, root, key.path, ordered=ordered):
        return key._replace(path=path_in(collection, key.path))
    names = (one.name for one in collection.computed if one.source == key.path)
    return next((key._replace(path=(name,)) for name in names), None)


def composites(collection: Collection, needs: list[Need], documents: Documents) -> list[Index]:
    """Equality paths, then the sort or one range. A query must order by the same paths."""
    found: dict[tuple[IndexKey, ...], dict[str, None]] = {}
    for need in needs:
        for keys in _wanted(collection, need, documents):
            if 1 < len(keys) <= limits.COMPOSITE_PATHS and need.operation:
                reverse = tuple(key._replace(descending=not key.descending) for key in keys)
                found.setdefault(reverse if reverse in found else keys, {})[need.operation] = None
    by_hand = (
        one.keys
        for one in added(collection, documents)
        if one.keys[1:] and not one.extra.unique and not one.obstacle and one.keys not in found
    )
    indexes = [Index(keys, "", tuple(operations)) for keys, operations in found.items()]
    return indexes + [Index(keys, BY_HAND, by_hand=True) for keys in dict.fromkeys(by_hand)]


def _wanted(
    collection: Collection, need: Need, documents: Documents
) -> Iterator[tuple[IndexKey, ...]]:
    tail = (
        need.sort
        or tuple(key for key in need.range if not (key.arrays or key in need.negative))[:1]
    )
    # Cosmos DB refuses an index that names a path twice, even in two directions.
    last: dict[Path, IndexKey] = {}
    for key in tail:
        last.setdefault(key.path, key)
    root = documents.document(need.store)
    back = [indexed_as(documents, collection, root, key) for key in last.values()]
    if not back or not all(back):
        return
    front = (
        indexed_as(documents, collection, root, key, ordered=False)
        for key in need.equal
        if not key.arrays and key.path not in collection.key and key.path not in last
    )
    yield tuple(filter(None, back))
    yield tuple(filter(None, (*front, *back)))


def tuples(needs: list[Need], documents: Documents) -> list[Index]:
    """One for each search that tests several properties of the same element of an array."""
    found: dict[frozenset[IndexKey], Index] = {}
    for need in (option for one in needs for option in one.options or [one]):
        root, exact = documents.document(need.store), need.equal + need.among
        members: defaultdict[Path, dict[IndexKey, None]] = defaultdict(dict)
        for key in (*exact, *(key for key in need.range if key not in need.negative)):
            # A tuple's path has one array, and an index cannot order numbers that are text.
            is_member = len(key.arrays) == 1 and key.arrays[0] < len(key.path)
            is_text = spells_number(documents.graph, root, key.path, ordered=key not in exact)
            if is_member and not is_text and not re.search("[,{}]", "".join(key.path)):
                members[key.path[: key.arrays[0]]][key] = None
        for keys in (tuple(keys) for keys in members.values() if len(keys) > 1):
            index = found.setdefault(frozenset(keys), Index(keys, "Tests one element (a tuple)"))
            served = dict.fromkeys(filter(None, (*index.operations, need.operation)))
            found[frozenset(keys)] = replace(index, operations=tuple(served))
    return list(found.values())


def is_tuple(index: Index) -> bool:
    """No composite index or unique key here goes into an array."""
    return len(index.keys) > 1 and all(key.arrays for key in index.keys)


def excluded(collection: Collection, documents: Documents) -> tuple[IndexKey, ...]:
    """Every path is indexed, so that new queries work, but for bulk that nothing searches."""
    bulk = {
        key_of((*above, slot)): None
        for store, root in zip(collection.stores, collection.roots, strict=True)
        for above, node in root.walk()
        if all(outer.role is not Role.SUBSET for outer in above)
        for slot in node.slots
        if _is_bulky(slot) or is_unindexed_list(documents, store, node, slot)
    }
    searched = set(_searched(collection, documents)) if bulk else set()
    unsought = [key for key in bulk if all(path[: len(key.path)] != key.path for path in searched)]
    vectors = dict.fromkeys(vector_keys(collection, documents.graph))
    return tuple(
        key._replace(arrays=tuple(depth for depth in key.arrays if depth < len(key.path)))
        for key in {key.path: key for key in (*vectors, *unsought)}.values()
    )[: limits.EXCLUDED_PATHS - 1]  # the policy also names _etag


def _is_bulky(slot: Slot) -> bool:
    is_text = slot.field is not None and slot.field.type in ("string", "binary") and not slot.many
    is_long_text = is_text and slot.size.typical > LARGE_VALUE_BYTES
    return slot.role is Role.SUBSET or is_long_text


def _searched(collection: Collection, documents: Documents) -> Iterator[Path]:
    """All that a function may search. That is more than the priced steps do.

    The change feed's handler, for one, refreshes copies that no operation makes stale.
    """
    yield from collection.key
    yield from (key.path for one in added(collection, documents) for key in one.keys)
    yield from (
        key.path for index in collection.indexes if index.kind != "text" for key in index.keys
    )
    for root in collection.roots:
        for above, node in root.walk():
            in_subset = any(outer.role is Role.SUBSET for outer in above)
            named = named_fields(documents, node.entity) if node.kind == "entity" else set()
            copied = {s.hop for s in node.slots if s.role is Role.COPY and not s.snapshot}
            for slot in node.slots:
                if in_subset:
                    is_searched = slot.role is Role.REFERENCE and slot.hop in copied
                else:
                    is_id = slot.role in (Role.ID, Role.REFERENCE, Role.TYPE)
                    is_searched = is_id or (slot.role is Role.FIELD and slot.source in named)
                if is_searched:
                    yield key_of((*above, slot)).path
