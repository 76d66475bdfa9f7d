"""The migration between two states of a design. It is planned only when somebody opens it."""

from django.http import Http404, HttpRequest, HttpResponse
from django.utils.http import content_disposition_header
from django.views.decorators.http import require_GET

from designer import limits
from designer.design.sentences import type_label
from designer.errors import InputError
from designer.web.access import Level, Opened, design_view
from designer.web.history.comparing import ComparedRevisions

VALUE = "value:"


def _values(request: HttpRequest) -> dict[str, str]:
    """An empty box gives no value. An empty text is written as two quotes."""
    return {
        key.removeprefix(VALUE): text[: limits.TEXT_LENGTH]
        for key in request.GET
        if key.startswith(VALUE) and (text := request.GET.get(key, ""))
    }


@require_GET
@design_view(Level.FOLLOW)
def migration(request: HttpRequest, opened: Opened) -> HttpResponse:
    from designer.moving.migration import Migration, report

    comparison, values, fault = ComparedRevisions.asked(opened), _values(request), ""
    try:
        planned = Migration(comparison.diff, values)
    except InputError as error:
        planned, fault = Migration(comparison.diff), str(error)
    return opened.render(
        "history/migration.html",
        comparison=comparison,
        migration=planned,
        wanted=[
            (one, type_label(one.field), values.get(one.name, "")) for one in planned.plan.wanted
        ],
        fault=fault,
        command=report.load_command(planned, "old.design.json", "new.design.json"),
    )


@require_GET
@design_view(Level.FOLLOW)
def script(request: HttpRequest, opened: Opened) -> HttpResponse:
    from designer.moving.migration import FILES, Migration

    if (name := request.GET.get("file", FILES[0])) not in FILES:
        raise Http404
    text = Migration(ComparedRevisions.asked(opened).diff, _values(request)).script(name)
    headers = {"Content-Disposition": content_disposition_header(True, name)}
    return HttpResponse(text, "text/javascript; charset=utf-8", headers=headers)
