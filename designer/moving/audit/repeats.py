"""Compares what a record repeats of others with their originals: copies, lists and subsets."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cmp_to_key
from heapq import nsmallest
from typing import Any

from designer.design.fields import UNTYPED
from designer.design.graph import Hop
from designer.design.operations import Ordering
from designer.layout.slots import Node, Role, Slot
from designer.moving.audit.damage import Check, Damage, Mend
from designer.moving.audit.originals import Linked, Originals
from designer.moving.audit.wording import shown
from designer.records.data import ABSENT
from designer.records.equality import key_text, value_text
from designer.records.ordering import sort_bytes, sorted_by
from designer.records.reading import Reader, ReadRecord, Stored, key_in, members
from designer.text import counted

# Stored values by slot, with ABSENT for what should not be there.
Filling = dict[Slot, Any]


class Repeats:
    def __init__(self, reader: Reader, originals: Originals) -> None:
        self._reader, self._originals = reader, originals
        self._graph, self._target = reader.graph, reader.target

    def _filling(self, slots: Iterable[Slot], linked: Linked | None) -> Filling:
        """What these slots hold of the record across one link, and of the link. None: no link."""
        filling: Filling = {}
        original = linked.original if linked else None
        for slot in slots:
            if linked is None:
                filling[slot] = ABSENT
            elif slot.role in (Role.ID, Role.REFERENCE):
                filling[slot] = linked.key
            elif slot.role is Role.LINK_FIELD:
                filling[slot] = self._stored(slot, linked.fields)
            # Of a required field that the original has lost, the copy may be the last trace.
            elif slot.role is Role.COPY and original and slot.source not in original.lacking:
                filling[slot] = self._stored(slot, original.fields)
        return filling

    def _stored(self, slot: Slot, fields: dict[str, Any]) -> Any:
        if slot.source not in fields:
            return ABSENT
        return self._target.stored(fields[slot.source], slot.field or UNTYPED, self._graph.shapes)

    def _differing(self, filling: Filling, stored: Stored) -> dict[str, Any]:
        """Null counts as missing, and two spellings of one number or date as the same."""

        def text(slot: Slot, value: Any) -> str:
            held = None if value is ABSENT else value
            return value_text(self._reader.value(slot, {slot.name: held}))

        return {
            slot.name: value
            for slot, value in filling.items()
            if text(slot, value) != text(slot, stored.get(slot.name))
        }

    def copies(self, check: Check, slot: Slot, record: ReadRecord) -> Iterator[Damage]:
        """One copy beside an id, or those in each entry of a list."""
        hop = _hop(slot)
        reference = record.node.across(hop, Role.REFERENCE)
        assert reference is not None
        holders = [(record.stored.get(reference.name), record.stored)]
        if slot.node:
            entries = (one for one in members(slot, record.stored) if isinstance(one, dict))
            holders = [(key_in(slot, entry), entry) for entry in entries]
        beside = slot.node.slots if slot.node else (slot,)
        fresh = [one for one in beside if one.role is Role.COPY and not one.snapshot]
        for key, holder in holders:
            if key is None and (slot.node or reference.required):
                continue  # The schema reports the lost id.
            linked = None
            if key is not None:
                linked = Linked(key, self._originals.original(hop.other, key), {})
            for name, right in self._differing(self._filling(fresh, linked), holder).items():
                found = holder.get(name, ABSENT)
                problem = f"is {shown(found)}, but should be {shown(right)}"
                if slot.node:
                    problem = f"{name} of {shown(key)} {problem}"
                # Without a link, such as a guest's name on an order, it is a copy of nothing.
                mend = Mend(holder, {name: right}) if linked else None
                yield Damage(check, problem, [key, name, found, right], mend, right is ABSENT)

    def two_way(self, check: Check, slot: Slot, record: ReadRecord) -> Iterator[Damage]:
        """The parent's side of its links. Entries that are right keep their order."""
        hop, stored = _hop(slot), record.stored
        beside = slot.node.slots if slot.node else [s for s in record.node.slots if s.hop is hop]
        children = {key_text(one.key): one for one in self._originals.across(hop, record.key)}
        if len(children) > 1 and not slot.many:
            return  # Each of them is reported as a duplicate.
        kept, extra, outdated = [], [], []
        own = [one for one in beside if one.role is Role.LINK_FIELD]
        for member in members(slot, stored):
            if (child := children.pop(key_text(key_in(slot, member)), None)) is None:
                extra.append(member)
                continue
            kept.append(member)
            holder = member if slot.node else stored
            if values := self._differing(self._filling(own, child), holder):
                problem = f"its link to {shown(child.key)} differs in {', '.join(values)}"
                outdated.append(Damage(check, problem, [child.key, values], Mend(holder, values)))
        yield from outdated
        if not extra and not children:
            return
        lacking = sorted(children.values(), key=_by_identity)
        surplus = [key_in(slot, member) for member in extra]
        sides = {"lacks": [one.key for one in lacking], "should not hold": surplus}
        problem = ", and ".join(f"{verb} {_some(keys)}" for verb, keys in sides.items() if keys)
        mend = None
        # A snapshot can be neither made up nor got back.
        if not any(one.snapshot for one in beside) and not self._is_last_trace(slot, extra):
            mend = Mend(stored, self._relisted(slot, beside, kept, lacking))
        yield Damage(check, problem, list(sides.values()), mend, not kept and not lacking)

    def _relisted(
        self, slot: Slot, beside: Sequence[Slot], kept: list[Any], lacking: list[Linked]
    ) -> dict[str, Any]:
        if not slot.many:
            filling = self._filling(beside, lacking[0] if lacking else None)
            return {one.name: value for one, value in filling.items()}
        added = [_object(self._filling(beside, one)) if slot.node else one.key for one in lacking]
        return {slot.name: [*kept, *added]}

    def _is_last_trace(self, slot: Slot, entries: list[Any]) -> bool:
        """Whether one of these entries of a list or a subset tells what nothing else does.

        It has no id or an unknown property, or its child has lost its own side of the link.
        """
        down, keys = _hop(slot), [key_in(slot, entry) for entry in entries]
        if slot.node:
            names = {one.name for one in slot.node.slots}
            if None in keys or not all(map(names.issuperset, entries)):
                return True
        up, originals = self._graph.back(down), self._originals
        for key in (key for key in keys if originals.times(down.other, key)):
            parents = [one.key for one in originals.across(up, key)]
            if len(parents) < up.least or not all(originals.times(up.other, p) for p in parents):
                return True
        return False

    def subset(self, check: Check, slot: Slot, record: ReadRecord) -> Iterator[Damage]:
        """Where children tie in its order, any of them may be in it."""
        hop, stored, node = _hop(slot), record.stored, slot.node
        assert node is not None
        entries = members(slot, stored)
        held = [key_text(key_in(slot, entry)) for entry in entries]
        found: dict[str, Linked] = {}
        is_known = True

        def children() -> Iterator[Linked]:
            nonlocal is_known
            wanted = set(held)
            for child in self._originals.across(hop, record.key):
                is_known &= child.original is not None
                if (text := key_text(child.key)) in wanted:
                    found[text] = child
                yield child

        def ranks(child: Linked) -> list[Any]:
            return [self._rank(hop, child, key) for key in slot.order]

        first = nsmallest(slot.most or 0, children(), key=lambda c: (ranks(c), _by_identity(c)))
        if not is_known:
            return
        if len(found) == len(held) and [ranks(found[t]) for t in held] == list(map(ranks, first)):
            for text, entry in zip(held, entries, strict=True):
                if values := self._differing(self._entry(node, found[text]), entry):
                    problem = (
                        f"its entry for {shown(found[text].key)} differs in {', '.join(values)}"
                    )
                    evidence = [text, values, [entry.get(name) for name in values]]
                    yield Damage(check, problem, evidence, Mend(entry, values))
            return
        keys, right = [key_in(slot, entry) for entry in entries], [child.key for child in first]
        problem = f"holds {_some(keys)}, but the first are {_some(right)}"
        mend, staying = None, set(map(key_text, right))
        dropped = [entry for entry in entries if key_text(key_in(slot, entry)) not in staying]
        # More than a subset has room for: these may be embedded, and have no document of their own.
        is_overfull = len(entries) > (slot.most or 0) and not found.keys() >= set(held)
        is_array = isinstance(stored.get(slot.name), list | None)
        if is_array and not is_overfull and not self._is_last_trace(slot, dropped):
            there = dict(zip(held, entries, strict=True))
            fresh = [_object(self._entry(node, c), there.get(key_text(c.key))) for c in first]
            mend = Mend(stored, {slot.name: fresh})
        yield Damage(check, problem, [keys, right], mend, not first)

    def _rank(self, hop: Hop, child: Linked, key: Ordering) -> Any:
        entity, name = hop.other, key.path[0]
        if child.original is None:
            value = None
        elif self._graph.is_identity(entity, key.path):
            value = child.original.identity
        elif any(field.name == name for field in self._graph.every_field(entity)):
            value = child.original.fields.get(name)
        else:
            value = child.fields.get(name)
        rank = sort_bytes(sorted_by(value, descending=key.descending))
        return _backwards(rank) if key.descending else rank

    def _entry(self, node: Node, child: Linked) -> Filling:
        """A child's entry in a subset, with what it repeats of the child's other parents."""
        assert child.original is not None
        variants = self._graph.entities[node.entity].variants
        case = child.original.fields.get(variants.discriminator) if variants else None
        own = (one for one in node.slots if one.hop is None and one.variant in (None, case))
        filling = self._filling(own, child)
        for hop in filter(None, dict.fromkeys(one.hop for one in node.slots)):
            link = next(self._originals.across(hop, child.key), None)
            if link is not None:
                link = link._replace(original=self._originals.original(hop.other, link.key))
            carried = [one for one in node.slots if one.hop is hop]
            filling |= self._filling(carried, link)
            frozen = child.original.snapshots
            filling |= {one: frozen.get(one.name, ABSENT) for one in carried if one.snapshot}
        return {one: filling[one] for one in node.slots if one in filling}


@cmp_to_key
def _backwards(one: bytes, other: bytes) -> int:
    return (one < other) - (one > other)


def _by_identity(linked: Linked) -> bytes:
    return sort_bytes(linked.original.identity if linked.original else None)


def _object(filling: Filling, there: Stored | None = None) -> Stored:
    """It keeps whatever else the object that is `there` holds."""
    values = (there or {}) | {slot.name: value for slot, value in filling.items()}
    return {name: value for name, value in values.items() if value is not ABSENT}


def _some(keys: list[Any]) -> str:
    more = f" and {counted(len(keys) - 3, 'other')}" if keys[3:] else ""
    return ", ".join(map(shown, keys[:3])) + more or "none"


def _hop(slot: Slot) -> Hop:
    assert slot.hop is not None
    return slot.hop
