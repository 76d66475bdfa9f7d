import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from designer.text import decode, words


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("ShipVia_ID2", "ship via id2"),
        ("imageURLs", "image urls"),
        ("HTTPServer", "http server"),
        ("AÑO_ID", "año id"),
        ("prixÉlevé", "prix élevé"),
        ("ग्राहक_id", "ग्राहक id"),
    ],
)
def test_a_name_splits_into_its_words(name, expected):
    assert words(name) == expected.split()


# What leads detectors astray: other encodings' escapes, and claims inside the text.
DECOYS = st.sampled_from([
    "", "+AGE-", "~{<:Ky~}", "Ã©", '<meta charset="windows-1251">', "# coding: cp1252\n", "BM",
    '<?xml version="1.0" encoding="utf-16"?>', "%PDF-", "\n\t",
])  # fmt: skip
TEXT = st.text(st.characters(exclude_categories=["Cc", "Cs"], exclude_characters="\ufeff"))


@settings(max_examples=500)
@given(st.lists(DECOYS | TEXT, max_size=4).map("".join))
def test_valid_utf_8_is_never_misread(text):
    assert decode(text.encode()) == text
