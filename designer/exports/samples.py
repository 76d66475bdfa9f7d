"""samples/NAME.jsonl: one document a line."""

from collections.abc import Iterator
from functools import partial

from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Collection
from designer.records import lines

GROUP = FileGroup("Samples", "Made-up documents, one a line, that obey the design and link up.")


def files(export: Export) -> Iterator[ExportFile]:
    for collection in export.layout.collections:
        path = f"samples/{collection.name}.jsonl"
        yield ExportFile(path, GROUP, "json", partial(_lines, export, collection))


def _lines(export: Export, collection: Collection) -> Iterator[str]:
    return (f"{line}\n" for line in lines(export.layout, export.data, collection))
