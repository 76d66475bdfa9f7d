"""The order of a paged read, which its cursor has to be able to hold."""

from collections.abc import Iterator

from designer.design.fields import follow
from designer.design.graph import Graph
from designer.design.operations import Operation, Ordering
from designer.design.values import KEY_TYPES, NUMBER_TYPES
from designer.text import quoted


def page_order(graph: Graph, read: Operation) -> tuple[Ordering, ...]:
    """It ends with the id, so that no two records tie."""
    for end, key in enumerate(read.sort, 1):
        if graph.is_identity(read.entity or "", key.path):
            return read.sort[:end]
    return (*read.sort, Ordering(field="id", descending=read.sort[-1].descending))


def faults(graph: Graph, operation: Operation) -> Iterator[tuple[str, str]]:
    entity = operation.entity or ""
    for key in operation.sort if operation.paged else ():
        chain = follow(graph.every_field(entity), key.path, graph.shapes)
        if key.relationship is not None:
            yield "sort", "pages cannot go by a count, which changes while they are read."
        elif chain and not graph.is_identity(entity, key.path):
            types = set(chain[-1].types)
            is_plain = types <= NUMBER_TYPES or (
                len(types) == 1 and types <= KEY_TYPES - {"binary"}
            )
            if not is_plain or any("array" in field.types for field in chain):
                name = quoted(".".join(key.path))
                yield "sort", f"pages go by values of one plain type, and {name} is not that."
