"""A comment may propose another strategy for its relationship, which an editor can accept.

`Comment.proposal` holds the `choice`, its `label` and `cost` as they were, and the `revision`
whose names the choice uses.
"""

from typing import Any, NamedTuple

from designer import edits
from designer.advice import Advice
from designer.advice.model import Alternative
from designer.advice.wording import label
from designer.design import pins
from designer.design.file import build, to_data
from designer.design.graph import Graph
from designer.design.model import Design
from designer.design.storage import Choice
from designer.errors import InputError
from designer.models import Comment
from designer.text import quoted
from designer.web import store
from designer.web.comments.markup import as_plain_text
from designer.web.filters import dom_id
from designer.web.people import person


class Priced(NamedTuple):
    label: str
    cost: float | None
    ruled_out: str | None = None
    is_current: bool = True
    in_use: bool = False
    is_taken_back: bool = False


def proposable(advice: Advice, relationship: str) -> dict[str, Alternative]:
    """By a token that stays the same while the choice does."""
    advised = advice.recommendation(relationship)
    return {
        dom_id(other.choice): other
        for other in (*advised.alternatives, *advised.offers)
        if other.can_pin and other.choice != advised.choice
    }


def proposal(advice: Advice, relationship: str, token: str, revision: int) -> dict[str, Any]:
    if (chosen := proposable(advice, relationship).get(token)) is None:
        raise InputError("That strategy is no longer on offer, as the design has changed.")
    choice = to_data(chosen.choice)
    return {"choice": choice, "label": chosen.label, "cost": chosen.cost, "revision": revision}


def _field_names(design: Design) -> dict[tuple[str | None, str], tuple[str, str]]:
    graph = Graph(design)
    return {
        (entity.id, field.id or field.name): (entity.name, field.name)
        for entity in design.entities
        for field in graph.fields(entity.name)
    }


def _choice(comment: Comment, design: Design) -> Choice | None:
    """In the names of `design`; None once a field that it copies or sums has been deleted."""
    assert comment.proposal is not None
    choice = build(Choice, comment.proposal["choice"])
    if not (choice.copies or choice.summed):
        return choice
    proposed = store.design_at(comment.thread.project, comment.proposal["revision"])
    then = _field_names(proposed)
    now = _field_names(design)
    renamed = {names: now[key] for key, names in then.items() if key in now}
    link = next(
        (each for each in proposed.relationships if each.id == comment.thread.element), None
    )
    summed = [(link.child if link else "", name) for name in choice.summed]
    if not renamed.keys() >= {*choice.copies, *summed}:
        return None
    return choice.replace(
        summed=[renamed[field][1] for field in summed],
        copies=[renamed[copy] for copy in choice.copies],
        snapshots=[renamed[copy] for copy in choice.snapshots],
    )


def as_proposed(comment: Comment) -> Priced:
    assert comment.proposal is not None
    return Priced(comment.proposal["label"], comment.proposal["cost"], is_current=False)


def priced_now(comment: Comment, advice: Advice, relationship: str) -> Priced:
    """At today's cost, while the advice still prices that choice."""
    choice, advised = _choice(comment, advice.design), advice.recommendation(relationship)
    for other in (advised.current, *advised.alternatives, *advised.offers):
        if other.choice == choice:
            return Priced(other.label, other.cost, other.ruled_out, in_use=choice == advised.choice)
    return as_proposed(comment)


def stands(comment: Comment, design: Design) -> bool:
    """Whether it was accepted, and its pin has not been undone, removed or replaced since."""
    link = next((each for each in design.relationships if each.id == comment.thread.element), None)
    if not comment.accepted_by_id or link is None or (choice := _choice(comment, design)) is None:
        return False
    graph = Graph(design)
    return pins.pinned_choice(graph, link) == pins.pinned_choice(graph, pins.pin(link, choice))


def accept(comment: Comment, design: Design) -> tuple[Design, str]:
    """Pins the choice, with the comment as the recorded reason."""
    spot = edits.locate(design, comment.thread.element)
    if spot.kind != "relationship" or (choice := _choice(comment, design)) is None:
        raise InputError("This proposal copies a field that has since been deleted.")
    who = person(comment.author)
    summary = f"Accepted {quoted(label(spot.part, choice))} for {quoted(spot.label)}, from {who}"
    return spot.put(pins.pin(spot.part, choice, as_plain_text(comment.body))), summary
