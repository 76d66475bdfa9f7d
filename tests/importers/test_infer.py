import json
import subprocess
import sys

import jsonschema
import pytest

from designer.cli import main
from designer.design.file import load_design
from tests.support.programs import ROOT

TABLE = "create table größen (\n  id int primary key,\n  name text default 'café'\n);\n"
DOCUMENT = '{\n "größe": "café",\n "n": 1\n}\n'
SCHEMA = '{\n "type": "object",\n "properties": {"größe": {"const": "café"}}\n}\n'


@pytest.fixture(autouse=True)
def _in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("text", [TABLE, DOCUMENT, SCHEMA])
@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
def test_files_saved_on_windows(text, encoding, tmp_path):
    source = tmp_path / "things.txt"
    source.write_bytes(text.encode())
    assert main(["infer", "things.txt", "--out", "clean.json"]) == 0
    source.write_bytes(("\n" + text).replace("\n", "\r\n\r\n").encode(encoding))
    assert main(["infer", "things.txt", "--out", "windows.json"]) == 0
    assert (tmp_path / "windows.json").read_bytes() == (tmp_path / "clean.json").read_bytes()


def test_a_folder_is_read_in_numeric_order_and_reported_as_json(tmp_path, capsys):
    (tmp_path / "steps").mkdir()
    (tmp_path / "steps" / "V9.sql").write_text("create table a (x int, y int);")
    (tmp_path / "steps" / "V10.sql").write_text(
        "drop table a;\ncreate table a (z int references b);"
    )
    assert main(["infer", "steps", "--out", "a.json", "--json"]) == 0
    assert [field.name for field in load_design(tmp_path / "a.json").entities[0].fields] == ["z"]
    report = json.loads(capsys.readouterr().out)
    assert [note["line"] for note in report["notes"] if note["verdict"] == "skipped"] == [1, 2]


def test_nothing_that_exists_is_lost(tmp_path, capsys):
    (tmp_path / "a.sql").write_text(TABLE, encoding="utf-8")
    assert main(["infer", "a.sql", "--out", "a.sql"]) == 2
    assert (tmp_path / "a.sql").read_text(encoding="utf-8") == TABLE
    mine = {"format": 1, "name": "Mine", "entities": [{"name": "Note", "id": "n1"}]}
    (tmp_path / "d.json").write_text(json.dumps(mine))
    assert main(["infer", "a.sql", "--out", "d.json"]) == 2
    assert "--add" in capsys.readouterr().err
    assert main(["infer", "a.sql", "--out", "d.json", "--add"]) == 0
    assert [entity.name for entity in load_design(tmp_path / "d.json").entities] == [
        "Note",
        "Größen",
    ]
    assert json.loads((tmp_path / "d.json.bak").read_text()) == mine


def test_a_missing_file(capsys):
    assert main(["infer", "absent.sql", "--out", "d.json"]) == 2
    assert capsys.readouterr().err.startswith("Cannot read absent.sql")


def test_progress_on_long_input(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("designer.commands.sources._LONG_INPUT_BYTES", 1000)
    (tmp_path / "a.json").write_text('{"a": 1}\n' * 60_000)
    assert main(["infer", "a.json", "--out", "d.json"]) == 0
    assert capsys.readouterr().err.splitlines()[-1] == "Read 100%"


def test_standard_input_without_loading_django_or_the_driver(tmp_path):
    command = [
        sys.executable,
        "-X",
        "importtime",
        ROOT / "manage.py",
        "infer",
        "-",
        "--out",
        "d.json",
    ]
    done = subprocess.run(command, input=TABLE.encode(), capture_output=True, check=True)
    assert len(load_design(tmp_path / "d.json").entities) == 1
    assert not any(name in done.stderr for name in (b"django", b"pymongo", b"sqlglot"))


@pytest.mark.parametrize("flags", [[], ["--no-enums"], ["--verbose"], ["--json"], ["--enums"]])
def test_values_of_documents_appear_only_when_asked_for(flags, tmp_path, capsys):
    visits = [{"type": "biopsy", "site": 1}, {"type": "checkup"}] * 20
    documents = [one | {"finding": ["asthma", "gout"][n % 3 % 2]} for n, one in enumerate(visits)]
    (tmp_path / "visits.json").write_text(json.dumps(documents))
    assert main(["infer", "visits.json", "--out", "d.json", *flags]) == 0
    for text in (capsys.readouterr().out, (tmp_path / "d.json").read_text()):
        assert "finding" in text
        assert ["biopsy" in text, "asthma" in text] == [flags == ["--enums"]] * 2


@pytest.mark.parametrize(
    ("documents", "extra"),
    [
        (
            [
                {"n": 2.5, "d": {"$numberDecimal": "NaN"}},
                {"n": {"$numberDouble": "NaN"}},
                {"n": {"$numberDouble": "-Infinity"}},
            ],
            {},
        ),
        ([{"id": "a", "n": 1700000000001, "ticks": [2**60]}], {"_etag": '"1"', "_ts": 1}),
    ],
    ids=["MongoDB", "Cosmos DB"],
)
def test_the_exported_schema_accepts_the_imported_numbers(documents, extra, tmp_path):
    documents = [(extra or {"_id": n}) | one for n, one in enumerate(documents)]
    (tmp_path / "things.json").write_text(json.dumps(documents))
    assert main(["infer", "things.json", "--out", "d.json"]) == 0
    assert main(["export", "d.json", "--as-stored", "--out", "out", "--samples", "0"]) == 0
    schema = json.loads((tmp_path / "out" / "schemas" / "things.schema.json").read_text())
    for document in documents:
        jsonschema.validate(document, schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(documents[0] | {"n": "1"}, schema)
