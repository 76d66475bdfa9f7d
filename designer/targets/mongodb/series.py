"""A time-series collection's granularity and expiry."""

from dataclasses import replace

from designer.design.storage import Granularity
from designer.layout.documents import Documents
from designer.layout.model import Collection

# The seconds between two measurements of one series from which a granularity is the nearest, and
# the seconds that MongoDB lets one of its buckets span.
_COARSE: dict[Granularity, tuple[int, int]] = {"hours": (1800, 30 * 86400), "minutes": (30, 86400)}
# Assumed, where the design gives neither a rate nor a time to live.
_USUAL_INTERVAL = 60


def tuned(collection: Collection, documents: Documents) -> Collection:
    series, entity = collection.time_series, collection.roots[0].entity
    if series is None:
        return collection
    ttl = documents.catalog.override(entity).ttl
    # A series can only expire by its own time field. Another date could be a much later one.
    seconds = ttl.seconds if ttl and ttl.field in (None, series.time_field) else None
    granularity = _granularity(_interval(entity, seconds, documents), seconds)
    return replace(collection, granularity=granularity, ttl_seconds=seconds)


def _interval(entity: str, lifetime: int | None, documents: Documents) -> float:
    graph, inserts = documents.graph, documents.catalog.demand.operations(entity, "insert")
    up = graph.hops_from[entity][0]
    if rate := sum(insert.per_second for insert in inserts):
        return graph.count(up.other) / rate
    return lifetime / max(graph.average(graph.back(up)), 1) if lifetime else _USUAL_INTERVAL


def _granularity(interval: float, lifetime: int | None) -> Granularity:
    """A bucket expires only with its last measurement, so it must not span more than a lifetime."""
    for name, (least, span) in _COARSE.items():
        if interval >= least and (lifetime is None or span <= lifetime):
            return name
    return "seconds"
