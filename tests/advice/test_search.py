"""The search against brute force, which prices every layout from nothing."""

import json
import random
import subprocess
import sys
from itertools import product
from math import prod

import pytest

from designer.advice import advise
from designer.advice.problem import Problem
from designer.advice.search import search
from designer.advice.summary import advice_data
from designer.design.file import design_from_data
from designer.design.pins import obstacle
from designer.layout.build import stores
from designer.layout.catalog import Catalog
from designer.layout.documents import Documents
from designer.layout.slots import Role
from designer.layout.writes import plan
from designer.targets import get_target
from tests.support.programs import shared
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation


def random_design(rng, relationships):
    names = [f"E{n}" for n in range(rng.randint(2, relationships + 1))]
    entities = [
        entity(
            name,
            rng.choice([200, 10**4, 10**7]),
            rng.choice([10, 200, 3000, 40_000]),
            standalone=rng.random() < 0.15,
        )
        for name in names
    ]
    links = []
    for number in range(relationships):
        avg, most = rng.choice([(2, 5), (20, 150), (40, None), (300, 1000), (2000, None)])
        flags = {flag: rng.random() < 0.1 for flag in ("atomic", "concurrent_writers")}
        if rng.random() < 0.25:
            flags |= {"kind": "many-to-many", "parents": {"avg": 4, "max": rng.choice([10, None])}}
        links.append(link(rng.choice(names), rng.choice(names), avg, most, f"r{number}", **flags))

    def include(start, depth):
        touching = [one for one in links if start in (one["parent"], one["child"])]
        for one in rng.sample(touching, min(len(touching), rng.randint(0, depth))):
            other = one["child"] if one["parent"] == start else one["parent"]
            how = rng.choice(
                [{}, {"fields": ["label"]}, {"count": True}, {"sort": NEWEST, "limit": 10}]
            )
            nested = [] if "count" in how else list(include(other, depth - 1))
            yield {"relationship": one["name"], **how, "with": nested}

    operations = []
    for number in range(rng.randint(2, 7)):
        name, rate = rng.choice(names), rng.choice([0.01, 1, 30, 500])
        kind = rng.choice(["read", "read", "read", "insert", "update", "delete"])
        keys = {}
        if kind == "read":
            where = rng.choice([BY_ID, BY_ID, [{"field": "label"}]])
            keys = {"where": where, "along": list(include(name, 2))}
        operations.append(operation(kind, name, rate, f"o{number}", **keys))
    return design(entities, links, operations, target=rng.choice(["mongodb", "cosmos"]))


def objective_from_nothing(problem, options):
    """None when the layout cannot be built or does not fit."""
    catalog, choices = problem.catalog, {}
    documents = Documents(catalog)
    documents.own_keys = dict(problem.documents.own_keys)
    for name, option in options.items():
        if obstacle(catalog.graph, choices, catalog.graph.relationships[name], option.choice):
            return None
        choices[name] = option.choice
        documents.choose(name, option.choice)
    for root in map(documents.document, stores(documents)):
        held = (slot for _, node in root.walk() for slot in node.slots if slot.hop)
        grows = any(
            s.hop.name in problem.free and (s.many or s.role is Role.EMBEDDED) for s in held
        )
        if grows and root.size.worst > catalog.target.document_limit:
            return None
    cost = sum(
        one.per_second * catalog.target.price(step, documents)
        for one in catalog.design.operations
        for step in plan(documents, one)
    )
    cost += sum(catalog.target.price_of_keeping(store, documents) for store in stores(documents))
    return cost + sum(problem.hurdle(name, option) for name, option in options.items())


def small_problem(seed):
    """Redrawn until brute force is quick, since each layout is priced from nothing."""
    rng = random.Random(seed)
    while True:
        sketch = random_design(rng, 1 + seed % 6)
        problem = Problem(Catalog(sketch, get_target(sketch.target)))
        if 1 < prod(map(len, problem.options.values())) <= 1500:
            return problem


@pytest.mark.parametrize("seed", range(90))
def test_result_equals_brute_force(seed):
    problem = small_problem(seed)
    search(problem)
    names = list(problem.options)
    scores = (
        objective_from_nothing(problem, dict(zip(names, options, strict=True)))
        for options in product(*problem.options.values())
    )
    best = min(score for score in scores if score is not None)
    found = objective_from_nothing(problem, {name: problem.option(name) for name in names})
    assert found == pytest.approx(best, rel=1e-7)
    assert problem.objective() == pytest.approx(found, rel=1e-6)


@pytest.mark.parametrize("seed", range(20))
def test_an_earlier_revision_never_changes_the_advice(seed):
    rng = random.Random(seed)
    sketch = random_design(rng, 9)
    advice = advise(sketch)
    for turn in range(4):
        key = rng.choice(["entities", "entities", "relationships", "operations"])
        elements = list(getattr(sketch, key))
        old = rng.choice(elements)
        if key == "entities":
            wider = {"fields": (*old.fields, field(f"more{turn}", avg_size=5000, unique=True))}
            changes = rng.choice([wider, {"count": 10**9}, {"standalone": True}, {"key": ["text"]}])
        elif key == "relationships":
            changes = rng.choice([{"children": {"avg": 1, "max": 2}}, {"on_delete": "cascade"}])
        else:
            changes = {"per_second": old.per_second * rng.choice([0.001, 1000])}
        elements[elements.index(old)] = old.replace(**changes)
        sketch = sketch.replace(**{key: tuple(elements)})
        advice = advise(sketch, earlier=advice)
        assert advice_data(advice) == advice_data(advise(sketch))


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("seed", ["1", "2"])
def test_large_design_is_no_worse_than_the_rules_alone(target, seed):
    printed = subprocess.check_output([sys.executable, shared("tools/large-design"), "100", seed])
    advice = advise(design_from_data(json.loads(printed)), target)
    assert advice.cost < advice.rules_cost


def comments(write_rate):
    show = operation(
        "read",
        "Post",
        100,
        where=BY_ID,
        along=[{"relationship": "comment", "sort": NEWEST, "limit": 5}],
    )
    return design(
        ["Post", "Comment"],
        [link("Post", "Comment", 12)],
        [show, operation("insert", "Comment", write_rate)],
    )


def test_the_answer_flips_at_the_stated_rate():
    recommendation = advise(comments(1)).recommendation("comment")
    [flip] = [flip for flip in recommendation.flips if flip.operation == "insert Comment"]
    assert recommendation.choice.strategy == "subset"
    assert advise(comments(flip.per_second * 0.99)).choices["comment"] == recommendation.choice
    assert advise(comments(flip.per_second * 1.01)).choices["comment"] == flip.choice


def test_an_alternatives_cost_is_what_pinning_it_gives():
    sketch = comments(1)
    advice = advise(sketch)
    [other] = [one for one in advice.recommendation("comment").alternatives if one.cost]
    pinned = sketch.replace(
        relationships=(sketch.relationships[0].replace(strategy=other.choice.strategy),)
    )
    assert advise(pinned).cost / advice.cost == pytest.approx(other.cost)
    assert [one.name for one in advise(pinned).comparisons] == [
        "Recommended",
        "With your pins",
        "Everything referenced",
    ]
