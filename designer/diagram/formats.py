"""A scene as a file, or as part of a page."""

from collections.abc import Mapping

from designer.diagram import style
from designer.diagram.arranging import arrange
from designer.diagram.dot import write_dot
from designer.diagram.engine import POOL, DiagramError
from designer.diagram.floor import Box
from designer.diagram.placed_dot import write_placed_dot
from designer.diagram.placement import Placement, place
from designer.diagram.scene import Scene
from designer.diagram.svg import Link, paint
from designer.text import listed

FORMATS = {
    "svg": "image/svg+xml",
    "png": "image/png",
    "pdf": "application/pdf",
    "dot": "text/vnd.graphviz",
}
_PNG_DPI, _PNG_INCHES = 144, 56
# A PNG has two pixels to the point, up to 8,064 a side; PDF readers stop at 200 inches.
_PAGE = {
    "png": {"dpi": str(_PNG_DPI), "size": f"{_PNG_INCHES},{_PNG_INCHES}"},
    "pdf": {"size": "198,198"},
    "dot": {},
}
_LEGIBLE_PIXELS = 11


def placed(scene: Scene, boxes: Mapping[str, Box] | None = None) -> tuple[Scene, Placement]:
    """The scene as it is drawn. `boxes` are from `arrange`, by default with nothing earlier."""
    scene = scene.shortened()
    return scene, place(scene, arrange(scene).boxes if boxes is None else boxes)


def inline_svg(scene: Scene, link: Link | None = None) -> str:
    """For a page. `link` gives the address of an element's id, which makes titles into links."""
    return paint(*placed(scene), link)


def render(scene: Scene, file_format: str, boxes: Mapping[str, Box] | None = None) -> bytes:
    """`file_format` is one of FORMATS."""
    if file_format not in FORMATS:
        raise DiagramError(f"A diagram can be saved as {listed(FORMATS, 'or')}.")
    if file_format == "dot" and not scene.saved:
        return write_dot(scene.shortened()).encode()
    scene, placement = placed(scene, boxes)
    if file_format == "svg":
        return paint(scene, placement, backdrop=True).encode()
    source = write_placed_dot(scene, placement, **_PAGE[file_format])
    if file_format == "dot":
        return source.encode()
    return POOL.draw(source, file_format, heavy=scene.is_heavy)


def is_legible_as_png(placement: Placement) -> bool:
    size = placement.bounds.size
    return style.NOTE_SIZE * _PNG_DPI * _PNG_INCHES / max(size.real, size.imag) >= _LEGIBLE_PIXELS
