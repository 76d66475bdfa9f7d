"""The Workload tab: each operation with its steps, its cost and its share."""

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_POST

from designer.advice.starter import starter_workload
from designer.design.model import Design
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
    page = Paginator(listed, PAGE_SIZE).get_page(request.GET.get("page"))
    rows = [
        (each, describe_operation(advice.layout.graph, each), advice.operations[each.name])
        for each in page
    ]
    return opened.render(
        "workload/operations.html", advice=advice, rows=rows, page=page, by_share=by_share
    )


@require_POST
@design_view(Level.EDIT)
def propose(request: HttpRequest, opened: Opened) -> HttpResponse:
    def change(design: Design) -> tuple[Design, str]:
        proposed = starter_workload(design)
        if not (added := len(proposed.operations) - len(design.operations)):
            raise InputError("There is nothing to propose: every entity has its operations.")
        return proposed, f"Proposed {counted(added, 'operation')}"

    notice = "These rates are assumed. Put in your own, and the advice follows."
    return announce(HttpResponse(status=204), opened.edit(change), notice=notice)
