"""Where each card goes: where it was put, else where it was before, else where there is room."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from typing import NamedTuple

from designer.diagram import style
from designer.diagram.floor import Box, Floor, fitting
from designer.diagram.scene import Scene
from designer.diagram.tidying import GAP, ROOMS, Shape, tidied

# Cards are pushed apart only when they come closer than this.
CLOSEST = 16
# More new cards than this, or a new subject area, are laid out together beside the rest.
_ONE_BY_ONE = 8
# Up to this many go to subject areas that are there already, lest a frame stretch across others.
_JOINING = 50


class CardPosition(NamedTuple):
    """Where the automatic layout put a card, and the subject area that it was in then."""

    x: int
    y: int
    area: str | None


Spots = Mapping[str, CardPosition]


class ArrangedCards(NamedTuple):
    """By card id. Given back as `earlier`, `spots` keeps the cards in place through an edit."""

    boxes: dict[str, Box]
    spots: dict[str, CardPosition]


def arrange(scene: Scene, shape: Shape = "wide", earlier: Spots | None = None) -> ArrangedCards:
    areas = dict(zip(scene.card_ids, scene.card_areas, strict=True))
    sizes = dict(zip(scene.card_ids, map(style.size, scene.cards), strict=True))
    spots = {c: spot for c, spot in (earlier or {}).items() if areas.get(c, "") == spot.area}
    corners = {card: complex(x, y) for card, (x, y, _) in spots.items()} | scene.saved
    if not scene.saved and len(sizes) - len(spots) > max(len(spots), 1):
        spots, corners = {}, {}
    boxes = parted({c: Box.at(at, sizes[c]) for c, at in corners.items()}, first=scene.saved)
    new = [number for number, card in enumerate(scene.card_ids) if card not in boxes]
    singly, together = _singly_and_together(scene, new, set(map(areas.get, boxes)))
    for number in singly:
        boxes[scene.card_ids[number]] = _room_for(scene, number, boxes, ROOMS[shape])
    if together:
        block = tidied(scene.only(set(together)), shape)
        wanted = style.area_frame(block)
        frames = [style.area_frame(group) for group in _by_area(scene, boxes).values()]
        shift = Floor(frames).nearest_free(wanted, int(GAP.real)).corner - wanted.corner
        for number, box in zip(together, block, strict=True):
            boxes[scene.card_ids[number]] = Box.at(box.corner + shift, box.size)
    for card in (scene.card_ids[number] for number in new):
        spots[card] = CardPosition(round(boxes[card].left), round(boxes[card].top), areas[card])
    return ArrangedCards(boxes, spots)


def _singly_and_together(
    scene: Scene, new: list[int], areas_drawn: set[str | None]
) -> tuple[list[int], list[int]]:
    joining = [n for n in new if scene.card_areas[n] and scene.card_areas[n] in areas_drawn]
    if len(joining) > _JOINING:
        return [], new
    rest = [number for number in new if number not in joining]
    new_areas = {scene.card_areas[number] for number in rest} - areas_drawn
    if areas_drawn and len(rest) <= (1 if new_areas else _ONE_BY_ONE):
        return joining + rest, []
    return joining, rest


def parted(boxes: Mapping[str, Box], first: Collection[str] = ()) -> dict[str, Box]:
    """With no two overlapping. Those in `first`, and then the higher ones, keep their places."""
    floor, placed = Floor(), {}
    for card in sorted(boxes, key=lambda c: (c not in first, boxes[c].top, boxes[c].left)):
        # A card that grows pushes its column down, rather than scatter the next one.
        placed[card] = floor.nearest_free(boxes[card], CLOSEST, aside=3)
        floor.add(placed[card])
    return placed


def _by_area(scene: Scene, boxes: Mapping[str, Box]) -> dict[str | None, list[Box]]:
    members = defaultdict(list)
    for card, area in zip(scene.card_ids, scene.card_areas, strict=True):
        if card in boxes:
            members[area].append(boxes[card])
    return members


def _room_for(scene: Scene, number: int, boxes: Mapping[str, Box], room: complex) -> Box:
    """Beside the cards that it is related to, in its own subject area and in no other."""
    ids, area, size = scene.card_ids, scene.card_areas[number], style.size(scene.cards[number])
    members = _by_area(scene, boxes)
    own = members.pop(area, [])
    foreign = [style.area_frame(group) for name, group in members.items() if name]
    floor = Floor([*boxes.values(), *foreign])
    related = {ids[a + b - number] for a, b in scene.links if number in (a, b)}
    neighbours = [box for card, box in boxes.items() if card in related and box in own]
    anchors = neighbours or own[-12:] or [Box.around(boxes.values()).grown(style.AREA_TITLE)]
    whole = Box.around(own or anchors)

    def drawback(box: Box) -> float:
        distance = sum(abs(box.centre - other.centre) for other in neighbours) or 1
        return distance / min(1, fitting(Box.around([whole, box]).size, room)) ** 2

    corners = [
        corner
        for other in anchors[:12]
        for corner in (
            complex(other.right + GAP.real, other.top),
            complex(other.left, other.bottom + 2 * GAP.imag),
            complex(other.left - GAP.real - size.real, other.top),
        )
    ]
    free = (floor.nearest_free(Box.at(corner, size), int(GAP.imag)) for corner in corners)
    return min(free, key=drawback)
