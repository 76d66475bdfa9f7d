"""The function of an insert."""

from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.slots import Node, Role
from designer.queries.refusals import cannot_stand_alone
from designer.queries.signatures import Linked, NewRecord, Signature
from designer.queries.source import Unsupported, call
from designer.targets.cosmos.queries import crossing, links, repairs
from designer.targets.cosmos.queries.conversions import (
    callers_id,
    id_for,
    is_text_id,
    kept,
    stored,
    stored_id,
)
from designer.targets.cosmos.queries.crossing import End, label_of
from designer.targets.cosmos.queries.links import Values
from designer.targets.cosmos.queries.selecting import Wish
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.text import indefinite, plural


class Tie(NamedTuple):
    """A link from the new record. `is_new`: the other end is created along with it."""

    hop: Hop
    other: End
    link: Values
    is_new: bool = False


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


def _must_link(f: CosmosBody, hop: Hop) -> bool:
    return hop.least > 0 or cannot_stand_alone(f.layout, hop) is not None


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


def _new_id(f: CosmosBody, record: NewRecord, node: Node, given: str) -> str:
    entity, identity = record.entity, f.graph.identity(record.entity)
    if node.identity is None:
        return ""
    if record.id is not None:
        value = stored_id(f, entity, _get(given, record.id))
        value += "" if identity else " or _new_id()"
    else:
        parts = [stored(f, field, _get(given, field.name)) for field in identity]
        value = call("_id_text", *parts) if is_text_id(f, entity) else parts[0]
    return f.hold(f"{entity} id", value)


def _tie(f: CosmosBody, linked: Linked, given: str, optional: bool) -> Tie:
    """`given` is an id, or a dict with an id and the link's fields."""
    hop, link = linked.hop, {}
    if linked.link_fields:
        given = f.hold("link", given)
        fields = _link_fields(hop, linked.link_fields)
        required = ["id", *(key for key, field in fields.items() if is_needed(field))]
        with f.block(f"if {given}" if optional else None):
            check_keys(f, given, required, list(fields))
        link = dict(_link_values(f, hop, linked.link_fields, given))
        given = _get(given, "id")
    other_id = f.hold(f"{label_of(f, hop)} id", stored_id(f, hop.other, given))
    return Tie(hop, End(hop.other, other_id, optional=optional), link)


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
        elif slot.role is Role.EXPIRY:
            values[slot.name] = slot.value
        elif slot.role is Role.LINK_FIELD and slot.hop is None and home is not None:
            values[slot.name] = kept(slot, home.link.get(slot.source, "None"))
        elif slot.role is Role.COUNT or slot.many:
            values[slot.name] = "[]" if slot.many else "0"
    return links.present(values)


def refuse_if_taken(f: CosmosBody, down: Hop, parent: End) -> None:
    """Nothing else would stop a second child on a one-to-one relationship."""
    taken = crossing.across(f, down, parent, Wish(limit=1)).as_one
    message = f"That {down.source} already has {indefinite(down.other)}."
    f.refuse(f"{f.hold(f'other {down.other}', taken)} is not None", "ValueError", message)


def _connect(f: CosmosBody, new: End, tie: Tie) -> None:
    """What a link needs besides the new record's own to-one side."""
    hop, back, other = tie.hop, f.graph.back(tie.hop), tie.other._replace(optional=False)
    with f.block(f"if {other.id} is not None" if tie.other.optional else None):
        if not back.many and not tie.is_new and f.documents.holding(back).kind != "embed":
            refuse_if_taken(f, back, other)
        if hop.many:
            links.attach(f, hop, new, other, tie.link)
        if f.documents.is_linked(hop):
            links.add_pair(f, hop, new, other, tie.link, once=False)
        if f.documents.holding(back).kind == "subset":
            other = other._replace(record=links.target(f, other))
            repairs.add_to_subset(f, back, other, new)
        links.attach(f, back, other, new, tie.link)
        if not back.many and not tie.is_new:
            repairs.relinked(f, back, other)


def _each(key: str, given: str, least: int) -> str:
    values = f"{_get(given, key)} or []"
    if least:
        values = call("_at_least", str(least), string(key), f"{given}[{string(key)}]")
    return values


def _create(f: CosmosBody, record: NewRecord, given: str, parent: End | None) -> End:
    entity, place = record.entity, f.layout.home(record.entity)
    _check(f, record, given)
    new_id, ties = _new_id(f, record, place.node, given), []
    if parent is not None and record.hop is not None:
        link = _link_values(f, record.hop, record.link_fields, given)
        ties.append(Tie(f.graph.back(record.hop), parent, link, is_new=True))
    for linked in record.linked:
        if not linked.hop.many:
            optional = not _must_link(f, linked.hop)
            value = _get(given, linked.key) + " or {}" * bool(optional and linked.link_fields)
            ties.append(_tie(f, linked, value, optional))
    properties = _properties(f, record, place.node, given, new_id, ties)
    home = f.documents.home(entity)
    if home is None:
        item = call(
            "writes.create", string(place.collection.name), f.hold("properties", properties)
        )
        item = f.hold(f"new {entity}", item)
    elif home.many:
        if all(linked.hop is not home for linked in record.linked):
            raise Unsupported(
                f"{plural(entity)} are stored only inside their {plural(home.other)}."
            )
        item = f.hold(f"new {entity}", properties)
    else:
        owner = next(tie for tie in ties if tie.hop is home)
        item = links.house(f, home, owner.other, f.hold("properties", properties), owner.is_new)
    new = End(entity, new_id, item)
    for tie in ties:
        _connect(f, new, tie)
    for linked in record.linked:
        if linked.hop.many:
            values = _each(linked.key, given, linked.hop.least or int(linked.hop is home))
            key = ['"id"'] if linked.link_fields else []
            with f.temporary():
                each = f.name("link" if key else f"given {label_of(f, linked.hop)} id")
                with f.block(f"for {each} in {call('_distinct', values, *key)}"):
                    _connect(f, new, _tie(f, linked, each, optional=False))
    for child in record.children:
        assert child.hop is not None
        values = call("_listed", _get(given, child.key))
        if child.hop.many:
            values = _each(child.key, given, child.hop.least)
        with f.temporary():
            each = f.name(child.entity)
            with f.block(f"for {each} in {values}"):
                _create(f, child, each, new)
    return new


def insert(f: CosmosBody, signature: Signature) -> None:
    assert signature.record is not None
    f.add("writes = _Writes(db)")
    new = _create(f, signature.record, signature.parameters[0], None)
    f.add("writes.commit()")
    f.add(f"return {callers_id(f, new.entity, new.id)}")
