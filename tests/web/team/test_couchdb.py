"""A design for CouchDB in the pages, and versions that hold no decisions for it."""

import io
import json
import zipfile

import pytest

from designer.web import store


@pytest.fixture
def switch(project, owner):
    def switched(target):
        store.edit(project, owner, lambda design: (design.replace(target=target), "Switched"))
        project.refresh_from_db()

    return switched


def frozen(project):
    return list(json.loads(project.versions.order_by("number").last().decisions))


def readme(client, address):
    with zipfile.ZipFile(io.BytesIO(client.get(address).getvalue())) as files:
        return files.read("README.md").decode()


def test_the_workload_shows_each_request_and_the_home_page_offers_the_target(signed_in, at, switch):
    assert "/db/" not in signed_in.get(at("workload/operations/")).text
    switch("couchdb")
    assert "POST /db/_design/" in signed_in.get(at("workload/operations/")).text
    assert '<option value="couchdb">CouchDB</option>' in signed_in.get("/").text


def test_a_version_holds_its_decisions_only_once_the_design_is_for_it(
    project, signed_in, reviewer, ask, verdict, at, switch
):
    ask(reviewer)
    verdict(reviewer)
    assert frozen(project) == ["mongodb", "cosmos"]
    unfrozen = "holds no decisions for CouchDB"
    assert unfrozen in readme(signed_in, at("export/zip/?target=couchdb", "v1"))
    assert "no decisions" not in readme(signed_in, at("export/zip/?target=cosmos", "v1"))
    switch("couchdb")
    ask(reviewer)
    assert frozen(project) == ["mongodb", "cosmos", "couchdb"]
    assert unfrozen not in readme(signed_in, at("export/zip/", "v2"))
    compared = signed_in.get(at("compare/?from=v1&to=v2")).text
    assert "not in CouchDB" in compared
    assert "No strategy, collection, key or index changes" not in compared
