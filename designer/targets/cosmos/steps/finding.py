"""The reads by which a write gets from one record to the next."""

from typing import NamedTuple

from designer.design.graph import Hop
from designer.layout import effects as e
from designer.layout.documents import Documents
from designer.layout.planning.upkeep import is_repeated
from designer.layout.reads import Reads
from designer.layout.routes import Route, route_from_id
from designer.layout.steps import Errand, Purpose, Step, id_lookup
from designer.targets.cosmos import ordering
from designer.targets.cosmos.steps.tally import Items, Tally


class Records(NamedTuple):
    entity: str
    total: float
    items: Items
    hop: Hop | None = None


class Finder:
    """`at_worst`: wherever there may be several records, there are."""

    def __init__(self, documents: Documents, *, at_worst: bool) -> None:
        self.documents, self.graph, self._at_worst = documents, documents.graph, at_worst
        self.reads = Reads(documents)
        self.tally = Tally(documents, self.reads.steps)
        # The requests that follow the writes.
        self.later: list[Step | Errand] = []
        # What the function asks for only once.
        self.pairs: dict[tuple[Hop, Items], Items] = {}
        self._reached: dict[tuple[Hop, Items], Records] = {}
        self._done: set[tuple[object, ...]] = set()

    def average(self, hop: Hop) -> float:
        return (2 if hop.many else 1) if self._at_worst else self.graph.average(hop)

    def is_first(self, *what: object) -> bool:
        is_first = what not in self._done
        self._done.add(what)
        return is_first

    def named(self, entity: str, count: float, hop: Hop | None = None) -> Records:
        home, store = self.documents.home(entity), self.documents.store(entity)
        items = Items(store, count * self.average(home) if home and home.many else count)
        items.beside = store if self.documents.key(store).kind == "constant" else None
        return Records(entity, count, items, hop)

    def meet(self, hop: Hop, source: Items, other: Items) -> None:
        """Notes what the link across the hop says about their partitions."""
        documents = self.documents
        for child, parent, up in ((source, other, hop), (other, source, self.graph.back(hop))):
            if documents.key(child.store).hop is up and parent.count <= 1:
                is_shared = documents.container_owner(child.store) == parent.store
                child.beside = parent if is_shared else (child.store, parent)
                parent.beside = parent if is_shared else parent.beside

    def each(self, step: Step, times: float, purpose: Purpose) -> Step:
        """The function makes that request for each record on its own."""
        step.purpose = purpose
        if step.action != "get":
            step.lookups, step.requests = times, max(times, 1)
        return step

    def fetch(self, records: Records, purpose: Purpose) -> Step:
        step = self.reads.fetch(records.entity, records.items.count, records.hop)
        return self.each(step, records.total, purpose)

    def in_hand(self, records: Records, purpose: Purpose = "related") -> None:
        if not records.items.is_read:
            records.items.is_read = True
            self.fetch(records, purpose)

    def require(self, records: Records) -> None:
        self.in_hand(records, "check")
        records.items.is_relied_on = True
        self.tally.items[records.items] = None

    def ancestor(self, up: Hop, times: float) -> None:
        """The id that a child carries down from above its new parent, who is in hand."""
        documents, carried = self.documents, self.documents.key(up.source).carried
        way = carried.way[1:] if carried and carried.way[0] is up else ()
        for at, hop in enumerate(way):
            theirs = documents.key(hop.source).carried
            if theirs and theirs.way == way[at:]:
                return
            kind = documents.holding(hop).kind
            if kind == "nothing":
                self.reach(self.named(hop.source, times), hop, route_from_id(documents, hop))
            elif kind != "inside" and hop is not way[-1]:
                self.fetch(self.named(hop.other, times, hop), "related")

    def is_addressed(self, entity: str) -> bool:
        """Whether its id says where a record is."""
        documents = self.documents
        is_alone = (
            documents.home(entity) is None and entity not in documents.catalog.shared_collections
        )
        return is_alone and self.reads.is_routed(entity, id_lookup(entity))

    def search(
        self, hop: Hop, way: Route, times: float, purpose: Purpose, most: float | None = None
    ) -> Step:
        """What names each of that many records, or their pairs. `most`: how many each one finds."""
        if way is Route.LINK:
            step = self.reads.pairs("find", hop, times, times * self.average(hop))
        else:
            step = self.reads.reach(hop, times, way)
        if most is not None:
            step.documents = step.keys = min(step.documents, most * times)
        return self.each(step, times, purpose)

    def pairs_of(self, subject: Records, hop: Hop) -> Items:
        if (hop, subject.items) not in self.pairs:
            step = self.search(hop, Route.LINK, subject.total, "related")
            pairs = self.pairs[hop, subject.items] = Items(step.store, step.documents, True)
            self.meet(hop, subject.items, pairs)
        return self.pairs[hop, subject.items]

    def held(self, subject: Records, hop: Hop) -> Records:
        """Those whose ids the subject holds, unread."""
        self.in_hand(subject)
        if known := self._reached.get((hop, subject.items)):
            return known
        others = self.named(hop.other, subject.total * self.average(hop), hop)
        self.meet(hop, subject.items, others.items)
        return others

    def reach(self, subject: Records, hop: Hop, way: Route) -> Records:
        """The same items each time, since the function's writes to one item go as one."""
        others = self._read_across(subject, hop, way)
        others = self._reached.setdefault((hop, subject.items), others)
        if not (back := self.graph.back(hop)).many:
            self._reached.setdefault((back, others.items), subject)
        return others

    def _read_across(self, subject: Records, hop: Hop, way: Route) -> Records:
        others = self.named(hop.other, subject.total * self.average(hop), hop)
        if way in (Route.SEARCH, Route.BUCKETS):
            step = self.search(hop, way, subject.total, "related")
            others.items.count = step.documents if way is Route.BUCKETS else others.items.count
        elif way in (Route.INSIDE, Route.OWNER) and not is_repeated(self.documents, hop.other):
            return others._replace(items=subject.items)
        else:
            if way is Route.LINK:
                self.pairs_of(subject, hop)
            else:
                self.in_hand(subject)
            self.each(self.fetch(others, "related"), subject.total, "related")
        others.items.is_read = True
        self.meet(hop, subject.items, others.items)
        return others

    def holders(self, child: Records, up: Hop) -> None:
        """A move looks for the child's present parent before anything else."""
        if self.documents.is_linked(up):
            self.pairs_of(child, up)
        else:
            self._done.add(("holders", up))
            self.search(up, Route.SEARCH, 1, "related")

    def detached(self, subject: Records, effect: e.Detach) -> Records:
        hop = effect.hop
        others = self.named(hop.other, subject.total * self.average(hop), hop)
        if effect.way is Route.LINK:
            self.pairs_of(subject, hop)
        elif ("holders", hop) in self._done:
            others.items.is_read = True
        elif ordering.is_sought(self.documents, effect):
            return self.reach(subject, hop, Route.SEARCH)
        else:
            return (
                self.reach(subject, hop, effect.way)
                if effect.way is Route.OWNER
                else self.held(subject, hop)
            )
        return others

    def count(self, hop: Hop, times: float, *, before: bool) -> None:
        """For a maximum, which is looked at again after the writes."""
        for is_later in (False, True) if before else (True,):
            if ordering.decides(self.documents, hop):
                self.fetch(self.named(hop.source, times, hop), "check")
            else:
                way = route_from_id(self.documents, hop)
                step = self.search(hop, way, times, "check")
                step.action = "count"
            if is_later:
                self.later.append(self.reads.steps.pop())

    def postpone(self, start: int) -> None:
        self.later += self.reads.steps[start:]
        del self.reads.steps[start:]
