"""Where people have put the diagram's cards, and their notes. None of it is part of the schema."""

from collections.abc import Mapping
from typing import Annotated, Self

from pydantic import Field as Key
from pydantic import StrictInt, StringConstraints, model_validator

from designer import limits
from designer.design.values import ElementId, KeyFault, Name, Part

Coordinate = Annotated[StrictInt, Key(ge=-limits.DIAGRAM_PIXELS, le=limits.DIAGRAM_PIXELS)]
# An id or a name, with room for a few words around it.
Label = Annotated[str, StringConstraints(strict=True, max_length=2 * limits.NAME_LENGTH)]
# A card's top left corner, in pixels.
Position = tuple[Coordinate, Coordinate]
# By view, and then by the id or name of the card's entity, relationship or note.
Positions = dict[Label, dict[Label, Position]]
# Like `Positions`, where None takes a position away.
Moves = Mapping[str, Mapping[str, Position | None]]


class Note(Part):
    """A sticky note. It is shown wherever the entity that it is `near` is."""

    id: ElementId
    text: Annotated[
        str, StringConstraints(strict=True, min_length=1, max_length=limits.STICKY_NOTE_LENGTH)
    ]
    near: Label | None = None


class Diagram(Part):
    """`areas`: the proposed subject area that each entity was in when the cards were arranged."""

    positions: Positions = {}
    areas: dict[Label, Name] = {}
    notes: Annotated[tuple[Note, ...], Key(max_length=limits.STICKY_NOTES)] = ()

    @model_validator(mode="after")
    def _check(self) -> Self:
        if len({note.id for note in self.notes}) < len(self.notes):
            raise KeyFault("notes", "has two with the same id")
        return self

    def moved(self, moves: Moves) -> Self:
        positions = dict(self.positions)
        for view, changes in moves.items():
            merged = {**positions.get(view, {}), **changes}
            positions[view] = {card: at for card, at in merged.items() if at is not None}
        return self.replace(positions={view: table for view, table in positions.items() if table})

    def moves_to(self, other: "Diagram") -> Moves:
        moves = {}
        for view in self.positions | other.positions:
            old, new = self.positions.get(view, {}), other.positions.get(view, {})
            if old != new:
                moves[view] = {c: new.get(c) for c in old | new if old.get(c) != new.get(c)}
        return moves

    def rekeyed(self, keys: Mapping[str, str]) -> Self:
        """With each card's key replaced, if it is among `keys`."""
        positions = {
            view: {keys.get(card, card): at for card, at in table.items()}
            for view, table in self.positions.items()
        }
        notes = tuple(n.replace(near=keys.get(n.near or "", n.near)) for n in self.notes)
        areas = {keys.get(entity, entity): area for entity, area in self.areas.items()}
        return self.replace(positions=positions, areas=areas, notes=notes)
