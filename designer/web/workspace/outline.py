"""The outline: the design's elements in groups, narrowed by a search or a subject area."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from designer.design import edits
from designer.design.model import Design
from designer.design.sentences import relationship_title, type_label
from designer.text import compact, figure

ROWS_SHOWN = 60


class Row(NamedTuple):
    element: str | None
    label: str
    note: str = ""
    area: str = ""


class Section(NamedTuple):
    title: str
    kind: str
    rows: tuple[Row, ...]
    hidden: int
    shows_areas: bool

    @property
    def entries(self) -> SafeString:
        return _entries(self.rows, self.shows_areas)


# Most edits leave the outline as it was.
@lru_cache(maxsize=64)
def _entries(rows: tuple[Row, ...], shows_areas: bool) -> SafeString:
    return render_to_string("workspace/entries.html", {"rows": rows, "shows_areas": shows_areas})


def areas_of(design: Design) -> list[str]:
    return sorted({entity.area for entity in design.entities if entity.area})


def outline_context(design: Design, query: Mapping[str, Any]) -> dict[str, Any]:
    areas = areas_of(design)
    sought = query.get("q", "").casefold().split()
    area = query.get("area") if query.get("area") in areas and not sought else None
    entities = [entity for entity in design.entities if area in (None, entity.area)]
    names = {entity.name for entity in entities}
    links = [link for link in design.relationships if {link.parent, link.child} & names]
    about = names | {link.name for link in links}
    groups: dict[tuple[str, str], Iterable[Row]] = {
        ("Entities", "entity"): (
            Row(e.id, e.name, "" if e.count is None else compact(e.count), e.area or "")
            for e in sorted(entities, key=lambda entity: entity.area or "")
        ),
        ("Relationships", "relationship"): (
            Row(link.id, relationship_title(link), "pinned" if link.strategy else "")
            for link in links
        ),
        ("Operations", "operation"): (
            Row(each.id, each.name, f"{figure(each.per_second)}/s")
            for each in design.operations
            if (each.entity or each.relationship) in about
        ),
        ("Shapes", "shape"): (Row(shape.id, shape.name) for shape in design.shapes),
    }
    if sought:
        groups["Fields", "field"] = (
            Row(spot.part.id, spot.label, type_label(spot.part))
            for spot in edits.spots(design)
            if spot.kind == "field"
        )
    sections = []
    for (title, kind), rows in groups.items():
        found = _matching(rows, sought) if sought else list(rows)
        shown = found if query.get("all") == kind else found[:ROWS_SHOWN]
        if found or not sought:
            sections.append(Section(title, kind, tuple(shown), len(found) - len(shown), not area))
    return {"sections": sections, "areas": areas, "area": area, "sought": sought}


def _matching(rows: Iterable[Row], sought: list[str]) -> list[Row]:
    """Shortest first, so that an exact name leads."""
    found = (row for row in rows if all(word in row.label.casefold() for word in sought))
    return sorted((row._replace(area="") for row in found), key=lambda row: len(row.label))
