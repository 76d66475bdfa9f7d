"""Turns the tests that one document can answer into a view's guards and the start of its key."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import count
from typing import Any, NamedTuple

from inflection import singularize

from designer.design.fields import UNTYPED
from designer.exports.identifiers import identifier
from designer.exports.literals import json_scalar, string
from designer.layout.documents import Documents
from designer.layout.selectivity import VALUES_IN_LIST
from designer.layout.slots import Role
from designer.queries.signatures import Test
from designer.targets.couchdb.planning.places import Position, Spot, id_coding, is_named_by_key
from designer.targets.couchdb.plans import Bounds, Given, Ids
from designer.targets.couchdb.views import Coding, Guard, KeyPart

_CODERS = {"exact": "exactKey", "text": "textKey", "number": "numberKey"}


def coded(value: str, coding: Coding) -> str:
    return f"{_CODERS[coding]}({value})" if coding in _CODERS else value


class Equal(NamedTuple):
    """`times`: how many values are sought. `ids`: the earlier answer that they come from."""

    part: KeyPart
    given: Given
    times: float
    ids: Ids | None


class Ranged(NamedTuple):
    part: KeyPart
    bounds: Bounds
    parameters: tuple[str, ...]


# What a view can do about one condition; None for nothing.
Clause = Guard | Equal | Ranged | None


def is_by_id(tests: Sequence[Test]) -> bool:
    return (
        len(tests) == 1 and not tests[0].path and not tests[0].hop and tests[0].op in ("eq", "in")
    )


class Matcher:
    """`variables`: the parameters that stand for the `_id`s in an earlier answer."""

    def __init__(self, documents: Documents, variables: Mapping[str, Ids]) -> None:
        self._documents, self._graph, self._variables = documents, documents.graph, variables
        self._visits = count(1)

    def option(self, position: Position, test: Test) -> Iterator[Clause]:
        """One of an `any`, which need not be about the same element as the tests beside it."""
        return self.clauses(position, test, next(self._visits))

    def clauses(self, position: Position, test: Test, visit: int = 0) -> Iterator[Clause]:
        if test.op == "any":
            yield None
        elif test.hop is not None:
            yield from self._across(position, test)
        elif test.path:
            yield self._clause(position, position.value(self._graph, test.path, visit), test)
        else:
            yield self._on_identity(position, test)

    def _across(self, position: Position, test: Test) -> Iterator[Clause]:
        hop, visit = test.hop, next(self._visits)
        assert hop is not None
        if slot := position.node.across(hop, Role.EMBEDDED):
            other = position.inside(slot, visit)
            if all(inner.is_negative or inner.nested for inner in test.nested):
                yield Guard(other.trail, "exists")
        elif position.outer and self._documents.holding(hop).kind == "inside":
            other = position.outer
        else:
            # While the search has yet to decide the relationship, nothing stores it.
            spot = position.id_across(hop, visit)
            yield spot and self._on_id(position, spot, test.nested[0])
            return
        for inner in test.nested:
            yield from self.clauses(other, inner, visit)

    def _on_identity(self, position: Position, test: Test) -> Clause:
        key = self._graph.identity(test.entity)
        is_exact = test.op in ("eq", "in", "ne")
        if (is_exact and position.id) or not key:
            return position.id and self._on_id(position, position.id, test)
        spot = position.value(self._graph, (key[0].name,)) if len(key) == 1 else None
        is_given_as_id = (
            is_exact and test.parameters and not is_named_by_key(self._graph, test.entity)
        )
        return None if is_given_as_id else self._clause(position, spot, test)

    def _on_id(self, position: Position, spot: Spot, test: Test) -> Clause:
        if test.fixed:
            return _guard(position, spot, test, self._fixed_ids(test), "plain")
        if test.op in ("eq", "in"):
            return self._equal(
                spot, test, self.given_ids(test), id_coding(self._graph, test.entity)
            )
        return self._clause(position, spot, test)

    def _fixed_ids(self, test: Test) -> tuple[str, ...]:
        catalog = self._documents.catalog
        prefix = catalog.id_prefix(test.entity)
        return _each(test, lambda value: string(prefix + catalog.target.id_text(value)))

    def given_ids(self, test: Test) -> Given:
        """The `_id`s that a test of an id names."""
        if test.fixed:
            ids = ", ".join(self._fixed_ids(test))
            return Given(ids) if test.op == "eq" else Given("eachId", f"[{ids}]", "eachId")
        given = _given(test)
        if test.parameters[0] in self._variables or not is_named_by_key(self._graph, test.entity):
            return given
        label = string(self._documents.catalog.names.labels[test.entity])
        return given._replace(value=f"idOf({label}, {given.value})")

    def _clause(self, position: Position, spot: Spot | None, test: Test) -> Clause:
        if spot is None:
            return None
        if test.op == "exists":
            # An array exists even if it is empty.
            trail = (*spot.trail[:-1], spot.trail[-1]._replace(many=False, visit=0))
            return _guard(position, spot._replace(trail=trail), test, (), "plain")
        coding = spot.equal if test.op in ("eq", "in", "ne") else spot.ordered
        if coding is None or (test.op == "prefix" and coding != "text"):
            return None
        if test.fixed:
            # The map function compares it, and JavaScript's own test is exact.
            coding = "plain" if coding == "exact" else coding
            operands = _each(test, lambda value: coded(self._literal(value, spot, coding), coding))
            return _guard(position, spot, test, operands, coding)
        if test.op in ("eq", "in"):
            return self._equal(spot, test, _given(test), coding)
        if test.op == "ne":
            return None
        low, high = (coded(test.parameters[end], coding) for end in (0, -1))
        bounds = Bounds(low, f'{high} + "g"' if test.op == "prefix" else f"{high} ?? {{}}")
        return Ranged(KeyPart(spot.trail, coding, spot.is_optional), bounds, test.parameters)

    def _equal(self, spot: Spot, test: Test, given: Given, coding: Coding) -> Equal:
        ids = self._variables.get(test.parameters[0])
        if given.among and coding == "number":
            given = given._replace(among=f"{given.among}.map({_CODERS[coding]})")
        else:
            given = given._replace(value=coded(given.value, coding))
        if given.among and ids is None:
            # A value that the caller lists twice, even as 1.5 and 1.50, must not count twice.
            given = given._replace(among=f"[...new Set({given.among})]")
        return Equal(KeyPart(spot.trail, coding, spot.is_optional), given, self.times(test), ids)

    def times(self, test: Test) -> float:
        """How many values a test of equality names."""
        if test.fixed:
            return len(test.fixed[0]) if test.op == "in" else 1
        ids = self._variables.get(test.parameters[0])
        return ids.number if ids else VALUES_IN_LIST if test.op == "in" else 1

    def _literal(self, value: Any, spot: Spot, coding: Coding) -> str:
        stored = self._documents.catalog.target.stored_scalar(value, spot.field or UNTYPED)
        return json_scalar(str(stored) if coding == "number" else stored)


@lru_cache(maxsize=1000)
def _each_of(name: str) -> str:
    """Parameters are in snake case, so this is none of them."""
    return identifier(f"each {singularize(name)}", "camelCase")


def _given(test: Test) -> Given:
    name = test.parameters[0]
    return Given(_each_of(name), name, _each_of(name)) if test.op == "in" else Given(name)


def _each(test: Test, spell: Callable[[Any], str]) -> tuple[str, ...]:
    """The design's values as JavaScript. An open end of a range is empty."""
    values = test.fixed[0] if test.op == "in" else test.fixed
    return tuple("" if value is None else spell(value) for value in values)


def _guard(
    position: Position, spot: Spot, test: Test, operands: tuple[str, ...], coding: Coding
) -> Guard:
    op = "eq" if test.op == "ne" else test.op
    return Guard(
        spot.trail, op, operands, coding, len(position.trail) if test.is_negative else None
    )
