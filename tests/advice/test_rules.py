from itertools import pairwise

import pytest

from designer.advice import advise
from designer.errors import DesignError
from tests.support.sketch import BY_ID, design, entity, field, link, operation, shared

READ_BOTH = operation("read", "Card", 100, where=BY_ID, along=[{"relationship": "phone"}])


def recommend(relationship, child=None, operations=(), **keys):
    sketch = design(["Card", child or entity("Phone")], [relationship], operations, **keys)
    return advise(sketch).recommendation("phone")


def alternative(recommendation, strategy):
    return next(one for one in recommendation.alternatives if one.choice.strategy == strategy)


def codes(sketch):
    return [finding.code for finding in advise(sketch).findings]


def test_a_few_children_are_embedded_and_every_other_strategy_says_why_it_lost():
    recommendation = recommend(link("Card", "Phone", 2, 5))
    assert recommendation.choice.strategy == "embed"
    assert "at most 5" in " ".join(recommendation.reasons)
    assert len({one.choice.strategy for one in recommendation.alternatives}) == 6
    assert all(one.why_not for one in recommendation.alternatives)


@pytest.mark.parametrize(
    ("relationship", "child", "because"),
    [
        (link("Card", "Phone", 2, None), None, "without bound"),
        (link("Card", "Phone", 2, 9000), None, "9,000"),
        (link("Card", "Phone", 2, 5, separate_permissions=True), None, "permissions"),
        (link("Card", "Phone", 2, 100), entity("Phone", size=200_000), "16 MiB"),
        (link("Card", "Phone", 2, 5, parents={"avg": 0.5}), None, "no Card"),
        (link("Card", "Phone", 2, 5, on_delete="set_null"), None, "must stay"),
    ],
)
def test_no_workload_outweighs_a_hard_rule(relationship, child, because):
    recommendation = recommend(relationship | {"atomic": True}, child, [READ_BOTH])
    assert recommendation.choice.strategy != "embed"
    assert because in alternative(recommendation, "embed").ruled_out
    assert because in " ".join(recommendation.reasons)


@pytest.mark.parametrize(
    ("relationship", "child", "because"),
    [
        (link("Card", "Phone", 2, 5), entity("Phone", standalone=True), "on their own"),
        (link("Card", "Phone", 2, 5, concurrent_writers=True), None, "contend"),
        (link("Card", "Phone", 2, 5, synced=True), entity("Phone", size=8000), "sync whole"),
        (link("Card", "Phone", 2, 500), None, "200 or so"),
    ],
)
def test_a_workload_may_outweigh_a_default(relationship, child, because):
    by_rule = recommend(relationship, child)
    assert by_rule.choice.strategy == "parent_ref"
    assert because in alternative(by_rule, "embed").why_not
    assert recommend(relationship, child, [READ_BOTH]).choice.strategy == "embed"


def test_the_reasons_name_the_default_that_was_outweighed():
    def outweighed(child):
        reasons = recommend(link("Card", "Phone", 2, 5), child, [READ_BOTH]).reasons
        return [text for text in reasons if "outweighs" in text]

    [reason] = outweighed(entity("Phone", standalone=True))
    assert "Phones are needed on their own" in reason
    assert outweighed(entity("Phone")) == []


def test_many_tiny_bounded_children_are_embedded():
    assert (
        recommend(link("Card", "Phone", 365, 366), entity("Phone", size=1)).choice.strategy
        == "embed"
    )


def test_atomic_data_gets_one_document():
    relationship = link("Card", "Phone", 2, 5, atomic=True, concurrent_writers=True)
    assert recommend(relationship).choice.strategy == "embed"


def test_the_size_limit_is_the_targets():
    relationship, child = link("Card", "Phone", 2, 100), entity("Phone", size=50_000)
    assert recommend(relationship, child).choice.strategy == "embed"
    assert "2 MB" in alternative(recommend(relationship, child, target="cosmos"), "embed").ruled_out


@pytest.mark.parametrize(
    ("most", "most_parents", "strategy"),
    [
        (50, None, "child_refs"),
        (None, 5, "parent_ref"),
        (3000, 5, "parent_ref"),
        (10, 30, "two_way"),
        (None, None, "link"),
        (9000, 9000, "link"),
    ],
)
def test_many_to_many_goes_by_the_two_cardinalities(most, most_parents, strategy):
    assert recommend(shared("Card", "Phone", most, most_parents)).choice.strategy == strategy


def test_children_that_fit_alone_but_not_together_are_not_all_embedded():
    parts = [entity(name, size=90_000) for name in ("A", "B")]
    advice = advise(design(["Top", *parts], [link("Top", "A", 1, 100), link("Top", "B", 1, 100)]))
    assert sorted(choice.strategy for choice in advice.choices.values()) == ["embed", "parent_ref"]


def test_a_child_has_one_owner_and_no_cycle():
    links = [
        link("A", "C", 2, 9, "ac"),
        link("B", "C", 2, 3, "bc"),
        link("C", "B", 1, 3, "cb"),
        link("A", "A", 1, 2, "aa"),
    ]
    advice = advise(design(["A", "B", "C"], links))
    assert [name for name, choice in advice.choices.items() if choice.strategy == "embed"] == [
        "ac",
        "cb",
    ]


