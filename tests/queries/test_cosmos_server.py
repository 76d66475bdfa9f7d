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
    container.create_item({"id": "é ~2F|", "a": 0, "b": "x", "n": 1, "u": 1, "v": 1})
    container.create_item({"id": "é ~2F|", "a": 0, "b": "y"})
    return container


def everywhere(container, sql):
    return list(container.query_items(sql, enable_cross_partition_query=True))


def test_a_partition_is_every_level_of_the_key(items):
    assert items.read_item("é ~2F|", [0, "x"])["n"] == 1
    assert list(items.query_items('SELECT VALUE c["b"] FROM c', partition_key=[0, "y"])) == ["y"]
    with pytest.raises(CosmosResourceNotFoundError):
        items.read_item("é ~2F|", ["0", "x"])


def test_a_batch_is_all_or_nothing(items):
    patch = ("patch", ("é ~2F|", [ADD_ONE]))
    items.execute_item_batch([patch, ("create", ({"id": "2", "a": 0, "b": "x"},))], [0, "x"])
    for wrong in (("delete", ("3",)), ("create", ({"id": "3", "a": 1, "b": "x", "u": 3},))):
        with pytest.raises(CosmosBatchOperationError):
            items.execute_item_batch([patch, ("delete", ("2",)), wrong], [0, "x"])
    assert items.read_item("é ~2F|", [0, "x"])["n"] == 2
    assert items.read_item("2", [0, "x"])


def test_limits_of_a_patch_and_a_batch(items):
    for patch in ([ADD_ONE] * 11, [{"op": "set", "path": "/b", "value": "z"}]):
        with pytest.raises(CosmosHttpResponseError):
            items.patch_item("é ~2F|", [0, "x"], patch)
    with pytest.raises(CosmosHttpResponseError):
        items.execute_item_batch([("read", ("é ~2F|",))] * 101, [0, "x"])


def test_order_by(items):
    start = 'SELECT VALUE c["b"] FROM c ORDER BY c["n"]'
    items.create_item({"id": "2", "a": 0, "b": "x", "u": 2})
    lacking_first = 'SELECT VALUE c["u"] FROM c ORDER BY c["n"]'
    assert list(items.query_items(lacking_first, partition_key=[0, "x"])) == [2, 1]
    with pytest.raises(CosmosHttpResponseError, match="several types"):
        everywhere(items, start)
    items.delete_item("2", [0, "x"])
    items.patch_item("é ~2F|", [0, "y"], [{"op": "set", "path": "/n", "value": 0}])
    assert everywhere(items, start) == ["y", "x"]
    assert everywhere(items, f'{start} DESC, c["x y"] DESC') == ["x", "y"]
    with pytest.raises(CosmosHttpResponseError, match="composite"):
        everywhere(items, f'{start} DESC, c["x y"]')


def test_the_paths_of_a_unique_key_are_unique_together(items):
    items.create_item({"id": "2", "a": 0, "b": "x", "u": 1, "v": 2})
    with pytest.raises(CosmosResourceExistsError):
        items.create_item({"id": "3", "a": 0, "b": "x", "u": 1, "v": 2})


def status(act, *arguments, **options):
    try:
        act(*arguments, **options)
    except (CosmosHttpResponseError, CosmosBatchOperationError) as error:
        return error.status_code
    return 200


def nested(levels):
    return {"x": nested(levels - 1)} if levels else 0


@pytest.mark.parametrize(
    ("within", "past", "refusal"),
    [
        ({"id": "é" * 511 + "x"}, {"id": "é" * 512}, 400),
        ({"k": "é" * 1024}, {"k": "é" * 1024 + "x"}, 400),
        ({"x": "x" * 2_000_000}, {"x": "x" * 2**21}, 413),
        ({"x": nested(128)}, {"x": nested(129)}, 400),
        ({"ttl": -1}, {"ttl": 0}, 400),
        ({"ttl": 2**31 - 1}, {"ttl": None}, 400),
    ],
    ids=["id", "key", "size", "depth", "no lifetime", "null lifetime"],
)
def test_limits_of_an_item(cosmos_database, within, past, refusal):
    container = cosmos_database.create_container("items", PartitionKey("/k"))
    assert status(container.create_item, {"id": "1", "k": "a"} | within) == 200
    item = {"id": "2", "k": "a"} | past
    assert status(container.create_item, item) == refusal
    assert status(container.upsert_item, item) == refusal
    assert status(container.execute_item_batch, [("create", (item,))], item["k"]) == refusal


def test_an_id_with_a_percent_sign_can_be_created_but_not_addressed(items):
    item, key = items.create_item({"id": "a%2Fb", "a": 1, "b": "x"}), [1, "x"]
    assert status(items.read_item, "a%2Fb", key) == 401
    assert status(items.replace_item, "a%2Fb", item) == 401
    assert status(items.patch_item, "a%2Fb", key, [ADD_ONE]) == 401
    assert status(items.delete_item, "a%2Fb", key) == 401


