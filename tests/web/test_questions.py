"""The guided step, and the marks of what is guessed."""

from html import unescape

import pytest
from django.urls import reverse

from designer.advice.starter import starter_workload
from designer.web import store
from tests.advice.test_history import PRICES
from tests.support.forms import HTMX, Page
from tests.support.garden import garden
from tests.web.test_editors import Workspace
from tests.web.test_following import id_of, post


@pytest.fixture
def imported(signed_in, owner):
    return Workspace(signed_in, store.create(owner, starter_workload(garden())))


def asked(workspace, **query):
    url = reverse("questions", args=[workspace.project.key], query=query)
    return workspace.client.get(url, headers=HTMX)


def test_an_answer_is_one_edit_that_undo_takes_back(imported):
    before = imported.design
    assert "Go through the questions" in imported.get("advice").text
    first = asked(imported)
    assert "Embed the BuyerPremises in the Buyer" in first.text
    yes = Page(first).buttons[0]
    assert imported.client.post(yes, headers=HTMX).status_code == 204
    assert "GrowerPremises" in [entity.name for entity in imported.design.entities]
    assert "exactly one Buyer" not in asked(imported).text
    again = imported.client.post(yes, headers=HTMX)
    assert (again.status_code, "no open question" in again.text) == (400, True)
    post(imported, "undo")
    assert imported.design == before


def test_a_later_question_can_be_taken_first(imported):
    [button, *_] = Page(asked(imported, ask="saleRowSale:most-children")).buttons
    assert "saleRowSale" in button


def test_a_design_that_was_drawn_is_asked_nothing(signed_in, project):
    drawn = Workspace(signed_in, project)
    assert "questions" not in drawn.get("advice").text + drawn.get("status").text
    assert "No question is left" in asked(drawn).text


def test_what_is_expected_shows_its_grounds_and_can_be_corrected(imported):
    link = next(one for one in imported.design.relationships if one.name == "saleRowSale")
    assert "look like parts" in unescape(imported.get("inspector", select=link.id).text)
    imported.save(link.id, "relationship", children_expected="40")
    assert "at most 40 SaleRows for a Sale, because you said so" in unescape(
        imported.get("inspector", select=link.id).text
    )


def test_editing_a_guessed_operation_makes_it_the_users(imported):
    marks = imported.get("operations").text.count(">guessed<")
    imported.save(id_of(imported, "List the Habits"), "operation", per_second="3")
    assert imported.get("operations").text.count(">guessed<") == marks - 1


@pytest.mark.parametrize(("place", "snapshots"), [(0, ("Product.price",)), (1, ())])
def test_one_click_on_a_finding_answers_it(signed_in, owner, place, snapshots):
    shop = Workspace(signed_in, store.create(owner, PRICES))
    buttons = [url for url in Page(shop.get("advice")).buttons if "/answer/" in url]
    assert signed_in.post(buttons[place], headers=HTMX).status_code == 204
    assert shop.design.relationships[1].snapshots == snapshots
    assert "as it was" not in shop.get("advice").text


def test_an_answer_can_be_taken_back_later(signed_in, owner):
    shop = Workspace(signed_in, store.create(owner, PRICES))
    signed_in.post(Page(asked(shop)).buttons[1], headers=HTMX)
    link = shop.design.relationships[1]
    shop.save(link.id, "relationship", description="Sold")
    assert shop.design.relationships[1].answered == link.answered != ()
    shop.save(link.id, "relationship", answered=[])
    assert "as it was" in shop.get("advice").text
