from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET

from designer.web.signin.links import redeem


@login_not_required
@require_GET
def enter(request: HttpRequest, token: str) -> HttpResponse:
    if user := redeem(token):
        login(request, user, backend="django.contrib.auth.backends.ModelBackend")
    elif not request.user.is_authenticated:
        return render(request, "signin/signed_out.html", {"used": True}, status=403)
    return redirect("home")


@login_not_required
@require_GET
def signed_out(request: HttpRequest) -> HttpResponse:
    return render(request, "signin/signed_out.html")
