"""What totals cost, when the advice stores them, and what a design may say about them."""

import pytest

from designer import edits
from designer.advice import advise
from designer.design.identifiers import with_ids
from designer.diff import compare
from designer.errors import DesignError
from designer.exports import Export
from tests.queries.totals import total
from tests.support.sketch import BY_ID, design, entity, field, link, operation

DOWN = {"relationship": "entry"}


def accounts(*more, reads=100, inserts=1, kind="decimal", totals=None, pin=None, **keys):
    totals = totals or [total("sum", "amount")]
    fields = [field("amount", kind), field("tags", "array", items={"type": "int"})]
    operations = [
        operation("read", "Account", reads, where=BY_ID, along=[DOWN | {"totals": totals}]),
        operation("insert", "Entry", inserts),
    ]
    entities = [entity("Account", 1_000), entity("Entry", 300_000, 2_000, fields)]
    links = [link("Account", "Entry", 300, **(pin or {}))]
    return design(entities, links, [*operations, *more], format=2, **keys)


def summed(sketch, target="mongodb"):
    return advise(sketch, target).choices["entry"].summed


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_a_sum_is_stored_only_where_reads_pay_for_it(target):
    assert summed(accounts(), target) == ("amount",)
    assert summed(accounts(reads=0.1, inserts=100), target) == ()


def test_an_aggregate_of_one_parent_pays_for_it_too():
    balance = operation("aggregate", "Entry", 100, where=[DOWN], totals=[total("avg", "amount")])
    assert summed(accounts(balance, reads=0, totals=[total("max", "at")])) == ("amount",)


def test_no_sum_is_advised_that_would_not_serve_or_would_go_wrong():
    correct = operation("update", "Entry", 1, fields=["amount"])
    expiring = {"mongodb": {"Entry": {"ttl": {"field": "at", "seconds": 60}}}}
    assert summed(accounts(totals=[total("sum", "amount"), total("max", "amount")])) == ()
    assert summed(accounts(overrides=expiring)) == ()
    assert summed(accounts(kind="double")) == summed(accounts(correct)) == ("amount",)
    assert summed(accounts(correct, kind="double")) == ()
    assert summed(accounts(correct), "mongodb-ru") == ()


def test_on_azure_a_pinned_sum_refuses_the_update_that_it_cannot_follow():
    correct = operation("update", "Entry", 1, fields=["amount"])
    findings = advise(accounts(correct, pin={"summed": ["amount"]}), "mongodb-ru").findings
    assert any(one.code == "refused-operation" and "sum" in one.message for one in findings)


def test_a_stored_sum_is_explained_and_exported():
    advice = advise(accounts(), "mongodb")
    files = Export(advice).files
    assert "The sum of amount over its Entries." in files["schemas/accounts.schema.json"].text()
    assert '"entrySumOfAmount":{"$numberDecimal"' in files["samples/accounts.jsonl"].text()


def test_a_pinned_sum_follows_its_field_and_adding_one_breaks_stored_documents():
    plain = with_ids(accounts(pin={"strategy": "parent_ref"}))
    pinned = plain.replace(relationships=(plain.relationships[0].replace(summed=("amount",)),))
    renamed = edits.update(pinned, pinned.entities[1].fields[3].id, name="price")
    assert renamed.relationships[0].summed == ("price",)
    counted = plain.replace(relationships=(plain.relationships[0].replace(counted=True),))
    assert "entrySumOfAmount" in str(
        [one for one in compare(counted, pinned).changes if one.breaking]
    )
    assert not compare(pinned, pinned).changes


def test_an_aggregate_is_priced_by_what_it_examines():
    by_month = {"group_by": [{"field": "at", "unit": "month"}], "totals": [total("count")]}
    monthly = operation("aggregate", "Entry", 1, where=[DOWN], limit=2, **by_month)
    [step] = advise(accounts(monthly, pin={"strategy": "parent_ref"})).layout.steps[monthly["name"]]
    assert (step.documents, step.grouped) == (300, 300)
    assert step.returned < 100


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"totals": [total("sum", "label")]}, "cannot take the sum of “label”, of type string"),
        ({"totals": [total("sum", "amonut")]}, "no field “amonut”. Did you mean"),
        ({"totals": [total("max", "tags")]}, "may hold several values"),
        ({"totals": [total("count"), total("count")]}, "Rename the total"),
        ({"group_by": [{"field": "label", "unit": "day"}]}, "is not a date"),
        ({"group_by": [{"field": "id"}]}, "each Entry has its own"),
        ({"group_by": [{"field": "at"}, {"field": "at", "unit": "day"}]}, "twice"),
        ({"group_by": [DOWN], "sort": [{"field": "at"}]}, "Use the relationship “entry”"),
        ({"group_by": [DOWN], "entity": "Account"}, "would fall in many groups"),
        ({"kind": "read", "with": [DOWN | {"totals": [total("count")]}]}, "has one Account"),
    ],
)
def test_a_faulty_operation_is_told_what_to_change(keys, problem):
    with pytest.raises(DesignError, match=problem):
        accounts(operation("aggregate", "Entry", 1, "Faulty") | keys)


@pytest.mark.parametrize(
    ("pin", "problem"),
    [
        ({"summed": ["amount"], "snapshots": ["Entry.amount"]}, "is a snapshot"),
        ({"summed": ["label"]}, "“label” is not a number"),
        ({"summed": ["amount"], "strategy": "embed"}, "hold the id of its Account"),
        ({"summed": ["amount"], "strategy": "bucket", "time_series": True}, "time series"),
    ],
)
def test_a_sum_that_cannot_be_kept_cannot_be_pinned(pin, problem):
    with pytest.raises(DesignError, match=problem):
        accounts(pin=pin)
