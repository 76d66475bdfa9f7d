"""How many groups an aggregate gives, and where totals come from. Prices and code ask here."""

from collections.abc import Sequence
from math import prod

from designer.design.graph import Graph, Hop
from designer.design.operations import Grouping, Include, Operation, Total
from designer.design.sums import sums_for
from designer.design.totals import of_one_parent
from designer.design.values import Path
from designer.layout.documents import Documents
from designer.layout.routes import Route, route
from designer.layout.selectivity import distinct_values, matches, share

# Assumed: how many periods the dates of all the records span. That is three years.
PERIODS = {"year": 3, "month": 36, "day": 1_100, "hour": 26_000}


def group_count(graph: Graph, operation: Operation) -> float:
    entity = operation.entity or ""

    def values(group: Grouping) -> float:
        if group.relationship is not None:
            count = graph.count(graph.hop_of(entity, group).other)
        else:
            count = (
                PERIODS[group.unit] if group.unit else distinct_values(graph, entity, group.path)
            )
        subject = (group.relationship, group.path)
        on_it = [one for one in operation.where if (one.relationship, one.path) == subject]
        return max(count * share(graph, entity, on_it), 1)

    return min(
        prod(map(values, operation.group_by)), max(matches(graph, entity, operation.where), 1)
    )


def is_of_link(graph: Graph, hop: Hop, path: Path) -> bool:
    return all(field.name != path[0] for field in graph.every_field(hop.other))


def are_stored(documents: Documents, hop: Hop, totals: Sequence[Total]) -> bool:
    """Whether the count and the sums that the hop's source keeps give these totals."""
    held = documents.holding(hop)
    needed = sums_for(documents.graph, hop.other, totals) if held.counted else None
    return needed is not None and needed.issubset(held.summed)


def stored_in_parent(documents: Documents, operation: Operation) -> Hop | None:
    """The hop down from the one parent that has an aggregate's answer, if one does."""
    down = of_one_parent(documents.graph, operation)
    return down if down and are_stored(documents, down, operation.totals) else None


def grouping_route(documents: Documents, hop: Hop, include: Include) -> Route | None:
    """The search that finds the values together with whose they are, so that it can group them.

    None if they are in hand already, have to be fetched by their ids, or are only counted.
    """
    if include.operands.count:
        return None
    way = route(documents, hop, include.operands)
    if way is Route.LINK:
        paths = (total.path for total in include.totals if total.path)
        return way if all(is_of_link(documents.graph, hop, path) for path in paths) else None
    return way if way in (Route.SEARCH, Route.BUCKETS) else None
