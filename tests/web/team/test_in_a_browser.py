"""Two people, from an invitation to the export of an approved version. Rita is on a phone."""

import os
import re
import zipfile
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect

from designer.design.file import write_design
from designer.examples import load_example
from tests.support.browser import serious_violations, settle, visitor

PHONE = {"viewport": {"width": 390, "height": 800}, "color_scheme": "dark", "has_touch": True}


def look(page, name):
    """Checks a screen. With SCREENSHOTS set to a folder, also saves it there."""
    settle(page)
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/{name}.png", full_page=True)
    assert serious_violations(page) == [], name
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), name


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def follow(page, name):
    page.get_by_role("link", name=re.compile(name)).first.click()


def upload_blog(page):
    content = write_design(load_example("blog")).encode()
    file = {"name": "blog.design.json", "mimeType": "application/json", "buffer": content}
    page.get_by_label("Upload a design file").set_input_files(file)
    page.wait_for_url("**/d/**")


def invite(page, role):
    press(page, "Share")
    page.get_by_label("Role of the invited person").select_option(role)
    press(page, "Invite")
    return page.get_by_label("Invitation link").input_value()


def join(page, name):
    page.get_by_label("Your name").fill(name)
    page.get_by_label("Username").fill(name.split()[0])
    page.get_by_label("Password").fill("plum tree lantern")
    press(page, "Make my account")
    page.wait_for_url("**/d/**")


@contextmanager
def invited(page, chromium, role, name):
    """The page of someone whom the owner has invited, and who has joined."""
    invitation = invite(page, role)
    page.keyboard.press("Escape")
    with visitor(chromium) as theirs:
        theirs.goto(invitation)
        join(theirs, name)
        yield theirs


def select(page, name):
    page.locator("#outline").get_by_title(name, exact=True).click()
    expect(page.locator(".inspected h2").first).to_contain_text(name)
    settle(page)


def type_count(page, text):
    page.locator(".editor-entity [name=count]").fill(text)
    page.keyboard.press("Enter")
    settle(page)


def test_invite_edit_request_comment_fix_approve_export(page, chromium):
    upload_blog(page)
    follow(page, "^Reviews")
    look(page, "01-no-reviews")
    invitation = invite(page, "reviewer")
    look(page, "02-share")
    page.keyboard.press("Escape")

    with visitor(chromium, **PHONE) as rita:
        rita.goto(invitation)
        look(rita, "03-join")
        join(rita, "Rita Rao")

        follow(page, "^Model")
        select(page, "Post")
        type_count(page, "250k")
        press(page, "Request review")
        page.get_by_role("textbox", name="Title").fill("The blog’s first schema")
        page.get_by_label("Summary").fill("Posts keep their **latest comments**.")
        look(page, "04-ask")
        press(page, "Send request")

        expect(rita.locator("#inbox-count")).to_have_text("1")
        follow(rita, "^Inbox")
        look(rita, "05-inbox")
        follow(rita, "first schema")
        rita.get_by_role("button", name=re.compile("Discuss ?: .*“comments”")).first.click()
        dialog = rita.get_by_role("dialog")
        dialog.get_by_label("New comment").press_sequentially("<b>Simpler</b> to run, @ow")
        press(dialog, "@owner")
        choices = dialog.get_by_label("Propose another strategy")
        priced = choices.locator("option", has_text="Comment points to Post").first
        choices.select_option(priced.get_attribute("value"))
        press(dialog, "Comment")
        expect(dialog.locator(".prose")).to_have_text("<b>Simpler</b> to run, @owner")
        expect(dialog.get_by_label("New comment")).to_have_value("")
        look(rita, "06-proposal")
        press(dialog, "Close")
        rita.get_by_label("Your verdict").fill("See my proposal.")
        press(rita, "Request changes")

        expect(page.locator("#review-heading")).to_contain_text("Changes requested")
        expect(page.locator(".proposal")).to_contain_text("× the workload’s cost")
        look(page, "07-review")
        follow(page, "Show in the model")
        expect(page.locator("#outline .thread-badge")).to_have_text("1")
        expect(page.locator("#sheet .thread-badge")).to_have_count(1)
        page.locator(".proposal").scroll_into_view_if_needed()
        look(page, "08-badges")
        press(page, "Accept")
        expect(page.locator(".thread-badge")).to_have_count(0)
        press(page, "Update review")
        press(page, "Send new version")

        follow(rita, "Show v2")
        expect(rita.locator("#review-status")).to_contain_text("stale")
        follow(rita, "only what changed")
        rita.locator(".topic:not(.migration) summary").first.click()
        expect(rita.locator(".patch")).to_be_visible()
        look(rita, "09-compare")
        rita.go_back()
        look(rita, "10-review-on-a-phone")
        with rita.expect_navigation():
            press(rita, "Approve")
        for person in (rita, page):
            expect(person.locator("#review-heading")).to_contain_text("✓ Approved")

    follow(page, "^History")
    look(page, "11-history")
    follow(page, "^Export")
    follow(page, "Export the approved v2")
    expect(page.locator("#approval")).to_contain_text("These are the files of v2")
    look(page, "12-export")
    with page.expect_download() as download:
        page.locator("a[href*='export/zip']").click()
    with zipfile.ZipFile(download.value.path()) as files:
        schema = next(name for name in files.namelist() if name.endswith("posts.schema.json"))
        assert b'"subset"' not in files.read(schema)
    page.get_by_text("Report ▾").click()
    follow(page, "Open, to read or print")
    expect(page.get_by_role("cell", name="Rita Rao", exact=True)).to_be_visible()
    look(page, "13-report")


