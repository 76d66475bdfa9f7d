"""The examples that show searches, pages and totals get the layout that they are meant to."""

import pytest

from designer.advice import advise
from designer.examples import load_example


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize("name", ["assistant", "device-dashboard"])
def test_they_have_no_errors_and_embed_nothing_that_grows(name, target):
    advice = advise(load_example(name), target)
    assert [one.message for one in advice.findings if one.severity == "error"] == []
    choices = advice.layout.choices
    series = [link for link, choice in choices.items() if choice.time_series]
    assert series == (["readings"] if (name, target) == ("device-dashboard", "mongodb") else [])
    assert {choices[link].strategy for link in choices if link not in series} == {"parent_ref"}
