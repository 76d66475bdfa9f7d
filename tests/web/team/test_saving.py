"""No action overwrites what its author has not seen, happens twice, or drops a value unsaid."""

import ast
import json
from contextlib import contextmanager
from html import unescape
from itertools import permutations
from urllib.parse import urlsplit

import pytest
from django.contrib.messages import get_messages
from django.db import connection, transaction
from django.urls import resolve

from designer import edits
from designer.design.fields import Field
from designer.design.identifiers import with_ids
from designer.edits.differences import clashes, differences, losses
from designer.examples import EXAMPLES, load_example
from designer.models import Comment, Invitation, Project, Review, Revision, ShareLink, Version
from designer.web import store
from designer.web.advice.cache import advice_for
from designer.web.comments.proposals import proposable
from designer.web.saving.wording import both_sides, what_was_dropped
from tests.support.forms import HTMX, Page
from tests.support.programs import ROOT
from tests.support.small_blog import small_blog

EMBED, TWO_WAY = (
    f'pin/?element=comments&choice={{"strategy":"{s}"}}' for s in ("embed", "two_way")
)


@pytest.fixture
def eddy(join):
    return join("eddy", "editor")


@pytest.fixture
def newest(project):
    def design():
        project.refresh_from_db()
        return store.design_at(project)

    return design


@pytest.fixture
def form(signed_in, at):
    def opened(element, slug):
        return Page(signed_in.get(at(f"inspector/?select={element}"))).form(slug)

    return opened


def test_only_the_guard_of_designs_can_add_a_revision():
    """So a new action can save only through `Opened`, and so through the conflict check."""
    writers, callers = {"edit", "undo", "redo", "writing"}, set()
    for file in (ROOT / "designer").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            match node:
                case ast.Attribute(value=ast.Name("store"), attr=name) if name in writers:
                    callers.add(file)
                case ast.ImportFrom(module=str(module), names=names) if "web.store" in module:
                    if writers & {*module.split("."), *(each.name for each in names)}:
                        callers.add(file)
    web = ROOT / "designer" / "web"
    assert callers == {web / "access.py", web / "store" / "__init__.py"}


@contextmanager
def rolled_back():
    with transaction.atomic():
        yield
        transaction.set_rollback(True)


def test_every_button_asks_before_it_overwrites_a_colleagues_edit(
    signed_in, eddy, project, at, update, newest
):
    """Each is pressed, reversed by a colleague, and pressed again on a page that missed that."""
    sizes = [Field(id=name, name=name, type="int") for name in ("stock_s", "stock_m", "stock_l")]
    update("Comment", fields=(*newest().entities[2].fields, *sizes))
    signed_in.post(at("save/?form=target"), {"target": "cosmos", "was-target": '"mongodb"'})
    token = next(iter(proposable(advice_for(newest()), "comments")))
    eddy.post(at("threads/new/"), {"element": "comments", "body": "Why", "proposal": token})
    pages = ["advice/", "history/", "steps/", "discussion/"]
    pages += [f"inspector/?select={element}" for element in ("Post", "show")]
    urls = [url for page in pages for url in Page(signed_in.get(at(page))).buttons]
    dialogs = [
        TWO_WAY,
        "element/delete/?element=Tag",
        "element/move/?element=Post.title",
        "rename/",
    ]
    asked, start = set(), newest()
    for url in (*urls, *map(at, dialogs)):
        route, values = resolve(urlsplit(url).path).url_name, {"reason": "Why", "name": "New"}
        if route in asked or route in ("undo", "redo"):
            continue
        with rolled_back():
            signed_in.post(url, values, headers=HTMX)
            done = newest()
            if not differences(start, done):
                continue
            Comment.objects.update(accepted_by=None)
            values["revision"] = project.head
            store.edit(project, eddy.user, lambda _: (start, "Put back"), exactly=True)
            assert signed_in.post(url, values, headers=HTMX).status_code == 409, url
            assert newest() == start
            kept = signed_in.post(url, values | {"keep": project.head}, headers=HTMX)
            assert kept.status_code < 300
            assert newest() != start
            asked.add(route)
        newest()
    assert asked >= {
        "pin", "unpin", "unlock", "use-key", "attribute-array", "delete-element", "move",
        "remove-unique", "add-item", "remove-item", "restore", "comment-accept", "rename",
    }  # fmt: skip


