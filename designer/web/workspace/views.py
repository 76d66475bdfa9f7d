"""The Model tab, and the parts of it that refresh by themselves."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from designer.diagram import FORMATS
from designer.web import store
from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.workspace.inspector import inspector_context
from designer.web.workspace.outline import outline_context
from designer.web.workspace.sheet import Sheet


@require_GET
@design_view(Level.VIEW)
def model(request: HttpRequest, opened: Opened) -> HttpResponse:
    design, query = opened.design, request.GET
    context = outline_context(design, query, Sheet(opened).area_of) | inspector_context(
        design, query
    )
    return opened.render("workspace/page.html", tab="model", formats=list(FORMATS), **context)


@require_GET
@design_view(Level.VIEW)
def outline(request: HttpRequest, opened: Opened) -> HttpResponse:
    context = outline_context(opened.design, request.GET, Sheet(opened).area_of)
    return opened.render("workspace/outline.html", **context)


@require_GET
@design_view(Level.VIEW)
def inspector(request: HttpRequest, opened: Opened) -> HttpResponse:
    context = inspector_context(opened.design, request.GET)
    return opened.render("workspace/inspector.html", **context)


@require_GET
@design_view(Level.VIEW)
def heading(request: HttpRequest, opened: Opened) -> HttpResponse:
    return opened.render("design/heading.html")


@require_GET
@design_view(Level.EDIT)
def steps(request: HttpRequest, opened: Opened) -> HttpResponse:
    """The Undo and Redo buttons, which say what they would do, and the heading beside them."""
    undo, redo = store.next_steps(opened.project, signed_in(request))
    return opened.render("design/topbar.html", undo=undo, redo=redo)
