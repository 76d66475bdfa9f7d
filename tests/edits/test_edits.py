import pytest
from hypothesis import given
from hypothesis import strategies as st

from designer import edits
from designer.design.fields import Field
from designer.design.file import read_design, write_design
from designer.design.identifiers import with_ids
from designer.design.model import Entity, Variant
from designer.design.operations import Operation
from designer.design.validation import validate
from designer.edits.retype import retyped
from designer.edits.revert import revert
from designer.errors import DesignError
from tests.support.designs import designs
from tests.support.small_blog import small_blog

BLOG = small_blog()
IDS = [spot.part.id for spot in edits.spots(BLOG)]


def part(design, element):
    return edits.locate(design, element).part


@pytest.mark.parametrize("element", IDS)
def test_any_rename_keeps_the_design_whole_and_can_be_reversed(element):
    renamed = validate(edits.update(BLOG, element, name="Other"))
    assert part(renamed, element).name == "Other"
    assert edits.update(renamed, element, name=part(BLOG, element).name) == BLOG


@pytest.mark.parametrize("element", IDS)
def test_any_delete_leaves_a_valid_design_and_can_be_reverted(element):
    left, _ = edits.delete(BLOG, element)
    assert element not in {spot.part.id for spot in edits.spots(left)}
    assert read_design(write_design(left).encode()) == left
    assert revert(left, BLOG, left) == BLOG


@given(st.lists(st.tuples(st.sampled_from(IDS), st.sampled_from("dmabc")), max_size=12))
def test_any_run_of_edits_leaves_a_valid_design(steps):
    design = BLOG
    for element, action in steps:
        if element not in {spot.part.id for spot in edits.spots(design)}:
            continue
        if action == "d":
            design, _ = edits.delete(design, element)
        elif action == "m":
            design = edits.move(design, element, 0)
        else:
            design = edits.update(design, element, name=f"{action} {element}")
        assert read_design(write_design(design).encode()) == design


@given(designs(), st.randoms())
def test_renames_and_deletes_keep_any_design_valid(design, random):
    design = with_ids(design)
    elements = [spot.part for spot in edits.spots(design)]
    for element in random.sample(elements, min(len(elements), 8)):
        validate(edits.update(design, element.id, name="A fresh name"))
        left = validate(edits.delete(design, element.id)[0])
        assert revert(left, design, left) == design


def test_a_field_rename_reaches_its_own_uses_and_no_namesake():
    design = edits.update(BLOG, "Post.createdAt", name="at")
    assert part(design, "search").sort[0].field == "at"
    assert part(design, "show") is part(BLOG, "show")


def test_renames_reach_pins_and_decisions():
    design = edits.update(edits.update(BLOG, "User.name", name="alias"), "User", name="Member")
    design = edits.update(design, "posts", name="wrote")
    lock = design.decisions["cosmos"]
    assert part(design, "posts").copies == ("Member.alias",)
    assert lock.relationships["wrote"].copies == (("Member", "alias"),)
    assert lock.collections["Member"].name == "users"
    assert part(design, "Post").unique == (("wrote", "title"),)


def test_a_new_discriminator_name_reaches_operations():
    variants = part(BLOG, "Post").variants.replace(discriminator="format")
    assert "format" in part(edits.update(BLOG, "Post", variants=variants), "search").fields


def test_a_path_stays_while_another_variant_has_the_field():
    audio = Variant(id="audio", name="audio", fields=[Field(id="s", name="seconds", type="int")])
    design, losses = edits.delete(edits.add(BLOG, audio, "Post"), "video.seconds")
    assert losses == []
    assert part(design, "search") == part(BLOG, "search")


def test_a_delete_says_what_goes_with_it():
    assert edits.delete(BLOG, "Post.title")[1] == [
        "Post’s rule that makes unique posts and title",
        "the use of title in “Search”",
        "the operation “Retitle”",
    ]
    assert edits.delete(BLOG, "Comment")[1] == [
        "its fields text, createdAt",
        "the relationship “comments”",
        "the use of comments in “Show a post”",
        "the operation “Add a comment”",
    ]


@pytest.mark.parametrize("gone", ["Post.title", "comments"])
def test_a_write_that_loses_a_condition_goes_while_a_read_widens(gone):
    where = [{"field": "title"}, {"relationship": "comments"}]
    purge = Operation(name="Purge", kind="delete", entity="Post", where=where)
    before = edits.add(edits.add(BLOG, purge), purge.replace(name="Find", kind="read"))
    after, losses = edits.delete(before, gone)
    kept = {operation.name: operation for operation in after.operations}
    assert "Purge" not in kept
    assert "the operation “Purge”" in losses
    assert len(kept["Find"].where) == 1


def test_a_twin_name_is_blamed_on_the_name():
    for attempt in (
        lambda: edits.add(BLOG, Entity(name="Tag")),
        lambda: edits.update(BLOG, "Post.title", name="links"),
    ):
        with pytest.raises(DesignError) as fault:
            attempt()
        assert fault.value.key == "name"


def test_fields_go_inside_the_items_of_an_array_and_can_be_reordered():
    design = edits.add(BLOG, Field(id="n", name="note", type="string"), "Post.links", depth=1)
    fields = part(edits.move(design, "n", 0), "Post.links").items.fields
    assert [field.name for field in fields] == ["note", "url"]


def test_a_new_type_drops_only_what_no_longer_fits():
    field = Field(name="n", type="int", min=1, default=2, required=True)
    assert retyped(field, ("double",), {}) == field.replace(type="double")
    assert retyped(field, ("date",), {}) == Field(name="n", type="date", required=True)


def test_nested_fields_survive_a_new_type_or_refuse_it():
    links = part(BLOG, "Post.links")
    single = retyped(links, ("object",), {})
    assert single.fields == links.items.fields
    assert retyped(single, ("array",), {}).items == links.items
    with pytest.raises(DesignError, match="holds 1 field"):
        retyped(links, ("string",), {})


def test_revert_keeps_later_edits_to_other_keys():
    mine = edits.update(BLOG, "Post.title", max_length=80)
    theirs = edits.update(mine, "Post.title", unique=True)
    assert revert(theirs, BLOG, mine) == edits.update(BLOG, "Post.title", unique=True)


def test_revert_of_a_rename_reaches_what_has_used_the_new_name_since():
    mine = edits.update(BLOG, "Comment.text", name="body")
    theirs = edits.update(mine, "comment", fields=["body"])
    assert part(validate(revert(theirs, BLOG, mine)), "comment").fields == ("text",)


def test_revert_refuses_to_overwrite_a_later_edit():
    mine = edits.update(BLOG, "Tag", count=1)
    with pytest.raises(DesignError, match="“Tag” has been changed since"):
        revert(edits.update(mine, "Tag", count=2), BLOG, mine)
