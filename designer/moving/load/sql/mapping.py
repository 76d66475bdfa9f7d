"""Finds the table of each entity, the column of each field and the keys of each relationship.

It goes by the design's source names. An element that has none is matched by its own name.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from designer.design.fields import Field
from designer.design.graph import Hop
from designer.design.model import Entity, Relationship
from designer.design.sources import joins
from designer.design.values import Path, Toward
from designer.errors import InputError
from designer.importers.names import singular_words
from designer.importers.report import Report
from designer.importers.sql.catalog import Column, SqlCatalog, Table
from designer.importers.sql.keys import Columns, Reference, resolve_keys
from designer.layout.model import Layout
from designer.records.staging.rules import least_links
from designer.text import listed, quoted, suggestion, words


class End(NamedTuple):
    """A row's `columns` hold the `key` of one of the entity's rows. Both are empty where a table
    without a primary key means the row itself."""

    entity: str
    columns: Columns
    key: Columns


# A foreign key's table, its columns, the columns that those hold, and whether the way from the
# parent to the child follows it.
_Step = tuple[Table, Columns, Columns, bool]


@dataclass
class FieldSources:
    """`attributes`: for an array of names and values, the column of each name."""

    plain: dict[str, tuple[Field, Column]] = field(default_factory=dict)
    attributes: dict[str, tuple[Field, dict[str, Column]]] = field(default_factory=dict)
    nulls: list[str] = field(default_factory=list)


@dataclass
class EntitySource:
    """`keys`: the columns by which links find its rows. `parents`: the links that they hold."""

    name: str
    table: Table
    primary: Columns
    fields: FieldSources
    keys: dict[Columns, None] = field(default_factory=dict)
    parents: dict[str, End] = field(default_factory=dict)


@dataclass
class LinkSource:
    """`is_optional`: a row whose key is null simply has no link."""

    name: str
    table: Table
    ends: dict[Toward, End]
    fields: FieldSources
    is_optional: bool


def _plain(name: str) -> str:
    return "".join(words(name)) or name


def _plain_table(name: str) -> str:
    return "".join(singular_words(name)) or name


class TableMapping:
    def __init__(self, layout: Layout, catalog: SqlCatalog) -> None:
        self._layout, self._graph, self._catalog = layout, layout.graph, catalog
        self._keys = resolve_keys(catalog, Report())
        self._alike: defaultdict[str, list[Table]] = defaultdict(list)
        for table in self._keys:
            self._alike[_plain_table(table.name)].append(table)
        self.notes: list[str] = []
        self.used: defaultdict[Table, set[Column]] = defaultdict(set)
        self.entities: dict[str, EntitySource] = {}
        self.links: list[LinkSource] = []
        self.shortcuts: dict[str, tuple[Hop, Hop]] = {}
        self._taken: set[tuple[Table, Columns]] = set()
        design = layout.design
        # What names its source goes first, so that a namesake cannot take it.
        for entity in sorted(design.entities, key=lambda one: not one.source_table):
            self._add_entity(entity)
        if not self.entities:
            raise InputError("None of the design's entities has a table in the source.")
        for link in sorted(design.relationships, key=self._doubt):
            if not self._add_relationship(link):
                self._go_without(link)

    def _doubt(self, link: Relationship) -> tuple[bool, bool]:
        return not link.source_keys, self._id_column(link) is None

    def _id_column(self, link: Relationship) -> Column | None:
        """The child's column that is named like its stored id of the parent."""
        side = self._layout.documents.catalog.names.side(self._graph.hop(link.name, "parents"))
        child = self.entities.get(link.child)
        return self._find_column(child.table, side.ids) if child else None

    def _table(self, name: Path, owner: str) -> Table:
        alike = self._alike[_plain_table(name[-1])]
        found = [table for table in alike if table.name.casefold() == name[-1].casefold()] or alike
        schemas = {name[0].casefold()} if name[1:] else self._catalog.home
        found = [table for table in found if table.schema.casefold() in schemas] or found
        found = [table for table in found if table.name == name[-1]] or found
        if len(found) == 1:
            return found[0]
        if found:
            both = listed(".".join(table.full_name) for table in found)
            raise InputError(
                f"The table of {owner} could be any of {both}. Name its schema in the design."
            )
        hint = suggestion(name[-1], (table.name for table in self._keys))
        raise InputError(f"The source has no table {quoted('.'.join(name))} for {owner}.{hint}")

    def _find_column(self, table: Table, name: str) -> Column | None:
        alike = [c for c in table.columns.values() if _plain(c.name) == _plain(name)]
        return table.column(name) or (alike[0] if len(alike) == 1 else None)

    def _columns(self, table: Table, names: Iterable[str], owner: str) -> Columns:
        columns = []
        for name in names:
            if (column := self._find_column(table, name)) is None:
                hint = suggestion(name, table.columns)
                raise InputError(
                    f"The table {table.name} has no column {quoted(name)} for {owner}.{hint}"
                )
            columns.append(column)
        self.used[table].update(columns)
        return tuple(columns)

    def _add_entity(self, entity: Entity) -> None:
        free = [t for t in self._alike[_plain_table(entity.name)] if t not in self.used]
        if entity.source_table:
            table = self._table(entity.source_table, entity.name)
        elif len(free) == 1:
            [table] = free
        else:
            self.notes.append(f"{entity.name} has no table in the source, so it stays empty.")
            return
        if not table.columns:
            raise InputError(
                f"{table.place}: these rows of {table.name} name no columns. "
                "Give the file that defines the table too."
            )
        fields = self._fields(entity.name, self._graph.every_field(entity.name), table)
        self.entities[entity.name] = EntitySource(
            entity.name, table, self._keys[table].primary, fields
        )

    def _fields(self, owner: str, fields: Sequence[Field], table: Table) -> FieldSources:
        found, claimed = FieldSources(), set[Column]()
        self.used.setdefault(table, set())
        for one in sorted(fields, key=lambda one: not (one.source_column or one.source_attributes)):
            label = f"{owner}.{one.name}"
            if one.source_attributes and one.items and len(one.items.fields) > 1:
                names, stated = zip(*one.source_attributes, strict=True)
                columns = self._columns(table, stated, label)
                found.attributes[one.name] = one, dict(zip(names, columns, strict=True))
                claimed.update(columns)
            elif one.source_column:
                [column] = self._columns(table, [one.source_column], label)
                found.plain[one.name] = one, column
                claimed.add(column)
            elif (namesake := self._find_column(table, one.name)) and namesake not in claimed:
                found.plain[one.name] = one, namesake
                self.used[table].add(namesake)
            elif one.name not in found.plain:
                self._go_without_column(label, one, table, found)
        return found

    def _go_without_column(self, label: str, one: Field, table: Table, found: FieldSources) -> None:
        outcome = "gets its default" if one.required else "is left out"
        if one.required and one.default is None:
            if not one.nullable:
                raise InputError(
                    f"{label} is required, and the table {table.name} has no column for it. In the "
                    "design, give it a default or a “source_column”, or make it optional."
                )
            found.nulls.append(one.name)
            outcome = "is null"
        self.notes.append(f"{label} has no column in the source, so it {outcome}.")

    def _go_without(self, link: Relationship) -> None:
        for toward in ("parents", "children"):
            hop = self._graph.hop(link.name, toward)
            if hop.source in self.entities and least_links(self._layout, hop):
                raise InputError(
                    f"Each {hop.source} needs its {hop.other} across {quoted(link.name)}, and no "
                    "foreign key in the source is known to give it. In the design, give the "
                    "relationship its “source_keys”."
                )
        self.notes.append(
            f"{quoted(link.name)} has no foreign key in the source, so it has no links."
        )

    def _add_relationship(self, link: Relationship) -> bool:
        if link.parent not in self.entities or link.child not in self.entities:
            return False
        parent, child = self.entities[link.parent], self.entities[link.child]
        steps = self._stated_steps(link) or self._likely_steps(link, parent.table, child.table)
        match steps:
            case [(table, held, key, False)] if not link.fields:
                child.parents[link.name] = self._end(link.parent, table, held, key)
            case [(table, held, key, False)]:
                self._add_links(
                    link, table, self._end(link.parent, table, held, key), self._own(child)
                )
            case [(table, held, key, True)]:
                self._add_links(
                    link, table, self._own(parent), self._end(link.child, table, held, key)
                )
            case [(table, first, key, False), (_, second, other_key, True)]:
                ends = (
                    self._end(link.parent, table, first, key),
                    self._end(link.child, table, second, other_key),
                )
                self._add_links(link, table, *ends)
            case [_, _]:
                return self._add_shortcut(link)
            case _:
                return False
        return True

    def _end(self, entity: str, table: Table, columns: Columns, key: Columns) -> End:
        self.entities[entity].keys[key] = None
        self.used[table].update(columns)
        self._taken.add((table, columns))
        return End(entity, columns, key)

    def _own(self, entity: EntitySource) -> End:
        entity.keys[entity.primary] = None
        return End(entity.name, entity.primary, entity.primary)

    def _add_links(self, link: Relationship, table: Table, parent: End, child: End) -> None:
        is_own = table in (self.entities[link.parent].table, self.entities[link.child].table)
        fields = self._fields(link.name, link.fields, table)
        ends: dict[Toward, End] = {"parents": parent, "children": child}
        self.links.append(LinkSource(link.name, table, ends, fields, is_own))

    def _stated_steps(self, link: Relationship) -> list[_Step]:
        ends = (self._graph.entities[name].source_table for name in (link.parent, link.child))
        steps, owner = [], quoted(link.name)
        for join in joins(link.source_keys, *ends):
            sides = [(join.table, join.columns), (join.other, join.other_columns)]
            (holder, held), (target, key) = sides if join.follows_key else sides[::-1]
            table = self._table(holder, owner)
            columns = self._columns(table, held, owner)
            targets = self._columns(self._table(target, owner), key, owner)
            steps.append((table, columns, targets, join.follows_key))
        return steps

    def _free_keys(self, table: Table, parent: Table) -> list[Reference]:
        return [
            key
            for key in self._keys[table].references
            if key.parent is parent and key.targets and (table, key.columns) not in self._taken
        ]

    def _likely_steps(self, link: Relationship, parent: Table, child: Table) -> list[_Step]:
        """The one way that the source's own keys leave, or the column named like the stored id."""
        if link.kind == "many-to-many":
            ways = list(self._join_tables(parent, child))
            wanted = _plain_table(link.name)
            ways = [way for way in ways if _plain_table(way[0][0].name) == wanted] or ways
            return ways[0] if len(ways) == 1 else []
        named, keys = self._id_column(link), self._free_keys(child, parent)
        keys = [key for key in keys if key.columns == (named,)] or keys
        if len(keys) == 1:
            [key] = keys
            if key.columns != (named,):
                columns = listed(column.name for column in key.columns)
                self.notes.append(f"{quoted(link.name)} is taken to be {child.name}.{columns}.")
            return [(child, key.columns, key.targets, False)]
        primary = self._keys[parent].primary
        return [(child, (named,), primary, False)] if named and len(primary) == 1 else []

    def _join_tables(self, parent: Table, child: Table) -> Iterator[list[_Step]]:
        for table in (table for table in self._keys if table not in self.used):
            for first in self._free_keys(table, parent):
                for second in self._free_keys(table, child):
                    if first is not second:
                        yield [
                            (table, first.columns, first.targets, False),
                            (table, second.columns, second.targets, True),
                        ]

    def _add_shortcut(self, link: Relationship) -> bool:
        """It joins the ends of two other relationships, each of which has one of its keys."""
        wanted = {(key,) for key in link.source_keys}
        for first in self._graph.hops_from[link.parent]:
            for second in self._graph.hops_from[first.other]:
                keys = {first.relationship.source_keys, second.relationship.source_keys}
                if second.other == link.child and keys == wanted:
                    self.shortcuts[link.name] = first, second
                    return True
        return False

    def shares(self) -> list[dict[str, str]]:
        """The entities that were one table of details, each with the relationship to its owner."""
        owners: defaultdict[Table, dict[str, str]] = defaultdict(dict)
        for link in self.links:
            child = self.entities[link.ends["children"].entity]
            if link.is_optional and link.table is not child.table:
                owners[child.table][child.name] = link.name
        return [group for group in owners.values() if len(group) > 1]
