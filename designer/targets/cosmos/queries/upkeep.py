"""What one end of a link writes when the link comes or goes, or what it repeats changes."""

from designer.design.graph import Hop
from designer.design.totals import operand
from designer.exports.literals import string
from designer.layout.effects import AdjustSums, RefreshCopies
from designer.layout.planning.upkeep import holds_links, is_repeated
from designer.layout.slots import Role
from designer.queries.source import call, mapping
from designer.targets.cosmos.ordering import decides
from designer.targets.cosmos.queries import crossing, links, repairs
from designer.targets.cosmos.queries.crossing import End, holder, label_of, node_of
from designer.targets.cosmos.queries.scene import Scene
from designer.targets.cosmos.queries.source import CosmosBody
from designer.text import indefinite, plural


def _holder(f: CosmosBody, hop: Hop, scene: Scene) -> str:
    """The record at the hop's source, to write to."""
    source, label = scene.ends[hop], label_of(f, f.graph.back(hop))
    record = links.target(f, source, label)
    if decides(f.documents, hop):
        return record
    settler = repairs.settler(f, hop)
    kept = call("writes.upkeep", record, settler, source.id, ahead=scene.ahead or None)
    return f.hold(f"{label} upkeep", kept)


def gain(f: CosmosBody, hop: Hop, scene: Scene) -> None:
    node, other = node_of(f, scene.ends[hop]), scene.ends[f.graph.back(hop)]
    if f.documents.holding(hop).kind == "subset":
        record = _holder(f, hop, scene)
        repairs.add_to_subset(f, hop, record, other)
        _count(f, hop, record, 1, scene)
    elif not hop.many:
        values = links.filled(f, links.own_slots(node, hop), other, scene.link)
        record = _holder(f, hop, scene)
        f.add(call("writes.update", record, mapping(values)))
        links.rekey(f, node, record, links.own_slots(node, hop))
    else:
        slot = holder(node, hop)
        value = f.hold("entry", links.entry(f, slot, other, scene.link)) if slot.node else other.id
        record = _holder(f, hop, scene)
        arguments = (record, string(slot.name), value)
        f.add(call("writes.add", *arguments, key=links.key_of(slot), most=slot.most))
        links.measure(f, hop, record)
        _sum(f, hop, record, 1, scene)


def lose(f: CosmosBody, hop: Hop, scene: Scene) -> None:
    node, record = node_of(f, scene.ends[hop]), _holder(f, hop, scene)
    slot = holder(node, hop)
    if hop.many:
        other_id = scene.ends[f.graph.back(hop)].id
        f.add(call("writes.discard", record, string(slot.name), other_id, key=links.key_of(slot)))
        links.measure(f, hop, record)
        _sum(f, hop, record, -1, scene)
    else:
        cleared = {one.name: "None" for one in links.own_slots(node, hop)}
        f.add(call("writes.update", record, mapping(cleared)))
        links.rekey(f, node, record, links.own_slots(node, hop))
    links.keep_minimum(f, record, slot)


def adjust(f: CosmosBody, hop: Hop, scene: Scene, by: int) -> None:
    if is_repeated(f.documents, hop.source):
        _afterwards(f, repairs.settler(f, hop), hop, scene)
    elif not holds_links(f.documents, hop):
        _count(f, hop, _holder(f, hop, scene), by, scene)


def _count(f: CosmosBody, hop: Hop, record: str, by: int, scene: Scene) -> None:
    if (counter := f.layout.home(hop.source).node.across(hop, Role.COUNT)) is None:
        return
    _sum(f, hop, record, by, scene)
    if by > 0:
        most = hop.most if scene.record is None else None
        f.add(call("writes.increment", record, string(counter.name), most=most))
    else:
        other = scene.ends[f.graph.back(hop)]
        f.add(
            call("writes.decrement", record, string(counter.name), other.id or other.record or "")
        )


def _sum(f: CosmosBody, down: Hop, parent: str, by: int, scene: Scene) -> None:
    """Adds the child's values to the parent's sums, or takes them out."""
    for name in f.documents.holding(down).summed:
        child = crossing.fetch(f, scene.ends[f.graph.back(down)])._replace(optional=False)
        value = crossing.field_of(f, child, name)
        _shift(f, down, parent, child, name, *((value, "None") if by > 0 else ("None", value)))


def adjust_sums(f: CosmosBody, effect: AdjustSums, scene: Scene) -> None:
    down, child, change = effect.hop, scene.subject, scene.change
    assert change is not None
    held = crossing.held_ids(f, f.graph.back(down), child)
    parent = End(down.source, held.id)
    with f.block(f"if {parent.id} is not None" if held.optional else None):
        record = _holder(f, down, scene._replace(ends={down: parent}, ahead=True))
        for name in effect.fields:
            old = "None" if name in effect.raised else crossing.field_of(f, child, name)
            if change.changes:
                new = call(f"{change.changes}.get", string(name), old)
            else:
                new = change.values[name,]
            _shift(f, down, record, child, name, new, old)


def _shift(
    f: CosmosBody, down: Hop, parent: str, child: End, name: str, new: str, old: str
) -> None:
    slot = f.layout.home(down.source).node.sum_of(down, name)
    kind = string(operand(f.graph, down.other, (name,)).types[0])
    f.add(call("writes.shift", parent, string(slot.name), kind, child.record or "", new, old))


def admit(f: CosmosBody, hop: Hop, source: End, more: int = 1) -> None:
    """Holds the source to a maximum that it takes a query to see."""
    why = f"That {hop.source} already has {indefinite(hop.other)}."
    if hop.many:
        why = f"That {hop.source} cannot have more than {hop.most:,} {plural(hop.other)}."
    arguments = (repairs.counter(f, hop), source.id, str(hop.most or 1), string(why))
    f.add(call("writes.limit", *arguments, more=None if more else 0))


def _afterwards(f: CosmosBody, job: str, hop: Hop, scene: Scene) -> None:
    leaving = scene.ends[f.graph.back(hop)].id if scene.ahead else None
    f.add_once(call("writes.afterwards", job, scene.ends[hop].id, without=leaving))


def refill(f: CosmosBody, down: Hop, scene: Scene) -> None:
    _afterwards(f, repairs.refiller(f, down), down, scene)


def refill_parent(f: CosmosBody, down: Hop, child: End) -> None:
    child = crossing.fetch(f, child)
    name = string(holder(node_of(f, child), f.graph.back(down)).name)
    record = child.record or ""
    parent_id = call("_get", record, name) if child.optional else f"{record}.get({name})"
    f.add_once(call("writes.afterwards", repairs.refiller(f, down), parent_id))


def refresh(f: CosmosBody, copies: RefreshCopies, scene: Scene) -> None:
    if f.documents.holding(copies.hop).kind == "subset":
        refill(f, copies.hop, scene)
    else:
        f.add_once(call("writes.afterwards", repairs.refresher(f, copies), scene.subject.id))
