"""Whatever the design, right documents audit clean, and a repair restores them."""

from contextlib import closing
from copy import deepcopy
from random import Random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.advice import advise
from designer.exports import Export
from designer.layout.slots import Role
from designer.moving.audit.cosmos import CosmosDatabase
from designer.moving.audit.examining import Examiner
from designer.moving.audit.mongodb import MongoDatabase
from designer.moving.audit.originals import Originals
from designer.moving.audit.run import audit
from designer.records import MemoryData, arrange
from designer.records.reading import Reader, members
from designer.samples import sample_data
from designer.targets import TARGET_LABELS
from designer.targets.mongodb.queries import operation_text
from tests.moving.audit.databases import OnCosmos, OnMongo
from tests.queries import cosmos, mongodb
from tests.queries.corners import BOXES, BUCKETS, CORNERS, ODD_NAMES, SUBSETS
from tests.queries.layouts import script_for
from tests.queries.workloads import busy_design
from tests.support.marks import slow_but
from tests.support.sketch import design, entity, field, link, operation, shared

NUMBERS = (Role.COUNT, Role.BUCKET_COUNT)


def spoil_what_is_derived(layout, documents, random, share=0.3):
    """Changes some of every derived slot, at any depth. Gives how many."""
    reader, spoiled = Reader(layout), 0

    def spoil(node, stored):
        nonlocal spoiled
        for slot in node.slots:
            is_list = slot.role is Role.REFERENCE and node.kind == "entity" and slot.many
            is_list = is_list and reader.is_repeat(slot.hop)
            is_plain_list = is_list and not (slot.node and any(s.snapshot for s in slot.node.slots))
            if random.random() < share and stored.get(slot.name) is not None:
                before = deepcopy(stored)
                if slot.role in NUMBERS:
                    stored[slot.name] += 1
                elif slot.role in (Role.SUM, Role.BUCKET_LAST):
                    del stored[slot.name]
                elif slot.role is Role.COPY and not slot.snapshot:
                    stored[slot.name] = "stale"
                elif slot.role is Role.SUBSET or is_plain_list:
                    del stored[slot.name][-1:]
                spoiled += stored != before
            for member in members(slot, stored) if slot.node else ():
                spoil(slot.node, member)

    for collection in layout.collections:
        for document in documents[collection.name]:
            spoil(reader.root_of(collection, document), document)
    return spoiled


def damage_in(layout, documents):
    reader = Reader(layout)
    read = [(d, reader.read(c, d)) for c in layout.collections for d in documents[c.name]]
    with closing(Originals(layout)) as originals:
        for _, contents in read:
            originals.add(contents)
        examiner = Examiner(reader, originals)
        return [damage for one in read for damage in examiner.examine(*one)]


def assert_found_and_mended(layout, seed):
    fresh = arrange(layout, sample_data(layout, 4, seed))
    assert damage_in(layout, fresh) == []
    documents = deepcopy(fresh)
    spoiled = spoil_what_is_derived(layout, documents, Random(seed))
    found = damage_in(layout, documents)
    assert bool(found) == bool(spoiled)
    for damage in found:
        damage.mend.apply()
    assert _unordered(layout, documents) == _unordered(layout, fresh)


def _unordered(layout, documents):
    """A list of ids has no order that the data decides."""
    reader = Reader(layout)
    for collection in layout.collections:
        for document in documents[collection.name]:
            for record in reader.read(collection, document).records:
                for slot in (s for s in record.node.slots if s.role is Role.REFERENCE and s.many):
                    record.stored.get(slot.name, []).sort(key=repr)
    return documents


@settings(max_examples=30)
@given(st.integers(0, 2**32), st.sampled_from(list(TARGET_LABELS)))
def test_random_designs(seed, target):
    assert_found_and_mended(advise(busy_design(seed, 4), target).layout, seed)


@pytest.mark.parametrize("target", TARGET_LABELS)
def test_pins_that_seldom_meet(target):
    for seed, one in enumerate(CORNERS):
        assert_found_and_mended(advise(one, target).layout, seed)


@pytest.mark.slow
@pytest.mark.parametrize("one", [SUBSETS, BUCKETS, BOXES, ODD_NAMES], ids=lambda one: one.name)
@pytest.mark.parametrize("kind", [OnMongo, OnCosmos])
def test_a_repair_on_a_server(request, one, kind):
    target, fixture = ("mongodb", "mongo") if kind is OnMongo else ("cosmos", "cosmos")
    advice = advise(one, target)
    data = MemoryData.of(sample_data(advice.layout, 4))
    db = kind(request.getfixturevalue(f"{fixture}_database"), advice, data)
    documents = deepcopy(db.fresh)
    assert spoil_what_is_derived(db.layout, documents, Random(1))
    for name, spoiled in documents.items():
        for document in (d for d in spoiled if d not in db.fresh[name]):
            db.put(name, document)
    assert db.found(repair=True) == {}
    db.fresh = _unordered(db.layout, db.fresh)
    stored = _unordered(db.layout, {name: db.documents(name) for name in documents})
    assert all(sorted(stored[n], key=db.id_of) == sorted(db.fresh[n], key=db.id_of) for n in stored)


