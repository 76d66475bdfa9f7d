"""The function of a read."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from designer.design.fields import follow
from designer.design.graph import Hop
from designer.design.operations import Include
from designer.exports.literals import string
from designer.layout.model import IndexKey
from designer.layout.planning.upkeep import is_repeated
from designer.layout.routes import Route
from designer.layout.slots import Node, Role
from designer.layout.steps import Term
from designer.layout.totals import are_stored, grouping_route, is_of_link
from designer.queries.signatures import Answer, Related, Signature, SortKey, snapshots
from designer.queries.source import call, mapping
from designer.targets.cosmos import searching
from designer.targets.cosmos.queries import crossing, totals
from designer.targets.cosmos.queries.conversions import callers_id
from designer.targets.cosmos.queries.crossing import End, field_of, holder, in_hand, label_of
from designer.targets.cosmos.queries.links import Spot, own_slots, spot
from designer.targets.cosmos.queries.paging import page
from designer.targets.cosmos.queries.ranking import ranked
from designer.targets.cosmos.queries.selecting import Found, Wish, count, is_routed, select
from designer.targets.cosmos.queries.source import CosmosBody, strings
from designer.targets.cosmos.secondary.choosing import places_for
from designer.targets.plain_json.values import is_number_as_text
from designer.text import plural


class Row(NamedTuple):
    """A record of an answer, and the link that led to it. `copies`: fields to take from that."""

    end: End
    link: Spot | None = None
    copies: frozenset[str] = frozenset()


RowOf = Callable[[str], Row]


def _field(f: CosmosBody, row: Row, name: str, of_link: bool = False) -> str:
    if row.link is not None and (of_link or name in row.copies):
        slot = row.link.slot(Role.LINK_FIELD if of_link else Role.COPY, name)
        if slot is not None:
            return f"{row.link.record}.get({string(slot.name)})"
    return field_of(f, row.end, name)


def _id(f: CosmosBody, end: End) -> str:
    identity = crossing.node_of(f, end).identity
    is_plain = end.record is not None and identity is not None and not identity.as_text
    return end.id if is_plain else callers_id(f, end.entity, end.id)


def stored_order(
    f: CosmosBody, entity: str, sort: Sequence[SortKey], frozen: frozenset[str] = frozenset()
) -> tuple[IndexKey, ...] | None:
    """The stored paths to sort by; None if only Python can."""
    if any(key.of_link or frozen.intersection(key.path[:1]) for key in sort):
        return None
    terms = [Term(entity, key.path, key.hop, bool(key.hop), key.descending) for key in sort]
    return searching.stored_order(f.documents, entity, terms)


def _sort_value(f: CosmosBody, row: Row, key: SortKey, via: Hop | None) -> str:
    entity = row.end.entity
    if not key.path:
        identity = f.graph.identity(entity)
        value = _id(f, row.end)
        if len(identity) > 1:
            parts = (_sort_value(f, row, SortKey((one.name,), False), via) for one in identity)
            return f"[{', '.join(parts)}]"
        return call("_number", value) if identity and is_number_as_text(identity[0]) else value
    declared = via.relationship.fields if via and key.of_link else f.graph.every_field(entity)
    fields = follow(declared, key.path, f.graph.shapes)
    value, last = _field(f, row, key.path[0], key.of_link), fields[-1]
    if any("array" in field.types for field in fields):
        values = call("_values", value, *map(string, key.path[1:]))
        if is_number_as_text(last.items or last):
            values = call("_convert", values, "_number")
        return call("_extreme_rank", values, "max" if key.descending else "min")
    value = call("_get", value, strings(key.path[1:])) if key.path[1:] else value
    return call("_rank", call("_number", value) if is_number_as_text(last) else value)


def sort_in_memory(
    f: CosmosBody, rows: str, label: str, row_of: RowOf, sort: Sequence[SortKey], via: Hop | None
) -> None:
    """Sorting is stable, so the last key goes first."""
    for key in reversed(sort):
        counts = f.name("counts") if key.hop else ""
        with f.temporary():
            each = f.name(label)
            row = row_of(each)
            if key.hop is None:
                value = _sort_value(f, row, key, via)
            else:
                start = f.mark()
                f.add(f"{counts} = {{}}")
                with f.block(f"for {each} in {rows}"):
                    opened = f.mark()
                    value = _count(f, key.hop, row.end)
                    is_in_hand = not f.has_grown(opened)
                    f.add(f"{counts}[{row.end.id}] = {value}")
                if is_in_hand:
                    f.rewind(start)
                else:
                    value = f"{counts}[{row.end.id}]"
        reverse = key.descending or None
        f.add(call(f"{rows}.sort", key=f"lambda {each}: {value}", reverse=reverse))


def _count(f: CosmosBody, hop: Hop, source: End) -> str:
    node = crossing.node_of(f, source)
    way = f.layout.route(hop, Include(relationship=hop.name, count=True))
    if counter := node.across(hop, Role.COUNT):
        return f"{source.record}[{string(counter.name)}]"
    if way in (Route.INSIDE, Route.COPIES):
        return call("len", call("_values", source.record or "", string(holder(node, hop).name)))
    if way in (Route.OWNER, Route.IDS):
        return "1"
    if way is Route.LINK:
        place, near, _ = crossing.pairs_of(f, hop)
        total = count(f, place, [crossing.names_id(near, source)])
    else:
        total = count(f, f.layout.home(hop.other), crossing.linked_to(f, hop, source))
    return f.hold(f.module.terms.count(hop), total)


def _hops(answer: Answer) -> Iterator[Hop]:
    yield from (key.hop for key in answer.sort if key.hop)
    for related in (*answer.related, *answer.totalled):
        yield related.hop
        yield from _hops(related.answer)


def _wish(f: CosmosBody, answer: Answer, frozen: frozenset[str] = frozenset()) -> Wish:
    order = stored_order(f, answer.entity, answer.sort, frozen)
    limit = None if is_repeated(f.documents, answer.entity) else answer.limit
    owners = f.documents.home(answer.entity) in set(_hops(answer))
    return Wish(order, limit, owners, _properties(f, answer))


def _properties(f: CosmosBody, answer: Answer) -> tuple[str, ...]:
    """Those that the answer may need, if they are less than half of an item."""
    node, hops = f.layout.home(answer.entity).node, set(_hops(answer))
    fields = {*answer.fields, *(key.path[0] for key in answer.sort if key.path)}
    own = (Role.FIELD, Role.TYPE)
    unwanted = [
        slot
        for slot in node.slots
        if (slot.role in own and slot.source not in fields)
        or (slot.role in (Role.EMBEDDED, Role.SUBSET) and slot.hop not in hops)
    ]
    # A repeated record holds the fields of its link, which the caller may want.
    unwanted = [s for s in unwanted if not (s.hop and f.graph.back(s.hop).many)]
    if 2 * sum(slot.size.typical for slot in unwanted) < node.size.typical:
        return ()
    return tuple(dict.fromkeys(slot.name for slot in node.slots if slot not in unwanted))


def _dict(f: CosmosBody, row: Row, answer: Answer, ready: dict[str, str]) -> str:
    members = {answer.id: _id(f, row.end)} if answer.id else {}
    members |= {name: _field(f, row, name) for name in answer.fields}
    members |= {key: _field(f, row, name, True) for key, name in answer.link_fields.items()}
    for related in answer.related:
        if related.include.count:
            members[related.key] = _count(f, related.hop, row.end)
        else:
            members[related.key] = _related(f, related, row.end, ready.get(related.key))
    for related in answer.totalled:
        members |= _totals(f, related, row.end, ready.get(related.key))
    return mapping(members)


def _operands(related: Related) -> Related:
    return related._replace(include=related.include.operands)


def _totals(f: CosmosBody, related: Related, source: End, ready: str | None) -> dict[str, str]:
    hop, wanted, operands = related.hop, related.include.totals, _operands(related)
    if operands.include.count:
        return dict.fromkeys((total.name for total in wanted), _count(f, hop, source))
    if are_stored(f.documents, hop, wanted):
        return totals.from_sums(f, source, hop, wanted)
    way = grouping_route(f.documents, hop, related.include)
    if way is Route.LINK:
        slots = crossing.pairs_of(f, hop)[0].node.slots
        found = Found(crossing.find_pairs(f, hop, source))

        def row_of(each: str, /) -> Row:
            return Row(End(hop.other, ""), Spot(each, slots))
    else:
        if way and not ready:
            checks = crossing.linked_to(f, hop, source)
            if only := totals.in_database(f, f.layout.home(hop.other), checks, wanted):
                return only
        found, row_of = _from_copies(f, operands, source) or _from_records(
            f, operands, source, ready
        )

    def field(each: str, name: str) -> str:
        return _field(f, row_of(each), name, is_of_link(f.graph, hop, (name,)))

    records = f.hold(plural(label_of(f, hop)), found.as_list)
    return totals.added_up(f, wanted, records, hop.other, field, hop)


def _one(f: CosmosBody, record: str, row: Row, answer: Answer, label: str) -> str:
    result = f.name(f"{label} answer")
    f.add(f"{result} = None")
    with f.block(f"if {record} is not None"):
        f.add(f"{result} = {_dict(f, row, answer, {})}")
    return result


def _many(
    f: CosmosBody, found: Found, label: str, row_of: RowOf, answer: Answer, via: Hop | None
) -> str:
    """The expression of the list of answers."""
    rows = f.hold(plural(label), found.as_list)
    if answer.sort and not found.is_sorted and not found.one:
        sort_in_memory(f, rows, label, row_of, answer.sort, via)
    if answer.limit and not found.is_limited and not found.one:
        f.add(f"{rows} = {rows}[:{answer.limit}]")
    with f.temporary():
        is_whole = row_of("each").end.node is None
    unstored = (t for t in answer.totalled if not are_stored(f.documents, t.hop, t.include.totals))
    along = (*answer.related, *map(_operands, unstored))
    ready = {one.key: _fetch_ahead(f, one, rows) for one in along if is_whole}
    start, result = f.mark(), f.name(f"{label} answers")
    f.add(f"{result} = []")
    with f.temporary():
        each = f.name(label)
        with f.block(f"for {each} in {rows}"):
            opened = f.mark()
            value = _dict(f, row_of(each), answer, ready)
            is_expression = not f.has_grown(opened)
            f.add(call(f"{result}.append", value))
    if is_expression:
        f.rewind(start)
        return f"[{value} for {each} in {rows}]"
    return result


def _fetch_ahead(f: CosmosBody, related: Related, rows: str) -> str:
    """What several rows want, fetched once and grouped; nothing if each had better ask alone."""
    hop, answer, back = related.hop, related.answer, f.graph.back(related.hop)
    way, place = f.layout.route(hop, related.include), f.layout.home(hop.other)
    if related.include.count or (answer.limit and hop.many):
        return ""
    if way is Route.IDS and f.documents.key(f.documents.store(hop.other)).hop is not back:
        name = crossing.has_id(f, End(hop.other, "id")).path[0]
    elif way is Route.SEARCH and f.documents.holding(back).kind == "ids" and not back.many:
        name = holder(place.node, back).name
        if is_routed(f, place, [crossing.names_id(name, End(hop.source, "id"))]):
            return ""
    else:
        return ""
    checks = crossing.linked_to(f, hop, crossing.all_of(f, hop.source, rows))
    found = select(f, place, checks, _wish(f, answer)._replace(order=(), limit=None))
    label = f"{plural(label_of(f, hop))} by {name}"
    return f.hold(label, call("_grouped", found.as_list, string(name)))


def _is_served(f: CosmosBody, answer: Answer, fields: set[str]) -> bool:
    wanted = {*answer.fields, *(key.path[0] for key in answer.sort if key.path and not key.of_link)}
    return all(name in fields or f.graph.is_identity(answer.entity, (name,)) for name in wanted)


def _from_copies(f: CosmosBody, related: Related, source: End) -> tuple[Found, RowOf] | None:
    """The records as the source's own item repeats them, if that is enough."""
    hop, node = related.hop, crossing.node_of(f, source)
    way = f.layout.route(hop, related.include)
    slot = node.across(hop, Role.SUBSET if way is Route.SUBSET else Role.REFERENCE)
    if way not in (Route.COPIES, Route.SUBSET) or slot is None:
        return None
    inner: Node | None = slot.node
    slots = own_slots(inner, None) if inner else own_slots(node, hop)
    copies = frozenset(one.source for one in slots if one.role is Role.COPY)
    if not _is_served(f, related.answer, set(copies)):
        return None
    bare = Node("reference", hop.other, (), node.size)

    def row_of(each: str) -> Row:
        if inner is not None:
            return Row(in_hand(f, hop.other, each, inner), Spot(each, slots))
        return Row(End(hop.other, each, node=bare), Spot(source.record or "", slots), copies)

    if not hop.many:
        return Found(f"{source.record}.get({string(slot.name)})", one=True), row_of
    return Found(
        call("_values", source.record or "", string(slot.name)), False, way is Route.SUBSET
    ), row_of


