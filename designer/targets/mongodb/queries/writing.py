"""Turns the plan of a write into its function's statements."""

from dataclasses import replace
from functools import partial
from typing import assert_never

from designer.layout import effects as e
from designer.layout.planning import deeper, plan_write
from designer.layout.routes import Route
from designer.queries.signatures import Signature
from designer.queries.source import Unsupported, call
from designer.targets.mongodb.queries import (
    deletes,
    inserts,
    links,
    reaching,
    subsets,
    sums,
    updates,
)
from designer.targets.mongodb.queries.filters import Ids
from designer.targets.mongodb.queries.writer import Records, Scene, Writer
from designer.text import plural, quoted


def write(w: Writer, signature: Signature) -> None:
    effects = plan_write(w.layout.documents, signature.operation)
    if signature.record is not None:
        new = inserts.given_record(w, signature.record, signature.parameters[0])
        _follow(w, effects, Scene(Records(new.place), new=new))
        w.body.add(f"return {new.id()}")
        return
    if signature.hop is not None:
        scene = links.named_ends(w, signature)
    else:
        subject = Records(w.layout.home(signature.operation.entity or ""))
        scene = Scene(subject, change=signature.change, tests=signature.tests)
        updates.refuse_unknown_keys(w, signature.change)
    _follow(w, effects, scene)
    w.body.conclude()


def _follow(w: Writer, effects: e.Effects, scene: Scene) -> None:
    for effect in effects:
        _write(w, effect, scene)


def _write(w: Writer, effect: e.Effect, scene: Scene) -> None:
    match effect:
        case e.Match():
            _follow(w, effect.then, scene.at(reaching.matched(w, effect, scene.tests)))
        case e.Across() | e.Cascade():
            if isinstance(effect, e.Cascade):
                w.body.note(f"{quoted(effect.hop.name)}: the {plural(effect.hop.other)} go too.")
            _enter(w, effect, reaching.across(w, scene, effect.hop, effect.way))
        case e.AtEnd(hop, then):
            _follow(w, then, scene.at(scene.ends[hop]))
        case e.Reread(then):
            subject = Records.with_ids(scene.subject.place, scene.subject.ids())
            subject.rows = w.searches.select(subject.place, subject.clauses, role="updated")
            _follow(w, then, replace(scene, subject=subject, is_reread=True))
        case e.Put():
            assert scene.new is not None
            new = inserts.put(w, effect, scene.new)
            _follow(w, effect.then, replace(scene, new=new))
        case e.Require():
            links.require(w, effect, scene.ends[w.graph.back(effect.hop)])
        case e.SetFields():
            updates.set_fields(w, effect, scene)
        case e.Remove():
            deletes.remove(w, effect, scene.subject)
        case e.Move(home):
            links.move(w, home, scene)
        case e.TidyBuckets(emptied):
            w.changes.tidy_buckets(scene.subject.read(), emptied=emptied)
        case e.Attach(hop, then):
            _follow(w, then, inserts.attached(w, hop, scene))
        case e.Detach(hop, way, then):
            w.body.note(f"{quoted(hop.name)}: what was kept about the old links.")
            is_sought = way is not Route.LINK or len(then) > 1
            _follow(w, then, reaching.across(w, scene, hop, way if is_sought else None))
        case e.StopIfLinked(hop):
            links.stop_if_linked(w, hop, scene)
        case e.GainLink():
            links.gain(w, effect, scene)
            _follow(w, effect.then, scene.at(scene.ends[effect.hop]))
        case e.LoseLink():
            links.lose(w, effect, scene)
            _follow(w, effect.then, scene.at(scene.ends[effect.hop]))
        case e.AdjustCount():
            links.adjust_count(w, effect, scene)
        case e.AdjustSums():
            sums.adjust(w, effect, scene)
        case e.AddPairs():
            links.add_pairs(w, effect, scene)
        case e.DropPairs():
            links.drop_pairs(w, effect, scene)
        case e.RefillSubset(hop):
            subsets.refill(w, hop, scene.ends[hop].ids())
        case e.RefreshCopies():
            updates.refresh_copies(w, effect, scene)
        case e.SetLinkFields():
            updates.set_link_fields(w, effect, scene)
        case e.LockRecords(hop):
            w.changes.lock(scene.ends[hop].place, scene.ends[hop].where())
        case e.Restrict():
            deletes.restrict(w, effect, scene.subject)
        case e.Deeper():
            _go_deeper(w, effect, scene)
        case e.Refuse():
            raise Unsupported(effect.message)
        case _:
            assert_never(effect)


def _enter(w: Writer, effect: e.Across | e.Cascade, scene: Scene) -> None:
    """Makes the records across the hop the subject."""
    others = scene.ends[w.graph.back(effect.hop)]
    scene = replace(scene, subject=others, tests=(), is_reread=False)
    if isinstance(effect, e.Across) and effect.item is not None and scene.change:
        scene = replace(scene, change=scene.change.along[effect.item])
    rows = reaching.read(w, others) if effect.reads else None
    with w.body.block(f"if len({rows.base}) > 0" if rows else None):
        _follow(w, effect.then, scene)


def _go_deeper(w: Writer, effect: e.Deeper, scene: Scene) -> None:
    """Calls a function for the next level, which may call itself."""
    hop, children = effect.hop, plural(effect.hop.other)
    ids = reaching.sought_by(w, scene.subject, hop, effect.way)[0].several
    write_level = partial(_level, effect=effect)
    if effect.checking:
        about = f"Raises if something keeps these {children} from being deleted."
        name = w.private("check", hop, about, ("ids", "seen"), write_level)
        w.body.add(call(name, "db", ids, "seen" if scene.is_checking_deeper else "{}"))
    else:
        about = f"Deletes the {children} of deleted {plural(hop.source)}."
        w.body.write(call(w.private("delete", hop, about, ("ids",), write_level), "db", ids))


def _level(w: Writer, effect: e.Deeper) -> None:
    ids = deletes.unseen(w, effect.hop) if effect.checking else Ids("ids")
    children = reaching.found_by(w, effect.hop, effect.way, ids)
    scene = Scene(
        children, {w.graph.back(effect.hop): children}, is_checking_deeper=effect.checking
    )
    _enter(w, deeper(w.layout.documents, effect), scene)
