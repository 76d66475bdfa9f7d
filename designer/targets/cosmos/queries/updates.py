"""Finding the records of an update or a delete, and setting the fields of an update."""

from collections.abc import Iterator, Sequence

from designer.design.fields import follow
from designer.design.values import Path
from designer.exports.literals import string
from designer.layout import effects as e
from designer.layout.routes import route_from_id
from designer.layout.slots import Role, Slot
from designer.queries.signatures import Assignment, Test
from designer.queries.source import call, mapping
from designer.targets.cosmos.ordering import refilled, spoiled_by_delete, writes_unread
from designer.targets.cosmos.queries import crossing, deletes, links, upkeep
from designer.targets.cosmos.queries.conditions import Check, Compare, Some, in_python
from designer.targets.cosmos.queries.conversions import kept, stored
from designer.targets.cosmos.queries.crossing import End, in_hand
from designer.targets.cosmos.queries.inserts import check_keys, is_needed
from designer.targets.cosmos.queries.links import Spot
from designer.targets.cosmos.queries.scene import Scene
from designer.targets.cosmos.queries.selecting import address, inside, select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.targets.plain_json.values import is_number_as_text
from designer.text import plural


def _slots(f: CosmosBody, change: Assignment, name: str) -> list[Slot]:
    """Several, if variants share the name. A field that tells kinds of item apart has none."""
    slots = f.layout.home(change.entity).node.slots
    return [slot for slot in slots if slot.role is Role.FIELD and slot.source == name]


def _not_none(f: CosmosBody, change: Assignment) -> Iterator[str]:
    """The parameters of fields that cannot be cleared."""
    for path, parameter in change.values.items():
        fields = follow(f.graph.fields(change.entity), path, f.graph.shapes)
        if path in change.increments or (fields and is_needed(fields[-1])):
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
        tested = [
            test for test in tests if test.path[:depth] == path[:depth] and not test.is_negative
        ]
        checks: Sequence[Check] = crossing.on_field(f, tested, depth, ()) if tested else ()
        while depth < len(path) and field.type == "array" and field.items is not None:
            checks = checks[0].inner if checks and isinstance(checks[0], Some) else ()
            with f.temporary():
                each = f.name("element")
                steps.append(f"lambda {each}: {in_python(f, each, checks)}")
            field = field.items
    return f"({', '.join(steps)})" if steps[1:] else steps[0]


def _values(f: CosmosBody, effect: e.SetFields, scene: Scene) -> str:
    change, record = scene.change, scene.subject
    assert change is not None
    if change.changes is None:
        members = [
            f"{_steps(f, change.entity, path, slots[0].name, scene.tests)}: "
            + _value(f, change, path, change.values[path], record)
            for path in effect.paths
            if (slots := _slots(f, change, path[0])) and path not in change.increments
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


def set_fields(f: CosmosBody, effect: e.SetFields, scene: Scene) -> None:
    change, record = scene.change, scene.subject.record or ""
    assert change is not None
    if (values := _values(f, effect, scene)) != "{}":
        f.add(call("writes.update", record, values))
    for path in (path for path in effect.paths if path in change.increments):
        field = f.graph.field_at(change.entity, path)
        assert field is not None
        steps = _steps(f, change.entity, path, _slots(f, change, path[0])[0].name, scene.tests)
        as_text = is_number_as_text(field) or None
        f.add(call("writes.raise_by", record, steps, change.values[path], as_text=as_text))
    node = crossing.node_of(f, scene.subject)
    own = (slot for slot in node.slots if slot.role is Role.FIELD)
    links.rekey(f, node, record, (slot for slot in own if slot.source in effect.fields))


def across(f: CosmosBody, effect: e.Across, scene: Scene) -> None:
    hop, label = effect.hop, crossing.label_of(f, effect.hop)
    if effect.item is None:
        down = refilled(effect)
        if down is hop:
            upkeep.refill(f, down, scene._replace(ends={down: scene.subject}))
        else:
            upkeep.refill_parent(f, down, scene.subject)
        return
    assert scene.change is not None
    others = f.hold(plural(label), crossing.reach(f, hop, effect.way, scene.subject).as_list)
    with f.temporary():
        other = in_hand(f, hop.other, f.name(label))
        inner = scene._replace(subject=other, change=scene.change.along[effect.item], tests=())
        with f.block(f"for {other.record} in {others}"):
            inner.then(f, effect.then)


def set_link_fields(f: CosmosBody, effect: e.SetLinkFields, scene: Scene) -> None:
    hop, side, subject = effect.hop, effect.kept_by, scene.subject
    assert scene.change is not None
    given = scene.change.along[effect.item].link_values
    if side is None:
        found, slots = crossing.find_pairs(f, hop, subject), crossing.pairs_of(f, hop)[0].node.slots
    elif side is not hop:
        way = route_from_id(f.documents, hop)
        found = f.hold(
            plural(crossing.label_of(f, hop)), crossing.reach(f, hop, way, subject).as_list
        )
    elif hop.many and f.documents.holding(hop).kind == "ids":
        array = crossing.holder(crossing.node_of(f, subject), hop)
        assert array.node is not None
        found, slots = inside(subject.record or "", array.name, array.node), array.node.slots
    else:
        found = ""
    with f.temporary():
        each = f.name("pair" if side is None else "entry" if side is hop else hop.other)
        source, other = subject, in_hand(f, hop.other, each)
        source, other = (source, other) if side is hop else (other, source)
        with f.block(f"for {each} in {found}" if found else None):
            if effect.subset is not None:
                upkeep.refill_parent(f, effect.subset, source)
                return
            is_listed = side is None or (side is hop and found)
            spot = Spot(each, slots) if is_listed else links.spot(f, side or hop, source, other)
            assert spot is not None
            values = {
                slot.name: kept(slot, stored(f, field, given[field.name]))
                for field in hop.relationship.fields
                if field.name in effect.fields and (slot := spot.slot(Role.LINK_FIELD, field.name))
            }
            f.add(call("writes.update", spot.record, mapping(values)))


def each_match(f: CosmosBody, effect: e.Match, scene: Scene) -> None:
    """The function of an update or a delete."""
    assert scene.signature is not None
    entity, tests, change = effect.entity, scene.signature.tests, scene.signature.change
    crossing.convert_parameters(f, tests, list(_not_none(f, change)) if change else ())
    if change is not None:
        _check_changes(f, change)
    place, checks = f.layout.home(entity), crossing.checks_for(f, entity, tests)
    if item := writes_unread(f.documents, effect) and address(f, place, checks):
        path = crossing.has_id(f, End(entity, "id")).path
        given = next(c.values[0] for c in checks if isinstance(c, Compare) and c.path == path)
        record, header = End(entity, given, f.hold(entity, item)), None
    elif (found := select(f, place, checks)).one:
        record = in_hand(f, entity, f.hold(entity, found.value))
        header = f"if {record.record} is not None"
    else:
        records = f.hold(plural(entity), found.value)
        record = in_hand(f, entity, f.name(entity))
        header = f"for {record.record} in {records}"
    scene = scene._replace(subject=record, change=change, tests=tests)
    with f.block(header):
        if change is None:
            tested = crossing.tested_hops(tests)
            deletes.remove(f, effect.then, scene, spoiled_by_delete(f.documents, tested))
        else:
            scene.then(f, effect.then)
        f.add(f"writes.match({record.record})")
    f.add("return writes.commit()")
