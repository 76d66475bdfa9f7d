"""What a card says must agree with what the advice does."""

import random
import re

import pytest

from designer.advice import advise
from designer.advice.explain import UNUSED
from designer.advice.rivals import at_rate, with_choices, without_pins
from designer.advice.summary import advice_data
from designer.design.storage import Choice
from designer.examples import load_example
from tests.support.drawn import random_sketch
from tests.support.sketch import BY_ID, design, entity, link, operation

TARGETS = ["mongodb", "cosmos"]
slow = pytest.mark.slow


def with_rate(sketch, name, rate):
    return at_rate(sketch, next(one for one in sketch.operations if one.name == name), rate)


def check_cards(advice):
    """Whatever would save over 3% is held back by a rule, which its row names."""
    for card in (one for one in advice.recommendations if one.source != "pin"):
        menu = advice._problem.menus[card.relationship]
        for other in (one for one in card.alternatives if one.cost is not None):
            if other.cost < 1 / 1.0301:
                rules = [UNUSED, *(rule.text for rule in menu.objections(other.choice))]
                assert any(rule in other.why_not for rule in rules)
            if saving := re.search(r"([\d.]+)% of the workload", other.why_not):
                assert float(saving[1]) == pytest.approx(100 * (1 - other.cost), rel=0.06)


def check_sweep(sketch, target, factors):
    """No layout advised at another rate, with no more rules overruled, is over 3% cheaper."""
    for one in sketch.operations:
        designs = [at_rate(sketch, one, one.per_second * factor) for factor in factors]
        advised = [advise(each, target) for each in designs]
        layouts = {tuple(advice.choices.items()): advice for advice in advised}.values()
        for each, advice in zip(designs, advised, strict=True):
            check_cards(advice)
            for other in layouts:
                weights = (
                    (other._problem.option(name).weight, advice._problem.option(name).weight)
                    for name in advice.choices
                )
                if other.choices != advice.choices and all(a <= b for a, b in weights):
                    rival = advise(with_choices(each, other.choices), target)
                    assert advice.cost <= rival.cost * 1.05, (one.name, advice.choices)


def test_a_read_that_uses_neither_does_not_drop_the_subset_and_the_copies():
    blog = load_example("blog")
    usual = advise(blog).choices
    for rate in (400, 450, 1000):
        advice = advise(with_rate(blog, "Front page", rate))
        assert advice.choices == usual
        check_cards(advice)


@pytest.mark.parametrize(
    ("example", "target"),
    [
        ("shop", "mongodb"),
        pytest.param("shop", "cosmos", marks=slow),
        pytest.param("blog", "mongodb", marks=slow),
        pytest.param("blog-platform", "mongodb", marks=slow),
    ],
)
def test_simplicity_costs_little_at_any_rate(example, target):
    check_sweep(load_example(example), target, (0.01, 0.1, 1, 4, 10, 100, 1000))


@pytest.mark.parametrize("seed", [50, 64, 124, 148, *range(8)])
def test_no_card_of_a_random_design_passes_over_a_saving_without_a_rule(seed):
    check_cards(advise(random_sketch(random.Random(seed), 9)))


def check_flips(sketch, target):
    advice, found = advise(sketch, target), 0
    for name, choice in advice.choices.items():
        for flip in advice.flips(name):
            [rate] = [one.per_second for one in sketch.operations if one.name == flip.operation]
            short = flip.per_second * (1 / 1.1 if flip.per_second > rate else 1.1)
            at_flip = advise(with_rate(sketch, flip.operation, flip.per_second), target)
            assert at_flip.choices[name] == flip.choice
            assert not flip.choice.is_like(choice)
            if (short > rate) == (flip.per_second > rate):
                before = advise(with_rate(sketch, flip.operation, short), target)
                assert before.choices[name].is_like(choice)
            found += 1
    return found


@pytest.mark.parametrize("target", TARGETS)
def test_each_flip_happens_when_the_advice_is_run_again(target):
    assert check_flips(load_example("shop"), target) >= 3


@slow
def test_so_does_each_flip_of_larger_and_random_designs():
    sketches = [random_sketch(random.Random(seed), 4) for seed in range(10)]
    assert sum(check_flips(one, one.target) for one in [load_example("blog"), *sketches]) > 10


@pytest.mark.parametrize("pins", [["comments"], ["comments", "written comments"]])
def test_under_a_pin_only_what_unpinning_gives_would_be_chosen(pins):
    pinned = with_choices(load_example("blog"), dict.fromkeys(pins, Choice(strategy="parent_ref")))
    advice = advise(pinned)
    for name in pins:
        card, unpinned = advice.recommendation(name), advise(without_pins(pinned, only=name))
        chosen = [one.choice for one in card.alternatives if "would be chosen" in one.why_not]
        assert card.advised.choice == unpinned.choices[name]
        assert chosen == [one for one in [card.advised.choice] if one != card.choice]
        assert not any("too little" in one.why_not and one.cost < 0.9 for one in card.alternatives)
        assert not card.deciding
        assert not advice.flips(name)


def test_the_operations_that_decided_it_are_those_that_it_cannot_do_without():
    blog = load_example("blog")
    advice = advise(blog)
    for card in advice.recommendations:
        assert all(item.cost < item.rival_cost for item in card.deciding)
        if card.source == "workload":
            without = blog
            for item in card.deciding:
                without = with_rate(without, item.operation, 0)
            assert advise(without).choices[card.relationship] != card.choice
    assert [item.operation for item in advice.recommendation("tags").deciding] == ["Show a post"]


def test_no_operation_decided_what_a_rule_holds_against_the_workload():
    along = [{"relationship": "b"}]
    reads = [operation("read", "A", 1, where=BY_ID, along=along), operation("read", "A", 100, "A")]
    sketch = design(["A", entity("B", standalone=True)], [link("A", "B", 2, 5)], reads)
    card = advise(sketch).recommendation("b")
    assert (card.source, card.choice.strategy) == ("rules", "parent_ref")
    assert all(item.cost < item.rival_cost for item in card.deciding)


@pytest.mark.parametrize("target", TARGETS)
def test_sentences_count_properly_and_name_relationships_by_their_ends(target):
    sketch = design(
        [entity("Address", 600), entity("Staff", 2), entity("Customer", 600)],
        [
            link("Address", "Staff", 0.0033, 3, name="staffAddress", strategy="embed"),
            link("Customer", "Staff", 0.0033, 3, name="staffCustomer"),
            link("Customer", "Address", 1, name="addressCustomer"),
        ],
        [
            operation("read", "Address", 5, where=BY_ID, along=[{"relationship": "staffAddress"}]),
            operation(
                "read", "Customer", 5, where=BY_ID, along=[{"relationship": "staffCustomer"}]
            ),
        ],
    )
    data = advice_data(advise(sketch, target))
    cards = [{**card, "name": ""} for card in data["relationships"]]
    text = str([cards, [step["step"] for one in data["operations"] for step in one["steps"]]])
    assert "fewer than one Staff" in text
    assert "Address → Staff" in text
    assert not re.findall(r"staffAddress|staffCustomer|Staffs|\b1 Addresses", text)
    assert not re.findall(r"\b0\.\d+ (?:Staff|Address|document)", text)
