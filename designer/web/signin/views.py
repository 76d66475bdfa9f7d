from allauth.account.views import password_reset
from allauth.socialaccount.models import SocialAccount
from allauth.socialaccount.providers.openid_connect import views as openid
from django.conf import settings
from django.contrib.auth import login, logout
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_POST

from designer.errors import InputError
from designer.web.access import signed_in
from designer.web.responses import go_to, refusal
from designer.web.signin.links import redeem


@login_not_required
@require_GET
def enter(request: HttpRequest, token: str) -> HttpResponse:
    if user := redeem(token):
        login(request, user, backend=settings.AUTHENTICATION_BACKENDS[0])
    elif not request.user.is_authenticated:
        return render(request, "signin/used_link.html", status=403)
    return redirect("home")


@require_POST
def sign_out(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    has_single_sign_on = settings.OIDC_NAME and SocialAccount.objects.filter(user=user).exists()
    if not (user.has_usable_password() or has_single_sign_on or request.POST.get("anyway")):
        return render(request, "signin/no_way_back.html")
    logout(request)
    return redirect("account_login")


@login_not_required
@require_GET
def inactive(request: HttpRequest) -> HttpResponse:
    return refusal(request, "This account has been turned off. Ask whoever runs Nestwise.", 403)


@login_not_required
def forgotten(request: HttpRequest) -> HttpResponse:
    if not settings.SENDS_EMAIL:
        return render(request, "signin/forgotten.html")
    response: HttpResponse = password_reset(request)
    return response


@login_not_required
@require_POST
def single_sign_on(request: HttpRequest, provider_id: str) -> HttpResponse:
    """Leaves through htmx, because the policy's form-action forbids a redirect to elsewhere."""
    try:
        response: HttpResponse = openid.login(request, provider_id)
    except (OSError, KeyError):
        raise InputError(
            f"{settings.OIDC_NAME} does not answer as an OpenID Connect provider. Try again later, "
            "or ask whoever runs Nestwise to check NESTWISE_OIDC_URL."
        ) from None
    return go_to(request, response["Location"]) if response.has_header("Location") else response
