"""Two editors in two browsers, and the sequences in which one of them could lose work."""

import os
import re

import pytest
from playwright.sync_api import expect

from designer.design.file import write_design
from tests.support.browser import serious_violations, settle, visitor
from tests.support.small_blog import small_blog

NETWORK_NOISE = re.compile("load resource|htmx:|Error Code")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def look(page, name):
    """With SCREENSHOTS set to a folder, saves the screen there."""
    if folder := os.environ.get("SCREENSHOTS"):
        page.screenshot(path=f"{folder}/saving-{name}.png")


@pytest.fixture(scope="module")
def people(app, chromium):
    """Ann owns the designs, and Eddy has an account. Signing up takes too long to do each time."""
    with visitor(chromium) as ann, visitor(chromium) as eddy:
        ann.goto(app.link)
        ann.goto(f"{app.url}/people/")
        press(ann, "Make an invitation link")
        eddy.goto(ann.locator("input[readonly]").input_value())
        for label, text in (
            ("Your name", "Eddy"),
            ("Username", "eddy"),
            ("Password", "plum tree lantern"),
        ):
            eddy.get_by_label(label).fill(text)
        press(eddy, "Make my account")
        expect(eddy.get_by_role("heading", name="Your designs")).to_be_visible()
        yield ann, eddy


class Editor:
    """One person's page on one design."""

    def __init__(self, page, design):
        self.page, self.design = page, design
        self.bar, self.held = page.locator("#saved"), page.locator(".held")

    def open(self, path):
        self.page.goto(self.design + path)
        settle(self.page)
        return self.page

    def post(self, path, **options):
        cookies = {each["name"]: each["value"] for each in self.page.context.cookies()}
        headers = {"X-CSRFToken": cookies["nestwise_csrf"]}
        answer = self.page.request.post(self.design + path, headers=headers, **options)
        assert answer.ok, answer.text()
        return answer

    def stored(self, group, element):
        found = self.page.request.get(f"{self.design}file/").json()[group]
        return found if element is None else next(e for e in found if e["id"] == element)

    def field_names(self, entity):
        return [field["name"] for field in self.stored("entities", entity)["fields"]]

    def enter(self, label, text):
        box = self.page.locator("#inspector").get_by_label(label, exact=True)
        box.fill(text)
        box.press("Enter")


@pytest.fixture
def pair(app, people):
    file = {
        "name": "a.json",
        "mimeType": "text/plain",
        "buffer": write_design(small_blog()).encode(),
    }
    design = Editor(people[0], app.url).post("/upload/", multipart={"file": file}).url
    ann, eddy = (Editor(page, design) for page in people)
    ann.post(
        "share/member/",
        form={"user": people[1].locator("body").get_attribute("data-user"), "role": "editor"},
    )
    yield ann, eddy
    for page in people:
        page.unroute_all()
        page.context.set_offline(False)
        page.evaluate("sessionStorage.clear()")
        page.errors[:] = [error for error in page.errors if not NETWORK_NOISE.search(error)]
        assert page.errors == []


def test_the_second_to_pin_sees_both_and_chooses(pair):
    ann, eddy = pair
    for person, strategy in ((ann, "Ids on both sides"), (eddy, "Post lists the ids")):
        press(person.open("?select=comments"), f"Pin: {strategy}")
        person.page.get_by_label("Why?").fill(f"For {strategy}")
    eddy.page.keyboard.press("Enter")
    expect(ann.page.locator(".verdict")).to_contain_text("Pinned")
    ann.page.keyboard.press("Enter")
    prompt = ann.page.locator(".conflict")
    expect(prompt).to_contain_text(
        re.compile("by Eddy.*“For Post lists the ids”.*“For Ids on both", re.S)
    )
    expect(ann.bar).to_have_text("Not saved")
    look(ann.page, "pin")
    assert serious_violations(ann.page) == []
    ann.page.keyboard.press("Escape")
    expect(ann.page.get_by_label("Why?")).to_have_value("For Ids on both sides")
    press(ann.page, "Pin")
    press(ann.page, "Keep mine")
    expect(ann.page.locator(".notice")).to_contain_text("Dropped the reason for the pin (“For Post")
    expect(ann.bar).to_have_text("Saved")
    assert ann.stored("relationships", "comments")["strategy"] == "two_way"

    # A button on a page that has not heard the news yet.
    ann.page.route("**/pulse/*", lambda route: route.abort())
    settle(ann.page)
    eddy.post('pin/?element=comments&choice={"strategy":"link"}', form={"reason": "Later"})
    press(ann.page, "Unpin")
    expect(prompt).to_contain_text("“Later”. Yours clears it.")
    press(ann.page, "Keep mine")
    expect(ann.page.locator(".verdict")).to_contain_text("Recommended")


