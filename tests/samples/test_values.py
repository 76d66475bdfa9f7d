import re
from datetime import datetime
from random import Random

import pytest
import regex
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.errors import DesignError
from designer.samples import design_data, prose
from designer.samples.vocabulary import WORDS
from tests.samples.checking import checked, twins
from tests.support.sketch import design, field

TREE = {"name": "Tree", "fields": [field("label")]}


def thing(*fields, name="Thing", shapes=(), **keys):
    return design([{"name": name, "fields": list(fields), **keys}], shapes=list(shapes))


def records(*fields, count=40, name="Thing", **keys):
    data = design_data(thing(*fields, name=name, **keys), count)
    return [data.record(name, row).fields for row in data.rows(name)]


def values(one, count=40, **keys):
    return [record[one["name"]] for record in records(one, count=count, **keys)]


@pytest.mark.parametrize(
    ("name", "looks"),
    [
        ("email", r"[a-z]+\.[a-z]+@example\.(com|org|net)"),
        ("CONTACT_EMAIL", r".+@example\.\w+"),
        ("first_name", r"[A-Z][a-z]+"),
        ("homePhone", r"\+1-\d{3}-555-\d{4}"),
        ("AddressLine1", r"\d+ .+ Street"),
        ("avatar_url", r"https://cdn\..+\.jpg"),
        ("currency_code", "[A-Z]{3}"),
        ("description", r"[A-Z].+\."),
    ],
)
def test_text_suits_its_name(name, looks):
    assert all(re.fullmatch(looks, value) for value in values(field(name)))


def test_text_of_any_length_ends_with_a_whole_word():
    random = Random(1)
    known = {word + s for words in WORDS.values() for word in words for s in ("", "s")}
    for length in range(4, 300):
        text = (prose.phrase if length <= prose.LONGEST_PHRASE else prose.sentences)(random, length)
        assert len(text) == length
        assert text.split()[-1].rstrip(".") in known, text


def test_a_name_suits_its_entity():
    def names(entity):
        return set(values(field("name"), 300, name=entity))

    assert "Germany" in names("Country")
    assert "Kitchenware" in names("product_categories")
    assert any(name.endswith(" Lamp") for name in names("Product"))


def test_the_fields_of_a_record_agree():
    dates = [field(name, "date") for name in ("updated_at", "shippedAt", "createdAt", "birthDate")]
    texts = [field(name) for name in ("firstName", "billing_city", "country")]
    made = records(*dates, *texts, field("email", unique=True), count=2_500)
    assert {one["country"] for one in made if one["billing_city"] == "Munich"} == {"Germany"}
    for one in made:
        assert one["birthDate"] < one["createdAt"] <= one["shippedAt"] <= one["updated_at"]
    assert all(one["email"].startswith(one["firstName"].lower()) for one in made[:50])


def test_numbers_suit_their_names():
    for one in records(field("unit_price", "decimal"), field("age", "int"), field("lat", "double")):
        assert one["unit_price"] > 0
        assert one["unit_price"].as_tuple().exponent == -2
        assert 0 < one["age"] < 120
        assert abs(one["lat"]) <= 90


