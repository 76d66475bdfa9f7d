"""Measuring with more data than the server's cache holds. No setting of the server is changed."""

from collections.abc import Callable, Sequence
from math import ceil
from typing import Any

from pymongo.errors import OperationFailure

from designer import limits
from designer.advice import Advice, advise
from designer.advice.rivals import with_choices
from designer.errors import InputError
from designer.measure.scratch import Scratch
from designer.mongo_client import Client
from designer.samples import Generated, scaled_data
from designer.text import byte_size, counted

# All the layouts together hold this many times the cache.
OVERFILL = 3
# With indexes, the journal and the oplog, the data may take this many times its size on disk.
DISK_FACTOR = 3
PAGE_BYTES = 32_000
STIRRINGS = 10
SPARE_SERVER = (
    "Start a spare one with a small cache: mongod --dbpath EMPTY_FOLDER --port 27018 "
    "--wiredTigerCacheSizeGB 0.25"
)
_CACHE_LIMIT = "maximum bytes configured"
_OWN_DATABASES = frozenset({"admin", "config", "local"})


def size_to_outgrow(client: Client, *, even_if_shared: bool) -> int:
    """The cache's bytes, once it is known that filling it harms nobody."""
    others = set(client.list_database_names()) - _OWN_DATABASES
    if others and not even_if_shared:
        raise InputError(
            f"This MongoDB holds {counted(len(others), 'other database')}. Outgrowing its cache "
            f"would push their data out of memory and slow whoever uses it. {SPARE_SERVER}"
        )
    try:
        size = int(client.admin.command("serverStatus")["wiredTiger"]["cache"][_CACHE_LIMIT])
        disk = client.admin.command("dbStats")
        free = disk["fsTotalSize"] - disk["fsUsedSize"]
    except (OperationFailure, KeyError):
        raise InputError(
            "This MongoDB does not tell the size of its cache and disk. That takes a mongod, not "
            f"a mongos, and a user with the role clusterMonitor. {SPARE_SERVER}"
        ) from None
    if (needed := size * OVERFILL * DISK_FACTOR) > free / 2:
        raise InputError(
            f"Outgrowing a cache of {byte_size(size)} may take {byte_size(needed)} of disk, over "
            f"half of the {byte_size(free)} that is free. {SPARE_SERVER}"
        )
    return size


def data_to_outgrow(cache: int, layouts: int, recommended: Advice, seed: int) -> Generated:
    """Enough for so many layouts together, also where the design's own counts are smaller."""
    size, graph = cache * OVERFILL / layouts, recommended.layout.graph
    whole = sum(one.count * one.roots[0].size.typical for one in recommended.layout.collections)
    scale = size / max(whole, 1)
    records = scale * sum(map(graph.count, graph.entities))
    if records > limits.MEASURED_RECORDS:
        raise InputError(
            f"Outgrowing a cache of {byte_size(cache)} would take {counted(records, 'record')}, "
            f"and the limit is {limits.MEASURED_RECORDS:,}. {SPARE_SERVER}"
        )
    if scale > 1:
        design = with_choices(recommended.design, recommended.choices)
        grown = (one.replace(count=ceil(scale * graph.count(one.name))) for one in design.entities)
        recommended = advise(design.replace(entities=tuple(grown)))
    layout = recommended.layout
    data = scaled_data(
        layout.design, seed, records=limits.MEASURED_RECORDS, size=size, layout=layout
    )
    if data.size * layouts < cache:
        raise InputError(
            f"The design allows only {byte_size(data.size)} of sample data, too little to outgrow "
            f"a cache of {byte_size(cache)}. {' '.join(data.notes)}"
        )
    return data


def _collections(database: Scratch) -> dict[str, dict[str, Any]]:
    names = (name for name in database.list_collection_names() if not name.startswith("system."))
    return {name: database.command("collStats", name) for name in names}


def stir(databases: Sequence[Scratch], go_on: Callable[[], None]) -> None:
    """Reads random pages of every layout, or the cache would favour the one loaded last."""
    samples = [
        (database[name], ceil(stats["size"] / PAGE_BYTES / STIRRINGS))
        for database in databases
        for name, stats in _collections(database).items()
        if stats["size"]
    ]
    for _ in range(STIRRINGS):
        for collection, size in samples:
            go_on()
            list(collection.aggregate([{"$sample": {"size": size}}, {"$count": "read"}]))


def pages_read(database: Scratch) -> int:
    """How many pages of its documents and indexes the server has had to bring into its cache."""
    return sum(
        table["cache"]["pages read into cache"]
        for stats in _collections(database).values()
        for table in (stats["wiredTiger"], *stats.get("indexDetails", {}).values())
    )
