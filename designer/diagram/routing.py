"""Leads arrows round the cards that are in their way.

Graphviz's time grows with the cube of the obstacles, so each arrow is a small graph of its own,
holding only the cards that it has run into. A route is kept until a card near it changes.
"""

from cmath import phase
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, lru_cache
from itertools import pairwise
from math import sin

from designer import limits
from designer.caching import Recent
from designer.diagram.ends import Tip
from designer.diagram.engine import POOL
from designer.diagram.floor import Box, Floor

Ends = tuple[Tip, Tip]
# Cubic curves, joined end to end: a start, and three points for each.
Curve = tuple[complex, ...]
_STUB, _CLEARANCE = 36, 3
# An arrow that has met this many cards passes under any more.
_MOST_OBSTACLES = 40
# Among this many arrows no eye follows a long one, so only the short ones are routed.
_TANGLE, _SHORT = 800, 1200


class _Route:
    """`line` is near enough to `curve` to tell what it crosses. `around`: the cards avoided."""

    def __init__(self, curve: Curve, line: Sequence[complex], around: frozenset[Box]) -> None:
        self.curve, self.line, self.around = curve, line, around
        self.bounds = Box.through(line).grown(_CLEARANCE)

    def crosses(self, box: Box) -> bool:
        if not box.overlaps(self.bounds):
            return False
        box = box.grown(_CLEARANCE)
        return any(box.is_crossed(start, end) for start, end in pairwise(self.line))


class _Kept:
    """An arrow's last route, with its ends and all the cards that there were at the time."""

    last: tuple[Ends, _Route, frozenset[Box]] | None = None


# By the arrow's key and the corners of its cards, which stay the same while the cards grow.
_kept: Recent[_Kept] = Recent(2 * limits.RELATIONSHIPS)


def routed(arrows: Mapping[str, Ends], boxes: Sequence[Box], *, heavy: bool) -> list[Curve]:
    """`arrows` are by their keys."""
    among, by_corner = frozenset(boxes), {box.corner: box for box in boxes}
    new_since = cache(among.difference)
    routes: dict[Ends, _Route] = {}
    stale: dict[Ends, frozenset[Box]] = {}
    memories = []
    for key, ends in arrows.items():
        name = key, ends[0].card.corner, ends[1].card.corner
        memories.append(memory := _kept.get(name) or _kept.keep(name, _Kept()))
        if (last := memory.last) is None:
            stale[ends] = frozenset()
            continue
        earlier_ends, route, before = last
        around = [by_corner.get(box.corner) for box in route.around]
        if None in around:
            stale[ends] = frozenset()
        elif ends != earlier_ends or any(map(route.crosses, new_since(before))):
            stale[ends] = frozenset(filter(None, around))
        else:
            routes[ends] = route
    if stale:
        finder = _Finder(boxes, only_short=len(arrows) > _TANGLE)
        routes |= finder.routes(stale, heavy=heavy and len(stale) > 100)
    for ends, memory in zip(arrows.values(), memories, strict=True):
        memory.last = ends, routes[ends], among
    return [routes[ends].curve for ends in arrows.values()]


class _Finder:
    def __init__(self, boxes: Sequence[Box], *, only_short: bool) -> None:
        self.floor, self.only_short = Floor(boxes), only_short
        self._elbow_room: dict[Box, float] = {}

    def routes(self, arrows: Mapping[Ends, frozenset[Box]], *, heavy: bool) -> dict[Ends, _Route]:
        """Each arrow comes with the cards that it had to go round before."""
        routes = {ends: _direct(*ends) for ends in arrows}
        open_ = [e for e in arrows if not self.only_short or abs(e[0].at - e[1].at) < _SHORT]
        while True:
            blocked = {}
            for ends in open_:
                route = routes[ends]
                met = set(filter(route.crosses, self.floor.under(route.bounds) - route.around))
                around = route.around | met | arrows[ends] | {tip.card for tip in ends}
                if met and len(around) <= _MOST_OBSTACLES:
                    blocked[ends] = around
            if not (open_ := list(blocked)):
                return routes
            stubs = [(self._stub(tail), self._stub(head)) for tail, head in open_]
            graphs = list(map(self._graph, stubs, blocked.values(), map(_margin, open_)))
            drawings = POOL.draw_all(graphs, "plain", heavy=heavy)
            for ends, (start, end), drawn in zip(open_, stubs, drawings, strict=True):
                line = [start, *_bends(drawn), end]
                routes[ends] = _Route(_rounded(ends, line), line, blocked[ends])

    def _stub(self, tip: Tip) -> complex:
        """The point from which Graphviz finds a way: at most half way to the next card."""
        lane = Box.through([tip.at, tip.at + tip.outward * 2 * _STUB]).grown(6)
        gaps = (max(box.gaps(tip.card)) for box in self.floor.under(lane) - {tip.card})
        return tip.at + tip.outward * min(_STUB, min(gaps, default=2 * _STUB) / 2)

    def _room_round(self, box: Box) -> float:
        if box not in self._elbow_room:
            gaps = (max(box.gaps(other)) for other in self.floor.under(box.grown(60)) - {box})
            self._elbow_room[box] = min(gaps, default=60) / 2
        return self._elbow_room[box]

    def _graph(self, stubs: tuple[complex, complex], obstacles: frozenset[Box], margin: int) -> str:
        nodes = [
            f'{name}[shape=point width=0.001 pos="{at.real:.1f},{at.imag:.1f}"]'
            for name, at in zip("ab", stubs, strict=True)
        ]
        start, end = (Box.at(at, 0) for at in stubs)
        for number, box in enumerate(sorted(obstacles)):
            # Graphviz gives up if two obstacles touch, or one covers an end.
            room = min(self._room_round(box), max(box.gaps(start)), max(box.gaps(end)))
            nodes.append(f"n{number}{_obstacle(box, min(margin, room - 2))}")
        return (
            'graph {layout=nop2 notranslate=true splines=polyline esep="+0"'
            f' node[shape=box fixedsize=true label=""] {" ".join(nodes)} a--b}}'
        )


