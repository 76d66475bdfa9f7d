"""A discussion, and what can be done in one. Each action makes the page's discussions refresh."""

from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404
from django.utils import timezone
from django.views.decorators.http import require_GET, require_POST
from django_htmx.http import trigger_client_event

from designer import limits
from designer.edits.tree import Gone, spots_in
from designer.errors import InputError
from designer.models import Comment, Thread
from designer.web import store
from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.advice.cache import advice_for
from designer.web.comments import proposals, threads
from designer.web.comments.markup import mentioned
from designer.web.history.states import State
from designer.web.inbox.notices import mark_read, notify, stir
from designer.web.people import members_called, members_of, person
from designer.web.posted import posted_text, whole_number
from designer.web.rates import count_post
from designer.web.responses import announce
from designer.web.saving.conflicts import Conflict
from designer.web.saving.wording import both_comments


@require_GET
@design_view(Level.FOLLOW)
def discussion(request: HttpRequest, opened: Opened) -> HttpResponse:
    """All threads, or those of the `element`, `review` or `thread` in the query."""
    found = opened.project.threads.all()
    element, options = request.GET.get("element", ""), {}
    spot = threads.find(opened.design, element)
    if element:
        inside = [inner.part.id for inner in spots_in(spot)] if spot else []
        found = found.filter(element__in=inside or [element.replace("\0", "")])
    elif "thread" in request.GET:
        found = found.filter(pk=whole_number(request.GET["thread"]))
    elif "review" in request.GET:
        review = get_object_or_404(
            opened.project.reviews, number=whole_number(request.GET["review"])
        )
        found = threads.threads_of(review)
    is_relationship = spot is not None and spot.kind == "relationship"
    if spot and is_relationship and opened.can_comment:
        options = proposals.proposable(advice_for(opened.design), spot.part.name)
    found = found.prefetch_related("resolved_by", "comments__author", "comments__accepted_by")
    members = {user.username: person(user) for user in members_of(opened.project)}
    return opened.render(
        "comments/dialog.html"
        if request.headers.get("HX-Target") == "dialog"
        else "comments/discussion.html",
        threads=[threads.shown(opened, thread) for thread in found],
        about=element,
        heading=_label(opened, element) if element else "",
        is_relationship=is_relationship,
        options=options,
        members=members,
    )


