"""The function of an update."""

from collections.abc import Iterator, Sequence

from designer.design.fields import follow
from designer.design.graph import Hop
from designer.design.values import Path
from designer.exports.literals import string
from designer.layout.slots import Role, Slot
from designer.queries.signatures import Assignment, Signature, Test
from designer.queries.source import call, mapping
from designer.targets.cosmos.queries import crossing, links, repairs
from designer.targets.cosmos.queries.conditions import Check, Compare, Some, in_python
from designer.targets.cosmos.queries.conversions import kept, stored
from designer.targets.cosmos.queries.crossing import End, in_hand
from designer.targets.cosmos.queries.inserts import check_keys, is_needed
from designer.targets.cosmos.queries.links import Spot
from designer.targets.cosmos.queries.selecting import address, select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.text import plural


def _slots(f: CosmosBody, change: Assignment, name: str) -> list[Slot]:
    """Several, if variants share the name. A field that tells kinds of item apart has none."""
    slots = f.layout.home(change.entity).node.slots
    return [slot for slot in slots if slot.role is Role.FIELD and slot.source == name]


def _not_none(f: CosmosBody, change: Assignment) -> Iterator[str]:
    """The parameters of fields that cannot be cleared."""
    for path, parameter in change.values.items():
        fields = follow(f.graph.fields(change.entity), path, f.graph.shapes)
        if fields and is_needed(fields[-1]):
            yield parameter
    for field in change.hop.relationship.fields if change.hop else ():
        if field.name in change.link_values and is_needed(field):
            yield change.link_values[field.name]
    for along in change.along:
        yield from _not_none(f, along)


def _check_changes(f: CosmosBody, change: Assignment) -> None:
    if change.changes is not None:
        check_keys(f, change.changes, [], list(change.fields))
        fields = [one for one in f.graph.fields(change.entity) if one.name in change.fields]
        if names := [one.name for one in fields if is_needed(one)]:
            f.add(call("_not_cleared", change.changes, f"[{strings(names)}]"))
    for along in change.along:
        _check_changes(f, along)


def _value(f: CosmosBody, change: Assignment, path: Path, given: str, record: End) -> str:
    field = f.graph.field_at(change.entity, path)
    assert field is not None
    value = stored(f, field, given)
    if path[1:]:
        return call("_or_null", value) if field.required and field.nullable else value
    for slot in _slots(f, change, path[0]):
        value = kept(slot, value, crossing.variant_of(f, record))
    return value


def _steps(f: CosmosBody, entity: str, path: Path, name: str, tests: Sequence[Test]) -> str:
    """A path for `writes.update`. In an array it takes the elements that pass the tests on it."""
    steps = []
    fields = follow(f.graph.every_field(entity), path, f.graph.shapes)
    for depth, field in enumerate(fields, 1):
        steps.append(string(field.name if depth > 1 else name))
        tested = [test for test in tests if test.path[:depth] == path[:depth]]
        checks: Sequence[Check] = crossing.on_field(f, tested, depth, ()) if tested else ()
        while depth < len(path) and field.type == "array" and field.items is not None:
            checks = checks[0].inner if checks and isinstance(checks[0], Some) else ()
            with f.temporary():
                each = f.name("element")
                steps.append(f"lambda {each}: {in_python(f, each, checks)}")
            field = field.items
    return f"({', '.join(steps)})" if steps[1:] else steps[0]


def _values(f: CosmosBody, change: Assignment, record: End, tests: Sequence[Test]) -> str:
    if change.changes is None:
        members = [
            f"{_steps(f, change.entity, path, slots[0].name, tests)}: "
            + _value(f, change, path, parameter, record)
            for path, parameter in change.values.items()
            if (slots := _slots(f, change, path[0]))
        ]
        return f"{{{', '.join(members)}}}"
    names = {name: slots[0].name for name in change.fields if (slots := _slots(f, change, name))}
    values = {
        name: _value(f, change, (name,), f"{change.changes}.get({string(name)})", record)
        for name in names
    }
    renamed = {name: string(stored) for name, stored in names.items() if name != stored}
    arguments = (change.changes, f.hold("values", mapping(values)))
    return call("_only", *arguments, *([mapping(renamed)] if renamed else []))


