"""Overrides, locks, keys and stored names through edits."""

from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer import edits
from designer.advice import advise
from designer.advice.attributes import apply_suggestion
from designer.advice.overrides import carried_through
from designer.design.fields import Field, members
from designer.design.graph import identity_of
from designer.design.identifiers import with_ids
from designer.design.model import Relationship
from designer.design.pins import NO_PIN
from designer.design.storage import Override
from designer.design.validation import validate
from designer.edits.retype import retyped
from designer.edits.revert import revert
from designer.errors import DesignError
from designer.examples import load_example
from designer.layout.lookups import locate_stored
from tests.support import sketch
from tests.support.designs import STRATEGIES, designs
from tests.support.small_blog import small_blog

BLOG = small_blog()
SHOP = with_ids(load_example("shop"))


def saved(old, new):
    """As the store saves an edit."""
    return carried_through(old, validate(with_ids(new)), advise)


def spot(design, label):
    return next(spot for spot in edits.spots(design) if spot.label == label)


def updated(design, label, /, **changes):
    return saved(design, edits.update(design, spot(design, label).part.id, **changes)).design


def indexed(design, entity, *fields, **keys):
    override = Override(indexes=[{"fields": fields}] if fields else [], **keys)
    return edits.set_override(design, design.target, entity, override)


def index_of(design, entity):
    return design.overrides[design.target][entity].indexes[0].fields


def stored(design, entity):
    return [slot.name for slot in advise(design).layout.home(entity).node.slots]


def unused(design):
    codes = ("bad-override", "unused-override")
    return [finding for finding in advise(design).findings if finding.code in codes]


def library(**pin):
    loans = sketch.link("Member", "Loan", 50, name="loans", **{"strategy": "parent_ref"} | pin)
    return with_ids(sketch.design(["Member", "Loan"], [loans]))


def test_an_index_on_a_copy_follows_its_field_its_entity_and_the_naming():
    design = updated(indexed(SHOP, "Product", "-categoryName"), "Category.name", name="title")
    assert index_of(design, "Product") == ("-categoryTitle",)
    design = updated(design, "Category", name="Aisle")
    assert index_of(design, "Product") == ("-aisleTitle",)
    design = saved(design, design.replace(naming="snake_case")).design
    assert index_of(design, "Product") == ("-aisle_title",)
    assert unused(design) == []


def test_a_shard_key_and_an_expiry_follow_a_snapshot():
    design = library(snapshots=["Member.at", "label"])
    ttl = {"seconds": 60, "field": "memberAt"}
    design = indexed(design, "Loan", shard_key=["memberLabel", "_id"], ttl=ttl)
    design = updated(updated(design, "Member.at", name="joined"), "Member.label", name="card")
    override = design.overrides["mongodb"]["Loan"]
    assert (override.shard_key, override.ttl.field) == (("memberCard", "_id"), "memberJoined")


def test_a_bare_snapshot_stays_with_its_entity_when_the_other_gains_that_field():
    loans = sketch.link("Member", "Loan", snapshots=["fee"])
    loan = sketch.entity("Loan", fields=[sketch.field("fee")])
    design = updated(with_ids(sketch.design(["Member", loan], [loans])), "Member.text", name="fee")
    assert design.relationships[0].snapshots == ("Loan.fee",)


def test_renames_reach_keys_and_locks_on_every_target():
    design = edits.set_override(BLOG, "cosmos", "Comment", Override(partition_key=["/postId"]))
    design = updated(updated(design, "User.name", name="alias"), "Post.createdAt", name="at")
    override = design.overrides["mongodb"]["Post"]
    assert (override.indexes[0].fields, override.ttl.field) == (("title", "-at"), "at")
    assert design.decisions["cosmos"].collections["User"].key == ("/alias",)
    for label, change, key in (
        ("Post", {"name": "Article"}, "/articleId"),
        ("comments", {"parents": {"field": "on"}}, "/on"),
    ):
        edited = updated(design, label, **change)
        assert edited.overrides["cosmos"]["Comment"].partition_key == (key,)