def test_the_second_of_two_pins_shows_both_and_who_made_the_first(signed_in, eddy, at, newest):
    eddy.post(at(EMBED), {"reason": "Few comments", "revision": 1})
    prompt = signed_in.post(at(TWO_WAY), {"reason": "Both ways", "revision": 1}, headers=HTMX)
    for words in ("by eddy", "“Embed”", "“Few comments”", "“Ids on both sides”", "“Both ways”"):
        assert words in prompt.text
    assert newest().relationships[1].reason == "Few comments"


def test_a_pages_own_edits_are_no_conflict_but_another_tabs_are(signed_in, eddy, at, update):
    signed_in.post(at(EMBED), {"reason": "First"})
    update("Tag", by=eddy.user, count=5)
    again = {"reason": "Second", "revision": 1}
    assert "in another tab" in signed_in.post(at(TWO_WAY), again, headers=HTMX).text
    assert signed_in.post(at(TWO_WAY), again | {"own": "2"}, headers=HTMX).status_code == 204


def test_undo_asks_before_it_takes_back_an_edit_from_another_tab(signed_in, at, update, newest):
    update("Tag", count=5)
    assert signed_in.post(at("undo/"), {"revision": 1}, headers=HTMX).status_code == 409
    assert signed_in.post(at("undo/"), {"keep": 2}, headers=HTMX).status_code == 204
    assert newest().entities[3].count == 800


def test_keep_mine_overrules_only_what_the_prompt_showed(signed_in, eddy, form, update, newest):
    mine = form("Tag", "entity")
    update("Tag", by=eddy.user, count=85)
    prompt = mine.send(signed_in, count="2")
    assert 'name="keep" value="2"' in prompt.text
    update("Tag", by=eddy.user, count=90)
    prompt = Page(prompt).forms[0].send(signed_in, keep=2)
    assert "was set to “90”" in prompt.text
    assert newest().entities[3].count == 90
    assert Page(prompt).forms[0].send(signed_in, keep=3).status_code == 200
    assert newest().entities[3].count == 2


def test_use_theirs_still_saves_my_other_inputs(signed_in, eddy, form, update, newest):
    mine, filler = form("Tag", "entity"), "Words that both of us keep. " * 20
    update("Tag", by=eddy.user, description=f"{filler}Theirs.")
    prompt = mine.send(signed_in, description=f"{filler}Mine.", count="2")
    assert "keep. Theirs.”" in prompt.text
    assert "keep. Mine.”" in prompt.text
    Page(prompt).forms[0].send(signed_in, **{"yield": "theirs"})
    tag = newest().entities[3]
    assert (tag.description, tag.count) == (f"{filler}Theirs.", 2)


def test_a_clash_of_renames_calls_the_element_what_i_knew_it_as(signed_in, eddy, form, update):
    mine = form("Tag", "entity")
    update("Tag", by=eddy.user, name="Topic")
    assert "entity “Tag” was set to “Topic”" in mine.send(signed_in, name="Label").text


def test_a_side_effect_of_a_form_is_a_conflict_too(signed_in, eddy, form, update, newest):
    mine = form("Tag.label", "field")
    update("Tag.label", by=eddy.user, pattern="^a")
    prompt = mine.send(signed_in, type="int")
    assert "was set to “^a”. <strong>Yours clears it." in prompt.text
    Page(prompt).forms[0].send(signed_in, **{"yield": "theirs"})
    assert edits.locate(newest(), "Tag.label").part.type == "string"


DROPS = {
    "a kind": (
        "tags", {}, "relationship", {"kind": "one-to-one"},
        "the typical number (3) and the maximum (20) of the children in the relationship “tags”",
    ),
    "a lowered minimum": (
        "tags", {"children": {"min": 4}}, "relationship", {"kind": "one-to-one"}, "the minimum (4)",
    ),
    "a strategy": ("posts", {}, "pin", {"strategy": "link", "reason": "Why"}, "(“User.name”)"),
    "an array's type": (
        "Tag.label", {"type": "array", "items": {"type": "string", "enum": ["a", "b"]}}, "field",
        {"type": "string"}, "the allowed values (“a, b”) of each item of the field “Tag.label”",
    ),
    "an operation's kind": ("search", {}, "operation", {"kind": "delete"}, "the limit (20)"),
    "part of an item": (
        "show", {"where": ()}, "item", {"fields": ['["name"]']}, "“home + city” from the fields",
    ),
    "a rewording": ("Tag", {"description": "Old"}, "entity", {"description": "New"}, ""),
    "a tick": ("Tag", {}, "entity", {"standalone": None}, ""),
    "a default of false": (
        "Tag.label", {"type": "bool", "default": False}, "field", {"type": "date"}, "default (no)",
    ),
    "fields that only move": ("Post.links", {"max_items": None}, "field", {"type": "object"}, ""),
    "a rename": ("User.name", {}, "field", {"name": "fullName"}, ""),
}  # fmt: skip


