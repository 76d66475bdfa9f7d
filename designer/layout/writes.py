"""The steps of a write, with the upkeep that the layout owes."""

from math import fsum

from designer.design.graph import Hop
from designer.design.operations import Include, Operation
from designer.design.values import as_path
from designer.layout.documents import Documents
from designer.layout.holdings import Holding
from designer.layout.reads import Reads
from designer.layout.routes import Route, route_from_id
from designer.layout.selectivity import matches
from designer.layout.steps import Action, Lookup, Purpose, Step, Term

# Cascading deletes are priced this many relationships deep, and no deeper after this many in all.
CASCADE_DEPTH = 3
CASCADE_BREADTH = 200


def plan(documents: Documents, operation: Operation) -> list[Step]:
    """All the steps of an operation of any kind."""
    return [
        step for hop in parts(documents, operation) for step in plan_part(documents, operation, hop)
    ]


def parts(documents: Documents, operation: Operation) -> list[Hop | None]:
    """An update's upkeep across each hop is planned apart, so that a search redoes only one."""
    if operation.kind != "update":
        return [None]
    return [None, *documents.graph.hops_from[operation.entity or ""]]


def plan_part(documents: Documents, operation: Operation, hop: Hop | None) -> list[Step]:
    planner = Writes(documents)
    if hop is not None:
        planner.refresh(operation, hop)
    elif operation.kind in ("link", "unlink"):
        planner.relink(operation)
    else:
        getattr(planner, operation.kind)(operation)
    return planner.steps