@require_GET
@design_view(Level.FOLLOW)
def thread_page(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    thread = opened.project.threads.filter(pk=number).first()
    mark_read(request, request.path)
    return opened.render("comments/page.html", tab="reviews", thread=thread)


def _label(opened: Opened, element: str) -> str:
    """Empty if unknown. What a review removes, or has since lost, can be discussed too."""
    if spot := threads.find(opened.design, element):
        return threads.title(spot)
    review = opened.review
    for version in filter(None, (review.version, review.base) if review else ()):
        if spot := threads.find(State.of(version).design, element):
            return threads.title(spot)
    return ""


def _body(request: HttpRequest) -> str:
    why = "Say why: it becomes the recorded reason." if request.POST.get("proposal") else ""
    return posted_text(request, "body", limits.TEXT_LENGTH, missing=why or "Write a comment first.")


def _changed(opened: Opened) -> HttpResponse:
    """Not a 204, which would close the dialog that the discussion may be in."""
    stir(opened.project)
    return trigger_client_event(HttpResponse(), "team-changed", {"target": "body"})


def _tell(
    opened: Opened, comment: Comment, usernames: set[str], others: list[User], verb: str
) -> None:
    request, project, thread = opened.request, opened.project, comment.thread
    named = members_called(project, usernames)
    where, path = _label(opened, thread.element) or thread, thread.get_absolute_url()
    notify(request, project, named, f"mentioned you on {where}", path, comment.body)
    notify(request, project, set(others) - set(named), f"{verb} {where}", path, comment.body)


@require_POST
@design_view(Level.COMMENT)
def start(request: HttpRequest, opened: Opened) -> HttpResponse:
    project, body = opened.project, _body(request)
    element = request.POST.get("element", "")
    thread = Thread(project=project, review=opened.review, element=element)
    thread.label = _label(opened, element)
    if element and not thread.label:
        raise Gone
    comment = Comment(thread=thread, author=signed_in(request), body=body)
    spot = threads.find(opened.design, element)
    if spot and spot.kind == "relationship":
        if token := request.POST.get("proposal"):
            advice = advice_for(opened.design)
            comment.proposal = proposals.proposal(advice, spot.part.name, token, project.head)
        thread.on_advice = bool(token or request.POST.get("on_advice"))
    count_post(request)
    with transaction.atomic():
        thread.save()
        comment.save()
        authors = list(opened.review.authors.all()) if opened.review else [project.owner]
        verb = "proposed another strategy for" if comment.proposal else "commented on"
        _tell(opened, comment, mentioned(body), authors, verb)
    return _changed(opened)


def _locked_thread(opened: Opened, number: int) -> Thread:
    store.lock(opened.project)
    return get_object_or_404(opened.project.threads, pk=number)


def _locked_comment(opened: Opened, number: int) -> Comment:
    store.lock(opened.project)
    return get_object_or_404(Comment, pk=number, thread__project=opened.project)


@require_POST
@design_view(Level.COMMENT)
def reply(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    body = _body(request)
    count_post(request)
    with transaction.atomic():
        thread = _locked_thread(opened, number)
        earlier = [comment.author for comment in thread.comments.select_related("author")]
        comment = thread.comments.create(author=signed_in(request), body=body)
        _tell(opened, comment, mentioned(body), earlier, "replied on")
    mark_read(request, thread.get_absolute_url())
    return _changed(opened)


@require_POST
@design_view(Level.COMMENT)
@transaction.atomic
def resolve(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    thread = _locked_thread(opened, number)
    thread.resolved_by = None if request.POST.get("reopen") else signed_in(request)
    thread.save(update_fields=["resolved_by"])
    mark_read(request, thread.get_absolute_url())
    return _changed(opened)


@require_POST
@design_view(Level.COMMENT)
@transaction.atomic
def change(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    """Edits or deletes one's own comment."""
    comment = _locked_comment(opened, number)
    if comment.author_id != request.user.pk or comment.accepted_by_id:
        raise InputError("You can change only your own comments, and no accepted proposal.")
    body = "" if request.POST.get("delete") else _body(request)
    seen = posted_text(request, "keep" if "keep" in request.POST else "was", limits.TEXT_LENGTH)
    if seen and comment.body not in (seen, body):
        raise Conflict([both_comments(comment.body, body)], "in another tab", comment.body)
    if not body:
        comment.delete()
        opened.project.threads.filter(comments=None).delete()
        return _changed(opened)
    count_post(request)
    already = mentioned(comment.body)
    comment.body, comment.edited_at = body, timezone.now()
    comment.save(update_fields=["body", "edited_at"])
    _tell(opened, comment, mentioned(comment.body) - already, [], "")
    return _changed(opened)


@require_POST
@design_view(Level.EDIT)
@transaction.atomic
def accept(request: HttpRequest, opened: Opened, number: int) -> HttpResponse:
    comment = _locked_comment(opened, number)
    if comment.proposal is None or proposals.stands(comment, opened.design):
        raise InputError("This comment has no proposal that is still open.")
    revision = opened.edit(lambda design: proposals.accept(comment, design))
    comment.accepted_by = comment.thread.resolved_by = signed_in(request)
    comment.save(update_fields=["accepted_by"])
    comment.thread.save(update_fields=["resolved_by"])
    _tell(opened, comment, set(), [comment.author], "accepted your proposal for")
    mark_read(request, comment.thread.get_absolute_url())
    return announce(_changed(opened), revision, notice="Accepted, and pinned with its reason.")
