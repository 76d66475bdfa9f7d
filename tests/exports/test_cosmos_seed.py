"""seed.py, on the Cosmos-protocol server."""

import runpy
import sys
from types import SimpleNamespace

import pytest
from azure.core.credentials import AccessToken
from azure.core.pipeline.transport import RequestsTransport
from azure.cosmos import PartitionKey
from azure.cosmos.exceptions import CosmosHttpResponseError

from tests.queries.cosmos import everything, fill
from tests.support.cosmos import COSMOS_KEY, connect
from tests.support.exports import exported, read_json, samples, write
from tests.support.sketch import design, entity, field, operation
from tests.support.tenancy import sales

NUMBERED = [entity(name, fields=[field("id", "int"), field("n", "decimal")]) for name in "AB"]
TWO = design(
    NUMBERED,
    operations=[operation("read", "B", 1, sort=[{"field": "n"}], limit=3)],
    overrides={"cosmos": {"B": {"ttl": {"seconds": 60}, "partition_key": ["/label", "/id"]}}},
)


@pytest.fixture
def seed(cosmos_url, cosmos_database, tmp_path, monkeypatch):
    """Runs the script of an export, and gives the message that it fails with, if it does."""
    monkeypatch.setenv("COSMOS_ENDPOINT", cosmos_url)
    monkeypatch.setenv("COSMOS_KEY", COSMOS_KEY)
    monkeypatch.delenv("NESTWISE_FORCE", raising=False)

    def seed(export, *options, database=cosmos_database.id):
        write(export, tmp_path, "seed.py", "samples/", "containers/")
        monkeypatch.setattr(sys, "argv", ["seed.py", database, *options])
        try:
            runpy.run_path(str(tmp_path / "seed.py"), run_name="__main__")
        except SystemExit as stop:
            return stop.code
        return None

    return seed


@pytest.fixture
def two():
    return exported(TWO, "cosmos", samples=3)


def containers(database):
    return {one["id"]: one for one in database.list_containers()}


@pytest.mark.parametrize("name", ["shared/awkward", "every-type", TWO], ids=range(3))
def test_it_loads_every_sample_and_overwrites_nothing(name, seed, cosmos_database):
    export = exported(name, "cosmos", samples=3)
    assert seed(export) is None
    first = export.layout.collections[0]
    edited = samples(export, first)[0] | {"edited": True, "text": "edited"}
    cosmos_database.get_container_client(first.name).upsert_item(edited)
    before = everything(cosmos_database, export.layout)
    assert seed(export) is None
    assert everything(cosmos_database, export.layout) == before
    for collection in export.layout.collections:
        made = containers(cosmos_database)[collection.name]
        assert made == made | read_json(export, f"containers/{collection.name}.json")
        stored = sorted(item["id"] for item in before[collection.name])
        assert stored == sorted(item["id"] for item in samples(export, collection))


def test_an_interrupted_run_is_finished_by_the_next(seed, two, cosmos_database):
    first = two.layout.collections[0]
    container = cosmos_database.create_container(first.name, PartitionKey("/id"))
    container.create_item(samples(two, first)[0])
    assert seed(two) is None
    assert [len(items) for items in everything(cosmos_database, two.layout).values()] == [3, 3]


@pytest.mark.parametrize("go_ahead", ["--force", "NESTWISE_FORCE"])
def test_real_items_stop_it_before_any_write(seed, two, cosmos_database, monkeypatch, go_ahead):
    key = PartitionKey(["/label", "/id"], kind="MultiHash")
    real = cosmos_database.create_container("bs", key)
    for number in range(2):
        real.create_item({"id": f"real {number}", "label": ""})
    before = containers(cosmos_database)
    message = seed(two)
    assert 'bs holds 2 items that are not samples, such as the id "real 0"' in message
    assert go_ahead in message
    assert containers(cosmos_database) == before
    assert len(list(real.read_all_items())) == 2
    if go_ahead == "NESTWISE_FORCE":
        monkeypatch.setenv(go_ahead, "1")
    assert seed(two, *([go_ahead] if go_ahead == "--force" else [])) is None
    assert len(list(real.read_all_items())) == 5
    # The design's time to live would delete the real items.
    assert containers(cosmos_database)["bs"] == before["bs"]


def test_a_real_item_may_have_a_samples_id(seed, two, cosmos_database):
    fill(cosmos_database, two.layout)
    taken = samples(two, two.layout.collections[0])[0]["id"]
    cosmos_database.get_container_client("as").create_item({"id": taken, "label": "real"})
    assert f'as holds 1 item that is not a sample, such as the id "{taken}"' in seed(two)


def test_a_container_with_another_key_stops_it(seed, two, cosmos_database):
    cosmos_database.create_container("as", PartitionKey("/other"))
    assert "as is partitioned by /other, not by /id" in seed(two)


def test_it_creates_a_missing_database(seed, two, cosmos):
    assert seed(two, database="new") is None
    assert list(containers(cosmos.get_database_client("new"))) == ["as", "bs"]
    cosmos.delete_database("new")


@pytest.mark.parametrize(
    ("mode", "database", "container"),
    [
        ("manual", None, "400"),
        ("autoscale", None, '{"maxThroughput": 1000}'),
        ("shared", "400", None),
        ("serverless", None, None),
    ],
)
def test_it_asks_for_the_chosen_capacity(seed, cosmos, monkeypatch, mode, database, container):
    asked, send = [], RequestsTransport.send

    def noting(transport, request, **options):
        if request.method == "POST" and request.url.rstrip("/").endswith(("/dbs", "/colls")):
            offers = (value for name, value in request.headers.items() if "-offer-" in name)
            asked.append(next(map(str, offers), None))
        return send(transport, request, **options)

    monkeypatch.setattr(RequestsTransport, "send", noting)
    assert seed(exported(TWO.replace(capacity={"mode": mode}), "cosmos", 1), database=mode) is None
    cosmos.delete_database(mode)
    assert asked == [database, container, container]


def test_it_adds_a_secondary_index_and_writes_nothing_to_it(seed, cosmos_database):
    export = exported(sales(), "cosmos", samples=3)
    assert [seed(export), seed(export)] == [None, None]
    index = cosmos_database.get_container_client("salesByProductId")
    copied = index.query_items("SELECT VALUE c._id FROM c", enable_cross_partition_query=True)
    assert sorted(copied) == sorted(
        one["id"] for one in samples(export, export.layout.collections[2])
    )


class MadeUpCredential:
    def get_token(self, *scopes, **options):
        return AccessToken("made-up", 2**40)


def test_under_entra_it_loads_what_a_template_has_created(
    seed, two, cosmos_url, cosmos_database, monkeypatch
):
    identity = SimpleNamespace(DefaultAzureCredential=MadeUpCredential)
    monkeypatch.setitem(sys.modules, "azure.identity", identity)
    monkeypatch.delenv("COSMOS_KEY")
    # The test server has no certificate.
    monkeypatch.setattr("azure.core.pipeline.policies._authentication._enforce_https", id)
    with (
        connect(cosmos_url, MadeUpCredential()) as client,
        pytest.raises(CosmosHttpResponseError, match="AAD token"),
    ):
        client.create_database("refused")
    message = seed(two)
    assert "has no container as, bs" in message
    assert "az deployment group create" in message
    fill(cosmos_database, two.layout)
    assert seed(two) is None
    assert all(everything(cosmos_database, two.layout).values())
