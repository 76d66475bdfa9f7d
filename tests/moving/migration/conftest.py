import pytest

from tests.moving.migration.shell import shell_on


@pytest.fixture(scope="session")
def shell(mongo_uri, tmp_path_factory):
    with shell_on(mongo_uri, tmp_path_factory.mktemp("migrating")) as running:
        yield running
