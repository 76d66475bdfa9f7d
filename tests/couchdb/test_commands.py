"""The commands that move data, on a target that has a folder to move it to but no server."""

import json
import re

import pytest

from designer.advice import advise
from designer.cli import main
from designer.design.file import load_design, write_design
from designer.exports import Export
from tests.support import sketch
from tests.support.programs import free_port

DUMP = """
CREATE TABLE author (code varchar(9) PRIMARY KEY, _rank int);
CREATE TABLE book (id int PRIMARY KEY, author varchar(9) NOT NULL REFERENCES author, price numeric);
INSERT INTO author VALUES ('a/b', 1);
INSERT INTO book VALUES (7, 'a/b', 1.50);
"""


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "dump.sql").write_text(DUMP)
    assert main(["infer", "dump.sql", "--out", "design.json"]) == 0
    capsys.readouterr()
    return lambda *words: (main([*words, "--target", "couchdb"]), capsys.readouterr().err)


def test_what_is_loaded_into_a_folder_passes_the_validation(run, tmp_path, node):
    assert run("load", "design.json", "dump.sql", "--to", "out")[0] == 0
    texts = (path.read_text() for path in sorted((tmp_path / "out").glob("*.jsonl")))
    documents = [json.loads(line) for text in texts for line in text.splitlines()]
    assert (documents[0]["_id"], documents[0]["authorRank"]) == ("author:a~2Fb", 1)
    assert '"1.50"' in json.dumps(documents)
    export = Export(advise(load_design(tmp_path / "design.json"), "couchdb"), 0)
    with node.database(export) as database:
        database.store(documents)


@pytest.mark.parametrize(("more", "status"), [({}, 0), ({"_attachments": {"a.txt": {}}}, 1)])
def test_a_load_passes_over_a_revision_but_not_over_attachments(run, tmp_path, more, status):
    design = load_design(tmp_path / "design.json").replace(target="couchdb")
    (tmp_path / "design.json").write_text(write_design(design))
    run("load", "design.json", "dump.sql", "--to", "old")
    authors = next((tmp_path / "old").glob("author*.jsonl"))
    authors.write_text(json.dumps(json.loads(authors.read_text()) | {"_rev": "1-a"} | more))
    assert (
        run("load", "design.json", "old", "--stored-as", "design.json", "--to", "new")[0] == status
    )


@pytest.mark.parametrize(
    ("old", "new", "places"),
    [("mongodb", "couchdb", "OLD_URI NEW_DIR"), ("cosmos", "couchdb", "OLD_DIR NEW_DIR"),
     ("couchdb", "cosmos", "OLD_DIR NEW_URI")],
)  # fmt: skip
def test_a_refused_migration_names_only_what_a_load_can_reach(tmp_path, capsys, old, new, places):
    files = [tmp_path / f"{target}.json" for target in (old, new)]
    for file in files:
        file.write_text(write_design(sketch.design(["Post"], target=file.stem)))
    assert main(["diff", *map(str, files), "--migration", str(tmp_path / "scripts")]) == 2
    assert re.findall(r"\b(?:OLD|NEW)_\w+", capsys.readouterr().err) == places.split()


@pytest.mark.parametrize("words", ["load design.json dump.sql --to", "audit design.json --uri"])
def test_what_needs_a_server_is_refused(run, words):
    status, said = run(*words.split(), f"mongodb://127.0.0.1:{free_port()}/shop")
    assert status == 2
    assert "CouchDB" in said
