"""An update, and the refreshing of everything that repeats what it changed."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import NamedTuple

from designer.design.fields import follow
from designer.design.graph import Hop
from designer.design.values import Path
from designer.layout.model import Place
from designer.layout.slots import Role, Slot
from designer.queries.signatures import Assignment, Signature, Test
from designer.queries.source import call
from designer.targets.mongodb.queries.changing import Update
from designer.targets.mongodb.queries.filters import (
    Clause,
    Ids,
    by_id,
    id_path,
    in_value,
    is_bucketed,
    known_ids,
    link_to,
    outer,
    within,
)
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.source import operator, strings
from designer.targets.mongodb.queries.upkeep import Upkeep
from designer.text import quoted


class Copies(NamedTuple):
    """Slots to refresh, which lie `flat` beside that hop's id or in an object with the id."""

    place: Place
    flat: Hop | None
    slots: list[Slot]
    narrowing: list[Clause]


class Updating(Upkeep):
    def update(self, signature: Signature) -> None:
        change = signature.change
        assert change is not None
        self._refuse_unknown_keys(change)
        if not _sets_anything(change):
            return
        clauses = self.matching(change.entity, signature.tests, writing=True)
        if change.along and known_ids(clauses) is None:
            # Found once, since the changes may alter what the conditions test.
            place = self.layout.home(change.entity)
            clauses = [by_id(place.node, self.select(place, clauses, role="found").ids())]
        self._change(change, clauses, signature.tests, one=signature.single)

    def _refuse_unknown_keys(self, change: Assignment) -> None:
        if change.changes is not None:
            self.body.add(call("_check_keys", change.changes, strings(change.fields)))
        for inner in change.along:
            self._refuse_unknown_keys(inner)

    def _change(
        self, change: Assignment, clauses: list[Clause], tests: Sequence[Test], *, one: bool
    ) -> None:
        place = self.layout.home(change.entity)
        if change.fields:
            self._change_own(change, place, clauses, tests, one=one)
        for inner in change.along:
            assert inner.hop is not None
            self.shared.touched.add(inner.hop.name)
            if inner.link_values:
                self._change_links(inner.hop, self._ids(place, clauses), inner.link_values)
            if inner.fields or any(map(_sets_anything, inner.along)):
                theirs = self.through(self.graph.back(inner.hop), clauses)
                theirs = self.anywhere(self.layout.home(inner.entity), theirs)
                self._change(inner, theirs, (), one=False)

    def _ids(self, place: Place, clauses: list[Clause]) -> Ids:
        return known_ids(clauses) or self.select(place, clauses, role="changed").ids()

    def _change_own(
        self,
        change: Assignment,
        place: Place,
        clauses: list[Clause],
        tests: Sequence[Test],
        *,
        one: bool,
    ) -> None:
        copies = list(self._copies(change))
        subsets = [slot for slot in self.subsets_of(change.entity) if self._shown(slot, change)]
        edge = place.root.with_role(Role.BUCKET_LAST) if is_bucketed(place) else None
        retimed = edge is not None and edge.source in change.fields
        updates = list(self._updates(change, place, tests))
        rows, ids = None, known_ids(clauses)
        if subsets or retimed or (ids is None and (copies or len(updates) > 1)):
            if (
                one
                and len(updates) == 1
                and not change.along
                and not place.slots
                and not updates[0][1]
            ):
                rows = self.modify_one(place, clauses, updates.pop()[0], "return")
            else:
                rows = self.select(place, clauses, role="changed")
                if place.node.identity:
                    # An embedded id may have no index, so the conditions stay while they hold.
                    kept = clauses if place.slots and len(updates) == 1 else []
                    clauses = [*kept, by_id(place.node, rows.ids())]
            ids = ids or (rows.ids() if copies or subsets else None)
        for update, guards in updates:
            with self._if_changed(change, change.fields) if place.slots else nullcontext():
                self.modify(place, [*clauses, *guards], update, one=one)
        if retimed and rows is not None:
            self.tidy_buckets(rows, emptied=False)
        if ids is None:
            return
        for slot in subsets:
            assert rows is not None
            copies += self._refresh_subset(slot, change, rows, ids)
        self._refresh_copies(change, ids, copies)

    def _if_changed(
        self, change: Assignment, fields: Sequence[str]
    ) -> AbstractContextManager[None]:
        if change.changes is None:
            return nullcontext()
        return self.body.block(f"if {call('_has_any', change.changes, strings(fields))}")

    def _updates(
        self, change: Assignment, place: Place, tests: Sequence[Test]
    ) -> Iterator[tuple[Update, list[Clause]]]:
        """The record's own changes. A path through an array goes apart, where that array exists."""
        plain = Update(changes=change.changes or "")
        for name in change.fields if change.changes else ():
            if held := place.node.holding(name):
                plain.take(held, name)
        apart: dict[Path, tuple[Update, list[Clause]]] = {}
        for path, parameter in change.values.items():
            slot = place.node.holding(path[0])
            assert slot is not None
            assert slot.field is not None
            if len(path) == 1:
                plain.set(slot, parameter)
                continue
            chain = follow([slot.field], (slot.field.name, *path[1:]), self.graph.shapes)
            stored = (slot.name, *path[1:])
            arrays = [end for end, step in enumerate(chain[:-1], 1) if "array" in step.types]
            update = plain
            if arrays:
                update, guards = apart.setdefault(stored[: arrays[-1]], (Update(), []))
                is_array = operator("$type", '"array"')
                guards[:] = [Clause(stored[: arrays[0]], is_array, exact=False)]
                for end, deeper in zip(arrays, [*arrays[1:], None], strict=True):
                    on_it = [t for t in tests if t.path[:end] == path[:end] and len(t.path) > end]
                    conditions = in_value(self.graph, chain[end - 1], on_it, end)
                    if deeper is not None:
                        conditions.append(Clause(stored[end:deeper], is_array, exact=False))
                    update.elements[stored[:end]] = conditions
            update.sets[stored] = parameter
            if chain[-1].required:
                update.kept.add(stored)
        if plain:
            yield plain, []
        yield from apart.values()

    def _copies(self, change: Assignment) -> Iterator[Copies]:
        """Where the changed fields are copied beside an id."""
        for hop in self.graph.hops_from[change.entity]:
            back = self.graph.back(hop)
            for place, slot in self.layout.holders(hop.name):
                if slot.hop is not back or slot.role is not Role.REFERENCE:
                    continue
                flat = None if slot.node else back
                place = within(place, slot) if slot.node else place
                if stale := _stale(place, flat, change):
                    self.shared.touched.add(hop.name)
                    yield Copies(place, flat, stale, [])

    def _shown(self, subset: Slot, change: Assignment) -> list[Slot]:
        return _stale(self.subset_place(subset), None, change)

    def _refresh_subset(self, slot: Slot, change: Assignment, rows: Rows, ids: Ids) -> list[Copies]:
        """Refills a subset whose order may have changed. Any other is just copies to refresh."""
        assert slot.hop is not None
        self.shared.touched.add(slot.hop.name)
        parents = rows.ids_across(self.graph.back(slot.hop))
        assert parents is not None
        ordering = [k.path[0] for k in self.subset_keys(slot) if k.path and not k.of_link]
        if set(ordering) & set(change.fields):
            with self._if_changed(change, [shown.source for shown in self._shown(slot, change)]):
                self.refill(slot, parents)
            return []
        place = self.subset_place(slot)
        return [
            Copies(
                place, None, self._shown(slot, change), [by_id(outer(place).node, parents, up=1)]
            )
        ]

    def _refresh_copies(
        self,
        change: Assignment,
        ids: Ids,
        copies: Sequence[Copies],
    ) -> None:
        if not copies:
            return
        current, headers = None, []
        if any(len(path) > 1 for path in change.values):
            self.body.note("Only part of a field was given, so its copies take the stored value.")
            home = self.layout.home(change.entity)
            current = self.select(home, [by_id(home.node, ids)], role="updated")
            ids, headers = Ids(current.id(), one=True), [f"for {current.item} in {current.base}"]
        with self.body.block(*headers):
            for place, flat, slots, narrowing in copies:
                update = Update(changes=change.changes or "")
                for slot in slots:
                    if change.changes:
                        update.take(slot, slot.source)
                    else:
                        given = (
                            current.field(slot.source) if current else change.values[slot.source,]
                        )
                        update.set(slot, given)
                clause = link_to(place, flat, ids) if flat else by_id(place.node, ids)
                assert clause is not None
                where = ".".join((place.collection.name, *place.path))
                with self._if_changed(change, [slot.source for slot in slots]):
                    self.body.note(f"The copies in {quoted(where)}.")
                    self.modify(place, [clause, *narrowing], update)

    def _change_links(self, hop: Hop, ids: Ids, values: dict[str, str]) -> None:
        """Sets fields of all the links of these records, wherever those are stored."""
        back = self.graph.back(hop)
        for place in self.layout.places():
            via = place.slots[-1].hop if place.slots else None
            pairs = self.layout.pairs(hop.name)
            if pairs is not None and place.node is pairs.node:
                self._set_link(place, None, [self.pair_end(back, ids)], values)
            elif via is hop and place.node.kind != "subset":
                holder = outer(place)
                mine = (
                    link_to(place, back, ids) if is_bucketed(place) else by_id(holder.node, ids, 1)
                )
                self._set_link(place, None, [mine] if mine else [], values)
            elif via is back and place.node.kind != "subset":
                self._set_link(place, None, [by_id(place.node, ids)], values)
            elif place.node.kind == "subset" and via in (hop, back):
                mine = by_id(place.node, ids) if via is back else by_id(outer(place).node, ids, 1)
                self._set_link(place, None, [mine], values)
            for flat in (hop, back):
                if not flat.many and (path := id_path(place.node, flat)) and len(path) == 1:
                    mine = Clause(path, ids.test) if flat is back else by_id(place.node, ids)
                    linked = Clause(path, '{"$ne": None}', exact=False)
                    self._set_link(place, flat, [mine, *[linked] * (flat is hop)], values)
        for slot in self.subsets_of(hop.relationship.child):
            ordering = {key.path[0] for key in self.subset_keys(slot) if key.of_link}
            if slot.hop in (hop, back) and ordering & set(values):
                children = self.layout.home(hop.source)
                parents = (
                    ids
                    if slot.hop is hop
                    else self.select(children, [by_id(children.node, ids)]).ids_across(hop)
                )
                assert parents is not None
                self.refill(slot, parents)

    def _set_link(
        self, place: Place, flat: Hop | None, clauses: list[Clause], values: dict[str, str]
    ) -> None:
        update = Update()
        for slot in place.node.slots:
            if slot.role is Role.LINK_FIELD and slot.hop is flat and slot.source in values:
                update.set(slot, values[slot.source])
        if update:
            self.modify(place, clauses, update)


def _sets_anything(change: Assignment) -> bool:
    return bool(change.fields or change.link_values) or any(map(_sets_anything, change.along))


def _stale(place: Place, flat: Hop | None, change: Assignment) -> list[Slot]:
    copies = (s for s in place.node.slots if s.role is Role.COPY and s.hop is flat)
    return [slot for slot in copies if slot.source in change.fields and not slot.snapshot]
