"""An insert: the new documents first, then the other side of each of their links."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache, partial

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.slots import Role, Slot
from designer.queries.signatures import Linked, NewRecord, Signature
from designer.queries.source import Unsupported, call, mapping
from designer.targets.mongodb.queries.filters import Clause, Ids, by_id, is_bucketed
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.source import collection, ordered, strings
from designer.targets.mongodb.queries.upkeep import (
    LinkValues,
    Named,
    Record,
    Upkeep,
    missing,
    without_gaps,
)
from designer.targets.mongodb.routing import can_repeat_ids
from designer.text import indefinite, plural, quoted


@dataclass
class End:
    """What a new record has across a hop. `each` lists them as `item`; None for just one."""

    record: Record
    link: LinkValues
    item: str = ""
    each: str | None = None

    @property
    def loops(self) -> list[str]:
        return [f"for {self.item} in {self.each}"] if self.each else []


@dataclass(eq=False)
class New:
    """The records at one level of what the caller gave; `item` is the one being looked at."""

    writer: "Inserting"
    shape: NewRecord
    item: str
    parent: "New | None"
    ends: dict[Hop, End] = field(default_factory=dict)
    children: list["New"] = field(default_factory=list)

    def id(self) -> str:
        if self.shape.id is not None:
            return f"{self.item}[{string(self.shape.id)}]"
        names = [key.name for key in self.writer.graph.identity(self.shape.entity)]
        parts = {name: f"{self.item}[{string(name)}]" for name in names}
        return mapping(parts) if len(parts) > 1 else parts[names[0]]

    def field(self, name: str, /) -> str:
        return f"{self.item}.get({string(name)})" if name in self.shape.fields else self.id()

    def link_field(self, name: str) -> str:
        return _link_values(self.item, self.shape.link_fields)(name)

    def held(self, like: Slot) -> str:
        end = self.ends.get(like.hop) if like.hop else None
        if like.role is Role.COUNT:
            return call("len", end.each) if end and end.each else "0"
        if end is None:
            return "[]" if like.many else "None"
        value = self.writer.about_one(like, end.record, end.link)
        if end.each is None:
            return value
        if like.role is Role.SUBSET and isinstance(end.record, New):
            return f"[{value} for {end.item} in {self.writer.top(like, end.record, end.each)}]"
        values = end.each if value == end.item else f"[{value} for {end.item} in {end.each}]"
        return values if like.many else call("_first", values)

    @property
    def loops(self) -> list[str]:
        if self.parent is None or self.shape.hop is None:
            return []
        return [*self.parent.loops, *self.parent.ends[self.shape.hop].loops]

    def everywhere(self, *path: str) -> tuple[str, ...]:
        """The caller's variable, and the keys that lead from it to this in every record."""
        if self.parent is None:
            return (self.item, *map(string, path))
        return self.parent.everywhere(self.shape.key, *path)

    def walk(self) -> Iterator["New"]:
        yield self
        for child in self.children:
            yield from child.walk()


def _link_values(item: str, keys: dict[str, str]) -> LinkValues:
    by_name = {name: key for key, name in keys.items()}
    return lambda name: f"{item}.get({string(by_name[name])})"


