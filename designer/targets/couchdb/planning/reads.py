"""Plans a read or an aggregate."""

from collections.abc import Sequence

from designer.design.graph import Hop
from designer.design.operations import BY_ID, Include, Total
from designer.layout.routes import Route, route
from designer.layout.steps import Purpose
from designer.layout.totals import are_stored, group_count, is_of_link, stored_in_parent
from designer.queries.groups import Groups
from designer.queries.signatures import Answer, Related, SortKey, snapshots
from designer.targets.couchdb.planning.finding import Finder, Order, Wanted
from designer.targets.couchdb.planning.reducing import COUNT, reduced
from designer.targets.couchdb.plans import Plan, Reading, Records, Totals


class Reader:
    def __init__(self, plan: Plan, finder: Finder) -> None:
        self._plan, self._finder = plan, finder
        self._documents, self._graph = finder.documents, finder.graph

    def read(self) -> Reading | Totals:
        signature, finder = self._plan.signature, self._finder
        answer, operation = signature.answer, signature.operation
        assert answer is not None
        if down := stored_in_parent(self._documents, operation):
            parent = finder.wanted(down.source, signature.tests[0].nested, BY_ID)
            return self._used(Totals(kept_by=finder.find(parent)), "main")
        wanted = finder.wanted(answer.entity, signature.tests, operation.where)
        if signature.groups is not None:
            return self._used(self._aggregate(wanted, signature.groups), "main")
        sort = answer.sort
        if signature.after and all(key.path for key in sort):
            # So that no two records tie, and each page starts where the last one ended.
            sort += (SortKey((), sort[-1].descending),)
        records = finder.find(wanted, Order(sort, answer.limit, signature.after))
        return self._reading(records, answer, "main")

    def _used(self, totals: Totals, purpose: Purpose) -> Totals:
        for source in totals.sources:
            self._plan.use(source, purpose)
        if totals.records:
            totals.records.is_added_up = True
        return totals

    def _aggregate(self, wanted: Wanted, groups: Groups) -> Totals:
        number = group_count(self._graph, self._plan.signature.operation)
        if found := reduced(self._finder, wanted, groups.totals, groups.keys, number):
            return found
        records, related = self._finder.find(wanted), {}
        for hop in (key.hop for key in groups.keys if key.hop):
            if self._documents.holding(hop).kind in ("ids", "bucketed"):
                records.fetched.needs_documents |= self._documents.home(hop.source) is hop
            else:
                related[hop] = self._finder.across(records, hop)
        return Totals(records=records, groups=related)

    def _reading(self, records: Records, answer: Answer, purpose: Purpose) -> Reading:
        for hop in (key.hop for key in records.sort if key.hop and not records.in_order):
            # They are counted before any is left out.
            kept, records.number = records.number, max(records.number, _brought(records))
            records.counts[hop] = self._counted(records, hop)
            records.number = kept
        self._plan.use(records, purpose)
        reading = Reading(records)
        for related in answer.related:
            if related.include.count:
                counted = self._counted(records, related.hop)
                reading.related[related.key] = self._used(counted, "related")
            else:
                others = self._others(records, related, related.include)
                reading.related[related.key] = self._reading(others, related.answer, "related")
        for related in answer.totalled:
            reading.totalled.append(self._used(self._totalled(records, related), "related"))
        return reading

    def _others(self, records: Records, related: Related, include: Include) -> Records:
        hop, answer, finder = related.hop, related.answer, self._finder
        way, order = route(self._documents, hop, include), Order(answer.sort, answer.limit)
        if way is Route.SUBSET:
            found = finder.held(records, hop, order)
            found.in_order = True
            return found
        if way is Route.COPIES and not self._lacks_key(hop, answer):
            return finder.held(records, hop, order)
        frozen = snapshots(self._graph, hop)
        if any(key.path and key.path[0] in frozen for key in answer.sort):
            # They are sorted as they were, which no view of them knows.
            found = finder.find(finder.linked_to(records, hop))
            found.hop, found.sort, found.limit, found.in_order = (
                hop,
                answer.sort,
                answer.limit,
                False,
            )
            return found
        return finder.across(records, hop, order)

    def _lacks_key(self, hop: Hop, answer: Answer) -> bool:
        """Whether key fields are wanted, which the `_id` beside the copies only spells."""
        key = {field.name for field in self._graph.identity(hop.other)}
        is_sorted_by_id = any(not (one.path or one.hop) for one in answer.sort)
        wanted = key if is_sorted_by_id else key.intersection(answer.fields)
        return not wanted.issubset(self._documents.holding(hop).copies)

    def _counted(self, records: Records, hop: Hop) -> Totals:
        held = self._documents.holding(hop)
        if held.counted and not records.is_partial:
            return Totals(kept_by=records)
        if held.kind in ("ids", "embed") or route(self._documents, hop) is Route.OWNER:
            return Totals(records=self._finder.held(records, hop))
        return self._reduced(records, hop, [COUNT]) or Totals(
            records=self._finder.across(records, hop)
        )

    def _reduced(self, records: Records, hop: Hop, totals: Sequence[Total]) -> Totals | None:
        paths, way = [total.path for total in totals if total.path], route(self._documents, hop)
        if way is Route.LINK and not paths:
            return reduced(self._finder, self._finder.wanted_pairs(records, hop), totals)
        if way not in (Route.SEARCH, Route.BUCKETS):
            return None
        if any(is_of_link(self._graph, hop, path) for path in paths):
            return None
        return reduced(self._finder, self._finder.linked_to(records, hop), totals)

    def _totalled(self, records: Records, related: Related) -> Totals:
        hop, include = related.hop, related.include
        if are_stored(self._documents, hop, include.totals) and not records.is_partial:
            return Totals(kept_by=records)
        if found := self._reduced(records, hop, include.totals):
            return found
        if include.operands.count:
            return self._counted(records, hop)
        return Totals(records=self._others(records, related, include.operands))


def _brought(records: Records) -> float:
    return sum(request.rows for request in records.requests)
