import json

import pytest
from bson import json_util

from designer.cli import main
from designer.design.file import design_from_data, load_design, save_design, to_data
from tests.support.cosmos import COSMOS_KEY
from tests.support.exports import EXTENDED_JSON


class Bench:
    """A folder in which the commands are run as a user would run them."""

    def __init__(self, folder, capsys):
        self.folder, self._capsys = folder, capsys
        self.design, self.out = folder / "it.design.json", folder / "out"

    def run(self, *words):
        status = main(list(map(str, words)))
        return status, *self._capsys.readouterr()

    def write(self, content, name="dump.sql"):
        path = self.folder / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def infer(self, source, *options):
        source = self.write(source) if isinstance(source, str | bytes) else source
        status, _, problem = self.run("infer", source, "--out", self.design, "--force", *options)
        assert status == 0, problem
        return source

    def edit(self, **changes):
        """Sets keys of the entities and relationships that are named."""
        data = to_data(load_design(self.design))
        for element in (*data["entities"], *data.get("relationships", ())):
            element |= changes.pop(element["name"], {})
        save_design(design_from_data(data | changes), self.design)

    def load(self, *words, to=None, status=0):
        """The report."""
        ended, printed, problem = self.run(
            "load", self.design, *words, "--to", to or self.out, "--json"
        )
        assert ended == status, printed + problem
        return json.loads(printed)

    def refusal(self, *words, to=None):
        status, _, problem = self.run("load", self.design, *words, "--to", to or self.out)
        assert status == 2, problem
        return problem

    def documents(self, name, folder=None):
        text = ((folder or self.out) / f"{name}.jsonl").read_text(encoding="utf-8")
        return [json_util.loads(one, json_options=EXTENDED_JSON) for one in text.split("\n")[:-1]]

    def files(self, folder=None):
        return {path.name: path.read_bytes() for path in (folder or self.out).iterdir()}


@pytest.fixture
def bench(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("COSMOS_KEY", COSMOS_KEY)
    return Bench(tmp_path, capsys)


@pytest.fixture
def shop(bench):
    """The dump of a small shop, whose design is on the bench."""
    return bench.infer(
        """
        CREATE TABLE customers (id int PRIMARY KEY, email varchar(20) NOT NULL UNIQUE);
        CREATE TABLE orders (id int PRIMARY KEY, customer_id int NOT NULL REFERENCES customers,
          placed timestamptz NOT NULL);
        CREATE TABLE lines (order_id int REFERENCES orders, n int, price numeric(8,2) NOT NULL
          CHECK (price >= 0), note text, PRIMARY KEY (order_id, n));
        CREATE TABLE tags (name text PRIMARY KEY);
        CREATE TABLE order_tags (order_id int REFERENCES orders, tag text REFERENCES tags,
          PRIMARY KEY (order_id, tag));
        CREATE TABLE visits (customer_id int NOT NULL REFERENCES customers,
          at timestamptz NOT NULL);
INSERT INTO customers VALUES (1, 'ann@example.org');
INSERT INTO customers VALUES (2, 'bo@example.org');
INSERT INTO orders VALUES (10, 1, '2024-01-01 10:00:00+00');
INSERT INTO orders VALUES (11, 1, '2024-01-02 10:00:00+00');
INSERT INTO orders VALUES (12, 2, '2024-01-03 10:00:00+00');
INSERT INTO lines VALUES (10, 1, 1.50, NULL);
INSERT INTO lines VALUES (10, 2, 2.25, 'gift');
INSERT INTO lines VALUES (10, 10, 3.00, NULL);
INSERT INTO lines VALUES (12, 1, 9.99, NULL);
INSERT INTO tags VALUES ('new');
INSERT INTO tags VALUES ('rush');
INSERT INTO order_tags VALUES (10, 'rush');
INSERT INTO order_tags VALUES (10, 'new');
INSERT INTO order_tags VALUES (12, 'new');
INSERT INTO visits VALUES (1, '2024-01-01 09:00:00+00');
INSERT INTO visits VALUES (1, '2024-01-01 09:00:00+00');
INSERT INTO visits VALUES (1, '2024-01-05 09:00:00+00');
INSERT INTO visits VALUES (2, '2024-01-03 09:00:00+00');
"""
    )
