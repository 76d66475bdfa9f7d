"""Finds an element at any depth, and rebuilds the design around a changed one."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from designer.caching import by_identity
from designer.design.fields import Field
from designer.design.file import AnyPart, build
from designer.design.model import Design, Entity, Relationship, Variants
from designer.design.operations import Operation
from designer.errors import InputError

ElementKind = Literal["entity", "relationship", "operation", "shape", "variant", "field"]
GROUPS: dict[str, ElementKind] = {
    "entities": "entity",
    "relationships": "relationship",
    "operations": "operation",
    "shapes": "shape",
}


class Gone(InputError):
    def __init__(self) -> None:
        super().__init__(
            "This has been deleted in the meantime, in another tab or by someone else."
        )


@dataclass(frozen=True, slots=True)
class TreePosition:
    """A part of a design, and the way up from it: it is `above.part.key[index]`."""

    part: Any
    above: "TreePosition | None" = None
    key: str = ""
    index: int | None = None

    @property
    def kind(self) -> ElementKind:
        return GROUPS.get(self.key) or ("variant" if self.key == "cases" else "field")

    @property
    def trail(self) -> list["TreePosition"]:
        """The named elements from the top down to this one."""
        if self.above is None:
            return []
        return self.above.trail + ([] if self.index is None else [self])

    @property
    def label(self) -> str:
        """ "Post.meta.votes"."""
        return ".".join(spot.part.name for spot in self.trail)

    def inner(self, key: str, index: int | None = None) -> "TreePosition":
        value = getattr(self.part, key)
        if value is None or (index is not None and not 0 <= index < len(value)):
            raise Gone
        return TreePosition(value if index is None else value[index], self, key, index)

    def items(self, depth: int) -> "TreePosition":
        """The nameless field that many levels of `items` further in."""
        if depth and not isinstance(self.part, Field):
            raise Gone
        return self.inner("items").items(depth - 1) if depth else self

    def put(self, part: Any) -> Design:
        """The design with `part` here instead; None takes this one out."""
        if self.above is None:
            design: Design = part
            return design
        if self.index is not None:
            siblings = getattr(self.above.part, self.key)
            middle = () if part is None else (part,)
            part = siblings[: self.index] + middle + siblings[self.index + 1 :]
            if isinstance(self.above.part, Variants) and not part:
                return self.above.put(None)
        if self.above.above is None:
            # Nothing was added, so the whole design's own checks still hold.
            return self.above.put(self.above.part.model_copy(update={self.key: part}))
        return self.above.put(changed(self.above.part, **{self.key: part}))


def changed(part: AnyPart, **changes: Any) -> AnyPart:
    """`Part.replace`, but a fault is a DesignError that names its key."""
    kept = {key: value for key, value in vars(part).items() if value != ""}
    return build(type(part), kept | changes)


def spots(design: Design) -> Iterator[TreePosition]:
    """Every named element, each before those inside it."""
    for top in _tops(design):
        yield from spots_in(top)


def spots_in(spot: TreePosition) -> Iterator[TreePosition]:
    part = spot.part
    if spot.index is not None:
        yield spot
    if isinstance(part, Operation):
        return
    for index, field in enumerate(part.fields):
        yield from spots_in(TreePosition(field, spot, "fields", index))
    if isinstance(part, Field) and part.items is not None:
        yield from spots_in(spot.inner("items"))
    if isinstance(part, Entity) and part.variants is not None:
        for index in range(len(part.variants.cases)):
            yield from spots_in(spot.inner("variants").inner("cases", index))


def _tops(design: Design) -> Iterator[TreePosition]:
    root = TreePosition(design)
    for key in GROUPS:
        for index, element in enumerate(getattr(design, key)):
            yield TreePosition(element, root, key, index)


def locate(design: Design, element_id: str) -> TreePosition:
    for key in GROUPS:
        for index, element in enumerate(getattr(design, key)):
            if element_id in _ids_in(element):
                top = TreePosition(element, TreePosition(design), key, index)
                return next(spot for spot in spots_in(top) if spot.part.id == element_id)
    raise Gone


@by_identity
def _ids_in(element: Entity | Relationship | Operation | Field) -> frozenset[str | None]:
    return frozenset(spot.part.id for spot in spots_in(TreePosition(element, index=0)))
