"""The fewest indexes that serve the operations, each in equality-sort-range order."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace

from designer.design.values import Path
from designer.layout.documents import Documents, Store
from designer.layout.lookups import (
    Need,
    Uniqueness,
    field_at_key,
    locate,
    locate_stored,
    may_hold_array,
    spans_arrays,
    uniqueness,
)
from designer.layout.model import Collection, Index, IndexKey, IndexTest, type_value
from designer.layout.steps import Term
from designer.targets.mongodb import partial

MOST_KEYS = 32
# Bytes per entry and per key in it: Nestwise's assumption, before compression.
ENTRY_BYTES = 12
KEY_BYTES = 14
ID = IndexKey(("_id",))


@dataclass
class _Draft:
    """An index whose key order is still open within each of its `groups`.

    `served`: the searches, each with its paths. `share`: of the documents, those that it holds.
    """

    groups: list[list[IndexKey]]
    index: Index
    operations: dict[str, None] = field(default_factory=dict)
    served: list[tuple[Need, set[Path]]] = field(default_factory=list)
    share: float = 1

    @property
    def keys(self) -> tuple[IndexKey, ...]:
        return tuple(key for group in self.groups for key in group)


def is_indexable(key: IndexKey) -> bool:
    return not any(name.startswith("$") or "." in name for name in key.path)


def indexed(
    collection: Collection, needs: list[Need], documents: Documents, *, may_narrow: bool = True
) -> Collection:
    """`may_narrow`: an index may leave out the documents that none of its searches wants."""
    drafts = list(_declared(collection, documents))
    declared = len(drafts)
    shard_key: tuple[IndexKey, ...] = ()
    if collection.key and not collection.hashed and collection.key != (ID.path,):
        shard_key = tuple(IndexKey(path) for path in collection.key)
        first = collection.stores[0]
        needs = [Need(first, shard_key[:1], sort=shard_key[1:], reason="The shard key"), *needs]
    kinds = dict(zip(collection.stores, map(type_value, collection.roots), strict=True))
    needs = [option for need in needs for option in need.options or [need]]
    shaped = [_shape(collection, need, documents) for need in needs if not need.is_filter]
    popularity = Counter(key for equal, _, _, _ in shaped for key in equal)
    for equal, sort, ranges, need in sorted(shaped, key=lambda s: -len(s[0] + s[1] + s[2])):
        if ID in equal or (*equal, *(key._replace(descending=False) for key in sort + ranges)) in (
            (),
            (ID,),
        ):
            continue
        implied = set(partial.implied(need, documents))
        covering = (d for d in drafts if d.index.only_type in (None, kinds[need.store]))
        draft = next(
            (draft for draft in covering if _serves_part(draft, implied, equal, sort, ranges)), None
        )
        if draft is None:
            equal.sort(key=lambda key: -popularity[key])
            groups = [equal, *([key] for key in sort + ranges)]
            draft = _Draft([group for group in groups if group], Index((), need.reason))
            drafts.append(draft)
        draft.served.append((need, {key.path for key in equal + sort + ranges}))
        if need.operation is not None:
            draft.operations[need.operation] = None
    for draft in drafts[declared:] if may_narrow and not collection.time_series else ():
        _narrow(draft, drafts, documents)
    if shard_key and not any(_can_shard_by(draft, shard_key) for draft in drafts):
        drafts.insert(0, _Draft([[key] for key in shard_key], Index((), "The shard key")))
    indexes = tuple(_finished(draft, collection, documents) for draft in drafts)
    id_index = 0 if collection.time_series else collection.count * (ENTRY_BYTES + KEY_BYTES)
    return replace(collection, indexes=indexes, index_size=id_index + sum(i.size for i in indexes))


def _narrow(draft: _Draft, drafts: list[_Draft], documents: Documents) -> None:
    """Makes it partial if all its searches have some fixed condition."""
    where, draft.share = partial.shared([need for need, _ in draft.served], documents)
    draft.index = replace(draft.index, where=where)
    # A key with one value narrows nothing, but each search must still have a key to start from.
    settled = {test.path for test in where if test.op == "eq"}
    rest = tuple(key for key in draft.keys if key.path not in settled)
    is_usable = rest and all(rest[0].path in paths for _, paths in draft.served)
    if settled and is_usable and rest != (ID,) and all(other.keys != rest for other in drafts):
        draft.groups = [[key] for key in rest]


def _serves_part(draft: _Draft, implied: set[IndexTest], *parts: list[IndexKey]) -> bool:
    """MongoDB uses a partial index only for a search that implies its filter."""
    where, own = draft.index.where, {key.path for key in draft.keys}
    if not where:
        return _serves(draft, *parts)
    present = {IndexTest(key.path, "exists", "true") for key in parts[0]}
    settled = {test.path for test in where if test.op == "eq"} - own
    rest = [[key for key in keys if key.path not in settled] for keys in parts]
    return implied | present >= set(where) and any(rest) and _serves(draft, *rest)


def _can_shard_by(draft: _Draft, shard_key: tuple[IndexKey, ...]) -> bool:
    """MongoDB takes an index that starts with the key, has every document, and is not multikey."""
    is_partial = draft.index.is_partial
    is_multikey = any(key.arrays for key in draft.keys)
    return draft.keys[: len(shard_key)] == shard_key and not is_partial and not is_multikey


def fits(collection: Collection, key: IndexKey, documents: Documents) -> bool:
    """A time series refuses every measurement that has an array in an indexed field."""
    is_barred = collection.time_series and may_hold_array(collection, key, documents)
    fields = (field_at_key(documents, root, key) for root in collection.roots)
    # Each of its numbers would get an entry.
    is_vector = any(field and field.type == "vector" for field in fields)
    return is_indexable(key) and not is_barred and not is_vector


def _shape(
    collection: Collection, need: Need, documents: Documents
) -> tuple[list[IndexKey], list[IndexKey], list[IndexKey], Need]:
    """A need's keys, without those that one index cannot hold together."""
    arrays: list[Path] = []
    seen: set[Path] = set()

    def usable(keys: Iterable[IndexKey]) -> Iterator[IndexKey]:
        for key in keys:
            deepest = key.path[: key.arrays[-1]] if key.arrays else ()
            # Parallel arrays: an index may go into one array, and those inside it, only.
            nested = all(a[: len(deepest)] == deepest or deepest[: len(a)] == a for a in arrays)
            has_room = key.path not in seen and nested and len(seen) < MOST_KEYS
            if has_room and fits(collection, key, documents):
                arrays.append(deepest)
                seen.add(key.path)
                yield key

    equal = need.equal + need.among
    if len(collection.stores) > 1 and collection.type_field and not equal:
        equal = (IndexKey((collection.type_field,)),)
    return list(usable(equal)), list(usable(need.sort)), list(usable(need.range)), need


