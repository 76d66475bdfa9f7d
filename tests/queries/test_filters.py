"""Fixed values, `ne`, `exists`, `prefix` and `any` on MongoDB and the Cosmos-protocol server."""

from itertools import islice

import pytest

from designer.advice import advise
from designer.design.file import design_from_data
from designer.design.graph import Graph
from designer.errors import DesignError
from designer.layout.selectivity import share
from designer.targets.mongodb.queries import load
from tests.queries.cosmos import play
from tests.queries.filter_workloads import filtered_design, messages_design
from tests.queries.javascript import play_in
from tests.queries.layouts import allowed_advice, script_for
from tests.queries.mongodb import fill
from tests.queries.test_priced_requests import compare
from tests.queries.test_same_answers import play_everywhere
from tests.support.cosmos import fresh_database
from tests.support.exports import create_collections

FIELDS = [
    {"name": "n", "type": "int", "required": True},
    {"name": "name", "type": "string", "nullable": True},
    {"name": "a.b", "type": "string", "nullable": True},
    {"name": "state", "type": "string", "enum": ["new", "paid"]},
    {"name": "at", "type": "date", "min": "2020-01-01"},
    {"name": "price", "type": "decimal"},
    {"name": "tags", "type": "array", "items": {"type": "string", "nullable": True}},
    {"name": "box", "type": "object", "fields": [{"name": "size", "type": "int"}]},
]


def things(*wheres):
    operations = [
        {"name": f"read {n}", "kind": "read", "entity": "Thing", "where": where, "fields": ["n"]}
        for n, where in enumerate(wheres)
    ]
    entities = [{"name": "Thing", "fields": FIELDS}]
    return design_from_data(
        {"format": 2, "name": "Things", "entities": entities, "operations": operations}
    )


def finders(database, documents, *conditions):
    """For each condition, a function that gives the positions of the documents that pass."""
    advice = advise(things(*([one] for one in conditions)), "mongodb")
    create_collections(database, advice)
    database.things.insert_many([one | {"n": n} for n, one in enumerate(documents)])
    return [
        lambda *given, read=read: sorted(one["n"] for one in read(database, *given))
        for read in load(advice.layout).values()
    ]


def test_what_is_missing_null_or_in_an_array(mongo_database):
    texts = [{}, {"name": None, "a.b": None}, {"name": "x", "a.b": "x"}, {"name": "y", "a.b": "y"}]
    lists = [{"tags": []}, {"tags": [None]}, {"tags": ["x", "y"]}, {"tags": ["y"], "box": {}}]
    expected = [
        *(({"field": f, "op": "ne", "value": "x"}, [0, 1, 3, 4, 5, 6, 7]) for f in ("name", "a.b")),
        *(({"field": f, "op": "exists"}, [2, 3]) for f in ("name", "a.b")),
        *(({"field": f, "value": None}, [0, 1, 4, 5, 6, 7]) for f in ("name", "a.b")),
        ({"field": "tags", "op": "ne", "value": "x"}, [0, 1, 2, 3, 4, 5, 7]),
        ({"field": "tags", "op": "exists"}, [4, 5, 6, 7]),
        ({"field": "tags", "op": "exists", "value": False}, [0, 1, 2, 3]),
        ({"field": ["box", "size"], "op": "ne", "value": 1}, list(range(8))),
        ({"any": [{"field": "a.b", "value": "y"}, {"field": "tags", "value": "x"}]}, [3, 6]),
    ]
    found = finders(mongo_database, texts + lists, *(condition for condition, _ in expected))
    assert [find() for find in found] == [passing for _, passing in expected]


def test_a_prefix_is_any_text_and_never_a_pattern(mongo_database):
    letters = ["", "a", "b", ".", "*", "\\", "\0", "é", "\ud7ff", "\ue000", "\uffff", "\U00010000"]
    letters += ["\U0001f600", "\U0010ffff"]
    names = sorted({one + other for one in letters for other in letters})
    documents = [{"name": name} for name in names] + [{}, {"name": None}]
    [find] = finders(mongo_database, documents, {"field": "name", "op": "prefix"})
    for prefix in [*letters, "a\U0010ffff", "\U0010ffff" * 2, ".*"]:
        assert find(prefix) == [n for n, name in enumerate(names) if name.startswith(prefix)]
    with pytest.raises(TypeError):
        find({"$gt": ""})


