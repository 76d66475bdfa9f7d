"""docs/cost-model.md must give what the code gives."""

import re

from benchmarks.published import blog_platform_figures
from designer.advice import advise
from designer.design.file import read_design
from designer.targets.mongodb.costs import RATES
from tests.support.programs import ROOT

PAGE = (ROOT / "docs" / "cost-model.md").read_text(encoding="utf-8")


def test_the_worked_example():
    design = read_design(re.search(r"```json\n(.*?)```", PAGE, re.DOTALL)[1].encode())
    subset = advise(design)
    plain = advise(
        design.replace(relationships=(design.relationships[0].replace(strategy="parent_ref"),))
    )
    sizes = [
        one.roots[0].size.typical
        for one in (*plain.layout.collections, subset.layout.collections[0])
    ]
    steps = [
        step.cost
        for advice in (plain, subset)
        for one in advice.operations.values()
        for step in one.steps
    ]
    figures = [f"{size:.0f}" for size in sizes] + [f"{cost:.3f}" for cost in steps]
    figures += [f"{plain.cost:.1f}", f"{subset.cost:.1f}"]
    assert (
        re.findall(r"\| ([\d.]+) \|$", PAGE.partition("## What is assumed")[0], re.MULTILINE)
        == figures
    )
    assert f"at {subset.flips('comments')[0].per_second:g} a second" in PAGE
    assert "17 values × " in PAGE
    assert "17 values rebuilt" in subset.operations["Add"].steps[-2].working


def test_the_rates():
    listed = re.findall(r"^\| `(\w+)` \| ([\d.]+) \|", PAGE, re.MULTILINE)
    assert {name: float(rate) for name, rate in listed} == RATES._asdict()


def test_the_table_beside_microsofts_figures():
    rows = {}
    for row in blog_platform_figures():
        rows.setdefault(row.request, []).append(f"{row.measured:.2f} | {row.estimated:.2f}")
    for request, versions in rows.items():
        assert f"| {request} | {' | '.join(versions)} |" in PAGE.replace("**", "")
