"""Where one link is stored, and where an embedded record is put and taken from."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.slots import Node, Role, Slot
from designer.queries.source import call, mapping
from designer.targets.cosmos.queries.conditions import Compare
from designer.targets.cosmos.queries.conversions import kept
from designer.targets.cosmos.queries.crossing import (
    End,
    ancestor_id,
    bucket_parent,
    fetch,
    field_of,
    has_id,
    holder,
    label_of,
    names_id,
    node_of,
    pairs_of,
    variant_of,
)
from designer.targets.cosmos.queries.selecting import Wish, address, select
from designer.targets.cosmos.queries.source import CosmosBody, strings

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


def require(f: CosmosBody, hop: Hop, other: End) -> End:
    """The end across the hop, which has to exist, and to stay as it is copied."""
    found, held = fetch(f, other, label_of(f, hop)), f.documents.holding(hop)
    node, is_whole = node_of(f, other), held.kind == "embed" and f.graph.back(hop).many
    copied = (
        slot.name
        for slot in node.slots
        if slot.role is Role.FIELD and (is_whole or slot.source in held.copies)
    )
    names = map(string, dict.fromkeys(copied))
    f.add(call("writes.rely_on", found.record or "", string(other.entity), other.id, *names))
    return found._replace(optional=other.optional)


def filled(f: CosmosBody, slots: Iterable[Slot], other: End, link: Values) -> dict[str, str]:
    """The id, copies and link fields that these slots hold of the other end."""
    values = {}
    for slot in slots:
        if slot.role in (Role.ID, Role.REFERENCE):
            values[slot.name] = other.id
        elif slot.role is Role.COPY:
            other = fetch(f, other)._replace(optional=other.optional)
            values[slot.name] = kept(slot, field_of(f, other, slot.source))
        elif slot.role is Role.FIELD:
            other = fetch(f, other)._replace(optional=other.optional)
            values[slot.name] = kept(slot, field_of(f, other, slot.source), variant_of(f, other))
        elif slot.role is Role.LINK_FIELD:
            values[slot.name] = kept(slot, link.get(slot.source, "None"))
        elif slot.role is Role.ANCESTOR_ID:
            values[slot.name] = ancestor_id(f, slot.way[1:], other)
    return values


def rekey(f: CosmosBody, node: Node, record: str, changed: Iterable[Slot]) -> None:
    """A synthetic key follows the values that it is made from."""
    key = node.with_role(Role.SYNTHETIC_KEY)
    if key is not None and not set(key.parts).isdisjoint(changed):
        names = strings(slot.name for slot in (key, *key.parts))
        f.add(call("writes.rekey", record, names, str(key.most)))


def present(values: Values) -> str:
    return call("_present", mapping(values))


def entry(f: CosmosBody, slot: Slot, other: End, link: Values) -> str:
    """The object that stands for the other end in an array."""
    assert slot.node is not None
    counts = {one.name: "1" for one in slot.node.slots if one.role is Role.COUNT}
    return present(filled(f, slot.node.slots, other, link) | counts)


def key_of(slot: Slot) -> str | None:
    return string(slot.node.identity.name) if slot.node and slot.node.identity else None


def measure(f: CosmosBody, hop: Hop, record: str) -> None:
    """Sets the count that stands beside the record's ids or embedded records."""
    node = f.layout.home(hop.source).node
    if counter := node.across(hop, Role.COUNT):
        f.add(call("writes.measure", record, strings((holder(node, hop).name, counter.name))))


def keep_minimum(f: CosmosBody, record: str, slot: Slot) -> None:
    """Cosmos DB has no validator to refuse an item that lacks what its schema requires."""
    if slot.least:
        f.add(call("writes.keep_at_least", record, string(slot.name), str(slot.least)))


def add_pair(f: CosmosBody, hop: Hop, source: End, other: End, link: Values) -> None:
    place, near, far = pairs_of(f, hop)
    fields = [slot for slot in place.node.slots if slot.role is Role.LINK_FIELD]
    ids = (source.id, other.id) if hop.toward == "children" else (other.id, source.id)
    values = {"id": call("_pair_id", *ids), near: source.id, far: other.id}
    properties = present(values | filled(f, fields, other, link)) if fields else mapping(values)
    f.add(call("writes.create", string(place.collection.name), properties, pair=True))


def house(
    f: CosmosBody,
    home: Hop,
    parent: End,
    properties: str,
    *,
    is_first: bool = False,
    twins: str = "",
    moves: bool = False,
) -> str:
    """Puts a record in its parent, or in one of its buckets.

    `is_first`: the parent has none yet. `twins`: the stored records with the same id.
    """
    slot, owner = f.layout.home(home.source).slots[-1], parent.record or ""
    if slot.role is Role.BUCKET:
        owner = _open_bucket(f, home, parent, is_first, twins)
    options = {"key": key_of(slot), "most": slot.most, "many": None if slot.many else False}
    arguments = (owner, string(slot.name), properties)
    record = f.hold(
        f"new {home.source}", call("writes.embed", *arguments, **options, moves=moves or None)
    )
    _close(f, home, owner)
    return record


def _open_bucket(f: CosmosBody, home: Hop, parent: End, is_first: bool, twins: str) -> str:
    place = f.layout.home(home.source)
    slot, reference = place.slots[-1], bucket_parent(f, home.source)
    counter, found = place.root.with_role(Role.BUCKET_COUNT), []
    if counter is not None and not is_first:
        has_room = Compare((counter.name,), "range", ("None", str(slot.most)))
        buckets = place._replace(slots=(), node=place.root)
        checks = [names_id(reference.name, parent), has_room]
        found = [f.hold("open bucket", select(f, buckets, checks, Wish(limit=1)).as_one)]
    container, of_parent = string(place.collection.name), mapping({reference.name: parent.id})
    arguments = (container, of_parent, string(slot.name), str(slot.most), *found)
    return f.hold("bucket", call("writes.bucket", *arguments, twins=twins or None))


def _close(f: CosmosBody, home: Hop, owner: str) -> None:
    if f.documents.is_bucketed(home.source):
        sum_up(f, home.source, owner)
    else:
        measure(f, f.graph.back(home), owner)


def sum_up(f: CosmosBody, entity: str, bucket: str) -> None:
    root = f.layout.home(entity).root
    roles = (Role.BUCKET, Role.BUCKET_COUNT, Role.BUCKET_FIRST, Role.BUCKET_LAST)
    records, counter, first, last = map(root.with_role, roles)
    assert records is not None
    assert counter is not None
    times = [f"[{strings((first.source, first.name, last.name))}]"] if first and last else []
    f.add(call("writes.sum_up", bucket, strings((records.name, counter.name)), *times))


def evict(f: CosmosBody, record: End, how: str = "delete") -> None:
    """Deletes the record itself, and corrects the object that it was stored in."""
    f.add(call(f"writes.{how}", record.record or ""))
    if home := f.documents.home(record.entity):
        _close(f, home, owner := f"{record.record}.owner")
        keep_minimum(f, owner, f.layout.home(record.entity).slots[-1])
