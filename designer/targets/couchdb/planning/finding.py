"""Plans the requests that find records: by their conditions, or across a relationship."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from math import inf, prod
from typing import NamedTuple

from designer import limits
from designer.design.graph import Hop
from designer.design.operations import BY_ID, Condition
from designer.exports.identifiers import identifier
from designer.layout.documents import Documents, Store
from designer.layout.names import unused
from designer.layout.planning.upkeep import is_repeated
from designer.layout.routes import Route, route
from designer.layout.selectivity import finds_one, matches, share
from designer.layout.slots import Role
from designer.queries.signatures import SortKey, Test
from designer.targets.couchdb.planning.matching import Clause, Equal, Matcher, Ranged, is_by_id
from designer.targets.couchdb.planning.places import Position, Spot, position_of
from designer.targets.couchdb.plans import Fetch, Ids, Query, Records
from designer.targets.couchdb.views import Guard, KeyPart, Turn, is_multiple


class Wanted(NamedTuple):
    """Records of an entity, or pairs, by tests that their own documents can answer.

    `shares`: how many of all pass each test. `each`: the answer is for each of these in turn.
    """

    subject: Store
    tests: tuple[Test, ...]
    shares: tuple[float, ...]
    number: float
    is_single: bool = False
    each: Records | None = None

    @property
    def entity(self) -> str:
        return self.subject if isinstance(self.subject, str) else ""

    def merges(self, equal: Equal) -> bool:
        """Whether one answer is made of the rows under several values of that part of the key."""
        ids = equal.ids
        return bool(equal.given.among) and not (ids and ids.records is self.each and not ids.hop)


class Order(NamedTuple):
    """`after`: the parameter that says where a later page starts."""

    sort: tuple[SortKey, ...] = ()
    limit: int | None = None
    after: str = ""


ANY_ORDER = Order()


@dataclass
class Narrowing:
    """Of the tests, one view leaves those at `left` to the caller, and ignores those at `idle`."""

    guards: list[Guard] = field(default_factory=list)
    equal: list[Equal] = field(default_factory=list)
    ranged: Ranged | None = None
    left: set[int] = field(default_factory=set)
    idle: set[int] = field(default_factory=set)

    @property
    def times(self) -> float:
        return prod(one.times for one in self.equal)


class Finder:
    """Makes `Records`, whose requests count only once a plan uses them."""

    def __init__(self, documents: Documents, parameters: Sequence[str]) -> None:
        self.documents, self.graph = documents, documents.graph
        self._taken = set(parameters)
        self._variables: dict[str, Ids] = {}
        self._ids: dict[tuple[Records, Hop | None], Ids] = {}
        self._across: dict[tuple[Records, Hop, bool], Records] = {}

    def matcher(self) -> Matcher:
        return Matcher(self.documents, self._variables)

    # From conditions to tests of one document

    def wanted(self, entity: str, tests: Sequence[Test], conditions: Sequence[Condition]) -> Wanted:
        graph = self.graph
        return Wanted(
            entity,
            self._resolved(tests, conditions),
            tuple(share(graph, entity, [condition]) for condition in conditions),
            matches(graph, entity, conditions),
            finds_one(graph, entity, conditions),
        )

    def _resolved(self, tests: Sequence[Test], conditions: Sequence[Condition]) -> tuple[Test, ...]:
        """A test that needs other documents becomes a test of the ids that those give."""
        return tuple(map(self._local, tests, conditions))

    def _local(self, test: Test, condition: Condition) -> Test:
        if test.op == "any":
            return test._replace(nested=self._resolved(test.nested, condition.any))
        if (hop := test.hop) is None:
            return test
        kind, inner = self.documents.holding(hop).kind, condition.where or BY_ID
        if kind == "embed" or (kind == "inside" and not hop.many):
            return test._replace(nested=self._resolved(test.nested, inner))
        if kind in ("ids", "bucketed") and is_by_id(test.nested):
            return test
        back, others = self.graph.back(hop), self.wanted(hop.other, test.nested, inner)
        if self.documents.is_linked(hop) and is_by_id(test.nested):
            number = others.number * self.graph.average(back)
            pairs = self._by(self._pair_store(hop), test._replace(entity=""), number)
            return self._among(self.find(pairs), back)
        return self.linked_to(self.find(others), back).tests[0]

    def _by(self, subject: Store, test: Test, number: float, each: Records | None = None) -> Wanted:
        total = max(self._count(subject), 1)
        return Wanted(subject, (test,), (min(1, number / total),), number, each=each)

    def _count(self, subject: Store) -> float:
        return (
            self.graph.pairs(subject.name)
            if isinstance(subject, Hop)
            else self.graph.count(subject)
        )

    def _pair_store(self, hop: Hop) -> Hop:
        return self.graph.hop(hop.name, "children")

    def _among(self, records: Records, hop: Hop | None) -> Test:
        """That an id is one of these records', or of those that they have across the hop."""
        entity = hop.other if hop else records.entity
        if (ids := self._ids.get((records, hop))) is None:
            number = records.number
            if hop and records.entity:
                number *= self.graph.average(hop)
                records.fetched.needs_documents |= self.documents.home(records.entity) is hop
            ids = Ids("", records, hop, number)
            ids = ids._replace(name=self._name(entity, "id" if ids.is_single else "ids"))
            self._ids[records, hop] = self._variables[ids.name] = ids
        return Test(entity, (), "eq" if ids.is_single else "in", (ids.name,))

    def _name(self, entity: str, ending: str) -> str:
        name = _variable_name(entity, ending)
        return unused(f"found_{name}" if name in self._taken else name, self._taken)

    # Across a relationship

    def naming(self, records: Records, hop: Hop, subject: Store) -> Wanted:
        """The records across the hop, or the pairs, that hold the id of one of these."""
        entity = subject if isinstance(subject, str) else ""
        test = Test(entity, hop=self.graph.back(hop), nested=(self._among(records, None),))
        wanted = self._by(subject, test, records.number * self.graph.average(hop), records)
        return wanted._replace(is_single=records.is_single and not hop.many)

    def wanted_pairs(self, records: Records, hop: Hop) -> Wanted:
        return self.naming(records, hop, self._pair_store(hop))

    def pairs(self, records: Records, hop: Hop) -> Records:
        if (records, hop, True) not in self._across:
            self._across[records, hop, True] = self.find(self.wanted_pairs(records, hop))
        return self._across[records, hop, True]

    def linked_to(self, records: Records, hop: Hop, *, is_limited: bool = False) -> Wanted:
        """Where both sides hold ids, only a view can stop at a limit."""
        documents = self.documents
        holds = documents.holding(hop).kind in ("ids", "bucketed", "embed")
        if is_limited and documents.holding(self.graph.back(hop)).kind == "ids":
            holds = False
        if holds or records.is_new:
            test = self._among(records, hop)
        elif documents.is_linked(hop):
            test = self._among(self.pairs(records, hop), hop)
        elif documents.holding(hop).kind == "inside" and not hop.many:
            test = self._among(self.held(records, hop), None)
        else:
            return self.naming(records, hop, hop.other)
        wanted = self._by(hop.other, test, records.number * self.graph.average(hop), records)
        return wanted._replace(is_single=records.is_single and not hop.many)

    def every_copy(self, records: Records) -> Records:
        """The same records in all the parents that embed them."""
        if not (records.holder and is_repeated(self.documents, records.entity)):
            return records
        return self.find(self._by(records.entity, self._among(records, None), records.number))

    def held(self, records: Records, hop: Hop, order: Order = ANY_ORDER) -> Records:
        """What their own documents show of the records across the hop."""
        kind = self.documents.holding(hop).kind
        records.fetched.needs_documents |= kind == "inside"
        return Records(
            hop.other,
            records.store,
            records.number * min(self.graph.average(hop), order.limit or inf),
            records.is_single and not hop.many,
            holder=records,
            hop=hop,
            sort=order.sort,
            limit=order.limit,
            is_partial=kind not in ("embed", "inside"),
        )

    def across(self, records: Records, hop: Hop, order: Order = ANY_ORDER) -> Records:
        """The whole records across the hop."""
        if order == ANY_ORDER and (records, hop, False) in self._across:
            return self._across[records, hop, False]
        if route(self.documents, hop) in (Route.INSIDE, Route.OWNER) and not records.is_new:
            found = self.held(records, hop, order)
        else:
            found = self.find(self.linked_to(records, hop, is_limited=bool(order.limit)), order)
            found.hop = hop
        if order == ANY_ORDER:
            self._across[records, hop, False] = found
        return found

    # From tests to requests

    def find(self, wanted: Wanted, order: Order = ANY_ORDER) -> Records:
        if wanted.is_single and not order.after:
            order = ANY_ORDER
        records = self._in_owner(wanted) or self._asked(wanted, order)
        records.sort, records.limit = order.sort, order.limit
        each = wanted.each.number if wanted.each else 1
        records.number = min(wanted.number, each * order.limit if order.limit else inf)
        records.inputs = self.inputs(wanted.tests)
        home = self.documents.home(wanted.entity) if wanted.entity else None
        if home and any(test.hop is home for test in _every(records.checks)):
            records.fetched.needs_documents = True
        return records

    def inputs(self, tests: Sequence[Test]) -> list[Ids]:
        names = dict.fromkeys(name for test in _every(tests) for name in test.parameters)
        return [self._variables[name] for name in names if name in self._variables]

    def blank(self, wanted: Wanted) -> Records:
        subject = wanted.subject
        store = self.documents.store(subject) if isinstance(subject, str) else subject
        return Records(wanted.entity, store, wanted.number, wanted.is_single)

    def _in_owner(self, wanted: Wanted) -> Records | None:
        """The embedded children of parents that are named by id need no view."""
        for test in wanted.tests:
            hop = test.hop
            if hop is None or hop.many or not wanted.entity or not is_by_id(test.nested):
                continue
            if self.documents.holding(hop).kind == "inside":
                [named], down = test.nested, self.graph.back(hop)
                owners = self._by(hop.other, named, self.matcher().times(named))
                found = self.held(self.find(owners._replace(is_single=named.op == "eq")), down)
                found.checks = tuple(other for other in wanted.tests if other is not test)
                found.is_single = wanted.is_single
                return found
        return None

    def _asked(self, wanted: Wanted, order: Order) -> Records:
        records, position = self.blank(wanted), position_of(self.documents, wanted.subject)
        named = next((test for test in wanted.tests if is_by_id([test])), None)
        if named and not position.trail:
            records.requests = [Fetch(self.matcher().given_ids(named), self.matcher().times(named))]
            records.checks = tuple(test for test in wanted.tests if test is not named)
            return records
        sort = self._sort_key(position, wanted.entity, order.sort)
        branches = self.narrowings(position, wanted, sort[0] if sort else None)
        left = set().union(*(one.left for one in branches))
        records.checks = tuple(test for at, test in enumerate(wanted.tests) if at in left)
        is_sorted = sort is not None and all(_keeps_order(one, sort) for one in branches)
        is_distinct = not any(self.repeats(position, wanted, one.ranged) for one in branches)
        is_exact = is_sorted and is_distinct and not left
        for one in branches:
            rows = self._examined(wanted, one) / len(branches)
            query = _query(position, one, (sort or ()) if is_sorted else (), order, rows)
            if is_exact and order.limit:
                # One more tells whether there is another page, and where it starts.
                query.limit, query.after = order.limit + bool(order.after), order.after
                query.rows = min(rows, query.limit * one.times)
            records.requests.append(query)
        is_merged = len(branches) > 1 or any(map(wanted.merges, branches[0].equal))
        records.in_order = is_exact and not is_merged
        return records

    def repeats(self, position: Position, wanted: Wanted, keyed: Equal | Ranged | None) -> bool:
        """Whether one record can come in several rows, as that part of the key varies."""
        is_in_many = keyed is not None and is_multiple(keyed.part.trail, position.trail)
        return is_in_many or bool(wanted.entity and is_repeated(self.documents, wanted.entity))

    def _examined(self, wanted: Wanted, narrowing: Narrowing) -> float:
        passing = prod(wanted.shares[at] for at in narrowing.idle)
        total = self._count(wanted.subject)
        return max(wanted.number, min(total, wanted.number / passing if passing else total))

    def narrowings(
        self, position: Position, wanted: Wanted, sorted_by: KeyPart | None
    ) -> list[Narrowing]:
        """One for each option of an `any`, if views can find them all; else a single one."""
        matcher, tests = self.matcher(), wanted.tests
        clauses = [list(matcher.clauses(position, test)) for test in tests]
        for at, choice in enumerate(tests):
            options = choice.nested if choice.op == "any" else ()
            branches = [
                _narrowing(tests, [*clauses[:at], own, *clauses[at + 1 :]], sorted_by)
                for own in (list(matcher.option(position, option)) for option in options)
            ]
            if branches and not any(at in one.idle for one in branches):
                return branches
        return [_narrowing(tests, clauses, sorted_by)]

    def _sort_key(
        self, position: Position, entity: str, sort: Sequence[SortKey]
    ) -> tuple[KeyPart, ...] | None:
        """None if no key has that order. The view is read in the direction of the first."""
        parts = []
        for key in sort:
            for spot in self._sorted_spots(position, entity, key):
                if not (spot and spot.ordered) or is_multiple(spot.trail, position.trail):
                    return None
                backwards = key.descending != sort[0].descending
                parts.append(KeyPart(spot.trail, spot.ordered, backwards=backwards))
        return tuple(parts)

    def _sorted_spots(self, position: Position, entity: str, key: SortKey) -> list[Spot | None]:
        node, graph = position.node, self.graph
        if key.hop is not None:
            if slot := node.across(key.hop, Role.COUNT):
                return [Spot(position.to(slot))]
            slot = node.across(key.hop, Role.EMBEDDED, Role.REFERENCE)
            if slot is None or not slot.many:
                return [None]
            return [Spot((*position.trail, Turn(slot.name)), ordered="length")]
        if key.of_link:
            return [None]
        paths = [key.path] if key.path else [(one.name,) for one in graph.identity(entity)]
        return [position.value(graph, path) for path in paths] or [position.id]


