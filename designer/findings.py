"""Something wrong or risky in a design, with its place and a fix."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

from designer.design.graph import Graph
from designer.design.sentences import relationship_title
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

    def title(self, graph: Graph) -> str:
        """As the pages call it. A command says `str(self)`: the name to look for in the file."""
        link = graph.relationships.get(self.name) if self.kind == "relationship" else None
        return str(self._replace(name=relationship_title(link)) if link else self)


@dataclass(frozen=True)
class Finding:
    severity: Severity
    code: str
    place: Subject
    message: str
    fix: str
