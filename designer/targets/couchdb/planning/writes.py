"""Reads a write's requests off its effects.

A document can only be replaced whole, under its `_rev`. So everything is fetched first, which
also lets a refusal change nothing, and then each document is saved once.
"""

from typing import NamedTuple, assert_never

from designer.design.graph import Hop
from designer.exports.literals import string
from designer.layout import effects as e
from designer.layout.planning import PricedLevels, plan_write
from designer.layout.routes import Route, route
from designer.layout.slots import Role
from designer.layout.steps import Purpose
from designer.queries.signatures import Signature, Test, sort_keys
from designer.queries.terms import Terms
from designer.targets.couchdb.planning.finding import Finder, Order, Wanted
from designer.targets.couchdb.planning.matching import Equal
from designer.targets.couchdb.planning.places import Position
from designer.targets.couchdb.plans import Fetch, Given, Plan, Query, Records, Request, Save
from designer.targets.couchdb.views import KeyPart


class _Scene(NamedTuple):
    """`ends`: the records at the source of two hops. `pair`: the one that the caller names."""

    subject: Records
    ends: dict[Hop, Records]
    pair: Records | None = None
    level: int = 0


class Writer:
    """`share`: of the operation's calls, those that come to this write."""

    def __init__(self, plan: Plan, finder: Finder, terms: Terms, share: float = 1) -> None:
        self._plan, self._finder, self._terms, self._share = plan, finder, terms, share
        self._documents, self._graph = finder.documents, finder.graph
        self._levels = PricedLevels(finder.documents)
        self._saves: dict[Records, Save] = {}
        # A subset is filled from the children as they are after the write.
        self._refills: list[tuple[Records, Records]] = []

    def write(self, signature: Signature) -> None:
        operation = signature.operation
        self._follow(plan_write(self._documents, operation), self._start(signature))
        late = {parents.fetched for parents, _ in self._refills}
        saves = [save for records, save in self._saves.items() if records not in late]
        # What is deleted goes last, so that a retry can still find all that hangs on it.
        self._send(saves[::-1] if operation.kind == "delete" else saves)
        for _, children in self._refills:
            self._use(children, "subset")
        self._send([save for records, save in self._saves.items() if records in late])

    def _send(self, saves: list[Save]) -> None:
        self._plan.requests += [Request(s, s.records, s.purpose, self._share) for s in saves]

    def _use(self, records: Records, purpose: Purpose) -> None:
        self._plan.use(records, purpose, self._share)

    def _start(self, signature: Signature) -> _Scene:
        operation, finder, down = signature.operation, self._finder, signature.hop
        if operation.kind == "insert":
            return _Scene(self._new(operation.entity or "", 1, is_single=True), {})
        if down is None:
            wanted = finder.wanted(operation.entity or "", signature.tests, operation.conditions)
            return _Scene(finder.find(wanted), {})
        hops = down, self._graph.back(down)
        tests = [
            Test(h.source, parameters=(p,))
            for h, p in zip(hops, signature.parameters, strict=False)
        ]
        parent, child = (finder.find(Wanted(t.entity, (t,), (0,), 1, True)) for t in tests)
        pair = None
        if self._documents.is_linked(down):
            first, second = (finder.matcher().given_ids(test).value for test in tests)
            prefix = string(self._documents.document(down).slots[0].value)
            pair = Records(
                "", down, 1, True, [Fetch(Given(f'{prefix} + {first} + "|" + {second}'), 1)]
            )
        return _Scene(parent, {hops[0]: parent, hops[1]: child}, pair)

    def _new(self, entity: str, number: float, *, is_single: bool) -> Records:
        return Records(entity, self._documents.store(entity), number, is_single, is_new=True)

    def _follow(self, effects: e.Effects, scene: _Scene) -> None:
        for effect in effects:
            self._take(effect, scene)

    def _take(self, effect: e.Effect, scene: _Scene) -> None:
        subject, ends, back, across = (
            scene.subject,
            scene.ends,
            self._graph.back,
            self._finder.across,
        )
        match effect:
            case e.Match():
                self._use(subject, "main")
                self._follow(effect.then, scene)
            case e.Across(hop, _, _, then) | e.Cascade(hop, _, _, then):
                inner = self._over(scene, hop)
                self._follow(then, inner._replace(subject=inner.ends[back(hop)]))
            case e.Attach(hop, then) | e.Detach(hop, _, then):
                self._follow(then, self._over(scene, hop))
            case e.AtEnd(hop, then):
                self._follow(then, _Scene(ends[hop], {}))
            case e.Reread(then):
                self._follow(then, scene)
            case e.Put():
                self._put(effect, subject)
            case e.Require(hop):
                self._use(ends[back(hop)], "check")
            case e.SetFields() | e.TidyBuckets():
                self._change(subject)
            case e.Remove():
                is_whole = effect.whole_buckets or self._documents.home(subject.entity) is None
                self._change(subject, deletes=is_whole)
            case e.Move(home):
                self._change(ends[home])
                self._house(home, ends[back(home)])
            case e.StopIfLinked(hop):
                self._use(scene.pair or ends[hop], "check")
            case e.GainLink(hop, _, then) | e.LoseLink(hop, _, then, None):
                is_subset = self._documents.holding(hop).kind == "subset"
                self._keep(ends[hop], hop, "subset" if is_subset else "ids")
                self._follow(then, _Scene(ends[hop], {}))
            case e.LoseLink(hop, subset=Hop() as down):
                self._keep(across(ends[hop], back(down)), down, "subset")
            case e.LoseLink():
                raise AssertionError(effect)
            case e.AdjustCount(hop):
                self._keep(self._finder.every_copy(ends[hop]), hop, "count")
            case e.AdjustSums(hop):
                self._keep(across(subject, back(hop)), hop, "count")
            case e.AddPairs(hop):
                number = 1 if scene.pair else subject.number * self._graph.average(hop)
                store = self._graph.hop(hop.name, "children")
                pairs = Records("", store, number, bool(scene.pair), is_new=True)
                self._saves[pairs] = Save("insert", pairs, "pairs", hop)
            case e.DropPairs(hop):
                pairs = scene.pair or self._finder.pairs(ends[hop], hop)
                self._save(Save("delete", pairs, "pairs", hop))
            case e.RefillSubset(hop):
                self._refill(ends[hop], hop)
            case e.RefreshCopies(hop, _, down):
                is_subset = self._documents.holding(hop).kind == "subset"
                holders = ends[hop] if is_subset else across(subject, back(hop))
                self._keep_in(holders, hop, down, "subset" if is_subset else "copies")
            case e.SetLinkFields(hop, _, None):
                self._save(Save("update", self._finder.pairs(subject, hop), "pairs", hop))
            case e.SetLinkFields(hop, _, Hop() as side, _, down):
                self._keep_in(
                    subject if side is hop else across(subject, hop), side, down, "related"
                )
            case e.SetLinkFields():
                raise AssertionError(effect)
            case e.Restrict(hop):
                self._look_across(subject, hop, "cleanup")
            case e.Deeper():
                further = self._levels.next(effect, scene.level)
                self._plan.goes_deeper |= not further
                self._follow(further, scene._replace(level=scene.level + 1))
            case e.Refuse():
                self._plan.refusal = self._plan.refusal or effect.message
            case e.LockRecords():
                pass
            case _:
                assert_never(effect)

    def _over(self, scene: _Scene, hop: Hop) -> _Scene:
        subject = scene.subject
        ends = {hop: subject, self._graph.back(hop): self._finder.across(subject, hop)}
        return _Scene(subject, ends, level=scene.level)

    def _look_across(self, records: Records, hop: Hop, purpose: Purpose) -> None:
        """Whether there is any."""
        way, finder = route(self._documents, hop), self._finder
        if way is Route.LINK:
            records = finder.find(finder.wanted_pairs(records, hop), Order(limit=1))
        elif way in (Route.SEARCH, Route.BUCKETS):
            records = finder.across(records, hop, Order(limit=1))
        self._use(records, purpose)

    def _put(self, put: e.Put, outer: Records) -> None:
        graph, via, home, new = self._graph, put.via, put.home, outer
        if via is not None:
            number, is_single = outer.number * graph.average(via), outer.is_single and not via.many
            new = self._new(put.entity, number, is_single=is_single)
        for need in put.needs:
            self._use(others := self._finder.across(new, need.hop), "check")
            if need.vacant:
                self._look_across(others, graph.back(need.hop), "check")
        if home is None:
            self._saves[new] = Save("insert", new, "related" if via else "main", via)
        elif via is not graph.back(home):
            self._house(home, self._finder.across(new, home))
        elif self._documents.is_bucketed(put.entity):
            self._saves[new] = Save("insert", new, "related", via)
        self._follow(put.then, _Scene(new, {}))

    def _house(self, home: Hop, parents: Records) -> None:
        """Adds a child to its parent's document, or to the parent's emptiest bucket."""
        down = self._graph.back(home)
        if not self._documents.is_bucketed(home.source):
            self._keep(parents, down, "main")
            return
        finder, bucket = self._finder, Position(self._documents.document(home.source))
        wanted = finder.naming(parents, down, home.source)
        [parent] = finder.matcher().clauses(bucket, wanted.tests[0])
        filled = bucket.node.with_role(Role.BUCKET_COUNT)
        assert isinstance(parent, Equal)
        assert filled is not None
        view = bucket.view((parent.part, KeyPart(bucket.to(filled))))
        buckets = finder.blank(wanted._replace(number=parents.number, is_single=parents.is_single))
        buckets.requests = [Query(view, (parent.given,), parents.number, parent.times, limit=1)]
        buckets.inputs, buckets.in_order, buckets.are_buckets = (
            finder.inputs(wanted.tests),
            True,
            True,
        )
        self._change(buckets)

    def _refill(self, parents: Records, down: Hop) -> None:
        size = self._documents.holding(down).size
        order = self._documents.catalog.demand.subset(down, size).order
        sort = sort_keys(self._terms, down.other, order, down)
        self._keep(parents, down, "subset")
        self._refills.append((parents, self._finder.across(parents, down, Order(sort, size))))

    def _change(self, records: Records, *, deletes: bool = False) -> None:
        """Of records for their own sake. Embedded ones share their document with their siblings."""
        hop = records.hop
        purpose: Purpose = "main" if hop is None else "cleanup" if deletes else "related"
        save = Save(
            "delete" if deletes else "update", self._finder.every_copy(records), purpose, hop
        )
        if not deletes and (home := self._documents.home(records.entity)):
            documents = max(self._documents.count(records.store), 1)
            save.shared = self._graph.back(home)
            save.rivals = self._graph.count(records.entity) / documents
        self._save(save)

    def _keep(self, holders: Records, hop: Hop, purpose: Purpose) -> None:
        """Changes what they hold of the records across the hop."""
        self._save(Save("update", holders, purpose, hop, hop, self._graph.average(hop)))

    def _keep_in(self, holders: Records, hop: Hop, subset: Hop | None, purpose: Purpose) -> None:
        if subset is None:
            self._keep(holders, hop, purpose)
        else:
            self._keep(self._finder.across(holders, self._graph.back(subset)), subset, "subset")

    def _save(self, save: Save) -> None:
        if save.records.is_new:
            return
        self._use(save.records, "main" if save.purpose == "main" else "related")
        save.records = fetched = save.records.fetched
        fetched.needs_documents = True
        if self._saves.setdefault(fetched, save).action == "update" and save.action == "delete":
            self._saves[fetched] = save
