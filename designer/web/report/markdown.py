"""A report as Markdown, in GitHub's dialect."""

import re
from base64 import b64encode
from collections.abc import Iterable

from designer.diff.report import markdown_text
from designer.web.report.blocks import Block, Bullets, HeadingBlock, Paragraph, Picture, TableBlock


def _line(text: str) -> str:
    """On one line, and unable to start a heading or a list."""
    line = markdown_text(" ".join(text.split()))
    return re.sub(r"^(\d+(?=[.)](?: |$))|(?=[#+=-]))", r"\1\\", line)


def _row(cells: Iterable[str]) -> str:
    return f"| {' | '.join(map(_line, cells))} |"


def _written(block: Block) -> str:
    match block:
        case HeadingBlock(level, text):
            return f"{'#' * level} {_line(text)}"
        case Paragraph(text):
            return _line(text)
        case Bullets(items):
            return "\n".join(f"- {_line(item)}" for item in items)
        case TableBlock(columns, rows):
            return "\n".join([_row(columns), "|---" * len(columns) + "|", *map(_row, rows)])
        case Picture(caption, svg, mermaid):
            if mermaid:
                return f"```mermaid\n{mermaid}```"
            return (
                f"![{_line(caption)}](data:image/svg+xml;base64,{b64encode(svg.encode()).decode()})"
            )


def as_markdown(blocks: list[Block]) -> str:
    return "\n\n".join(map(_written, blocks)) + "\n"
