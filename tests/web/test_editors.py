import json
import random
from html import unescape

import pytest
from django.urls import reverse

from designer import edits
from designer.design.file import read_design, write_design
from designer.design.storage import TimeToLive
from designer.web import store
from designer.web.editors.views import EDITORS
from tests.support.every_type import EVERY_TYPE
from tests.support.forms import HTMX, Page
from tests.support.small_blog import small_blog


class Workspace:
    def __init__(self, client, project):
        self.client, self.project = client, project

    @property
    def design(self):
        self.project.refresh_from_db()
        return store.design_at(self.project)

    def part(self, element):
        return edits.locate(self.design, element).part

    def get(self, route, **query):
        response = self.client.get(reverse(route, args=[self.project.key], query=query))
        assert response.status_code == 200
        return response

    def open(self, element=None, **query):
        return Page(self.get("inspector", **({"select": element} if element else query)))

    def save(self, element, slug, index=0, /, **typed):
        response = self.open(element).form(slug, index).send(self.client, **typed)
        assert response.status_code == 200, response.text
        return response

    def press(self, element, fragment):
        url = next(url for url in self.open(element).buttons if fragment in url)
        assert self.client.post(url, headers=HTMX).status_code == 204


@pytest.fixture
def workspace(signed_in, project):
    return Workspace(signed_in, project)


def test_a_save_says_what_it_did_and_tells_the_page(workspace):
    response = workspace.save("Post.title", "field", max_length="2.5k")
    assert workspace.part("Post.title").max_length == 2500
    assert json.loads(response["HX-Trigger"])["design-changed"]["revision"] == 2
    summary = workspace.project.revisions.last().summary
    assert summary == "Set “Max length” of field “Post.title” to “2.5k”"


def test_an_invalid_form_keeps_what_was_typed_and_blames_the_input(workspace, signed_in):
    form = workspace.open("Post.title").form("field")
    response = form.send(signed_in, min_length="9", max_length="3", description="Kept")
    assert response.status_code == 422
    assert Page(response).forms[0].values["description"] == "Kept"
    assert (
        '-min_length_error" role="alert">“Min length” (9) is above “Max length” (3)'
        in response.text
    )
    assert workspace.design == small_blog()


def test_two_tabs_change_different_keys_and_both_land(workspace, signed_in):
    first, second = (workspace.open("Tag").form("entity") for _ in range(2))
    first.send(signed_in, name="Label")
    assert second.send(signed_in, count="5").status_code == 200
    assert (workspace.part("Tag").name, workspace.part("Tag").count) == ("Label", 5)


@pytest.mark.parametrize(("button", "count"), [("keep", 2), ("yield", 1)])
def test_two_tabs_change_one_key_and_see_both_values(workspace, signed_in, button, count):
    first, second = (workspace.open("Tag").form("entity") for _ in range(2))
    first.send(signed_in, count="1")
    conflict = second.send(signed_in, count="2")
    form = Page(conflict).forms[0]
    assert "was set to “1”" in conflict.text
    assert form.values["count"] == "2"
    assert form.send(signed_in, description="Unrelated").status_code == 422
    assert workspace.part("Tag").count == 1
    assert form.send(signed_in, **{button: "2"}).status_code == 200
    assert workspace.part("Tag").count == count


def test_saving_what_was_deleted_meanwhile_says_so(workspace, signed_in):
    form = workspace.open("Tag.label").form("field")
    url = reverse("delete-element", args=[workspace.project.key], query={"element": "Tag"})
    assert "the relationship “tags”" in signed_in.get(url).text
    signed_in.post(url)
    assert "deleted in the meantime" in form.send(signed_in, name="x").text


def test_text_in_an_input_that_has_gone_meanwhile_is_shown_back(workspace, signed_in):
    form = workspace.open("Tag.label").form("field")
    workspace.save("Tag.label", "field", type="int")
    assert "“^a+$” was not saved" in form.send(signed_in, pattern="^a+$").text


def test_a_field_takes_every_constraint_at_depth(workspace):
    workspace.save("Post.links", "new-field", name="scores", type="array")
    scores = workspace.part("Post.links").items.fields[-1].id
    workspace.save(scores, "field", 1, type="int")
    workspace.save(scores, "field", 1, min="-1k", max="1e3", enum="1, 2", also=["string"])
    items = workspace.part(scores).items
    assert (items.type, items.min, items.max, items.enum) == (
        ("int", "string"),
        -1000,
        1000,
        (1, 2),
    )


