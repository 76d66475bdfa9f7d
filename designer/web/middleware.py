"""What every response has in common: its security headers, and refusals that say why."""

import sys
from collections.abc import Callable
from typing import Any

from django.conf import settings
from django.contrib.auth.middleware import LoginRequiredMiddleware
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.http import HttpRequest, HttpResponse
from django.template.loader import render_to_string
from django.utils.deprecation import MiddlewareMixin
from django.views import defaults

from designer import limits
from designer.errors import InputError
from designer.text import byte_size
from designer.web.disk import full_disk
from designer.web.responses import SIGNED_OUT, is_htmx, refusal

Handler = Callable[[HttpRequest], HttpResponse]


def security_headers(get_response: Handler) -> Handler:
    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        response.setdefault("Content-Security-Policy", settings.CONTENT_SECURITY_POLICY)
        response.setdefault("Cache-Control", "private, no-store")
        return response

    return middleware


def quiet_refusals(get_response: Handler) -> Handler:
    """Browsers log every 4xx as an error, but a mistyped value is none.

    So our own pages ask for a 200 with the real status in a header. static/js/notices.js reads it.
    """

    def middleware(request: HttpRequest) -> HttpResponse:
        response = get_response(request)
        if response.status_code in (400, 409, 422) and "Nestwise-Quiet" in request.headers:
            response["Nestwise-Status"] = response.status_code
            response.status_code = 200
        return response

    return middleware


class SignInRequired(LoginRequiredMiddleware):
    """A redirect would swap the sign-in page over what was typed, so htmx gets a 401."""

    def handle_no_permission(self, request: HttpRequest, view_func: Any) -> Any:
        if is_htmx(request):
            return refusal(request, SIGNED_OUT, 401)
        return super().handle_no_permission(request, view_func)


class ExplainRefusals(MiddlewareMixin):
    """Any view may raise InputError: the user sees its message."""

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        return refusal(request, str(error)) if isinstance(error, InputError) else None


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    """Django refuses these while it reads the form, before any view runs."""
    if isinstance(exception, TooManyFilesSent):
        return refusal(request, f"Send at most {limits.IMPORT_FILES} files at a time.")
    if isinstance(exception, RequestDataTooBig | TooManyFieldsSent):
        most = byte_size(limits.FORM_BYTES)
        return refusal(request, f"That form is too large. The limit is {most}.")
    # Django reports a session that it could not save as a bad request.
    return _no_room(request, exception) or defaults.bad_request(request, exception)


def server_error(request: HttpRequest) -> HttpResponse:
    """Any part may run into a full disk, even before the view. Django has logged the details."""
    return _no_room(request, sys.exception()) or defaults.server_error(request)


def _no_room(request: HttpRequest, error: BaseException | None) -> HttpResponse | None:
    if (message := full_disk(error)) is None:
        return None
    if is_htmx(request):
        return refusal(request, message, 507)
    # Without the request, so that the page asks nothing of the database.
    return HttpResponse(render_to_string("refusal.html", {"message": message}), status=507)


def stale_form(request: HttpRequest, reason: str = "") -> HttpResponse:
    message = "Your sign-in has expired or changed. Sign in again in another tab, then retry."
    return refusal(request, message, 403)
