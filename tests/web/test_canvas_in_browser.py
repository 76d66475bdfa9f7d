"""The canvas, used as a person would use it."""

import re
import time

import pytest
from playwright.sync_api import expect

from designer.design.file import write_design
from designer.importers.reading import import_sources
from designer.importers.streams import Source
from tests.support.browser import PATIENCE_MS, serious_violations, settle, visitor
from tests.support.firefox import running_firefox
from tests.support.marks import slow_but
from tests.support.programs import shared

CORNERS = """Object.fromEntries([...document.querySelectorAll("#sheet [data-card]")].map(card => {
    const { e, f } = card.transform.baseVal[0].matrix;
    return [card.firstElementChild.dataset.name, [Math.round(e), Math.round(f)]];
}))"""
# The size on the screen of the name that each card shows, and whether all of it is in view.
NAMES = """[...document.querySelectorAll("#sheet .dg-card")].map(card => {
    const name = [...card.querySelectorAll(":scope > a text")].find(text => text.getBoundingClientRect().width);
    const [box, room] = [name, document.getElementById("canvas")].map(part => part.getBoundingClientRect());
    const isInView = box.left > room.left && box.right < room.right && box.top > room.top && box.bottom < room.bottom;
    return isInView ? name.getAttribute("font-size") * box.width / name.getBBox().width : 0;
})"""  # noqa: E501


class Chromium:
    """Answers to the same few calls as `Firefox`."""

    def __init__(self, page):
        self.goto, self.evaluate, self.press = page.goto, page.evaluate, page.keyboard.press
        self.mouse, self.wait_for = page.mouse, page.wait_for_selector

    def click(self, x, y, times=1):
        self.mouse.click(x, y, click_count=times)

    def drag(self, start, end):
        self.mouse.move(*start)
        self.mouse.down()
        self.mouse.move(*end, steps=3)
        self.mouse.up()


class Hands:
    def __init__(self, browser):
        self.browser = browser

    def until(self, expression):
        """Its value, once that is true and the page is at rest."""
        deadline, calm = time.monotonic() + PATIENCE_MS / 1000, 0
        while calm < 3:
            assert time.monotonic() < deadline, expression
            time.sleep(0.04)
            value = self.browser.evaluate(
                f"!document.querySelector('.htmx-request') && {expression}"
            )
            calm = calm + 1 if value else 0
        return value

    def middle(self, selector):
        box = self.until(f"document.querySelector({selector!r})?.getBoundingClientRect().toJSON()")
        return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2

    def click(self, selector, times=1):
        self.browser.click(*self.middle(selector), times)

    def type(self, text):
        self.until("document.activeElement.matches('input, textarea')")
        for character in text:
            self.browser.press("Enter" if character == "\n" else character)

    def corners(self):
        return self.until(CORNERS)

    def saved(self, action):
        revision = self.until("document.body.dataset.revision")
        action()
        self.until(f"document.body.dataset.revision != {revision}")


def card(name):
    return f"#sheet .dg-card[data-name={name}]"


def title(name):
    return f"{card(name)} > a > .dg-name"


@pytest.fixture(params=slow_but(["chromium", "firefox"], "chromium"))
def browser(request, app, page, tmp_path):
    if request.param == "chromium":
        yield Chromium(page)
        return
    with running_firefox(tmp_path) as firefox:
        firefox.goto(app.url)
        for cookie in app.cookies:
            firefox.ask("AddCookie", cookie={key: cookie[key] for key in ("name", "value")})
        firefox.goto(app.url)
        yield firefox


