"""What an index can do for a condition on a field."""

import json
from typing import Literal

from designer.design.fields import Field, follow
from designer.design.graph import Graph
from designer.design.operations import Condition
from designer.layout.documents import Documents
from designer.layout.selectivity import unpriced
from designer.layout.steps import Fixed, Term

Bound = Literal["eq", "in", "range"]
# Missing or null is two places in an index, so it gives no order, as equality would.
_BOUNDS: dict[str, Bound] = {
    "eq": "eq", "in": "in", "range": "range", "prefix": "range", "ne": "range", "exists": "range",
}  # fmt: skip


def bound_of(documents: Documents, entity: str, condition: Condition) -> Bound | None:
    """Which of these it is like, to an index; None if no index can find what passes."""
    if condition.op not in _BOUNDS or condition.any:
        raise unpriced(condition)
    if condition.op == "exists" and condition.is_negative:
        *above, _ = _chain(documents.graph, entity, condition)
        if any("array" in field.types for field in above):
            return None
    # MongoDB uses no index for "not equal" under $elemMatch.
    if condition.op == "ne" and _is_in_array(documents, entity):
        return None
    return _BOUNDS[condition.op]


def _is_in_array(documents: Documents, entity: str) -> bool:
    home = documents.home(entity)
    return home is not None and (
        documents.graph.back(home).many or _is_in_array(documents, home.other)
    )


def fixed_part(graph: Graph, term: Term, condition: Condition) -> Fixed | None:
    """The condition, if every call makes the same test of one value that a record has."""
    is_fixed = condition.value is not None or condition.op == "exists"
    if not is_fixed or not term.path or condition.op not in ("eq", "in", "range", "exists"):
        return None
    chain = _chain(graph, term.entity, condition)
    if any({"array", "any"}.intersection(field.types) for field in chain):
        return None
    value = not condition.is_negative if condition.op == "exists" else condition.value
    return Fixed(term, condition.op, json.dumps(value))


def _chain(graph: Graph, entity: str, condition: Condition) -> list[Field]:
    return follow(graph.every_field(entity), condition.path, graph.shapes)
