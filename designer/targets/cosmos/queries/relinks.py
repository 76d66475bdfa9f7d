"""The function of a link or an unlink."""

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.slots import Role
from designer.queries.refusals import cannot_stand_alone
from designer.queries.signatures import Signature
from designer.queries.source import Unsupported, call, mapping
from designer.targets.cosmos.queries import crossing, links, repairs
from designer.targets.cosmos.queries.conversions import stored, stored_id
from designer.targets.cosmos.queries.crossing import End, in_hand, label_of
from designer.targets.cosmos.queries.deletes import let_go
from designer.targets.cosmos.queries.inserts import is_needed
from designer.targets.cosmos.queries.links import Values
from designer.targets.cosmos.queries.selecting import select
from designer.targets.cosmos.queries.source import CosmosBody


def _ends(f: CosmosBody, signature: Signature) -> tuple[Hop, End, End]:
    down = signature.hop
    assert down is not None
    parent, child = map(End, (down.source, down.other), signature.parameters)
    needed = {one.name for one in down.relationship.fields if is_needed(one)}
    names = [parent.id, child.id, *(p for name, p in signature.link_values if name in needed)]
    f.given(names)
    for end in (parent, child):
        if (value := stored_id(f, end.entity, end.id)) != end.id:
            f.add(f"{end.id} = {value}")
    f.add("writes = _Writes(db)")
    return down, parent, child


def _give_up(f: CosmosBody, condition: str) -> None:
    with f.block(f"if {condition}"):
        f.add("return False")


def _existing(f: CosmosBody, end: End, label: str) -> End:
    end = crossing.fetch(f, end, label)
    _give_up(f, f"{end.record} is None")
    return end._replace(optional=False)


def _find_pair(f: CosmosBody, down: Hop, parent: End, child: End) -> str:
    place, near, far = crossing.pairs_of(f, down)
    checks = [crossing.names_id(near, parent), crossing.names_id(far, child)]
    return f.hold("pair", select(f, place, checks).as_one)


def _is_linked(f: CosmosBody, down: Hop, parent: End, child: End) -> tuple[str, End, End]:
    """An expression for whether they are, and the ends, one of them now in hand."""
    up = f.graph.back(down)
    if f.documents.holding(down).kind == "ids" or (up.many and up is f.documents.home(up.source)):
        parent = _existing(f, parent, label_of(f, up))
        return _among(child, crossing.held_ids(f, down, parent)), parent, child
    child = _existing(f, child, label_of(f, down))
    return _among(parent, crossing.held_ids(f, up, child)), parent, child


def _among(end: End, held: End) -> str:
    return f"{end.id} {'in' if held.many else '=='} {held.id}"


def _negated(test: str) -> str:
    left, sign, right = test.split(" ", 2)
    return f"{left} {'not in' if sign == 'in' else '!='} {right}"


def _leave(f: CosmosBody, hop: Hop, source: End, staying: End | None) -> None:
    """Ends the one link that the source has across a hop, but for its own side of it.

    `staying`: if that is the other end, there is nothing to do at all.
    """
    back, label, pair = f.graph.back(hop), f"old {label_of(f, hop)}", ""
    if f.documents.is_linked(hop):
        place, near, far = crossing.pairs_of(f, hop)
        pair = f.hold("old pair", select(f, place, [crossing.names_id(near, source)]).as_one)
        old, header = End(hop.other, f"{pair}[{string(far)}]"), f"if {pair} is not None"
    elif f.documents.holding(hop).kind == "inside":
        old, header = in_hand(f, hop.other, f.hold(label, f"{source.record}.owner")), ""
    elif f.documents.holding(hop).kind in ("ids", "bucketed"):
        old = crossing.held_ids(f, hop, source)
        old = old._replace(id=f.hold(f"{label} id", old.id))
        header = f"if {old.id} is not None" if old.optional else ""
    else:
        old = in_hand(f, hop.other, f.hold(label, crossing.across(f, hop, source).as_one))
        header = f"if {old.record} is not None"
    with f.block(header):
        if staying is not None:
            _give_up(f, f"{old.id} == {staying.id}")
        if why := cannot_stand_alone(f.layout, back):
            f.add(f"raise NotImplementedError({string(why)})")
            return
        if pair:
            f.add(f"writes.delete({pair})")
        let_go(f, back, old._replace(optional=False), source.id)


