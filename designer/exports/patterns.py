r"""Rewrites a design's regular expression so that every engine reads it the same way.

The result suits JavaScript with the u flag, Python's `re` and PCRE2. An ordinary pattern comes
out unchanged but for its end: outside JavaScript, `$` also matches before a final line break.

    (?i)\Aab\u00e9{,2}\z  →  ^[aA][bB][éÉ]{0,2}$
"""

import re
import sys
import warnings
from functools import cache, lru_cache
from typing import NamedTuple

import regex


class Engine(NamedTuple):
    r"""`end` asserts the end of the text. `has_categories`: it knows \p{L} and its like."""

    end: str
    has_categories: bool


# A JSON Schema's patterns are JavaScript's, but Python's validator runs them through `re`.
JSON_SCHEMA = Engine("$", has_categories=False)
JAVASCRIPT = Engine("$", has_categories=True)
PCRE = Engine(r"$(?!\n)", has_categories=True)
PYTHON = Engine(r"\Z", has_categories=False)

_ESCAPE = r"""\\(?: u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w | u[0-9a-fA-F]{4} | U[0-9a-fA-F]{8}
    | x[0-9a-fA-F]{2} | 0[0-7]{0,2} | [pPN]\{[^}]*\} | [pP]\w | . )"""
_FLAGS = re.VERBOSE | re.DOTALL
_TOKEN = re.compile(
    rf"""(?P<set> \[\^?\]? (?: \[:\^?\w+:\] | \\. | [^\]] )* \] )
    | (?P<reference> \\[1-9]\d? | \(\?P=\w+\) )
    | (?P<escape> {_ESCAPE} )
    | (?P<remark> \(\?\#[^)]*\) )
    | (?P<group> \( (?: \?(?: P?<\w+> | <?[=!] | [:>] | [a-zA-Z]*(?:-[a-z]+)?[:)] | ) | \* )? )
    | (?P<repeat> (?: [*+?] | \{{(?: \d+(?:,\d*)? | ,\d* )\}} ) [?+]? )
    | (?P<other> . )""",
    _FLAGS,
)
_SET_MEMBER = re.compile(rf"\[:\^?\w+:\] | {_ESCAPE} | .", _FLAGS)
_CATEGORY = re.compile(r"\\[pP]\{(L[ultmo]?|M[nce]?|N[dlo]?|P[cdseifo]?|S[mcko]?|Z[slp]?)\}")
_CLASSES = frozenset(rf"\{letter}" for letter in "dDsSwW")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t", "f": "\f", "v": "\v", "a": "\a", "b": "\b"}
_MOST_REPEATS = 65_535  # PCRE2's limit


class _NotPortableError(Exception):
    pass


@lru_cache(maxsize=4096)
def portable(pattern: str, engine: Engine) -> str | None:
    """None for the few patterns that one of the engines has no way to say, such as recursion."""
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(_Translation(PYTHON).of(pattern))
        return _Translation(engine).of(pattern)
    except (_NotPortableError, re.error, Warning, OverflowError, RecursionError):
        return None


def escaped(text: str) -> str:
    """A pattern that matches this very text."""
    return "".join(_character(character) for character in text)


