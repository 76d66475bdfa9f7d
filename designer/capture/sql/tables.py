"""The tables and columns that a design stands for.

An element that no import gave a source goes by its own name, so SQL can be pasted into any design.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Graph, Hop
from designer.design.model import Relationship
from designer.design.sources import joins
from designer.design.values import Path
from designer.importers.names import singular
from designer.layout.names import Names
from designer.text import words


def folded(column: str) -> str:
    return column.casefold().replace("_", "")


def _loosely(*names: str) -> str:
    """ "blog_posts" and "BlogPost" are alike."""
    return "".join(singular(word) for name in names for word in words(name))


class ForeignKey(NamedTuple):
    """The `columns` hold the `key` columns of the record across the `hop`."""

    hop: Hop
    columns: Path
    key: Path


@dataclass(eq=False)
class Table:
    """An entity's or, with `pairs`, a join table. Columns are `folded`.

    `names_one`: the sets of columns by which other tables name one of its rows.
    """

    entity: str
    pairs: Hop | None = None
    schema: str = ""
    fields: dict[str, str] = field(default_factory=dict)
    keys: list[ForeignKey] = field(default_factory=list)
    names_one: list[frozenset[str]] = field(default_factory=list)

    @property
    def subject(self) -> str:
        return self.pairs.name if self.pairs else self.entity

    def keys_with(self, column: str) -> list[ForeignKey]:
        """The shortest first."""
        return sorted((one for one in self.keys if column in one.columns), key=lambda k: len(k.key))

    def has(self, column: str) -> bool:
        return column in self.fields or bool(self.keys_with(column))


class Tables:
    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.of_entity: dict[str, Table] = {}
        self._by_source: dict[str, list[Table]] = defaultdict(list)
        self._by_likeness: dict[str, list[Table]] = defaultdict(list)
        self._names = Names(graph, frozenset())
        for name, entity in graph.entities.items():
            table = self.of_entity[name] = Table(name, fields=_columns(graph.every_field(name)))
            table.names_one.append(frozenset(self._key(name)))
            if not graph.identity(name):
                table.fields.setdefault("id", "id")
            self._add(table, entity.source_table, _loosely(name))
        for link in graph.design.relationships:
            self._add_keys(link)

    def find(self, name: str, schema: str = "") -> list[Table]:
        """Several where an edit has given each owner an entity of its own for one table."""
        found = self._by_source.get(name.casefold()) or self._by_likeness.get(_loosely(name), [])
        for wanted in (schema.casefold(), ""):
            if near := [table for table in found if table.schema == wanted]:
                return near
        return [] if schema else found

    @property
    def schemas(self) -> set[str]:
        return {table.schema for tables in self._by_source.values() for table in tables}

    def _add(self, table: Table, source: Path, *likenesses: str) -> None:
        if source:
            table.schema = source[0].casefold() if source[1:] else ""
            self._by_source[source[-1].casefold()].append(table)
        for likeness in () if source else dict.fromkeys(likenesses):
            self._by_likeness[likeness].append(table)

    def _key(self, entity: str) -> Path:
        return tuple(_columns(self.graph.identity(entity))) or ("id",)

    def _add_keys(self, link: Relationship) -> None:
        graph = self.graph
        down, up = graph.hop(link.name, "children"), graph.hop(link.name, "parents")
        ends = (graph.entities[end].source_table for end in (link.parent, link.child))
        way = joins(link.source_keys, *ends)
        if way[1:] or (not way and link.kind == "many-to-many"):
            table = Table("", down, fields=_columns(link.fields))
            pair = (link.parent, link.child)
            likenesses = _loosely(*pair), _loosely(*pair[::-1]), _loosely(link.name)
            self._add(table, way[0].other if way else (), *likenesses)
            if way:
                self._add_key(table, up, way[0].other_columns, way[0].columns)
                self._add_key(table, down, way[1].columns, way[1].other_columns)
            for hop in () if way else (up, down):
                self._add_key(table, hop, (f"{hop.other}id",), self._key(hop.other)[:1])
        elif not way:
            column = self._names.side(up).ids
            self._add_key(self.of_entity[link.child], up, (column,), self._key(link.parent)[:1])
        elif way[0].follows_key:
            self._add_key(self.of_entity[link.parent], down, way[0].columns, way[0].other_columns)
        else:
            self._add_key(self.of_entity[link.child], up, way[0].other_columns, way[0].columns)

    def _add_key(self, table: Table, hop: Hop, columns: Path, key: Path) -> None:
        table.keys.append(ForeignKey(hop, tuple(map(folded, columns)), tuple(map(folded, key))))
        self.of_entity[hop.other].names_one.append(frozenset(map(folded, key)))


def _columns(fields: tuple[Field, ...]) -> dict[str, str]:
    """A field's name by its column's. One that was imported has the first claim."""
    ordered = sorted(fields, key=lambda one: one.source_column is not None)
    return {folded(one.source_column or one.name): one.name for one in ordered}
