"""The one-time link that signs the owner in."""

import hashlib
import secrets
from datetime import timedelta

from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from designer.models import SignInLink

LIFETIME = timedelta(hours=12)


def owner() -> User:
    """The first account, made when it is first needed."""
    found = User.objects.filter(is_superuser=True).order_by("pk").first()
    if found is None:
        defaults = {"is_superuser": True, "is_staff": True, "password": "!"}
        found, _ = User.objects.get_or_create(username="owner", defaults=defaults)
    return found


def new_link(user: User) -> str:
    """The path of a fresh link."""
    token = secrets.token_urlsafe(32)
    now = timezone.now()
    SignInLink.objects.filter(expires_at__lt=now).delete()
    SignInLink.objects.create(token_hash=_hashed(token), user=user, expires_at=now + LIFETIME)
    return reverse("enter", args=[token])


def redeem(token: str) -> User | None:
    links = SignInLink.objects.filter(token_hash=_hashed(token), expires_at__gt=timezone.now())
    link = links.select_related("user").first()
    return link.user if link and links.delete()[0] and link.user.is_active else None


def _hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()