def test_a_colleagues_work_appears_without_disturbing_mine(page, chromium):
    upload_blog(page)
    with invited(page, chromium, "editor", "Eddy Ek") as eddy:
        for person in (page, eddy):
            select(person, "Post")
        draft = page.get_by_label("New comment")
        draft.fill("Half a thou")
        type_count(eddy, "7")
        eddy.get_by_label("New comment").fill("Is seven enough?")
        eddy.keyboard.press("Control+Enter")
        expect(page.locator(".editor-entity [name=count]")).to_have_value("7")
        expect(page.locator(".prose")).to_have_text("Is seven enough?")
        page.keyboard.type("ght")
        expect(draft).to_have_value("Half a thought")
        look(page, "14-at-once")


def test_what_a_reviewer_has_typed_survives_the_move_to_a_newer_version(page, chromium):
    upload_blog(page)
    with invited(page, chromium, "reviewer", "Second Reviewer") as reviewer:
        press(page, "Request review")
        page.get_by_label("Title").fill("First cut")
        press(page, "Send request")
        page.wait_for_url("**/reviews/1/")
        reviewer.goto(page.url)
        note, comment = reviewer.get_by_label("Your verdict"), reviewer.get_by_label("New comment")
        note.fill("Nearly")
        comment.fill("Why seven?")
        follow(page, "Model")
        select(page, "Post")
        type_count(page, "7")
        press(page, "Update review")
        press(page, "Send new version")
        follow(reviewer, "Show v2")
        expect(reviewer.get_by_text("Your verdict on v2")).to_be_visible()
        expect(note).to_have_value("Nearly")
        expect(comment).to_have_value("Why seven?")
        comment.press("Control+Enter")
        expect(reviewer.locator(".discussion .prose")).to_have_text("Why seven?")
        with reviewer.expect_navigation():
            press(reviewer, "Request changes")
        expect(comment).to_have_value("")
        expect(note).to_have_value("")


def test_naming_and_restoring_by_keyboard_in_a_small_window(page):
    page.set_viewport_size({"width": 1024, "height": 700})
    upload_blog(page)
    select(page, "Post")
    type_count(page, "7")
    follow(page, "^History")
    page.get_by_role("button", name="Name this version").press("Enter")
    expect(page.get_by_label("Name of the version")).to_be_focused()
    page.keyboard.type("Release 1\n")
    expect(page.get_by_role("link", name="v1 “Release 1”")).to_be_visible()
    page.get_by_label("Actions for revision 1").press("Enter")
    look(page, "18-history-menu")
    page.get_by_role("button", name="Restore as a new revision").press("Enter")
    follow(page, "Restored revision 1")
    expect(page.locator(".diff-diagram .dg-changed").first).to_be_visible()
    look(page, "19-restored")


