"""Whether the documents of an old layout still fit the nodes of a new one."""

from collections.abc import Iterable, Iterator

from designer.design.graph import Graph, Hop
from designer.diff.model import Aspect, Break, aspects
from designer.diff.narrowing import (
    OPENNESS,
    FieldCheck,
    lacking,
    left_over,
    misnamed,
    now_closed,
    presence_faults,
)
from designer.edits import spots
from designer.layout.model import Layout
from designer.layout.slots import Node, Role, Slot
from designer.text import quoted

_OWN = (Role.ID, Role.FIELD, Role.TYPE)
NAMING = aspects(None, "naming")


def _meaning(graph: Graph, slot: Slot) -> tuple[object, ...]:
    """What a slot holds, in terms that no rename changes."""
    source = (slot.field.id if slot.field else None) or slot.source
    if slot.hop is None:
        return ("own" if slot.role in _OWN and source else slot.role, source)
    other = graph.entities[slot.hop.other].id
    above = (up.relationship.id for up in slot.way[1:])
    return (slot.role, source, slot.hop.relationship.id, slot.hop.toward, other, *above)


def _says_open(graph: Graph, node: Node) -> bool | None:
    return graph.entities[node.entity].allow_unknown_fields if node.kind == "entity" else None


class NodeCheck:
    def __init__(self, old: Layout, new: Layout) -> None:
        self.old, self.new = old.graph, new.graph
        self.fields = FieldCheck(old, new)
        self.old_ids = {spot.part.id for spot in spots(old.design)}

    def breaks(self, old: Node, new: Node, place: str) -> Iterator[Break]:
        """`place` is the old stored path."""
        yield from self._swapped_subtypes(old, new, place)
        was_open, is_open = self.fields.openness(
            _says_open(self.old, old), _says_open(self.new, new)
        )
        if was_open and not is_open:
            entity = self.new.entities.get(new.entity)
            yield now_closed(place, aspects(entity.id if entity else None, OPENNESS))
        for before, after in self._subtypes(old, new):
            old_slots = [slot for slot in old.slots if slot.variant in (None, before)]
            new_slots = [slot for slot in new.slots if slot.variant in (None, after)]
            for was, now in self._paired(old_slots, new_slots):
                found: Iterable[Break] = ()
                if was and now:
                    found = self._kept(was, now, new, f"{place}.{was.name}")
                elif was and (not is_open or any(s.name == was.name for s in new_slots)):
                    causes = self._causes(self.old, was, old, "removed")
                    found = [left_over(f"{place}.{was.name}", causes)]
                elif now and (now.required or self._needs_filling(now)):
                    causes = self._causes(self.new, now, new, "added")
                    found = [lacking(f"{place}.{now.name}", causes)]
                for reason, causes in found:
                    keyed = _keying(self.old, was, old) | _keying(self.new, now, new)
                    yield Break(reason, causes | keyed)

    def _subtypes(self, old: Node, new: Node) -> list[tuple[str | None, str | None]]:
        """Each subtype that stored documents may be of, by its old and its new name."""
        before, after = (
            {case.id: case.name for case in variants.cases}
            if node.entity and (variants := graph.entities[node.entity].variants)
            else {}
            for graph, node in ((self.old, old), (self.new, new))
        )
        # A subtype that is gone shows in the discriminator's values.
        cases = [case for case in before or after if case in after or not after]
        return [(before.get(case), after.get(case)) for case in cases] or [(None, None)]

    def _paired(
        self, old: list[Slot], new: list[Slot]
    ) -> Iterator[tuple[Slot | None, Slot | None]]:
        """By name and meaning, then by meaning, then the record's own values by name."""
        for named, meant in ((True, True), (False, True), (True, False)):

            def label(graph: Graph, slot: Slot, named: bool = named, meant: bool = meant) -> object:
                loose = ("own" if slot.role in _OWN else slot.role) if slot.hop is None else slot
                return (named and slot.name, _meaning(graph, slot) if meant else loose)

            waiting = {label(self.new, slot): slot for slot in new}
            found = {slot: waiting.pop(label(self.old, slot), None) for slot in old}
            yield from ((slot, partner) for slot, partner in found.items() if partner)
            taken = set(found.values())
            old = [slot for slot in old if found[slot] is None]
            new = [slot for slot in new if slot not in taken]
        yield from ((slot, None) for slot in old)
        yield from ((None, slot) for slot in new)

    def _needs_filling(self, slot: Slot) -> bool:
        """Whether a new, optional slot shows facts that the old database held somewhere else."""
        if slot.hop and slot.hop.relationship.id not in self.old_ids:
            return False
        if slot.role in (Role.COPY, Role.LINK_FIELD):
            return slot.field is not None and slot.field.id in self.old_ids
        return slot.hop is not None

    def _causes(self, graph: Graph, slot: Slot, node: Node, fate: str) -> frozenset[Aspect]:
        """The changes that could make this slot come or go."""
        causes = aspects(slot.field.id, fate) if slot.field and slot.field.id else frozenset()
        if slot.hop:
            keys = (fate, "storage", "parent", "child")
            causes |= aspects(slot.hop.relationship.id, *keys)
            causes |= aspects(graph.entities[slot.hop.other].id, fate)
        elif node.entity and not causes:
            causes = _surroundings(graph, node.entity, fate)
        if slot.variant:
            causes |= aspects(graph.entities[node.entity].id, "discriminator")
        return causes

    def _kept(self, old: Slot, new: Slot, node: Node, place: str) -> Iterator[Break]:
        owners, named_after = self._owners(new, node)
        link = new.hop.relationship.id if new.hop else None
        side = new.hop.toward if new.hop else ""
        if old.name != new.name:
            causes = frozenset((owner, "name") for owner in owners | named_after) | NAMING
            if new.hop and old.hop:
                causes |= aspects(link, "storage", "kind", f"{side}.field")
                causes |= _twins(self.old, old.hop) | _twins(self.new, new.hop)
            yield misnamed(place, new.name, causes)
        counts = aspects(link, "kind", f"{side}.min", "storage") if link else frozenset()
        for key, fault in presence_faults(old, new):
            causes = counts | {(owner, key) for owner in owners}
            yield Break(f"Stored {quoted(place)} {fault}.", causes)
        if reshaped := _form_fault(old, new):
            causes = aspects(link, "kind", "storage") if link else frozenset()
            causes |= {(entity, key) for entity in named_after for key in ("key", "name")}
            if not link and node.entity:
                causes |= _surroundings(self.new, node.entity, "added")
            yield Break(f"Stored {quoted(place)} {reshaped}.", causes)
            return
        if new.many and new.least > old.least:
            yield Break(f"Stored {quoted(place)} may hold fewer than {new.least:,} items.", counts)
        if new.many and new.most is not None and (old.most is None or old.most > new.most):
            causes = aspects(link, f"{side}.max", "storage")
            yield Break(f"Stored {quoted(place)} may hold more than {new.most:,} items.", causes)
        if new.role is Role.SUBSET and self._selection(self.old, old) != self._selection(
            self.new, new
        ):
            reason = f"Stored {quoted(place)} holds another selection than reads now expect."
            yield Break(reason, aspects(link, "storage"))
        if old.snapshot and not new.snapshot:
            reason = (
                f"Stored {quoted(place)} holds the value as it was. It would be read as today's, "
                "and overwritten at the next change."
            )
            hops = [new.hop] if new.hop else self.new.hops_from[node.entity]
            yield Break(reason, frozenset((hop.relationship.id, "storage") for hop in hops))
        if old.node and new.node:
            yield from self.breaks(old.node, new.node, place)
        elif old.field and new.field:
            also = self._lost_subtypes(new, node)
            for found in self.fields.breaks(old.field, new.field, place, owners):
                yield Break(found.reason, found.causes | also)

    def _swapped_subtypes(self, old: Node, new: Node, place: str) -> Iterator[Break]:
        """A subtype's name given to another: no value is refused, yet documents change kind."""
        variants = self.new.entities[new.entity].variants if new.kind == "entity" else None
        cases = {case.name: case for case in variants.cases} if variants else {}
        for before, after in self._subtypes(old, new):
            if before in cases and after and before != after:
                reason = (
                    f"Stored {quoted(before)} documents in {quoted(place)} would be read as "
                    f"another subtype than {quoted(after)}."
                )
                yield Break(reason, aspects(cases[after].id, "name"))

    def _owners(self, slot: Slot, node: Node) -> tuple[set[str | None], set[str | None]]:
        """The ids of the fields that give a slot its type, and of what it is named after."""
        entity = slot.hop.other if slot.hop else node.entity
        owners = {slot.field.id} if slot.field and slot.field.id else set()
        if not entity or (owners and not slot.hop and slot.role is not Role.ID):
            return {*owners}, set()
        if slot.role in (Role.ID, Role.REFERENCE):
            owners |= {field.id for field in self.new.identity(entity) if field.id}
        named_after = {self.new.entities[entity].id}
        return {*owners}, named_after | ({slot.hop.relationship.id} if slot.hop else set())

    def _lost_subtypes(self, slot: Slot, node: Node) -> set[Aspect]:
        """For a discriminator: the changes that take away one of its values."""
        entity = self.new.entities.get(node.entity)
        if not (entity and entity.variants and entity.variants.discriminator == slot.source):
            return set()
        before = (e.variants for e in self.old.design.entities if e.id == entity.id)
        cases = [case for variants in before if variants for case in variants.cases]
        return {(case.id, key) for case in cases for key in ("name", "removed")}

    @staticmethod
    def _selection(graph: Graph, slot: Slot) -> object:
        entity = slot.hop.other if slot.hop else ""
        fields = [(graph.field_at(entity, by.path), by.descending) for by in slot.order]
        return slot.most, [(field and field.id, descending) for field, descending in fields]


