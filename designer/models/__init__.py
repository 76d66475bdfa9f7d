"""The app's tables, one module to a feature."""

from designer.models.comments import Comment, Notice, Thread
from designer.models.layouts import RememberedLayout
from designer.models.measurements import MeasurementRun
from designer.models.members import Membership, Role
from designer.models.projects import Project, Revision
from designer.models.reviews import Review, ReviewEvent, Version
from designer.models.signin import Invitation, ShareLink, SignInLink

__all__ = [
    "Comment",
    "Invitation",
    "MeasurementRun",
    "Membership",
    "Notice",
    "Project",
    "RememberedLayout",
    "Review",
    "ReviewEvent",
    "Revision",
    "Role",
    "ShareLink",
    "SignInLink",
    "Thread",
    "Version",
]
