"""The new records of an insert, and their links."""

from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout import effects as e
from designer.layout.planning.refusing import cannot_stand_alone
from designer.layout.planning.upkeep import gaining
from designer.layout.slots import Node, Role
from designer.queries.defaults import defaults
from designer.queries.signatures import Linked, NewRecord
from designer.queries.source import call
from designer.targets.cosmos.ordering import sides_left_to_put
from designer.targets.cosmos.queries import crossing, links, upkeep
from designer.targets.cosmos.queries.conditions import Owner
from designer.targets.cosmos.queries.conversions import (
    callers_id,
    id_for,
    is_text_id,
    kept,
    literal,
    stored,
    stored_id,
)
from designer.targets.cosmos.queries.crossing import End, label_of
from designer.targets.cosmos.queries.links import Values
from designer.targets.cosmos.queries.scene import Scene
from designer.targets.cosmos.queries.selecting import select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.targets.plain_json.values import is_number_as_text


class Tie(NamedTuple):
    """A link from the new record."""

    hop: Hop
    other: End
    link: Values


def check_keys(f: CosmosBody, given: str, required: list[str], known: list[str]) -> None:
    lists = {"required": required, "optional": [key for key in known if key not in required]}
    f.add(call("_check", given, **{n: f"[{strings(keys)}]" for n, keys in lists.items() if keys}))


def _get(given: str, key: str) -> str:
    return f"{given}.get({string(key)})"


def is_needed(field: Field) -> bool:
    return field.required and not field.nullable


def _link_fields(hop: Hop, keys: dict[str, str]) -> dict[str, Field]:
    fields = {field.name: field for field in hop.relationship.fields}
    return {key: fields[name] for key, name in keys.items()}


def _link_values(f: CosmosBody, hop: Hop, keys: dict[str, str], given: str) -> Values:
    fields = _link_fields(hop, keys)
    return {field.name: stored(f, field, _get(given, key)) for key, field in fields.items()}


def _with_defaults(f: CosmosBody, shape: NewRecord | Linked, given: str, into: str = "") -> str:
    """A variable with what the caller gave, and the defaults of what was left out."""
    rules = [
        [[*one.path], f.layout.target.stored(one.value, one.field, f.graph.shapes), *one.variant]
        for one in defaults(f.graph, shape)
    ]
    if not rules:
        return given
    return f.let(into or f.name(f"whole {given}"), call("_with_defaults", given, literal(rules)))


def _must_link(f: CosmosBody, hop: Hop) -> bool:
    return hop.least > 0 or cannot_stand_alone(f.documents, hop) is not None


def _check(f: CosmosBody, record: NewRecord, given: str) -> None:
    identity = f.graph.identity(record.entity)
    needed = [
        one.name for one in f.graph.fields(record.entity) if is_needed(one) or one in identity
    ]
    link_fields = _link_fields(record.hop, record.link_fields) if record.hop else {}
    required = [record.id] if record.id and identity else []
    required += [name for name in record.fields if name in needed]
    required += [key for key, field in link_fields.items() if is_needed(field)]
    required += [one.key for one in record.linked if _must_link(f, one.hop)]
    required += [one.key for one in record.children if one.hop and one.hop.least]
    known = [*([record.id] if record.id else []), *record.fields, *link_fields]
    known += [*(one.key for one in record.linked), *(one.key for one in record.children)]
    check_keys(f, given, required, known)


def _new_id(f: CosmosBody, record: NewRecord, node: Node, given: str, caller: str) -> str:
    """`caller`: the dict as it was passed, without defaults."""
    entity, identity = record.entity, f.graph.identity(record.entity)
    if node.identity is None:
        return ""
    if record.id is not None:
        value = stored_id(f, entity, _get(given, record.id))
        if not identity and record.hop is None:
            value = call("writes.id_for", caller, string(record.id))
        elif not identity:
            value += f" or {call('writes.new_id', string(entity))}"
    else:
        parts = [stored(f, field, _get(given, field.name)) for field in identity]
        value = call("_id_text", *parts) if is_text_id(f, entity) else parts[0]
    return f.hold(f"{entity} id", value)


