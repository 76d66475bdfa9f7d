"""Reads the comments on tables and columns."""

from contextlib import suppress

from designer.importers.sql.context import Context
from designer.importers.sql.tokens import Cursor


def comment_on(context: Context, cursor: Cursor) -> None:
    kind = cursor.take().key
    if kind in ("TABLE", "COLUMN"):
        name = cursor.dotted_name()
        column = name.pop() if kind == "COLUMN" and len(name) > 1 else None
        text = "".join(token.text for token in cursor.tokens[cursor.at :] if token.kind == "string")
        _describe(context, name, column, text)


def read_extended_property(context: Context, cursor: Cursor) -> None:
    """The arguments of sp_addextendedproperty, which is how SQL Server keeps comments."""
    given = cursor.arguments(
        "name", "value", *(f"level{n}{part}" for n in "012" for part in ("type", "name"))
    )
    level = given.get("level2type", "NULL").upper()
    with suppress(KeyError):
        if given["name"] == "MS_Description" and level in ("COLUMN", "NULL"):
            column = given["level2name"] if level == "COLUMN" else None
            _describe(context, [given["level0name"], given["level1name"]], column, given["value"])


def _describe(context: Context, name: list[str], column: str | None, text: str) -> None:
    table = context.find(name)
    subject = table.column(column) if table and column else table
    if subject:
        subject.comment = text
