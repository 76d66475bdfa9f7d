"""Whether the documents of an old layout still fit the nodes of a new one."""

from collections.abc import Iterator

from designer.design.edits import spots
from designer.design.fields import Field
from designer.design.graph import Graph
from designer.diff.model import Aspect, Break, aspects
from designer.diff.narrowing import FieldCheck, lacking, left_over, misnamed, presence_faults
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
    return (slot.role, source, slot.hop.relationship.id, slot.hop.toward, other)


class NodeCheck:
    def __init__(self, old: Layout, new: Layout) -> None:
        self.old, self.new = old.graph, new.graph
        self.fields = FieldCheck(old, new)
        self.old_ids = {spot.part.id for spot in spots(old.design)}

    def breaks(self, old: Node, new: Node, place: str) -> Iterator[Break]:
        """`place` is the old stored path."""
        for before, after in self._subtypes(old, new):
            old_slots = [slot for slot in old.slots if slot.variant in (None, before)]
            new_slots = [slot for slot in new.slots if slot.variant in (None, after)]
            for was, now in self._paired(old_slots, new_slots):
                if was and now:
                    yield from self._kept(was, now, new, f"{place}.{was.name}")
                elif was and (self.fields.closed or any(s.name == was.name for s in new_slots)):
                    causes = self._causes(self.old, was, old, "removed")
                    yield left_over(f"{place}.{was.name}", causes)
                elif now and (now.required or self._needs_filling(now)):
                    yield lacking(f"{place}.{now.name}", self._causes(self.new, now, new, "added"))

    def _subtypes(self, old: Node, new: Node) -> list[tuple[str | None, str | None]]:
        """Each subtype that stored documents may be of, by its old and its new name."""
        before, after = (
            {case.id: case.name for case in variants.cases}
            if node.entity and (variants := graph.entities[node.entity].variants)
            else {}
            for graph, node in ((self.old, old), (self.new, new))
        )
        return [(before.get(case), after.get(case)) for case in before or after] or [(None, None)]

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
            causes = aspects(graph.entities[node.entity].id, "key", "discriminator", "collection")
        return causes

    def _kept(self, old: Slot, new: Slot, node: Node, place: str) -> Iterator[Break]:
        owners, named_after = self._owners(new, node)
        link = new.hop.relationship.id if new.hop else None
        side = new.hop.toward if new.hop else ""
        if old.name != new.name:
            causes = frozenset((owner, "name") for owner in owners | named_after) | NAMING
            causes |= aspects(link, "storage", "kind", f"{side}.field") if link else set()
            yield misnamed(place, new.name, causes)
        counts = aspects(link, "kind", f"{side}.min", "storage") if link else frozenset()
        for key, fault in presence_faults(old, new):
            causes = counts | {(owner, key) for owner in owners}
            yield Break(f"Stored {quoted(place)} {fault}.", causes)
        if reshaped := _form_fault(old, new):
            causes = aspects(link, "kind", "storage") if link else frozenset()
            causes |= {(entity, key) for entity in named_after for key in ("key", "name")}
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
        if old.node and new.node:
            yield from self.breaks(old.node, new.node, place)
        elif old.field and new.field:
            also = self._indirect(old.field, new, node, named_after)
            for found in self.fields.breaks(old.field, new.field, place, owners):
                yield Break(found.reason, found.causes | also)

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

    def _indirect(
        self, old: Field, slot: Slot, node: Node, entities: set[str | None]
    ) -> set[Aspect]:
        """What changes a slot's type from outside its field: a new key, or lost subtypes."""
        causes: set[Aspect] = {(entity, "key") for entity in entities}
        entity_id = self.new.entities[node.entity].id if node.entity else None
        variants = self.new.entities[node.entity].variants if node.entity else None
        if variants and variants.discriminator == slot.source and old.enum:
            before = next((e for e in self.old.design.entities if e.id == entity_id), None)
            cases = before.variants.cases if before and before.variants else ()
            causes |= {(case.id, key) for case in cases for key in ("name", "removed")}
        return causes

    @staticmethod
    def _selection(graph: Graph, slot: Slot) -> object:
        entity = slot.hop.other if slot.hop else ""
        fields = [(graph.field_at(entity, by.path), by.descending) for by in slot.order]
        return slot.most, [(field and field.id, descending) for field, descending in fields]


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
