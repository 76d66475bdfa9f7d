"""Text, geospatial and vector indexes: exported, added by hand, locked, compared, imported."""

import json

import pytest
from bson import json_util

from designer import edits
from designer.advice import advise
from designer.advice.overrides import carried_through
from designer.design.file import design_from_data, to_data
from designer.design.identifiers import with_ids
from designer.diff import compare
from designer.errors import DesignError
from designer.targets.mongodb.exports.definitions import index_definitions, search_index_definition
from designer.targets.mongodb.exports.setup import script
from tests.exports.test_deployment import arm, check  # noqa: F401
from tests.importers.support import imported
from tests.importers.support import notes as import_notes
from tests.queries.javascript import node
from tests.queries.searches import FIELDS, NEAR, SIMILAR, TENANT, TEXT, TITLE, notes, read
from tests.support.exports import exported, read_json, write
from tests.support.sketch import design, field

SEARCHES = [
    read("words", TENANT, TEXT),
    read("around", TENANT, NEAR),
    read("alike", TENANT, {"field": "state"}, SIMILAR, limit=5),
]
BY_HAND = [
    {
        "fields": ["state", "label", "text"],
        "kind": "text",
        "plain": ["state"],
        "language": "german",
        "weights": [10, 1],
    },
    {"fields": ["place", "-at"], "kind": "geo", "plain": ["-at"]},
    {"fields": ["meta.look", "state"], "kind": "vector", "plain": ["state"]},
]


def by_hand(indexes, *operations, target="mongodb"):
    return notes(
        *operations, overrides={target: {"Note": {"indexes": indexes}}}, strategy="parent_ref"
    )


def searching(sketch, target="mongodb"):
    indexes = advise(sketch, target).layout.collection_of("Note").indexes
    return [index.keys_text for index in indexes if index.search]


def test_the_definitions_for_mongodb():
    collection = advise(notes(*SEARCHES, strategy="parent_ref")).layout.collection_of("Note")
    assert [one.keys for one in index_definitions(collection)] == [
        {"tenantId": 1},
        {"tenantId": 1, "text": "text"},
        {"tenantId": 1, "place": "2dsphere"},
    ]
    assert search_index_definition(collection.indexes[-1]) == {
        "name": "embedding_vector",
        "type": "vectorSearch",
        "definition": {
            "fields": [
                {"type": "vector", "path": "embedding", "numDimensions": 8, "similarity": "cosine"},
                {"type": "filter", "path": "tenantId"},
                {"type": "filter", "path": "state"},
            ]
        },
    }


def test_a_collection_has_one_text_index_led_by_what_every_search_gives():
    assert searching(by_hand([], SEARCHES[0], read("title", TITLE))) == [
        "text (text), label (text)"
    ]
    by_state = read("title", {"field": "state"}, TITLE)
    assert searching(by_hand(BY_HAND[:1], by_state)) == ["state, label (text), text (text)"]
    assert searching(by_hand(BY_HAND[:1], SEARCHES[0])) == ["label (text), text (text)"]


@pytest.mark.parametrize("mode", ["shared", "serverless"])
def test_the_containers_for_cosmos_db(arm, mode):  # noqa: F811
    sketch = by_hand(BY_HAND[2:], *SEARCHES, target="cosmos")
    sketch = sketch.replace(entities=(*sketch.entities, *design(["Other"]).entities))
    export = exported(sketch, "cosmos", capacity={"mode": mode})
    check(export, arm)
    _, *containers = (
        one["properties"] for one in read_json(export, "deploy/azuredeploy.json")["resources"]
    )
    [own] = (one for one in containers if "vectorEmbeddingPolicy" in one["resource"])
    assert [one for one in containers if "options" in one] == ([own] if mode == "shared" else [])
    policy = own["resource"]["indexingPolicy"]
    assert own["resource"]["vectorEmbeddingPolicy"]["vectorEmbeddings"] == [
        {"path": path, "dataType": "float32", "dimensions": dimensions, "distanceFunction": how}
        for path, dimensions, how in (("/meta/look", 3, "euclidean"), ("/embedding", 8, "cosine"))
    ]
    assert [one["path"] for one in policy["vectorIndexes"]] == ["/meta/look", "/embedding"]
    assert {"/meta/look/*", "/embedding/*"} <= {one["path"] for one in policy["excludedPaths"]}
    assert own["resource"]["fullTextPolicy"]["fullTextPaths"] == [
        {"path": "/text", "language": "en-US"}
    ]
    assert policy["fullTextIndexes"] == [{"path": "/text"}]
    assert policy["spatialIndexes"] == [{"path": "/place/*", "types": ["Point"]}]


