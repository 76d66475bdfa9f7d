"""Finds which fields hold the ids of other documents, by matching their values."""

import re
from dataclasses import dataclass
from itertools import islice
from typing import Any

from designer.design.values import KEY_TYPES
from designer.importers.documents.collection import CollectionProfile
from designer.importers.documents.fields import kinds
from designer.importers.documents.profile import PathProfile
from designer.importers.names import role, singular, singular_words
from designer.text import words

_COMPARED = 1_000
_SLIPS = 25  # a key that no index guards may repeat once in so many values
_NATURAL_KEYS = frozenset({"id", "uuid", "key", "code", "sku", "isbn", "slug", "number", "no"})
_WORLDWIDE_KEYS = ("sku", "isbn")
_SELF = (["parent"], ["manager"], ["reports", "to"])
# Long enough, and mixed enough, that two alike are no coincidence.
_OPAQUE = re.compile(r"(?=.*\d)(?=.*[A-Za-z])[\w-]{16,}")


@dataclass(frozen=True, eq=False)
class ReferenceTarget:
    """A field whose values tell a collection's documents apart."""

    collection: CollectionProfile
    key: str
    node: PathProfile

    def holds(self, value: Any) -> bool:
        return value in self.node.values or (
            self.key == "_id" and value in self.collection.more_ids
        )

    @property
    def known_share(self) -> float:
        """How many of its values `holds` knows."""
        if self.key == "_id" and self.collection.more_ids:
            return 1.0
        return len(self.node.values) / (self.collection.total or self.node.count)


def is_identifying(node: PathProfile | None, holders: int, slips: int = 0) -> bool:
    """Always there, of one plain type, and seen again at most `slips` times."""
    if node is None or node.count != holders or node.types["null"]:
        return False
    types = kinds(node)
    is_plain = len(types) == 1 and types[0] in KEY_TYPES and bool(node.values)
    return is_plain and node.values.total() - len(node.values) <= slips


def repeated(node: PathProfile) -> int:
    """How many of its values were seen more than once."""
    return sum(times > 1 for times in node.values.values())


def targets(collection: CollectionProfile) -> list[ReferenceTarget]:
    """The likeliest first."""
    root = collection.root
    found = [
        ReferenceTarget(collection, name, node)
        for name, node in root.members.items()
        if not _NATURAL_KEYS.isdisjoint(words(name)[-1:])
        and is_identifying(node, root.count, 0 if name == "_id" else len(node.values) // _SLIPS)
        and (
            len(words(name)) == 1
            or words(name)[:-1] == singular_words(collection.name)[-len(words(name)) + 1 :]
        )
    ]
    return sorted(found, key=lambda target: (target.key != "_id", target.key != "id"))


def compared_values(node: PathProfile) -> list[Any]:
    return list(islice(node.values, _COMPARED))


def could_refer(
    name: str, node: PathProfile, holder: CollectionProfile, target: ReferenceTarget
) -> bool:
    """Small numbers and short codes match by chance, so for them the name must agree too."""
    if not node.values or node is target.node:
        return False
    if name == target.key and _has_its_own(name, node, holder):
        return False
    return _is_opaque(node) or _is_named_after(name, holder, target)


def _has_its_own(name: str, node: PathProfile, holder: CollectionProfile) -> bool:
    """Invoices and payments each have a `number` or a `code`, and these overlap by chance."""
    if len(words(name)) > 1 or _is_opaque(node) or words(name)[0] in _WORLDWIDE_KEYS:
        return False
    is_own_key = node is holder.root.members.get(name) and is_identifying(node, holder.count)
    return is_own_key or kinds(node) != ["string"]


def best_target(
    name: str,
    node: PathProfile,
    holder: CollectionProfile,
    known: list[ReferenceTarget],
    entity: str,
) -> ReferenceTarget | None:
    """`entity` holds the field: the collection's own, or one embedded in it."""
    values = compared_values(node)
    needed = 0.0 if _is_opaque(node) else 0.6
    scores = {}
    for target in known:
        if could_refer(name, node, holder, target):
            share = sum(map(target.holds, values)) / len(values)
            if share > needed * target.known_share:
                scores[target] = (
                    target.collection.database == holder.database,
                    share,
                    _is_named_after(name, holder, target),
                    _likeness(f"{holder.name}_{entity}_{name}", target.collection.name),
                )
    return max(scores, key=scores.__getitem__, default=None)


def _likeness(ours: str, theirs: str) -> tuple[int, int]:
    """An order's `status_id` is nearer to "order_statuses" than to "invoice_statuses"."""
    known, wanted = ({singular(word) for word in words(name)} for name in (ours, theirs))
    return -len(wanted - known), len(wanted & known)


def _is_opaque(node: PathProfile) -> bool:
    return all(isinstance(v, str) and _OPAQUE.fullmatch(v) for v in islice(node.values, 3)) or (
        kinds(node) in (["objectId"], ["uuid"])
    )


def _is_named_after(name: str, holder: CollectionProfile, target: ReferenceTarget) -> bool:
    stem = singular_words("_".join(role(name)))
    if words(target.key) != ["id"] and singular_words(name)[-1:] == words(target.key)[-1:]:
        stem = singular_words(name)[:-1]
        if not stem and words(name) != ["id"]:
            return holder is not target.collection  # "sku" here and "sku" there
    if holder is target.collection and (stem in _SELF or stem[:1] == ["parent"]):
        return True
    nouns = (target.collection.name, *target.collection.variants)
    return bool(stem) and any(stem[-1:] == singular_words(noun)[-1:] for noun in nouns)
