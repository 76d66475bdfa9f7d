"""Secret links: the owner's sign-in, invitations and read-only shares."""

import hashlib
import secrets
from datetime import timedelta
from typing import Self

from django.conf import settings
from django.db import models
from django.db.models import Q
from django.utils import timezone

from designer.models.members import MemberRole
from designer.models.projects import Project


def hashed(token: str) -> str:
    return hashlib.sha256(token.encode()).hexdigest()


class SecretLink(models.Model):
    """Only a hash of the token is kept, so a link can be shown once and a backup holds none."""

    token_hash = models.CharField(max_length=64, unique=True)
    expires_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        abstract = True

    def issue(self, lifetime: timedelta | None) -> str:
        """Saves the link, and returns its token."""
        token = secrets.token_urlsafe(32)
        self.token_hash = hashed(token)
        self.expires_at = None if lifetime is None else timezone.now() + lifetime
        self.save()
        return token

    @classmethod
    def unexpired(cls) -> models.QuerySet[Self]:
        return cls._default_manager.filter(Q(expires_at=None) | Q(expires_at__gt=timezone.now()))


class SignInLink(SecretLink):
    """Signs one user in, once."""

    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Sign-in link for {self.user}"


class Invitation(SecretLink):
    """Lets one person make an account and, if it names a design, join that."""

    inviter = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=10, choices=MemberRole, default=MemberRole.VIEWER)
    note = models.CharField(max_length=100, blank=True)
    is_used = models.BooleanField(default=False)

    def __str__(self) -> str:
        return self.note or "Invitation"


class ShareLink(SecretLink):
    """Shows a design, read-only, to whoever holds it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="share_links")
    note = models.CharField(max_length=100, blank=True)
    created_at = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return self.note or "Read-only link"
