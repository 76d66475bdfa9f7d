"""How a record's own object changes: in place where it stays, or on its way where it moves."""

from dataclasses import replace

from designer.advice.attributes import attribute_labels
from designer.design.fields import UNTYPED, Field
from designer.design.graph import Hop
from designer.design.model import Entity
from designer.layout.model import Layout
from designer.layout.slots import Node, Role, Slot
from designer.moving.migration.counterparts import is_own
from designer.moving.migration.plan import NO_CHANGE, TAG, Change, Key, Member, Only
from designer.moving.migration.staying import HOUSES, LINKS, Staying, link_of, named
from designer.moving.migration.values import ValueChanges, does_something
from designer.text import quoted

# For each field: the array of names and values that stands for it, and its label there.
Attributes = dict[str, tuple[str, str]]


def name_clash(place: str) -> str:
    return (
        f"{quoted(place)} would hold one thing for the old code and another for the new. You can "
        "also free the name in one migration, and use it in the next."
    )


class ObjectChanges:
    def __init__(self, staying: Staying, values: ValueChanges) -> None:
        self.staying, self.values, self.counterparts = staying, values, staying.counterparts
        self.old, self.new = staying.old, staying.new

    def in_place(self, node: Node, place: str, via: Hop | None = None) -> Change:
        """Asked last, once it is known which objects need a key."""
        twin, staying = self.staying.twins[node], self.staying
        via = link_of(node) if node.kind == "link" else via
        members, retained = [], set()
        for slot in node.slots:
            was = self.counterparts.slot(node, slot, twin, via) if twin else None
            treatment, rival = staying.treatment(node, slot), named(twin, slot)
            if treatment == "written" and rival and self._may_take(node, slot, rival):
                was = rival
            if was and was.name == slot.name:
                retained.add(was)
            if treatment == "in place":
                members += [self.member(node, slot, was, via)] if twin else []
            elif slot.role in LINKS:
                members.append(self._nested(node, slot, place, treatment == "kept"))
        dropped = self._dropped(node, twin, retained, place) if twin else []
        fields = tuple(filter(does_something, members))
        change = Change(fields=fields, dropped=tuple(dropped))
        for name in self.values.clashes(change):
            self.values.obstacles[name_clash(f"{place}.{name}")] = None
        gains_id = bool(twin and node.identity and not twin.identity)
        holds_records = any(one.change.record or one.change.items for one in (*fields, *dropped))
        if node.kind == "link" or not (gains_id or holds_records or node in staying.keyed):
            return replace(change, record=node.entity or place) if change else change
        key = self._key(self.new, node)
        key_as = node.identity.name if gains_id and node.identity else ""
        return replace(
            change,
            record=self.counterparts.entities.get(node.entity, node.entity),
            key=key,
            key_as=key_as or (TAG if TAG in key.names else ""),
        )

    def _key(self, layout: Layout, node: Node) -> Key:
        """What the ids made for records inside it derive from. One parent has many buckets."""
        return (
            Key((node.slots[0].name,)) if node.kind == "bucket" else self.staying.key(layout, node)
        )

    def _may_take(self, node: Node, slot: Slot, rival: Slot) -> bool:
        """Whether finish.js may overwrite the rival, since nothing else is made from it."""
        if rival.hop:
            return bool(slot.hop and self.counterparts.hop(slot.hop) is rival.hop)
        sources = self.counterparts.fields(node.entity).values()
        is_spent = node.kind != "entity" or (rival.source, rival.variant) not in sources
        return is_own(rival) and is_spent and slot.role not in LINKS

    def _nested(self, node: Node, slot: Slot, place: str, is_kept: bool) -> Member:
        inner, empty = NO_CHANGE, None
        if is_kept:
            if slot.node:
                inner = self.in_place(slot.node, f"{place}.{slot.name}", slot.hop)
            if slot.many and named(self.staying.twins[node], slot) is None:
                empty = {"$literal": list[object]()}
        else:
            rival = self.staying.rival(node, slot)
            sides = [(self.new, slot), *([(self.old, rival)] if rival else [])]
            tags = [self.tags(layout, one.node) for layout, one in sides if one.role in HOUSES]
            if tags := list(filter(None, tags)):
                inner = replace(tags[-1], fields=tuple(f for one in tags for f in one.fields))
        return Member(slot.name, slot.name, change=_each(slot, inner), otherwise=empty)

    def tags(self, layout: Layout, node: Node | None) -> Change:
        """For objects that move: those without an id get one, by which each run knows them."""
        if node is None or node.kind == "link":
            return NO_CHANGE
        inner = ((s, self.tags(layout, s.node)) for s in node.slots if s.role in HOUSES)
        fields = tuple(Member(s.name, s.name, change=_each(s, tags)) for s, tags in inner if tags)
        is_read = node in self.staying.keyed
        key = self._key(layout, node) if is_read else None
        if key is None or not (fields or TAG in key.names):
            return NO_CHANGE
        name = node.entity
        name = self.counterparts.entities.get(name, name) if layout is self.new else name
        return Change(record=name, key=key, key_as=TAG if TAG in key.names else "", fields=fields)

    def moved(self, entity: str) -> Change:
        """From the old object to the record's values, under the names of its new home."""
        node, old = self.new.home(entity).node, self.old.home(self.counterparts.entities[entity])
        members, retained = [], set()
        for slot in (slot for slot in node.slots if slot.role is Role.FIELD):
            was = self.counterparts.slot(node, slot, old.node)
            members.append(self.member(node, slot, was))
            if was and was.name == slot.name:
                retained.add(was)
        dropped = self._dropped(node, old.node, retained, None)
        return Change(fields=tuple(filter(does_something, members)), dropped=tuple(dropped))

    def member(self, node: Node, slot: Slot, was: Slot | None, via: Hop | None = None) -> Member:
        """For a slot with a field of the record or of a link, or with a snapshot."""
        name, field = slot.name, slot.field or UNTYPED
        if slot.role is Role.ID or not slot.source:
            return Member(name, was.name if was else "")
        entity = slot.hop.other if slot.hop else node.entity
        link = (slot.hop or via) if slot.role is Role.LINK_FIELD else None
        label = f"{link.name if link else entity}.{slot.source}"
        only = None if link or slot.hop else self.counterparts.subtype(entity, slot.variant)
        if slot.hop and (beside := node.across(slot.hop, Role.REFERENCE)):
            only = Only((beside.name,))
        if was is None:
            if link and link.name not in self.counterparts.links:
                return Member(name)
            if not link and (found := self._unmatched(entity, slot, label)):
                return found
        source, earlier = (was.name, was.field) if was else ("", None)
        member = self.values.member(name, source, earlier, field, label)
        if not link and (labels := self.counterparts.relabelled(entity, slot.source)):
            member = replace(member, change=replace(member.change, labels=labels))
        return replace(member, only=only)

    def _unmatched(self, entity: str, slot: Slot, label: str) -> Member | None:
        """A new field that needs no value from the user."""
        earlier, field = self.counterparts.entities[entity], slot.field or UNTYPED
        had_subtypes = self.old.graph.entities[earlier].variants is not None
        if had_subtypes and slot.variant and slot.variant not in self.counterparts.cases(entity):
            return Member(slot.name)
        if labels := _labels(self.gathered(entity), slot.source):
            first = self.old.graph.field_at(earlier, labels[0][1:]) or UNTYPED
            change = self.values.change(first, _value_in(field), label)
            empty = {"$literal": list[object]()} if field.required else None
            return Member(slot.name, change=change, attributes=labels, otherwise=empty)
        if slot.source in (spread := self.spread(entity)):
            array, attribute = spread[slot.source]
            source = _value_in(self.old.graph.field_at(earlier, (array,))).replace(required=False)
            member = self.values.member(slot.name, array, source, field, label)
            return replace(member, attribute=attribute)
        return None

    def _dropped(
        self, node: Node, old: Node, retained: set[Slot], place: str | None
    ) -> list[Member]:
        """`place`: where both shapes will stand side by side, if they will."""
        found, cases = [], self.counterparts.cases(node.entity) if node.entity else {}
        spread = self.spread(node.entity) if node.kind == "entity" else {}
        for slot in (slot for slot in old.slots if slot not in retained):
            namesakes = [one for one in node.slots if one.name == slot.name]
            only = None
            if namesakes and slot.variant:
                if all(one.variant and cases.get(one.variant) != slot.variant for one in namesakes):
                    case = next((new for new, was in cases.items() if was == slot.variant), None)
                    only = self.counterparts.subtype(node.entity, case)
                    if only is None:
                        continue
                elif any(one.name == slot.name for one in retained):
                    continue
            if place and namesakes and not only:
                self.values.obstacles[name_clash(f"{place}.{slot.name}")] = None
            tags = self.tags(self.old, slot.node) if place and slot.role in HOUSES else NO_CHANGE
            labels = _labels(spread, slot.source) if slot.role is Role.FIELD else ()
            found.append(Member(slot.name, only=only, change=_each(slot, tags), attributes=labels))
        return found

    def gathered(self, entity: str) -> Attributes:
        """The old fields that go into an array of names and values."""
        return attribute_labels(*self._both(entity))

    def spread(self, entity: str) -> Attributes:
        """The new fields that come out of one."""
        return attribute_labels(*self._both(entity)[::-1])

    def _both(self, entity: str) -> tuple[Entity, Entity]:
        now = self.new.graph.entities[entity]
        earlier = self.counterparts.entities.get(entity)
        return now if earlier is None else self.old.graph.entities[earlier], now


def _each(slot: Slot, change: Change) -> Change:
    return Change(items=change) if slot.many and change else change


def _labels(attributes: Attributes, array: str) -> tuple[tuple[str, str], ...]:
    return tuple((label, field) for field, (name, label) in attributes.items() if name == array)


def _value_in(array: Field | None) -> Field:
    items = (array or UNTYPED).items or UNTYPED
    return next(field for field in items.fields if field.name == "value")
