"""Which edits clash, and what an edit loses."""

import random

import pytest

from designer import edits
from designer.design.fields import Field
from designer.design.storage import ExtraIndex, Override, TimeToLive
from designer.edits.differences import clashes, differences, losses
from designer.errors import InputError
from tests.support.small_blog import small_blog


def update(element, **changes):
    return lambda design: edits.update(design, element, **changes)


def delete(element):
    return lambda design: edits.delete(design, element)[0]


def add_field(name):
    return lambda design: edits.add(design, Field(id=name, name=name, type="string"), "Tag")


def override(**changes):
    def change(design):
        name = edits.locate(design, "Comment").label
        now = design.overrides.get("mongodb", {}).get(name, Override())
        return edits.set_override(design, "mongodb", name, now.replace(**changes))

    return change


def move(element, position):
    return lambda design: edits.move(design, element, position)


def clashing(theirs, mine):
    seen = small_blog()
    now = theirs(seen)
    return [clash.theirs.keys[-1] for clash in clashes((seen, now), (now, mine(now)))]


INDEX = ExtraIndex(fields="text")
CASES = {
    "one value": (update("Tag", count=1), update("Tag", count=2), ["count"]),
    "the same value": (update("Tag", count=1), update("Tag", count=1), []),
    "two values": (update("Tag", count=1), update("Tag", name="Label"), []),
    "deleting what they edited": (update("Tag.label", pattern="x"), delete("Tag"), ["pattern"]),
    "deleting what holds their field": (add_field("a"), delete("Tag"), ["#a"]),
    "deleting something else": (add_field("a"), delete("Tag.label"), []),
    "both add": (add_field("a"), add_field("b"), []),
    "restoring over an addition": (add_field("a"), lambda _: small_blog(), ["#a"]),
    "restoring over a deletion": (delete("retitle"), lambda _: small_blog(), ["#retitle"]),
    "both reorder": (move("Post.title", 2), move("Post.title", 0), ["order"]),
    "both extend a list": (
        update("Tag.label", enum=("a",)), update("Tag.label", enum=("a", "b")), [],
    ),
    "a list without their member": (
        update("Tag.label", enum=("a",)), update("Tag.label", enum=("b",)), ["enum"],
    ),
    "two parts of an override": (override(collection="notes"), override(indexes=[INDEX]), []),
    "one part of an override": (
        override(ttl=TimeToLive(seconds=5)), override(ttl=TimeToLive(seconds=9)), ["seconds"],
    ),
    "a rename that passes through their edit": (
        update("tags", parent="User"), update("User", name="Member"), [],
    ),
    "deleting what their rename passed through": (update("Tag", name="Label"), delete("tags"), []),
}  # fmt: skip


@pytest.mark.parametrize("case", CASES)
def test_edits_clash_only_where_one_would_overwrite_the_other(case):
    theirs, mine, keys = CASES[case]
    assert clashing(theirs, mine) == keys


def test_a_rename_loses_nothing():
    design = override(indexes=[INDEX], collection="notes")(small_blog())
    design = edits.update(design, "comments", snapshots=("Post.title",))
    for spot in edits.spots(design):
        assert losses(design, edits.update(design, spot.part.id, name="renamed")) == []


def test_a_move_of_cards_neither_clashes_nor_loses():
    def placed(design, at):
        return design.replace(diagram=design.diagram.moved({"entities": {"Tag": at, "Post": at}}))

    assert clashing(lambda now: placed(now, (1, 1)), lambda now: placed(now, (2, 2))) == []
    assert losses(placed(small_blog(), (1, 1)), small_blog()) == []


@pytest.mark.parametrize("seed", range(2))
def test_an_edit_without_a_clash_leaves_all_of_theirs_standing(seed):
    chance, seen = random.Random(seed), small_blog()
    elements = [spot.part.id for spot in edits.spots(seen)][:8]

    def any_edit(design):
        element, word = chance.choice(elements), chance.choice(["", "a", "b"])
        options = [update(element, description=word), delete(element), lambda _: seen]
        return chance.choice(options)(design)

    outcomes = set()
    for _ in range(150):
        try:
            now = any_edit(any_edit(seen))
            mine = any_edit(now)
        except InputError:
            continue
        theirs = {
            each.path: each.new for each in differences(seen, now) if isinstance(each.new, str)
        }
        standing = {each.path: each.new for each in differences(seen, mine)}
        has_clash = bool(clashes((seen, now), (now, mine)))
        assert has_clash or theirs.items() <= standing.items()
        outcomes.add(has_clash)
    assert outcomes == {True, False}
