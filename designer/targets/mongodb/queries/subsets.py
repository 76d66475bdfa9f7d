"""Keeping a subset in order: a push for a new child, and a refill for all else."""

from functools import partial

from designer.design.graph import Hop
from designer.exports.identifiers import identifier
from designer.layout.model import Place
from designer.layout.slots import Role, Slot
from designer.queries.signatures import SortKey, sort_keys
from designer.queries.source import Unsupported, call, mapping
from designer.targets.mongodb.queries.filters import Ids, by_id, identity, link_to, within
from designer.targets.mongodb.queries.finding import sort_document, top_filter
from designer.targets.mongodb.queries.objects import stored
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.sharded import written
from designer.targets.mongodb.queries.source import dotted, operator
from designer.targets.mongodb.queries.writer import Writer
from designer.text import indefinite, quoted


def entries(w: Writer, down: Hop) -> Place:
    """Where the subset across the hop has its entries."""
    parent = w.layout.home(down.source)
    slot = parent.node.across(down, Role.SUBSET)
    assert slot is not None
    return within(parent, slot)


def order_of(w: Writer, subset: Slot) -> tuple[SortKey, ...]:
    assert subset.hop is not None
    return sort_keys(w.shared.terms, subset.hop.other, subset.order, subset.hop)


def push(w: Writer, down: Hop, entry: str) -> str:
    """What `$push` takes to put the entry in its place, and keep the first few."""
    place = entries(w, down)
    shown, subset, order = Rows(place, "", ""), place.slots[-1], []
    for key in order_of(w, subset):
        roles = [Role.LINK_FIELD] if key.of_link else []
        found = shown.slot_of(key.path[0], *roles) if key.path else None
        order.append((((found or identity(place.node)).name,), key.descending))
    sort = {"$sort": sort_document(order)} if order else {}
    return mapping({"$each": f"[{entry}]", **sort, "$slice": str(subset.most)})


def refill(w: Writer, down: Hop, parents: Ids) -> None:
    subset = entries(w, down).slots[-1]
    about = f"Rebuilds {quoted(subset.name)}, the first {subset.most} in {indefinite(down.source)}."
    parameter = identifier(f"{down.source} id", "snake_case")
    write = partial(_refill, down=down, one=Ids(parameter, one=True))
    name = w.private("refill", down, about, (parameter,), write)
    each = parents.text if parents.one else w.body.name(parameter, f"each {parameter}")
    with w.body.block(None if parents.one else f"for {each} in {parents.text}"):
        w.body.write(call(name, "db", each))


def _refill(w: Writer, down: Hop, one: Ids) -> None:
    parent, children = w.layout.home(down.source), w.layout.home(down.other)
    up, place = w.graph.back(down), entries(w, down)
    subset = place.slots[-1]
    order = w.searches.stored_order(children, order_of(w, subset), up)
    mine = link_to(children, up, one)
    if order is None or mine is None:
        raise Unsupported(f"MongoDB cannot sort the subset {quoted(subset.name)} that way.")
    rows = w.searches.rows(children)
    query = w.searches.query(rows, [mine], order, subset.most)
    flat = Rows(children, rows.base, rows.item, needs=rows.needs, flat=up)
    shown = f"[{stored(w.graph, place.node, rows, flat.link_field)} for {rows.item} in {rows.base}]"
    match = [by_id(parent.node, one)]
    request = call(
        f"{written(w.layout, parent, match, one=True)}.update_one",
        top_filter(parent, match),
        operator("$set", operator(dotted((subset.name,)), shown)),
    )
    if w.layout.target.transactions == "any":
        w.body.let(rows.base, query)
        w.body.write(request)
    else:
        w.body.write(
            lambda: call("_settle", f"lambda: {query()}", f"lambda {rows.base}: {request}")
        )