def _move(f: CosmosBody, up: Hop, parent: End, child: End, link: Values) -> None:
    """It is added before it is taken away, so that a failure in between loses nothing."""
    moved = links.house(f, up, parent, child.record or "", is_new=False)
    slots = links.own_slots(crossing.node_of(f, child), None)
    if fields := [slot for slot in slots if slot.role is Role.LINK_FIELD]:
        f.add(call("writes.update", moved, mapping(links.filled(f, fields, parent, link))))
    links.evict(f, child)


def link(f: CosmosBody, signature: Signature) -> None:
    down, parent, child = _ends(f, signature)
    up = f.graph.back(down)
    fields = {field.name: field for field in down.relationship.fields}
    values = {name: stored(f, fields[name], given) for name, given in signature.link_values}
    ends = [(down, parent, child), (up, child, parent)]
    if not up.many:
        ends = _replace(f, down, parent, child, values)
    elif f.documents.is_linked(down):
        _give_up(f, f"{_find_pair(f, down, parent, child)} is not None")
    else:
        is_linked, parent, child = _is_linked(f, down, parent, child)
        _give_up(f, is_linked)
        ends = [(down, parent, child), (up, child, parent)]
    if f.documents.is_linked(down):
        links.add_pair(f, down, parent, child, values, once=True)
    for hop, source, other in ends:
        links.attach(f, hop, source, other, values)
        if f.documents.holding(hop).kind == "ids" and not hop.many:
            repairs.relinked(f, hop, source)
        repairs.refill(f, hop, source.id)
    f.add("writes.commit()")
    f.add("return True")


def _replace(
    f: CosmosBody, down: Hop, parent: End, child: End, link: Values
) -> list[tuple[Hop, End, End]]:
    """Takes the child from its parent, and on a one-to-one the parent from its child.

    Gives the sides that are still to be attached. The item that says who the parent is gets its
    write first, since that one decides between concurrent callers.
    """
    up = f.graph.back(down)
    kind = f.documents.holding(up).kind
    if kind != "nothing":
        child = _existing(f, child, label_of(f, down))
        _give_up(f, _among(parent, crossing.held_ids(f, up, child)))
    if kind in ("inside", "bucketed"):
        if kind == "inside":
            parent = _existing(f, parent, label_of(f, up))
        _move(f, up, parent, child, link)
    elif kind == "ids":
        links.attach(f, up, child, parent, link)
        repairs.relinked(f, up, child)
    if links.keeps_track(f, down) or f.documents.is_linked(down):
        _leave(f, up, child, parent if kind == "nothing" else None)
    if not down.many and kind != "inside":
        if f.documents.holding(down).kind == "ids":
            parent = _existing(f, parent, label_of(f, up))
        if kind == "ids" or f.documents.is_linked(down):
            _leave(f, down, parent, None)
    return [(down, parent, child)]


def unlink(f: CosmosBody, signature: Signature) -> None:
    down, parent, child = _ends(f, signature)
    up = f.graph.back(down)
    if why := cannot_stand_alone(f.layout, up):
        raise Unsupported(why)
    if f.documents.is_linked(down):
        pair = _find_pair(f, down, parent, child)
        _give_up(f, f"{pair} is None")
        f.add(f"writes.delete({pair})")
    else:
        is_linked, parent, child = _is_linked(f, down, parent, child)
        _give_up(f, _negated(is_linked))
    # The item that was read goes first, since it decides between concurrent callers.
    sides = [(down, parent, child), (up, child, parent)]
    for hop, source, other in sides if parent.record else sides[::-1]:
        let_go(f, hop, source, other.id)
    f.add("writes.commit()")
    f.add("return True")
