"""Each kind of planted damage is found, and what is derived is restored as a load gives it."""

from decimal import Decimal

import pytest

from designer.advice import advise
from designer.advice.rivals import with_choices
from designer.design.storage import Choice
from designer.errors import InputError
from tests.moving.audit.databases import SHOP, OnCosmos, OnMongo, shop
from tests.support import cosmos as cosmos_support
from tests.support import mongodb as mongo_support


@pytest.fixture(scope="module", params=["mongodb", pytest.param("cosmos", marks=pytest.mark.slow)])
def loaded(request):
    if request.param == "mongodb":
        with mongo_support.fresh_database(request.getfixturevalue("mongo")) as database:
            yield OnMongo(database, *shop("mongodb"))
    else:
        with cosmos_support.fresh_database(request.getfixturevalue("cosmos")) as database:
            yield OnCosmos(database, *shop("cosmos"))


@pytest.fixture
def db(loaded):
    yield loaded
    loaded.reset()


def spoil(db, name, change, *having):
    document = db.first(name, *having)
    change(document)
    db.put(name, document)
    return document[db.id]


def other_id(db):
    """One of the right type, which no Buyer or Product has."""
    return db.first(db.name("Shelf"), "productCount")[db.id]


def test_a_load_is_clean(db):
    report = db.audit()
    assert (report.differences, report.notes) == ([], [])
    assert report.documents == {name: len(documents) for name, documents in db.fresh.items()}


def plant_all_that_is_derived(db):
    """Gives what an audit should find."""
    buyers, orders, shelves, visits = map(db.name, ("Buyer", "Order", "Shelf", "Visit"))
    amount = db.layout.target.stored_scalar(Decimal("0.01"), None)
    date = db.first(buyers, "orderCount")["at"]
    plants = {
        ("stale-copy", orders, "buyerLabel"): lambda d: d.update(buyerLabel="Stale"),
        ("wrong-count", orders, "lineCount"): lambda d: d.pop("lineCount"),
        ("wrong-count", orders, "couponCount"): lambda d: d.update(couponCount=99),
        ("wrong-count", buyers, "orderCount"): lambda d: d.update(orderCount=d["orderCount"] + 1),
        ("wrong-count", buyers, "visitCount"): lambda d: d.update(visitCount=d["visitCount"] - 1),
        ("wrong-sum", buyers, "orderSumOfAmount"): lambda d: d.update(orderSumOfAmount=amount),
        ("wrong-subset", buyers, "orders"): lambda d: d["orders"].pop(0),
        ("wrong-list", shelves, "products"): lambda d: d["products"].pop(),
        ("wrong-bucket", visits, "count"): lambda d: d.update(count=7),
        ("wrong-bucket", visits, "lastAt"): lambda d: d.update(lastAt=date),
    }
    planted = {
        (code, f"{name}.{slot}"): [spoil(db, name, change, slot)]
        for (code, name, slot), change in plants.items()
    }
    order = spoil(db, orders, lambda d: d["lines"][-1].update(productText="Stale"), "lines")
    return planted | {("stale-copy", f"{orders}.lines.productText"): [order]}


def test_what_is_derived_is_found_and_repaired(db):
    planted = plant_all_that_is_derived(db)
    damaged, found = db.contents(), db.found()
    assert found.pop(("schema", db.name("Order"))) == planted["wrong-count", "orders.lineCount"]
    assert found == planted
    assert db.contents() == damaged
    report = db.audit(repair=True)
    assert {(d.code, d.place): d.repaired for d in report.differences} == dict.fromkeys(planted, 1)
    assert report.is_clean
    assert db.is_as_loaded()


@pytest.mark.slow
def test_entries_of_subsets_and_lists_are_refreshed(db):
    buyers, shelves = db.name("Buyer"), db.name("Shelf")
    spoil(db, buyers, lambda d: d["orders"][0].update(text="Stale"), "orders")
    spoil(db, shelves, lambda d: d["products"][0].update(label="Stale"), "products")
    assert {code for code, _ in db.found()} == {"wrong-subset", "stale-copy"}
    assert db.audit(repair=True).is_clean
    assert db.is_as_loaded()


@pytest.mark.slow
def test_a_snapshot_is_never_stale(db):
    spoil(db, db.name("Order"), lambda d: d["lines"][0].update(productLabel="Then"), "lines")
    before = db.contents()
    assert db.audit(repair=True).differences == []
    assert db.contents() == before


