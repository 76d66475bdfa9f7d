"""`nestwise load` beside a plain script with one fixed embedding, and beside mongoimport.

    python -m benchmarks.loading --rows 200000    # smaller

Each runs as a whole process. The script's files must equal the load's, byte for byte.
"""

import argparse
import filecmp
import json
import os
import secrets
import shutil
import sqlite3
import sys
import tempfile
from collections.abc import Iterator
from contextlib import closing, nullcontext
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from random import Random

from pymongo import MongoClient

from benchmarks.importing import ROOT, Cost, run
from designer.advice import advise
from designer.design.file import load_design
from tests.support.exports import create_collections
from tests.support.mongodb import standalone

ROWS, ROWS_INTO_MONGODB = 5_000_000, 500_000
SCHEMA = """
CREATE TABLE customers (id integer PRIMARY KEY, name text NOT NULL, email text NOT NULL, city text);
CREATE TABLE products (id integer PRIMARY KEY, name text NOT NULL, price numeric(10,2) NOT NULL);
CREATE TABLE orders (id integer PRIMARY KEY, customer_id integer NOT NULL REFERENCES customers,
  placed_at timestamp NOT NULL, status text NOT NULL);
CREATE TABLE lines (id integer PRIMARY KEY, order_id integer NOT NULL REFERENCES orders,
  product_id integer NOT NULL REFERENCES products, quantity integer NOT NULL,
  price numeric(10,2) NOT NULL);
"""
PINS = {"orderCustomer": "parent_ref", "lineOrder": "embed", "lineProduct": "parent_ref"}
# It checks nothing, and holds every row in memory.
PLAIN_SCRIPT = r"""
import json, sqlite3, sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path

source, out = sys.argv[1], Path(sys.argv[2])
if source.endswith(".db"):
    rows = lambda table: sqlite3.connect(source).execute(f"SELECT * FROM {table}")
else:
    tables, copied = {}, None
    for line in open(source, encoding="utf-8"):
        if line.startswith("COPY "):
            copied = tables[line.split()[1]] = []
        elif line == "\\.\n":
            copied = None
        elif copied is not None:
            copied.append([None if cell == "\\N" else cell for cell in line[:-1].split("\t")])
    rows = tables.get
encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode

def write(name, documents):
    with open(out / f"{name}.jsonl", "w", encoding="utf-8") as file:
        file.writelines(encode(document) + "\n" for document in documents)

out.mkdir()
lines = defaultdict(list)
for key, order, product, quantity, price in rows("lines"):
    lines[order].append({"id": int(key), "quantity": int(quantity),
        "price": {"$numberDecimal": str(price)}, "product_id": int(product)})
write("customers", ({"_id": int(key), "name": name, "email": email, "city": city}
    for key, name, email, city in rows("customers")))
write("products", ({"_id": int(key), "name": name, "price": {"$numberDecimal": str(price)}}
    for key, name, price in rows("products")))
write("orders", ({"_id": int(key),
    "placed_at": {"$date": datetime.fromisoformat(at).isoformat() + "Z"}, "status": status,
    "customer_id": int(customer), "lines": lines[key]}
    for key, customer, at, status in rows("orders")))
"""
Row = tuple[object, ...]


