"""The app's tables, one module to a feature."""

from designer.models.projects import Project, Revision
from designer.models.signin import SignInLink

__all__ = ["Project", "Revision", "SignInLink"]
