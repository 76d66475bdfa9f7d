"""Where everything in a drawing is, in pixels."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

from designer.diagram import style
from designer.diagram.ends import tips
from designer.diagram.floor import Box, Floor
from designer.diagram.lettering import text_width
from designer.diagram.routing import Curve, point_on, routed
from designer.diagram.scene import Scene

MARGIN = 24
_LABEL_PLACES = (0.5, 0.4, 0.6, 0.3, 0.7, 0.2, 0.8, 0.1, 0.9)


class Course(NamedTuple):
    """An arrow's cubic curves. They stop short of `tips`, to leave room for the two ends."""

    points: Curve
    tips: tuple[complex, complex]
    label: complex | None


class Placement(NamedTuple):
    """`cards` and `courses` are in the scene's order."""

    bounds: Box
    cards: list[Box]
    courses: list[Course]
    areas: dict[str, Box]


def place(scene: Scene, arranged: Mapping[str, Box]) -> Placement:
    """`arranged` has a box for each card, by its id, and may have others."""
    cards = [arranged[card] for card in scene.card_ids]
    ends = tips(scene, cards)
    keys = (f"{scene.view} {arrow.key}" for arrow in scene.arrows)
    curves = routed(dict(zip(keys, ends, strict=True)), cards, heavy=scene.is_heavy)
    labels = _labels(scene, cards, curves)
    courses = [
        Course(curve, (tail.at, head.at), labels[number].centre if number in labels else None)
        for number, (curve, (tail, head)) in enumerate(zip(curves, ends, strict=True))
    ]
    members = defaultdict(list)
    for area, box in zip(scene.card_areas, cards, strict=True):
        if area:
            members[area].append(box)
    areas = {area: style.area_frame(boxes) for area, boxes in members.items()}
    lines = [Box.through([point for curve in curves for point in curve])] if curves else []
    bounds = Box.around([*cards, *areas.values(), *labels.values(), *lines])
    return Placement(bounds.grown(MARGIN), cards, courses, areas)


def _labels(scene: Scene, cards: list[Box], curves: list[Curve]) -> dict[int, Box]:
    """Each beside or on its arrow, as near the middle as is clear of cards and other labels."""
    shown = [n for n, a in enumerate(scene.arrows) if a.mark or (a.label and not scene.is_crowded)]
    floor, labels = Floor(cards if shown else ()), {}
    for number in shown:
        size = complex(text_width(scene.arrows[number].signed_label, style.NOTE_SIZE) + 6, 16)
        boxes = (
            Box.at(point + side * _clear_of(heading, size) - size / 2, size)
            for point, heading in _along(curves[number])
            for side in (1, -1, 0)
        )
        labels[number] = min(boxes, key=lambda box: _covered(box, floor))
        floor.add(labels[number])
    return labels


def _clear_of(heading: complex, size: complex) -> complex:
    """From a line to the middle of a label that just clears it, above it if it is level."""
    normal = heading / (abs(heading) or 1) * (-1j if heading.real > 0 else 1j)
    return normal * (abs(normal.real) * size.real + abs(normal.imag) * size.imag + 3) / 2


def _along(curve: Curve) -> list[tuple[complex, complex]]:
    """The point at each of `_LABEL_PLACES` of its length, and the way that it runs there."""
    steps = 2 * len(curve) + 12
    points = [point_on(curve, step / steps) for step in range(steps + 1)]
    lengths = [0.0]
    for start, end in pairwise(points):
        lengths.append(lengths[-1] + abs(end - start))
    found = (bisect_left(lengths, share * lengths[-1]) for share in _LABEL_PLACES)
    return [(points[at], points[at] - points[at - 1]) for at in found]


def _covered(box: Box, floor: Floor) -> float:
    return sum(across * down for across, down in map(box.gaps, floor.under(box)))
