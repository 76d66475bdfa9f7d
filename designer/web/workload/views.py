"""The Workload tab: each operation with its steps, its cost and its share."""

from itertools import zip_longest

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_POST

from designer.advice.starter import starter_workload
from designer.design.identifiers import with_ids
from designer.design.model import Design
from designer.design.operations import Operation
from designer.design.sentences import describe_operation
from designer.errors import InputError
from designer.text import counted
from designer.web.access import Level, Opened, design_view
from designer.web.advice.cache import advice_for
from designer.web.responses import announce
from designer.web.workspace.inspector import inspector_context

PAGE_SIZE = 40


@require_GET
@design_view(Level.VIEW)
def workload(request: HttpRequest, opened: Opened) -> HttpResponse:
    context = inspector_context(opened.design, request.GET)
    return opened.render("workload/page.html", tab="workload", **context)


@require_GET
@design_view(Level.VIEW)
def operations(request: HttpRequest, opened: Opened) -> HttpResponse:
    advice = advice_for(opened.design)
    listed = list(opened.design.operations)
    if by_share := request.GET.get("order") == "share":
        listed.sort(key=lambda operation: -advice.operations[operation.name].share)
    pages = {each.id: position // PAGE_SIZE + 1 for position, each in enumerate(listed)}
    number = pages.get(request.GET.get("reveal")) or request.GET.get("page")
    page = Paginator(listed, PAGE_SIZE).get_page(number)
    rows = []
    for each in page:
        cost = advice.operations[each.name]
        steps = list(zip_longest(cost.steps, advice.target.requests(advice.layout, each)))
        rows.append((each, describe_operation(advice.layout.graph, each), cost, steps))
    return opened.render(
        "workload/operations.html", advice=advice, rows=rows, page=page, by_share=by_share
    )


@require_POST
@design_view(Level.EDIT)
def propose(request: HttpRequest, opened: Opened) -> HttpResponse:
    added: list[Operation] = []

    def change(design: Design) -> tuple[Design, str]:
        proposed = with_ids(starter_workload(design))
        added[:] = proposed.operations[len(design.operations) :]
        if not added:
            raise InputError("There is nothing to propose: every entity has its operations.")
        return proposed, f"Proposed {counted(len(added), 'operation')}"

    notice = "These operations are guesses. Edit one to make it yours, and the advice follows."
    revision = opened.edit(change)
    return announce(HttpResponse(status=204), revision, notice=notice, reveal=added[0].id or "")