RANKED_BY_ARRAY = design(
    ["Post", entity("Note", fields=[field("marks", "array", items={"type": "int"}, min_items=2)])],
    [link("Post", "Note", avg=6, strategy="subset", size=2)],
    [
        operation(
            "read",
            "Post",
            1,
            along=[{"relationship": "note", "sort": [{"field": "marks"}], "limit": 2}],
        ),
        operation("insert", "Note", 1),
    ],
)


@pytest.mark.parametrize(
    "one", slow_but([*CORNERS, RANKED_BY_ARRAY], RANKED_BY_ARRAY), ids=lambda one: one.name
)
def test_what_the_generated_functions_wrote_on_mongodb(mongo_database, one):
    advice = advise(one, "mongodb")
    texts = {o.name: operation_text(advice.layout, o.name, "python") for o in one.operations}
    skip = [name for name, text in texts.items() if "NotImplementedError" in text]
    script = script_for([advice], seed=1, rounds=1, skip=skip)
    mongodb.fill(mongo_database, advice, script.start)
    mongodb.play(mongo_database, advice, script)
    assert audit(advice, MongoDatabase(mongo_database, Export(advice)), wait=0).differences == []


@pytest.mark.slow
@pytest.mark.parametrize("one", [SUBSETS, BUCKETS], ids=lambda one: one.name)
def test_what_the_generated_functions_wrote_on_cosmos_db(cosmos_database, one):
    advice = advise(one, "cosmos")
    cosmos.play(cosmos_database, advice, script_for([advice], seed=1, rounds=1))
    assert audit(advice, CosmosDatabase(cosmos_database, Export(advice)), wait=0).differences == []


def _arranged(one, target="mongodb"):
    layout = advise(one, target).layout
    return layout, arrange(layout, sample_data(layout, 4))


def _left(layout, documents):
    found = damage_in(layout, documents)
    assert not any(damage.mend for damage in found)
    return {damage.check[:2] for damage in found}


def test_a_copy_that_is_the_only_one_of_its_value_stays():
    buyer = entity("Buyer", fields=[field("name", required=True)])
    copying = link("Buyer", "Order", strategy="parent_ref", copies=["Buyer.name"])
    layout, documents = _arranged(design([buyer, "Order"], [copying]))
    del next(one for one in documents["orders"] if "buyerId" in one)["buyerId"]
    for one in documents["buyers"]:
        del one["name"]
    assert _left(layout, documents) == {("stale-copy", "orders.buyerName")}


@pytest.mark.parametrize(
    "spoil",
    [
        lambda post, notes: post["notes"][0].pop("_id"),
        lambda post, notes: post["notes"][0].update(_id="new", votes=3),
        lambda post, notes: post["notes"].extend({"_id": n, "text": "x"} for n in range(2)),
        lambda post, notes: post.update(notes={"text": "x"}),
        lambda post, notes: [n.pop("postId") for n in notes if n["_id"] == post["notes"][0]["_id"]],
    ],
    ids=["no id", "unknown field", "overfull", "no array", "child lost its link"],
)
def test_a_subset_that_holds_what_nothing_else_does_stays(spoil):
    notes = link("Post", "Note", strategy="subset", size=2, parents={"min": 1})
    layout, documents = _arranged(design(["Post", "Note"], [notes]))
    spoil(next(one for one in documents["posts"] if one["notes"]), documents["notes"])
    assert _left(layout, documents) == {("wrong-subset", "posts.notes")}


def test_records_and_links_that_are_stored_twice():
    lines = link("Order", "Line", most=9, strategy="embed", parents={"min": 1})
    notes = link("Order", "Note", most=9, strategy="child_refs")
    tags = shared("Order", "Tag", 5, None, strategy="link")
    keyed = entity("Line", fields=[field("id", "int")])
    layout, documents = _arranged(design(["Order", keyed, "Note", "Tag"], [lines, notes, tags]))
    first, second, *_ = documents["orders"]
    first["lines"] = second["lines"] = next(o["lines"] for o in documents["orders"] if o["lines"])
    first["noteIds"] = second["noteIds"] = [documents["notes"][0]["_id"]]
    documents["orderTags"].append(documents["orderTags"][0] | {"_id": 1})
    places = "orders.lines", "orders.noteIds", "orderTags.tagId"
    assert _left(layout, documents) == {("duplicate", place) for place in places}


@pytest.mark.parametrize(
    "override",
    [{"partition_key": "/tenantId"}, {"synthetic_key": {"of": "/label", "suffixes": 9}}],
    ids=["of an ancestor", "synthetic"],
)
def test_ids_and_partition_keys_that_do_not_follow(override):
    pin = {"strategy": "parent_ref", "parents": {"min": 1}}
    links = [link("Tenant", "Project", **pin), link("Project", "Task", **pin)]
    things = ["Tenant", "Project", entity("Task", fields=[field("code")], key=["code"])]
    one = design(things, links, overrides={"cosmos": {"Task": override}})
    layout, documents = _arranged(one, "cosmos")
    assert _left(layout, documents) == set()
    tasks = layout.home("Task").collection
    [[key]] = tasks.key
    documents[tasks.name][0] |= {key: "elsewhere", "id": "another"}
    assert _left(layout, documents) == {("wrong-key", f"{tasks.name}.{n}") for n in (key, "id")}