def test_sizes_of_a_batch_a_query_and_a_small_key(items, cosmos_database):
    large = [("create", ({"id": n, "a": 1, "b": "", "u": n, "x": "x" * 2**20},)) for n in "12"]
    assert status(items.execute_item_batch, large, [1, ""]) == 413
    for joins, expected in ((10, 200), (11, 400)):
        sql = "SELECT VALUE 1 FROM c" + "".join(f" JOIN j{n} IN c.list" for n in range(joins))
        assert status(everywhere, items, sql) == expected
    assert status(everywhere, items, "SELECT * FROM c" + " " * 2**19) == 400
    small = cosmos_database.create_container("small", PartitionKey("/k", version=1))
    assert [status(small.create_item, {"id": "1", "k": "x" * n}) for n in (101, 102)] == [200, 400]


def paths(count, ending=""):
    return [f"/p{number}{ending}" for number in range(count)]


def excluding(*excluded, root="/*"):
    policy = {"includedPaths": [{"path": root}], "excludedPaths": [{"path": p} for p in excluded]}
    return {"indexing_policy": policy}


def composite(*indexes):
    listed = [[{"path": path} for path in index] for index in indexes]
    return {"indexing_policy": {"compositeIndexes": listed}}


def unique(*keys):
    return {"unique_key_policy": {"uniqueKeys": [{"paths": key} for key in keys]}}


def computing(*names, query="SELECT VALUE StringToNumber(c.n) FROM c"):
    return {"computed_properties": [{"name": name, "query": query} for name in names]}


def keyed(levels):
    return {"partition_key": PartitionKey(paths(levels), kind="MultiHash")}


DEFINITIONS = {
    "name": ({"id": "x" * 255}, {"id": "y" * 256}),
    "key levels": (keyed(3), keyed(4)),
    "lifetime": ({"default_ttl": -1}, {"default_ttl": 0}),
    "id excluded": (excluding("/a/id/?"), excluding("/id/?")),
    "no root": (excluding("/*", root="/a/?"), excluding(root="/a/?")),
    "no wildcard": (excluding("/a/[]/b/*"), excluding("/a")),
    "tuple": (
        excluding("/*", root="/a/[]/{b, c/d}/?"),
        excluding("/*", root="/a/[]/b/[]/{c, d}/?"),
    ),
    "unquoted": (excluding('/"a-b"/?'), excluding("/a-b/?")),
    "exclusions": (excluding(*paths(1500, "/?")), excluding(*paths(1501, "/?"))),
    "composite paths": (composite(paths(8)), composite(paths(9))),
    "composite wildcard": (composite(["/a", "/b"]), composite(["/a", "/b/?"])),
    "composites": tuple(composite(*(["/a", p] for p in paths(n))) for n in (100, 101)),
    "unique keys": tuple(unique(*([path] for path in paths(n))) for n in (10, 11)),
    "unique paths": (unique(paths(8), paths(8, "b")), unique(paths(8), paths(9, "b"))),
    "computed": tuple(computing(*(f"cp{i}" for i in range(n))) for n in (20, 21)),
    "computed name": (computing("cp"), computing("id")),
    "computed join": (
        computing("cp"),
        computing("cp", query="SELECT VALUE x FROM c JOIN x IN c.x"),
    ),
}


@pytest.mark.parametrize("limit", DEFINITIONS)
def test_limits_of_a_container(cosmos_database, limit):
    answers = [
        status(cosmos_database.create_container, **{"id": name, **keyed(2)} | definition)
        for name, definition in zip("ab", DEFINITIONS[limit], strict=True)
    ]
    assert answers == [200, 400]


def test_an_account_counts_databases_with_containers(cosmos, cosmos_database):
    databases = list(map(cosmos.get_database_client, cosmos.list_databases()))
    used = sum(1 + len(list(database.list_containers())) for database in databases)
    for number in range(500 - used):
        cosmos_database.create_container(str(number), PartitionKey("/id"))
    assert status(cosmos_database.create_container, "more", PartitionKey("/id")) == 403
    assert status(cosmos.create_database, "more") == 403


def test_unique_keys_cannot_be_changed(items, cosmos_database):
    key = PartitionKey(["/a", "/b"], kind="MultiHash")
    assert status(cosmos_database.replace_container, items, key) == 403


def test_order_by_needs_its_path_in_the_index(cosmos_database):
    definition = excluding("/a/*", "/b/?") | computing("cp_n", "cp_unlisted")
    definition["indexing_policy"]["includedPaths"] += [{"path": "/a/in/?"}, {"path": "/cp_n/?"}]
    container = cosmos_database.create_container("items", PartitionKey("/id"), **definition)
    for number in ("10", "9"):
        container.create_item({"id": number, "n": number})
    for path, expected in {"a.out": 400, 'a["in"]': 200, "b": 400, "cp_unlisted": 400}.items():
        assert status(everywhere, container, f"SELECT * FROM c ORDER BY c.{path}") == expected
    found = everywhere(container, "SELECT * FROM c ORDER BY c.cp_n")
    assert [(item["id"], "cp_n" in item) for item in found] == [("9", False), ("10", False)]