@pytest.mark.parametrize(
    "index",
    [
        {"fields": ["label"], "kind": "text", "unique": True},
        {"fields": ["label"], "kind": "text", "plain": ["label"]},
        {"fields": ["label", "at", "text"], "kind": "text", "plain": ["at"]},
        {"fields": ["-place"], "kind": "geo"},
        {"fields": ["embedding", "meta.look"], "kind": "vector"},
        {"fields": ["label"], "language": "german"},
    ],
)
def test_an_override_is_checked(index):
    with pytest.raises(DesignError):
        by_hand([index])


@pytest.mark.parametrize(
    "index",
    [{"fields": ["at"], "kind": kind} for kind in ("text", "geo", "vector")]
    + [{"fields": ["embedding"]}],
)
def test_one_on_the_wrong_type_is_left_out_with_an_error(index):
    advice = advise(by_hand([index]))
    assert [one.code for one in advice.findings if one.severity == "error"] == ["bad-override"]
    assert not any(index.by_hand for index in advice.layout.collection_of("Note").indexes)


def test_overrides_follow_a_rename():
    old = with_ids(by_hand(BY_HAND))
    state = next(one for one in old.entities[1].fields if one.name == "state")
    new = carried_through(old, edits.update(old, state.id, name="stage"), advise).design
    assert searching(new) == [text.replace("state", "stage") for text in searching(old)]


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_a_lock_holds_them_until_they_no_longer_fit(target):
    sketch = with_ids(by_hand([], *SEARCHES))
    locked = design_from_data(to_data(advise(sketch, target).locked()))
    before = searching(sketch, target)
    assert searching(locked, target) == before
    assert searching(locked.replace(operations=()), target) == before
    vector = next(one for one in locked.entities[1].fields if one.name == "embedding")
    shorter = edits.update(locked.replace(operations=()), vector.id, dimensions=4)
    assert searching(shorter, target) == before[:2]
    if target == "mongodb":
        retitled = locked.replace(operations=notes(read("title", TITLE)).operations)
        assert [one for one in searching(retitled) if "(text)" in one] == ["label (text)"]


def test_diff_knows_what_cannot_change_in_place():
    def reasons(old, new, target):
        found = compare(old.replace(target=target), new.replace(target=target))
        return " ".join(reason for change in found.changes for reason in change.reasons)

    old = by_hand([], SEARCHES[2])
    fields = [one | {"similarity": "dot"} if one["name"] == "embedding" else one for one in FIELDS]
    new = notes(SEARCHES[2], fields=fields, strategy="parent_ref")
    assert "embedding policy" in reasons(old, new, "cosmos")
    assert not reasons(old, new, "mongodb")
    plain, old = by_hand([]), by_hand(BY_HAND[2:], target="cosmos")
    assert not reasons(plain, old, "cosmos")
    shared = {"capacity": {"mode": "shared"}}
    assert "throughput of its own" in reasons(
        plain.replace(**shared), old.replace(**shared), "cosmos"
    )
    loose = notes(
        overrides={"mongodb": {"Note": {"indexes": [{"fields": ["meta"], "kind": "geo"}]}}},
        strategy="parent_ref",
    )
    assert "GeoJSON" in reasons(by_hand([]), loose, "mongodb")


def kept(result):
    [override] = (one for one in result.design.overrides["mongodb"].values() if one.search_indexes)
    return [to_data(index) for index in override.search_indexes]


def test_an_exported_script_reads_back():
    result = imported({"setup.js": exported(by_hand(BY_HAND)).files["setup.js"].text()})
    assert kept(result) == BY_HAND
    assert searching(result.design) == searching(by_hand(BY_HAND))


def test_a_dump_and_a_script_of_somebody_else():
    stored = {
        "key": {"shop": 1, "_fts": "text", "_ftsx": 1},
        "name": "t",
        "weights": {"a": 5, "b": 1},
    }
    indexes = [stored | {"default_language": "english"}, {"key": {"p": "2dsphere"}, "name": "p"}]
    dump = {"things.bson": b"", "things.metadata.json": json_util.dumps({"indexes": indexes})}
    vector = {"type": "vector", "path": "v", "numDimensions": 3, "similarity": "dotProduct"}
    script = f"""
        db.things.createIndex({{shop: 1, a: "text", b: "text"}}, {{weights: {{a: 5}}}});
        db.things.createIndex({{p: "2dsphere"}});
        db.things.createSearchIndex("v", "vectorSearch", {json.dumps({"fields": [vector]})});
        db.things.createSearchIndex("words", {{mappings: {{dynamic: true}}}});
        db.things.createIndex({{"$**": "text"}});"""
    text = {"fields": ["shop", "a", "b"], "kind": "text", "plain": ["shop"]}
    expected = [text | {"language": "english", "weights": [5, 1]}, {"fields": ["p"], "kind": "geo"}]
    assert kept(imported(dump)) == expected
    result = imported({"a.js": script})
    assert kept(result) == [*expected, {"fields": ["v"], "kind": "vector"}]
    assert len(import_notes(result, "skipped")) == 2
    *_, made = advise(result.design).layout.collections[0].indexes
    assert search_index_definition(made)["definition"] == {"fields": [vector]}


