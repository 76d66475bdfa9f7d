"""Aggregates, and totals read along, give the reference's answers under every layout."""

from itertools import islice

import pytest

from designer.advice import advise
from tests.queries.corners import CORNERS
from tests.queries.javascript import Mongosh, Node, play_in
from tests.queries.layouts import allowed_advice, script_for
from tests.queries.mongodb import fill
from tests.queries.test_cosmos_answers import play_all
from tests.queries.test_priced_requests import compare
from tests.queries.test_same_answers import play_everywhere
from tests.queries.totals import invoicing, with_totals
from tests.queries.workloads import busy_design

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


@pytest.mark.parametrize("pins", PINS.values(), ids=PINS)
def test_on_mongodb(mongo, pins):
    play_everywhere(mongo, [advise(invoicing(**pins), "mongodb")], rounds=2)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.slow
def test_every_allowed_layout_of_a_random_design(mongo, seed):
    design = with_totals(busy_design(seed, operations=6), seed)
    play_everywhere(mongo, list(allowed_advice(design)), rounds=1)


@pytest.mark.parametrize("pins", ["embedded", "referenced"])
@pytest.mark.parametrize("language", ["mongosh", "node"])
@pytest.mark.slow
def test_in_javascript(request, mongo_uri, mongo_database, tmp_path, language, pins):
    advice = advise(invoicing(**PINS[pins]), "mongodb")
    script = script_for([advice], rounds=1)
    fill(mongo_database, advice, script.start)
    if language == "node":
        runner = Node(mongo_uri, tmp_path, advice)
    else:
        runner = Mongosh(request.getfixturevalue("mongosh"), tmp_path, advice)
    play_in(runner, mongo_database, advice, script)


@pytest.mark.parametrize("pins", PINS.values(), ids=PINS)
def test_on_cosmos(cosmos, pins):
    play_all(cosmos, [advise(invoicing(**pins), "cosmos")])


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.slow
def test_a_random_design_on_cosmos(cosmos, seed):
    design = with_totals(busy_design(seed, operations=6, target="cosmos"), seed)
    play_all(cosmos, islice(allowed_advice(design, seed, "cosmos"), 2), seed)


def test_the_requests_are_those_priced():
    assert compare([invoicing(), with_totals(CORNERS[0], 0)]) > 100
