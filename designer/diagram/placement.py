"""Where Graphviz puts everything, in pixels from the top left. A point is a complex number."""

import json
from functools import lru_cache
from typing import Any, NamedTuple

from designer.diagram.dot import write_dot
from designer.diagram.engine import POOL
from designer.diagram.scene import Scene

MARGIN = 24
Corners = tuple[complex, complex]


class Course(NamedTuple):
    """An arrow's cubic curves. They stop short of `tips`, to leave room for the two ends."""

    points: list[complex]
    tips: list[complex]
    label: complex | None


class Placement(NamedTuple):
    """By position in the scene."""

    size: complex
    cards: list[Corners]
    courses: dict[int, Course]
    areas: dict[int, Corners]


def place(scene: Scene) -> Placement:
    return _place(write_dot(scene, outline=True), scene.is_heavy)


# An outline holds no text, so most edits leave it, and the placement, as they were.
@lru_cache(maxsize=24)
def _place(outline: str, heavy: bool) -> Placement:
    graph = json.loads(POOL.draw(outline, "json0", heavy=heavy))
    left, bottom, right, top = map(float, graph["bb"].split(","))

    def point(text: str) -> complex:
        x, y = text.split(",")[-2:]
        return complex(float(x) - left + MARGIN, top - float(y) + MARGIN)

    def course(edge: dict[str, Any]) -> Course:
        words = edge["pos"].split(";")[0].split()
        tips = {word[0]: point(word) for word in words if word[0] in "se"}
        points = [point(word) for word in words if word[0] not in "se"]
        ends = [tips.get("s", points[0]), tips.get("e", points[-1])]
        label = point(edge["lp"]) if edge.get("lp") else None
        if edge["id"].startswith("back"):
            return Course(points[::-1], ends[::-1], label)
        return Course(points, ends, label)

    cards, areas = {}, {}
    for item in graph.get("objects", ()):
        if item["name"].startswith("cluster"):
            x0, y0, x1, y1 = item["bb"].split(",")
            areas[int(item["name"][7:])] = (point(f"{x0},{y1}"), point(f"{x1},{y0}"))
        else:
            centre = point(item["pos"])
            half = complex(round(float(item["width"]) * 72), round(float(item["height"]) * 72)) / 2
            cards[int(item["name"][1:])] = (centre - half, centre + half)
    edges = (edge for edge in graph.get("edges", ()) if edge.get("id"))
    courses = {int(edge["id"].split("-")[1]): course(edge) for edge in edges}
    size = complex(right - left + 2 * MARGIN, top - bottom + 2 * MARGIN)
    return Placement(size, [cards[number] for number in sorted(cards)], courses, areas)
