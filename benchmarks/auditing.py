"""How `nestwise audit` grows with the database, and how it compares with only reading it.

`python -m benchmarks.auditing ORDERS [URI]` runs it at another size, or on a running server.
"""

import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path

from pymongo import MongoClient

from benchmarks.importing import ROOT, Cost, run
from benchmarks.samples import growth
from designer.advice import advise
from designer.design.file import save_design
from tests.support.exports import create_collections
from tests.support.mongodb import fresh_database, replica_set
from tests.support.sketch import design, field, link

ORDERS = 50_000
EACH = 10
READER = """
import sys, pymongo
database = pymongo.MongoClient(sys.argv[1]).get_default_database()
print(sum(1 for name in database.list_collection_names() for _ in database[name].find()))
"""
PIN = {"strategy": "parent_ref", "copies": ["Buyer.name"], "summed": ["amount"]}
SHOP = design(
    [
        {"name": "Buyer", "fields": [field("_id", "int"), field("name")]},
        {"name": "Order", "fields": [field("_id", "int"), field("amount", "int"), field("note")]},
    ],
    [link("Buyer", "Order", avg=EACH, **PIN)],
)


def audit_and_read(uri: str, orders: int, path: Path) -> tuple[Cost, Cost]:
    totals = {"orderCount": EACH, "orderSumOfAmount": 7 * EACH}
    with MongoClient(uri) as client, fresh_database(client) as database:
        create_collections(database, advise(SHOP))
        database.buyers.insert_many(
            {"_id": n, "name": f"Buyer {n}", **totals} for n in range(orders // EACH)
        )
        parents = ({"buyerId": n // EACH, "buyerName": f"Buyer {n // EACH}"} for n in range(orders))
        database.orders.insert_many(
            {"_id": n, "amount": 7, "note": "x" * 200, **parent} for n, parent in enumerate(parents)
        )
        address = f"{uri}/{database.name}"
        ours = [sys.executable, str(ROOT / "manage.py"), "audit", str(path), "--uri", address]
        return run(ours), run([sys.executable, "-c", READER, address])


def main(orders: int = ORDERS, uri: str = "") -> None:
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        uri = uri or stack.enter_context(replica_set(folder / "server"))
        save_design(SHOP, path := folder / "shop.design.json")
        (few, _), (many, read) = (audit_and_read(uri, n, path) for n in (orders, 8 * orders))
    growth(f"{8 * orders:,} orders against {orders:,}", few, many)
    print(f"{many.wall / read.wall:.1f}× the time of a script that only reads every document")


if __name__ == "__main__":
    main(int(sys.argv[1]), *sys.argv[2:])
