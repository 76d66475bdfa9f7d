"""The indexes that the database has today, against the searches that the workload makes there.

All goes by the database's own names, so a table's indexes are listed by their columns.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

from designer.caching import cached_property
from designer.design.fields import Field
from designer.design.model import Design
from designer.design.searches import searches_of
from designer.design.sentences import describe_rate
from designer.design.sources import SourceIndex, joins
from designer.layout.documents import Store
from designer.layout.lookups import Need, need_of
from designer.layout.model import Collection, Index, IndexKey, Layout
from designer.layout.slots import Role
from designer.layout.steps import Step
from designer.text import counted, figure, indefinite, listed, quoted

_WILDCARD = "$**"
_MOST_NAMED = 3


class MissingIndex(NamedTuple):
    """`scanned`: the rows or documents that are read each second for want of it.

    `saving`: what reading them costs a second on MongoDB, in trips.
    """

    collection: str
    fields: tuple[str, ...]
    where: str
    operations: tuple[str, ...]
    scanned: float
    saving: float
    reason: str

    @property
    def text(self) -> str:
        return _in_brackets(self.fields) + (f" where {self.where}" if self.where else "")

    @property
    def effect(self) -> str:
        return f"saves up to {figure(self.saving)} trips a second" if self.saving else ""


class UnusedIndex(NamedTuple):
    """`is_doubtful`: calls that the workload leaves out may use it."""

    collection: str
    name: str
    fields: tuple[str, ...]
    is_doubtful: bool
    reason: str

    @property
    def text(self) -> str:
        return f"{self.name} {_in_brackets(self.fields)}".lstrip()


class IndexReview(NamedTuple):
    """`unknown`: the imported collections whose source did not list their indexes."""

    missing: list[MissingIndex]
    unused: list[UnusedIndex]
    unknown: list[str]

    @property
    def unknown_note(self) -> str:
        return (
            f"The import did not list the indexes of {listed(self.unknown)}. To have them "
            "checked, import a mongodump, the running database or the application’s models."
        )


def _in_brackets(fields: Sequence[str]) -> str:
    return f"({', '.join(fields)})"


class _Search(NamedTuple):
    """A need, by the database's names."""

    need: Need
    equal: frozenset[str]
    sort: tuple[str, ...]
    ranges: tuple[str, ...]

    @property
    def starts(self) -> set[str]:
        """The fields that an index can start with, to be of any use."""
        return {*self.equal, *self.sort[:1], *self.ranges}


@dataclass
class _Stored:
    """A collection of today's layout, as the table or collection that it really is."""

    layout: Layout
    collection: Collection
    name: str
    indexes: tuple[SourceIndex, ...] | None
    is_table: bool

    def fields(self, key: IndexKey) -> tuple[str, ...]:
        """Empty for what the design has gained since the import."""
        graph, root = self.layout.graph, self.collection.roots[0]
        slot = next((slot for slot in root.slots if slot.name == key.path[0]), None)
        if slot and slot.hop and slot.role is Role.COUNT:
            counter = slot.hop.relationship.side(slot.hop.toward).counted_in
            return (counter,) if counter else () if self.is_table else key.path
        if slot is None or not self.is_table:
            return (".".join(key.path),)
        if slot.role is Role.REFERENCE and slot.hop:
            link = slot.hop.relationship
            ends = (graph.entities[end].source_table for end in (link.parent, link.child))
            if not (way := joins(link.source_keys, *ends)):
                return ()
            return way[0].other_columns if slot.hop.toward == "parents" else way[-1].columns
        own = graph.identity(root.entity) if slot.role is Role.ID else filter(None, [slot.field])
        return tuple(field.source_column for field in own if field.source_column)

    @cached_property
    def open_paths(self) -> list[str]:
        """Maps and free objects. A query names a key in them, which an operation does not."""
        graph = self.layout.graph
        entities = () if self.is_table else self.collection.entities[:1]
        fields = (field for name in entities for field in graph.every_field(name))
        return [one.source_column or one.name for one in fields if _is_open(one)]

    def as_searched(self, index: SourceIndex) -> SourceIndex:
        """An index on a key stands for one on its map."""

        def cut(name: str) -> str:
            top, _, key = name.partition(".")
            return top if key and top.removeprefix("-") in self.open_paths else name

        return index.model_copy(update={"fields": tuple(map(cut, index.fields))})

    def search(self, need: Need) -> _Search | None:
        """None if it needs no index but the id's, or searches by what is not stored today."""
        groups = (need.equal + need.among, need.sort, need.range)
        named = [[self.fields(key) for key in keys] for keys in groups]
        if not any(named) or not all(map(all, named)) or IndexKey(("_id",)) in groups[0]:
            return None
        equal, sort, ranges = (tuple(name for one in names for name in one) for names in named)
        return _Search(need, frozenset(equal), sort, ranges)