@lru_cache(maxsize=4 * limits.ENTITIES)
def _obstacle(box: Box, margin: float) -> str:
    centre, inches = box.centre, box.grown(margin).size / 72
    place = f"{centre.real:.1f},{centre.imag:.1f}"
    return f'[pos="{place}" width={inches.real:.3f} height={inches.imag:.3f}]'


def _direct(tail: Tip, head: Tip) -> _Route:
    """One curve, which leaves and arrives at right angles."""
    ahead = ((head.at - tail.at) / tail.outward).real
    if tail.outward == head.outward:
        start, end = _neck(tail), _neck(head)
        bulge = 22 + min(30, abs(head.at - tail.at) / 10) + max(tail.neck, head.neck)
        reaches = bulge + max(ahead, 0) - tail.neck, bulge + max(-ahead, 0) - head.neck
    else:
        share = min(1, abs(ahead) / (tail.neck + head.neck + 4))
        start, end = _neck(tail, share), _neck(head, share)
        reaches = (abs(((end - start) / tail.outward).real) / 2,) * 2
    curve = (start, start + tail.outward * reaches[0], end + head.outward * reaches[1], end)
    line = [point_on(curve, step / 8) for step in range(9)]
    # Its very ends are close to its own cards, and do not cross them.
    line[0], line[-1] = (tip.at + tip.outward * (_CLEARANCE + 1) for tip in (tail, head))
    return _Route(curve, line, frozenset())


def point_on(curve: Curve, share: float) -> complex:
    """`share` runs from 0 to 1, evenly by pieces."""
    piece, t = divmod(min(share, 0.9999) * (len(curve) // 3), 1)
    a, b, c, d = curve[3 * int(piece) : 3 * int(piece) + 4]
    return (1 - t) ** 3 * a + 3 * (1 - t) ** 2 * t * b + 3 * (1 - t) * t**2 * c + t**3 * d


def _neck(tip: Tip, share: float = 1) -> complex:
    return tip.at + tip.outward * tip.neck * share


def _margin(ends: Ends) -> int:
    """Differs from arrow to arrow, so that those round one corner do not merge."""
    return 12 + 4 * (int(ends[0].at.imag * 7 + ends[1].at.imag * 3 + ends[0].at.real) // 2 % 4)


def _bends(drawn: bytes) -> Iterator[complex]:
    """From Graphviz's line `edge a b COUNT x y x y …`, in inches, with three points a piece."""
    words = drawn[drawn.index(b"\nedge ") :].split()
    for at in range(3, int(words[3]) - 1, 3):
        yield complex(float(words[4 + 2 * at]), float(words[5 + 2 * at])) * 72


def _rounded(ends: Ends, line: list[complex]) -> Curve:
    """The line from neck to neck, each bend as wide as the margin round a card allows."""
    start, end = (
        tip.at + tip.outward * min(tip.neck, abs(stub - tip.at) - 1)
        for tip, stub in zip(ends, (line[0], line[-1]), strict=True)
    )
    points = [start, *(b for a, b in pairwise([start, *line]) if abs(b - a) > 0.5), end]
    curve = [start]
    for before, bend, after in zip(points, points[1:], points[2:], strict=False):
        back, on = before - bend, after - bend
        if not on:
            continue
        radius = 16 / max(abs(sin(phase(on / -back) / 2)), 0.1)
        entry = bend + back * min(1 if before == start else 0.5, radius / abs(back))
        leaving = bend + on * min(1 if after == end else 0.5, radius / abs(on))
        curve += curve[-1], entry, entry
        curve += (entry + 2 * bend) / 3, (leaving + 2 * bend) / 3, leaving
    return (*curve, curve[-1], end, end)
