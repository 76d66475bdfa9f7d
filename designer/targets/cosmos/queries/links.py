"""Where one link is stored, and the writes that add or remove it at each end."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.slots import Node, Role, Slot
from designer.programs.library import Definition
from designer.queries.source import call, mapping
from designer.targets.cosmos.queries.conditions import Compare
from designer.targets.cosmos.queries.conversions import kept
from designer.targets.cosmos.queries.crossing import (
    End,
    bucket_parent,
    fetch,
    field_of,
    has_id,
    holder,
    is_repeated,
    label_of,
    names_id,
    node_of,
    pairs_of,
    variant_of,
)
from designer.targets.cosmos.queries.selecting import Wish, address, select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.text import indefinite, plural

# Expressions by the name of a field, or of a stored property.
Values = Mapping[str, str]


class Spot(NamedTuple):
    """An object that stands for one link, and its slots that belong to that link."""

    record: str
    slots: tuple[Slot, ...]

    def slot(self, role: Role, field: str) -> Slot | None:
        return next((one for one in self.slots if one.role is role and one.source == field), None)


def own_slots(node: Node, hop: Hop | None) -> tuple[Slot, ...]:
    return tuple(slot for slot in node.slots if slot.hop is hop)


def spot(f: CosmosBody, hop: Hop, source: End, other: End) -> Spot | None:
    """Where the source's item holds its link to the other; None if it does not."""
    kind, node = f.documents.holding(hop).kind, node_of(f, source)
    if kind in ("inside", "bucketed") and not hop.many:
        slots = (slot for slot in own_slots(node, None) if slot.role is Role.LINK_FIELD)
        return Spot(source.record or "", tuple(slots))
    if kind != "ids" and not (kind == "embed" and f.graph.back(hop).many):
        return None
    slot = holder(node, hop)
    if slot.node is None or slot.node.identity is None:
        return Spot(source.record or "", own_slots(node, hop))
    names = strings((slot.name, slot.node.identity.name))
    return Spot(call("_entry", source.record or "", names, other.id), own_slots(slot.node, None))


def target(f: CosmosBody, end: End, label: str = "") -> str:
    """The record to write to. It is not read if its id says where it is."""
    if end.record is None and (end.entity, end.id) not in f.fetched and not end.optional:
        place = f.layout.home(end.entity)
        if unread := address(f, place, [has_id(f, end)]):
            return f.hold(label or end.entity, unread)
    return fetch(f, end, label).record or ""


def required(f: CosmosBody, end: End, label: str = "") -> End:
    """With its record, which has to exist if there is an id."""
    if end.record is not None:
        return end
    found = fetch(f, end, label)
    f.add(call("_existing", found.record or "", string(end.entity), end.id))
    return found._replace(optional=end.optional)


def filled(f: CosmosBody, slots: Iterable[Slot], other: End, link: Values) -> dict[str, str]:
    """The id, copies and link fields that these slots hold of the other end."""
    values = {}
    for slot in slots:
        if slot.role in (Role.ID, Role.REFERENCE):
            values[slot.name] = other.id
        elif slot.role is Role.COPY:
            other = required(f, other)
            values[slot.name] = kept(slot, field_of(f, other, slot.source))
        elif slot.role is Role.LINK_FIELD:
            values[slot.name] = kept(slot, link.get(slot.source, "None"))
    return values


def present(values: Values) -> str:
    return call("_present", mapping(values))


def _key(slot: Slot) -> str | None:
    return string(slot.node.identity.name) if slot.node and slot.node.identity else None


def keeps_track(f: CosmosBody, hop: Hop) -> bool:
    """Whether the source has anything to change when a link across the hop comes or goes."""
    held = f.documents.holding(hop)
    repeats = held.kind == "embed" and f.graph.back(hop).many
    return held.kind in ("ids", "subset") or held.counted or repeats


def recount(f: CosmosBody, hop: Hop, source: End, by: int) -> None:
    counter = node_of(f, source).across(hop, Role.COUNT)
    if counter is None:
        return
    if is_repeated(f, hop.source):
        f.add(call("writes.afterwards", _repeat_counter(f, hop, counter), source.id))
        return
    record = target(f, source, label_of(f, f.graph.back(hop)))
    f.add(call("writes.increment", record, string(counter.name), *(["-1"] if by < 0 else [])))


def _repeat_counter(f: CosmosBody, up: Hop, counter: Slot) -> str:
    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        record = End(up.source, g.name(f"{up.source} id"))
        repeats = g.hold(
            "repeats", select(g, g.layout.home(up.source), [has_id(g, record)]).as_list
        )
        with g.block(f"for repeat in {repeats}"):
            g.add(call("writes.update", "repeat", mapping({counter.name: f"len({repeats})"})))
        about = f"Tells each repeat of {indefinite(up.source)} how many {plural(up.other)} hold it."
        return g.define(name, ["db", "writes", record.id], about)

    return f.module.helper(("count", up), f"recount {up.source}", write)


