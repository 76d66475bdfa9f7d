"""Sums that a parent stores stay right through every kind of write, also when two meet."""

from contextlib import suppress
from decimal import Decimal
from random import Random

import pytest

from designer.advice import advise
from designer.design.file import design_from_data, to_data
from designer.design.validation import validate
from designer.errors import DesignError
from designer.queries.arguments import Arguments
from designer.queries.signatures import signatures
from designer.samples import design_data
from designer.targets.mongodb.queries import load, operation_text
from tests.queries.cosmos_trials import bench
from tests.queries.javascript import play_in
from tests.queries.layouts import script_for
from tests.queries.mongodb import fill, stored
from tests.queries.races import arena
from tests.queries.requests import priced, written
from tests.queries.test_cosmos_answers import play_all
from tests.queries.test_cosmos_races import check_cuts, check_rivals
from tests.queries.test_races import race
from tests.queries.test_same_answers import play_everywhere
from tests.queries.totals import total
from tests.queries.workloads import busy_design
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation

NUMBERS = [
    field("amount", "decimal", min=-50),
    field("units", "int", min=1, max=2**31 - 1),
    field("cents", "long", min=2**53, max=2**58, required=False),
    field("weight", "double", required=False, nullable=True),
]
NAMES = [one["name"] for one in NUMBERS]
TOTALS = [total("count"), total("avg", "amount"), total("avg", "units")]
TOTALS += [total("sum", name) for name in NAMES]
# How the entries are stored under their account, and under the batch that they came in.
LAYOUTS = {
    "parent_ref": ("parent_ref", "parent_ref"),
    "two_way": ("two_way", "link"),
    "subset": ("subset", "child_refs"),
    "bucket": ("bucket", "parent_ref"),
    "embedded elsewhere": ("parent_ref", "embed"),
}


def ledger(name, target, summed=NAMES):
    ours, theirs = LAYOUTS[name]
    pin = {"strategy": ours, "summed": summed, "size": 2 if ours in ("subset", "bucket") else None}
    links = [
        link("Account", "Entry", on_delete="cascade", **pin),
        link("Batch", "Entry", 3, 50, "batch", on_delete="cascade", strategy=theirs),
    ]
    down, batch = {"relationship": "entry"}, {"relationship": "batch"}
    shown = [down | {"totals": TOTALS}, down | {"sort": NEWEST, "limit": 2, "fields": ["label"]}]
    by_time = [{"field": "at", "op": "range"}]
    operations = [
        operation("read", "Account", 9, along=shown),
        operation("aggregate", "Entry", 9, where=[down], totals=TOTALS),
        operation("insert", "Entry", 1),
        operation("insert", "Account", 1, along=[down]),
        operation("insert", "Batch", 1, along=[batch]),
        operation("update", "Entry", 1, "correct", fields=["amount", "cents"]),
        operation("update", "Entry", 1, "rewrite", where=by_time),
        operation("update", "Batch", 1, along=[batch | {"fields": ["units"]}], where=BY_ID),
        operation("update", "Entry", 1, "raise", increments=["amount", "cents"]),
        operation(
            "upsert",
            "Entry",
            1,
            where=[*BY_ID, down, batch],
            fields=["label", "at", "text", "units"],
            increments=["amount"],
        ),
        operation("delete", "Entry", 1),
        operation("delete", "Entry", 1, "purge", where=by_time),
        operation("delete", "Batch", 1),
        operation("delete", "Account", 1),
        operation("link", "entry", 1),
        *([] if ours == "bucket" else [operation("unlink", "entry", 1)]),
    ]
    entities = [entity("Account", 100), entity("Batch", 100), entity("Entry", 300, fields=NUMBERS)]
    apart = {"cosmos": {"Entry": {"partition_key": ["/id"]}}}
    overrides = {} if "bucket" in name or theirs == "embed" else apart
    return advise(design(entities, links, operations, format=2, overrides=overrides), target)


def all_but_one_slow(quick):
    slow = pytest.mark.slow
    return [name if name == quick else pytest.param(name, marks=slow) for name in LAYOUTS]


@pytest.mark.parametrize("name", all_but_one_slow("parent_ref"))
def test_on_mongodb(mongo, name):
    play_everywhere(mongo, [ledger(name, "mongodb")], rounds=2)


@pytest.mark.parametrize("name", all_but_one_slow("two_way"))
def test_on_cosmos(cosmos, name):
    play_all(cosmos, [ledger(name, "cosmos")])


