"""Advice that builds on an earlier revision, against advice worked out from nothing."""

import random
from dataclasses import fields

import pytest

from designer.advice import advise
from designer.advice.summary import advice_data
from designer.design.graph import Hop
from designer.design.identifiers import with_ids
from designer.diagram import documents_view
from tests.support.designs import random_design
from tests.support.drawn import random_edit, random_sketch


def plain(value):
    """Hops, slots and nodes are equal only to themselves."""
    if isinstance(value, Hop):
        return value.relationship, value.toward
    if hasattr(value, "__dataclass_fields__"):
        return [plain(getattr(value, each.name)) for each in fields(value)]
    return [*map(plain, value)] if isinstance(value, tuple | list) else value


def outcome(advice, compared):
    """With the price of every trial, so that a stale one shows even if it decided nothing."""
    memory, layout = advice._problem.memory, advice.layout
    return {
        "trials": sorted(price.value for price in memory.prices._results.values()),
        "effort": memory.effort,
        "cost": advice.cost,
        "menus": advice._problem.menus,
        "collections": plain(layout.collections),
        "steps": plain(list(layout.steps.items())),
        "diagram": documents_view(layout),
        "compared": advice.comparisons if compared else None,
        "explained": advice_data(advice),
    }


def check_edits(rng, sketch, turns):
    advice = advise(sketch)
    for _ in range(turns):
        sketch = random_edit(rng, sketch)
        if rng.random() < 0.04:
            sketch = advice.locked()
        advice = advise(sketch, earlier=advice)
        compared = rng.random() < 0.3
        warm, cold = outcome(advice, compared), outcome(advise(sketch), compared)
        for part in warm:
            assert warm[part] == cold[part], part
        document = advice.layout.documents.document
        assert all(c.roots == tuple(map(document, c.stores)) for c in advice.layout.collections)


@pytest.mark.parametrize("seed", range(40))
def test_an_earlier_revision_never_changes_the_advice(seed):
    rng = random.Random(seed)
    check_edits(rng, with_ids(random_sketch(rng, 9)), 12)


@pytest.mark.parametrize("seed", range(20))
def test_nor_with_variants_shapes_keys_and_pins(seed):
    rich = random_design(seed, max_entities=8, max_relationships=9)
    check_edits(random.Random(seed), with_ids(rich), 8)