def script_for(folder, overrides):
    fields = [field("a"), field("b"), field("p", "any"), field("v", "vector", dimensions=2)]
    sketch = design(
        [
            {"name": name, "fields": [one | {"required": False} for one in fields]}
            for name in overrides
        ],
        overrides={"mongodb": {n: {"collection": n, "indexes": i} for n, i in overrides.items()}},
    )
    return write(exported(sketch), folder, "setup.js") / "setup.js"


A, AB = ({"fields": list(paths), "kind": "text"} for paths in ("a", "ab"))
GEO, VECTOR = (
    {"fields": ["p"], "kind": "geo"},
    {"fields": ["v", "a"], "kind": "vector", "plain": ["a"]},
)


@pytest.mark.slow
def test_setup_on_stored_data_and_a_server_without_search(mongosh, mongo_database, tmp_path):
    db, point = mongo_database, {"type": "Point", "coordinates": [179, -89]}
    db.create_collection("collated", collation={"locale": "de"})
    for name in ("same", "wider", "collated"):
        db[name].insert_many([{"a": "x", "p": point}, {"a": "y"}, {"p": None}])
    db.same.create_index([("a", "text")], name="mine", weights={"a": 3})
    db.wider.create_index([("a", "text")], default_language="none")
    wanted = {
        "same": [A | {"language": "english", "weights": [3]}, GEO, VECTOR],
        "wider": [AB],
        "collated": [A, GEO],
        "fresh": [AB, GEO, VECTOR],
    }
    script = script_for(tmp_path / "first", wanted)
    printed = mongosh(db, script)
    assert "- fresh: The vector search index v_vector, as this server has no search." in printed
    assert printed.rstrip().endswith("is set up.")
    assert set(db.same.index_information()) == {"_id_", "mine", "p_2dsphere"}
    assert [one.get("weights") for one in db.wider.list_indexes()] == [None, {"a": 1, "b": 1}]
    assert mongosh(db, script).count("nothing to change") == len(wanted)

    db.odd.insert_many([{"p": point}, {"_id": 7, "p": {"type": "Point", "coordinates": [0, 100]}}])
    harmful = {"same": [A], "wider": [{**A, "fields": ["b", "a"], "plain": ["b"]}], "odd": [GEO]}
    printed = mongosh(db, script_for(tmp_path / "second", harmful), fails=True)
    assert "lose its weights, and change its language from english to none" in printed
    assert "no longer search b, and refuse searches that do not give b" in printed
    assert "no place on Earth in 1 stored document (such as _id 7)" in printed


_WITH_SEARCH = """
const sent = [];
const plan = (stored) => ({ name: "c", harms: [], notes: [], obstacles: [], omissions: [],
  collection: { aggregate: () => ({ toArray: () => stored }) }, add: (what, run) => run() });
const db = { runCommand: (command) => sent.push(command) };
const plans = STORED.map(plan);
for (const one of plans) planSearchIndexes(one, [WANTED]);
console.log(JSON.stringify([sent, plans.map((one) => one.harms.length)]));
"""


def test_the_commands_for_a_server_with_search(tmp_path):
    *_, index = advise(by_hand(BY_HAND[2:])).layout.collection_of("Note").indexes
    wanted = search_index_definition(index)
    vector, state = wanted["definition"]["fields"]
    tuned, theirs = vector | {"quantization": "scalar"}, {"type": "filter", "path": "theirs"}
    stored = [
        [{"name": wanted["name"], "type": "vectorSearch", "latestDefinition": {"fields": fields}}]
        for fields in (
            [tuned, state, theirs],
            [tuned, theirs],
            [vector | {"numDimensions": 9}, state],
        )
    ]
    source = script("vectors.js") + _WITH_SEARCH.replace("STORED", json.dumps([[], *stored]))
    (tmp_path / "a.js").write_text(source.replace("WANTED", json.dumps(wanted)))
    sent, harms = json.loads(node(tmp_path / "a.js"))
    update = {"updateSearchIndex": "c", "name": "meta_look_vector"}
    assert sent == [
        {"createSearchIndexes": "c", "indexes": [wanted]},
        update | {"definition": {"fields": [tuned, theirs, state]}},
        update | {"definition": {"fields": [vector, state]}},
    ]
    assert harms == [0, 0, 0, 1]
