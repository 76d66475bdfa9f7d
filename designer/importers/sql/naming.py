"""What a database calls a constraint that was given no name. A later migration may drop it."""

import re
from itertools import count

from designer.importers.sql.catalog import Check, Constraint, ForeignKey, Table
from designer.importers.sql.dialects import MYSQL, POSTGRESQL, Dialect

_LONGEST_IN_POSTGRESQL = 63


def default_name(table: Table, rule: Constraint, dialect: Dialect, is_index: bool = False) -> str:
    """Empty for the databases whose names cannot be foretold."""
    taken = {other.name.casefold() for other in table.constraints} | table.indexes.keys()
    if dialect is POSTGRESQL:
        columns, label = _parts_in_postgresql(rule, is_index)
        names = (_shortened(table.name, "_".join(columns), f"{label}{n or ''}") for n in count())
    elif dialect is not MYSQL:
        return ""
    elif isinstance(rule, ForeignKey | Check):
        label = "_chk_" if isinstance(rule, Check) else "_ibfk_"
        numbers = (re.search(rf"{label}([0-9]{{1,9}})$", name) for name in taken)
        return f"{table.name}{label}{max((int(n[1]) for n in numbers if n), default=0) + 1}"
    else:
        first = next(iter(rule.columns), "functional_index")
        names = (f"{first}_{n}" if n > 1 else first for n in count(1))
    return next(name for name in names if name.casefold() not in taken)


def _parts_in_postgresql(rule: Constraint, is_index: bool) -> tuple[list[str], str]:
    if isinstance(rule, Check):
        return [
            column.name for column in rule.mentions.values() if len(rule.mentions) == 1
        ], "check"
    if isinstance(rule, ForeignKey):
        return rule.columns, "fkey"
    return ([], "pkey") if rule.primary else (rule.columns, "idx" if is_index else "key")


def _shortened(table: str, columns: str, label: str) -> str:
    """The longer part gives way."""
    room = _LONGEST_IN_POSTGRESQL - len(label) - 1 - bool(columns)
    columns = columns[: max(room // 2, room - len(table))]
    return "_".join(filter(None, [table[: room - len(columns)], columns, label]))


def rename_with_table(table: Table, old: str, dialect: Dialect) -> None:
    """MySQL renames what it named itself."""
    for rule in table.constraints if dialect is MYSQL else ():
        if re.fullmatch(rf"{re.escape(old)}_(?:ibfk|chk)_\d+", rule.name):
            rule.name = table.name + rule.name.removeprefix(old)
