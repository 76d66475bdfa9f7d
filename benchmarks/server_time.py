"""Times requests by the processor time that MongoDB itself reports, which a busy machine spares."""

import tempfile
from contextlib import contextmanager
from pathlib import Path
from statistics import median

from pymongo import MongoClient

from tests.support.mongodb import replica_set

ROUNDS = 7


@contextmanager
def own_server(cache_megabytes):
    """A database on a new one-node replica set, whose counters count nobody else."""
    cache = ("--wiredTigerEngineConfigString", f"cache_size={cache_megabytes}M")
    with (
        tempfile.TemporaryDirectory() as folder,
        replica_set(Path(folder), "rs0", *cache) as uri,
        MongoClient(uri) as client,
    ):
        yield client.bench


def counters(database):
    status = database.command("serverStatus", metrics=0, locks=0, tcmalloc=0, repl=0)
    used, cache = status["extra_info"], status["wiredTiger"]["cache"]
    return {
        "time": used["user_time_us"] + used["system_time_us"],
        "pages": cache["pages read into cache"],
        "kb": cache["bytes read into cache"] / 1000,
    }


def each(database, request, times):
    """What one request adds to the counters."""
    before = counters(database)
    for _ in range(times):
        request()
    after = counters(database)
    return {name: (after[name] - before[name]) / times for name in after}


def compared(database, requests, times, warm_up=None):
    """By name: the median counters of each request, with its time in trips.

    A trip is a request that finds nothing. The requests take turns, so drift hits them alike.
    """
    database.empty.delete_many({})
    database.empty.create_index("at")
    rounds = {name: [] for name in requests}
    for number in range(ROUNDS + 1):
        trip = each(database, lambda: database.empty.find_one({"at": 0}), times)["time"]
        for name, request in requests.items():
            if warm_up:
                warm_up(name)
            found = each(database, request, times)
            if number:
                rounds[name].append(found | {"trips": found["time"] / trip})
    return {
        name: {key: median(one[key] for one in found) for key in found[0]}
        for name, found in rounds.items()
    }