def test_keep_mine_asks_again_about_a_later_change(pair):
    ann, eddy = pair
    box = ann.open("?select=Tag").get_by_label("How many exist")
    box.fill("2")
    expect(ann.bar).to_have_text("Not saved")
    eddy.open("?select=Tag")
    eddy.enter("How many exist", "85")
    expect(ann.page.locator(".sentence")).to_contain_text("85")
    box.press("Enter")
    expect(ann.page.locator(".conflict")).to_contain_text("“85”")
    look(ann.page, "form")
    eddy.enter("How many exist", "90")
    expect(ann.page.locator(".sentence")).to_contain_text("90")
    press(ann.page, "Keep mine")
    expect(ann.page.locator(".conflict")).to_contain_text("“90”")
    press(ann.page, "Use theirs")
    expect(box).to_have_value("90")
    expect(ann.bar).to_have_text("Saved")


def test_a_description_outlasts_its_field_and_a_reload_and_returns_with_it(pair):
    ann, eddy = pair
    ann.open("?select=Tag.label").get_by_text("Description and mixed types").click()
    box = ann.page.get_by_label("Description", exact=True)
    box.press_sequentially("Shown in the cloud")
    eddy.post("element/delete/?element=Tag.label")
    for _ in range(2):
        expect(ann.held.get_by_label("What you typed")).to_have_value("Shown in the cloud")
        expect(ann.bar).to_have_text("Not saved")
        expect(ann.page.locator(".notice.error")).to_have_count(0)
        look(ann.page, "held")
        ann.page.reload()
    eddy.post("undo/")
    expect(box).to_have_value("Shown in the cloud")
    expect(ann.held).to_have_count(0)
    box.press("Tab")
    expect(ann.bar).to_have_text("Saved")
    assert ann.stored("entities", "Tag")["fields"][0]["description"] == "Shown in the cloud"


def test_text_that_returns_after_a_reload_still_meets_a_conflict(pair):
    ann, eddy = pair
    box = ann.open("?select=Tag").get_by_label("How many exist")
    box.fill("2")
    eddy.post("save/?form=entity&element=Tag", form={"count": "85", "was-count": '"800"'})
    ann.page.reload()
    expect(box).to_have_value("2")
    box.press("Enter")
    expect(ann.page.locator(".conflict")).to_contain_text("“85”")
    box.press("Escape")
    expect(box).to_have_value("85")
    expect(ann.bar).to_have_text("Saved")


def test_a_name_typed_on_the_diagram_outlasts_a_reload_and_meets_a_conflict(pair):
    ann, eddy = pair
    page = ann.open("?view=entities")
    card = page.locator('#sheet [data-kind="entity"][data-name="Tag"] a').first
    box = page.get_by_role("textbox", name="Name of entity Tag")
    card.press("F2")
    box.fill("Topic")
    page.reload()
    expect(ann.held.get_by_label("What you typed")).to_have_value("Topic")
    card.press("F2")
    expect(box).to_have_value("Topic")
    eddy.post("save/?form=entity&element=Tag", form={"name": "Label", "was-name": '"Tag"'})
    box.press("Enter")
    expect(page.locator(".conflict")).to_contain_text("was set to “Label”")
    press(page, "Keep mine")
    expect(ann.bar).to_have_text("Saved")
    expect(page.locator("#outline-entity")).to_contain_text("Topic")


def test_text_outlasts_signing_out_and_going_elsewhere(pair, app):
    ann, _ = pair
    page = ann.open("?select=Tag")
    page.get_by_label("New comment").fill("Half a thought")
    page.locator("#outline").get_by_title("User", exact=True).click()
    expect(ann.held).to_contain_text("waiting where you left it")
    cookies = page.context.cookies()
    page.context.clear_cookies(name="nestwise_session")
    ann.enter("How many exist", "77")
    expect(page.locator(".notice.error")).to_contain_text("signed out")
    page.reload()
    expect(page).to_have_url(re.compile("sign-in"))
    expect(ann.held).to_have_count(0)
    page.context.add_cookies(cookies)
    expect(ann.open("?select=User").get_by_label("How many exist")).to_have_value("77")
    page.get_by_role("link", name="Go back").click()
    expect(page.get_by_label("New comment")).to_have_value("Half a thought")
    page.get_by_label("New comment").press("Control+Enter")
    expect(page.locator(".prose")).to_have_text("Half a thought")
    expect(ann.bar).to_have_text("Saved")
    assert ann.stored("entities", "User")["count"] == 77


