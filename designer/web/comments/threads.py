"""Threads as a page shows them: under their element's present name, or marked as deleted."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from django.db.models import Q, QuerySet

from designer import edits
from designer.design.model import Design
from designer.design.sentences import relationship_title
from designer.edits.tree import Gone
from designer.models import Comment, Review, Thread
from designer.web.access import Opened
from designer.web.advice.cache import advice_for
from designer.web.comments import proposals


@dataclass(frozen=True)
class ShownThread:
    thread: Thread
    label: str
    is_deleted: bool
    comments: list[tuple[Comment, proposals.Priced | None]]


def threads_of(review: Review) -> QuerySet[Thread]:
    """Those begun during it and, while it is open, all that are unresolved."""
    during = Q(review=review)
    return review.project.threads.filter(during | Q(resolved_by=None) if review.is_open else during)


def find(design: Design, element: str) -> edits.TreePosition | None:
    try:
        return edits.locate(design, element) if element else None
    except Gone:
        return None


def title(spot: edits.TreePosition) -> str:
    return relationship_title(spot.part) if spot.kind == "relationship" else spot.label


def shown(opened: Opened, thread: Thread) -> ShownThread:
    spot = find(opened.design, thread.element)

    def priced(comment: Comment) -> proposals.Priced | None:
        if comment.proposal is None:
            return None
        if not spot or spot.kind != "relationship" or proposals.stands(comment, opened.design):
            return proposals.as_proposed(comment)
        found = (
            proposals.as_proposed(comment)
            if thread.resolved_by_id
            else proposals.priced_now(comment, advice_for(opened.design), spot.part.name)
        )
        return found._replace(is_taken_back=comment.accepted_by_id is not None)

    return ShownThread(
        thread,
        title(spot) if spot else thread.label,
        is_deleted=bool(thread.element) and spot is None,
        comments=[(comment, priced(comment)) for comment in thread.comments.all()],
    )


def badges(design: Design, elements: Iterable[str]) -> dict[str, list[int]]:
    """For each element: how many threads are on it, and how many on it or inside it."""
    own = Counter(elements)
    within: Counter[str] = Counter()
    for element, count in own.items():
        spot = find(design, element)
        within.update({above.part.id: count for above in (spot.trail if spot else ())})
    return {element: [own[element], count] for element, count in within.items()}
