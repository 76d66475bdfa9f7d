"""Numbers that Cosmos DB stores as strings are searched exactly, by an index, as priced."""

import json
from decimal import Decimal
from random import Random

import pytest
from azure.cosmos import PartitionKey

from designer.advice import advise
from designer.targets.cosmos.queries import operation_text
from tests.queries.cosmos import load, record, started
from tests.queries.workloads import busy_design
from tests.support.cosmos import connect
from tests.support.sketch import NEWEST, design, entity, field, link, operation

BY_N, RANGE = [{"field": "n"}], [{"field": "n", "op": "range"}]
# Each group is one double.
CLOSE = {
    "decimal": ["-10", "-10.0000000000000000001", "9", "9.00", "9.0000000000000000001", "10.5"],
    "long": [-(2**60) - 1, -(2**60), 9, 10, 2**60, 2**60 + 1, 2**60 + 2],
}


def searched(fields, count=5_000_000, **search):
    operations = [operation("insert", "Row", 1), operation("read", "Row", 10, **search)]
    by_id = {"cosmos": {"Row": {"partition_key": ["/id"]}}}
    return design([entity("Row", count, fields=fields)], [], operations, overrides=by_id)


@pytest.mark.parametrize("descending", [False, True])
@pytest.mark.parametrize("kind", CLOSE)
def test_the_first_few_are_exact_where_doubles_are_not(cosmos_database, kind, descending):
    sort = [{"field": "n", "descending": descending}, *NEWEST]
    sketch = searched([field("n", kind)], where=RANGE, sort=sort, limit=3)
    _, queries = started(cosmos_database, sketch)
    values = Random(1).sample(CLOSE[kind] * 3, len(CLOSE[kind]) * 3)
    for at, value in enumerate(values):
        queries.insert_row(cosmos_database, record(str(at), -at, n=value))
    numbers = list(map(Decimal, values))
    order = sorted(range(len(values)), key=numbers.__getitem__, reverse=descending)
    for end in map(Decimal, CLOSE[kind]):
        ends = (None, end) if descending else (end, None)
        wanted = [at for at in order if (numbers[at] < end) == descending][:3]
        assert [int(row["label"]) for row in queries.read_row(cosmos_database, *ends)] == wanted


@pytest.mark.parametrize(
    ("fields", "search", "arguments"),
    [
        ([field("n", "decimal")], {"sort": BY_N}, ()),
        ([field("n", "decimal", required=False)], {"sort": BY_N}, ()),
        ([field("n", "decimal")], {"where": BY_N}, ("9.00",)),
        ([field("n", "decimal")], {"where": BY_N, "sort": NEWEST}, (9,)),
        ([field("n", "long")], {"where": RANGE, "sort": BY_N}, (None, 50)),
        ([field("n", "long"), field("id", "int")], {"sort": [{"field": "id"}]}, ()),
    ],
)
def test_the_first_few_do_not_download_the_rest(
    cosmos_url, cosmos_database, fields, search, arguments
):
    sketch = searched(fields, limit=3, **search)
    layout, queries = started(cosmos_database, sketch)
    for at in range(24):
        identity = {"id": at + 8} if fields[1:] else {}
        queries.insert_row(cosmos_database, record(n=9 + at % 2, **identity))
    sent = []

    def note(response):
        if response.http_request.url.rstrip("/").endswith("/docs"):
            sent.extend(json.loads(response.http_response.text())["Documents"])

    with connect(cosmos_url, raw_response_hook=note) as client:
        found = queries.read_row(client.get_database_client(cosmos_database.id), *arguments)
    assert [row["id"] if fields[1:] else row["n"] for row in found] == (
        [8, 9, 10] if fields[1:] else ["9"] * 3
    )
    assert len(sent) <= 4
    assert "StringToNumber" not in operation_text(layout, "read Row")
    advice = advise(sketch, "cosmos")
    assert advice.operations["read Row"].cost < 15
    assert "number-as-text" not in {finding.code for finding in advice.findings}


def test_a_container_without_the_computed_property_is_an_error(cosmos_database):
    layout = advise(searched([field("n", "decimal")], where=BY_N), "cosmos").layout
    cosmos_database.create_container("rows", PartitionKey("/id"))
    with pytest.raises(RuntimeError, match="rows lacks the computed property cp_n"):
        load(layout).read_row(cosmos_database, 1)


def embedded_prices():
    lines = link("Row", "Line", 3, 5, strategy="embed")
    where = [{"relationship": "line", "where": BY_N}]
    entities = [entity("Row", 5_000_000), entity("Line", None, fields=[field("n", "decimal")])]
    return design(entities, [lines], [operation("read", "Row", 10, where=where, limit=10)])


@pytest.mark.parametrize(
    ("sketch", "code"),
    [
        (embedded_prices(), "number-as-text"),
        (searched([field("n", "array", items={"type": "decimal"})], where=BY_N), "number-as-text"),
        (searched([field("n", "binary")], sort=BY_N, limit=10), "scan"),
        (searched([field("n", "int", required=False)], sort=BY_N + NEWEST, limit=10), "scan"),
    ],
    ids=["embedded", "array", "binary", "sparse"],
)
def test_what_no_index_serves_is_priced_and_reported(sketch, code):
    advice = advise(sketch, "cosmos")
    assert advice.operations["read Row"].cost > 100_000
    assert code in {finding.code for finding in advice.findings}


def test_a_sorted_read_is_priced_as_limited_only_if_its_query_is():
    limited = set()
    for seed in range(60):
        layout = advise(busy_design(seed, target="cosmos", max_relationships=0)).layout
        for one in layout.design.operations:
            step, *_ = layout.steps[one.name]
            if one.sort and one.limit and step.action == "find" and step.lookup.sort:
                text = operation_text(layout, one.name)
                limited.add(step.limited)
                assert not step.limited or "ORDER BY" in text or "_read(" in text, (seed, text)
    assert limited == {True, False}
