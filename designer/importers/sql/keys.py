"""Resolves declared keys, and guesses the foreign keys that only a column's name suggests."""

from dataclasses import dataclass, field

from designer.design.values import NUMBER_TYPES, OnDelete
from designer.importers.names import role, singular_words
from designer.importers.report import Place, Report
from designer.importers.sql.catalog import Catalog, Column, ForeignKey, Key, Table
from designer.importers.sql.elements import LOST_KEYS
from designer.text import listed, quoted, words

# Words before "id" that say the id belongs to some other system.
_FOREIGN_SYSTEMS = frozenset({"external", "remote", "legacy", "stripe", "google", "facebook"})
Columns = tuple[Column, ...]


@dataclass(eq=False)
class Reference:
    columns: Columns
    parent: Table
    place: Place
    on_delete: OnDelete | None = None
    inferred: bool = False


@dataclass
class Keys:
    """`unique` starts with the primary key, if there is one."""

    primary: Columns = ()
    unique: list[Columns] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)


def resolve_keys(catalog: Catalog, report: Report) -> dict[Table, Keys]:
    """The keys of every table, with those of partitions folded into their parent's."""
    found = {table: Keys() for table in catalog.tables if table.partition_of is None}
    for table, keys in found.items():
        for key in sorted(table.keys, key=lambda key: not key.primary):
            columns = _columns(table, key, report)
            if key.primary and not keys.primary:
                keys.primary = columns
            if columns and all(set(columns) != set(other) for other in keys.unique):
                keys.unique.append(columns)
        for column in keys.primary:
            column.not_null = True
            if column.any_number and column.value == {"type": "decimal"}:
                column.value = {"type": "long"}
    for table in catalog.tables:
        for foreign in table.foreign_keys if table.whole in found else ():
            _resolve_reference(catalog, found, table.whole, foreign, report)
    _guess_references(found, report)
    return found


def _columns(table: Table, key: Key | ForeignKey, report: Report) -> Columns:
    columns = [table.column(name) for name in key.columns]
    if columns and None not in columns:
        return tuple(dict.fromkeys(filter(None, columns)))
    missing = [quoted(name) for name in key.columns if table.column(name) is None]
    text = f"A key of {table.name} names {listed(missing) or 'a column'}, which the table lacks."
    report.note("skipped", LOST_KEYS, key.place, text)
    return ()


def _resolve_reference(
    catalog: Catalog, found: dict[Table, Keys], table: Table, key: ForeignKey, report: Report
) -> None:
    if not (columns := _columns(table, key, report)):
        return
    subject = f"{table.name}.{', '.join(key.columns)}"
    target = catalog.find(key.target, table.schema)
    if target is None or (parent := target.whole) not in found:
        text = f"{subject} refers to {quoted('.'.join(key.target))}, which is not defined."
        report.note("skipped", LOST_KEYS, key.place, f"{text} It stays a plain field.")
        return
    references = found[table].references
    if any(other.columns == columns and other.parent is parent for other in references):
        return
    references.append(Reference(columns, parent, key.place, key.on_delete))
    targets = {parent.column(name) for name in key.target_columns}
    if targets and found[parent].primary and targets != set(found[parent].primary):
        text = (
            f"{subject} refers to {parent.name}.{', '.join(key.target_columns)}; "
            "in the design it holds the primary key instead."
        )
        report.note("guessed", "Keys to other columns than the primary key", key.place, text)


def _guess_references(found: dict[Table, Keys], report: Report) -> None:
    by_name: dict[str, list[Table]] = {}
    by_ending: dict[str, list[Table]] = {}
    for table in found:
        parts = singular_words(table.name)
        by_name.setdefault("".join(parts), []).append(table)
        by_ending.setdefault("".join(parts[1:]), []).append(table)
    for table, keys in found.items():
        declared = {column for reference in keys.references for column in reference.columns}
        names = {tuple(words(name)) for name in table.columns}
        for column in table.columns.values():
            stem = role(column.name)
            if column in declared or not stem or words(column.name)[-1] not in ("id", "uuid"):
                continue
            subject = f"{table.name}.{column.name}"
            if (*stem, "type") in names and ("".join(stem) not in by_name):
                topic = "Columns that may point at several tables (kept as fields)"
                report.note("guessed", topic, column.place, subject)
                continue
            parent = _named_table(stem, table, by_name, by_ending)
            if parent is None or not _can_refer(column, keys, found[parent], parent, table):
                continue
            keys.references.append(Reference((column,), parent, column.place, inferred=True))
            topic = "Relationships guessed from column names"
            report.note("guessed", topic, column.place, f"{subject} → {parent.name}")


def _named_table(
    stem: list[str],
    table: Table,
    by_name: dict[str, list[Table]],
    by_ending: dict[str, list[Table]],
) -> Table | None:
    """ "billing_address" names billing_addresses, else addresses, else a prefixed wp_addresses."""
    if stem == ["parent"] and "parent" not in by_name:
        return table
    if not _FOREIGN_SYSTEMS.isdisjoint(stem[:-1]):
        return None
    prefix = words(table.name)[:1]
    for start in range(len(stem)):
        name = "".join(singular_words("_".join(stem[start:])))
        siblings = [t for t in by_ending.get(name, ()) if words(t.name)[:1] == prefix]
        for candidates in (by_name.get(name, []), siblings if start == 0 else []):
            near = [other for other in candidates if other.schema == table.schema] or candidates
            if len(near) == 1:
                return near[0]
    return None


def _can_refer(column: Column, keys: Keys, parent_keys: Keys, parent: Table, table: Table) -> bool:
    identity = parent_keys.primary or tuple(filter(None, [parent.column("id")]))
    if len(identity) != 1 or identity[0] is column:
        return False
    if keys.primary == (column,) and (column.automatic or parent is table):
        return False
    if parent is table and role(column.name) == singular_words(table.name):
        return False  # orders.order_id is the order's own number
    kinds = {column.value["type"], identity[0].value["type"]}
    return len(kinds) == 1 or kinds <= NUMBER_TYPES - {"double"}
