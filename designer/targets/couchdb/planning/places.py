"""Where records and their values are in a document, and how each value can be part of a key."""

from collections.abc import Iterable
from typing import NamedTuple

from designer.design.conditions import element_of
from designer.design.fields import Field, follow
from designer.design.graph import Graph, Hop
from designer.design.values import KEY_TYPES, NUMBER_TYPES, Path
from designer.layout.documents import Documents, Store
from designer.layout.slots import Node, Role, Slot
from designer.targets.couchdb.views import Coding, Guard, KeyPart, Measure, Trail, Turn, View
from designer.targets.plain_json.values import is_stored_as_text

# JavaScript writes these as Python does, and each value in one way only.
_SPELLED_ALIKE = KEY_TYPES - {"double", "decimal"}
_ORDERED_AS_STORED = frozenset({"bool", "date", "uuid", "objectId"})


class Spot(NamedTuple):
    """A stored value. `equal`, `ordered`: its coding for those uses, if it has one."""

    trail: Trail
    equal: Coding | None = "plain"
    ordered: Coding | None = "plain"
    is_optional: bool = True
    field: Field | None = None


class Position(NamedTuple):
    """A stored object, and the one around it."""

    node: Node
    trail: Trail = ()
    outer: "Position | None" = None

    def inside(self, slot: Slot, visit: int = 0) -> "Position":
        assert slot.node is not None
        return Position(slot.node, self.to(slot, visit), self)

    def to(self, slot: Slot, visit: int = 0) -> Trail:
        return *self.trail, Turn(slot.name, slot.many, visit if slot.many else 0)

    def view(
        self,
        key: tuple[KeyPart, ...],
        guards: tuple[Guard, ...] = (),
        measure: Measure = Measure(),  # noqa: B008 (a named tuple is immutable)
    ) -> View:
        top = self
        while top.outer:
            top = top.outer
        mark = top.node.with_role(Role.TYPE)
        assert mark is not None
        return View(mark.name, mark.value, self.trail, key, guards, measure)

    @property
    def id(self) -> Spot | None:
        slot = self.node.identity
        return Spot(self.to(slot), is_optional=False) if slot and slot.as_text else None

    def id_across(self, hop: Hop, visit: int = 0) -> Spot | None:
        """Where its document has the `_id`s of what it is linked to."""
        slot = self.node.across(hop, Role.REFERENCE, Role.EMBEDDED)
        if slot is None:
            if self.outer is None or self.outer.node.kind != "bucket":
                return None
            return (
                self.outer.id_across(hop) if self.outer.node.across(hop, Role.REFERENCE) else None
            )
        spot = self.inside(slot, visit).id if slot.node else Spot(self.to(slot, visit))
        return spot and spot._replace(is_optional=slot.many or not slot.required or slot.nullable)

    def value(self, graph: Graph, path: Path, visit: int = 0) -> Spot | None:
        """None where subtypes store a field of that name differently."""
        own = (Role.FIELD, Role.ID)
        slots = [s for s in self.node.slots if s.source == path[0] and s.role in own]
        spots = [_into(graph, self.trail, slot, path, visit) for slot in slots]
        forms = {spot and (spot.trail, spot.equal, spot.ordered) for spot in spots}
        return spots[0] if len(forms) == 1 else None


def position_of(documents: Documents, subject: Store) -> Position:
    """Where an entity lives, or the top of a pair."""
    home = documents.home(subject) if isinstance(subject, str) else None
    if home is None:
        return Position(documents.document(subject))
    is_bucketed = documents.is_bucketed(home.source)
    outer = (
        Position(documents.document(subject)) if is_bucketed else position_of(documents, home.other)
    )
    slot = outer.node.across(documents.graph.back(home), Role.EMBEDDED, Role.BUCKET)
    assert slot is not None
    return outer.inside(slot)


def _into(graph: Graph, above: Trail, slot: Slot, path: Path, visit: int) -> Spot | None:
    assert slot.field is not None
    chain = follow([slot.field], path, graph.shapes)
    if len(chain) < len(path):
        return None
    turns = []
    for name, field in zip((slot.name, *path[1:]), chain, strict=True):
        many = not {"array", "any"}.isdisjoint(field.types)
        turns.append(Turn(name, many, visit if many else 0))
    is_optional = bool(slot.variant) or not slot.required or slot.nullable
    is_optional |= any(field.nullable or not field.required for field in chain[1:])
    is_optional |= any(turn.many for turn in turns)
    is_optional |= any(field.type != "object" or field.nullable for field in chain[:-1])
    element = element_of(chain[-1], graph.shapes)
    return Spot((*above, *turns), *codings(element), is_optional, element)


def codings(field: Field) -> tuple[Coding | None, Coding | None]:
    """For a test of equality, and for an order."""
    types = set(field.types)
    has_number_text = any(is_stored_as_text(field, name) for name in field.types)
    if types <= NUMBER_TYPES:
        return ("number", "number") if has_number_text else ("plain", "plain")
    if has_number_text or not types <= KEY_TYPES | {"any"}:
        return None, None
    if field.type == "string":
        return "exact", "text"
    return _as_key([field]), "plain" if field.type in _ORDERED_AS_STORED else None


def id_coding(graph: Graph, entity: str) -> Coding:
    """For a test of equality of its `_id`."""
    return _as_key(graph.identity(entity))


def _as_key(fields: Iterable[Field]) -> Coding:
    has_text = any(name in ("string", "any") for field in fields for name in field.types)
    return "exact" if has_text else "plain"


def has_spellable_key(graph: Graph, entity: str) -> bool:
    """Whether JavaScript can make its `_id` from its key fields."""
    key = graph.identity(entity)
    return bool(key) and all(_SPELLED_ALIKE.issuperset(field.types) for field in key)


def is_named_by_key(graph: Graph, entity: str) -> bool:
    """Whether callers name one by the value of its key field, and not by its `_id`."""
    return len(graph.identity(entity)) == 1 and has_spellable_key(graph, entity)
