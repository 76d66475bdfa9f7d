"""Ids of several fields, which MongoDB takes for equal only if those are in the same order."""

from collections.abc import Iterator, Sequence

from designer.design.graph import Graph
from designer.design.values import Path
from designer.programs.building import Body
from designer.queries.signatures import NewRecord, Signature, Test
from designer.queries.source import call
from designer.targets.mongodb.queries.source import strings


def order_keys(graph: Graph, body: Body, signature: Signature) -> None:
    """Puts those among the caller's arguments in the order in which they are stored."""
    for (parameter, *path), entity in _ids(signature):
        if len(key := graph.identity(entity)) > 1:
            names = strings(field.name for field in key)
            body.let(parameter, call("_in_order", parameter, strings(path), names))


def _ids(signature: Signature) -> Iterator[tuple[Path, str]]:
    """Where the arguments hold ids, each path starting with a parameter, and of which entity."""
    yield from _tested(signature.tests)
    if signature.record is not None:
        yield from _linked(signature.record, signature.parameters[:1])
    if signature.hop is not None:
        yield signature.parameters[:1], signature.hop.source
        yield signature.parameters[1:2], signature.hop.other


def _tested(tests: Sequence[Test]) -> Iterator[tuple[Path, str]]:
    for test in tests:
        yield from _tested(test.nested)
        if not test.path:
            yield from (((parameter,), test.entity) for parameter in test.parameters)


def _linked(record: NewRecord, path: Path) -> Iterator[tuple[Path, str]]:
    for key, hop, link_fields in record.linked:
        yield (*path, key, "id") if link_fields else (*path, key), hop.other
    for child in record.children:
        yield from _linked(child, (*path, child.key))
