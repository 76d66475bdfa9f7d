"""An insert stores the default of each field that it leaves out, in every language."""

from copy import deepcopy
from datetime import UTC, datetime
from uuid import UUID

from bson import Decimal128

from designer.advice import advise
from designer.targets.mongodb.queries import load
from tests.queries.javascript import outcomes
from tests.support.exports import create_collections
from tests.support.sketch import design, field, link, operation

KEY = "7d444840-9dc0-11d1-b245-5ffdce74fad2"
FIELDS = [
    field("status", "string", required=True, default="new"),
    field("open", "bool", required=False, default=False),
    field("views", "long", required=True, default=2**40),
    field("price", "decimal", required=True, default="9.90"),
    field("since", "date", required=True, default="2024-01-01T00:00:00Z"),
    field("token", "uuid", required=True, default=KEY),
    field("tags", "array", items={"type": "double"}, required=True, default=[1, 2.5]),
    field("sizes", "array", items={"type": "object", "fields": [field("unit", default="cm")]}),
    field("wrong", "int", required=False, default="many"),
]
FILLED = {
    "status": "new",
    "open": False,
    "views": 2**40,
    "price": Decimal128("9.90"),
    "since": datetime(2024, 1, 1, tzinfo=UTC),
    "token": UUID(KEY),
    "tags": [1, 2.5],
    "sizes": [{"unit": "cm"}, {"unit": "m"}],
    "lines": [{"kind": "plain", "quantity": 1}, {"kind": "gift", "wrap": "red", "quantity": 3}],
}
GIVEN = {
    "sizes": [{}, {"unit": "m"}],
    "lines": [{"kind": "plain"}, {"kind": "gift", "quantity": 3}],
}


def orders(target="mongodb"):
    cases = [{"name": "plain"}, {"name": "gift", "fields": [field("wrap", default="red")]}]
    entities = [
        {"name": "Order", "fields": FIELDS},
        {"name": "Line", "variants": {"discriminator": "kind", "cases": cases}},
    ]
    lines = link("Order", "Line", strategy="embed", fields=[field("quantity", "int", default=1)])
    insert = operation("insert", "Order", 1, along=[{"relationship": "line"}])
    return advise(design(entities, [lines], [insert]), target)


def test_in_python(mongo_database):
    advice, given = orders(), deepcopy(GIVEN)
    create_collections(mongo_database, advice)
    [insert] = load(advice.layout).values()
    insert(mongo_database, given)
    assert mongo_database.orders.find_one({}, {"_id": 0}) == FILLED
    assert given == GIVEN

    kept = insert(mongo_database, GIVEN | {"status": "paid", "open": None})
    stored = mongo_database.orders.find_one(kept)
    assert (stored["status"], "open" in stored) == ("paid", False)


def test_in_javascript(runner, mongo_database):
    advice = orders()
    create_collections(mongo_database, advice)
    outcomes(runner(advice), mongo_database, [("insert_order", [GIVEN])])
    assert mongo_database.orders.find_one({}, {"_id": 0}) == FILLED
