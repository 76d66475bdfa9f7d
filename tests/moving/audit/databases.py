"""A shop with every kind of derived value, and one way to handle it on either database."""

from functools import cache

from designer.advice import advise
from designer.exports import Export
from designer.moving.audit.cosmos import CosmosDatabase
from designer.moving.audit.mongodb import MongoDatabase
from designer.moving.audit.run import audit
from designer.records import MemoryData, arrange
from designer.records.equality import value_text
from designer.samples import design_data
from tests.queries import cosmos, mongodb
from tests.queries.layouts import rebased
from tests.support.sketch import design, entity, field, link, operation, shared

NEWEST = [{"field": "at", "descending": True}]
SHOP = design(
    [
        entity("Buyer", size=10),
        entity("Order", size=10, fields=[field("amount", "decimal")]),
        *(entity(name, size=10) for name in ("Line", "Product", "Shelf", "Visit", "Coupon")),
        entity("Tag", size=10, fields=[field("id", "int")]),
    ],
    [
        link(
            "Buyer",
            "Order",
            strategy="subset",
            size=2,
            summed=["amount"],
            copies=["Buyer.label"],
            parents={"min": 1},
        ),
        link("Order", "Line", most=9, strategy="embed", counted=True),
        link(
            "Product",
            "Line",
            name="sold",
            strategy="parent_ref",
            copies=["Product.text"],
            snapshots=["Product.label"],
        ),
        link(
            "Shelf", "Product", most=9, strategy="two_way", copies=["Product.label"], counted=True
        ),
        link("Buyer", "Visit", strategy="bucket", size=2, counted=True),
        shared("Order", "Coupon", 5, None, strategy="link", counted=True),
        shared("Product", "Tag", 5, None, strategy="embed"),
    ],
    [
        operation("insert", "Order", 1),
        operation("delete", "Order", 1),
        operation("update", "Buyer", 1, fields=["label"]),
    ],
)


@cache
def shop(target):
    return advise(SHOP, target), MemoryData.of(design_data(SHOP, 5, seed=1, target=target))


class Stored:
    """A database that holds `data` under the advice's layout."""

    def __init__(self, handle, advice, data):
        self.handle, self.advice, self.layout = handle, advice, advice.layout
        self.fresh = arrange(advice.layout, rebased(data, advice.layout))
        self.id = advice.target.id_field

    def audit(self, database=None, advice=None, **options):
        advice = advice or self.advice
        return audit(advice, database or self.audited(advice), **{"wait": 0} | options)

    def found(self, **options):
        """{(code, place): example ids} of what still differs."""
        differences = self.audit(**options).differences
        return {(d.code, d.place): [e.id for e in d.examples] for d in differences if d.count}

    def id_of(self, document):
        return str(document[self.id])

    def name(self, entity):
        return self.layout.home(entity).collection.name

    def first(self, name, *having):
        return next(one for one in self.documents(name) if all(map(one.get, having)))

    def contents(self):
        return {name: sorted(map(value_text, self.documents(name))) for name in self.fresh}

    def is_as_loaded(self):
        return self.contents() == {n: sorted(map(value_text, d)) for n, d in self.fresh.items()}


class OnMongo(Stored):
    def __init__(self, handle, advice, data):
        super().__init__(handle, advice, data)
        mongodb.fill(handle, advice, data)

    def audited(self, advice):
        return MongoDatabase(self.handle, Export(advice))

    def documents(self, name):
        return list(self.handle[name].find())

    def put(self, name, document):
        where, whole = {"_id": document["_id"]}, [{"$replaceWith": {"$literal": document}}]
        self.handle[name].update_one(where, whole, upsert=True, bypass_document_validation=True)

    def remove(self, name, document):
        self.handle[name].delete_one({"_id": document["_id"]})

    def reset(self):
        for name, documents in self.fresh.items():
            self.handle[name].delete_many({})
            self.handle[name].insert_many(documents)


class OnCosmos(Stored):
    def __init__(self, handle, advice, data):
        super().__init__(handle, advice, data)
        cosmos.fill(handle, advice.layout, data)

    def audited(self, advice):
        return CosmosDatabase(self.handle, Export(advice))

    def documents(self, name):
        items = self.handle.get_container_client(name).read_all_items()
        return [{key: one[key] for key in one if key not in cosmos.SYSTEM} for one in items]

    def put(self, name, document):
        self.handle.get_container_client(name).upsert_item(document)

    def remove(self, name, document):
        [[key]] = next(one.key for one in self.layout.collections if one.name == name)
        self.handle.get_container_client(name).delete_item(document["id"], document[key])

    def reset(self):
        for name, documents in self.fresh.items():
            now = self.documents(name)
            for one in (one for one in now if one not in documents):
                self.remove(name, one)
            for one in (one for one in documents if one not in now):
                self.put(name, one)
