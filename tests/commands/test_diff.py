import json

import pytest
from markdown_it import MarkdownIt

from designer.cli import main
from designer.design.file import write_design
from tests.support.sketch import design, field

AWKWARD = "<b>*x*</b> [a](b) ``` @everyone &amp;"


@pytest.fixture
def run(tmp_path, capsys):
    def run(new_fields, *options):
        paths = [tmp_path / "old.json", tmp_path / "new.json"]
        for path, fields in zip(paths, ([field("a")], new_fields), strict=True):
            text = write_design(design([{"name": "Thing", "fields": fields}]))
            path.write_text(text, encoding="utf-8")
        status = main(["diff", *map(str, (*paths, *options))])
        return status, *capsys.readouterr()

    return run


def test_the_status_says_whether_anything_breaks(run):
    assert run([field("a")]) == (0, "No changes.\n", "")
    assert run([field("a", required=False)])[0] == 0
    status, printed, _ = run([field("a", "int")])
    assert status == 1
    assert "BREAKING: Changed the type of “Thing.a” from “string” to “int”." in printed
    assert "+++ b/schemas/things.schema.json" in printed


def test_json_follows_the_contract(run):
    status, printed, _ = run([field("a", required=False), field("b", "int")], "--json")
    changes = json.loads(printed)["changes"]
    assert status == 1
    assert [(one["summary"][:19], one["breaking"]) for one in changes] == [
        ("Made “Thing.a” opti", False),
        ("Added the field “Th", True),
    ]


def test_the_target_decides_what_breaks(run):
    added = [field("a"), field("_id", "int", required=True)]
    assert "_id" in run(added, "--target", "mongodb")[1]
    assert " RU a second" in run(added, "--target", "cosmos")[1]


def test_names_stay_text_in_markdown(run):
    _, printed, _ = run([field("a"), field(AWKWARD)], "--markdown")
    tokens = MarkdownIt().parse(printed)
    inline = [child for token in tokens for child in token.children or ()]
    assert {child.type for child in inline} == {"text", "strong_open", "strong_close"}
    assert any(AWKWARD.replace("@", "@\u200b") in child.content for child in inline)
    [fence] = [token for token in tokens if token.type == "fence"]
    assert AWKWARD in fence.content


def test_the_marked_diagram_is_written(run, tmp_path):
    run([field("a"), field("b", "int")], "--diagram", tmp_path / "changes.svg")
    assert ">+ b<" in (tmp_path / "changes.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "problem"), [("x.gif", "must end in"), ("no/x.svg", "Cannot write")]
)
def test_a_bad_diagram_path_gets_one_message(run, tmp_path, name, problem):
    status, printed, error = run([field("a")], "--json", "--diagram", tmp_path / name)
    assert (status, printed) == (2, "")
    assert problem in error


def test_a_bad_file_is_named(tmp_path, capsys):
    (tmp_path / "old.json").write_text("{")
    assert main(["diff", str(tmp_path / "old.json"), str(tmp_path / "new.json")]) == 2
    assert "old.json" in capsys.readouterr().err
