"""Reads the actions of ALTER TABLE."""

from designer.importers.names import is_usable
from designer.importers.sql.catalog import Column, Table
from designer.importers.sql.dialects import MYSQL
from designer.importers.sql.elements import (
    Context,
    existing_table,
    is_constraint,
    read_column,
    read_default,
    read_elements,
    set_type,
)
from designer.importers.sql.tokens import Cursor, Unreadable
from designer.text import quoted

_VERBS = frozenset({"ADD", "DROP", "ALTER", "MODIFY", "CHANGE", "RENAME", "ATTACH", "COMMENT"})


def alter_table(context: Context, cursor: Cursor) -> None:
    cursor.accept("IF", "EXISTS")
    cursor.skip("ONLY")
    start = cursor.at
    cursor.dotted_name()
    if _VERBS.isdisjoint(token.key for token in cursor.tokens[cursor.at :]):
        return  # owners, triggers and the like, which views and sequences have too
    cursor.at = start
    table = existing_table(context, cursor)
    verb = ""
    for action in cursor.parts():
        action.accept("WITH", "CHECK") or action.accept("WITH", "NOCHECK")
        if action.peek().key in _VERBS:
            verb = action.take().key
        elif verb != "ADD" or context.dialect is MYSQL or action.peek().key in ("OWNER", "SET"):
            continue  # elsewhere one ADD may serve a whole list
        try:
            _ACTIONS[verb](context, table, action)
        except Unreadable as problem:
            context.unread(table, action, problem)


def _column(table: Table, action: Cursor) -> Column:
    name = action.name()
    if (column := table.column(name)) is None:
        raise Unreadable(f"there is no column {quoted(name)}")
    return column


def _add(context: Context, table: Table, action: Cursor) -> None:
    if action.peek().key in ("PARTITION", "SUPPLEMENTAL"):
        return
    action.skip("COLUMN")
    action.accept("IF", "NOT", "EXISTS")
    while action.peek().key == "(":
        read_elements(context, table, action.group())
        if not action.accept("ADD"):
            return
    if action:
        read_elements(context, table, [Cursor(action.tokens[action.at :])])


def _drop(context: Context, table: Table, action: Cursor) -> None:
    if action.accept("PRIMARY", "KEY"):
        table.drop([key for key in table.keys if key.primary])
    elif action.peek().key in ("CONSTRAINT", "FOREIGN", "INDEX", "KEY", "CHECK", "PARTITION"):
        only_keys = action.peek().key in ("INDEX", "KEY")
        action.skip("CONSTRAINT", "FOREIGN", "INDEX", "KEY", "CHECK", "PARTITION", "IF", "EXISTS")
        name = action.name().casefold()
        candidates = table.keys if only_keys else table.constraints
        table.drop([key for key in candidates if key.name.casefold() == name])
    else:
        action.skip("COLUMN")
        if_exists = action.accept("IF", "EXISTS")
        for item in action.group() or [action]:
            if not if_exists or table.column(item.peek().text):
                table.drop_column(_column(table, item))


def _alter(context: Context, table: Table, action: Cursor) -> None:
    if action.peek().key in ("CONSTRAINT", "INDEX", "CHECK"):
        return
    action.skip("COLUMN")
    start = action.at
    column = _column(table, action)
    if action.accept("SET", "DEFAULT"):
        read_default(context, table, column, action)
    elif action.accept("DROP", "DEFAULT"):
        column.default = None
    elif action.accept("SET", "NOT", "NULL"):
        column.not_null = True
    elif action.accept("DROP", "NOT", "NULL"):
        column.not_null = False
    elif action.accept("TYPE") or action.accept("SET", "DATA", "TYPE"):
        set_type(context, table, column, action)
    elif action.accept("ADD", "GENERATED"):
        column.automatic = True
    elif action.peek().key not in ("SET", "DROP", "ADD", "RESET", "RESTART"):
        action.at = start
        read_column(context, table, action, keep=True)


def _modify(context: Context, table: Table, action: Cursor) -> None:
    action.skip("COLUMN")
    for item in action.group() or [action]:
        if not is_constraint(item):
            column = _column(table, Cursor([item.peek()]))
            if context.dialect is MYSQL:  # which restates the whole column
                column.not_null, column.default = False, None
            read_column(context, table, item, keep=True)


def _change(context: Context, table: Table, action: Cursor) -> None:
    action.skip("COLUMN")
    context.catalog.rename_column(table, _column(table, action), _new_name(Cursor([action.peek()])))
    _modify(context, table, action)


def _rename(context: Context, table: Table, action: Cursor) -> None:
    if action.accept("TO") or action.accept("AS") or action.peek(1).kind == "end":
        context.catalog.rename(table, _new_name(action))
    elif action.peek().key in ("CONSTRAINT", "INDEX", "KEY"):
        action.take()
        old = action.name()
        action.skip("TO")
        for key in table.constraints:
            key.name = action.peek().text if key.name == old else key.name
    else:
        action.skip("COLUMN")
        column = _column(table, action)
        action.skip("TO")
        context.catalog.rename_column(table, column, _new_name(action))


def _new_name(action: Cursor) -> str:
    if not is_usable(name := action.dotted_name()[-1]):
        raise Unreadable("a design cannot hold the new name")
    return name


def _attach(context: Context, table: Table, action: Cursor) -> None:
    action.skip("PARTITION")
    partition = existing_table(context, action)
    if partition.partition_of is None and table.whole is not partition:
        partition.partition_of = table


def _comment(context: Context, table: Table, action: Cursor) -> None:
    action.skip("=")
    table.comment = action.take().text


_ACTIONS = {
    "ADD": _add, "DROP": _drop, "ALTER": _alter, "MODIFY": _modify, "CHANGE": _change,
    "RENAME": _rename, "ATTACH": _attach, "COMMENT": _comment,
}  # fmt: skip
