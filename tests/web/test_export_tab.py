"""The Export tab in a browser, whose links follow what has been typed and chosen."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browser import app, chromium, page, settle  # noqa: F401

ONLY_WRONG_ON_COSMOS = {
    "format": 1,
    "name": "Scans",
    "entities": [
        {"name": "Scan", "fields": [{"name": "image", "type": "binary", "avg_size": 3_000_000}]}
    ],
}


@pytest.fixture
def tab(page):  # noqa: F811
    content = json.dumps(ONLY_WRONG_ON_COSMOS).encode()
    file = {"name": "scans.design.json", "mimeType": "application/json", "buffer": content}
    with page.expect_navigation():
        page.locator("input[type=file]").set_input_files(file)
    page.goto(f"{page.url}export/?file=setup.js&samples=0")
    return page


def test_after_switching_the_database_the_download_and_findings_are_that_ones(tab):
    expect(tab.get_by_text("See the findings")).to_have_count(0)
    tab.get_by_label("For").first.select_option("cosmos")
    tab.get_by_text("See the findings").click()
    expect(tab.locator("#export-errors .findings")).to_contain_text("2 MB")
    with tab.expect_download() as download:
        tab.get_by_role("link", name="Download", exact=True).click()
    assert tab.locator(".preview h2").inner_text().endswith(download.value.suggested_filename)


def test_a_download_with_a_mistyped_number_comes_back_to_the_options(tab):
    tab.get_by_label("Samples of each").fill("abc")
    with tab.expect_navigation():
        tab.get_by_role("link", name="Download the zip").click()
    expect(tab.locator("#notices")).to_contain_text("Nothing was downloaded. Samples of each")
    expect(tab.get_by_label("Samples of each")).to_have_value("abc")


def test_the_command_to_load_real_data_is_folded_away_and_follows_the_database(tab):
    command = tab.get_by_label("The command for a database")
    expect(command).to_be_hidden()
    tab.get_by_text("Load your real data").click()
    expect(command).to_have_text(
        "nestwise load scans.design.json dump.sql --to mongodb://localhost/scans"
    )
    with tab.expect_download() as download:
        tab.locator("#real-data").get_by_role("link", name="design file").click()
    assert download.value.suggested_filename == "scans.design.json"
    tab.get_by_label("For").first.select_option("cosmos")
    expect(command).to_contain_text("--target cosmos --to https://ACCOUNT")
    expect(command).to_be_visible()
    expect(tab.get_by_label("The command for an audit")).to_have_text(
        "nestwise audit scans.design.json --target cosmos "
        "--uri https://ACCOUNT.documents.azure.com/scans"
    )
