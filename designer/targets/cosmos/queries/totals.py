"""The function of an aggregate, and the totals that a read takes along."""

from collections.abc import Callable, Iterator, Sequence

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.operations import Total
from designer.design.totals import operand, result_of
from designer.design.values import Path
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.planning.upkeep import is_repeated
from designer.layout.routes import Route
from designer.layout.slots import Role
from designer.layout.totals import stored_in_parent
from designer.queries.groups import GroupKey, Groups
from designer.queries.signatures import Signature
from designer.queries.source import call, mapping
from designer.targets.cosmos import limits
from designer.targets.cosmos.queries import crossing
from designer.targets.cosmos.queries.conditions import Check, is_approximate
from designer.targets.cosmos.queries.conversions import callers_id
from designer.targets.cosmos.queries.crossing import End, field_of, in_hand
from designer.targets.cosmos.queries.selecting import Wish, count, select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.targets.plain_json.values import is_number_as_text
from designer.text import plural

# Given the variable of one record and the name of a field, the expression of its value.
FieldOf = Callable[[str, str], str]


def added_up(
    f: CosmosBody,
    totals: Sequence[Total],
    records: str,
    entity: str,
    field: FieldOf,
    via: Hop | None = None,
) -> dict[str, str]:
    """The totals of a list in hand, by name."""
    with f.temporary():
        each, found = f.name(entity), {}
    for total in totals:
        if not total.path:
            found[total.name] = call("len", records)
            continue
        value = _inside(field(each, total.path[0]), total.path[1:])
        values = call("_known", f"{value} for {each} in {records}")
        declared = operand(f.graph, entity, total.path, via)
        if total.of == "count":
            found[total.name] = call("len", values)
        elif total.of in ("sum", "avg"):
            found[total.name] = call(f"_{total.of}", values, string(declared.types[0]))
        else:
            as_number = is_number_as_text(declared) or None
            found[total.name] = call("_extreme", total.of, values, as_number=as_number)
    return found


def from_sums(f: CosmosBody, parent: End, hop: Hop, totals: Sequence[Total]) -> dict[str, str]:
    """Totals from the count and the sums that a record keeps. It may be None."""
    node, found = crossing.node_of(f, parent), {}
    counter = node.across(hop, Role.COUNT)
    assert counter is not None
    number = call("sum", call("_values", parent.record or "", string(counter.name)))
    for total in totals:
        found[total.name] = number
        if total.of != "count":
            stored = call(
                "_values", parent.record or "", string(node.sum_of(hop, total.path[0]).name)
            )
            kind = string(operand(f.graph, hop.other, total.path).types[0])
            amount = call("_sum", stored, kind)
            found[total.name] = amount if total.of == "sum" else call("_mean", amount, number, kind)
    return found


def in_database(
    f: CosmosBody, place: Place, checks: Sequence[Check], totals: Sequence[Total]
) -> dict[str, str] | None:
    """A lone count, or sum of plain numbers. Several would each load the same items again."""
    entity, total = place.node.entity, totals[0]
    is_exact = not any(map(is_approximate, checks)) and not is_repeated(f.documents, entity)
    if totals[1:] or not is_exact or len(place.slots) > limits.JOINS:
        return None
    if not total.path:
        return {total.name: f.hold("total", count(f, place, checks))}
    slot = place.node.holding(total.path[0])
    if total.of != "sum" or slot is None or slot.role is not Role.FIELD:
        return None
    if operand(f.graph, entity, total.path).type not in ("int", "double"):
        return None
    return {total.name: f.hold("total", count(f, place, checks, (slot.name, *total.path[1:])))}


