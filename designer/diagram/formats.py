"""A scene as a file, or as part of a page."""

from designer.diagram.dot import write_dot
from designer.diagram.engine import POOL, DiagramError
from designer.diagram.placement import place
from designer.diagram.scene import Scene
from designer.diagram.squaring import squared
from designer.diagram.svg import Link, paint
from designer.text import listed

FORMATS = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "dot": "text/vnd.graphviz",
}
# A PNG has two pixels to the point, up to 8,064 a side; PDF readers stop at 200 inches.
_PAGE = {"png": {"dpi": "144", "size": "56,56"}, "pdf": {"size": "198,198"}}


def inline_svg(scene: Scene, link: Link | None = None, shown: str = "") -> str:
    """For a page. `link` gives the address of an element's id, which makes titles into links.

    `shown` is the `data-cards` of a drawing that the page has, whose cards it need only move.
    """
    scene = scene.shortened()
    return paint(scene, squared(scene, place(scene)), link, shown=shown)


def render(scene: Scene, file_format: str) -> bytes:
    """`file_format` is one of FORMATS."""
    if file_format not in FORMATS:
        raise DiagramError(f"A diagram can be saved as {listed(FORMATS, 'or')}.")
    scene = scene.shortened()
    if file_format == "svg":
        return paint(scene, squared(scene, place(scene)), backdrop=True).encode()
    if file_format == "dot":
        return write_dot(scene).encode()
    source = write_dot(scene, outline=False, **_PAGE[file_format])
    return POOL.draw(source, file_format, heavy=scene.is_heavy)
