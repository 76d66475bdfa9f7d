"""What the forms and dialogs say when an edit reaches an override, a key or a default."""

import json
from html import unescape

import pytest
from django.urls import reverse

from designer.examples import load_example
from designer.web import store
from tests.edits.test_carrying import index_of, indexed, library, spot, stored
from tests.support import sketch
from tests.support.forms import HTMX, Page
from tests.web.test_editors import Workspace


@pytest.fixture
def opened(signed_in, owner):
    return lambda design: Workspace(signed_in, store.create(owner, design))


def id_of(workspace, label):
    return spot(workspace.design, label).part.id


def notice(response):
    return json.loads(response["HX-Trigger"])["design-changed"].get("notice", "")


def post(workspace, route, **query):
    url = reverse(route, args=[workspace.project.key], query=query)
    response = workspace.client.post(url, headers=HTMX)
    assert response.status_code < 300, response.text
    return response


def test_an_index_follows_without_a_word_and_undo_and_restore_are_exact(opened):
    shop = opened(indexed(load_example("shop"), "Product", "categoryName"))
    first = shop.design
    assert notice(shop.save(id_of(shop, "Category.name"), "field", name="title")) == ""
    assert notice(shop.save(None, "settings", naming="snake_case")) == ""
    assert index_of(shop.design, "Product") == ("category_title",)
    post(shop, "undo")
    assert index_of(shop.design, "Product") == ("categoryTitle",)
    post(shop, "restore", state="r1")
    assert shop.design == first


def test_the_delete_dialog_says_what_goes_and_what_the_new_advice_leaves_out(opened):
    shop = opened(indexed(load_example("shop"), "Product", "categoryName"))
    for label, said in (
        ("Category.name", "Product’s index on categoryName"),
        ("Show a product", "The index on categoryName is left out"),
    ):
        assert said in unescape(shop.get("delete-element", element=id_of(shop, label)).text)


def test_a_type_that_an_expiry_cannot_count_from_gets_a_notice(opened):
    books = opened(indexed(library(), "Loan", ttl={"seconds": 60, "field": "at"}))
    assert "nothing will expire" in notice(books.save(id_of(books, "Loan.at"), "field", type="int"))


def test_a_second_relationship_from_the_form_renames_nothing(opened):
    books = opened(library())
    form = books.open(new="relationship").form("new-relationship")
    assert form.send(books.client, parent="Member", child="Loan").status_code == 200
    assert stored(books.design, "Loan")[-2:] == ["memberId", "otherMemberId"]


def test_an_attribute_array_is_not_said_to_drop_the_index_that_it_takes_over(opened):
    sizes = [sketch.field(f"size{size}", "int") for size in ("Small", "Medium", "Large")]
    shirts = opened(
        indexed(sketch.design([sketch.entity("Shirt", fields=sizes)]), "Shirt", "sizeSmall")
    )
    [url] = [url for url in Page(shirts.get("advice")).buttons if "attribute-array" in url]
    said = notice(shirts.client.post(url, headers=HTMX))
    assert said.startswith("Turned sizeSmall")
    assert "index" not in said
    assert index_of(shirts.design, "Shirt") == ("sizes.name", "sizes.value")


def test_a_default_is_converted_or_dropped_with_a_notice_and_refused_when_unfit(opened):
    fee = sketch.field("fee", default="9.99", id="fee")
    loans = opened(sketch.design([sketch.entity("Loan", fields=[fee])]))
    said = notice(loans.save("fee", "field", type="double"))
    assert said == "The default is now 9.99, to fit the new type."
    refused = loans.open("fee").form("field").send(loans.client, max="5")
    assert "The default 9.99 is above the maximum, 5. Change or clear" in refused.text
    assert "9.99" in notice(loans.save("fee", "field", type="int"))
    assert loans.part("fee").default is None


def test_unlisted_fields_can_be_allowed_refused_or_left_to_the_design(opened):
    books = opened(library())
    for typed, value in (("True", True), ("False", False), ("", None)):
        books.save(id_of(books, "Loan"), "entity", allow_unknown_fields=typed)
        assert books.design.entities[1].allow_unknown_fields is value
