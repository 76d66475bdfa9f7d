"""The History tab: revisions, named versions, comparing and restoring."""

from collections import defaultdict

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Q
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_http_methods, require_POST

from designer import limits
from designer.design.model import Design
from designer.models import Version
from designer.web import store
from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.advice.cache import advice_for
from designer.web.history.comparing import ComparedRevisions
from designer.web.history.states import State, decisions_at, freeze
from designer.web.inbox.notices import stir
from designer.web.posted import posted_text
from designer.web.responses import go_to

PAGE_SIZE = 50
# The lists to compare from hold this many revisions on each side of the chosen ones.
NEARBY = 100


@require_GET
@design_view(Level.FOLLOW)
def history(request: HttpRequest, opened: Opened) -> HttpResponse:
    revisions = opened.project.revisions.defer("content").select_related("author").reverse()
    page = Paginator(revisions, PAGE_SIZE).get_page(request.GET.get("page"))
    versions = opened.project.versions.defer("decisions").select_related("author").reverse()
    named: dict[int, list[Version]] = defaultdict(list)
    for version in versions:
        named[version.revision].append(version)
    rows = [(revision, named[revision.number]) for revision in page]
    return opened.render(
        "history/history.html", tab="history", page=page, rows=rows, versions=versions
    )


@require_GET
@design_view(Level.FOLLOW)
def compare(request: HttpRequest, opened: Opened) -> HttpResponse:
    project, comparison = opened.project, ComparedRevisions.asked(opened)
    nearby = Q(number__gt=project.head - NEARBY)
    for state in filter(None, (comparison.old, comparison.new)):
        nearby |= Q(number__range=(state.revision - NEARBY, state.revision + NEARBY))
    return opened.render(
        "history/compare.html",
        tab="history",
        comparison=comparison,
        versions=project.versions.defer("decisions").reverse(),
        revisions=project.revisions.filter(nearby).defer("content").reverse(),
    )


@require_http_methods(["GET", "POST"])
@design_view(Level.EDIT)
def name_version(request: HttpRequest, opened: Opened) -> HttpResponse:
    project = opened.project
    state = State.named(project, request.GET.get("state") or f"r{project.head}")
    if request.method == "GET":
        return opened.render("history/name.html", state=state)
    name = posted_text(request, "name", limits.NAME_LENGTH, missing="Give the version a name.")
    decisions = decisions_at(project, state.revision)
    freeze(project, state.revision, decisions, " ".join(name.split()), signed_in(request))
    stir(project)
    return go_to(request, opened.url("history"))


def _as_it_was(state: State) -> Design:
    """A version comes back with its decisions locked only if today's advice would differ."""
    plain = store.design_at(state.project, state.revision)
    today, then = advice_for(plain).locked().decisions, state.design.decisions.get(plain.target)
    return plain if then and then.agrees_with(today[plain.target]) else state.design


@require_POST
@design_view(Level.EDIT)
def restore(request: HttpRequest, opened: Opened) -> HttpResponse:
    state = State.named(opened.project, request.GET.get("state", ""))
    design = _as_it_was(state)
    if revision := opened.edit(lambda newest: (design, f"Restored {state}"), exactly=True):
        outcome = " ".join(revision.effects) or "Undo takes that back."
        messages.info(request, f"Restored {state} as a new revision. {outcome}")
    else:
        messages.info(request, f"The design is already the same as {state}.")
    return go_to(request, opened.url("history"))
