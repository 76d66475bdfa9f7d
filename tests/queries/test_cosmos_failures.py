"""Refusals, busy answers and damaged data on the Cosmos-protocol server."""

from contextlib import suppress
from functools import partial
from itertools import count

import pytest
from azure.cosmos.exceptions import (
    CosmosBatchOperationError,
    CosmosHttpResponseError,
    CosmosResourceExistsError,
)

from designer.advice import advise
from designer.exports import Export
from tests.queries.cosmos import everything, record
from tests.queries.cosmos_projects import NEW, PINS, T1, T2, T3, A, B, C, projects
from tests.queries.cosmos_trials import bench, in_order
from tests.support.exports import named_design
from tests.support.sketch import BY_ID, design, entity, field, link, operation, shared


@pytest.fixture
def opened(cosmos_url, cosmos):
    return lambda *arguments, **named: projects(cosmos_url, cosmos, *arguments, **named)


@pytest.mark.parametrize("pin", PINS)
def test_a_refused_write_changes_nothing(opened, pin):
    with opened(pin, most=2) as (made, trials):
        queries, db = trials.queries, trials.db
        trials.reset(made.start)
        before = everything(db, made.layout)
        with pytest.raises(ValueError, match="2"):
            queries.link_task(db, A, T3)
        for parent, child in ((NEW, T1), (C, NEW)):
            with pytest.raises(LookupError, match=str(NEW)):
                queries.link_task(db, parent, child)
        with pytest.raises(LookupError, match="No Project"):
            queries.insert_task(db, record(projectId=NEW))
        with pytest.raises(CosmosResourceExistsError):
            queries.insert_task(db, record(id=T3, projectId=B))
        assert queries.update_task(db, NEW, "x") is queries.update_project(db, NEW, "x") is False
        assert queries.delete_task(db, NEW) is queries.purge(db, "none") is False
        assert everything(db, made.layout) == before
        assert queries.update_task(db, T1, "old") is queries.delete_task(db, T1) is True


@pytest.mark.parametrize("pin", ["subset", "copies", "link", "embed"])
def test_two_moves_do_not_share_the_last_place(opened, pin):
    with opened(pin, most=2) as (made, trials):
        acts = [lambda db, one=one: trials.queries.link_task(db, B, one) for one in (T1, T2)]
        for at in (3, 4, 5):
            trials.reset(made.start)
            answers = trials.interleave(acts, [0] * at + [1] * 999)
            assert sorted(isinstance(one, ValueError) for one in answers) == [False, True]
            assert trials.queries.read_project(trials.db, B)["taskCount"] == 2
            assert trials.queries.read_project(trials.db, A)["taskCount"] == 1


def answer_busy(trials, status, pause, is_busy):
    numbers = count()

    def ask(request):
        request.headers.pop("x-test-busy", None)
        if is_busy(next(numbers)):
            request.headers["x-test-busy"] = f"{status} {pause}"

    trials.callers[0].before = ask
    return trials.callers[0].db


@pytest.mark.parametrize(("pin", "name"), [("subset", "move to B"), ("by parent", "purge")])
@pytest.mark.parametrize("status", [429, 449])
def test_a_busy_answer_to_any_request_is_waited_out(opened, pin, name, status):
    with opened(pin) as (made, trials):
        trials.reset(made.start)
        # The SDK would otherwise try a 429 again by itself.
        trials.callers[
            0
        ].db.client_connection.connection_policy.RetryOptions._max_retry_attempt_count = 0
        db = answer_busy(trials, status, 250, lambda number: number % 2 == 0)
        assert trials.action(made.call(name))(db) is True
        assert trials.holds(in_order(made.start, made.call(name))[0])
        assert sum(pause >= 0.25 for pause in trials.pauses) >= 5


@pytest.mark.parametrize(("pause", "tries"), [(0, 30), (61_000, 1)])
def test_the_waiting_has_a_bound(opened, pause, tries):
    with opened("embed") as (made, trials):
        trials.reset(made.start)
        db = answer_busy(trials, 449, pause, lambda number: True)
        with pytest.raises((CosmosHttpResponseError, CosmosBatchOperationError)) as raised:
            trials.queries.update_project(db, A, "x")
        assert (raised.value.status_code, len(trials.pauses)) == (449, tries - 1)


@pytest.mark.parametrize("pin", ["subset", "child_refs", "bucket"])
def test_an_insert_without_ids_is_stored_once_when_it_is_retried(opened, pin):
    with opened(pin) as (made, trials):
        trials.reset(made.start)
        project = record(tasks=[record(minutes=number) for number in range(3)])
        assert trials.cut(lambda db: trials.queries.insert_project(db, project), 3)
        assert "unfinished" in trials.repair()["left"][0]
        assert trials.queries.insert_project(trials.db, project) == project["id"]
        assert trials.queries.read_project(trials.db, project["id"])["taskCount"] == 3
        assert trials.repair() == {"mended": 0, "left": []}
        assert trials.queries.purge(trials.db, "x")
        assert trials.queries.read_project(trials.db, project["id"])["taskCount"] == 0


def test_an_insert_that_succeeds_leaves_the_callers_dict_alone(opened):
    with opened("subset") as (_, trials):
        project = record()
        assert len({trials.queries.insert_project(trials.db, project) for _ in range(2)}) == 2
        assert project == record()


