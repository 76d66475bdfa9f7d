"""The dialog that asks for a review, or updates the open one. It sends only what it showed."""

from functools import partial
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_http_methods

from designer import limits
from designer.errors import InputError
from designer.models import Project
from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.filters import dom_id
from designer.web.history.states import has_changed_since, open_review
from designer.web.posted import posted_text, whole_number
from designer.web.rates import count_post
from designer.web.responses import go_to
from designer.web.reviews import workflow
from designer.web.reviews.standings import may_review, objections, objections_to, sole_editor
from designer.web.reviews.telling import tell_sent
from designer.web.store.reading import same_schema

EDITS_SHOWN = 5


class _LookFirst(Exception):
    """Nothing is sent. The dialog comes back as it was filled in, and with this to say."""

    def __init__(self, **context: Any) -> None:
        self.context = context


@require_http_methods(["GET", "POST"])
@design_view(Level.EDIT)
def ask(request: HttpRequest, opened: Opened) -> HttpResponse:
    project, user, current = opened.project, signed_in(request), opened.review
    if request.method == "GET":
        return _dialog(opened)
    title = posted_text(request, "title", limits.NAME_LENGTH, missing="Give the review a title.")
    summary = posted_text(request, "summary", limits.TEXT_LENGTH)
    ticked = [whole_number(each) for each in request.POST.getlist("reviewers")]
    reviewers = list(may_review(project).filter(pk__in=ticked))
    count_post(request)
    try:
        sent = workflow.send(
            project,
            user,
            " ".join(title.split()),
            summary,
            reviewers,
            check_before=partial(_check_nothing_changed, opened, project.head, ticked, reviewers),
            check_after=partial(_check_agreed, request),
        )
    except _LookFirst as look:
        typed = {"title": title, "summary": summary, "chosen": reviewers}
        return _dialog(Opened(request, project, opened.level), 422, **typed | look.context)
    tell_sent(request, sent, "" if current and current.summary == summary else summary)
    return go_to(request, sent.review.get_absolute_url())


def _dialog(opened: Opened, status: int = 200, **context: Any) -> HttpResponse:
    project, user, review = opened.project, signed_in(opened.request), opened.review
    is_newer = review is None or has_changed_since(project, review.version)
    authors = {author.pk for author in review.authors.all()} if review else set()
    if is_newer:
        authors |= {user.pk, *sole_editor(project, opened.approved, project.head)}
    candidates = may_review(project).exclude(pk__in=authors)
    asked = objections(project, opened.approved)
    standing = objections_to(project, opened.approved, project.head)
    chosen = context.pop("chosen") if "chosen" in context else _likely(project, candidates)
    shown = {
        "title": review.title if review else "",
        "summary": review.summary if review else "",
        "candidates": [
            (each, each in chosen, standing.get(each) or asked.get(each), each in standing)
            for each in candidates
        ],
        "has_colleagues": may_review(project).exclude(pk=user.pk).exists(),
        "is_newer": is_newer,
        "stamp": _stamp(project),
    }
    return opened.render("reviews/ask.html", status, **shown | context)


def _likely(project: Project, candidates: QuerySet[User]) -> list[User]:
    if len(candidates) == 1:
        return list(candidates)
    latest = project.reviews.first()
    return list(latest.reviewers.all()) if latest else []


def _stamp(project: Project) -> str:
    """Sums up all about the review that the dialog shows or would replace."""
    if (review := open_review(project)) is None:
        return dom_id(project.reviews.count())
    reviewers = sorted(review.reviewers.values_list("pk", flat=True))
    return dom_id((review.pk, review.version_id, review.title, review.summary, reviewers))


def _check_nothing_changed(
    opened: Opened, sending: int, ticked: list[int], reviewers: list[User]
) -> None:
    project, posted, news = opened.project, opened.request.POST, {}
    seen = min(whole_number(posted.get("revision")) or sending, sending)
    if not same_schema(project, seen, sending):
        edits = project.revisions.filter(number__gt=seen).defer("content").select_related("author")
        news = {"seen": seen, "edits": edits[:EDITS_SHOWN], "more": edits[EDITS_SHOWN:].count()}
    if posted.get("stamp") not in (None, _stamp(project)):
        chosen = [*reviewers, *workflow.reviewers_so_far(project)]
        news |= {"changed_review": project.reviews.first(), "chosen": chosen}
    if news:
        raise _LookFirst(**news)
    if not reviewers:
        raise InputError("Choose at least one reviewer.")
    if len(reviewers) < len(set(ticked)):
        raise _LookFirst(has_lost_candidate=True)


def _check_agreed(request: HttpRequest, sent: workflow.Sent) -> None:
    if sent.warnings and request.POST.get("agreed") != (agreement := dom_id(sent.warnings)):
        raise _LookFirst(warnings=sent.warnings, agreement=agreement)
