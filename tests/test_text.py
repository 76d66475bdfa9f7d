import pytest

from designer.text import words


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
