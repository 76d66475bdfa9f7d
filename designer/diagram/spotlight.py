"""Makes a crowded focus view readable: one entity in full, and its neighbours in outline."""

from dataclasses import replace

from designer.diagram.scene import Row, Scene

CROWDED_ROWS = 70


def spotlit(scene: Scene, entity: str) -> Scene:
    """`scene` is already narrowed to the entity and its neighbours."""
    rows = [row for card in scene.cards for row in card.walk()]
    lit = next((row for row in rows if row.entity == entity), None)
    if lit is None or len(rows) <= CROWDED_ROWS:
        return scene
    own = {lit.key, *(row.key for row in lit.rows)}
    numbers = scene.card_numbers
    arrows = [arrow for arrow in scene.arrows if {arrow.tail, arrow.head} & own]
    # A collection of pairs is only half the way to a neighbour.
    reached = {numbers[end] for arrow in arrows for end in (arrow.tail, arrow.head)}
    pairs = {n for n in reached if not any(row.entity for row in scene.cards[n].walk())}
    arrows += [a for a in scene.arrows if numbers[a.tail] in pairs and a not in arrows]
    wanted = own | {end for arrow in arrows for end in (arrow.tail, arrow.head)}
    cards = filter(None, (c if c.near == entity else _pruned(c, wanted) for c in scene.cards))
    return replace(scene, cards=tuple(cards), arrows=tuple(arrows))


def _pruned(row: Row, wanted: set[str]) -> Row | None:
    inner = tuple(filter(None, (_pruned(each, wanted) for each in row.rows)))
    return row._replace(rows=inner) if inner or row.key in wanted else None
