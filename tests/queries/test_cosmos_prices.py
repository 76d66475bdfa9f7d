"""The requests that a write makes on the Cosmos-protocol server are those that it is priced at.

Prices go by averages. So here each record has exactly one partner across each relationship.
"""

import json
from collections import Counter
from itertools import product
from random import Random
from urllib.parse import unquote

import pytest

from designer.advice import advise
from designer.queries.arguments import Arguments
from designer.queries.signatures import signatures
from designer.records import MemoryData
from designer.samples import design_data
from tests.queries.cosmos_trials import REFUSALS, bench, in_order
from tests.queries.layouts import allowed_advice
from tests.queries.reference import Reference
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation

NAMES = ("Shop", "Order", "Line", "Note")


def even_design(seed):
    """A tree of relationships, with every kind of write and reads that make each choice useful."""
    random, relationships, operations = Random(seed), [], []
    names = NAMES[: random.randint(2, 4)]
    for number, name in enumerate(names[1:], 1):
        parent, child = random.sample([random.choice(names[:number]), name], 2)
        kind = random.choice(["one-to-many"] * 3 + ["many-to-many", "one-to-one"])
        more = {
            "kind": kind,
            "parents": {"avg": 1},
            "counted": kind != "one-to-one" and seed % 2 == 1,
        }
        more["fields"] = [field("rank", "int")] if random.random() < 0.3 else []
        if kind != "many-to-many":
            more["on_delete"] = random.choice(["cascade", "cascade", "set_null"])
        most = 1 if kind == "one-to-one" else random.choice([None, 9])
        relationships.append(link(parent, child, 1, most, f"r{number}", **more))
        across = {"relationship": f"r{number}"}
        newest = {"sort": NEWEST, "limit": 2} if kind != "one-to-one" else {}
        changed = ["label", *(one["name"] for one in more["fields"])]
        operations += [
            operation("read", parent, 99, f"down {number}", [across | newest], where=BY_ID),
            operation("read", child, 99, f"up {number}", [across | {"fields": ["label"]}]),
            operation("insert", parent, 1, f"add {number}", [across]),
            operation(
                "update",
                parent,
                1,
                f"set {number}",
                [across | {"fields": changed}],
                fields=["text"],
            ),
            *(
                operation(one, f"r{number}", 1)
                for one in ("link", "unlink")
                if random.random() < 0.6
            ),
        ]
    for name in names:
        operations += [operation(kind, name, 1) for kind in ("insert", "delete")]
        operations.append(operation("update", name, 1, fields=["label"]))
    keyed = {"fields": [field("code")], "key": ["code"]}
    entities = [entity(name, **keyed if random.random() < 0.3 else {}) for name in names]
    return design(entities, relationships, operations)


def even_data(layout, seed):
    source = design_data(layout.design, 4, seed, "cosmos")
    data = MemoryData(layout.graph, {name: {} for name in layout.graph.entities}, {}, seed)
    for name, records in data.records.items():
        records |= {row: source.fresh_record(name) for row in range(4)}
        # No update may happen to set what is there already, since that is not sent.
        for record in records.values():
            record.fields |= {"label": "as it was", "text": "as it was"}
    for name, one in layout.graph.relationships.items():
        data.links[name] = {(row, row): {"rank": -1} if one.fields else {} for row in range(4)}
    data = MemoryData(layout.graph, data.records, data.links, seed)
    return Reference(layout.graph, data), Arguments(source, seed, data)


def priced(layout, name):
    requests = Counter()
    for step in layout.steps[name]:
        container = layout.collection_of(step.store).name
        if step.writes or step.action == "get":
            requests["write" if step.writes else "get", container] += step.documents
        else:
            requests["query" if step.routed else "fan-out", container] += step.requests
    return +requests


def made(request):
    """A batch is charged for each of its operations."""
    container = unquote(request.url.split("/colls/")[1].split("/")[0])
    if "x-ms-cosmos-is-batch-request" in request.headers:
        return [("write", container)] * len(json.loads(request.body))
    if "x-ms-documentdb-isquery" in request.headers:
        is_routed = "x-ms-documentdb-partitionkey" in request.headers
        return [("query" if is_routed else "fan-out", container)]
    return [("get" if request.method == "GET" else "write", container)]


def differences(url, client, seed, share=1.0, advices=()):
    """For each write that was tried, what it made beyond its price and what it fell short by."""
    random = Random(seed)
    for advice in advices or allowed_advice(even_design(seed), seed, "cosmos"):
        layout = advice.layout
        start, arguments = even_data(layout, seed)
        writes = [one for one in signatures(layout.graph).values() if one.answer is None]
        with bench(url, client, layout) as trials:
            for signature in (one for one in writes if random.random() < share):
                calls = filter(None, (arguments.pick(signature) for _ in range(20)))
                if (call := next((one for one in calls if _changes(start, one)), None)) is None:
                    continue
                if signature.record and not layout.graph.identity(signature.record.entity):
                    del call.arguments[0][signature.record.id]
                trials.reset(start)
                answer, requests = trials.watch(trials.action(call))
                if not isinstance(answer, REFUSALS):
                    name = signature.operation.name
                    sent, wanted = (
                        Counter(one for r in requests for one in made(r)),
                        priced(layout, name),
                    )
                    yield (name, layout.choices), dict(sent - wanted), dict(wanted - sent)


def _changes(start, call):
    end, [is_refused] = in_order(start, call)
    return not is_refused and (end.data.records, end.data.links) != (
        start.data.records,
        start.data.links,
    )


def check(found):
    assert found
    assert [one for one in found if one[1] or one[2]] == []


@pytest.mark.parametrize("seed", range(2))
def test_requests_made_are_those_priced(cosmos_url, cosmos, seed):
    check(list(differences(cosmos_url, cosmos, seed, share=0.3)))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("strategy", "kind"),
    [*product(["parent_ref", "two_way", "subset"], ["int", "decimal"]), ("bucket", "int")],
)
def test_with_a_stored_sum(cosmos_url, cosmos, strategy, kind):
    """With a decimal, a move that empties its bucket makes one read fewer than is priced."""
    pin = {"strategy": strategy, "summed": ["n"], "on_delete": "cascade", "parents": {"avg": 1}}
    operations = [
        *(operation(one, "Line", 1) for one in ("insert", "delete")),
        operation("update", "Line", 1, fields=["n"]),
        operation("insert", "Order", 1, along=[{"relationship": "line"}]),
        operation("link", "line", 1),
    ]
    entities = ["Order", entity("Line", fields=[field("n", kind, min=1)])]
    sketch = design(entities, [link("Order", "Line", 1, **pin)], operations, format=2)
    check(list(differences(cosmos_url, cosmos, 0, advices=[advise(sketch, "cosmos")])))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2, 8))
def test_for_more_designs(cosmos_url, cosmos, seed):
    check(list(differences(cosmos_url, cosmos, seed, share=0.3)))
