"""Linking and unlinking. The first write tells whether anything changes; the rest follow it."""

from functools import cache

from designer.design.graph import Hop
from designer.layout.model import Place
from designer.layout.slots import Role
from designer.queries.refusals import cannot_stand_alone
from designer.queries.signatures import Signature
from designer.queries.source import Unsupported, call
from designer.targets.mongodb.queries.changing import Update
from designer.targets.mongodb.queries.filters import Clause, Ids, by_id, id_path, is_bucketed
from designer.targets.mongodb.queries.finding import top_filter
from designer.targets.mongodb.queries.sharded import written
from designer.targets.mongodb.queries.source import operator
from designer.targets.mongodb.queries.upkeep import LinkValues, Named, Upkeep, missing, without_gaps
from designer.text import indefinite

UNCHANGED = "return False"


class Linking(Upkeep):
    def _start(self, signature: Signature) -> tuple[Hop, Hop, Ids, Ids]:
        assert signature.hop is not None
        parent, child = (Ids(name, one=True, given=True) for name in signature.parameters[:2])
        self.shared.touched.add(signature.hop.name)
        return signature.hop, self.graph.back(signature.hop), parent, child

    def _holds_ids(self, hop: Hop) -> bool:
        return any(slot.role in (Role.REFERENCE, Role.EMBEDDED) for slot in self.slots(hop))

    def _named(self, hop: Hop, given: Ids) -> Named:
        """The record across the hop, looked up now if the source copies anything of it."""
        look_up = cache(lambda: self.look_up(hop.other, given.text))
        for slot in self.slots(hop):
            shown = slot.node.slots if slot.node and slot.role is not Role.SUBSET else (slot,)
            if slot.role is Role.EMBEDDED or any(inner.role is Role.COPY for inner in shown):
                look_up()
        return Named(given.text, look_up)

    def link(self, signature: Signature) -> None:
        down, up, parent, child = self._start(signature)
        link = dict(signature.link_values).__getitem__
        self.body.add(call("_require", parent.text, child.text))
        if self.layout.documents.home(down.other) is up and not up.many:
            self._move(down, parent, child, link)
            return
        sides = [(down, parent, self._named(down, child)), (up, child, self._named(up, parent))]
        if pairs := self.layout.pairs(down.name):
            self._add_pair(pairs, down, parent, child, link)
        elif not up.many and self._holds_ids(up):
            self._repoint(up, parent, child, sides.pop()[2], link)
        else:
            if not up.many:
                self._take_from_others(down, parent, child)
            first = next(side for side in sides if self._holds_ids(side[0]))
            sides.remove(first)
            result = self.gain(*first, link, unless_linked=True, result=True)
            self.body.leave_if(f"{result}.matched_count == 0", UNCHANGED)
        for side in sides:
            self.gain(*side, link, unless_linked=True)
        self._refresh_carriers(down, parent, child)
        self.body.conclude()

    def _add_pair(self, pairs: Place, down: Hop, parent: Ids, child: Ids, link: LinkValues) -> None:
        up = self.graph.back(down)
        for hop, kept, other in ((up, child, parent), (down, parent, child)):
            if hop.many:
                continue
            elsewhere = Clause(id_path(pairs.node, hop) or (), operator("$ne", other.text))
            clauses = [self.pair_end(self.graph.back(hop), kept), elsewhere]
            if hop is up and self.slots(down):
                before = self.select(pairs, clauses, role="previous")
                self.lose(down, before.ids_across(up), child)
            self.erase(pairs, clauses)
        ends = [self.pair_end(up, parent), self.pair_end(down, child)]
        match = top_filter(pairs, ends)
        source = written(self.layout, pairs, ends, one=True, upsert=True)
        pair = without_gaps(self.pair(down, parent.text, child.text, link), pairs.node.slots)
        result = self.body.name("result", "outcome")
        request = (match, operator("$setOnInsert", pair), "upsert=True")
        self.body.write(call(f"{source}.update_one", *request), result)
        self.body.leave_if(f"{result}.matched_count > 0", UNCHANGED)

    def _take_from_others(self, down: Hop, parent: Ids, child: Ids) -> None:
        self.look_up(down.source, parent.text)
        self.body.note(
            f"{indefinite(down.other).capitalize()} has one {down.source}: it leaves any other."
        )
        self.lose(down, parent.others, child)

    def _repoint(self, up: Hop, parent: Ids, child: Ids, named: Named, link: LinkValues) -> None:
        """Gives the child its new parent, and takes it from the one that it had."""
        down, place = self.graph.back(up), self.layout.home(up.source)
        if not down.many:
            self.look_up(up.source, child.text)
            self.body.note(
                f"{indefinite(up.other).capitalize()} has one {up.source}: any other loses it."
            )
            self.forget_in_subsets(up, parent, child.others)
            self.lose(up, child.others, parent)
        update = Update()
        for slot in self.slots(up):
            update.set(slot, self.about_one(slot, named, link))
        path = id_path(place.node, up) or ()
        update.kept.add(path)
        clauses = [
            by_id(place.node, child),
            Clause(path, operator("$ne", parent.text), exact=False),
        ]
        if not self.slots(down):
            result = self.modify(place, clauses, update, one=True, result=True)
            self.body.leave_if(f"{result}.matched_count == 0", UNCHANGED)
            return
        before = self.modify_one(place, clauses, update, UNCHANGED).ids_across(up)
        assert before is not None
        self._leave(down, before, child)

    def _leave(self, down: Hop, parents: Ids, child: Ids) -> None:
        self.lose(down, parents, child)
        if subset := self.layout.home(down.source).node.across(down, Role.SUBSET):
            self.refill(subset, parents, showing=child)

    def _move(self, down: Hop, parent: Ids, child: Ids, link: LinkValues) -> None:
        """Takes a child out of the parent that it lives in, and puts it in another."""
        up, place = self.graph.back(down), self.layout.home(down.other)
        if not down.many:
            raise Unsupported(cannot_stand_alone(self.layout, up))
        self.shared.needs_transaction = True
        mine = by_id(place.node, child)
        there = self.through(up, [by_id(self.layout.home(down.source).node, parent)])
        already = self.select(place, [mine, *there], one=True, role="settled")
        self.body.leave_if(f"{already.item} is not None", UNCHANGED)
        row = self.look_up(down.other, child.text)
        self.erase(place, [mine], one=True)
        if is_bucketed(place):
            self.tidy_buckets(row, emptied=True)
            self.lose(down, row.ids_across(up), child)
            self.add_to_bucket(place, parent, row, link)
            self.gain(down, parent, row, link)
        else:
            result = self.gain(down, parent, row, link, result=True)
            self.body.leave_if(f"{result}.matched_count == 0", missing(down.source))
        self.body.conclude()

    def unlink(self, signature: Signature) -> None:
        down, up, parent, child = self._start(signature)
        if why := cannot_stand_alone(self.layout, up):
            raise Unsupported(why)
        sides = [(up, child, parent), (down, parent, child)]
        if pairs := self.layout.pairs(down.name):
            ends = [self.pair_end(up, parent), self.pair_end(down, child)]
            result = self.erase(pairs, ends, one=True, result=True)
            self.body.leave_if(f"{result}.deleted_count == 0", UNCHANGED)
        else:
            first = next(side for side in sides if self._holds_ids(side[0]))
            sides.remove(first)
            result = self.lose(*first, result=True)
            self.body.leave_if(f"{result}.matched_count == 0", UNCHANGED)
        for side in sides:
            self._leave(*side)
        self._refresh_carriers(down, parent, child)
        self.body.conclude()

    def _refresh_carriers(self, down: Hop, parent: Ids, child: Ids) -> None:
        """Subsets of other relationships whose records show this one's id."""
        for hop, mine, other in ((self.graph.back(down), child, parent), (down, parent, child)):
            place = self.layout.home(hop.source)
            for slot in self.subsets_of(hop.source):
                if (
                    slot.node
                    and slot.hop
                    and slot.node.across(hop, Role.REFERENCE)
                    and slot.hop is not down
                ):
                    if hop is down:
                        self.forget_in_subsets(hop, other, mine.others)
                    rows = self.select(place, [by_id(place.node, mine)], role="shown")
                    parents = rows.ids_across(self.graph.back(slot.hop))
                    assert parents is not None
                    self.refill(slot, parents, showing=mine)
