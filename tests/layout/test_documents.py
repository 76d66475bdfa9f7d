import bson
import pytest

from designer.advice import advise
from designer.targets.mongodb.target import Bson
from tests.support.sketch import design, entity, field, link, shared


def slots(sketch, name, target=None):
    return [slot.name for slot in advise(sketch, target).layout.home(name).node.slots]


@pytest.mark.parametrize("items", [0, 1, 10, 11, 1000, 1001])
def test_array_sizes_match_bson(items):
    encoding = Bson()
    estimated = encoding.empty_object + encoding.member("a") + encoding.array(items, 12)
    assert estimated == len(bson.encode({"a": [bson.ObjectId()] * items}))


def test_derived_names_follow_the_naming_style():
    entities = [{"name": "Sales order"}, {"name": "HTTPRequest"}, {"name": "Person"}]
    links = [
        link("Sales order", "HTTPRequest", strategy="two_way", counted=True),
        link("Sales order", "Person", 2, 5),
    ]
    camel, snake = (
        design(entities, links, naming=naming) for naming in ("camelCase", "snake_case")
    )
    assert slots(camel, "Sales order") == ["_id", "httpRequestIds", "httpRequestCount", "people"]
    assert slots(snake, "HTTPRequest") == ["_id", "sales_order_id"]
    assert [one.name for one in advise(snake).layout.collections] == [
        "sales_orders",
        "http_requests",
    ]


def test_derived_names_give_way_to_declared_ones_and_to_each_other():
    order = {"name": "Order", "fields": [field("buyerId")]}
    links = [link("User", "Order", name="buyer"), link("User", "Order", name="seller")]
    assert slots(design([{"name": "User"}, order], links), "Order") == [
        "_id",
        "buyerId",
        "buyerId2",
        "sellerId",
    ]


def test_collection_names_are_distinct_and_safe_as_file_names():
    names = ["item", "Item", "../../etc", "$", "COM1", "x" * 200]
    collections = advise(design([{"name": name} for name in names])).layout.collections
    assert [one.name for one in collections] == [
        "items",
        "items2",
        "etcs",
        "items3",
        "com1_",
        "x" * 100,
    ]


@pytest.mark.parametrize(
    ("keys", "on_mongodb", "on_cosmos"),
    [
        ({}, ["_id"], ["id"]),
        ({"fields": [field("id", "int")]}, ["_id"], ["id"]),
        ({"fields": [field("sku")], "key": ["sku"]}, ["_id", "sku"], ["id", "sku"]),
        (
            {"fields": [field("id"), field("sku")], "key": ["sku"]},
            ["_id", "id", "sku"],
            ["id", "partId", "sku"],
        ),
        (
            {"fields": [field("_id", "objectId"), field("id")], "key": ["id"]},
            ["_id", "id"],
            ["id", "_id"],
        ),
        ({"fields": [field("ttl", "int")]}, ["_id", "ttl"], ["id", "partTtl"]),
    ],
)
def test_identity_and_reserved_names(keys, on_mongodb, on_cosmos):
    sketch = design([{"name": "Part", **keys}])
    assert (slots(sketch, "Part"), slots(sketch, "Part", "cosmos")) == (on_mongodb, on_cosmos)


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_references_take_the_keys_type(target):
    part = entity("Part", fields=[field("number", "int")], key=["number"])
    advice = advise(design(["Order", part], [shared("Order", "Part", 5, None)]), target)
    assert advice.layout.home("Order").node.slots[-1].field.type == "int"


def test_both_directions_of_a_self_relationship_keep_their_own_link_fields():
    twins = link(
        "Node", "Node", 1, 1, kind="one-to-one", strategy="two_way", fields=[field("since")]
    )
    assert slots(design([{"name": "Node"}], [twins]), "Node") == [
        "_id",
        "childId",
        "childSince",
        "parentId",
        "parentSince",
    ]


def test_a_long_ring_of_shapes_has_a_size():
    def next_one(name, number):
        return field(name, "object", shape=f"S{(number + 1) % 300}", required=False)

    shapes = [{"name": f"S{n}", "fields": [next_one("a", n), next_one("b", n)]} for n in range(300)]
    sketch = design([{"name": "Top", "fields": [next_one("ring", 0)]}], shapes=shapes)
    assert 0 < advise(sketch).layout.collections[0].size < float("inf")


def test_pairs_within_one_entity_are_named_after_their_relationship():
    follows = link("User", "User", name="follows", kind="many-to-many", strategy="link")
    collections = advise(design(["User"], [follows])).layout.collections
    assert [one.name for one in collections] == ["users", "userFollows"]
