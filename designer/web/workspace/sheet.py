"""What the canvas shows for an address: which view, which part of it, and where its cards are.

Positions that people chose are in the design. Those that Graphviz chose are remembered beside it,
outside its history, so that neither an edit nor a reload deals the cards afresh.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from django.db import DatabaseError, transaction

from designer import diagram, edits
from designer.caching import cached_property
from designer.design.model import Design, Entity
from designer.diagram.areas import LARGE, areas_of, proposed_areas
from designer.diagram.arranging import CardPosition, arrange
from designer.diagram.floor import Box
from designer.diagram.overview import overview
from designer.diagram.spotlight import spotlit
from designer.diagram.tidying import ROOMS, Shape
from designer.edits.tree import Gone
from designer.models import RememberedLayout
from designer.web.access import Opened
from designer.web.advice.cache import advice_for

_PROPOSAL = "proposed areas"


def _recall(opened: Opened, view: str, shape: str = "") -> dict[str, Any]:
    rows = opened.project.layouts.filter(view=view, shape=shape)
    return rows.values_list("content", flat=True).first() or {}


def _remember(opened: Opened, view: str, shape: str, content: Mapping[str, Any]) -> None:
    if opened.past:
        return
    row = RememberedLayout(project=opened.project, view=view, shape=shape, content=content)
    # A full disk is no reason not to show the diagram.
    with suppress(DatabaseError), transaction.atomic():
        RememberedLayout.objects.bulk_create(
            [row],
            update_conflicts=True,
            update_fields=["content"],
            unique_fields=["project", "view", "shape"],
        )


def proposal(opened: Opened, joining: Mapping[str, str] | None = None) -> dict[str, str]:
    """The proposed area of each entity, by id. `joining` puts new entities in theirs."""
    if len(opened.design.entities) <= LARGE:
        return {}
    earlier = _recall(opened, _PROPOSAL)
    proposed = proposed_areas(opened.design, {**earlier, **(joining or {})})
    if proposed != earlier:
        _remember(opened, _PROPOSAL, "", proposed)
    return proposed


def _entities_of(design: Design, element: str) -> list[str]:
    """The entity that the element is part of or is about, or a relationship's two."""
    with suppress(Gone):
        top = edits.locate(design, element).trail[0]
        if top.kind == "entity":
            return [top.label]
        for link in design.relationships:
            if link is top.part or (top.kind == "operation" and link.name == top.part.relationship):
                return [link.parent, link.child]
        if top.kind == "operation":
            return [str(top.part.entity)]
    return []


class Sheet:
    def __init__(self, opened: Opened) -> None:
        self.opened, self.design, self._asked = opened, opened.design, opened.request.GET
        self.shape: Shape = next((s for s in ROOMS if s == self._asked.get("shape")), "wide")
        self.proposed = proposal(opened)
        self.area_of = areas_of(self.design, self.proposed)
        self.areas = set(self.area_of.values())
        self._selected = _entities_of(self.design, self._asked.get("select", ""))
        self._is_collapsed = self._asked.get("fields") == "off"

    @cached_property
    def chooses(self) -> bool:
        """Whether the design is too large to show whole, and the address names no part of it."""
        is_arranged = not self.areas and self._whole.saved
        is_open = not self._asked.get("focus") and self._asked.get("area") not in self.areas
        return len(self.design.entities) > LARGE and is_open and not is_arranged

    @cached_property
    def is_overview(self) -> bool:
        return self.chooses and len(self.areas) > 1 and not self._selected

    @cached_property
    def focus(self) -> Entity | None:
        """The entity to show with its neighbours: the selected one, else the best connected."""
        if self.is_overview or not (self.chooses or self._asked.get("focus") == "on"):
            return None
        ends = Counter(self._selected[:1]) or Counter(
            end for link in self.design.relationships for end in (link.parent, link.child)
        )
        return max(self.design.entities, key=lambda entity: ends[entity.name], default=None)

    @cached_property
    def area(self) -> str | None:
        """The one asked for or, if told to `follow` the selection out of it, the selection's."""
        area = self._asked.get("area")
        if area not in self.areas or self.focus:
            return None
        if "follow" in self._asked:
            whole = self._whole
            homes = [whole.card_areas[whole.homes[e]] for e in self._selected if e in whole.homes]
            return area if area in homes or not homes else homes[0]
        return area

    @cached_property
    def _whole(self) -> diagram.Scene:
        if self._asked.get("view") == "entities":
            return diagram.entities_view(self.design, self.proposed)
        return diagram.documents_view(advice_for(self.design).layout, self.design, self.proposed)

    @cached_property
    def arranged(self) -> diagram.Scene:
        """The cards that are placed together. A subject area is a cut-out of them."""
        if self.is_overview:
            return overview(self.design, self.area_of)
        scene = self._whole
        if self.focus:
            scene = scene.narrowed(focus=self.focus.name, collapsed=self._is_collapsed)
            # Neighbours from many areas would stand far apart, each in a frame of its own.
            scene = spotlit(scene, self.focus.name).without_areas()
            scene = replace(scene, view=f"{scene.view} around {self.focus.id}")
        elif self._is_collapsed:
            scene = scene.narrowed(collapsed=True)
        if self._is_collapsed:
            # Hiding the fields keeps an arrangement made by hand, and otherwise closes the gaps.
            own, positions = f"{scene.view} collapsed", self.design.diagram.positions
            if own in positions or scene.view not in positions:
                scene = replace(scene, view=own)
        return scene.shortened()

    @cached_property
    def scene(self) -> diagram.Scene:
        return self.arranged.narrowed(area=self.area) if self.area else self.arranged

    @cached_property
    def boxes(self) -> dict[str, Box]:
        """Of each card in `arranged`, by its id."""
        view = self.arranged.view
        earlier = {
            c: CardPosition(*spot) for c, spot in _recall(self.opened, view, self.shape).items()
        }
        boxes, spots = arrange(self.arranged, self.shape, earlier)
        if spots != earlier:
            _remember(self.opened, view, self.shape, spots)
        return boxes

    def forget(self, cards: Collection[str]) -> None:
        """Where Graphviz put those cards, in a window of any shape."""
        for row in self.opened.project.layouts.filter(view=self.arranged.view):
            kept = {card: spot for card, spot in row.content.items() if card not in cards}
            _remember(self.opened, row.view, row.shape, kept)

    @property
    def query(self) -> dict[str, str]:
        """Names this very sheet, whatever is selected later."""
        part = {} if self.is_overview else {"focus": "off", "area": self.area or ""}
        if self.focus:
            part = {"focus": "on", "select": self.focus.id or ""}
        kept = {key: self._asked[key] for key in ("view", "fields") if key in self._asked}
        return {**kept, **part, "shape": self.shape}
