"""The schemas, the validation function, the design documents and the SQL++."""

import json
import re
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import pytest
from jsonschema import Draft202012Validator
from lark import Lark

from designer.examples import EXAMPLES
from tests.couchdb.test_requests import CATALOGUE
from tests.queries.corners import BUCKETS
from tests.queries.workloads import awkward_design, busy_design
from tests.support import pouchdb
from tests.support.exports import exported, named_design, read_json, spoiled
from tests.support.marks import slow_but
from tests.support.sketch import design, entity, field, link, operation, shared

NAMES = [*EXAMPLES, "every-type", "shared/awkward", "inputs/jsonschema/avro.schema.json"]
STRICT = design(
    [
        entity(
            "Item",
            key=["sku"],
            fields=[
                field("sku"),
                field("price", "decimal", min=0.5, max=10),
                field("made", "date", min="2020-01-01"),
                field("code", pattern="^[a-z]{2}.$", max_length=3),
                field("__proto__", "int"),
                field("constructor", required=False),
            ],
        ),
        "Tag",
    ],
    [shared("Item", "Tag", None, None)],
)


def documents_of(export, collection):
    lines = export.files[f"samples/{collection.name}.jsonl"].text().split("\n")
    return [json.loads(line) for line in lines if line]


def functions_in(export):
    for document in pouchdb.design_documents(export):
        yield document.get("validate_doc_update") or document["views"]["rows"]["map"]


def check_samples_and_spoiled_ones(node, export):
    node("checkEs5", list(functions_in(export)))
    with node.database(export) as database:
        for collection in export.layout.collections:
            schema = Draft202012Validator(
                read_json(export, f"schemas/{collection.name}.schema.json")
            )
            documents = documents_of(export, collection)
            for number, (what, wrong) in enumerate(spoiled(export, collection, documents[0])):
                if isinstance(wrong.get("_id"), str) and number < 60:
                    assert database.try_to_store([wrong]) not in ([None], ["conflict"]), what
            database.store(documents)
            for document in documents:
                assert document["_id"].startswith(f"{document[collection.type_field]}:")
                assert [name for name in document if name.startswith("_")] == ["_id"]
                schema.validate(database.get(document["_id"]))


@pytest.mark.parametrize("name", slow_but(NAMES, "address-book", "shared/awkward"))
def test_samples_load_and_wrong_documents_are_refused(node, name):
    check_samples_and_spoiled_ones(node, exported(named_design(name), "couchdb", 3))


@pytest.mark.parametrize("seed", slow_but(range(5), 3))
def test_the_same_for_a_random_design(node, seed):
    check_samples_and_spoiled_ones(node, exported(busy_design(seed), "couchdb", 3))


@pytest.fixture(scope="module")
def strict(node):
    export = exported(STRICT, "couchdb", 1)
    with node.database(export) as database:
        yield database, {one["type"]: one for one in pouchdb.samples(export)}


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"type": "thing"}, "type is missing or unknown"),
        ({"type": "constructor"}, "type is missing or unknown"),
        ({"sku": "a/b"}, "_id must be item:a~2Fb"),
        ({"_id": "tag:1"}, "_id must match"),
        ({"price": "10.0000000000000000001"}, "price must be at most 10"),
        ({"price": 3}, "price must be of type string"),
        ({"made": "2019-12-31T23:59:59.9999999Z"}, "made must be at least 2020"),
        ({"made": "2021-01-01T00:00:00.000Z"}, "made must be like"),
        ({"code": "abcd"}, "code must match"),
        ({"toString": 1}, "toString is not allowed"),
        ({"constructor": 1}, "constructor must be of type string"),
    ],
)
def test_a_refusal_says_what_is_wrong(strict, changes, reason):
    database, samples = strict
    assert database.try_to_store([samples["item"] | changes])[0].startswith(reason)


def test_a_pair_cannot_be_stored_twice(strict):
    database, samples = strict
    pair = samples["item.tags"]
    database.store([pair])
    assert database.try_to_store([pair]) != [None]
    assert database.try_to_store([pair | {"_id": "item.tags:again"}]) == [
        f"_id must be {pair['_id']}"
    ]


