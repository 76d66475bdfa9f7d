"""A delete: first whether anything forbids it, then the records, then what pointed at them."""

from collections.abc import Iterator, Sequence
from functools import partial

from designer.design.graph import Hop
from designer.design.values import OnDelete
from designer.exports.literals import string
from designer.layout.slots import Role
from designer.queries.refusals import cannot_be_left
from designer.queries.signatures import Signature
from designer.queries.source import call
from designer.targets.mongodb.queries.changing import Update
from designer.targets.mongodb.queries.filters import (
    Clause,
    Ids,
    by_id,
    id_path,
    identity,
    is_bucketed,
    link_to,
    outer,
)
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.upkeep import Upkeep
from designer.text import indefinite, plural, quoted

# A cascade is written out in place this many relationships deep, and then becomes a function.
INLINE_DEPTH = 2

Along = Sequence[tuple[Hop, ...]]


def _below(along: Along, hop: Hop) -> Along:
    return [path[1:] for path in along if path[0] is hop and len(path) > 1]


class Deleting(Upkeep):
    def delete(self, signature: Signature) -> None:
        entity = signature.operation.entity or ""
        place = self.layout.home(entity)
        clauses = self.matching(entity, signature.tests, writing=True)
        if self._may_be_blocked(entity, signature.along):
            rows = self.select(place, clauses, role="found")
            self._check(rows, signature.along, ())
        one = signature.single and not self.is_repeated(place)
        self._remove(entity, clauses, None, signature.along, (), one=one)

    def _rules(self, entity: str, along: Along = ()) -> Iterator[tuple[Hop, OnDelete]]:
        for hop in filter(self.graph.is_owned, self.graph.hops_from[entity]):
            rule = "cascade" if (hop,) in along else self.graph.on_delete(hop.relationship)
            # Children that must stay, but are stored with their parent, block the delete.
            is_stuck = rule == "set_null" and cannot_be_left(self.layout, hop)
            yield hop, "restrict" if is_stuck else rule

    def _refusal(self, hop: Hop) -> str:
        if self.graph.on_delete(hop.relationship) == "set_null":
            return call("raise NotImplementedError", string(cannot_be_left(self.layout, hop) or ""))
        problem = f"{indefinite(hop.source)} that still has {plural(hop.other)}"
        return call("raise ValueError", string(f"Cannot delete {problem} ({quoted(hop.name)})."))

    def _may_be_blocked(self, entity: str, along: Along = ()) -> bool:
        pending, seen = [(entity, tuple(along))], set()
        while pending:
            name, paths = state = pending.pop()
            seen.add(state)
            for hop, rule in self._rules(name, paths):
                if rule == "restrict":
                    return True
                following = (hop.other, tuple(_below(paths, hop)))
                pending += [following] * (rule == "cascade" and following not in seen)
        return False

    def _children(self, rows: Rows, hop: Hop) -> Ids:
        """The ids that find the children: their parents' where they hold those, else their own."""
        if link_to(self.layout.home(hop.other), self.graph.back(hop), Ids("")):
            return rows.ids()
        return rows.ids_across(hop) or self.paired(hop, rows.ids())[1]

    def _finding(self, hop: Hop, ids: Ids) -> list[Clause]:
        place = self.layout.home(hop.other)
        return [link_to(place, self.graph.back(hop), ids) or by_id(place.node, ids)]

    def _check(self, rows: Rows, along: Along, above: tuple[Hop, ...]) -> None:
        for hop, rule in self._rules(rows.node.entity, along):
            place, below = self.layout.home(hop.other), _below(along, hop)
            embedded = rows.node.across(hop, Role.EMBEDDED)
            if rule == "restrict":
                if held := rows.node.across(hop, Role.EMBEDDED, Role.REFERENCE):
                    blocked = f"len({rows.values(held.name)}) > 0"
                else:
                    where = self.layout.pairs(hop.name) or place
                    clause = link_to(where, self.graph.back(hop), rows.ids())
                    assert clause is not None
                    blocked = f"{self.select(where, [clause], one=True).item} is not None"
                self.body.leave_if(blocked, self._refusal(hop))
            elif rule == "cascade" and self._may_be_blocked(hop.other, below):
                if embedded:
                    self._check(rows.inner(embedded, ""), below, above)
                    continue
                ids = self._children(rows, hop)
                if below:
                    self._check(self.select(place, self._finding(hop, ids)), below, above)
                    continue
                about = f"Raises if something keeps these {plural(hop.other)} from being deleted."
                write = partial(Deleting._check_all, hop=hop)
                name = self.private("check", hop, about, ("ids", "seen"), write)
                self.body.add(call(name, "db", ids.several, "seen" if above else "{}"))

    def _check_all(self, hop: Hop) -> None:
        fresh = self.body.let(
            self.body.name("fresh"), call("_unseen", "seen", string(hop.name), "ids")
        )
        self.body.leave_if(f"len({fresh}) == 0", "return")
        rows = self.select(self.layout.home(hop.other), self._finding(hop, Ids(fresh)))
        self._check(rows, (), (hop,))

    def _remove(
        self,
        entity: str,
        clauses: list[Clause],
        via: Hop | None,
        along: Along,
        above: tuple[Hop, ...],
        *,
        one: bool = False,
    ) -> None:
        """`via`: the hop back to parents that are already gone."""
        place, home = self.layout.home(entity), self.layout.documents.home(entity)
        whole_buckets = is_bucketed(place) and all(clause.up for clause in clauses) and via is home
        in_part = bool(place.slots) and not whole_buckets
        counter = home and in_part and outer(place).node.across(self.graph.back(home), Role.COUNT)
        is_plain = not self._owes(entity, via, along) and not (is_bucketed(place) and in_part)
        if whole_buckets and is_plain:
            self.erase(outer(place), [clause._replace(up=0) for clause in clauses])
            return
        if is_plain and (one or not counter):
            self.erase(place, clauses, one=one)
            return
        if one and not place.slots and not place.collection.time_series:
            self._clean_up(self.delete_one(place, clauses), via, along, above)
            return
        rows = self.select(place, clauses, one=one, role="deleted")
        if one:
            self.body.leave_if(f"{rows.item} is None", "return")
        with self.body.block(*[f"if len({rows.base}) > 0"] * (not one)):
            if whole_buckets:
                self.erase(outer(place), [clause._replace(up=0) for clause in clauses])
            elif one:
                result = self.erase(place, clauses, one=True, result=True)
                changed = "matched_count" if place.slots else "deleted_count"
                self.body.leave_if(f"{result}.{changed} == 0", "return")
            elif counter and home and place.node.identity:
                with self.body.block(f"for {rows.item} in {rows.base}"):
                    mine = by_id(place.node, Ids(rows.id(), one=True))
                    self.erase(place, [mine, *(c for c in clauses if c.up)], one=True)
            else:
                # Only those that were read: what arrived since has had no clean-up.
                read = [by_id(place.node, rows.ids())] if place.node.identity else []
                self.erase(place, clauses + read if place.slots else read)
                if counter and home:
                    owners = rows.up()
                    self._lower_counts(self.graph.back(home), owners, (identity(owners.node).name,))
            if is_bucketed(place) and in_part:
                self.tidy_buckets(rows, emptied=True)
            self._clean_up(rows, via, along, above)

    def _owes(self, entity: str, via: Hop | None, along: Along) -> bool:
        """Whether anything outside the entity's own objects must change when they go."""
        node, rules = self.layout.home(entity).node, dict(self._rules(entity, along))
        for hop in self.graph.hops_from[entity]:
            back = self.graph.back(hop)
            if hop is via or rules.get(hop) == "restrict" or self._is_inside(entity, hop):
                continue
            if rules.get(hop) == "cascade":
                if not node.across(hop, Role.EMBEDDED) or self._owes(
                    hop.other, back, _below(along, hop)
                ):
                    return True
            elif self.layout.pairs(hop.name) or self.slots(back):
                return True
        return False

    def _is_inside(self, entity: str, hop: Hop) -> bool:
        return self.layout.documents.home(entity) is hop and not is_bucketed(
            self.layout.home(entity)
        )

    def _clean_up(self, rows: Rows, via: Hop | None, along: Along, above: tuple[Hop, ...]) -> None:
        entity = rows.node.entity
        rules = dict(self._rules(entity, along))
        for hop in self.graph.hops_from[entity]:
            if hop is via or rules.get(hop) == "restrict" or self._is_inside(entity, hop):
                continue
            if rules.get(hop) == "cascade":
                self._cascade(rows, hop, _below(along, hop), above)
            else:
                self._unlink_all(rows, hop)
            if pairs := self.layout.pairs(hop.name):
                self.shared.touched.add(hop.name)
                self.erase(pairs, [self.pair_end(self.graph.back(hop), rows.ids())])

    def _cascade(self, rows: Rows, hop: Hop, along: Along, above: tuple[Hop, ...]) -> None:
        back = self.graph.back(hop)
        if embedded := rows.node.across(hop, Role.EMBEDDED):
            item = self.body.name(hop.other, f"inner {hop.other}")
            self._clean_up(rows.inner(embedded, item), back, along, above)
            return
        self.shared.touched.add(hop.name)
        self.body.note(f"{quoted(hop.name)}: the {plural(hop.other)} go too.")
        ids = self._children(rows, hop)
        is_deep = hop in above or hop.other == hop.source or len(above) >= INLINE_DEPTH
        if along or not is_deep or not self._owes(hop.other, back, ()):
            self._remove(hop.other, self._finding(hop, ids), back, along, (*above, hop))
            return

        def write(inner: Deleting) -> None:
            inner._remove(
                hop.other, inner._finding(hop, Ids("ids")), back, (), (hop,) * INLINE_DEPTH
            )

        about = f"Deletes the {plural(hop.other)} of deleted {plural(hop.source)}."
        self.body.write(
            call(self.private("delete", hop, about, ("ids",), write), "db", ids.several)
        )

    def _unlink_all(self, rows: Rows, hop: Hop) -> None:
        """Takes the deleted records out of whatever the other side keeps about them."""
        back, place = self.graph.back(hop), self.layout.home(hop.other)
        if not self.slots(back):
            return
        self.body.note(f"{quoted(hop.name)}: what the {plural(hop.other)} kept about them.")
        counted = place.node.across(back, Role.COUNT) is not None
        if place.node.across(back, Role.REFERENCE):
            if counted and not rows.single:
                with self.body.block(f"for {rows.item} in {rows.every}"):
                    self.lose(back, rows.one_by_one().ids_across(hop), Ids(rows.id(), one=True))
            else:
                self.lose(back, rows.ids_across(hop), rows.ids())
            self.forget_in_subsets(back, rows.ids())
            return
        holder, path = rows.holder(hop) or self._pair_ends(rows, hop)
        if counted:
            self._lower_counts(back, holder, path)
        if subset := place.node.across(back, Role.SUBSET):
            self.refill(subset, Ids(holder.values(*path, helper="_ids")), showing=rows.ids())

    def _pair_ends(self, rows: Rows, hop: Hop) -> tuple[Rows, tuple[str, ...]]:
        pairs = self.paired(hop, rows.ids())[0]
        return pairs, id_path(pairs.node, hop) or ()

    def _lower_counts(self, hop: Hop, holder: Rows, path: tuple[str, ...]) -> None:
        """By one for each time that `holder` has a record's id at `path`."""
        place = self.layout.home(hop.source)
        counter = place.node.across(hop, Role.COUNT)
        assert counter is not None
        self.shared.touched.add(hop.name)
        if holder.single:
            ids = Ids(holder.values(*path, helper="_ids"))
            self.modify(place, [by_id(place.node, ids)], Update().apply("$inc", counter, "-1"))
            return
        loss = self.body.name("loss", "lost")
        with self.body.block(f"for {loss} in {call('_tallies', holder.values(*path))}"):
            update = Update().apply("$inc", counter, f'-{loss}["times"]')
            self.modify(place, [by_id(place.node, Ids(f'{loss}["ids"]'))], update)
