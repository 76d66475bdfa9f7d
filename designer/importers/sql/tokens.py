"""A statement as tokens, with brackets nested, and a cursor to read them.

The readers built on this step over any clause they do not know. A full SQL parser refuses a
whole table for one storage option, and dump tools write many.
"""

import re
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from designer import limits
from designer.importers.sql.dialects import COLOUR_CODE, Dialect

_PLACEHOLDER = r"\$\{[\w:.]{1,80}\}"  # Flyway's, as in ${schema}.users
_MARK = r"[^\x00-\x9f\s\u200b\ufeff]"  # \w lacks combining accents and the vowels of Thai or Hindi
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t", "0": ""}


class Unreadable(Exception):
    """Why a statement or a part of it was skipped."""


class Token(NamedTuple):
    """`kind` is word, quoted, string, number, symbol or group (round brackets and their
    `inner` tokens). `key` is a word in capitals, or a symbol, or "(" for a group."""

    kind: str
    text: str
    key: str
    start: int
    end: int
    inner: Sequence["Token"] = ()


_END = Token("end", "", "", 0, 0)


@cache
def _token_pattern(dialect: Dialect) -> re.Pattern[str]:
    return re.compile(
        rf"\s*+(?:(?P<comment>{dialect.comment}|{COLOUR_CODE})"
        rf"|(?:[nNeEqQ]|_[a-z0-9]+(?='))?(?P<string>{dialect.string})|(?P<quoted>{dialect.quoted})"
        r"|(?P<number>(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?(?!\w))"
        rf"|(?P<word>(?:[\w@#]|{_PLACEHOLDER})(?:[\w#@]++|{_PLACEHOLDER}|\$|{_MARK})*+)"
        r"|(?P<symbol>::|\S)|\Z)"
    )


def tokenize(text: str, dialect: Dialect) -> list[Token]:
    tokens: list[Token] = []
    outer: list[tuple[list[Token], int]] = []
    for match in _token_pattern(dialect).finditer(text):
        kind = match.lastgroup
        if kind is None or kind == "comment":
            continue
        raw = match[kind]
        start, end = match.span(kind)
        if kind == "word":
            tokens.append(Token(kind, raw, raw.upper(), start, end))
        elif kind in ("string", "quoted"):
            escaped = dialect.backslash_escapes or text[start - 1 : start] in ("E", "e")
            tokens.append(Token(kind, _unquote(raw, escaped and kind == "string"), "", start, end))
        elif raw == "(":
            if len(outer) >= limits.JSON_NESTING:
                raise Unreadable(f"its brackets nest more than {limits.JSON_NESTING} deep")
            outer.append((tokens, start))
            tokens = []
        elif raw == ")" and outer:
            inner, (tokens, opened) = tokens, outer.pop()
            tokens.append(Token("group", "(…)", "(", opened, end, inner))
        else:
            tokens.append(Token(kind, raw, raw, start, end))
    if outer:
        raise Unreadable("a bracket is never closed")
    return tokens


def _unquote(raw: str, escaped: bool) -> str:
    if raw[0] == "$":
        tag = raw.index("$", 1) + 1
        return raw[tag:-tag]
    quote = raw[-1]
    if not escaped:
        return raw[1:-1].replace(quote * 2, quote)
    return re.sub(
        rf"(?s)\\(.)|{quote}({quote})", lambda m: m[2] or _ESCAPES.get(m[1], m[1]), raw[1:-1]
    )


class Cursor:
    def __init__(self, tokens: Sequence[Token]) -> None:
        self.tokens = tokens
        self.at = 0

    def __bool__(self) -> bool:
        return self.at < len(self.tokens)

    def peek(self, ahead: int = 0) -> Token:
        position = self.at + ahead
        return self.tokens[position] if position < len(self.tokens) else _END

    def take(self) -> Token:
        token = self.peek()
        self.at += 1
        return token

    def accept(self, *keys: str) -> bool:
        """Steps over these keys if they come next, in this order."""
        for ahead, key in enumerate(keys):
            if self.peek(ahead).key != key:
                return False
        self.at += len(keys)
        return True

    def skip(self, *keys: str) -> None:
        """Steps over any of these keys."""
        while self.peek().key in keys:
            self.at += 1

    def seek(self, *keys: str) -> bool:
        """Steps past the next place where these keys stand; stays put if there is none."""
        start = self.at
        while self:
            if self.accept(*keys):
                return True
            self.at += 1
        self.at = start
        return False

    def name(self) -> str:
        token = self.take()
        if token.kind not in ("word", "quoted", "string"):
            raise Unreadable(f"a name should stand at “{token.text or 'its end'}”")
        return token.text

    def dotted_name(self) -> list[str]:
        parts = [self.name()]
        while self.peek().key == ".":
            self.take()
            # T-SQL's shop..users leaves the schema out.
            parts.append("" if self.peek().key == "." else self.name())
        return parts

    def group(self) -> list["Cursor"]:
        """The comma-separated parts of the brackets that come next; none if none do."""
        return Cursor(self.take().inner).parts() if self.peek().key == "(" else []

    def parts(self) -> list["Cursor"]:
        """The rest, split at its commas."""
        parts: list[list[Token]] = [[]]
        square = 0
        for token in self.tokens[self.at :]:
            square += (token.key == "[") - (token.key == "]")
            if token.key == "," and square <= 0:
                parts.append([])
            else:
                parts[-1].append(token)
        return [Cursor(part) for part in parts if part]

    def arguments(self, *order: str) -> dict[str, str]:
        """The rest as a T-SQL procedure's arguments, given in this order or as @name = value."""
        return {
            (item.peek().text[1:].lower() if item.peek(1).key == "=" else name): item.tokens[
                -1
            ].text
            for name, item in zip(order, self.parts(), strict=False)
        }
