"""Calls the functions of queries.js in mongosh, and those of queries.ts in Node."""

import json
import subprocess

from bson import json_util
from bson.binary import UuidRepresentation

from designer.exports import Export
from designer.exports.literals import string
from designer.programs.javascript import camel_case
from designer.targets.mongodb.queries import module
from tests.queries.layouts import check_stored, wire_of
from tests.queries.mongodb import stored
from tests.queries.reference import Refused, mismatch
from tests.support.exports import write
from tests.support.programs import NODE_MODULES, node_package, program

CANONICAL = json_util.CANONICAL_JSON_OPTIONS.with_options(
    tz_aware=True, uuid_representation=UuidRepresentation.STANDARD
)
_IN_MONGOSH = """
function answer(operation, text, database = db) {
  let outcome;
  try {
    outcome = { value: operation(database, ...EJSON.parse(text, { relaxed: false })) ?? null };
  } catch (error) {
    outcome = { error: error.message };
  }
  print(EJSON.stringify(outcome, null, 0, { relaxed: false }));
}
"""
_IN_NODE = """
import { BSON, MongoClient } from "mongodb";
import * as queries from "./queries/queries.js";

const client = new MongoClient(process.argv[2], { monitorCommands: true });
const db = client.db(process.argv[3]);
const print = (value) => console.log(BSON.EJSON.stringify(value, { relaxed: false }));

// Values as an application has them from the driver: numbers, where those are exact.
const parse = (text) =>
  BSON.deserialize(BSON.serialize({ given: BSON.EJSON.parse(text, { relaxed: false }) })).given;

async function answer(operation, text, session) {
  const given = parse(text);
  try {
    print({ value: (await operation(db, ...given, session)) ?? null });
  } catch (error) {
    print({ error: error.message });
  }
}
"""
_STRICTEST = ("strict", "noUncheckedIndexedAccess", "noUnusedLocals", "verbatimModuleSyntax")


def given(arguments):
    return string(json_util.dumps(list(arguments), json_options=CANONICAL))


def _read(printed):
    return [json_util.loads(line, json_options=CANONICAL) for line in printed.strip().split("\n")]


class Mongosh:
    def __init__(self, mongosh, folder, advice):
        self.mongosh, self.folder = mongosh, folder
        (folder / "queries.js").write_text(module(advice.layout, "javascript"), encoding="utf-8")

    def call(self, name, arguments):
        return f"answer({camel_case(name)}, {given(arguments)});"

    def run(self, database, lines, **where):
        """What the lines print: for each call, {"value"} or {"error"}."""
        (self.folder / "calls.js").write_text(_IN_MONGOSH + "\n".join(lines), encoding="utf-8")
        scripts = (self.folder / "queries.js", self.folder / "calls.js")
        return _read(self.mongosh(database, *scripts, **where))


class Node:
    def __init__(self, uri, folder, advice):
        self.uri, self.folder = uri, folder
        compile_typescript(write(Export(advice), folder, "queries/queries.ts", "models/types.ts"))

    def call(self, name, arguments):
        return f"await answer(queries.{camel_case(name)}, {given(arguments)});"

    def run(self, database, lines, uri=None):
        script = self.folder / "calls.js"
        script.write_text("\n".join([_IN_NODE, *lines, "await client.close();"]), encoding="utf-8")
        return _read(node(script, uri or self.uri, database.name))


def node(*arguments):
    done = subprocess.run([program("node"), *arguments], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout[:5000] + done.stderr
    return done.stdout


def compile_typescript(folder):
    """Each .ts file in the folder passes tsc, which puts a .js file beside it."""
    node_package("mongodb")
    (folder / "node_modules").symlink_to(NODE_MODULES)
    (folder / "package.json").write_text('{"type": "module"}')
    options = {"module": "nodenext", "target": "es2022", "skipLibCheck": True}
    options |= dict.fromkeys(_STRICTEST, True)
    (folder / "tsconfig.json").write_text(json.dumps({"compilerOptions": options}))
    node(node_package("typescript") / "bin" / "tsc", "-p", folder)


def outcomes(runner, database, calls):
    """Of each (function's name, arguments). Any other line that is printed is a fault."""
    found = runner.run(database, [runner.call(*call) for call in calls])
    assert len(found) == len(calls), found
    return found


def play_in(runner, database, advice, script):
    layout, wire = advice.layout, wire_of(advice.layout)
    calls = [(call.signature.name, wire(call.arguments)) for call, _ in script.steps]
    found = outcomes(runner, database, calls)
    for call, (_, expected), outcome in zip(calls, script.steps, found, strict=True):
        if expected is Refused:
            assert "Cannot delete" in outcome["error"]
        else:
            assert "error" not in outcome, (call, outcome)
            assert mismatch(expected, outcome["value"], wire) is None, call
    check_stored(stored(database, layout), layout, script.end)
