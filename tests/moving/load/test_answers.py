"""Chinook and Northwind, loaded under several layouts, answer as SQL does on the source.

SQLite runs the dumps' own INSERTs, so the answers owe nothing to Nestwise's reading of them.
"""

import os
import re
import sqlite3
from base64 import b64encode
from contextlib import closing
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from bson import Decimal128

from designer.advice import advise
from designer.design.file import load_design
from designer.targets.mongodb import queries as mongodb_queries
from tests.queries import cosmos as cosmos_queries
from tests.support.programs import shared

pytestmark = pytest.mark.slow
# All rows under every layout take minutes, so most cases get a part of them unless this is set.
ALL_ROWS = bool(os.environ.get("NESTWISE_TEST_ALL_ROWS"))


def read(name, entity, fields, *along, **keys):
    usual = {"kind": "read", "where": [{"field": "id"}], "fields": fields, "with": list(along)}
    return {"name": name, "entity": entity, **usual, **keys}


def along(relationship, fields, *nested, **keys):
    return {"relationship": relationship, "fields": fields, "with": list(nested), **keys}


def newest(*fields):
    return [{"field": field, "descending": True} for field in fields]


def pin(strategy, **keys):
    return {"strategy": strategy, **keys}


# Each read with the ids to try, and SQL for its answer as one flat row for each innermost record.
CHINOOK = [
    (
        read("invoice", "Invoice", ["InvoiceDate", "Total", "BillingState"],
             along("invoiceCustomer", ["LastName"]),
             along("invoiceLineInvoice", ["UnitPrice"], along("invoiceLineTrack", ["Name"]))),
        "SELECT InvoiceId FROM Invoice",
        """SELECT InvoiceDate, Total, BillingState, LastName, l.UnitPrice, Name FROM Invoice
        JOIN Customer USING (CustomerId) LEFT JOIN InvoiceLine l USING (InvoiceId)
        LEFT JOIN Track USING (TrackId) WHERE InvoiceId = ?""",
    ),
    (
        read("customer", "Customer", ["Email"],
             along("invoiceCustomer", ["InvoiceDate"], sort=newest("InvoiceDate"), limit=3)),
        "SELECT DISTINCT CustomerId FROM Invoice",
        """SELECT Email, InvoiceDate FROM Customer JOIN Invoice USING (CustomerId)
        WHERE CustomerId = ? ORDER BY InvoiceDate DESC LIMIT 3""",
    ),
    (
        read("track", "Track", ["Name", "Composer", "Bytes"],
             along("playlistTrack", ["PlaylistId"]), along("trackAlbum", ["Title"])),
        "SELECT TrackId FROM Track",
        """SELECT Name, Composer, Bytes, PlaylistId, Title FROM Track JOIN Album USING (AlbumId)
        LEFT JOIN PlaylistTrack USING (TrackId) WHERE TrackId = ?""",
    ),
    (
        read("artist", "Artist", ["Name"], along("albumArtist", [], count=True)),
        "SELECT ArtistId FROM Artist",
        """SELECT Name, count(AlbumId) FROM Artist LEFT JOIN Album USING (ArtistId)
        WHERE ArtistId = ?""",
    ),
]  # fmt: skip
CHINOOK_LAYOUTS = {
    "advised": {},
    "nested": {
        "invoiceLineInvoice": pin("embed"), "invoiceCustomer": pin("embed"),
        "playlistTrack": pin("child_refs"), "albumArtist": pin("two_way", counted=True),
        "invoiceLineTrack": pin("parent_ref", copies=["Track.Name"]),
    },
    "apart": {
        "invoiceLineInvoice": pin("bucket", size=4), "playlistTrack": pin("link"),
        "invoiceCustomer": pin("subset", size=3, summed=["Total"]), "trackAlbum": pin("child_refs"),
    },
}  # fmt: skip
NORTHWIND = [
    (
        read("order", "Order", ["OrderDate", "ShippedDate", "Freight", "ShipAddress"],
             along("orderCustomer", ["CompanyName"]),
             along("orderDetailOrder", ["UnitPrice", "Quantity", "Discount"],
                   along("orderDetailProduct", ["ProductName"]))),
        "SELECT OrderID FROM Orders",
        """SELECT OrderDate, ShippedDate, Freight, ShipAddress, CompanyName, d.UnitPrice, Quantity,
        Discount, ProductName FROM Orders JOIN Customers USING (CustomerID)
        JOIN "Order Details" d USING (OrderID) JOIN Products USING (ProductID) WHERE OrderID = ?""",
    ),
    (
        read("customer", "Customer", ["CompanyName", "Region"],
             along("orderCustomer", ["OrderID"], sort=newest("OrderID"), limit=3)),
        "SELECT DISTINCT CustomerID FROM Orders",
        """SELECT CompanyName, Region, OrderID FROM Customers JOIN Orders USING (CustomerID)
        WHERE CustomerID = ? ORDER BY OrderID DESC LIMIT 3""",
    ),
    (
        read("category", "Category", ["CategoryName", "Picture"],
             along("productCategory", [], count=True)),
        "SELECT CategoryID FROM Categories",
        """SELECT CategoryName, Picture, count(*) FROM Categories JOIN Products USING (CategoryID)
        WHERE CategoryID = ?""",
    ),
]  # fmt: skip
NORTHWIND_LAYOUTS = {
    "advised": {},
    "nested": {
        "orderDetailOrder": pin("embed"), "orderCustomer": pin("subset", size=3),
        "orderDetailProduct": pin("parent_ref", copies=["Product.ProductName"]),
    },
    "apart": {
        "orderDetailOrder": pin("child_refs"), "orderCustomer": pin("two_way"),
        "productCategory": pin("parent_ref", counted=True),
    },
}  # fmt: skip


