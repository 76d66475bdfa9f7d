"""Edits leave every operation valid, and either as it was or named among the losses."""

import random

import pytest

from designer import edits
from designer.design.fields import Field, follow
from designer.design.graph import Graph
from designer.design.operations import Condition, Include, Operation, Total
from designer.design.totals import sorted_by
from designer.design.validation import validate
from designer.design.values import as_path
from designer.edits.retype import retyped
from designer.errors import DesignError
from tests.support.every_operation import EVERY, IDS


def operation(design, name):
    return next((one for one in design.operations if one.name == name), None)


def meaning(graph, entity, item, via=None):
    """An operation or an item with ids for all that it names, which no rename may change."""

    def field_ids(path):
        own = graph.every_field(entity) + (via.relationship.fields if via else ())
        found = follow(own, as_path(path), graph.shapes)
        return "id" if graph.is_identity(entity, as_path(path)) else [one.id for one in found]

    keys = dict(vars(item))
    if isinstance(item, Operation):
        keys |= {"name": "", "entity": graph.entities[entity].id}
    if keys.get("field"):
        keys["field"] = field_ids(item.field)
        variants = graph.entities[entity].variants
        if variants and item.path == (variants.discriminator,) and keys.get("value"):
            cases = {case.name: case.id for case in variants.cases}
            keys["value"] = [cases[name] for name in (as_path(item.value))]
    if keys.get("relationship"):
        hop = graph.hop_of(entity, item)
        keys["relationship"] = hop.relationship.id
        entity, via = hop.other, hop if isinstance(item, Include) else None
    for key in keys.keys() & {"fields", "increments"}:
        keys[key] = [field_ids(path) for path in keys[key]]
    if keys.get("kind") == "aggregate":
        keys["sort"] = [sorted_by(item, key) for key in item.sort]
    for key in keys.keys() & {"where", "any", "group_by", "totals", "sort", "with_"}:
        keys[key] = [meaning(graph, entity, inner, via) for inner in keys[key]]
    return keys


def meanings(design):
    graph = Graph(design)
    return {one.id: meaning(graph, one.entity, one) for one in design.operations}


def random_edit(design, rng):
    spots = list(edits.spots(design))
    spot, action = rng.choice([one for one in spots if one.kind != "operation"]), rng.random()
    if action < 0.5:
        names = [rng.choice(spots).part.name, f"new{rng.randrange(99)}", "quantity", "sold"]
        return edits.update(design, spot.part.id, name=rng.choice(names)), []
    if action < 0.55:
        return edits.move(design, spot.part.id, 0), []
    if action < 0.7 and spot.kind == "field":
        types = (rng.choice(["string", "int", "double", "date", "bool", "array", "geoPoint"]),)
        return spot.put(retyped(spot.part, types, {})), []
    return edits.delete(design, spot.part.id)


@pytest.mark.parametrize("seed", range(30))
def test_no_edit_changes_an_operation_without_saying_so(seed):
    rng, design, made = random.Random(seed), EVERY, 0
    while made < 8 and design.entities:
        try:
            edited, losses = random_edit(design, rng)
            validate(edited)
        except DesignError:
            continue
        before, after = meanings(design), meanings(edited)
        for one in design.operations:
            if one.id not in after:
                assert f"the operation “{one.name}”" in losses
            elif before[one.id] != after[one.id]:
                assert any(loss.endswith(f" in “{one.name}”") for loss in losses), one.name
        design, made = edited, made + 1


@pytest.mark.parametrize("label", IDS)
def test_anything_can_be_deleted_and_renamed_there_and_back(label):
    validate(edits.delete(EVERY, IDS[label])[0])
    renamed = validate(edits.update(EVERY, IDS[label], name="other"))
    assert meanings(renamed) == meanings(EVERY)
    assert edits.update(renamed, IDS[label], name=label.rpartition(".")[2]) == EVERY


@pytest.mark.parametrize(
    ("label", "name"),
    [
        ("Product.views", "Count a view"),  # It would come to set every field.
        ("Product.embedding", "Alike"),
        ("Visit.day", "Count a visit"),
    ],
)
def test_an_operation_goes_with_its_purpose(label, name):
    left, losses = edits.delete(EVERY, IDS[label])
    assert operation(left, name) is None
    assert [loss for loss in losses if name in loss] == [f"the operation “{name}”"]


def test_what_depends_on_a_deleted_field_goes_with_it():
    left, losses = edits.delete(EVERY, IDS["Product.addedAt"])
    assert not operation(left, "Browse").paged
    assert "the paging of “Browse”" in losses
    left, _ = edits.delete(EVERY, IDS["Sale.price"])
    assert [key.field for key in operation(left, "Sales by month").sort] == ["soldAt"]
    assert operation(left, "Show a product").with_[0].totals == (Total(name="sold", of="count"),)
    left, _ = edits.delete(EVERY, IDS["stock.quantity"])
    assert operation(left, "Show a shop").with_ == ()


@pytest.mark.parametrize(
    ("given", "renamed", "deleted"),
    [
        (("eq", "book"), ("eq", "tome"), "the operation goes"),
        (("ne", "book"), ("ne", "tome"), "the condition goes"),
        (("in", ["film", "book"]), ("in", ["film", "tome"]), ("in", ["film"])),
        (("prefix", "bo"), ("in", ["tome", "boxed"]), ("prefix", "bo")),
        (("range", ["c", None]), ("in", ["film"]), ("range", ["c", None])),
    ],
)
def test_a_fixed_value_follows_its_subtype(given, renamed, deleted):
    where = (Condition(field="code"), Condition(field="kind", op=given[0], value=given[1]))
    purge = Operation(name="Purge", kind="delete", entity="Product", where=where)
    design, book = validate(EVERY.replace(operations=[purge])), IDS["Product.book"]

    def outcome(edited):
        if not validate(edited).operations:
            return "the operation goes"
        tests = ((one.op, one.value) for one in edited.operations[0].where[1:])
        return next(tests, "the condition goes")

    assert outcome(edits.update(design, book, name="tome")) == renamed
    assert outcome(edits.delete(design, book)[0]) == deleted


def test_a_field_cannot_take_the_place_of_a_links_field():
    for attempt in (
        lambda: edits.update(EVERY, IDS["Product.views"], name="quantity"),
        lambda: edits.update(EVERY, IDS["stock.quantity"], name="views"),
        lambda: edits.add(EVERY, Field(name="quantity", type="int"), IDS["Product"]),
    ):
        with pytest.raises(DesignError, match="“Show a shop” would get the wrong one"):
            attempt()