def tables(total: int) -> Iterator[tuple[str, Iterator[Row]]]:
    """One row in five is an order, with about four lines."""
    random, start = Random(1), datetime(2022, 1, 1)
    customers, products, orders = total // 25, total // 250, total // 5
    lines = total - customers - products - orders

    def price() -> str:
        return f"{random.randrange(200)}.{random.randrange(10)}{random.randrange(1, 10)}"

    def placed(key: int) -> str:
        return str(start + timedelta(seconds=60 * key + random.randrange(60)))

    cities, states = ("Oslo", "São Paulo", "Pune", None), ("open", "paid", "sent")
    yield "customers", (
        (n, f"Customer {n}", f"c{n}@example.org", random.choice(cities)) for n in range(customers)
    )  # fmt: skip
    yield "products", ((n, f"Product {n}", price()) for n in range(products))
    yield "orders", (
        (n, random.randrange(customers), placed(n), random.choice(states)) for n in range(orders)
    )  # fmt: skip
    yield "lines", (
        (n, n * orders // lines, random.randrange(products), random.randrange(1, 9), price())
        for n in range(lines)
    )  # fmt: skip


def write_sources(folder: Path, total: int) -> dict[str, Path]:
    dump, file = folder / "shop.sql", folder / "shop.db"
    with dump.open("w", encoding="utf-8") as text, closing(sqlite3.connect(file)) as database:
        text.write(SCHEMA)
        database.executescript(SCHEMA)
        for name, rows in tables(total):
            text.write(f"COPY {name} FROM stdin;\n")
            while some := list(islice(rows, 10_000)):
                cells = (("\\N" if cell is None else str(cell) for cell in row) for row in some)
                text.writelines("\t".join(row) + "\n" for row in cells)
                marks = ",".join("?" * len(some[0]))
                database.executemany(f"INSERT INTO {name} VALUES ({marks})", some)
            text.write("\\.\n")
        database.commit()
    return {"a dump with COPY": dump, "a SQLite file": file}


def nestwise(*words: object) -> Cost:
    return run([sys.executable, str(ROOT / "manage.py"), *map(str, words)])


def write_design(folder: Path, dump: Path) -> Path:
    path = folder / "shop.design.json"
    nestwise("infer", dump, "--out", path)
    design = json.loads(path.read_text(encoding="utf-8"))
    for link in design["relationships"]:
        link["strategy"] = PINS[link["name"]]
    path.write_text(json.dumps(design), encoding="utf-8")
    return path


def to_a_folder(folder: Path, total: int) -> None:
    sources = write_sources(folder, total)
    design = write_design(folder, folder / "shop.sql")
    for label, source in sources.items():
        plain = run([sys.executable, "-c", PLAIN_SCRIPT, str(source), str(folder / "plain")])
        ours = nestwise("load", design, source, "--to", folder / "out")
        for file in (folder / "plain").iterdir():
            if not filecmp.cmp(file, folder / "out" / file.name, shallow=False):
                raise SystemExit(f"The script and the load wrote different {file.name}.")
        print(
            f"{total:,} rows from {label} to a folder: {ours.wall / plain.wall:.2f}× the script's "
            f"time ({ours.wall:.1f} s to {plain.wall:.1f} s), "
            f"{ours.processor / plain.processor:.2f}× its processor time, "
            f"{ours.megabytes:,.0f} MB to {plain.megabytes:,.0f} MB"
        )
        for name in ("plain", "out"):
            shutil.rmtree(folder / name)


def into_mongodb(folder: Path, total: int, uri: str) -> None:
    """mongoimport finds the validators and indexes in place, and has as many writers."""
    dump = write_sources(folder, total)["a dump with COPY"]
    design = write_design(folder, dump)
    nestwise("load", design, dump, "--to", folder / "out")
    names = [f"nestwise_bench_{secrets.token_hex(4)}" for _ in range(2)]
    with MongoClient[dict[str, object]](uri) as client:
        try:
            create_collections(client[names[0]], advise(load_design(design)))
            command = ["mongoimport", f"--uri={uri}/{names[0]}", "--numInsertionWorkers=4"]
            theirs = sum(run([*command, str(one)]).wall for one in folder.glob("out/*.jsonl"))
            ours = nestwise("load", design, dump, "--to", f"{uri}/{names[1]}")
            if len({client[name].orders.count_documents({}) for name in names}) > 1:
                raise SystemExit("mongoimport and the load stored different numbers of orders.")
        finally:
            for name in names:
                client.drop_database(name)
    print(
        f"{total:,} rows from a dump into MongoDB: {ours.wall / theirs:.2f}× mongoimport's time "
        f"for the finished files ({ours.wall:.1f} s to {theirs:.1f} s), {ours.megabytes:,.0f} MB"
    )


def main(rows: int = ROWS, rows_into_mongodb: int = ROWS_INTO_MONGODB) -> None:
    if rows:
        with tempfile.TemporaryDirectory() as folder:
            to_a_folder(Path(folder), rows)
    running = os.environ.get("NESTWISE_TEST_MONGO")
    if not (shutil.which("mongoimport") and (running or shutil.which("mongod"))):
        print("Into MongoDB: not measured, since mongod and mongoimport are not on PATH.")
    elif rows_into_mongodb:
        with (
            tempfile.TemporaryDirectory() as folder,
            nullcontext(running) if running else standalone(Path(folder, "mongod")) as uri,
        ):
            into_mongodb(Path(folder), rows_into_mongodb, uri)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=ROWS, help="to a folder; 0 leaves it out")
    parser.add_argument("--mongodb-rows", type=int, help="default: a tenth of those")
    given = parser.parse_args()
    main(given.rows, given.rows // 10 if given.mongodb_rows is None else given.mongodb_rows)
