"""Sums that a parent stores of its children's fields: which can be kept, and as what type."""

from collections.abc import Iterable

from designer.design.fields import EXACT_INTEGER, Field
from designer.design.graph import Graph
from designer.design.model import Relationship
from designer.design.operations import Total
from designer.design.storage import Choice
from designer.design.values import NUMBER_TYPES
from designer.text import indefinite, quoted

# Under these a child, or its bucket, names its parent. So whatever changes its value or its parent
# writes one document, and two such writes cannot pass each other.
SUMMING = ("parent_ref", "two_way", "subset", "bucket")


def summable(graph: Graph, entity: str) -> dict[str, Field]:
    """By name: the numbers that every subtype has, and that do not identify it."""
    keys = graph.identity(entity)
    return {f.name: f for f in graph.fields(entity) if f.type in NUMBER_TYPES and f not in keys}


def sum_field(of: Field) -> Field:
    """A sum of ints outgrows an int, but not the whole numbers that a double holds exactly."""
    if of.type == "int":
        return Field(id=of.id, name=of.name, type="long", min=-EXACT_INTEGER, max=EXACT_INTEGER)
    return Field(id=of.id, name=of.name, type=of.type)


def sums_for(graph: Graph, entity: str, totals: Iterable[Total]) -> set[str] | None:
    """The fields whose sums give these totals, together with a count. None if no sums do."""
    needed = set()
    for total in (one for one in totals if one.path):
        field = summable(graph, entity).get(total.path[0])
        if field is None or total.of in ("min", "max"):
            return None
        # The count is of all the records, also those without a value.
        if total.of != "sum" and (field.nullable or not field.required):
            return None
        needed |= set() if total.of == "count" else {field.name}
    return needed


def sum_obstacle(graph: Graph, link: Relationship, choice: Choice) -> str | None:
    if link.kind != "one-to-many":
        return "A stored sum needs a one-to-many relationship."
    if choice.time_series:
        return "No transaction covers a time series, so a sum of it could not be kept right."
    if choice.strategy not in SUMMING:
        return f"A stored sum needs each {link.child} to hold the id of its {link.parent}."
    numbers = summable(graph, link.child)
    for name in choice.summed:
        if (link.child, name) in choice.snapshots:
            return f"{quoted(name)} is a snapshot, and a stored sum follows every change."
        if name not in numbers:
            return f"{quoted(name)} is not a number that {indefinite(link.child)} has, to sum."
    return None
