"""A long text is shown by the part that differs."""

import random

import pytest

from designer import edits
from designer.diff import compare
from designer.diff.wording import contrasted
from tests.support.small_blog import small_blog

FILLER = "The order is packed by hand and checked twice. " * 30


def test_compare_quotes_the_words_that_differ():
    old, new = (
        edits.update(small_blog(), "Tag", description=f"{FILLER}It ships in {days} days.")
        for days in (3, 5)
    )
    [change] = compare(old, new).changes
    assert change.summary == (
        "Reworded the description of “Tag” from “…checked twice. It ships in 3 days.” "
        "to “…checked twice. It ships in 5 days.”."
    )


@pytest.mark.parametrize("sentences", [10, 400])
def test_each_of_several_changes_is_shown_with_the_words_around_it(sentences):
    same = "".join(f"The order {number} is checked twice. " for number in range(sentences))
    was, now = contrasted(f"Red. {same}By air. {same}", f"Blue. {same}By sea. {same}")
    assert was.startswith("Red. The order")
    assert "twice. By air. The" in was
    assert "twice. By sea. The" in now
    assert len(now) < 200


@pytest.mark.parametrize("seed", range(3))
def test_texts_that_differ_never_look_the_same(seed):
    chance = random.Random(seed)
    for _ in range(60):
        old = "".join(
            chance.choices(chance.choice(["ab \n", "x", "名前。"]), k=chance.choice([5, 900]))
        )
        at = chance.randrange(len(old))
        added = chance.choice(["", "Z", " ", "Z" * 500])
        new = old[:at] + added + old[at + (not added) :]
        was, now = contrasted(old, new)
        assert was != now
        assert added in now
        assert len(was) < 200