@pytest.mark.parametrize("pin", [pin for pin in PINS if pin not in ("embed", "child_refs")])
def test_repair_finishes_a_cascade_that_other_code_left_out(opened, pin):
    with opened(pin) as (made, trials):
        trials.reset(made.start)
        container = made.layout.home("Project").collection.name
        trials.db.get_container_client(container).delete_item(str(A), str(A))
        assert trials.repair()["mended"] > 0
        assert trials.holds(in_order(made.start, made.call("delete A"))[0])


def test_repair_deletes_no_orphan_that_the_design_would_keep(opened):
    with opened("subset", "restrict") as (made, trials):
        trials.reset(made.start)
        trials.db.get_container_client("projects").delete_item(str(A), str(A))
        before = everything(trials.db, made.layout)
        [left] = trials.repair()["left"]
        assert f"The Project '{A}' is named, but does not exist" in left
        assert everything(trials.db, made.layout) == before


@pytest.mark.parametrize("pin", ["copies", "subset", "two_way"])
@pytest.mark.parametrize("mend", ["repair", "follow_changes"])
def test_what_other_code_leaves_stale_is_refreshed(opened, pin, mend):
    with opened(pin) as (made, trials):
        trials.reset(made.start)
        end, _ = in_order(made.start, made.call("rename A"), made.call("edit"))
        for name, record_id in (("projects", str(A)), ("tasks", str(T2))):
            change = [{"op": "set", "path": "/label", "value": "x"}]
            trials.db.get_container_client(name).patch_item(record_id, record_id, change)
        assert not trials.holds(end)
        if mend == "repair":
            trials.repair()
        else:
            tokens = {n: trials.queries.follow_changes(trials.db, n) for n in ("projects", "tasks")}
            assert all(trials.queries.follow_changes(trials.db, *one) for one in tokens.items())
        assert trials.holds(end)

        # Its own writes, and old items delivered late, lead to no more.
        stored = everything(trials.db, made.layout)
        for name, items in stored.items():
            for item in items:
                trials.queries.handle_change(trials.db, name, item | {"label": "old"})
        assert trials.repair()["mended"] == 0
        assert everything(trials.db, made.layout) == stored


@pytest.mark.parametrize("strategy", ["child_refs", "two_way", "link"])
def test_defaults_and_a_record_that_is_named_twice(cosmos_url, cosmos, strategy):
    box = field("box", "object", required=False, fields=[field("side", "int", default=2)])
    order = entity("Order", fields=[field("status", default="new"), box])
    lines = shared("Order", "Item", 9, 900, strategy=strategy)
    lines["fields"] = [field("quantity", "int", default=1)]
    along = [{"relationship": "item"}]
    operations = [
        operation("insert", "Item", 1),
        operation("insert", "Order", 1, along=along),
        operation("read", "Order", 1, where=BY_ID, along=along),
    ]
    layout = advise(design([order, "Item"], [lines], operations), "cosmos").layout
    with bench(cosmos_url, cosmos, layout) as trials:
        queries, db = trials.queries, trials.db
        item = queries.insert_item(db, record())
        before = everything(db, layout)
        with pytest.raises(ValueError, match="names the same record twice"):
            queries.insert_order(db, record(items=[{"id": item}, {"id": item, "quantity": 2}]))
        assert everything(db, layout) == before
        found = queries.read_order(
            db, queries.insert_order(db, record(box={}, items=[{"id": item}]))
        )
        assert (found["status"], found["box"]) == ("new", {"side": 2})
        assert found["items"][0]["quantity"] == 1


def test_the_readme_names_the_writes_that_span_partitions():
    readme = Export(advise(named_design("blog-platform"), "cosmos")).files["README.md"].text()
    section = readme.partition("## Writes that can be seen half done")[2].partition("\n## ")[0]
    assert "| `rename_a_user` |" in section
    assert "queries.repair(db)" in section
    # A comment goes in one batch with its post's count.
    assert "c3_add_a_comment" not in section


def test_a_child_that_is_moved_out_of_a_cascade_keeps_its_own_children(cosmos_url, cosmos):
    owned = {"strategy": "parent_ref", "on_delete": "cascade"}
    tree = [link("Project", "Task", **owned), link("Task", "Note", **owned)]
    operations = [
        operation("insert", "Project", 1),
        operation("insert", "Task", 1, along=[{"relationship": "note"}]),
        operation("delete", "Project", 1),
        operation("link", "task", 1),
        operation("read", "Note", 1),
    ]
    layout = advise(design(["Project", "Task", "Note"], tree, operations), "cosmos").layout
    with bench(cosmos_url, cosmos, layout) as trials:
        queries, db, outcomes = trials.queries, trials.db, set()
        for at in range(2, 7):
            old, new = (queries.insert_project(db, record()) for _ in range(2))
            task = queries.insert_task(db, record(projectId=old, notes=[record(str(at))]))

            def move(db, new=new, task=task):
                with suppress(LookupError):
                    return queries.link_task(db, new, task)

            acts = [partial(queries.delete_project, project_id=old), move]
            _, is_moved = trials.interleave(acts, [0] * at + [1] * 999)
            assert any(note["label"] == str(at) for note in queries.read_note(db)) == bool(is_moved)
            outcomes.add(is_moved)
        assert outcomes == {True, None}
