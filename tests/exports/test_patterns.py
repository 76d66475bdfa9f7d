import json
import re
import subprocess

import pytest
import regex
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from designer.exports.patterns import JAVASCRIPT, JSON_SCHEMA, PCRE, PYTHON, portable
from tests.support.programs import program

# A pattern, a text that it matches, and one that it does not.
CASES = [
    (r"^[A-Z]{3}-[0-9]{4}$", "ABC-1234", "ABC-1234\n"),
    (r"^caf\u00e9$", "café", "cafe"),
    (r"^[\u0400-\u04ff]+$", "да", "da"),
    (r"^\ud83d\ude00$", "😀", "x"),
    (r"^[^\u0000-\u001f]+$", "a b", "a\tb"),
    (r"(?i)\Aab[c-e]\Z", "aBD", "abf"),
    (r"^a(?i:b)c$", "aBc", "aBC"),
    (r"(?i)^[^a]$", "b", "A"),
    (r"^\p{Lu}\p{Ll}+$", "Émile", "émile"),
    (r"^[\p{L} '-]+$", "顧客 d'A-b", "a1"),
    (r"^\p{Han}$", "顧", "a"),
    (r"^[[:alpha:]_]+$", "a_Z", "a1"),
    (r"^(?P<x>a|b)(?P=x)1$", "aa1", "ab1"),
    (r"^(?<year>\d{4})$", "2024", "24"),
    (r"^a{,2}$", "aa", "aaa"),
    (r"^\_\@\-\/ {x}]$", "_@-/ {x}]", "_@"),
    (r"^[\w-.]+$", "a-b.c", "a,b"),
    (r"^[$^\]]\$$", "]$", "a$"),
    (r"(?s)^a.b$", "a\nb", "ab"),
    (r"(?m)^b$", "a\nb\nc", "ab"),
    (r"^(?>a+)b++(?#note)$", "aabb", "aa"),
]


@pytest.mark.parametrize("pattern", [r"^[a-z0-9_-]+$", r"^\+?\d{7,15}$", r"^(a|b)*?\.[^@\s]+"])
def test_an_ordinary_pattern_is_left_alone(pattern):
    assert portable(pattern, JSON_SCHEMA) == pattern


@pytest.mark.parametrize("pattern", [r"\((?R)?\)", r"(?x) a b", r"(?<=a+)b", r"a{70000}", r"\X"])
def test_what_an_engine_cannot_say_is_left_out(pattern):
    assert portable(pattern, PCRE) is None


def test_a_validators_pattern_comes_out_the_same_again():
    assert portable(portable("^a$", PCRE), PCRE) == portable("^a$", PCRE)


@pytest.mark.parametrize(("pattern", "right", "wrong"), CASES)
def test_python(pattern, right, wrong):
    assert re.search(portable(pattern, PYTHON), right)
    assert not re.search(portable(pattern, PYTHON), wrong)
    assert re.search(portable(pattern, JSON_SCHEMA), right)


@pytest.mark.parametrize("engine", [JAVASCRIPT, JSON_SCHEMA])
def test_javascript(engine):
    cases = [(portable(pattern, engine), *texts) for pattern, *texts in CASES]
    script = """console.log(JSON.stringify(JSON.parse(fs.readFileSync(0, "utf8")).map(
        ([source, ...texts]) => texts.map((text) => new RegExp(source, "u").test(text)))))"""
    printed = subprocess.check_output(
        [program("node"), "-e", script], input=json.dumps(cases).encode()
    )
    assert json.loads(printed) == [[True, False]] * len(CASES)


def test_mongodb(mongo_database):
    for number, (pattern, *texts) in enumerate(CASES):
        mongo_database.texts.insert_many({"case": number, "text": text} for text in texts)
        schema = {"properties": {"text": {"pattern": portable(pattern, PCRE)}}}
        found = mongo_database.texts.find({"case": number, "$jsonSchema": schema})
        assert [document["text"] for document in found] == texts[:1], pattern


PIECES = [*"abB-.^|()[]{}*+?,2", r"\d", r"\-", r"\u0061", "[^", "(?:", "(?i:", "{1,2}", r"\b"]


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES), max_size=7).map("".join), st.text("abAB-2]{,", max_size=4))
@pytest.mark.slow
def test_a_rewritten_pattern_matches_what_the_original_does(pattern, text):
    try:
        original = regex.compile(pattern)
    except (regex.error, ValueError):
        assume(False)
    rewritten = portable(pattern, PYTHON)
    # A possessive repeat becomes a plain one, which may match more.
    assume(rewritten is not None and not re.search(r"[*+?}]\+", pattern))
    assert bool(re.search(rewritten, text)) == bool(original.search(text))
