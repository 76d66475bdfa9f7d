"""Edits made on the canvas: moving cards, Tidy, notes, and adding an entity at a point.

Each request's query names the sheet that it was made on.
"""

import json
from collections.abc import Callable, Mapping

from django.http import HttpRequest, HttpResponse
from django.views.decorators.http import require_POST

from designer import edits
from designer.design.diagram import Diagram, Note, Position
from designer.design.file import build
from designer.design.identifiers import new_id
from designer.design.model import Design, Entity
from designer.diagram import style
from designer.diagram.arranging import CLOSEST, parted
from designer.diagram.floor import Box, Floor
from designer.diagram.notes import note_card
from designer.edits.tree import Gone, changed
from designer.errors import InputError
from designer.text import counted, quoted
from designer.web.access import Level, Opened, design_view
from designer.web.responses import announce
from designer.web.workspace.sheet import Sheet, proposal

# Room for a card that does not exist yet.
_NEW_CARD = 180 + 70j
_NOTE_QUOTED = 40


def _done(
    opened: Opened, change: Callable[[Design], tuple[Design, str]], **more: str
) -> HttpResponse:
    return announce(HttpResponse(status=204), opened.edit(change), **more)


def _corners(text: str) -> dict[str, complex]:
    """From JSON, checked as the positions in a design file are."""
    try:
        stated = Diagram(positions={"sheet": json.loads(text)})
    except (ValueError, RecursionError):
        raise InputError("A card cannot go there. Reload the page and try again.") from None
    return {card: complex(*position) for card, position in stated.positions["sheet"].items()}


def _point(request: HttpRequest) -> complex:
    return _corners(f'{{"at": {request.POST.get("at", "")}}}')["at"]


def _position(box: Box) -> Position:
    return round(box.left), round(box.top)


def _free(sheet: Sheet, point: complex, size: complex) -> Box:
    """Something new gives way to the cards that are there."""
    return Floor(sheet.boxes.values()).nearest_free(Box.at(point, size), CLOSEST)


def _placing(sheet: Sheet, put: Mapping[str, Box]) -> Callable[[Design], Design]:
    """Puts cards there and makes room for them. The rest keep the places that they are seen in.

    The layout is worked out here, before the design is locked.
    """
    seen, view = sheet.boxes, sheet.arranged.view
    after = {card: _position(box) for card, box in parted({**seen, **put}, first=put).items()}
    moved = {c: at for c, at in after.items() if c not in seen or at != _position(seen[c])}

    def place(design: Design) -> Design:
        # What a colleague has moved meanwhile stays where they put it.
        saved = design.diagram.positions.get(view, {})
        try:
            diagram = design.diagram.moved({view: after | saved | moved})
        except ValueError:
            raise InputError("That is beyond the edge of the diagram.") from None
        areas = diagram.areas or sheet.proposed
        return design.model_copy(update={"diagram": diagram.replace(areas=areas)})

    return place


def _nearest_entity(sheet: Sheet, point: complex) -> str | None:
    scene, spot = sheet.scene, Box.at(point, 0)
    ids = {entity.name: entity.id for entity in sheet.design.entities}

    def distance(entity: str | None) -> float:
        return max(sheet.boxes[scene.card_ids[scene.homes[entity]]].gaps(spot))

    nearest = min(scene.homes, key=distance, default=None)
    return sheet.focus.id if sheet.focus else ids.get(nearest or "")


@require_POST
@design_view(Level.EDIT)
def move_cards(request: HttpRequest, opened: Opened) -> HttpResponse:
    """`moves` is JSON, with each card's new top left corner by its id."""
    sheet = Sheet(opened)
    cards = dict(zip(sheet.arranged.card_ids, sheet.arranged.cards, strict=True))
    corners = {c: at for c, at in _corners(request.POST.get("moves", "")).items() if c in cards}
    if not corners:
        raise InputError("That card is no longer in the diagram.")
    place = _placing(sheet, {c: Box.at(at, sheet.boxes[c].size) for c, at in corners.items()})
    name = cards[next(iter(corners))].name
    what = counted(len(corners), "card") if len(corners) > 1 else quoted(name) if name else "a note"
    return _done(opened, lambda design: (place(design), f"Moved {what} in the diagram"))


