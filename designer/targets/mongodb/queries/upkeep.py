"""What one side of a relationship owes when it gains or loses a link."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Protocol, Self

from designer.design.graph import Hop
from designer.exports.identifiers import Scope, identifier
from designer.exports.literals import string
from designer.layout.model import Layout, Place
from designer.layout.slots import Node, Role, Slot
from designer.programs.building import Body, Function
from designer.queries.signatures import SortKey, sort_keys
from designer.queries.source import Unsupported, call, mapping
from designer.queries.terms import Terms
from designer.targets.mongodb.queries.changing import Changing, Update
from designer.targets.mongodb.queries.filters import (
    Clause,
    Ids,
    by_id,
    id_path,
    identity,
    link_to,
    outer,
    within,
)
from designer.targets.mongodb.queries.finding import sort_document, top_filter
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.sharded import written
from designer.targets.mongodb.queries.source import array, dotted, operator
from designer.text import indefinite, plural, quoted

# Source text for one of a link's fields, by its name.
LinkValues = Callable[[str], str]


class Record(Protocol):
    """Source text for what a record holds, whether it is stored or new."""

    def id(self) -> str: ...
    def field(self, name: str, /) -> str: ...
    def held(self, like: Slot) -> str: ...


@dataclass(frozen=True)
class Named:
    """A record of which the caller gave the id, and whose fields are looked up if need be."""

    given: str
    look_up: Callable[[], Record]

    def id(self) -> str:
        return self.given

    def field(self, name: str, /) -> str:
        return self.look_up().field(name)

    def held(self, like: Slot) -> str:
        return self.look_up().held(like)


@dataclass
class Shared:
    """What an operation's function shares with the private functions that it calls."""

    terms: Terms
    names: Scope
    functions: dict[tuple[str, Hop], Function] = field(default_factory=dict)
    # Written in turn, not at once, since a cascade can be deeper than the call stack.
    unwritten: list[Callable[[], None]] = field(default_factory=list)
    # The relationships that the operation changes something about.
    touched: set[str] = field(default_factory=set)
    needs_transaction: bool = False


