"""A scene in Graphviz's language: whole, or as an outline of empty boxes to be placed.

Nodes, ports and clusters are numbered, so users' text only ever stands inside labels.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from html import escape
from itertools import pairwise
from math import isqrt

import graphviz

from designer import limits
from designer.diagram import style
from designer.diagram.lettering import clipped, text_width
from designer.diagram.scene import Arrow, End, Row, Scene

ARROWHEADS: dict[End, str] = {
    "none": "none",
    "arrow": "normal",
    "one": "teetee",
    "optional": "teeodot",
    "many": "crowodot",
    "some": "crowtee",
}
_FONT = "Inter,Source Sans Pro,Helvetica,Arial,sans-serif"
_SPACE = "&nbsp;"
_TABLE = 'BORDER="0" CELLBORDER="0" CELLSPACING="0" CELLPADDING="0"'
NODES = {"shape": "plain", "fontname": _FONT}
EDGES = {"dir": "both", "color": style.LINE, "penwidth": "1.3", "fontname": _FONT}
_QUICKLY = {"nslimit": "1", "nslimit1": "2", "mclimit": "0.15", "searchsize": "10"}


def write_dot(scene: Scene, *, outline: bool = False) -> str:
    graph = graphviz.Digraph(
        graph_attr={
            "rankdir": "LR",
            "nodesep": "0.25" if scene.is_crowded else "0.7",
            "ranksep": "1.6" if scene.is_crowded else "0.9",
            "pad": "0.3",
            # Ranking each area by itself would leave some arrows within one column.
            "newrank": str(bool(scene.area_of)).lower(),
            "fontname": _FONT,
            **(_QUICKLY if scene.is_crowded else {}),
        },
        node_attr=NODES,
        edge_attr=EDGES,
    )
    ends = scene.arrow_ends() if scene.anchored else set()
    anchors = filter(ends.__contains__, scene.card_numbers)
    ports = {key: f"p{number}" for number, key in enumerate(anchors)}
    areas = {area: cluster(number, area, outline) for number, area in enumerate(scene.areas)}
    for number, card in enumerate(scene.cards):
        label = _outline(card, ports) if outline else table(card, ports)
        areas.get(scene.card_areas[number] or "", graph).node(f"n{number}", f"<{label}>")
    for group in areas.values():
        if group.body:
            graph.subgraph(group)
    _add_arrows(graph, scene, ports, outline)
    for pair in [*_shelved(scene), *scene.links[len(scene.arrows) :]]:
        graph.edge(*(f"n{card}" for card in pair), style="invis")
    return str(graph.source)


def _add_arrows(
    graph: graphviz.Digraph, scene: Scene, ports: dict[str, str], outline: bool
) -> None:
    cards = scene.card_numbers
    order = _left_to_right(scene, cards)
    # Siblings would stand in one endless column, so many of them are spread over a few.
    columns = min(4, max(1, isqrt(sum(style.measures(c).height for c in scene.cards) // 3000)))
    leading = {cards[a.tail] for a in scene.arrows if cards[a.tail] != cards[a.head]}
    for arrow in scene.arrows:
        stops = [(cards[key], ports.get(key)) for key in (arrow.tail, arrow.head)]
        heads = [ARROWHEADS[end] for end in arrow.ends]
        if not outline:
            heads = list(map(clear_of_card, heads))
        backward = order[stops[0][0]] > order[stops[1][0]]
        if backward:
            stops.reverse()
            heads.reverse()
        loops = stops[0][0] == stops[1][0]
        # A loop keeps to the left, clear of the arrows that leave on the right.
        sides = "ew" if not loops else "ww" if stops[0][0] in leading else "ee"
        labelled = not scene.is_crowded and not (loops and scene.anchored)
        graph.body.append(
            _edge(
                *(
                    f"n{card}:{port}:{side}" if port else f"n{card}"
                    for (card, port), side in zip(stops, sides, strict=True)
                ),
                arrowtail=heads[0],
                arrowhead=heads[1],
                minlen=str(1 + cards[arrow.tail if scene.anchored else arrow.head] % columns),
                **arrow_look(arrow, outline, labelled),
            )
        )


def clear_of_card(arrowhead: str) -> str:
    """Graphviz would draw a bar on the card's very border."""
    return re.sub("^tee", "nonetee", arrowhead)


@lru_cache(maxsize=limits.RELATIONSHIPS)
def _edge(*stops: str, **attributes: str) -> str:
    """Kept, since the library's quoting is half the time that a large outline takes to write."""
    graph = graphviz.Digraph()
    graph.edge(*stops, **attributes)
    return str(graph.body[0])