def test_a_path_that_could_name_two_fields_follows_the_one_that_is_stored():
    design = library(strategy="child_refs", fields=[sketch.field("label")])
    design = indexed(design, "Member", "loans.label")
    assert index_of(updated(design, "loans.label", name="note"), "Member") == ("loans.note",)
    assert index_of(updated(design, "Loan.label", name="note"), "Member") == ("loans.label",)


def test_a_name_with_a_dot_is_written_so_that_it_stays_one_name():
    assert index_of(updated(BLOG, "Post.createdAt", name="a.b"), "Post") == ("title", "-/a.b")


def test_a_path_follows_its_value_into_another_strategy():
    design = indexed(library(strategy="child_refs"), "Member", "loanIds")
    assert index_of(updated(design, "loans", copies=["Loan.label"]), "Member") == ("loans._id",)


def test_an_index_whose_value_is_no_longer_stored_stays_and_the_edit_says_so():
    design = indexed(library(copies=["Member.label"]), "Loan", "memberLabel")
    after = saved(design, edits.update(design, design.relationships[0].id, copies=[]))
    assert after.design.overrides == design.overrides
    assert after.effects == [
        "This affects Loan. The index on memberLabel is left out: loans has no “memberLabel”."
    ]


def test_an_index_goes_with_the_field_that_was_copied():
    design = indexed(SHOP, "Product", "categoryName")
    after = saved(design, edits.delete(design, spot(design, "Category.name").part.id)[0])
    assert (after.design.overrides, after.losses) == ({}, ["Product’s index on categoryName"])


def test_an_attribute_array_takes_over_indexes_and_leaves_keys_alone():
    sizes = [sketch.field(f"size{size}", "int") for size in ("Small", "Medium", "Large")]
    plain = with_ids(sketch.design([sketch.entity("Shirt", fields=sizes)]))
    design = indexed(plain, "Shirt", "label", "sizeSmall", "sizeLarge")
    after = saved(design, apply_suggestion(design, advise(design).suggestions[0])).design
    assert index_of(after, "Shirt") == ("label", "sizes.name", "sizes.value")
    assert unused(after) == []
    assert advise(indexed(plain, "Shirt", shard_key=["sizeSmall"])).suggestions == []


def test_undo_takes_along_an_index_that_was_added_since():
    before = indexed(SHOP, "Product", "categoryName")
    after = saved(before, before.replace(naming="snake_case")).design
    later = Override(indexes=[{"fields": ["category_name"]}, {"fields": ["category_id"]}])
    undone = revert(edits.set_override(after, "mongodb", "Product", later), before, after)
    indexes = undone.overrides["mongodb"]["Product"].indexes
    assert [index.fields for index in indexes] == [("categoryName",), ("categoryId",)]


def test_undo_refuses_to_take_away_what_a_later_index_needs():
    after = edits.add(BLOG, Field(id="new", name="hue", type="string"), "Tag")
    with pytest.raises(DesignError, match="Tag’s index on hue would be lost"):
        revert(indexed(after, "Tag", "hue"), BLOG, after)


GUARANTOR = Relationship(
    id="guarantor", name="guarantor", parent="Member", child="Loan", strategy="parent_ref"
)


def test_a_second_relationship_leaves_the_first_one_its_names():
    one = library(copies=["Member.label"], counted=True)
    two = saved(one, edits.add(one, GUARANTOR)).design
    assert stored(two, "Loan") == [*stored(one, "Loan"), "guarantorId"]
    assert stored(two, "Member") == stored(one, "Member")
    assert "personId" in stored(updated(two, "Member", name="Person"), "Loan")
    assert saved(two, edits.delete(two, "guarantor")[0]).design == one
    alone = saved(two, edits.delete(two, one.relationships[0].id)[0]).design
    assert stored(alone, "Loan")[-1] == "guarantorId"


