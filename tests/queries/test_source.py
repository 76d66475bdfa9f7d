"""The generated text itself, which needs no database."""

import subprocess
import sys
from itertools import pairwise

from hypothesis import given, settings
from hypothesis import strategies as st

from designer.advice import advise
from designer.design.file import design_from_data
from designer.design.graph import Graph
from designer.programs.javascript import camel_case
from designer.queries.signatures import signatures
from designer.targets.mongodb.queries import load, module, operation_text
from tests.queries.corners import CORNERS, relationship
from tests.queries.layouts import allowed_advice
from tests.queries.workloads import awkward_design, busy_design
from tests.support.exports import exported, named_design
from tests.support.programs import ROOT


def ruff(folder, *command):
    options = ["--no-cache", "--config", str(ROOT / "pyproject.toml"), str(folder)]
    done = subprocess.run(
        [sys.executable, "-m", "ruff", *command, *options], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout + done.stderr


def test_the_python_passes_ruff(tmp_path):
    examples = [named_design(name) for name in ("blog", "blog-platform", "cosmicworks", "shop")]
    advices = [advice for design in examples for advice in allowed_advice(design)]
    advices += [advise(design, "mongodb") for design in (*examples, *CORNERS, awkward_design())]
    for number, advice in enumerate(advices):
        (tmp_path / f"queries{number}.py").write_text(module(advice.layout, "python"), "utf-8")
    ruff(tmp_path, "check")
    ruff(tmp_path, "format", "--diff")


@settings(max_examples=30)
@given(st.integers(0, 2**32))
def test_any_design_gives_a_function_for_each_operation(seed):
    layout = advise(busy_design(seed), "mongodb").layout
    functions = load(layout)
    assert len({function.__name__ for function in functions.values()}) == len(layout.steps)
    script = module(layout, "javascript")
    assert all(f"function {camel_case(one.__name__)}(" in script for one in functions.values())


def test_only_the_helpers_in_use_are_included():
    design = named_design("shop")
    layout = advise(design.replace(operations=design.operations[:1]), "mongodb").layout
    text = module(layout, "python")
    assert [line.partition("(")[0] for line in text.splitlines() if line.startswith("def ")] == [
        "def show_a_product",
        "def _require",
        "def _equal",
    ]
    assert "datetime" not in text


def test_an_operation_s_text_stands_in_the_exported_file():
    export = exported("blog")
    for language, path in (
        ("python", "queries.py"),
        ("javascript", "queries.js"),
        ("typescript", "queries.ts"),
    ):
        text = operation_text(export.layout, "Rename a user", language)
        assert "comments.$[comment].authorName" in text
        assert text in export.files[f"queries/{path}"].text()


def test_signatures_are_named_after_the_design():
    known = signatures(Graph(named_design("blog")))
    older = known["Older comments"]
    assert older.name == "older_comments"
    assert older.parameters == ("post_id", "created_at_from", "created_at_before")
    assert [known[name].single for name in ("Show a post", "Front page")] == [True, False]
    assert [one.key for one in known["Add a comment"].record.linked] == ["postId", "authorId"]


def test_a_cascade_can_be_deeper_than_the_call_stack():
    names = [f"Level{number}" for number in range(300)]
    links = [
        relationship(child, parent, child, "parent_ref", on_delete="cascade")
        for parent, child in pairwise(names)
    ]
    chain = design_from_data(
        {"format": 1, "name": "Chain", "entities": [{"name": name} for name in names]}
        | {"relationships": links}
        | {"operations": [{"name": "Clear", "kind": "delete", "entity": names[0]}]}
    )
    text = operation_text(advise(chain, "mongodb").layout, "Clear", "python")
    assert text.count(".delete_many(") == len(names) - 1