def test_what_is_not_derived_is_found_and_left(db):
    orders, products = db.name("Order"), db.name("Product")
    lost = other_id(db)
    order = spoil(db, orders, lambda d: d["lines"][0].update(productId=lost), "lines")
    coupon = spoil(db, db.name("Coupon"), lambda d: d.update(at="yesterday"), "label")
    tag = db.first(products, "tags")["tags"][0]
    for product in db.documents(products)[:3]:
        db.put(products, product | {"tags": [tag]})
    product = spoil(db, products, lambda d: d["tags"][0].update(label="Other"), "tags")
    before, found = db.contents(), db.found(repair=True)
    assert found == {
        ("dangling-reference", f"{orders}.lines.productId"): [order],
        ("schema", db.name("Coupon")): [coupon],
        ("repeats-differ", f"{products}.tags"): [product],
    }
    assert db.contents() == before


@pytest.mark.slow
def test_a_list_that_is_the_last_trace_of_a_link_stays(db):
    products, shelves = db.name("Product"), db.name("Shelf")
    product = db.first(products, "shelfId")
    db.remove(products, product)
    db.put(products, product | {"shelfId": product[db.id]})
    [left] = (d for d in db.audit(repair=True).differences if d.code == "wrong-list")
    assert (left.count, left.repaired) == (1, 0)
    assert "leaves" in left.fix
    listed = (one[db.id] for shelf in db.documents(shelves) for one in shelf.get("products", ()))
    assert product[db.id] in listed


@pytest.mark.slow
def test_a_spoiled_original_does_not_spoil_its_copies(db):
    spoil(db, db.name("Buyer"), lambda d: d.update(label=7), "orderCount")
    before = db.contents()
    [left] = (d for d in db.audit(repair=True).differences if d.code == "stale-copy")
    assert "Correct the original" in left.fix
    assert db.contents() == before


def test_a_rival_between_the_look_and_the_write_wins(db, monkeypatch):
    buyers, database = db.name("Buyer"), db.audited(db.advice)
    spoil(db, db.name("Order"), lambda d: d.update(buyerLabel="Stale"), "buyerLabel")
    replace, written = database.replace, []

    def overtaken(collection, before, after):
        if not written:
            for buyer in (one for one in db.documents(buyers) if one[db.id] == before["buyerId"]):
                db.put(buyers, buyer | {"label": "Renamed"})
            for order in db.documents(collection.name):
                if order.get("buyerId") == before["buyerId"]:
                    db.put(collection.name, order | {"buyerLabel": "Renamed"})
        written.append(replace(collection, before, after))
        return written[-1]

    monkeypatch.setattr(database, "replace", overtaken)
    assert db.audit(database, repair=True).differences == []
    assert written == [False]
    assert db.found() == {}


def test_a_write_that_is_under_way_is_no_damage(db):
    buyers = db.name("Buyer")
    buyer = db.first(buyers, "visitCount")
    db.put(buyers, buyer | {"visitCount": buyer["visitCount"] - 1})

    def finish(stage):
        if stage.startswith("Looking again"):
            db.put(buyers, buyer)

    report = db.audit(repair=True, progress=finish)
    assert report.differences == []


@pytest.mark.slow
def test_a_repair_that_is_cut_is_finished_by_the_next(db, monkeypatch):
    plant_all_that_is_derived(db)
    database = db.audited(db.advice)
    replace = database.replace

    def cut(*arguments):
        replace(*arguments)
        raise KeyboardInterrupt

    monkeypatch.setattr(database, "replace", cut)
    with pytest.raises(KeyboardInterrupt):
        db.audit(database, repair=True)
    assert not db.is_as_loaded()
    assert db.audit(repair=True).is_clean
    assert db.is_as_loaded()


@pytest.mark.parametrize(
    "choices",
    [
        {"line": Choice(strategy="parent_ref", counted=True)},
        {"visit": Choice(strategy="child_refs", counted=True)},
        {"coupon": Choice(strategy="parent_ref", counted=True)},
    ],
    ids=lambda choices: next(iter(choices)),
)
@pytest.mark.slow
def test_repair_refuses_under_another_layout(db, choices):
    wrong = advise(with_choices(SHOP, choices), db.advice.target.name)
    with pytest.raises(InputError, match="another layout"):
        db.audit(advice=wrong, repair=True)
    assert db.is_as_loaded()
    assert "other-layout" in {code for code, _ in db.found(advice=wrong)}


@pytest.mark.slow
def test_repair_empties_every_count_only_by_force(db):
    visits = db.name("Visit")
    for bucket in db.documents(visits):
        db.remove(visits, bucket)
    with pytest.raises(InputError, match="visitCount would be emptied"):
        db.audit(repair=True)
    assert db.found(repair=True, force=True) == {}
    assert not any(one.get("visitCount") for one in db.documents(db.name("Buyer")))
