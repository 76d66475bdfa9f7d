"""diagram.svg: the documents view."""

from collections.abc import Iterator
from html import escape

from designer.diagram import DiagramError, documents_view, render
from designer.exports.registry import Export, ExportFile, FileGroup

GROUP = FileGroup("Diagram", "The stored documents, with what they embed and what they point at.")


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("diagram.svg", GROUP, "xml", lambda: _svg(export))


def _svg(export: Export) -> str:
    """A picture that cannot be drawn says so, and does not cost the user the other files."""
    try:
        return render(documents_view(export.layout, export.design), "svg").decode()
    except DiagramError as error:
        export.warnings.append(f"diagram.svg holds no diagram. {error}")
        text = f'<text x="10" y="25" font-family="sans-serif">{escape(str(error))}</text>'
        return f'<svg xmlns="http://www.w3.org/2000/svg" width="1000" height="40">{text}</svg>\n'
