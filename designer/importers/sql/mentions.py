"""The columns that a condition names, found without parsing it."""

from collections.abc import Iterator, Sequence

from designer.importers.sql.catalog import Column, Table
from designer.importers.sql.tokens import Token


def mentions(table: Table, condition: Sequence[Token]) -> dict[str, Column]:
    words = set(_words(condition))
    return {name.casefold(): c for name, c in table.columns.items() if name.casefold() in words}


def _words(tokens: Sequence[Token]) -> Iterator[str]:
    for position, token in enumerate(tokens):
        yield from _words(token.inner)
        is_type = position and tokens[position - 1].key == "::"
        is_function = position + 1 < len(tokens) and tokens[position + 1].key == "("
        if token.kind in ("word", "quoted") and not (is_type or is_function):
            yield token.text.casefold()
