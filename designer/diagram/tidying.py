"""The automatic layout: Graphviz proposes several, and the one that reads best in the window wins.

dot's layers read well, but grow long and thin. So neato's placing, which keeps related cards
together in any direction, is also cut into columns that fill the window.
"""

import json
from cmath import pi, rect
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from itertools import combinations
from math import sqrt
from typing import Literal, NamedTuple

from designer.diagram import style
from designer.diagram.dot import write_dot
from designer.diagram.engine import POOL
from designer.diagram.floor import Box, fitting
from designer.diagram.scene import Scene

Shape = Literal["tall", "square", "wide"]
# The room that a typical window of each shape leaves for the drawing.
ROOMS: dict[Shape, complex] = {"tall": 620 + 880j, "square": 780 + 710j, "wide": 1100 + 700j}
# Between cards: enough for a label across, and down for a new field to push nothing.
GAP = 96 + 56j
# Where lines have a name, and a crow's foot at each end.
_WITH_FEET = 140 + 84j
_BETWEEN_AREAS = 150 + 150j
# Beyond this zoom, more size is no reason to prefer a layout.
_LEGIBLE = 0.72
# dot, and the search for shorter arrows, are for groups of at most this many cards.
_FEW = 36
# Past this, neato's time grows faster than its worth.
_MANY = 400
Columns = list[list[int]]


class _Graph(NamedTuple):
    sizes: tuple[complex, ...]
    links: tuple[tuple[int, int], ...]
    gap: complex


def tidied(scene: Scene, shape: Shape) -> list[Box]:
    """A box for each card. Each subject area is laid out alone, and then the areas are."""
    members = defaultdict(list)
    for number, area in enumerate(scene.card_areas):
        members[area].append(number)
    room, is_large = ROOMS[shape], len(scene.cards) > _MANY
    groups = [_group(scene.only(set(cards)), room, is_large) for cards in members.values()]
    if len(groups) < 2:
        return list(groups[0]) if groups else []
    frames = [style.area_frame(boxes) for boxes in groups]
    group_of = {card: number for number, cards in enumerate(members.values()) for card in cards}
    links = tuple(sorted({(group_of[a], group_of[b]) for a, b in scene.links}))
    graph = _Graph(tuple(frame.size for frame in frames), links, _BETWEEN_AREAS)
    placed = _best(graph, room, "", is_large)
    boxes = {
        card: Box.at(box.corner - frame.corner + place.corner, box.size)
        for cards, group, frame, place in zip(members.values(), groups, frames, placed, strict=True)
        for card, box in zip(cards, group, strict=True)
    }
    return [boxes[number] for number in range(len(scene.cards))]


def _group(scene: Scene, room: complex, in_haste: bool) -> tuple[Box, ...]:
    gap = GAP if scene.anchored or scene.view == "areas" else _WITH_FEET
    graph = _Graph(tuple(map(style.size, scene.cards)), tuple(scene.links), gap)
    layered = 1 < len(scene.cards) <= _FEW and len(scene.links) <= 3 * _FEW and not in_haste
    outline = write_dot(scene.without_areas(), outline=True) if layered else ""
    return _best(graph, room, outline, in_haste)


# A graph holds no text, so a review, a report and an export of one design share their layouts.
@lru_cache(maxsize=256)
def _best(graph: _Graph, room: complex, outline: str, in_haste: bool) -> tuple[Box, ...]:
    count = len(graph.sizes)
    if count == 1:
        return (Box.at(0, graph.sizes[0]),)
    graph = graph._replace(links=tuple((a, b) for a, b in graph.links if a != b))
    cuts = sorted(_cuts(graph, room), key=lambda cut: _strain(graph, cut, room))
    if count > _FEW or len(graph.links) > 3 * _FEW or in_haste:
        return _stacked(graph, cuts[0])
    layouts = [_stacked(graph, _relaxed(graph, cut, room)) for cut in cuts[:2]]
    merits = [_merit(graph, boxes, room) for boxes in layouts]
    if outline:
        corners = (c - size / 2 for c, size in zip(_centres(outline), graph.sizes, strict=True))
        layouts.append(tuple(map(Box.at, map(_whole, corners), graph.sizes)))
        # Arrows that all run one way are worth a little size.
        merits.append(_merit(graph, layouts[-1], room) * 1.25)
    return layouts[merits.index(max(merits))]


