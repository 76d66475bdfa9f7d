"""`text`, `near` and `similar`, from the design to the answers."""

import pytest

from designer.advice import advise
from designer.design.file import design_from_data, to_data
from designer.design.searches import refuse_new_point_ranges
from designer.errors import DesignError
from designer.targets.mongodb.queries import load
from tests.queries import cosmos
from tests.queries.javascript import play_in
from tests.queries.layouts import allowed_advice, script_for
from tests.queries.mongodb import fill, play, unindexed
from tests.queries.requests import priced, written
from tests.queries.searches import (
    FIELDS,
    NEAR,
    SIMILAR,
    TENANT,
    TEXT,
    TITLE,
    WithSearchFunctions,
    WithVectorSearch,
    notes,
    read,
    searching_design,
)
from tests.support.cosmos import fresh_database as fresh_cosmos_database
from tests.support.exports import create_collections
from tests.support.mongodb import fresh_database
from tests.support.sketch import NEWEST, design, entity, field, link, operation

POINT = {"type": "Point", "coordinates": [5, 50]}


def on_mongodb(mongo, advices):
    script = script_for(advices, seed=1, rounds=1, records=8)
    assert {step.call.signature.operation for step in script.steps} == {
        *advices[0].design.operations
    }
    for advice in advices:
        for name in advice.layout.steps:
            assert written(advice.layout, name) == priced(advice.layout, name), name
        with fresh_database(mongo) as database:
            fill(database, advice, script.start)
            searching = WithVectorSearch(database, advice.layout)
            scans = unindexed(database, advice, lambda: play(searching, advice, script))  # noqa: B023
            assert [scan for scan in scans if scan.get("comment") != "stand-in"] == []


def on_cosmos(client, advices):
    script = script_for(advices, seed=1, rounds=1, records=6)
    for advice in advices:
        with fresh_cosmos_database(client) as database:
            cosmos.play(WithSearchFunctions(database, advice.layout), advice, script)


def test_the_advised_layout_gives_the_reference_answers(mongo):
    on_mongodb(mongo, [advise(searching_design("of a tenant", "by price"), "mongodb")])


@pytest.mark.slow
def test_so_does_every_allowed_layout(mongo):
    on_mongodb(mongo, list(allowed_advice(searching_design())))


@pytest.mark.slow
def test_and_on_cosmos_db(cosmos):
    design = searching_design()
    on_cosmos(cosmos, list(allowed_advice(design, target="cosmos")))


@pytest.mark.slow
def test_and_in_javascript(runner, mongo_database):
    advice = advise(searching_design("of a tenant", "by tag"), "mongodb")
    skip = [
        one.name for one in advice.design.operations if one.name.startswith(("similar", "alike"))
    ]
    script = script_for([advice], seed=2, rounds=1, skip=skip)
    fill(mongo_database, advice, script.start)
    play_in(runner(advice), mongo_database, advice, script)


def test_in_a_shared_collection_and_for_azure(mongo):
    """The other kind has a list where the tenant is, and text where the place is."""
    lists = field("state", "array", items={"type": "string"})
    state = {"field": "state"}
    reads = [read(one["op"], state, one, limit=2) for one in (TEXT, NEAR, SIMILAR)]
    entities = [entity("Note", fields=FIELDS), entity("Memo", fields=[lists, field("place")])]
    together = {"mongodb": {name: {"collection": "all"} for name in ("Note", "Memo")}}
    on_mongodb(mongo, [advise(design(entities, [], reads, overrides=together))])
    on_mongodb(mongo, [advise(design(entities, [], reads[1:2]), "mongodb-ru")])


@pytest.mark.slow
def test_a_tenant_that_is_a_grandparent(mongo, cosmos):
    """A secondary index by tenant or state would have no search index."""
    tenant = {"relationship": "note", "where": [TENANT]}
    reads = [
        operation("read", "Note", 500, f"{one['op']} {at}", where=[by, one], limit=2)
        for one in (TEXT, NEAR, SIMILAR)
        for at, by in enumerate((tenant, {"field": "label"}))
    ]
    entities = ["Tenant", entity("Doc", 10**6), entity("Note", 10**8, fields=FIELDS)]
    links = [link("Tenant", "Doc", 100, name="tenant"), link("Doc", "Note", 100)]
    indexed = {"cosmos": {"Note": {"secondary_indexes": ["label"]}}}
    sketch = design(entities, links, reads, overrides=indexed)
    advice = advise(sketch, "cosmos")
    assert not any(step.secondary for steps in advice.layout.steps.values() for step in steps)
    on_cosmos(cosmos, [advice])
    on_mongodb(mongo, [advise(sketch, "mongodb")])


