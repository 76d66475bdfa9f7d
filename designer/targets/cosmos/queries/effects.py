"""The code of each effect in a write's plan."""

from collections.abc import Sequence
from typing import assert_never

from designer.layout import effects as e
from designer.layout.planning import plan_write
from designer.queries.signatures import Signature
from designer.queries.source import Unsupported
from designer.targets.cosmos.queries import deletes, inserts, links, relinks, updates, upkeep
from designer.targets.cosmos.queries.scene import Scene
from designer.targets.cosmos.queries.source import CosmosBody


def write(f: CosmosBody, signature: Signature) -> None:
    plan, scene = plan_write(f.documents, signature.operation), Scene(write_effects, signature)
    f.add("writes = _Writes(db)")
    if signature.hop is not None:
        relinks.relink(f, signature, plan, scene)
    else:
        scene.then(f, plan)


def write_effects(f: CosmosBody, effects: Sequence[e.Effect], scene: Scene) -> None:
    for effect in effects:
        _write_effect(f, effect, scene)


def _write_effect(f: CosmosBody, effect: e.Effect, scene: Scene) -> None:
    match effect:
        case e.Match():
            updates.each_match(f, effect, scene)
        case e.Across() if scene.is_deleting:
            deletes.cascade(f, effect, scene)
        case e.Across():
            updates.across(f, effect, scene)
        case e.AtEnd(hop, then):
            scene._replace(subject=scene.ends[hop], ahead=True).then(f, then)
        case e.Reread(then):
            # The helpers that follow read their sources for themselves.
            scene._replace(ahead=False).then(f, then)
        case e.Put():
            inserts.put(f, effect, scene)
        case e.Require(hop):
            links.require(f, hop, scene.ends[f.graph.back(hop)])
        case e.SetFields():
            updates.set_fields(f, effect, scene)
        case e.Remove():
            links.evict(f, scene.subject, "destroy")
        case e.Move(home):
            relinks.move(f, home, scene)
        case e.TidyBuckets(emptied):
            if not emptied:
                links.sum_up(f, scene.subject.entity, f"{scene.subject.record}.owner")
        case e.Attach(_, then):
            scene.then(f, then)
        case e.Detach():
            deletes.detach(f, effect, scene)
        case e.StopIfLinked(hop):
            relinks.stop_if_parent(f, hop, scene)
        case e.GainLink(hop, decides, then):
            if decides and f.graph.back(hop).many and hop.many:
                relinks.stop_if(f, hop, scene, linked=True)
            upkeep.gain(f, hop, scene)
            scene._replace(subject=scene.ends[hop]).then(f, then)
        case e.LoseLink(hop, decides, then, subset):
            if decides:
                relinks.stop_if(f, hop, scene, linked=False)
            if subset is None:
                upkeep.lose(f, hop, scene)
            else:
                upkeep.refill_parent(f, subset, scene.ends[hop])
            scene._replace(subject=scene.ends[hop]).then(f, then)
        case e.AdjustCount(hop, by):
            upkeep.adjust(f, hop, scene, by)
        case e.AdjustSums():
            upkeep.adjust_sums(f, effect, scene)
        case e.AddPairs(hop, decides):
            if decides:
                relinks.stop_if(f, hop, scene, linked=True)
            links.add_pair(f, hop, scene.ends[hop], scene.ends[f.graph.back(hop)], scene.link)
        case e.DropPairs(hop, decides):
            pair = relinks.stop_if(f, hop, scene, linked=False) if decides else scene.pair
            f.add(f"writes.delete({pair})")
        case e.RefillSubset(hop):
            upkeep.refill(f, hop, scene)
        case e.RefreshCopies():
            upkeep.refresh(f, effect, scene)
        case e.SetLinkFields():
            updates.set_link_fields(f, effect, scene)
        case e.LockRecords():
            raise AssertionError("Only a transaction takes locks.")
        case e.Restrict():
            deletes.restrict(f, effect, scene.subject)
        case e.Cascade():
            deletes.cascade(f, effect, scene)
        case e.Deeper():
            deletes.go_deeper(f, effect, scene)
        case e.Refuse(_, message):
            raise Unsupported(message)
        case _:
            assert_never(effect)
