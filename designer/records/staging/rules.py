"""What must hold across records: unique values, and how many links a record has."""

from collections.abc import Iterator, Sequence
from itertools import combinations

from designer.design.graph import Hop
from designer.design.values import opposite
from designer.layout.lookups import unique_paths
from designer.layout.model import Layout
from designer.layout.slots import Role
from designer.records.staging.tables import LinkTable, RecordTable
from designer.text import counted, listed, quoted

# SQL for the rows that break a rule, and the reason to give.
Breach = tuple[str, str]


def least_links(layout: Layout, hop: Hop) -> int:
    """The design's minimum, or one where the layout has no place for a record without it."""
    place = layout.home(hop.source)
    holder = place.slots[-1].hop if place.slots else None
    is_inside = holder is not None and layout.graph.back(holder) is hop
    reference = place.node.across(hop, Role.REFERENCE)
    return max(hop.least, is_inside, bool(reference and reference.required))


def too_few(hop: Hop, least: int, table: RecordTable, links: LinkTable) -> Breach:
    own, across = links.ends[opposite(hop.toward)], f"across {quoted(hop.name)}"
    if links.inline and hop.toward == "parents":
        rows = f"SELECT row FROM {table.name} WHERE {links.ends['parents']} IS NULL"
    else:
        number = f"SELECT count(*) FROM {links.name} l WHERE l.{own} = e.row"
        rows = f"SELECT row FROM {table.name} e WHERE ({number}) < {least}"
    lacking = f"no {hop.other}" if least == 1 else f"fewer than {counted(least, hop.other)}"
    return rows, f"has {lacking} {across}"


def too_many(hop: Hop, links: LinkTable) -> Iterator[Breach]:
    """Of one-to-one, it is the children that clash, and they go."""
    if hop.most is None or (links.inline and hop.toward == "parents"):
        return
    own, other = links.ends[opposite(hop.toward)], links.ends[hop.toward]
    grouped = f"SELECT {own} FROM {links.name} WHERE {own} IS NOT NULL GROUP BY 1"
    rows = f"{grouped} HAVING count(*) > {hop.most}"
    if hop.many or hop.toward == "parents":
        yield rows, f"has more than {counted(hop.most, hop.other)} across {quoted(hop.name)}"
    else:
        children = f"SELECT {other} FROM {links.name} WHERE {own} IN ({rows})"
        yield children, f"shares its {hop.source} across {quoted(hop.name)}, which is one-to-one"


def repeated_values(
    layout: Layout, table: RecordTable, links: dict[str, LinkTable]
) -> Iterator[Breach]:
    """A row with a null in the group is like no other, as in SQL."""
    own_id = layout.target.id_field if layout.target.keeps_declared_id else None
    singles = [(n,) for (n, _), c in table.columns.items() if c.field.unique or n == own_id]
    key = {name for name, _ in table.key}
    for group in dict.fromkeys([*singles, *table.entity.unique]):
        if not (key and key <= set(group)):
            parts = [_part(table, name, links) for name in group]
            rows = _alike(f"{table.name} e", "e.row", parts)
            yield rows, f"has the same {listed(map(quoted, group))} as another"
    for column in table.columns.values():
        for name, *inner in unique_paths(layout.documents, column.field):
            if inner:
                rows = _alike(f"{table.name} e", "e.row", [column.member_as("e", inner)])
                yield rows, f"has the same {'.'.join(inner)} in {quoted(name)} as another"


def _part(table: RecordTable, name: str, links: dict[str, LinkTable]) -> str:
    columns = [column.sorted_as("e") for (n, _), column in table.columns.items() if n == name]
    if columns:
        return f"coalesce({', '.join(columns)}, NULL)"
    link = links[name]
    if link.inline and link.name == table.name:
        return f"e.{link.ends['parents']}"
    parent, child = link.ends["parents"], link.ends["children"]
    if link.relationship.child != table.entity.name:
        parent, child = child, parent
    return f"(SELECT {parent} FROM {link.name} l WHERE l.{child} = e.row)"


def _alike(table: str, row: str, parts: Sequence[str]) -> str:
    whole = " AND ".join(f"{part} IS NOT NULL" for part in parts)
    columns = ", ".join(parts)
    twice = f"SELECT {columns} FROM {table} WHERE {whole} GROUP BY {columns} HAVING count(*) > 1"
    # The first test spares a second pass over a table that has none.
    any_twice = f"(SELECT 1 FROM ({twice}) LIMIT 1)"
    return f"SELECT {row} FROM {any_twice} CROSS JOIN {table} WHERE ({columns}) IN ({twice})"


def shared_ids(layout: Layout, tables: dict[str, RecordTable]) -> Iterator[tuple[str, Breach]]:
    """By entity: the records whose id is that of another kind in the same collection."""
    for collection in layout.collections:
        roots = [root for root in collection.roots if root.kind == "entity"]
        for first, second in combinations(roots, 2):
            prefixes = {root.slots[0].value for root in (first, second)}
            one, other = tables[first.entity], tables[second.entity]
            if len(prefixes) == 1 and one.identity == other.identity and one.key and other.key:
                taken = f"SELECT {one.identity} FROM {one.name}"
                rows = f"SELECT row FROM {other.name} WHERE {other.identity} IN ({taken})"
                reason = f"has the id of one {first.entity}, and both are in {collection.name}"
                yield second.entity, (rows, reason)
