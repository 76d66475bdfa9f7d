"""The functions that spell keys, against Python's own order and arithmetic."""

import re
from decimal import Decimal
from fractions import Fraction
from itertools import zip_longest

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.targets.couchdb.exports.helpers import script
from designer.targets.plain_json.values import id_text

texts = st.text(st.sampled_from("aAb é\x00\x7f\x80\uffff\U0001f600/|~2F.%"), max_size=4)
numbers = st.builds(
    lambda digits, power, style: format(Decimal(f"{digits}e{power}"), style),
    st.integers(-(10**34), 10**34) | st.sampled_from([0, 15, 150, -15, -150, 2**53 + 1, 2**53]),
    st.integers(-40, 12) | st.sampled_from([-2, -1, 0]),
    st.sampled_from("fe"),
)
quick = settings(max_examples=25)


@pytest.fixture(scope="module")
def run(node):
    helpers = script("helpers.js")
    return lambda code, **given: node(
        "evaluate", f"(() => {{ {helpers}; return {code}; }})()", given
    )


def ranks(values):
    return [sorted(set(values)).index(value) for value in values]


@quick
@given(values=st.lists(texts, max_size=30))
def test_text_keys_are_in_the_order_of_code_points_under_any_collation(run, node, values):
    keys = run("values.map(textKey)", values=values)
    assert ranks(keys) == ranks(values)
    assert node("evaluate", "keys.sort(new Intl.Collator('en').compare)", {"keys": keys}) == sorted(
        keys
    )
    assert all(re.fullmatch("[0-9a-f]*", key) for key in keys)
    reversed_keys = run("values.map(backwards)", values=values)
    assert [len(set(values)) - 1 - rank for rank in ranks(reversed_keys)] == ranks(values)
    for start, low in zip(values, keys, strict=True):
        assert [low <= key < f"{low}g" for key in keys] == [v.startswith(start) for v in values]


@quick
@given(values=st.lists(st.text("eE\u0301é\u200b\x00\U0001f600 -%0", max_size=3), max_size=30))
def test_exact_keys_differ_under_icu_and_can_be_read_back(run, values):
    values = sorted({*values, *map(chr, range(256)), "%00e9", "e\u0301"})
    sort = "values.map(exactKey).sort(compare)"
    ties = f"{sort}.filter((key, at, keys) => at && !compare(key, keys[at - 1]))"
    assert run(f"((compare) => {ties})(new Intl.Collator('und').compare)", values=values) == []
    assert run("values.every((one) => fromExactKey(exactKey(one)) === one)", values=values)


@quick
@given(values=st.lists(numbers, max_size=30))
def test_number_keys_are_exact_and_in_order(run, values):
    assert ranks(run("values.map(numberKey)", values=values)) == ranks(list(map(Fraction, values)))


@quick
@given(values=st.lists(numbers, max_size=30))
def test_parts_add_up_exactly(run, values):
    parts = run("values.map(partsOf)", values=values)
    assert all(abs(part) < 10**6 for one in parts for part in one)
    added = [0, 0, *map(sum, zip_longest([0], *parts, fillvalue=0))]
    assert Fraction(run("sumOf(added)", added=added)) == sum(map(Fraction, values))


@quick
@given(keys=st.lists(st.tuples(texts, st.integers(-9, 9) | st.booleans()), max_size=30))
def test_an_id_is_spelled_as_in_the_samples(run, keys):
    assert run("keys.map((key) => idOf('item', ...key))", keys=keys) == [
        f"item:{id_text(dict(enumerate(key)))}" for key in keys
    ]


def test_a_date_is_spelled_as_in_the_samples(run):
    assert run("dateText(new Date(1500))") == "1970-01-01T00:00:01.5000000Z"
