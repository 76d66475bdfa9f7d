"""The central test: on PouchDB, the requests that are shown give the reference's answers."""

import re

import pytest

from designer.advice import advise
from designer.examples import EXAMPLES
from designer.exports import Export
from designer.targets.couchdb.planning import plan_of
from designer.targets.couchdb.plans import Query
from tests.couchdb.trials import try_layout
from tests.queries.corners import CORNERS
from tests.queries.filter_workloads import filtered_design, messages_design
from tests.queries.layouts import allowed_advice
from tests.queries.totals import invoicing, total, with_totals
from tests.queries.workloads import awkward_design, busy_design
from tests.support import pouchdb
from tests.support.exports import named_design
from tests.support.marks import slow_but
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation

SIZES = field(
    "sizes",
    "array",
    min_items=1,
    max_items=3,
    items={"type": "object", "fields": [field("name", enum=["S", "M"]), field("stock", "int")]},
)
CATALOGUE = design(
    [
        entity("Shop", 10),
        entity(
            "Product",
            fields=[SIZES, field("price", "decimal"), field("_rank", "int", required=False, max=3)],
        ),
    ],
    [link("Shop", "Product", 1000)],
    [
        operation("read", "Product", 1, "In a size", where=[
            {"field": ["sizes", "name"]}, {"field": ["sizes", "stock"], "op": "range"}
        ]),
        operation("read", "Product", 1, "Dearest", limit=2, paged=True,
            where=[{"field": "price", "op": "range"}],
            sort=[{"field": "price", "descending": True}]),
        operation("read", "Product", 1, "Both ways", limit=2, paged=True,
            sort=[{"field": "_rank", "descending": True}, {"field": "label"}]),
        operation("read", "Product", 1, "Named", where=[{"field": "label", "op": "prefix"}],
            sort=[{"field": "label"}], limit=3),
        operation("read", "Shop", 1, "Newest", where=BY_ID, along=[
            {"relationship": "product", "sort": NEWEST, "limit": 2},
            {"relationship": "product", "count": True, "totals": [total("sum", "price")]},
        ]),
        operation("aggregate", "Product", 1, "Months",
            totals=[total("count"), total("avg", "price")],
            where=[{"field": "at", "op": "range"}], group_by=[{"field": "at", "unit": "month"}]),
    ],
    format=2,
)  # fmt: skip
BUILT = {
    "catalogue": lambda: CATALOGUE,
    "messages": messages_design,
    "invoicing": invoicing,
    "awkward": awkward_design,
    **{one.name: lambda one=one: one for one in CORNERS},
}
RANDOM = {
    "busy": lambda seed: busy_design(seed, target="couchdb"),
    "filtered": lambda seed: filtered_design(seed, target="couchdb"),
    "totalled": lambda seed: with_totals(busy_design(seed, 0, target="couchdb"), seed),
}


@pytest.mark.parametrize(
    "name", slow_but([one for one in EXAMPLES if one != "address-book"], "blog")
)
def test_an_example(node, name):
    tried = try_layout(node, advise(named_design(name), "couchdb"))
    assert tried["read"]
    assert tried["insert"] + tried["upsert"]


@pytest.mark.parametrize("name", slow_but(BUILT, "catalogue"))
def test_a_design_of_corner_cases(node, name):
    assert try_layout(node, advise(BUILT[name](), "couchdb"), rounds=3)["read"]


@pytest.mark.parametrize("seed", slow_but(range(1, 5), 2))
@pytest.mark.parametrize("kind", RANDOM)
def test_a_random_design(node, kind, seed):
    assert try_layout(node, advise(RANDOM[kind](seed)), seed).total()


@pytest.mark.slow
def test_every_allowed_layout_of_the_blog(node):
    for advice in allowed_advice(named_design("blog"), target="couchdb"):
        assert try_layout(node, advice, rounds=1)["read"]


def test_the_views_leave_the_application_nothing_to_sort_or_add_up():
    layout = advise(CATALOGUE, "couchdb").layout
    for read in CATALOGUE.operations[1:]:
        plan = plan_of(layout.documents, read)
        queries = [request for request in plan.requests if isinstance(request.sent, Query)]
        assert queries
        for query, records, *_ in queries:
            assert query.group_level is not None or (records.in_order and query.limit), read.name


def test_an_attribute_array_has_a_row_for_each_element(node):
    export = Export(advise(CATALOGUE, "couchdb"), 4)
    [path] = re.findall(
        "/db(/_design/.*)", export.target.operation_text(export.layout, "In a size")
    )
    with node.database(export) as database:
        database.store(documents := pouchdb.samples(export))
        rows = database.send("POST", path, {"reduce": False})["rows"]
    assert sorted((row["id"], *row["key"]) for row in rows) == sorted(
        {(one["_id"], s["name"], s["stock"]) for one in documents for s in one.get("sizes", ())}
    )


def test_no_key_holds_text_that_couchdb_would_take_for_another(node):
    """It ignores invisible characters and how accents are spelled, which PouchDB does not."""
    names = ["Zoé", "Zoe\u0301", "Zo\u200bé"]
    name = field("name", enum=names)
    sketch = design(
        [entity("User", 3, fields=[name], key=["name"]), entity("Note", fields=[name])],
        [link("User", "Note", 50, strategy="parent_ref", parents={"min": 1})],
        [
            operation("read", "Note", 1, "Named", where=[{"field": "name"}]),
            operation("read", "Note", 1, "Among", where=[{"field": "name", "op": "in"}]),
            operation("read", "User", 1, "Notes", where=[{"field": "id", "op": "in"}],
                along=[{"relationship": "note"}]),
            operation("aggregate", "Note", 1, "By name", totals=[total("count")],
                group_by=[{"field": "name"}]),
            operation("aggregate", "Note", 1, "By user", totals=[total("count")],
                group_by=[{"relationship": "note"}]),
            operation("delete", "User", 1, where=BY_ID),
        ],
        format=2,
    )  # fmt: skip
    advice = advise(sketch, "couchdb")
    assert try_layout(node, advice)["aggregate"]
    with node.database(export := Export(advice, 3)) as database:
        database.store(pouchdb.samples(export))
        for view in (one for one in pouchdb.design_documents(export) if "views" in one):
            rows = database.send("POST", f"/{view['_id']}/_view/rows", {"reduce": False})["rows"]
            assert rows
            assert all(re.fullmatch("[ -~]+", part) for row in rows for part in row["key"])


def test_the_readme_shows_the_request_of_each_step_that_is_priced():
    advice = advise(named_design("blog"), "couchdb")
    export = Export(advice)
    readme = export.files["README.md"].text()
    for one in advice.design.operations:
        steps = [step for step in advice.layout.steps[one.name] if step.purpose != "conflict"]
        texts = advice.target.requests(advice.layout, one)
        assert len(texts) == len(steps) > 0
        assert all(f"    {line}\n" in readme for text in texts for line in text.splitlines())
    named = {f"views/{name}.json" for name in re.findall(r"_design/(\w+)/", readme)}
    assert named
    assert named <= export.files.keys()
