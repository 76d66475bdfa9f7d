"""One Node process with PouchDB, and databases in it that hold an export's design documents."""

import json
import subprocess
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4

from tests.support.programs import node_package


class Node:
    def __init__(self, process):
        self._process = process

    def __call__(self, command, *given):
        print(json.dumps([command, *given]), file=self._process.stdin, flush=True)
        answer = json.loads(self._process.stdout.readline())
        assert "error" not in answer, (answer["error"], given)
        return answer["result"]

    @contextmanager
    def database(self, export=None):
        """With the export's design documents and no others."""
        database = Database(self, f"nestwise-test-{uuid4().hex}")
        database.send("PUT", "")
        try:
            if export is not None:
                self("useHelpers", export.files["keys.mjs"].text())
                database.store(design_documents(export))
            yield database
        finally:
            database.send("DELETE", "")


class Database:
    def __init__(self, node, name):
        self.node, self.name = node, name

    def send(self, method, path, body=None):
        answer = self.node("send", method, f"/{self.name}{path}", body)
        assert answer["status"] < 300, answer
        return answer["body"]

    def get(self, key, query=""):
        return self.send("GET", f"/{quote(key, safe='')}{query}")

    def try_to_store(self, documents):
        """For each, why it was refused, or None."""
        results = self.send("POST", "/_bulk_docs", {"docs": documents})
        return [one.get("reason", one["error"]) if "error" in one else None for one in results]

    def store(self, documents):
        refusals = zip(self.try_to_store(documents), documents, strict=True)
        assert [pair for pair in refusals if pair[0]] == []

    def documents(self):
        rows = self.send("POST", "/_all_docs", {"include_docs": True})["rows"]
        return {row["id"]: row["doc"] for row in rows}


def design_documents(export):
    return [json.loads(f.text()) for path, f in export.files.items() if path.startswith("views/")]


def samples(export):
    files = (file for path, file in export.files.items() if path.startswith("samples/"))
    return [json.loads(line) for file in files for line in file.text().split("\n") if line]


@contextmanager
def running():
    node_package("pouchdb-core")
    command = ["node", Path(__file__).with_suffix(".mjs")]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "encoding": "utf-8"}
    with subprocess.Popen(command, **pipes) as process:
        yield Node(process)
