"""What an open page asks every few seconds. Polling works through any proxy and process count."""

from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views.decorators.http import require_GET

from designer.web.access import Level, Opened, design_view, signed_in
from designer.web.comments.threads import badges
from designer.web.inbox.notices import Inbox


@require_GET
@design_view(Level.VIEW)
def pulse(request: HttpRequest, opened: Opened) -> HttpResponse:
    """`seen` is the `stamp` of the last answer. What costs more is sent only when that is old."""
    project = opened.project
    if not opened.can_follow:
        return JsonResponse({"revision": project.head})
    stamp = f"{project.head}.{project.activity}"
    answer: dict[str, object] = {"revision": project.head, "activity": project.activity}
    if request.GET.get("seen") != stamp:
        unresolved = project.threads.filter(resolved_by=None).values_list("element", flat=True)
        answer["badges"] = badges(opened.design, unresolved)
        answer["inbox"] = Inbox(signed_in(request)).count
        answer["inReview"] = opened.review is not None
    return JsonResponse({**answer, "stamp": stamp})
