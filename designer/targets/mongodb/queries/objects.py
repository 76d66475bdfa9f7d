"""Source text for the objects that a write stores."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from designer.design.graph import Graph
from designer.exports.literals import string
from designer.layout.slots import Node, Role, Slot
from designer.queries.source import call, mapping
from designer.targets.mongodb.queries.source import array, operator

# Source text for one of a link's fields, by its name.
LinkValues = Callable[[str], str]


class Record(Protocol):
    """Source text for what a record holds, whether it is stored or new."""

    def id(self) -> str: ...
    def field(self, name: str, /) -> str: ...
    def held(self, like: Slot) -> str: ...


@dataclass
class Named:
    """A record of which the caller gave the id. `found` is there once it has been read."""

    given: str
    found: Record | None = None

    def id(self) -> str:
        return self.given

    def field(self, name: str, /) -> str:
        assert self.found is not None, "The plan reads what is copied."
        return self.found.field(name)

    def held(self, like: Slot) -> str:
        assert self.found is not None, "The plan reads what is copied."
        return self.found.held(like)


def stored(graph: Graph, node: Node, record: Record, link: LinkValues) -> str:
    """A stored object that shows the record."""
    members = {
        slot.name: value
        for slot in node.slots
        if (value := _slot_value(slot, record, link)) != "None" or slot.required
    }
    variants = graph.entities[node.entity].variants
    return without_gaps(members, node.slots, variants.discriminator if variants else "")


def _slot_value(slot: Slot, record: Record, link: LinkValues) -> str:
    if slot.hop is not None:
        return record.held(slot)
    if slot.role is Role.TYPE:
        return string(slot.value)
    if slot.role is Role.LINK_FIELD:
        return link(slot.source)
    return record.id() if slot.role is Role.ID else record.field(slot.source)


def about_one(graph: Graph, slot: Slot, other: Record, link: LinkValues) -> str:
    """What a slot keeps, or one of its elements, of the link to one other record."""
    if slot.node is not None:
        return stored(graph, slot.node, other, link)
    if slot.role is Role.LINK_FIELD:
        return link(slot.source)
    return other.id() if slot.role is Role.REFERENCE else other.field(slot.source)


def without_gaps(members: dict[str, str], slots: Sequence[Slot], discriminator: str = "") -> str:
    """An object that leaves out its optional properties where they are None."""
    present = [slot for slot in slots if slot.name in members]
    if all(slot.required and slot.variant is None for slot in present):
        return mapping(members)
    nulls = [slot for slot in present if slot.required and slot.nullable]
    kept = [string(slot.name) for slot in nulls if slot.variant is None]
    kept += [
        call("_when_equal", members[discriminator], string(slot.variant), string(slot.name))
        for slot in nulls
        if slot.variant is not None and discriminator in members
    ]
    return call("_compact", mapping(members), *([array(kept)] if kept else []))


def pushed(element: str) -> str:
    """In `$each`, a caller's value cannot be taken for a modifier."""
    built_here = element.startswith(("{", "_compact")) and '"$' not in element
    return element if built_here else operator("$each", f"[{element}]")
