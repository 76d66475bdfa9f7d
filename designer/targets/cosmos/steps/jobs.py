"""The upkeep that follows a write, in requests of its own."""

from dataclasses import replace
from typing import NamedTuple

from designer.design.graph import Hop
from designer.layout.documents import Documents
from designer.layout.routes import Route
from designer.layout.steps import Lookup, Purpose, Step, Term
from designer.targets.cosmos.steps.finding import Finder, Records
from designer.targets.cosmos.steps.tally import Items


def job_write(
    documents: Documents,
    records: Records,
    purpose: Purpose,
    hop: Hop,
    values: int,
    flat: bool,
    share: float = 1,
) -> Step:
    store, count = records.items.store, records.items.count * share
    size = documents.document(store).size.typical
    return Step(
        "update", store, records.entity, count, size, purpose, hop, values=values * count, flat=flat
    )


class Copies(NamedTuple):
    """What the hop's source, or its `subset`, repeats of so many records in so many items."""

    hop: Hop
    fields: int
    subset: Hop | None
    records: float
    items: float


def refreshing(documents: Documents, copies: Copies, via: Hop | None, at_worst: bool) -> list[Step]:
    """It reads the records, finds and writes their copies, and then looks again."""
    finder, (hop, fields, down, total, items) = Finder(documents, at_worst=at_worst), copies
    back = documents.graph.back(hop)
    count = total * finder.average(back)
    finder.fetch(Records(hop.other, total, Items(hop.other, items), via), "copies")
    if down is None:
        finder.search(back, Route.SEARCH, total, "copies")
        holders = finder.named(hop.source, count)
    else:
        count *= min(1, documents.holding(down).size / max(finder.average(down), 1))
        lookup = Lookup(equal=(Term(down.other, hop=hop),))
        finder.each(finder.reads.find(down.source, lookup, count, hop=down), total, "copies")
        holders = finder.named(down.source, count)
    looks, flat = finder.reads.steps, not (hop.many or down or documents.home(hop.source))
    write = job_write(documents, holders, "copies", down or back, fields, flat)
    return [*looks, write, *map(replace, looks)]
