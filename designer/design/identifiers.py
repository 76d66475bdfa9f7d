"""Element ids, which let history and comments follow an element through renames."""

import secrets
from typing import TypeVar

from designer.design.fields import Field
from designer.design.model import Design, Entity, Relationship, Variant
from designer.design.operations import Operation

Element = TypeVar("Element", Field, Entity, Relationship, Operation, Variant)


def new_id() -> str:
    return secrets.token_hex(5)


def with_ids(design: Design) -> Design:
    """The design with an id, distinct across the design, on every named element.

    Elements that need nothing stay the same objects.
    """
    seen: set[str] = set()
    groups = {
        key: _identify_all(getattr(design, key), seen)
        for key in ("entities", "relationships", "operations", "shapes")
    }
    return _with_diagram_by_id(design.model_copy(update=groups))


def _with_diagram_by_id(design: Design) -> Design:
    """A file written by hand names its cards, and a name would not survive a rename."""
    if not design.diagram.positions and not design.diagram.notes:
        return design
    drawn: tuple[Relationship | Entity, ...] = (*design.relationships, *design.entities)
    taken = {element.id for element in drawn} | {note.id for note in design.diagram.notes}
    ids = {e.name: e.id for e in drawn if e.id and e.name not in taken}
    return design.model_copy(update={"diagram": design.diagram.rekeyed(ids)})


def _identify_all(elements: tuple[Element, ...], seen: set[str]) -> tuple[Element, ...]:
    identified = tuple(_identify(element, seen) for element in elements)
    unchanged = all(new is old for new, old in zip(identified, elements, strict=True))
    return elements if unchanged else identified


def _identify(element: Element, seen: set[str]) -> Element:
    changes: dict[str, object] = {}
    if element.name and (element.id is None or element.id in seen):
        changes["id"] = new_id()
    elif element.id is not None:
        seen.add(element.id)
    if not isinstance(element, Operation) and element.fields:
        changes["fields"] = _identify_all(element.fields, seen)
    if isinstance(element, Field) and element.items is not None:
        changes["items"] = _identify(element.items, seen)
    if isinstance(element, Entity) and element.variants is not None:
        cases = _identify_all(element.variants.cases, seen)
        if cases is not element.variants.cases:
            changes["variants"] = element.variants.replace(cases=cases)
    changes = {key: value for key, value in changes.items() if value is not getattr(element, key)}
    return element.model_copy(update=changes) if changes else element