class Upkeep(Changing):
    def __init__(self, layout: Layout, body: Body, shared: Shared) -> None:
        super().__init__(layout, body)
        self.shared = shared

    def private(
        self,
        purpose: str,
        hop: Hop,
        about: str,
        parameters: tuple[str, ...],
        write: Callable[[Self], None],
    ) -> str:
        """The name of a function of the module's own, which is added when first asked for."""
        functions = self.shared.functions
        if (purpose, hop) not in functions:
            name = self.shared.names.new(f"{purpose} {plural(hop.other)} of {hop.source}")
            function = functions[purpose, hop] = Function(
                f"_{name}", parameters, about, Body(parameters)
            )
            writer = type(self)(self.layout, function.body, self.shared)
            self.shared.unwritten.append(partial(write, writer))
        self.shared.touched |= functions[purpose, hop].touched or set()
        return functions[purpose, hop].name

    def stored(self, node: Node, record: Record, link: LinkValues) -> str:
        """A stored object that shows the record."""
        members = {
            slot.name: value
            for slot in node.slots
            if (value := self._slot_value(slot, record, link)) != "None" or slot.required
        }
        variants = self.graph.entities[node.entity].variants
        return without_gaps(members, node.slots, variants.discriminator if variants else "")

    def _slot_value(self, slot: Slot, record: Record, link: LinkValues) -> str:
        if slot.hop is not None:
            return record.held(slot)
        if slot.role is Role.TYPE:
            return string(slot.value)
        if slot.role is Role.LINK_FIELD:
            return link(slot.source)
        return record.id() if slot.role is Role.ID else record.field(slot.source)

    def about_one(self, slot: Slot, other: Record, link: LinkValues) -> str:
        """What a slot keeps, or one of its elements, of the link to one other record."""
        if slot.node is not None:
            return self.stored(slot.node, other, link)
        if slot.role is Role.LINK_FIELD:
            return link(slot.source)
        return other.id() if slot.role is Role.REFERENCE else other.field(slot.source)

    def pair(self, hop: Hop, source: str, other: str, link: LinkValues) -> dict[str, str]:
        pairs = self.layout.pairs(hop.name)
        assert pairs is not None
        return {
            slot.name: link(slot.source)
            if slot.hop is None
            else other
            if slot.hop is hop
            else source
            for slot in pairs.node.slots
            if slot.role is not Role.DOCUMENT_ID
        }

    def slots(self, hop: Hop) -> list[Slot]:
        """All that the source's records keep about the hop."""
        return [slot for slot in self.layout.home(hop.source).node.slots if slot.hop is hop]

    def gain(
        self,
        hop: Hop,
        holders: Ids,
        member: Record,
        link: LinkValues,
        *,
        unless_linked: bool = False,
        result: bool = False,
    ) -> str:
        """Adds the link to `member` to those records of the source."""
        place, update = self.layout.home(hop.source), Update()
        if not self.slots(hop):
            return ""
        self.shared.touched.add(hop.name)
        clauses = [by_id(place.node, holders)]
        for slot in self.slots(hop):
            if slot.role is Role.COUNT:
                update.apply("$inc", slot, "1")
            elif slot.role is Role.SUBSET:
                return self._gain_in_subset(slot, holders, member, link)
            elif slot.many:
                update.apply("$push", slot, _each(self.about_one(slot, member, link)))
            else:
                update.set(slot, self.about_one(slot, member, link))
                if slot.role in (Role.REFERENCE, Role.EMBEDDED):
                    update.kept.add((slot.name,))
                if slot.role is Role.EMBEDDED:
                    clauses.append(Clause((slot.name,), "None", exact=False))
        if unless_linked and (path := id_path(place.node, hop)):
            clauses.append(Clause(path, operator("$ne", member.id()), exact=False))
        return self.modify(place, clauses, update, one=holders.one, result=result)

    def _gain_in_subset(self, slot: Slot, holders: Ids, member: Record, link: LinkValues) -> str:
        assert slot.hop is not None
        assert slot.node is not None
        place = self.layout.home(slot.hop.source)
        mine, counter = by_id(place.node, holders), place.node.across(slot.hop, Role.COUNT)
        counting = Update().apply("$inc", counter, "1") if counter else Update()
        order = self._push_order(slot)
        if order is None or isinstance(member, Named):
            if counting:
                self.modify(place, [mine], counting, one=True)
            self.refill(slot, holders)
            return ""
        options = {"$each": f"[{self.stored(slot.node, member, link)}]"}
        options |= ({"$sort": sort_document(order)} if order else {}) | {"$slice": str(slot.most)}
        update = Update(operators=dict(counting.operators)).apply("$push", slot, mapping(options))
        if not self._is_refilled(slot.hop):
            return self.modify(place, [mine], update, one=True)
        path = (slot.name, identity(slot.node).name)
        absent = Clause(path, operator("$ne", member.id()), exact=False)
        result = self.modify(place, [mine, absent], update, one=True, result=bool(counting))
        if counting:
            with self.body.block(f"if {result}.matched_count == 0"):
                self.body.note(
                    f"Another caller's refill has already put it in {quoted(slot.name)}."
                )
                self.modify(place, [mine], counting, one=True)
        return ""

    def _is_refilled(self, hop: Hop) -> bool:
        demand = self.layout.documents.catalog.demand
        relinked = any(
            demand.relinking.get(other.name) for other in self.graph.hops_from[hop.other]
        )
        return (
            relinked or hop.other in demand.deleted or bool(demand.operations(hop.other, "update"))
        )

    def subset_keys(self, slot: Slot) -> tuple[SortKey, ...]:
        assert slot.hop is not None
        return sort_keys(self.shared.terms, slot.hop.other, slot.order, slot.hop)

    def _push_order(self, slot: Slot) -> list[tuple[tuple[str, ...], bool]] | None:
        """The subset's order for `$push`; None where that would differ from a query's."""
        shown = Rows(self.subset_place(slot), "", "")
        order = []
        for key in self.subset_keys(slot):
            roles = (Role.LINK_FIELD,) * key.of_link
            found = shown.slot_of(key.path[0], *roles) if key.path else shown.node.identity
            if found is None or found.field is None or {"array", "any"} & set(found.field.types):
                return None
            order.append(((found.name,), key.descending))
        return [((dotted(path),), descending) for path, descending in order]

    def lose(self, hop: Hop, holders: Ids | None, members: Ids, *, result: bool = False) -> str:
        """Takes the links to `members` from those records of the source, or from all that have one.

        A count falls by one, so where there is one, `members` must be a single record.
        """
        place, update = self.layout.home(hop.source), Update()
        if not self.slots(hop):
            return ""
        self.shared.touched.add(hop.name)
        clauses = [by_id(place.node, holders)] if holders else []
        clauses += [Clause(path, members.test) for path in [id_path(place.node, hop)] if path]
        for slot in self.slots(hop):
            if slot.role is Role.COUNT:
                update.apply("$inc", slot, "-1")
            elif not slot.many:
                update.apply("$unset", slot, '""')
            elif slot.role is not Role.SUBSET:
                name = dotted((identity(slot.node).name,)) if slot.node else None
                update.apply("$pull", slot, operator(name, members.test) if name else members.test)
        if not update:
            return ""
        return self.modify(place, clauses, update, one=bool(holders and holders.one), result=result)

    def subsets_of(self, entity: str) -> Iterator[Slot]:
        """The subsets that repeat records of the entity."""
        for up in self.graph.owners[entity]:
            if slot := self.layout.home(up.other).node.across(self.graph.back(up), Role.SUBSET):
                yield slot

    def forget_in_subsets(self, hop: Hop, gone: Ids, holders: Ids | None = None) -> None:
        """Does what `lose` does, to the records of the source that subsets repeat."""
        for slot in self.subsets_of(hop.source):
            place, update = self.subset_place(slot), Update()
            for carried in place.node.slots:
                if carried.hop is hop:
                    update.apply("$unset", carried, '""')
            if update and (clause := link_to(place, hop, gone)):
                self.modify(
                    place, [clause, *([by_id(place.node, holders)] if holders else [])], update
                )

    def subset_place(self, slot: Slot) -> Place:
        assert slot.hop is not None
        return within(self.layout.home(slot.hop.source), slot)

    def refill(self, slot: Slot, parents: Ids, showing: Ids | None = None) -> None:
        """Rebuilds these parents' subsets; with `showing`, only those that hold one of these."""
        hop, node = slot.hop, slot.node
        assert hop is not None
        assert node is not None
        self.shared.touched.add(hop.name)
        if showing is not None:
            place = self.layout.home(hop.source)
            shown = Clause((slot.name, identity(node).name), showing.test)
            parents = self.select(place, [by_id(place.node, parents), shown], role="showing").ids()
        about = f"Rebuilds {quoted(slot.name)}, the first {slot.most} in {indefinite(hop.source)}."
        parameter = identifier(f"{hop.source} id", "snake_case")
        write = partial(Upkeep._refill, slot=slot, hop=hop, one=Ids(parameter, one=True))
        name = self.private("refill", hop, about, (parameter,), write)
        if parents.one:
            self.body.write(call(name, "db", parents.text))
            return
        each = self.body.name(parameter, f"each {parameter}")
        with self.body.block(f"for {each} in {parents.text}"):
            self.body.write(call(name, "db", each))

    def _refill(self, slot: Slot, hop: Hop, one: Ids) -> None:
        parent, children = self.layout.home(hop.source), self.layout.home(hop.other)
        back, node = self.graph.back(hop), self.subset_place(slot).node
        order = self.stored_order(children, self.subset_keys(slot), back)
        mine = link_to(children, back, one)
        if order is None or mine is None:
            raise Unsupported(f"MongoDB cannot sort the subset {quoted(slot.name)} that way.")
        rows = self.rows(children)
        query = self.query(rows, [mine], order, slot.most)
        flat = Rows(children, rows.base, rows.item, needs=rows.needs, flat=back)
        entries = f"[{self.stored(node, rows, flat.link_field)} for {rows.item} in {rows.base}]"
        change = operator("$set", operator(dotted((slot.name,)), entries))
        match = [by_id(parent.node, one)]
        method = f"{written(self.layout, parent, match, one=True)}.update_one"
        write = f"lambda {rows.base}: " + call(method, top_filter(parent, match), change)
        self.body.write(lambda: call("_settle", f"lambda: {query()}", write))

    def add_to_bucket(self, place: Place, parent: Ids, record: Record, link: LinkValues) -> None:
        """Into one of the parent's buckets that has room, or else a new one."""
        bucket, items, update = outer(place), place.slots[-1], Update()
        clauses = []
        update.apply("$push", items, _each(self.stored(place.node, record, link)))
        for slot in bucket.node.slots:
            if slot.role is Role.REFERENCE:
                clauses.append(Clause((slot.name,), parent.test))
            elif slot.role is Role.BUCKET_COUNT:
                clauses.append(Clause((slot.name,), operator("$lt", str(items.most))))
                update.apply("$inc", slot, "1")
            elif slot.role in (Role.BUCKET_FIRST, Role.BUCKET_LAST):
                edge = "$min" if slot.role is Role.BUCKET_FIRST else "$max"
                update.apply(edge, slot, record.field(slot.source))
        self.modify(bucket, clauses, update, one=True, upsert=True)

    def look_up(self, entity: str, given: str) -> Rows:
        """The record with an id that the caller gave, which must exist."""
        place = self.layout.home(entity)
        rows = self.select(
            place, [by_id(place.node, Ids(given, True, True))], one=True, role="linked"
        )
        self.body.leave_if(f"{rows.item} is None", missing(entity))
        return rows


def missing(entity: str) -> str:
    return f"raise LookupError({string(f'There is no {entity} with that id.')})"


def without_gaps(members: dict[str, str], slots: Sequence[Slot], discriminator: str = "") -> str:
    """An object that leaves out its optional properties where they are None."""
    present = [slot for slot in slots if slot.name in members]
    if all(slot.required and slot.variant is None for slot in present):
        return mapping(members)
    nulls = [slot for slot in present if slot.required and slot.nullable]
    kept = [string(slot.name) for slot in nulls if slot.variant is None]
    kept += [
        call("_when_equal", members[discriminator], string(slot.variant), string(slot.name))
        for slot in nulls
        if slot.variant is not None and discriminator in members
    ]
    return call("_compact", mapping(members), *[array(kept)] * bool(kept))


def _each(element: str) -> str:
    """In `$each`, a caller's value cannot be taken for a modifier."""
    built_here = element.startswith(("{", "_compact")) and '"$' not in element
    return element if built_here else operator("$each", f"[{element}]")