class Writes(Reads):
    _hops_cleaned = 0

    def _write(
        self,
        action: Action,
        entity: str,
        rows: float,
        purpose: Purpose = "main",
        hop: Hop | None = None,
        lookup: Lookup | None = None,
        keys: float = 0,
        values: float = 1,
        *,
        flat: bool = False,
    ) -> Step:
        """Adding or removing an embedded record is an update of the document around it."""
        documents = self.documents
        store = documents.store(entity)
        if documents.home(entity) is not None:
            action, flat = "update", False
        return self._add(
            Step(
                action,
                store,
                entity,
                rows,
                documents.document(store).size.typical,
                purpose,
                hop,
                keys=keys * rows,
                values=values * rows,
                routed=lookup is None or self._is_routed(store, lookup),
                lookup=lookup,
                flat=flat,
            )
        )

    def _index_entries(self, entity: str) -> float:
        documents = self.documents
        entries = float(len(documents.catalog.demand.searches(entity)))
        entries += documents.home(entity) is None or documents.record(entity).identity is not None
        holdings = documents.holdings(entity).items()
        return entries + fsum(self.graph.average(hop) for hop, held in holdings if held.indexed)

    def _by_id(self, entity: str) -> Lookup:
        return Lookup(equal=(Term(entity),))

    def insert(self, operation: Operation) -> None:
        self._create(operation.entity or "", 1, operation.with_, (), None)

    def _create(
        self,
        entity: str,
        rows: float,
        along: tuple[Include, ...],
        above: tuple[Hop, ...],
        outer: Step | None,
    ) -> None:
        """`above`: the hops down from parents created along, the nearest by step `outer`."""
        documents, graph = self.documents, self.graph
        via = graph.back(above[-1]) if above else None
        home, keys = documents.home(entity), self._index_entries(entity)
        if outer is not None and home is via and not documents.is_bucketed(entity):
            step = outer
            step.keys += rows * keys
        else:
            lookup = None
            if home is not None and documents.is_bucketed(entity):
                room = Term(entity, hop=home, counting=True)
                lookup = Lookup(equal=(Term(entity, hop=home),), range=(room,))
            elif home is not None:
                lookup = self._by_id(home.other)
            values = documents.record(entity).size.values
            purpose: Purpose = "related" if via else "main"
            step = self._write("insert", entity, rows, purpose, via, lookup, keys, values)
        for hop, nested in graph.inserted_along(entity, along, above):
            if graph.is_owned(hop):
                self._create(hop.other, rows * graph.average(hop), nested, (*above, hop), step)
            else:
                self._attach(hop, rows * graph.average(hop), "insert")

    def _attach(self, hop: Hop, links: float, action: Action) -> None:
        """The rest of adding or removing links once the source's own side is written."""
        documents = self.documents
        held = documents.holding(hop)
        if action == "insert" and (held.copies or (held.kind == "embed" and hop.many)):
            self.fetch(hop.other, links, hop).purpose = "copies"
        if documents.is_linked(hop):
            self._write_pairs(action, hop, links)
        back = self.graph.back(hop)
        theirs = documents.holding(back)
        if held.kind != "inside" and (theirs.kind in ("ids", "subset") or theirs.counted):
            self._update_holder(back, theirs, links)
            if action == "delete" and theirs.kind == "subset":
                self.reach(back, links, Route.SEARCH, limit=theirs.size).purpose = "subset"

    def _update_holder(self, hop: Hop, held: Holding, links: float) -> None:
        purpose: Purpose = "count"
        if held.kind != "nothing":
            purpose = "subset" if held.kind == "subset" else "ids"
        resorted = held.counted and hop in self.documents.catalog.demand.sorted_by_count
        keys = held.indexed + 2 * resorted
        values = (held.kind == "ids") * (1 + len(held.copies)) + held.counted
        lookup = self._by_id(hop.source)
        flat = held.kind == "nothing" or (held.kind == "ids" and not hop.many)
        self._write("update", hop.source, links, purpose, hop, lookup, keys, values, flat=flat)

    def _write_pairs(self, action: Action, hop: Hop, links: float) -> None:
        store = self.graph.hop(hop.name, "children")
        size = self.documents.document(store).size
        lookup = Lookup(equal=(Term("", hop=self.graph.back(hop)),)) if action == "delete" else None
        self._add(
            Step(
                action,
                store,
                "",
                links,
                size.typical,
                "pairs",
                hop,
                keys=3 * links,
                values=size.values * links,
                routed=lookup is None or self._is_routed(store, lookup),
                lookup=lookup,
            )
        )

    def relink(self, operation: Operation) -> None:
        documents = self.documents
        down = self.graph.hop(operation.relationship or "", "children")
        up = self.graph.back(down)
        action: Action = "insert" if operation.kind == "link" else "delete"
        if documents.is_linked(down):
            self._write_pairs(action, down, 1)
        for hop in (down, up):
            held = documents.holding(hop)
            # Giving a child another parent also takes it from the one it had.
            writes = 2 if action == "insert" and hop is down and not up.many else 1
            if action == "insert" and (held.copies or held.kind in ("embed", "subset")):
                self.fetch(hop.other, 1, hop).purpose = "copies"
            if held.kind == "bucketed":
                self._write("update", hop.source, 2, "ids", hop, self._by_id(hop.source))
            elif writes == 2 and held.kind == "ids" and documents.holding(up).kind != "ids":
                self._update_holder(hop, held, 1)
                self._write_across("update", up, 1, Route.SEARCH, "ids")
            elif held.kind in ("ids", "subset", "embed") or held.counted:
                self._update_holder(hop, held, writes)
        for step in [step for step in self.steps if step.writes][:1]:
            step.purpose = "main"

    def _locate(self, operation: Operation) -> tuple[float, Lookup | None]:
        """How many records a write changes, and its filter. Any other search goes first."""
        entity, conditions = operation.entity or "", operation.conditions
        rows = matches(self.graph, entity, conditions)
        if all(c.path or self._is_inline(entity, c) for c in conditions):
            return rows, self._terms(entity, conditions, ())
        self.select(entity, conditions)
        return rows, None

    def _repeats(self, entity: str) -> float:
        """In how many documents one record lives."""
        home = self.documents.home(entity)
        return self.graph.average(home) if home and home.many else 1

    def _changed(self, operation: Operation) -> set[str]:
        if operation.fields:
            return {as_path(field)[0] for field in operation.fields}
        entity = operation.entity or ""
        keys = {field.name for field in self.graph.identity(entity)}
        return {slot.name for slot in self.documents.catalog.fields(entity)} - keys

    def update(self, operation: Operation) -> None:
        entity, changed = operation.entity or "", self._changed(operation)
        rows, lookup = self._locate(operation)
        searches = self.documents.catalog.demand.searches(entity)
        keys = 2 * sum(not changed.isdisjoint(fields) for fields in searches)
        rows *= self._repeats(entity)
        flat = all(len(as_path(field)) == 1 for field in operation.fields)
        self._write(
            "update", entity, rows, lookup=lookup, keys=keys, values=len(changed), flat=flat
        )
        self._update_along(entity, rows, operation.with_)

    def _update_along(self, entity: str, rows: float, along: tuple[Include, ...]) -> None:
        for include in along:
            hop = self.graph.hop_of(entity, include)
            way = route_from_id(self.documents, hop)
            if self.documents.holding(hop).kind not in ("embed", "inside"):
                self._write_across("update", hop, rows, way, "related")
            reached = rows * self.graph.average(hop)
            change = Operation(
                name=hop.name, kind="update", entity=hop.other, fields=include.fields
            )
            for further in self.graph.hops_from[hop.other]:
                self.refresh(change, further, reached)
            self._update_along(hop.other, reached, include.with_)

    def _write_across(
        self, action: Action, hop: Hop, rows: float, way: Route, purpose: Purpose
    ) -> Step:
        """Writes every record across `hop`, by their link to the source or else by their ids."""
        lookup = self._by_id(hop.other)
        if way in (Route.SEARCH, Route.BUCKETS):
            lookup = Lookup(equal=(Term(hop.other, hop=self.graph.back(hop)),))
        elif way is Route.LINK:
            self._pairs("find", hop, rows, rows * self.graph.average(hop))
        total = rows * self.graph.average(hop)
        if way is Route.BUCKETS:
            total *= self.documents.count(hop.other) / max(self.graph.count(hop.other), 1)
        keys = self._index_entries(hop.other) if action == "delete" else 0
        flat = purpose == "related" or (purpose == "copies" and not self.graph.back(hop).many)
        return self._write(action, hop.other, total, purpose, hop, lookup, keys, flat=flat)

    def refresh(self, operation: Operation, hop: Hop, times: float = 1) -> None:
        """Keeps right what the other side of `hop` repeats of the updated entity."""
        documents, back = self.documents, self.graph.back(hop)
        theirs = documents.holding(back)
        if not theirs.copies and theirs.kind != "subset":
            return
        changed = self._changed(operation)
        rows = times * matches(self.graph, hop.source, operation.conditions)
        demand = documents.catalog.demand
        if theirs.kind == "subset":
            kept = demand.subset(back, theirs.size).fields
            if kept is None or not changed.isdisjoint(kept):
                step = self._write(
                    "update", hop.other, rows, "subset", back, self._by_id(hop.other)
                )
                step.documents *= min(1, theirs.size / max(self.graph.average(back), 1))
            if any(key.path[0] in changed for key in demand.subset(back, theirs.size).order):
                self.reach(back, rows, Route.SEARCH, limit=theirs.size).purpose = "subset"
            return
        stale = changed.intersection(theirs.copies).difference(theirs.snapshots)
        if not stale:
            return
        step = self._write_across("update", hop, rows, Route.SEARCH, "copies")
        step.values *= len(stale)
        for up in self.graph.owners[hop.other]:
            down = self.graph.back(up)
            outer = documents.holding(down)
            if outer.kind == "subset" and back in demand.subset(down, outer.size).carried:
                shown = min(1, outer.size / max(self.graph.average(down), 1))
                lookup = Lookup(equal=(Term(hop.other, hop=back),))
                self._write("update", up.other, step.documents * shown, "copies", down, lookup)

    def delete(self, operation: Operation) -> None:
        entity = operation.entity or ""
        rows, lookup = self._locate(operation)
        keys, values = self._index_entries(entity), self.documents.record(entity).size.values
        copies = rows * self._repeats(entity)
        self._write("delete", entity, copies, lookup=lookup, keys=keys, values=values)
        self._clean_up(entity, rows, None, CASCADE_DEPTH, operation.with_)

    def _clean_up(
        self, entity: str, rows: float, via: Hop | None, depth: int, along: tuple[Include, ...]
    ) -> None:
        documents, graph = self.documents, self.graph
        named = graph.named_along(entity, along)
        self._hops_cleaned += len(graph.hops_from[entity])
        for hop in graph.hops_from[entity]:
            back, links = graph.back(hop), rows * graph.average(hop)
            if hop is via:
                continue
            if hop.toward == "parents" or back.many:
                if documents.holding(back).kind == "ids" and documents.holding(hop).kind != "ids":
                    self._write_across("update", hop, rows, Route.SEARCH, "cleanup")
                else:
                    self._attach(hop, links, "delete")
                continue
            rule, way = graph.on_delete(hop.relationship), route_from_id(documents, hop)
            rule = "cascade" if hop in named else rule
            if rule == "restrict":
                if way in (Route.SEARCH, Route.LINK, Route.BUCKETS):
                    self.reach(hop, rows, way, limit=1, together=True).purpose = "cleanup"
                continue
            if way is not Route.INSIDE and (rule == "cascade" or way is Route.SEARCH):
                action: Action = "delete" if rule == "cascade" else "update"
                self._write_across(action, hop, rows, way, "cleanup")
            if way is Route.LINK:
                self._write_pairs("delete", hop, links)
            if rule == "cascade" and depth and self._hops_cleaned < CASCADE_BREADTH:
                self._clean_up(hop.other, links, back, depth - 1, named.get(hop, ()))
