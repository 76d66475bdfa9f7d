"""An index's WHERE, as the filter of a partial index."""

from collections.abc import Iterator
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from designer.importers.draft import Data, Draft
from designer.importers.indexes import is_stored_path
from designer.importers.sql.catalog import Check, Column, Table, TableKey
from designer.importers.sql.checks import bare, choices, column_of, literal_of, null_test
from designer.importers.sql.keys import Columns, Keys, report_lost
from designer.importers.sql.types import typed

_COMPARISONS = {exp.GT: "gt", exp.GTE: "gte", exp.LT: "lt", exp.LTE: "lte"}
# A column may hold null, which `exists` would pass. Only a type leaves nulls out.
_ALIASES = {
    "string": "string", "bool": "bool", "date": "date", "uuid": "binData", "binary": "binData",
    "int": "number", "long": "number", "double": "number", "decimal": "number",
}  # fmt: skip
Tests = Iterator[tuple[Column, Data]]


def keep_partial_indexes(
    table: Table, keys: Keys, entity: Data, ids: set[str], draft: Draft
) -> None:
    """As overrides for MongoDB. `ids`: the columns that now hold a parent's id."""
    fields = {field["name"] for field in entity["fields"]}
    names = {name: name for name in fields | ids if is_stored_path(name) and "." not in name}
    if len(entity.get("key", ())) == 1:
        names[entity["key"][0]] = "_id"
    for key, columns in keys.partial:
        if index := _index(key, columns, names, ids):
            draft.override(entity["name"], "mongodb").setdefault("indexes", []).append(index)
        else:
            report_lost(table, key, draft.report)


def _index(key: TableKey, columns: Columns, names: dict[str, str], ids: set[str]) -> Data | None:
    tests = _filter_of(key.where) if key.where else None
    if not tests or any(one.name not in names for one in (*columns, *(c for c, _ in tests))):
        return None
    for column in columns if key.unique else ():
        # In SQL no two nulls are equal, and in MongoDB all are.
        if not column.not_null and all(c is not column or t["value"] is None for c, t in tests):
            if column.value["type"] not in _ALIASES:
                return None
            tests.append((column, {"op": "type", "value": _ALIASES[column.value["type"]]}))
    where = []
    for column, test in tests:
        if column.name in ids and test["op"] == "type":
            test = {"op": "exists"}
        elif column.name in ids and test["value"] is not None:
            return None
        where.append({"field": names[column.name]} | test)
    paths = [
        f"-{names[column.name]}" if at in key.descending else names[column.name]
        for at, column in enumerate(columns)
    ]
    return None if paths == ["_id"] else {"fields": paths, "unique": key.unique, "where": where}


def _filter_of(where: Check) -> list[tuple[Column, Data]] | None:
    """Each test with its column. None unless a partial index can hold just the same rows."""
    try:
        found = list(_tests(sqlglot.parse_one(where.text, read=where.dialect.sqlglot), where))
    except (SqlglotError, RecursionError, ValueError):
        return None
    return found if len({(column, test["op"]) for column, test in found}) == len(found) else None


def _tests(node: Any, where: Check) -> Tests:
    node = bare(node)
    is_negated = isinstance(node, exp.Not)
    inner = bare(node.this) if is_negated else node
    if isinstance(node, exp.And):
        yield from (test for part in node.flatten() for test in _tests(part, where))
    elif column := null_test(node, where):
        yield column, {"op": "eq", "value": None}
    elif isinstance(inner, exp.Is) and isinstance(inner.expression, exp.Null):
        column = _column(inner.this, where)
        if is_negated == bool(inner.args.get("negate")) or column.value["type"] not in _ALIASES:
            raise ValueError(node)
        yield column, {"op": "type", "value": _ALIASES[column.value["type"]]}
    elif (column := column_of(inner, where)) and column.value["type"] == "bool":
        yield column, {"op": "eq", "value": not is_negated}
    else:
        yield from _compared(node, where)


def _compared(node: Any, where: Check) -> Tests:
    column = _column(node.this, where)
    if isinstance(node, exp.EQ | exp.Is) and isinstance(bare(node.expression), exp.Boolean):
        if column.value["type"] != "bool" or node.args.get("negate"):
            raise ValueError(node)
        yield column, {"op": "eq", "value": bare(node.expression).this}
    elif isinstance(node, exp.Between):
        for op, end in (("gte", "low"), ("lte", "high")):
            yield column, {"op": op, "value": _value(literal_of(node.args[end]), column)}
    elif type(node) in _COMPARISONS:
        value = _value(literal_of(node.expression), column)
        yield column, {"op": _COMPARISONS[type(node)], "value": value}
    else:
        one, *more = (_value(text, column) for text in choices(node, where))
        yield column, {"op": "in", "value": [one, *more]} if more else {"op": "eq", "value": one}


def _column(node: Any, where: Check) -> Column:
    if (column := column_of(node, where)) is None:
        raise ValueError(node)
    return column


def _value(text: str | None, column: Column) -> Any:
    if text is None or (value := typed(text, {"type": column.value["type"]})) is None:
        raise ValueError(text)
    return value
