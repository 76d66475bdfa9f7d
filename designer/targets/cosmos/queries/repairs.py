"""Helpers that bring what is repeated in line with their source. Each may run many times."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from designer.design.graph import Hop
from designer.design.totals import operand
from designer.exports.literals import string
from designer.layout.effects import RefreshCopies
from designer.layout.model import Place
from designer.layout.planning.upkeep import holds_links, is_repeated
from designer.layout.routes import Route
from designer.layout.slots import Node, Role, Slot
from designer.programs.library import Definition
from designer.queries.signatures import SortKey, sort_keys
from designer.queries.source import call, mapping
from designer.targets.cosmos.ordering import decides
from designer.targets.cosmos.queries import crossing
from designer.targets.cosmos.queries.conversions import kept
from designer.targets.cosmos.queries.crossing import (
    End,
    field_of,
    has_id,
    holder,
    in_hand,
    label_of,
    node_of,
)
from designer.targets.cosmos.queries.links import Spot, filled, key_of, own_slots, present, spot
from designer.targets.cosmos.queries.reads import Row, sort_in_memory, stored_order
from designer.targets.cosmos.queries.selecting import Wish, count, select
from designer.targets.cosmos.queries.source import CosmosBody
from designer.text import indefinite, plural


class Copies(NamedTuple):
    """The slots at one place that repeat fields of the record whose id is in `reference`."""

    place: Place
    reference: Slot
    slots: tuple[Slot, ...]


def copies_at(f: CosmosBody, effect: RefreshCopies) -> Copies:
    place = f.layout.home((effect.subset or effect.hop).source)
    if effect.subset is not None:
        subset, node, _ = _subset(f, effect.subset)
        place = place._replace(slots=(*place.slots, subset), node=node)
    reference, slots = holder(place.node, effect.hop), own_slots(place.node, effect.hop)
    if (entry := reference.node) is not None and entry.identity is not None:
        place = place._replace(slots=(*place.slots, reference), node=entry)
        reference, slots = entry.identity, entry.slots
    return Copies(
        place, reference, tuple(s for s in slots if s.role is Role.COPY and not s.snapshot)
    )


def refresher(f: CosmosBody, effect: RefreshCopies) -> str:
    entity, (place, reference, slots) = effect.hop.other, copies_at(f, effect)
    holders = plural((effect.subset or effect.hop).source)

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        source = crossing.fetch(g, End(entity, g.name(f"{entity} id")))._replace(optional=False)
        g.leave_if(f"{source.record} is None", "return")
        found = select(g, place, [crossing.names_id(reference.name, source)])
        label = "entry" if place.node.kind == "reference" else place.node.entity
        records, each = g.hold(plural(label), found.as_list), g.name(label)
        values = {one.name: kept(one, field_of(g, source, one.source)) for one in slots}
        with g.block(f"for {each} in {records}"):
            g.add(call("writes.update", each, mapping(values)))
        about = f"Sets the copies that {holders} have of {indefinite(entity)} to what it holds now."
        return g.define(name, ["db", "writes", source.id], about)

    key = ("refresh", effect.hop, effect.subset)
    return f.module.helper(key, f"refresh {entity} in {holders}", write)


def _subset(f: CosmosBody, down: Hop) -> tuple[Slot, Node, tuple[SortKey, ...]]:
    slot = f.layout.home(down.source).node.across(down, Role.SUBSET)
    assert slot is not None
    assert slot.node is not None
    return slot, slot.node, sort_keys(f.module.terms, down.other, slot.order, down)


def _sources(f: CosmosBody, down: Hop) -> Iterator[tuple[Slot, Slot | None]]:
    """Each slot of a subset, with the child's slot that it repeats."""
    child = f.layout.home(down.other).node
    link = Spot("", own_slots(child, f.graph.back(down)))
    for slot in _subset(f, down)[1].slots:
        if slot.hop is not None:
            yield slot, slot
        elif slot.role is Role.LINK_FIELD:
            yield slot, link.slot(Role.LINK_FIELD, slot.source)
        else:
            yield slot, None


