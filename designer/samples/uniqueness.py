"""Makes every key, unique field and unique group of an entity differ from row to row.

Mostly one field of a group has values enough for every row. Otherwise the members count up like
the digits of a number, within each parent if the group names a relationship.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain
from math import inf, prod
from random import Random
from typing import Any, NamedTuple

from designer.design.graph import Graph, Hop
from designer.errors import DesignError
from designer.records.data import ABSENT, keyed_fields
from designer.samples.domain import Series
from designer.samples.tables import SampleTable
from designer.text import counted, listed, quoted

Maker = Callable[[int], Any]


class ChildLimit(NamedTuple):
    """Across `hop`, one parent has at most `values` children, times the count of `dealt`."""

    hop: Hop
    values: int
    dealt: str | None


@dataclass
class UniquenessRules:
    """What uniqueness asks of counts and links. `most` rows can exist, because of `limited_by`."""

    most: float = inf
    limited_by: tuple[str, ...] = ()
    windows: list[ChildLimit] = field(default_factory=list)
    dealt: set[str] = field(default_factory=set)
    # Relationships in a group: a unique key would take two missing parents for the same.
    named: set[str] = field(default_factory=set)
    # Whole numbers that start again in each parent, such as a line's, with the relationship.
    numbered: dict[str, str] = field(default_factory=dict)


def groups(graph: Graph, entity: str) -> Iterator[tuple[str, ...]]:
    """The names that must be unique together, beside the fields that are so on their own."""
    if identity := graph.identity(entity):
        yield tuple(key.name for key in identity)
    yield from graph.entities[entity].unique
    if ("_id", None) in keyed_fields(graph.entities[entity]):
        yield ("_id",)
    for overrides in graph.design.overrides.values():
        for index in overrides[entity].indexes if entity in overrides else ():
            if index.unique and (known := _declared_names(graph, entity, index.fields)):
                yield known


def _declared_names(graph: Graph, entity: str, stored_paths: tuple[str, ...]) -> tuple[str, ...]:
    """The fields and relationships that these paths start at."""
    names = {field.name: field.name for field in graph.fields(entity)}
    for hop in graph.owners[entity]:
        if not hop.many and (stored := hop.relationship.parents.field):
            names[stored] = hop.name
    starts = (path.removeprefix("-").partition(".")[0] for path in stored_paths)
    return tuple(names[start] for start in starts if start in names)


def guarded(table: SampleTable, name: str, capacity: float, nth: Maker) -> Maker:
    if capacity > table.count + 10**6:
        return nth

    def checked(row: int) -> Any:
        if row >= capacity:
            problem = f"it must be unique, and its {counted(capacity, 'value')} are all in use."
            raise DesignError(problem, f"{table.place}, field {quoted(name)}", "unique")
        return nth(row)

    return checked


def keep_fields_unique(table: SampleTable, rules: UniquenessRules) -> dict[str, float]:
    """Sets makers for the fields that are unique or hold something that is; their capacities."""
    capacities = {}
    for key, declared in table.fields.items():
        may_be_keyed = declared.unique or declared.fields or declared.shape
        if may_be_keyed and table.member(key).is_keyed:
            series = table.series(key, table.count)
            table.makers[key] = guarded(table, key[0], *series)
            if series.capacity < rules.most:
                rules.most, rules.limited_by = series.capacity, (key[0],)
            if declared.unique and key[1] is None:
                capacities[key[0]] = series.capacity
    return capacities


def keep_unique(graph: Graph, entity: str, table: SampleTable) -> UniquenessRules:
    """Sets the table's makers, for its present count."""
    every = (tuple(dict.fromkeys(group)) for group in groups(graph, entity))
    ordered = sorted(dict.fromkeys(every), key=len)
    planner = _Planner(graph, entity, table, Counter(chain.from_iterable(ordered)))
    for group in ordered:
        planner.add(group)
    planner.untangle()
    return planner.rules


