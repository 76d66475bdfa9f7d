"""The models that Nestwise exports read back as the design that they came from."""

from functools import cache

import pytest

from designer.advice import advise
from designer.advice.today import layout_today
from designer.design.fields import allows_unknown
from designer.design.file import design_from_data, load_design, to_data
from designer.design.graph import Graph
from designer.examples import EXAMPLES, load_example
from designer.exports import Export
from tests.importers.support import entities, fields, imported, links, notes
from tests.support.designs import random_design
from tests.support.programs import shared

PATH = "models/mongoose.mjs"


def meaning(part, design):
    """Without ids, figures, and the ways to write one rule."""
    if isinstance(part, list):
        return {one["name"]: meaning(one, design) for one in part}
    dropped = ("id", "avg_size", "avg_items", "count", "assumed", "standalone", "area")
    kept = {key: value for key, value in part.items() if key not in dropped}
    kept = {k: v for k, v in kept.items() if not (k.startswith(("min_", "source_")) and not v)}
    kept.pop("source_indexes", None)
    kept["description"] = " ".join(kept.get("description", "").split())
    kept |= {
        k: meaning(kept[k], design) for k in kept.keys() & {"fields", "items", "variants", "cases"}
    }
    stated = kept.pop("allow_unknown_fields", None)
    if kept.get("fields") and "type" in kept:
        kept["is_open"] = allows_unknown(stated, design.allow_unknown_fields)
    return kept


def model_of(design):
    graph, data = Graph(design), to_data(design)
    made = {key: meaning(data.get(key, []), design) for key in ("entities", "shapes")}
    for name, entity in made["entities"].items():
        stated = graph.entities[name].allow_unknown_fields
        entity["is_open"] = allows_unknown(stated, design.allow_unknown_fields)
        for field in graph.identity(name):  # which is stored as required, whatever it says
            entity["fields"].get(field.name, {}).update(required=True, nullable=False)
    made["relationships"] = {
        link.name: (
            (link.parent, link.child, link.kind, link.on_delete),
            [(side.min, side.max) for side in (link.children, link.parents)],
            meaning(to_data(link).get("fields", []), design),
        )
        for link in design.relationships
    }
    return made


def stored(layout):
    return {
        (place.collection.name, *(above.name for above in place.slots), slot.name)
        for place in layout.places()
        for slot in place.node.slots
    }


def is_set_aside(result):
    return any("closing comment" in text for _, text in notes(result, "skipped"))


def check_round_trip(design):
    advice = advise(design, "mongodb")
    back = imported({PATH: Export(advice).files[PATH].text()})
    assert not is_set_aside(back)
    assert model_of(back.design) == model_of(design)
    assert {link.name: link.stored_as or link.strategy for link in back.design.relationships} == {
        name: choice.strategy for name, choice in advice.layout.choices.items()
    }
    return advice, back


@pytest.mark.parametrize("name", EXAMPLES)
def test_an_example_comes_back_and_knows_how_it_is_stored(name):
    advice, back = check_round_trip(load_example(name))
    assert notes(back, "skipped") == []
    # Which fields a subset or a bucket holds follows from the operations, which are not exported.
    is_exact = all(one.stored_as not in ("subset", "bucket") for one in back.design.relationships)
    today = {path for path in stored(layout_today(back.design)) if is_exact or len(path) == 2}
    assert today - stored(advice.layout) == set()


def test_awkward_names_come_back():
    check_round_trip(load_design(shared("designs/awkward.design.json")))


@pytest.mark.parametrize("seed", range(12))
def test_any_design_comes_back(seed):
    check_round_trip(random_design(seed))


@cache
def shop():
    return Export(advise(load_example("shop"), "mongodb")).files[PATH].text()


def edited(old, new):
    assert old in shop()
    return imported({PATH: shop().replace(old, new, 1)})


MODELS = 'export const Order = mongoose.model("Order", orderSchema);'


@pytest.mark.parametrize(
    ("old", "new", "path", "rules"),
    [
        ("80, required: true },", "99 },", "Customer.name", {"max_length": 99, "required": None}),
        ("    email: {", "age: Number, email: {", "Customer.age", {"type": "double"}),
        ("/^.+@[^@]+$/u", "/^a/", "Customer.email", {"pattern": "^a", "unique": True}),
        ("between(0.5, 2000)", "between(1, 9)", "Product.price", {"min": 1, "max": 9}),
        ("total: { type: Decimal128", "total: { type: Number", "Order.total", {"type": "double"}),
        ("    total: {", "// With tax.\ntotal: {", "Order.total", {"description": "With tax."}),
        (MODELS, f'{MODELS} orderSchema.path("total").required(false)', "Order.total",
         {"required": None}),
    ],
)  # fmt: skip
def test_an_edited_field_is_read_from_the_code(old, new, path, rules):
    back = edited(old, new)
    entity, name = path.split(".")
    field = fields(entities(back)[entity])[name]
    assert {key: field.get(key) for key in rules} == rules
    assert links(back)["products"].copies == ("Category.name",)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('ref: "Category", required: true', 'ref: "Category"'),
        ('customerId: { type: ObjectId, ref: "Customer", required: true },', ""),
        ("placedAt: {", 'giftFor: { type: ObjectId, ref: "Customer" }, placedAt: {'),
        ("placedAt: {", 'gift: { to: [{ type: ObjectId, ref: "Customer" }] }, placedAt: {'),
        ("sized(1, 50)", "sized(1, 9)"),
        ("min: 1, max: 10", "min: 1, max: 99"),
        ('"email_1", unique: true', '"email_1"'),
        ("name: { type: String, maxLength: 60, required: true },", ""),  # which is copied
        ('mongoose.model("Order"', 'mongoose.model("Sale"'),
        (MODELS, f'{MODELS} mongoose.model("Review", new Schema({{ text: String }}))'),
        ('{"entities"', '{"entities'),
    ],
)
def test_the_comment_gives_way_to_any_other_edit(old, new):
    back = edited(old, new)
    assert is_set_aside(back)
    without = shop().replace(old, new, 1).split("/* @nestwise")[0]
    assert back.design == imported({PATH: without}).design


def test_another_file_may_refer_to_exported_models():
    review = "mongoose.model('Review', new Schema({of: {type: ObjectId, ref: 'Product'}}))"
    back = imported({PATH: shop(), "review.js": review})
    assert ("Product", "Review") in {(one.parent, one.child) for one in back.design.relationships}


def test_a_formatter_makes_no_edit():
    code, mark, comment = shop().partition("/* @nestwise")
    code = code.replace('"', "'").replace(": true }", ": true,\n}").replace("  ", "\t")
    back = imported({PATH: (code + mark + comment).replace("\n", "\r\n")})
    assert back.design == imported({PATH: shop()}).design


def test_text_that_looks_like_the_comment_stays_text():
    data = to_data(load_example("shop"))
    for part in (data["entities"][0], data["entities"][0]["fields"][0], data["relationships"][0]):
        part["description"] = "*/ mongoose.model('X', new Schema({})) /* @nestwise"
    check_round_trip(design_from_data(data))
