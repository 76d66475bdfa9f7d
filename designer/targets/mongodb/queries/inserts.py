"""The records that an insert is given, and the requests that store them."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.effects import Put, Require
from designer.layout.model import Place
from designer.layout.planning.upkeep import takes_from
from designer.layout.slots import Role, Slot
from designer.queries.defaults import Default, defaults
from designer.queries.signatures import Linked, NewRecord
from designer.queries.source import call, mapping
from designer.targets.mongodb.queries import links, subsets, sums
from designer.targets.mongodb.queries.filters import Ids, by_id, identity, is_bucketed
from designer.targets.mongodb.queries.objects import LinkValues, Named, Record, about_one, stored
from designer.targets.mongodb.queries.source import array, literal, ordered, strings
from designer.targets.mongodb.queries.writer import Records, Scene, Writer
from designer.targets.mongodb.routing import can_repeat_ids
from designer.text import indefinite


@dataclass
class End:
    """What a new record has across a hop. `each` lists them as `item`; None for just one.

    `existing`: those that all the new records name, if they are not new themselves.
    """

    record: Record
    link: LinkValues
    item: str = ""
    each: str | None = None
    existing: Records | None = None

    @property
    def loops(self) -> list[str]:
        return [f"for {self.item} in {self.each}"] if self.each else []


@dataclass(eq=False)
class New:
    """The records at one level of what the caller gave; `item` is the one being looked at."""

    writer: Writer
    shape: NewRecord
    item: str
    parent: "New | None"
    ends: dict[Hop, End] = field(default_factory=dict)
    children: dict[Hop, "New"] = field(default_factory=dict)

    @property
    def place(self) -> Place:
        return self.writer.layout.home(self.shape.entity)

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
        if like.role is Role.SUM:
            values = "[]"
            if end and end.each:
                values = call(
                    "_values", f"[{end.record.field(like.source)} for {end.item} in {end.each}]"
                )
            total = call("_sum", values, kind := sums.kind_of(like))
            return total if values == "[]" else call("_difference", total, "None", kind)
        if end is None:
            return "[]" if like.many else "None"
        value = about_one(self.writer.graph, like, end.record, end.link)
        if end.each is None:
            return value
        if like.role is Role.SUBSET and isinstance(end.record, New):
            return f"[{value} for {end.item} in {end.record.first(like, end.each)}]"
        values = end.each if value == end.item else f"[{value} for {end.item} in {end.each}]"
        return values if like.many else call("_first", values)

    def first(self, subset: Slot, each: str) -> str:
        """Those of them that the subset shows."""
        keys = []
        for key in subsets.order_of(self.writer, subset):
            own = self.link_field if key.of_link else self.field
            keys.append((own(key.path[0]) if key.path else self.id(), key.descending))
        return ordered(each, self.item, keys, subset.most)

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


def _link_values(item: str, keys: dict[str, str]) -> LinkValues:
    by_name = {name: key for key, name in keys.items()}
    return lambda name: f"{item}.get({string(by_name[name])})"


def given_record(w: Writer, shape: NewRecord, given: str) -> New:
    root = _new(w, shape, w.body.name(f"new {shape.entity}"), None)
    w.body.let(root.item, _checked(w, root, given))
    return root


def _new(w: Writer, shape: NewRecord, item: str, parent: New | None) -> New:
    new = New(w, shape, item, parent)
    if parent is not None and shape.hop is not None:
        new.ends[w.graph.back(shape.hop)] = End(parent, new.link_field)
    for inner in shape.children:
        assert inner.hop is not None
        child = _new(w, inner, w.body.name(inner.entity, f"child {inner.entity}"), new)
        each = call("_values", item, string(inner.key))
        new.ends[inner.hop] = End(child, child.link_field, child.item, each)
        new.children[inner.hop] = child
    return new


def _checked(w: Writer, new: New, given: str) -> str:
    """The caller's record with its id and defaults, refused if a key would be dropped."""
    shape, keys = new.shape, w.graph.identity(new.shape.entity)
    allowed = [*filter(None, [shape.id]), *shape.fields, *shape.link_fields]
    allowed += [linked.key for linked in shape.linked if not linked.link_fields]
    is_stored = new.place.node.identity is not None
    generated = shape.id and is_stored and all(key.type == "objectId" for key in keys)
    arguments = [_filled(w, given, defaults(w.graph, shape)), strings(allowed)]
    inner = {
        child.shape.key: f"lambda {child.item}: {_checked(w, child, child.item)}"
        for child in new.children.values()
    }
    for linked in shape.linked:
        if linked.link_fields:
            link = _filled(w, "link", defaults(w.graph, linked))
            check = call("_new", link, strings(["id", *linked.link_fields]))
            inner[linked.key] = f"lambda link: {check}"
    if generated or inner:
        arguments.append(string(shape.id) if generated and shape.id else "None")
    return call("_new", *arguments, *([mapping(inner)] if inner else []))


def _filled(w: Writer, given: str, rules: list[Default]) -> str:
    target, entries = w.layout.target, []
    for path, declared, value, variant in rules:
        text = literal(target.stored(value, declared, w.graph.shapes))
        entries.append(array([strings(path), text, *map(string, variant)]))
    return call("_with_defaults", given, array(entries)) if entries else given


