"""Breaks a line of Python at its brackets, the way ruff's formatter would."""

import re
from collections.abc import Iterator
from unicodedata import east_asian_width

from designer.exports.literals import WIDTH

INDENT = "    "
STRING = r"""(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*')"""
_TOKEN = re.compile(rf"{STRING}|[\[\](){{}}]|, | (?:for|if|else|or|and) ")


def _fits(text: str) -> bool:
    return sum(1 + (east_asian_width(character) in "WF") for character in text) <= WIDTH


def _outermost(text: str) -> Iterator[re.Match[str]]:
    """The brackets and separators that are inside no other brackets."""
    depth = 0
    for token in _TOKEN.finditer(text):
        depth -= token[0] in ")]}"
        if depth == 0 and token[0][0] not in "\"'":
            yield token
        depth += token[0] in "([{"


def _cut(text: str, *separators: str) -> list[str]:
    """A comma is dropped, and a keyword starts the next piece."""
    pieces, start = [], 0
    for token in _outermost(text):
        if token[0].strip() in separators:
            pieces.append(text[start : token.start()])
            start = token.end() if token[0] == ", " else token.start() + 1
    return [*pieces, text[start:]]


def _requoted(literal: re.Match[str]) -> str:
    """Single quotes, where they save escaping."""
    inner = literal[0][1:-1]
    if literal[0][0] == "'" or inner.count('"') <= inner.count("'"):
        return literal[0]
    swapped = re.sub(r"\\.|'", lambda sign: {'\\"': '"', "'": "\\'"}.get(sign[0], sign[0]), inner)
    return f"'{swapped}'"


def wrap(text: str, margin: str = "") -> list[str]:
    text = re.sub(STRING, _requoted, text)
    if _fits(margin + text):
        return [margin + text]
    brackets = [token.start() for token in _outermost(text) if token[0] in "()[]{}"]
    pairs = [(a, b) for a, b in zip(brackets[::2], brackets[1::2], strict=True) if b > a + 1]
    if not pairs:
        return [margin + text]
    # Arguments and members give way before a subscript does.
    roomy = [(a, b) for a, b in pairs if text[a] != "[" or text[a - 1 : a] in ("", " ")]
    start, end = (roomy or pairs)[-1]
    head, body, tail = text[: start + 1], text[start + 1 : end], text[end:]
    is_call = start > 0 and text[start - 1] not in " =" and text[start] == "("
    inner = margin + INDENT
    if len(_cut(body, "for")) > 1:
        lines = _clauses(body, inner, ("for", "if"), ("or",), ("and",))
    elif is_call and _fits(inner + body):
        lines = [inner + body]
    elif (members := _cut(body, ","))[1:] or is_call or (roomy and text[start] != "("):
        lines = [line for member in members for line in _clauses(f"{member.rstrip(',')},", inner)]
    else:
        lines = _clauses(body, inner)
    return [margin + head, *lines, margin + tail]


def _clauses(text: str, margin: str, *levels: tuple[str, ...]) -> list[str]:
    """Inside brackets, a line breaks before its weakest keywords first."""
    if _fits(margin + text):
        return [margin + text]
    for separators in levels or (("if", "else"), ("or",), ("and",)):
        if len(pieces := _cut(text, *separators)) > 1:
            return [line for piece in pieces for line in _clauses(piece, margin, ("or",), ("and",))]
    return wrap(text, margin)