@pytest.mark.parametrize("case", DROPS)
def test_an_edit_says_what_it_drops(case, signed_in, form, update):
    element, keys, slug, typed, words = DROPS[case]
    update(element, **keys)
    answer = form(element, slug).send(signed_in, **typed)
    notice = json.loads(answer["HX-Trigger"])["design-changed"].get("notice", "")
    assert words in notice
    assert ("Dropped" in notice) == bool(words)


def test_any_difference_can_be_put_into_words():
    designs = [small_blog(), *(with_ids(load_example(name)) for name in EXAMPLES)]
    blog = designs[0].replace(decisions={"mongodb": {}})
    blog = edits.add(blog, Field(id="strategy", name="plan", type="any", default={"a": 1}), "Tag")
    pairs = [(blog, edits.delete(blog, spot.part.id)[0]) for spot in edits.spots(blog)]
    for old, new in (*pairs, *permutations([blog, *designs], 2)):
        assert what_was_dropped(losses(old, new), []) or (old, new) not in pairs
        sides = [both_sides(clash) for clash in clashes((old, new), (new, old))]
        assert sides
        assert not any("None" in theirs + mine for theirs, mine in sides)


def test_a_restore_says_what_it_drops(signed_in, at, update):
    update("Tag", description="Chosen by editors")
    answer = signed_in.post(at("history/restore/?state=r1"), headers=HTMX)
    [message] = get_messages(answer.wsgi_request)
    assert "Dropped the description (“Chosen by editors”) of the entity “Tag”" in str(message)


def test_whatever_creates_something_does_so_once(signed_in, reviewer, at):
    link = {"parent": "User", "child": "Tag", "kind": "one-to-many"}
    creations = [
        (Revision, at("save/?form=new-relationship"), link),
        (Project, "/new/", {"name": "Twice"}),
        (Comment, at("threads/new/"), {"body": "Twice"}),
        (Invitation, at("share/invite/"), {"role": "editor"}),
        (ShareLink, at("share/link/"), {"days": "1"}),
        (Version, at("history/name/"), {"name": "Twice"}),
        (Review, at("reviews/ask/"), {"title": "Twice", "reviewers": reviewer.user.pk}),
    ]
    for table, url, values in creations:
        before = table.objects.count()
        first, second = (
            signed_in.post(url, values, headers=HTMX | {"Nestwise-Once": "a"}) for _ in range(2)
        )
        assert table.objects.count() == before + 1, url
        for header in ("HX-Redirect", "HX-Trigger"):
            assert first.get(header) == second.get(header)
    signed_in.post("/new/", {"name": "Twice"}, headers=HTMX | {"Nestwise-Once": "b"})
    assert Project.objects.filter(name="Twice").count() == 2


def test_a_plain_form_is_carried_out_once_for_each_page_that_showed_it(signed_in):
    def press(page):
        values = next(form.values for form in page.forms if "csrfmiddlewaretoken" in form.values)
        return signed_in.post("/example/", values | {"example": "blog"})["Location"]

    page = Page(signed_in.get("/"))
    assert press(page) == press(page) != press(Page(signed_in.get("/")))


def test_a_refused_form_can_be_sent_again_and_no_secret_is_kept(signed_in, at):
    url, headers = at("share/invite/"), HTMX | {"Nestwise-Once": "a"}
    assert signed_in.post(url, {"role": "king"}, headers=headers).status_code == 400
    dialog = unescape(signed_in.post(url, {"role": "editor"}, headers=headers).text)
    assert "/join/" in dialog
    with connection.cursor() as cursor:
        cursor.execute("SELECT value FROM designer_cache WHERE cache_key LIKE '%once:%'")
        [(kept,)] = cursor.fetchall()
    assert len(kept) < 40
