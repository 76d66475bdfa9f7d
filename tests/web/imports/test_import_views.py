import gzip
import json

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from designer import limits
from designer.advice import advise
from designer.design.file import write_design
from designer.design.identifiers import with_ids
from designer.examples import load_example
from designer.models import Project
from designer.web import store
from tests.importers.support import imported
from tests.importers.test_adding import QUOTING, added, stored

SHOP = """create table makers (id int primary key);
create table "<b>gadgets</b>" (id int primary key, maker_id int, "<i>x</i>" text);
create table copy as select 1;"""


def test_the_preview_saves_nothing_and_keeps_text_as_text(signed_in):
    page = signed_in.post("/import/preview/", {"text": SHOP}).text
    assert "2 entities and 1 relationship" in page
    assert "Pasted text, line 3" in page
    assert "&lt;i&gt;x&lt;/i&gt;" in page
    assert "<b>" not in page
    assert not Project.objects.exists()


def test_creating_leaves_out_what_is_unticked(signed_in):
    file = SimpleUploadedFile("shop.sql", SHOP.encode("utf-16"))
    form = {"files": file, "unticked": "entity:Maker", "target": "cosmos"}
    assert signed_in.post("/import/create/", form).status_code == 302
    design = store.design_at(Project.objects.get())
    assert (design.name, design.target, design.relationships) == ("shop", "cosmos", ())
    assert [field.name for field in design.entities[0].fields] == ["id", "<i>x</i>", "maker_id"]


def test_adding_is_one_edit_that_can_be_undone(signed_in, owner, project):
    before = store.design_at(project)
    signed_in.post(f"/d/{project.key}/import/add/", {"text": SHOP})
    project.refresh_from_db()
    after = store.design_at(project)
    assert (project.head, after.entities[:-2]) == (2, before.entities)
    again = signed_in.post(f"/d/{project.key}/import/add/", {"text": SHOP})
    assert "already holds all of this" in again.text
    store.undo(project, owner)
    assert store.design_at(project) == before


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({}, "Choose a file"),
        ({"text": '{"a": 1}\n{"a": }'}, "line 2"),
        ({"text": "mongodb://127.0.0.1:1/shop"}, "command line"),
        ({"text": '{"a": 1}', "kind": "mysql"}, "Found no table"),
    ],
)
def test_bad_input_is_explained_in_the_preview(signed_in, form, message):
    response = signed_in.post("/import/preview/", form)
    assert response.status_code == 422
    assert message in response.text


def test_too_much_is_refused(signed_in, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_UPLOAD_BYTES", 10)
    response = signed_in.post("/import/create/", {"files": SimpleUploadedFile("a", SHOP.encode())})
    assert (response.status_code, Project.objects.count()) == (400, 0)
    assert "nestwise infer" in response.text


def test_adding_gives_what_the_command_line_gives_and_the_preview_says_what_stays(signed_in, owner):
    blog = with_ids(load_example("blog"))
    project = store.create(owner, blog, "Started")
    page = signed_in.post(f"/d/{project.key}/import/preview/", {"text": QUOTING}).text
    assert "Post keeps its own ids" in page
    signed_in.post(f"/d/{project.key}/import/add/", {"text": QUOTING})
    project.refresh_from_db()
    expected = added(blog, imported(QUOTING))
    assert stored(advise(store.design_at(project)).layout) == stored(advise(expected).layout)


def test_only_ticked_values_are_stored(signed_in):
    documents = [
        {"ward": ["north", "south"][n % 2], "ill": ["flu", "gout"][n % 2]} for n in range(40)
    ]
    signed_in.post("/import/create/", {"text": json.dumps(documents), "enums": "Document.ward"})
    saved = write_design(store.design_at(Project.objects.get()))
    assert ("north" in saved, "gout" in saved) == (True, False)


def folder(listing, content):
    return {
        "listing": SimpleUploadedFile("listing", json.dumps(listing).encode()),
        "folders": SimpleUploadedFile("folders", content),
    }


@pytest.mark.parametrize(
    ("listing", "message"),
    [
        ([["a/b.sql", 3]], "did not arrive whole"),
        ([["a/b.sql", -1], ["a/c.sql", 5]], "did not arrive whole"),
        ({"a": 1}, "did not arrive whole"),
        ([["a/b.sql", 0]] * (limits.IMPORT_FOLDER_FILES + 1), "folders of up to 10,000 files"),
        ([["a/b.md", 0], ["a/c.gz", 4]], "Found no table"),
    ],
    ids=range(5),
)
def test_a_bad_folder_is_explained(signed_in, listing, message):
    assert message in signed_in.post("/import/preview/", folder(listing, b"text")).text


def test_what_files_unpack_to_is_bounded(signed_in, monkeypatch):
    monkeypatch.setattr(limits, "IMPORT_UNPACKED_BYTES", 1_000)
    packed = gzip.compress(SHOP.encode() * 10)
    response = signed_in.post("/import/preview/", folder([["a/b.sql.gz", len(packed)]], packed))
    assert "unpack to more than" in response.text