@require_POST
@design_view(Level.EDIT)
def tidy(request: HttpRequest, opened: Opened) -> HttpResponse:
    """Gives the cards on show back to Graphviz."""
    sheet = Sheet(opened)
    view = sheet.arranged.view

    def change(design: Design) -> tuple[Design, str]:
        cards = sheet.scene.card_ids if sheet.area else design.diagram.positions.get(view, ())
        diagram = design.diagram.moved({view: dict.fromkeys(cards)})
        what = f"subject area {quoted(sheet.area)}" if sheet.area else "the diagram"
        return design.model_copy(update={"diagram": diagram}), f"Tidied {what}"

    sheet.forget(set(sheet.scene.card_ids))
    return _done(opened, change)


@require_POST
@design_view(Level.EDIT)
def add_entity(request: HttpRequest, opened: Opened) -> HttpResponse:
    """At the point `at`, and in the subject area on show or whose frame holds that point."""
    sheet, element = Sheet(opened), new_id()
    area = sheet.area or request.POST.get("area")
    is_stated = any(entity.area == area for entity in sheet.design.entities)
    name = request.POST.get("name", "").strip()
    entity = build(Entity, {"id": element, "name": name, "area": area if is_stated else None})
    # From a focus or the overview, the page goes on to the new entity's own.
    place = None
    if not (sheet.focus or sheet.is_overview):
        place = _placing(sheet, {element: _free(sheet, _point(request), _NEW_CARD)})

    def change(design: Design) -> tuple[Design, str]:
        added = edits.add(design, entity)
        return place(added) if place else added, f"Added entity {quoted(name)}"

    response = _done(opened, change, select=element)
    if area in sheet.areas and not is_stated:
        proposal(opened, {element: area})
    return response


@require_POST
@design_view(Level.EDIT)
def add_note(request: HttpRequest, opened: Opened) -> HttpResponse:
    sheet, point = Sheet(opened), _point(request)
    note = build(
        Note, {"id": new_id(), "text": _text(request), "near": _nearest_entity(sheet, point)}
    )
    place = _placing(sheet, {note.id: _free(sheet, point, style.size(note_card(note, None)))})

    def change(design: Design) -> tuple[Design, str]:
        added = _with_notes(design, (*design.diagram.notes, note))
        return place(added), f"Added the note {_opening(note)}"

    return _done(opened, change)


@require_POST
@design_view(Level.EDIT)
def save_note(request: HttpRequest, opened: Opened) -> HttpResponse:
    """With no text, the note is deleted."""
    text = _text(request)

    def change(design: Design) -> tuple[Design, str]:
        notes = design.diagram.notes
        old = next((note for note in notes if note.id == request.GET.get("note")), None)
        if old is None:
            raise Gone
        if not text:
            kept = tuple(note for note in notes if note is not old)
            return _with_notes(design, kept), f"Deleted the note {_opening(old)}"
        new = changed(old, text=text)
        edited = tuple(new if note is old else note for note in notes)
        return _with_notes(design, edited), f"Changed the note {_opening(new)}"

    return _done(opened, change)


def _text(request: HttpRequest) -> str:
    return request.POST.get("text", "").replace("\r\n", "\n").strip()


def _opening(note: Note) -> str:
    words = " ".join(note.text.split())
    return quoted(words if len(words) <= _NOTE_QUOTED else f"{words[:_NOTE_QUOTED]}…")


def _with_notes(design: Design, notes: tuple[Note, ...]) -> Design:
    return design.model_copy(update={"diagram": changed(design.diagram, notes=notes)})


@require_POST
@design_view(Level.EDIT)
def keep_areas(request: HttpRequest, opened: Opened) -> HttpResponse:
    """Makes the proposed subject areas the entities' own, where they can be renamed and changed."""
    proposed = proposal(opened)

    def change(design: Design) -> tuple[Design, str]:
        entities = tuple(
            e.replace(area=proposed[e.id]) if e.id in proposed and not e.area else e
            for e in design.entities
        )
        kept = {"entities": entities, "diagram": design.diagram.replace(areas={})}
        return design.model_copy(update=kept), "Kept the proposed subject areas"

    return _done(opened, change)
