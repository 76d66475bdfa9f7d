import pytest
from django.core.exceptions import ValidationError
from hypothesis import given
from hypothesis import strategies as st

from designer.design.fields import Field
from designer.web.editors import literals, numbers


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("1,000", 1000), ("2.5k", 2500), ("1e6", 10**6), (" 12 ", 12), ("1 000 000", 10**6),
        ("1\u202f000", 1000), ("2 M", 2 * 10**6), ("1,234.5", 1234.5), (".5", 0.5), ("−3", -3),
        ("1.1k", 1100), ("0.250", 0.25), ("１２", 12), ("9007199254740993", 2**53 + 1),
    ],
)  # fmt: skip
def test_numbers_as_people_type_them(text, value):
    assert numbers.read_number(text) == value


@pytest.mark.parametrize("text", ["1,5", "1.000", "1.000,5", "0,500", "1 2", "12,34", "1.2.3"])
def test_an_ambiguous_number_is_refused_with_the_cause(text):
    with pytest.raises(ValidationError, match="two ways"):
        numbers.read_number(text)


@pytest.mark.parametrize("text", ["NaN", "inf", "1e999", "10³", "5-10", "k", "9" * 5000, "2.5"])
def test_what_is_no_whole_number_is_refused(text):
    with pytest.raises(ValidationError, match="is not a"):
        numbers.read_number(text, whole=True)


def test_units():
    assert numbers.read_rate("5/min") == 5 / 60
    assert numbers.read_rate("2k a day") == 2000 / 86_400
    assert numbers.read_duration("30 days") == 30 * 86_400
    assert numbers.read_bytes("300 B") == 300
    assert numbers.read_bytes("2kB") == 2000
    for text in ("5m", "5 ms"):
        with pytest.raises(ValidationError):
            numbers.read_duration(text)


@given(st.floats(1e-9, 1e15), st.integers(1, 2**31))
def test_what_is_shown_reads_back_the_same(amount, seconds):
    assert numbers.read_number(numbers.write_number(amount)) == amount
    assert numbers.read_rate(numbers.write_rate(amount)) == amount
    assert numbers.read_duration(numbers.write_duration(seconds)) == seconds


@given(st.lists(st.text('ab1, "\\\n') | st.integers(-999, 9999) | st.booleans() | st.none()))
def test_allowed_values_read_back_the_same(values):
    field = Field(name="x", type=["string", "int", "bool"], nullable=True)
    text = ", ".join(literals.write_literal(value, field) for value in values)
    assert repr(list(literals.read_literals(text, field))) == repr(values)


def test_thousands_in_a_list_of_numbers_are_refused():
    with pytest.raises(ValidationError, match="separates values"):
        literals.read_literals("500, 1,000", Field(name="x", type="int"))
