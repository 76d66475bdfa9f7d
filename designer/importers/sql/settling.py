"""What can be decided only when every statement has run, since a later one may undo it."""

from designer.importers.draft import Data
from designer.importers.report import Report, SourcePlace
from designer.importers.sql.catalog import SqlCatalog, Table
from designer.importers.sql.context import excerpt
from designer.text import quoted


def settle(catalog: SqlCatalog, report: Report) -> None:
    for table in list(catalog.tables):
        if table.partition_of and len(table.columns) > len(table.partition_of.columns):
            table.partition_of = None  # an heir that got a column of its own
        if not catalog.holds_data(table):
            catalog.remove(table)
            report.note("ignored", "Temporary and virtual tables", table.place, table.name)
        elif table.partition_of is None:
            apply_checks(table, report)
            _settle_types(table, report)
    for table, place in catalog.dropped:
        if table.kind == "ordinary" and table.name.casefold() not in catalog.others:
            _report_dropped(table, place, catalog, report)


def _report_dropped(table: Table, place: SourcePlace, catalog: SqlCatalog, report: Report) -> None:
    """A migration means to drop a table. A script that tidies up after itself, or a second dump
    with a table of the same name, loses what its reader came for."""
    successor = catalog.find(table.full_name)
    if successor is None and place.source == table.place.source:
        report.note("skipped", "Tables that the script drops again", place, table.name)
    elif successor is None:
        report.note("ignored", "Tables that a later file drops", place, table.name)
    elif place.source == successor.place.source != table.place.source:
        is_afresh = (successor.place.line or 0) >= (place.line or 0)
        if is_afresh and not all(map(successor.column, table.columns)):
            text = f"{table.name} of {table.place} is dropped for one with other columns."
            report.note("skipped", "Tables defined twice", place, text)


def apply_checks(table: Table, report: Report) -> None:
    for check in table.checks:
        # Loading sqlglot takes as long as reading a whole schema, and many dumps have no CHECK.
        from designer.importers.sql.checks import apply_check

        if not apply_check(check):
            topic = "Checks that a field cannot hold in full"
            report.note("skipped", topic, check.place, f"In {table.name}: {excerpt(check.text)}")


def _settle_types(table: Table, report: Report) -> None:
    for column in table.columns.values():
        subject = f"{table.name}.{column.name}"
        own_type = column.declared_type.column if column.declared_type else column
        if own_type.is_of_unknown_type:
            text = f"{subject} has the type {quoted(own_type.type_name)}; it may hold any value."
            report.note("guessed", "Unknown types", column.place, text)
        if (value := _without_empty_enums(column.value)) != column.value:
            column.value = value
            text = f"The enum of {subject} has no values; it may hold any text."
            report.note("guessed", "Enums without values", column.place, text)


def _without_empty_enums(value: Data) -> Data:
    kept = {key: part for key, part in value.items() if key != "enum" or part}
    if "items" in kept:
        kept["items"] = _without_empty_enums(kept["items"])
    if "fields" in kept:
        kept["fields"] = [_without_empty_enums(member) for member in kept["fields"]]
    return kept
