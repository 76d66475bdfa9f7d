"""Reads the statements that define and change enums, domains and composite types."""

from designer.importers.draft import Data
from designer.importers.sql.catalog import Column, DeclaredType, Table
from designer.importers.sql.context import NOT_UNDERSTOOD, Context
from designer.importers.sql.elements import read_column, read_elements
from designer.importers.sql.settling import apply_checks
from designer.importers.sql.tokens import Cursor, Unreadable
from designer.text import quoted


def create_type(context: Context, cursor: Cursor) -> None:
    if_missing = cursor.accept("IF", "NOT", "EXISTS") or context.guarded
    name = cursor.dotted_name()
    cursor.skip("AS", "FROM", "IS", "OBJECT")
    holder = Table(context.schema_of(name), name[-1], context.statement.place)
    if cursor.peek().key == "(":
        read_elements(context, holder, cursor.group())
        members = [
            {"name": column.name, "nullable": True} | _flat(column.value)
            for column in holder.columns.values()
        ]
        column = Column(holder.name, holder.place, {"type": "object", "fields": members})
    elif cursor and cursor.peek().key not in ("TABLE", "RANGE", "VARRAY"):
        # A domain's checks call the value VALUE.
        subject = cursor.peek()._replace(kind="word", text="VALUE", key="VALUE")
        read_column(context, holder, Cursor([subject, *cursor.tokens[cursor.at :]]))
        apply_checks(holder, context.report)
        column = holder.columns["VALUE"]
    else:
        return  # a column of this type is reported as of an unknown one
    catalog = context.catalog
    twin = catalog.find_type(holder.full_name)
    if twin and twin.name == holder.name:
        if if_missing:
            return
        catalog.remove_type(twin)
    catalog.add_type(DeclaredType(holder.schema, holder.name, column))


def _flat(value: Data) -> Data:
    """Composite types stay one level deep, or a chain of them could grow without bound."""
    inner = value
    while "items" in inner:
        inner = inner["items"]
    return {"type": "any"} if "fields" in inner else value


def alter_type(context: Context, cursor: Cursor) -> None:
    name = cursor.dotted_name()
    if cursor.peek().key == "OWNER" or cursor.accept("VALIDATE"):
        return
    declared = context.catalog.find_type(name, context.schema)
    if declared is None:
        raise Unreadable(f"the type {quoted('.'.join(name))} is not defined")
    # The columns of this type share the list.
    values = declared.column.value.get("enum")
    if cursor.accept("RENAME", "TO"):
        new_name = cursor.name()
        context.catalog.remove_type(declared)
        declared.name = new_name
        context.catalog.add_type(declared)
    elif cursor.accept("SET", "SCHEMA"):
        declared.schema = cursor.name()
    elif values is not None and cursor.accept("ADD", "VALUE"):
        cursor.accept("IF", "NOT", "EXISTS")
        value, side, neighbour = cursor.name(), cursor.take().key, cursor.take().text
        at = values.index(neighbour) + (side == "AFTER") if side and neighbour in values else None
        if value not in values:
            values.insert(len(values) if at is None else at, value)
    elif values is not None and cursor.accept("RENAME", "VALUE"):
        old = cursor.name()
        cursor.skip("TO")
        new = cursor.name()
        values[:] = dict.fromkeys(new if value == old else value for value in values)
        for _, column in _columns_of(context, declared):
            column.default = new if column.default == old else column.default
    else:
        raise Unreadable(NOT_UNDERSTOOD)


def drop_type(context: Context, cursor: Cursor) -> None:
    cursor.accept("IF", "EXISTS")
    for item in cursor.parts():
        if declared := context.catalog.find_type(item.dotted_name(), context.schema):
            context.catalog.remove_type(declared)
            if cursor.tokens[-1].key == "CASCADE":
                for table, column in _columns_of(context, declared):
                    table.drop_column(column)


def _columns_of(context: Context, declared: DeclaredType) -> list[tuple[Table, Column]]:
    return [
        (table, column)
        for table in context.catalog.tables
        for column in table.columns.values()
        if column.declared_type is declared
    ]
