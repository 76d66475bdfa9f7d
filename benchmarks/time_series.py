"""Measures a native time series against a plain collection, beside what the cost model says.

    python -m benchmarks.time_series

It starts `mongod`. The measurements are random, so real ones usually compress better.
"""

import random
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import count
from typing import NamedTuple

from bson import ObjectId

from benchmarks.server_time import compared, own_server
from designer.advice import advise
from tests.support.sketch import NEWEST, design, field, link, operation

START = datetime(2030, 1, 1, tzinfo=UTC)
SOURCES, EACH, CALLS = 4, 3000, 8
READS = {f"Read {limit}": limit for limit in (1, 100, 1000)}
PINS = {"plain": {"strategy": "parent_ref"}, "series": {"strategy": "bucket", "time_series": True}}


class Shape(NamedTuple):
    """Of a measurement: its numbers and bytes of text, and the seconds until the next."""

    numbers: int
    text: int
    interval: float


# The model's rates were set to the first seven. The last two test them.
SHAPES = (
    Shape(2, 0, 1),
    Shape(2, 0, 1200),
    Shape(2, 0, 3600),
    Shape(12, 0, 60),
    Shape(1, 200, 1),
    Shape(5, 0, 300),
    Shape(3, 60, 10),
    Shape(8, 0, 15),
    Shape(1, 30, 600),
)


def modelled(shape, pin):
    fields = [field("at", "date"), *(field(f"value{n}", "double") for n in range(shape.numbers))]
    if shape.text:
        fields.append(field("text", avg_size=shape.text))
    where = [{"relationship": "reading"}]
    reads = (
        operation("read", "Reading", 1, name, where=where, sort=NEWEST, limit=limit)
        for name, limit in READS.items()
    )
    return advise(
        design(
            [
                {"name": "Source", "count": SOURCES},
                {"name": "Reading", "count": SOURCES * EACH, "fields": fields},
            ],
            [link("Source", "Reading", EACH, parents={"min": 1}, **pin)],
            [operation("insert", "Reading", SOURCES / shape.interval, "Insert"), *reads],
        )
    )


def measurements(shape, sources, rng):
    for tick in count():
        for source in sources:
            at = START + timedelta(seconds=shape.interval * (tick + rng.random() / 10))
            values = {f"value{n}": round(rng.uniform(0, 100), 2) for n in range(shape.numbers)}
            text = {"text": rng.randbytes(shape.text // 2).hex()} if shape.text else {}
            yield {"at": at, **values, **text, "sourceId": source}


def loaded(database, kind, shape, granularity, rng):
    """The collection's requests, by the name of their operation."""
    series = {"timeField": "at", "metaField": "sourceId", "granularity": granularity}
    collection = database.create_collection(kind, **({"timeseries": series} if granularity else {}))
    collection.create_index([("sourceId", 1), ("at", -1)])
    sources = [ObjectId() for _ in range(SOURCES)]
    stream = measurements(shape, sources, rng)
    collection.insert_many(next(stream) for _ in range(SOURCES * EACH))

    def read(limit):
        until = START + timedelta(seconds=shape.interval * rng.uniform(1000, EACH))
        found = collection.find({"sourceId": rng.choice(sources), "at": {"$lte": until}})
        list(found.sort("at", -1).limit(limit).batch_size(limit + 1))

    reads = {name: partial(read, limit) for name, limit in READS.items()}
    return {"Insert": lambda: collection.insert_one(next(stream)), **reads}


def main():
    rng, names = random.Random(1), ("Insert", *READS)
    print("A time series ÷ a plain collection: measured (modelled)")
    print("Numbers  Text  Seconds", *(f"{name:>14}" for name in ("Bytes", *names)))
    with own_server(1000) as database:
        for shape in SHAPES:
            requests, measured, model = {}, {}, {}
            for kind, pin in PINS.items():
                advice = modelled(shape, pin)
                stored = advice.layout.home("Reading").collection
                own = loaded(database, kind, shape, stored.granularity, rng)
                requests |= {(kind, name): request for name, request in own.items()}
                measured[kind, "Bytes"] = database.command("collStats", kind)["size"]
                model[kind, "Bytes"] = stored.size
                model |= {(kind, name): advice.operations[name].cost for name in names}
            measured |= {k: one["trips"] for k, one in compared(database, requests, CALLS).items()}
            cells = (
                "{:.2f} ({:.2f})".format(
                    *(side["series", name] / side["plain", name] for side in (measured, model))
                )
                for name in ("Bytes", *names)
            )
            print("{:7} {:5} {:8}".format(*shape), *(f"{cell:>14}" for cell in cells), flush=True)
            for kind in PINS:
                database.drop_collection(kind)


if __name__ == "__main__":
    main()
