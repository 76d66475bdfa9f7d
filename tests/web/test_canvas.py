"""Edits made on the canvas, and what the server remembers of it."""

import json
import re

import pytest
from django.urls import reverse

from designer import edits
from designer.design.fields import Field
from designer.design.model import Design, Entity, Relationship
from designer.diagram import tidying
from designer.web import store


def url(project, route, **query):
    return reverse(route, args=[project.key], query=query)


def newest(project):
    project.refresh_from_db()
    return store.design_at(project)


def corners(client, project, **query):
    text = client.get(url(project, "picture", **query)).text
    found = re.findall(
        r'translate\(([-\d.]+),([-\d.]+)\)" data-drawn="\w+" data-card="([^"]+)"', text
    )
    return {card: (float(x), float(y)) for x, y, card in found}


def move(client, project, query=None, **moves):
    return client.post(url(project, "move-cards", **query or {}), {"moves": json.dumps(moves)})


def test_cards_stay_put_through_an_edit_and_a_restart(signed_in, project, owner):
    before = corners(signed_in, project, view="entities")
    for change in (
        lambda design: edits.add(design, Field(name="colour", type="string"), "Tag"),
        lambda design: edits.add(design, Entity(id="new", name="New")),
        lambda design: edits.add(design, Relationship(name="r", parent="Tag", child="New")),
    ):
        store.edit(project, owner, lambda design, change=change: (change(design), "Edited"))
        tidying._best.cache_clear()
        assert before.items() <= corners(signed_in, project, view="entities").items()
    assert newest(project).diagram.positions == {}
    signed_in.post(url(project, "tidy", view="entities"))
    assert not before.items() <= corners(signed_in, project, view="entities").items()


def test_a_move_is_saved_for_its_view_undone_and_tidied_away(signed_in, project):
    before, entities = corners(signed_in, project), corners(signed_in, project, view="entities")
    move(signed_in, project, Tag=[-900, 40])
    moved = before | {"Tag": (-900, 40)}
    assert corners(signed_in, project) == corners(signed_in, project, shape="tall") == moved
    assert corners(signed_in, project, fields="off") == moved
    assert corners(signed_in, project, view="entities") == entities
    signed_in.post(url(project, "undo"))
    assert corners(signed_in, project) == before
    signed_in.post(url(project, "redo"))
    signed_in.post(url(project, "tidy"))
    assert (corners(signed_in, project), newest(project).diagram.positions) == (before, {})
    signed_in.post(url(project, "undo"))
    assert corners(signed_in, project) == moved


def test_a_card_dropped_on_another_stays_and_the_other_gives_way(signed_in, project):
    before = corners(signed_in, project)
    move(signed_in, project, Tag=[round(at) for at in before["Post"]])
    after = corners(signed_in, project)
    assert after["Tag"] == before["Post"] != after["Post"]


@pytest.mark.parametrize(
    ("route", "query"),
    [
        ("picture-file", {"format": "svg"}),
        ("report", {}),
        ("compare-diagram", {"show": "all"}),
        ("export-file", {"file": "diagram.svg"}),
    ],
)
def test_an_arrangement_is_used_wherever_the_diagram_is_drawn(signed_in, project, route, query):
    corners(signed_in, project)
    move(signed_in, project, Tag=[-987, 41])
    assert b"translate(-987.0,41.0)" in signed_in.get(url(project, route, **query)).getvalue()


@pytest.mark.parametrize(
    "moves",
    ["", "[]", '{"Tag": [1]}', '{"Tag": [1e9, 0]}', '{"Tag": [NaN, 0]}', '{"Gone": [1, 2]}'],
)
def test_a_bad_move_is_refused(signed_in, project, moves):
    assert signed_in.post(url(project, "move-cards"), {"moves": moves}).status_code == 400
    assert newest(project).diagram.positions == {}


def test_a_note_is_added_near_a_card_changed_and_deleted(signed_in, project):
    before = corners(signed_in, project)
    x, y = before["Tag"]
    at = json.dumps([round(x) + 5, round(y) + 5])
    signed_in.post(url(project, "add-note"), {"text": "<b>One</b>\r\nTwo", "at": at})
    [note] = newest(project).diagram.notes
    assert (note.text, note.near) == ("<b>One</b>\nTwo", "Tag")
    assert before.items() < corners(signed_in, project).items()
    for view in ("entities", "documents"):
        assert ">&lt;b&gt;One&lt;/b&gt;<" in signed_in.get(url(project, "picture", view=view)).text
    address = url(project, "save-note", note=note.id)
    assert signed_in.post(address, {"text": "x" * 1001}).status_code == 400
    signed_in.post(address, {"text": "Three"})
    assert newest(project).diagram.notes[0].text == "Three"
    signed_in.post(address, {"text": " "})
    assert newest(project).diagram.notes == ()
    assert signed_in.post(address, {"text": "Late"}).status_code == 400


@pytest.fixture
def large(owner):
    names = [f"{family}Part{n}" for family in ("Loan", "Tax", "Client", "Fund") for n in range(8)]
    entities = [Entity(id=name, name=name) for name in names]
    return store.create(owner, Design(name="Bank", entities=entities))


def test_a_proposed_area_is_entered_added_to_tidied_alone_and_kept(signed_in, large):
    assert corners(signed_in, large).keys() == {"Loan", "Tax", "Client", "Fund"}
    signed_in.post(url(large, "add-entity", area="Tax"), {"name": "Levy", "at": "[-900, 0]"})
    levy = newest(large).entities[-1]
    assert levy.area is None
    assert corners(signed_in, large, area="Tax")[levy.id] == (-900, 0)

    loans = corners(signed_in, large, area="Loan")
    signed_in.post(url(large, "tidy", area="Tax"))
    assert corners(signed_in, large, area="Tax")[levy.id] != (-900, 0)
    assert corners(signed_in, large, area="Loan") == loans

    move(signed_in, large, {"area": "Tax"}, TaxPart1=[-900, 0])
    assert "Dropped" not in signed_in.post(url(large, "keep-areas"))["HX-Trigger"]
    assert [entity.area for entity in newest(large).entities[::8]] == [
        "Loan", "Tax", "Client", "Fund", "Tax",
    ]  # fmt: skip
    assert corners(signed_in, large, area="Loan") == loans


def test_an_arranged_design_takes_its_proposed_areas_along_in_its_file(signed_in, large, owner):
    move(signed_in, large, {"area": "Tax"}, TaxPart1=[-900, 0])
    copy = store.create(owner, newest(large))
    assert corners(signed_in, copy, area="Tax") == corners(signed_in, large, area="Tax")