def test_two_relationships_from_a_file_keep_the_names_that_they_always_had():
    design = validate(edits.add(library(), GUARANTOR))
    assert stored(design, "Loan")[-2:] == ["loansId", "guarantorId"]
    third = GUARANTOR.replace(id="third", name="checker")
    design = saved(design, edits.add(design, third)).design
    assert stored(design, "Loan")[-3:] == ["loansId", "guarantorId", "checkerId"]


def keyed(name, **keys):
    member = sketch.entity("Member", fields=[sketch.field(name, "int") | keys])
    loans = sketch.link("Member", "Loan", 50, strategy="parent_ref")
    return with_ids(sketch.design([member, "Loan"], [loans]))


def reference_type(design):
    return advise(design).layout.home("Loan").node.slots[-1].field.type


@pytest.mark.parametrize("name", ["id", "_id"])
def test_the_key_stays_the_key_under_a_new_name(name):
    design = updated(indexed(keyed(name), "Member", "label", "_id"), f"Member.{name}", name="nr")
    assert (design.entities[0].key, reference_type(design)) == (("nr",), "int")
    assert index_of(design, "Member") == ("label", "_id")


def test_another_field_does_not_take_the_key_by_its_name():
    assert updated(keyed("id"), "Member.text", name="_id").entities[0].key == ("id",)


def test_an_edit_that_changes_the_identity_says_so():
    design = keyed("id")
    after = saved(design, edits.delete(design, spot(design, "Member.id").part.id)[0])
    assert after.effects == [
        "Member is now identified by a generated id, and references to it take that type."
    ]


def test_a_key_field_cannot_be_optional():
    for change in ({"required": False}, {"nullable": True}):
        with pytest.raises(DesignError, match="identifies each Member") as fault:
            updated(keyed("id"), "Member.id", **change)
        assert [fault.value.key] == list(change)
    loose = keyed("nr", required=False, nullable=True)
    for design in (updated(loose, "Member", key=["nr"]), updated(loose, "Member.nr", name="id")):
        field = design.entities[0].fields[-1]
        assert (field.required, field.nullable) == (True, False)
    stored_so = keyed("id", required=False)
    assert updated(stored_so, "Member.id", min=1).entities[0].fields[-1].min == 1


def stored_paths(layout, node, above=()):
    for slot in node.slots:
        yield (path := (*above, slot.name))
        if slot.node:
            yield from stored_paths(layout, slot.node, path)
        else:
            yield from ((*path, field.name) for field in members(slot.field, layout.graph.shapes))


def with_valid_overrides(design, random):
    """An index on every stored path, and a key and an expiry where one that is drawn works."""
    layout = advise(design).layout
    key = "partition_key" if layout.target.partitioned else "shard_key"
    for entity in layout.graph.entities:
        if (root := layout.home(entity).root).entity != entity:
            continue
        texts = [".".join(path) for path in stored_paths(layout, root)]
        texts = [text for text in texts if locate_stored(layout.documents, root, text)]
        override = Override(indexes=[{"fields": [text]} for text in dict.fromkeys(texts)])
        ttl = {"seconds": 60, "field": random.choice(texts)}
        for more in ({}, {key: [random.choice(texts)]}, {"ttl": ttl}):
            trial = edits.set_override(design, design.target, entity, override.replace(**more))
            if not unused(trial):
                design, override = trial, override.replace(**more)
    return design