def _from_records(
    f: CosmosBody, related: Related, source: End, ready: str | None
) -> tuple[Found, RowOf]:
    hop, answer, pairs = related.hop, related.answer, ""
    frozen = snapshots(f.graph, hop)
    wish = _wish(f, answer, frozen)
    if ready:
        keys = source
        if f.layout.route(hop, related.include) is Route.IDS:
            keys = crossing.held_ids(f, hop, source)
        found = Found(call("_picked", ready, keys.id))
    elif f.documents.is_linked(hop):
        pairs = crossing.find_pairs(f, hop, source, None if answer.sort else answer.limit)
        ids = crossing.has_id(f, crossing.paired_with(f, hop, pairs))
        if answer.link_fields or any(key.of_link for key in answer.sort):
            far = string(crossing.pairs_of(f, hop)[2])
            pairs = f.hold("pairs by id", call("_grouped", pairs, far))
        found = select(f, f.layout.home(hop.other), [ids], wish)
    elif hop.many and answer.limit and not answer.sort and f.layout.route(hop) is Route.IDS:
        held = crossing.held_ids(f, hop, source)
        ids = crossing.has_id(f, held._replace(id=f"{held.id}[:{answer.limit}]"))
        found = select(f, f.layout.home(hop.other), [ids], wish)._replace(is_limited=True)
    else:
        found = crossing.across(f, hop, source, wish)

    def row_of(each: str) -> Row:
        end = in_hand(f, hop.other, each)
        if pairs:
            slots = crossing.pairs_of(f, hop)[0].node.slots
            return Row(end, Spot(f"{pairs}[{end.id}][0]", slots))
        if f.documents.holding(hop).kind == "embed":
            return Row(end, Spot(each, own_slots(crossing.node_of(f, end), None)))
        link = spot(f, hop, source, end) or spot(f, f.graph.back(hop), end, source)
        return Row(end, link, frozen)

    return found, row_of


