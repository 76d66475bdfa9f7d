"""The Entities view: what the data is, whichever way it is stored."""

from collections.abc import Mapping

from designer.caching import by_identity
from designer.design.graph import common_fields, identity_of
from designer.design.model import Design, Entity, Relationship
from designer.design.sentences import describe_relationship, type_label
from designer.design.values import Toward
from designer.diagram.areas import areas_of
from designer.diagram.fields import field_rows
from designer.diagram.notes import note_cards
from designer.diagram.scene import Arrow, End, Row, Scene
from designer.text import compact, listed


def entities_view(design: Design, proposed: Mapping[str, str] | None = None) -> Scene:
    """`proposed` is from `proposed_areas`, by default with nothing earlier."""
    cards = {entity.name: _card(entity) for entity in design.entities}
    arrows = tuple(
        Arrow(
            repr(link.id or link.name),
            cards[link.parent].key,
            cards[link.child].key,
            f"{link.name}: {describe_relationship(link)}",
            f"{link.name} ({listed(f.name for f in link.fields)})" if link.fields else link.name,
            (crows_foot(link, "parents"), crows_foot(link, "children")),
            link.id,
            subject=link.name,
        )
        for link in design.relationships
    )
    return Scene(
        f"{design.name}: entities",
        (*cards.values(), *note_cards(design)),
        arrows,
        areas_of(design, proposed),
        view="entities",
        diagram=design.diagram,
    )


def crows_foot(link: Relationship, toward: Toward) -> End:
    needed = link.side(toward).min > 0
    if link.most(toward) == 1:
        return "one" if needed else "optional"
    return "some" if needed else "many"


@by_identity
def _card(entity: Entity) -> Row:
    key = repr(entity.id or entity.name)
    identity = {field.name for field in identity_of(entity)}
    rows: list[Row] = []
    for field in common_fields(entity):
        first, *inner = field_rows(field, key)
        if field.name in identity:
            first = first._replace(tone="key", note=f"key · {type_label(field)}")
        rows += [first, *inner]
    for case in entity.variants.cases if entity.variants else ():
        case_key = f"{key}/case {case.id or case.name!r}"
        extra = tuple(row for field in case.fields for row in field_rows(field, case_key))
        box = Row(case_key, case.name, "subtype", element=case.id, frame="kind", rows=extra)
        rows.append(box._replace(kind="variant", subject=case.name))
    return Row(
        key,
        entity.name,
        "" if entity.count is None else compact(entity.count),
        element=entity.id,
        entity=entity.name,
        frame="card",
        rows=tuple(rows),
        kind="entity",
        subject=entity.name,
    )
