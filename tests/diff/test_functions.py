import pytest

from designer import edits
from designer.design.operations import Condition, Grouping, Total
from designer.diff import compare
from designer.diff.report import as_data, markdown, plain_text
from tests.support.every_operation import EVERY, IDS

CHANGES = [
    ("Browse", {"paged": False},
     "browse takes (shop_id) instead of (shop_id, after); "
     "it answers a list instead of a page"),
    ("Count a view", {"increments": (), "fields": ("views",)},
     "count_a_view takes (product_id, views) instead of (product_id, views_by)"),
    ("Best sellers", {"totals": (Total(name="sold", of="sum", field="price"),)},
     "best_sellers answers “sold” as decimal instead of int"),
    ("Best sellers", {"group_by": (Grouping(relationship="sales"), Grouping(field="channel"))},
     "best_sellers also answers “channel”"),
    ("Search", {"where": (Condition(field="title", op="text"), Condition(field="removed"))},
     "search takes (words, removed) instead of (words)"),
    ("Search", {"where": (Condition(field="title", op="text"),
                          Condition(field="removed", value=True))}, None),
]  # fmt: skip


@pytest.mark.parametrize(("name", "keys", "news"), CHANGES)
def test_a_changed_operation_is_described_with_what_its_callers_will_notice(name, keys, news):
    diff = compare(EVERY, edits.update(EVERY, IDS[name], **keys))
    [edit] = diff.edits
    assert edit.summary.startswith(f"Changed what the operation “{name}” does.")
    assert [one.summary for one in diff.functions] == ([f"The function {news}."] if news else [])


def test_a_renamed_field_is_one_edit_that_reaches_the_functions():
    diff = compare(EVERY, edits.update(EVERY, IDS["Sale.soldAt"], name="at"))
    assert len(diff.edits) == 1
    assert {one["name"]: one["summary"] for one in as_data(diff)["functions"]} == {
        "sell": "The function sell also takes “sale.at”; it no longer takes “sale.soldAt”.",
        "sales_by_month": "The function sales_by_month also answers “at”; "
        "it no longer answers “soldAt”.",
        "best_sellers": "The function best_sellers takes (at_from, at_before) "
        "instead of (sold_at_from, sold_at_before).",
    }
    assert "Functions\n  ~ The function sell " in plain_text(diff)
    assert "### Functions\n\n- The function sell " in markdown(diff)


def test_a_renamed_subtype_changes_no_operation():
    assert len(compare(EVERY, edits.update(EVERY, IDS["Product.book"], name="tome")).edits) == 1


def test_a_function_that_goes_or_gets_another_name():
    edited = edits.update(edits.delete(EVERY, IDS["Sell"])[0], IDS["Nearby"], name="Close by")
    assert [one.summary for one in compare(EVERY, edited).functions] == [
        "The function nearby is now called close_by.",
        "The function sell is gone.",
    ]