def test_a_type_is_guessed_from_the_name(workspace):
    for name in ("updatedAt", "unit_price", "isDraft", "title"):
        workspace.save("Tag", "new-field", name=name)
    assert [f.type for f in workspace.part("Tag").fields[1:]] == [
        "date",
        "decimal",
        "bool",
        "string",
    ]


def test_a_new_kind_fits_the_sides_to_it(workspace):
    workspace.save("tags", "relationship", kind="one-to-one")
    assert workspace.part("tags").children.max is None


def test_keys_unique_groups_and_overrides(workspace):
    workspace.save("Comment", "key", key=["createdAt"])
    workspace.save("Comment", "new-unique", unique=["comments", "text"])
    workspace.save("Comment", "override", collection="notes", seconds="2 days", field="createdAt")
    workspace.save("Comment", "new-index", fields="text, -createdAt")
    comment, override = workspace.part("Comment"), workspace.design.overrides["mongodb"]["Comment"]
    assert (comment.key, comment.unique) == (("createdAt",), (("comments", "text"),))
    assert (override.collection, override.ttl) == (
        "notes",
        TimeToLive(seconds=172_800, field="createdAt"),
    )
    assert override.indexes[0].fields == ("text", "-createdAt")
    workspace.press("Comment", "unique/remove")
    workspace.press("Comment", "index/remove")
    assert workspace.part("Comment").unique == ()
    assert workspace.design.overrides["mongodb"]["Comment"].indexes == ()


def test_a_vector_and_indexes_of_other_kinds(workspace):
    workspace.save("Comment", "new-field", name="embedding")
    vector = workspace.part("Comment").fields[-1]
    workspace.save(vector.id, "field", dimensions="768", similarity="dot")
    assert (workspace.part(vector.id).dimensions, workspace.part(vector.id).similarity) == (
        768,
        "dot",
    )
    workspace.save("Comment", "new-index", fields="text")
    workspace.save("Comment", "new-index", fields="text", kind="text")
    workspace.save("Comment", "new-index", fields="embedding", kind="vector", plain="createdAt")
    workspace.press("Comment", "index/remove")
    assert [index.label for index in workspace.design.overrides["mongodb"]["Comment"].indexes] == [
        ("text (text)",),
        ("createdAt", "embedding (vector)"),
    ]


def test_an_operations_items_are_edited_at_depth(workspace):
    workspace.press("show", "at=.with_.2&subject=%5Bnull%2C%22comments%22%5D&key=with_")
    workspace.save("show", "item", 3, limit="5", fields=['["text"]'])
    comments = workspace.part("show").with_[2]
    assert (comments.limit, comments.fields) == (5, ("text",))
    assert comments.with_[0].relationship == "comments"


def test_an_item_that_has_moved_is_not_mistaken_for_its_neighbour(workspace, signed_in):
    stale = next(
        url for url in workspace.open("show").buttons if "remove/" in url and "with_.0" in url
    )
    assert signed_in.post(stale, headers=HTMX).status_code == 204
    assert signed_in.post(stale, headers=HTMX).status_code == 400
    assert len(workspace.part("show").with_) == 2


def test_a_pin_that_cannot_be_built_says_why(workspace, signed_in):
    response = workspace.open("tags").form("pin").send(signed_in, strategy="bucket")
    assert "needs a one-to-many relationship" in response.text


def test_a_pin_by_hand_needs_a_reason(workspace, signed_in):
    refused = workspace.open("tags").form("pin").send(signed_in, strategy="link")
    assert '-reason_error" role="alert">Say why' in refused.text
    assert workspace.part("tags").strategy is None
    assert Page(refused).forms[0].send(signed_in, reason="Shared").status_code == 200
    assert (workspace.part("tags").strategy, workspace.part("tags").reason) == ("link", "Shared")
    assert workspace.open("tags").form("pin").send(signed_in, reason="").status_code == 422
    workspace.save("tags", "pin", strategy="")
    assert workspace.part("tags").strategy is None


