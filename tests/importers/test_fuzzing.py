"""Whatever the input, the result is a design that opens or one message: never a traceback."""
# ruff: noqa: E501

import json
import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.design.file import read_design, write_design
from designer.errors import DesignError, InputError
from designer.importers.recognising import KINDS
from designer.importers.sql.dialects import DIALECTS
from tests.importers.support import imported
from tests.importers.test_sql import POSTGRESQL_SHOP

many = settings(max_examples=300)
DUMPS = [path.read_text() for path in sorted((Path(__file__).parent / "dumps").iterdir())]


def survives(files, **options):
    try:
        design = imported(files, **options).design
    except DesignError as error:
        pytest.fail(f"The importer built a faulty design: {error}")
    except InputError as error:
        assert "\n" not in str(error)  # noqa: PT017
    else:
        assert write_design(read_design(write_design(design).encode())) == write_design(design)


@many
@given(
    st.binary(max_size=60) | st.text(max_size=60).map(str.encode), st.sampled_from([None, *KINDS])
)
def test_any_bytes(data, kind):
    survives(data, kind=kind)


@st.composite
def damaged(draw, texts):
    words = re.findall(r"\w+\s*|\W", draw(st.sampled_from(texts)))
    places = st.integers(0, len(words) - 1)
    for _ in range(draw(st.integers(1, 12))):
        words[draw(places)] = draw(st.just("") | places.map(words.__getitem__))
    return "".join(words)


@many
@given(damaged([*DUMPS, POSTGRESQL_SHOP]), st.sampled_from([None, None, None, *DIALECTS]))
def test_damaged_dumps(text, dialect):
    survives(text, dialect=dialect)


SQL_NAMES = st.sampled_from(["a", "b", "id", "_id", "a_id", "b_id", "A", "aB", '" "'])
SQL_TYPES = st.sampled_from(
    ["int", "text", "json", "int[]", "date", "enum('a')", "enum()", "point", ""]
)
SQL_RULES = st.sampled_from([
    "", "primary key", "unique", "not null", "references a", "references b (id)", "default 'a'",
    "default 1e999", "check (a > 5)", "check (a < 1)", "check (a in (1, 'x'))",
])  # fmt: skip
SQL_ELEMENTS = st.builds(
    "{} {} {} {}".format, SQL_NAMES, SQL_TYPES, SQL_RULES, SQL_RULES
) | st.builds(
    str.format,
    st.sampled_from(
        ["primary key ({}, {})", "unique ({}, {})", "foreign key ({}, {}) references a"]
    ),
    SQL_NAMES,
    SQL_NAMES,
)
SQL_STATEMENTS = st.one_of(
    st.builds("create table {} ({});".format, SQL_NAMES, st.lists(SQL_ELEMENTS, max_size=5).map(",".join)),
    st.builds("alter table {} add {};".format, SQL_NAMES, SQL_ELEMENTS),
    st.builds(
        str.format,
        st.sampled_from([
            "alter table {} drop {};", "alter table {} rename to {};", "drop table {};",
            "alter table a rename {} to {};", "alter table {} attach partition {};",
            "create table {} () inherits ({});", "insert into {} values (1, null), ('x', 2, 3);",
            "alter table {} alter {} type text;",
        ]),
        SQL_NAMES,
        SQL_NAMES,
    ),
)  # fmt: skip


@many
@given(st.lists(SQL_STATEMENTS, min_size=2, max_size=8).map("\n".join))
def test_odd_but_well_formed_sql(text):
    survives(text, kind="sql")


KEYS = st.sampled_from([
    "a", "id", "_id", "type", "thing_id", "things", "", "12", "$oid", "$date", "$numberLong",
    "$binary", "$ref", "$id", "a.b", "\n", "coordinates",
])  # fmt: skip
SCALARS = st.sampled_from(
    [None, True, 0, 1, 2**70, -1.5, float("inf"), "", "Point", "a1" * 12, "\ud800"]
)
VALUES = st.recursive(
    SCALARS, lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3)
)
DOCUMENTS = st.lists(st.dictionaries(KEYS, VALUES, max_size=4), min_size=1, max_size=4)


@many
@given(DOCUMENTS, DOCUMENTS)
def test_any_documents(first, second):
    survives(
        {"things.json": json.dumps(first), "others.json": json.dumps(second)}, kind="documents"
    )


@many
@given(
    damaged(
        [
            "a> db.x.find()\n[{_id: ObjectId('a1'), n: Long(1), r: /a/i, s: 'x' + `y`}, {b: [{c: 1}]}]"
        ]
    )
)
def test_damaged_shell_output(text):
    survives(text)


KEYWORDS = st.sampled_from([
    "type", "bsonType", "enum", "const", "required", "minimum", "maximum", "exclusiveMinimum",
    "minLength", "maxItems", "pattern", "format", "default", "$ref", "title", "description",
    "properties", "items", "allOf", "x-nestwise",
])  # fmt: skip
WORDS = st.sampled_from(
    ["object", "array", "string", "integer", "null", "#", "#/$defs/a", "(", "uuid", "id"]
)
SCHEMAS = st.recursive(
    st.dictionaries(KEYWORDS, WORDS | SCALARS | st.lists(WORDS | SCALARS, max_size=3), max_size=4),
    lambda inner: st.builds(
        dict.__or__,
        inner,
        st.dictionaries(
            st.sampled_from(["properties", "patternProperties", "$defs"]),
            st.dictionaries(KEYS, inner, max_size=3),
            max_size=2,
        )
        | st.dictionaries(
            st.sampled_from(["allOf", "oneOf", "anyOf", "items"]),
            st.lists(inner, max_size=3),
            max_size=2,
        )
        | st.dictionaries(st.sampled_from(["items", "additionalProperties"]), inner),
    ),
    max_leaves=12,
)


@many
@given(SCHEMAS)
def test_any_schema(schema):
    survives(json.dumps(schema), kind="schema")