def _serves(
    draft: _Draft, equal: list[IndexKey], sort: list[IndexKey], ranges: list[IndexKey]
) -> bool:
    """Whether the draft can serve a need. If so, its key order is fixed as far as that takes."""
    index = draft.index
    wanted = {key.path for key in equal}
    if index.if_typed or not wanted.issuperset(index.if_present):
        return False
    groups = [list(group) for group in draft.groups]
    fixed: list[list[IndexKey]] = []
    for paths in (wanted, *({key.path} for key in sort + ranges)):
        remaining = set(paths)
        while remaining and groups:
            hits = [key for key in groups[0] if key.path in remaining]
            remaining -= {key.path for key in hits}
            rest = [key for key in groups.pop(0) if key not in hits]
            if not hits or (rest and remaining):
                return False
            fixed.append(hits)
            groups[:0] = [rest] if rest else []
        if remaining:
            # Past a whole unique key there is one document at most: nothing is left to narrow.
            return index.unique and wanted.issuperset(key.path for key in draft.keys)
    stored = [key for group in fixed for key in group][len(wanted) :]
    if (
        len({have.descending == want.descending for have, want in zip(stored, sort, strict=False)})
        > 1
    ):
        return False
    draft.groups = fixed + groups
    return True


def _declared(collection: Collection, documents: Documents) -> Iterator[_Draft]:
    """The indexes that exist whatever the workload. Rules on the same keys share one."""
    drafts: dict[object, _Draft] = {}
    for store, root in zip(collection.stores, collection.roots, strict=True):
        only = type_value(root) if len(collection.stores) > 1 else None
        unique = list(_unique(collection, store, documents))
        for index in (*unique, *_added(collection, store, documents)):
            # The order of a unique key is free, unless it must start with the shard key.
            free = index in unique and not collection.key
            # One kind's rule must not refuse, or delete, the other kinds in the collection.
            index = replace(index, only_type=only if index.unique or index.expire_seconds else None)
            label = index.keys, index.only_type, index.where
            if label in drafts:
                drafts[label].index = _joined(drafts[label].index, index)
            elif index.keys != (ID,) and all(fits(collection, k, documents) for k in index.keys):
                groups = [list(index.keys)] if free else [[key] for key in index.keys]
                drafts[label] = _Draft(groups, index)
    return iter(drafts.values())


