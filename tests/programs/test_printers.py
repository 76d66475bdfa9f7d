"""A printed program means what its tree says, or is refused."""

import ast
import json
import subprocess
from random import Random

import pytest

from designer.programs.building import Body, Function
from designer.programs.javascript import MongoshPrinter
from designer.programs.library import python_imports, python_library, script_library
from designer.programs.printing import Heading
from designer.programs.python import PythonPrinter
from designer.programs.tree import AssignLines, Unprintable
from tests.support.programs import program


def in_python(body):
    heading = Heading("f", {"db": "object", "rows": "list"}, "Any")
    return PythonPrinter().define(heading, "", body.statements)


def printed(printer, *lines):
    body = Body(["rows"])
    for line in lines:
        body.add(line)
    if printer is PythonPrinter:
        return in_python(body)
    return printer().function(Function("f", ("rows",), "", body))


def number(random, depth):
    if depth == 0:
        return random.choice(["len(rows)", "total", "2", "-3", "len(rows[1:])"])
    left, right = number(random, depth - 1), number(random, random.randrange(depth))
    return random.choice(
        [
            f"({left}) {random.choice('+-')} ({right}) * 2",
            f"1 - ({left} - 1)" if " if " not in left else left,
            f"0 + (({left}) if {condition(random, depth - 1)} else ({right}))",
            f"len([row for row in rows if row > {random.randrange(5)}] + rows)",
        ]
    )


def condition(random, depth):
    if depth == 0:
        return f"len(rows) {random.choice(['==', '!=', '<', '>', '>='])} {random.randrange(3)}"
    left, right = condition(random, depth - 1), condition(random, random.randrange(depth))
    return random.choice([f"not ({left})", f"({left}) and ({right})", f"({left}) or ({right})"])


def fill(body, random, depth):
    for _ in range(random.randrange(3)):
        kind = random.choice(["add", "if", "for", "both"][: 4 if depth else 1])
        if kind == "add":
            body.add(f"total += 1 + ({number(random, 2)})")
        elif kind == "for":
            with body.block(f"for {body.name('each')} in rows[:2]"):
                fill(body, random, depth - 1)
        else:
            name = body.name("chosen")
            for value, header in enumerate([f"if {condition(random, 2)}", "else"]):
                with body.block(header):
                    fill(body, random, depth - 1)
                    if kind == "both":
                        body.let(name, str(value))
            if kind == "both":
                body.add(f"total += 2 * {name}")


def test_random_programs_give_the_same_in_python_and_javascript():
    inputs, expected, script = [[], [4], [1, 3, 0]], [], []
    for seed in range(60):
        body = Body(["rows"])
        body.let("total", "0")
        fill(body, Random(seed), 2)
        body.add("return total")
        function, namespace = Function(f"f{seed}", ("rows",), "", body), {"Any": object}
        exec(in_python(body), namespace)
        expected.append([namespace["f"](None, rows) for rows in inputs])
        script.append(MongoshPrinter().function(function))
        script.append(f"console.log(JSON.stringify({inputs}.map((rows) => f{seed}(null, rows))));")
    source = "\n".join(['"use strict";', *script])
    done = subprocess.run([program("node")], input=source, capture_output=True, text=True)
    assert list(map(json.loads, done.stdout.splitlines())) == expected, done.stderr
    assert "} else {" in source
    assert len({tuple(answers) for answers in expected}) > 20


def test_python_keeps_each_expression_however_it_is_broken():
    for seed in range(200):
        expression = number(Random(seed), 4)
        [returned] = ast.parse(printed(PythonPrinter, f"return {expression}")).body[0].body
        assert ast.dump(returned.value) == ast.dump(ast.parse(expression, mode="eval").body)


def test_an_else_after_an_empty_if_runs_when_the_test_fails():
    body, namespace = Body(), {"Any": object}
    with body.block("if len(rows) > 0"):
        body.note("Nothing comes of this.")
    with body.block("else"):
        body.add("return 1")
    exec(in_python(body), namespace)
    assert [namespace["f"](None, rows) for rows in ([], [0])] == [1, None]


def test_an_else_needs_its_if():
    body = Body()
    body.leave_if("rows is None", "return")
    body.add("total = 0")
    with pytest.raises(Unprintable), body.block("else"):
        pass


@pytest.mark.parametrize("printer", [PythonPrinter, MongoshPrinter])
@pytest.mark.parametrize(
    "line",
    ["del rows", "total -= 1", "while rows:", "a = 1; b = 2", "if rows: return", "return a @ b"],
)
def test_what_is_unknown_raises(printer, line):
    with pytest.raises(Unprintable):
        printed(printer, line)


@pytest.mark.parametrize(
    "lines",
    [
        ["return 1 in rows"],
        ["return rows + rows"],
        ["return rows[-1]"],
        ["return sorted(rows)"],
        ["rows.append(1)"],
        ["found = []", "return not found"],
        [AssignLines("sql", "SELECT 1")],
    ],
)
def test_what_would_mean_something_else_in_javascript_raises(lines):
    printed(PythonPrinter, *lines)
    with pytest.raises(Unprintable):
        printed(MongoshPrinter, *lines)


def test_helpers_are_picked_by_code_and_not_by_prose():
    python = python_library(
        "import re\nfrom bson import Int64, Regex\n\n"
        'def _a():\n    """Not _c."""\n    return _b("_c")\n\n'
        "# Not Int64.\ndef _b(text):\n    return re, Regex\n\n"
        "def _c():\n    return Int64\n"
    )
    script = script_library(
        '/** Not _c. */\nfunction _a() {\n  return `${_b("_c")}`;\n}\n\n'
        "function _b() {}\n\nfunction _c() {}"
    )
    for library in (python, script):
        assert [one.name for one in library.pick(["_a"])] == ["_a", "_b"]
    assert python_imports(python, ["_a"]) == "import re\n\nfrom bson import Regex"
