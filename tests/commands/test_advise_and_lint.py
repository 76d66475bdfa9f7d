import json
import os
import subprocess
import sys

import pytest

from designer.cli import main
from designer.design.file import load_design, write_design
from designer.examples import example_path
from tests.support.programs import ROOT
from tests.support.sketch import design, link


@pytest.fixture
def blog(tmp_path):
    path = tmp_path / "blog.design.json"
    path.write_bytes(example_path("blog").read_bytes())
    return path


def test_advise_prints_the_contracts_json(blog, capsys):
    assert main(["advise", str(blog), "--json", "--target", "cosmos"]) == 0
    printed = json.loads(capsys.readouterr().out)
    posts = next(one for one in printed["relationships"] if one["name"] == "posts")
    assert (posts["strategy"], posts["copies"]) == ("parent_ref", ["User.name"])
    assert all(one.get("ruled_out") or one["cost"] > 1 for one in posts["alternatives"])
    assert all(one["partition_key"][0].startswith("/") for one in printed["collections"])


@pytest.mark.parametrize(("flags", "has_flips"), [([], True), (["--no-flips"], False)])
def test_advise_finds_the_flips_of_a_small_design(capsys, flags, has_flips):
    assert main(["advise", str(example_path("shop")), "--json", *flags]) == 0
    relationships = json.loads(capsys.readouterr().out)["relationships"]
    assert any(one["flips"] for one in relationships) == has_flips


def test_advise_is_the_same_in_every_process_and_imports_no_django(blog):
    script = "import sys; from designer.cli import main; main(); assert 'django' not in sys.modules"
    printed = {
        subprocess.check_output(
            [sys.executable, "-c", script, "advise", blog, "--target", "cosmos"],
            cwd=ROOT,
            env=os.environ | {"PYTHONHASHSEED": seed},
        )
        for seed in "123"
    }
    assert len(printed) == 1
    assert "Show a post" in printed.pop().decode()


def test_lock_writes_decisions_for_one_target_and_nothing_else(blog, capsys):
    before = load_design(blog)
    assert main(["advise", str(blog), "--lock", "--json", "--target", "cosmos"]) == 0
    assert json.loads(capsys.readouterr().out)["target"] == "cosmos"
    assert main(["advise", str(blog), "--lock"]) == 0
    after = load_design(blog)
    assert set(after.decisions) == {"cosmos", "mongodb"}
    assert after.replace(decisions={}) == before


def test_lint_fails_only_on_an_error(blog, capsys):
    assert main(["lint", str(blog), "--target", "cosmos"]) == 0
    assert "warning" in capsys.readouterr().out
    blog.write_text(write_design(design(["A", "B"], [link("A", "B", 1, strategy="embed")])))
    assert main(["lint", str(blog), "--json"]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert (finding["place"], finding["code"]) == ("relationship “b”", "unbounded-array")


@pytest.mark.parametrize("command", [["advise", "--lock"], ["lint", "--json"]])
@pytest.mark.parametrize("content", [None, '{"format": 1, "nme": "x"}'])
def test_bad_input_gets_status_2_and_changes_nothing(command, content, tmp_path, capsys):
    path = tmp_path / "bad.json"
    if content:
        path.write_text(content)
    assert main([*command, str(path)]) == 2
    printed = capsys.readouterr()
    assert (printed.out, printed.err.count("\n")) == ("", 1)
    assert "bad.json" in printed.err
    assert [one.read_text() for one in tmp_path.iterdir()] == ([content] if content else [])