def test_a_design_is_drawn_arranged_and_exported(browser):
    hands = Hands(browser)
    hands.click("input[name=name]")
    hands.type("Shop\n")
    browser.wait_for("#canvas")
    hands.click("[data-set=view][value=entities]")
    x, y = hands.middle("#canvas")

    for name, at in (("Order", (x - 300, y - 250)), ("Item", (x + 100, y + 150))):
        browser.click(*at, 2)
        hands.type(f"{name}\n")
        assert hands.middle(card(name)) == pytest.approx(at, abs=90)
    hands.click(f"{card('Item')} > .dg-foot", 2)
    hands.type("price\nlabel\n")
    hands.middle(f"{card('Item')} [data-name=label]")
    browser.press("Escape")
    hands.click(title("Item"), 2)
    hands.type("Line\n")

    browser.drag(hands.middle(f"{card('Order')} > .dg-handle"), hands.middle(title("Line")))
    hands.click(".editor-new-relationship button.primary")
    hands.middle("#sheet .dg-arrow")

    before, (x, y) = hands.corners(), hands.middle(title("Line"))
    hands.saved(lambda: browser.drag((x, y), (x + 60, y - 200)))
    after = hands.corners()
    assert after["Order"] == before["Order"]
    assert after["Line"][1] < before["Line"][1] - 150
    assert hands.middle(title("Line")) == pytest.approx((x + 60, y - 200), abs=2)
    hands.saved(lambda: browser.press("ArrowDown"))
    assert hands.corners()["Line"][1] == after["Line"][1] + 10
    hands.saved(lambda: browser.press("Control+z"))
    browser.goto(browser.evaluate("location.href"))
    hands.middle(card("Line"))
    assert hands.corners() == after

    hands.click("#note")
    hands.type("Ask legal")
    hands.click(".typing .primary")
    hands.until("document.querySelector('.dg-sticky')?.textContent.includes('Ask legal')")
    hands.saved(lambda: hands.click("#tidy"))
    assert hands.corners()["Line"] != after["Line"]

    hands.click("nav[aria-label=Design] a[href$='/export/']")
    browser.wait_for("a[href*='setup.js']")


@pytest.mark.parametrize("start", ["canvas", "form"])
def test_fields_typed_before_a_new_entity_has_opened_are_its_fields(page, start):
    hands = open_blog(page)
    if start == "canvas":
        page.locator("#canvas").dblclick(position={"x": 8, "y": 300})
    else:
        page.keyboard.press("Alt+e")
    hands.type("Loan")
    page.route("**/inspector/*", lambda route: None)
    page.keyboard.type("\ndueAt\nfe")
    hands.browser.wait_for(card("Loan"))
    page.unroute_all()
    expect(page.locator(".editor-new-field [name=name]")).to_be_focused()
    page.keyboard.type("e\n")
    rows = page.locator(f"{card('Loan')} .dg-row[data-kind=field]")
    expect(rows).to_have_text([re.compile("dueAt"), re.compile("fee")])


def open_blog(page):
    page.locator(".examples").get_by_role("button", name="Blog", exact=True).click()
    expect(page.locator("#sheet svg")).to_be_visible()
    return Hands(Chromium(page))


@pytest.mark.slow
def test_several_cards_move_together_and_a_colleague_sees_it(page, app, chromium):
    hands = open_blog(page)
    hands.middle(card("Post"))
    before = hands.corners()
    with visitor(chromium) as other:
        other.context.add_cookies(app.cookies)
        other.goto(page.url)
        expect(other.locator(card("Post"))).to_be_visible()
        page.bring_to_front()
        tag = page.locator(card("Tag")).bounding_box()
        page.keyboard.down("Shift")
        hands.browser.drag((tag["x"] + tag["width"] + 15, tag["y"] - 20), hands.middle(card("Tag")))
        hands.click(title("User"))
        page.keyboard.up("Shift")
        expect(page.locator("#sheet .picked")).to_have_count(2)
        x, y = hands.middle(title("Tag"))
        hands.saved(lambda: hands.browser.drag((x, y), (x + 25, y + 10)))
        after = hands.corners()
        assert {name for name in before if before[name] != after[name]} == {"Tag", "User"}
        Hands(Chromium(other)).until(f"{CORNERS}.Tag[0] == {after['Tag'][0]}")
    assert serious_violations(page) == []

    page.locator(f"{card('Comment')} > a").focus()
    page.keyboard.press("Space")
    hands.saved(lambda: [page.keyboard.press("Shift+ArrowUp") for _ in range(2)])
    nudged = hands.corners()
    assert [after[name][1] - nudged[name][1] for name in ("Comment", "Tag", "Post")] == [
        100,
        100,
        0,
    ]
    hands.click("[data-set=view][value=entities]")
    hands.click("[data-set=view][value=documents]")
    assert hands.corners() == nudged


