import re

import pytest
from playwright.sync_api import expect

from designer.design.file import write_design
from designer.measure.scratch import PREFIX
from tests.measure.test_measure import CARDS
from tests.support.browser import serious_violations, serving, settle


@pytest.fixture(scope="module")
def app(tmp_path_factory, mongo_uri, chromium):
    budget = {"NESTWISE_MEASURE_RECORDS": "300", "NESTWISE_MEASURE_SECONDS": "0"}
    with serving(
        tmp_path_factory.mktemp("app"), NESTWISE_MEASURE_URI=mongo_uri, **budget
    ) as running:
        yield running


@pytest.mark.slow
def test_measure_cancel_and_go_stale(page, mongo, mongo_database, tmp_path):
    mongo_database.theirs.insert_one({})
    file = {
        "name": "cards.design.json",
        "mimeType": "application/json",
        "buffer": write_design(CARDS).encode(),
    }
    page.get_by_label("Upload a design file").set_input_files(file)
    page.get_by_role("link", name="Advice", exact=True).click()
    card = page.locator("#measurements")

    card.get_by_role("button", name="Measure").click()
    card.get_by_text(re.compile("Connecting|Making|Loading")).wait_for()
    card.get_by_role("button", name="Cancel").click()
    expect(card).to_contain_text("was cancelled")

    card.get_by_text("Measure under load").click()
    card.get_by_label("Outgrow the server’s cache").check()
    card.get_by_role("button", name="Measure").click()
    expect(card).to_contain_text("other database", timeout=60_000)

    card.get_by_text("Measure under load").click()
    card.get_by_label("Clients").fill("3")
    page.screenshot(path=tmp_path / "options.png")
    card.get_by_role("button", name="Measure").click()
    expect(card.locator(".measured-chart")).to_contain_text(
        "Everything referenced", timeout=300_000
    )
    expect(card).to_contain_text("with 3 clients")
    assert not [name for name in mongo.list_database_names() if name.startswith(PREFIX)]
    card.get_by_text("Recommended: each operation").click()
    settle(page)
    assert serious_violations(page) == []
    page.screenshot(path=tmp_path / "measured.png")

    page.get_by_role("button", name="Pin").first.click()
    page.get_by_role("dialog").get_by_role("textbox").last.fill("To see")
    page.get_by_role("dialog").get_by_role("button", name="Pin").click()
    expect(card).to_contain_text("Stale")
