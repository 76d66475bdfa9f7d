"""What holds of the advice on any design."""

import json

from hypothesis import given
from hypothesis import strategies as st

from designer.advice import advise
from designer.advice.rivals import with_choices
from designer.advice.starter import starter_workload
from designer.advice.summary import advice_data
from designer.design.file import read_design, write_design
from designer.design.pins import obstacle, pinned_choice
from designer.design.validation import validate
from tests.support.designs import designs

TARGETS = st.sampled_from(["mongodb", "cosmos"])


@given(designs(), TARGETS)
def test_the_answers_fit_together_and_respect_pins(design, target):
    advice = advise(design, target)
    graph = advice.layout.graph
    for link in design.relationships:
        choice, pinned = advice.choices[link.name], pinned_choice(graph, link)
        assert obstacle(graph, advice.choices, link, choice) is None
        assert pinned is None or (choice.strategy, choice.copies) == (
            pinned.strategy,
            pinned.copies,
        )
    homes = [entity for collection in advice.layout.collections for entity in collection.entities]
    assert sorted(homes) == sorted(graph.entities)
    for place in advice.layout.places():
        names = [(slot.name, slot.variant) for slot in place.node.slots]
        assert len(set(names)) == len(names)
    assert advice.cost <= advice.rules_cost * (1 + 1e-9)


@given(designs(), TARGETS)
def test_everything_is_explained_and_what_is_offered_can_be_pinned(design, target):
    advice = advise(validate(starter_workload(design)), target)
    assert json.dumps(advice_data(advice), allow_nan=False)
    assert any(comparison.in_use for comparison in advice.comparisons)
    for recommendation in advice.recommendations:
        assert recommendation.reasons
        for other in recommendation.alternatives:
            assert other.why_not
            if other.can_pin:
                validate(with_choices(design, {recommendation.relationship: other.choice}))


@given(designs(), TARGETS)
def test_a_lock_survives_the_file_and_keeps_the_layout(design, target):
    def stored(advice):
        slots = [
            (place.path, [slot.name for slot in place.node.slots])
            for place in advice.layout.places()
        ]
        return slots, [(one.name, one.key, one.indexes) for one in advice.layout.collections]

    advice = advise(design, target)
    assert stored(advise(read_design(write_design(advice.locked()).encode()))) == stored(advice)
