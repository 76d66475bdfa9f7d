"""The guided step: one question at a time, the one that changes most first."""

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET, require_POST

from designer.advice.guide import answered, guide, outcomes
from designer.design.model import Design
from designer.web.access import Level, Opened, design_view
from designer.web.advice.cache import advice_for
from designer.web.responses import announce, is_htmx


@require_GET
@design_view(Level.VIEW)
def page(request: HttpRequest, opened: Opened) -> HttpResponse:
    """The frame comes at once, since trying the answers on a large design takes a moment."""
    if not is_htmx(request):
        return opened.render("advice/questions_page.html", tab="advice")
    advice = advice_for(opened.design)
    asked = guide(advice)
    chosen = (one for one in asked if one.key == request.GET.get("ask"))
    current = next(chosen, asked[0] if asked else None)
    return opened.render(
        "advice/questions.html",
        advice=advice,
        question=current,
        outcomes=list(outcomes(advice, current)) if current else [],
        upcoming=[one for one in asked if one is not current],
        later=len(advice.questions) - len(asked),
    )


@require_POST
@design_view(Level.EDIT)
def answer(request: HttpRequest, opened: Opened) -> HttpResponse:
    key, label = request.GET.get("question", ""), request.GET.get("answer", "")

    def change(design: Design) -> tuple[Design, str]:
        return answered(advice_for(design), design, key, label)

    return announce(HttpResponse(status=204), opened.edit(change), notice="Your answer is saved.")
