"""Stored designs and their revisions. `designer.web.store` reads and writes them."""

import secrets
import uuid
from collections.abc import Sequence

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from designer import limits


def new_key() -> str:
    return secrets.token_hex(6)


class Project(models.Model):
    """One design through time. `name`, `target` and `entity_count` repeat the newest revision."""

    key = models.SlugField(primary_key=True, default=new_key, editable=False)
    owner = models.ForeignKey(settings.AUTH_USER_MODEL, models.PROTECT, related_name="projects")
    head = models.PositiveIntegerField(default=0)
    name = models.CharField(max_length=limits.NAME_LENGTH)
    target = models.CharField(max_length=20)
    entity_count = models.PositiveIntegerField(default=0)
    activity = models.PositiveIntegerField(default=0, help_text="Rises with all but edits.")
    changed_at = models.DateTimeField(default=timezone.now)
    deleted_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ("-changed_at",)

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("model", args=[self.key])


class Revision(models.Model):
    """One edit: what it changed or, now and then, the whole design after it."""

    class Kind(models.TextChoices):
        EDIT = "edit"
        UNDO = "undo"
        REDO = "redo"

    # Random, so that a cached design cannot be mistaken for that of a rolled-back revision.
    id = models.UUIDField(primary_key=True, default=uuid.uuid4, editable=False)
    project = models.ForeignKey(Project, models.CASCADE, related_name="revisions", db_index=False)
    number = models.PositiveIntegerField()
    author = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField(default=timezone.now)
    summary = models.TextField()
    kind = models.CharField(max_length=4, choices=Kind, default=Kind.EDIT)
    spent = models.BooleanField(default=False, help_text="Undo and redo have passed over it.")
    is_snapshot = models.BooleanField(default=False)
    content = models.BinaryField()

    # What else the edit changed, in sentences. Not stored: only the request that made it has them.
    effects: Sequence[str] = ()

    class Meta:
        ordering = ("number",)
        constraints = (
            models.UniqueConstraint(fields=("project", "number"), name="one_revision_a_number"),
        )

    def __str__(self) -> str:
        return f"{self.number}: {self.sentence}"

    @property
    def sentence(self) -> str:
        return {"undo": "Undid: ", "redo": "Redid: "}.get(self.kind, "") + self.summary
