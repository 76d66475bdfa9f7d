"""Choosing capacity, keys and secondary indexes on the Advice tab."""

import pytest

from designer.web import store
from tests.support.forms import Page
from tests.support.sketch import BY_ID, design, operation
from tests.web.test_editors import Workspace


@pytest.fixture
def opened(signed_in, owner):
    return lambda sketch: Workspace(signed_in, store.create(owner, sketch))


def test_capacity_is_compared_and_chosen(opened):
    reads = [operation("read", "Item", 3000, where=BY_ID)]
    workspace = opened(design(["Item"], [], reads, target="cosmos"))

    def send(**typed):
        return Page(workspace.get("advice")).form("capacity").send(workspace.client, **typed)

    assert "peak_to_average-control" in send(peak_to_average="0.5").text
    assert workspace.design.capacity.peak_to_average == 1
    send(mode="autoscale", peak_to_average="4")
    page = workspace.get("advice").text
    assert "<strong>Autoscale</strong>" in page
    assert "Up to 15,000 RU/s" in page
    assert "stops at 5,000" in workspace.get("report").text
