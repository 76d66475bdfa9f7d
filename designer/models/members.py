"""Who, besides its owner, takes part in a design."""

from django.conf import settings
from django.db import models

from designer.models.projects import Project


class MemberRole(models.TextChoices):
    EDITOR = "editor"
    REVIEWER = "reviewer"
    VIEWER = "viewer"


class Membership(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(settings.AUTH_USER_MODEL, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=10, choices=MemberRole)

    class Meta:
        constraints = (models.UniqueConstraint(fields=("project", "user"), name="one_role_each"),)

    def __str__(self) -> str:
        return f"{self.user}: {self.role}"
