"""Answers that several features give."""

from django.conf import settings
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.utils.http import content_disposition_header
from django.utils.text import slugify
from django_htmx.http import HttpResponseClientRedirect, trigger_client_event

from designer.models import Revision

SIGNED_OUT = "You are signed out. Sign in again in another tab."


def is_htmx(request: HttpRequest) -> bool:
    return request.headers.get("HX-Request") == "true"


def refusal(request: HttpRequest, message: str, status: int = 400) -> HttpResponse:
    """A page with the message or, for htmx, plain text that the page in use shows as a notice."""
    if is_htmx(request):
        return HttpResponse(message, "text/plain; charset=utf-8", status)
    return render(request, "refusal.html", {"message": message}, status=status)


def absolute_url(request: HttpRequest, path: str) -> str:
    """For a link that someone else will open."""
    return settings.PUBLIC_URL + path if settings.PUBLIC_URL else request.build_absolute_uri(path)


def go_to(request: HttpRequest, url: str) -> HttpResponse:
    return HttpResponseClientRedirect(url) if is_htmx(request) else redirect(url)


def announce(response: HttpResponse, revision: Revision | None, **details: str) -> HttpResponse:
    """Tells the page of a new revision, so that its live parts refresh.

    A `notice` is shown for a moment, with the edit's effects; `select` is an element to open.
    """
    if revision is None:
        return response
    if revision.effects:
        details["notice"] = " ".join((details.get("notice", ""), *revision.effects)).strip()
    detail = {"target": "body", "revision": revision.number, **details}
    return trigger_client_event(response, "design-changed", detail)


def file_name(name: str, suffix: str) -> str:
    """`name` may be any text of the user's."""
    return (slugify(name, allow_unicode=True)[:60] or "design") + suffix


def download(content: bytes | str, content_type: str, name: str, suffix: str) -> HttpResponse:
    disposition = content_disposition_header(True, file_name(name, suffix))
    return HttpResponse(content, content_type, headers={"Content-Disposition": disposition})
