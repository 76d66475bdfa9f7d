"""What a diagram shows, before anything is placed: cards made of rows, and arrows."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal, NamedTuple

from designer import limits
from designer.caching import cached_property

Mark = Literal["added", "removed", "changed"]
Tone = Literal["plain", "key", "reference", "derived", "aside"]
Frame = Literal["card", "embedded", "subset", "bucket", "kind"]
End = Literal["none", "arrow", "one", "optional", "many", "some"]

MARK_SIGNS: dict[Mark, str] = {"added": "+", "removed": "−", "changed": "~"}
ROWS_SHOWN = 40
# An edit changes few cards, so what is worked out for one is kept. Enough for both views.
per_card = lru_cache(maxsize=2 * limits.ENTITIES)


class Row(NamedTuple):
    """One line: a name on the left, a note on the right. With a `frame`, a box around `rows`.

    `key` is distinct within the scene and, where elements have ids, survives a rename.
    `element` is the id that a click selects, and `link` that of a click on the note.
    `entity`: the entity that lives in this box.
    """

    key: str
    name: str
    note: str = ""
    tone: Tone = "plain"
    element: str | None = None
    link: str | None = None
    entity: str | None = None
    indent: int = 0
    frame: Frame | None = None
    rows: "tuple[Row, ...]" = ()
    mark: Mark | None = None

    def walk(self) -> "Iterator[Row]":
        yield self
        for row in self.rows:
            yield from row.walk()

    @property
    def signed_name(self) -> str:
        return f"{MARK_SIGNS[self.mark]} {self.name}" if self.mark else self.name


class Arrow(NamedTuple):
    """From one row or card to another, by key. `ends` are at the tail and at the head."""

    key: str
    tail: str
    head: str
    description: str
    label: str = ""
    ends: tuple[End, End] = ("none", "arrow")
    element: str | None = None
    mark: Mark | None = None

    @property
    def signed_label(self) -> str:
        return f"{MARK_SIGNS[self.mark]} {self.label or self.mark}" if self.mark else self.label


@dataclass(frozen=True)
class Scene:
    """`area_of` gives the subject area of entities. `anchored`: arrows meet rows, not cards."""

    title: str
    cards: tuple[Row, ...]
    arrows: tuple[Arrow, ...]
    area_of: dict[str, str]
    anchored: bool = False

    @property
    def areas(self) -> list[str]:
        return sorted(set(self.area_of.values()), key=str.casefold)

    def area(self, card: Row) -> str | None:
        """The area of the first entity on the card."""
        return self.area_of.get(next(iter(_contents(card).entities), "")) if self.area_of else None

    @property
    def is_heavy(self) -> bool:
        """Whether laying it out may take long enough to hold others up."""
        return len(self.cards) + len(self.arrows) > 200

    @cached_property
    def card_numbers(self) -> dict[str, int]:
        """For each row's key, the position of its card."""
        return {key: n for n, card in enumerate(self.cards) for key in _contents(card).keys}

    def arrow_ends(self) -> set[str]:
        return {key for arrow in self.arrows for key in (arrow.tail, arrow.head)}

    def narrowed(
        self, *, focus: str | None = None, area: str | None = None, collapsed: bool = False
    ) -> "Scene":
        """Only one entity with its neighbours, or else one area; `collapsed` hides plain fields.

        A name that is not in the scene narrows nothing, since a link may outlive it.
        """
        scene = self
        if chosen := self._holding({focus} if focus else set()):
            beside = self._beside(chosen)
            scene = self._only(chosen | beside | self._beside(self._pairs(beside)))
        elif chosen := self._holding({e for e, its in self.area_of.items() if its == area}):
            # Pairs belong to no area, so they go where both their ends are.
            pairs = self._pairs(self._beside(chosen))
            scene = self._only(chosen | {n for n in pairs if self._beside({n}) <= chosen | {n}})
        return scene.shortened(0) if collapsed else scene

    def changes_only(self) -> "Scene":
        """The cards that are marked or hold a mark, and their neighbours."""
        numbers = self.card_numbers
        marked = {numbers[row.key] for card in self.cards for row in card.walk() if row.mark}
        touched = {numbers[end] for a in self.arrows if a.mark for end in (a.tail, a.head)}
        return self._only(marked | touched | self._beside(marked)) if marked | touched else self

    def shortened(self, most: int = ROWS_SHOWN) -> "Scene":
        """At most that many plain rows in each box. Boxes, marks and arrows' ends always stay."""
        ends = self.arrow_ends()
        cards = (
            _shortened(card, most, ends) if _contents(card).most_rows > most else card
            for card in self.cards
        )
        return replace(self, cards=tuple(cards))

    def _holding(self, entities: set[str]) -> set[int]:
        cards = enumerate(self.cards) if entities else ()
        return {n for n, card in cards if not entities.isdisjoint(_contents(card).entities)}

    def _pairs(self, among: set[int]) -> set[int]:
        """The cards that hold no entity, only links between two."""
        return {n for n in among if not _contents(self.cards[n]).entities}

    def _beside(self, chosen: set[int]) -> set[int]:
        numbers = self.card_numbers
        joined = ({numbers[arrow.tail], numbers[arrow.head]} for arrow in self.arrows)
        return {number for pair in joined if pair & chosen for number in pair}

    def _only(self, chosen: set[int]) -> "Scene":
        cards = tuple(self.cards[number] for number in sorted(chosen))
        keys = {key for card in cards for key in _contents(card).keys}
        arrows = tuple(arrow for arrow in self.arrows if {arrow.tail, arrow.head} <= keys)
        return replace(self, cards=cards, arrows=arrows)


class _Contents(NamedTuple):
    keys: list[str]
    entities: list[str]
    most_rows: int


@per_card
def _contents(card: Row) -> _Contents:
    rows = list(card.walk())
    entities = [row.entity for row in rows if row.entity]
    return _Contents([row.key for row in rows], entities, max(len(row.rows) for row in rows))


def _shortened(box: Row, most: int, ends: set[str]) -> Row:
    rows = [
        _shortened(row, most, ends) if row.frame else row
        for position, row in enumerate(box.rows)
        if position < most or row.frame or row.mark or row.key in ends
    ]
    if most and (hidden := len(box.rows) - len(rows)):
        rows.append(Row(f"{box.key}/more", f"… {hidden:,} more", tone="aside", element=box.element))
    return box._replace(rows=tuple(rows))