class Inserting(Upkeep):
    def insert(self, signature: Signature) -> None:
        assert signature.record is not None
        given = signature.parameters[0]
        root = self._new(signature.record, self.body.name(f"new {signature.record.entity}"), None)
        self.body.let(root.item, self._checked(root, given))
        # All that is copied is looked up before the first write, so that a bad id changes nothing.
        writes = [write for new in root.walk() for write in self._writes(new)]
        for _, write in sorted(writes, key=lambda entry: entry[0]):
            write()
        self.body.add(f"return {root.id()}")

    def _new(self, shape: NewRecord, item: str, parent: New | None) -> New:
        new = New(self, shape, item, parent)
        if parent is not None and shape.hop is not None:
            new.ends[self.graph.back(shape.hop)] = End(parent, new.link_field)
        for inner in shape.children:
            assert inner.hop is not None
            child = self._new(inner, self.body.name(inner.entity, f"child {inner.entity}"), new)
            each = call("_values", item, string(inner.key))
            new.ends[inner.hop] = End(child, child.link_field, child.item, each)
            new.children.append(child)
        return new

    def _checked(self, new: New, given: str) -> str:
        """The caller's record with an id, refused if it has a key that would be dropped."""
        shape, keys = new.shape, self.graph.identity(new.shape.entity)
        allowed = [*filter(None, [shape.id]), *shape.fields, *shape.link_fields]
        allowed += [linked.key for linked in shape.linked if not linked.link_fields]
        is_stored = self.layout.home(shape.entity).node.identity is not None
        generated = shape.id and is_stored and all(key.type == "objectId" for key in keys)
        arguments = [given, strings(allowed)]
        inner = {c.shape.key: f"lambda {c.item}: {self._checked(c, c.item)}" for c in new.children}
        for linked in shape.linked:
            if linked.link_fields:
                check = call("_new", "link", strings(["id", *linked.link_fields]))
                inner[linked.key] = f"lambda link: {check}"
        if generated or inner:
            arguments.append(string(shape.id) if generated and shape.id else "None")
        arguments += [mapping(inner)] * bool(inner)
        return call("_new", *arguments)

    def _linked(self, new: New, linked: Linked) -> End:
        hop, key = linked.hop, string(linked.key)
        path = ("id",) if linked.link_fields else ()
        each, item = None, f"{new.item}.get({key})"
        if hop.many or linked.link_fields:
            item = self.body.name(f"{hop.other} {'link' if path else 'id'}", f"linked {hop.other}")
            each = call("_ids", new.item, key)
            if path:
                each = call("_distinct", call("_values", new.item, key), '"id"')
        given = f'{item}["id"]' if path else item

        @cache
        def look_up() -> Rows:
            if new.parent is None and each is None and hop.least:
                return self.look_up(hop.other, given)
            place = self.layout.home(hop.other)
            ids = Ids(call("_ids", *new.everywhere(linked.key, *path)), given=True)
            rows = self.select(place, [by_id(place.node, ids)], role="linked")
            assert place.node.identity is not None
            name = place.node.identity.name
            rows.need(name)
            found = call("_all_found", rows.base, string(name), ids.text, string(hop.other))
            groups = self.body.let(self.body.name(f"{rows.base} by id"), found)
            return replace(rows, lookup=("_copy", groups, given))

        named = Named(given, look_up)
        ours = self.slots(hop)
        shown = [slot for held in ours for slot in (held.node.slots if held.node else (held,))]
        if any(s.role is Role.COPY for s in shown) or any(s.role is Role.EMBEDDED for s in ours):
            look_up()
        return End(named, _link_values(item, linked.link_fields), item, each)

    def top(self, slot: Slot, child: New, each: str) -> str:
        """The new children that the subset shows."""
        keys = []
        for key in self.subset_keys(slot):
            own = child.link_field if key.of_link else child.field
            keys.append((own(key.path[0]) if key.path else child.id(), key.descending))
        return ordered(each, child.item, keys, slot.most)

    def _writes(self, new: New) -> Iterator[tuple[int, Callable[[], None]]]:
        """Looks up what the records copy, and gives their writes, each with its turn."""
        needed = [
            call("_first", f"{new.item}[{string(linked.key)}]")
            if linked.link_fields
            else f"{new.item}.get({string(linked.key)})"
            for linked in new.shape.linked
            if linked.hop.least and not self.slots(linked.hop) and not linked.hop.many
        ]
        if needed:
            # No validator would miss an id that the record itself does not store.
            with self.body.block(*new.loops):
                self.body.add(call("_require", *needed))
        for linked in new.shape.linked:
            new.ends[linked.hop] = self._linked(new, linked)
            self._refuse_second_child(new, linked)
        self._refuse_taken_ids(new)
        if new.shape.hop is not None:
            self.shared.touched.add(new.shape.hop.name)
        home = self.layout.documents.home(new.shape.entity)
        via = self.graph.back(new.shape.hop) if new.shape.hop else None
        if home is None:
            yield 0, lambda: self._insert_documents(new)
        elif home is not via or is_bucketed(self.layout.home(new.shape.entity)):
            yield 0, lambda: self._house(new, home)
        for hop in new.ends:
            if self.layout.pairs(hop.name) and all(c.shape.hop is not hop for c in new.children):
                yield 1, partial(self._insert_pairs, new, hop)
        for linked in new.shape.linked:
            if linked.hop is not home:
                yield 2, partial(self._tell, new, linked.hop)

    def _refuse_second_child(self, new: New, linked: Linked) -> None:
        """Where the parent holds its one child, no unique index would."""
        down, place = self.graph.back(linked.hop), self.layout.home(linked.hop.other)
        slot = place.node.across(down, Role.REFERENCE, Role.EMBEDDED)
        if slot is None or slot.many or linked.hop.many:
            return
        ids = Ids(
            call("_ids", *new.everywhere(linked.key, *["id"] * bool(linked.link_fields))),
            given=True,
        )
        clauses = [by_id(place.node, ids), Clause((slot.name,), '{"$ne": None}', exact=False)]
        taken = self.select(place, clauses, one=True, role="taken")
        problem = string(f"That {down.source} already has {indefinite(down.other)}.")
        self.body.leave_if(f"{taken.item} is not None", f"raise ValueError({problem})")

    def _refuse_taken_ids(self, new: New) -> None:
        """Where each shard checks only its own."""
        place = self.layout.home(new.shape.entity)
        key, documents = place.collection.key, self.layout.documents
        if place.slots or place.collection.time_series:
            return
        if can_repeat_ids(key, place.root, documents):
            ids = Ids(f"[{new.id()} {' '.join(new.loops)}]") if new.loops else Ids(new.id(), True)
            taken = self.select(place, [by_id(place.node, ids)], one=True, role="taken")
            problem = string(f"There is already {indefinite(new.shape.entity)} with that id.")
            self.body.leave_if(f"{taken.item} is not None", f"raise ValueError({problem})")

    def _insert_documents(self, new: New) -> None:
        place = self.layout.home(new.shape.entity)
        document = self.stored(place.node, new, new.link_field)
        if new.parent is None:
            self.body.write(call(f"{collection(place)}.insert_one", document))
        else:
            self._insert_many(collection(place), new.shape.entity, document, new.loops)

    def _insert_many(self, source: str, noun: str, document: str, loops: list[str]) -> None:
        name = self.body.name(f"new {plural(noun)}", f"{noun} documents")
        self.body.let(name, f"[{document} {' '.join(loops)}]")
        with self.body.block(f"if len({name}) > 0"):
            self.body.write(call(f"{source}.insert_many", name))

    def _house(self, new: New, home: Hop) -> None:
        """Puts the records in the parents, or the parents' buckets, that they live in."""
        place, end = self.layout.home(new.shape.entity), new.ends.get(home)
        if end is None:
            raise Unsupported(
                f"{plural(home.source)} live only inside {plural(home.other)}, and this operation "
                f"names none. Add {quoted(home.name)} to its “with”."
            )
        down, parent = (
            self.graph.back(home),
            Ids(end.record.id(), True, isinstance(end.record, Named)),
        )
        self.shared.touched.add(home.name)
        with self.body.block(*new.loops):
            if end.each and isinstance(end.record, Named):
                self.body.leave_if(f"len({end.each}) == 0", missing(home.other))
            with self.body.block(*end.loops):
                if is_bucketed(place):
                    self.add_to_bucket(place, parent, new, end.link)
                    if isinstance(end.record, Named):
                        self.gain(down, parent, new, end.link)
                else:
                    self._embed(new, down, parent, end.link)

    def _embed(self, new: New, down: Hop, parent: Ids, link: LinkValues) -> None:
        """A unique index does not look inside one document, so the filter refuses a second id."""
        has_id = self.layout.home(down.other).node.identity is not None
        guarded = down.many and has_id and bool(self.graph.identity(down.other))
        result = self.gain(down, parent, new, link, unless_linked=guarded, result=True)
        problem = f"There is no {down.source} with that id"
        problem += f", or it already has this {down.other}." if guarded else "."
        self.body.leave_if(f"{result}.matched_count == 0", f"raise LookupError({string(problem)})")

    def _insert_pairs(self, new: New, hop: Hop) -> None:
        pairs, end = self.layout.pairs(hop.name), new.ends[hop]
        assert pairs is not None
        self.shared.touched.add(hop.name)
        pair = without_gaps(self.pair(hop, new.id(), end.record.id(), end.link), pairs.node.slots)
        loops = [*new.loops, *end.loops]
        if end.each is None and isinstance(end.record, Named):
            with self.body.block(*loops, f"if {end.record.id()} is not None"):
                self.body.write(call(f"{collection(pairs)}.insert_one", pair))
        else:
            self._insert_many(collection(pairs), "pair", pair, loops)

    def _tell(self, new: New, hop: Hop) -> None:
        """The upkeep in the existing records that the new ones are linked to."""
        end, back = new.ends[hop], self.graph.back(hop)
        holders, headers = Ids(end.record.id(), one=True, given=True), end.loops
        if end.each and not hop.relationship.fields:
            holders, headers = Ids(end.each, given=True), []
        elif end.each is None and not hop.least:
            headers = [f"if {holders.text} is not None"]
        with self.body.block(*new.loops, *headers):
            self.gain(back, holders, new, end.link)
