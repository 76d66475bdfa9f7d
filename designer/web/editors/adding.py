"""What the forms that add an element have in common."""

from typing import Any, ClassVar

from designer import edits
from designer.design.file import build
from designer.design.identifiers import new_id
from designer.design.model import Design, Variant
from designer.text import quoted
from designer.web.editors.base import Editor


class Adder(Editor):
    """Adds an element, which the page then selects."""

    model: ClassVar[Any]
    noun: ClassVar[str]

    def keys(self, changes: dict[str, Any]) -> dict[str, Any]:
        return changes

    def write(self, changes: dict[str, Any]) -> Design:
        self.select = new_id()
        self.added = build(self.model, {"id": self.select, **self.keys(changes)})
        into = self.spot_of("entity").part.id if self.model is Variant else None
        return edits.add(self.design, self.added, into)

    def summary(self, changes: dict[str, Any]) -> str:
        return f"Added {self.noun} {quoted(self.added.name)}"
