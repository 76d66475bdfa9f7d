"""Choosing capacity, keys and secondary indexes on the Advice tab."""

import pytest

from designer.design.storage import Override
from designer.web import store
from tests.support.forms import HTMX, Page
from tests.support.sketch import BY_ID, design, operation
from tests.support.tenancy import events, sales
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


def press(workspace, *fragments):
    buttons = Page(workspace.get("advice")).buttons
    url = next(url for url in buttons if all(fragment in url for fragment in fragments))
    assert workspace.client.post(url, headers=HTMX).status_code == 204


def test_a_synthetic_key_is_refused_and_pinned(opened):
    workspace = opened(events())
    press(workspace, "/key/", "%2Fid")
    assert workspace.design.overrides["cosmos"]["Event"] == Override(partition_key="/id")
    press(workspace, "/key/", "synthetic")
    pinned = workspace.design.overrides["cosmos"]["Event"]
    assert (pinned.partition_key, pinned.synthetic_key.of) == ((), "/tenantId")
    event = workspace.design.entities[1].id
    workspace.save(event, "override", suffixes="7")
    assert "a suffix from 1 to 7" in workspace.get("advice").text
    workspace.save(event, "override", of="")
    assert workspace.design.overrides == {}


def test_a_secondary_index_is_refused_pinned_and_left_to_the_advice(opened):
    workspace = opened(sales())
    assert "eventually consistent" in workspace.get("advice").text
    for expected in ((), ("/productId",)):
        press(workspace, "/secondary-indexes/")
        assert workspace.design.overrides["cosmos"]["Sale"].secondary_indexes == expected
    sale = workspace.design.entities[2].id
    workspace.save(sale, "override", secondary_indexes="None")
    assert workspace.design.overrides["cosmos"]["Sale"].secondary_indexes == ()
    workspace.save(sale, "override", secondary_indexes="")
    assert workspace.design.overrides == {}