def _is_open(field: Field) -> bool:
    return field.type in ("map", "any") or (
        field.type == "object" and not (field.fields or field.shape)
    )


def review(layout: Layout) -> IndexReview:
    """`layout` is today's. Guessed operations are no evidence that an index is lacking or spare."""
    design, found = layout.design, IndexReview([], [], [])
    real = {one.name for one in design.operations if one.captured or not one.assumed}
    needs, searched = _needs(layout)
    for collection in layout.collections if real else ():
        stored = _stored(layout, collection)
        own = [need for store in stored.collection.stores for need in needs[store]]
        searches = list(filter(None, map(stored.search, own)))
        if stored.indexes is not None:
            found.missing.extend(
                _missing(stored, [s for s in searches if s.need.operation in real])
            )
            is_searched = not searched.isdisjoint(stored.collection.stores)
            found.unused.extend(_unused(stored, searches, is_searched))
        elif searches and not stored.is_table and _is_imported(layout, stored.collection):
            found.unknown.append(stored.name)
    found.missing.sort(key=lambda one: -one.saving)
    return found


def _needs(layout: Layout) -> tuple[dict[Store, list[Need]], set[Store]]:
    """And the stores in which words, points or vectors are searched."""
    needs, searched = defaultdict[Store, list[Need]](list), set()
    for operation in layout.design.operations:
        for step in layout.steps[operation.name]:
            if step.search:
                searched.add(step.store)
            elif step.lookup:
                rate = operation.per_second
                need = need_of(layout.documents, step, step.lookup, operation.name, rate)
                needs[step.store] += need.options or [need]
    return needs, searched


def _stored(layout: Layout, collection: Collection) -> _Stored:
    first = collection.stores[0]
    if isinstance(first, str):
        entity = layout.graph.entities[first]
        table, indexes = entity.source_table, entity.source_indexes
    else:
        link = first.relationship
        table, indexes = link.source_keys[0].table if link.source_keys else (), link.source_indexes
    return _Stored(layout, collection, ".".join(table) or collection.name, indexes, bool(table))


def _is_imported(layout: Layout, collection: Collection) -> bool:
    hops = (hop for entity in collection.entities for hop in layout.graph.hops_from[entity])
    return any(hop.relationship.stored_as for hop in hops)


def _bare(fields: Sequence[str]) -> list[str]:
    return [name.removeprefix("-") for name in fields]


def _helps(index: SourceIndex, search: _Search) -> bool:
    """A partial index is of use only to a search that tests all that its filter does."""
    first = _bare(index.fields)[0]
    if first.endswith(_WILDCARD):
        return any(name.startswith(first.removesuffix(_WILDCARD)) for name in search.starts)
    if index.search and not any(key.arrays for key in search.need.equal + search.need.among):
        return False
    return first in search.starts and {*search.starts, *search.sort} >= set(index.filtered_by)


def _serves(index: SourceIndex, search: _Search) -> bool:
    if not _helps(index, search):
        return False
    fields = _bare(index.fields)
    matched = list(takewhile(search.equal.__contains__, fields))
    if fields[0].endswith(_WILDCARD) or (index.rule == "unique" and matched == fields):
        return True
    settled, rest = {*matched, *index.filtered_by}, fields[len(matched) :]
    sort, ranges = ([n for n in part if n not in settled] for part in (search.sort, search.ranges))
    follows = rest[: len(sort)] == sort if sort else not ranges or bool(set(rest[:1]) & set(ranges))
    return settled >= search.equal and follows