def summing_all_it_can(seed, target):
    """A random design whose parents keep sums, wherever they can."""
    data = to_data(busy_design(seed, operations=14, target=target))
    for one in data["entities"]:
        one["fields"] = [*one.get("fields", ()), NUMBERS[seed % 3] | {"name": "figure"}]
    names = [one["name"] for one in data["entities"]]
    data["operations"] += [operation("update", name, 1, fields=["figure"]) for name in names]
    sketch = design_from_data(data | {"format": 2})
    for at in range(len(sketch.relationships)):
        links = list(sketch.relationships)
        links[at] = links[at].replace(summed=("figure",))
        with suppress(DesignError):
            sketch = validate(sketch.replace(relationships=tuple(links)))
    return advise(sketch, target)


@pytest.mark.slow
@pytest.mark.parametrize("seed", [0, 2])
def test_a_random_design(mongo, cosmos, seed):
    advice = summing_all_it_can(seed, "mongodb")
    assert any(choice.summed for choice in advice.choices.values())
    texts = {name: operation_text(advice.layout, name, "python") for name in advice.layout.steps}
    refused = [name for name, text in texts.items() if "NotImplementedError" in text]
    play_everywhere(mongo, [advice], skip=refused, rounds=2)
    play_all(cosmos, [summing_all_it_can(seed, "cosmos")], seed)


@pytest.mark.parametrize("name", LAYOUTS)
def test_the_requests_are_those_priced(name):
    layout = ledger(name, "mongodb").layout
    for one in layout.steps:
        assert written(layout, one) == priced(layout, one), one
    assert [step.entity for step in layout.steps["aggregate Entry"]] == ["Account"]


@pytest.mark.slow
def test_in_javascript(runner, mongo_database):
    advice = ledger("parent_ref", "mongodb")
    script = script_for([advice], rounds=1)
    fill(mongo_database, advice, script.start)
    play_in(runner(advice), mongo_database, advice, script)


def test_a_value_that_would_spoil_the_sum_for_good_is_refused(mongo_database):
    advice = ledger("parent_ref", "mongodb")
    fill(mongo_database, advice, script_for([advice], rounds=0).start)
    before = stored(mongo_database, advice.layout)
    with pytest.raises(ValueError, match="NaN"):
        load(advice.layout)["rewrite"](mongo_database, None, None, {"weight": float("nan")})
    assert stored(mongo_database, advice.layout) == before


@pytest.mark.slow
@pytest.mark.parametrize("rival", ["correct", "link entry"])
def test_two_callers_on_mongodb(mongo_uri, rival):
    with arena(mongo_uri, ledger("parent_ref", "mongodb")) as ground:
        assert race(ground, ("correct", rival)) > 5


def meeting_calls(advice, start, names):
    """A call of each operation, all about the same entry."""
    known, source = signatures(advice.layout.graph), design_data(advice.design, 3, 0, "cosmos")
    arguments = Arguments(source, 0, start.data)
    first = arguments.pick(known["correct"])
    for name in names:
        calls = iter(lambda name=name: arguments.pick(known[name]), None)
        yield next(call for call in calls if first.arguments[0] in call.arguments)


@pytest.mark.slow
@pytest.mark.parametrize("summed", ["amount", "cents"])
def test_two_callers_and_cuts_on_cosmos(cosmos_url, cosmos, summed):
    advice, random = ledger("parent_ref", "cosmos", [summed, "units"]), Random(0)
    start = script_for([advice], records=3, rounds=0).end
    first, *rivals = meeting_calls(
        advice, start, ["correct", "correct", "link entry", "delete Entry"]
    )
    with bench(cosmos_url, cosmos, advice.layout) as trials:
        check_cuts(trials, start, first, random, 4)
        for rival in rivals:
            check_rivals(trials, start, [first, rival], random, 3)


def test_repair_works_a_sum_out_afresh(cosmos_url, cosmos):
    advice = ledger("parent_ref", "cosmos")
    start = script_for([advice], records=3, rounds=0).end
    with bench(cosmos_url, cosmos, advice.layout) as trials:
        trials.reset(start)
        accounts = trials.db.get_container_client("accounts")
        wrong, respelt, *_ = accounts.read_all_items()
        accounts.upsert_item(wrong | {"entrySumOfAmount": "-1.25", "entrySumOfUnits": 7})
        accounts.upsert_item(
            respelt | {"entrySumOfAmount": f"{Decimal(respelt['entrySumOfAmount']):.9f}"}
        )
        assert not trials.holds(start)
        assert trials.repair() == {"mended": 1, "left": []}
        assert trials.holds(start)
