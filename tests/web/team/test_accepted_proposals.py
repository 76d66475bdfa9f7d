"""An accepted proposal becomes a pin, with the comment as its reason."""

import io
import zipfile

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.test import Client

from designer.models import Comment, Project, ShareLink
from designer.web import store
from designer.web.access import Level
from tests.web.team.test_access import routes

WORDS = "Xylophone sales told us that **threads** get very long"


@pytest.fixture
def accept(reviewer, signed_in, at):
    def accepted(body=WORDS):
        if not Comment.objects.exists():
            options = reviewer.get(at("discussion/?element=comments")).context["options"]
            data = {"element": "comments", "body": body, "proposal": next(iter(options))}
            reviewer.post(at("threads/new/"), data)
        return signed_in.post(at(f"comments/{Comment.objects.get().pk}/accept/"))

    return accepted


def guest_of(project, client=None):
    client = client or Client()
    client.get(f"/s/{ShareLink(project=project).issue(None)}/")
    return client


def test_no_page_or_download_of_a_link_has_the_comment(project, accept, signed_in, update, at):
    accept()
    update("tags", strategy="link", reason="Tags are shared")
    guest = guest_of(project)

    def showing(client, word):
        for name, pattern, view in routes():
            if getattr(view, "needed_level", None) == Level.VIEW:
                path = "/" + pattern.replace("<slug:key>", project.key)
                body = client.get(f"{path}?element=comments&select=comments").getvalue()
                if name == "export-zip":
                    with zipfile.ZipFile(io.BytesIO(body)) as files:
                        body = b"".join(map(files.read, files.namelist()))
                if word in body:
                    yield name

    assert {"advice", "report", "design-file", "model"} <= set(showing(signed_in, b"Xylophone"))
    assert list(showing(guest, b"Xylophone")) == []
    assert "Tags are shared" in guest.get(at("file/")).text


@pytest.mark.parametrize(
    ("comment", "reason", "is_shown"),
    [
        (WORDS, "Rita: xylophone sales told us so.", False),
        ("Too slow", "Too slow, says Rita", False),
        ("評論の数が多すぎるため", "確認済み評論の数が多すぎる", False),
        ("👍", "👍", False),
        (WORDS, "Threads have no bound", True),
    ],
)
def test_a_reworded_reason_is_withheld_while_it_quotes(
    project, accept, update, at, comment, reason, is_shown
):
    accept(comment)
    update("comments", reason=reason)
    assert (reason in guest_of(project).get(at("advice/")).text) == is_shown


@pytest.mark.parametrize("who", ["member", "link holder", "outsider with the file"])
def test_a_copy_of_the_design_shows_no_more(project, accept, reviewer, join, update, at, who):
    accept()
    if who == "member":
        update("comments", reason="Xylophone sales told us so")
        reviewer.post(at("duplicate/"))
    elif who == "link holder":
        guest_of(project, join("out", None)).post(at("duplicate/"))
    else:
        file = SimpleUploadedFile("d", reviewer.get(at("file/")).content)
        join("out", None).post("/upload/", {"file": file})
    copy = Project.objects.exclude(pk=project.pk).get()
    assert ("Xylophone" in store.design_at(copy).relationships[1].reason) == (who != "link holder")
    assert "Xylophone" not in guest_of(copy).get(f"/d/{copy.key}/file/").text


def test_it_says_accepted_only_while_its_pin_stands(accept, signed_in, update, at):
    def shown():
        page = signed_in.get(at("discussion/")).text
        return [word for word in ("Accepted by", "taken back", "✓ Resolved") if word in page]

    accept()
    update("Comment", name="Reply")
    assert shown() == ["Accepted by", "✓ Resolved"]
    signed_in.post(at("undo/")), signed_in.post(at("undo/"))
    assert shown() == ["taken back"]
    signed_in.post(at("redo/"))
    assert shown() == ["Accepted by", "✓ Resolved"]
    signed_in.post(at("undo/"))
    assert (accept().status_code, accept().status_code) == (200, 400)
    update("comments", strategy=None, size=None, copies=(), counted=False, reason="")
    assert shown() == ["taken back", "✓ Resolved"]
    signed_in.post(at("undo/"))
    assert shown() == ["Accepted by", "✓ Resolved"]
