"""Reads primary keys, unique keys and indexes."""

from collections.abc import Sequence
from itertools import takewhile

from designer.importers.sql.catalog import Check, Column, Table, TableKey, called
from designer.importers.sql.context import Context
from designer.importers.sql.dialects import MYSQL
from designer.importers.sql.mentions import mentions
from designer.importers.sql.naming import default_name
from designer.importers.sql.tokens import Cursor, Token, Unreadable

_KEY_NOISE = ("KEY", "INDEX", "CLUSTERED", "NONCLUSTERED", "HASH", "NULLS", "NOT", "DISTINCT")
_SEARCHING = frozenset({"FULLTEXT", "SPATIAL", "VECTOR", "GIN", "GIST", "HNSW", "IVFFLAT"})


def read_key(
    context: Context, table: Table, column: Column | None, part: Cursor, token: Token, name: str
) -> None:
    """What follows PRIMARY or UNIQUE, on a column or on the table."""
    part.skip(*_KEY_NOISE[: 5 if column else None])
    if_missing = part.accept("IF", "NOT", "EXISTS")
    key = TableKey([], context.place(token), name, primary=token.key != "UNIQUE")
    if column and part.peek().key != "(":
        key.columns = [column.name]
    elif part.accept("USING", "INDEX"):
        if not (indexes := called(part.name(), table.keys)):
            raise Unreadable("the key names no known index")
        table.drop(indexes)
        key.columns, key.name = indexes[0].columns, name or indexes[0].name
    else:
        if part.peek().key not in ("(", "USING"):
            key.name = part.peek().text
        _read_columns(table, key, part)
    if key.primary and context.dialect is MYSQL:
        key.name = "PRIMARY"
    if if_missing and called(key.name, table.keys):
        return
    key.name = key.name or default_name(table, key, context.dialect)
    table.keys.append(key)
    # They stay so when the key is dropped.
    for member in filter(None, map(table.column, key.columns if key.primary else ())):
        member.not_null = True


def read_exclusion(context: Context, table: Table, token: Token, name: str) -> None:
    lost = f"{table.name} has an EXCLUDE constraint, which a design cannot hold."
    table.keys.append(TableKey([], context.place(token), name, lost=lost))


def read_plain_index(context: Context, table: Table, part: Cursor, token: Token) -> None:
    """KEY or INDEX among a table's columns. Its name is one that no unique key can be given."""
    part.skip("KEY", "INDEX", "IF", "NOT", "EXISTS")
    name = "" if part.peek().key in ("(", "USING") else part.peek().text
    _add_plain_index(context, table, name, part)
    _note_index(context, table.name, token)


def _add_plain_index(context: Context, table: Table, name: str, part: Cursor) -> None:
    """Of its columns, those before the first expression are kept: no search gets past that."""
    is_search = any(token.kind == "word" and token.key in _SEARCHING for token in part.tokens)
    while part and part.peek().key != "(":
        part.take()
    items = part.group()
    index = TableKey([], table.place, unique=False, descending=_descending(items))
    index.columns = [name or "" for name in takewhile(bool, map(_indexed_column, items))]
    index.name = name or default_name(table, index, context.dialect, is_index=True)
    index.is_search = is_search
    table.indexes[(index.name or f"({len(table.indexes)})").casefold()] = index


def _note_index(context: Context, table: str, token: Token) -> None:
    topic = "Plain indexes (not exported, but checked against the workload on the Advice tab)"
    context.note("ignored", topic, token, f"An index on {table}.")


def create_index(context: Context, cursor: Cursor) -> None:
    is_unique = any(token.key == "UNIQUE" for token in cursor.tokens[: cursor.at])
    replaces = cursor.tokens[1].key == "OR"
    cursor.skip("CONCURRENTLY")
    if_missing = cursor.accept("IF", "NOT", "EXISTS") or context.guarded
    name = "" if cursor.peek().key == "ON" else cursor.dotted_name()[-1]
    if not cursor.seek("ON"):
        raise Unreadable("it names no table")
    cursor.skip("ONLY")
    start = cursor.at
    is_partial = any(token.key == "WHERE" for token in cursor.tokens[start:])
    if not is_unique and not (is_partial and context.find(cursor.dotted_name())):
        cursor.at = start
        target = cursor.dotted_name()
        if table := context.find(target):
            table.drop(called(name, table.keys) if replaces else [])
            if not (if_missing and name and name.casefold() in table.indexes):
                _add_plain_index(context, table, name, cursor)
        _note_index(context, target[-1], cursor.tokens[0])
        return
    cursor.at = start
    table = context.existing_table(cursor)
    if name and if_missing and (called(name, table.keys) or name.casefold() in table.indexes):
        return
    table.drop(called(name, table.keys) if replaces else [])
    key = TableKey([], context.place(cursor.peek()), name, unique=is_unique)
    _read_columns(table, key, cursor)
    rest = cursor.tokens[cursor.at :] if cursor.seek("WHERE") else ()
    if not (is_unique and _only_excludes_nulls(rest, key.columns)):
        # SQL Server's storage options follow the condition.
        if not (condition := list(takewhile(lambda token: token.key not in ("WITH", "ON"), rest))):
            raise Unreadable("its WHERE has no condition")
        text = context.source(condition[0], condition[-1])
        key.where = Check(text, context.dialect, mentions(table, condition), key.place)
    key.name = name or default_name(table, key, context.dialect, is_index=True)
    table.keys.append(key)


