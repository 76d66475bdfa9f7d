"""Measures the figures that the design states, and runs the advice again with the real ones."""

from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from designer.advice import Advice, advise
from designer.advice.wording import label
from designer.design.fields import Field
from designer.design.graph import Graph, Hop
from designer.design.model import Design, Entity, Relationship
from designer.design.typical import typical_items, typical_length
from designer.importers.draft import rounded
from designer.moving.audit.originals import Originals
from designer.records.reading import Contents
from designer.text import figure, plural

# A figure counts once it rests on this many records.
ENOUGH = 100
# Figures that are this close are the same estimate.
_NEAR = 1.1
_SIZED = {"string": "avg_size", "binary": "avg_size", "array": "avg_items", "map": "avg_items"}


class Figures:
    """What a database really holds."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self.records: dict[str, int] = {}
        self.links: dict[str, int] = {}
        self.most: dict[Hop, int] = {}
        # By entity and field: how many records have a value, and its bytes or items in all.
        self.present: Counter[tuple[str, str]] = Counter()
        self.size: Counter[tuple[str, str]] = Counter()

    def add(self, contents: Contents) -> None:
        for record in contents.records:
            for name, value in record.fields.items():
                if value is not None:
                    self.present[record.entity, name] += 1
                if isinstance(value, str):
                    self.size[record.entity, name] += len(value.encode(errors="replace"))
                elif isinstance(value, bytes | list | dict):
                    self.size[record.entity, name] += len(value)

    def finish(self, originals: Originals) -> None:
        self.records, self.links = originals.totals()
        hops = (hop for hops in self._graph.hops_from.values() for hop in hops if hop.many)
        self.most = {hop: originals.most(hop) for hop in hops}


class Drifted(NamedTuple):
    """`about`: the entity or relationship that has the figure."""

    about: str
    sentence: str


class _Remeasured:
    """The design with the figures that have drifted."""

    def __init__(self, graph: Graph, figures: Figures) -> None:
        self._graph, self._figures = graph, figures
        self.drifted: list[Drifted] = []
        self.design: Design = graph.design.model_copy(
            update={
                "entities": tuple(map(self._entity, graph.design.entities)),
                "relationships": tuple(map(self._link, graph.design.relationships)),
            }
        )

    def _has_drifted(self, stated: float, real: float, entity: str, evidence: int = 0) -> bool:
        records = self._figures.records.get(entity, 0)
        if real > stated * _NEAR:
            return max(records, evidence) >= ENOUGH
        # A new database, or one with samples, is smaller than its design. That is no drift.
        enough = max(ENOUGH, self._graph.count(entity) / 2)
        return real * _NEAR < stated and records >= enough

    def _note(self, about: str, what: str, stated: float, real: float) -> None:
        self.drifted.append(Drifted(about, f"{what}: {figure(real)}, not {figure(stated)}"))

    def _entity(self, entity: Entity) -> Entity:
        name, changes = entity.name, dict[str, Any]()
        stated, real = self._graph.count(name), self._figures.records.get(name, 0)
        if self._has_drifted(stated, real, name):
            self._note(name, plural(name), stated, real)
            changes["count"] = real
        changes["fields"] = tuple(self._field(name, field) for field in entity.fields)
        return entity.replace(**changes)

    def _field(self, entity: str, field: Field) -> Field:
        key = _SIZED.get(field.type) if isinstance(field.type, str) else None
        if not key or not (present := self._figures.present[entity, field.name]):
            return field
        real = self._figures.size[entity, field.name] / present
        stated = typical_length(field) if key == "avg_size" else typical_items(field)
        if not self._has_drifted(stated, real, entity):
            return field
        unit = "bytes" if key == "avg_size" else "items"
        self._note(entity, f"{unit} in {entity}.{field.name}", stated, real)
        return field.replace(**{key: rounded(real)})

    def _link(self, link: Relationship) -> Relationship:
        sides = {}
        for toward in ("children", "parents"):
            if changes := self._side(self._graph.hop(link.name, toward)):
                sides[toward] = link.side(toward).replace(**changes)
        return link.replace(**sides) if sides else link

    def _side(self, hop: Hop) -> dict[str, Any]:
        figures, side = self._figures, hop.relationship.side(hop.toward)
        links, sources = figures.links.get(hop.name, 0), figures.records.get(hop.source, 0)
        what, changes = f"{plural(hop.other)} for each {hop.source}", dict[str, Any]()
        stated, real = self._graph.average(hop), max(hop.least, links / max(sources, 1))
        real = real if hop.many else min(real, 1)
        if sources and self._has_drifted(stated, real, hop.source, links):
            self._note(hop.name, what, stated, real)
            changes["avg"] = rounded(real)
        most = figures.most.get(hop, 0)
        for key in ("max", "expected", "seen"):
            if (limit := getattr(side, key)) and most > limit and links >= ENOUGH:
                self._note(hop.name, f"the most {what}", limit, most)
                changes[key] = most
        return changes


def changes_of_advice(advice: Advice, figures: Figures) -> Iterator[tuple[str, str]]:
    """Each with its relationship or collection. Pins and locks do not hide a change."""
    real = _Remeasured(advice.layout.graph, figures)
    if not real.drifted:
        return
    again = advise(real.design, advice.target.export_name)

    def because(*elements: str) -> str:
        near = [one for one in real.drifted if one.about in elements] or real.drifted
        near.sort(key=lambda one: elements.index(one.about) if one.about in elements else 0)
        return "; ".join(one.sentence for one in near[:6])

    for link in advice.design.relationships:
        was, now = (
            label(link, (one.unconstrained if link.strategy else one.unlocked).choices[link.name])
            for one in (advice, again)
        )
        if now not in (was, label(link, advice.choices[link.name])):
            figures_text = because(link.name, link.parent, link.child)
            yield link.name, f"The advice would be “{now}”, not “{was}”. Found: {figures_text}."
    keys = [
        {one.name: one.key_text or "none" for one in each.layout.collections}
        for each in (advice, advice.unlocked, again.unlocked)
    ]
    for collection in advice.layout.collections:
        in_use, was, now = (each.get(collection.name, "") for each in keys)
        if was and now not in ("", in_use, was):
            yield (
                collection.name,
                f"The advised {advice.target.key_noun} would be {now}, not {was}. "
                f"Found: {because(*collection.entities)}.",
            )
