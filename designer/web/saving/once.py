"""A form that arrives twice is carried out once: after a double click, or a retry."""

import hashlib
import time
from contextlib import nullcontext
from typing import Any

from django.core.cache import cache
from django.http import HttpRequest, HttpResponse

from designer.web.middleware import Handler
from designer.web.responses import is_htmx, refusal
from designer.web.turns import STEP_ASIDE

REMEMBERED_SECONDS = 24 * 60 * 60
# A claim outlives its request only if the process is killed.
CLAIMED_SECONDS = 120
PATIENCE_SECONDS = 3
_UNDER_WAY = "under way"
# The body is not kept: it may show a secret link, of which the database holds only a hash.
_KEPT_HEADERS = ("Location", "HX-Redirect", "HX-Trigger")


def _key(request: HttpRequest) -> str | None:
    """Our scripts give each filling-in of a form a token. In a plain form the CSRF token serves,
    as it is spelt differently on every page."""
    if request.method != "POST" or not request.user.is_authenticated:
        return None
    token = request.headers.get("Nestwise-Once")
    if not token and not is_htmx(request) and "csrfmiddlewaretoken" in request.POST:
        token = request.POST.urlencode()
    if not token:
        return None
    sent = f"{request.user.pk} {request.get_full_path()} {token}"
    return "once:" + hashlib.sha256(sent.encode()).hexdigest()


def _repeated(request: HttpRequest, headers: dict[str, str]) -> HttpResponse:
    if "Location" in headers:
        return HttpResponse(status=302, headers=headers)
    if is_htmx(request):
        return HttpResponse(status=204, headers=headers | {"Nestwise-Repeated": "true"})
    return refusal(request, "This form had been sent already, so nothing more was done.", 409)


def _earlier_outcome(request: HttpRequest, key: str) -> Any:
    """None if this request is the one to carry it out."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not cache.add(key, _UNDER_WAY, CLAIMED_SECONDS):
        if (outcome := cache.get(key)) != _UNDER_WAY or time.monotonic() > deadline:
            return outcome
        with request.META.get(STEP_ASIDE, nullcontext)():
            time.sleep(0.1)
    return None


def carry_out_once(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        if (key := _key(request)) is None:
            return get_response(request)
        if (outcome := _earlier_outcome(request, key)) == _UNDER_WAY:
            return refusal(request, "This is still being carried out. Try again shortly.", 429)
        if outcome is not None:
            return _repeated(request, outcome)
        response = get_response(request)
        if response.status_code < 400:
            headers = {name: response[name] for name in _KEPT_HEADERS if name in response}
            cache.set(key, headers, REMEMBERED_SECONDS)
        else:
            cache.delete(key)
        return response

    return middleware
