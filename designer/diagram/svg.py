"""Paints a placed scene as SVG.

Graphviz's own SVG places text for the server's fonts. Here each text states its length, so it
fits in any font. Colours are attributes, which a strict CSP allows and a style sheet overrides.
"""

from collections.abc import Callable, Iterator
from hashlib import blake2b
from html import escape

from designer.caching import Recent
from designer.diagram import style
from designer.diagram.lettering import LONGEST, clipped, text_width, writable
from designer.diagram.placement import Course, Placement
from designer.diagram.scene import Arrow, End, Row, Scene, per_card
from designer.text import counted

Link = Callable[[str], str]

_FONTS = "'Inter Variable', Inter, system-ui, 'Segoe UI', Helvetica, Arial, sans-serif"
# Strokes from the tip: the real part runs back along the line, the imaginary part across it.
_BAR, _FAR_BAR = (7 - 6j, 7 + 6j), (13 - 6j, 13 + 6j)
_FOOT = (-7j, 11, 7j)
_STROKES: dict[End, tuple[tuple[complex, ...], ...]] = {
    "one": (_BAR, _FAR_BAR),
    "optional": (_BAR,),
    "many": (_FOOT,),
    "some": (_FOOT, _FAR_BAR),
}


# The digests of the cards in each drawing, by the drawing's own.
_drawings: Recent[frozenset[str]] = Recent(256)


def paint(
    scene: Scene,
    placed: Placement,
    link: Link | None = None,
    *,
    backdrop: bool = False,
    shown: str = "",
) -> str:
    """Cards that are in the drawing with the digest `shown` are left empty."""
    cards = [
        _card(card, round((opposite - corner).real), link)
        for card, (corner, opposite) in zip(scene.cards, placed.cards, strict=True)
    ]
    held = _drawings.get(shown) or ()
    # Only a drawing with links is followed by others in the same page.
    whole = _remember([digest for _, digest in cards]) if link else None
    width, height = f"{placed.size.real:.0f}", f"{placed.size.imag:.0f}"
    summary = (
        f"{scene.title}. {counted(len(scene.cards), 'box')}, {counted(len(scene.arrows), 'line')}."
    )
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" class="dg" viewBox="0 0 {width} {height}"'
        f' width="{width}" height="{height}" font-family="{_FONTS}" fill="{style.TEXT}"'
        f' role="{"group" if link else "img"}" aria-label="{_plain(summary)}"'
        f"{_data(cards=whole)}>"
    ]
    if backdrop:
        parts.append(f'<rect width="{width}" height="{height}" fill="{style.SURFACE}"/>')
    for number, (corner, opposite) in placed.areas.items():
        name = _text(scene.areas[number], corner + 16 + 18j, style.NAME_SIZE, bold=True)
        panel = _rectangle(corner, opposite - corner, 16, f'fill="{style.AREA}"')
        parts.append(f'<g class="dg-area" fill="{style.MUTED}">{panel}{name}</g>')
    # Under the cards, since Graphviz may lead a loop across a neighbour.
    parts += [_arrow(scene.arrows[number], course) for number, course in placed.courses.items()]
    for (drawn, digest), (corner, _) in zip(cards, placed.cards, strict=True):
        opening = f'<g transform="translate({_xy(corner)})" data-drawn="{digest}">'
        parts += opening, "" if digest in held else drawn, "</g>"
    return "\n".join([*parts, "</svg>\n"])


def _remember(digests: list[str]) -> str:
    """The digest of the drawing that has these cards."""
    whole = _digest("".join(digests))
    _drawings.keep(whole, frozenset(digests))
    return whole


def _digest(text: str) -> str:
    return blake2b(text.encode(), digest_size=8).hexdigest()


def _plain(text: str) -> str:
    return escape(writable(text))


def _data(**values: str | None) -> str:
    return "".join(f' data-{name}="{_plain(value)}"' for name, value in values.items() if value)


def _xy(point: complex) -> str:
    return f"{point.real:.1f},{point.imag:.1f}"


def _rectangle(corner: complex, size: complex, radius: int, more: str) -> str:
    return (
        f'<rect x="{corner.real:.1f}" y="{corner.imag:.1f}" width="{size.real:.0f}"'
        f' height="{size.imag:.0f}" rx="{radius}" {more}/>'
    )


def _text(text: str, start: complex, size: int, more: str = "", bold: bool = False) -> str:
    """`start` is the middle of the text's left edge."""
    weight = ' font-weight="650"' if bold else ""
    whole = f"<title>{_plain(text)}</title>" if len(text) > LONGEST else ""
    return (
        f'<text x="{start.real:.1f}" y="{start.imag + size * 0.35:.1f}" font-size="{size}"'
        f' textLength="{text_width(text, size, bold):.1f}" lengthAdjust="spacingAndGlyphs"'
        f"{weight}{more}>{escape(clipped(text))}{whole}</text>"
    )


