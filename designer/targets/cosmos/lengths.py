"""Findings about ids and partition keys that may be too long for Cosmos DB."""

from collections.abc import Iterator, Sequence
from math import inf

from designer.design.fields import Field, follow
from designer.design.graph import Graph
from designer.design.typical import length_range, typical_length
from designer.design.values import Path
from designer.findings import Finding, Subject
from designer.layout.model import Collection, Layout
from designer.layout.slots import Node, Role
from designer.targets.cosmos import limits
from designer.targets.cosmos.values import ID
from designer.text import indefinite, listed, quoted

# Assumed: without a stated maximum, some values are twice as long as the typical one.
_UNBOUNDED_FACTOR = 2
_BASE64 = 4 / 3


def findings(layout: Layout, container: Collection) -> Iterator[Finding]:
    graph = layout.graph
    for root in container.roots:
        place = Subject("entity", root.entity) if root.entity else layout.subject(container)
        if root.kind == "entity":
            what, identity = f"The id of {indefinite(root.entity)}", graph.identity(root.entity)
            yield from _too_long("id-too-long", place, what, identity, limits.ID_BYTES)
        for path in (path for path in container.key if path != ID):
            what = f"The partition key /{'/'.join(path)} of {container.name}"
            fields = _made_from(graph, root, path)
            yield from _too_long("key-too-long", place, what, fields, limits.KEY_BYTES)


def _made_from(graph: Graph, node: Node, path: Path) -> Sequence[Field]:
    slot = next((slot for slot in node.slots if slot.name == path[0]), None)
    if slot is None or slot.field is None:
        return ()
    if slot.role is Role.SYNTHETIC_KEY:
        return _made_from(graph, node, (slot.parts[0].name,))
    if slot.role is Role.ANCESTOR_ID:
        return graph.identity(slot.way[-1].other)
    if slot.role in (Role.ID, Role.REFERENCE):
        return graph.identity(slot.hop.other if slot.hop else node.entity)
    return follow([slot.field], (slot.field.name, *path[1:]), graph.shapes)[-1:]


def _too_long(
    code: str, place: Subject, what: str, fields: Sequence[Field], limit: int
) -> Iterator[Finding]:
    texts = [field for field in fields if {"string", "binary"}.intersection(field.types)]
    sizes = [_lengths(field) for field in texts]
    typical, longest = (sum(size[end] for size in sizes) + len(fields) - 1 for end in (0, 1))
    if longest > limit:
        extent = f"typically has {typical:,.0f}" if typical > limit else f"may reach {longest:,.0f}"
        yield Finding(
            "error" if typical > limit else "warning",
            code,
            place,
            f"{what} is made from {listed(quoted(field.name) for field in texts)} and {extent} "
            f"bytes. Cosmos DB refuses more than {limit:,}.",
            "Use a shorter field, such as a hash of the value, or lower its maximum length.",
        )


def _lengths(field: Field) -> tuple[float, float]:
    """The typical and the greatest, in bytes. A character counts as one, as in document sizes."""
    typical, longest = typical_length(field), length_range(field)[1]
    if field.enum:
        longest = max(len(str(value).encode()) for value in field.enum)
    elif longest == inf:
        longest = typical * _UNBOUNDED_FACTOR
    factor = _BASE64 if field.type == "binary" else 1
    return typical * factor, longest * factor