class _Planner:
    def __init__(self, graph: Graph, entity: str, table: SampleTable, uses: Counter[str]) -> None:
        self.table, self.rules, self.uses = table, UniquenessRules(), uses
        table.makers.clear()
        self.settled = [{name} for name in keep_fields_unique(table, self.rules)]
        # The groups of fields alone that count up, each with how many rows that tells apart.
        self.tight: dict[tuple[str, ...], int] = {}
        self.within_parents: set[str] = set()
        self.hops = {hop.name: hop for hop in graph.hops_from[entity] if not hop.many}
        self.hops |= {hop.name: hop for hop in graph.owners[entity] if not hop.many}
        # For each field in use as a digit: how far the digits below it count, and its own base.
        self.digits: dict[str, tuple[int, float]] = {}
        self.leads: set[str] = set()

    def add(self, group: tuple[str, ...]) -> None:
        table = self.table
        names = [name for name in group if (name, None) in table.fields]
        hops = [self.hops[name] for name in group if name not in names]
        self.rules.named |= {hop.name for hop in hops}
        one_each = any(hop.relationship.kind == "one-to-one" for hop in hops)
        if one_each or any(known <= set(group) for known in self.settled):
            return
        self.settled.append(set(group))
        free = {
            name: table.series((name, None), table.count, whole=True)
            for name in names
            if (name, None) not in table.makers
        }
        roomy = [name for name in free if free[name].capacity >= table.count + 1_000]
        if roomy:
            whole = [name for name in roomy if table.fields[name, None].type in ("int", "long")]
            name = next((name for name in roomy if name not in whole), roomy[0])
            table.makers[name, None] = guarded(table, name, *free[name])
            self.settled.append({name})
            if name in whole and self.uses[name] == 1 and len(hops) == 1:
                self.rules.numbered[name] = hops[0].name
        elif hops:
            self.within_parents.update(names)
            self._within_parents(names, free, hops)
        else:
            self.tight[group] = self._count_up(names, free)

    def untangle(self) -> None:
        """Groups that overlap may each need the other's digits; then rows are found by trial."""
        table, names = self.table, list(dict.fromkeys(chain.from_iterable(self.tight)))
        reach = min(self.tight.values(), default=inf)
        if len(self.tight) > 1 and reach < table.count and self.within_parents.isdisjoint(names):
            series = {name: table.series((name, None), table.count, whole=True) for name in names}
            rows = _by_trial(list(self.tight), series, table.count + 50, Random(table.salt))
            if len(rows) > reach:
                self.tight = dict.fromkeys(self.tight, len(rows))
                for name in names:
                    table.makers[name, None] = partial(_looked_up, rows, name)
        for group, reach in self.tight.items():
            self._limit(group, reach)

    def _count_up(self, names: list[str], free: dict[str, Series]) -> int:
        """How many consecutive rows differ in these fields."""
        reach, left = 1, list(names)
        while True:
            name = next((n for n in left if self.digits.get(n, (0, 0))[0] == reach), None)
            if name is None:
                name = next((n for n in left if n in free), None)
                if name is None:
                    return reach
                self.table.makers[name, None] = free[name].digit(reach)
                self.digits[name] = (reach, free[name].capacity)
            left.remove(name)
            reach *= int(min(self.digits[name][1], 2**62))

    def _limit(self, group: tuple[str, ...], reach: int) -> None:
        fields = self.table.fields
        loose = next((name for name in group if not fields[name, None].required), None)
        if loose is not None and (loose, None) in self.table.makers:
            maker = self.table.makers[loose, None]
            self.table.makers[loose, None] = lambda row: maker(row) if row < reach else ABSENT
        elif reach < self.rules.most:
            self.rules.most, self.rules.limited_by = reach, group

    def _within_parents(self, names: list[str], free: dict[str, Series], hops: list[Hop]) -> None:
        rules = self.rules
        # The tightest relationship leads: it is the likeliest to hold its children together.
        hops = sorted(
            hops, key=lambda h: (h.name in rules.dealt, h.relationship.most("children") or inf)
        )
        lead = hops[0]
        if lead.name in rules.dealt or (lead.other == lead.source and lead.least):
            rules.windows.append(ChildLimit(lead, 1, None))
            return
        self.leads.add(lead.name)
        values = self._count_up(names, free)
        others = [h for h in hops[1:] if h.name not in self.leads and h.other != h.source]
        if others and values == 1:
            rules.dealt.add(others[0].name)
            rules.windows.append(ChildLimit(lead, 1, others[0].other))
        else:
            rules.windows.append(ChildLimit(lead, values, None))


def _by_trial(
    groups: list[tuple[str, ...]], series: dict[str, Series], needed: int, random: Random
) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    taken: set[tuple[object, ...]] = set()
    misses = 0
    while len(rows) < needed and misses < 500:
        picks = {
            name: random.randrange(int(min(one.capacity, 2**31))) for name, one in series.items()
        }
        keys = {(group, *(picks[name] for name in group)) for group in groups}
        misses = 0 if taken.isdisjoint(keys) else misses + 1
        if not misses:
            taken |= keys
            rows.append({name: series[name].nth(pick) for name, pick in picks.items()})
    return rows


def _looked_up(rows: list[dict[str, Any]], name: str, row: int) -> Any:
    return rows[row % len(rows)][name]


def check_room(table: SampleTable, rules: UniquenessRules, stated: float | None) -> None:
    """Refuses a design that says more exist than its unique fields can tell apart."""
    if stated is None or stated <= rules.most:
        return
    keys = [key for key in table.fields if key[0] in rules.limited_by]
    if any(variant is not None for _, variant in keys):
        return
    room = prod(table.series(key, table.count, whole=True).capacity for key in keys)
    if stated > room:
        names = listed(map(quoted, rules.limited_by))
        problem = (
            f"it must be unique, but has only {counted(room, 'possible value')} for "
            f"{stated:,.0f} records. Allow more values, or state a lower count."
        )
        noun = "field" if len(keys) == 1 else "fields"
        raise DesignError(problem, f"{table.place}, {noun} {names}", "unique")
