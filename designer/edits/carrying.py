"""What must follow from any edit, worked out from the designs before and after it."""

from typing import NamedTuple

from designer.design.graph import Graph, graph_of
from designer.design.model import Design, Relationship
from designer.design.pins import copied_field
from designer.edits.identity import with_keys_required
from designer.edits.stored_paths import Follower, LayoutOn
from designer.edits.twins import with_stored_names_kept
from designer.layout.meanings import known_as


class Carried(NamedTuple):
    """`losses`: a phrase for each thing that had to go. `effects`: sentences on the rest."""

    design: Design
    losses: list[str]
    effects: list[str]


def carried(old: Design, new: Design, old_layout: LayoutOn | None = None) -> Carried:
    """`new`, with overrides and locks that name the values which they named in `old`.

    Relationships keep their stored names, and a new key is required. Both designs must be valid.
    """
    new, effects = with_keys_required(old, new)
    new = _with_copies_kept(old, with_stored_names_kept(old, new))
    follower = Follower(old, new, old_layout=old_layout)
    return Carried(follower.design(), follower.losses, effects)


def _with_copies_kept(old: Design, new: Design) -> Design:
    """A copy written as a bare "name" could come to mean the other entity's field of that name."""
    copying = {known_as(r): r for r in old.relationships if r.copies or r.snapshots}
    if not copying:
        return new
    before, after = graph_of(old), graph_of(new)
    links = tuple(
        _spelt_out(before, copying[known_as(link)], after, link)
        if known_as(link) in copying
        else link
        for link in new.relationships
    )
    return new if links == new.relationships else new.model_copy(update={"relationships": links})


def _spelt_out(before: Graph, was: Relationship, after: Graph, link: Relationship) -> Relationship:
    def kept(text: str) -> str:
        meant = text in was.copies + was.snapshots and copied_field(before, was, text)
        if not meant or meant == copied_field(after, link, text):
            return text
        return whole if copied_field(after, link, whole := ".".join(meant)) == meant else text

    copies, snapshots = (tuple(map(kept, texts)) for texts in (link.copies, link.snapshots))
    is_same = (copies, snapshots) == (link.copies, link.snapshots)
    return link if is_same else link.replace(copies=copies, snapshots=snapshots)
