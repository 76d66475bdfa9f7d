"""Limits on how fast requests may come. Sign-in limits are allauth's, set in the settings."""

import time
from collections import Counter
from threading import Lock

from allauth.core import ratelimit
from django.http import HttpRequest, HttpResponse

from designer import limits
from designer.errors import InputError
from designer.web.middleware import Handler
from designer.web.responses import refusal


def too_many(request: HttpRequest) -> HttpResponse:
    response = refusal(request, "Too many requests. Wait a minute, then try again.", 429)
    response["Retry-After"] = "60"
    return response


def count_post(request: HttpRequest) -> None:
    """For what reaches other people. Counted in the database, so across all processes."""
    if not ratelimit.consume(request, action="post"):
        raise InputError(
            f"You can send {limits.POSTS_PER_MINUTE} comments, reviews and invitations a minute. "
            "Wait a moment, then try again."
        )


def limit_requests(get_response: Handler) -> Handler:
    """Counts in memory: it guards this process, and a write per request would itself be a load."""
    lock, since = Lock(), time.monotonic()
    counts: Counter[object] = Counter()

    def middleware(request: HttpRequest) -> HttpResponse:
        nonlocal since
        who = request.user.pk or request.META.get("REMOTE_ADDR")
        with lock:
            if time.monotonic() - since >= 60:
                since = time.monotonic()
                counts.clear()
            counts[who] += 1
            allowed = counts[who] <= limits.REQUESTS_PER_MINUTE
        return get_response(request) if allowed else too_many(request)

    return middleware
