"""What a step costs in a time series, where the server reads and writes whole buckets."""

from dataclasses import replace

from designer.layout.documents import Documents
from designer.layout.steps import Lookup, Step
from designer.targets.mongodb import costs
from designer.targets.mongodb.series import Packing

# In trips, set to the measurements of `python -m benchmarks.time_series`.
PER_INSERT = 0.5
PER_BUCKET_KB_REWRITTEN = 0.007
PER_SEARCH = 1
PER_BUCKET_OPENED = 0.3
PER_VALUE_UNPACKED = 0.0012
PER_TEXT_KB_UNPACKED = 0.05
# A range seldom starts where a bucket does, and the next one may overlap it.
EDGE_BUCKETS = 1.3


def buckets_touched(step: Step, packed: Packing, documents: Documents) -> float:
    """Only the source and the time narrow a search. Anything else is found by unpacking."""
    if step.action == "insert":
        return min(step.documents, 1)
    graph, lookup = documents.graph, step.lookup or Lookup()
    time = (documents.catalog.demand.time_field(packed.source.source),)
    found = step.keys if step.action == "count" else step.documents
    is_in_order = all(term.path == time for term in lookup.sort[:1])
    is_by_time = is_in_order and any(term.path == time for term in lookup.sort + lookup.range)
    if any(term.hop for term in lookup.equal + lookup.among):
        series = max(step.lookups, 1)
        found = found if is_in_order else series * graph.average(graph.back(packed.source))
    elif is_by_time:
        series = graph.count(packed.source.other)
    elif step.scan or any(lookup):
        return packed.buckets
    else:
        series = 1
    return min(found / packed.per_bucket + series * EDGE_BUCKETS, max(packed.buckets, 1))


def price_of_misses(step: Step, packed: Packing, documents: Documents) -> float:
    """Inserts and reads of the latest want only the newest buckets of each series."""
    buckets, wanted = buckets_touched(step, packed, documents), packed.size
    if step.action == "insert" or step.limited:
        each = buckets / max(step.lookups, 1) * max(packed.bucket_bytes, costs.PAGE_BYTES)
        wanted = min(wanted, documents.graph.count(packed.source.other) * each)
    each_miss = costs.RATES.cache_misses + costs.RATES.kb_from_disk * packed.bucket_bytes / 1000
    return costs.share_missed(wanted) * buckets * each_miss


def price(step: Step, packed: Packing, documents: Documents) -> float:
    buckets = buckets_touched(step, packed, documents)
    if step.action == "insert":
        # The indexes have an entry for each bucket, not for each measurement.
        plain = replace(step, keys=step.keys / packed.per_bucket)
        added = buckets * (PER_INSERT + PER_BUCKET_KB_REWRITTEN * packed.bucket_bytes / 1000)
    else:
        plain = replace(step, documents=buckets, keys=buckets, size=packed.bucket_bytes)
        each = PER_VALUE_UNPACKED * packed.values + PER_TEXT_KB_UNPACKED * packed.text_bytes / 1000
        # Deleting a source's measurements drops its buckets unopened.
        opened = 0 if step.purpose == "cleanup" and step.writes else buckets
        added = step.requests * PER_SEARCH + opened * (PER_BUCKET_OPENED + packed.per_bucket * each)
    in_memory = costs.price(plain, documents) - costs.price_of_misses(plain, documents)
    return in_memory + added + price_of_misses(step, packed, documents)


def price_of_keeping(packed: Packing) -> float:
    return (packed.size + packed.buckets * costs.INDEX_BYTES) / 1e9 * costs.TRIPS_PER_GB
