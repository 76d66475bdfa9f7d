"""The indexes of Azure Cosmos DB for MongoDB (RU), where a sort fails without its very own."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from designer.design.fields import Field
from designer.design.values import NUMBER_TYPES, Path
from designer.layout.documents import Documents
from designer.layout.lookups import Need
from designer.layout.model import Collection, Index, IndexKey
from designer.layout.slots import Role
from designer.targets.mongodb import indexes

DEEPEST_INDEX = 6
MOST_COMPOUND_KEYS = 8
LAST_WRITE = IndexKey(("_ts",))


def indexed(collection: Collection, needs: list[Need], documents: Documents) -> Collection:
    collection = indexes.indexed(collection, needs, documents, may_narrow=False)
    # Only a unique index may be partial, so one kind of document cannot expire alone.
    wanted = [
        index if index.unique else replace(index, only_type=None, where=())
        for index in collection.indexes
    ]
    can_expire = not why_nothing_expires(collection, documents)
    if not can_expire:
        wanted = [replace(index, expire_seconds=None) for index in wanted]
    usable: dict[tuple[object, object], Index] = {
        (index.keys, index.only_type): index for each in wanted for index in _substitutes(each)
    }
    usable |= {
        (index.keys, (index.only_type, index.where) if index.where else index.only_type): index
        for index in wanted
        if _is_kept(index)
    }
    for index in _for_sorts(collection, needs):
        if not can_sort(list(usable.values()), [(k.path, k.descending) for k in index.keys]):
            usable[index.keys, "sort"] = index
    ttl = documents.catalog.override(collection.roots[0].entity).ttl
    if ttl and not ttl.field and can_expire:
        reason = "Expires documents after their last write"
        usable[(LAST_WRITE,), None] = Index((LAST_WRITE,), reason, expire_seconds=ttl.seconds)
    return replace(collection, indexes=tuple(usable.values()))


def why_nothing_expires(collection: Collection, documents: Documents) -> tuple[str, str] | None:
    """What keeps any time to live off the collection, and what to do."""
    if len({documents.catalog.override(root.entity).ttl for root in collection.roots}) > 1:
        return (
            f"Here a time to live would delete every kind of document in {collection.name}",
            "Give it a collection of its own.",
        )
    fields = (s.field for root in collection.roots for s in root.slots if s.name == "ttl")
    if any(map(_may_be_number, fields)):
        return (
            "Here a number in the field “ttl” would override the time to live",
            "Rename that field.",
        )
    return None


def _may_be_number(field: Field | None) -> bool:
    return field is not None and not {"any", *NUMBER_TYPES - {"decimal"}}.isdisjoint(field.types)


def can_build(keys: Sequence[IndexKey], *, unique: bool = False) -> bool:
    if any(len(key.path) > DEEPEST_INDEX or not indexes.is_indexable(key) for key in keys):
        return False
    takes_arrays = len(keys) == 1 and not unique
    return len(keys) <= MOST_COMPOUND_KEYS and (takes_arrays or not any(k.arrays for k in keys))


def _is_nested(index: Index) -> bool:
    """Such an index needs a capability of the account's."""
    return (index.unique or len(index.keys) > 1) and any(len(key.path) > 1 for key in index.keys)


def _is_kept(index: Index) -> bool:
    is_needed = index.unique or index.by_hand or not _is_nested(index)
    return is_needed and can_build(index.keys, unique=index.unique)


def _substitutes(index: Index) -> Iterator[Index]:
    """A compound index serves only sorts, so each of its fields gets an index for searches."""
    if len(index.keys) > 1 or not _is_kept(index):
        for key in index.keys:
            if can_build([key]) and key.path != indexes.ID.path:
                yield Index((key._replace(descending=False),), "Serves searches", index.operations)


def _for_sorts(collection: Collection, needs: list[Need]) -> Iterator[Index]:
    first = collection.roots[0].with_role(Role.BUCKET_FIRST)
    for need in needs:
        if need.sort and need.operation and not need.is_filter and can_build(need.sort):
            yield Index(need.sort, "Serves a sort", (need.operation,))
            if first and not need.sort[0].descending:
                yield Index((IndexKey((first.name,)),), "Serves a sort", (need.operation,))


def can_sort(built: Sequence[Index], order: Sequence[tuple[Path, bool]]) -> bool:
    """Whether an index has exactly these paths, in their directions or all the opposite ones."""
    opposite = [(path, not descending) for path, descending in order]
    whole = (i.keys for i in built if not i.is_partial and not i.search)
    return any(
        [(key.path, key.descending) for key in keys] in (list(order), opposite)
        for keys in ((indexes.ID,), *whole)
    )


def capabilities(collection: Collection) -> list[str]:
    """What must be switched on in the Azure account for the collection's indexes to be built."""
    needed = {
        "EnablePartialUniqueIndex": any(index.is_partial for index in collection.indexes),
        "EnableTtlOnCustomPath": any(
            index.expire_seconds and index.keys != (LAST_WRITE,) for index in collection.indexes
        ),
        "EnableUniqueCompoundNestedDocs": any(map(_is_nested, collection.indexes)),
    }
    return [name for name, is_needed in needed.items() if is_needed]
