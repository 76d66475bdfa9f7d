"""What changed between two designs, and what that does to the documents already stored."""

from designer.diff.model import Change
from designer.diff.result import Diff, compare

__all__ = ["Change", "Diff", "compare"]
