"""What a database would refuse is found before anything is stored."""

import json
from random import Random

import pytest
from pymongo.errors import DuplicateKeyError

from designer.advice import advise
from designer.design.file import load_design
from designer.targets.mongodb.exports.definitions import index_definitions


def left_out(bench, source, *options):
    rejects = bench.folder / "rejects.jsonl"
    bench.load(source, "--rejects", rejects, "--dry-run", *options)
    return sorted(json.loads(line)["row"]["id"] for line in rejects.read_text().splitlines())


def test_a_partial_unique_index_of_the_source(bench):
    source = bench.infer(
        """CREATE TABLE users (id int PRIMARY KEY, email text, gone timestamptz);
        CREATE UNIQUE INDEX ON users (email) WHERE gone IS NULL;
        INSERT INTO users VALUES (1, 'a', NULL), (2, 'a', '2020-01-01'), (3, 'a', NULL),
          (4, NULL, NULL), (5, NULL, NULL), (6, 'b', NULL);"""
    )
    assert left_out(bench, source) == [1, 3]


@pytest.mark.parametrize(
    ("fields", "where"),
    [
        (["n"], []),
        (["tags", "s"], [{"field": "n", "op": "gte", "value": 2}]),
        (["s"], [{"field": "tags", "op": "in", "value": [1, 9]}]),
        (["n", "s"], [{"field": "tags", "op": "type", "value": "array"}]),
    ],
)
def test_an_index_by_hand_refuses_what_mongodb_does(bench, mongo_database, fields, where):
    pick = Random(3).choice
    tags = ["NULL", "'{}'", "'{1,1}'", "'{2,3}'", "'{3}'"]
    rows = (
        f"({n}, {pick(['NULL', 1, 2, 2.0, n])}, {pick(['NULL', 1, n])}, {pick(tags)})"
        for n in range(24)
    )
    source = bench.infer(
        "CREATE TABLE things (id serial PRIMARY KEY, n numeric, s text, tags int[]);"
        f"INSERT INTO things VALUES {', '.join(rows)};"
    )
    bench.load(source)
    index = {"fields": fields, "unique": True, "where": where}
    bench.edit(overrides={"mongodb": {"Thing": {"indexes": [index]}}})
    [collection] = advise(load_design(bench.design)).layout.collections
    [(keys, options, _)] = index_definitions(collection)
    mongo_database.things.create_index(list(keys.items()), **options)
    documents, clashing = bench.documents("things"), set()
    # Of two that clash, MongoDB refuses the later.
    for order in (documents, documents[::-1]):
        mongo_database.things.delete_many({})
        for document in order:
            try:
                mongo_database.things.insert_one(document)
            except DuplicateKeyError:
                clashing.add(document["_id"])
    assert left_out(bench, source) == sorted(clashing) != []


def test_a_unique_field_inside_an_object(bench):
    source = bench.infer(
        """CREATE TABLE users (id int PRIMARY KEY, login jsonb); INSERT INTO users VALUES
        (1, '{"name": "a"}'), (2, '{"name": "b"}'), (3, '{"name": "a"}'), (4, '{}'), (5, '{}');"""
    )
    inner = [{"name": "name", "type": "string", "unique": True}]
    login = {"name": "login", "type": "object", "fields": inner}
    bench.edit(User={"fields": [{"name": "id", "type": "int", "required": True}, login]})
    assert left_out(bench, source) == [1, 3]


def test_cosmos_dbs_limits_on_ids_and_keys(bench):
    rows = [("", "a"), ("é" * 512, "a"), ("x" * 1023, "k" * 2048), ("y", "k" * 2049)]
    source = bench.infer(
        "CREATE TABLE things (id text PRIMARY KEY, shop text NOT NULL);"
        f"INSERT INTO things VALUES {', '.join(map(repr, rows))};"
    )
    bench.edit(overrides={"cosmos": {"Thing": {"partition_key": ["/shop"]}}})
    assert left_out(bench, source, "--target", "cosmos") == ["", "y", "é" * 512]
    assert left_out(bench, source) == []


def test_a_unique_array_shares_no_item_with_another(bench):
    source = bench.infer(
        """CREATE TABLE things (id serial PRIMARY KEY, codes int[] NOT NULL UNIQUE);
        INSERT INTO things VALUES (1, '{1,2}'), (2, '{3,3}'), (3, '{2,4}');"""
    )
    assert left_out(bench, source) == [1, 3]
