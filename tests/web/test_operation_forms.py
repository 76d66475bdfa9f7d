"""The Workload tab's forms state every key of an operation."""

import json
from html import unescape
from urllib.parse import parse_qsl, urlsplit

import pytest

from designer.design.file import to_data
from designer.design.operations import KEYS_BY_KIND
from designer.web import store
from tests.support.every_operation import EVERY
from tests.support.forms import HTMX, Page
from tests.web.test_editors import Workspace


def query(url):
    return dict(parse_qsl(urlsplit(url).query, keep_blank_values=True))


class Opened:
    """One operation in the inspector. Items are addressed as in ".where.0"."""

    def __init__(self, workspace, name):
        self.workspace, self.client = workspace, workspace.client
        self.id = next(one.id for one in workspace.design.operations if one.name == name)

    @property
    def data(self):
        return json.loads(json.dumps(to_data(self.workspace.part(self.id))))

    def form(self, at=None):
        page = self.workspace.open(self.id)
        if at is None:
            return page.form("operation")
        return next(form for form in page.forms if query(form.url).get("at") == at)

    def save(self, at=None, **typed):
        response = self.form(at).send(self.client, **typed)
        assert response.status_code == 200, response.text
        return notice(response)

    def offers(self, key, at=""):
        found = {}
        for url in self.workspace.open(self.id).buttons:
            if (query(url).get("key"), query(url).get("at")) == (key, at):
                item = json.loads(query(url)["item"])
                name = item.get("field") or item.get("relationship") or item["of"]
                name = name if isinstance(name, str) else ".".join(name)
                found[f"totals of {name}" if "totals" in item else name] = url
        return found

    def add(self, key, name, at=""):
        return self._post(self.offers(key, at)[name])

    def press(self, action, at):
        urls = self.workspace.open(self.id).buttons
        return self._post(next(u for u in urls if f"/{action}/" in u and query(u).get("at") == at))

    def _post(self, url):
        response = self.client.post(url, headers=HTMX)
        assert response.status_code == 204, response.text
        return notice(response)


def notice(response):
    return json.dumps(json.loads(response["HX-Trigger"]), ensure_ascii=False)


@pytest.fixture
def opened(signed_in, owner):
    workspace = Workspace(signed_in, store.create(owner, EVERY))

    def open_or_add(name, **new):
        if new:
            response = workspace.open(new="operation").form("new-operation")
            assert response.send(signed_in, name=name, **new).status_code == 200
        return Opened(workspace, name)

    return open_or_add


def test_comparisons_suit_the_field_and_the_operation(opened):
    def offered(name, index):
        return opened(name).form(f".where.{index}").inputs["op"]

    assert offered("Nearby", 0) == ["near"]
    assert offered("Alike", 1) == ["similar", "exists", "missing"]
    assert offered("Browse", 1) == ["eq", "ne"]
    assert offered("Suggest", 0) == ["eq", "ne", "in", "range", "prefix", "text"]
    assert offered("Best sellers", 0) == ["eq", "ne", "in", "range"]
    assert opened("Count a visit").form(".where.1").inputs == {}
    assert opened("Browse").offers("totals") == opened("Alike").offers("sort") == {}
    assert "paged" not in opened("Suggest").form().inputs


def test_fixed_values_and_alternatives(opened):
    read = opened("New", kind="read", entity="Product")
    read.press("remove", ".where.0")
    for name in ("views", "blurb"):
        read.add("where", name)
    read.save(".where.0", value="0")
    assert "Dropped" not in read.save(".where.0", op="in")
    read.save(".where.0", value="0, 2k")
    assert read.data["where"][0] == {"field": "views", "op": "in", "value": [0, 2000]}
    assert "Dropped the fixed value" in read.save(".where.0", op="range")
    read.save(".where.0", high="5")
    read.save(".where.1", op="missing")
    assert "Dropped" not in read.press("join", ".where.1")
    missing = {"field": "blurb", "op": "exists", "value": False}
    assert read.data["where"] == [
        {"any": [{"field": "views", "op": "range", "value": [None, 5]}, missing]}
    ]
    read.press("remove", ".where.0.any.0")
    assert read.data["where"] == [missing]


@pytest.mark.parametrize(
    ("name", "at", "key", "typed", "why"),
    [
        ("Browse", ".where.1", "value", "maybe", "Write true or false"),
        ("Sales by month", ".where.1", "value", "post", "is never “post”"),
        ("Needs care", ".where.1.any.1", "low", "11", "lower bound"),
        ("Sales by month", ".totals.0", "name", "lowest", "already has something named"),
        ("Alike", None, "limit", "", "needs a “limit”"),
    ],
)
def test_a_refused_input_stays_and_says_why(opened, name, at, key, typed, why):
    operation = opened(name)
    response = operation.form(at).send(operation.client, **{key: typed})
    assert (response.status_code, Page(response).forms[0].values[key]) == (422, typed)
    assert why in unescape(response.text).partition(f'-{key}_error" role="alert">')[2]
    assert operation.workspace.design == EVERY


def test_an_aggregates_order_follows_its_totals(opened):
    report = opened("New", kind="aggregate", entity="Sale")
    assert report.offers("sort") == {}
    assert list(report.offers("group_by")) == [
        "price",
        "soldAt",
        "channel",
        "buyer.country",
        "sales",
    ]
    report.add("group_by", "soldAt")
    report.save(".group_by.0", unit="month")
    report.add("totals", "price")
    report.add("sort", "sumPrice")
    assert "Dropped" not in report.save(".totals.1", of="avg")
    assert report.data["group_by"] == [{"field": "soldAt", "unit": "month"}]
    assert report.data["sort"] == [{"field": "avgPrice", "descending": True}]
    assert "sort keys" in report.press("remove", ".totals.1")


def test_totals_in_a_read_pages_and_searches(opened):
    read = opened("Browse")
    read.add("with_", "totals of sales")
    read.add("totals", "price", ".with_.0")
    assert [one["name"] for one in read.data["with"][0]["totals"]] == ["saleCount", "saleSumPrice"]
    assert "the paging" in read.press("remove", ".sort.0")
    read.add("sort", "title")
    read.save(paged="on")
    assert read.data["paged"]
    assert "the paging" in read.add("where", "embedding")


def test_a_new_upsert_names_one_record(opened):
    upsert = opened("New", kind="upsert", entity="Visit")
    assert upsert.form().inputs["increments"] == ['["hits"]']
    upsert.save(increments=['["hits"]'])
    assert upsert.data["where"] == [{"relationship": "visits"}, {"field": "day"}]
    assert upsert.data["increments"] == ["hits"]


@pytest.mark.parametrize(
    ("name", "kind", "dropped"),
    [
        ("Browse", "aggregate", ["sort keys", "limit", "paging", "fields"]),
        ("Best sellers", "read", ["groupings", "totals", "sort keys", "limit"]),
        ("Count a visit", "delete", ["fields raised", "lastPage"]),
        ("Show a product", "update", ["related data"]),
        ("Search", "delete", ["title", "from the conditions"]),
    ],
)
def test_a_new_kind_says_what_it_drops(opened, name, kind, dropped):
    operation = opened(name)
    assert operation.form().inputs["kind"] == list(KEYS_BY_KIND)
    said = operation.save(kind=kind).partition("Dropped")[2]
    assert [text for text in dropped if text not in said] == []
