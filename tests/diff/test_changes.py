import json

import pytest

from designer import edits
from designer.advice import advise
from designer.design.file import design_from_data, to_data
from designer.design.identifiers import with_ids
from designer.design.model import Design
from designer.diagram import inline_svg
from designer.diff import compare
from designer.examples import EXAMPLES, load_example
from tests.support.designs import random_design
from tests.support.sketch import design, entity, field, link
from tests.support.small_blog import small_blog


def without_ids(any_design):
    def strip(data):
        if isinstance(data, dict):
            return {key: strip(value) for key, value in data.items() if key != "id"}
        return [strip(item) for item in data] if isinstance(data, list) else data

    return design_from_data(strip(to_data(any_design)))


def summaries(old, new):
    return [change.summary for change in compare(old, new).edits]


@pytest.mark.parametrize("seed", range(25))
def test_ids_and_locks_are_no_changes(seed):
    plain = random_design(seed)
    assert compare(plain, with_ids(plain)).changes == []
    assert compare(with_ids(plain), with_ids(plain)).changes == []
    assert compare(plain, advise(plain).locked()).changes == []


def test_a_pin_and_its_reason_are_one_edit_in_the_words_of_the_advice():
    def pinned(**pin):
        return design(["Order", "Line"], [link("Order", "Line", 3, 9, **pin)])

    apart = pinned(strategy="parent_ref", reason="Edited alone")
    assert summaries(apart, pinned()) == [
        "Unpinned the relationship “line”, which was pinned as “Line points to Order”."
    ]
    assert summaries(pinned(strategy="subset"), apart) == [
        "Pinned the relationship “line” as “Line points to Order” instead of “Subset”. "
        "The reason given is “Edited alone”."
    ]


RENAMES = [
    ("User", "Member", "entity “User”"),
    ("User.name", "fullName", "field “User.name”"),
    ("User.login", "handle", "field “User.login”"),
    ("Post.links.url", "href", "field “Post.links.url”"),
    ("Address", "Place", "shape “Address”"),
    ("Address.city", "town", "field “Address.city”"),
    ("tags.weight", "rank", "field “tags.weight”"),
    ("video", "film", "subtype “Post: video”"),
    ("posts", "articles", "relationship “posts”"),
    ("show", "Open one", "operation “Show a post”"),
]


@pytest.mark.parametrize("prepare", [lambda same: same, without_ids], ids=["ids", "no ids"])
@pytest.mark.parametrize(("element", "name", "called"), RENAMES)
def test_a_rename_is_one_edit_wherever_it_carries(element, name, called, prepare):
    old = small_blog().replace(overrides={})
    diff = compare(prepare(old), prepare(edits.update(old, element, name=name)))
    expected_id = None if prepare is without_ids else element
    assert [(one.summary, one.element) for one in diff.edits] == [
        (f"Renamed the {called} to “{name}”.", expected_id)
    ]


def thing(*fields):
    return design([{"name": "Thing", "fields": list(fields)}])


def test_ids_tell_swapped_names_apart():
    old = thing(field("a", id="1"), field("b", id="2"))
    assert summaries(old, thing(field("b", id="1"), field("a", id="2"))) == [
        "Renamed the field “Thing.a” to “b”.",
        "Renamed the field “Thing.b” to “a”.",
    ]


def test_unlike_fields_and_fields_with_other_ids_are_not_renames():
    kinds = ["added", "removed"]
    assert [c.kind for c in compare(thing(field("a")), thing(field("b", "int"))).edits] == kinds
    kept = field("kept", id="0")
    old, new = thing(kept, field("a", id="1")), thing(kept, field("b", id="2"))
    assert [change.kind for change in compare(old, new).edits] == kinds


def test_a_block_pasted_with_its_id_is_an_addition():
    old = thing(field("a", id="1"))
    diff = compare(old, thing(field("b", id="1", required=False), field("a", id="1")))
    assert [(change.kind, change.breaking) for change in diff.changes] == [("added", False)]


def test_sentences_name_the_place_and_both_values():
    def grid(most, values):
        cell = {"type": "int", "max": most}
        rows = field("grid", "array", items={"type": "array", "items": cell})
        return thing(rows, field("state", enum=values))

    assert summaries(grid(5, ["a", "b"]), grid(5000, ["b", "c"])) == [
        "Changed the maximum of each item of each item of “Thing.grid” from 5 to 5,000.",
        "Changed the allowed values of “Thing.state”: added “c”; removed “a”.",
    ]


def test_a_zero_is_a_value():
    assert summaries(
        thing(field("n", "int", default=0)), thing(field("n", "int", default=False))
    ) == ["Changed the default of “Thing.n” from 0 to false."]


def family(most):
    return with_ids(
        design(
            [entity("Post", id="post"), entity("Comment", id="comment")],
            [link("Post", "Comment", 3, most, name="comments", id="comments")],
        )
    )


def test_a_strategy_that_the_advice_flips_is_a_breaking_consequence():
    diff = compare(family(5), family(None))
    flip = diff.consequences[0]
    assert (flip.element, flip.breaking) == ("comments", True)
    assert "“Comment points to Post”, instead of “Embed”" in flip.summary
    assert [(one.name, one.kind) for one in diff.schemas] == [
        ("posts", "changed"),
        ("comments", "added"),
    ]
    assert '\n-    "comments": {' in diff.schemas[0].text


def test_the_cost_is_each_designs_own():
    old = small_blog()
    new = edits.update(old, "show", per_second=4000)
    cost = compare(old, new, "cosmos").cost
    assert (cost.before, cost.after) == (advise(old, "cosmos").cost, advise(new, "cosmos").cost)
    assert f"(+{cost.after / cost.before - 1:.1%})" in cost.summary


def test_advice_for_saved_designs_is_reused():
    old, new = advise(small_blog()), advise(edits.update(small_blog(), "Tag", count=9))
    diff = compare(old, new)
    assert (diff.old, diff.new) == (old, new)


def marks(scene):
    return {(row.name, row.mark) for card in scene.cards for row in card.walk() if row.mark}


def test_the_diagram_marks_what_came_went_and_changed():
    old = thing(field("a", max_length=5), field("b", "int"), field("c"))
    new = thing(field("a", max_length=9), field("c"), field("d", "date"))
    for view in ("entities", "documents"):
        scene = compare(old, new).scene(view)
        assert marks(scene) == {("a", "changed"), ("b", "removed"), ("d", "added")}
        svg = inline_svg(scene)
        assert all(f">{text}<" in svg for text in ("~ a", "− b", "+ d", "c"))


def test_the_diagram_shows_an_entity_in_its_old_and_its_new_place():
    scene = compare(family(5), family(None)).scene()
    assert marks(scene) == {("comments", "removed"), ("comments", "added")}
    assert [arrow.mark for arrow in scene.arrows] == ["added"]


@pytest.mark.parametrize("name", EXAMPLES)
def test_a_first_version_only_adds(name):
    new = load_example(name)
    diff = compare(Design(name=new.name, description=new.description, target=new.target), new)
    assert not diff.breaking
    assert {change.kind for change in diff.consequences} == {"added"}
    assert all(json.loads("".join(x[1:] for x in s.text.split("\n")[3:])) for s in diff.schemas)


@pytest.mark.parametrize("seed", range(20))
def test_unrelated_designs_can_be_compared_and_drawn(seed):
    diff = compare(random_design(seed), random_design(seed + 100), ("mongodb", "cosmos")[seed % 2])
    for view in ("entities", "documents"):
        scene = diff.scene(view)
        assert inline_svg(scene).count('class="dg-arrow') == len(scene.arrows)
