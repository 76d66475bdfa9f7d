"""Helpers that bring copies and subsets in line with their source. Each may run many times."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.slots import Node, Role, Slot
from designer.programs.library import Definition
from designer.queries.signatures import SortKey, sort_keys
from designer.queries.source import call, mapping
from designer.targets.cosmos.queries import crossing
from designer.targets.cosmos.queries.conversions import kept
from designer.targets.cosmos.queries.crossing import End, field_of, in_hand
from designer.targets.cosmos.queries.links import Spot, own_slots, present, target
from designer.targets.cosmos.queries.reads import Row, sort_in_memory, stored_order
from designer.targets.cosmos.queries.selecting import Wish, select
from designer.targets.cosmos.queries.source import CosmosBody
from designer.text import indefinite, plural


class Copies(NamedTuple):
    """The slots at one place that repeat fields of the record whose id is in `reference`."""

    place: Place
    reference: Slot
    slots: tuple[Slot, ...]


def copies_of(f: CosmosBody, entity: str) -> Iterator[Copies]:
    for hop in f.graph.hops_from[entity]:
        for place, slot in f.layout.holders(hop.name):
            if slot.role is not Role.REFERENCE or slot.hop is not f.graph.back(hop):
                continue
            reference, slots = slot, own_slots(place.node, slot.hop)
            if slot.node is not None and slot.node.identity is not None:
                place = place._replace(slots=(*place.slots, slot), node=slot.node)
                reference, slots = slot.node.identity, slot.node.slots
            if fresh := tuple(s for s in slots if s.role is Role.COPY and not s.snapshot):
                yield Copies(place, reference, fresh)


def copy_refresher(
    f: CosmosBody, entity: str, changed: Collection[str] | None = None
) -> str | None:
    """The helper for the copies of these fields, or of any; None if there are none."""
    stale = tuple(
        copies
        for copies in copies_of(f, entity)
        if changed is None or any(slot.source in changed for slot in copies.slots)
    )

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        source = End(entity, g.name(f"{entity} id"))
        source = crossing.fetch(g, source)._replace(optional=False)
        with g.block(f"if {source.record} is None"):
            g.add("return")
        for place, reference, slots in stale:
            with g.temporary():
                found = select(g, place, [crossing.names_id(reference.name, source)])
                label = "entry" if place.node.kind == "reference" else place.node.entity
                holders, each = g.hold(plural(label), found.as_list), g.name(label)
                values = {one.name: kept(one, field_of(g, source, one.source)) for one in slots}
                with g.block(f"for {each} in {holders}"):
                    g.add(call("writes.update", each, mapping(values)))
        about = f"Sets the copies of {indefinite(entity)}'s fields to what it holds now."
        return g.define(name, ["db", "writes", source.id], about)

    return f.module.helper(stale, f"refresh copies of {entity}", write) if stale else None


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


def add_to_subset(f: CosmosBody, down: Hop, parent: End, child: End) -> None:
    slot, entry = _subset(f, down)[0], f.hold("entry", _entry(f, down, child))
    arguments = (target(f, parent), string(slot.name), entry, str(slot.most), _sorter(f, down))
    f.add(call("writes.keep_first", *arguments))


def refiller(f: CosmosBody, down: Hop) -> str:
    slot, _, sort = _subset(f, down)

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        parent = End(down.source, g.name(f"{down.source} id"))
        # The parent is read first, so that a change that the query misses shows in the next round.
        record = crossing.fetch(g, parent).record or ""
        wish = Wish(stored_order(g, down.other, sort), slot.most)
        found = crossing.across(g, down, parent, wish)
        children = g.hold(plural(down.other), found.as_list)
        each = g.name(down.other)
        entry = _entry(g, down, in_hand(g, down.other, each))
        entries = g.hold("entries", f"[{entry} for {each} in {children}]")
        if sort and not found.is_sorted:
            g.add(call(_sorter(g, down), entries))
        entries += "" if found.is_limited else f"[:{slot.most}]"
        g.add(call("writes.update", record, mapping({slot.name: entries})))
        about = f"Sets {indefinite(down.source)}'s subset to its first {plural(down.other)}."
        return g.define(name, ["db", "writes", parent.id], about)

    return f.module.helper(("refill", down), f"refill {down.source} {slot.name}", write)


def refill(f: CosmosBody, down: Hop, parent_id: str) -> None:
    if f.documents.holding(down).kind == "subset":
        f.add(call("writes.afterwards", refiller(f, down), parent_id))


def subsets_showing(
    f: CosmosBody, entity: str, fields: Collection[str] | None = None, hop: Hop | None = None
) -> list[Hop]:
    """The hops to the parents whose subsets repeat these fields, or the link across `hop`."""
    found = []
    for up in f.graph.owners[entity]:
        down = f.graph.back(up)
        if f.documents.holding(down).kind == "subset" and any(
            slot.hop is hop and (fields is None or slot.source in fields)
            for slot in _subset(f, down)[1].slots
        ):
            found.append(up)
    return found


def refill_parents(f: CosmosBody, child: End, ups: list[Hop]) -> None:
    for up in ups:
        child = crossing.fetch(f, child)
        name = string(crossing.holder(crossing.node_of(f, child), up).name)
        parent_id = f"{child.record}.get({name})"
        if child.optional:
            parent_id = call("_get", child.record or "", name)
        refill(f, f.graph.back(up), parent_id)


def relinked(f: CosmosBody, hop: Hop, source: End) -> None:
    """The source's link across a hop has changed, and subsets may repeat that."""
    ups = subsets_showing(f, hop.source, hop=hop)
    refill_parents(f, source, [up for up in ups if up is not hop])