def _tie(f: CosmosBody, linked: Linked, given: str, optional: bool) -> Tie:
    """`given` is an id, or a dict with an id and the link's fields."""
    hop, link = linked.hop, {}
    if linked.link_fields:
        given = f.hold("link", given, "Any")
        fields = _link_fields(hop, linked.link_fields)
        required = ["id", *(key for key, field in fields.items() if is_needed(field))]
        with f.block(f"if {given}" if optional else None):
            _with_defaults(f, linked, given, into=given)
            check_keys(f, given, required, list(fields))
        link = dict(_link_values(f, hop, linked.link_fields, given))
        given = _get(given, "id")
    other_id = f.hold(f"{label_of(f, hop)} id", stored_id(f, hop.other, given))
    return Tie(hop, links.require(f, hop, End(hop.other, other_id, optional=optional)), link)


def _properties(
    f: CosmosBody, record: NewRecord, node: Node, given: str, new_id: str, ties: list[Tie]
) -> str:
    variants = f.graph.entities[record.entity].variants
    variant = _get(given, variants.discriminator) if variants else ""
    home = next((tie for tie in ties if tie.hop is f.documents.home(record.entity)), None)
    held: dict[str, str] = {}
    for tie in ties:
        if f.documents.holding(tie.hop).kind == "ids":
            held |= links.filled(f, links.own_slots(node, tie.hop), tie.other, tie.link)
    values: dict[str, str] = {}
    for slot in node.slots:
        if slot.name in held:
            values[slot.name] = held[slot.name]
        elif slot.role is Role.ID:
            plain = slot is node.identity and slot.as_text != is_text_id(f, record.entity)
            values[slot.name] = id_for(f, record.entity, slot, new_id)
            if plain and record.id is None and slot.field is not None:
                values[slot.name] = stored(f, slot.field, _get(given, slot.source))
        elif slot.role is Role.FIELD and slot.field is not None:
            # Variants may share a name, and then the one that may be null decides.
            value = values.get(slot.name) or stored(f, slot.field, _get(given, slot.source))
            values[slot.name] = kept(slot, value, variant)
        elif slot.role is Role.TYPE:
            values[slot.name] = string(slot.value)
        elif slot.role is Role.SYNTHETIC_KEY:
            parts = (values[part.name] for part in slot.parts)
            values[slot.name] = call("_synthetic_key", *parts, str(slot.most))
        elif slot.role is Role.EXPIRY:
            values[slot.name] = slot.value
        elif slot.role is Role.LINK_FIELD and slot.hop is None and home is not None:
            values[slot.name] = kept(slot, home.link.get(slot.source, "None"))
        elif slot.role is Role.SUM and slot.field is not None:
            values[slot.name] = '"0"' if is_number_as_text(slot.field) else "0"
        elif slot.role is Role.COUNT or slot.many:
            values[slot.name] = "[]" if slot.many else "0"
    return links.present(values)


def _connect(f: CosmosBody, effect: e.Put, scene: Scene, tie: Tie) -> None:
    """What a link needs besides the new record's own to-one side."""
    hop, back, other = tie.hop, f.graph.back(tie.hop), tie.other._replace(optional=False)
    scene = scene.linking(f, hop, other)._replace(link=tie.link)
    is_vacant = any(need.hop is hop and need.vacant for need in effect.needs)
    is_inside = f.documents.holding(hop).kind == "inside"
    with f.block(f"if {other.id} is not None" if tie.other.optional else None):
        if is_vacant and not is_inside:
            upkeep.admit(f, back, other)
        for side in sides_left_to_put(f.documents, effect, hop):
            scene.then(f, gaining(f.documents, side, is_new=True))
        scene.then(f, [one for one in effect.then if isinstance(one, e.Attach) and one.hop is hop])


