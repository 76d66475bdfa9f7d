"""The diagram, in the page and as a download."""

from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.safestring import mark_safe
from django.views.decorators.http import require_GET

from designer import diagram
from designer.design import edits
from designer.design.edits.tree import Gone
from designer.design.model import Design
from designer.diagram.spotlight import spotlit
from designer.errors import InputError
from designer.web.access import Level, Opened, design_view
from designer.web.advice.cache import advice_for
from designer.web.responses import download

FOCUS_ABOVE_ENTITIES = 30


def _focus(design: Design, query: Mapping[str, Any]) -> str | None:
    """The entity to show with its neighbours: the selected one, else the best connected."""
    by_default = len(design.entities) > FOCUS_ABOVE_ENTITIES and not query.get("area")
    if not design.entities or query.get("focus", "on" if by_default else "off") != "on":
        return None
    with suppress(Gone):
        top = edits.locate(design, query.get("select", "")).trail[0]
        if top.kind == "entity":
            return top.label
        for link in design.relationships:
            if link is top.part or (top.kind == "operation" and link.name == top.part.relationship):
                return link.parent
        if top.kind == "operation":
            return str(top.part.entity)
    ends = Counter(end for link in design.relationships for end in (link.parent, link.child))
    return max(design.entities, key=lambda entity: ends[entity.name]).name


def _scene(design: Design, query: Mapping[str, Any]) -> diagram.Scene:
    if query.get("view") == "entities":
        scene = diagram.entities_view(design)
    else:
        scene = diagram.documents_view(advice_for(design).layout)
    focus = _focus(design, query)
    area = query.get("area") if query.get("area") in scene.areas and not focus else None
    scene = scene.narrowed(focus=focus, area=area, collapsed=query.get("fields") == "off")
    return spotlit(scene, focus) if focus else scene


def _selecting(element: str) -> str:
    return f"?{urlencode({'select': element})}"


@require_GET
@design_view(Level.VIEW)
def picture(request: HttpRequest, opened: Opened) -> HttpResponse:
    context: dict[str, Any] = {"focus": _focus(opened.design, request.GET)}
    try:
        if opened.design.entities:
            scene = _scene(opened.design, request.GET)
            shown = request.headers.get("Nestwise-Cards", "")
            context["svg"] = mark_safe(diagram.inline_svg(scene, _selecting, shown))
    except InputError as error:
        context["fault"] = str(error)
    return opened.render("workspace/picture.html", **context)


@require_GET
@design_view(Level.VIEW)
def picture_file(request: HttpRequest, opened: Opened) -> HttpResponse:
    if (kind := request.GET.get("format", "svg")) not in diagram.FORMATS:
        raise Http404
    content = diagram.render(_scene(opened.design, request.GET), kind)
    return download(content, diagram.FORMATS[kind], opened.design.name, f".{kind}")
