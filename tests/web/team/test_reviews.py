import io
import json
import re
import zipfile

import pytest

from designer.advice import advisor
from designer.design.storage import Choice
from designer.models import Version
from designer.web import store
from designer.web.advice import cache
from designer.web.history import comparing, states
from designer.web.inbox.notices import Inbox
from designer.web.store.reading import designs
from tests.support.sketch import BY_ID, design, link, operation


def state_of(project):
    return project.reviews.first().state


def test_request_changes_fix_and_approve(project, signed_in, reviewer, ask, verdict, update, at):
    ask(reviewer)
    assert Inbox(reviewer.user).count == 1
    assert verdict(reviewer, "changes").status_code == 400
    verdict(reviewer, "changes", "Titles need a limit")
    assert (state_of(project), len(Inbox(project.owner).to_change)) == ("changes", 1)
    update("Post.title", max_length=80)
    assert "has been edited since v1" in reviewer.get(at("reviews/1/")).text
    ask(reviewer)
    assert (state_of(project), len(Inbox(reviewer.user).to_review)) == ("waiting", 1)
    verdict(reviewer)
    assert [bool(version.approved_at) for version in project.versions.all()] == [False, True]
    assert "Export the approved v2" in signed_in.get(at("export/")).text
    assert "These are the files of v2" in signed_in.get(at("export/", "v2")).text
    assert "Nothing has changed" in ask(reviewer).text


def test_a_review_explains_its_unit_and_the_pages_title_a_relationship(owner, reviewer, signed_in):
    links = [link("Customer", "Payment", name="paymentCustomer", strategy="embed")]
    sketch = design(["Customer", "Payment"], links, [operation("read", "Customer", 5, where=BY_ID)])
    project = store.create(owner, sketch)
    project.memberships.create(user=reviewer.user, role="reviewer")
    at = f"/d/{project.key}/"
    signed_in.post(f"{at}reviews/ask/", {"title": "First", "reviewers": [reviewer.user.pk]})
    assert "One trip is" in reviewer.get(f"{at}reviews/1/").text
    for page in ("reviews/1/", "advice/", "report/"):
        assert "elationship “Customer → Payments”" in reviewer.get(at + page).text, page


def test_the_next_review_is_against_the_last_approved(reviewer, ask, verdict, update, at):
    ask(reviewer)
    verdict(reviewer)
    update("Comment.text", name="body")
    ask(reviewer, title="Second")
    page = reviewer.get(at("reviews/2/"))
    [edit] = page.context["comparison"].diff.edits
    assert (edit.element, edit.breaking) == ("Comment.text", True)
    assert "Breaking" in page.text
    assert "dg-changed" in reviewer.get(at("compare/diagram/?from=v1&to=v2")).text
    lines = reviewer.get(at("compare/schemas/?from=v1&to=v2&name=comments")).context["lines"]
    assert any(kind == "added" and '"body"' in line for kind, line in lines)
    assert "stale" not in reviewer.get(at("reviews/1/")).text
    verdict(reviewer)
    assert "These approvals are stale" in reviewer.get(at("reviews/1/")).text


def test_a_newer_version_makes_an_approval_stale(project, reviewer, join, ask, verdict, update, at):
    sam = join("sam", "reviewer")
    ask(reviewer, sam)
    verdict(reviewer)
    update("Post", count=7)
    ask(reviewer, sam)
    assert "v1 · stale" in sam.get(at("reviews/1/")).text
    assert "while you were reading" in verdict(sam, seen=1).text
    verdict(sam)
    assert state_of(project) == "waiting"
    verdict(reviewer)
    assert state_of(project) == "approved"
    assert verdict(sam, "changes", "Too late").status_code == 400


def test_authors_cannot_approve_their_own(project, signed_in, reviewer, join, ask, verdict, update):
    eddy, signed_in.user = join("eddy", "editor"), project.owner
    assert ask(signed_in).status_code == 400
    assert "cannot review their own work" in ask(signed_in, by=eddy).text
    assert not Version.objects.exists()
    ask(reviewer, eddy)
    assert "your own work" in verdict(signed_in).text
    update("Post", by=eddy.user, count=7)
    ask(reviewer, by=eddy)
    assert "your own work" in verdict(eddy).text


