import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer import limits
from designer.advice import advise
from designer.advice.summary import advice_data
from designer.design.file import design_from_data, read_design, to_data, write_design
from designer.design.identifiers import with_ids
from designer.errors import InputError
from designer.examples import EXAMPLES, example_path, load_example


def text(**keys):
    return json.dumps({"format": 1, "name": "D", **keys})


def with_field(**keys):
    return text(
        entities=[{"name": "Post", "fields": [{"name": "title", "type": "string", **keys}]}]
    )


def nested(depth):
    return (
        {"type": "object", "fields": [{"name": "f", **nested(depth - 1)}]}
        if depth
        else {"type": "int"}
    )


POST = [{"name": "Post"}]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "The file is empty."),
        (text()[:-6], "cut short"),
        ('{"format": 1, "name": "D",}', "no comma before"),
        ('{"format": 1, // why\n"name": "D"}', "no comments"),
        ('{"format": 1, "name": "D", "name": "E"}', "“name” is given twice"),
        ("[]", "not a design file"),
        (text(format=3), "Upgrade Nestwise"),
        (text(entitys=[]), "unknown key “entitys”. Did you mean “entities”?"),
        (
            with_field(requried=True),
            "Entity “Post”, field “title”: unknown key “requried”. Did you mean “required”?",
        ),
        (with_field(type="strng"), "Did you mean “string”?"),
        (with_field(pattern="[a-"), "field “title”: “pattern” is not a valid regular expression"),
        (with_field(pattern="((a{1000}){1000}){1000}"), "too many times"),
        (with_field(type="int", min=5, max=1), "“min” (5) is above “max” (1)"),
        (with_field(type="int", enum=["a"]), "not of this field's type"),
        (with_field(type="int", max_length=3), "does not apply"),
        (with_field(type="double", min=float("nan")), "“min” must be a finite number"),
        (with_field(type="object", shape="Adress"), "no shape named “Adress”"),
        (with_field(**nested(30)), "nest at most"),
        (with_field(**nested(60)), "levels deep"),
        pytest.param("[" * 100_000, "levels deep", id="brackets"),
        (
            text(entities=[{"name": "Post", "count": -1}]),
            "Entity “Post”: “count” must be at least 0.",
        ),
        (text(entities=[{"name": "Post", "count": float("nan")}]), "finite"),
        (text(entities=[{"name": "Post", "count": "1,000"}]), "must be a number"),
        (text(entities=[{"name": "a\nb"}]), "control characters"),
        (text(entities=[{"name": "\ud800"}]), "broken character"),
        (with_field(enum=["\ud800"]), "broken character"),
        (with_field(default={"\ud800": 1}), "“default”"),
        (with_field(default=[float("inf")]), "finite"),
        (text(entities=POST * 2), "Entity “Post”: two entities have this name"),
        (text(entities=[{"name": "Post", "key": ["slug"]}]), "no field named “slug”"),
        (
            text(entities=POST, relationships=[{"name": "r", "parent": "Post", "child": "Psot"}]),
            "Relationship “r”: there is no entity named “Psot”. Did you mean “Post”?",
        ),
        (
            text(entities=POST, operations=[{"name": "o", "kind": "read"}]),
            "Operation “o”: “entity” is required",
        ),
        (
            text(
                entities=POST,
                operations=[
                    {"name": "o", "kind": "read", "entity": "Post", "sort": [{"field": "x"}]}
                ],
            ),
            "Post has no field “x”",
        ),
        (
            text(entities=POST, overrides={"mongodb": {"Post": {"collection": "../x"}}}),
            "must start with a letter",
        ),
        pytest.param(text(entities=POST * (limits.ENTITIES + 1)), "at most 2,000", id="entities"),
        pytest.param(" " * (limits.DESIGN_FILE_BYTES + 1), "at most 20 MB", id="bytes"),
    ],
)
def test_a_bad_file_gets_one_message_that_names_the_place(content, message):
    with pytest.raises(InputError) as caught:
        read_design(content.encode())
    assert message in str(caught.value)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_file_reads_the_same_however_it_was_saved(encoding):
    design = load_example("shop").replace(name="Café “Größe”")
    assert read_design(write_design(design).replace("\n", "\r\n").encode(encoding)) == design


@pytest.mark.parametrize("name", EXAMPLES)
def test_writing_is_stable(name):
    assert write_design(load_example(name)) == example_path(name).read_text(encoding="utf-8")


def test_ids_are_added_once_and_kept():
    design = with_ids(load_example("shop"))
    ids = [one.id for entity in design.entities for one in (entity, *entity.fields)]
    assert None not in ids
    assert len(set(ids)) == len(ids)
    assert with_ids(design).entities is design.entities
    assert read_design(write_design(design).encode()) == design


def places(value):
    items = value.items() if isinstance(value, dict) else enumerate(value)
    for key, inner in items:
        yield value, key
        if isinstance(inner, dict | list):
            yield from places(inner)


ODD = st.sampled_from(
    [
        None,
        True,
        0,
        -1,
        1,
        0.5,
        1e-300,
        10**15,
        10**30,
        1e308,
        "",
        "id",
        "Order",
        "items",
        "embed",
        "array",
        "2024-01-01",
        [],
        {},
        ["name"],
        [[]],
        [{}],
        {"name": "x"},
    ]
)
KEYS = st.sampled_from(
    [
        "min",
        "max",
        "avg",
        "count",
        "enum",
        "items",
        "key",
        "unique",
        "strategy",
        "size",
        "copies",
        "with",
        "where",
        "to",
        "limit",
        "default",
        "counted",
        "kind",
        "type",
        "field",
    ]
)


@settings(max_examples=400)
@given(st.sampled_from(EXAMPLES[:3]), st.data())
def test_a_damaged_design_gets_advice_or_a_message(name, data):
    plain = to_data(load_example(name))
    for _ in range(data.draw(st.integers(1, 2))):
        spots = list(places(plain))
        holder, key = spots[data.draw(st.integers(0, len(spots) - 1))]
        if isinstance(holder, dict) and data.draw(st.booleans()):
            key = data.draw(KEYS)
        holder[key] = json.loads(json.dumps(data.draw(ODD)))
    try:
        design = design_from_data(plain)
    except InputError as error:
        message = str(error)
    else:
        message = json.dumps(advice_data(advise(design)), allow_nan=False)
    assert message
