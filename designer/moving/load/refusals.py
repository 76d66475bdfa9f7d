"""Finds the documents that the database would refuse for their ids, keys or unique indexes.

The design's own rules hold for records, and the staging has checked them. These hold for documents.
"""

import operator
import pickle
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import product
from typing import Any

from bson import Decimal128

from designer.design.values import Path
from designer.layout.model import Collection, Index
from designer.layout.slots import Node
from designer.layout.target import Target
from designer.records.data import ABSENT
from designer.records.equality import key_text
from designer.records.ordering import sort_key
from designer.records.reading import stored_at
from designer.records.staging.tables import scratch_database
from designer.targets.mongodb.exports.definitions import partial_filter
from designer.targets.mongodb.values import bson_bytes
from designer.text import listed, quoted

# A kind of document, what the document shows, and why it cannot be stored.
Refusal = tuple[Node, Any, str]
# Each document of that kind, after what it shows.
Documents = Callable[[Node], Iterator[tuple[Any, dict[str, Any]]]]

_COMPARISONS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}
# By the byte that stands for the type in BSON.
_ALIASES = {
    1: {"double", "number"}, 2: {"string"}, 3: {"object"}, 4: {"array"}, 5: {"binData"},
    7: {"objectId"}, 8: {"bool"}, 9: {"date"}, 10: {"null"}, 11: {"regex"}, 16: {"int", "number"},
    17: {"timestamp"}, 18: {"long", "number"}, 19: {"decimal", "number"},
}  # fmt: skip
# What an index has for an empty array, which is not null.
_NO_ITEMS = ()


def refusals(target: Target, collection: Collection, documents: Documents) -> Iterator[Refusal]:
    limits = dict.fromkeys(collection.key, target.key_bytes) | {(target.id_field,): target.id_bytes}
    if stated := {path: most for path, most in limits.items() if most}:
        for root in collection.roots:
            for subject, document in documents(_with_only(root, list(stated))):
                if reason := _unfit_key(target, document, stated):
                    yield root, subject, reason
    for index in collection.indexes:
        is_of_items = any(len(key.path) in key.arrays for key in index.keys)
        if index.unique and (index.by_hand or is_of_items):
            yield from _repeats(target, collection, index, documents)


def _with_only(root: Node, paths: Sequence[Path]) -> Node:
    """To spare the work of building the rest."""
    names = {path[0] for path in paths}
    slots = tuple(slot for slot in root.slots if slot.name in names)
    return replace(root, slots=slots) if root.kind == "entity" else root


def _unfit_key(target: Target, document: dict[str, Any], limits: dict[Path, int]) -> str | None:
    if document[target.id_field] == "":
        return f"its id would be empty, which {target.label} does not allow"
    for path, most in limits.items():
        if isinstance(value := stored_at(document, path), str) and len(value.encode()) > most:
            name = quoted(".".join(path))
            return f"its {name} would be longer than the {most:,} bytes that {target.label} allows"
    return None


def _repeats(
    target: Target, collection: Collection, index: Index, documents: Documents
) -> Iterator[Refusal]:
    paths = [key.path for key in index.keys]
    tests = [
        (tuple(path.split(".")), op, operand)
        for path, test in partial_filter(collection, index).items()
        for op, operand in (test if isinstance(test, dict) else {"$eq": test}).items()
    ]
    needed = [*paths, *collection.key, *(path for path, _, _ in tests)]

    def keys_of(document: dict[str, Any]) -> Iterator[str]:
        for entry in _entries(document, paths):
            values = [None if value is ABSENT else value for value in entry]
            # A partitioned database takes two nulls for the same only within a partition.
            if target.partitioned and None in values:
                values += [stored_at(document, path) for path in collection.key]
            yield key_text(values)

    rows = (
        (key, pickle.dumps((number, subject)))
        for number, root in enumerate(collection.roots)
        for subject, document in documents(_with_only(root, needed))
        if all(_passes(document, *test) for test in tests)
        for key in set(keys_of(document))
    )
    names = listed(quoted(".".join(path)) for path in paths)
    reason = f"has the same {names} as another, in a unique index{index.where_text}"
    with closing(scratch_database()) as database:
        database.execute("CREATE TABLE entries (key, owner)")
        database.executemany("INSERT INTO entries VALUES (?, ?)", rows)
        twice = "SELECT key FROM entries GROUP BY 1 HAVING count(*) > 1"
        for (owner,) in database.execute(f"SELECT owner FROM entries WHERE key IN ({twice})"):
            number, subject = pickle.loads(owner)
            yield collection.roots[number], subject, reason


def _entries(value: Any, paths: Sequence[Path]) -> list[tuple[Any, ...]]:
    """The values at those paths, once for each item of an array on the way."""
    if isinstance(value, list):
        return [entry for item in value or [_NO_ITEMS] for entry in _entries(item, paths)]
    groups: defaultdict[Path, list[Path]] = defaultdict(list)
    for path in paths:
        groups[path[:1]].append(path[1:])
    members = value if isinstance(value, dict) else {}
    parts = (
        _entries(members.get(first[0], ABSENT), rests) if first else [(value,)]
        for first, rests in groups.items()
    )
    return [sum(entry, ()) for entry in product(*parts)]


def _passes(document: dict[str, Any], path: Path, op: str, operand: Any) -> bool:
    """One test of a partial index's filter."""
    values = [value for (value,) in _entries(document, [path])]
    present = [value for value in values if value is not ABSENT]
    operands = operand if isinstance(operand, list) else [operand]
    if op == "$exists":
        return bool(present)
    if op == "$type":
        held = [*present, whole] if (whole := stored_at(document, path)) is not None else present
        types = (_ALIASES.get(bson_bytes({"": value})[4], set()) for value in held)
        return any(not aliases.isdisjoint(operands) for aliases in types)
    if op in _COMPARISONS:
        bound = _order(operand)
        comparable = (one for one in map(_order, present) if one[0] == bound[0])
        return any(_COMPARISONS[op](one, bound) for one in comparable)
    wanted = set(map(key_text, operands))
    return any(key_text(None if value is ABSENT else value) in wanted for value in values)


def _order(value: Any) -> tuple[Any, ...]:
    """It starts with the kind of value. NaN is of none, as it is neither above nor below any."""
    value = value.to_decimal() if isinstance(value, Decimal128) else value
    return sort_key(value if value == value else None)
