"""Puts a logical data set into the documents of a layout, a batch and a slot at a time."""

from collections.abc import Callable, Iterator, Sequence
from decimal import Decimal, localcontext
from itertools import accumulate, chain, pairwise
from typing import Any, NamedTuple

from designer.design.fields import UNTYPED
from designer.design.graph import Hop
from designer.design.operations import Ordering
from designer.design.values import CONTAINER_TYPES
from designer.layout.keys import synthetic_value
from designer.layout.model import Collection, Layout
from designer.layout.slots import Node, Role, Slot
from designer.records.data import ABSENT, Data, Pair
from designer.records.forms import DriverValues, Form, Text
from designer.records.ids import derived_id
from designer.records.ordering import sort_key

_BATCH_BYTES = 1_000_000
_BATCH_ROWS = 1_000


class Batch(NamedTuple):
    """Records to show. If they were reached across `hop`, `sources` has where each came from."""

    rows: Sequence[int]
    hop: Hop | None = None
    sources: Sequence[int] = ()

    def pairs(self) -> list[Pair]:
        ends = (self.sources, self.rows)
        down = self.hop is not None and self.hop.toward == "children"
        return list(zip(*(ends if down else ends[::-1]), strict=True))


def _flattened(hop: Hop, sources: Sequence[int], groups: Sequence[Sequence[int]]) -> Batch:
    repeated: list[int] = []
    if hop.relationship.fields:
        repeated = [source for source, rows in zip(sources, groups, strict=True) for _ in rows]
    return Batch(list(chain.from_iterable(groups)), hop, repeated)


def _regrouped(values: list[Any], groups: Sequence[Sequence[int]]) -> list[list[Any]]:
    return [values[a:b] for a, b in pairwise(accumulate(map(len, groups), initial=0))]


def _sum(values: list[Any], slot: Slot) -> Any:
    zeros: dict[str, Any] = {"decimal": Decimal(0), "double": 0.0}
    zero = zeros.get((slot.field or UNTYPED).types[0], 0)
    with localcontext(prec=34):
        return sum((value for value in values if value is not ABSENT and value is not None), zero)


