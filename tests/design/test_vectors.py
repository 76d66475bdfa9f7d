import io
import json
from math import hypot

import bson
import pytest
from jsonschema import Draft202012Validator

from designer.advice import advise
from designer.design.fields import Field
from designer.design.sentences import describe_field, type_label
from designer.diff import compare
from designer.edits.retype import retyped
from designer.errors import DesignError
from designer.importers.reading import ImportOptions, import_sources
from designer.importers.streams import Source
from designer.samples.making import example
from tests.support.exports import exported, read_json, samples
from tests.support.sketch import BY_ID, NEWEST, design, entity, field, link, operation

VECTOR = field("embedding", "vector", dimensions=1536)
SMALL = field("colour", "vector", dimensions=3, similarity="dot")


def chunks(*fields, operations=(), **keys):
    chunk = entity("Chunk", fields=fields or [VECTOR])
    return design(["Doc", chunk], [link("Doc", "Chunk", 40, **keys)], operations)


def imported(name, text, **options):
    return import_sources([Source(name, io.BytesIO(text.encode()))], ImportOptions(**options))


def vectors(found):
    fields = (one for owner in found.entities for one in owner.fields if one.type == "vector")
    return {one.name: (one.dimensions, one.similarity) for one in fields}


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"dimensions": None}, "is required for a vector"),
        ({"dimensions": 10**6}, "at most 16,384"),
        ({"type": ["vector", "string"]}, "cannot mix"),
        ({"unique": True}, "does not apply"),
        ({"type": "string"}, "does not apply"),
    ],
)
def test_a_vector_is_checked(keys, message):
    with pytest.raises(DesignError, match=message):
        chunks(VECTOR | keys)


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_samples_have_the_estimated_size_and_schemas_hold_them_to_their_length(target):
    export = exported(chunks(strategy="parent_ref"), target)
    stored = samples(export, export.layout.collection_of("Chunk"))[0]
    schema = Draft202012Validator(read_json(export, "schemas/chunks.schema.json"))
    assert schema.is_valid(stored)
    assert not schema.is_valid(stored | {"embedding": stored["embedding"][1:]})
    assert hypot(*stored["embedding"]) == pytest.approx(1)
    only = {"embedding": stored["embedding"]}
    size = len(bson.encode(only) if target == "mongodb" else export.layout.target.json_text(only))
    slot = export.layout.home("Chunk").node.holding("embedding")
    assert slot.size.typical == pytest.approx(size, rel=0.02)
    assert example(export.layout, "Chunk").count("\n") < 20


@pytest.mark.parametrize("path", ["schemas/chunks.schema.json", "validators/chunks.json"])
def test_exports_read_back_as_vectors(path):
    export = exported(chunks(VECTOR, SMALL, strategy="parent_ref"))
    found = imported(path, json.dumps(read_json(export, path))).design
    assert vectors(found) == {"embedding": (1536, "cosine"), "colour": (3, "dot")}


def test_a_long_array_of_one_length_is_offered_and_taken_only_when_asked():
    rows = [
        {"same": [0.5] * 64, "short": [0.5] * 24, "uneven": [0.5] * (64 + n), "whole": [1] * 64}
        for n in range(3)
    ]
    text = "\n".join(map(json.dumps, rows))
    offered = imported("notes.jsonl", text)
    assert (list(offered.report.vectors), vectors(offered.design)) == (["Note.same"], {})
    for wanted in (True, frozenset({"Note.same"})):
        taken = imported("notes.jsonl", text, vectors=wanted)
        assert vectors(taken.design) == {"same": (64, "cosine")}


def test_a_pgvector_column_is_a_vector():
    found = imported("a.sql", "CREATE TABLE notes (id int PRIMARY KEY, e vector(768));").design
    assert vectors(found) == {"e": (768, "cosine")}


@pytest.mark.parametrize("fields", [[], ["label", "colour"]])
def test_a_subset_never_holds_a_vector(fields):
    newest = [{"relationship": "chunk", "sort": NEWEST, "limit": 3, "fields": fields}]
    read = operation("read", "Doc", 100, where=BY_ID, along=newest)
    layout = advise(chunks(SMALL, operations=[read], strategy="subset")).layout
    [subset] = (place.node for place in layout.places() if place.node.kind == "subset")
    assert subset.holding("label")
    assert not subset.holding("colour")
    assert len(layout.steps[read["name"]]) == 2


def test_a_vector_is_never_copied():
    inside = field("meta", "object", fields=[SMALL])
    along = [{"relationship": "note", "fields": ["meta"]}]
    read = operation("read", "Note", 1000, where=BY_ID, along=along)
    entities = [entity("Doc", fields=[inside]), "Note"]
    advice = advise(design(entities, [link("Doc", "Note", 900)], [read]))
    assert not advice.layout.choices["note"].copies
    with pytest.raises(DesignError, match="never copied"):
        design(entities, [link("Doc", "Note", snapshots=["Doc.meta"])])


def test_an_array_becomes_a_vector_and_back():
    array = Field(name="e", type="array", items=Field(type="double"), avg_items=384, unique=True)
    vector = retyped(array, ("vector",), {})
    assert type_label(vector) == "vector(384)"
    assert "a vector of 384 numbers, compared by cosine" in describe_field(vector)
    back = retyped(vector, ("array",), {})
    assert (back.min_items, back.max_items, back.items.type) == (384, 384, "double")


def test_other_dimensions_break_stored_documents():
    before = chunks(strategy="parent_ref")
    after = chunks(VECTOR | {"dimensions": 768}, strategy="parent_ref")
    assert [change.breaking for change in compare(before, after).changes] == [True]
