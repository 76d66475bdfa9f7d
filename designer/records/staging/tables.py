"""The SQLite tables that hold an entity's records and a relationship's links.

No name of the design's or the source's enters the SQL: tables and columns go by numbers.
"""

import sqlite3
from collections.abc import Hashable, Iterable, Mapping, Sequence
from typing import Any

from designer.design.fields import Field
from designer.design.graph import identity_of
from designer.design.model import Entity, Relationship
from designer.design.values import Toward
from designer.records.data import FieldKey, keyed_fields
from designer.records.staging.columns import FUNCTIONS, Column

# What a link finds a record by, under a name that the source chooses.
Lookup = Hashable
# The lookup by the key of an entity that `is_numbered`, which needs no column and no join.
BY_NUMBER: Lookup = "by number"
_CACHE_KILOBYTES = 64_000
_CELLS_AT_ONCE = 900


def scratch_database() -> sqlite3.Connection:
    """It has no name, so it is gone however the process ends."""
    database = sqlite3.connect("", isolation_level=None)
    database.executescript(
        f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA temp_store = FILE; "
        f"PRAGMA page_size = 16384; PRAGMA cache_size = -{_CACHE_KILOBYTES}; BEGIN"
    )
    for name, function in FUNCTIONS.items():
        database.create_function(name, -1, function, deterministic=True)
    return database


def insert(database: sqlite3.Connection, table: str, cells: Mapping[str, Sequence[Any]]) -> int:
    """Returns how many rows were new. Many rows to a statement take half the time."""
    width, count = len(cells), len(next(iter(cells.values())))
    flat: list[Any] = [None] * (width * count)
    for position, column in enumerate(cells.values()):
        flat[position::width] = column
    head, row = f"INSERT OR IGNORE INTO {table} ({','.join(cells)}) VALUES ", ",".join("?" * width)
    before, done = database.total_changes, 0
    for rows in (max(1, _CELLS_AT_ONCE // width), 1):
        starts = range(done, len(flat) - rows * width + 1, rows * width)
        if starts:
            statement = head + ",".join([f"({row})"] * rows)
            database.executemany(statement, (flat[at : at + rows * width] for at in starts))
            done = starts[-1] + rows * width
    return database.total_changes - before


def _listed(columns: Iterable[Column]) -> str:
    return "".join(f", {column.name}" for column in columns)


class RecordTable:
    """`row` is the key itself where that is one whole number; otherwise `id` sorts as the identity.

    `twins` gets the batches in which an identity came again. `unfit` has the lookups of the
    records that never got in.
    """

    def __init__(
        self, database: sqlite3.Connection, number: int, entity: Entity, made: Field
    ) -> None:
        self._database, self.entity, self.name = database, entity, f"e{number}"
        self.twins, self.unfit = f"{self.name}_twins", f"{self.name}_unfit"
        self.key = [(field.name, None) for field in identity_of(entity)]
        fields = dict(keyed_fields(entity))
        for key in self.key:
            fields[key] = fields[key].model_copy(update={"required": True, "nullable": False})
        self.is_numbered = len(self.key) == 1 and fields[self.key[0]].type in ("int", "long")
        self.columns: dict[FieldKey, Column] = {
            key: Column("row" if self.is_numbered and key in self.key else f"f{n}", field)
            for n, (key, field) in enumerate(fields.items())
        }
        self.generated = None if self.key else Column("generated", made)
        self.identity = "row" if self.is_numbered else "id"
        # The order of arrays, where the links give none.
        self.order = self.identity
        self.lookups: dict[Lookup, str] = {BY_NUMBER: "row"}
        self.added: list[str] = []
        own = _listed(column for column in self.stored if column.name != "row")
        id_column = "" if self.is_numbered else ", id UNIQUE"
        database.execute(f"CREATE TABLE {self.name} (row INTEGER PRIMARY KEY{id_column}{own})")
        database.execute(f"CREATE TABLE {self.twins} (row, id{own})")
        database.execute(f"CREATE TABLE {self.unfit} (lookup, key, PRIMARY KEY (lookup, key))")

    @property
    def stored(self) -> list[Column]:
        return [*self.columns.values(), *filter(None, [self.generated])]

    def column(self, name: str) -> str:
        """Adds one for something other than a field, if it is not there yet."""
        if name not in self.added:
            self.added.append(name)
            for table in (self.name, self.twins):
                self._database.execute(f"ALTER TABLE {table} ADD COLUMN {name}")
        return name

    def lookup(self, lookup: Lookup) -> str:
        if lookup not in self.lookups:
            self.lookups[lookup] = self.column(f"k{len(self.lookups)}")
        return self.lookups[lookup]


class LinkTable:
    """Links in a table of their own, or `inline`: as a column of the children's table.

    Either way `name` is a table, and `ends` are its columns with the two records' rows.
    `given` holds links as the source named them, until they are resolved.
    """

    def __init__(self, database: sqlite3.Connection, number: int, link: Relationship) -> None:
        self.relationship, self.number = link, number
        self.name, self.given = f"l{number}", f"l{number}_given"
        self.ends: dict[Toward, str] = {"parents": "parent", "children": "child"}
        self.columns = {field.name: Column(f"f{n}", field) for n, field in enumerate(link.fields)}
        self.lookups: dict[Toward, Lookup] = {}
        # The column with the parent's key as the source gave it.
        self.inline: str | None = None
        # The directions in which links came with their place in an array, and with snapshots.
        self.positioned: set[Toward] = set()
        self.frozen: set[Toward] = set()
        rest = "to_parents, to_children, of_parents, of_children" + _listed(self.columns.values())
        database.execute(f"CREATE TABLE {self.given} (parent, child, place, {rest})")
        database.execute(
            f"CREATE TABLE {self.name} (parent INTEGER, child INTEGER, {rest}, "
            "PRIMARY KEY (parent, child)) WITHOUT ROWID"
        )

    def keep_in(self, children: RecordTable, lookup: Lookup) -> str:
        if self.inline is None:
            self.inline, self.lookups["parents"] = children.column(f"r{self.number}"), lookup
            resolved = self.inline if lookup == BY_NUMBER else children.column(f"p{self.number}")
            self.name, self.ends = children.name, {"parents": resolved, "children": "row"}
        return self.inline
