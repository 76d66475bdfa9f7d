"""Measurements on a real MongoDB, uploaded or run here."""

from django.db import models
from django.utils import timezone

from designer.measure.report import Measurement
from designer.models.projects import Project


class MeasurementRun(models.Model):
    """`result` is the command's JSON. `stage` says how far a run is, or why it failed."""

    class State(models.TextChoices):
        RUNNING = "running"
        DONE = "done"
        FAILED = "failed"
        CANCELLED = "cancelled"

    project = models.ForeignKey(Project, models.CASCADE, related_name="measurements")
    revision = models.PositiveIntegerField()
    fingerprint = models.CharField(max_length=64)
    state = models.CharField(max_length=9, choices=State, default=State.RUNNING)
    share_done = models.FloatField(default=0)
    stage = models.TextField(default="Starting")
    cancel_asked = models.BooleanField(default=False)
    heard_at = models.DateTimeField(default=timezone.now)
    result = models.TextField(blank=True)

    class Meta:
        ordering = ("-pk",)
        constraints = (
            # Two at once would disturb each other's timings.
            models.UniqueConstraint(
                fields=("state",),
                condition=models.Q(state="running"),
                name="one_measurement_at_a_time",
            ),
        )

    def __str__(self) -> str:
        return f"Measurement of revision {self.revision}"

    @property
    def measurement(self) -> Measurement:
        return Measurement.model_validate_json(self.result)
