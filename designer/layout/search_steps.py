"""The steps of a search by words, by distance or by similarity."""

from collections.abc import Sequence
from dataclasses import replace
from math import inf
from typing import TYPE_CHECKING

from designer import limits
from designer.design.operations import Condition, Ordering
from designer.design.searches import filters_in
from designer.layout.selectivity import matches
from designer.layout.steps import Lookup, Step, Term

if TYPE_CHECKING:
    from designer.layout.reads import Reads

# MongoDB advises looking at twenty times as many vectors as are wanted.
CANDIDATES_EACH = 20
FEWEST_CANDIDATES = 100


def candidates(limit: int) -> int:
    return min(max(limit * CANDIDATES_EACH, FEWEST_CANDIDATES), limits.MOST_SIMILAR)


def searched(
    reads: "Reads",
    entity: str,
    search: Condition,
    conditions: Sequence[Condition],
    sort: Sequence[Ordering],
    limit: int | None,
) -> Step:
    """Whatever the other conditions take, with the search in the request that finds the records."""
    documents, filters = reads.documents, filters_in(conditions)
    step = reads.select(entity, filters, sort)
    if search.op == "similar" and documents.catalog.target.finds_ids_first(
        documents, entity, filters
    ):
        step.returned += step.documents * documents.document(step.store).slots[0].size.typical
        step = replace(step, returned=0, lookup=Lookup(among=(Term(entity),)))
        reads.steps.append(step)
    found = matches(reads.graph, entity, conditions)
    # Every text that has the words is ranked, while points and vectors come closest first.
    wanted = found if search.op == "text" else min(found, limit or inf)
    step.action, step.scan, step.limited, step.search = "find", False, False, search.op
    step.documents, step.requests = wanted, 1
    # Ids are one condition of a single query here, and no address.
    step.routed = step.routed and documents.key(step.store).kind != "id"
    step.keys = min(found, candidates(limit or 1)) if search.op == "similar" else wanted
    return step