@lru_cache(maxsize=2 * limits.ENTITIES)
def _variable_name(entity: str, ending: str) -> str:
    return identifier(f"{entity} {ending}", "snake_case")


def _every(tests: Sequence[Test]) -> Iterator[Test]:
    for test in tests:
        yield test
        yield from _every(test.nested)


def _narrowing(
    tests: Sequence[Test], clauses: Sequence[Sequence[Clause]], sorted_by: KeyPart | None
) -> Narrowing:
    """A key has room for one range: the one that the answer is sorted by, if there is one."""
    ranges = [one for own in clauses for one in own if isinstance(one, Ranged)]
    first = sorted_by and sorted_by.trail
    found = Narrowing(ranged=min(ranges, key=lambda one: one.part.trail != first, default=None))
    for at, own in enumerate(clauses):
        found.guards += [one for one in own if isinstance(one, Guard)]
        found.equal += [one for one in own if isinstance(one, Equal)]
        used = [one is found.ranged if isinstance(one, Ranged) else one is not None for one in own]
        if not all(used):
            # Tests of one field go together, since one element of an array must pass them all.
            start = tests[at].path[:1]
            found.left |= {at, *(n for n, test in enumerate(tests) if start == test.path[:1] != ())}
        if not any(used):
            found.idle.add(at)
    return found


def _keeps_order(narrowing: Narrowing, sort: tuple[KeyPart, ...]) -> bool:
    ranged = narrowing.ranged
    return not (ranged and sort) or ranged.part[:2] == sort[0][:2]


def _query(
    position: Position, narrowing: Narrowing, sort: tuple[KeyPart, ...], order: Order, rows: float
) -> Query:
    ranged, descending = narrowing.ranged, bool(sort) and order.sort[0].descending
    rest = (ranged.part, *sort[1:]) if ranged else sort
    if ranged and descending and len(rest) == 1:
        # A view cannot leave out the key that it starts at, so no key may be as short as that.
        rest += (KeyPart((Turn("_id"),)),)
    view = position.view((*(one.part for one in narrowing.equal), *rest), tuple(narrowing.guards))
    given = tuple(one.given for one in narrowing.equal)
    return Query(view, given, rows, narrowing.times, ranged and ranged.bounds, descending)