def test_a_document_can_be_changed_and_deleted(strict):
    database, samples = strict
    database.store([samples["item"] | {"code": "ab\U0001f600", "price": "10.00"}])
    stored = database.get(samples["item"]["_id"])
    database.store([{"_id": stored["_id"], "_rev": stored["_rev"], "_deleted": True}])
    assert stored["_id"] not in database.documents()


def test_an_open_design_lets_other_types_in_but_not_under_its_own_ids(node):
    with node.database(exported(STRICT, "couchdb", allow_unknown_fields=True)) as database:
        assert database.try_to_store([{"_id": "other:1"}, {"_id": "item:1"}]) == [
            None,
            "type is missing or unknown",
        ]


def test_adding_an_operation_changes_no_other_design_document():
    search = operation("read", "Shop", 1, where=[{"field": "label"}])
    more = CATALOGUE.replace(operations=(search, *CATALOGUE.operations))
    before, after = (
        pouchdb.design_documents(exported(one, "couchdb")) for one in (CATALOGUE, more)
    )
    assert len(after) == len(before) + 1
    assert all(one in after for one in before)


def test_every_backward_link_and_added_index_has_a_view_without_any_operation(node):
    sketch = design(
        ["Post", "Comment"],
        [link("Post", "Comment", 50, parents={"min": 1})],
        overrides={"couchdb": {"Post": {"indexes": [{"fields": ["label", "-at"]}]}}},
    )
    export = exported(sketch, "couchdb")
    with node.database(export) as database:
        database.store(samples := pouchdb.samples(export))
        by_post, by_label = (
            database.send("POST", f"/{one['_id']}/_view/rows", {"reduce": False})["rows"]
            for one in pouchdb.design_documents(export)[:-1]
        )
    comments = [one for one in samples if one["type"] == "comment"]
    posts = sorted((p for p in samples if p not in comments), key=lambda p: p["at"], reverse=True)
    posts.sort(key=lambda post: post["label"])
    assert {(r["id"], *r["key"]) for r in by_post} == {(c["_id"], c["postId"]) for c in comments}
    assert [row["id"] for row in by_label] == [post["_id"] for post in posts]


@cache
def sqlpp(quoted_name=None):
    """Couchbase Labs' grammar. Importing its package leaves a file open, which fails a test."""
    grammar = Path(find_spec("lark_sqlpp").origin).with_name("sqlpp.lark").read_text()
    if quoted_name:
        grammar = re.sub("(?m)^(escaped_identifier:).*", lambda m: f"{m[1]} {quoted_name}", grammar)
    return Lark(grammar)


def statements(sketch):
    text = exported(sketch, "couchdb").files["indexes.sqlpp"].text()
    # The grammar's parser takes time that grows fast with the length.
    return text.split(";\n")[:-1]


@pytest.mark.parametrize("name", slow_but(EXAMPLES, "address-book"))
def test_the_sqlpp_of_an_example_parses(name):
    for statement in statements(named_design(name)):
        assert len(list(sqlpp().parse(statement).find_data("create_index"))) == 1


def test_the_sqlpp_has_array_indexes_where_they_apply():
    flattened, in_bucket = (
        next(one for one in statements(sketch) if "ARRAY" in one) for sketch in (CATALOGUE, BUCKETS)
    )
    assert "FLATTEN_KEYS(item1.`name`, item1.`stock`) FOR item1 IN `sizes` END" in flattened
    assert sqlpp().parse(flattened)
    assert sqlpp().parse(in_bucket)


@pytest.mark.slow
def test_awkward_names_stay_text_in_the_sqlpp():
    sketch = awkward_design()
    odd = field("a`); DROP INDEX `x\\")
    search = operation("read", "Odd", 1, where=[{"field": odd["name"]}])
    sketch = sketch.replace(
        entities=(*sketch.entities, {"name": "Odd", "fields": [odd]}),
        operations=(*sketch.operations, search),
    )
    # The grammar takes only plain names between backticks. The server takes any, with escapes.
    parser = sqlpp(r"/`(?:[^`\\]|``|\\.)+`/")
    for statement in statements(sketch):
        assert len(list(parser.parse(statement).find_data("statement"))) == 1
