"""Tells a database that is stored under another layout from one that is merely damaged.

Under the wrong design the originals are not found, and a repair would wipe what repeats them.
"""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from designer.layout.model import Collection, Layout
from designer.layout.slots import Node, Role, Slot
from designer.moving.audit.damage import Check, Code, Damage
from designer.moving.audit.drift import Figures
from designer.records.reading import Contents, Reader
from designer.text import counted, quoted

_ORIGINAL = (Role.FIELD, Role.REFERENCE, Role.EMBEDDED)
_DERIVED = (Role.COPY, Role.COUNT, Role.SUM, Role.SUBSET, Role.REFERENCE)


class Sign(NamedTuple):
    """A reason not to repair."""

    code: Code
    place: str
    text: str


class Mismatch:
    def __init__(self, reader: Reader) -> None:
        self._reader, self._layout = reader, reader.layout
        nodes = [place.node for place in self._layout.places()]
        self._needed = {node: list(self._needed_in(node)) for node in nodes}
        self._derived = {n: [s for s in n.slots if s.role in _DERIVED] for n in nodes}
        self._otherwise = {node: _names_of_links(self._layout, node) for node in nodes}
        self._documents: Counter[str] = Counter()
        self._foreign: Counter[str] = Counter()
        self._signs: dict[str, str] = {}
        self._filled: Counter[Slot] = Counter()
        self._emptied: Counter[Check] = Counter()
        self._dangling: Counter[str] = Counter()

    def _needed_in(self, node: Node) -> Iterator[tuple[str, bool]]:
        """The required names, each with whether its value is an original."""
        for slot in node.slots:
            if slot.required and slot.variant is None:
                is_repeat = slot.hop is not None and self._reader.is_repeat(slot.hop)
                yield slot.name, slot.role in _ORIGINAL and not is_repeat

    def sign(self, contents: Contents) -> str | None:
        """What shows that the document follows another layout, if anything does."""
        for stray in contents.strays:
            if stray.unknown_to is None:
                return f"{quoted('.'.join(stray.path)) if stray.path else 'it'} {stray.problem}"
            if stray.path[-1] in self._otherwise[stray.unknown_to]:
                return f"it holds {quoted('.'.join(stray.path))}, as another strategy would"
        return None

    def note(self, collection: Collection, contents: Contents) -> None:
        sign = self.sign(contents)
        for record in contents.records:
            stored = record.stored
            self._filled.update(s for s in self._derived[record.node] if stored.get(s.name))
            # A derived value may just have been lost, unless it may be there under another name.
            is_odd = any(stray.unknown_to is record.node for stray in contents.strays)
            for name, is_original in self._needed[record.node]:
                if name not in stored and (is_original or is_odd):
                    sign = sign or f"it lacks {quoted(name)}"
        self._documents[collection.name] += 1
        if sign:
            self._foreign[collection.name] += 1
            self._signs.setdefault(collection.name, sign)

    def note_damage(self, damage: Damage) -> None:
        slot = damage.check.slot
        if damage.empties:
            self._emptied[damage.check] += 1
        elif damage.check.code == "dangling-reference" and slot and slot.hop:
            self._dangling[slot.hop.name] += 1

    def reasons(self, figures: Figures, existing: set[str]) -> Iterator[Sign]:
        if existing.isdisjoint(one.name for one in self._layout.collections):
            noun = self._layout.target.collection_noun
            text = f"The database has no {noun} of the design. Check its name in the address."
            yield Sign("other-layout", "", text)
        for name, foreign in self._foreign.items():
            if foreign > max(1, self._documents[name] / 2):
                share = f"{foreign:,} of {counted(self._documents[name], 'document')}"
                text = f"{share} in {name} have another shape. In one, {self._signs[name]}."
                yield Sign("other-layout", name, text)
        for (_, place, slot), emptied in self._emptied.items():
            assert slot is not None
            if slot.hop is None:
                continue
            originals = figures.links.get(slot.hop.name, 0) - self._dangling[slot.hop.name]
            if slot.source:
                originals = min(originals, figures.present[slot.hop.other, slot.source])
            home = self._layout.pairs(slot.hop.name) or self._layout.home(slot.hop.other)
            is_sweeping = emptied > max(1, self._filled[slot] / 2, originals)
            if is_sweeping or home.collection.name not in existing:
                yield Sign(
                    "other-layout",
                    place,
                    f"{place} would be emptied in {counted(emptied, 'record')}, since next to "
                    f"nothing of {quoted(slot.hop.name)} is where the design stores it.",
                )


def _names_of_links(layout: Layout, node: Node) -> set[str]:
    """Those under which any strategy would keep ids or records in it."""
    hops = layout.graph.hops_from[node.entity] if node.kind == "entity" else ()
    sides = map(layout.documents.catalog.names.side, hops)
    return {name for side in sides for name in (side.ids, side.objects)}
