"""A write that a pin leaves without meaning is a finding, and its function loses nothing."""

from functools import partial

import pytest
from bson import ObjectId

from designer.advice import advise
from designer.targets.cosmos import queries as cosmos_queries
from designer.targets.mongodb import queries as mongodb_queries
from tests.queries import cosmos, mongodb
from tests.queries.javascript import Mongosh, outcomes
from tests.support.exports import create_collections
from tests.support.sketch import BY_ID, design, entity, field, link, operation, shared

TARGETS = ["mongodb", "cosmos"]
LINES = [{"relationship": "line"}]
DELETE = operation("delete", "Order", 1, where=BY_ID)


def orders(*operations, strategy="embed", **keys):
    """Nothing limits the lines, so without `on_delete` they outlive their order."""
    return design(
        ["Order", "Line"], [link("Order", "Line", strategy=strategy, **keys)], list(operations)
    )


def refused(sketch, target):
    """The operations that the findings name, which are those whose functions can refuse."""
    advice = advise(sketch, target)
    found = [finding for finding in advice.findings if finding.code == "refused-operation"]
    assert all(finding.severity == "error" for finding in found)
    told = {finding.message[1:].partition("”")[0] for finding in found}
    if target == "cosmos":
        text = partial(cosmos_queries.operation_text, advice.layout)
    else:
        text = partial(mongodb_queries.operation_text, advice.layout, language="python")
    signs = ("NotImplementedError", "refuse_if_left")
    assert told == {o.name for o in sketch.operations if any(s in text(o.name) for s in signs)}
    return told


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("strategy", ["embed", "bucket"])
def test_a_delete_that_must_keep_what_it_holds_is_a_finding_until_it_is_fixed(target, strategy):
    assert refused(orders(DELETE, strategy=strategy), target) == {"delete Order"}
    for rule in ("cascade", "restrict"):
        assert not refused(orders(DELETE, strategy=strategy, on_delete=rule), target)
    assert not refused(orders(DELETE | {"with": LINES}, strategy=strategy), target)
    assert not refused(orders(DELETE, strategy="parent_ref"), target)


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("rule", ["cascade", "set_null"])
def test_so_is_one_that_gets_there_by_a_cascade_or_by_with(target, rule):
    links = [link("Shop", "Order", on_delete=rule), link("Order", "Line", strategy="embed")]
    operations = [
        operation("delete", "Shop", 1, "Alone"),
        operation("delete", "Shop", 1, "With orders", along=[{"relationship": "order"}]),
    ]
    expected = {"With orders", "Alone"} if rule == "cascade" else {"With orders"}
    assert refused(design(["Shop", "Order", "Line"], links, operations), target) == expected


@pytest.mark.parametrize("target", TARGETS)
def test_so_are_an_unlink_and_an_insert_that_leave_a_child_no_home(target):
    moves = [operation("link", "line", 1), operation("unlink", "line", 1)]
    assert refused(orders(*moves), target) == {"unlink line"}
    inserts = [
        operation("insert", "Tag", 1, "Alone"),
        operation("insert", "Tag", 1, "On posts", along=[{"relationship": "tag"}]),
    ]
    tags = design(["Post", "Tag"], [shared("Post", "Tag", 5, 5, strategy="embed")], inserts)
    assert refused(tags, target) == {"Alone"}


def test_a_partition_key_that_a_delete_would_clear_is_not_used():
    keyed = design(
        ["Shop", "Order", "Line"],
        [link("Shop", "Order"), link("Order", "Line", strategy="parent_ref")],
        [operation("delete", "Shop", 1, along=[{"relationship": "order"}])],
        overrides={"cosmos": {"Line": {"partition_key": ["/orderId"]}}},
    )
    assert not refused(keyed, "cosmos")
    assert "bad-override" in {finding.code for finding in advise(keyed, "cosmos").findings}


def test_a_change_to_a_time_series_is_a_finding():
    writes = [operation(kind, "Line", 1) for kind in ("insert", "update")]
    series = orders(*writes, operation("unlink", "line", 1), strategy="bucket", time_series=True)
    assert refused(series, "mongodb") == {"update Line", "unlink line"}


def test_so_are_upkeep_and_transactions_that_reach_a_time_series():
    def series(*operations, **keys):
        return refused(orders(*operations, strategy="bucket", time_series=True, **keys), "mongodb")

    assert series(DELETE, on_delete="set_null") == {"delete Order"}
    assert not series(DELETE, on_delete="cascade")
    inserts = operation("insert", "Line", 1), operation("insert", "Order", 1, along=LINES)
    assert series(*inserts, atomic=True) == {"insert Order"}


