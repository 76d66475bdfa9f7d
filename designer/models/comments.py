"""Discussion threads, and the notices that they and reviews put in people's inboxes."""

from django.conf import settings
from django.db import models
from django.urls import reverse
from django.utils import timezone

from designer.models.projects import Project
from designer.models.reviews import Review

USER = settings.AUTH_USER_MODEL


class Thread(models.Model):
    """On the element with that id, or with none on the whole design.

    `label` is what the element was called at the start, for when it has been deleted.
    """

    project = models.ForeignKey(Project, models.CASCADE, related_name="threads")
    review = models.ForeignKey(Review, models.SET_NULL, null=True, related_name="threads")
    element = models.CharField(max_length=64, blank=True)
    label = models.TextField(blank=True)
    on_advice = models.BooleanField(default=False, help_text="About the recommendation.")
    resolved_by = models.ForeignKey(USER, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return self.label or "the design"

    def get_absolute_url(self) -> str:
        return reverse("thread", args=[self.project_id, self.pk])


class Comment(models.Model):
    """`proposal` is another way to store the thread's relationship: see comments.proposals."""

    thread = models.ForeignKey(Thread, models.CASCADE, related_name="comments")
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    body = models.TextField(blank=True)
    created_at = models.DateTimeField(default=timezone.now)
    edited_at = models.DateTimeField(null=True, blank=True)
    proposal = models.JSONField(null=True, blank=True)
    accepted_by = models.ForeignKey(USER, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.author}: {self.body[:40]}"


class Notice(models.Model):
    """`sentence` follows the actor's name: "mentioned you on Post.title"."""

    user = models.ForeignKey(USER, models.CASCADE, related_name="notices")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    actor = models.ForeignKey(USER, models.CASCADE, related_name="+")
    sentence = models.TextField()
    path = models.CharField(max_length=200)
    created_at = models.DateTimeField(default=timezone.now)
    is_read = models.BooleanField(default=False)

    class Meta:
        ordering = ("-pk",)

    def __str__(self) -> str:
        return f"{self.actor} {self.sentence}"
