"""Resolves the declared keys."""

from dataclasses import dataclass, field

from designer.design.values import OnDelete
from designer.importers.report import Report, SourcePlace
from designer.importers.sql.catalog import Column, ForeignKey, SqlCatalog, Table, TableKey
from designer.importers.sql.context import LOST_KEYS
from designer.text import listed, quoted

LOST_RULES = "Delete rules that could not be kept"
Columns = tuple[Column, ...]


@dataclass(eq=False)
class Reference:
    """`targets` are the parent's columns that it holds; none where those are not known."""

    columns: Columns
    parent: Table
    place: SourcePlace
    targets: Columns
    on_delete: OnDelete | None = None
    inferred: bool = False

    @property
    def target(self) -> Column | None:
        return self.targets[0] if len(self.targets) == 1 else None


@dataclass
class Keys:
    """`unique` starts with the primary key, if there is one."""

    primary: Columns = ()
    unique: list[Columns] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    partial: list[tuple[TableKey, Columns]] = field(default_factory=list)


def resolve_keys(catalog: SqlCatalog, report: Report) -> dict[Table, Keys]:
    """The keys of every table, with those of partitions folded into their parent's."""
    found = {table: Keys() for table in catalog.tables if table.partition_of is None}
    for table, keys in found.items():
        for key in sorted(table.keys, key=lambda key: not key.primary):
            if key.lost:
                report.note("skipped", LOST_KEYS, key.place, key.lost)
                continue
            columns = _columns(table, key, report)
            if key.where is not None:
                keys.partial += [(key, columns)] if columns else []
                continue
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
    return found


def _columns(table: Table, key: TableKey | ForeignKey, report: Report) -> Columns:
    columns = [table.column(name) for name in key.columns]
    if columns and None not in columns:
        return tuple(dict.fromkeys(filter(None, columns)))
    missing = [quoted(name) for name in key.columns if table.column(name) is None]
    text = f"A key of {table.name} names {listed(missing) or 'a column'}, which the table lacks."
    report.note("skipped", LOST_KEYS, key.place, text)
    return ()


def _resolve_reference(
    catalog: SqlCatalog, found: dict[Table, Keys], table: Table, key: ForeignKey, report: Report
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
    # Each partition repeats its table's keys. Of two that differ, the later is the one meant.
    twin = next((r for r in references if r.columns == columns and r.parent is parent), None)
    targets = {parent.column(name) for name in key.target_columns}
    held = tuple(
        filter(None, map(parent.column, key.target_columns) if targets else found[parent].primary)
    )
    rule = key.on_delete
    may_be_null = not any(column.not_null for column in columns)
    if rule == "set_default" and may_be_null and all(c.default is None for c in columns):
        rule = "set_null"
    if rule == "set_default" or (rule == "set_null" and all(c.not_null for c in columns)):
        what = "its default" if rule == "set_default" else "null, which it may not be"
        text = f"A delete sets {subject} to {what}; in the design the delete is refused."
        report.note("skipped", LOST_RULES, key.place, text)
        rule = "restrict"
    if twin:
        twin.on_delete = rule
        return
    references.append(
        Reference(columns, parent, key.place, held if len(held) == len(columns) else (), rule)
    )
    if targets and found[parent].primary and targets != set(found[parent].primary):
        text = (
            f"{subject} refers to {parent.name}.{', '.join(key.target_columns)}; "
            "in the design it holds the primary key instead."
        )
        report.note("guessed", "Keys to other columns than the primary key", key.place, text)


def report_lost(table: Table, key: TableKey, report: Report) -> None:
    what = "is unique only among some rows" if key.unique else "is indexed only for some rows"
    text = f"{table.name} ({', '.join(key.columns)}) {what}, which no partial index can pick out."
    report.note("skipped", LOST_KEYS, key.place, text)
