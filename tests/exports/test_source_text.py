"""Whatever users type stays text in generated code."""

import ast
import json
import subprocess

from hypothesis import given, settings
from hypothesis import strategies as st

from designer.exports import javascript, python
from designer.exports.identifiers import Scope, identifier
from designer.exports.literals import json_file
from tests.support.every_type import NASTY
from tests.support.programs import program

texts = st.text('"\\\n\r\u2028*/# a\0') | st.text()
values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | texts,
    lambda inner: st.lists(inner) | st.dictionaries(texts, inner),
)


@given(values)
def test_literals_read_back(value):
    assert json.loads(json_file(value)) == value
    assert ast.literal_eval(python.literal(value)) == value


@settings(max_examples=300)
@given(texts)
def test_python_comments_and_docstrings_hold_no_code(text):
    assert ast.parse("\n".join(python.comment(text))).body == []
    statements = ast.parse("\n".join(python.docstring(text))).body
    assert [type(statement.value) for statement in statements] in ([], [ast.Constant])


@given(st.lists(texts | st.sampled_from(["class", "None", "ﬁ", "fi", "2", "①"])))
def test_a_scope_gives_distinct_identifiers(names):
    scope = Scope("snake_case", ["item"])
    given = [scope.new(name) for name in names]
    parsed = [ast.parse(f"{name} = 1").body[0].targets[0].id for name in given]
    assert len({"item", *parsed}) == len(names) + 1


def test_identifiers_keep_the_users_words():
    assert identifier("Show a post", "camelCase") == "showAPost"
    assert identifier("größe", "PascalCase") == "Größe"
    assert identifier("delete", "snake_case") == "delete_"


def test_javascript_holds_text_as_text():
    value = {"__proto__": {NASTY: [NASTY]}, "a b": 1.5}
    lines = [*javascript.comment(NASTY), *javascript.doc_comment(NASTY)]
    lines.append(f"console.log(JSON.stringify({javascript.literal(value)}));")
    printed = subprocess.check_output([program("node")], input="\n".join(lines).encode())
    assert json.loads(printed) == value
