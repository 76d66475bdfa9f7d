"""Gives a captured operation a short name that tells it from the others."""

from collections.abc import Container, Iterator
from itertools import count

from designer.design.graph import Graph
from designer.design.operations import SEARCHES, Condition, Include, Operation, alternatives
from designer.design.purposes import is_bookkeeping
from designer.design.sentences import (
    describe_group,
    describe_hop,
    describe_sort_key,
    describe_test,
    finds_one,
    told_apart,
)
from designer.design.values import as_path
from designer.limits import NAME_LENGTH
from designer.text import indefinite, listed, plural

_MOST_NAMED = 3
_VERBS = {"insert": "Add", "update": "Update", "upsert": "Save", "delete": "Delete"}


def name_for(graph: Graph, operation: Operation, taken: Container[str]) -> str:
    """ "List the Comments of a Post", with as many details as it takes to be new."""
    name = ""
    for detail in _details(graph, operation):
        name = (name + detail)[: NAME_LENGTH - 10]
        if name not in taken:
            return name
    return next(numbered for n in count(2) if (numbered := f"{name} ({n})") not in taken)


def _details(graph: Graph, operation: Operation) -> Iterator[str]:
    entity = operation.entity
    if entity is None:
        hop = graph.hop(operation.relationship or "", "parents")
        joint = "to" if operation.kind == "link" else "from"
        yield f"{operation.kind.title()} {indefinite(hop.source)} {joint} {indefinite(hop.other)}"
        yield told_apart(graph, hop)
        return
    yield _action(graph, entity, operation) + _found_by(graph, entity, operation)
    if operation.with_:
        yield f" with {_few([_included(graph, entity, one) for one in operation.with_])}"
    if operation.sort:
        of_groups = operation.kind == "aggregate"
        keys = [describe_sort_key(graph, entity, key, of_groups) for key in operation.sort]
        yield f", in order of {_few(keys)}"
    if operation.limit:
        yield f", {operation.limit} at a time"
    if operation.fields and (not operation.writes or operation.fields[_MOST_NAMED:]):
        yield f" (only {_few(['.'.join(as_path(field)) for field in operation.fields])})"
    if operation.totals:
        yield f" ({_few([total.name for total in operation.totals])})"


def _few(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    return listed([*names[: _MOST_NAMED - 1], "more"] if names[_MOST_NAMED:] else names)


def _action(graph: Graph, entity: str, operation: Operation) -> str:
    is_one = finds_one(graph, entity, operation) or operation.limit == 1
    subject = indefinite(entity) if is_one else f"the {plural(entity)}"
    if operation.kind == "aggregate":
        is_count = all(total.of == "count" for total in operation.totals)
        groups = [describe_group(graph, entity, group) for group in operation.group_by]
        if not operation.totals:
            return f"List each {_few(groups)} among the {plural(entity)}"
        each = f" for each {_few(groups)}" if groups else ""
        return f"{'Count' if is_count else 'Total'} the {plural(entity)}{each}"
    if operation.kind == "read":
        if any(one.op in SEARCHES for one in operation.where):
            return f"Search the {plural(entity)}"
        is_by_id = any(one.field == "id" for one in operation.where)
        verb = "List" if not is_one else "Show" if is_by_id else "Find"
        return f"{'Page through' if operation.paged else verb} {subject}"
    changed = [".".join(as_path(field)) for field in (*operation.fields, *operation.increments)]
    changed = [name for name in changed if not is_bookkeeping(name)] or changed
    if operation.kind == "update" and 0 < len(changed) <= _MOST_NAMED:
        verb = "Raise" if len(changed) == len(operation.increments) else "Update"
        return f"{verb} {listed(changed)} of {subject}"
    return f"{_VERBS[operation.kind]} {subject}"


def _found_by(graph: Graph, entity: str, operation: Operation) -> str:
    owners: list[str] = []
    by: list[str] = []
    tests: list[str] = []
    for one in alternatives(operation.where):
        if one.relationship:
            (by if one.where else owners).append(_related(graph, entity, one))
        elif one.value is not None or one.op == "exists":
            tests.append(f"{'.'.join(one.path)} {describe_test(one)}")
        elif (one.field, one.op) != ("id", "eq"):
            by.append("ids" if (one.field, one.op) == ("id", "in") else ".".join(one.path))
    parts = (("of", owners), ("by", by), ("where", tests))
    return "".join(f" {word} {_few(names)}" for word, names in parts if names)


def _related(graph: Graph, entity: str, condition: Condition) -> str:
    hop = graph.hop_of(entity, condition)
    if not condition.where:
        return indefinite(hop.other) + told_apart(graph, hop)
    inner = next(alternatives(condition.where))
    return f"{hop.other} {'.'.join(inner.path)}".strip()


def _included(graph: Graph, entity: str, include: Include) -> str:
    noun = describe_hop(graph, graph.hop_of(entity, include))
    return f"totals of {noun}" if include.totals else f"number of {noun}" if include.count else noun
