"""diagram.svg: the documents view."""

from collections.abc import Iterator

from designer.diagram import documents_view, render
from designer.exports.registry import Export, ExportFile, Group

GROUP = Group("Diagram", "The stored documents, with what they embed and what they point at.")


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile(
        "diagram.svg", GROUP, "xml", lambda: render(documents_view(export.layout), "svg").decode()
    )
