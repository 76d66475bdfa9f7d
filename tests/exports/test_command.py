import io
import json
from zipfile import ZipFile

import pytest
from markdown_it import MarkdownIt

from designer.cli import main
from designer.design.file import write_design
from designer.diagram import DiagramError
from designer.exports.archive import write_zip
from designer.exports.folder import RECORD
from tests.support.exports import exported
from tests.support.sketch import design, entity, field, link

SHOP = design(["Customer", "Sales order"], [link("Customer", "Sales order")])


@pytest.fixture
def out(tmp_path):
    return tmp_path / "deep" / "out"


@pytest.fixture
def export(tmp_path, out):
    def run(design=SHOP, *flags):
        (tmp_path / "a.design.json").write_text(write_design(design), encoding="utf-8")
        return main(["export", str(tmp_path / "a.design.json"), "--out", str(out), *flags])

    return run


def contents(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def test_the_folder_and_the_zip_hold_the_same_files(export, out):
    assert export(SHOP, "--samples", "5") == 0
    written = contents(out)
    contract = [
        "schemas/customers.schema.json",
        "validators/customers.json",
        "setup.js",
        "diagram.svg",
    ]
    assert written.keys() >= set(contract)
    assert written["samples/customers.jsonl"].count(b"\n") == 5
    write_zip(exported(SHOP), archive := io.BytesIO())
    with ZipFile(archive) as zipped:
        assert {name: zipped.read(name) for name in zipped.namelist()} | {
            RECORD: written[RECORD]
        } == written


def test_the_seed_decides_the_samples(export, out):
    results = [export(SHOP, "--seed", seed) or contents(out) for seed in ("7", "8", "7")]
    assert results[0] == results[2]
    assert results[0]["samples/customers.jsonl"] != results[1]["samples/customers.jsonl"]


def test_options_override_the_design(export, out):
    today = design(
        ["Cart", "Cart line"], [link("Cart", "Cart line", most=5, stored_as="parent_ref")]
    )
    export(today, "--as-stored", "--naming", "snake_case", "--allow-unknown-fields")
    schema = json.loads((out / "schemas/cart_lines.schema.json").read_text())
    assert "cart_id" in schema["properties"]
    assert "additionalProperties" not in schema


def test_stale_files_go_and_other_files_stay(export, out):
    (out / "samples").mkdir(parents=True)
    mine = {"README.md": b"Mine", "samples/mine.jsonl": b"{}", "notes.txt": b"Hello"}
    for path, content in mine.items():
        (out / path).write_bytes(content)
    export(SHOP)
    export(design(["Client"]), "--target", "cosmos")
    written = contents(out)
    assert written.items() >= mine.items()
    assert "README.nestwise.md" in written
    assert not [path for path in written if "customers" in path or path == "setup.js"]
    assert not (out / "validators").exists()


def test_an_edited_file_is_set_aside(export, out, capsys):
    export(SHOP)
    for path in ("setup.js", "samples/customers.jsonl"):
        (out / path).write_text("edited")
    export(design(["Client"]))
    kept = [path for path, content in contents(out).items() if content == b"edited"]
    assert sorted(kept) == ["samples/customers.jsonl.bak", "setup.js.bak"]
    assert "setup.js.bak" in capsys.readouterr().err


def test_links_and_a_doctored_record_do_not_lead_outside(export, out, tmp_path):
    export(SHOP)
    record = json.loads((out / RECORD).read_text())
    (outside := tmp_path / "outside").mkdir()
    (out / "setup.js").rename(outside / "setup.js")
    (out / "setup.js").symlink_to(outside / "setup.js")
    before = contents(outside)
    escapes = ["../../outside/setup.js", str(outside / "setup.js")]
    (out / RECORD).write_text(json.dumps(record | dict.fromkeys(escapes, record["setup.js"])))
    assert export(design(["Client"])) == 0
    (out / "containers").symlink_to(outside)
    assert export(SHOP, "--target", "cosmos") == 2
    assert contents(outside) == before


@pytest.mark.parametrize(
    ("bad", "flags", "message"),
    [
        (SHOP, ["--samples", "-1"], "number of samples"),
        (
            design([entity("Box", fields=[field("code", pattern="^a{5}$", max_length=2)])]),
            [],
            "code",
        ),
    ],
)
def test_bad_input_writes_nothing(bad, flags, message, export, out, capsys):
    assert export(bad, *flags) == 2
    assert message in capsys.readouterr().err
    assert not out.parent.exists()
    export(SHOP)
    before = contents(out)
    assert export(bad, *flags) == 2
    assert contents(out) == before


def test_error_findings_go_to_standard_error(export, capsys):
    assert export(design(["Log"], overrides={"mongodb": {"Log": {"ttl": {"seconds": 9}}}})) == 0
    assert "error: entity “Log”: The time to live" in capsys.readouterr().err


def test_a_diagram_that_takes_too_long_does_not_stop_the_export(export, out, capsys, monkeypatch):
    def give_up(*_):
        raise DiagramError("It took too long.")

    monkeypatch.setattr("designer.exports.diagram.render", give_up)
    assert export() == 0
    assert "diagram.svg holds no diagram" in capsys.readouterr().err
    assert "It took too long." in (out / "diagram.svg").read_text()


def test_no_samples(export, out):
    assert export(SHOP, "--samples", "0") == 0
    assert (out / "samples/customers.jsonl").read_text() == ""


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_a_design_with_nothing_in_it(target, export):
    for entities in ([], [{"name": "Empty"}]):
        assert export(design(entities), "--target", target, "--samples", "1") == 0


def test_the_readme_keeps_names_as_text_and_says_what_is_left_out():
    name = "<b>[a](b)</b> *c*"
    box = entity("Box", fields=[field("code", pattern="(?x) a b")])
    readme = exported(design([box, "Item"], [link("Box", "Item", 5000)], name=name)).files[
        "README.md"
    ]
    page = MarkdownIt().render(readme.text())
    assert "<h1>&lt;b&gt;[a](b)&lt;/b&gt; *c*</h1>" in page
    assert "scaled down" in page
    assert "pattern of “Box.code”" in page
