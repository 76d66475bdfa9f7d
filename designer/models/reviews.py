"""Frozen versions of a design, and the reviews of them."""

from django.conf import settings
from django.db import models
from django.db.models import Exists, OuterRef
from django.urls import reverse
from django.utils import timezone

from designer import limits
from designer.models.projects import Project

USER = settings.AUTH_USER_MODEL


class Version(models.Model):
    """A revision, with the advisor's `decisions` as they were when it was frozen."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="versions")
    number = models.PositiveIntegerField()
    revision = models.PositiveIntegerField()
    name = models.CharField(max_length=limits.NAME_LENGTH)
    # JSON as text: PostgreSQL's jsonb would reorder the keys.
    decisions = models.TextField()
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)
    approved_at = models.DateTimeField(null=True, blank=True)

    class Meta:
        ordering = ("number",)
        constraints = (
            models.UniqueConstraint(fields=("project", "number"), name="one_version_a_number"),
        )

    def __str__(self) -> str:
        return f"v{self.number} “{self.name}”"

    @property
    def key(self) -> str:
        """Opens this version wherever a design's key would open the newest revision."""
        return f"{self.project_id}-v{self.number}"


class Review(models.Model):
    """`version` is under review, against `base`. None of its `authors` may give a verdict."""

    class State(models.TextChoices):
        WAITING = "waiting", "Waiting for review"
        CHANGES = "changes", "Changes requested"
        APPROVED = "approved"
        WITHDRAWN = "withdrawn"

    OPEN = (State.WAITING, State.CHANGES)

    project = models.ForeignKey(Project, models.CASCADE, related_name="reviews")
    number = models.PositiveIntegerField()
    title = models.CharField(max_length=limits.NAME_LENGTH)
    summary = models.TextField(blank=True)
    state = models.CharField(max_length=10, choices=State, default=State.WAITING)
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    authors = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    reviewers = models.ManyToManyField(settings.AUTH_USER_MODEL, related_name="+")
    version = models.ForeignKey(Version, models.CASCADE, related_name="reviews")
    base = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("-number",)
        constraints = (
            models.UniqueConstraint(fields=("project", "number"), name="one_review_a_number"),
        )

    def __str__(self) -> str:
        return self.title

    def get_absolute_url(self) -> str:
        return reverse("review", args=[self.project_id, self.number])

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @classmethod
    def stalled(cls) -> models.QuerySet["Review"]:
        """Those that wait, though nobody who could give a verdict still owes one."""
        given = ReviewEvent.objects.filter(
            review=OuterRef("review"),
            version=OuterRef("review__version"),
            author=OuterRef("user"),
            kind__in=ReviewEvent.VERDICTS,
        )
        owing = cls.reviewers.through.objects.filter(
            ~Exists(given), review=OuterRef("pk"), user__is_active=True
        )
        return Review.objects.filter(~Exists(owing), state=cls.State.WAITING)

    @property
    def is_stalled(self) -> bool:
        return self.state == self.State.WAITING and self.stalled().contains(self)


class ReviewEvent(models.Model):
    """One step of a review: a version sent in, a verdict on one, a `reviewer` gone, or its end.

    A request for changes is `carried_from` an earlier version when the same design is sent again.
    """

    class Kind(models.TextChoices):
        SENT = "sent", "asked for a review of"
        APPROVED = "approved", "approved"
        CHANGES = "changes", "requested changes to"
        WITHDRAWN = "withdrawn", "withdrew"
        DROPPED = "dropped", "dropped a reviewer of"
        LOST = "lost", "ended a reviewer’s part in"
        CLOSED = "closed", "let the approvals given so far settle"

    VERDICTS = (Kind.APPROVED, Kind.CHANGES)

    review = models.ForeignKey(Review, models.CASCADE, related_name="events")
    version = models.ForeignKey(Version, models.CASCADE, related_name="events")
    author = models.ForeignKey(USER, models.PROTECT, related_name="+")
    kind = models.CharField(max_length=10, choices=Kind)
    body = models.TextField(blank=True)
    reviewer = models.ForeignKey(USER, models.PROTECT, null=True, related_name="+")
    carried_from = models.ForeignKey(Version, models.CASCADE, null=True, related_name="+")
    created_at = models.DateTimeField(default=timezone.now)

    class Meta:
        ordering = ("pk",)

    def __str__(self) -> str:
        return f"{self.author} {self.get_kind_display()} {self.version}"

    @property
    def first_version(self) -> Version:
        """The version on which a verdict was given."""
        return self.carried_from or self.version
