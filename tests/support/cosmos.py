"""A Cosmos-protocol server for tests: one per run, one fresh database per test.

It is @vercel/cosmosdb-server with the corrections in cosmos_server.js. It is not Azure.
"""

import secrets
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path

import pytest

from tests.support.programs import free_port, node_package, program, server

# The server checks no key, but the SDK wants one to sign with.
COSMOS_KEY = b64encode(b"not a secret").decode()


@contextmanager
def cosmos_server(folder):
    """Starts the server and yields its URL."""
    node_package("@vercel/cosmosdb-server")
    port = free_port()
    command = [program("node"), Path(__file__).with_name("cosmos_server.js"), str(port)]
    with server(command, port, folder / "cosmos.log"):
        yield f"http://127.0.0.1:{port}"


def connect(url, credential=COSMOS_KEY, **options):
    from azure.core.pipeline.transport import RequestsTransport
    from azure.cosmos import CosmosClient

    # Looking for proxy settings would take a third of each request's time.
    transport = RequestsTransport(use_env_settings=False)
    # The server advertises an https address that it does not serve.
    return CosmosClient(
        url, credential, enable_endpoint_discovery=False, transport=transport, **options
    )


@contextmanager
def fresh_database(client):
    database = client.create_database(f"test_{secrets.token_hex(6)}")
    try:
        yield database
    finally:
        client.delete_database(database)


@pytest.fixture(scope="session")
def cosmos_url(tmp_path_factory):
    with cosmos_server(tmp_path_factory.mktemp("cosmos")) as url:
        yield url


@pytest.fixture(scope="session")
def cosmos(cosmos_url):
    with connect(cosmos_url) as client:
        yield client


@pytest.fixture
def cosmos_database(cosmos):
    with fresh_database(cosmos) as database:
        yield database