def _entry(f: CosmosBody, down: Hop, child: End) -> str:
    values = {}
    for slot, source in _sources(f, down):
        if source is not None:
            value = f"{child.record}.get({string(source.name)})"
        else:
            value = child.id if slot.role is Role.ID else field_of(f, child, slot.source)
        values[slot.name] = kept(slot, value, crossing.variant_of(f, child))
    return present(values)


def _sorter(f: CosmosBody, down: Hop) -> str:
    slot, node, sort = _subset(f, down)

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        rows = g.name(slot.name)

        def row_of(each: str) -> Row:
            return Row(in_hand(g, down.other, each, node), Spot(each, own_slots(node, None)))

        sort_in_memory(g, rows, down.other, row_of, sort, down)
        return g.define(name, [rows], "")

    label = f"sort {down.source} {slot.name}"
    return f.module.helper(("sort", down), label, write) if sort else "None"


def add_to_subset(f: CosmosBody, down: Hop, parent: str, child: End) -> None:
    slot, entry = _subset(f, down)[0], f.hold("entry", _entry(f, down, child))
    arguments = (parent, string(slot.name), entry, key_of(slot) or "", str(slot.most))
    f.add(call("writes.keep_first", *arguments, _sorter(f, down)))


def _first_children(f: CosmosBody, down: Hop, parent_id: str) -> str:
    """The entries that a subset should have."""
    slot, _, sort = _subset(f, down)

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        parent = End(down.source, g.name(f"{down.source} id"))
        leaving = End(down.other, g.name("leaving"))
        checks = [*crossing.linked_to(g, down, parent), has_id(g, leaving)._replace(op="not in")]
        wish = Wish(stored_order(g, down.other, sort), slot.most)
        found = select(g, g.layout.home(down.other), checks, wish)
        children, each = g.hold(plural(down.other), found.as_list), g.name(down.other)
        entry = _entry(g, down, in_hand(g, down.other, each))
        entries = f"[{entry} for {each} in {children}]"
        if sort and not found.is_sorted:
            g.add(call(_sorter(g, down), entries := g.hold("entries", entries)))
        g.add(f"return {entries}" + ("" if found.is_limited else f"[:{slot.most}]"))
        return g.define(name, ["db", parent.id, leaving.id], "", "list[Any]")

    helper = f.module.helper(("first", down), f"first {down.source} {slot.name}", write)
    return call(helper, "db", parent_id, "writes.leaving")


def _on_each(
    f: CosmosBody, hop: Hop, verb: str, about: str, body: Callable[[CosmosBody, End, str], None]
) -> str:
    """A helper for the source of a hop. That is read first, so that its etag covers the rest."""

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        source = End(hop.source, g.name(f"{hop.source} id"))
        found = select(g, g.layout.home(hop.source), [has_id(g, source)])
        records = g.hold(hop.source if found.one else plural(hop.source), found.value)
        each = records if found.one else g.name(hop.source)
        with g.block(f"if {each} is not None" if found.one else f"for {each} in {records}"):
            body(g, source._replace(record=each), records)
        return g.define(name, ["db", "writes", source.id], about)

    return f.module.helper((verb, hop), f"{verb} {hop.source} {plural(label_of(f, hop))}", write)


def refiller(f: CosmosBody, down: Hop) -> str:
    def body(g: CosmosBody, parent: End, _: str) -> None:
        values = {_subset(g, down)[0].name: _first_children(g, down, parent.id)}
        g.add(call("writes.update", parent.record or "", mapping(values)))

    about = f"Sets {indefinite(down.source)}'s subset to its first {plural(down.other)}."
    return _on_each(f, down, "refill", about, body)


def settler(f: CosmosBody, hop: Hop) -> str:
    """The helper that works out afresh what a record repeats about its links across the hop."""
    kind, count_slot = (
        f.documents.holding(hop).kind,
        f.layout.home(hop.source).node.across(hop, Role.COUNT),
    )

    def body(g: CosmosBody, source: End, repeats: str) -> None:
        values, record = {}, source.record or ""
        if is_repeated(g.documents, hop.source) and count_slot:
            owner = in_hand(g, hop.other, "one.owner").id
            total = f"sum({owner} not in writes.leaving for one in {repeats})"
            g.add(call("writes.update", record, mapping({count_slot.name: total})))
            return
        if kind == "subset":
            values[_subset(g, hop)[0].name] = g.hold("entries", _first_children(g, hop, source.id))
        elif kind == "ids" and not decides(g.documents, hop):
            values = _relisted(g, hop, source)
        if count_slot is not None and holds_links(g.documents, hop):
            name = holder(node_of(g, source), hop).name
            values[count_slot.name] = (
                f"len({values.get(name) or call('_values', record, string(name))})"
            )
        elif count_slot is not None:
            values[count_slot.name] = call(counter(g, hop), "db", source.id)
        values |= _resummed(g, hop, source)
        g.add(call("writes.restate", record, mapping(values)))

    about = f"Works out afresh what {indefinite(hop.source)} keeps about its {plural(hop.other)}."
    return _on_each(f, hop, "settle", about, body)


