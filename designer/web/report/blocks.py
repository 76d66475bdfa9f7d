"""What a report is made of. Every text is plain; each format does its own escaping."""

from dataclasses import dataclass
from typing import ClassVar


@dataclass(frozen=True)
class HeadingBlock:
    kind: ClassVar = "heading"
    level: int
    text: str


@dataclass(frozen=True)
class Paragraph:
    kind: ClassVar = "paragraph"
    text: str


@dataclass(frozen=True)
class Bullets:
    kind: ClassVar = "bullets"
    items: list[str]


@dataclass(frozen=True)
class TableBlock:
    kind: ClassVar = "table"
    columns: tuple[str, ...]
    rows: list[tuple[str, ...]]


@dataclass(frozen=True)
class Picture:
    """`svg` is markup that Nestwise drew. Markdown prefers `mermaid`, which git hosts display."""

    kind: ClassVar = "picture"
    caption: str
    svg: str
    mermaid: str = ""


Block = HeadingBlock | Paragraph | Bullets | TableBlock | Picture