def _missing(stored: _Stored, searches: list[_Search]) -> Iterator[MissingIndex]:
    layout, indexes = stored.layout, tuple(map(stored.as_searched, stored.indexes or ()))
    if not stored.is_table:
        indexes = (*indexes, SourceIndex(fields=("_id",), rule="unique"))
    lacking = [one for one in searches if not any(_serves(index, one) for index in indexes)]
    if not lacking:
        return
    wanted = layout.target.finish(stored.collection, [s.need for s in lacking], layout.documents)
    for index in wanted.indexes:
        fields = _spelt(stored, index)
        served = [
            one
            for one in lacking
            if one.need.operation in index.operations and one.starts & set(_bare(fields[:1]))
        ]
        if served and all(one.fields != fields or one.filtered_by for one in indexes):
            yield _described(stored, index, served, indexes)


def _spelt(stored: _Stored, index: Index) -> tuple[str, ...]:
    names = (
        f"-{name}" if key.descending else name for key in index.keys for name in stored.fields(key)
    )
    return tuple(dict.fromkeys(names))


def _described(
    stored: _Stored, index: Index, served: list[_Search], indexes: Sequence[SourceIndex]
) -> MissingIndex:
    # An index that only gives the order is read through until enough has passed the filter.
    filters = (one._replace(sort=()) if one.equal or one.ranges else one for one in served)
    helping = [next((one for one in indexes if _helps(one, search)), None) for search in filters]
    rate = sum(s.need.per_second for s, help in zip(served, helping, strict=True) if help is None)
    count, fields = stored.collection.count, _spelt(stored, index)
    if None in helping:
        every = counted(count, "row" if stored.is_table else "document")
        reason = f"Without it, {every} may be read through {describe_rate(rate)}."
    else:
        nearest = dict.fromkeys(_in_brackets(one.fields) for one in helping if one)
        reason = f"Today only {listed(nearest)} helps, which leaves filtering or sorting to do."
    first, more = index.operations[:_MOST_NAMED], len(index.operations[_MOST_NAMED:])
    users = [*map(quoted, first), f"{more} more"] if more else map(quoted, first)
    reason = f"For {listed(users)}. {reason}"
    if holders := [quoted(name) for name in _bare(fields) if name in stored.open_paths]:
        reason += f" If the query names a key inside {listed(holders)}, index that key."
    store, size = stored.collection.stores[0], stored.collection.size / (count or 1)
    scan = Step(
        "find", store, stored.collection.roots[0].entity, count, size, requests=0, scan=True
    )
    saving = rate * stored.layout.target.price(scan, stored.layout.documents)
    tests = (one._replace(path=stored.fields(IndexKey(one.path))[:1]) for one in index.where)
    where = " and ".join(map(str, tests))
    return MissingIndex(stored.name, fields, where, index.operations, rate * count, saving, reason)


def _unused(stored: _Stored, searches: list[_Search], is_searched: bool) -> Iterator[UnusedIndex]:
    """One that enforces a rule is needed whatever reads it."""
    graph = stored.layout.graph
    # A text search may have been a pattern, which goes through a plain index.
    texts = (one for name in stored.collection.entities for _, one in searches_of(graph, name))
    starts = {name for one in texts for name in stored.fields(IndexKey(one.path))}
    starts = starts.union(*(one.starts for one in searches))
    for index in stored.indexes or ():
        first = _bare(stored.as_searched(index).fields)[0]
        is_used = first in starts or any(_helps(index, one) for one in searches)
        if not (index.rule or is_used or (index.search and is_searched)):
            yield UnusedIndex(stored.name, index.name, index.fields, *_verdict(stored, index))


def _verdict(stored: _Stored, index: SourceIndex) -> tuple[bool, str]:
    design, graph = stored.layout.design, stored.layout.graph
    if not _is_captured(design):
        return True, "The workload is not from real traffic, so what it leaves out may use it."
    first = stored.collection.stores[0]
    inside = stored.collection.entities if isinstance(first, str) else (first.source, first.other)
    if any(graph.entities[name].partly_captured for name in inside):
        return True, f"Some calls on {quoted(stored.name)} were not covered, and may use it."
    for slot in stored.collection.roots[0].slots if stored.is_table else ():
        is_first = stored.fields(IndexKey((slot.name,)))[:1] == index.fields[:1]
        if is_first and slot.hop and slot.role is Role.REFERENCE:
            parent = indefinite(slot.hop.other)
            return True, f"No captured call uses it, but the database would, to delete {parent}."
    return False, "No captured call uses it. Before you drop it, think of jobs that seldom run."


def _is_captured(design: Design) -> bool:
    return any(one.measured_per_second is not None for one in design.operations)