def _twins(graph: Graph, hop: Hop) -> set[Aspect]:
    """Two relationships between the same entities put their own names into stored ones."""
    twins = (one for one in graph.hops_from[hop.source] if one.other == hop.other)
    keys = ("added", "removed", "parent", "child")
    return {(twin.relationship.id, key) for twin in twins for key in keys}


def _keying(graph: Graph, slot: Slot | None, node: Node) -> set[Aspect]:
    """For a slot that holds an identity or part of one: the changes that redefine it."""
    entity = slot.hop.other if slot and slot.hop else node.entity
    if slot is None or not entity:
        return set()
    identity = graph.identity(entity)
    is_id = slot.role is Role.ID or (slot.role is Role.REFERENCE and slot.node is None)
    if not is_id and all(slot.source != field.name for field in identity):
        return set()
    keys = ("added", "removed", "name", "type")
    return {(graph.entities[entity].id, "key")} | {(f.id or "", k) for f in identity for k in keys}


def _surroundings(graph: Graph, entity: str, fate: str) -> frozenset[Aspect]:
    """What decides an entity's generated slots: its id, and its type in a shared collection."""
    links = {hop.relationship.id for hop in graph.hops_from[entity]}
    own = aspects(graph.entities[entity].id, "key", "discriminator", "collection")
    return own | {(link, key) for link in links for key in ("storage", fate)}


def _form_fault(old: Slot, new: Slot) -> str | None:
    if old.many != new.many:
        return "is a list, and must now be one value" if old.many else "must now be a list"
    if (old.node is None) != (new.node is None):
        return "holds objects, and must now hold ids" if old.node else "must now hold objects"
    # A declared field that becomes the type field, or stops being it, keeps its value.
    retagged = old.value != new.value and old.role is new.role
    if old.as_text != new.as_text or retagged:
        return "is written differently now"
    return None
