"""Reads the statements that define tables, types, indexes and comments."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from designer.importers.draft import Data
from designer.importers.sql.alterations import alter_table
from designer.importers.sql.catalog import Column, Table
from designer.importers.sql.elements import (
    Context,
    existing_table,
    note_index,
    read_column,
    read_elements,
    read_unique_index,
)
from designer.importers.sql.tokens import Cursor, Unreadable

# SQLite's own bookkeeping, which .dump writes like any other table.
INTERNAL = re.compile(r"sqlite_(?:sequence|stat\d|master|schema)$", re.I)


def _create_table(context: Context, cursor: Cursor) -> None:
    kinds = {token.key for token in cursor.tokens[: cursor.at]}
    if_missing = cursor.accept("IF", "NOT", "EXISTS")
    *schemas, name = cursor.dotted_name()
    table = Table(schemas[-1] if schemas else context.schema, name, context.statement.place)
    if INTERNAL.match(name):
        return
    if kinds & {"TEMP", "TEMPORARY", "VIRTUAL"} or name.startswith("#"):
        context.report.note("ignored", "Temporary and virtual tables", table.place, name)
        return
    if cursor.accept("PARTITION", "OF"):
        table.partition_of = existing_table(context, cursor)
        table.copy_columns(table.partition_of)
    elif cursor.accept("LIKE"):
        original = existing_table(context, cursor)
        table.copy_columns(original)
        table.keys = [replace(key) for key in original.keys]
    elif cursor.peek().key == "(":
        elements = cursor.group()
        if cursor.accept("INHERITS"):
            parents = [existing_table(context, item) for item in cursor.group()]
            for parent in parents:
                table.copy_columns(parent)
        else:
            parents = []
        read_elements(context, table, elements)
        # Before PostgreSQL 10, a partition was a child table that added no column.
        if len(parents) == 1 and len(table.columns) == len(parents[0].columns):
            table.partition_of = parents[0]
        if cursor.seek("COMMENT"):
            cursor.skip("=")
            table.comment = cursor.take().text
    else:
        raise Unreadable("it does not list its columns")
    twin = context.catalog.find([table.schema, name])
    if twin and (twin.schema, twin.name) == (table.schema, name):
        if if_missing:
            return
        text = f"{name} is defined again at {table.place}; the later one is used."
        context.report.note("skipped", "Tables defined twice", twin.place, text)
        context.catalog.remove(twin)
    context.catalog.add(table)


def _drop_table(context: Context, cursor: Cursor) -> None:
    cursor.accept("IF", "EXISTS")
    for item in cursor.parts():
        name = item.dotted_name()
        table = context.catalog.find(name, context.schema)
        # Dumps drop each table before they create it, also when another schema has its twin.
        if table and (len(name) > 1 or table.schema in (context.schema, "public", "dbo")):
            context.catalog.remove(table)
            topic = "Tables that the script drops again"
            context.report.note("skipped", topic, context.statement.place, table.name)


def _rename_table(context: Context, cursor: Cursor) -> None:
    for item in cursor.parts():
        table = existing_table(context, item)
        item.skip("TO")
        context.catalog.rename(table, item.dotted_name()[-1])


def _create_index(context: Context, cursor: Cursor) -> None:
    if cursor.seek("ON"):
        cursor.skip("ONLY")
        note_index(context, cursor.dotted_name()[-1], cursor.tokens[0])


def _create_unique_index(context: Context, cursor: Cursor) -> None:
    if not cursor.seek("ON"):
        raise Unreadable("it names no table")
    name = cursor.tokens[cursor.at - 2].text
    cursor.skip("ONLY")
    read_unique_index(context, existing_table(context, cursor), name, cursor)


def _drop_index(context: Context, cursor: Cursor) -> None:
    cursor.skip("CONCURRENTLY", "IF", "EXISTS")
    name = cursor.dotted_name()[-1]
    tables = list(context.catalog.tables)
    if cursor.accept("ON"):
        tables = [table] if (table := context.catalog.find(cursor.dotted_name())) else []
    for table in tables:
        table.keys = [key for key in table.keys if key.primary or key.name != name]


def _alter_index(context: Context, cursor: Cursor) -> None:
    cursor.accept("IF", "EXISTS")
    old = cursor.dotted_name()[-1]
    if cursor.accept("RENAME", "TO"):
        new = cursor.name()
        for key in (key for table in context.catalog.tables for key in table.keys):
            key.name = new if key.name == old else key.name


def _create_type(context: Context, cursor: Cursor) -> None:
    """An enum, a domain, an alias or a composite type."""
    name = cursor.dotted_name()[-1]
    cursor.skip("AS", "FROM", "IS", "OBJECT")
    holder = Table("", name, context.statement.place)
    if cursor.peek().key == "(":
        read_elements(context, holder, cursor.group())
        members = [
            {"name": column.name, "nullable": True} | _flat(column.value)
            for column in holder.columns.values()
        ]
        value = {"type": "object", "fields": members}
        context.catalog.types[name.lower()] = Column(name, holder.place, value)
    elif cursor and cursor.peek().key not in ("TABLE", "RANGE", "VARRAY"):
        # A domain's checks call the value VALUE.
        subject = cursor.peek()._replace(kind="word", text="VALUE", key="VALUE")
        read_column(context, holder, Cursor([subject, *cursor.tokens[cursor.at :]]))
        context.catalog.types[name.lower()] = holder.columns["VALUE"]


def _flat(value: Data) -> Data:
    """Composite types stay one level deep, or a chain of them could grow without bound."""
    inner = value
    while "items" in inner:
        inner = inner["items"]
    return {"type": "any"} if "fields" in inner else value


def _alter_type(context: Context, cursor: Cursor) -> None:
    types, name = context.catalog.types, cursor.dotted_name()[-1].lower()
    # The columns of this type share the list.
    values = types[name].value.get("enum") if name in types else None
    if name in types and cursor.accept("RENAME", "TO"):
        new_name = cursor.name().lower()
        types[new_name] = types.pop(name)
    elif values is not None and cursor.accept("ADD", "VALUE"):
        cursor.accept("IF", "NOT", "EXISTS")
        if (value := cursor.name()) not in values:
            values.append(value)
    elif values is not None and cursor.accept("RENAME", "VALUE"):
        old = cursor.name()
        cursor.skip("TO")
        new = cursor.name()
        values[:] = dict.fromkeys(new if value == old else value for value in values)
        for column in (c for table in context.catalog.tables for c in table.columns.values()):
            if column.value.get("enum") is values and column.default == old:
                column.default = new


def _comment_on(context: Context, cursor: Cursor) -> None:
    kind = cursor.take().key
    if kind in ("TABLE", "COLUMN"):
        name = cursor.dotted_name()
        column = name.pop() if kind == "COLUMN" and len(name) > 1 else None
        text = "".join(token.text for token in cursor.tokens[cursor.at :] if token.kind == "string")
        _describe(context, name, column, text)


def read_extended_property(context: Context, cursor: Cursor) -> None:
    """sp_addextendedproperty, which is how SQL Server keeps comments."""
    order = ["name", "value", *(f"level{n}{part}" for n in "012" for part in ("type", "name"))]
    cursor.dotted_name()
    given = {
        (item.peek().text[1:].lower() if item.peek(1).key == "=" else default): item.tokens[-1].text
        for default, item in zip(order, cursor.parts(), strict=False)
    }
    level = given.get("level2type", "NULL").upper()
    with suppress(KeyError):
        if given["name"] == "MS_Description" and level in ("COLUMN", "NULL"):
            column = given["level2name"] if level == "COLUMN" else None
            _describe(context, [given["level0name"], given["level1name"]], column, given["value"])


def _describe(context: Context, name: list[str], column: str | None, text: str) -> None:
    table = context.catalog.find(name, context.schema)
    subject = table.column(column) if table and column else table
    if subject:
        subject.comment = text


READERS: dict[tuple[str, str], Callable[[Context, Cursor], None]] = {
    ("CREATE", "TABLE"): _create_table,
    ("ALTER", "TABLE"): alter_table,
    ("DROP", "TABLE"): _drop_table,
    ("RENAME", "TABLE"): _rename_table,
    ("CREATE", "INDEX"): _create_index,
    ("CREATE", "UNIQUE"): _create_unique_index,
    ("ALTER", "INDEX"): _alter_index,
    ("DROP", "INDEX"): _drop_index,
    ("CREATE", "TYPE"): _create_type,
    ("CREATE", "DOMAIN"): _create_type,
    ("ALTER", "TYPE"): _alter_type,
    ("COMMENT", "ON"): _comment_on,
}
