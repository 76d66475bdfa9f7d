"""Makes every key, unique field and unique group of an entity differ from row to row.

Mostly one field of a group has values enough for every row. Otherwise the members count up like
the digits of a number, within each parent if the group names a relationship.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from math import inf, prod
from typing import Any, NamedTuple

from designer.design.graph import Graph, Hop
from designer.errors import DesignError
from designer.samples.containers import ABSENT
from designer.samples.domain import Series
from designer.samples.tables import FieldKey, Table
from designer.text import counted, listed, quoted

Maker = Callable[[int], Any]


class Window(NamedTuple):
    """Across `hop`, one parent has at most `values` children, times the count of `dealt`."""

    hop: Hop
    values: int
    dealt: str | None


@dataclass
class Rules:
    """What uniqueness asks of counts and links. `most` rows can exist, because of `limited_by`."""

    most: float = inf
    limited_by: tuple[str, ...] = ()
    windows: list[Window] = field(default_factory=list)
    dealt: set[str] = field(default_factory=set)
    # Relationships in a group: a unique key would take two missing parents for the same.
    named: set[str] = field(default_factory=set)


def groups(graph: Graph, entity: str) -> Iterator[tuple[str, ...]]:
    """The names that must be unique together, beside the fields that are so on their own."""
    if identity := graph.identity(entity):
        yield tuple(key.name for key in identity)
    yield from graph.entities[entity].unique
    names = {field.name: field.name for field in graph.fields(entity)}
    if "_id" in names:
        yield ("_id",)
    for hop in graph.owners[entity]:
        if not hop.many and (stored := hop.relationship.parents.field):
            names[stored] = hop.name
    for overrides in graph.design.overrides.values():
        for index in overrides[entity].indexes if entity in overrides else ():
            paths = (path.removeprefix("-").partition(".")[0] for path in index.fields)
            if index.unique and (known := tuple(names[path] for path in paths if path in names)):
                yield known


def guarded(table: Table, name: str, capacity: float, nth: Maker) -> Maker:
    if capacity > table.count + 10**6:
        return nth

    def checked(row: int) -> Any:
        if row >= capacity:
            problem = f"it must be unique, and its {counted(capacity, 'value')} are all in use."
            raise DesignError(problem, f"{table.place}, field {quoted(name)}", "unique")
        return nth(row)

    return checked


def keep_fields_unique(table: Table, rules: Rules) -> dict[str, float]:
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


def keep_unique(graph: Graph, entity: str, table: Table) -> Rules:
    """Sets the table's makers, for its present count."""
    planner = _Planner(graph, entity, table)
    every = (tuple(dict.fromkeys(group)) for group in groups(graph, entity))
    for group in sorted(dict.fromkeys(every), key=len):
        planner.add(group)
    return planner.rules


class _Planner:
    def __init__(self, graph: Graph, entity: str, table: Table) -> None:
        self.table, self.rules = table, Rules()
        table.makers.clear()
        self.settled = [{name} for name in keep_fields_unique(table, self.rules)]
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
            # A number that counts up looks odd in a line's position; a code or a date does not.
            name = min(roomy, key=lambda name: table.fields[name, None].type in ("int", "long"))
            table.makers[name, None] = guarded(table, name, *free[name])
            self.settled.append({name})
        elif hops:
            self._within_parents(names, free, hops)
        else:
            self._limit(group, self._count_up(names, free))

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
            rules.windows.append(Window(lead, 1, None))
            return
        self.leads.add(lead.name)
        values = self._count_up(names, free)
        others = [h for h in hops[1:] if h.name not in self.leads and h.other != h.source]
        if others and values == 1:
            rules.dealt.add(others[0].name)
            rules.windows.append(Window(lead, 1, others[0].other))
        else:
            rules.windows.append(Window(lead, values, None))


def check_room(table: Table, rules: Rules, stated: float | None) -> None:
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


def keep_apart(tables: list[tuple[Table, list[FieldKey]]]) -> None:
    """Entities that share a collection skip the values of these id fields that another has."""
    kinds = {(t.fields[keys[0]].type, t.fields[keys[0]].max, len(keys)) for t, keys in tables}
    counting = kinds <= {("int", None, 1), ("long", None, 1)}
    if counting and not any(table.fields[keys[0]].enum for table, keys in tables):
        for turn, (table, [key]) in enumerate(tables):
            table.makers[key] = _in_turn(table.makers[key], turn, len(tables))
        return
    taken: set[str] = set()
    total = sum(table.count for table, _ in tables)
    for table, keys in tables:
        _skip_taken(table, keys, taken, total)


def _in_turn(maker: Maker, turn: int, turns: int) -> Maker:
    offset = (turn + 1 - maker(0)) % turns
    return lambda row: maker(row * turns + offset)


def _skip_taken(table: Table, keys: list[FieldKey], taken: set[str], total: int) -> None:
    makers = {key: table.makers[key] for key in keys if key in table.makers}
    if len(keys) == 1:
        capacity, nth = table.series(keys[0], total, whole=True)
        makers[keys[0]] = guarded(table, keys[0][0], capacity, nth)
    indexes: list[int] = []

    def index_of(row: int) -> int:
        while len(indexes) <= row:
            start = indexes[-1] + 1 if indexes else 0
            for index in range(start, start + len(taken) + 1):
                if (text := "|".join(str(maker(index)) for maker in makers.values())) not in taken:
                    break
            else:
                problem = "it has too few values to differ from the other ids in its collection."
                raise DesignError(problem, f"{table.place}, field {quoted(keys[0][0])}", "unique")
            taken.add(text)
            indexes.append(index)
        return indexes[row]

    def moved(maker: Maker) -> Maker:
        return lambda row: maker(index_of(row))

    if makers and table.count:
        index_of(table.count - 1)
        table.makers |= {key: moved(maker) for key, maker in makers.items()}
