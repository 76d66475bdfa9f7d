"""Filters, searches, totals, pages and upserts under each kind of key that Cosmos DB can have."""

from collections import Counter
from random import Random

import pytest

from designer.advice import advise
from designer.exports import Export
from designer.samples import design_data
from tests.queries.cosmos import everything, load, play, record, started, watched
from tests.queries.filter_workloads import filtered_design
from tests.queries.layouts import script_for
from tests.queries.searches import NEAR, SIMILAR, TEXT, WithSearchFunctions
from tests.queries.test_cosmos_keys import with_random_keys
from tests.queries.test_cosmos_prices import priced as priced_requests
from tests.queries.totals import total, with_totals
from tests.support.sketch import BY_ID, NEWEST, entity, field, link, operation
from tests.support.tenancy import ONE, of, on_cosmos

NOTE = [
    field("state", enum=["open", "shut"]),
    field("code", "int", min=1, max=9),
    field("views", "int", min=0, max=10**6),
    field("rank", "int", required=False),
    field("price", "decimal", required=False),
    field("place", "geoPoint", required=False),
    field("embedding", "vector", dimensions=4, required=False),
]
INDEXES = {"secondary_indexes": ["/state", "/code", "/projectId", "/tenantId"]}


def suffixed(base, by):
    return {"synthetic_key": {"of": base, "by": by, "suffixes": 3}}


KEYS = {
    "an ancestor": {"partition_key": "/tenantId"},
    "an ancestor, and indexes": {"partition_key": "/tenantId"} | INDEXES,
    "an ancestor, by id": suffixed("/tenantId", "/id"),
    "an ancestor, by a parent": suffixed("/tenantId", "/projectId") | INDEXES,
    "a field, by a field": suffixed("/state", "/code"),
    "a parent, by what is set": suffixed("/projectId", "/label"),
    "its id, and indexes": {"partition_key": "/id"} | INDEXES,
}


def notes(operations, key):
    tenant = entity("Tenant", 4, fields=[field("slug", enum=list("abcd"))], key=["slug"])
    project = entity("Project", 8, fields=[field("number", "int", min=1, max=50)], key=["number"])
    note = entity("Note", 16, fields=NOTE, unique=[["note", "code"]])
    links = [link("Tenant", "Project", 2, strategy="parent_ref", **ONE)]
    links += [link("Project", "Note", 2, strategy="parent_ref", **ONE)]
    by_id = {"partition_key": "/id"}
    return on_cosmos([tenant, project, note], links, operations, Note=key, Project=by_id)


def conditions():
    """Each way to give a key, or to come close. Fixed ids are those of the sample data."""
    data = design_data(notes([], {}), 4, 0, "cosmos")
    tenant, project = (data.record(name, 0).identity for name in ("Tenant", "Project"))

    def up(*where):
        return {"relationship": "note", "where": list(where)}

    def top(**keys):
        return up({"relationship": "project", "where": [{"field": "id", **keys}]})

    state, code = {"field": "state", "value": "open"}, {"field": "code"}
    [of_tenant], [of_project] = of("note", "project"), of("note")
    return [
        [of_tenant],
        [of_project],
        [of_tenant, of_project],
        [top(value=tenant)],
        [top(op="in", value=[tenant, "b"])],
        [top(op="ne")],
        [top(op="prefix")],
        [up({"field": "id", "value": project})],
        [up({"field": "id", "op": "ne"})],
        [up({"any": [*of("project"), {"field": "label"}]})],
        [up(*of("project"), {"field": "label", "op": "ne"})],
        [{"any": [of_tenant, state]}],
        [{"any": [of_project, code]}],
        [of_tenant, {"any": [of_project, {"field": "rank", "value": None}]}],
        [state],
        [state, {"field": "code", "value": 2}],
        [state, {"field": "price", "op": "ne"}],
        [state, {"field": "price", "op": "exists"}],
        [code, {"field": "rank", "op": "ne"}],
        [code, {"field": "rank", "op": "exists", "value": False}],
        [code, {"any": [{"field": "label", "op": "prefix"}, {"field": "id"}]}],
    ]


def uses(where):
    """Each thing that an operation can do with the notes that it finds."""
    few, sums = {"fields": ["label"], "limit": 2}, [total("sum", "views"), total("max", "rank")]
    siblings = {"relationship": "note", "totals": sums, "count": True}
    around = [{"relationship": "note", "with": [siblings]}]
    return [
        ("read", where, few | {"sort": [{"field": "rank"}]}),
        ("read", where, few | {"sort": NEWEST, "paged": True}),
        ("read", where, {"fields": ["embedding", "price"]}),
        ("read", where, {"fields": ["label"], "with": around}),
        ("read", [*where, TEXT], few | {"sort": NEWEST, "with": around}),
        *(("read", [*where, search], few) for search in (TEXT, NEAR, SIMILAR)),
        ("aggregate", where, {"totals": sums[:1]}),
        ("aggregate", where, {"totals": [total("count")]}),
        ("aggregate", where, {"totals": sums, "group_by": [{"field": "at", "unit": "year"}]}),
        ("aggregate", where, {"totals": [total("avg", "price")], "group_by": of("note")}),
        ("update", where, {"fields": ["label"], "increments": ["views"]}),
    ]


def upsert(*naming):
    where, fields = [*naming, *of("note"), {"field": "code"}], ["label", "at", "text", "state"]
    return operation("upsert", "Note", 1, "Save", where=where, fields=fields, increments=["views"])