def _resummed(f: CosmosBody, down: Hop, parent: End) -> dict[str, str]:
    """The parent's sums, from the children that name it."""
    if not (names := f.documents.holding(down).summed):
        return {}
    found = crossing.reach(f, down, Route.SEARCH, parent, Wish(owners=False))
    children, sums = f.hold(f"summed {plural(down.other)}", found.as_list), {}
    for name in names:
        slot, own = (
            node_of(f, parent).sum_of(down, name),
            f.layout.home(down.other).node.holding(name),
        )
        values = call("_values", children, string(own.name if own else name))
        kind = string(operand(f.graph, down.other, (name,)).types[0])
        sums[slot.name] = call(
            "_resummed", f"{parent.record}.get({string(slot.name)})", values, kind
        )
    return sums


def _relisted(f: CosmosBody, down: Hop, parent: End) -> dict[str, str]:
    """The parent's side of its links, from the children that name it. Snapshots stay."""
    node, up = node_of(f, parent), f.graph.back(down)
    children = f.hold(plural(down.other), crossing.reach(f, down, Route.SEARCH, parent).as_list)
    slot, child = holder(node, down), in_hand(f, down.other, f.name(down.other))
    theirs, link = spot(f, up, child, parent), {}
    for one in theirs.slots if theirs else ():
        if theirs and one.role is Role.LINK_FIELD:
            link[one.source] = call("_get", theirs.record, string(one.name))
    slots = slot.node.slots if slot.node else own_slots(node, down)
    is_bare = down.many and slot.node is None
    entry = child.id if is_bare else present(filled(f, slots, child, link))
    fresh = f.hold("entries", f"[{entry} for {child.record} in {children}]")
    frozen = [string(one.name) for one in slots if one.snapshot]
    if down.many:
        old = f"{parent.record}.get({string(slot.name)})"
        keys = [] if is_bare else [key_of(slot) or "", *frozen]
        return {slot.name: f.hold("listed", call("_relisted", old, fresh, *keys))}
    now = f.hold(
        "now",
        f"_first({call('_relisted', parent.record or '', fresh, string(slot.name), *frozen)})",
    )
    return {one.name: kept(one, call("_get", now, string(one.name))) for one in slots}


def counter(f: CosmosBody, hop: Hop) -> str:
    """The helper that counts a record's links across the hop, by the items that decide them."""

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        source, back = End(hop.source, g.name(f"{hop.source} id")), g.graph.back(hop)
        place = g.layout.home(hop.other)
        if g.documents.is_linked(hop):
            place, near, _ = crossing.pairs_of(g, hop)
            total = count(g, place, [crossing.names_id(near, source)])
        elif decides(g.documents, hop):
            total = call("len", crossing.held_ids(g, hop, source).id)
        elif holds_links(g.documents, back):
            total = count(g, place, [crossing.holds_id(g, holder(place.node, back), source)])
        else:
            total = count(g, place, crossing.linked_to(g, hop, source))
        g.add(f"return {total}")
        return g.define(name, ["db", source.id], "", "int")

    return f.module.helper(("count", hop), f"count {hop.source} {plural(label_of(f, hop))}", write)


def finder(f: CosmosBody, entity: str) -> str:
    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        record = End(entity, g.name(f"{entity} id"))
        g.add(f"return {select(g, g.layout.home(entity), [has_id(g, record)]).as_one}")
        return g.define(name, ["db", record.id], "", "Any")

    return f.module.helper(("find", entity), f"find {entity}", write)