def _each(key: str, given: str, least: int) -> str:
    values = call("_or", _get(given, key), "[]")
    if least:
        values = call("_at_least", str(least), string(key), f"{given}[{string(key)}]")
    return values


def _twins(f: CosmosBody, new: End, parent: End) -> str:
    """No bucket would notice that another of the parent's holds the id already."""
    twins, place = f.hold("twins", "[]"), f.layout.home(new.entity)
    in_parent = Owner((crossing.names_id(crossing.bucket_parent(f, new.entity).name, parent),))
    with f.block("if writes.may_exist()"):
        f.add(f"{twins} = {select(f, place, [in_parent, crossing.has_id(f, new)]).as_list}")
    return twins


def _store(f: CosmosBody, effect: e.Put, new_id: str, properties: str, ties: list[Tie]) -> str:
    entity, home = effect.entity, effect.home
    if home is not None and home.many:
        return f.hold(f"new {entity}", properties)
    properties = f.hold("properties", properties)
    if home is None:
        container = string(f.layout.home(entity).collection.name)
        return f.hold(f"new {entity}", call("writes.create", container, properties))
    parent, twins = next(tie.other for tie in ties if tie.hop is home), ""
    if effect.via is None and new_id and f.documents.is_bucketed(entity):
        twins = _twins(f, End(entity, new_id), parent)
    is_first = f.graph.back(home) is effect.via
    return links.house(f, home, parent, properties, is_first=is_first, twins=twins)


def _create(f: CosmosBody, effect: e.Put, scene: Scene, record: NewRecord, given: str) -> End:
    entity, node = record.entity, f.layout.home(record.entity).node
    caller, given = given, _with_defaults(f, record, given)
    _check(f, record, given)
    new_id, ties = _new_id(f, record, node, given, caller), []
    if effect.via is not None:
        link = _link_values(f, effect.via, record.link_fields, given)
        ties.append(Tie(f.graph.back(effect.via), scene.subject, link))
    for linked in record.linked:
        if not linked.hop.many:
            optional, value = not _must_link(f, linked.hop), _get(given, linked.key)
            value += " or {}" if optional and linked.link_fields else ""
            ties.append(_tie(f, linked, value, optional))
    properties = _properties(f, record, node, given, new_id, ties)
    parents = tuple((tie.hop, tie.other) for tie in ties)
    new = End(entity, new_id, _store(f, effect, new_id, properties, ties), parents=parents)
    scene = scene._replace(subject=new, record=record, given=given)
    for tie in ties:
        _connect(f, effect, scene, tie)
    for linked in (one for one in record.linked if one.hop.many):
        values = _each(linked.key, given, linked.hop.least or int(linked.hop is effect.home))
        values = (
            call("_once_each", values, string(linked.key))
            if linked.link_fields
            else f"_distinct({values})"
        )
        with f.temporary():
            each = f.name("link" if linked.link_fields else f"given {label_of(f, linked.hop)} id")
            with f.block(f"for {each} in {values}"):
                _connect(f, effect, scene, _tie(f, linked, each, optional=False))
    scene.then(f, [one for one in effect.then if not isinstance(one, e.Attach)])
    return new


def put(f: CosmosBody, effect: e.Put, scene: Scene) -> None:
    if scene.record is None:
        assert scene.signature is not None
        assert scene.signature.record is not None
        given = scene.signature.parameters[0]
        new = _create(f, effect, scene, scene.signature.record, given)
        f.add(call("writes.commit_insert", new.record or "", given))
        f.add(f"return {callers_id(f, new.entity, new.id)}")
        return
    child = next(one for one in scene.record.children if one.hop is effect.via)
    values = call("_listed", _get(scene.given, child.key))
    if effect.via is not None and effect.via.many:
        values = _each(child.key, scene.given, effect.via.least)
    with f.temporary():
        each = f.name(child.entity)
        with f.block(f"for {each} in {values}"):
            _create(f, effect, scene, child, each)