def chinook(bench, is_whole):
    dump = bench.infer(shared("inputs/sql/chinook.sqlite.sql"))
    database = sqlite3.connect(bench.folder / "chinook.db")
    database.execute("PRAGMA synchronous = OFF")
    database.executescript(dump.read_text(encoding="utf-8-sig"))
    if is_whole:
        return dump, database
    database.executescript(
        """DELETE FROM Invoice WHERE CustomerId > 2;
        DELETE FROM InvoiceLine WHERE InvoiceId NOT IN (SELECT InvoiceId FROM Invoice);
        DELETE FROM Track WHERE TrackId NOT IN (SELECT TrackId FROM InvoiceLine);
        DELETE FROM PlaylistTrack WHERE TrackId NOT IN (SELECT TrackId FROM Track)
          OR PlaylistId < 9;
        DELETE FROM Album WHERE AlbumId NOT IN (SELECT AlbumId FROM Track);
        DELETE FROM Artist WHERE ArtistId NOT IN (SELECT ArtistId FROM Album);
        DELETE FROM Customer WHERE CustomerId > 2"""
    )
    return bench.folder / "chinook.db", database


def northwind(bench, is_whole):
    text = bench.infer(shared("inputs/sql/northwind.sqlserver.sql")).read_text(encoding="utf-8")
    insert = (
        r"""(?i)\nINSERT (?:INTO )?("[^"]+")((?:'[^']*'|[^'])*?VALUES ?\((?:'[^']*'|[^')])*\))"""
    )
    if not is_whole:
        is_late = re.compile(r"VALUES ?\((?!102[45]\d)\d{5},").search
        text = re.sub(insert, lambda found: "" if is_late(found[0]) else found[0], text)
    database = sqlite3.connect(":memory:")
    for table, body in re.findall(r'(?s)CREATE TABLE ("[^"]+") \((.*?)\n\)', text):
        columns = re.findall(r'(?m)^\t("\w+") ', body)
        database.execute(f"CREATE TABLE {table} ({', '.join(columns)})")
    for table, rest in re.findall(insert, text):
        rest = re.sub(r"\b0x(\w+)", r"x'\1'", re.sub(r"(?<=[,(\s])N'", "'", rest))
        database.execute(f"INSERT INTO {table}{rest}")
    return bench.write(text), database


def plain(value):
    """One form for what SQLite, MongoDB and Cosmos DB each make of a value."""
    if isinstance(value, bytes):
        return b64encode(value).decode()
    if isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d[ T]", value):
        value = datetime.fromisoformat(value).replace(tzinfo=UTC)
    elif isinstance(value, str) and re.fullmatch(r"\d+/\d+/\d{4}", value):
        value = datetime.strptime(value, "%m/%d/%Y").replace(tzinfo=UTC)
    if isinstance(value, int | float | Decimal128) or re.fullmatch(r"[\d.]+", str(value)):
        return Decimal(str(value)).normalize()
    return value


def flat(record, operation):
    """The answer as a join would give it."""
    rows = [tuple(plain(record.get(name)) for name in operation["fields"])]
    others = [one for name, one in record.items() if name not in ("id", *operation["fields"])]
    for include, held in zip(operation["with"], others, strict=True):
        if include.get("count"):
            inner = [(plain(held),)]
        else:
            records = held if isinstance(held, list) else [held]
            inner = [row for one in records for row in flat(one, include)] or [(None,)]
        rows = [left + right for left in rows for right in inner]
    return rows


if not ALL_ROWS:
    del CHINOOK_LAYOUTS["advised"], NORTHWIND_LAYOUTS["advised"]
CASES = [(chinook, CHINOOK, name, pins) for name, pins in CHINOOK_LAYOUTS.items()]
CASES += [(northwind, NORTHWIND, name, pins) for name, pins in NORTHWIND_LAYOUTS.items()]


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("case", CASES, ids=lambda case: f"{case[0].__name__}-{case[2]}")
def test_the_generated_reads_answer_as_sql_does(bench, request, case, target):
    make, reads, _, pins = case
    source, sql = make(bench, is_whole=ALL_ROWS or (case is CASES[0] and target == "mongodb"))
    bench.edit(**pins, operations=[operation for operation, _, _ in reads], target=target)
    layout = advise(load_design(bench.design)).layout
    if target == "mongodb":
        database, functions = (
            request.getfixturevalue("mongo_database"),
            mongodb_queries.load(layout),
        )
        to = f"{request.getfixturevalue('mongo_uri')}/{database.name}"
    else:
        database, functions = (
            request.getfixturevalue("cosmos_database"),
            vars(cosmos_queries.load(layout)),
        )
        to = f"{request.getfixturevalue('cosmos_url')}/{database.id}"
    # This copy of Northwind has no employees, though its orders and territories name some.
    report = bench.load(source, "--rejects", bench.folder / "rejects.jsonl", to=to)
    assert [one for one in report["misfits"] if "Employee that is not" not in one["reason"]] == []
    with closing(sql):
        for operation, keys, query in reads:
            every = [key for (key,) in sql.execute(keys)]
            for key in every[:: 1 + len(every) // (20 if ALL_ROWS else 5)]:
                found = flat(functions[operation["name"]](database, key), operation)
                wanted = [tuple(map(plain, row)) for row in sql.execute(query, [key])]
                assert sorted(found, key=repr) == sorted(wanted, key=repr)
