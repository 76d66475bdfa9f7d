"""The README that says what each file of an export is, and what the files leave out."""

import re
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath

from designer.design.fields import walk
from designer.exports.literals import plain_line
from designer.exports.patterns import JSON_SCHEMA, portable
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.text import counted, listed, quoted

PATH = "README.md"
MARK = "Exported by Nestwise for"
GROUP = FileGroup("Read me", "What each file is, how to use it, and what was scaled down.")
_MOST_LISTED = 50


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile(PATH, GROUP, "markdown", lambda: "\n".join(_lines(export)) + "\n")


def _lines(export: Export) -> Iterator[str]:
    collections = counted(len(export.layout.collections), export.target.collection_noun)
    yield f"# {escaped(export.design.name)}\n"
    yield f"{MARK} {export.target.label}: {collections}.\n"
    if export.standing:
        yield f"{escaped(export.standing)}\n"
    yield "| Files | What they are |"
    yield "|---|---|"
    for group, members in export.groups.items():
        if group != GROUP:
            yield f"| {_paths(export, members)} | {group.about} |"
    for file in export.files.values():
        yield from file.readme()
    yield "\n## Samples\n"
    yield (
        f"Made with `--samples {export.sample_count} --seed {export.seed}`. "
        "The same design and options give the same documents."
    )
    yield from _bullets([*export.data.notes, *_expiring(export)])
    problems = [
        f"{finding.severity.capitalize()} in {finding.place}: {finding.message} {finding.fix}"
        for finding in export.advice.findings
        # What today's advisor would prefer must not change the files of a locked design.
        if finding.severity != "note" and finding.code != "lock-differs"
    ]
    if problems := [*problems, *_unchecked_patterns(export)]:
        yield "\n## Before you deploy"
        yield from _bullets(problems)


def _paths(export: Export, members: list[ExportFile]) -> str:
    """Files that are named after the collections are listed as one: `samples/NAME.jsonl`."""
    if pattern := members[0].group.pattern:
        return f"`{pattern}`"
    first = PurePosixPath(members[0].path)
    names = {collection.name for collection in export.layout.collections}
    names |= {index.container.name for index in export.layout.secondary_indexes}
    for ending in (".schema.json", first.suffix):
        if all(PurePosixPath(file.path).name.removesuffix(ending) in names for file in members):
            return f"`{first.with_name(f'NAME{ending}')}`"
    return ", ".join(f"`{file.path}`" for file in members)


def _bullets(sentences: list[str]) -> Iterable[str]:
    lines = [f"- {escaped(sentence)}" for sentence in sentences[:_MOST_LISTED]]
    if len(sentences) > _MOST_LISTED:
        lines.append(f"- And {len(sentences) - _MOST_LISTED:,} more.")
    return ["", *lines] if lines else []


def _expiring(export: Export) -> Iterator[str]:
    if names := [
        collection.name
        for collection in export.layout.collections
        if any(map(collection.expiry_of, collection.roots))
    ]:
        yield f"A time to live also deletes the samples of {listed(names)}, the old ones at once."


def _unchecked_patterns(export: Export) -> Iterator[str]:
    graph = export.layout.graph
    fields = [(name, graph.every_field(name)) for name in graph.entities]
    fields += [(link.name, link.fields) for link in export.design.relationships]
    for owner, declared in (*fields, ("shapes", export.design.shapes)):
        for path, field in walk(declared):
            if field.pattern and portable(field.pattern, JSON_SCHEMA) is None:
                yield (
                    f"No exported file checks the pattern of {quoted('.'.join((owner, *path)))}: "
                    "JavaScript, Python and MongoDB cannot all express it."
                )


def escaped(text: str) -> str:
    """Users' words, which Markdown must not read as markup."""
    return re.sub(r"[\\`*\[\]<>&|~#$]|(?<![^\W_])_|_(?![^\W_])", r"\\\g<0>", plain_line(text))