def test_several_writes_that_no_transaction_covers_are_a_finding():
    def half_done(sketch, target):
        found = advise(sketch, target).findings
        return {one.place.name for one in found if one.code == "not-atomic"}

    writes = DELETE, operation("insert", "Line", 1)
    plain = orders(*writes, strategy="parent_ref", on_delete="cascade")
    series = orders(*writes, strategy="bucket", time_series=True, on_delete="cascade")
    assert half_done(plain, "mongodb") == set()
    assert half_done(plain, "mongodb-ru") == half_done(series, "mongodb") == {"delete Order"}


def test_so_is_a_range_of_a_composite_key_on_cosmos_db():
    read = operation("read", "Order", 1, where=[{"field": "id", "op": "range"}])
    for key, expected in ((["label", "text"], {"read Order"}), (["label"], set())):
        sketch = design([entity("Order", key=key)], [], [read])
        assert (refused(sketch, "cosmos"), refused(sketch, "mongodb")) == (expected, set())


def test_no_subset_is_kept_in_an_order_that_mongodb_cannot_refill():
    lists = [field(name, "array", items={"type": "int"}, max_items=3) for name in "ab"]
    first = [{"relationship": "line", "limit": 3, "sort": [{"field": "a"}, {"field": "b"}]}]
    operations = [
        operation("read", "Order", 500, where=BY_ID, along=first),
        operation("delete", "Line", 0.01, where=BY_ID),
    ]
    for pin in (None, "subset"):
        links = [link("Order", "Line", 50, strategy=pin)]
        entities = ["Order", entity("Line", fields=lists)]
        assert not refused(design(entities, links, operations), "mongodb")


@pytest.mark.parametrize("target", TARGETS)
def test_shared_children_that_an_update_reaches_keep_an_id_when_embedded(target):
    update = operation("update", "Post", 1, where=BY_ID, along=[{"relationship": "tag"}])
    tags = design(["Post", "Tag"], [shared("Post", "Tag", 5, 5, strategy="embed")], [update])
    assert not refused(tags, target)


KEPT = "Cannot delete an Order that has Lines. Lines are stored under their Order"
WRITES = operation("insert", "Order", 1, along=LINES), DELETE


def only_the_empty_order_goes(insert, delete, stored):
    full = insert(cosmos.record(lines=[cosmos.record()]))
    before = stored()
    delete(insert(cosmos.record(lines=[])))
    assert stored() == before
    with pytest.raises(NotImplementedError, match=KEPT):
        delete(full)
    assert stored() == before


@pytest.mark.parametrize("strategy", ["embed", "bucket"])
def test_mongodb_refuses_only_when_there_are_children(mongo_database, strategy):
    advice = advise(orders(*WRITES, strategy=strategy), "mongodb")
    create_collections(mongo_database, advice)
    insert, delete = mongodb_queries.load(advice.layout).values()
    only_the_empty_order_goes(
        partial(insert, mongo_database),
        partial(delete, mongo_database),
        partial(mongodb.stored, mongo_database, advice.layout),
    )


@pytest.mark.parametrize("strategy", ["embed", "bucket"])
def test_cosmos_db_refuses_only_when_there_are_children(cosmos_database, strategy):
    layout = advise(orders(*WRITES, strategy=strategy), "cosmos").layout
    cosmos.fill(cosmos_database, layout)
    queries = cosmos.load(layout)
    only_the_empty_order_goes(
        partial(queries.insert_order, cosmos_database),
        partial(queries.delete_order, cosmos_database),
        partial(cosmos.everything, cosmos_database, layout),
    )


def test_mongosh_refuses_only_when_there_are_children(mongosh, mongo_database, tmp_path):
    advice = advise(orders(*WRITES), "mongodb")
    create_collections(mongo_database, advice)
    full, empty = ObjectId(), ObjectId()
    calls = [
        ("insert_order", [cosmos.record(id=full, lines=[cosmos.record()])]),
        ("insert_order", [cosmos.record(id=empty, lines=[])]),
        ("delete_order", [empty]),
        ("delete_order", [full]),
    ]
    *_, last = outcomes(Mongosh(mongosh, tmp_path, advice), mongo_database, calls)
    assert KEPT in last["error"]
    assert mongo_database.orders.distinct("_id") == [full]


def test_without_a_pin_no_key_stands_in_the_way_of_a_delete_with_children():
    links = [link("Shop", "Order"), link("Order", "Line")]
    operations = [
        operation("delete", "Shop", 1, along=[{"relationship": "order"}]),
        operation("read", "Line", 500, where=LINES),
    ]
    assert not refused(design(["Shop", "Order", "Line"], links, operations), "cosmos")
