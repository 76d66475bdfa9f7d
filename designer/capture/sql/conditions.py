"""What one SQL predicate tests, as a condition on one record's field."""

from typing import Any, NamedTuple

from sqlglot import exp

from designer.capture.shapes import may_be_fixed
from designer.capture.sql.joining import Joins, Meaning, Row
from designer.capture.sql.parsing import PARAMETER
from designer.capture.sql.scopes import Scope, bare, cell_of
from designer.design.conditions import compared_field, faults
from designer.design.operations import Condition
from designer.design.values import Operator
from designer.importers.sql.types import typed

_RANGES = (exp.GT, exp.GTE, exp.LT, exp.LTE)
_EQUALS = (exp.EQ, exp.NullSafeEQ)
_DATE_PARTS = (exp.Date, exp.TsOrDsToDate, exp.DateTrunc, exp.TimestampTrunc, exp.Year)


class Test(NamedTuple):
    """`is_keyset`: it goes on from the last record of a page."""

    row: Row
    condition: Condition
    is_keyset: bool = False


def is_constant(node: exp.Expr) -> bool:
    return node.find(exp.Column, exp.Select) is None


def parts_of(node: exp.Expr, kind: type[exp.Connector]) -> list[exp.Expr]:
    """Of "a AND (b AND c)", all three."""
    parts, pending = [], [node]
    while pending:
        if isinstance(one := pending.pop().unnest(), kind):
            pending += [one.expression, one.this]
        else:
            parts.append(one)
    return parts


class Conditions:
    def __init__(self, joins: Joins, scope: Scope) -> None:
        self.joins, self.scope = joins, scope

    def options(self, node: exp.Expr) -> list[Test] | None:
        """Tests of which one must pass. None if a condition cannot say that."""
        first, *others = options = parts_of(node, exp.Or)
        tests = [self.test(option) for option in options]
        # "at < ? OR (at = ? AND id < ?)"
        ties = [self.test(parts_of(option, exp.And)[0]) for option in others]
        is_keyset = isinstance(first, _RANGES) and not any(tests[1:]) and any(ties)
        if is_keyset and (start := tests[0]):
            is_tied = all(tie and tie.condition.field == start.condition.field for tie in ties)
            return [start._replace(is_keyset=True)] if is_tied else None
        return list(filter(None, tests)) if all(tests) else None

    def test(self, node: exp.Expr, *, is_negated: bool = False) -> Test | None:
        node = node.unnest()
        is_negated ^= bool(node.args.get("negate"))
        if isinstance(node, exp.Not):
            return self.test(node.this, is_negated=not is_negated)
        if isinstance(node, exp.Escape):
            return self.test(node.this, is_negated=is_negated)
        if isinstance(node, exp.Column):
            return self._on(node, "eq", [exp.Boolean(this=not is_negated)])
        if isinstance(node, exp.Is) and isinstance(node.expression, exp.Null):
            return self._on(node.this, "exists", [], is_present=is_negated)
        if isinstance(node, (*_EQUALS, exp.Is, exp.NEQ, exp.NullSafeNEQ)):
            differs = is_negated != isinstance(node, exp.NEQ | exp.NullSafeNEQ)
            return self._equality(node.this, node.expression, differs=differs)
        if isinstance(node, _RANGES):
            return self._range(node.this, node.expression)
        return None if is_negated else self._other(node)

    def _other(self, node: exp.Expr) -> Test | None:
        if isinstance(node, exp.In) and not node.args.get("query"):
            return self._on(node.this, "in", node.expressions)
        if isinstance(node, exp.Between):
            return self._on(node.this, "range", [node.args["low"], node.args["high"]])
        if isinstance(node, exp.Like | exp.ILike):
            start = node.expression.find(exp.Literal, bfs=False)
            is_open = start is not None and start.name[:1] in ("%", "_")
            return None if is_open else self._on(node.this, "prefix", [node.expression])
        if isinstance(node, exp.ArrayContainsAll | exp.ArrayOverlaps):
            return self._on(node.this, "in", [node.expression])
        if isinstance(node, exp.MatchAgainst):
            searched = (one for part in node.expressions for one in part.find_all(exp.Column))
            return next((self._on(column, "text", []) for column in searched), None)
        return None

    def _equality(self, left: exp.Expr, right: exp.Expr, *, differs: bool) -> Test | None:
        if isinstance(right, exp.Any) and not differs:
            is_list = is_constant(right)
            return self._on(left, "in", [right]) if is_list else self._on(right.this, "eq", [left])
        column, value = (right, left) if is_constant(left) else (left, right)
        if isinstance(bare(column), _DATE_PARTS) and not differs:
            return self._range(column, value)
        return self._on(column, "ne" if differs else "eq", [value])

    def _range(self, left: exp.Expr, right: exp.Expr) -> Test | None:
        column, value = (right, left) if is_constant(left) else (left, right)
        if isinstance(column, exp.Tuple) and column.expressions:
            test = self._on(column.expressions[0], "range", [value])
            return test._replace(is_keyset=True) if test else None
        inner = bare(column)
        return self._on(inner.this if isinstance(inner, _DATE_PARTS) else inner, "range", [value])

    def _on(
        self, column: exp.Expr, op: Operator, values: list[exp.Expr], *, is_present: bool = True
    ) -> Test | None:
        cell = cell_of(column, self.scope)
        meaning = self.joins.meaning(cell) if cell else None
        if meaning is None or meaning.row.table.pairs or not all(map(is_constant, values)):
            return None
        if meaning.is_pointer and op not in ("eq", "in"):
            return None
        condition = Condition(field=meaning.field, op=op)
        condition = condition if is_present else condition.replace(value=False)
        graph, entity = self.joins.graph, meaning.row.table.entity
        if any(faults(graph, entity, condition)):
            return None
        if op in ("eq", "ne", "in") and values:
            given = [self._value(meaning, node) for node in values]
            fixed = condition.model_copy(update={"value": given if op == "in" else given[0]})
            condition = fixed if may_be_fixed(graph, entity, fixed) else condition
        return Test(meaning.row, condition)

    def _value(self, meaning: Meaning, node: exp.Expr) -> Any:
        """As the field holds it. None for a parameter."""
        node = node.this if isinstance(node, exp.Cast) else node
        if not isinstance(node, exp.Literal | exp.Boolean) or node.this == PARAMETER:
            return None
        field = compared_field(self.joins.graph, meaning.row.table.entity, (meaning.field,))
        return typed(node.this, {"type": field.type})
