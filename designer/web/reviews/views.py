"""The Reviews tab, and the page of one review."""

from typing import Any

from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.views.decorators.http import require_GET, require_POST

from designer import limits
from designer.advice.wording import label
from designer.design.model import Relationship
from designer.errors import InputError
from designer.findings import Finding
from designer.models import Review, ReviewEvent
from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.advice.cache import advice_for
from designer.web.comments.threads import threads_of
from designer.web.history.comparing import ComparedRevisions
from designer.web.history.states import State, has_changed_since
from designer.web.inbox.notices import mark_read
from designer.web.people import members_of
from designer.web.posted import posted_text, whole_number
from designer.web.rates import count_post
from designer.web.responses import go_to
from designer.web.reviews import workflow
from designer.web.reviews.standings import standings, unanswered
from designer.web.reviews.telling import tell


@require_GET
@design_view(Level.FOLLOW)
def reviews(request: HttpRequest, opened: Opened) -> HttpResponse:
    found = opened.project.reviews.select_related("author", "version")
    return opened.render("reviews/reviews.html", tab="reviews", reviews=found)


def _findings(comparison: ComparedRevisions) -> list[tuple[Finding, bool]]:
    """Each with whether this version brings it in."""
    earlier = set(advice_for(comparison.old.design).findings) if comparison.old else None
    return [
        (finding, earlier is not None and finding not in earlier)
        for finding in advice_for(comparison.new.design).findings
    ]


def _overrides(comparison: ComparedRevisions) -> list[tuple[Relationship, str]]:
    advice = advice_for(comparison.new.design)
    pinned = (link for link in advice.design.relationships if link.strategy)
    return [(link, label(link, advice.choices[link.name])) for link in pinned]


def _status(opened: Opened, review: Review, seen: int) -> dict[str, Any]:
    found, user = standings(review), signed_in(opened.request)
    return {
        "review": review,
        "seen": seen,
        "standings": found,
        "unanswered": unanswered(review),
        "mine": next((each for each in found if each.reviewer == user), None),
        "is_author": review.authors.contains(user),
        "is_behind": has_changed_since(opened.project, review.version),
        "later": opened.project.reviews.filter(
            number__gt=review.number, state=Review.State.APPROVED
        ).first(),
        "open_threads": threads_of(review).filter(resolved_by=None).count(),
        "events": review.events.select_related("author", "version", "reviewer", "carried_from"),
        "members": {member.username for member in members_of(opened.project)},
    }


@require_GET
@design_view(Level.FOLLOW)
def review_page(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    """With `seen`, only the parts that change while someone reads that version."""
    review = get_object_or_404(opened.project.reviews, number=number)
    if seen := whole_number(request.GET.get("seen")):
        return opened.render("reviews/live.html", **_status(opened, review, seen))
    mark_read(request, request.path, *(thread.get_absolute_url() for thread in threads_of(review)))
    base = State.of(review.base) if review.base else None
    comparison = ComparedRevisions(base, State.of(review.version))
    return opened.render(
        "reviews/review.html",
        tab="reviews",
        comparison=comparison,
        findings=_findings(comparison),
        overrides=_overrides(comparison),
        **_status(opened, review, review.version.number),
    )


@require_POST
@design_view(Level.COMMENT)
def verdict(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    review = get_object_or_404(opened.project.reviews, number=number)
    if (kind := request.POST.get("verdict", "")) not in ReviewEvent.VERDICTS:
        raise InputError("Approve, or request changes.")
    user, body = signed_in(request), posted_text(request, "body", limits.TEXT_LENGTH)
    has_commented = review.threads.filter(comments__author=user, resolved_by=None).exists()
    if kind == ReviewEvent.Kind.CHANGES and not (body or has_commented):
        raise InputError("Say what should change, here or in a comment.")
    count_post(request)
    workflow.give_verdict(review, user, kind, body, whole_number(request.POST.get("seen")))
    tell(request, review, review.authors.all(), str(ReviewEvent.Kind(kind).label), body)
    return go_to(request, review.get_absolute_url())


@require_POST
@design_view(Level.EDIT)
def withdraw(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    review, user = get_object_or_404(opened.project.reviews, number=number), signed_in(request)
    if not (opened.can_manage or review.authors.contains(user)):
        raise InputError("Only its authors, or the design’s owner, can withdraw a review.")
    workflow.withdraw(review, user)
    tell(request, review, review.reviewers.all(), "withdrew")
    return go_to(request, review.get_absolute_url())
