import pytest

from tests.support import pouchdb


@pytest.fixture(scope="session")
def node():
    with pouchdb.running() as started:
        yield started
