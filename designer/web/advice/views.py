"""The Advice tab, and the parts of other tabs that wait for the advice."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from django.core.paginator import Paginator
from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from designer import edits
from designer.advice import Advice
from designer.advice.today import has_today
from designer.edits.tree import Gone
from designer.errors import InputError
from designer.layout.model import Place
from designer.web.access import Level, Opened, design_view
from designer.web.advice import cards
from designer.web.advice.cache import advice_for
from designer.web.export.previews import query_preview, sample_preview
from designer.web.glossary import STRATEGIES, TERMS
from designer.web.responses import is_htmx

PAGE_SIZE = 20


@require_GET
@design_view(Level.VIEW)
def advice_tab(request: HttpRequest, opened: Opened) -> HttpResponse:
    advice = advice_for(opened.design)

    def page(name: str, items: Sequence[Any]) -> Any:
        return Paginator(items, PAGE_SIZE).get_page(request.GET.get(name))

    findings = page("findings", cards.plain_findings(advice))
    links = page("relationships", opened.design.relationships)
    collections = page("collections", advice.layout.collections)
    return opened.render(
        "advice/report.html" if is_htmx(request) else "advice/page.html",
        tab="advice",
        advice=advice,
        has_today=has_today(opened.design),
        pages={"findings": findings, "relationships": links, "collections": collections},
        findings=list(cards.placed(advice, findings)),
        cards=[cards.relationship_card(advice, link) for link in links],
        collections=[cards.collection_card(advice, collection) for collection in collections],
        suggestions=advice.suggestions[:PAGE_SIZE],
        strategies=STRATEGIES,
        terms=TERMS,
        uncounted=[entity for entity in opened.design.entities if entity.count is None],
    )


@require_GET
@design_view(Level.VIEW)
def comparison(request: HttpRequest, opened: Opened) -> HttpResponse:
    """Apart from the tab, because it advises on the whole design several times more."""
    advice = advice_for(opened.design)
    rows, noun = advice.comparisons, advice.target.collection_noun
    dearest = max(row.cost or 0 for row in rows)
    template = "advice/today.html" if advice.redesign else "advice/comparison.html"
    return opened.render(template, advice=advice, rows=rows, dearest=dearest, noun=noun)


@require_GET
@design_view(Level.VIEW)
def status(request: HttpRequest, opened: Opened) -> HttpResponse:
    advice = advice_for(opened.design)
    collections = advice.layout.collections
    return opened.render(
        "advice/status.html",
        advice=advice,
        size=sum(collection.size for collection in collections),
        indexes=sum(len(collection.indexes) for collection in collections),
        severities=Counter(finding.severity for finding in cards.plain_findings(advice)).items(),
    )


@require_GET
@design_view(Level.VIEW)
def element_advice(request: HttpRequest, opened: Opened) -> HttpResponse:
    """What the inspector shows under the forms of the selected element."""
    try:
        top = edits.locate(opened.design, request.GET.get("element", "")).trail[0]
    except Gone:
        return HttpResponse()
    advice, kind, name = advice_for(opened.design), top.kind, top.part.name
    findings = [found for found in cards.plain_findings(advice) if found.place[:2] == (kind, name)]
    context: dict[str, Any] = {"findings": list(cards.placed(advice, findings))}
    if kind == "relationship":
        context |= {"card": cards.relationship_card(advice, top.part), "strategies": STRATEGIES}
        holders = [place for place, _ in advice.layout.holders(name)]
        place = advice.layout.pairs(name) or next(iter(holders), None)
        context |= _sample(advice, place or advice.layout.home(top.part.child))
    elif kind == "entity":
        home = advice.layout.home(name)
        suggestions = [each for each in advice.suggestions if each.entity == name]
        context |= {"home": home, "suggestions": suggestions, **_sample(advice, home)}
    elif kind == "operation":
        context |= {"cost": advice.operations[name], "query": query_preview(advice, name)}
    return opened.render("advice/element.html", advice=advice, **context)


@require_GET
@design_view(Level.VIEW)
def flips(request: HttpRequest, opened: Opened) -> HttpResponse:
    """Apart from the card, because it runs the advice again and again."""
    named = (r.name for r in opened.design.relationships if r.id == request.GET.get("element"))
    if (name := next(named, None)) is None:
        return HttpResponse()
    return opened.render("advice/flips.html", flips=advice_for(opened.design).flips(name))


def _sample(advice: Advice, place: Place) -> dict[str, Any]:
    try:
        subject = place.node.entity if place.node.kind == "entity" else place.collection
        return {"sample": sample_preview(advice, subject), "sampled": place.collection}
    except InputError as error:
        return {"sample_fault": str(error)}