def test_words_are_whole_in_their_own_field_and_never_commands(mongo_database):
    design = notes(read("find", TEXT), read("title", TITLE), fields=[field("language")])
    advice = advise(design, "mongodb")
    create_collections(mongo_database, advice)
    texts = ["The red apple", "RED-wine, red\nÉclair (a+b)", "apples of O'Brien", "nothing"]
    stored = [{"text": text, "label": "red", "at": 0, "language": "Klingon"} for text in texts]
    mongo_database.notes.insert_many(stored, bypass_document_validation=True)
    find = load(advice.layout)["find"]
    for words, expected in {
        "red": [1, 0], "apple red": [0], "the": [0], "appl": [], "-red": [1, 0], '"wine red': [1],
        "éclair": [1], "(a+b": [1], "o'brien": [2], ".*": [], "": [], "red\0": [1, 0],
    }.items():  # fmt: skip
        found = [texts.index(one["text"]) for one in find(mongo_database, words)]
        assert found == expected, words
    with pytest.raises(TypeError):
        find(mongo_database, {"$ne": None})


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("near", [{"type": "Point", "coordinates": [50, 100]}]),
        ("near", [POINT, -1]),
        ("near", [None]),
        ("similar", ["a", [1.0] * 7]),
        ("similar", ["a", [float("nan")] * 8]),
        ("similar", [None, [1.0] * 8]),
    ],
)
def test_bad_arguments_reach_no_database(target, name, arguments, mongo_database):
    design = notes(read("near", NEAR), read("similar", TENANT, SIMILAR, limit=3))
    layout = advise(design, target).layout
    function = load(layout)[name] if target == "mongodb" else getattr(cosmos.load(layout), name)
    with pytest.raises(ValueError, match=r"Expected|missing|None"):
        function(mongo_database, *arguments)


@pytest.mark.parametrize(
    ("faulty", "message"),
    [
        (read("a", TEXT, NEAR), "at most one"),
        (read("a", {"any": [TEXT, {"field": "state"}]}), "at the top"),
        (read("a", TENANT | {"where": [TEXT]}), "at the top"),
        (read("a", SIMILAR), "needs a “limit”"),
        (read("a", NEAR, sort=NEWEST), "no “sort”"),
        (read("a", {"field": "text", "op": "near"}), "type geoPoint"),
        (read("a", {"field": "id", "op": "text"}), "type string"),
        (read("a", TEXT | {"value": "x"}), "value"),
        (read("a", {"field": "embedding"}), "only “similar”"),
        (read("a", sort=[{"field": "embedding"}]), "only “similar”"),
        (operation("delete", "Note", 1, where=[TEXT]), "is for reads"),
    ],
)
def test_a_search_is_checked(faulty, message):
    with pytest.raises(DesignError, match=message):
        notes(faulty)


def refusal(design, target):
    """The finding's text, once the function is seen to raise."""
    advice = advise(design, target)
    [found] = (one for one in advice.findings if one.code == "refused-operation")
    assert "NotImplementedError" in advice.target.operation_text(advice.layout, "a") or (
        "throw new Error" in advice.target.operation_text(advice.layout, "a")
    )
    assert not any(index.search for one in advice.layout.collections for index in one.indexes)
    assert found.severity == "error"
    return f"{found.message} {found.fix}"


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_a_range_of_points_opens_with_an_error_and_cannot_be_added(target):
    design = notes(read("a", {"field": "place", "op": "range"}))
    assert "Use “near”" in refusal(design_from_data(to_data(design)), target)
    refuse_new_point_ranges(design, design.replace(name="Renamed"))
    with pytest.raises(DesignError, match="Use “near”"):
        refuse_new_point_ranges(notes(read("a", NEAR)), design)


@pytest.mark.parametrize("search", [TEXT, NEAR, SIMILAR], ids=lambda one: one["op"])
def test_what_is_searched_keeps_its_own_documents(search):
    along = operation("read", "Tenant", 1000, where=[{"field": "id"}], along=[TENANT])
    searched = read("a", TENANT, search, limit=3)
    assert advise(notes(along)).choices["tenant"].strategy == "embed"
    allowed = advise(notes(along, searched)).allowed("tenant")
    assert {"embed", "bucket"}.isdisjoint(choice.strategy for choice in allowed)
    for target, pin in (
        ("mongodb", {"strategy": "embed"}),
        ("mongodb", {"strategy": "bucket", "time_series": True}),
        ("cosmos", {"strategy": "bucket"}),
    ):
        assert "documents of their own" in refusal(notes(searched, **pin), target)


@pytest.mark.parametrize(
    ("target", "search", "dimensions", "message"),
    [
        ("mongodb-ru", TEXT, 8, "no text index"),
        ("mongodb-ru", SIMILAR, 8, "no vector index"),
        ("mongodb", SIMILAR, 8193, "8,192"),
        ("cosmos", SIMILAR, 4097, "4,096"),
    ],
)
def test_what_a_target_cannot_search_is_a_finding(target, search, dimensions, message):
    fields = [field("embedding", "vector", dimensions=dimensions)]
    assert message in refusal(notes(read("a", search, limit=3), fields=fields), target)
