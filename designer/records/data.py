"""A logical data set: records and links, with no word on how they are stored."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from decimal import Decimal, localcontext
from itertools import chain, islice
from typing import Any, Self

from designer.caching import by_identity
from designer.design.fields import Field
from designer.design.graph import Graph, Hop, common_fields
from designer.design.model import Entity
from designer.design.operations import Ordering
from designer.layout.slots import Node
from designer.records.ordering import sort_key, sorted_by


class _Absent:
    def __repr__(self) -> str:
        return "ABSENT"

    def __reduce__(self) -> str:
        return "ABSENT"


# Stands for a field that a record does not have.
ABSENT: Any = _Absent()
# A field's name and the variant that it belongs to, if any.
FieldKey = tuple[str, str | None]
Convert = Callable[[Any], Any]
Pair = tuple[int, int]
_PARENTS_AT_ONCE = 200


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
    ) -> list[Any] | None:
        """`values`, converted, if it can reuse results for as long as `name` is the same."""
        return None

    def snapshots(self, hop: Hop, field: str, pairs: Sequence[Pair]) -> dict[int, Any]:
        """By position: the value that a link froze of that field of the record across the hop."""
        return {}

    # A data set that is too large for memory has its own way to do the next five.
    def each_row(self, entity: str) -> Iterator[int]:
        return iter(self.rows(entity))

    def counts(self, hop: Hop, rows: Sequence[int]) -> list[int]:
        return list(map(len, self.related(hop, rows)))

    def sums(self, hop: Hop, field: Field, rows: Sequence[int]) -> list[Any]:
        groups = self.related(hop, rows)
        return [total(self.values(hop.other, (field.name, None), g), field) for g in groups]

    def first(
        self, hop: Hop, rows: Sequence[int], order: Sequence[Ordering], most: int | None
    ) -> list[Sequence[int]]:
        """`related` in that order, with ties by ascending identity, and `most` of each."""
        groups = self.related(hop, rows)
        others = list(chain.from_iterable(groups))
        sources = [row for row, group in zip(rows, groups, strict=True) for _ in group]
        columns = [(self._sort_values(hop, sources, others, key), key.descending) for key in order]
        columns.append((self.identities(hop.other, others), False))
        numbers = iter(range(len(others)))
        positions = [list(islice(numbers, len(group))) for group in groups]
        for values, descending in reversed(columns):
            keys = [sort_key(sorted_by(value, descending=descending)) for value in values]
            for group in positions:
                group.sort(key=keys.__getitem__, reverse=descending)
        return [[others[position] for position in group[:most]] for group in positions]

    def pairs(self, down: Hop, order: Sequence[Ordering] | None = None) -> Iterator[Pair]:
        """Every link, parent by parent: the children as `first` orders them, or as `related`."""
        parents = self.each_row(down.source)
        while some := list(islice(parents, _PARENTS_AT_ONCE)):
            if order is None:
                groups = self.related(down, some)
            else:
                groups = self.first(down, some, order, None)
            yield from ((p, child) for p, rows in zip(some, groups, strict=True) for child in rows)

    def _sort_values(
        self, hop: Hop, sources: Sequence[int], rows: Sequence[int], key: Ordering
    ) -> list[Any]:
        entity, name = self.graph.entities[hop.other], key.path[0]
        if self.graph.is_identity(hop.other, key.path):
            return self.identities(hop.other, rows)
        keys = [one for one in keyed_fields(entity) if one[0] == name]
        if not keys:
            return self.link_values(hop.name, name, pairs_across(hop, sources, rows))
        if keys[0][1] is None or entity.variants is None:
            return self.values(hop.other, (name, None), rows)
        cases = self.values(hop.other, (entity.variants.discriminator, None), rows)
        columns = {one[1]: self.values(hop.other, one, rows) for one in keys}
        return [columns[case][n] if case in columns else None for n, case in enumerate(cases)]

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


def pairs_across(hop: Hop, sources: Sequence[int], others: Sequence[int]) -> list[Pair]:
    """Each with the parent first."""
    ends = (sources, others) if hop.toward == "children" else (others, sources)
    return list(zip(*ends, strict=True))


def total(values: Iterable[Any], field: Field) -> Any:
    """A stored sum, of that field's type. What is missing or null adds nothing."""
    zeros: dict[str, Any] = {"decimal": Decimal(0), "double": 0.0}
    present = (value for value in values if value is not ABSENT and value is not None)
    with localcontext(prec=34):
        return sum(present, zeros.get(field.types[0], 0))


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
