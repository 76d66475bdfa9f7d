"""A file's syntax tree, and the places in it."""

import re
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser, Query, QueryCursor

from designer.caching import cached_property
from designer.errors import InputError
from designer.importers.names import printable
from designer.importers.report import SourcePlace
from designer.text import quoted

_ESCAPE = re.compile(
    r"\\(?:u\{([0-9a-fA-F]{1,5}|10[0-9a-fA-F]{4})\}|u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([\s\S]))"
)
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "b": "\b", "f": "\f", "v": "\v", "0": "\0", "\n": ""}
_LONGEST_EXCERPT = 60
_MOST_FAULTS = 50


@cache
def _language(has_markup: bool) -> Language:
    grammars = tree_sitter_typescript
    return Language(grammars.language_tsx() if has_markup else grammars.language_typescript())


@cache
def _calls(has_markup: bool) -> Query:
    return Query(_language(has_markup), "(call_expression function: (identifier) @name)")


class Code:
    """TypeScript's grammar reads JavaScript too, which alone may hold JSX."""

    def __init__(self, name: str, text: str) -> None:
        self.name, self._has_markup = name, name.endswith(".js")
        self.root = Parser(_language(self._has_markup)).parse(text.encode()).root_node

    @cached_property
    def called_names(self) -> frozenset[str]:
        """Of the functions that it calls without an owner."""
        cursor = QueryCursor(_calls(self._has_markup))
        return frozenset(map(text_of, cursor.captures(self.root).get("name", ())))

    def faults(self) -> Iterator[Node]:
        """Where the text breaks the grammar, in its order. The first few tell enough."""
        pending, left = [self.root], _MOST_FAULTS
        while pending and left:
            node = pending.pop()
            if node.is_error or node.is_missing:
                left -= 1
                yield node
            else:
                pending += reversed([child for child in node.children if child.has_error])


class Site(NamedTuple):
    code: Code
    node: Node

    @property
    def place(self) -> SourcePlace:
        return SourcePlace(self.code.name, self.node.start_point[0] + 1)

    @property
    def excerpt(self) -> str:
        """Its start, in quotes."""
        whole = printable(" ".join(text_of(self.node)[: 10 * _LONGEST_EXCERPT].split()))
        return quoted(whole if len(whole) <= _LONGEST_EXCERPT else f"{whole[:_LONGEST_EXCERPT]}…")

    def refusal(self) -> InputError:
        """For a place where the text breaks the grammar."""
        if self.node.is_missing:
            return InputError(f"{self.place}: {quoted(self.node.type)} is missing here.")
        return InputError(f"{self.place}: {self.excerpt} is not valid, or is cut short.")

    def statement(self) -> "Site":
        """The statement that this is part of."""
        node = self.node
        while node.parent is not None and node.parent.type not in ("program", "statement_block"):
            node = node.parent
        return Site(self.code, node)

    def comments(self) -> list[str]:
        """Those on the lines just above it."""
        found: list[str] = []
        node = self.node
        while (above := node.prev_sibling) is not None and above.type == "comment":
            before = above.prev_sibling
            ends_a_line = before is not None and before.end_point[0] == above.start_point[0]
            if ends_a_line or above.end_point[0] + 1 < node.start_point[0]:
                break
            found.append(text_of(node := above))
        return found[::-1]


def text_of(node: Node | None) -> str:
    return (node.text or b"").decode() if node is not None else ""


def parts(node: Node | None) -> list[Node]:
    """Its children, without punctuation and comments."""
    return [one for one in node.named_children if one.type != "comment"] if node else []


def unescaped(text: str) -> str:
    def character(match: re.Match[str]) -> str:
        code = match[1] or match[2] or match[3]
        return chr(int(code, 16)) if code else _LETTERS.get(match[4], match[4])

    if "\\" not in text:
        return text
    # An emoji is escaped as two halves, which make one character only together.
    return (
        _ESCAPE.sub(character, text).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    )


def name_of(node: Node | None) -> str:
    """A name, which may be written as a string."""
    is_string = node is not None and node.type == "string"
    return unescaped(text_of(node)[1:-1]) if is_string else text_of(node)
