"""Names for generated code, valid in JavaScript, TypeScript and Python alike."""

import keyword
import unicodedata
from collections.abc import Iterable
from typing import Literal

from designer.layout.names import styled, unused, words

Case = Literal["camelCase", "snake_case", "PascalCase"]

_JAVASCRIPT_WORDS = """
    arguments await break case catch class const continue debugger default delete do else enum eval
    export extends false finally for function if implements import in instanceof interface let new
    null package private protected public return static super switch this throw true try typeof
    undefined var void while with yield NaN Infinity
"""
_KEYWORDS = frozenset(_JAVASCRIPT_WORDS.split()) | frozenset(keyword.kwlist)


def identifier(name: str, case: Case) -> str:
    """ "Line <b>item</b>" → "LineBItemB"; "2nd class" → "n2nd_class"; "class" → "class_"."""
    # Python reads identifiers in this form, so two that differ only outside it would clash.
    parts = words(unicodedata.normalize("NFKC", name))
    text = styled(parts, case)
    text = text[:1].upper() + text[1:] if case == "PascalCase" else text
    text = "".join(c for c in unicodedata.normalize("NFKC", text) if f"a{c}".isidentifier())
    if not text.isidentifier():
        text = ("N" if case == "PascalCase" else "n") + text
    return f"{text}_" if text in _KEYWORDS else text


class Scope:
    """Hands out identifiers that differ from each other and from those that are `taken`."""

    def __init__(self, case: Case, taken: Iterable[str] = ()) -> None:
        self.case: Case = case
        self._reserved = frozenset(taken)
        self._taken = set(self._reserved)

    def new(self, name: str) -> str:
        text = identifier(name, self.case)
        return unused(f"{text}_" if text in self._reserved else text, self._taken)

    def copy(self) -> "Scope":
        twin = Scope(self.case, self._reserved)
        twin._taken |= self._taken
        return twin