def test_a_finger_moves_a_card_and_pans_the_rest(page, app, chromium):
    with visitor(chromium, viewport={"width": 390, "height": 844}, has_touch=True) as phone:
        phone.context.add_cookies(app.cookies)
        phone.goto(app.url)
        hands = open_blog(phone)
        phone.locator("#canvas").scroll_into_view_if_needed()
        screen = phone.context.new_cdp_session(phone)

        def swipe(x, y, down):
            for kind, at in (("Start", y), ("Move", y + down / 2), ("Move", y + down), ("End", 0)):
                points = [{"x": x, "y": at}] if at else []
                screen.send(
                    "Input.dispatchTouchEvent", {"type": f"touch{kind}", "touchPoints": points}
                )

        post, before = hands.middle(card("Post")), hands.corners()
        hands.saved(lambda: swipe(*hands.middle(card("Tag")), -40))
        after = hands.corners()
        assert after["Tag"][1] < before["Tag"][1] - 40
        assert hands.middle(card("Post")) == post
        swipe(4, post[1], 40)
        assert hands.middle(card("Post"))[1] == pytest.approx(post[1] + 40, abs=2)
        assert hands.corners() == after
        now = time.time()
        for kind in ("Start", "End") * 2:
            at = [{"x": 6, "y": post[1]}] if kind == "Start" else []
            event = {"type": f"touch{kind}", "touchPoints": at, "timestamp": now}
            screen.send("Input.dispatchTouchEvent", event)
        expect(phone.get_by_role("textbox", name="New entity")).to_be_focused()


def open_dump(page, app, name):
    with shared(f"inputs/sql/{name}").open("rb") as file:
        content = write_design(import_sources([Source(name, file)]).design).encode()
    page.set_viewport_size({"width": 1440, "height": 900})
    page.goto(app.url)
    upload = {"name": "a.design.json", "mimeType": "application/json", "buffer": content}
    page.get_by_label("Upload a design file").set_input_files(upload)
    expect(page.locator("#sheet svg")).to_be_visible()
    settle(page)


@pytest.mark.parametrize("name", ["sakila.mysql.sql", "northwind.sqlserver.sql"])
def test_an_import_opens_with_every_name_legible(page, app, name):
    open_dump(page, app, name)
    for view in ("Documents", "Entities"):
        page.get_by_role("button", name=view, exact=True).click()
        settle(page)
        sizes = page.evaluate(NAMES)
        assert len(sizes) > 8
        assert min(sizes) >= 11
    for _ in range(2):
        page.get_by_label("Zoom out").click()
    expect(page.locator("#sheet .dg-row").first).to_be_hidden()
    assert min(page.evaluate(NAMES)) >= 11


def test_a_large_import_opens_as_areas_that_can_be_entered(page, app):
    open_dump(page, app, "fineract.mysql.sql")
    areas = page.locator("#sheet .dg-card")
    assert {"Loan", "Savings", "Client"} < set(
        areas.evaluate_all("all => all.map(a => a.dataset.name)")
    )
    assert min(page.evaluate(NAMES)) >= 11
    page.locator(card("Client")).click()
    expect(page.locator(card("MClient"))).to_be_visible()
    expect(page.locator(card("MLoan"))).to_have_count(0)
    settle(page)
    assert min(page.evaluate(NAMES)) >= 11

    page.locator("#search").fill("MLoan")
    page.locator("#outline").get_by_text("MLoan", exact=True).click()
    expect(page.locator(card("MLoan"))).to_be_in_viewport()
    page.get_by_role("button", name="All areas").click()
    expect(page.locator(card("Savings"))).to_be_visible()
