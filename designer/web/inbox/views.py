from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.views.decorators.http import require_GET, require_POST

from designer.web.access import signed_in
from designer.web.inbox.notices import Inbox, mark_read

NOTICES_SHOWN = 100


@require_GET
def inbox(request: HttpRequest) -> HttpResponse:
    mine = Inbox(signed_in(request))
    notices = mine.notices.select_related("project", "actor").order_by("is_read", "-pk")
    context = {
        "to_review": mine.to_review.select_related("project", "author"),
        "to_change": mine.to_change.select_related("project"),
        "to_reassign": mine.to_reassign.select_related("project"),
        "to_decide": mine.to_decide.select_related("thread__project", "author"),
        "notices": notices[:NOTICES_SHOWN],
    }
    return render(request, "inbox/inbox.html", context)


@require_GET
def follow(request: HttpRequest, number: int) -> HttpResponse:
    notice = get_object_or_404(Inbox(signed_in(request)).notices, pk=number)
    mark_read(request, notice.path)
    return redirect(notice.path)


@require_POST
def read_all(request: HttpRequest) -> HttpResponse:
    signed_in(request).notices.update(is_read=True)
    return redirect("inbox")
