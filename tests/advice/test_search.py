"""The search against brute force, which prices every layout from nothing."""

import json
import random
import subprocess
import sys
from contextlib import suppress
from itertools import count, product
from math import inf, prod

import pytest

from designer.advice import advise
from designer.advice.journal import Journal
from designer.advice.problem import Problem, rules_margin
from designer.advice.search import find_cheapest, search
from designer.design.file import design_from_data
from designer.design.pins import obstacle
from designer.examples import load_example
from designer.layout.build import stores
from designer.layout.catalog import Catalog
from designer.layout.documents import Documents
from designer.layout.memo import Memo
from designer.layout.slots import Role
from designer.layout.writes import plan
from designer.targets import get_target
from tests.support.drawn import random_sketch
from tests.support.marks import slow_but
from tests.support.programs import shared
from tests.support.sketch import BY_ID, NEWEST, design, link, operation


def cost_from_nothing(problem, options):
    """None when the layout cannot be built or does not fit."""
    catalog, choices = problem.catalog, {}
    documents = Documents(catalog)
    for entity, key in problem.documents.own_keys.items():
        documents.set_key(entity, key)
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
    return cost + sum(catalog.target.price_of_keeping(one, documents) for one in stores(documents))


def small_problem(seed):
    """Redrawn until brute force is quick, since each layout is priced from nothing."""
    rng = random.Random(seed)
    while True:
        sketch = random_sketch(rng, 1 + seed % 6)
        problem = Problem(Catalog(sketch, get_target(sketch.target)))
        if 1 < prod(map(len, problem.options.values())) <= 1500:
            return problem


@pytest.mark.parametrize("seed", slow_but(range(90), *range(30)))
def test_result_equals_brute_force(seed):
    problem = small_problem(seed)
    find_cheapest(problem, Journal(problem, None))
    names = list(problem.options)
    layouts = (dict(zip(names, each, strict=True)) for each in product(*problem.options.values()))
    priced = [
        (one, cost) for one in layouts if (cost := cost_from_nothing(problem, one)) is not None
    ]

    def hurdles(layout):
        return sum(problem.hurdle(name, option) for name, option in layout.items())

    found = {name: problem.option(name) for name in names}
    assert problem.ledger.total == pytest.approx(cost_from_nothing(problem, found), rel=1e-6)
    best = min(cost + hurdles(layout) for layout, cost in priced)
    # Ties are broken by the stakes as they were first measured.
    assert problem.ledger.total + hurdles(found) == pytest.approx(best, rel=2e-5)

    def follows_rules(layout):
        return not any(rules_margin(one, problem.defaults[name]) for name, one in layout.items())

    simplified = small_problem(seed)
    search(simplified)
    cheapest = min(cost for layout, cost in priced if follows_rules(layout))
    assert simplified.ledger.total <= cheapest * 1.0301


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


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("recalls", [1, 2, 5])
def test_a_trial_that_raises_leaves_the_advice_as_it_was(target, recalls, monkeypatch):
    blog = load_example("blog")
    advice, fresh = advise(blog, target), advise(blog, target)

    def explained(one):
        return one.recommendations, [one.keys(each) for each in one.layout.collections]

    recall, calls = Memo.recall, count(1)

    def failing(*arguments):
        if next(calls) % recalls == 0:
            raise MemoryError
        return recall(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(Memo, "recall", failing)
        with pytest.raises(MemoryError):
            explained(advice)
        for collection in advice.layout.collections:
            with suppress(MemoryError):
                advice.keys(collection)
    assert explained(advice) == explained(fresh)


def test_a_trial_is_given_up_only_above_its_ceiling():
    given_up = 0
    for problem in map(small_problem, range(30)):
        ledger, costs = problem.ledger, problem.ledger.costs.copy()
        for name, options in problem.options.items():
            for choice in (o.choice for o in options if not problem.conflict(name, o.choice)):
                with ledger.trial():
                    change = ledger.change(ledger.choose(name, choice))
                with ledger.trial():
                    assert ledger.change(ledger.choose(name, choice, ceiling=change)) == change
                with ledger.trial():
                    found = ledger.change(ledger.choose(name, choice, ceiling=change / 2))
                assert found == change or (change > 0 and found == inf)
                given_up += found == inf
                assert ledger.costs == costs
    assert given_up
