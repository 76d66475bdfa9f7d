"""Keeps the sums that a parent stores in step with its children's values."""

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout.effects import AdjustSums
from designer.layout.model import Place
from designer.layout.slots import Role, Slot
from designer.queries.source import call
from designer.targets.mongodb.queries.changing import Update
from designer.targets.mongodb.queries.filters import Clause, Ids, by_id
from designer.targets.mongodb.queries.objects import Record
from designer.targets.mongodb.queries.rows import Rows
from designer.targets.mongodb.queries.source import strings
from designer.targets.mongodb.queries.writer import Scene, Writer


def kind_of(slot: Slot) -> str:
    assert slot.field is not None
    return string(slot.field.types[0])


def follow(update: Update, parents: Place, down: Hop, child: Record, by: int) -> None:
    """Has the update add the child's values to the sums or, with `by` -1, take them out."""
    for slot in parents.node.slots:
        if slot.role is Role.SUM and slot.hop is down:
            values = (child.field(slot.source), "None")[::by]
            update.apply("$inc", slot, call("_difference", *values, kind_of(slot)))


def each_of(rows: Rows) -> list[str]:
    return [] if rows.single else [f"for {rows.item} in {rows.every}"]


def parent_of_each(w: Writer, down: Hop, children: Rows) -> tuple[list[Clause], list[str]]:
    """What finds a child's parent, and the loops that give a round for each that has one."""
    held = children.holder(w.graph.back(down))
    assert held is not None
    parent = w.body.name(f"{down.source} id", f"its {down.source} id")
    loops = [*each_of(children), f"for {parent} in {held[0].own_values(*held[1])}"]
    return [by_id(w.layout.home(down.source).node, Ids(parent, one=True))], loops


def adjust(w: Writer, effect: AdjustSums, scene: Scene) -> None:
    """The subject was read before it changed, and in the same transaction."""
    children, change, update = scene.subject.read(), scene.change, Update()
    assert change is not None
    parents, is_given = w.layout.home(effect.hop.source), None
    for name in effect.fields:
        slot = parents.node.sum_of(effect.hop, name)
        old = "None" if name in effect.raised else children.field(name)
        if not change.changes:
            new = change.values[name,]
        elif effect.fields[1:]:
            is_named = call("_has_any", change.changes, strings([name]))
            new = f"{change.changes}.get({string(name)}) if {is_named} else {old}"
        else:
            new = f"{change.changes}.get({string(name)})"
        update.apply("$inc", slot, call("_difference", new, old, kind_of(slot)))
    if change.changes:
        is_given = f"if {call('_has_any', change.changes, strings(effect.fields))}"
    clauses, loops = parent_of_each(w, effect.hop, children)
    with w.body.block(is_given):
        w.changes.modify(parents, clauses, update, one=True, loops=loops)