@pytest.mark.slow
def test_a_share_link_and_the_account_pages(app, page, chromium):
    upload_blog(page)
    press(page, "Share")
    press(page, "Make link")
    link = page.get_by_role("textbox", name="Read-only link").input_value()
    with visitor(chromium, color_scheme="dark") as guest:
        guest.goto(link)
        expect(guest.locator("#sheet svg")).to_be_visible()
        expect(guest.get_by_role("link", name="History")).to_have_count(0)
        look(guest, "15-guest")
        follow(guest, "Sign in")
        look(guest, "16-sign-in")
    with visitor(chromium, **PHONE) as guest:
        guest.goto(link)
        expect(guest.get_by_text("Read-only", exact=True)).to_be_visible()
        select(guest, "Post")
        expect(guest.locator(".inspected h2").first).to_be_in_viewport()
        for tab in ("Workload", "Advice", "Export"):
            follow(guest, f"^{tab}")
            look(guest, f"15-guest-{tab}")
    for path in ("account", "password/set", "people", "inbox"):
        page.goto(f"{app.url}/{path}/")
        look(page, f"17-{path.replace('/', '-')}")


@pytest.mark.slow
def test_an_objection_and_a_dropped_reviewer_are_seen_by_all(page, chromium):
    def judge(reviewer, button, note=""):
        reviewer.goto(page.url)
        reviewer.get_by_label("Your verdict").fill(note)
        with reviewer.expect_navigation():
            press(reviewer, button)

    upload_blog(page)
    with (
        invited(page, chromium, "editor", "Erin Editor") as erin,
        invited(page, chromium, "reviewer", "Olga Objector") as olga,
        invited(page, chromium, "reviewer", "Sam Silent") as sam,
    ):
        press(page, "Request review")
        page.get_by_label("Title").fill("First cut")
        page.get_by_label("Olga").check()
        press(page, "Send request")
        page.wait_for_url("**/reviews/1/")
        judge(olga, "Request changes", "Titles need a limit")
        page.once("dialog", lambda question: question.accept())
        with page.expect_navigation():
            press(page, "Withdraw the review")
        press(page, "Request review")
        expect(page.get_by_label("Olga")).to_be_disabled()
        page.get_by_label("Title").fill("Second try")
        page.get_by_label("Sam Silent").check()
        page.get_by_label("Erin").check()
        look(page, "20-objection-stands")
        press(page, "Send request")
        expect(page.locator("#review-heading")).to_contain_text("Second try")
        expect(page.locator("#review-heading")).to_contain_text("Changes requested")

        press(page, "Update review")
        page.get_by_label("Summary").fill("Typed before the edit")
        select(erin, "Post")
        type_count(erin, "7")
        press(page, "Save")
        expect(page.locator("#dialog")).to_contain_text("Erin Editor:")
        expect(page.get_by_label("Summary")).to_have_value("Typed before the edit")
        page.get_by_label("Olga").uncheck()
        look(page, "21-edited-meanwhile")
        press(page, "Send new version")
        page.get_by_label("Go ahead").check()
        look(page, "22-dropping-an-objector")
        with page.expect_navigation():
            press(page, "Send new version")
        judge(erin, "Approve")

        press(page, "Share")
        page.get_by_label("Role of Sam Silent").select_option("viewer")
        settle(page)
        page.keyboard.press("Escape")
        expect(page.locator("#review-heading")).to_contain_text("Needs a reviewer")
        look(page, "23-needs-a-reviewer")
        press(page, "Choose how to go on")
        press(page, "Save")
        page.get_by_label("Go ahead").check()
        with page.expect_navigation():
            press(page, "Save")
        expect(erin.locator("#review-heading")).to_contain_text("✓ Approved")
        look(erin, "24-approved-with-a-record")
        follow(sam, "^Inbox")
        expect(sam.get_by_text("ended your part as a reviewer")).to_be_visible()
