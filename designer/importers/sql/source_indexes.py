"""All the indexes that a table has, as the design records them."""

from designer.importers.draft import Data
from designer.importers.names import printable
from designer.importers.sql.catalog import Table, TableKey


def source_indexes(table: Table) -> list[Data]:
    """Those of its partitions count as its own, each kind once."""
    found = [_recorded(table, key) for key in (*table.keys, *table.indexes.values())]
    for partition in (heir for heir in table.heirs if heir.partition_of is table):
        known = [one["fields"] for one in found]
        found += [one for one in source_indexes(partition) if one["fields"] not in known]
    found = [one for one in found if one["fields"]]
    for key in (key for key in table.foreign_keys if key.needs_index):
        columns = _columns(table, key.columns)
        leading = (one for one in found if one["fields"][: len(columns)] == columns)
        if backing := min(
            leading, key=lambda one: (not one["rule"], len(one["fields"])), default=None
        ):
            backing["rule"] = backing["rule"] or "foreign_key"
        elif columns:
            found.append({"name": printable(key.name), "fields": columns, "rule": "foreign_key"})
    return found


def _columns(table: Table, names: list[str]) -> list[str]:
    """As the table spells them."""
    return [column.name for column in map(table.column, names) if column]


def _recorded(table: Table, key: TableKey) -> Data:
    columns = enumerate(_columns(table, key.columns))
    return {
        "name": printable(key.name),
        "fields": [f"-{name}" if at in key.descending else name for at, name in columns],
        "rule": "unique" if key.unique else None,
        "filtered_by": [one.name for one in key.where.mentions.values()] if key.where else [],
        "search": key.is_search,
    }
