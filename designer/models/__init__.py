"""The app's tables, one module to a feature."""

from designer.models.comments import Comment, Notice, Thread
from designer.models.layouts import RememberedLayout
from designer.models.measurements import MeasurementRun
from designer.models.members import MemberRole, Membership
from designer.models.projects import Project, Revision
from designer.models.reviews import Review, ReviewEvent, Version
from designer.models.signin import Invitation, ShareLink, SignInLink

__all__ = [
    "Comment",
    "Invitation",
    "MeasurementRun",
    "MemberRole",
    "Membership",
    "Notice",
    "Project",
    "RememberedLayout",
    "Review",
    "ReviewEvent",
    "Revision",
    "ShareLink",
    "SignInLink",
    "Thread",
    "Version",
]