class Arranger:
    def __init__(self, layout: Layout, data: Data, form: Form) -> None:
        self.layout, self.data, self.form = layout, data, form
        self.graph, self.target = layout.graph, layout.target

    def documents(self, collection: Collection) -> Iterator[Any]:
        for root in collection.roots:
            for batch in self._batches(root):
                yield from self.top_level(root, batch)

    def top_entity(self, root: Node) -> str:
        """Whose rows lead to these documents: for buckets and pairs, the parent's."""
        return root.entity if root.kind == "entity" else self._down(root).source

    def _down(self, root: Node) -> Hop:
        hop = next(slot.hop for slot in root.slots if slot.hop is not None)
        return self.graph.hop(hop.name, "children")

    def _batches(self, root: Node) -> Iterator[Sequence[int]]:
        rows = self.data.rows(self.top_entity(root))
        size = max(1, min(_BATCH_ROWS, int(_BATCH_BYTES / self.data.weight(root))))
        return (rows[start : start + size] for start in range(0, len(rows), size))

    def top_level(self, root: Node, rows: Sequence[int]) -> list[Any]:
        if root.kind == "entity":
            return self._objects(root, Batch(rows))
        down = self._down(root)
        groups = self.data.related(down, rows)
        if root.kind == "link":
            return self._pairs(root, down, rows, groups)
        return self._buckets(root, down, rows, groups)

    def _objects(self, node: Node, batch: Batch) -> list[Any]:
        if not batch.rows:
            return []
        related: dict[Hop, list[Sequence[int]]] = {}
        columns = [[self.form.missing] * len(batch.rows)] if not node.slots else []
        for slot in node.slots:
            if slot.hop is None:
                columns.append(self._own(node, slot, batch))
                continue
            if slot.hop not in related:
                related[slot.hop] = self.data.related(slot.hop, batch.rows)
            columns.append(self._across(slot, slot.hop, batch.rows, related[slot.hop]))
        return self.form.objects(columns)

    def _converter(self, slot: Slot) -> Callable[[Any], Any]:
        """From a logical value of the slot to its member."""
        field, shapes, missing = slot.field or UNTYPED, self.graph.shapes, self.form.missing
        stored, value, member = self.target.stored, self.form.value, self.form.member(slot.name)
        return lambda one: missing if one is ABSENT else member(value(stored(one, field, shapes)))

    def _members(self, slot: Slot, values: Sequence[Any]) -> list[Any]:
        return list(map(self._converter(slot), values))

    def _ids(self, slot: Slot, entity: str, rows: Sequence[int]) -> list[Any]:
        """Values, not yet members."""
        return list(map(self.form.value, self._stored_ids(slot, entity, rows)))

    def _stored_ids(self, slot: Slot, entity: str, rows: Sequence[int]) -> list[Any]:
        target, field = self.target, slot.field or UNTYPED
        identities = self.data.identities(entity, rows)
        if slot.as_text:
            stored = [slot.value + target.id_text(identity) for identity in identities]
        elif CONTAINER_TYPES.isdisjoint(field.types):
            stored = [target.stored_scalar(identity, field) for identity in identities]
        else:
            stored = [target.stored(identity, field, self.graph.shapes) for identity in identities]
        return stored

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
        return self._fields(slot, node.entity, batch.rows)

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
        if self.form.reusable:
            name = (self.target.name, slot.name)
            members = self.data.converted(entity, key, rows, self._converter(slot), name)
        else:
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
        if slot.role is Role.COUNT:
            return self._members(slot, [len(group) for group in groups])
        if slot.role is Role.SUM:
            summed = (self.data.values(hop.other, (slot.source, None), group) for group in groups)
            return self._members(slot, [_sum(each, slot) for each in summed])
        if slot.role is Role.ANCESTOR_ID:
            hop, groups = slot.way[-1], self._ancestors(slot.way, rows)
        if slot.role is Role.SUBSET:
            groups = [group[: slot.most] for group in self._sorted(hop, rows, groups, slot.order)]
        batch = _flattened(hop, rows, groups)
        if slot.role is Role.COPY:
            return self._where(groups, self._fields(slot, hop.other, batch.rows))
        if slot.role is Role.LINK_FIELD:
            return self._where(groups, self._link_fields(slot, batch))
        if slot.node is None:
            values = self._ids(slot, hop.other, batch.rows)
        else:
            values = self._objects(slot.node, batch)
        if slot.many:
            values = list(map(self.form.array, _regrouped(values, groups)))
        return self._where(groups, list(map(self.form.member(slot.name), values)))

    def _sorted(
        self,
        hop: Hop,
        sources: Sequence[int],
        groups: list[Sequence[int]],
        order: Sequence[Ordering],
    ) -> list[Sequence[int]]:
        """Each group in that order, and where that leaves a tie, by ascending identity."""
        batch = _flattened(hop, sources, groups)
        columns = [(self._sort_values(hop, batch, key), key.descending) for key in order]
        columns.append((self.data.identities(hop.other, batch.rows), False))
        positions = _regrouped(list(range(len(batch.rows))), groups)
        for values, descending in reversed(columns):
            keys = list(map(sort_key, values))
            for group in positions:
                group.sort(key=keys.__getitem__, reverse=descending)
        return [[batch.rows[position] for position in group] for group in positions]

    def _sort_values(self, hop: Hop, batch: Batch, key: Ordering) -> list[Any]:
        entity, rows = hop.other, batch.rows
        if self.graph.is_identity(entity, key.path):
            return self.data.identities(entity, rows)
        slots = [s for s in self.layout.documents.catalog.fields(entity) if s.name == key.path[0]]
        if not slots:
            return self.data.link_values(hop.name, key.path[0], batch.pairs())
        variants = self.graph.entities[entity].variants
        if slots[0].variant is None or variants is None:
            return self.data.values(entity, (key.path[0], None), rows)
        cases = self.data.values(entity, (variants.discriminator, None), rows)
        columns = {s.variant: self.data.values(entity, (s.name, s.variant), rows) for s in slots}
        return [columns[case][n] if case in columns else None for n, case in enumerate(cases)]

    def _document_ids(self, slot: Slot, *parts: Sequence[Any]) -> list[Any]:
        field = slot.field or UNTYPED
        return self._members(slot, [derived_id(field, row) for row in zip(*parts, strict=True)])

    def _pairs(
        self, root: Node, down: Hop, parents: Sequence[int], groups: list[Sequence[int]]
    ) -> list[Any]:
        sources = [row for row, group in zip(parents, groups, strict=True) for _ in group]
        batch = Batch(list(chain.from_iterable(groups)), down, sources)
        columns = []
        for slot in root.slots:
            if slot.role is Role.DOCUMENT_ID:
                ends = ((down.source, sources), (down.other, batch.rows))
                columns.append(self._document_ids(slot, *(self.data.identities(*e) for e in ends)))
            elif slot.hop is None:
                columns.append(self._own(root, slot, batch))
            else:
                ids = self._ids(slot, slot.hop.other, batch.rows if slot.hop is down else sources)
                columns.append(list(map(self.form.member(slot.name), ids)))
        return self.form.objects(columns)

    def _buckets(
        self, root: Node, down: Hop, parents: Sequence[int], groups: list[Sequence[int]]
    ) -> list[Any]:
        size = next(slot.most for slot in root.slots if slot.role is Role.BUCKET) or 1
        first = root.with_role(Role.BUCKET_FIRST)
        order = [Ordering(field=first.source)] if first else []
        numbers: list[Pair] = []
        buckets: list[Sequence[int]] = []
        for parent, group in zip(parents, self._sorted(down, parents, groups, order), strict=True):
            for start in range(0, len(group), size):
                numbers.append((parent, start // size))
                buckets.append(group[start : start + size])
        owners = [parent for parent, _ in numbers]
        columns = []
        for slot in root.slots:
            if slot.role is Role.DOCUMENT_ID:
                identities = self.data.identities(down.source, owners)
                columns.append(self._document_ids(slot, identities, [n for _, n in numbers]))
            elif slot.role is Role.BUCKET_COUNT:
                columns.append(self._members(slot, [len(bucket) for bucket in buckets]))
            elif slot.role in (Role.BUCKET_FIRST, Role.BUCKET_LAST):
                ends = [bucket[-(slot.role is Role.BUCKET_LAST)] for bucket in buckets]
                times = self.data.values(down.other, (slot.source, None), ends)
                columns.append(self._members(slot, times))
            elif slot.hop is None:
                columns.append(self._own(root, slot, Batch(owners)))
            else:
                across = buckets if slot.role is Role.BUCKET else [(row,) for row in owners]
                columns.append(self._across(slot, slot.hop, owners, list(across)))
        return self.form.objects(columns)


def documents(layout: Layout, data: Data, collection: Collection) -> Iterator[dict[str, Any]]:
    """The collection's documents, as the database's driver takes them."""
    return Arranger(layout, data, DriverValues()).documents(collection)


def lines(layout: Layout, data: Data, collection: Collection) -> Iterator[str]:
    """The collection's documents as lines of JSON, without line ends."""
    return Arranger(layout, data, Text(layout.target)).documents(collection)


def arrange(layout: Layout, data: Data) -> dict[str, list[dict[str, Any]]]:
    return {c.name: list(documents(layout, data, c)) for c in layout.collections}
