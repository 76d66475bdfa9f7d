"""The helpers of queries.py, queries.js and queries.ts must agree."""

import inspect
import re
from datetime import UTC, datetime
from random import Random
from uuid import UUID

import pytest
from bson import Decimal128, Int64, ObjectId, json_util

from designer.design.file import design_from_data
from designer.design.graph import Graph
from designer.programs.javascript import camel_case
from designer.queries.signatures import signatures
from designer.targets.mongodb.queries import helpers
from designer.targets.mongodb.queries.languages import library
from tests.queries.javascript import CANONICAL, compile_typescript, given, node

# What Python has built in.
ONLY_IN_JAVASCRIPT = {"_get", "_isObject", "_isNumber", "_exact", "_compare", "_withLongs"}
ONLY_IN_JAVASCRIPT |= {"_scaled", "_quotient"}
VALUES = [
    None, -1.5, Decimal128("-1.205"), Decimal128("-1.2"), 0, Decimal128("1.00"), 1, 7, 1e21,
    Decimal128("7.00000000000000000000001"), Int64(2**62), Int64(2**62 + 1), float("-inf"), "",
    "a", "b", "\uffff", "\U0001f600", {"a": 1}, {"a": "x"}, b"\xff", b"\x00\x00", UUID(int=5),
    ObjectId("0" * 24), ObjectId("f" * 24), datetime(1969, 1, 1, tzinfo=UTC),
    datetime(2030, 1, 1, tzinfo=UTC),
]  # fmt: skip


def parameters(language):
    """How many each helper takes, besides a session."""
    found = {}
    for name, definition in library(language).definitions.items():
        if heading := re.search(
            rf"function {name}(?:<\w+>)?\((.*?)\)(?::[^\n]*)? {{\n", definition.source, re.S
        ):
            listed = re.sub(r"\([^()]*\)|<[^<>]*>", "", heading[1].replace("=>", "")).split(",")
            found[name] = sum(bool(one.strip()) and "session:" not in one for one in listed)
    return found


def test_each_language_has_every_helper_with_as_many_parameters():
    in_python = {
        camel_case(name): len(inspect.signature(function).parameters.keys() - {"session"})
        for name, function in inspect.getmembers(helpers, inspect.isfunction)
        if name.startswith("_")
    }
    # Sessions are handed over in each language's own way.
    own = {"_inTransaction", "_transact", *ONLY_IN_JAVASCRIPT}
    for language in ("javascript", "typescript"):
        found = parameters(language)
        assert found.keys() - own == in_python.keys() - own
        assert {name for name in found.keys() - own if found[name] != in_python[name]} == set()


def test_no_helper_for_mongosh_is_left_as_the_driver_needs_it():
    known = library("javascript")
    functions = [name for name in known.definitions if name.startswith("_")]
    assert known.reached(functions).isdisjoint({"async", "await", "BSON", "SETTINGS"})


def test_no_operation_takes_a_name_that_the_helpers_need():
    names = sorted(name for name in library("python").names if name.islower() and name[0] != "_")
    operations = [{"name": name, "kind": "read", "entity": "A"} for name in names]
    data = {"format": 1, "name": "D", "entities": [{"name": "A"}], "operations": operations}
    taken = {one.name for one in signatures(Graph(design_from_data(data))).values()}
    assert taken & set(names) == set()


def cases(random):
    def some(most=6):
        return random.choices(VALUES, k=random.randint(0, most))

    for _ in range(40):
        record = dict(zip(random.sample(["a", "b", "constructor"], 3), some(3), strict=False))
        nested = [{"a": [{"b": some(2)}, {"b": value}, {}]} for value in some()]
        rows = [[number, some(2), random.choice(VALUES)] for number in range(8)]
        yield "_ordered", [rows, random.choices([1, -1], k=2), 5]
        yield "_values", [nested, "a", "b"]
        yield "_ids", [nested, "a", "b"]
        yield "_distinct", [some(), "a"]
        yield "_includes", [some(12), random.choice(VALUES)]
        yield "_in_order", [[record, {"a": [record]}], random.choice([[], ["a"]]), ["b", "a"]]
        yield "_with_defaults", [record, [[["a"], 1], [["b", "c"], 2], [["c"], 3, "b", "a"]]]
        yield "_between", random.choices([None, 0, "a"], k=2)
        yield "_among", [some(3)]
        yield "_unequal", [random.choice(VALUES[:3])]
        yield "_starting", ["".join(random.choices("a.\ud7ff\uffff\U0010ffff", k=len(some(3))))]
        yield "_equal", [random.choice(VALUES[:3])]
        yield "_assign", [record, ["a"]]
        yield "_assign_by_name", [record, ["b"]]
        yield "_passes", ["a.b", {"$eq": random.choice(VALUES)}]
        yield "_only", [record, ["a", "constructor"]]
        yield "_renamed", [record, {"b": "x.b", "constructor": "c"}]
        yield "_has_any", [record, ["constructor"]]
        yield "_new", [record, ["a", "b"]]
        amounts = [f"{random.randint(-(10**20), 10**20)}e-{random.randint(0, 9)}" for _ in some()]
        yield random.choice(["_sum", "_avg"]), [list(map(Decimal128, amounts)), "decimal"]
        yield "_sum", [[Int64(random.randint(-(2**62), 2**63 - 1)) for _ in some(3)], "long"]
        yield "_difference", [*random.choices([None, *map(Decimal128, amounts)], k=2), "decimal"]
        yield "_extreme", [random.sample(VALUES[7:], 3), random.choice([1, -1])]


def outcome(name, arguments):
    try:
        return {"value": getattr(helpers, name)(*arguments)}
    except (ValueError, TypeError, OverflowError):
        return {"error": True}


@pytest.mark.parametrize("language", ["javascript", "typescript"])
def test_they_give_the_same_for_the_same_arguments(language, tmp_path):
    """mongosh's EJSON is the driver's, so Node can run these of its helpers too."""
    tried = list(cases(Random(0)))
    names = sorted({camel_case(name) for name, _ in tried})
    head = 'import { BSON, Decimal128, Long, ObjectId } from "mongodb";\nconst { EJSON } = BSON;\n'
    picked = "\n".join(one.source for one in library(language).pick(names))
    (tmp_path / "helpers.ts").write_text(
        f"// @ts-nocheck\n{head}{picked}\nexport const helpers = {{ {', '.join(names)} }};"
    )
    compile_typescript(tmp_path)
    calls = ",\n".join(f'["{camel_case(name)}", {given(arguments)}]' for name, arguments in tried)
    (tmp_path / "calls.js").write_text(
        f"""{head}import {{ helpers }} from "./helpers.js";
        for (const [name, text] of [{calls}]) {{
          const exact = {{ given: EJSON.parse(text, {{ relaxed: false }}) }};
          const {{ given }} = BSON.deserialize(BSON.serialize(exact));
          let outcome = {{ error: true }};
          try {{ outcome = {{ value: helpers[name](...given) ?? null }}; }} catch {{}}
          console.log(EJSON.stringify(outcome, {{ relaxed: false }}));
        }}""",
        encoding="utf-8",
    )
    lines = node(tmp_path / "calls.js").splitlines()
    for case, line in zip(tried, lines, strict=True):
        assert json_util.loads(line, json_options=CANONICAL) == outcome(*case), case