def put(w: Writer, effect: Put, outer: New) -> New:
    """Stores the records of that level, and gives them."""
    new, home = outer.children[effect.via] if effect.via else outer, effect.home
    if effect.via is None:
        for level, needs in _levels(effect, new):
            _refuse_taken_ids(w, level)
            for need in needs:
                _require(w, need, level)
    if home is None:
        w.changes.insert(new.place, stored(w.graph, new.place.node, new, new.link_field), new.loops)
        return new
    end, down = new.ends[home], w.graph.back(home)
    parent, loops = Ids(end.record.id(), True, end.existing is not None), [*new.loops, *end.loops]
    if end.existing is not None and end.each:
        with w.body.block(*new.loops):
            w.body.leave_if(f"len({end.each}) == 0", links.missing(home.other))
    if is_bucketed(new.place):
        links.add_to_bucket(w, new.place, parent, new, end.link, loops)
    elif end.existing is not None:
        # A unique index does not look inside one document, so the filter refuses a second id.
        guarded = down.many and new.place.node.identity is not None
        guards, update = links.gaining(w, down, new, end.link, unless_there=guarded)
        problem = f"There is no {down.source} with that id"
        problem += f", or it already has this {down.other}." if guarded else "."
        clauses = [by_id(end.existing.place.node, parent), *guards]
        w.changes.modify(
            end.existing.place, clauses, update, one=True, loops=loops, lacking=problem
        )
    return new


def _levels(effect: Put, new: New) -> Iterator[tuple[New, tuple[Require, ...]]]:
    yield new, effect.needs
    for inner in effect.then:
        if isinstance(inner, Put) and inner.via:
            yield from _levels(inner, new.children[inner.via])


def _linked(w: Writer, new: New, linked: Linked) -> End:
    hop, key, place = linked.hop, string(linked.key), w.layout.home(linked.hop.other)
    path = ("id",) if linked.link_fields else ()
    each, item = None, f"{new.item}.get({key})"
    if hop.many or path or w.layout.pairs(hop.name):
        item = w.body.name(f"{hop.other} {'link' if path else 'id'}", f"linked {hop.other}")
        each = call("_values" if path else "_ids", new.item, key)
    named = Named(f'{item}["id"]' if path else item)
    is_needed = hop.least > 0 or hop is w.layout.documents.home(hop.source)
    ids = Ids(call("_ids", *new.everywhere(linked.key, *path)), given=True)
    with w.body.block(*new.loops):
        if path and hop.many:
            w.body.add(call("_distinct", call("_values", new.item, key, '"id"'), key))
        if is_needed and not hop.many and (each or new.parent):
            w.body.add(call("_require", call("_first", call("_values", new.item, key))))
    if is_needed and not (each or new.parent):
        ids = Ids(item, one=True, given=True)
    existing = replace(Records.with_ids(place, ids), record=named)
    return End(named, _link_values(item, linked.link_fields), item, each, existing)


def _require(w: Writer, need: Require, new: New) -> None:
    hop, down = need.hop, w.graph.back(need.hop)
    end = new.ends[hop] = _linked(w, new, next(one for one in new.shape.linked if one.hop is hop))
    named = end.existing
    assert named is not None
    if named.one:
        links.require(w, need, named)
    else:
        _require_several(w, need, named)
    if need.vacant and (slot := named.place.node.across(down, Role.REFERENCE, Role.EMBEDDED)):
        # Where the parent holds its one child, no unique index would refuse a second.
        problem = string(f"That {down.source} already has {indefinite(down.other)}.")
        taken = f"len({named.read().values(slot.name)}) > 0"
        w.body.leave_if(taken, f"raise ValueError({problem})")


def _require_several(w: Writer, need: Require, named: Records) -> None:
    def check(count: str) -> None:
        w.body.leave_if(f"{count} < len({named.ids().text})", links.missing(need.hop.other))

    if need.reads:
        rows = named.rows = w.searches.select(named.place, named.clauses, role="linked")
        check(f"len({rows.base})")
        if isinstance(named.record, Named) and takes_from(w.layout.documents, need.hop):
            groups = w.searches.grouped(rows, (identity(rows.node).name,), "id")
            named.record.found = replace(rows, lookup=("_copy", groups, named.record.given))
    else:
        named.unconfirmed = check
    if need.locks:
        named.confirm(lambda result: w.changes.lock(named.place, named.clauses, result=result))


def _refuse_taken_ids(w: Writer, new: New) -> None:
    place, entity = new.place, new.shape.entity
    if place.collection.time_series or place.node.identity is None:
        return
    ids = Ids(f"[{new.id()} {' '.join(new.loops)}]") if new.loops else Ids(new.id(), True)
    if place.slots and new.loops and w.graph.identity(entity):
        # A unique index does not look inside one document.
        w.body.add(call("_distinct", ids.text, string(new.shape.key)))
    elif not place.slots and can_repeat_ids(place.collection.key, place.root, w.layout.documents):
        # Each shard checks only its own.
        taken = w.searches.select(place, [by_id(place.node, ids)], one=True, role="taken")
        problem = string(f"There is already {indefinite(entity)} with that id.")
        w.body.leave_if(f"{taken.item} is not None", f"raise ValueError({problem})")


def attached(w: Writer, hop: Hop, scene: Scene) -> Scene:
    """The scene of the new records' links across the hop."""
    new = scene.new
    assert new is not None
    end, loops = new.ends[hop], new.loops
    others = end.existing or Records(w.layout.home(hop.other), record=end.record)
    if end.existing is not None and hop.relationship.fields:
        loops, each = [*loops, *end.loops], Ids(end.record.id(), one=True, given=True)
        others = replace(others, clauses=[by_id(others.place.node, each)], one=True)
    elif end.existing is not None and loops:
        key = next(linked.key for linked in new.shape.linked if linked.hop is hop)
        own = Ids(call("_ids", new.item, string(key)), given=True)
        others = replace(others, clauses=[by_id(others.place.node, own)])
    ends = {hop: Records(new.place, record=new), w.graph.back(hop): others}
    return replace(scene, ends=ends, link=end.link, loops=loops)
