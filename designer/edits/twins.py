"""Keeps a relationship's stored names when another between the same entities comes or goes."""

from designer.design.graph import Graph
from designer.design.model import Design, Relationship
from designer.layout.meanings import known_as
from designer.layout.names import usual_namesakes


def with_stored_names_kept(old: Design, new: Design) -> Design:
    """`new`, with `named_after` on each side whose names would otherwise change, and no other."""
    if old.relationships is new.relationships:
        return new
    wired, rewired = _wiring(old), _wiring(new)
    if wired == rewired:
        return new
    before, after = Graph(old), Graph(new)
    earlier = {known_as(link): link for link in old.relationships}
    moved = {key for key, _ in wired.items() ^ rewired.items()}
    links = []
    for link in new.relationships:
        key = known_as(link)
        if key in earlier and any(_meet(rewired[key], each, wired, rewired) for each in moved):
            # One that now joins other entities has no names to keep.
            was = earlier[key] if wired[key][:2] == rewired[key][:2] else None
            link = _named_as_before(before, was, after, link)
        links.append(link)
    return new.model_copy(update={"relationships": tuple(links)})


_Wiring = dict[str, tuple[str, str, str]]


def _wiring(design: Design) -> _Wiring:
    ids = {entity.name: known_as(entity) for entity in design.entities}
    return {known_as(r): (ids[r.parent], ids[r.child], r.kind) for r in design.relationships}


def _meet(ends: tuple[str, ...], other: str, *wirings: _Wiring) -> bool:
    return any(other in wiring and {*wiring[other][:2]} == {*ends[:2]} for wiring in wirings)


def _named_as_before(
    before: Graph, was: Relationship | None, after: Graph, link: Relationship
) -> Relationship:
    for toward in ("children", "parents"):
        hop, side = after.hop(link.name, toward), link.side(toward)
        wanted = usual = usual_namesakes(after, hop.source)[hop]
        if was and (then := before.hop(was.name, toward)).many == hop.many:
            wanted = was.side(toward).named_after or usual_namesakes(before, then.source)[then]
        stated = None if wanted == usual or side.field else wanted
        if stated != side.named_after:
            link = link.replace(**{toward: side.replace(named_after=stated)})
    return link
