"""A logical data set: records and links, with no word on how they are stored."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from typing import Any, Self

from designer.caching import by_identity
from designer.design.fields import Field
from designer.design.graph import Graph, Hop, common_fields
from designer.design.model import Entity
from designer.layout.slots import Node

# Stands for a field that a record does not have.
ABSENT: Any = type("Absent", (), {"__repr__": lambda _: "ABSENT"})()
# A field's name and the variant that it belongs to, if any.
FieldKey = tuple[str, str | None]
Convert = Callable[[Any], Any]
Pair = tuple[int, int]


@dataclass
class Record:
    """`identity` is the key's value, a dict of them in the key's order, or a generated id."""

    identity: Any
    fields: dict[str, Any]


class Data(ABC):
    """Records are known by row numbers, and are asked for many at a time."""

    graph: Graph

    @abstractmethod
    def rows(self, entity: str) -> Sequence[int]: ...

    @abstractmethod
    def identities(self, entity: str, rows: Sequence[int]) -> list[Any]: ...

    @abstractmethod
    def values(self, entity: str, field: FieldKey, rows: Sequence[int]) -> list[Any]:
        """ABSENT where a record lacks the field. A variant's field is not checked for its case."""

    @abstractmethod
    def related(self, hop: Hop, rows: Sequence[int]) -> list[Sequence[int]]:
        """For each row, the rows across the hop."""

    @abstractmethod
    def link_values(self, relationship: str, field: str, pairs: Sequence[Pair]) -> list[Any]:
        """A field of the links between these parents and children."""

    def converted(
        self, entity: str, field: FieldKey, rows: Sequence[int], convert: Convert, name: Hashable
    ) -> list[Any]:
        """`values`, converted. Results may be reused for as long as `name` is the same."""
        return list(map(convert, self.values(entity, field, rows)))

    def weight(self, node: Node) -> float:
        """Roughly how many bytes one record gives rise to as this node."""
        return 1 + node.size.typical

    def across(self, hop: Hop, row: int) -> Sequence[int]:
        return self.related(hop, [row])[0]

    def record(self, entity: str, row: int) -> Record:
        keys = keyed_fields(self.graph.entities[entity])
        values = {key: self.values(entity, key, [row])[0] for key in keys}
        return Record(self.identities(entity, [row])[0], own_fields(self.graph, entity, values))

    def link(self, relationship: str, parent: int, child: int) -> dict[str, Any]:
        names = (field.name for field in self.graph.relationships[relationship].fields)
        values = {n: self.link_values(relationship, n, [(parent, child)])[0] for n in names}
        return {name: deepcopy(value) for name, value in values.items() if value is not ABSENT}


@by_identity
def keyed_fields(entity: Entity) -> Mapping[FieldKey, Field]:
    """The fields that all its records may have, then those of each variant."""
    fields: dict[FieldKey, Field] = {(field.name, None): field for field in common_fields(entity)}
    for case in entity.variants.cases if entity.variants else ():
        fields |= {(field.name, case.name): field for field in case.fields}
    return fields


def own_fields(graph: Graph, entity: str, values: dict[FieldKey, Any]) -> dict[str, Any]:
    """The values that a record has: none that is absent, and only those of its own variant."""
    variants = graph.entities[entity].variants
    case = values[variants.discriminator, None] if variants else None
    return {
        name: deepcopy(value) if isinstance(value, dict | list) else value
        for (name, variant), value in values.items()
        if value is not ABSENT and variant in (None, case)
    }


@dataclass
class MemoryData(Data):
    """A data set in plain dicts, to be changed freely."""

    graph: Graph
    records: dict[str, dict[int, Record]]
    links: dict[str, dict[Pair, dict[str, Any]]]
    _next_row: int = 0

    @classmethod
    def of(cls, data: Data) -> Self:
        graph = data.graph
        records = {
            name: {row: data.record(name, row) for row in data.rows(name)}
            for name in graph.entities
        }
        links = {}
        for name, link in graph.relationships.items():
            parents = data.rows(link.parent)
            related = zip(parents, data.related(graph.hop(name, "children"), parents), strict=True)
            links[name] = {(p, c): data.link(name, p, c) for p, rows in related for c in rows}
        return cls(graph, records, links)

    def add(self, entity: str, record: Record) -> int:
        """Returns its row, which no record has had before."""
        row = max(self._next_row, max(self.records[entity], default=-1) + 1)
        self.records[entity][row] = record
        return row

    def remove(self, entity: str, row: int) -> None:
        """Removes the record and its links, and nothing else."""
        del self.records[entity][row]
        self._next_row = max(self._next_row, row + 1)
        for hop in self.graph.hops_from[entity]:
            links, end = self.links[hop.name], hop.toward == "parents"
            for pair in [pair for pair in links if pair[end] == row]:
                del links[pair]

    def rows(self, entity: str) -> Sequence[int]:
        return list(self.records[entity])

    def identities(self, entity: str, rows: Sequence[int]) -> list[Any]:
        return [self.records[entity][row].identity for row in rows]

    def values(self, entity: str, field: FieldKey, rows: Sequence[int]) -> list[Any]:
        return [self.records[entity][row].fields.get(field[0], ABSENT) for row in rows]

    def related(self, hop: Hop, rows: Sequence[int]) -> list[Sequence[int]]:
        found, end = defaultdict(list), hop.toward == "parents"
        for pair in self.links[hop.name]:
            found[pair[end]].append(pair[not end])
        return [found[row] for row in rows]

    def link_values(self, relationship: str, field: str, pairs: Sequence[Pair]) -> list[Any]:
        return [self.links[relationship][pair].get(field, ABSENT) for pair in pairs]
