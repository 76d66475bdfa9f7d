"""Puts a logical data set into the documents of a layout, a batch and a slot at a time."""

from collections.abc import Callable, Iterator, Sequence
from itertools import accumulate, chain, groupby, islice, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

from designer.design.fields import UNTYPED
from designer.design.graph import Hop
from designer.design.operations import Ordering
from designer.layout.keys import synthetic_value
from designer.layout.model import Collection, Layout
from designer.layout.slots import Node, Role, Slot
from designer.records.data import ABSENT, Data, Pair, pairs_across
from designer.records.forms import DriverValues, Form, Text
from designer.records.ids import derived_id

_BATCH_BYTES = 1_000_000
_BATCH_ROWS = 1_000
_BATCH_CHILDREN = 100_000
_NOT_PLAIN = frozenset({dict, list, type(ABSENT)})


class Batch(NamedTuple):
    """Records to show. If they were reached across `hop`, `sources` has where each came from."""

    rows: Sequence[int]
    hop: Hop | None = None
    sources: Sequence[int] = ()

    def pairs(self) -> list[Pair]:
        assert self.hop is not None
        return pairs_across(self.hop, self.sources, self.rows)


class Bucket(NamedTuple):
    """`number` counts from 0 for each parent."""

    parent: int
    number: int
    rows: list[int]


def _regrouped(values: list[Any], groups: Sequence[Sequence[int]]) -> list[list[Any]]:
    return [values[a:b] for a, b in pairwise(accumulate(map(len, groups), initial=0))]


def _in_lists(items: Iterator[Any], size: int) -> Iterator[list[Any]]:
    while some := list(islice(items, size)):
        yield some


def _capacity(root: Node) -> int:
    """How many records a bucket holds; 1 for any other document."""
    items = root.with_role(Role.BUCKET)
    return (items and items.most) or 1


