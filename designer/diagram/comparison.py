"""Two scenes of one design as one, with what was added, removed and changed marked."""

from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import TypeVar

from designer.diagram.scene import Arrow, Mark, Row, Scene

Item = TypeVar("Item", Row, Arrow)


def compared(old: Scene, new: Scene, changed: Collection[str] = ()) -> Scene:
    """`changed`: the ids of elements to mark, though they may look the same in both."""
    arrows = []
    for before, after in _paired(old.arrows, new.arrows):
        if before is None or after is None:
            arrows += [
                a._replace(mark="added" if after else "removed") for a in (before, after) if a
            ]
        else:
            differs = (before.ends, before.label) != (after.ends, after.label)
            arrows.append(
                after._replace(mark="changed") if differs or after.element in changed else after
            )
    cards = _merged(old.cards, new.cards, changed)
    return replace(new, cards=cards, arrows=tuple(arrows), area_of=old.area_of | new.area_of)


def _paired(
    old: tuple[Item, ...], new: tuple[Item, ...]
) -> Iterator[tuple[Item | None, Item | None]]:
    """In the new order, with each removed item after the one that it used to follow."""
    before, staying = {item.key: item for item in old}, {item.key for item in new}
    removed: dict[str | None, list[tuple[Item, None]]] = defaultdict(list)
    previous = None
    for item in old:
        if item.key in staying:
            previous = item.key
        else:
            removed[previous].append((item, None))
    yield from removed[None]
    for item in new:
        yield before.get(item.key), item
        yield from removed.get(item.key, ())


def _merged(
    old: tuple[Row, ...], new: tuple[Row, ...], changed: Collection[str]
) -> tuple[Row, ...]:
    rows = []
    for before, after in _paired(old, new):
        if before is None or after is None:
            rows += [
                row._replace(mark="added" if after else "removed") for row in (before, after) if row
            ]
            continue
        # A card's note is an estimate, which moves with almost any edit.
        estimate = after.frame in ("card", "kind")
        differs = before.name != after.name or (before.note != after.note and not estimate)
        # Generated rows select their box's element, which is no reason to mark them.
        own = after.frame is not None or after.tone in ("plain", "reference")
        mark: Mark | None = "changed" if differs or (own and after.element in changed) else None
        rows.append(after._replace(mark=mark, rows=_merged(before.rows, after.rows, changed)))
    return tuple(rows)