@pytest.mark.parametrize(
    ("condition", "problem"),
    [
        ({"field": "n", "value": "5"}, "does not fit “n”, which is of type int"),
        ({"field": "n", "value": True}, "does not fit"),
        ({"field": "at", "op": "ne", "value": "soon"}, 'Write "2024-01-31"'),
        ({"field": "price", "value": "cheap"}, "Write 19.99"),
        ({"field": "state", "value": "payed"}, "is never “payed”"),
        ({"field": "state", "value": ["new"]}, "For several, use “in”"),
        ({"field": "state", "op": "in", "value": []}, "at least one value"),
        ({"field": "state", "op": "in", "value": ["new", None]}, "use “exists” with false"),
        ({"field": "n", "op": "range", "value": 3}, "takes two bounds"),
        ({"field": "price", "op": "range", "value": ["10", 9.5]}, "lower bound of “price” first"),
        ({"field": "n", "op": "prefix"}, "needs a text"),
        ({"field": "name", "op": "exists", "value": "yes"}, "takes true, or false"),
        ({"field": "id", "op": "exists"}, "every Thing has"),
        ({"field": "box", "value": {"size": 1}}, "Name a field inside it"),
        ({"any": [{"field": "n"}, {"any": [{"field": "n", "value": 1.5}]}]}, "does not fit"),
    ],
)
def test_a_value_that_does_not_fit_is_refused(condition, problem):
    with pytest.raises(DesignError, match=problem):
        things([condition])


def test_the_advised_layout(mongo):
    play_everywhere(mongo, [advise(messages_design(), "mongodb")], rounds=2)


def test_the_requests_are_those_priced():
    assert compare([messages_design()]) > 50


@pytest.mark.slow
def test_every_allowed_layout(mongo):
    play_everywhere(mongo, list(allowed_advice(messages_design())), rounds=1)


@pytest.mark.slow
def test_every_allowed_layout_of_a_random_design(mongo):
    design = filtered_design(1)
    assert compare([design])
    play_everywhere(mongo, list(allowed_advice(design)), rounds=1)


def play_on_cosmos(cosmos, advice):
    with fresh_database(cosmos) as database:
        play(database, advice, script_for([advice], records=3, rounds=1))


def test_the_advised_layout_on_cosmos(cosmos):
    play_on_cosmos(cosmos, advise(messages_design(), "cosmos"))


@pytest.mark.slow
def test_other_layouts_on_cosmos(cosmos):
    for advice in islice(allowed_advice(messages_design(), target="cosmos"), 3):
        play_on_cosmos(cosmos, advice)


@pytest.mark.slow
def test_in_mongosh_and_node(runner, mongo_database):
    advice = advise(messages_design(), "mongodb")
    script = script_for([advice], rounds=1)
    fill(mongo_database, advice, script.start)
    play_in(runner(advice), mongo_database, advice, script)


@pytest.mark.parametrize(
    ("condition", "expected"),
    [
        ({"field": "state", "value": "new"}, 0.85 / 2),
        ({"field": "state", "op": "ne"}, 1 - 0.85 / 2),
        ({"field": "state", "op": "in", "value": ["new", "paid"]}, 0.85),
        ({"field": "state", "op": "prefix", "value": "p"}, 0.85 / 2),
        ({"field": "name", "op": "exists"}, 0.85 * 0.9),
        ({"field": "n", "op": "exists", "value": False}, 0),
        ({"any": [{"field": "n", "op": "range"}, {"field": "at", "op": "range"}]}, 1 - 0.9**2),
    ],
)
def test_the_share_that_passes(condition, expected):
    design = things([condition])
    assert share(Graph(design), "Thing", design.operations[0].where) == pytest.approx(expected)
