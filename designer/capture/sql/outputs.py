"""What a SELECT returns, groups by and sorts by."""

from typing import NamedTuple

from sqlglot import exp

from designer.capture.sql.clauses import Clauses
from designer.capture.sql.conditions import is_constant
from designer.capture.sql.joining import Cell, Meaning, Row
from designer.capture.sql.parsing import Unsupported
from designer.capture.sql.scopes import Scope, bare, cell_of, is_star, select_in, traced
from designer.design.operations import Total
from designer.design.totals import measures_of

_TOTALS = (exp.Count, exp.Sum, exp.Avg, exp.Min, exp.Max)
_PERIODS = (exp.Date, exp.TsOrDsToDate, exp.DateTrunc, exp.TimestampTrunc, exp.Year, exp.Month)
_UNITS = ("hour", "day", "month", "year")


class Summed(NamedTuple):
    """A total of `row`'s records, or without one of the rows of its `scope`."""

    total: Total
    row: Row | None
    scope: Scope


class Outputs:
    """`keys`: the relationships whose foreign keys are returned.

    `only_tests`: it is inside EXISTS, and so returns nothing that it lists.
    """

    def __init__(self, clauses: Clauses, scope: Scope, *, only_tests: bool) -> None:
        self.clauses, self.joins, self.scope = clauses, clauses.joins, scope
        self.keys: set[str] = set()
        self.totals: list[Summed] = []
        self.groups: list[tuple[Meaning, str | None]] = []
        self.order: list[tuple[Meaning | Summed, bool]] = []
        # None stands for all of a row's fields.
        self._picked: list[tuple[Row, str | None]] = []
        self._opened: dict[int, Scope] = {}
        for output in () if only_tests else scope.outputs:
            self._pick(output, scope)
        # Sorting may open further subqueries, which the loop then reaches.
        for one in clauses.scopes:
            self._group(one)
            self._sort(one)

    def fields_of(self, row: Row) -> tuple[str, ...] | None:
        """Empty for all of them, and None if the row gives no column."""
        names = [name for one, name in self._picked if one.live is row]
        if not names:
            return None
        return () if None in names else tuple(dict.fromkeys(filter(None, names)))

    def _pick(self, node: exp.Expr, scope: Scope) -> None:
        if is_star(node):
            for source in scope.starred(node):
                self._pick_all(source)
        elif isinstance(node, exp.Column):
            self._pick_column(node, scope)
        elif isinstance(node, _TOTALS):
            self._total(node, scope)
        elif query := select_in(node):
            inner = self._subquery(query, scope)
            for output in inner.outputs:
                self._pick(output, inner)
        elif not isinstance(node, exp.Window):
            for part in node.iter_expressions():
                self._pick(part, scope)

    def _subquery(self, query: exp.Expr, outer: Scope) -> Scope:
        if id(query) not in self._opened:
            self._opened[id(query)] = self.clauses.open(query, outer, is_main=False, narrows=False)
        return self._opened[id(query)]

    def _pick_all(self, source: Row | Scope) -> None:
        if isinstance(source, Scope):
            for output in source.outputs:
                self._pick(output, source)
            return
        self.keys.update(key.hop.name for key in source.table.keys)
        if source.table.pairs:
            self._picked += ((end, "id") for end in self.joins.ends(source))
        else:
            self._picked.append((source, None))

    def _pick_column(self, column: exp.Column, scope: Scope) -> None:
        found = scope.find(column)
        if found is None:
            source = scope.sources.get((column.table or column.name).casefold())
            if source and not column.table:  # Such as row_to_json(c), which names a whole row.
                self._pick_all(source)
            elif isinstance(source, Row):  # A column that the design lacks still has its row read.
                self._picked.append((source, "id"))
        elif not isinstance(found, Cell):
            self._pick(*found)
        elif meaning := self.joins.meaning(found):
            table = found.row.table
            self.keys.update(key.hop.name for key in table.keys_with(found.column))
            if meaning.is_pointer:
                self._picked.append((meaning.row if table.pairs else found.row, "id"))
            elif not table.pairs:
                self._picked.append((meaning.row, meaning.field))

    def _total(self, node: exp.Expr, scope: Scope) -> Summed:
        of = node.key
        # In CASE WHEN paid THEN price END, the price is what is added up.
        cells = filter(None, (cell_of(one, scope) for one in node.find_all(exp.Column, bfs=False)))
        summed = Summed(Total(name=of, of="count"), None, scope)
        for cell in cells:
            meaning, table = self.joins.meaning(cell), cell.row.table
            summed = summed if summed.total.path else summed._replace(row=cell.row)
            if of == "count" or meaning is None or meaning.is_pointer or table.pairs:
                continue
            name = table.fields[cell.column]
            if not summed.total.path and of in measures_of(self.joins.graph, table.entity, (name,)):
                total = Total.model_validate({"name": of, "of": of, "field": name})
                summed = Summed(total, cell.row, scope)
        if node.find(exp.Distinct) or (summed.row and not cell_of(node.this, scope)):
            self.clauses.leave_out("how it works out the total of", node, scope)
        self.totals.append(summed)
        return summed

    def _named(self, node: exp.Expr, scope: Scope) -> Cell | tuple[exp.Expr, Scope]:
        """ORDER BY and GROUP BY may name an output, by its alias or its place."""
        outputs, node = scope.outputs, bare(node)
        if node.is_int and 0 < int(node.name) <= len(outputs):
            node = outputs[int(node.name) - 1]
        elif isinstance(node, exp.Column) and not node.table:
            name = node.name.casefold()
            node = next((one for one in outputs if one.alias_or_name.casefold() == name), node)
        return traced(node, scope)

    def _group(self, scope: Scope) -> None:
        clause = scope.query.args.get("group")
        if not scope.is_main or not (clause or self._lists_values(scope)):
            return
        nodes = clause.expressions if clause else []
        if not nodes or any(is_constant(node) and not node.is_int for node in nodes):
            # A digest hides the places in GROUP BY 1, 2.
            nodes = [one for one in scope.outputs if not one.find(*_TOTALS)]
        for found in (self._named(node, scope) for node in nodes):
            meaning, unit = self._grouped(found)
            if meaning is None or meaning.row.table.pairs:
                raise Unsupported("No operation can say what it groups by.")
            self.groups.append((meaning, unit))

    def _lists_values(self, scope: Scope) -> bool:
        """SELECT DISTINCT of one field that is not the id."""
        if scope is not self.scope or not scope.query.args.get("distinct") or scope.outputs[1:]:
            return False
        return [name for _, name in self._picked] not in ([], ["id"], [None])

    def _grouped(self, found: Cell | tuple[exp.Expr, Scope]) -> tuple[Meaning | None, str | None]:
        """With the period, for a date. Statistics hide it, and a day is the most usual."""
        if isinstance(found, Cell):
            return self.joins.meaning(found), None
        node, scope = found
        column = node.find(exp.Column)
        cell = cell_of(column, scope) if column else None
        if cell is None or not isinstance(node, (*_PERIODS, exp.TimeToStr, exp.Extract)):
            return None, None
        said = (node.key, node.text("unit").lower(), node.name.lower())
        return self.joins.meaning(cell), next((one for one in _UNITS if one in said), "day")

    def _sort(self, scope: Scope) -> None:
        clause = scope.query.args.get("order")
        for item in clause.expressions if clause else ():
            key = self._sort_key(self._named(item.this, scope))
            if key is None or (isinstance(key, Meaning) and key.row.table.pairs):
                if not isinstance(item.this, exp.Null):
                    self.clauses.leave_out("its order by", item.this, scope)
            elif all(key != known for known, _ in self.order):
                self.order.append((key, bool(item.args.get("desc"))))

    def _sort_key(self, found: Cell | tuple[exp.Expr, Scope]) -> Meaning | Summed | None:
        if not isinstance(found, Cell):
            node, scope = found
            if isinstance(node, _TOTALS):
                return self._total(node, scope)
            if (query := select_in(node)) and (inner := self._subquery(query, scope)).outputs:
                return self._sort_key(traced(inner.outputs[0], inner))
        return self._grouped(found)[0]
