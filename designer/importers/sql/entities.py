"""Turns the catalog's tables into entities and relationships."""

from collections import Counter

from designer.design.purposes import is_bookkeeping
from designer.design.values import KEY_TYPES
from designer.importers.draft import ASSUMED_SHARE, Data, Draft, rounded
from designer.importers.names import description, entity_name, link_name, printable, role
from designer.importers.report import SourcePlace
from designer.importers.sql.catalog import Column, Table
from designer.importers.sql.contents import KeyMatch, contents_of, match
from designer.importers.sql.guessing import guess_references
from designer.importers.sql.keys import Keys, Reference, report_lost, resolve_keys
from designer.importers.sql.script import Script
from designer.importers.sql.source_indexes import source_indexes
from designer.importers.sql.types import typed
from designer.text import counted, quoted, words

_TINYINT_VALUES = 256


def add_tables(script: Script, draft: Draft) -> None:
    script.finish()
    _Tables(script, draft).add()


class _Tables:
    def __init__(self, script: Script, draft: Draft) -> None:
        self.draft = draft
        self.script = script
        self.keys = resolve_keys(script.catalog, draft.report)
        self.contents = contents_of(script.catalog, script.loader, draft.report)
        guess_references(self.keys, self.contents, draft.report)
        self.entities: dict[Table, Data] = {}

    def add(self) -> None:
        referred = {link.parent for keys in self.keys.values() for link in keys.references}
        joins = [t for t, keys in self.keys.items() if t not in referred and _is_join(t, keys)]
        twins = Counter(entity_name(table.name) for table in self.keys)
        schemas = {table.schema.casefold() for table in self.keys} - {""}
        for table in self.keys:
            if table not in joins:
                name = entity_name(table.name)
                in_full = twins[name] > 1 and len(schemas) > 1
                wish = entity_name(f"{table.schema}_{table.name}") if in_full else name
                self._add_entity(table, table.entity or wish, has_area=len(schemas) > 1)
        for table in self.keys:
            if table in self.entities:
                self._add_references(table)
            else:
                self._add_many_to_many(table)
        partitions = Counter(t.whole for t in self.script.catalog.tables if t.partition_of)
        for table, number in partitions.items():
            text = f"{counted(number, 'partition')} of {table.name}"
            self.draft.report.note(
                "ignored", "Partitions, folded into their table", table.place, text
            )
        if empty := [table for table in self.entities if not self.contents[table].count]:
            text = (
                f"{counted(len(empty), 'table')} without rows: the figures are marked as assumed."
            )
            self.draft.report.note(
                "guessed", "Counts and sizes", SourcePlace(empty[0].place.source), text
            )

    def _add_entity(self, table: Table, name: str, has_area: bool) -> None:
        entity = self.draft.add_entity([name], table.place, f"table {table.name}")
        keys, count = self.keys[table], self.contents[table].count
        entity |= {
            "description": description(table.comment),
            "area": printable(table.schema) or None if has_area else None,
            "count": count or None,
            "assumed": not count,
            "source_table": self._source_name(table),
            "source_indexes": source_indexes(table),
        }
        leaving = _columns_that_become_links(keys)
        entity["fields"] = [
            self._field(table, column) for column in table.columns.values() if column not in leaving
        ]
        self.entities[table] = entity
        self.draft.tables[entity["name"]] = {
            column.name: _TINYINT_VALUES
            for column in table.columns.values()
            if column.type_name == "tinyint"
        }

    def _source_name(self, table: Table) -> list[str]:
        is_at_home = table.schema.casefold() in self.script.catalog.home
        return [table.name] if is_at_home else [table.schema, table.name]

    def _source_keys(self, table: Table, *references: Reference) -> list[Data]:
        if not all(reference.targets for reference in references):
            return []
        return [
            {
                "table": self._source_name(table),
                "columns": [column.name for column in reference.columns],
                "references": self._source_name(reference.parent),
                "key": [column.name for column in reference.targets],
            }
            for reference in references
        ]

    def _field(self, table: Table, column: Column) -> Data:
        value = dict(column.value)
        if value["type"] == "array" and column.name in ("id", "_id"):
            value = {"type": "any"}  # that name makes it the identity, which cannot be a list
        default = None if column.default is None else typed(column.default, value)
        if default is not None and _allows(value, default):
            value["default"] = default
        elif column.default is not None:
            text = f"{table.name}.{column.name}: {quoted(str(column.default)[:60])}"
            self.draft.report.note(
                "ignored", "Defaults that do not fit their field", column.place, text
            )
        sample = self.contents[table].samples[column]
        present = sample.total(lambda values: values.present)
        if present and value["type"] in ("string", "binary", "any"):
            size = sample.total(lambda values: values.size) / present
            value["avg_size"] = rounded(min(size, value.get("max_length") or size))
        return value | {
            "name": column.name,
            "source_column": column.name,
            "description": description(column.comment),
            "required": column.not_null,
            "nullable": not column.not_null or column.has_zero_dates,
        }

    def _add_references(self, table: Table) -> None:
        keys, entity = self.keys[table], self.entities[table]
        fields = {field["name"]: field for field in entity["fields"]}
        stored = {*fields, "id", "_id"}
        links = {}
        places = {column: place for place, column in enumerate(table.columns.values())}
        for reference in sorted(keys.references, key=lambda link: places[link.columns[0]]):
            name = reference.columns[0].name
            keeps_name = len(reference.columns) == 1 and name not in stored
            links[reference] = self._add_reference(table, reference, name if keeps_name else None)
            stored.add(name if keeps_name else "id")
        for columns in keys.unique:
            inside = [link for link in keys.references if set(link.columns) <= set(columns)]
            covered = {column for link in inside for column in link.columns}
            own = [column.name for column in columns if column not in covered]
            group = [links[link]["name"] for link in inside] + own
            plain = not inside and all(fields[name]["type"] in KEY_TYPES for name in own)
            if columns == keys.primary and plain:
                entity["key"] = own
            elif len(group) > 1:
                entity.setdefault("unique", []).append(group)
            elif own:
                fields[own[0]]["unique"] = True
        if keys.partial:
            # It needs sqlglot, which is slow to load.
            from designer.importers.sql.partial import keep_partial_indexes

            ids = {link["parents"]["field"] for link in links.values()} - {None}
            keep_partial_indexes(table, keys, entity, ids, self.draft)

    def _add_reference(self, table: Table, reference: Reference, stored_name: str | None) -> Data:
        columns = reference.columns
        child, parent = self.entities[table]["name"], self.entities[reference.parent]["name"]
        single = any(set(unique) <= set(columns) for unique in self.keys[table].unique)
        rows, parent_count = self.contents[table], self.contents[reference.parent].count
        met = self._match(table, reference)
        # Somebody has to be first, so a guessed link to the table itself is never required.
        is_own = reference.inferred and reference.parent is table
        required = all(column.not_null for column in columns) and not (met.strays or is_own)
        share = 1.0
        if not required and met.share != 1:
            # Rounding must not hide the few that have no parent.
            share = ASSUMED_SHARE if met.share is None else min(0.999, met.share)
        link: Data = {
            "parent": parent,
            "child": child,
            "kind": "one-to-one" if single else "one-to-many",
            "description": description(columns[0].comment),
            "parents": {"field": stored_name}
            | ({"min": 1} if required else {"avg": rounded(share), "optional": True}),
            "on_delete": reference.on_delete or (None if reference.inferred else "restrict"),
            "inferred": reference.inferred,
            "source_keys": self._source_keys(table, reference),
            "assumed": not (rows.count and parent_count) or (met.share is None and not required),
        }
        if rows.count and parent_count:
            average = rounded(rows.count * share / parent_count)
            many = {"avg": average, "seen": met.most}
            link["children"] = {"avg": min(1, average)} if single else many
        what = "_".join(role(columns[0].name)) if stored_name else ""
        origin = f"{table.name}.{', '.join(column.name for column in columns)}"
        return self.draft.add_relationship(
            link_name(child, what or parent), link, reference.place, origin
        )

    def _match(self, table: Table, reference: Reference) -> KeyMatch:
        samples = [self.contents[table].samples[column] for column in reference.columns]
        if reference.target is None:
            shares = [sample.share_with_a_value(set()) for sample in samples]
            known = [share for share in shares if share is not None]
            most = max(samples[0].frequent.values(), default=None) if len(samples) == 1 else None
            return KeyMatch(min(known, default=None), most, set())
        parents = self.contents[reference.parent].samples[reference.target]
        met = match(samples[0], parents, is_declared=not reference.inferred)
        if met.strays:
            text = (
                f"Some values of {table.name}.{reference.columns[0].name} match no row of "
                f"{reference.parent.name}; those rows are counted as having no parent."
            )
            self.draft.report.note("guessed", "Rows without a parent", reference.place, text)
        return met

    def _add_many_to_many(self, table: Table) -> None:
        keys, rows = self.keys[table], self.contents[table]
        for key, _ in keys.partial:
            report_lost(table, key, self.draft.report)
        # The side that the table's name starts with is the one that has the other.
        own = entity_name(table.name)
        first, second = sorted(
            keys.references, key=lambda link: not own.startswith(entity_name(link.parent.name))
        )
        link: Data = {
            "parent": self.entities[first.parent]["name"],
            "child": self.entities[second.parent]["name"],
            "kind": "many-to-many",
            "description": description(table.comment),
            "fields": [self._field(table, column) for column in _other_columns(table, keys)],
            "inferred": first.inferred,
            "source_keys": self._source_keys(table, first, second),
            "source_indexes": source_indexes(table),
        }
        for side, reference in (("children", first), ("parents", second)):
            if rows.count and (owners := self.contents[reference.parent].count):
                seen = self._match(table, reference).most
                link[side] = {"avg": rounded(rows.count / owners), "seen": seen}
            else:
                link["assumed"] = True
            if not reference.inferred and reference.on_delete != "cascade":
                text = f"Deleting from {reference.parent.name} removes its links in {table.name}."
                topic = "Join tables that do not cascade (a many-to-many relationship does)"
                self.draft.report.note("guessed", topic, reference.place, text)
        self.draft.add_relationship(
            link_name(table.name), link, table.place, f"join table {table.name}"
        )


