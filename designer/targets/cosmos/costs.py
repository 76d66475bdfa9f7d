"""What a step costs on Cosmos DB, in request units. docs/cost-model.md explains.

Sources are pages of Microsoft's Cosmos DB documentation, named as in its repository.
"""

from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import replace
from math import ceil, prod

from designer.design.searches import searches_of
from designer.layout.documents import Documents, Store
from designer.layout.lookups import suffixes_asked
from designer.layout.steps import Step
from designer.targets.cosmos import searching

# understand-request-unit-consumption: RU by item size, before indexing.
KB = (1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024, 2048)
READ_RU = (1.0, 1.04, 1.14, 1.33, 1.67, 2.19, 4.76, 9.95, 20.28, 40.95, 145.9, 291.8)
WRITE_RU = (4.95, 6.29, 6.67, 7.04, 9.52, 11.23, 22.67, 48.19, 98.29, 184.57, 625.0, 1250.0)
INDEXED_VALUE_RU = 0.2  # same page: per term created or deleted
CHANGED_VALUE_RU = 0.4  # same page: per term replaced, on top of twice the write
PATCHED_VALUE_RU = 0.4  # same page: per property patched, on top of that
# Microsoft gives no formula for queries. These three are set to pass near its published points:
# 2.98 RU for one small item (troubleshoot-query-performance), 3.19 for one of 10 KB
# (optimize-cost-reads-writes), about 10 for 100 (plan-manage-costs),
# and 2-3 for each further partition (partitioning).
QUERY_RU = 2.8
LOADED_ITEM_RU = 0.07
LOADED_KB_RU = 0.03
# vector-search-performance-tips: with DiskANN and 1,536 dimensions, a search for the top ten takes
# up to 45 RU a partition, and an insert about 65, of which the item itself takes 10.
SIMILAR_RU = 35
INDEXED_DIMENSION_RU = 55 / 1536
CIRCLES = 3  # assumed: how many ever wider queries it takes to find the nearest few
SYSTEM_BYTES = 205  # the REST reference's sample item: _rid, _self, _etag, _attachments, _ts
INDEX_SHARE = 0.15  # optimize-cost-storage: 10-20% of the data
# global-secondary-indexes: a replace or delete in an index's source costs 50-100% of a write more.
INDEX_SURCHARGE = 0.75
PHYSICAL_BYTES = 50e9  # partitioning
PHYSICAL_RU = 6000  # scaling-provisioned-throughput-best-practices: one partition per 6,000 RU/s
LOGICAL_BYTES = 20e9  # partitioning
LOGICAL_RU = 10_000  # partitioning
HOURS_A_MONTH = 730  # throughput-serverless
# Assumed. A key cannot be changed later, so even a small container is priced as if it had split.
FEWEST_PARTITIONS = 2
# Assumed: what an operation takes before its layout is known, to estimate partitions from load.
NOMINAL_RU = {"read": 3, "aggregate": 10, "insert": 8, "update": 12, "upsert": 12, "delete": 8}


def by_size(table: tuple[float, ...], size: float) -> float:
    """The table's figure for an item of that many bytes, interpolated."""
    kb = (size + SYSTEM_BYTES) / 1024
    if kb <= KB[0]:
        return table[0]
    above = min(bisect_left(KB, kb), len(KB) - 1)
    slope = (table[above] - table[above - 1]) / (KB[above] - KB[above - 1])
    return table[above - 1] + slope * (kb - KB[above - 1])


def stored_bytes(store: Store, documents: Documents) -> float:
    return documents.count(store) * with_overhead(documents.document(store).size.typical)


def with_overhead(size: float) -> float:
    """What is billed for an item of that size: it has an index and system properties."""
    return size * (1 + INDEX_SHARE) + SYSTEM_BYTES


def physical_partitions(store: Store, documents: Documents) -> int:
    owner = documents.container_owner(store)
    members = (
        [owner, *(hop.other for hop in documents.colocated(owner))]
        if isinstance(owner, str)
        else [owner]
    )
    size = sum(stored_bytes(member, documents) for member in members)
    for_load = partitions_for_load(members, documents)
    return max(FEWEST_PARTITIONS, ceil(size / PHYSICAL_BYTES), for_load)


def partitions_for_load(members: Sequence[Store], documents: Documents) -> int:
    load = sum(
        operation.per_second * NOMINAL_RU[operation.kind]
        for member in members
        if isinstance(member, str)
        for operation in documents.graph.operations_on.get(member, ())
    )
    return ceil(load / PHYSICAL_RU)


