"""Passwords and tokens do not go into their owner's documents without a question."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from designer.advice import vocabulary
from designer.advice.questions import OfferedAnswer, Question
from designer.caching import by_identity
from designer.design.fields import walk
from designer.design.graph import Graph, Hop, every_field
from designer.design.model import Entity
from designer.layout.model import Layout
from designer.text import indefinite, listed, plural

if TYPE_CHECKING:
    from designer.advice.problem import Problem

TOPIC = "secrets"


@by_identity
def _secret_fields(entity: Entity) -> tuple[str, ...]:
    fields = walk(every_field(entity))
    holding = (path[0] for path, field in fields if vocabulary.is_secret(entity.name, field))
    return tuple(dict.fromkeys(holding))


def guarded(graph: Graph, hop: Hop) -> tuple[str, ...]:
    """The secrets across the hop, unless they are on this side today, or the user lets them be."""
    link = hop.relationship
    is_together = link.stored_as == "embed" or TOPIC in link.answered
    return () if is_together else _secret_fields(graph.entities[hop.other])


def questions(layout: Layout, problem: "Problem") -> Iterator[Question]:
    """Only where nothing but the secrets rules embedding out."""
    for name, entry in problem.menus.items():
        link, down = entry.link, layout.graph.hop(name, "children")
        if entry.pinned or not (secrets := guarded(layout.graph, down)):
            continue
        if [one.secret for one in entry.against["embed"] if one.hard] != [True]:
            continue
        yield Question(
            "secret-kept-apart",
            TOPIC,
            link,
            f"May whatever reads {indefinite(link.parent)} also read the {listed(secrets)} of its "
            f"{plural(link.child) if down.many else link.child}?",
            "Until you say so, they stay in documents of their own.",
            f"If not, set “separate_permissions”. If so, add “{TOPIC}” to its “answered”.",
            (
                OfferedAnswer("No: keep them apart", link.replace(separate_permissions=True)),
                OfferedAnswer("Yes: they may be embedded", link),
            ),
        )
