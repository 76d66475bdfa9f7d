"""What a link or an unlink needs besides the upkeep of its two ends."""

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout import effects as e
from designer.layout.planning.upkeep import detaching, relinked
from designer.layout.routes import Route
from designer.layout.slots import Role
from designer.queries.signatures import Signature
from designer.queries.source import call, mapping
from designer.targets.cosmos.ordering import has_upkeep, must_count
from designer.targets.cosmos.queries import crossing, deletes, links, repairs, upkeep
from designer.targets.cosmos.queries.conversions import stored, stored_id
from designer.targets.cosmos.queries.crossing import End, in_hand, label_of
from designer.targets.cosmos.queries.inserts import is_needed
from designer.targets.cosmos.queries.scene import Scene
from designer.targets.cosmos.queries.selecting import select
from designer.targets.cosmos.queries.source import CosmosBody
from designer.text import plural

_ANSWER = "return writes.commit_link()"


def relink(f: CosmosBody, signature: Signature, plan: e.Effects, scene: Scene) -> None:
    down = signature.hop
    assert down is not None
    up, fields = f.graph.back(down), {field.name: field for field in down.relationship.fields}
    parent, child = map(End, (down.source, down.other), signature.parameters)
    needed = (given for name, given in signature.link_values if is_needed(fields[name]))
    f.given([parent.id, child.id, *needed])
    for end in (parent, child):
        if (value := stored_id(f, end.entity, end.id)) != end.id:
            f.add(f"{end.id} = {value}")
    values = {name: stored(f, fields[name], given) for name, given in signature.link_values}
    scene = scene._replace(ends={down: parent, up: child}, link=values)
    if signature.operation.kind == "unlink":
        scene.then(f, plan)
    else:
        _link(f, down, plan, scene if up.many else _located(f, up, scene))
    f.add(_ANSWER)


def _link(f: CosmosBody, down: Hop, plan: e.Effects, scene: Scene) -> None:
    """A child is added before it is taken away, so that a failure in between loses nothing."""
    up = f.graph.back(down)
    leaving = [one for one in plan if isinstance(one, e.AtEnd) and one.hop is up]
    scene.then(f, [one for one in plan if one not in leaving] + leaving)
    for hop in (down, up):
        if must_count(f.documents, hop):
            upkeep.admit(f, hop, scene.ends[hop], more=hop.many)
    if not up.many and f.documents.holding(up).kind == "nothing":
        # Nothing else that is written would make two moves of the child meet.
        child = scene.ends[up]
        gone = scene._replace(subject=child, ahead=True)
        release = deletes.releaser(f, detaching(f.documents, up), gone) or ""
        finder = repairs.finder(f, up.source)
        f.add(call("writes.touch_child", child.record or "", release, finder, child.id))


def _located(f: CosmosBody, up: Hop, scene: Scene) -> Scene:
    """With the child in hand, and its records, its pairs or the parents that list it."""
    child, label = scene.ends[up], label_of(f, f.graph.back(up))
    found = select(f, f.layout.home(up.source), [crossing.has_id(f, child)])
    is_own = f.documents.holding(up).kind != "nothing"
    places = f.hold(plural(label), found.value) if is_own and not found.one else ""
    record = f.hold(label, f"_first({places})" if places else found.as_one)
    # The child is read first, so that its etag covers what is found next.
    if f.documents.is_linked(up):
        places = crossing.find_pairs(f, up, child)
    elif not is_own:
        places = f.hold(plural(label_of(f, up)), crossing.reach(f, up, Route.SEARCH, child).as_list)
    return scene._replace(ends={**scene.ends, up: child._replace(record=record)}, places=places)


def _finish(f: CosmosBody, condition: str, scene: Scene) -> None:
    with f.block(f"if {condition}"):
        for hop, end in scene.ends.items():
            if has_upkeep(f.documents, hop):
                f.add(call("writes.finish", repairs.settler(f, hop), end.id))
            scene._replace(subject=end).then(f, relinked(f.documents, hop))
        f.add(_ANSWER)


def stop_if_parent(f: CosmosBody, up: Hop, scene: Scene) -> None:
    parent, child = scene.ends[f.graph.back(up)], crossing.fetch(f, scene.ends[up])
    is_own = f.documents.holding(up).kind != "nothing"
    with f.temporary():
        place = in_hand(f, up.source if is_own else up.other, f.name("place"))
    if f.documents.is_linked(up):
        parent_id = f"{place.record}[{string(crossing.pairs_of(f, up)[2])}]"
    elif is_own:
        held = crossing.held_ids(f, up, place if scene.places else child._replace(optional=False))
        parent_id = call("_first", held.id) if held.many else held.id
    else:
        parent_id = place.id
    if not scene.places:
        _finish(f, f"{parent.id} == {parent_id}", scene)
        return
    departing = call(
        "writes.departing", scene.places, parent.id, f"lambda {place.record}: {parent_id}"
    )
    if is_own:
        f.add(f"{child.record} = _first({departing})")
        _finish(f, f"{child.record} is None", scene)
    else:
        had_parent = f.hold("had parent", f"bool({scene.places})")
        f.add(f"{scene.places} = {departing}")
        _finish(f, f"{had_parent} and not {scene.places}", scene)


def stop_if(f: CosmosBody, hop: Hop, scene: Scene, *, linked: bool) -> str:
    """Asks the item that decides whether the two are linked, and gives it."""
    source, other = scene.ends[hop], scene.ends[f.graph.back(hop)]
    if f.documents.is_linked(hop):
        place, near, far = crossing.pairs_of(f, hop)
        checks = [crossing.names_id(near, source), crossing.names_id(far, other)]
        pair = f.hold("pair", select(f, place, checks).as_one)
        _finish(f, f"{pair} is {'not ' if linked else ''}None", scene)
        return pair
    source = crossing.fetch(f, source, label_of(f, f.graph.back(hop)))
    held = crossing.held_ids(f, hop, source._replace(optional=True))
    _finish(f, f"{other.id} {'in' if linked else 'not in'} {held.id}", scene)
    return source.record or ""


def move(f: CosmosBody, home: Hop, scene: Scene) -> None:
    parent, child = (
        crossing.fetch(f, scene.ends[hop])._replace(optional=False)
        for hop in (f.graph.back(home), home)
    )
    moved = links.house(f, home, parent, child.record or "", twins=scene.places, moves=True)
    slots = links.own_slots(crossing.node_of(f, child), None)
    if fields := [slot for slot in slots if slot.role is Role.LINK_FIELD]:
        f.add(call("writes.update", moved, mapping(links.filled(f, fields, parent, scene.link))))
    links.evict(f, child)