def _shelved(scene: Scene) -> Iterator[tuple[int, int]]:
    """Neighbours among the cards that no arrow joins to another, to stand in rows, not a column."""
    joined = {card for a, b in scene.links if a != b for card in (a, b)}
    loose = defaultdict(list)
    for number, area in enumerate(scene.card_areas):
        if number not in joined:
            loose[area].append(number)
    for numbers in loose.values():
        height = sum(style.measures(scene.cards[n]).height for n in numbers)
        across = max(3, isqrt(height // 160))
        yield from (pair for at, pair in enumerate(pairwise(numbers), 1) if at % across)


def _left_to_right(scene: Scene, cards: dict[str, int]) -> dict[int, int]:
    """An order of the cards that most arrows follow. The rest are written backward, so that
    they leave by the near side instead of winding round both cards."""
    onward = defaultdict(list)
    for arrow in scene.arrows:
        onward[cards[arrow.tail]].append(cards[arrow.head])
    finished: dict[int, int] = {}
    seen = set()
    for start in range(len(scene.cards)):
        trail = [start]
        while trail:
            card = trail[-1]
            seen.add(card)
            if not onward[card]:
                finished.setdefault(trail.pop(), -len(finished))
            elif (following := onward[card].pop()) not in seen:
                trail.append(following)
    return finished


def cluster(number: int, area: str, outline: bool) -> graphviz.Digraph:
    label = (
        _blank(text_width(area, style.NAME_SIZE, True), 20)
        if outline
        else _text(area, style.NAME_SIZE, style.MUTED, "B")
    )
    look = {"style": "rounded,filled", "color": style.AREA, "labeljust": "l", "margin": "18"}
    return graphviz.Digraph(f"cluster{number}", graph_attr={"label": f"<{label}>", **look})


def arrow_look(arrow: Arrow, outline: bool, labelled: bool) -> dict[str, str]:
    look = {}
    if arrow.signed_label and (labelled or arrow.mark):
        label = (
            _blank(text_width(arrow.signed_label, style.NOTE_SIZE) + 8, 18)
            if outline
            else _text(f" {arrow.signed_label} ", style.NOTE_SIZE, style.MUTED)
        )
        look["label"] = f"<{label}>"
    if arrow.mark and not outline:
        look["color"] = style.MARKS[arrow.mark].stroke
        look["style"] = "dashed" if arrow.mark == "removed" else "bold"
    return look


def _spacer(width: float, height: int, port: str = "") -> str:
    return f'<TR><TD WIDTH="{width:.0f}" HEIGHT="{height}"{port}></TD></TR>'


def _blank(width: float, height: int) -> str:
    return f"<TABLE {_TABLE}>{_spacer(width, height)}</TABLE>"


def _outline(card: Row, ports: dict[str, str]) -> str:
    (width, height, middles), cells, done = style.measures(card), [], 0
    for key, middle in middles.items():
        if key in ports:
            cells += [_spacer(width, middle - 5 - done), _spacer(width, 10, _port(key, ports))]
            done = middle + 5
    # Graphviz keeps a cell's height in 16 bits.
    whole, rest = divmod(height - done, 60_000)
    cells += [_spacer(width, 60_000)] * whole + [_spacer(width, rest)]
    return f"<TABLE {_TABLE}>{''.join(cells)}</TABLE>"


def _port(key: str, ports: dict[str, str]) -> str:
    return f' PORT="{ports[key]}"' if key in ports else ""


def _text(text: str, size: int, colour: str, *tags: str) -> str:
    # Graphviz reads \N and the like even here, and decodes entities a second time.
    plain = re.sub(r"&(?=#?\w*;)", "&\u200b", clipped(text) or " ").replace("\\", "\\\\")
    plain = escape(plain).replace("]", "&#93;")
    for tag in tags:
        plain = f"<{tag}>{plain}</{tag}>"
    return f'<FONT POINT-SIZE="{size}" COLOR="{colour}">{plain}</FONT>'


def _line(row: Row, ports: dict[str, str], width: int = 0) -> str:
    wide = f' WIDTH="{width}"' if width else ""
    tags = [] if row.frame is None else ["B"]
    if row.mark == "removed":
        tags.append("S")
    name = _text(row.signed_name, style.name_size(row), style.TONES[row.tone], *tags)
    note = _text(row.note, style.NOTE_SIZE, style.note_colour(row))
    tint = f' BGCOLOR="{style.MARKS[row.mark].fill}"' if row.mark and not row.frame else ""
    # Graphviz stretches empty cells, so margins are spaces.
    ending = f'<TD ALIGN="RIGHT">{_SPACE * 3}{note}{_SPACE * 3}</TD>' if row.note else ""
    return (
        f"<TR><TD{_port(row.key, ports)}{wide}><TABLE {_TABLE}{tint}><TR>"
        f'<TD ALIGN="LEFT" HEIGHT="{style.line_height(row)}">{_SPACE * 3 * (1 + row.indent)}{name}'
        f"</TD>{ending}</TR></TABLE></TD></TR>"
    )


def table(box: Row, ports: dict[str, str], width: int = 0) -> str:
    """As tall as `style` says, row by row, so that arrows placed for the SVG meet it too."""
    fill, stroke = style.FRAMES[box.frame or "card"]
    if box.mark:
        stroke = style.MARKS[box.mark].stroke
    inside = max(0, width - 4)
    lines = [_spacer(inside, 8) if box.frame == "note" else _line(box, ports, inside)]
    if box.rows:
        lines += ["<HR/>" if box.frame == "card" else "", _spacer(0, 1)]
    for row in box.rows:
        if row.frame:
            inner = table(row, ports, width and width - 2 * style.INSET)
            lines.append(f'<TR><TD CELLPADDING="{(style.INSET - 1) // 2}">{inner}</TD></TR>')
        else:
            lines.append(_line(row, ports))
    if box.frame == "note":
        lines.append(_spacer(0, 8))
    return (
        f'<TABLE BORDER="{2 if box.mark else 1}" CELLBORDER="0" CELLSPACING="0" CELLPADDING="0"'
        f' STYLE="ROUNDED" COLOR="{stroke}" BGCOLOR="{fill}">{"".join(lines)}</TABLE>'
    )