def _partitions_asked(step: Step, documents: Documents, physical: int | None) -> float:
    if step.routed:
        return 1
    physical = physical or physical_partitions(step.store, documents)
    suffixes = suffixes_asked(documents, step)
    # Each suffix is on a partition picked at random, so some share one.
    return physical * (1 - (1 - 1 / physical) ** suffixes) if suffixes else physical


def price(step: Step, documents: Documents, physical: int | None = None) -> float:
    """`physical`: how many partitions the container has, if not as many as today."""
    if step.purpose == "feed":
        surcharge = 0 if step.action == "insert" else INDEX_SURCHARGE * by_size(WRITE_RU, step.size)
        return step.documents * (surcharge + _loading(step))
    if step.action == "get":
        return request_units(step, 1)
    step = step if step.secondary else _as_indexed(step, documents)
    partitions = _partitions_asked(step, documents, physical)
    price = request_units(step, partitions) + passed_over(step, documents) * _loading(step)
    if step.limited and searching.settles_ties(documents, step):
        price += _queries(step, partitions) * QUERY_RU
    if step.action == "update" and step.flat:
        price += step.values * PATCHED_VALUE_RU
    price += _cost_of_searching(step, partitions, documents)
    return price


def _cost_of_searching(step: Step, partitions: float, documents: Documents) -> float:
    """What a search takes beyond one query, and an insert to add its vectors to their index."""
    if step.search == "similar":
        return partitions * SIMILAR_RU
    if step.search == "near":
        return (CIRCLES - 1) * (partitions * QUERY_RU + step.documents * _loading(step))
    if step.action != "insert" or step.store != step.entity:
        return 0
    graph, searches = documents.graph, searches_of(documents.graph, step.entity)
    paths = dict.fromkeys(search.path for _, search in searches if search.op == "similar")
    numbers = sum(f.dimensions or 0 for path in paths if (f := graph.field_at(step.entity, path)))
    return step.documents * numbers * INDEXED_DIMENSION_RU


def _as_indexed(step: Step, documents: Documents) -> Step:
    """A record that is added or removed is not charged for the values that no index holds."""
    if step.values <= searching.MANY_VALUES * step.documents:
        return step
    record = documents.record(step.entity) if step.entity else documents.document(step.store)
    spared = step.documents * searching.unindexed_values(documents, step.store, record)
    return replace(step, values=step.values - spared) if 0 < spared <= step.values else step


def request_units(step: Step, partitions: float) -> float:
    """For the step itself, whatever the API."""
    if step.action == "get":
        return step.documents * by_size(READ_RU, step.size)
    if not step.writes:
        # To find the first few in order, every partition offers its own first few.
        loaded = step.documents * (partitions if step.limited and step.hop is None else 1)
        # model-partition-example: counting items costs about as much as reading them.
        return _queries(step, partitions) * QUERY_RU + (loaded or step.keys) * _loading(step)
    write = step.documents * by_size(WRITE_RU, step.size)
    if step.action == "update":
        write = 2 * write + step.values * CHANGED_VALUE_RU
    else:
        write += step.values * INDEXED_VALUE_RU
    return write if _is_addressed(step) else write + _finding(step, partitions)


def passed_over(step: Step, documents: Documents) -> float:
    """How many items a step loads in vain, to test a condition that no index serves."""
    if step.lookup is None or step.action == "get":
        return 0
    share = prod(share for _, share in searching.unindexed(documents, step.store, step.lookup))
    if share == 1:
        return 0
    return max(0, min(step.documents / share, documents.count(step.store)) - step.documents)


def _queries(step: Step, partitions: float) -> float:
    """Routed lookups go one to a partition; unrouted ones share a query if they can."""
    if not step.routed:
        return step.requests * partitions
    # Under one request is a step that only some calls take.
    return max(step.lookups, min(step.requests, 1))


def _loading(step: Step) -> float:
    return LOADED_ITEM_RU + LOADED_KB_RU * (step.size + SYSTEM_BYTES) / 1024


def _finding(step: Step, partitions: float) -> float:
    return partitions * QUERY_RU + step.documents * _loading(step)


def _is_addressed(step: Step) -> bool:
    """Whether a write knows its item's id and partition. Any other must query for them first."""
    if step.lookup is None:
        return True
    by_id = any(t.entity == step.store and not t.path and not t.hop for t in step.lookup.equal)
    return step.routed and by_id


def price_of_keeping(store: Store, documents: Documents) -> float:
    return price_of_bytes(stored_bytes(store, documents), documents)


def price_of_bytes(size: float, documents: Documents) -> float:
    """Storage as the throughput that the same money would buy."""
    prices = documents.catalog.design.prices
    ru_month = prices.per_100_ru_hour * HOURS_A_MONTH / 100
    return size / 1e9 * prices.per_gb_month / ru_month if ru_month else 0