class _Translation:
    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self.flags: list[set[str]] = [set()]
        self.groups: list[str] = []

    def of(self, pattern: str) -> str:
        # Already spelled out, as when the pattern was imported from an exported validator.
        pattern = re.sub(r"(?<!\\)\$\(\?!\\n\)", "$", pattern)
        return "".join(self._token(t.lastgroup, t[0]) for t in _TOKEN.finditer(pattern))

    def _token(self, kind: str | None, text: str) -> str:
        flags = self.flags[-1]
        match kind:
            case "set":
                return self._set(text)
            case "group":
                return self._open(text)
            case "remark":
                return ""
            case "repeat":
                return _repeat(text)
            case "reference":
                if "i" in flags or (text[0] == "(" and text[4:-1] not in self.groups):
                    raise _NotPortableError
                return text if text[0] == "\\" else f"(?:\\{self.groups.index(text[4:-1]) + 1})"
        if text == ")" and len(self.flags) > 1:
            self.flags.pop()
        if text in ("^", "$") and "m" in flags:
            return r"(?<![^\n])" if text == "^" else r"(?![^\n])"
        if text in ("$", r"\Z", r"\z"):
            return self.engine.end
        if text == "." and "s" in flags:
            return r"[\s\S]"
        if text in (*"^.|)", r"\b", r"\B", r"\A") or text in _CLASSES:
            return "^" if text == r"\A" else text
        if self.engine.has_categories and _CATEGORY.fullmatch(text) and "i" not in flags:
            return text
        character = _literal(text)
        if character is None:
            return self._set(f"[{text}]")
        other = character.swapcase()
        if "i" in flags and other != character and len(other) == 1:
            return f"[{character}{other}]"
        return _character(character)

    def _open(self, text: str) -> str:
        flags = set(self.flags[-1])
        if switches := re.fullmatch(r"\(\?([a-zA-Z]*)-?([a-z]*)([:)])", text):
            flags = (flags | set(switches[1])) - set(switches[2])
            if not flags <= set("imsau"):
                raise _NotPortableError
            if switches[3] == ")":
                self.flags[-1] = flags
                return ""
            text = "(?:"
        elif text in ("(?", "(*"):
            raise _NotPortableError
        elif named := re.fullmatch(r"\((?:\?P?<(\w+)>)?", text):
            self.groups.append(named[1] or "")
            text = "("
        self.flags.append(flags)
        # JavaScript has no atomic groups. A plain one matches all that they do.
        return "(?:" if text == "(?>" else text

    def _set(self, text: str) -> str:
        opening = "[^" if text.startswith("[^") else "["
        if "i" in self.flags[-1]:
            return f"{opening}{_ranges(f'(?i)[{text[len(opening) :]}')}]"
        members: list[str] = _SET_MEMBER.findall(text[len(opening) : -1])
        written = []
        while members:
            first = members.pop(0)
            low = _literal(first)
            high = _literal(members[1]) if len(members) > 1 and members[0] == "-" else None
            if low is not None and high is not None:
                written.append(f"{_in_set(low)}-{_in_set(high)}")
                del members[:2]
            elif low is not None:
                is_safe_hyphen = first == "-" and not members and written[-1:] != [r"\-"]
                written.append("-" if is_safe_hyphen else _in_set(low))
            elif first in _CLASSES or (self.engine.has_categories and _CATEGORY.fullmatch(first)):
                written.append(first)
            else:
                written.append(_ranges(f"(?a)[{first}]" if first[0] == "[" else f"[{first}]"))
        return f"{opening}{''.join(written)}]"


def _repeat(text: str) -> str:
    if any(int(count) > _MOST_REPEATS for count in re.findall(r"\d+", text)):
        raise _NotPortableError
    return (text[:-1] if len(text) > 1 and text[-1] == "+" else text).replace("{,", "{0,")


def _literal(token: str) -> str | None:
    """The one character that a token stands for; None if it stands for a class of them."""
    if len(token) == 1:
        return token
    if token[0] == "[" or token[1] in "dDsSwWpPhN":
        return None
    if token[1] in "uUx0":
        text = token.encode().decode("unicode_escape").encode("utf-16", "surrogatepass")
        try:
            return text.decode("utf-16")
        except UnicodeDecodeError:
            raise _NotPortableError from None
    if token[1].isascii() and token[1].isalnum() and token[1] not in _CONTROLS:
        raise _NotPortableError
    return _CONTROLS.get(token[1], token[1])


def _character(character: str, special: str = r"\^$.|?*+()[]{}") -> str:
    if character in "\n\r\t":
        return repr(character)[1:-1]
    if ord(character) < 0x100 and not character.isprintable():
        return f"\\x{ord(character):02x}"
    return f"\\{character}" if character in special else character


def _in_set(character: str) -> str:
    return _character(character, r"\^-[]")


@cache
def _every_character() -> str:
    """In order, with a NUL in place of each surrogate, which no text holds."""
    return "".join(chr(n) if not 0xD800 <= n < 0xE000 else "\0" for n in range(sys.maxunicode + 1))


@lru_cache(maxsize=256)
def _ranges(one_of: str) -> str:
    """What a set matches, spelled out: "(?i)[a-c]" → "A-Ca-c"."""
    written = []
    try:
        runs = [run.span() for run in regex.finditer(f"{one_of}+", _every_character())]
    except regex.error:
        raise _NotPortableError from None
    for start, stop in runs:
        first = 0xE000 if 0xD800 <= start < 0xE000 else start
        last = 0xD7FF if 0xD800 < stop <= 0xE000 else stop - 1
        if first <= last:
            written.append("-".join(_in_set(chr(n)) for n in dict.fromkeys((first, last))))
    return "".join(written)
