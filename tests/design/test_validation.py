"""Checking only what an edit touched, against checking everything."""

import random

import pytest

from designer.design.validation import validate
from designer.errors import DesignError
from designer.examples import load_example


def fault(design, **since):
    try:
        validate(design, **since)
    except DesignError as error:
        return str(error)
    return None


def with_one_changed(rng, elements, change):
    if not elements:
        return elements
    at = rng.randrange(len(elements))
    return (*elements[:at], change(elements[at]), *elements[at + 1 :])


def careless_edit(rng, design):
    """Nothing that refers to the changed element is made to follow."""

    def field(old):
        changes = [{"name": "gone"}, {"type": "geoPoint"}, {"nullable": True}, {"unique": False}]
        return old.model_copy(update=rng.choice(changes))

    def entity(old):
        fields = with_one_changed(rng, old.fields, field)
        return old.model_copy(update={"fields": fields})

    def operation(old):
        return old.model_copy(update={"entity": rng.choice(design.entities).name})

    group, change = rng.choice([("entities", entity)] * 3 + [("operations", operation)])
    return design.model_copy(update={group: with_one_changed(rng, getattr(design, group), change)})


@pytest.mark.parametrize("name", ["blog", "shop", "assistant", "device-dashboard"])
def test_an_edit_has_the_fault_that_a_whole_check_finds(name):
    rng, design = random.Random(name), load_example(name)
    edited = [careless_edit(rng, design) for _ in range(60)]
    faults = [fault(one) for one in edited]
    assert [fault(one, since=design) for one in edited] == faults
    assert any(faults)