def _related(f: CosmosBody, related: Related, source: End, ready: str | None) -> str:
    hop, label = related.hop, label_of(f, related.hop)
    found, row_of = _from_copies(f, related, source) or _from_records(f, related, source, ready)
    if hop.many:
        return _many(f, found, label, row_of, related.answer, hop)
    is_id = found.one and f.layout.route(hop, related.include) is Route.COPIES
    record = f.hold(f"{label} id" if is_id else label, found.as_one)
    return _one(f, record, row_of(record), related.answer, label)


def read(f: CosmosBody, signature: Signature) -> None:
    answer = signature.answer
    assert answer is not None
    f.indexed = list(places_for(f.layout, signature.operation))
    if signature.groups is not None:
        totals.aggregate(f, signature)
        return
    entity = answer.entity
    place, wish = f.layout.home(entity), _wish(f, answer)
    crossing.convert_parameters(f, signature.tests)
    checks = crossing.checks_for(f, entity, signature.tests)
    wish = wish._replace(order=(), limit=1) if signature.single else wish
    if signature.after:
        found, following = page(f, signature, place, checks, wish)
        items = _many(f, found, entity, lambda each: Row(in_hand(f, entity, each)), answer, None)
        f.add(f"return {mapping({'items': items, 'next': following})}")
        return
    found = ranked(f, place, checks, wish) or select(f, place, checks, wish)
    if signature.single:
        record = f.hold(entity, found.as_one)
        with f.block(f"if {record} is None"):
            f.add("return None")
        f.add(f"return {_dict(f, Row(in_hand(f, entity, record)), answer, {})}")
        return
    if is_repeated(f.documents, entity) and place.node.identity is not None:
        found = Found(call("_distinct", found.as_list, string(place.node.identity.name)))
    answers = _many(f, found, entity, lambda each: Row(in_hand(f, entity, each)), answer, None)
    f.add(f"return {answers}")
