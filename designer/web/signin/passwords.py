"""Older accounts have their password stored without the spaces that were typed around it."""

from typing import Any

from allauth.account.auth_backends import AuthenticationBackend
from allauth.account.forms import ChangePasswordForm
from django.http import HttpRequest


class TrimmedPassword(AuthenticationBackend):  # type: ignore[misc]
    """Asked once the password, as typed, has been refused."""

    def authenticate(self, request: HttpRequest, password: str = "", **credentials: Any) -> Any:
        if password == password.strip():
            return None
        return super().authenticate(request, password=password.strip(), **credentials)


class ChangePassword(ChangePasswordForm):  # type: ignore[misc]
    def clean_oldpassword(self) -> Any:
        typed = self.cleaned_data["oldpassword"]
        is_trimmed = typed != typed.strip() and self.user.check_password(typed.strip())
        return typed if is_trimmed else super().clean_oldpassword()
