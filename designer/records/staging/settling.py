"""Takes out of a staged data set what does not fit, and then what cannot stay without that.

Each step removes a whole set of rows, so the result does not depend on the order that they came in.
"""

import sqlite3
from collections import deque
from collections.abc import Iterable, Iterator

from designer.design.graph import Hop
from designer.design.values import opposite
from designer.layout.model import Layout
from designer.records.data import Pair
from designer.records.staging import rules
from designer.records.staging.misfits import Misfits, Outcome, Tally, shown
from designer.records.staging.resolving import TOWARDS, Resolver
from designer.records.staging.tables import LinkTable, RecordTable
from designer.text import indefinite, quoted


class Settler:
    """A source may fill in two things. `shares`: groups of entities that each take, of one table's
    rows, those that their owners point at, with the relationship to the owner. `shortcuts`: the
    relationships whose links are those at the end of two hops from the parent."""

    def __init__(
        self,
        layout: Layout,
        database: sqlite3.Connection,
        tables: dict[str, RecordTable],
        links: dict[str, LinkTable],
        misfits: Misfits,
    ) -> None:
        self._layout, self._graph, self._run = layout, layout.graph, database.execute
        self._tables, self._links, self._misfits = tables, links, misfits
        self.resolver = Resolver(database, tables)
        self.records = {name: Tally() for name in tables}
        self.links = {name: Tally() for name in links}
        self.shares: list[dict[str, str]] = []
        self.shortcuts: dict[str, tuple[Hop, Hop]] = {}
        self._waves = 0
        # Each entity that has lost records whose links are still there, and SQL for their rows.
        self._gone: deque[tuple[str, str]] = deque()
        self._run("CREATE TABLE gone (wave, row INTEGER, PRIMARY KEY (wave, row)) WITHOUT ROWID")

    def settle_all(self) -> None:
        for links in self._links.values():
            self.resolver.resolve(links)
            if not links.inline:
                self._take_given(links)
        for name, way in self.shortcuts.items():
            self._take_shortcut(self._links[name], *way)
        for owners in self.shares:
            self._share_out(owners)
        for table in self._tables.values():
            self._leave_out_twins(table)
        self._follow_losses()
        for links in self._links.values():
            if links.inline:
                self._drop_dangling(links)
                self._follow_losses()
        for entity, (rows, reason) in self._breaches():
            self._leave_out(entity, rows, reason)
        self.settle()

    def _breaches(self) -> Iterator[tuple[str, rules.Breach]]:
        for name, table in self._tables.items():
            for breach in rules.repeated_values(self._layout, table, self._links):
                yield name, breach
            for hop in self._graph.hops_from[name]:
                for breach in rules.too_many(hop, self._links[hop.name]):
                    yield name if hop.many or hop.toward == "parents" else hop.other, breach
        yield from rules.shared_ids(self._layout, self._tables)

    def settle(self) -> None:
        """Goes on until every record that is left has the links that it needs."""
        hops = [hop for hops in self._graph.hops_from.values() for hop in hops]
        needs = {hop: least for hop in hops if (least := rules.least_links(self._layout, hop))}
        while True:
            self._follow_losses()
            for hop, least in needs.items():
                table, links = self._tables[hop.source], self._links[hop.name]
                self._leave_out(hop.source, *rules.too_few(hop, least, table, links))
            if not self._gone:
                return

    def leave_out_rows(self, entity: str, rows: Iterable[int], reason: str) -> None:
        """Call `settle` afterwards, here and after `leave_out_pair`."""
        self._leave_out(entity, f"SELECT value FROM json_each('{list(rows)}')", reason)

    def leave_out_pair(self, relationship: str, pair: Pair, reason: str) -> None:
        links = self._links[relationship]
        ends = ", ".join(links.ends[toward] for toward in TOWARDS)
        self._drop_links(links, f"({ends}) = {pair}", reason)

    def _report(
        self, table: RecordTable, rows: str, reason: str, outcome: Outcome = "left out"
    ) -> int:
        """`rows`: what follows FROM. An example shows the key, and what the reason names."""
        entity, count = table.entity.name, 0
        inline = {
            hop.name: column
            for hop in self._graph.owners[entity]
            if (column := self._links[hop.name].inline)
        }
        keys = [column for column in table.lookups.values() if column != "row"]
        cursor = self._run(f"SELECT * FROM {rows}")
        names = [name for name, *_ in cursor.description]
        for found in cursor:
            cells = dict(zip(names, found, strict=True))
            row = {
                name: column.value(cells[column.name])
                for (name, _), column in table.columns.items()
                if cells[column.name] != b""
            }
            row |= {name: cells[column] for name, column in inline.items()}
            telling = [name for name, _ in table.key] or [*inline, *row][:3]
            telling += [name for name in row if quoted(name) in reason]
            example = shown({name: row[name] for name in telling if name in row})
            if keys and not table.key:
                row["(key in the source)"] = cells[keys[0]]
            place = cells.get("place") or ""
            self._misfits.add(entity, reason, row, place=place, example=example, outcome=outcome)
            count += 1
        return count

    def _wave(self, rows: str) -> str | None:
        """SQL for those rows that stays true as tables change; None if there are none."""
        self._waves += 1
        if not self._run(
            f"INSERT OR IGNORE INTO gone SELECT {self._waves}, * FROM ({rows})"
        ).rowcount:
            return None
        return f"(SELECT row FROM gone WHERE wave = {self._waves})"

    def _leave_out(self, entity: str, rows: str, reason: str) -> None:
        if gone := self._wave(rows):
            table = self._tables[entity]
            going = f"{table.name} WHERE row IN {gone}"
            self.records[entity].left_out += self._report(table, going, reason)
            self._run(f"DELETE FROM {going}")
            self._gone.append((entity, gone))

    def _follow_losses(self) -> None:
        while self._gone:
            entity, gone = self._gone.popleft()
            for hop in self._graph.hops_from[entity]:
                links = self._links[hop.name]
                lost = f"{links.ends[opposite(hop.toward)]} IN {gone}"
                if self._graph.is_owned(hop):
                    self._orphan(links, lost, _left_out(entity, hop.name))
                elif links.relationship.kind == "many-to-many":
                    self._drop_links(links, lost, f"its {entity} was left out")
                elif not links.inline:
                    self._delete_links(links, lost)

    def _orphan(self, links: LinkTable, which: str, reason: str) -> None:
        """Children lose their parent. One that needs it goes too."""
        name, child = links.relationship.name, links.relationship.child
        rows = f"SELECT {links.ends['children']} FROM {links.name} WHERE {which}"
        if rules.least_links(self._layout, self._graph.hop(name, "parents")):
            self._leave_out(child, rows, reason)
        else:
            table = self._tables[child]
            self._report(table, f"{table.name} WHERE row IN ({rows})", reason, "loaded without it")
        if links.inline:
            columns = dict.fromkeys([links.inline, links.ends["parents"]])
            emptied = ", ".join(f"{column} = NULL" for column in columns)
            self._run(f"UPDATE {links.name} SET {emptied} WHERE {which}")
        else:
            self._delete_links(links, which)

    def _delete_links(self, links: LinkTable, which: str) -> None:
        gone = self._run(f"DELETE FROM {links.name} WHERE {which}").rowcount
        self.links[links.relationship.name].left_out += gone

    def _drop_dangling(self, links: LinkTable) -> None:
        link, dangling = links.relationship, self.resolver.dangling(links)
        if self._run(f"SELECT 1 FROM {links.name} WHERE {dangling} LIMIT 1").fetchone():
            was_unfit = self.resolver.was_unfit(links, "parents", links.inline or "")
            self._orphan(links, f"{dangling} AND {was_unfit}", _left_out(link.parent, link.name))
            self._orphan(links, dangling, _not_there(link.parent, link.name))

    def _drop_links(self, links: LinkTable, which: str, reason: str) -> None:
        """Shows each as the source gave it."""
        ends = f"SELECT parent, child FROM {links.name} WHERE {which}"
        self._report_given(links, f"(parents_row, children_row) IN ({ends})", reason)
        self._delete_links(links, which)

    def _report_given(self, links: LinkTable, which: str, reason: str) -> int:
        link, count = links.relationship, 0
        fields = "".join(f", {column.name}" for column in links.columns.values())
        query = f"SELECT place, parent, child{fields} FROM {links.given} WHERE {which}"
        for place, parent, child, *cells in self._run(query):
            ends = {f"parent {link.parent}": parent, f"child {link.child}": child}
            values = zip(links.columns.items(), cells, strict=True)
            row = ends | {name: column.value(cell) for (name, column), cell in values}
            self._misfits.add(link.name, reason, row, place=place or "", example=shown(ends))
            count += 1
        return count

    def _take_given(self, links: LinkTable) -> None:
        link, tally = links.relationship, self.links[links.relationship.name]

        def drop(which: str, reason: str) -> None:
            if dropped := self._report_given(links, which, reason):
                tally.left_out += dropped
                self._run(f"DELETE FROM {links.given} WHERE {which}")

        for toward in links.lookups:
            entity, lacking = link.entity(toward), f"{toward}_row IS NULL"
            was_unfit = self.resolver.was_unfit(links, toward, links.ends[toward])
            drop(f"{lacking} AND {was_unfit}", f"its {entity} was left out")
            drop(lacking, f"refers to {indefinite(entity)} that is not there")
        pair = "parents_row, children_row"
        self._run(f"CREATE INDEX {links.given}_pair ON {links.given} ({pair})")
        if links.columns:
            same = ", ".join(column.compared_as("g") for column in links.columns.values())
            versions = f"SELECT DISTINCT {pair}, {same} FROM {links.given} g"
            clashing = f"SELECT {pair} FROM ({versions}) GROUP BY 1, 2 HAVING count(*) > 1"
            drop(f"({pair}) IN ({clashing})", "links the same two as another, with other values")
        rest = ["to_parents", "to_children", "of_parents", "of_children"]
        rest += [column.name for column in links.columns.values()]
        merged = ", ".join(f"min({name})" for name in rest)
        taken = self._run(
            f"INSERT INTO {links.name} SELECT {pair}, {merged} FROM {links.given} GROUP BY 1, 2"
        )
        tally.repeated += tally.kept - taken.rowcount
        self._run(f"CREATE INDEX {links.name}_parents ON {links.name} (child)")

    def _take_shortcut(self, links: LinkTable, first: Hop, second: Hop) -> None:
        one, two = self._links[first.name], self._links[second.name]
        start, end = one.ends[opposite(first.toward)], two.ends[second.toward]
        taken = self._run(
            f"INSERT OR IGNORE INTO {links.name} (parent, child) SELECT a.{start}, b.{end} "
            f"FROM {one.name} a JOIN {two.name} b "
            f"ON a.{one.ends[first.toward]} = b.{two.ends[opposite(second.toward)]} "
            f"WHERE a.{start} IN (SELECT row FROM {self._tables[first.source].name}) "
            f"AND b.{end} IN (SELECT row FROM {self._tables[second.other].name})"
        )
        self.links[links.relationship.name].read += taken.rowcount

    def _share_out(self, owners: dict[str, str]) -> None:
        """A row that no owner points at stays with the first entity, to be reported once."""

        def owned(entity: str) -> str:
            table, links = self._tables[entity], self._links[owners[entity]]
            key = table.lookup(links.lookups["children"])
            return f"SELECT {key} FROM {table.name} WHERE row IN (SELECT child FROM {links.name})"

        first = next(iter(owners))
        for entity, name in owners.items():
            table = self._tables[entity]
            foreign = f"row NOT IN (SELECT child FROM {self._links[name].name})"
            if entity == first:
                others = " UNION ".join(owned(other) for other in owners if other != first)
                key = table.lookup(self._links[name].lookups["children"])
                foreign += f" AND {key} IN ({others})"
            self.records[entity].read -= self._run(
                f"DELETE FROM {table.name} WHERE {foreign}"
            ).rowcount

    def _leave_out_twins(self, table: RecordTable) -> None:
        """Where rows have one identity and differ, none can be told to be the right one."""
        entity, tally = table.entity.name, self.records[table.entity.name]
        if not tally.repeated:
            return
        given = [name for name in table.added if name[0] in "kr"]
        same = [
            *(column.compared_as("{0}") for column in table.stored),
            *map("{{0}}.{}".format, given),
        ]
        versions, stored = (", ".join(one.format(side) for one in same) for side in "te")
        differs = f"({versions}) IS NOT ({stored})"
        joined = f"{table.twins} t JOIN {table.name} e USING ({table.identity}) WHERE {differs}"
        reason = "has the same key as another, with other values"
        others = self._report(table, f"(SELECT t.* FROM {joined} GROUP BY {versions})", reason)
        tally.repeated -= others
        tally.left_out += others
        self._leave_out(entity, f"SELECT e.row FROM {joined}", reason)


def _left_out(parent: str, relationship: str) -> str:
    return f"its {parent} across {quoted(relationship)} was left out"


def _not_there(parent: str, relationship: str) -> str:
    return f"refers across {quoted(relationship)} to {indefinite(parent)} that is not there"
