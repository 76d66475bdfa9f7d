"""A diff as plain text, as Markdown and as JSON values."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from designer.diagram.scene import MARK_SIGNS
from designer.diff.model import Change
from designer.diff.result import Diff

_REASONS_SHOWN = 3


def as_data(diff: Diff) -> dict[str, Any]:
    return {
        "breaking": diff.breaking,
        "changes": [
            {
                "summary": change.summary,
                "breaking": change.breaking,
                "kind": change.kind,
                "topic": change.topic,
                "element": change.element,
                "reasons": list(change.reasons),
            }
            for change in diff.changes
        ],
        "cost": diff.cost._asdict(),
        "functions": [function._asdict() for function in diff.functions],
        "schemas": [schema._asdict() for schema in diff.schemas],
    }


def _sections(diff: Diff, lines: Callable[[Change], Iterator[str]]) -> Iterator[tuple[str, str]]:
    for title, changes in (("Design", diff.edits), ("Storage", diff.consequences)):
        if changes:
            yield title, "\n".join(line for change in changes for line in lines(change))


def _reasons(change: Change) -> list[str]:
    reasons = [reason for reason in change.reasons if reason != change.summary]
    more = len(reasons) - _REASONS_SHOWN
    return [*reasons[:_REASONS_SHOWN], f"And {more:,} more."] if more > 1 else reasons


def plain_text(diff: Diff) -> str:
    def lines(change: Change) -> Iterator[str]:
        warning = "BREAKING: " if change.breaking else ""
        yield f"  {MARK_SIGNS[change.kind]} {warning}{change.summary}"
        yield from (f"      {reason}" for reason in _reasons(change))

    parts = [f"{title}\n{body}" for title, body in _sections(diff, lines)]
    if diff.functions:
        parts.append("\n".join(["Functions", *(f"  ~ {one.summary}" for one in diff.functions)]))
    parts += [schema.text.rstrip("\n") for schema in diff.schemas]
    parts.append(f"{diff.cost.summary}\n{diff.headline}." if diff.changes else "No changes.")
    return "\n\n".join(parts) + "\n"


def markdown_text(text: str) -> str:
    """Users' names stay text, and mention or link nobody where the comment is posted."""
    text = re.sub(r"[\\`*_\[\]<>&|~$]", r"\\\g<0>", text)
    return re.sub(r"[@#](?=\w)|:(?=//)|\bwww(?=\.)", "\\g<0>\u200b", text)


def markdown(diff: Diff) -> str:
    def lines(change: Change) -> Iterator[str]:
        yield f"- {'**Breaking:** ' if change.breaking else ''}{markdown_text(change.summary)}"
        yield from (f"  - {markdown_text(reason)}" for reason in _reasons(change))

    parts = [
        f"## Changes to “{markdown_text(diff.new.design.name)}”",
        f"{diff.headline}. {diff.cost.summary}",
    ]
    parts += [f"### {title}\n\n{body}" for title, body in _sections(diff, lines)]
    if diff.functions:
        items = (f"- {markdown_text(one.summary)}" for one in diff.functions)
        parts.append("\n".join(["### Functions", "", *items]))
    if diff.schemas:
        parts.append("### JSON Schemas")
    for schema in diff.schemas:
        fence = "`" * max(3, *(len(run) + 1 for run in re.findall("`*", schema.text)))
        parts.append(f"#### {markdown_text(schema.name)}\n\n{fence}diff\n{schema.text}{fence}")
    return "\n\n".join(parts) + "\n"