def test_the_dialog_offers_those_who_may_review_and_ticks_the_only_one(
    project, signed_in, join, ask, verdict, update, at
):
    def ticked(client):
        return re.findall(r'name="reviewers" value="(\d+)" (checked)?', client.get(dialog).text)

    eddy, dialog = join("eddy", "editor"), at("reviews/ask/")
    assert ticked(eddy) == []
    assert "authors cannot review their own work" in eddy.get(dialog).text
    assert ticked(signed_in) == [(str(eddy.user.pk), "checked")]
    ask(eddy)
    verdict(eddy)
    update("Post", by=eddy.user, count=7)
    assert ticked(eddy) == [(str(project.owner.pk), "checked")]


def test_nothing_but_the_chosen_reviewers_approves(
    project, signed_in, reviewer, join, ask, verdict, at
):
    sam = join("sam", "reviewer")
    assert ask(join("vic", "viewer"), join("out", None)).status_code == 400
    ask(reviewer)
    verdict(sam)
    assert state_of(project) == "waiting"
    verdict(reviewer, "changes", "No")
    assert "stays a reviewer" in ask(sam).text
    signed_in.post(at("share/member/"), {"user": reviewer.user.pk, "role": "none"})
    assert state_of(project) == "waiting"


def test_a_withdrawn_review_takes_no_verdict(project, signed_in, reviewer, join, ask, verdict, at):
    ask(reviewer)
    assert join("eddy", "editor").post(at("reviews/1/withdraw/")).status_code == 400
    signed_in.post(at("reviews/1/withdraw/"))
    assert "already been withdrawn" in verdict(reviewer).text
    assert not Inbox(reviewer.user).to_review


def test_email_follows_the_inbox(reviewer, ask, sent_mail, at):
    [mail] = sent_mail(lambda: ask(reviewer, title="Two\nlines", summary="Please look"))
    assert mail.to == ["rita@example.com"]
    assert mail.subject == "[Blog] olive asked you to review v1 of “Two lines”"
    assert "Please look" in mail.body
    assert at("reviews/1/") in mail.body


def test_history_tells_who_did_what_and_restores_as_a_new_revision(
    project, signed_in, join, update, at
):
    first = store.design_at(project)
    signed_in.post(at("history/name/"), {"name": "Release 1"})
    update("Post", by=join("eddy", "editor").user, name="Article")
    assert all(word in signed_in.get(at("history/")).text for word in ("eddy", "Release 1"))
    assert (
        "Article"
        in signed_in.get(at("compare/?from=v1")).context["comparison"].diff.edits[0].summary
    )
    signed_in.post(at("history/restore/?state=v1"))
    project.refresh_from_db()
    assert (project.head, store.design_at(project)) == (3, first)
    assert project.revisions.last().sentence == "Restored v1 “Release 1”"
    assert "Article" in signed_in.get(at("file/", "r2")).text


@pytest.mark.parametrize("name", ["v9", "r0", "r99", "x", "r1%00", "r" + "9" * 40])
def test_a_state_that_does_not_exist_is_not_found(signed_in, at, name):
    assert signed_in.get(at(f"compare/?from={name}")).status_code == 404
    assert signed_in.post(at(f"history/restore/?state={name}")).status_code == 404


@pytest.fixture
def later_release(monkeypatch):
    """Restarts with an advisor that prefers pairs for `tags`, unless the design is locked."""
    search = advisor.search

    def other_search(problem, *more, **named):
        search(problem, *more, **named)
        design = problem.catalog.design
        if design.target not in design.decisions:
            problem.documents.choose("tags", Choice(strategy="link"))

    def restart():
        monkeypatch.setattr(advisor, "search", other_search)
        for kept in (designs, cache._entries, states._frozen, comparing._diffs):
            kept.clear()

    return restart


def test_a_better_advisor_does_not_change_what_was_approved(
    project, signed_in, reviewer, ask, verdict, at, later_release
):
    def exported(state):
        with zipfile.ZipFile(
            io.BytesIO(signed_in.get(at("export/zip/", state)).getvalue())
        ) as files:
            return {name: files.read(name) for name in files.namelist()}

    def shown(state):
        return [signed_in.get(at(page, state)).text for page in ("report/", "file/")]

    ask(reviewer)
    verdict(reviewer)
    approved, working, pages = exported("v1"), exported(""), shown("v1")
    assert approved.keys() == working.keys()
    later_release()
    assert exported("").keys() != working.keys()
    assert exported("v1") == approved
    assert shown("v1")[1] == pages[1]
    assert "Store each Post–Tag pair" in shown("")[0]
    assert "Store each Post–Tag pair" not in shown("v1")[0]
    assert json.loads(pages[1])["decisions"].keys() == {"mongodb", "cosmos"}
    signed_in.post(at("history/restore/?state=v1"))
    assert exported("").keys() == working.keys()
