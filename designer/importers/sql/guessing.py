"""Guesses the foreign keys that only a column's name suggests."""

from collections.abc import Mapping

from designer.design.values import NUMBER_TYPES
from designer.importers.names import role, singular_words
from designer.importers.report import Report
from designer.importers.sql.catalog import Column, Table, names_column
from designer.importers.sql.contents import Contents, match
from designer.importers.sql.keys import Keys, Reference
from designer.importers.sql.rows import STAND_INS
from designer.text import words

# Words before "id" that say the id belongs to some other system.
_FOREIGN_SYSTEMS = frozenset({
    "external", "ext", "remote", "legacy", "foreign", "upstream", "provider", "oauth", "oidc",
    "openid", "saml", "sso", "ldap", "gateway", "stripe", "paypal", "google", "facebook", "github",
    "gitlab", "twitter", "apple", "microsoft", "azure", "aws", "slack", "discord", "telegram",
})  # fmt: skip
# Words that say how one row stands to another of its own table.
_KINSHIP = frozenset({
    "parent", "child", "root", "top", "super", "master", "main", "base", "previous", "prev", "next",
    "original", "source", "related", "linked", "reply", "quoted", "duplicate", "merged", "manager",
    "supervisor", "referrer", "referring", "inviter", "creator", "owner", "by", "to", "from", "of",
})  # fmt: skip


def guess_references(
    found: dict[Table, Keys], contents: Mapping[Table, Contents], report: Report
) -> None:
    by_name: dict[str, list[Table]] = {}
    by_ending: dict[str, list[Table]] = {}
    for table in found:
        parts = singular_words(table.name)
        by_name.setdefault("".join(parts), []).append(table)
        by_ending.setdefault("".join(parts[1:]), []).append(table)
    for table, keys in found.items():
        # Also of keys to tables that are not defined: those do not mean a namesake that is.
        declared = [name for key in table.foreign_keys for name in key.columns]
        resolved = {column for reference in keys.references for column in reference.columns}
        names = {tuple(words(name)) for name in table.columns if name.lower().endswith("type")}
        for column in (c for c in table.columns.values() if "id" in c.name.lower()):
            stem = role(column.name)
            if not stem or words(column.name)[-1] not in ("id", "uuid"):
                continue
            if column in resolved or names_column(declared, column):
                continue
            subject = f"{table.name}.{column.name}"
            if (*stem, "type") in names and ("".join(stem) not in by_name):
                topic = "Columns that may point at several tables (kept as fields)"
                report.note("guessed", topic, column.place, subject)
                continue
            parent = _named_table(stem, table, by_name, by_ending)
            if parent is None or not (
                target := _target(column, keys, found[parent], parent, table)
            ):
                continue
            sample = contents[table].samples[column]
            met = match(sample, contents[parent].samples[target], is_declared=False)
            if met.most is None and not met.strays.issubset(STAND_INS):
                topic = "Columns named after a table, whose values match none of its rows"
                report.note("guessed", f"{topic} (kept as fields)", column.place, subject)
                continue
            keys.references.append(
                Reference((column,), parent, column.place, (target,), inferred=True)
            )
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
    prefix = words(table.name)[:1]
    for start in range(len(stem)):
        if not _FOREIGN_SYSTEMS.isdisjoint(stem[:start]):
            return None
        name = "".join(singular_words("_".join(stem[start:])))
        siblings = [t for t in by_ending.get(name, ()) if words(t.name)[:1] == prefix]
        for candidates in (by_name.get(name, []), siblings if start == 0 else []):
            near = [other for other in candidates if other.schema == table.schema] or candidates
            if len(near) == 1:
                # orders.order_id and accounts.bank_account_id describe the row itself.
                is_own = near[0] is table and _KINSHIP.isdisjoint(stem[:start])
                return None if is_own else near[0]
    return None


def _target(
    column: Column, keys: Keys, parent_keys: Keys, parent: Table, table: Table
) -> Column | None:
    """The parent's column that this one can hold, if any."""
    identity = parent_keys.primary or tuple(filter(None, [parent.column("id")]))
    if len(identity) != 1 or identity[0] is column:
        return None
    if keys.primary == (column,) and (column.automatic or parent is table):
        return None
    kinds = {column.value["type"], identity[0].value["type"]}
    return identity[0] if len(kinds) == 1 or kinds <= NUMBER_TYPES - {"double"} else None
