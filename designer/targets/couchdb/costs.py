"""A plan's steps, and what each costs in trips. docs/couchdb.md explains.

CouchDB publishes no costs, and these rates are assumed, not measured.
"""

from math import fsum

from designer.layout.documents import Documents, Store
from designer.layout.steps import Lookup, Step, id_lookup
from designer.targets.couchdb.plans import Fetch, Plan, Query, Records, Request, Save

RANGE = 0.1  # each further range in one request
REDUCED_ROW = 0.01
RECORD_READ = 0.05  # as a document, or embedded in a row
KB_SENT = 0.01
DOCUMENT_WRITTEN = 0.5
ROW_WRITTEN = 0.1
# A revision is stored whole, and then sent to each replica and stored there.
REPLICAS = 2
KB_WRITTEN = 0.02
# Finding a conflict, reading both revisions, merging them and replicating the result. Until then
# one of the two writes is hidden.
CONFLICT = 100
# That a write meets the write of one given sibling; and that where the design says that several
# clients write them, or that devices sync them.
CHANCE_OF_MEETING = 0.005
CHANCE_IF_FLAGGED = 0.05
TRIPS_PER_GB = 4  # as on MongoDB
ROW_BYTES = 100  # in a view or an answer: a key and an _id


def steps(plan: Plan, documents: Documents) -> list[Step]:
    """One for each request, and after them one for the conflicts that each save may cause."""
    taken, conflicts = [], []
    for request in plan.requests:
        if not isinstance(sent := request.sent, Save):
            taken.append(_reading(request, sent, documents))
            continue
        taken.append(step := _saving(request, sent, documents))
        if number := step.documents * _chance_of_conflict(sent):
            conflict = Step("update", step.store, step.entity, number, step.size, "conflict")
            conflict.hop, conflict.requests = sent.shared, number
            conflicts.append(conflict)
    return taken + conflicts


def _chance_of_conflict(save: Save) -> float:
    if save.shared is None:
        return 0
    link = save.shared.relationship
    each = CHANCE_IF_FLAGGED if link.concurrent_writers or link.synced else CHANCE_OF_MEETING
    return float(1 - (1 - each) ** save.rivals)


def _is_housed(records: Records, documents: Documents) -> bool:
    return bool(records.entity) and documents.home(records.entity) is not None


def sends_documents(records: Records, query: Query) -> bool:
    """A row carries an embedded record itself."""
    return query.group_level is None and (records.needs_documents or not query.view.records)


def _reading(request: Request, sent: Fetch | Query, documents: Documents) -> Step:
    records, share = request.records, request.share
    size, rows = documents.document(records.store).size.typical, sent.rows * share
    step = Step("get", records.store, records.entity, rows, size, request.purpose, records.hop)
    step.requests, step.keys, step.returned = share, rows, rows * size
    if isinstance(sent, Fetch):
        step.lookup = id_lookup(records.entity)
        return step
    step.action, step.lookup, step.view, step.lookups = "find", Lookup(), sent.view, sent.times
    step.scan = not (sent.view.guards or sent.equal or sent.bounds or sent.limit)
    step.limited = sent.limit is not None
    if sent.group_level is not None:
        step.action, step.documents, step.returned, step.scan = "count", 0, 0, False
        step.grouped = records.number if sent.view.measure.trail else 0
    elif not sends_documents(records, sent):
        step.documents, step.returned = 0, 0
    if sent.view.records and sent.group_level is None:
        step.returned += rows * documents.record(records.entity).size.typical
    step.returned += rows * ROW_BYTES
    return step


def _saving(request: Request, save: Save, documents: Documents) -> Step:
    records, count = save.records, save.records.number
    if _is_housed(records, documents) and not records.are_buckets:
        home, stored = documents.home(records.entity), documents.count(records.store)
        if home and home.many:
            count *= documents.graph.average(home)
        elif (records.hop or records.is_new) and documents.is_bucketed(records.entity):
            count = max(
                min(count, 1), count * stored / max(documents.graph.count(records.entity), 1)
            )
        count = min(count, max(stored, 1))
    count *= request.share
    size = documents.document(records.store).size.typical
    step = Step(save.action, records.store, records.entity, count, size, save.purpose, save.hop)
    step.requests, step.keys = request.share, count * _rows_of(records.store, documents)
    step.values = count * documents.document(records.store).size.values
    return step


def _rows_of(store: Store, documents: Documents) -> float:
    """How many rows one document has in the views. All are written again when it changes."""
    if not isinstance(store, str):
        return 2
    graph, rows = documents.graph, float(len(documents.catalog.demand.searches(store)))
    held = documents.holdings(store).items()
    rows += fsum(graph.average(hop) for hop, one in held if one.indexed)
    inside = (hop for hop, one in held if one.kind == "embed")
    rows += fsum(graph.average(hop) * _rows_of(hop.other, documents) for hop in inside)
    if documents.is_bucketed(store):
        rows = (rows + 1) * graph.count(store) / max(documents.count(store), 1)
    return rows


def price(step: Step) -> float:
    if step.purpose == "conflict":
        return step.documents * CONFLICT
    if not step.writes:
        ranges = max(step.lookups - 1, 0) * RANGE
        each = REDUCED_ROW if step.action == "count" else RECORD_READ
        return step.requests + ranges + step.keys * each + step.returned / 1000 * KB_SENT
    # A deletion leaves a tombstone without the body.
    kb = 0 if step.action == "delete" else step.size / 1000
    each = (DOCUMENT_WRITTEN + kb * KB_WRITTEN) * (1 + REPLICAS)
    return step.requests + step.documents * each + step.keys * ROW_WRITTEN


def price_of_keeping(store: Store, documents: Documents) -> float:
    each = documents.document(store).size.typical + ROW_BYTES * (1 + _rows_of(store, documents))
    return documents.count(store) * each / 1e9 * TRIPS_PER_GB
