"""The export's file of queries."""

from collections.abc import Iterator
from functools import partial

from designer.exports.registry import Export, ExportFile, FileGroup
from designer.targets.cosmos.queries.assembly import module_text

GROUP = FileGroup(
    "Queries",
    "One Python function for each operation of the workload, for the `azure-cosmos` package. "
    "Writes keep the layout's copies, counts and links right. Where the layout repeats fields, "
    "`follow_changes` also refreshes them from a container's change feed.",
)


def files(export: Export) -> Iterator[ExportFile]:
    if export.design.operations:
        yield ExportFile("queries/queries.py", GROUP, "python", partial(module_text, export.layout))
