"""A large design at a glance: one card for each subject area."""

from collections import Counter, defaultdict
from collections.abc import Mapping

from designer.design.model import Design
from designer.diagram.notes import note_cards
from designer.diagram.scene import Arrow, Row, Scene
from designer.text import counted

_ENTITIES_NAMED = 3
_LINES_EACH = 2


def overview(design: Design, area_of: Mapping[str, str]) -> Scene:
    """Each area names its best connected entities, and has lines to those it is most tied to."""
    ends = Counter(end for link in design.relationships for end in (link.parent, link.child))
    members = defaultdict(list)
    for name in sorted(area_of, key=lambda name: -ends[name]):
        members[area_of[name]].append(name)
    ties: dict[str, Counter[str]] = defaultdict(Counter)
    for link in design.relationships:
        one, other = area_of.get(link.parent), area_of.get(link.child)
        if one and other and one != other:
            ties[one][other] += 1
            ties[other][one] += 1
    closest = {
        (min(area, other), max(area, other)): number
        for area, others in ties.items()
        for other, number in others.most_common(_LINES_EACH)
    }
    arrows = tuple(
        Arrow(
            repr((a, b)),
            _key(a),
            _key(b),
            f"{counted(number, 'relationship')} between {a} and {b}",
            str(number),
            ("none", "none"),
        )
        for (a, b), number in sorted(closest.items())
    )
    cards = [_card(area, members[area]) for area in sorted(members, key=str.casefold)]
    cards += (note for note in note_cards(design) if note.near is None)
    title = f"{design.name}: subject areas"
    return Scene(title, tuple(cards), arrows, {}, view="areas", diagram=design.diagram)


def _key(area: str) -> str:
    return f"area {area!r}"


def _card(area: str, entities: list[str]) -> Row:
    key = _key(area)
    rows = [Row(f"{key}/{name!r}", name) for name in entities[:_ENTITIES_NAMED]]
    if hidden := len(entities) - len(rows):
        rows.append(Row(f"{key}/more", f"… {hidden:,} more", tone="aside"))
    note = counted(len(entities), "entity")
    return Row(key, area, note, frame="card", rows=tuple(rows), kind="area", subject=area)
