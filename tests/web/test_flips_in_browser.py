"""The rates that would change an answer are found when someone asks."""

import re

from playwright.sync_api import expect

from tests.web.test_browser import open_example, tab


def test_a_card_finds_its_flips_when_asked(page):
    open_example(page)
    tab(page, "Advice")
    card = page.locator(".relationship", has_text="Post → comments")
    card.get_by_text("What would change this answer").click()
    expect(card.locator(".flips")).to_contain_text(re.compile("“Show a post” falls to [\\d.]+/s"))
    links = page.locator(".relationship", has_text="User → links")
    links.get_by_role("button", name="Pin: User lists the ids").click()
    page.locator("#dialog").get_by_role("textbox").fill("To see")
    page.locator("#dialog").get_by_role("button", name="Pin").click()
    expect(links).to_contain_text("would be chosen but for the pin")
    expect(links.locator(".flips")).to_have_count(0)
    expect(card.locator(".flips")).not_to_contain_text("falls to")
    card.get_by_text("What would change this answer").click()
    expect(card.locator(".flips")).to_contain_text("falls to")