def _line(row: Row, corner: complex, width: float, link: Link | None = None) -> str:
    """A row's name and note."""
    middle = corner + style.line_height(row) * 0.5j
    look = f' class="dg-name" fill="{style.TONES[row.tone]}"'
    look += ' text-decoration="line-through"' * (row.mark == "removed")
    start = middle + style.PADDING + row.indent * style.INDENT
    name = _text(row.signed_name, start, style.name_size(row), look, row.frame is not None)
    if link and row.element:
        label = ", ".join(filter(None, (row.name, row.note, row.mark)))
        name = f'<a href="{_plain(link(row.element))}" aria-label="{_plain(label)}">{name}</a>'
    if not row.note:
        return name
    start = middle + width - style.PADDING - text_width(row.note, style.NOTE_SIZE)
    look = f' class="dg-note" fill="{style.note_colour(row)}"{_data(element=row.link)}'
    return name + _text(row.note, start, style.NOTE_SIZE, look)


def _group(kind: str, row: Row) -> str:
    mark = f" dg-{row.mark}" if row.mark else ""
    return f'<g class="{kind}{mark}"{_data(element=row.element, entity=row.entity)}>'


@per_card
def _card(card: Row, width: int, link: Link | None) -> tuple[str, str]:
    """With a digest, by which the page knows that it need only move the card."""
    drawn = "\n".join(_box(card, 0, width, link))
    return drawn, _digest(drawn)


def _box(box: Row, corner: complex, width: float, link: Link | None) -> Iterator[str]:
    is_card = box.frame == "card"
    fill, stroke = style.FRAMES[box.frame or "card"]
    look = f'stroke="{stroke}" stroke-width="1.2"'
    if box.mark:
        look = f'stroke="{style.MARKS[box.mark].stroke}" stroke-width="2"'
        look += ' stroke-dasharray="6 4"' * (box.mark == "removed")
    yield _group(f"dg-box dg-{box.frame}", box)
    size = complex(width, style.height(box))
    yield _rectangle(corner, size, 12 if is_card else 9, f'class="dg-frame" fill="{fill}" {look}')
    if is_card and box.rows:
        start = _xy(corner + style.TITLE_HEIGHT * 1j)
        yield f'<path class="dg-rule" d="M{start}h{width:.0f}" stroke="{stroke}"/>'
    yield _line(box, corner, width, link)
    for row, offset in style.stacked(box):
        at = corner + offset * 1j
        if row.frame:
            yield from _box(row, at + style.INSET, width - 2 * style.INSET, link)
            continue
        tint = f'class="dg-tint" fill="{style.MARKS[row.mark].fill if row.mark else "none"}"'
        band = _rectangle(at + 3 + 1j, complex(width - 6, style.ROW_HEIGHT - 2), 5, tint)
        yield f"{_group(f'dg-row dg-{row.tone}', row)}{band}{_line(row, at, width)}</g>"
    yield "</g>"


def _end(end: End, tip: complex, back: complex, colour: str) -> str:
    """An arrowhead or a crow's foot at `tip`, on the line that comes from `back`."""
    along = (back - tip) / (abs(back - tip) or 1)

    def through(points: tuple[complex, ...]) -> str:
        return "M" + " ".join(_xy(tip + along * point) for point in points)

    if end == "arrow":
        return f'<path class="dg-head" d="{through((1, 10 - 3.5j, 10 + 3.5j))}z" fill="{colour}"/>'
    drawn = f'<path d="{"".join(map(through, _STROKES[end]))}"/>' if end in _STROKES else ""
    if end in ("optional", "many"):
        centre = tip + along * 15.5
        drawn += (
            f'<circle cx="{centre.real:.1f}" cy="{centre.imag:.1f}" r="4" fill="{style.SURFACE}"/>'
        )
    return drawn


def _arrow(arrow: Arrow, course: Course) -> str:
    colour = style.MARKS[arrow.mark].stroke if arrow.mark else style.LINE
    (first, *curves), (tail, head) = course.points, course.tips
    path = f"M{_xy(tail)}L{_xy(first)}C{' '.join(map(_xy, curves))}L{_xy(head)}"
    dashes = ' stroke-dasharray="6 4"' * (arrow.mark == "removed")
    label = ""
    if course.label is not None:
        start = course.label - text_width(arrow.signed_label, style.NOTE_SIZE) / 2
        look = f' class="dg-note" fill="{style.MUTED}" stroke="{style.SURFACE}"'
        look += ' stroke-width="4" paint-order="stroke"'
        label = _text(arrow.signed_label, start, style.NOTE_SIZE, look)
    return (
        f'<g class="dg-arrow{f" dg-{arrow.mark}" if arrow.mark else ""}"'
        f'{_data(element=arrow.element)} fill="none" stroke="{colour}"'
        f' stroke-width="{2.2 if arrow.mark else 1.3}"><title>{_plain(arrow.description)}</title>'
        f'<path class="dg-reach" d="{path}" stroke="none" stroke-width="14"/>'
        f'<path d="{path}"{dashes}/>{_end(arrow.ends[0], tail, first, colour)}'
        f"{_end(arrow.ends[1], head, curves[-1], colour)}{label}</g>"
    )
