"""The queries among the exported files."""

from collections.abc import Iterator
from functools import partial

from designer.exports import Export, ExportFile, FileGroup
from designer.targets.mongodb.queries.modules import module

GROUP = FileGroup(
    "Queries",
    "One function for each operation of the workload, with the upkeep that the layout owes. "
    "Import queries.py with PyMongo or queries.ts with Node's `mongodb` driver, or load "
    "queries.js in mongosh. queries.ts takes its types from models/types.ts.",
)


def files(export: Export) -> Iterator[ExportFile]:
    if export.design.operations:
        layout = export.layout
        yield ExportFile(
            "queries/queries.js", GROUP, "javascript", partial(module, layout, "javascript")
        )
        yield ExportFile("queries/queries.py", GROUP, "python", partial(module, layout, "python"))
        yield ExportFile(
            "queries/queries.ts", GROUP, "typescript", partial(module, layout, "typescript")
        )
