"""Finds the column that a name means, through aliases, derived tables and outer queries."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from sqlglot import exp

from designer.capture.sql.joining import Cell, Row
from designer.capture.sql.tables import folded

# These leave a value the same for all that an operation can say of it.
_WRAPPERS = (
    exp.Paren, exp.Alias, exp.Cast, exp.Lower, exp.Upper, exp.Collate, exp.Coalesce, exp.Trim,
    exp.AtTimeZone, exp.Filter, exp.Round,
)  # fmt: skip


@dataclass(eq=False)
class Scope:
    """One SELECT, or the tables of a write.

    `is_main`: its rows are the statement's own. `narrows`: its conditions decide which those are.
    """

    query: exp.Expr
    outer: "Scope | None"
    is_main: bool
    narrows: bool
    sources: dict[str, "Row | Scope"] = field(default_factory=dict)

    @property
    def outputs(self) -> list[exp.Expr]:
        return self.query.expressions if isinstance(self.query, exp.Select) else []

    def rows(self) -> Iterator[Row]:
        for source in self.sources.values():
            if isinstance(source, Row):
                yield source
            elif source.is_main == self.is_main:
                yield from source.rows()

    def starred(self, star: exp.Expr) -> list["Row | Scope"]:
        """The sources that `*` or `posts.*` stands for."""
        alias = star.table.casefold() if isinstance(star, exp.Column) else ""
        return [source for name, source in self.sources.items() if alias in ("", name)]

    def named_query(self, name: str) -> tuple[exp.Expr, "Scope"] | None:
        """What a WITH here or further out calls so."""
        clause = self.query.args.get("with_")
        for one in clause.expressions if clause else ():
            if one.alias.casefold() == name.casefold():
                return one.this, self
        return self.outer.named_query(name) if self.outer else None

    def find(self, column: exp.Column) -> "Cell | tuple[exp.Expr, Scope] | None":
        """A table's column, or what a derived table computes under that name."""
        alias = column.table.casefold()
        for name, source in self.sources.items():
            if alias in ("", name) and (found := column_of(source, column.name)):
                return found
        return self.outer.find(column) if self.outer and alias not in self.sources else None


def column_of(source: Row | Scope, name: str) -> Cell | tuple[exp.Expr, Scope] | None:
    if isinstance(source, Row):
        return Cell(source, folded(name)) if source.table.has(folded(name)) else None
    for output in source.outputs:
        if is_star(output):
            found = (column_of(inner, name) for inner in source.starred(output))
            if first := next(filter(None, found), None):
                return first
        elif output.alias_or_name.casefold() == name.casefold():
            return output, source
    return None


def is_star(node: exp.Expr) -> bool:
    return isinstance(node.this if isinstance(node, exp.Column) else node, exp.Star)


def bare(node: exp.Expr) -> exp.Expr:
    while isinstance(node, _WRAPPERS):
        node = node.this
    return node


def traced(node: exp.Expr, scope: Scope) -> Cell | tuple[exp.Expr, Scope]:
    """The table's column that an expression comes down to, or else what computes it."""
    node = bare(node)
    found = scope.find(node) if isinstance(node, exp.Column) else None
    if found is None:
        return node, scope
    return found if isinstance(found, Cell) else traced(*found)


def cell_of(node: exp.Expr, scope: Scope) -> Cell | None:
    found = traced(node, scope)
    return found if isinstance(found, Cell) else None


def select_in(node: exp.Expr) -> exp.Expr | None:
    """The query inside any brackets."""
    while isinstance(node, exp.Subquery | exp.Paren | exp.Lateral):
        node = node.this
    return node if isinstance(node, exp.Query) else None
