"""Designs within the limits whose shape multiplies the work still get their advice and files."""

import json

import pytest

from designer.advice import advise, problem
from designer.design.file import design_from_data
from designer.design.patterns import unrolled_length
from tests.limits.capped import nestwise
from tests.support import extremes

SHAPES = {"hub": 150, "star": 150, "chain": 600, "cascades": 12, "wide": 2_000, "ring": 200}


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.slow
def test_an_awkward_shape_is_advised_within_the_caps(tmp_path, shape):
    design = getattr(extremes, shape)(SHAPES[shape])
    (path := tmp_path / "design.json").write_text(json.dumps(design))
    advised = json.loads(nestwise("advise", path, "--json", seconds=40).stdout)
    assert len(advised["relationships"]) == len(design["relationships"])


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_shapes_that_hold_each_other_are_exported_within_the_caps(tmp_path, target):
    (path := tmp_path / "design.json").write_text(json.dumps(extremes.ring(200)))
    assert nestwise("export", path, "--out", tmp_path / "out", "--target", target).returncode == 0
    compile((tmp_path / "out/queries/queries.py").read_bytes(), "queries.py", "exec")


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("effort", [0, 60_000, 150_000])
def test_a_search_cut_short_says_so_and_ends_alike_warm_or_cold(monkeypatch, target, effort):
    design = design_from_data(extremes.hub(12))
    whole = advise(design, target)
    monkeypatch.setattr(problem, "MOST_EFFORT", effort)
    monkeypatch.setattr(problem, "MORE_PER_RELATIONSHIP", 0)
    cold, warm = advise(design, target), advise(design, target, earlier=whole)

    def is_cut_short(advice):
        return "search-cut-short" in {finding.code for finding in advice.findings}

    assert is_cut_short(cold)
    assert not is_cut_short(whole)
    assert cold._problem.memory.effort == warm._problem.memory.effort
    assert (cold.choices, cold.cost) == (warm.choices, warm.cost)
    assert cold.cost <= cold.rules_cost * (1 + 1e-9)
    assert all(each.reasons and each.alternatives for each in cold.recommendations)
    assert any(each.current.cost is None for each in cold.recommendations)
    keys = [key for collection in cold.layout.collections for key in cold.keys(collection)[1:]]
    assert all(key.cost is None for key in keys)


@pytest.mark.parametrize(
    "pattern",
    [
        r"^([0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}/){2}$",
        r"^([0-9a-f]{1,4}:){7}[0-9a-f]{1,4}$",
        r"^[({]{64}\({128}.{0,100000}$",
    ],
)
def test_everyday_repeats_are_far_from_the_limit(pattern):
    assert unrolled_length(pattern) < 500
