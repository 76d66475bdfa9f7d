"""A time-series collection's granularity and expiry, and how MongoDB packs it into buckets."""

from dataclasses import replace
from typing import NamedTuple

from designer.design.graph import Hop
from designer.design.storage import Granularity
from designer.layout.documents import Documents, Store
from designer.layout.model import Collection

# The seconds that MongoDB lets a bucket span, and its other two limits on a bucket.
_SPANS: dict[Granularity, int] = {"seconds": 3600, "minutes": 86400, "hours": 30 * 86400}
MOST_MEASUREMENTS = 1000
MOST_BYTES = 128_000
# The seconds between two measurements of one series from which a granularity is the nearest.
_COARSE: dict[Granularity, int] = {"hours": 1800, "minutes": 30}
# Assumed, where the design gives neither a rate nor a time to live.
_USUAL_INTERVAL = 60
# Measured by `python -m benchmarks.time_series`. Text is not compressed.
VALUE_BYTES = 2
BUCKET_BYTES = 400
_PACKED_TYPES = frozenset({"int", "long", "double", "decimal", "bool", "date", "objectId"})


class Packing(NamedTuple):
    """`source` leads to what is measured, once in `interval` seconds.

    `values` and `text_bytes` are one measurement's.
    """

    source: Hop
    interval: float
    granularity: Granularity
    lifetime: int | None
    per_bucket: float
    buckets: float
    values: float
    text_bytes: float

    @property
    def bucket_bytes(self) -> float:
        return BUCKET_BYTES + self.per_bucket * (self.values * VALUE_BYTES + self.text_bytes)

    @property
    def size(self) -> float:
        return self.buckets * self.bucket_bytes


def packing(store: Store, documents: Documents) -> Packing | None:
    """None unless those documents are a time series."""
    graph, catalog = documents.graph, documents.catalog
    if isinstance(store, Hop) or len(graph.hops_from[store]) != 1:
        return None
    [up] = graph.hops_from[store]
    held = documents.holdings(store).get(up)
    if not (held and held.time_series and catalog.target.has_time_series):
        return None
    ttl = catalog.override(store).ttl
    # A series can only expire by its own time field. Another date could be a much later one.
    is_usable = ttl and ttl.field in (None, catalog.demand.time_field(store))
    lifetime = ttl.seconds if ttl and is_usable else None
    interval = _interval(up, lifetime, documents)
    granularity = _granularity(interval, lifetime)
    values, text_bytes = _contents(store, documents)
    room = MOST_BYTES / (values * VALUE_BYTES + text_bytes)
    in_span = _SPANS[granularity] / interval if interval else MOST_MEASUREMENTS
    per_bucket = max(min(MOST_MEASUREMENTS, room, in_span, graph.average(graph.back(up))), 1)
    buckets = graph.count(store) / per_bucket
    return Packing(up, interval, granularity, lifetime, per_bucket, buckets, values, text_bytes)


def tuned(collection: Collection, documents: Documents) -> Collection:
    packed = packing(collection.stores[0], documents)
    if packed is None:
        return collection
    return replace(
        collection,
        granularity=packed.granularity,
        ttl_seconds=packed.lifetime,
        size=packed.size,
        buckets=packed.buckets,
    )


def _contents(entity: str, documents: Documents) -> tuple[float, float]:
    """A bucket has each field's name and the source's id once, and packs numbers and dates."""
    values = text_bytes = 0.0
    member = documents.catalog.target.encoding.member
    for slot in documents.document(entity).slots:
        if slot.hop is None or slot.source:
            values += max(slot.size.values, 1)
            field = slot.field
            if not (field and (field.enum or _PACKED_TYPES.issuperset(field.types))):
                text_bytes += max(slot.size.typical - member(slot.name), 0)
    return values, text_bytes


def _interval(up: Hop, lifetime: int | None, documents: Documents) -> float:
    graph, inserts = documents.graph, documents.catalog.demand.operations(up.source, "insert")
    if rate := sum(insert.per_second for insert in inserts):
        return graph.count(up.other) / rate
    return lifetime / max(graph.average(graph.back(up)), 1) if lifetime else _USUAL_INTERVAL


def _granularity(interval: float, lifetime: int | None) -> Granularity:
    """A bucket expires only with its last measurement, so it must not span more than a lifetime."""
    for name, least in _COARSE.items():
        if interval >= least and (lifetime is None or _SPANS[name] <= lifetime):
            return name
    return "seconds"
