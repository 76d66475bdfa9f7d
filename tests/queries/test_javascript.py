"""The same scripts, through the functions for mongosh and for Node."""

import pytest
from bson import Decimal128, Int64

from designer.advice import advise
from designer.targets.mongodb.queries import load, operation_text
from tests.queries.corners import CORNERS, across, read, relationship
from tests.queries.corners import design as corner_design
from tests.queries.javascript import Node, outcomes, play_in
from tests.queries.layouts import allowed_advice, script_for
from tests.queries.mongodb import fill, play, stored
from tests.queries.workloads import awkward_design, busy_design, with_workload
from tests.support.exports import create_collections, named_design
from tests.support.mongodb import fresh_database


@pytest.mark.parametrize("design", [named_design("shop"), *CORNERS], ids=lambda design: design.name)
@pytest.mark.slow
def test_the_reference_answers(runner, mongo_database, design):
    advice = advise(design, "mongodb")
    script = script_for([advice], seed=2, rounds=2)
    fill(mongo_database, advice, script.start)
    play_in(runner(advice), mongo_database, advice, script)


@pytest.mark.parametrize("name", ["blog", "blog-platform", "cosmicworks", "every-type", 6, 28])
@pytest.mark.slow
def test_node_gives_them_for_examples_and_random_designs(mongo, mongo_uri, tmp_path, name):
    design = busy_design(name) if isinstance(name, int) else named_design(name)
    if not design.operations:
        design = with_workload(design, seed=0, operations=20)
    advice = next(allowed_advice(design)) if isinstance(name, int) else advise(design, "mongodb")
    texts = {n: operation_text(advice.layout, n, "python") for n in advice.layout.steps}
    skip = [name for name, text in texts.items() if "NotImplementedError" in text]
    script = script_for([advice], seed=3, rounds=2, skip=skip)
    with fresh_database(mongo) as database:
        fill(database, advice, script.start)
        play_in(Node(mongo_uri, tmp_path, advice), database, advice, script)


@pytest.fixture
def awkward(mongo_database):
    advice = advise(awkward_design(), "mongodb")
    script = script_for([advice], rounds=1)
    assert len({step.call.signature.name for step in script.steps}) == len(advice.layout.steps)
    fill(mongo_database, advice, script.start)
    return advice, script


@pytest.mark.slow
def test_awkward_names_break_nothing_and_execute_nothing(runner, mongo_database, awkward):
    play_in(runner(awkward[0]), mongo_database, *awkward)


def test_nor_do_they_in_python(mongo_database, awkward, capsys):
    play(mongo_database, *awkward)
    assert capsys.readouterr().out == ""


def test_arguments_are_never_operators(runner, mongo_database):
    advice = advise(named_design("blog"), "mongodb")
    fill(mongo_database, advice, script_for([advice], rounds=0).start)
    before, anything = stored(mongo_database, advice.layout), {"$ne": None}
    calls = [("show_a_post", [anything]), ("delete_a_post", [anything]), ("delete_a_post", [])]
    assert outcomes(runner(advice), mongo_database, calls) == [
        {"value": None},
        {"value": False},
        {"error": "A value to search by is missing."},
    ]
    assert stored(mongo_database, advice.layout) == before


@pytest.mark.slow
def test_a_sort_keeps_its_order_when_a_field_is_named_by_digits(runner, mongo_database):
    fields = [{"name": name, "type": "int", "required": True} for name in ("rank", "2024")]
    by_both = read("Row", sort=[{"field": "rank"}, {"field": "2024"}], fields=["rank"])
    cells = relationship("cells", "Row", "Cell", "embed")
    entities = {"Row": fields, "Cell": fields}
    design = corner_design("Rows", entities, [cells], by_both, by_both | {"entity": "Cell"})
    rows = [{"rank": rank, "2024": -rank} for rank in (2, 1, 3)]
    mongo_database.rows.insert_many([row | {"cells": [row]} for row in rows])
    calls = [("read_row_0", []), ("read_cell_1", [])]
    for found in outcomes(runner(advise(design, "mongodb")), mongo_database, calls):
        assert [row["rank"] for row in found["value"]] == [1, 2, 3]


@pytest.mark.slow
def test_an_id_s_fields_may_come_in_any_order(runner, mongo_database):
    key = [{"name": name, "type": "string", "required": True} for name in ("shop", "till")]
    sales = relationship("sales", "Till", "Sale", "parent_ref")
    of_till = read("Sale", where=[{"relationship": "sales"}])
    design = corner_design("Tills", {"Till": key, "Sale": []}, [sales], of_till)
    till, sale = design.entities
    advice = advise(design.replace(entities=(till.replace(key=("shop", "till")), sale)), "mongodb")
    create_collections(mongo_database, advice)
    backwards = {"till": "1", "shop": "a"}
    calls = [("insert_till_1", [backwards]), ("insert_sale_4", [{"tillId": backwards}])]
    calls.append(("read_sale_0", [backwards]))
    _, made, found = outcomes(runner(advice), mongo_database, calls)
    assert found == {"value": [{"id": made["value"]}]}
    assert load(advice.layout)["read Sale 0"](mongo_database, backwards) == found["value"]


def test_node_keeps_longs_and_decimals_exact(mongo_uri, mongo_database, tmp_path):
    """The driver reads a long as a number where it can, and writes a large number as a double."""
    key, price = {"name": "id", "type": "long"}, {"name": "price", "type": "decimal"}
    sales = relationship("sales", "Till", "Sale", "child_refs")
    cheapest = across("sales", sort=[{"field": "price"}], fields=["id"])
    design = corner_design(
        "Tills", {"Till": [key], "Sale": [key, price]}, [sales], read("Till", cheapest)
    )
    advice = advise(design, "mongodb")
    create_collections(mongo_database, advice)
    till, ids = Int64(2**40), [Int64(2**62 + 1), Int64(2**62), Int64(2**31)]
    prices = [Decimal128(f"1.{'0' * 25}{digit}") for digit in (1, 3, 2)]
    calls = [("insert_till_1", [{"id": till}])]
    calls += [
        ("insert_sale_4", [{"id": one, "price": price, "tillId": till}])
        for one, price in zip(ids, prices, strict=True)
    ]
    calls.append(("read_till_0", []))
    *made, found = outcomes(Node(mongo_uri, tmp_path, advice), mongo_database, calls)
    assert made == [{"value": one} for one in (till, *ids)]
    assert found["value"] == [{"id": till, "sales": [{"id": ids[at]} for at in (0, 2, 1)]}]
    assert {type(one) for one in mongo_database.tills.find_one()["saleIds"]} == {Int64}