def test_a_dot_in_a_new_fields_name_nests_it(workspace, signed_in):
    for name in ("size.width", "size.box.tags", "links.note"):
        workspace.save("Post", "new-field", name=name)
    width, box = workspace.part("Post").fields[-1].fields
    assert (width.name, width.type) == ("width", "double")
    assert [(field.name, field.type) for field in box.fields] == [("tags", "array")]
    assert workspace.part("Post.links").items.fields[-1].name == "note"
    refused = workspace.open("Post").form("new-field").send(signed_in, name="title.short")
    assert "“title” holds no fields" in refused.text


def test_measuring_is_offered_only_on_the_database_that_it_runs_on(workspace, signed_in):
    assert "Measured on a real MongoDB" in workspace.get("measurements").text
    Page(workspace.get("heading")).form("target").send(signed_in, target="cosmos")
    assert "MongoDB" not in workspace.get("measurements").text


def test_the_unit_of_cost_is_explained_where_it_is_used(workspace):
    for route in ("advice", "operations"):
        assert "One trip is" in workspace.get(route).text.split('id="terms"')[0]


def every_form(workspace):
    pages = [workspace.open(spot.part.id) for spot in edits.spots(workspace.design)]
    pages += [workspace.open(new=kind) for kind in ("entity", "relationship", "operation", "shape")]
    pages += [workspace.open(), Page(workspace.get("advice"))]
    return [form for page in pages for form in page.forms if "/save/" in form.url], pages


def test_sending_a_form_untouched_changes_nothing(signed_in, owner):
    workspace = Workspace(signed_in, store.create(owner, EVERY_TYPE))
    for form in every_form(workspace)[0]:
        if "form=new-" not in form.url:
            assert form.send(signed_in).status_code == 200
    assert workspace.project.revisions.count() == 1


BAD_VALUES = [
    "", " ", "-1", "0", "1", "1.5", "1,5", "1e99", "NaN", "9" * 400, "x" * 30_000, "\0", "a\nb",
    "(", "(a{9999}){9999}", '"', '"\\ud800"', "[", "[NaN]", "{}", "null", "true", "<b>&'\"", "$x.y",
    "0001-01-01T00:00+23:59", "id", "_id", "kind", "title", "Post", "posts", "-", "/", ",", "名前",
]  # fmt: skip


@pytest.mark.parametrize("seed", range(2))
@pytest.mark.slow
def test_forms_answer_bad_values_with_a_message(workspace, signed_in, owner, seed):
    chance = random.Random(seed)
    target = ("mongodb", "cosmos")[seed % 2]
    store.edit(workspace.project, owner, lambda now: (now.replace(target=target), "Target"))
    forms, pages = every_form(workspace)
    if target == "cosmos":
        assert all(any(f"form={slug}" in form.url for form in forms) for slug in EDITORS)
    buttons = [url for page in pages for url in page.buttons]
    statuses = set()
    for form in (form for form in forms * 2 if form.inputs):
        typed = {
            name: chance.choice(form.inputs[name] * 30 + BAD_VALUES)
            for name in chance.choices(list(form.inputs), k=chance.choice((1, 1, 3)))
        }
        response = form.send(signed_in, **typed)
        statuses.add(response.status_code)
        assert response.status_code != 422 or 'role="alert"' in response.text
        if chance.random() < 0.2:
            assert signed_in.post(chance.choice(buttons), headers=HTMX).status_code in (204, 400)
    assert {200, 422} <= statuses <= {200, 400, 422}
    assert read_design(write_design(workspace.design).encode()) == workspace.design
    every_form(workspace)
    for route in ("model", "picture", "operations", "comparison", "status", "export"):
        workspace.get(route)


def test_markup_in_names_stays_text_on_every_page(workspace, owner):
    markup = "<img src=x onerror=\"alert('x')\">"

    def rename_all(design):
        for number, spot in enumerate(edits.spots(design)):
            design = edits.update(design, spot.part.id, name=f"{markup}{number}")
        return design.replace(name=markup), markup

    store.edit(workspace.project, owner, rename_all)
    routes = ("model", "picture", "operations", "advice", "export", "steps")
    texts = [workspace.get(route).text for route in routes]
    assert all(markup in unescape(text) for text in texts)
    for spot in edits.spots(workspace.design):
        texts += [
            workspace.get(route, select=spot.part.id, element=spot.part.id).text
            for route in ("inspector", "element-advice", "delete-element")
        ]
    assert not any("<img src=x" in text for text in texts)