def drop_index(context: Context, cursor: Cursor) -> None:
    cursor.skip("CONCURRENTLY", "IF", "EXISTS")
    for item in cursor.parts():
        name = item.dotted_name()
        if item.accept("ON"):
            tables = list(filter(None, [context.find(item.dotted_name())]))
        else:
            tables = _owners(context, name)
        for table in tables:
            table.drop(called(name[-1], table.keys))
            table.indexes.pop(name[-1].casefold(), None)


def alter_index(context: Context, cursor: Cursor) -> None:
    cursor.accept("IF", "EXISTS")
    old = cursor.dotted_name()
    if cursor.accept("RENAME", "TO"):
        rename_index(context, old, cursor.name())


def rename_index(context: Context, old: list[str], new: str) -> bool:
    """False if there is no such index."""
    tables = _owners(context, old)
    for table in tables:
        for key in called(old[-1], table.keys):
            key.name = new
        table.rename_index(old[-1], new)
    return bool(tables)


def _owners(context: Context, name: list[str]) -> list[Table]:
    """The tables with this index. Before its name may stand a schema or, in T-SQL, the table."""
    catalog, folded = context.catalog, name[-1].casefold()
    tables = [t for t in catalog.tables if folded in t.indexes or called(folded, t.keys)]
    near = [t for t in tables if catalog.same_schema(t.schema, context.schema_of(name))]
    return near or [t for t in tables if len(name) == 1 or t.name.casefold() == name[-2].casefold()]


def _read_columns(table: Table, key: TableKey, part: Cursor) -> None:
    while part and part.peek().key != "(":
        part.take()
    if not (items := part.group()):
        raise Unreadable("the key names no column")
    key.descending = _descending(items)
    names = [_indexed_column(item) for item in items]
    key.columns = [name for name in names if name]
    if None in names:
        noun = "A unique key" if key.unique else "A partial index"
        key.lost = f"{noun} of {table.name} is on an expression, not on columns."


def _descending(items: Sequence[Cursor]) -> frozenset[int]:
    return frozenset(
        at for at, item in enumerate(items) if any(token.key == "DESC" for token in item.tokens)
    )


def _indexed_column(item: Cursor) -> str | None:
    """ "name(20) DESC" → "name". What is unique in lower case is unique as it stands, too."""
    while True:
        if item.peek().key in ("LOWER", "UPPER") and item.peek(1).key == "(":
            item.take()
        following = item.peek(1)
        ends = following.kind in ("end", "word") or following.key == "::"
        if item.peek().key != "(" or not ends:
            break
        item = Cursor(item.peek().inner)
    is_prefix = [token.kind for token in following.inner] == ["number"]
    is_name = item.peek().kind in ("word", "quoted", "string") and item.peek().key != "CASE"
    return item.name() if is_name and (ends or is_prefix) and following.key != "IS" else None


def _only_excludes_nulls(condition: Sequence[Token], columns: list[str]) -> bool:
    allowed = {"IS", "NOT", "NULL", "AND", *(name.upper() for name in columns)}
    keys = [token.key for token in condition]
    for position, token in enumerate(condition):
        if token.key in ("WITH", "ON"):
            break
        if token.key == "(":
            if not _only_excludes_nulls(token.inner, columns):
                return False
        elif (
            token.text.upper() not in allowed
            or (token.key == "NULL" and keys[position - 1] != "NOT")
            or (token.key == "NOT" and keys[position - 1] != "IS")
            or (token.text.upper() not in ("IS", "NOT", "NULL", "AND") and "IS" not in keys)
        ):
            return False
    return True
