"""The values that an insert fills in where the caller leaves a field out."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from designer.design.defaults import default_fault
from designer.design.fields import Field, resolve
from designer.design.graph import Graph
from designer.design.values import Path
from designer.queries.signatures import Linked, NewRecord
from designer.queries.values import value_of

# A shape that holds itself has defaults at every depth; they are filled in this far down.
DEEPEST = 4


class Default(NamedTuple):
    """`path` leads through the caller's objects and lists, as far as those are there.

    `value` is a Python value, as in the samples. `variant`: the discriminator's name and value, if
    the field belongs to one subtype.
    """

    path: Path
    field: Field
    value: Any
    variant: tuple[str, ...] = ()


def defaults(graph: Graph, given: NewRecord | Linked) -> list[Default]:
    """In the order to apply them. Those of the children created along are their own."""
    of_link = {field.name: field for field in given.hop.relationship.fields} if given.hop else {}
    found = [
        default
        for key, name in given.link_fields.items()
        for default in _within(graph, of_link[name], (key,), ())
    ]
    if isinstance(given, Linked):
        return found
    variants = graph.entities[given.entity].variants
    groups: list[tuple[Sequence[Field], tuple[str, ...]]] = [(graph.fields(given.entity), ())]
    if variants:
        groups += [(case.fields, (variants.discriminator, case.name)) for case in variants.cases]
    for fields, variant in groups:
        for field in (field for field in fields if field.name in given.fields):
            found += _within(graph, field, (field.name,), variant)
    return found


def _within(graph: Graph, field: Field, path: Path, variant: tuple[str, ...]) -> Iterator[Default]:
    if field.default is not None and default_fault(field, graph.shapes) is None:
        yield Default(path, field, value_of(graph, field.default, field), variant)
    field = resolve(field, graph.shapes)
    for _ in range(DEEPEST):
        if field.items is not None and "array" in field.types:
            field = resolve(field.items, graph.shapes)
    for inner in field.fields if len(path) < DEEPEST else ():
        yield from _within(graph, inner, (*path, inner.name), variant)
