"""Two scenes of one design as one, with what was added, removed and changed marked."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TypeVar

from designer.diagram.scene import Arrow, Row, Scene

Item = TypeVar("Item", Row, Arrow)


def compared(old: Scene, new: Scene, changed: Collection[str] = ()) -> Scene:
    """`changed`: the ids of elements to mark, though they may look the same in both."""
    arrows = []
    for before, arrow in _united(old.arrows, new.arrows):
        differs = before and (before.ends != arrow.ends or arrow.element in changed)
        arrows.append(arrow._replace(mark="changed") if differs else arrow)
    # Notes are no part of the schema, so the new ones are shown and none is marked.
    was, now = (tuple(card for card in one.cards if card.frame != "note") for one in (old, new))
    notes = (card for card in new.cards if card.frame == "note")
    cards = (*_rows(was, now, changed, None), *notes)
    return replace(new, cards=cards, arrows=tuple(arrows), area_of=old.area_of | new.area_of)


def _united(old: tuple[Item, ...], new: tuple[Item, ...]) -> Iterator[tuple[Item | None, Item]]:
    """Each item with its former self, or else marked. A removed one keeps its place."""
    before, staying = {item.key: item for item in old}, {item.key for item in new}
    removed: dict[str | None, list[tuple[None, Item]]] = defaultdict(list)
    previous = None
    for item in old:
        if item.key in staying:
            previous = item.key
        else:
            removed[previous].append((None, item._replace(mark="removed")))
    yield from removed[None]
    for item in new:
        yield before.get(item.key), item if item.key in before else item._replace(mark="added")
        yield from removed.get(item.key, ())


def _rows(
    old: tuple[Row, ...], new: tuple[Row, ...], changed: Collection[str], owner: str | None
) -> Iterator[Row]:
    for before, row in _united(old, new):
        if before is None:
            yield row
            continue
        # A card's note is an estimate, which moves with almost any edit.
        estimate = row.frame in ("card", "kind")
        differs = before.name != row.name or (before.note != row.note and not estimate)
        # Generated rows select their box or relationship, which is no reason to mark them.
        edited = row.element in changed and row.element != owner and row.tone != "derived"
        inner = tuple(_rows(before.rows, row.rows, changed, row.element))
        yield row._replace(mark="changed" if differs or edited else None, rows=inner)