def workload(seed, size):
    chosen = Random(seed).sample([use for where in conditions() for use in uses(where)], size)
    return [upsert(*BY_ID)] + [
        operation(kind, "Note", 1, f"Use {number}", where=where, **keys)
        for number, (kind, where, keys) in enumerate(chosen)
    ]


def check(database, design, seed):
    """Also that the functions read the indexes that are priced, and that every file is written."""
    advice = advise(design)
    layout, script = advice.layout, script_for([advice], seed, records=4, rounds=1)
    play(WithSearchFunctions(database, layout), advice, script)
    for name, steps in layout.steps.items():
        text = layout.target.operation_text(layout, name)
        indexes = (index.container.name for index in layout.secondary_indexes)
        priced = {step.secondary for step in steps if step.secondary and not step.writes}
        assert {index for index in indexes if f'"{index}"' in text} == priced, name
    assert Export(advice).files["README.md"].text()
    return layout


@pytest.mark.parametrize(
    ("key", "size"),
    [
        ("an ancestor, by a parent", 12),
        ("its id, and indexes", 12),
        *(pytest.param(key, 50, marks=pytest.mark.slow) for key in KEYS),
    ],
)
def test_a_sample_of_operations_under_each_key(cosmos_database, key, size):
    check(cosmos_database, notes(workload(f"{key} {size}", size), KEYS[key]), 0)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(4))
def test_random_filters_and_totals_under_random_keys(cosmos_database, seed):
    design = with_totals(filtered_design(seed, 8, "cosmos"), seed)
    check(cosmos_database, with_random_keys(design, seed), seed)


def test_an_index_holds_what_its_totals_and_pages_need_and_no_more(cosmos_database):
    viewed = [{"relationship": "note", "totals": [total("max", "views")], "count": True}]
    by_state = {"group_by": [{"field": "state"}], "totals": [total("avg", "price")]}
    page = {"sort": NEWEST, "limit": 1, "paged": True, "fields": ["label"]}
    operations = [
        operation("read", "Project", 1, where=BY_ID, along=viewed),
        operation("aggregate", "Note", 1, where=of("note"), **by_state),
        operation("read", "Note", 1, where=of("note"), **page),
    ]
    key = {"partition_key": "/id", "secondary_indexes": ["/projectId"]}
    [index] = check(cosmos_database, notes(operations, key), 0).secondary_indexes
    assert len(index.operations) == 3
    assert " ".join(index.container.projection) == "at id label price projectId state views"
    assert [[key.path for key in one.keys] for one in index.container.indexes] == [
        [("at",), ("_id",)]
    ]


def test_pages_from_an_index_skip_and_repeat_none_that_tie(cosmos_database):
    page = {"where": [{"field": "label"}], "sort": NEWEST, "limit": 2, "paged": True}
    operations = [operation("insert", "Post", 1), operation("read", "Post", 1, **page)]
    key = {"partition_key": "/id", "secondary_indexes": ["/label"]}
    layout, q = started(cosmos_database, on_cosmos(["Post"], [], operations, Post=key))
    assert layout.secondary_indexes[0].operations == ("read Post",)
    ids = [q.insert_post(cosmos_database, record()) for _ in range(5)]
    pages = [q.read_post(cosmos_database, "x")]
    while pages[-1]["next"] and len(pages) < 5:
        pages.append(q.read_post(cosmos_database, "x", pages[-1]["next"]))
    assert [one["id"] for page in pages for one in page["items"]] == sorted(ids, reverse=True)


@pytest.mark.parametrize(
    "key",
    [
        {"partition_key": "/views"},
        {"partition_key": ["/state", "/views"]},
        suffixed("/state", "/views"),
    ],
)
def test_raising_a_part_of_the_key_is_refused(key):
    advice = advise(notes([operation("update", "Note", 1, increments=["views"])], key))
    assert "refused-operation" in [finding.code for finding in advice.findings]
    with pytest.raises(NotImplementedError, match="raises “views”, which decides the partition"):
        load(advice.layout).update_note(None, "an id", 1)


def with_a_project(database, key):
    adding = [operation("insert", name, 1) for name in ("Tenant", "Project")]
    layout, q = started(database, notes([*adding, upsert()], KEYS[key]))
    q.insert_tenant(database, record(slug="a"))
    q.insert_project(database, record(number=1, tenantId="a"))
    return layout, lambda db: q.save(db, 1, 1, *record().values(), "open", 1)


@pytest.mark.parametrize("key", ["an ancestor", "an ancestor, by id", "a field, by a field"])
def test_two_upserts_that_both_find_nothing_create_one_record(cosmos_url, cosmos_database, key):
    layout, save = with_a_project(cosmos_database, key)
    created = []

    def rival(number):
        if number == 2:
            created.append(save(cosmos_database))

    with watched(cosmos_url, cosmos_database, rival) as (seen, _):
        created.append(save(seen))
    assert created == [True, False]
    assert [one["views"] for one in everything(cosmos_database, layout)["notes"]] == [2]


def test_an_upsert_makes_the_requests_that_it_is_priced_at(cosmos_url, cosmos_database):
    """Of ten calls, one creates."""
    layout, save = with_a_project(cosmos_database, "an ancestor")
    with watched(cosmos_url, cosmos_database) as (seen, requests):
        for _ in range(10):
            save(seen)
    priced = Counter()
    for (kind, _), number in priced_requests(layout, "Save").items():
        priced[kind] += 10 * number
    assert Counter("write" if one in ("post", "patch") else one for one in requests) == (
        pytest.approx(priced)
    )
    lookups = [s for s in layout.steps["Save"] if s.action == "find"]
    always, creating = (layout.target.price(step, layout.documents) for step in lookups)
    assert creating == pytest.approx(always / 10)
