"""Measures what a cache miss costs MongoDB's processor, and how often one happens.

    python -m benchmarks.cache_misses

It starts `mongod` with a small cache, and fetches documents from a collection three times that
size: now from a few that stay in memory, now from all. The operating system still has the files in
its own cache, so the wait for a disk is not in these figures.
"""

import random
from statistics import median

from benchmarks.server_time import compared, own_server

CACHE_MEGABYTES = 40
DATA_BYTES = 3 * CACHE_MEGABYTES * 2**20
SIZES = (600, 1500, 4000, 16_000, 64_000)
HOT = 40
CALLS = 100


def fill(collection, size, rng):
    """Text of a few thousand words, which compresses about as prose does."""
    words = [rng.randbytes(3).hex() for _ in range(3000)]
    count, batch = DATA_BYTES // size, max(2_000_000 // size, 1)
    for start in range(0, count, batch):
        collection.insert_many(
            {"_id": number, "text": " ".join(rng.choices(words, k=size // 7))}
            for number in range(start, min(start + batch, count))
        )
    collection.database.client.admin.command("fsync")
    return count


def fetches(database, size, rng):
    collection = database.fetched
    count = fill(collection, size, rng)

    def fetch(number):
        collection.find_one({"_id": number}, {"_id": 1, "absent": 1})

    def warm_up(name):
        for number in range(HOT if name == "hot" else 0):
            fetch(number)

    # So that the cache holds a fair sample, and not what was written last.
    for _ in range(40):
        list(collection.find({"_id": {"$in": rng.sample(range(count), 100)}}, {"absent": 1}))
    requests = {
        "hot": lambda: fetch(rng.randrange(HOT)),
        "all": lambda: fetch(rng.randrange(count)),
    }
    found = compared(database, requests, CALLS, warm_up)
    collection.drop()
    return {key: found["all"][key] - found["hot"][key] for key in found["all"]}


def main():
    rng, points = random.Random(1), []
    share = 1 - CACHE_MEGABYTES * 2**20 / DATA_BYTES
    print(f"The model expects {share:.2f} misses for each fetch.")
    print("Document   Pages read   kB read   Added trips   Trips a miss")
    with own_server(CACHE_MEGABYTES) as database:
        for size in SIZES:
            added = fetches(database, size, rng)
            points.append((size / 1000, added["trips"] / share, added["trips"] / added["kb"]))
            print(
                f"{size / 1000:5g} kB {added['pages']:12.2f} {added['kb']:9.1f} "
                f"{added['trips']:13.3f} {points[-1][1]:14.3f}",
                flush=True,
            )
    # A small document brings in a whole page, which is what is left once its own bytes are paid.
    per_kb = median(rate for _, _, rate in points)
    per_miss = median(trips - kb * per_kb for kb, trips, _ in points)
    print(f"cache_misses={per_miss:.2g}, kb_from_disk={per_kb:.2g}")


if __name__ == "__main__":
    main()
