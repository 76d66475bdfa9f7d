"""How a write reaches a sharded collection, and what Azure's variant refuses."""

from collections.abc import Iterable, Sequence

from designer.design.values import Path
from designer.layout.model import Layout, Place
from designer.queries.source import Unsupported, call
from designer.targets.mongodb.queries.filters import Clause, folded
from designer.targets.mongodb.queries.source import collection, dotted, strings
from designer.text import quoted


class RefusedByAzure(Unsupported):
    def __init__(self, problem: str, fix: str) -> None:
        super().__init__(problem)
        self.fix = fix


def written(
    layout: Layout,
    place: Place,
    clauses: Sequence[Clause],
    *,
    one: bool,
    changed: Iterable[Path] = (),
    upsert: bool = False,
) -> str:
    """The collection to send a write to. `changed`: the paths that it sets, from the top.

    A write must name the whole shard key if it changes it or, on Azure, is for one document.
    """
    key, name = place.collection.key, place.collection.name
    moved = next((p for p in key for c in changed if p[: len(c)] == c[: len(p)]), None)
    is_named = one and set(key) <= {c.path for c in folded(place, clauses) if c.is_equality}
    if moved and not layout.target.can_change_key:
        raise RefusedByAzure(
            f"It changes {quoted('.'.join(moved))}, and on Azure the shard key of {name} cannot.",
            "Choose a shard key that never changes, or leave that field out of the operation.",
        )
    if not key or is_named or not (moved or (one and not layout.target.can_omit_key)):
        return collection(place)
    if upsert:
        raise RefusedByAzure(
            f"On Azure, adding to {name} must name its shard key.", "Shard it by the parent's id."
        )
    return call("_by_shard_key", collection(place), strings(map(dotted, key)))
