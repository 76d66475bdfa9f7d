"""Every layout of a design gives the reference's answers on the Cosmos-protocol server."""

import subprocess
import sys
from itertools import islice

import pytest

from designer.advice import advise
from designer.exports import Export
from designer.layout.slots import Role
from designer.targets.cosmos.queries import module_text, operation_text
from tests.queries.corners import CORNERS
from tests.queries.cosmos import play
from tests.queries.layouts import allowed_advice, script_for
from tests.queries.workloads import awkward_design, busy_design, with_workload
from tests.support import sketch
from tests.support.cosmos import fresh_database
from tests.support.exports import named_design
from tests.support.marks import slow_but
from tests.support.programs import ROOT

WITH_WORKLOAD = ("blog", "shop", "cosmicworks", "blog-platform")


def play_all(cosmos, advices, seed=0):
    for advice in advices:
        with fresh_database(cosmos) as database:
            play(database, advice, script_for([advice], seed, records=4, rounds=2))


@pytest.mark.parametrize("name", WITH_WORKLOAD)
@pytest.mark.slow
def test_examples(cosmos, name):
    design = named_design(name)
    play_all(cosmos, [advise(design, "cosmos"), *allowed_advice(design, target="cosmos")])


@pytest.mark.parametrize("name", ["address-book", "every-type"])
def test_designs_that_are_given_a_workload(cosmos, name):
    design = with_workload(named_design(name), seed=1, operations=25)
    play_all(cosmos, [advise(design, "cosmos"), *islice(allowed_advice(design, 0, "cosmos"), 2)])


def test_awkward_names_break_nothing_and_execute_nothing(cosmos, capsys):
    play_all(cosmos, [advise(awkward_design(), "cosmos")])
    assert capsys.readouterr().out == ""


@pytest.mark.parametrize("design", CORNERS, ids=lambda design: design.name)
def test_pins_that_seldom_meet(cosmos, design):
    play_all(cosmos, [advise(design, "cosmos")])


def test_a_count_in_a_record_that_each_parent_repeats(cosmos):
    tags = sketch.shared("Post", "Tag", 9, 900, strategy="embed", counted=True)
    counts = [{"relationship": "tag", "count": True}]
    operations = [
        sketch.operation("read", "Post", 1, along=[{"relationship": "tag", "with": counts}]),
        sketch.operation("insert", "Post", 1, along=[{"relationship": "tag"}]),
        sketch.operation("link", "tag", 1),
    ]
    advice = advise(sketch.design(["Post", "Tag"], [tags], operations), "cosmos")
    assert advice.layout.home("Tag").node.with_role(Role.COUNT)
    play_all(cosmos, [advice])


@pytest.mark.parametrize("seed", slow_but(range(12), *range(4)))
def test_random_designs(cosmos, seed):
    """As pinned, which the rules may not allow, and under some layouts that they do."""
    design = busy_design(seed, target="cosmos")
    play_all(cosmos, [advise(design), *islice(allowed_advice(design, seed, "cosmos"), 3)], seed)


def test_modules_pass_ruff(tmp_path):
    designs = [*map(named_design, WITH_WORKLOAD), awkward_design(), *CORNERS]
    designs += map(busy_design, range(12))
    for number, design in enumerate(designs):
        text = Export(advise(design, "cosmos")).files["queries/queries.py"].text()
        (tmp_path / f"queries_{number}.py").write_text(text, encoding="utf-8")
    for command in (["check"], ["format", "--diff"]):
        settings = ["--no-cache", "--config", ROOT / "pyproject.toml"]
        done = subprocess.run(
            [sys.executable, "-m", "ruff", *command, *settings, tmp_path],
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stdout + done.stderr


def test_an_operation_is_shown_as_it_is_exported():
    layout = advise(named_design("blog-platform"), "cosmos").layout
    text = operation_text(layout, "Rename a user")
    assert "def _refresh_user_in_posts(" in text
    assert all(function in module_text(layout) for function in text.split("\n\n\n"))