def test_a_reply_outlasts_its_thread_and_a_verdict_note_its_review(pair):
    ann, eddy = pair
    reviewer = eddy.page.locator("body").get_attribute("data-user")
    ann.post("reviews/ask/", form={"title": "First cut", "reviewers": reviewer})
    ann.post("threads/new/", form={"body": "Is this all?"})
    eddy.open("reviews/1/").get_by_label("Reply").fill("Half a reply")
    eddy.page.get_by_label("Your verdict").fill("Half a verdict")
    change = ann.open("reviews/1/").locator(".revise form").get_attribute("hx-post")
    ann.post(change.split("/", 3)[3], form={"delete": "1"})
    eddy.page.route("**/verdict/", lambda route: route.abort())
    for name in ("Request changes", "Try again"):
        with eddy.page.expect_request("**/verdict/") as sent:
            press(eddy.page, name)
        assert "verdict=changes" in sent.value.post_data
    ann.post("reviews/1/withdraw/")
    expect(eddy.held).to_have_count(2)
    texts = eddy.held.get_by_label("What you typed")
    assert {box.input_value() for box in texts.all()} == {"Half a reply", "Half a verdict"}
    look(eddy.page, "review")
    assert serious_violations(eddy.page) == []
    for _ in range(2):
        expect(eddy.bar).to_have_text("Not saved")
        eddy.held.get_by_role("button", name="Discard").first.click()
    expect(eddy.bar).to_have_text("Saved")


def test_a_refused_field_waits_while_the_next_ones_are_typed(pair):
    ann, _ = pair
    ann.open("?select=User").get_by_label("New field", exact=True).focus()
    ann.page.keyboard.type("name\ndel")
    expect(ann.held).to_contain_text("“name” already exists")
    ann.page.keyboard.type("ta\necho\n")
    expect(ann.page.locator(".field-row").last).to_contain_text("echo")
    expect(ann.bar).to_have_text("Not saved")
    look(ann.page, "field")
    ann.enter("What you typed", "nickname")
    expect(ann.bar).to_have_text("Saved")
    assert ann.field_names("User")[3:] == ["delta", "echo", "nickname"]


def test_fields_typed_offline_outlast_a_reload_and_arrive_once(pair):
    ann, _ = pair
    ann.open("?select=Tag").get_by_label("New field", exact=True).focus()

    def lose_the_answer(route):
        route.fetch()
        route.abort()

    ann.page.route("**/save/*", lose_the_answer)
    ann.page.keyboard.type("arrived\n")
    expect(ann.held).to_have_count(1)
    ann.page.unroute_all()
    ann.page.route("**/save/*", lambda route: route.abort())
    ann.page.keyboard.type("one\ntwo\n")
    expect(ann.held).to_have_count(3)
    expect(ann.bar).to_have_text("Not saved")
    ann.page.reload()
    expect(ann.held).to_have_count(3)
    settle(ann.page)
    ann.page.unroute_all()
    ann.page.context.set_offline(True)
    ann.page.context.set_offline(False)
    expect(ann.bar).to_have_text("Saved")
    assert ann.field_names("Tag") == ["label", "arrived", "one", "two"]


def test_a_double_click_makes_one(pair, app):
    ann, _ = pair
    page = ann.open("?new=relationship")
    # With the inspector held back, a fresh form lies under the second press.
    page.route("**/inspector/*", lambda route: None)
    add = page.locator("#inspector").get_by_role("button", name="Add relationship")
    for _ in range(2):
        with page.expect_response("**/save/*"):
            add.press("Enter")
        expect(ann.bar).to_have_text("Saved")
    assert len(ann.stored("relationships", None)) == 4

    page.goto(app.url)
    page.get_by_label("Name of a new design").fill("Twice")
    page.get_by_role("button", name="Create design").dblclick(delay=40)
    page.wait_for_url("**/d/**")
    assert page.request.get(app.url).text().count(">Twice</a>") == 1
