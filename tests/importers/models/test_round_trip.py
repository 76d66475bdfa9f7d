"""The models that Nestwise exports read back as the design that they came from."""

import pytest

from designer.advice import advise
from designer.advice.today import layout_today
from designer.design.fields import allows_unknown
from designer.design.file import load_design, to_data
from designer.design.graph import Graph
from designer.errors import InputError
from designer.examples import EXAMPLES, load_example
from designer.exports import Export
from tests.importers.support import entities, fields, imported, notes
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


def check_round_trip(design):
    advice = advise(design, "mongodb")
    back = imported({PATH: Export(advice).files[PATH].text()})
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


def test_the_code_has_the_last_word_and_can_do_without_the_closing_comment():
    text = Export(advise(load_example("shop"), "mongodb")).files[PATH].text()
    text = text.replace("maxLength: 80, required: true },", "maxLength: 99 },\n age: Number,")
    for version in (text, text.split("/* @nestwise")[0]):
        customer = fields(entities(imported({PATH: version}))["Customer"])
        assert (customer["name"]["max_length"], customer["age"]["type"]) == (99, "double")
        assert not customer["name"].get("required")
    with pytest.raises(InputError, match=r"no longer fits.* no schema “orderSchema”"):
        imported({PATH: text.replace("orderSchema ", "saleSchema ")})
