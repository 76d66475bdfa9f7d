"""CHECK constraints as the enums, ranges and lengths that a field can hold."""

import logging
from typing import Any

import sqlglot
from sqlglot import exp
from sqlglot.errors import SqlglotError

from designer.design.fields import Field
from designer.design.values import NUMBER_TYPES
from designer.importers.draft import Data
from designer.importers.sql.catalog import Check, Column
from designer.importers.sql.types import is_more_than_a_flag, typed

# What sqlglot cannot parse goes into the import's report, not onto the terminal.
logging.getLogger("sqlglot").addHandler(logging.NullHandler())

_LONGEST = 20_000
# Which end each comparison bounds, and how far inside it the nearest whole number lies.
_BOUNDS = {exp.GTE: ("min", 0), exp.GT: ("min", 1), exp.LTE: ("max", 0), exp.LT: ("max", -1)}


def apply_check(check: Check) -> bool:
    """Constrains the columns that it mentions. False if some of the condition could not be kept."""
    try:
        condition = sqlglot.parse_one(check.text[:_LONGEST], read=check.dialect.sqlglot)
        return _apply(condition, check)
    except (SqlglotError, RecursionError):
        return False


def bare(node: Any) -> Any:
    while isinstance(node, exp.Paren | exp.Cast):
        node = node.this
    return node


def column_of(node: Any, check: Check) -> Column | None:
    node = bare(node)
    return check.mentions.get(node.name.casefold()) if isinstance(node, exp.Column) else None


def literal_of(node: Any) -> str | None:
    node = bare(node)
    if isinstance(node, exp.Neg):
        number = literal_of(node.this)
        return number and f"-{number}"
    if isinstance(node, exp.Introducer):
        node = node.expression
    return node.name if isinstance(node, exp.Literal | exp.National) else None


def _apply(node: Any, check: Check) -> bool:
    node = bare(node)
    if isinstance(node, exp.And):
        kept = [_apply(part, check) for part in node.flatten()]
        return all(kept)
    if isinstance(node, exp.Anonymous) and node.name.lower() == "json_valid":
        # How MariaDB declares a JSON column.
        if column := column_of(next(iter(node.expressions), None), check):
            column.value = {"type": "any"}
        return column is not None
    if isinstance(node, exp.Between):
        low = _bound(node.this, node.args["low"], check, "min", 0)
        return _bound(node.this, node.args["high"], check, "max", 0) and low
    if isinstance(node, exp.EQ) and isinstance(bare(node.this), exp.Length):
        return all(_bound(node.this, node.expression, check, end, 0) for end in ("min", "max"))
    if type(node) in _BOUNDS:
        return _bound(node.this, node.expression, check, *_BOUNDS[type(node)])
    if isinstance(node, exp.Not) and (column := null_test(node.this, check)):
        column.not_null = True
        return True
    # A null passes every CHECK anyway, so "x IS NULL OR …" adds nothing.
    options = list(node.flatten()) if isinstance(node, exp.Or) else [node]
    tested = {column_of(name, check) for name in node.find_all(exp.Column)}
    others = [bare(option) for option in options if not null_test(option, check)]
    if len(tested) != 1 or (column := tested.pop()) is None:
        return False
    if len(others) == 1 < len(options):
        return not isinstance(others[0], exp.Not) and _apply(others[0], check)
    literals = [literal for option in others for literal in choices(option, check)]
    if column.loose_bool and any(map(is_more_than_a_flag, literals)):
        column.value = {"type": "int"}
    values = [None if text is None else typed(text, column.value) for text in literals]
    column.loose_bool &= None in values
    # Each of several checks must hold.
    values = [v for v in values if v is None or v in (column.value.get("enum") or values)]
    if not values or None in values:
        return False
    return column.value["type"] == "bool" or _constrain(column, {"enum": [*dict.fromkeys(values)]})


def null_test(node: Any, check: Check) -> Column | None:
    node = bare(node)
    is_test = isinstance(node, exp.Is) and isinstance(node.expression, exp.Null)
    return column_of(node.this, check) if is_test and not node.args.get("negate") else None


def choices(node: Any, check: Check) -> list[str | None]:
    """The values in "x IN (…)", "x = ANY (ARRAY[…])" or "x = 1"; None for anything else."""
    if not isinstance(node, exp.In | exp.EQ) or column_of(node.this, check) is None:
        return [None]
    if isinstance(node, exp.In):
        return [literal_of(value) for value in node.expressions] or [None]
    if isinstance(node.expression, exp.Any) and (array := node.expression.find(exp.Array)):
        return [literal_of(value) for value in array.expressions]
    return [literal_of(node.expression)]


def _bound(subject: Any, limit: Any, check: Check, end: str, step: int) -> bool:
    subject = bare(subject)
    is_length = isinstance(subject, exp.Length)
    column = column_of(subject.this if is_length else subject, check)
    if column is None or (text := literal_of(limit)) is None:
        return False
    if column.loose_bool and is_more_than_a_flag(text):
        column.value, column.loose_bool = {"type": "int"}, False
    kind = "int" if is_length else column.value["type"]
    if kind not in NUMBER_TYPES | {"date"} or (value := typed(text, {"type": kind})) is None:
        return False
    whole = kind in ("int", "long")
    key = f"{end}_length" if is_length else end
    value = value + step if whole else value
    tighter = max if end == "min" else min
    kept = _constrain(column, {key: tighter(value, column.value.get(key, value))})
    return kept and (whole or not step)


def _constrain(column: Column, rules: Data) -> bool:
    try:
        Field.model_validate(column.value | rules)
    except ValueError:
        return False
    column.value = column.value | rules
    return True
