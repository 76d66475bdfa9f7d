"""Ids and partition keys that Cosmos DB could not take as they are."""

import re
from random import Random
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from jsonschema import Draft202012Validator
from pydantic import ValidationError

from designer.advice import advise
from designer.targets.cosmos.exports.system import ID_PATTERN
from designer.targets.plain_json.values import id_text
from tests.exports.test_pydantic import imported
from tests.queries.cosmos import everything, load, record, started
from tests.support.exports import exported, read_json, samples
from tests.support.programs import ROOT
from tests.support.sketch import BY_ID, design, entity, field, link, operation

AWKWARD = ["a/b", "a%2Fb", "a~2Fb", "a~b", "~", "~7E", "why? #1\\ ", "顧客|", ".", "..", "\n", "\0"]
TEXTS = st.lists(st.sampled_from([*"/%~|. \n2F7Eé"]), min_size=1, max_size=6).map("".join)


def rows(name="id", others=(), partition_key=(), **more):
    operations = [
        operation("insert", "Row", 1),
        operation("read", "Row", 1, where=BY_ID),
        operation("update", "Row", 1, fields=["label"]),
        operation("delete", "Row", 1),
        *others,
    ]
    keyed = entity("Row", fields=[field(name, **more)], key=[name])
    overrides = {"cosmos": {"Row": {"partition_key": partition_key}}}
    return design([keyed], [], operations, overrides=overrides)


@pytest.fixture(scope="module")
def functions():
    return load(advise(rows(), "cosmos").layout)


@given(parts=st.lists(TEXTS, min_size=1, max_size=3))
def test_samples_and_functions_escape_alike_and_reversibly(functions, parts):
    text = id_text(dict(enumerate(parts)))
    assert functions._id_text(*parts) == text
    assert list(map(functions._from_id, text.split("|"))) == parts
    assert functions._is_id(text)
    assert re.search(ID_PATTERN, text)


@given(parts=st.lists(TEXTS, min_size=1, max_size=3))
def test_the_manuals_upgrade_step_gives_todays_id(functions, parts):
    page, step = (ROOT / "docs/cosmos-queries.md").read_text(), {"_id_text": functions._id_text}
    [source] = re.findall(r"(?s)```python\n(from urllib.*?)```", page)
    exec(source.replace("from queries import _id_text", ""), step)
    old = (re.sub(r"[/\\?#%|\t\r\n]| $", lambda sign: quote(sign[0], ""), part) for part in parts)
    assert step["new_id"]("|".join(old)) == id_text(dict(enumerate(parts)))


def test_only_what_must_be_is_escaped():
    given = ["a/b", "50%", "~me", "~2F", "a b ", "v1.", ".."]
    assert list(map(id_text, given)) == ["a~2Fb", "50~25", "~me", "~7E2F", "a b~20", "v1.", "~2E."]


@pytest.mark.parametrize("name", ["id", "path"])
def test_any_text_can_be_a_key(cosmos_database, name):
    db, (layout, queries) = cosmos_database, started(cosmos_database, rows(name))
    for key in AWKWARD:
        assert queries.insert_row(db, record(**{name: key})) == key
    for key in AWKWARD:
        queries.update_row(db, key, key)
    for key in AWKWARD:
        found = queries.read_row(db, key)
        assert (found[name], found["label"]) == (key, key)
        queries.delete_row(db, key)
    assert not everything(db, layout)["rows"]


def test_escaped_ids_sort_and_compare_as_they_were_given(cosmos_database):
    search = {"where": [{"field": "id", "op": "range"}], "sort": BY_ID, "limit": 4}
    _, queries = started(
        cosmos_database, rows(others=[operation("read", "Row", 1, "some", **search)])
    )
    random = Random(1)
    keys = sorted({"".join(random.choices("/%~| .2Fz", k=3)) for _ in range(30)} | {"~2F"})
    for key in keys:
        queries.insert_row(cosmos_database, record(id=key))
    for at, key in enumerate(keys):
        assert [row["id"] for row in queries.some(cosmos_database, key, None)] == keys[at:][:4]


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        ({"id": "/" * 341 + "x"}, "has 1,024 bytes, not 1 to 1,023"),
        ({"id": ""}, "has 0 bytes"),
        ({"label": "é" * 1025}, "partition key in rows may have 2,048 bytes"),
        ({"text": "x" * 2**21}, "over 2 MB"),
    ],
)
def test_what_cosmos_would_refuse_is_refused_first(cosmos_database, wrong, message):
    db, (layout, queries) = (
        cosmos_database,
        started(cosmos_database, rows(partition_key=["/label"])),
    )
    fits = record("é" * 1024, id="/" * 341)
    with pytest.raises(ValueError, match=message):
        queries.insert_row(db, fits | wrong)
    assert not everything(db, layout)["rows"]
    queries.insert_row(db, fits)
    with pytest.raises(ValueError, match="2,048 bytes"):
        queries.update_row(db, fits["id"], "x" * 2049)
    assert queries.read_row(db, fits["id"])["label"] == fits["label"]


def test_no_item_has_an_id_that_is_too_long(cosmos_database):
    _, queries = started(cosmos_database, rows())
    assert queries.read_row(cosmos_database, "x" * 3000) is None
    queries.delete_row(cosmos_database, "x" * 3000)


def test_a_childs_bad_id_stops_its_parent_too(cosmos_database):
    insert = operation("insert", "Post", 1, along=[{"relationship": "note"}])
    notes = link("Post", "Note", strategy="parent_ref")
    layout, queries = started(cosmos_database, design(["Post", "Note"], [notes], [insert]))
    with pytest.raises(ValueError, match=r"'50%' in \w+ cannot be part of a URL"):
        queries.insert_post(cosmos_database, record(notes=[record(id="50%")]))
    assert not any(everything(cosmos_database, layout).values())


def test_an_item_that_cannot_be_addressed_is_not_skipped_in_silence(cosmos_database):
    purge = operation("delete", "Row", 1, "purge", where=[{"field": "label"}])
    _, queries = started(cosmos_database, rows(others=[purge], partition_key=["/id"]))
    cosmos_database.get_container_client("rows").create_item({"id": "a%2Fb", "label": "x"})
    with pytest.raises(ValueError, match="cannot be part of a URL"):
        queries.purge(cosmos_database, "x")


def test_schemas_and_models_take_escaped_ids_only():
    export = exported(rows("url", format="uri", avg_size=250), "cosmos")
    schema = Draft202012Validator(read_json(export, "schemas/rows.schema.json"))
    with imported(export) as models:
        read = models.Row.model_validate
    for item in samples(export, export.layout.collections[0]):
        assert "~2F" in item["id"]
        schema.validate(item)
        assert read(item).to_document() == item
    for wrong in ("a%2Fb", "a/b", "..", "a ", "x" * 1024):
        assert not schema.is_valid(item | {"id": wrong})
        with pytest.raises(ValidationError):
            read(item | {"id": wrong})
