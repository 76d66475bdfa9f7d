"""Data made up from a seed. Nothing is held for a row: it is worked out when it is asked for."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import lru_cache
from typing import Any

from designer import limits
from designer.caching import cached_property
from designer.design.graph import Graph, Hop
from designer.errors import DesignError, InputError
from designer.layout.slots import Node, Role
from designer.layout.target import Target
from designer.records.data import (
    ABSENT,
    Convert,
    Data,
    FieldKey,
    Pair,
    Record,
    keyed_fields,
    own_fields,
)
from designer.samples import uniqueness
from designer.samples.counts import Counts, SampleGoal
from designer.samples.domain import salt_of
from designer.samples.fields import Domains, Scale
from designer.samples.links import Links
from designer.samples.scalars import generated_ids
from designer.samples.shared_ids import keep_apart
from designer.samples.tables import SampleTable
from designer.text import counted, figure, listed, plural, quoted

_NAMED_IN_A_NOTE = 8
_GENERATIONS = 5


class Generated(Data):
    """Made empty, so that `tables` can say how large records are; `populate` fills it."""

    def __init__(self, graph: Graph, target: Target, scale: Scale, seed: int) -> None:
        self.graph, self.target, self.seed = graph, target, seed
        self._domains = Domains(graph.shapes, scale)
        self._keys = {
            name: [(f.name, None) for f in graph.identity(name)] for name in graph.entities
        }
        self.tables = {name: self._table(name) for name in graph.entities}
        self._set_generations()
        self._rules: dict[str, uniqueness.UniquenessRules] = {}
        self._links: dict[str, Links] = {}
        self._link_tables: dict[str, SampleTable] = {}
        self._generated_ids: dict[str, Callable[[int], Any]] = {}
        self._fresh: Counter[str] = Counter()

    def _table(self, entity: str) -> SampleTable:
        fields = dict(keyed_fields(self.graph.entities[entity]))
        always = {"required": True, "nullable": False}
        for key in {*self._keys[entity], ("_id", None)} & fields.keys():
            fields[key] = fields[key].model_copy(update=always)
        return SampleTable(f"entity {quoted(entity)}", entity, fields, self._domains, self.seed)

    def _set_generations(self) -> None:
        """How many levels of parents each entity has, so that its dates can follow theirs."""
        owning = [
            (self.tables[link.parent], self.tables[link.child])
            for link in self.graph.design.relationships
            if link.kind != "many-to-many" and link.parent != link.child
        ]
        for generation in range(_GENERATIONS):
            for child in [child for parent, child in owning if parent.generation >= generation]:
                child.generation = generation + 1

    def populate(
        self, wish: SampleGoal, sharing: Iterable[Sequence[str]] = (), *, patient: bool = False
    ) -> None:
        """`sharing`: groups of entities that must not have an id in common.

        `patient`: a field that nothing satisfies is an error only once it is asked for.
        """
        self._wish = wish
        counts = wish.counts
        most = min(limits.SAMPLE_RECORDS, limits.SAMPLE_EXTRA_RECORDS + 100 * sum(counts.values()))
        # Distinct values are planned for a count, which the plan may in turn change.
        planned = dict.fromkeys(counts, -1)
        while stale := [name for name in counts if counts[name] > planned[name]]:
            if sum(counts.values()) > most:
                raise InputError(_too_many(counts, most))
            for name in stale:
                planned[name] = self.tables[name].count = counts[name]
                self._rules[name] = uniqueness.UniquenessRules()
                with suppress(*([DesignError] if patient else [])):
                    self._rules[name] = uniqueness.keep_unique(self.graph, name, self.tables[name])
            self._counts = Counts(self.graph, wish, self._rules)
            counts = self._counts.counts
        for name, table in self.tables.items():
            table.count = counts[name]
            for field, relationship in self._rules[name].numbered.items():
                self._number_within_parents(table, (field, None), relationship)
        for group in sharing:
            self._keep_apart(group)

    def _number_within_parents(self, table: SampleTable, key: FieldKey, relationship: str) -> None:
        nth, links = table.makers[key], self.links(relationship)
        position = lru_cache(maxsize=4)(
            lambda parent: {child: n for n, child in enumerate(links.children(parent))}
        )

        def maker(row: int) -> Any:
            parents = links.parents(row) if row < table.count else ()
            return nth(position(parents[0])[row] if parents else row)

        table.makers[key] = maker

    def _keep_apart(self, entities: Sequence[str]) -> None:
        tables = []
        for table, keys in ((self.tables[name], self._keys[name]) for name in entities):
            if self.target.keeps_declared_id and (self.target.id_field, None) in table.fields:
                keys = [(self.target.id_field, None)]
            random = any(
                table.fields[key].type in ("uuid", "objectId") and not table.fields[key].enum
                for key in keys
                if key in table.makers
            )
            if keys and not random:
                tables.append((table, list[FieldKey](keys)))
        if len(tables) > 1:
            # Where the layout, not the user, shares a container, a type tells the ids apart.
            overrides = self.graph.design.overrides.get(self.target.name, {})
            chosen = all(name in overrides and overrides[name].collection for name in entities)
            keep_apart(tables, strictly=chosen)

    def check(self) -> None:
        """Raises now whatever would otherwise stop the samples half-way."""
        for name, table in self.tables.items():
            if self._rules[name].most <= table.count:
                uniqueness.check_room(table, self._rules[name], self.graph.entities[name].count)
        self.size  # noqa: B018 (builds every field's domain)

    @cached_property
    def size(self) -> float:
        """Roughly how many bytes all the records and links take."""
        records = sum(table.count * table.size for table in self.tables.values())
        links = map(self._link_table, self.graph.relationships)
        return records + sum(table.count * table.size for table in links)

    def weight(self, node: Node) -> float:
        total = self.tables[node.entity].size if node.kind in ("entity", "subset") else 40
        for slot in node.slots:
            if slot.hop is not None and slot.role not in (Role.COUNT, Role.SUM):
                one = 40 if slot.node is None else self.weight(slot.node)
                each = self.links(slot.hop.name).total / max(self.tables[slot.hop.source].count, 1)
                total += one * min(each, slot.most or each)
        return total

    def links(self, relationship: str) -> Links:
        if relationship not in self._links:
            link = self.graph.relationships[relationship]
            self._links[relationship] = self._counts.links(link, salt_of(self.seed, relationship))
        return self._links[relationship]

    def _link_table(self, relationship: str) -> SampleTable:
        if relationship not in self._link_tables:
            link = self.graph.relationships[relationship]
            fields: dict[FieldKey, Any] = {(field.name, None): field for field in link.fields}
            place = f"relationship {quoted(relationship)}"
            table = SampleTable(place, relationship, fields, self._domains, self.seed)
            table.generation = 1 + max(self.tables[n].generation for n in (link.parent, link.child))
            table.count, rules = self.links(relationship).total, uniqueness.UniquenessRules()
            uniqueness.keep_fields_unique(table, rules)
            uniqueness.check_room(table, rules, table.count)
            self._link_tables[relationship] = table
        return self._link_tables[relationship]

    def rows(self, entity: str) -> range:
        return range(self.tables[entity].count)

    def _generated_id(self, entity: str) -> Callable[[int], Any]:
        if entity not in self._generated_ids:
            field, _ = self.target.reference_type(())
            self._generated_ids[entity] = generated_ids(field, self.tables[entity].salt)
        return self._generated_ids[entity]

    def identities(self, entity: str, rows: Sequence[int]) -> list[Any]:
        keys = self._keys[entity]
        if not keys:
            return list(map(self._generated_id(entity), rows))
        columns = [self.tables[entity].values(key, rows) for key in keys]
        if len(keys) == 1:
            return columns[0]
        names = [name for name, _ in keys]
        return [dict(zip(names, parts, strict=True)) for parts in zip(*columns, strict=True)]

    def values(self, entity: str, field: FieldKey, rows: Sequence[int]) -> list[Any]:
        return self.tables[entity].values(field, rows)

    def converted(
        self, entity: str, field: FieldKey, rows: Sequence[int], convert: Convert, name: Hashable
    ) -> list[Any]:
        return self.tables[entity].converted(field, rows, convert, name)

    def related(self, hop: Hop, rows: Sequence[int]) -> list[Sequence[int]]:
        links = self.links(hop.name)
        return list(map(links.children if hop.toward == "children" else links.parents, rows))

    def link_values(self, relationship: str, field: str, pairs: Sequence[Pair]) -> list[Any]:
        number = self.links(relationship).number
        numbers = [number(parent, child) for parent, child in pairs]
        return self._link_table(relationship).values((field, None), numbers)

    def _fresh_row(self, table: SampleTable) -> int:
        self._fresh[table.place] += 1
        return table.count + self._fresh[table.place] - 1

    def fresh_record(self, entity: str) -> Record:
        """A valid record that is not in the data set, and another at each call.

        Raises a DesignError when a unique field has no value left. A unique group that names a
        relationship is left to whoever links the record.
        """
        table, rules = self.tables[entity], self._rules[entity]
        row = self._fresh_row(table)
        if row >= rules.most:
            place = f"{table.place}, field {quoted(rules.limited_by[0])}"
            raise DesignError("it must be unique, and all its values are in use.", place, "unique")
        fields = own_fields(self.graph, entity, table.fresh(row))
        key = {name: fields[name] for name, _ in self._keys[entity]}
        if not key:
            return Record(self._generated_id(entity)(row), fields)
        return Record(key if len(key) > 1 else next(iter(key.values())), fields)

    def fresh_link(self, relationship: str) -> dict[str, Any]:
        table = self._link_table(relationship)
        values = table.fresh(self._fresh_row(table))
        return {name: deepcopy(value) for (name, _), value in values.items() if value is not ABSENT}

    @cached_property
    def notes(self) -> list[str]:
        """What differs from the design, in sentences."""
        graph, notes, smaller = self.graph, [], []
        for name, link in graph.relationships.items():
            stated = graph.average(graph.hop(name, "children"))
            parents = self.tables[link.parent].count
            made = self.links(name).total / parents if parents else stated
            if made < 0.75 * stated and stated > 1:
                smaller.append(
                    f"{quoted(name)} has about {figure(round(made, 1))} per {link.parent} "
                    f"instead of {figure(stated)}"
                )
        if smaller:
            notes.append(f"Relationships are scaled down: {_some(smaller)}.")
        tables = (*self.tables.values(), *self._link_tables.values())
        if shortened := [name for table in tables for name in table.shortened]:
            notes.append(f"Long values and arrays are scaled down: {_some(shortened)}.")
        for name, table in self.tables.items():
            if table.count < self._wish.counts[name]:
                rules = self._rules[name]
                why = f"the unique keys of the entities that {plural(name)} are related to allow"
                if rules.most == table.count:
                    why = f"its unique {listed(map(quoted, rules.limited_by))} allows"
                notes.append(f"{name} has only {counted(table.count, 'sample')}: {why} no more.")
        return notes


def _some(items: list[str]) -> str:
    rest = len(items) - _NAMED_IN_A_NOTE
    return listed([*items[:_NAMED_IN_A_NOTE], f"{rest:,} more"] if rest > 1 else items)


def _too_many(counts: dict[str, int], limit: int) -> str:
    most = max(counts, key=counts.__getitem__)
    return (
        f"These samples would need {counts[most]:,} of {quoted(most)}, and the limit is "
        f"{limit:,} records in all. Ask for fewer, or lower a relationship’s “min”."
    )