def _joined(first: Index, second: Index) -> Index:
    main = second if second.unique and not first.unique else first
    return replace(main, expire_seconds=first.expire_seconds or second.expire_seconds)


def _shard_key_first(collection: Collection, keys: tuple[IndexKey, ...]) -> tuple[IndexKey, ...]:
    """In the shard key's own order, as MongoDB asks of a unique index."""
    front = tuple(map(IndexKey, collection.key))
    return (*front, *(key for key in keys if key.path not in collection.key))


def is_enforceable(collection: Collection, keys: tuple[IndexKey, ...] | None) -> bool:
    """A sharded collection enforces only keys that start with its shard key; a time series none."""
    if keys is None or collection.time_series or not all(map(is_indexable, keys)):
        return False
    if spans_arrays(keys):
        return False
    return set(collection.key) <= {key.path for key in keys}


def _unique(collection: Collection, store: Store, documents: Documents) -> Iterator[Index]:
    for rule in (*uniqueness(documents, store), *_in_one_bucket(collection, store, documents)):
        if rule.keys is None or not is_enforceable(collection, rule.keys):
            continue
        keys = _shard_key_first(collection, rule.keys)
        typed = {path for path, _ in rule.nullable}
        yield Index(
            keys,
            rule.reason,
            unique=True,
            if_present=tuple(key.path for key in keys if rule.optional and key.path not in typed),
            if_typed=rule.nullable,
        )


def _in_one_bucket(
    collection: Collection, store: Store, documents: Documents
) -> Iterator[Uniqueness]:
    """So that an insert which is tried again, after its answer was lost, is not stored twice."""
    root, demand = documents.document(store), documents.catalog.demand
    if root.kind != "bucket" or documents.catalog.target.has_fixed_unique_keys:
        return
    key = locate(documents, store, Term(root.entity))
    if key and demand.operations(root.entity, "insert"):
        # Optional, since a bucket is empty for a moment before it is dropped.
        keys = _shard_key_first(collection, (key,))
        yield Uniqueness(root.entity, key.path[-1:], keys, optional=True)


def _added(collection: Collection, store: Store, documents: Documents) -> Iterator[Index]:
    root = documents.document(store)
    override = documents.catalog.override(root.entity)
    if override.ttl and override.ttl.field and not collection.time_series:
        key = locate_stored(documents, root, override.ttl.field)
        if key and expires_by(documents, store, key):
            yield Index((key,), "Added to expire documents", expire_seconds=override.ttl.seconds)
    for extra in override.ordered_indexes:
        keys = [locate_stored(documents, root, text) for text in extra.fields]
        found = tuple(dict.fromkeys(filter(None, keys)))
        where = partial.stated(documents, root, extra.where)
        if all(keys) and not spans_arrays(found) and where is not None:
            index = Index(found, "Added by hand", where=where, by_hand=True)
            if extra.unique and is_enforceable(collection, found):
                yield replace(index, keys=_shard_key_first(collection, found), unique=True)
            # Joins the unique one, unless that had to take another order.
            yield index


def expires_by(documents: Documents, store: Store, key: IndexKey) -> bool:
    """Only a date outside any array: with several, the earliest would expire the whole document."""
    slot = next(slot for slot in documents.document(store).slots if slot.name == key.path[0])
    if slot.field is None or key.arrays:
        return False
    field = documents.graph.field_at(documents.document(store).entity, (slot.source, *key.path[1:]))
    return "date" in (field or slot.field).types


def _finished(draft: _Draft, collection: Collection, documents: Documents) -> Index:
    entries = 0.0
    for store, root in zip(collection.stores, collection.roots, strict=True):
        each = 1.0
        for slots, _ in root.walk():
            names = tuple(slot.name for slot in slots)
            if slots and any(key.path[: len(names)] == names for key in draft.keys):
                each *= max(slots[-1].average, 1)
        arrays = (
            s
            for s in root.slots
            if s.many and not s.node and any(k.path == (s.name,) for k in draft.keys)
        )
        stored = collection.buckets or documents.count(store)
        entries += stored * max([each, *(slot.average for slot in arrays)])
    size = draft.share * entries * (ENTRY_BYTES + KEY_BYTES * len(draft.keys))
    return replace(draft.index, keys=draft.keys, operations=tuple(draft.operations), size=size)