def any_edit(design, random):
    """One of each kind that the workspace can make. A DesignError if it refuses."""
    one = random.choice(list(edits.spots(design)))
    element, names = one.part.id, ["id", "_id", "type", "count", "ttl", "userId", "a b", "Fresh"]
    ends = {end: random.choice(design.entities).name for end in ("parent", "child")}
    kind = random.choice(["one-to-one", "one-to-many", "many-to-many"])
    other = "camelCase" if design.naming == "snake_case" else "snake_case"
    possible = [
        lambda: edits.update(design, element, name=random.choice(names)),
        lambda: edits.update(design, element, name="Renamed one"),
        lambda: edits.delete(design, element)[0],
        lambda: edits.move(design, element, 0),
        lambda: edits.add(design, Relationship(name="another", kind=kind, **ends)),
        lambda: design.replace(naming=other),
    ]
    shapes = {shape.name: shape for shape in design.shapes}
    new_type = (random.choice(["string", "date", "array", "binary"]),)
    changes = {
        "field": [{"required": False}, {"description": "Words"}],
        "entity": [{"count": 5}, {"key": [field.name for field in one.part.fields[:1]]}]
        if one.kind == "entity"
        else [],
        "operation": [{"per_second": 0}, {"per_second": 10**5}],
        "relationship": [
            NO_PIN,
            NO_PIN | {"strategy": random.choice(STRATEGIES)},
            {"kind": kind, "children": {}, "parents": {}},
            {"parents": {"field": "holder"}},
            ends,
        ],
    }
    for keys in changes.get(one.kind, ()):
        possible.append(lambda keys=keys: edits.update(design, element, **keys))
    if one.kind == "field":
        possible.append(lambda: one.put(retyped(one.part, new_type, shapes)))
    if one.kind in ("entity", "relationship"):
        field = Field(name=random.choice(names), type="int")
        possible.append(lambda: edits.add(design, field, element))
    return validate(with_ids(random.choice(possible)()))


def values_in(design):
    """What there is to store. An edit that leaves all of it has no cause to drop an override."""
    ids = {entity.name: entity.id for entity in design.entities}
    values = {(spot.part.id, getattr(spot.part, "type", "")) for spot in edits.spots(design)}
    values |= {(r.id, ids[r.parent], ids[r.child], r.kind) for r in design.relationships}
    return values | {(e.id, *(field.id for field in identity_of(e))) for e in design.entities}


@settings(max_examples=40)
@given(designs(), st.integers(0, 2**32).map(Random))
@pytest.mark.slow
def test_no_edit_leaves_a_valid_override_broken_unless_it_says_so(design, random):
    design = with_valid_overrides(with_ids(design), random)
    for _ in range(12):
        try:
            edited = any_edit(design, random)
        except DesignError:
            continue
        after = saved(design, edited)
        validate(after.design)
        for finding in unused(after.design):
            assert any(finding.message in sentence for sentence in after.effects)
        assert not after.losses or values_in(design) - values_in(edited)


def indexed_values(design):
    """By entity: what each index is on, as the layout's own slots tell it."""
    layout, found = advise(design).layout, []
    for entity in design.entities:
        root = layout.home(entity.name).root
        override = design.overrides.get(design.target, {}).get(entity.name, Override())
        for index in override.indexes:
            node, trail = root, []
            for name in locate_stored(layout.documents, root, index.fields[0]).path:
                slot = (
                    next((slot for slot in node.slots if slot.name == name), None) if node else None
                )
                node = slot and slot.node
                trail += (
                    [
                        (
                            slot.role,
                            slot.hop and slot.hop.relationship.id,
                            slot.field and slot.field.id,
                        )
                    ]
                    if slot
                    else []
                )
            found.append((entity.id, trail))
    return found


@settings(max_examples=40)
@given(designs(), st.integers(0, 2**32).map(Random))
def test_new_names_leave_each_index_on_the_same_value_and_need_no_word(design, random):
    design = with_valid_overrides(with_ids(design), random)
    design = advise(design).locked()
    before = indexed_values(design)
    for number, one in enumerate(random.choices(list(edits.spots(design)), k=6)):
        if one.part.name not in ("id", "_id"):
            design, *said = edits.carried(
                design, edits.update(design, one.part.id, name=f"n{number}")
            )
            assert said == [[], []]
    other = "camelCase" if design.naming == "snake_case" else "snake_case"
    design = edits.carried(design, design.replace(naming=other)).design
    assert indexed_values(design) == before
    assert unused(design) == []
