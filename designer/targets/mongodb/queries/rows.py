"""Stored objects that a generated function has in hand, and source text for what they hold."""

from dataclasses import dataclass, field, replace

from designer.design.graph import Hop
from designer.design.values import Path
from designer.exports.literals import string
from designer.layout.model import Place
from designer.layout.slots import Node, Role, Slot
from designer.queries.source import call, mapping
from designer.targets.mongodb.queries.filters import (
    Ids,
    id_path,
    identity,
    is_bucketed,
    outer,
    within,
)
from designer.targets.mongodb.queries.source import is_plain

# Under this name, an embedded record that was searched for brings the object around it.
OWNER = "__owner"


@dataclass(frozen=True)
class Rows:
    """The objects at `path` in what variable `base` holds; `item` is the one being looked at.

    Whatever is read from them is noted in `needs`, which becomes their query's projection.
    `single`: there is exactly one. `flat`: they stand for the record across that hop, whose id and
    copies lie among their own properties. `lookup`: in place of `item`, a helper and its first
    arguments, which find it and give one of its values.
    """

    place: Place
    base: str
    item: str
    single: bool = False
    path: Path = ()
    needs: dict[Path, None] = field(default_factory=dict)
    owner: "Rows | None" = None
    flat: Hop | None = None
    lookup: tuple[str, ...] = ()

    @property
    def node(self) -> Node:
        return self.place.node

    @property
    def every(self) -> str:
        return self.values() if self.path or self.single else self.base

    def need(self, *path: str) -> None:
        self.needs[*self.path, *path] = None

    def value(self, slot: Slot, *rest: str) -> str:
        """What the current one holds in a slot; with `rest`, a list of what is further inside."""
        if rest:
            return call("_values", self.value(slot), *map(string, rest))
        self.need(slot.name)
        if self.lookup:
            return call(*self.lookup, string(slot.name))
        if slot.required and slot.variant is None:
            return f"{self.item}[{string(slot.name)}]"
        return f"{self.item}.get({string(slot.name)})"

    def own_values(self, *path: str) -> str:
        """A list of what the current one holds at a path."""
        self.need(*path)
        return call("_values", self.item, *map(string, path))

    def values(self, *path: str, helper: str = "_values") -> str:
        """A list of what all of them hold at a path."""
        if path:
            self.need(*path)
        return call(helper, self.base, *map(string, (*self.path, *path)))

    def id(self) -> str:
        reference = self.node.across(self.flat, Role.REFERENCE) if self.flat else None
        return self.value(reference or identity(self.node))

    def ids(self) -> Ids:
        if self.single:
            return Ids(self.id(), one=True)
        return Ids(self.values(identity(self.node).name, helper="_ids"))

    def slot_of(self, name: str, *roles: Role) -> Slot | None:
        """The slot with that field of the record, or in those roles with that of its link."""
        roles = roles or (Role.ID, Role.FIELD, Role.TYPE, Role.COPY)
        slots = (s for s in self.node.slots if s.role in roles and s.hop is self.flat)
        return next((slot for slot in slots if slot.source == name), None)

    def field(self, name: str, *rest: str) -> str:
        slot = self.slot_of(name)
        # A reference holds a one-field key only as the id.
        if slot is None:
            key = self.node.across(self.flat, Role.REFERENCE) if self.flat else identity(self.node)
            assert key is not None
            assert key.field is not None
            assert key.field.name == name, f"{name} is not stored here"
        return self.value(slot, *rest) if slot else self.id()

    def link_field(self, name: str, *rest: str) -> str:
        slot = self.slot_of(name, Role.LINK_FIELD)
        return self.value(slot, *rest) if slot else "None"

    def held(self, like: Slot) -> str:
        """What it keeps about a relationship, for a repetition of it that keeps the same."""
        wanted = (like.role, like.hop, like.source)
        return self.value(next(s for s in self.node.slots if (s.role, s.hop, s.source) == wanted))

    def inner(self, slot: Slot, item: str) -> "Rows":
        place = within(self.place, slot)
        rows = Rows(place, self.base, item, False, (*self.path, slot.name), self.needs, self)
        # Something of each must be sent, even if they are only counted.
        rows.need(*(first.name for first in place.node.slots[:1]))
        return rows

    def up(self) -> "Rows":
        """The objects around them."""
        if self.owner is not None:
            return self.owner
        item, path = f"{self.item}[{string(OWNER)}]", (*self.path, OWNER)
        rows = Rows(outer(self.place), self.base, item, self.single, path, self.needs)
        rows.need(rows.node.slots[0].name)
        return rows

    def holder(self, hop: Hop) -> "tuple[Rows, Path] | None":
        """Which objects hold the ids across a hop, and where: they themselves, or their buckets."""
        if path := id_path(self.node, hop):
            return self, path
        if is_bucketed(self.place) and (path := id_path(outer(self.place).node, hop)):
            return self.up(), path
        return None

    def ids_across(self, hop: Hop) -> Ids | None:
        if (found := self.holder(hop)) is None:
            return None
        return Ids(found[0].values(*found[1], helper="_ids"))

    def one_by_one(self) -> "Rows":
        """The current one alone, for the body of a loop over them."""
        return replace(self, base=self.item, single=True, path=(), needs=_Prefixed(self))


class _Prefixed(dict[Path, None]):
    """Passes needs on to the rows that one was taken from."""

    def __init__(self, rows: Rows) -> None:
        self.rows = rows

    def __setitem__(self, path: Path, _: None) -> None:
        self.rows.need(*path)


def projection(needs: dict[Path, None]) -> str | None:
    """None when only the whole document will do."""
    paths: dict[Path, None] = {}
    for path in needs:
        end = next((index for index, name in enumerate(path) if not is_plain(name)), len(path))
        paths[path[:end]] = None
    if () in paths:
        return None
    kept = (path for path in paths if not any(path[:end] in paths for end in range(len(path))))
    return mapping({".".join(path): "1" for path in kept} or {"_id": "1"})