def _apply(f: CosmosBody, change: Assignment, record: End, tests: Sequence[Test] = ()) -> None:
    entity = change.entity
    if change.fields:
        f.add(call("writes.update", record.record or "", _values(f, change, record, tests)))
    last = f.layout.home(entity).root.with_role(Role.BUCKET_LAST)
    if f.documents.is_bucketed(entity) and last is not None and last.source in change.fields:
        links.sum_up(f, entity, f"{record.record}.owner")
    if refresher := repairs.copy_refresher(f, entity, change.fields):
        f.add(call("writes.afterwards", refresher, record.id))
    repairs.refill_parents(f, record, repairs.subsets_showing(f, entity, change.fields))
    for along in change.along:
        assert along.hop is not None
        _apply_across(f, along, along.hop, record)


def _apply_across(f: CosmosBody, change: Assignment, hop: Hop, source: End) -> None:
    label, pairs = crossing.label_of(f, hop), ""
    place = f.layout.home(hop.other)
    if f.documents.is_linked(hop):
        pairs = crossing.find_pairs(f, hop, source)
        with f.temporary():
            each = f.name("pair")
            with f.block(f"for {each} in {pairs}"):
                _set_link(f, change, hop, Spot(each, crossing.pairs_of(f, hop)[0].node.slots))
        if not change.fields and not change.along:
            return
        found = select(f, place, [crossing.has_id(f, crossing.paired_with(f, hop, pairs))])
    elif crossing.is_repeated(f, hop.other):
        found = select(f, place, [crossing.has_id(f, crossing.held_ids(f, hop, source))])
    else:
        found = crossing.across(f, hop, source)
    others, back = f.hold(plural(label), found.as_list), f.graph.back(hop)
    with f.temporary():
        other = in_hand(f, hop.other, f.name(label))
        with f.block(f"for {other.record} in {others}"):
            _apply(f, change, other)
            for way, near, far in ((hop, source, other), (back, other, source)):
                if change.link_values and (spot := links.spot(f, way, near, far)):
                    _set_link(f, change, hop, spot)
                    repairs.relinked(f, way, near)
                if change.link_values:
                    repairs.refill(f, way, near.id)


def _set_link(f: CosmosBody, change: Assignment, hop: Hop, spot: Spot) -> None:
    values = {
        slot.name: kept(slot, stored(f, field, change.link_values[field.name]))
        for field in hop.relationship.fields
        if field.name in change.link_values and (slot := spot.slot(Role.LINK_FIELD, field.name))
    }
    if values:
        f.add(call("writes.update", spot.record, mapping(values)))


def _needs_reading(f: CosmosBody, change: Assignment) -> bool:
    slots = (slot for name in change.fields for slot in _slots(f, change, name))
    return bool(
        change.along
        or repairs.subsets_showing(f, change.entity, change.fields)
        or any(slot.variant and slot.required and slot.nullable for slot in slots)
    )


def each_match(f: CosmosBody, signature: Signature, unread: bool) -> tuple[End, str | None]:
    """The record that a write acts on, and the header of the block in which it does.

    `unread`: nothing of the record is needed but where it is.
    """
    entity = signature.operation.entity or ""
    place = f.layout.home(entity)
    checks = crossing.checks_for(f, entity, signature.tests)
    f.add("writes = _Writes(db)")
    if unread and (item := address(f, place, checks)):
        return in_hand(f, entity, f.hold(entity, item))._replace(
            id=_given_id(f, entity, checks)
        ), None
    found = select(f, place, checks)
    if found.one:
        record = f.hold(entity, found.value)
        return in_hand(f, entity, record), f"if {record} is not None"
    records, record = f.hold(plural(entity), found.value), f.name(entity)
    return in_hand(f, entity, record), f"for {record} in {records}"


def _given_id(f: CosmosBody, entity: str, checks: Sequence[Check]) -> str:
    path = crossing.has_id(f, End(entity, "id")).path
    return next(one.values[0] for one in checks if isinstance(one, Compare) and one.path == path)


def update(f: CosmosBody, signature: Signature) -> None:
    change = signature.change
    assert change is not None
    crossing.convert_parameters(f, signature.tests, list(_not_none(f, change)))
    _check_changes(f, change)
    if not change.fields and not change.along:
        return
    record, header = each_match(f, signature, not _needs_reading(f, change))
    with f.block(header):
        _apply(f, change, record, signature.tests)
    f.add("writes.commit()")