HARD = [
    {"pattern": r"^(?=.*[A-Z])(?=.*\d)(?=.*[!@#$%]).{8,}$"},
    {"pattern": r"^(?!000)\d{3}-(?!00)\d{2}-\d{4}$"},
    {"pattern": r"^([a-z]{3})-\1-[0-9]{3}$"},
    {"pattern": r"^[а-я]{3,8}$"},
    {"pattern": r"^\p{Lu}\p{Ll}+( \p{Lu}\p{Ll}+)*$", "min_length": 25},
    {"pattern": r"^\d{5}(-\d{4})?$", "min_length": 6},
    {"pattern": r"^\+?[1-9]\d{1,14}$"},
    {"pattern": r"(?i)^#[0-9a-f]{6}$"},
    {"pattern": r"^ORD", "min_length": 10},
    {"pattern": r"^ORD"},
    {"pattern": r"\.pdf$", "min_length": 12, "max_length": 12},
    {"pattern": r"\bcat\b", "min_length": 9},
    {"pattern": r"^[^\s@]+@[^\s@]+\.[^\s@]+$", "format": "email"},
    {"pattern": r"@acme\.io$", "format": "email"},
    {"pattern": r"^admin", "format": "email"},
    {"pattern": r"^https://github\.com/", "format": "uri"},
    {"pattern": r"\.png$", "format": "uri"},
    {"pattern": r"^1999-", "format": "date"},
    {"pattern": r"^192\.168\.", "format": "ipv4"},
    {"pattern": r"^[0-9A-F-]+$", "format": "uuid"},
    {"format": "email", "max_length": 9},
    {"format": "email", "min_length": 60},
    {"format": "uri", "max_length": 16},
    {"format": "hostname", "min_length": 70},
    {"format": "date-time", "min_length": 24},
    *({"format": name} for name in ("time", "date", "duration", "ipv6", "regex", "json-pointer")),
    {"max_length": 2},
    {"min_length": 700, "max_length": 700},
    {"type": "int", "min": 2**31 - 100},
    {"type": "int", "min": 0.5, "max": 60.5},
    {"type": "int", "max": -(2**31) + 99},
    {"type": "long", "min": 2**63 - 100},
    {"type": "double", "min": 1e300},
    {"type": "double", "min": -1e308, "max": 1e308},
    {"type": "double", "min": 1e-9, "max": 2e-9},
    {"type": "double", "min": 2**53 + 1, "max": 2**54},
    {"type": "decimal", "min": 0.001, "max": 0.002},
    {"type": "decimal", "min": 1e40},
    {"type": "date", "min": "2024-05-05T00:00:00.0005", "max": "2024-05-05T00:00:00.2"},
    {"type": "date", "max": "0900-01-01"},
    {"type": "date", "min": "9999-12-31T10:00:00Z"},
    {"type": "binary", "max_length": 1},
    {"type": ["int", "string"], "min": 1.2, "max": 1.8},
    {"type": "geoPoint"},
    {"type": "array", "items": {"type": "string"}, "min_items": 30},
    {"type": "map", "items": {"type": "int"}, "min_items": 200},
    {"type": "object", "fields": [field("a", "bool"), field("b", "int", min=1, max=30)]},
]


@pytest.mark.parametrize("unique", [False, True])
@pytest.mark.parametrize("rules", HARD, ids=str)
def test_constraints_hold_together(rules, unique):
    for name, target in (("value", "mongodb"), ("city", "cosmos")):
        documents, _ = checked(thing(field(name, **rules, unique=unique)), 40, target)
        assert len(documents["things"]) == 40


ATOMS = st.sampled_from(
    ["a", "-", r"\.", r"\d", r"\w", "[a-f]", "[^a-z]", ".", r"\s", "é", r"[\]x]"]
)
QUANTIFIERS = st.sampled_from(["", "", "?", "*", "+", "{2}", "{1,3}", "{2,}", "+?"])
PATTERNS = st.recursive(
    ATOMS,
    lambda inner: (
        st.builds("({}){}".format, inner, QUANTIFIERS)
        | st.builds("(?:{}|{})".format, inner, inner)
        | st.lists(inner, min_size=2, max_size=4).map("".join)
    ),
    max_leaves=8,
)


@settings(max_examples=200)
@given(PATTERNS, st.data())
@pytest.mark.slow
def test_a_pattern_is_met_at_any_length_that_it_has(pattern, draws):
    length = len(draws.draw(st.from_regex(pattern, fullmatch=True)))
    rules = {"pattern": f"^(?:{pattern})$", "min_length": length, "max_length": length}
    for value in values(field("value", **rules), 5):
        assert len(value) == length
        assert regex.fullmatch(pattern, value, timeout=5)


@pytest.mark.parametrize(
    "rules",
    [
        {"pattern": "^[A-Z]{3}$", "min_length": 4},
        {"pattern": "^(ab)+$", "min_length": 3, "max_length": 3},
        {"pattern": "^a$b"},
        {"pattern": "^(?=a)b$"},
        {"pattern": r"^[^\s\S]$"},
        {"pattern": r"^\d+$", "format": "email"},
        {"format": "uuid", "max_length": 10},
        {"enum": ["abc"], "max_length": 2},
        {"enum": ["abc"], "format": "email"},
        {"type": "int", "enum": [1, 2], "min": 3},
        {"type": "int", "min": 1.2, "max": 1.8},
        {"type": "int", "min": 2**31},
        {"type": "date", "enum": ["2020-01-01"], "min": "2021-01-01"},
        {"type": "array", "min_items": 3, "items": {"type": "bool", "unique": True}},
        {"min_length": 10**12},
        {"type": "array", "min_items": 10**12},
        {"type": "array", "min_items": 10**5, "items": {"type": "array", "min_items": 10**5}},
        # Patterns that send a backtracking matcher away for years.
        {"pattern": r"^(a|a)*(?<!a)$", "min_length": 60},
        {"pattern": r"^(?=(a|aa)+b)a+$", "min_length": 5_000},
        {"pattern": r"^((a?){30}){30}(?=b)$", "min_length": 500},
        {"pattern": r"^(a|a)*b$", "enum": ["a" * 60]},
    ],
    ids=lambda rules: str(rules)[:70],
)
def test_what_nothing_satisfies_is_an_error_that_names_the_field(rules):
    outer = field("outer", "object", fields=[field("inner", **rules)])
    with pytest.raises(DesignError, match=r"Entity “Thing”, field “outer\.inner”"):
        design_data(thing(outer), 5)


