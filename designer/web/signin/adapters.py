"""Where Nestwise departs from allauth's defaults."""

from typing import Any

from allauth.account.adapter import DefaultAccountAdapter
from allauth.core.exceptions import ImmediateHttpResponse
from allauth.socialaccount.adapter import DefaultSocialAccountAdapter
from django.conf import settings
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from django.urls import reverse

from designer.models import SignInLink
from designer.web.accounts import invitations
from designer.web.inbox.mail import send_later
from designer.web.responses import refusal


class Accounts(DefaultAccountAdapter):  # type: ignore[misc]
    def add_message(
        self, request: HttpRequest, level: int, template: str = "", *rest: Any, **named: Any
    ) -> None:
        if not template.endswith("logged_in.txt"):
            super().add_message(request, level, template, *rest, **named)

    def set_password(self, user: User, password: str) -> None:
        """Also ends unused sign-in links, which may lie in a log."""
        super().set_password(user, password)
        SignInLink.objects.filter(user=user).delete()

    def get_password_change_redirect_url(self, request: HttpRequest) -> str:
        return reverse("account")

    def send_mail(self, template_prefix: str, email: str, context: dict[str, Any]) -> None:
        send_later(self.render_mail(template_prefix, email, context))


class SingleSignOn(DefaultSocialAccountAdapter):  # type: ignore[misc]
    """The provider says who someone is; only an invitation lets a new person in."""

    def is_open_for_signup(self, request: HttpRequest, sociallogin: Any) -> bool:
        return settings.OPEN_SIGNUP or invitations.held(request) is not None

    def pre_social_login(self, request: HttpRequest, sociallogin: Any) -> None:
        # An address is only where notices go. It must never match a newcomer to an account.
        sociallogin.email_addresses = []

    @transaction.atomic
    def save_user(self, request: HttpRequest, sociallogin: Any, form: Any = None) -> User:
        user: User = super().save_user(request, sociallogin, form)
        sociallogin.state["next"] = invitations.admit(request, user)
        return user

    def get_connect_redirect_url(self, request: HttpRequest, socialaccount: Any) -> str:
        return reverse("account")

    def on_authentication_error(self, request: HttpRequest, *details: Any, **named: Any) -> None:
        message = f"Signing in with {settings.OIDC_NAME} was cancelled, or failed. Try again."
        raise ImmediateHttpResponse(refusal(request, message, 401))
