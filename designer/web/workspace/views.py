from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_GET

from designer.web.access import Level, Opened, design_view


@require_GET
@design_view(Level.VIEW)
def model(request: HttpRequest, opened: Opened) -> HttpResponse:
    return opened.render("design/page.html", tab="model")
