"""Something wrong or risky in a design, with its place and a fix."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from designer.design.values import Path
from designer.text import quoted

Severity = Literal["error", "warning", "note"]
SEVERITIES: tuple[Severity, ...] = ("error", "warning", "note")


class Subject(NamedTuple):
    """An element by name; `path` leads on to one of its fields."""

    kind: Literal["design", "entity", "relationship", "operation"]
    name: str = ""
    path: Path = ()

    def __str__(self) -> str:
        if self.kind == "design":
            return "design"
        field = f", field {quoted('.'.join(self.path))}" if self.path else ""
        return f"{self.kind} {quoted(self.name)}{field}"


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    place: Subject
    message: str
    fix: str
