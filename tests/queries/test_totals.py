"""Aggregates, and totals read along, give the reference's answers under every layout."""

from itertools import islice

import pytest

from designer.advice import advise
from tests.queries.corners import CORNERS
from tests.queries.javascript import play_in
from tests.queries.layouts import allowed_advice, script_for
from tests.queries.mongodb import fill
from tests.queries.test_cosmos_answers import play_all
from tests.queries.test_priced_requests import compare
from tests.queries.test_same_answers import play_everywhere
from tests.queries.totals import invoicing, total, with_totals
from tests.queries.workloads import busy_design
from tests.support.marks import slow_but
from tests.support.sketch import design, entity, field, link, operation

PINS = {
    "embedded": {"invoice": {"strategy": "embed"}, "product": {"strategy": "link"}},
    "listed": {"invoice": {"strategy": "child_refs"}, "product": {"strategy": "parent_ref"}},
    "paired": {"invoice": {"strategy": "link"}, "product": {"snapshots": ["Product.price"]}},
    "bucketed": {
        "invoice": {"strategy": "bucket", "size": 2},
        "product": {"strategy": "child_refs"},
    },
    "referenced": {"invoice": {"strategy": "parent_ref"}, "product": {"strategy": "two_way"}},
}


@pytest.mark.parametrize("pins", slow_but(PINS, "listed", "bucketed"))
def test_on_mongodb(mongo, pins):
    play_everywhere(mongo, [advise(invoicing(**PINS[pins]), "mongodb")], rounds=1)


@pytest.mark.parametrize(
    ("target", "pin"), [("mongodb", {"time_series": True}), ("mongodb-ru", {})]
)
def test_periods_of_a_time_series_and_as_azure_has_them(mongo, target, pin):
    entities = ["Meter", entity("Reading", fields=[field("used", "decimal")])]
    down, totals = {"relationship": "reading"}, [total("sum", "used"), total("max", "at")]
    operations = [
        operation(
            "aggregate",
            "Reading",
            1,
            unit,
            group_by=[down, {"field": "at", "unit": unit}],
            totals=totals,
        )
        for unit in ("hour", "day", "month", "year")
    ]
    operations.append(operation("read", "Meter", 1, along=[down | {"totals": totals}]))
    operations.append(operation("insert", "Reading", 1))
    links = [link("Meter", "Reading", 9, strategy="bucket", **pin)]
    play_everywhere(
        mongo, [advise(design(entities, links, operations, format=2), target)], rounds=1
    )


@pytest.mark.parametrize("seed", [1])
@pytest.mark.slow
def test_every_allowed_layout_of_a_random_design(mongo, seed):
    sketch = with_totals(busy_design(seed, operations=6), seed)
    play_everywhere(mongo, list(allowed_advice(sketch)), rounds=1)


@pytest.mark.parametrize(
    ("runner", "pins"), [("mongosh", "referenced"), ("node", "embedded")], indirect=["runner"]
)
@pytest.mark.slow
def test_in_javascript(runner, mongo_database, pins):
    advice = advise(invoicing(**PINS[pins]), "mongodb")
    script = script_for([advice], rounds=1)
    fill(mongo_database, advice, script.start)
    play_in(runner(advice), mongo_database, advice, script)


@pytest.mark.parametrize("pins", slow_but(PINS, "paired"))
def test_on_cosmos(cosmos, pins):
    play_all(cosmos, [advise(invoicing(**PINS[pins]), "cosmos")])


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.slow
def test_a_random_design_on_cosmos(cosmos, seed):
    sketch = with_totals(busy_design(seed, operations=6, target="cosmos"), seed)
    play_all(cosmos, islice(allowed_advice(sketch, seed, "cosmos"), 2), seed)


@pytest.mark.slow
def test_the_requests_are_those_priced():
    assert compare([invoicing(), with_totals(CORNERS[0], 0)]) > 100
