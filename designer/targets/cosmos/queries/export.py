"""The export's file of queries."""

from collections.abc import Iterator
from functools import partial

from designer.exports.registry import Export, ExportFile, FileGroup
from designer.targets.cosmos.queries.assembly import module_text
from designer.targets.cosmos.queries.half_done import half_done

GROUP = FileGroup(
    "Queries",
    "One Python function for each operation of the workload, for the `azure-cosmos` package. "
    "Writes keep the layout's copies, counts and links right. Where the layout repeats fields, "
    "`follow_changes` also refreshes them from a container's change feed.",
)


def files(export: Export) -> Iterator[ExportFile]:
    if export.design.operations:
        text, section = partial(module_text, export.layout), partial(half_done, export.layout)
        yield ExportFile("queries/queries.py", GROUP, "python", text, section)