class Arranger:
    def __init__(self, layout: Layout, data: Data, form: Form) -> None:
        self.layout, self.data, self.form = layout, data, form
        self.graph, self.target = layout.graph, layout.target

    def documents(self, collection: Collection) -> Iterator[Any]:
        for root in collection.roots:
            for batch in self.batches(root):
                yield from self.top_level(root, batch)

    def down(self, root: Node) -> Hop:
        """From the parent of a bucket or a pair to the children."""
        hop = next(slot.hop for slot in root.slots if slot.hop is not None)
        return self.graph.hop(hop.name, "children")

    def subjects(self, root: Node) -> Iterator[Any]:
        """For each document of that kind, what it shows: a row, a `Pair` or a `Bucket`."""
        if root.kind == "entity":
            return self.data.each_row(root.entity)
        if root.kind == "link":
            return self.data.pairs(self.down(root))
        return self._each_bucket(root)

    def _each_bucket(self, root: Node) -> Iterator[Bucket]:
        first, size = root.with_role(Role.BUCKET_FIRST), _capacity(root)
        order = [Ordering(field=first.source)] if first else []
        for parent, pairs in groupby(self.data.pairs(self.down(root), order), itemgetter(0)):
            for number, rows in enumerate(_in_lists(map(itemgetter(1), pairs), size)):
                yield Bucket(parent, number, rows)

    def batches(self, root: Node) -> Iterator[list[Any]]:
        fitting = _BATCH_BYTES / self.data.weight(root), _BATCH_CHILDREN / _capacity(root)
        return _in_lists(self.subjects(root), max(1, int(min(_BATCH_ROWS, *fitting))))

    def top_level(self, root: Node, subjects: Sequence[Any]) -> list[Any]:
        if root.kind == "entity":
            return self._objects(root, Batch(subjects))
        if root.kind == "link":
            return self._pairs(root, self.down(root), subjects)
        return self._buckets(root, self.down(root), subjects)

    def _objects(self, node: Node, batch: Batch) -> list[Any]:
        if not batch.rows:
            return []
        related: dict[Hop, list[Sequence[int]]] = {}
        columns = [[self.form.missing] * len(batch.rows)] if not node.slots else []
        for slot in node.slots:
            if slot.hop is None:
                columns.append(self._own(node, slot, batch))
            elif slot.role in (Role.COUNT, Role.SUM):
                columns.append(self._totals(slot, slot.hop, batch.rows))
            else:
                groups = self._groups(slot, slot.hop, batch.rows, related)
                columns.append(self._across(slot, slot.hop, batch.rows, groups))
        return self.form.objects(columns)

    def _groups(
        self, slot: Slot, hop: Hop, rows: Sequence[int], known: dict[Hop, list[Sequence[int]]]
    ) -> list[Sequence[int]]:
        if slot.role is Role.SUBSET:
            return self.data.first(hop, rows, slot.order, slot.most)
        if slot.role is Role.ANCESTOR_ID:
            return self._ancestors(slot.way, rows)
        if hop not in known:
            known[hop] = self.data.related(hop, rows)
        return known[hop]

    def _totals(self, slot: Slot, hop: Hop, rows: Sequence[int]) -> list[Any]:
        if slot.role is Role.COUNT:
            return self._members(slot, self.data.counts(hop, rows))
        return self._members(slot, self.data.sums(hop, slot.field or UNTYPED, rows))

    def _converter(self, slot: Slot) -> Callable[[Any], Any]:
        """From a logical value of the slot to its member."""
        field, shapes, missing = slot.field or UNTYPED, self.graph.shapes, self.form.missing
        stored, value, member = self.target.stored, self.form.value, self.form.member(slot.name)
        return lambda one: missing if one is ABSENT else member(value(stored(one, field, shapes)))

    def _members(self, slot: Slot, values: Sequence[Any]) -> list[Any]:
        kinds = set(map(type, values))
        if type(ABSENT) in kinds:
            return list(map(self._converter(slot), values))
        return list(map(self.form.member(slot.name), self._values(slot, values, kinds)))

    def _values(self, slot: Slot, logical: Sequence[Any], kinds: set[type]) -> list[Any]:
        field, shapes = slot.field or UNTYPED, self.graph.shapes
        if field.shape is None and kinds.isdisjoint(_NOT_PLAIN):
            return self.form.scalars(self.target, logical, kinds, field)
        return [self.form.value(self.target.stored(one, field, shapes)) for one in logical]

    def _ids(self, slot: Slot, entity: str, rows: Sequence[int]) -> list[Any]:
        """Values, not yet members."""
        return self._id_values(slot, self.data.identities(entity, rows))

    def _id_values(self, slot: Slot, identities: Sequence[Any]) -> list[Any]:
        if slot.as_text:
            identities = self._id_texts(slot, identities)
        return self._values(slot, identities, set(map(type, identities)))

    def _id_texts(self, slot: Slot, identities: Sequence[Any]) -> list[str]:
        return list(map(slot.value.__add__, map(self.target.id_text, identities)))

    def _stored_ids(self, slot: Slot, entity: str, rows: Sequence[int]) -> list[Any]:
        identities, field = self.data.identities(entity, rows), slot.field or UNTYPED
        if slot.as_text:
            return self._id_texts(slot, identities)
        return [self.target.stored(one, field, self.graph.shapes) for one in identities]

    def _ancestors(self, way: Sequence[Hop], rows: Sequence[int]) -> list[Sequence[int]]:
        """For each record, the one at the end of those hops to parents, if it has one."""
        groups: list[Sequence[int]] = [(row,) for row in rows]
        for up in way:
            parents = iter(self.data.related(up, list(chain.from_iterable(groups))))
            groups = [next(parents) if group else () for group in groups]
        return groups

    def _key_part(self, slot: Slot, entity: str, rows: Sequence[int]) -> list[Any]:
        """The stored values that a synthetic key is made from; None where there is none."""
        if slot.role is Role.ID:
            return self._stored_ids(slot, entity, rows)
        if slot.hop is None:
            values, field = (
                self.data.values(entity, (slot.source, None), rows),
                slot.field or UNTYPED,
            )
            return [None if v is ABSENT else self.target.stored_scalar(v, field) for v in values]
        way = slot.way or (slot.hop,)
        groups = self._ancestors(way, rows)
        ids = iter(self._stored_ids(slot, way[-1].other, list(chain.from_iterable(groups))))
        return [next(ids) if group else None for group in groups]

    def _own(self, node: Node, slot: Slot, batch: Batch) -> list[Any]:
        if slot.role is Role.ID:
            return list(map(self.form.member(slot.name), self._ids(slot, node.entity, batch.rows)))
        if slot.role is Role.TYPE:
            return self._members(slot, [slot.value]) * len(batch.rows)
        if slot.role is Role.EXPIRY:
            return self._members(slot, [int(slot.value)]) * len(batch.rows)
        if slot.role is Role.SYNTHETIC_KEY:
            bases, sources = (self._key_part(part, node.entity, batch.rows) for part in slot.parts)
            pairs = zip(bases, sources, strict=True)
            return self._members(slot, [synthetic_value(*two, slot.most or 1) for two in pairs])
        if slot.role is Role.LINK_FIELD:
            return self._link_fields(slot, batch)
        return self._copies(slot, node.entity, batch)

    def _copies(self, slot: Slot, entity: str, batch: Batch) -> list[Any]:
        """A snapshot is the value that its link keeps, if it keeps one."""
        if slot.snapshot and batch.hop:
            kept = self.data.snapshots(batch.hop, slot.source, batch.pairs())
            if kept:
                fresh = self.data.values(entity, (slot.source, None), batch.rows)
                return self._members(slot, [kept.get(n, one) for n, one in enumerate(fresh)])
        return self._fields(slot, entity, batch.rows)

    def _link_fields(self, slot: Slot, batch: Batch) -> list[Any]:
        relationship = batch.hop.name if batch.hop else ""
        return self._members(slot, self.data.link_values(relationship, slot.source, batch.pairs()))

    def _fields(self, slot: Slot, entity: str, rows: Sequence[int]) -> list[Any]:
        key, variants = (slot.source, slot.variant), self.graph.entities[entity].variants
        shown = None
        if slot.variant is not None and variants is not None:
            cases = self.data.values(entity, (variants.discriminator, None), rows)
            shown = [case == slot.variant for case in cases]
            rows = [row for row, has in zip(rows, shown, strict=True) if has]
        members = None
        if self.form.reusable:
            name = (self.target.name, slot.name)
            members = self.data.converted(entity, key, rows, self._converter(slot), name)
        if members is None:
            members = self._members(slot, self.data.values(entity, key, rows))
        return members if shown is None else self._where(shown, members)

    def _where(self, shown: Sequence[object], members: list[Any]) -> list[Any]:
        """The members in the places that are true, with nothing in the others."""
        if len(members) == len(shown):
            return members
        pending, missing = iter(members), self.form.missing
        return [next(pending) if has else missing for has in shown]

    def _across(
        self, slot: Slot, hop: Hop, rows: Sequence[int], groups: list[Sequence[int]]
    ) -> list[Any]:
        if slot.role is Role.ANCESTOR_ID:
            hop = slot.way[-1]
        batch = Batch(list(chain.from_iterable(groups)), hop)
        if hop.relationship.fields or self.layout.choices[hop.name].snapshots:
            sources = [row for row, group in zip(rows, groups, strict=True) for _ in group]
            batch = batch._replace(sources=sources)
        if slot.role is Role.COPY:
            return self._where(groups, self._copies(slot, hop.other, batch))
        if slot.role is Role.LINK_FIELD:
            return self._where(groups, self._link_fields(slot, batch))
        if slot.node is None:
            values = self._ids(slot, hop.other, batch.rows)
        else:
            values = self._objects(slot.node, batch)
        if slot.many:
            values = list(map(self.form.array, _regrouped(values, groups)))
        return self._where(groups, list(map(self.form.member(slot.name), values)))

    def _document_ids(self, slot: Slot, *parts: Sequence[Any]) -> list[Any]:
        if slot.parts:
            ends = zip(*map(self._id_texts, slot.parts, parts), strict=True)
            return self._members(slot, [slot.value + "|".join(two) for two in ends])
        field, _ = self.target.reference_type(())
        ids = [derived_id(field, row) for row in zip(*parts, strict=True)]
        return list(map(self.form.member(slot.name), self._id_values(slot, ids)))

    def _pairs(self, root: Node, down: Hop, pairs: Sequence[Pair]) -> list[Any]:
        parents, children = [parent for parent, _ in pairs], [child for _, child in pairs]
        ends = (
            self.data.identities(down.source, parents),
            self.data.identities(down.other, children),
        )
        columns = []
        for slot in root.slots:
            if slot.role is Role.DOCUMENT_ID:
                columns.append(self._document_ids(slot, *ends))
            elif slot.hop is None:
                columns.append(self._own(root, slot, Batch(children, down, parents)))
            else:
                ids = self._id_values(slot, ends[slot.hop is down])
                columns.append(list(map(self.form.member(slot.name), ids)))
        return self.form.objects(columns)

    def _buckets(self, root: Node, down: Hop, buckets: Sequence[Bucket]) -> list[Any]:
        parents = [bucket.parent for bucket in buckets]
        columns = []
        for slot in root.slots:
            if slot.role is Role.DOCUMENT_ID:
                identities = self.data.identities(down.source, parents)
                columns.append(self._document_ids(slot, identities, [b.number for b in buckets]))
            elif slot.role is Role.BUCKET_COUNT:
                columns.append(self._members(slot, [len(bucket.rows) for bucket in buckets]))
            elif slot.role in (Role.BUCKET_FIRST, Role.BUCKET_LAST):
                ends = [bucket.rows[-(slot.role is Role.BUCKET_LAST)] for bucket in buckets]
                times = self.data.values(down.other, (slot.source, None), ends)
                columns.append(self._members(slot, times))
            elif slot.hop is None:
                columns.append(self._own(root, slot, Batch(parents)))
            else:
                across: list[Sequence[int]] = [
                    bucket.rows if slot.role is Role.BUCKET else (bucket.parent,)
                    for bucket in buckets
                ]
                columns.append(self._across(slot, slot.hop, parents, across))
        return self.form.objects(columns)


def documents(layout: Layout, data: Data, collection: Collection) -> Iterator[dict[str, Any]]:
    """The collection's documents, as the database's driver takes them."""
    return Arranger(layout, data, DriverValues()).documents(collection)


def lines(layout: Layout, data: Data, collection: Collection) -> Iterator[str]:
    """The collection's documents as lines of JSON, without line ends."""
    return Arranger(layout, data, Text(layout.target)).documents(collection)


def arrange(layout: Layout, data: Data) -> dict[str, list[dict[str, Any]]]:
    return {c.name: list(documents(layout, data, c)) for c in layout.collections}
