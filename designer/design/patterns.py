"""A field's regular expression as a tree that knows how long its matches can be."""

import re
from dataclasses import dataclass
from functools import lru_cache
from math import inf
from typing import Literal

_QUANTIFIER = re.compile(r"(?:([*+?])|\{(?=,?\d)(\d*)(,?)(\d*)\})([?+]?)")
_CLASS = re.compile(r"\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]", re.DOTALL)
_ESCAPE = re.compile(
    r"\\(?:[pPN]\{[^}]*\}|[pP]\w|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|U[0-9a-fA-F]{8}|0[0-7]{0,2}|.)",
    re.DOTALL,
)
_REFERENCE = re.compile(r"\\([1-9]\d?)|\\g<(\w+)>|\(\?P=(\w+)\)")
_FLAGS = re.compile(r"\(\?(?:[a-zA-Z-]+|#[^)]*)\)")
_GROUP = re.compile(r"\((?:\?(?:P?<(\w+)>|(<?[=!])|([a-zA-Z-]*:|[>|])))?")
# How many times an open-ended repeat typically runs past its minimum.
_TYPICAL_EXTRA = 6


@dataclass(frozen=True, slots=True)
class Piece:
    """Part of a pattern, whose matches are `shortest` to `longest` characters long.

    `one`: a character that `source` matches. `repeat`: its part, `least` to `most` times.
    `group`: its part, remembered under `names`. `again`: what group `source` matched.
    `ahead`: a lookahead, which matches nothing itself.
    """

    kind: Literal["one", "sequence", "choice", "repeat", "group", "again", "ahead"]
    shortest: float = 0
    longest: float = 0
    typical: float = 0
    parts: tuple["Piece", ...] = ()
    source: str = ""
    names: tuple[str, ...] = ()
    least: int = 0
    most: float = 0


@dataclass(frozen=True, slots=True)
class Pattern:
    """`plain`: whatever the tree spells matches, so nothing needs checking afterwards."""

    tree: Piece
    plain: bool
    open_start: bool
    open_end: bool


NOTHING = Piece("sequence")


def sequence(parts: list[Piece]) -> Piece:
    if len(parts) == 1:
        return parts[0]
    return Piece(
        "sequence",
        sum(part.shortest for part in parts),
        sum(part.longest for part in parts),
        sum(part.typical for part in parts),
        tuple(parts),
    )


def _repeat(part: Piece, least: int, most: float) -> Piece:
    if not part.longest or not most:
        return NOTHING
    times = (least + min(most, least + 2 * _TYPICAL_EXTRA)) / 2
    shortest = part.shortest * least
    typical = min(part.typical * times, shortest + 4 * _TYPICAL_EXTRA)
    return Piece("repeat", shortest, part.longest * most, typical, (part,), least=least, most=most)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.plain = True
        self.groups: dict[str, Piece] = {}
        self.opened = 0

    def take(self, token: re.Pattern[str]) -> re.Match[str] | None:
        if found := token.match(self.text, self.at):
            self.at = found.end()
        return found

    def choice(self) -> Piece:
        branches = [self.branch()]
        while self.text.startswith("|", self.at):
            self.at += 1
            branches.append(self.branch())
        if len(branches) == 1:
            return branches[0]
        return Piece(
            "choice",
            min(branch.shortest for branch in branches),
            max(branch.longest for branch in branches),
            sum(branch.typical for branch in branches) / len(branches),
            tuple(branches),
        )

    def branch(self) -> Piece:
        parts = []
        while self.at < len(self.text) and self.text[self.at] not in "|)":
            part = self.atom()
            while found := self.take(_QUANTIFIER):
                sign, low, comma, high, manner = found.groups()
                self.plain &= manner != "+"
                if sign:
                    part = _repeat(part, int(sign == "+"), 1 if sign == "?" else inf)
                else:
                    least = int(low or 0)
                    part = _repeat(part, least, int(high) if high else inf if comma else least)
            parts.append(part)
        return sequence(parts)

    def atom(self) -> Piece:
        start = self.at
        if found := self.take(_REFERENCE):
            self.plain = False
            name = found[1] or found[2] or found[3]
            group = self.groups.get(name, NOTHING)
            return Piece("again", group.shortest, group.longest, group.typical, source=name)
        if self.take(_FLAGS):
            self.plain = False
            return NOTHING
        if found := self.take(_GROUP):
            return self.group(*found.groups())
        if not (self.take(_CLASS) or self.take(_ESCAPE)):
            self.at += 1
        source = self.text[start : self.at]
        if source in ("^", "$", r"\A", r"\Z", r"\z", r"\b", r"\B", r"\G", r"\K", r"\m", r"\M"):
            at_end = self.at == len(self.text)
            self.plain &= (source == "^" and start == 0) or (source == "$" and at_end)
            return NOTHING
        return Piece("one", 1, 1, 1, source=source)

    def group(self, name: str | None, lookaround: str | None, manner: str | None) -> Piece:
        self.plain &= not lookaround and manner in (None, ":")
        captures = not lookaround and not manner
        self.opened += captures
        names = (str(self.opened), *filter(None, [name]))
        inner = self.choice()
        self.at += 1
        if lookaround:
            return Piece("ahead", parts=(inner,)) if lookaround == "=" else NOTHING
        if not captures:
            return inner
        self.groups |= dict.fromkeys(names, inner)
        return Piece("group", inner.shortest, inner.longest, inner.typical, (inner,), names=names)


def unrolled_length(text: str) -> int:
    """How many parts compiling makes of any text. It copies whatever has to be repeated."""
    groups: list[list[int]] = [[]]
    parser = _Parser(re.sub(r"(?<!\\)\s", "", text))
    while parser.at < len(parser.text):
        if groups[-1] and (found := parser.take(_QUANTIFIER)):
            groups[-1][-1] *= 1 + (found[1] == "+") + int(found[2] or 0)
        elif parser.take(_CLASS) or parser.take(_ESCAPE):
            groups[-1].append(1)
        else:
            sign, parser.at = parser.text[parser.at], parser.at + 1
            if sign == "(":
                groups.append([])
            else:
                size = sum(groups.pop()) if sign == ")" and len(groups) > 1 else 0
                groups[-1].append(1 + size)
    return sum(map(sum, groups))


@lru_cache(maxsize=2_000)
def parse_pattern(text: str) -> Pattern:
    """`text` must compile. Syntax that is not understood gives a tree that is not `plain`."""
    parser = _Parser(text)
    try:
        tree = parser.choice()
    except RecursionError:
        return Pattern(NOTHING, False, True, True)
    plain = parser.plain and parser.at == len(text) and not re.search(r"\(\?[^:P<]|\(\*", text)
    ends = re.sub(_CLASS, "x", re.sub(r"\\[^AZz]", "x", text))
    return Pattern(tree, plain, not re.search(r"\^|\\A", ends), not re.search(r"\$|\\[Zz]", ends))
