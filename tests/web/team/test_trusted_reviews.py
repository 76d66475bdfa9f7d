"""The ways in which an objection could be shed, a reviewer lost, or unseen work sent."""

import io
import re
import zipfile

import pytest
from django.contrib.auth.models import User
from django.test import Client

from designer.design.diagram import Note
from designer.web import store
from designer.web.inbox.notices import Inbox
from designer.web.signin import links


def state_of(project):
    return project.reviews.first().state


def told(client):
    return [str(notice) for notice in client.user.notices.reverse()]


@pytest.fixture
def sam(join):
    return join("sam", "reviewer")


@pytest.fixture
def dialog(signed_in, at):
    """Opens it. The result sends it, and then holds the dialog that came back, if any."""

    def opened(by=signed_in):
        def send(*reviewers, agree=False):
            kinds = "hidden|checkbox" if agree else "hidden"
            inputs = rf'type="(?:{kinds})" name="(revision|stamp|agreed)" value="(\w+)"'
            chosen = [client.user.pk for client in reviewers]
            typed = {"title": "Typed title", "reviewers": chosen}
            answer = by.post(at("reviews/ask/"), dict(re.findall(inputs, send.page)) | typed)
            send.page = answer.text
            return answer.status_code

        send.page = by.get(at("reviews/ask/")).text
        return send

    return opened


@pytest.fixture
def give(signed_in, at):
    return lambda to, role: signed_in.post(at("share/member/"), {"user": to.user.pk, "role": role})


@pytest.fixture
def write_note(project, owner):
    def written(by=owner):
        def change(design):
            note = Note(id=f"note{project.head}", text="Later")
            return design.replace(diagram=design.diagram.replace(notes=[note])), "Wrote a note"

        store.edit(project, by, change)

    return written


@pytest.fixture
def objected(reviewer, ask, verdict):
    ask(reviewer)
    verdict(reviewer, "changes", "Titles need a limit")


@pytest.mark.parametrize("between", ["nothing", "an undone edit", "a note", "another version"])
def test_an_objection_follows_its_design_into_the_next_review(
    project, objected, signed_in, reviewer, sam, dialog, verdict, update, write_note, at, between
):
    if between == "a note":
        write_note()
    elif between != "nothing":
        update("Post", count=7)
        if between == "another version":
            send = dialog()
            assert (send(sam), send(sam, agree=True)) == (422, 302)
        signed_in.post(at("undo/"))
    signed_in.post(at("reviews/1/withdraw/"))
    send = dialog()
    assert "so that request stands" in send.page
    send(sam)
    verdict(sam)
    assert state_of(project) == "changes"
    page = sam.get(at("reviews/2/")).text
    assert "request for changes to v1 stands" in page
    assert "Titles need a limit" in page
    verdict(reviewer)
    assert state_of(project) == "approved"


@pytest.mark.parametrize("withdraws", [False, True])
def test_dropping_an_objector_from_a_changed_design_is_deliberate_and_stays_on_record(
    project, objected, signed_in, reviewer, sam, dialog, verdict, update, at, withdraws
):
    update("Post", description="A trifle")
    if withdraws:
        signed_in.post(at("reviews/1/withdraw/"))
    send = dialog()
    assert (send(sam), send(sam), project.versions.count()) == (422, 422, 1)
    assert "rita requested changes to v1, and will not be asked" in send.page
    assert send(sam, agree=True) == 302
    assert told(reviewer)[-1] == "olive dropped you as a reviewer of “Typed title”"
    assert "Titles need a limit" in sam.get(project.reviews.first().get_absolute_url()).text
    verdict(sam)
    report = signed_in.get(at("report/", "v2")).text
    assert "v2 was approved without rita, who had requested changes to v1." in report


@pytest.mark.parametrize("resends", [False, True])
def test_an_objection_returns_with_its_authors_role(
    project, objected, signed_in, reviewer, sam, ask, give, at, resends
):
    give(reviewer, "viewer")
    if resends:
        signed_in.post(at("reviews/1/withdraw/"))
    ask(sam)
    page = sam.get(project.reviews.first().get_absolute_url()).text
    assert "rita requested changes to v1, and is no longer a reviewer" in page
    assert state_of(project) == "waiting"
    give(reviewer, "reviewer")
    assert state_of(project) == "changes"


def test_unticking_a_silent_reviewer_warns_that_it_approves(
    project, signed_in, reviewer, sam, ask, dialog, verdict, at
):
    ask(reviewer, sam)
    send = dialog()
    verdict(reviewer)
    assert (send(reviewer), state_of(project)) == (422, "waiting")
    assert "This approves v1 at once without sam, on the word of rita." in send.page
    assert (send(reviewer, agree=True), state_of(project)) == (302, "approved")
    assert "olive dropped you as a reviewer of “Typed title”" in told(sam)
    assert "dropped <strong>sam</strong>" in reviewer.get(at("reviews/1/")).text
    assert "without sam, a reviewer who was taken off it by olive" in sam.get(at("report/")).text


