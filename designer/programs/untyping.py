"""JavaScript from the TypeScript of our own helpers, which use types only to annotate."""

from collections.abc import Iterator

import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

_TYPES = ("type_annotation", "type_parameters", "type_arguments", "type_alias_declaration")
_ASSERTIONS = ("as_expression", "non_null_expression")


def without_types(source: str) -> str:
    """ "function f(a?: any): number" → "function f(a)"."""
    text = bytearray(source.encode())
    tree = Parser(Language(tree_sitter_typescript.language_typescript())).parse(bytes(text))
    for start, end in sorted(_spans(tree.root_node), reverse=True):
        del text[start:end]
    return text.decode()


def _spans(node: Node) -> Iterator[tuple[int, int]]:
    children = node.children
    if node.type in _ASSERTIONS:
        children = children[:1]
        yield children[0].end_byte, node.end_byte
    for child in children:
        if child.type in _TYPES or (child.type, node.type) == ("?", "optional_parameter"):
            yield child.start_byte, child.end_byte
        else:
            yield from _spans(child)
