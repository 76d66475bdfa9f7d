"""The Entities and Documents diagrams.

A view gives a `Scene`, which says what to show. `arranging` gives its cards their places,
`placement` leads the arrows between them, and `svg` paints it. Graphviz runs in worker processes.
"""

from designer.diagram.comparison import compared
from designer.diagram.documents import documents_view
from designer.diagram.engine import DiagramError
from designer.diagram.entities import entities_view
from designer.diagram.formats import FORMATS, inline_svg, render
from designer.diagram.scene import Scene

__all__ = [
    "FORMATS",
    "DiagramError",
    "Scene",
    "compared",
    "documents_view",
    "entities_view",
    "inline_svg",
    "render",
]
