from designer import edits
from designer.design.fields import Field
from designer.web import store

AWKWARD = '<b>"stars"'


def test_a_review_plans_its_migration_only_when_asked(
    reviewer, ask, verdict, update, at, monkeypatch
):
    ask(reviewer)
    verdict(reviewer)
    update("Comment.text", name="body")
    ask(reviewer, title="Second")
    with monkeypatch.context() as patched:
        patched.setattr("designer.moving.migration.migration.plan_migration", None)
        assert at("compare/migration/?from=v1&amp;to=v2") in reviewer.get(at("reviews/2/")).text
    page = reviewer.get(at("compare/migration/?from=v1&to=v2")).text
    assert "Copies “comments.text” to “comments.body”." in page
    assert "No stored value is lost." in page
    file = reviewer.get(at("compare/migration/file/?from=v1&to=v2&file=finish.js"))
    assert file["Content-Disposition"] == 'attachment; filename="finish.js"'
    assert file.text.endswith("finishMigration();\n")


def test_the_download_waits_for_a_fitting_value(project, owner, reviewer, at):
    stars = Field(id="stars", name=AWKWARD, type="int", required=True)

    def edit(design):
        return edits.add(edits.delete(design, "Comment.text")[0], stars, "Tag"), "Edited"

    store.edit(project, owner, edit)

    def get(path, text):
        return reviewer.get(at(f"compare/migration/{path}"), {f"value:Tag.{AWKWARD}": text})

    for text, says in (("", "It is new"), ("many", "is not of type int")):
        page = get("", text).text
        assert says in page
        assert "The values of “Comment.text”." in page
        assert AWKWARD not in page
        assert get("file/", text).status_code == 400
    assert "to 3 where it is lacking" in get("", "3").text
    assert "otherwise: { $literal: 3 }" in get("file/", "3").text


def test_what_cannot_be_done_in_place_shows_the_load_command(reviewer, update, at):
    update("User.login", type="int")
    page = reviewer.get(at("compare/migration/")).text
    assert "Users get ids of another kind." in page
    assert "--stored-as old.design.json" in page
