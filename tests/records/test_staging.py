"""The data set on disk arranges as one in memory does, and leaves out just what does not fit."""

import json
from datetime import UTC, datetime
from decimal import Decimal
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer.advice import advise
from designer.records import lines
from designer.records.ordering import sort_bytes, sort_key
from designer.records.staging import Staging, TooHeavy
from designer.samples import sample_data
from tests.support import sketch
from tests.support.designs import random_design
from tests.support.marks import slow_but


def feed(staging, data, random):
    """In a shuffled order, with some records and links twice."""
    graph, calls = data.graph, []
    for entity in graph.entities:
        for row in data.rows(entity):
            record = data.record(entity, row)
            calls.append((staging.add_record, entity, row, record.fields, "", record.identity))
    for hop in (hop for hops in graph.hops_from.values() for hop in hops):
        for row in data.rows(hop.source):
            for position, other in enumerate(data.across(hop, row)):
                pair = (row, other) if hop.toward == "children" else (other, row)
                fields = data.link(hop.name, *pair)
                calls.append((staging.add_link, hop, row, other, fields, "", position))
    calls += random.sample(calls, len(calls) // 5)
    for call, *arguments in random.sample(calls, len(calls)):
        call(*arguments)


def documents(layout, data):
    return {one.name: sorted(lines(layout, data, one)) for one in layout.collections}


@pytest.mark.parametrize("seed", slow_but(range(40), *range(10)))
def test_it_arranges_as_the_data_that_it_was_given(seed):
    layout = advise(random_design(seed)).layout
    data = sample_data(layout, 6, seed)
    with Staging(layout) as staging:
        feed(staging, data, Random(seed))
        staged = staging.finish()
        assert staging.misfits.kinds() == []
        assert documents(layout, staged) == documents(layout, data)
        kept = {name: tally.kept for name, tally in staging.settler.records.items()}
        assert kept == {name: len(data.rows(name)) for name in layout.graph.entities}


numbers = st.integers() | st.floats(allow_nan=False) | st.decimals(allow_nan=False)
plain = numbers | st.none() | st.booleans() | st.text("a\0é😀") | st.binary(max_size=2) | st.uuids()
values = st.recursive(
    plain | st.datetimes(timezones=st.just(UTC)),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.text("ab"), inner, max_size=2),
    max_leaves=3,
)


@given(st.lists(values, max_size=6), st.lists(numbers, max_size=6))
def test_bytes_sort_as_the_values_do(mixed, some_numbers):
    every = [*mixed, *some_numbers, 10, 10.0, Decimal("10.00"), -1.5, Decimal("-1.55")]
    assert list(map(sort_key, sorted(every, key=sort_bytes))) == sorted(map(sort_key, every))
    assert len({sort_bytes(one) for one in (10, 10.0, Decimal("10.00"))}) == 1


def shop(**pin):
    key = sketch.field("id", "int")
    price = sketch.field("price", "decimal", min=0)
    return advise(
        sketch.design(
            [
                {"name": "Item", "fields": [key, price, sketch.field("code", unique=True)]},
                {"name": "Sale", "fields": [key, sketch.field("at", "date")]},
            ],
            [sketch.link("Item", "Sale", most=3, name="sold", parents={"min": 1}, **pin)],
        )
    ).layout


def add_sale(staging, number, item, **link):
    staging.add_record("Sale", number, {"id": number, "at": datetime(2024, 1, 1, tzinfo=UTC)}, "")
    staging.add_link(staging.graph.hop("sold", "parents"), number, item, {}, "", **link)


def test_misfits_are_left_out_with_what_depends_on_them():
    layout = shop(strategy="parent_ref", counted=True)
    items = [
        (1, 5, "a"),
        (2, -1, "b"),
        (3, 1, "c"),
        (3, 2, "c"),
        (4, 1, "d"),
        (5, 1, "d"),
        (6, 1, "e"),
    ]
    with Staging(layout) as staging:
        for number, price, code in items:
            staging.add_record("Item", number, {"id": number, "price": price, "code": code}, "")
        for number, item in enumerate([1, 1, 2, 3, 4, 9, 6, 6, 6, 6]):
            add_sale(staging, number, item)
        made = documents(layout, staging.finish())
        found = {(one.subject, one.reason): one.rows for one in staging.misfits.kinds()}
        assert [tally.kept for tally in staging.settler.records.values()] == [1, 2]
    assert [json.loads(line)["saleCount"] for line in made["items"]] == [2]
    assert found == {
        ("Item", "“price” is below the minimum, 0"): 1,
        ("Item", "has the same key as another, with other values"): 2,
        ("Item", "has the same “code” as another"): 2,
        ("Item", "has more than 3 Sales across “sold”"): 1,
        ("sold", "its Item was left out"): 1,
        ("sold", "refers to an Item that is not there"): 1,
        ("Sale", "its Item across “sold” was left out"): 6,
        ("Sale", "has no Item across “sold”"): 2,
    }


def test_a_snapshot_keeps_the_value_that_its_link_froze():
    layout = shop(strategy="parent_ref", snapshots=["Item.price"])
    with Staging(layout) as staging:
        staging.add_record("Item", 1, {"id": 1, "price": Decimal("9.00"), "code": "a"}, "")
        add_sale(staging, 1, 1, snapshots={"price": Decimal("7.50")})
        add_sale(staging, 2, 1)
        sales = documents(layout, staging.finish())["sales"]
    assert [json.loads(line)["itemPrice"]["$numberDecimal"] for line in sales] == ["7.50", "9.00"]


def test_a_batch_stops_at_the_memory_that_it_is_allowed():
    layout = shop(strategy="embed")
    with Staging(layout) as staging:
        staging.add_record("Item", 1, {"id": 1, "price": 1, "code": "a" * 100_000}, "")
        data = staging.finish()
        data.allow(100_000)
        with pytest.raises(TooHeavy):
            documents(layout, data)