def _allows(value: Data, default: object) -> bool:
    size = len(default) if isinstance(default, str) else 0
    return (
        default in (value.get("enum") or [default])
        and value.get("min_length", 0) <= size <= value.get("max_length", size)
        and ("min" not in value or value["min"] <= default)
        and ("max" not in value or default <= value["max"])
    )


def _columns_that_become_links(keys: Keys) -> set[Column]:
    """A column stays a field if some unique key uses it without the rest of its foreign key."""
    leaving = {column for reference in keys.references for column in reference.columns}
    for unique in map(set, keys.unique):
        whole = (link.columns for link in keys.references if unique.issuperset(link.columns))
        leaving -= unique.difference(*whole)
    return leaving


def _other_columns(table: Table, keys: Keys) -> list[Column]:
    used = {column for reference in keys.references for column in reference.columns}
    surrogate = keys.primary if len(keys.primary) == 1 else ()
    return [column for column in table.columns.values() if column not in {*used, *surrogate}]


def _is_join(table: Table, keys: Keys) -> bool:
    """Two foreign keys, each pair at most once, and nothing else but an id and timestamps."""
    if len(keys.references) != 2 or keys.references[0].inferred != keys.references[1].inferred:
        return False
    first, second = (set(reference.columns) for reference in keys.references)
    uniques = [set(columns) for columns in keys.unique]
    pair = first | second
    surrogates = [
        {column}
        for column in keys.primary
        if column not in pair and (column.automatic or words(column.name)[-1:] == ["id"])
    ]
    return (
        first != second
        and (pair in uniques or not uniques)
        and all(unique == pair or unique in surrogates for unique in uniques)
        and all(
            column.value["type"] == "date" and is_bookkeeping(column.name)
            for column in _other_columns(table, keys)
        )
    )
