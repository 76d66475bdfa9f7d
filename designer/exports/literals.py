"""Lays out nested values as source text: on one line where they fit, else one member a line."""

import json
import re
import textwrap
from collections.abc import Callable, Sequence
from typing import NamedTuple

WIDTH = 100
# Controls, line separators, lone surrogates, and marks that reorder the text around them.
_UNSAFE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufeff]")
_ENCODER = json.JSONEncoder(ensure_ascii=False)


class Code(str):
    """Source text, which `literal` writes as it is."""


class Syntax(NamedTuple):
    """How one language writes values. `padding` stands inside the braces of a one-line object."""

    scalar: Callable[[object], str]
    key: Callable[[str], str]
    indent: str = "  "
    padding: str = " "
    trailing_comma: str = ","
    comma_between_lines: str = ","

    def literal(self, value: object, margin: str = "", used: int = 0) -> str:
        """`margin` indents the line that the value starts on; `used` more columns precede it."""
        inner = margin + self.indent
        if isinstance(value, Code):
            return value.replace("\n", f"\n{margin}")
        if isinstance(value, dict):
            members = [
                f"{(key := self.key(name))}: {self.literal(member, inner, len(key) + 2)}"
                for name, member in value.items()
            ]
            return self.enclose("{", members, "}", margin, used)
        if isinstance(value, list | tuple):
            return self.enclose("[", [self.literal(v, inner) for v in value], "]", margin, used)
        return self.scalar(value)

    def enclose(
        self, opening: str, members: Sequence[str], closing: str, margin: str = "", used: int = 0
    ) -> str:
        """Members in brackets. Those of several lines must already be indented past `margin`."""
        if not members:
            return opening + closing
        padding = self.padding if closing == "}" else ""
        line = f"{opening}{padding}{', '.join(members)}{padding}{closing}"
        if len(margin) + used + len(line) < WIDTH and "\n" not in line:
            return line
        inner = margin + self.indent
        body = f"{self.comma_between_lines}\n{inner}".join(members)
        return f"{opening}\n{inner}{body}{self.trailing_comma}\n{margin}{closing}"


def string(text: str) -> str:
    """A double-quoted string that means the same in JSON, JavaScript and Python."""
    return _UNSAFE.sub(lambda mark: f"\\u{ord(mark[0]):04x}", _ENCODER.encode(text))


def plain_line(text: str) -> str:
    """The text with nothing in it that could end a line comment or steer a terminal."""
    return " ".join(_UNSAFE.sub(" ", text).split())


def wrapped(text: str, width: int) -> list[str]:
    """Safe lines for a comment. The text's own line breaks stay."""
    lines = []
    for line in map(plain_line, text.strip().splitlines()):
        fits = len(line) <= width
        lines += [line] if fits else textwrap.wrap(line, max(width, 40), break_on_hyphens=False)
    return lines


def json_scalar(value: object) -> str:
    return string(value) if isinstance(value, str) else json.dumps(value, allow_nan=False)


_JSON = Syntax(json_scalar, string, trailing_comma="")


def json_file(value: object) -> str:
    return _JSON.literal(value) + "\n"