def test_a_reviewer_who_mends_the_title_stays_a_reviewer(reviewer, join, ask, dialog):
    eddy = join("eddy", "editor")
    ask(reviewer, eddy)
    assert f'value="{eddy.user.pk}" checked' in dialog(eddy).page


@pytest.mark.parametrize("how", ["viewer", "none", "leaves", "turned off", "off before an upgrade"])
def test_a_review_that_loses_its_last_pending_reviewer_goes_back_to_its_author(
    project, signed_in, reviewer, sam, ask, dialog, verdict, give, at, how
):
    ask(reviewer, sam)
    verdict(reviewer)
    assert not Inbox(project.owner).to_reassign
    if how == "leaves":
        sam.post(at("share/leave/"))
    elif how == "turned off":
        (admin := Client()).force_login(links.owner())
        admin.post(f"/people/{sam.user.pk}/", {"action": "off"})
    elif how == "off before an upgrade":
        User.objects.filter(pk=sam.user.pk).update(is_active=False)
    else:
        give(sam, how)
    for page in ("/inbox/", at("reviews/"), at("reviews/1/")):
        assert "Needs a reviewer" in signed_in.get(page).text
    send = dialog()
    assert (send(reviewer), send(reviewer, agree=True)) == (422, 302)
    assert project.reviews.get().events.get(kind="lost").reviewer == sam.user
    assert (state_of(project), len(Inbox(project.owner).to_reassign)) == ("approved", 0)


def test_a_review_whose_author_has_gone_falls_to_the_owner(
    project, reviewer, join, ask, verdict, update, give
):
    eddy = join("eddy", "editor")
    update("Post", by=eddy.user, count=7)
    ask(reviewer, by=eddy)
    verdict(reviewer, "changes", "No")
    assert (len(Inbox(eddy.user).to_change), len(Inbox(project.owner).to_change)) == (1, 0)
    give(eddy, "viewer")
    assert (len(Inbox(eddy.user).to_change), len(Inbox(project.owner).to_change)) == (0, 1)


@pytest.mark.parametrize("is_open", [False, True])
def test_an_edit_made_while_the_dialog_is_open_is_shown_before_it_is_sent(
    project, reviewer, join, ask, dialog, update, is_open
):
    if is_open:
        ask(reviewer)
    send = dialog()
    update("Post", by=join("eddy", "editor").user, count=7)
    assert (send(reviewer), project.versions.count()) == (422, is_open)
    assert all(text in send.page for text in ("eddy: Edited", "Typed title"))
    assert (send(reviewer), project.versions.last().revision) == (302, project.head)


@pytest.mark.parametrize("meanwhile", ["a volunteer", "an update", "a withdrawal"])
def test_a_change_to_the_review_is_shown_before_it_is_replaced(
    signed_in, reviewer, sam, ask, dialog, verdict, at, meanwhile
):
    ask(reviewer)
    send = dialog()
    if meanwhile == "a volunteer":
        verdict(sam)
    elif meanwhile == "an update":
        ask(reviewer, title="Better title")
    else:
        signed_in.post(at("reviews/1/withdraw/"))
    assert send(reviewer) == 422
    assert "the review changed while this was open" in send.page
    assert (f'value="{sam.user.pk}" checked' in send.page) == (meanwhile == "a volunteer")


def test_a_note_on_the_diagram_is_no_change(
    project, signed_in, reviewer, join, ask, dialog, verdict, write_note, at
):
    eddy, signed_in.user = join("eddy", "editor"), project.owner
    write_note(by=eddy.user)
    assert "cannot review their own work" in ask(signed_in, by=eddy).text
    ask(reviewer)
    send = dialog()
    write_note()
    assert (send(reviewer), project.versions.count()) == (302, 1)
    verdict(reviewer)
    write_note()
    assert "has been edited" not in reviewer.get(at("reviews/1/")).text
    assert "unedited since its approval" in reviewer.get(at("export/")).text
    assert "Nothing has changed" in ask(reviewer).text


def test_an_approved_download_says_what_it_is(signed_in, reviewer, ask, verdict, at):
    def zipped(state):
        answer = signed_in.get(at("export/zip/?target=cosmos", state))
        with zipfile.ZipFile(io.BytesIO(answer.getvalue())) as files:
            return answer.filename, files.read("README.md").decode()

    ask(reviewer)
    assert "Version v1 “First cut”, not approved." in zipped("v1")[1]
    verdict(reviewer)
    name, readme = zipped("v1")
    assert "Version v1 “First cut”, approved on" in readme
    assert (name, zipped("")[0]) == ("blog-v1-approved-cosmos.zip", "blog-cosmos.zip")
    assert "approved" not in zipped("")[1]
    assert "blog-v1-approved." in signed_in.get(at("file/", "v1"))["Content-Disposition"]
    page = signed_in.get(at("export/?target=cosmos&samples=3")).text
    assert at("export/?target=cosmos&amp;samples=3&amp;seed=1", "v1") in page
