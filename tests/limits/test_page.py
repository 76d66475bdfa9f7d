import re

from designer import limits
from tests.support.programs import ROOT


def test_the_manual_states_every_limit_once_and_rightly():
    page = (ROOT / "docs" / "limits.md").read_text(encoding="utf-8")
    rows = re.findall(r"\| ([\d,.]+)( MB)?[^|]* \| `(\w+)` \|$", page, re.MULTILINE)
    stated = [
        (name, float(figure.replace(",", "")) * (1e6 if megabytes else 1))
        for figure, megabytes, name in rows
    ]
    assert sorted(stated) == sorted(item for item in vars(limits).items() if item[0].isupper())