def test_a_long_chain_stays_within_the_nesting_limit():
    names = [f"E{n}" for n in range(120)]
    links = [link(parent, child, 1, 1) for parent, child in pairwise(names)]
    roots = [root for one in advise(design(names, links)).layout.collections for root in one.roots]
    assert len(roots) == 3
    assert max(root.size.depth for root in roots) <= 100


def test_what_points_at_an_embedded_entity_can_still_find_it():
    links = [link("Card", "Phone", 2, 5, strategy="embed"), link("Phone", "Call")]
    cards = advise(design(["Card", "Phone", "Call"], links)).layout.home("Phone").collection
    assert [[key.path for key in index.keys] for index in cards.indexes] == [[("phones", "_id")]]


def test_a_risky_pin_is_honoured_and_gets_a_finding():
    unbounded = design(["Card", "Phone"], [link("Card", "Phone", 1, strategy="embed")])
    assert advise(unbounded).choices["phone"].strategy == "embed"
    assert advise(unbounded).recommendation("phone").advised.choice.strategy == "parent_ref"
    assert codes(unbounded) == ["unbounded-array"]
    guarded = link("Card", "Phone", 1, 5, strategy="embed", separate_permissions=True)
    assert codes(design(["Card", "Phone"], [guarded])) == ["risky-pin"]


@pytest.mark.parametrize(
    ("links", "because"),
    [
        ([link("A", "A", strategy="embed")], "inside one another"),
        (
            [link("A", "B", strategy="embed"), link("B", "A", strategy="embed")],
            "itself stored inside",
        ),
        (
            [link("A", "C", strategy="embed"), link("B", "C", name="c2", strategy="bucket")],
            "already stored",
        ),
        ([shared("A", "B", 3, 3, strategy="subset")], "one-to-many"),
        ([link("A", "B", strategy="parent_ref", copies=["B.label"])], "to stand beside"),
    ],
)
def test_a_pin_that_cannot_be_built_is_refused(links, because):
    with pytest.raises(DesignError, match=because):
        design(["A", "B", "C"], links)


def test_an_imported_maximum_is_evidence_and_todays_storage_is_named():
    undated = {"name": "Phone", "fields": [field("number")]}
    few = link("Card", "Phone", stored_as="parent_ref") | {"children": {"avg": 2, "seen": 4}}
    assert (
        recommend(few, undated)
        .reasons[0]
        .startswith("Today referenced from the child, better embedded")
    )
    assert recommend(few).choice.strategy == "parent_ref"
    many = link("Card", "Phone", stored_as="embed") | {"children": {"avg": 90, "seen": 900}}
    assert recommend(many).reasons[0].startswith("Today embedded, better referenced")


def test_the_advice_asks_about_assumed_figures_that_would_change_it():
    links = [link("Card", "Phone", assumed=True), link("Card", "Group", assumed=True)]
    sketch = design(
        ["Card", entity("Phone", 30_000), entity("Group", 30_000, standalone=True)], links
    )
    assert [(f.code, f.place.name) for f in advise(sketch).findings] == [
        ("assumed-figure", "phone")
    ]


@pytest.mark.parametrize(("name", "per_product"), [("SaleItem", 1.5), ("Position", 0.6)])
def test_an_imported_child_is_embedded_in_the_parent_it_belongs_with(name, per_product):
    links = [
        link("Product", name, name="product") | {"children": {"avg": per_product, "seen": 2}},
        link("Sale", name, name="sale") | {"children": {"avg": 5, "seen": 14}},
    ]
    advice = advise(design(["Product", "Sale", {"name": name}], links))
    assert [choice.strategy for choice in advice.choices.values()] == ["parent_ref", "embed"]


@pytest.mark.parametrize(
    ("flags", "child", "evidence"),
    [
        ({}, entity("Phone", standalone=True), operation("read", "Phone", 5, where=BY_ID)),
        ({"concurrent_writers": True}, None, operation("insert", "Phone", 5)),
        ({"synced": True}, entity("Phone", size=8000), operation("update", "Phone", 5)),
    ],
)
def test_one_saved_request_does_not_outweigh_a_flag_that_the_workload_bears_out(
    flags, child, evidence
):
    def strategy(**more):
        relationship = link("Card", "Phone", 2, 5, **flags, **more)
        return recommend(relationship, child, [READ_BOTH, evidence]).choice.strategy

    assert (strategy(), strategy(atomic=True)) == ("parent_ref", "embed")


def test_the_advice_asks_about_an_assumed_many_to_many_stored_as_pairs():
    sketch = design(["Card", "Phone"], [shared("Card", "Phone", None, None, assumed=True)])
    assert "list of ids" in advise(sketch).findings[0].message


@pytest.mark.parametrize(
    ("size", "alone", "strategy"),
    [
        (5000, 2000, "parent_ref"),
        (5000, 50, "embed"),
        (300, 2000, "embed"),
        (5000, None, "embed"),
        (20_000, None, "parent_ref"),
    ],
)
def test_bulk_that_is_seldom_wanted_is_kept_apart(size, alone, strategy):
    reads = [READ_BOTH, operation("read", "Card", alone, "alone", where=BY_ID)] if alone else []
    detail = link("Card", "Phone", 1, 1, kind="one-to-one")
    assert recommend(detail, entity("Phone", size=size), reads).choice.strategy == strategy
