"""Bends lines to meet their cards at a right angle, where arrowheads and crow's feet are clear."""

from collections import defaultdict

from designer.diagram.placement import Corners, Course, Placement
from designer.diagram.scene import Scene

_CORNER, _APART = 12, 17


def squared(scene: Scene, placed: Placement) -> Placement:
    courses = {n: Course([*c.points], [*c.tips], c.label) for n, c in placed.courses.items()}
    numbers = scene.card_numbers
    # For each card's left (-1) and right (1) side, the courses that meet it, and with which end.
    sides: dict[tuple[int, int], list[tuple[Course, int]]] = defaultdict(list)
    for number, course in courses.items():
        cards = numbers[scene.arrows[number].tail], numbers[scene.arrows[number].head]
        if cards[0] != cards[1]:
            rightward = placed.cards[cards[0]][0].real < placed.cards[cards[1]][0].real
            sides[cards[0], 1 if rightward else -1].append((course, 0))
            sides[cards[1], -1 if rightward else 1].append((course, -1))
    for (card, outward), ends in sides.items():
        ends.sort(key=lambda end: end[0].points[end[1]].imag)
        heights = [course.tips[end].imag for course, end in ends]
        edge = placed.cards[card][outward > 0].real
        for (course, end), height in zip(
            ends, heights if scene.anchored else _spread(heights, placed.cards[card]), strict=True
        ):
            _bend(course, end, complex(edge, height), outward)
    return placed._replace(courses=courses)


def _spread(heights: list[float], card: Corners) -> list[float]:
    """The nearest heights that keep apart, in the same order, and clear of the card's corners."""
    top, bottom = card[0].imag + _CORNER, card[1].imag - _CORNER
    step = min(_APART, (bottom - top) / max(len(heights) - 1, 1))
    spread: list[float] = []
    for position, height in enumerate(heights):
        least = spread[-1] + step if spread else top
        spread.append(min(max(height, least), bottom - step * (len(heights) - 1 - position)))
    return spread


def _bend(course: Course, end: int, tip: complex, outward: int) -> None:
    points, (control, joint) = course.points, ((1, 3) if end == 0 else (-2, -4))
    leaving = points[control] - course.tips[end]
    if abs(tip - course.tips[end]) < 2 and abs(leaving.imag) < leaving.real * outward / 4:
        return
    start = tip + outward * abs(points[end] - course.tips[end])
    reach = max((points[joint] - start).real * outward / 2, 16)
    points[end], points[control], course.tips[end] = start, start + outward * reach, tip
