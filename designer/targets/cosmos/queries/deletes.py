"""What a delete does to its records, and to those that are linked to them."""

from collections.abc import Sequence
from dataclasses import fields, is_dataclass

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout import effects as e
from designer.layout.planning import deeper
from designer.layout.routes import Route
from designer.programs.library import Definition
from designer.queries.source import call
from designer.targets.cosmos import ordering
from designer.targets.cosmos.ordering import is_sought
from designer.targets.cosmos.queries import crossing, repairs
from designer.targets.cosmos.queries.crossing import End, in_hand, label_of
from designer.targets.cosmos.queries.scene import Scene
from designer.targets.cosmos.queries.selecting import Wish
from designer.targets.cosmos.queries.source import CosmosBody
from designer.text import indefinite, plural


def _frozen(value: object) -> object:
    """Equal for effects that are the same."""
    if isinstance(value, tuple | list):
        return tuple(map(_frozen, value))
    if isinstance(value, e.Effect) and is_dataclass(value):
        return type(value), *(_frozen(getattr(value, one.name)) for one in fields(value))
    return value


def remove(f: CosmosBody, effects: Sequence[e.Effect], scene: Scene, last: set[Hop]) -> None:
    """The writes are sent in reverse, so each record goes after what is found through it.

    `last`: what is across these hops is dealt with after the record all the same.
    """
    late = ordering.after_the_record(effects, last)
    own = [one for one in effects if isinstance(one, e.Remove)]
    scene = scene._replace(is_deleting=True)
    if late:
        f.add("writes.is_late = True")
        _clean_up(f, late, scene._replace(ahead=False))
        f.add("writes.is_late = False")
    scene.then(f, own)
    _clean_up(f, [one for one in effects if one not in late + own], scene._replace(ahead=True))


def _clean_up(f: CosmosBody, effects: Sequence[e.Effect], scene: Scene) -> None:
    scene.then(f, [one for one in effects if not is_sought(f.documents, one)])
    if helper := releaser(f, effects, scene):
        finder = repairs.finder(f, scene.subject.entity)
        f.add(call("writes.release", helper, finder, scene.subject.id))


def releaser(f: CosmosBody, effects: Sequence[e.Effect], scene: Scene) -> str | None:
    """The helper for those effects that go by the subject's id alone; None if there are none."""
    entity, sought = scene.subject.entity, ordering.sought(f.documents, effects)

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        gone = End(entity, g.name(f"{entity} id"))
        Scene(scene.write, subject=gone, ahead=scene.ahead, is_deleting=True).then(g, sought)
        about = f"Deals with what is linked to {indefinite(entity)} that is deleted."
        return g.define(name, ["db", "writes", gone.id], about)

    key = ("release", _frozen(sought), scene.ahead)
    return f.module.helper(key, f"release {entity}", write) if sought else None


def go_deeper(f: CosmosBody, effect: e.Deeper, scene: Scene) -> None:
    level, entity = [deeper(f.documents, effect)], scene.subject.entity
    if is_sought(f.documents, effect):
        scene.then(f, level)
        return

    def write(name: str) -> Definition:
        g = CosmosBody(f.module)
        doomed = in_hand(g, entity, g.name(entity))
        with g.block(f"if {call('writes.is_first', name, doomed.record or '')}"):
            Scene(scene.write, subject=doomed, is_deleting=True).then(g, level)
        about = f"Follows a delete down to the {plural(effect.hop.other)} of {indefinite(entity)}."
        return g.define(name, ["db", "writes", doomed.record or ""], about)

    label = f"{'check' if effect.checking else 'delete'} {entity} {plural(label_of(f, effect.hop))}"
    helper = f.module.helper(_frozen(effect), label, write)
    f.add(call(helper, "db", "writes", scene.subject.record or ""))


def cascade(f: CosmosBody, effect: e.Cascade | e.Across, scene: Scene) -> None:
    hop, label = effect.hop, label_of(f, effect.hop)
    children = f.hold(plural(label), crossing.reach(f, hop, effect.way, scene.subject).as_list)
    if ordering.must_claim(f.documents, effect):
        is_paired = effect.way is Route.LINK
        links = (
            f"*{crossing.find_pairs(f, hop, scene.subject)}" if is_paired else scene.subject.record
        )
        f.add(f"writes.claim({links})")
    with f.temporary():
        child = in_hand(f, hop.other, f.name(label))
        with f.block(f"for {child.record} in {children}"):
            if ordering.must_doom(f.documents, effect):
                f.add(f"writes.plan.doomed.append({child.record})")
            remove(f, effect.then, scene._replace(subject=child), set())


def restrict(f: CosmosBody, effect: e.Restrict, parent: End) -> None:
    hop, label, message = effect.hop, label_of(f, effect.hop), string(effect.message)
    if effect.refusal is not None:
        children = f.hold(plural(label), crossing.reach(f, hop, effect.way, parent).as_list)
        f.add(call("writes.refuse_if_left", children, message))
        return
    if effect.way is Route.LINK:
        found = crossing.find_pairs(f, hop, parent, limit=1)
    elif effect.way is Route.IDS:
        found = crossing.held_ids(f, hop, parent).id
        found = found if hop.many else call("_listed", found)
    else:
        found = f.hold(
            plural(label), crossing.reach(f, hop, effect.way, parent, Wish(limit=1)).as_list
        )
    f.leave_if(found, f"raise ValueError({message})")


def detach(f: CosmosBody, effect: e.Detach, scene: Scene) -> None:
    hop, subject = effect.hop, scene.subject
    label = label_of(f, hop) if scene.is_deleting else f"old {label_of(f, hop)}"
    former = scene.places if hop.toward == "parents" and is_sought(f.documents, effect) else ""
    if effect.way is Route.OWNER:
        other = in_hand(f, hop.other, f"{subject.record}.owner")
        scene.linking(f, hop, other).then(f, effect.then)
        return
    if effect.way is Route.LINK:
        found = former or crossing.find_pairs(f, hop, subject)
    elif is_sought(f.documents, effect):
        found = former or f.hold(
            plural(label), crossing.reach(f, hop, Route.SEARCH, subject).as_list
        )
    elif not (held := crossing.held_ids(f, hop, subject)).many:
        other = End(hop.other, f.hold(f"{label} id", held.id))
        with f.block(f"if {other.id} is not None" if held.optional else None):
            scene.linking(f, hop, other).then(f, effect.then)
        return
    else:
        found = held.id
    with f.temporary():
        if effect.way is Route.LINK:
            each = f.name("pair")
            other = End(hop.other, f"{each}[{string(crossing.pairs_of(f, hop)[2])}]")
        elif is_sought(f.documents, effect):
            other = in_hand(f, hop.other, each := f.name(label))
        else:
            other = End(hop.other, each := f.name(f"{label} id"))
        with f.block(f"for {each} in {found}"):
            scene.linking(f, hop, other)._replace(pair=each).then(f, effect.then)
