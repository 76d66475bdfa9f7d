"""The stand-in server refuses what Azure refuses. Otherwise tests that pass on it prove little."""

import pytest
from azure.cosmos import PartitionKey
from azure.cosmos.exceptions import (
    CosmosBatchOperationError,
    CosmosHttpResponseError,
    CosmosResourceExistsError,
    CosmosResourceNotFoundError,
)

ADD_ONE = {"op": "incr", "path": "/n", "value": 1}


@pytest.fixture
def items(cosmos_database):
    container = cosmos_database.create_container(
        "items",
        PartitionKey(["/a", "/b"], kind="MultiHash"),
        indexing_policy={"compositeIndexes": [[{"path": "/n"}, {"path": '/"x y"'}]]},
        unique_key_policy={"uniqueKeys": [{"paths": ["/u", "/v"]}]},
    )
    container.create_item({"id": "é %2F|", "a": 0, "b": "x", "n": 1, "u": 1, "v": 1})
    container.create_item({"id": "é %2F|", "a": 0, "b": "y"})
    return container


def everywhere(container, sql):
    return list(container.query_items(sql, enable_cross_partition_query=True))


def test_a_partition_is_every_level_of_the_key(items):
    assert items.read_item("é %2F|", [0, "x"])["n"] == 1
    assert list(items.query_items('SELECT VALUE c["b"] FROM c', partition_key=[0, "y"])) == ["y"]
    with pytest.raises(CosmosResourceNotFoundError):
        items.read_item("é %2F|", ["0", "x"])


def test_a_batch_is_all_or_nothing(items):
    patch = ("patch", ("é %2F|", [ADD_ONE]))
    items.execute_item_batch([patch, ("create", ({"id": "2", "a": 0, "b": "x"},))], [0, "x"])
    for wrong in (("delete", ("3",)), ("create", ({"id": "3", "a": 1, "b": "x", "u": 3},))):
        with pytest.raises(CosmosBatchOperationError):
            items.execute_item_batch([patch, ("delete", ("2",)), wrong], [0, "x"])
    assert items.read_item("é %2F|", [0, "x"])["n"] == 2
    assert items.read_item("2", [0, "x"])


def test_limits_of_a_patch_and_a_batch(items):
    for patch in ([ADD_ONE] * 11, [{"op": "set", "path": "/b", "value": "z"}]):
        with pytest.raises(CosmosHttpResponseError):
            items.patch_item("é %2F|", [0, "x"], patch)
    with pytest.raises(CosmosHttpResponseError):
        items.execute_item_batch([("read", ("é %2F|",))] * 101, [0, "x"])


def test_order_by(items):
    start = 'SELECT VALUE c["b"] FROM c ORDER BY c["n"]'
    items.create_item({"id": "2", "a": 0, "b": "x", "u": 2})
    lacking_first = 'SELECT VALUE c["u"] FROM c ORDER BY c["n"]'
    assert list(items.query_items(lacking_first, partition_key=[0, "x"])) == [2, 1]
    with pytest.raises(CosmosHttpResponseError, match="several types"):
        everywhere(items, start)
    items.delete_item("2", [0, "x"])
    items.patch_item("é %2F|", [0, "y"], [{"op": "set", "path": "/n", "value": 0}])
    assert everywhere(items, start) == ["y", "x"]
    assert everywhere(items, f'{start} DESC, c["x y"] DESC') == ["x", "y"]
    with pytest.raises(CosmosHttpResponseError, match="composite"):
        everywhere(items, f'{start} DESC, c["x y"]')


def test_the_paths_of_a_unique_key_are_unique_together(items):
    items.create_item({"id": "2", "a": 0, "b": "x", "u": 1, "v": 2})
    with pytest.raises(CosmosResourceExistsError):
        items.create_item({"id": "3", "a": 0, "b": "x", "u": 1, "v": 2})
