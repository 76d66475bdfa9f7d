"""What keeps a diagram still from one edit to the next."""

from django.db import models

from designer.models.projects import Project


class RememberedLayout(models.Model):
    """Where Graphviz last put the cards of one view, so that an edit leaves them there."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="layouts")
    view = models.TextField()
    shape = models.CharField(max_length=10)
    content = models.JSONField()

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=("project", "view", "shape"), name="one_layout_a_view"),
        )

    def __str__(self) -> str:
        return f"{self.view} ({self.shape})"
