"""Reads what stands between the commas of a table's definition: columns and constraints."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from designer import limits
from designer.design.values import OnDelete
from designer.errors import InputError
from designer.importers.names import is_usable
from designer.importers.report import Place, Report, Verdict
from designer.importers.sql.catalog import Catalog, Column, ForeignKey, Key, Table
from designer.importers.sql.dialects import MYSQL, Dialect
from designer.importers.sql.statements import Statement
from designer.importers.sql.tokens import Cursor, Token, Unreadable
from designer.importers.sql.types import TYPES, read_type
from designer.text import quoted

_ON_DELETE: dict[str, OnDelete] = {
    "CASCADE": "cascade", "RESTRICT": "restrict", "NO": "restrict", "NULL": "set_null",
}  # fmt: skip
_AUTOMATIC = frozenset({"AUTO_INCREMENT", "AUTOINCREMENT", "IDENTITY"})
# A column that goes straight on to one of these has no type of its own.
_OPTIONS = frozenset({
    "", "NOT", "NULL", "PRIMARY", "UNIQUE", "DEFAULT", "REFERENCES", "CHECK", "CONSTRAINT", "AS",
    "GENERATED", "COLLATE", "WITH",
})  # fmt: skip
_KEY_NOISE = ("KEY", "INDEX", "CLUSTERED", "NONCLUSTERED", "HASH", "NULLS", "NOT", "DISTINCT")
UNREAD = "Could not be read"
LOST_KEYS = "Keys that could not be kept"


@dataclass
class Context:
    """The statement being read, and where its findings go."""

    statement: Statement
    dialect: Dialect
    schema: str
    catalog: Catalog
    report: Report
    _offset: int = 0
    _lines: int = 0

    def place(self, token: Token) -> Place:
        if token.start < self._offset:
            self._offset = self._lines = 0
        self._lines += self.statement.text.count("\n", self._offset, token.start)
        self._offset = token.start
        return Place(self.statement.place.source, (self.statement.place.line or 1) + self._lines)

    def note(self, verdict: Verdict, topic: str, token: Token, text: str) -> None:
        self.report.note(verdict, topic, self.place(token), text)

    def source(self, first: Token, last: Token | None = None) -> str:
        return self.statement.text[first.start : (last or first).end]

    def unread(self, table: Table, part: Cursor, problem: Unreadable) -> None:
        text = excerpt(self.source(part.tokens[0], part.tokens[-1]))
        self.note("skipped", UNREAD, part.tokens[0], f"In {table.name}, {text}: {problem}.")


def excerpt(text: str) -> str:
    short = " ".join(text[:400].split())
    return quoted(short if len(short) <= 90 else f"{short[:89]}…")


def read_elements(context: Context, table: Table, parts: list[Cursor]) -> None:
    """Columns first, since a constraint may stand before the columns that it names."""
    for part in sorted(parts, key=is_constraint):
        try:
            if is_constraint(part):
                _read_constraints(context, table, None, part)
            else:
                read_column(context, table, part)
        except Unreadable as problem:
            context.unread(table, part, problem)


def is_constraint(part: Cursor) -> bool:
    """Words such as KEY and CHECK also serve as names of columns."""
    first, second, third = part.peek(), part.peek(1), part.peek(2)
    if first.key in ("KEY", "INDEX", "FULLTEXT", "SPATIAL", "EXCLUDE"):
        lists_columns = third.key == "(" and all(
            token.kind in ("word", "quoted") and token.key != "MAX" for token in third.inner[:1]
        )
        if second.text.lower() in TYPES and second.kind == "word":
            return lists_columns and second.text.lower() not in ("geometry", "geography")
        return second.key == "(" or any(token.key == "(" for token in part.tokens[2:6])
    if first.key in ("PRIMARY", "FOREIGN", "PERIOD", "SUPPLEMENTAL"):
        return second.key in ("KEY", "FOR", "LOG")
    return first.key in ("CONSTRAINT", "UNIQUE", "CHECK", "DEFAULT", "LIKE")


def read_column(context: Context, table: Table, part: Cursor, *, keep: bool = False) -> None:
    """Adds or replaces a column; with `keep`, changes only what is stated."""
    first = part.peek()
    name = part.name()
    if not is_usable(name):
        raise Unreadable("a field cannot have this name")
    if len(table.columns) >= limits.FIELDS_PER_LEVEL:
        most = f"{limits.FIELDS_PER_LEVEL:,}"
        raise InputError(f"{table.place}: a table may have at most {most} columns.")
    old = table.column(name) if keep else None
    column = old or Column(name, context.place(first), {"type": "any"})
    table.columns[column.name] = column
    if part.peek().kind == "quoted" or part.peek().key not in _OPTIONS:
        set_type(context, table, column, part)
    _read_constraints(context, table, column, part)


def set_type(context: Context, table: Table, column: Column, part: Cursor) -> None:
    token = part.peek()
    column.any_number = token.key == "NUMBER" and part.peek(1).key != "("
    name, value = read_type(part, context.dialect, context.catalog.types)
    if not value:
        text = f"{table.name}.{column.name} has the type {quoted(name)}; it may hold any value."
        context.note("guessed", "Unknown types", token, text)
    column.value = value or {"type": "any"}
    column.automatic |= "serial" in name
    if domain := context.catalog.types.get(name):
        column.not_null |= domain.not_null
        column.default = domain.default


def _read_constraints(context: Context, table: Table, column: Column | None, part: Cursor) -> None:
    """The options of a column, or constraints of the table."""
    name = ""
    referring = [column.name] if column else []
    while part:
        token = part.take()
        match token.key:
            case "CONSTRAINT" if part.peek().key not in ("PRIMARY", "FOREIGN", "UNIQUE", "CHECK"):
                name = part.dotted_name()[-1]
            case "PRIMARY" | "UNIQUE":
                _read_key(context, table, column, part, token, name)
                name = ""
            case "FOREIGN":
                part.skip("KEY")
                if part.peek().key != "REFERENCES":
                    referring = _column_list(part)
                if part.peek().key != "REFERENCES":
                    raise Unreadable("the key names no table")
            case "REFERENCES":
                key = ForeignKey(referring, context.place(token), part.dotted_name())
                key.name, name = name or _default_name(context, table, key), ""
                key.target_columns = [item.name() for item in part.group()]
                table.foreign_keys.append(key)
            case "ON" if part.peek().key in ("DELETE", "UPDATE"):
                deleting = part.take().key == "DELETE"
                part.skip("SET")
                action = _ON_DELETE.get(part.take().key)
                if deleting and table.foreign_keys:
                    table.foreign_keys[-1].on_delete = action
            case "CHECK":
                part.accept("NOT", "FOR", "REPLICATION")
                _read_check(context, table, part.take())
                name = ""
            case "DEFAULT" if column:
                read_default(context, table, column, part)
            case "DEFAULT":
                value = Cursor(part.tokens[part.at :])
                if part.seek("FOR") and (owner := table.column(part.name())):
                    read_default(context, table, owner, value)
            case "LIKE" if column is None:
                table.copy_columns(existing_table(context, part))
                return
            case "KEY" | "INDEX" | "FULLTEXT" | "SPATIAL" | "EXCLUDE" if column is None:
                note_index(context, table.name, token)
                return
            case _ if column:
                _read_option(column, token, part)
                name = ""


def _read_option(column: Column, token: Token, part: Cursor) -> None:
    if token.key == "NOT":
        column.not_null |= part.accept("NULL")
    elif token.key == "NULL":
        column.not_null = False
    elif token.key == "COMMENT":
        column.comment = part.take().text
    elif token.key == "BY" and part.accept("DEFAULT"):
        part.accept("ON", "NULL")
    elif token.key in _AUTOMATIC:
        column.automatic = column.not_null = True


def existing_table(context: Context, part: Cursor) -> Table:
    name = part.dotted_name()
    table = context.catalog.find(name, context.schema)
    if table is None:
        raise MissingTable(name)
    return table


class MissingTable(Unreadable):
    """A later statement or file may still define it."""

    def __init__(self, name: list[str]) -> None:
        super().__init__(f"the table {quoted('.'.join(name))} is not defined")
        self.name = name[-1]


def note_index(context: Context, table: str, token: Token) -> None:
    topic = "Plain indexes (Nestwise derives indexes from the workload)"
    context.note("ignored", topic, token, f"An index on {table}.")


def _read_key(
    context: Context, table: Table, column: Column | None, part: Cursor, token: Token, name: str
) -> None:
    part.skip(*_KEY_NOISE[: 5 if column else None])
    if column and part.peek().key != "(":
        columns = [column.name]
    elif part.accept("USING", "INDEX"):
        index = part.name()
        columns = next((key.columns for key in table.keys if key.name == index), [])
    else:
        name = name or (part.peek().text if part.peek().key != "(" else "")
        columns = _column_list(part)
    if not columns:
        raise Unreadable("the key names no column")
    key = Key(columns, context.place(token), primary=token.key == "PRIMARY")
    key.name = name or _default_name(context, table, key)
    table.keys.append(key)


def _default_name(context: Context, table: Table, key: Key | ForeignKey) -> str:
    """What MySQL, or else PostgreSQL, calls a key with no name. A later migration may drop it."""
    if context.dialect is MYSQL and isinstance(key, Key):
        return "PRIMARY" if key.primary else key.columns[0]
    if context.dialect is MYSQL:
        numbers = (re.search(r"_ibfk_([0-9]{1,9})$", other.name) for other in table.foreign_keys)
        return f"{table.name}_ibfk_{max((int(n[1]) for n in numbers if n), default=0) + 1}"
    if isinstance(key, ForeignKey):
        return "_".join([table.name, *key.columns, "fkey"])
    return "_".join([table.name, *(["pkey"] if key.primary else [*key.columns, "key"])])


def _column_list(part: Cursor) -> list[str]:
    while part and part.peek().key != "(":
        part.take()
    return [_indexed_column(item) for item in part.group()]


def _indexed_column(item: Cursor) -> str:
    """ "name(20) DESC" → "name". What is unique in lower case is unique as it stands, too."""
    if item.peek().key in ("LOWER", "UPPER") and item.peek(1).key == "(":
        item.take()
    while item.peek().key == "(" and item.peek(1).key in ("", "::", "ASC", "DESC"):
        item = Cursor(item.peek().inner)
        if item.peek().key in ("LOWER", "UPPER"):
            item.take()
    following = item.peek(1)
    is_prefix = [token.kind for token in following.inner] == ["number"]
    if not (following.kind in ("end", "word") or following.key == "::" or is_prefix):
        raise Unreadable("the key is on an expression, not on columns")
    return item.name()


def read_unique_index(context: Context, table: Table, name: str, part: Cursor) -> None:
    token = part.peek()
    columns = _column_list(part)
    if part.seek("WHERE") and not _only_excludes_nulls(part.tokens[part.at :], columns):
        text = f"{table.name} ({', '.join(columns)}) is unique only among some rows."
        context.note("skipped", LOST_KEYS, token, text)
    else:
        table.keys.append(Key(columns, context.place(token), name))


def _only_excludes_nulls(condition: Sequence[Token], columns: list[str]) -> bool:
    allowed = {"IS", "NOT", "NULL", "AND", *(name.upper() for name in columns)}
    for position, token in enumerate(condition):
        if token.key in ("WITH", "ON"):
            break
        if token.key == "(":
            if not _only_excludes_nulls(token.inner, columns):
                return False
        elif token.text.upper() not in allowed or (
            token.key == "NULL" and condition[position - 1].key != "NOT"
        ):
            return False
    return True


def _read_check(context: Context, table: Table, condition: Token) -> None:
    # Loading sqlglot takes as long as reading a whole schema, and many dumps have no CHECK.
    from designer.importers.sql.checks import apply_check

    text = context.source(condition)
    if not apply_check(text, table, context.dialect):
        topic = "Checks that a field cannot hold in full"
        context.note("skipped", topic, condition, f"In {table.name}: {excerpt(text)}")


def read_default(context: Context, table: Table, column: Column, part: Cursor) -> None:
    part.accept("ON", "NULL")
    value = part
    while value.peek().key == "(":
        value = Cursor(value.take().inner)
    sign = "-" if value.accept("-") else ""
    if value.peek().key == "B" and value.peek(1).kind == "string":
        value.take()
    token = value.take()
    is_literal = token.kind in ("string", "number") or token.key in ("TRUE", "FALSE", "NULL")
    following = value.peek()
    if is_literal and (following.kind in ("end", "word", "quoted") or following.key == "::"):
        column.default = None if token.key == "NULL" else sign + token.text
        return
    column.default = None
    if token.key == "NEXTVAL":
        column.automatic = True
    else:
        topic = "Defaults that the database computes"
        context.note("ignored", topic, token, f"{table.name}.{column.name}")