def test_a_slow_pattern_that_can_be_met_is():
    assert set("".join(values(field("value", pattern="^(a+)+$", min_length=200)))) == {"a"}


@pytest.mark.parametrize(
    "again",
    [
        field("next", "object", shape="Tree", required=False),
        field("next", "object", shape="Tree", nullable=True),
        field("next", "array", items={"type": "object", "shape": "Tree"}),
        field("next", ["array", "int"], min_items=1, items={"type": "object", "shape": "Tree"}),
    ],
)
def test_a_recursive_shape_ends(again):
    shapes = [{"name": "Tree", "fields": [field("label"), again]}]
    checked(thing(field("root", "object", shape="Tree"), shapes=shapes))


def test_a_shape_that_cannot_end_is_an_error():
    shapes = [{"name": "Tree", "fields": [field("next", "object", shape="Tree")]}]
    with pytest.raises(DesignError, match=r"“root\.next.*without end"):
        design_data(thing(field("root", "object", shape="Tree"), shapes=shapes), 1)


@pytest.mark.parametrize("required", [False, True])
def test_shapes_that_double_at_each_level_do_not_explode(required):
    shapes = [{"name": "S40", "fields": []}] + [
        {
            "name": f"S{level}",
            "fields": [field(n, "object", shape=f"S{level + 1}", required=required) for n in "ab"],
        }
        for level in range(40)
    ]
    root = field("root", "object", shape="S0")
    if required:
        with pytest.raises(DesignError, match="too many required parts"):
            records(root, shapes=shapes)
    else:
        assert len(str(records(root, shapes=shapes, count=1))) < 100_000


def test_unique_items_differ_within_their_array():
    item = {"type": "object", "fields": [field("size", enum=["S", "M", "L"], unique=True)]}
    made = values(field("sizes", "array", items=item, avg_items=8))
    assert len(made) == 40
    assert all(sorted(one["size"] for one in sizes) == ["L", "M", "S"] for sizes in made)


def test_a_unique_field_inside_an_object_differs_between_records():
    inner = [field("pin", "int", min=1, max=50, unique=True), field("at", "date")]
    made = values(field("card", "object", fields=inner), 50)
    assert sorted(card["pin"] for card in made) == list(range(1, 51))
    assert all(isinstance(card["at"], datetime) for card in made)


@pytest.mark.parametrize(
    "rules",
    [
        {"name": "email"},
        {"name": "email", "pattern": r"^\S+@\S+$", "max_length": 30},
        {"name": "label", "max_length": 10},
        {"name": "title"},
        {"name": "street"},
        {"name": "postcode"},
        {"name": "country", "max_length": 3},
        {"name": "code", "pattern": r"^\d{4}[A-C]$"},
        {"name": "version"},
        {"name": "price", "type": "double", "min": 0, "max": 1},
        {"name": "at", "type": "date"},
    ],
    ids=str,
)
def test_many_unique_values(rules):
    data = design_data(thing(field(**rules, unique=True)), 30_000)
    made = data.values("Thing", (rules["name"], None), data.rows("Thing"))
    assert len(made) == 30_000
    assert not twins(made)


def test_each_variant_has_its_own_fields():
    cases = [
        {"name": "card", "fields": [field("detail", "int"), field("last4", pattern=r"^\d{4}$")]},
        {"name": "cash", "fields": [field("detail", "bool")]},
    ]
    documents, _ = checked(thing(variants={"discriminator": "method", "cases": cases}), 2)
    shown = {one["method"]: (type(one["detail"]), "last4" in one) for one in documents["things"]}
    assert shown == {"card": (int, True), "cash": (bool, False)}


def test_the_value_in_an_attribute_array_suits_the_arrays_name():
    item = {"type": "object", "fields": [field("name"), field("value")]}
    found = [one["value"] for many in values(field("sizes", "array", items=item)) for one in many]
    assert found
    assert set(found) <= set(values(field("size")))
