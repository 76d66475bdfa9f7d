"""The commands that move data, on a target that has a folder to move it to but no server."""

import json

import pytest

from designer.advice import advise
from designer.cli import main
from designer.design.file import load_design
from designer.exports import Export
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


@pytest.mark.parametrize("words", ["load design.json dump.sql --to", "audit design.json --uri"])
def test_what_needs_a_server_is_refused(run, words):
    status, said = run(*words.split(), f"mongodb://127.0.0.1:{free_port()}/shop")
    assert status == 2
    assert "CouchDB" in said
