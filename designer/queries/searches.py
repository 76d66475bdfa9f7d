"""Searches that cannot be made: their functions raise, and a finding names the way round."""

from collections.abc import Iterator

from designer.design.operations import Operation
from designer.design.searches import USE_NEAR, point_range
from designer.findings import Finding, Subject
from designer.layout import searches
from designer.layout.model import Layout
from designer.layout.searches import Obstacle
from designer.queries.source import Unsupported
from designer.text import listed

SEARCH_CONTRACTS = {
    "text": "Finds those that have every one of the words, in any case.",
    "near": "Takes a GeoJSON point, and gives the nearest first.",
    "similar": "Gives the most similar first, among those that pass its other conditions.",
}


def obstacle(layout: Layout, operation: Operation) -> Obstacle | None:
    if problem := point_range(layout.graph, operation):
        return Obstacle(problem, USE_NEAR)
    return searches.obstacle(layout.documents, operation)


def refuse_impossible(layout: Layout, operation: Operation) -> None:
    if found := obstacle(layout, operation):
        raise Unsupported(" ".join(found))


def findings(layout: Layout) -> Iterator[Finding]:
    for operation in layout.design.operations:
        if found := obstacle(layout, operation):
            place, message = Subject("operation", operation.name), f"It cannot run. {found.problem}"
            yield Finding("error", "refused-operation", place, message, found.fix)
    for entity, override in layout.design.overrides.get(layout.target.name, {}).items():
        home = layout.home(entity)
        for extra in override.search_indexes if home.root.entity == entity else ():
            if found := searches.why_not_added(home.collection, layout.documents, home.root, extra):
                message = f"The index on {listed(extra.fields)} is left out. {found.problem}"
                yield Finding(
                    "error", "bad-override", Subject("entity", entity), message, found.fix
                )
