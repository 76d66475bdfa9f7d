"""The README that says what each file of an export is."""

from collections.abc import Iterator

from designer.exports.registry import Export, ExportFile, Group

GROUP = Group("Read me", "This file.")


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile(
        "README.md",
        GROUP,
        "markdown",
        lambda: (f"- {group.title}: {group.about}\n" for group in export.groups),
    )
