"""What is imported can be exported, and what is exported can be imported."""

import json
from datetime import UTC, datetime

import pytest
from bson import Decimal128, json_util
from hypothesis import given, settings
from hypothesis import strategies as st
from pymongo.errors import WriteError

from designer.advice import advise
from designer.design.file import load_design, to_data
from designer.design.graph import Graph
from designer.design.pins import keep_current_storage
from designer.examples import EXAMPLES, load_example
from designer.exports import Export
from tests.importers.support import imported
from tests.importers.test_documents import oid, shop_files
from tests.importers.test_real_inputs import names, read
from tests.support.exports import create_collections
from tests.support.mongodb import fresh_database
from tests.support.programs import shared

TARGETS = ["mongodb", "cosmos"]
EVERY_INPUT = [
    f"{kind}/{name}" for kind in ("sql", "documents", "jsonschema") for name in names(kind)
]


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize("path", EVERY_INPUT)
@pytest.mark.slow
def test_every_real_input_gets_advice_and_exports(path, target):
    advice = advise(read(path).design, target)
    assert len(advice.recommendations) == len(advice.layout.design.relationships)
    assert [finding for finding in advice.findings if finding.severity == "error"] == []
    files = Export(advice, samples=2).files
    texts = {name: file.text() for name, file in files.items() if not name.startswith("diagram")}
    for collection in advice.layout.collections:
        assert json.loads(texts[f"schemas/{collection.name}.schema.json"])
        assert texts[f"samples/{collection.name}.jsonl"]


def documents_in(text):
    """Read apart from the importer, with the driver's own Extended JSON."""
    decoder, documents = json.JSONDecoder(object_hook=json_util.object_hook), []
    text = text.strip()
    while text:
        value, end = decoder.raw_decode(text)
        is_map = isinstance(value, dict) and all(key.isdigit() for key in value)
        documents += value.values() if is_map else value if isinstance(value, list) else [value]
        text = text[end:].lstrip()
    return documents


def assert_stored_documents_are_valid(files, database):
    create_collections(database, advise(keep_current_storage(imported(files).design), "mongodb"))
    stored = {name.split(".")[-2]: documents_in(text) for name, text in files.items()}
    assert set(database.list_collection_names()) == set(stored)
    for name, documents in stored.items():
        database[name].insert_many(documents)
        with pytest.raises(WriteError, match="failed validation"):
            database[name].insert_one({key: [[[1]]] for key in documents[0] if key != "_id"})


@pytest.mark.parametrize("pattern", [*names("documents"), "cosmicworks.*"])
@pytest.mark.slow
def test_real_documents_pass_their_validators(pattern, mongo_database):
    paths = sorted(shared("inputs/documents").glob(pattern))
    files = {path.name: path.read_text(encoding="utf-8") for path in paths}
    assert_stored_documents_are_valid(files, mongo_database)


def test_related_documents_and_larger_ones_of_tomorrow_pass(mongo_database):
    assert_stored_documents_are_valid(shop_files(), mongo_database)
    order = mongo_database.orders.find_one({}, {"_id": 0})
    more = {"quantity": 2**40, "lines": [{"sku": "X" * 500, "price": 7}] * 1000, "new": True}
    assert mongo_database.orders.insert_one(order | more).acknowledged


NAMES = st.sampled_from(["a", "b", "id", "type", "thing_id", "things", "7", "coordinates"])
STORED = st.sampled_from(
    [None, True, 1, 2, 2**40, 1.5, "", "Point", "x", oid(1), oid(2), Decimal128("1.5"), b"ab",
     datetime(2024, 1, 2, tzinfo=UTC)]
)  # fmt: skip
NESTED = st.recursive(
    STORED,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.lists(st.dictionaries(NAMES | st.just("_id"), inner, max_size=3), max_size=3)
        | st.dictionaries(NAMES, inner, max_size=3)
    ),
    max_leaves=8,
)
COLLECTIONS = st.lists(st.dictionaries(NAMES, NESTED, max_size=4), min_size=1, max_size=4)


@settings(max_examples=15)
@given(COLLECTIONS, COLLECTIONS, st.sampled_from(["_id", "id", "n"]))
def test_any_documents_pass_their_validators(mongo, things, others, key):
    things = [thing | {key: oid(number)} for number, thing in enumerate(things)]
    stored = {"things": things, "others": others}
    files = {f"{name}.json": json_util.dumps(documents) for name, documents in stored.items()}
    with fresh_database(mongo) as database:
        create_collections(database, advise(keep_current_storage(imported(files).design)))
        for name, documents in stored.items():
            database[name].insert_many([dict(document) for document in documents])


def declared(design):
    """Every entity's fields; the identity is required, and called by the database's name for it."""
    graph = Graph(design)

    def spelt(entity, field):
        data = to_data(field)
        return data | {"required": True} if field in graph.identity(entity) else data

    return {
        name: {field.name: spelt(name, field) for field in graph.every_field(name)}
        for name in graph.entities
    }


@pytest.mark.parametrize("target", TARGETS)
@pytest.mark.parametrize(
    "name", [*EXAMPLES, "designs/blog.design.json", "designs/awkward.design.json"]
)
def test_exported_schemas_give_back_the_fields_and_constraints(name, target):
    design = load_example(name) if name in EXAMPLES else load_design(shared(name))
    files = Export(advise(design, target)).files
    back = imported(
        {path: file.text() for path, file in files.items() if path.startswith("schemas/")}
    )
    assert declared(back.design) == declared(design)
    assert {s.name: to_data(s) for s in back.design.shapes} == {
        s.name: to_data(s) for s in design.shapes
    }

    def ends(one):
        return {link.name: (link.parent, link.child, link.kind) for link in one.relationships}

    assert ends(back.design) == ends(design)
    assert [topic for topic in back.report.topics() if topic.verdict == "skipped"] == []
