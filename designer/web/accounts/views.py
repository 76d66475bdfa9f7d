"""Joining, and one's own account."""

from allauth.account.utils import perform_login
from allauth.decorators import rate_limit
from allauth.socialaccount.models import SocialAccount
from django.conf import settings
from django.contrib import messages
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.http import require_GET, require_http_methods

from designer.web.access import signed_in
from designer.web.accounts import invitations
from designer.web.accounts.forms import JoinForm, ProfileForm

TAKEN = "Someone has just taken this username."


@login_not_required
@require_GET
def open_invitation(request: HttpRequest, token: str) -> HttpResponse:
    """Spends nothing, as chat programs open links too, and takes the token out of the address."""
    invitations.hold(request, token)
    if project := invitations.already_joined(request, token):
        return redirect(project)
    return redirect("account_signup")


@login_not_required
@require_http_methods(["GET", "POST"])
@rate_limit(action="signup")  # type: ignore[untyped-decorator]
def join(request: HttpRequest) -> HttpResponse:
    invitation = invitations.held(request)
    if invitation is None and not settings.OPEN_SIGNUP:
        return render(request, "account/signup_closed.html", status=403)
    form = JoinForm(User(), request.POST or None)
    if request.user.is_authenticated:
        if request.method == "POST":
            return redirect(invitations.admit(request, request.user))
        if invitation is None or invitation.project is None:
            return redirect("home")
    elif form.is_valid():
        user = form.filled_in()
        try:
            with transaction.atomic():
                user.save()
                destination = invitations.admit(request, user)
        except IntegrityError:
            form.add_error("username", TAKEN)
        else:
            response: HttpResponse = perform_login(request, user, redirect_url=destination)
            return response
    return render(request, "account/join.html", {"form": form, "invitation": invitation})


@require_http_methods(["GET", "POST"])
def account(request: HttpRequest) -> HttpResponse:
    user = signed_in(request)
    form = ProfileForm(user, request.POST or None)
    if form.is_valid():
        try:
            with transaction.atomic():
                form.filled_in().save(update_fields=[*form.fields, "last_name"])
        except IntegrityError:
            form.add_error("username", TAKEN)
        else:
            messages.info(request, "Saved.")
            return redirect("account")
    is_connected = SocialAccount.objects.filter(user=user).exists()
    return render(request, "account/account.html", {"form": form, "is_connected": is_connected})