def aggregate(f: CosmosBody, signature: Signature) -> None:
    groups, entity = signature.groups, signature.operation.entity or ""
    assert groups is not None
    place = f.layout.home(entity)
    crossing.convert_parameters(f, signature.tests)
    if down := stored_in_parent(f.documents, signature.operation):
        parent = crossing.fetch(f, End(down.source, signature.parameters[0]))
        f.add(f"return [{mapping(from_sums(f, parent, down, groups.totals))}]")
        return
    checks = crossing.checks_for(f, entity, signature.tests)
    if not groups.keys and (only := in_database(f, place, checks, groups.totals)):
        f.add(f"return [{mapping(only)}]")
        return
    found = select(f, place, checks, _wish(f, place, groups)).as_list
    if is_repeated(f.documents, entity) and place.node.identity is not None:
        found = call("_distinct", found, string(place.node.identity.name))
    records = f.hold(plural(entity), found)

    def field(each: str, name: str) -> str:
        return field_of(f, in_hand(f, entity, each), name)

    if not groups.keys:
        f.add(f"return [{mapping(added_up(f, groups.totals, records, entity, field))}]")
        return
    with f.temporary():
        record = in_hand(f, entity, each := f.name(entity))
    shared = {key.name: _shared(f, key, record, records) for key in groups.keys}
    decimals = [k.name for k in groups.keys if k.path and _field(f, entity, k).type == "decimal"]
    grouping = call("_groups", records, f"lambda {each}: {mapping(shared)}", *map(string, decimals))
    grouped, group = f.hold("groups", grouping), f.name("group")
    answer = {name: f"{group}.shared[{string(name)}]" for name in shared}
    answer |= added_up(f, groups.totals, f"{group}.records", entity, field)
    rows = f"[{mapping(answer)} for {group} in {grouped}]"
    if groups.sort or groups.limit:
        rows = call("_in_turn", f.hold("rows", rows), *_order(f, entity, groups))
    f.add(f"return {rows}{f'[:{groups.limit}]' if groups.limit else ''}")


def _inside(value: str, path: Path) -> str:
    return call("_get", value, strings(path)) if path else value


def _field(f: CosmosBody, entity: str, key: GroupKey) -> Field:
    return operand(f.graph, entity, key.path)


def _wish(f: CosmosBody, place: Place, groups: Groups) -> Wish:
    paths = [*(key.path for key in groups.keys), *(total.path for total in groups.totals)]
    fields, hops = {path[0] for path in paths if path}, {key.hop for key in groups.keys} - {None}
    wanted = (
        slot.name
        for slot in place.node.slots
        if slot.role is Role.ID
        or (slot.source in fields and slot.hop is None)
        or (slot.hop in hops and slot.role in (Role.REFERENCE, Role.EMBEDDED))
    )
    return Wish(owners=f.documents.home(place.node.entity) in hops, properties=tuple(wanted))


def _shared(f: CosmosBody, key: GroupKey, record: End, records: str) -> str:
    """What the record is grouped by. Where it does not hold its link, those of all are fetched."""
    if (hop := key.hop) is None:
        value = _inside(field_of(f, record, key.path[0]), key.path[1:])
        return call("_period", value, string(key.unit)) if key.unit else value
    if f.layout.route(hop) in (Route.SEARCH, Route.LINK):
        value = f"{_links(f, hop, crossing.all_of(f, hop.source, records))}.get({record.id})"
    else:
        held = crossing.held_ids(f, hop, record)
        value = call("_first", held.id) if held.many else held.id
    given = callers_id(f, hop.other, value)
    return value if given == value else f"None if {value} is None else {given}"


def _links(f: CosmosBody, hop: Hop, sources: End) -> str:
    if f.documents.is_linked(hop):
        _, near, far = crossing.pairs_of(f, hop)
        holders, names = crossing.find_pairs(f, hop, sources), [far, near]
    else:
        place = f.layout.home(hop.other)
        slot = crossing.holder(place.node, f.graph.back(hop))
        holders = select(f, place, crossing.linked_to(f, hop, sources)).as_list
        ids = (node.identity for node in (place.node, slot.node) if node)
        own, *inner = (one.name for one in ids if one)
        names = [own, slot.name, *inner]
    return f.hold(f"{crossing.label_of(f, hop)} ids", call("_held_by", holders, strings(names)))


def _order(f: CosmosBody, entity: str, groups: Groups) -> Iterator[str]:
    parts: dict[str, Sequence[tuple[Path, Field]]] = {
        one.name: [((), result_of(f.graph, entity, one))] for one in groups.totals
    }
    for key in groups.keys:
        fields = f.graph.identity(key.hop.other) if key.hop else (_field(f, entity, key),)
        ids = [((one.name,) if fields[1:] else (), one) for one in fields]
        parts[key.name] = ids or [((), Field(type="objectId"))]
    for name, descending in groups.sort:
        for path, field in parts[name]:
            yield f"([{strings((name, *path))}], {is_number_as_text(field)}, {descending})"
