"""The functions under an ancestor's id, a synthetic key and a global secondary index."""

from random import Random

import pytest

from designer.advice import advise
from designer.layout.ancestors import ancestor_keys
from designer.layout.keys import synthetic_value
from designer.layout.slots import Role
from tests.queries.cosmos import everything, play, record, started, watched
from tests.queries.layouts import script_for
from tests.queries.workloads import busy_design
from tests.support.cosmos import connect
from tests.support.sketch import BY_ID, NEWEST, link, operation
from tests.support.tenancy import ONE, daily, events, of, on_cosmos, sales, tasks


def played(database, design, seed=0):
    advice = advise(design)
    play(database, advice, script_for([advice], seed, records=4, rounds=2))
    return advice.layout


def generations(middle, top, needed):
    """Notes carry the id of the tenant three generations up, however those are stored."""
    parents = ONE if needed else {}
    links = [
        link("Tenant", "Team", 2, 9, strategy=top, on_delete="cascade", **parents),
        link("Team", "Project", 2, 9, strategy=middle, on_delete="cascade", **parents),
        link("Project", "Note", 2, **parents),
    ]
    way, notes = of("note", "project", "team"), [{"relationship": "note"}]
    narrowed = [{"relationship": "note", "where": [{"field": "label"}, *of("project", "team")]}]
    operations = [
        operation("read", "Note", 1, "of tenant", where=way, sort=NEWEST, limit=3),
        operation("read", "Note", 1, "of named projects", where=narrowed),
        operation("read", "Note", 1, "one", where=BY_ID + way),
        operation("read", "Note", 1, "one in project", where=BY_ID + of("note")),
        operation("read", "Project", 1, where=BY_ID, along=notes),
        operation("insert", "Note", 1),
        operation("insert", "Team", 1, along=[{"relationship": "project", "with": notes}]),
        operation("update", "Note", 1, where=way, fields=["label"]),
        operation("link", "note", 1),
        operation("delete", "Project", 1),
    ]
    entities = ["Tenant", "Team", "Project", "Note"]
    return on_cosmos(entities, links, operations, Note={"partition_key": "/tenantId"})


STORED = ["parent_ref", "embed", "child_refs", "link", "two_way"]
QUICK = [("parent_ref", "parent_ref", True), ("embed", "link", False)]


@pytest.mark.parametrize(
    ("middle", "top", "needed"),
    [
        *QUICK,
        *(
            pytest.param(middle, top, bool(at % 2), marks=pytest.mark.slow)
            for at, (middle, top) in enumerate(
                zip(STORED * 2, STORED[1:] + STORED * 2, strict=False)
            )
        ),
    ],
)
def test_an_ancestors_id_is_right_however_those_between_are_stored(
    cosmos_database, middle, top, needed
):
    layout = played(cosmos_database, generations(middle, top, needed))
    assert layout.home("Note").collection.key == (("tenantId",),)


def test_a_task_that_moves_to_another_tenant_changes_partition(cosmos_url, cosmos_database):
    adding = [operation("insert", name, 1) for name in ("Tenant", "Project")]
    layout, q = started(cosmos_database, tasks(*adding, operation("link", "task", 1, "move")))
    db = cosmos_database
    first, second = (q.insert_tenant(db, record()) for _ in range(2))
    old, new = (q.insert_project(db, record(tenantId=one)) for one in (first, second))
    task = q.insert_task(db, record(projectId=old))
    assert q.move(db, new, task)
    assert [one["tenantId"] for one in everything(db, layout)["tasks"]] == [second]
    with watched(cosmos_url, db) as (seen, requests):
        answers = [q.due(seen, first), q.due(seen, second), q.in_project(seen, new)]
    assert [[one["id"] for one in answer] for answer in answers] == [[], [task], [task]]
    assert requests == ["query", "query", "get", "query"]