def _whole(point: complex) -> complex:
    return complex(round(point.real), round(point.imag))


def _centres(source: str, *, heavy: bool = False) -> list[complex]:
    """Where Graphviz puts the nodes n0, n1 and so on, with y running down."""
    drawn = json.loads(POOL.draw(source, "json0", heavy=heavy))
    top = float(drawn["bb"].split(",")[3])
    places = {int(node["name"][1:]): node["pos"].split(",") for node in drawn["objects"]}
    return [complex(float(x), top - float(y)) for _, (x, y) in sorted(places.items())]


def _cuts(graph: _Graph, room: complex) -> Iterator[Columns]:
    """neato's placing, seen from several sides and cut into a few numbers of columns."""
    count, links = len(graph.sizes), sorted(set(graph.links))
    engine = "neato" if count <= _MANY else "sfdp"
    lines = [f"n{n}" for n in range(count)] + [f"n{a}--n{b}" for a, b in links]
    settings = f'layout={engine} splines=none overlap=true maxiter=200 node[shape=point label=""]'
    centres = _centres(f"graph {{{settings} {' '.join(lines)}}}", heavy=count + len(links) > 200)
    heights = [size.imag + graph.gap.imag for size in graph.sizes]
    width = sum(size.real for size in graph.sizes) / count * 1.15 + graph.gap.real
    ideal = round(sqrt(sum(heights) / width * room.real / room.imag))
    for across in range(max(1, ideal - 1), min(count, ideal + 1) + 1) or [count]:
        for turn in range(6):
            turned = [centre * rect(1, turn * pi / 6) for centre in centres]
            columns: Columns = [[] for _ in range(across)]
            filled, share = 0.0, sum(heights) / across
            for card in sorted(range(count), key=lambda n: turned[n].real):
                columns[int((filled + heights[card] / 2) / share)].append(card)
                filled += heights[card]
            yield [sorted(cards, key=lambda n: turned[n].imag) for cards in columns if cards]


def _middles(graph: _Graph, columns: Columns) -> tuple[list[complex], complex]:
    """Each card's centre, with the columns centred on one line, and the size of the whole."""
    sizes, gap = graph.sizes, graph.gap
    centres, left, tallest = [0j] * len(sizes), 0.0, 0.0
    for column in columns:
        width = max([sizes[card].real for card in column])
        height = sum([sizes[card].imag + gap.imag for card in column]) - gap.imag
        top = -height / 2
        for card in column:
            centres[card] = complex(left + width / 2, top + sizes[card].imag / 2)
            top += sizes[card].imag + gap.imag
        left, tallest = left + width + gap.real, max(tallest, height)
    return centres, complex(left - gap.real, tallest)


def _stacked(graph: _Graph, columns: Columns) -> tuple[Box, ...]:
    centres, whole = _middles(graph, columns)
    return tuple(
        Box.at(_whole(centre - size / 2 + whole.imag * 0.5j), size)
        for centre, size in zip(centres, graph.sizes, strict=True)
    )


def _strain(graph: _Graph, columns: Columns, room: complex) -> float:
    """Low for short arrows in a drawing that is large in the window."""
    centres, size = _middles(graph, columns)
    length = sum([abs(centres[a] - centres[b]) for a, b in graph.links])
    return (length + 100 * len(centres)) / fitting(size, room) ** 2


def _relaxed(graph: _Graph, columns: Columns, room: complex) -> Columns:
    """Swaps pairs of cards while that lessens the strain."""
    places = [(column, row) for column in columns for row in range(len(column))]
    least = _strain(graph, columns, room)
    for _ in range(3):
        before = least
        for (one, row), (other, its_row) in combinations(places, 2):
            one[row], other[its_row] = other[its_row], one[row]
            if (strain := _strain(graph, columns, room)) < least:
                least = strain
            else:
                one[row], other[its_row] = other[its_row], one[row]
        if least == before:
            break
    return columns


def _merit(graph: _Graph, boxes: tuple[Box, ...], room: complex) -> float:
    """Size in the window, less for each arrow that must go round a card."""
    detours = sum(
        box.is_crossed(boxes[a].centre, boxes[b].centre)
        for a, b in graph.links
        for number, box in enumerate(boxes)
        if number not in (a, b)
    )
    zoom = min(fitting(Box.around(boxes).size, room), _LEGIBLE)
    return zoom**2 / (1 + 0.5 * detours / (len(graph.links) + 2))
