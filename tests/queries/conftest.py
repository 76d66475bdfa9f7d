from functools import partial

import pytest

from tests.queries.javascript import Mongosh, Node


@pytest.fixture(params=["mongosh", "node"])
def runner(request, mongo_uri, tmp_path):
    if request.param == "node":
        return partial(Node, mongo_uri, tmp_path)
    return partial(Mongosh, request.getfixturevalue("mongosh"), tmp_path)
