"""The diagram, in the page and as a download."""

from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_GET

from designer import diagram
from designer.diagram.areas import LARGE
from designer.diagram.formats import is_legible_as_png, placed
from designer.diagram.svg import paint
from designer.errors import InputError
from designer.web.access import Level, Opened, design_view
from designer.web.responses import download
from designer.web.workspace.sheet import Sheet


def _address(key: str, value: str) -> str:
    return f"?{urlencode({key: value})}"


@require_GET
@design_view(Level.VIEW)
def picture(request: HttpRequest, opened: Opened) -> HttpResponse:
    sheet = Sheet(opened)
    context: dict[str, Any] = {"is_large": len(opened.design.entities) > LARGE}
    links = opened.design.relationships
    is_guessed = any(link.assumed or link.children.basis for link in links)
    context["is_fresh_import"] = is_guessed and not any(link.answered for link in links)
    try:
        context["query"] = urlencode(sheet.query)
        if opened.design.entities or opened.design.diagram.notes:
            scene, placement = placed(sheet.scene, sheet.boxes)
            shown = request.headers.get("Nestwise-Cards", "")
            context["svg"] = mark_safe(paint(scene, placement, _address, shown=shown))
            context["is_legible_as_png"] = is_legible_as_png(placement)
    except InputError as error:
        return opened.render("workspace/picture.html", fault=str(error))
    return opened.render("workspace/picture.html", sheet=sheet, **context)


@require_GET
@design_view(Level.VIEW)
def picture_file(request: HttpRequest, opened: Opened) -> HttpResponse:
    if (kind := request.GET.get("format", "svg")) not in diagram.FORMATS:
        raise Http404
    sheet = Sheet(opened)
    content = diagram.render(sheet.scene, kind, sheet.boxes)
    return download(content, diagram.FORMATS[kind], opened.design.name, f"{opened.edition}.{kind}")
