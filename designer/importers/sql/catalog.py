"""The tables that a dump declares, as a database would hold them after running it."""

from dataclasses import dataclass, field, replace
from typing import Any

from designer import limits
from designer.design.values import OnDelete
from designer.importers.draft import Data, too_many_entities
from designer.importers.report import Place

# Partitions and join tables make no entity, so a dump may hold more tables than a design entities.
MOST_TABLES = 10 * limits.ENTITIES


@dataclass(eq=False)
class Column:
    """`value` holds the field's type and constraints."""

    name: str
    place: Place
    value: Data
    not_null: bool = False
    default: Any = None
    comment: str = ""
    automatic: bool = False
    any_number: bool = False  # Oracle's bare NUMBER, which in a key is a whole number


@dataclass(eq=False)
class Key:
    columns: list[str]
    place: Place
    name: str = ""
    primary: bool = False


@dataclass(eq=False)
class ForeignKey:
    columns: list[str]
    place: Place
    target: list[str]
    target_columns: list[str] = field(default_factory=list)
    name: str = ""
    on_delete: OnDelete | None = None


@dataclass(eq=False)
class Table:
    schema: str
    name: str
    place: Place
    columns: dict[str, Column] = field(default_factory=dict)
    keys: list[Key] = field(default_factory=list)
    foreign_keys: list[ForeignKey] = field(default_factory=list)
    comment: str = ""
    partition_of: "Table | None" = None

    def column(self, name: str) -> Column | None:
        folded = name.casefold()
        return self.columns.get(name) or next(
            (column for column in self.columns.values() if column.name.casefold() == folded), None
        )

    def copy_columns(self, other: "Table") -> None:
        copies = {name: replace(c, value=dict(c.value)) for name, c in other.columns.items()}
        self.columns = copies | self.columns

    def drop_column(self, column: Column) -> None:
        del self.columns[column.name]
        gone = column.name.casefold()
        self.drop([key for key in self.constraints if gone in map(str.casefold, key.columns)])

    def drop(self, constraints: list[Key | ForeignKey]) -> None:
        self.keys = [key for key in self.keys if key not in constraints]
        self.foreign_keys = [key for key in self.foreign_keys if key not in constraints]

    @property
    def constraints(self) -> list[Key | ForeignKey]:
        return [*self.keys, *self.foreign_keys]

    @property
    def whole(self) -> "Table":
        """The table that this is a partition of, at any depth, or itself."""
        table = self
        while table.partition_of is not None:
            table = table.partition_of
        return table


class Catalog:
    def __init__(self) -> None:
        self.tables: dict[Table, None] = {}
        self.types: dict[str, Column] = {}
        self.views: set[str] = set()
        self._by_name: dict[str, list[Table]] = {}

    def add(self, table: Table) -> None:
        if len(self.tables) >= MOST_TABLES:
            raise too_many_entities(table.place)
        self.tables[table] = None
        self._by_name.setdefault(table.name.casefold(), []).append(table)

    def remove(self, table: Table) -> None:
        del self.tables[table]
        self._by_name[table.name.casefold()].remove(table)

    def rename(self, table: Table, name: str) -> None:
        for key in self._keys_to(table):
            key.target = [table.schema, name]
        self.remove(table)
        table.name = name
        self.add(table)

    def rename_column(self, table: Table, column: Column, name: str) -> None:
        old, column.name = column.name.casefold(), name
        table.columns = {column.name: column for column in table.columns.values()}

        def renamed(parts: list[str]) -> list[str]:
            return [name if part.casefold() == old else part for part in parts]

        for key in table.constraints:
            key.columns = renamed(key.columns)
        for foreign in self._keys_to(table):
            foreign.target_columns = renamed(foreign.target_columns)

    def _keys_to(self, table: Table) -> list[ForeignKey]:
        name = table.name.casefold()
        return [
            key
            for other in self.tables
            for key in other.foreign_keys
            if key.target[-1].casefold() == name and self.find(key.target, other.schema) is table
        ]

    def find(self, name: list[str], near: str = "") -> Table | None:
        """The table that a dotted name means, seen from the schema `near`."""
        schema = name[-2].casefold() if len(name) > 1 else ""
        return max(
            (
                table
                for table in self._by_name.get(name[-1].casefold(), ())
                if not schema or table.schema.casefold() in (schema, "")
            ),
            key=lambda table: (
                table.schema.casefold() == (schema or near.casefold()),
                table.schema.casefold() in ("", "public", "dbo"),
                table.name == name[-1],
            ),
            default=None,
        )