def attach(f: CosmosBody, hop: Hop, source: End, other: End, link: Values) -> None:
    """The source's side of a new link, but for a subset and for a record's own home."""
    kind, node = f.documents.holding(hop).kind, node_of(f, source)
    if kind == "ids" and not hop.many:
        values = filled(f, own_slots(node, hop), other, link)
        source = source._replace(record=target(f, source))
        f.add(call("writes.update", source.record or "", mapping(values)))
    elif kind == "ids" or (kind == "embed" and f.graph.back(hop).many):
        slot, value = holder(node, hop), other.id
        if slot.node is not None:
            values = filled(f, slot.node.slots, other, link)
            for field in slot.node.slots:
                if field.role is Role.COUNT:
                    values[field.name] = "1"
                elif field.role is Role.FIELD:
                    other = required(f, other)
                    value = field_of(f, other, field.source)
                    values[field.name] = kept(field, value, variant_of(f, other))
            value = f.hold("entry", present(values))
        source = source._replace(record=target(f, source, label_of(f, f.graph.back(hop))))
        arguments = (source.record or "", string(slot.name), value)
        f.add(call("writes.add", *arguments, key=_key(slot), most=slot.most))
    recount(f, hop, source, 1)


def _keep_minimum(f: CosmosBody, record: str, slot: Slot) -> None:
    """Cosmos DB has no validator to refuse an item that lacks what its schema requires."""
    if slot.least:
        f.add(call("writes.keep_at_least", record, string(slot.name), str(slot.least)))


def release(f: CosmosBody, hop: Hop, source: End, other_id: str) -> None:
    """The same for a link that goes."""
    kind, node = f.documents.holding(hop).kind, node_of(f, source)
    if kind == "ids" or (kind == "embed" and f.graph.back(hop).many):
        slot = holder(node, hop)
        source = source._replace(record=target(f, source, label_of(f, f.graph.back(hop))))
        record = source.record or ""
        if hop.many:
            f.add(call("writes.discard", record, string(slot.name), other_id, key=_key(slot)))
        else:
            cleared = {one.name: "None" for one in own_slots(node, hop)}
            f.add(call("writes.update", record, mapping(cleared)))
        _keep_minimum(f, record, slot)
    recount(f, hop, source, -1)


def add_pair(f: CosmosBody, hop: Hop, source: End, other: End, link: Values, once: bool) -> None:
    """`once`: another caller may be making the same link."""
    place, near, far = pairs_of(f, hop)
    fields = [slot for slot in place.node.slots if slot.role is Role.LINK_FIELD]
    values = {"id": "_new_id()", near: source.id, far: other.id, **filled(f, fields, other, link)}
    if once:
        values["id"] = call(
            "_pair_id", *((source.id, other.id)[:: 1 if hop.toward == "children" else -1])
        )
    properties = present(values) if fields else mapping(values)
    f.add(call("writes.create", string(place.collection.name), properties, pair=once or None))


def house(f: CosmosBody, home: Hop, parent: End, properties: str, is_new: bool) -> str:
    """Puts a record in its parent, or in one of its buckets. `is_new`: the parent has none yet."""
    place = f.layout.home(home.source)
    slot = place.slots[-1]
    if slot.role is Role.BUCKET:
        owner = _open_bucket(f, home, parent, is_new)
    else:
        owner = required(f, parent, label_of(f, home)).record or ""
    many = None if slot.many else False
    arguments = (owner, string(slot.name), properties)
    embedded = call("writes.embed", *arguments, key=_key(slot), most=slot.most, many=many)
    record = f.hold(f"new {home.source}", embedded)
    if slot.role is Role.BUCKET:
        sum_up(f, home.source, owner)
    return record


def _open_bucket(f: CosmosBody, home: Hop, parent: End, is_new: bool) -> str:
    place = f.layout.home(home.source)
    slot, reference = place.slots[-1], bucket_parent(f, home.source)
    counter, found = place.root.with_role(Role.BUCKET_COUNT), []
    if counter is not None and not is_new:
        has_room = Compare((counter.name,), "range", ("None", str(slot.most)))
        buckets = place._replace(slots=(), node=place.root)
        checks = [names_id(reference.name, parent), has_room]
        found = [f.hold("open bucket", select(f, buckets, checks, Wish(limit=1)).as_one)]
    container, of_parent = string(place.collection.name), mapping({reference.name: parent.id})
    arguments = (container, of_parent, string(slot.name), str(slot.most), *found)
    return f.hold("bucket", call("writes.bucket", *arguments))


def sum_up(f: CosmosBody, entity: str, bucket: str) -> None:
    root = f.layout.home(entity).root
    roles = (Role.BUCKET, Role.BUCKET_COUNT, Role.BUCKET_FIRST, Role.BUCKET_LAST)
    records, counter, first, last = map(root.with_role, roles)
    assert records is not None
    assert counter is not None
    times = [f"[{strings((first.source, first.name, last.name))}]"] if first and last else []
    f.add(call("writes.sum_up", bucket, strings((records.name, counter.name)), *times))


def evict(f: CosmosBody, record: End) -> None:
    """Deletes the record itself, and nothing else."""
    f.add(call("writes.delete", record.record or ""))
    tidy_home(f, record)


def tidy_home(f: CosmosBody, gone: End) -> None:
    """What is left to do in the object that a deleted record was stored in."""
    owner, slots = f"{gone.record}.owner", f.layout.home(gone.entity).slots
    if f.documents.is_bucketed(gone.entity):
        sum_up(f, gone.entity, owner)
    elif slots:
        _keep_minimum(f, owner, slots[-1])
