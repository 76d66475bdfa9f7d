"""The one-time link that signs the owner in, and the links that reset a password."""

from datetime import timedelta

from allauth.account.forms import default_token_generator
from allauth.account.utils import user_pk_to_url_str
from django.contrib.auth.models import User
from django.urls import reverse
from django.utils import timezone

from designer.models import SignInLink
from designer.models.signin import hashed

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
    SignInLink.objects.filter(expires_at__lt=timezone.now()).delete()
    return reverse("enter", args=[SignInLink(user=user).issue(LIFETIME)])


def redeem(token: str) -> User | None:
    links = SignInLink.unexpired().filter(token_hash=hashed(token))
    link = links.select_related("user").first()
    return link.user if link and links.delete()[0] and link.user.is_active else None


def reset_link(user: User) -> str:
    """The path at which `user` chooses a new password. Signed, not stored; it works once."""
    key = default_token_generator.make_token(user)
    return reverse("account_reset_password_from_key", args=[user_pk_to_url_str(user), key])