SYNTHETIC = {
    "a parent, by id": events(
        operation("read", "Event", 1, "one", where=BY_ID + of("event")),
        operation("read", "Tenant", 1, along=[{"relationship": "event", "count": True}]),
        operation("update", "Event", 1, fields=["label"]),
    ),
    "a day, by vin": daily((1, ["day"]), (500, ["day", "vin"])),
    "an ancestor, by a parent that changes": tasks(
        operation("link", "task", 1),
        Task={"synthetic_key": {"of": "/tenantId", "by": "/projectId", "suffixes": 3}},
    ),
    "values that change or are cleared": events(
        operation("update", "Event", 1),
        operation("link", "event", 1),
        operation("unlink", "event", 1),
        Event={"synthetic_key": {"of": "/tenantId", "by": "/label", "suffixes": 3}},
    ),
}


@pytest.mark.parametrize("case", SYNTHETIC)
def test_a_synthetic_key_gives_the_references_answers(cosmos_database, case):
    layout = played(cosmos_database, SYNTHETIC[case])
    assert layout.collections[-1].key[0] == ("partitionKey",)


def test_a_read_that_gives_both_parts_of_a_synthetic_key_asks_one_partition(
    cosmos_url, cosmos_database
):
    layout, q = started(cosmos_database, SYNTHETIC["a day, by vin"])
    q.insert_log(cosmos_database, record(day="2030-01-01", vin="é1", city=""))
    [stored] = everything(cosmos_database, layout)["logs"]
    suffixes = layout.home("Log").node.with_role(Role.SYNTHETIC_KEY).most
    assert stored["partitionKey"] == synthetic_value("2030-01-01", "é1", suffixes)
    with watched(cosmos_url, cosmos_database) as (seen, requests):
        assert len(q.day_vin(seen, "2030-01-01", "é1")) == 1
    assert requests == ["query"]


WITH_WRITES = sales(
    operation("read", "Product", 20, where=BY_ID, along=[{"relationship": "sold", "limit": 2}]),
    operation("update", "Sale", 0.001, where=of("sold"), fields=["label"]),
    operation("delete", "Product", 0.0001, along=[{"relationship": "sold"}]),
    Sale={"secondary_indexes": ["/productId"]},
)


def test_reads_use_a_secondary_index_and_writes_never_do(cosmos_url, cosmos_database):
    layout, asked = advise(WITH_WRITES).layout, []

    def note(sent):
        if "/salesByProductId/docs" in sent.http_request.url:
            asked.append(sent.http_request.headers.get("x-ms-documentdb-partitionkey"))

    with connect(cosmos_url, raw_request_hook=note) as client:
        played(client.get_database_client(cosmos_database.id), WITH_WRITES)
    assert asked
    for one in WITH_WRITES.operations:
        text = layout.target.operation_text(layout, one.name)
        assert ("salesByProductId" in text) == (one.name in ("of product", "read Product"))


def with_random_keys(design, seed):
    """Each entity is given a key of one of the new kinds, and indexes, whether they suit or not."""
    layout, random, overrides = advise(design).layout, Random(seed), {}
    for name in layout.graph.entities:
        slots = layout.home(name).node.slots
        paths = [f"/{s.name}" for s in slots if s.role in (Role.FIELD, Role.REFERENCE)] or ["/id"]
        carried = [
            f"/{key.path[0]}" for key in ancestor_keys(layout.documents.catalog, name).values()
        ]
        synthetic = {"of": random.choice(paths + carried), "by": random.choice([*paths, "/id"])}
        keys = [{"synthetic_key": synthetic | {"suffixes": 3}}, {}]
        keys += [{"partition_key": path} for path in carried]
        indexes = random.sample(paths, min(5, len(paths)))
        overrides[name] = random.choice(keys) | {"secondary_indexes": indexes}
    return design.replace(overrides={"cosmos": overrides})


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(n, marks=pytest.mark.slow) for n in range(1, 9))]
)
def test_random_designs_under_random_keys(cosmos_database, seed):
    played(cosmos_database, with_random_keys(busy_design(seed, 14, target="cosmos"), seed), seed)
