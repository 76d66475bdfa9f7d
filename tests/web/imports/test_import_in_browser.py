import json

from playwright.sync_api import expect

from tests.support.browser import serious_violations

DROP = """([name, text]) => {
    const dataTransfer = new DataTransfer();
    dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true}));
}"""
TABLES = """create table users (id int primary key);
create table logs (id int primary key, user_id int);
create table posts (id int primary key, user_id int references users);"""


def saved_design(page):
    page.wait_for_url(lambda url: "/import/" not in url)
    page.get_by_role("link", name="Nestwise: all designs").click()
    link = page.locator("a", has_text="Download the design file").first
    return page.request.get(link.evaluate("link => link.href")).json()


def test_drop_untick_create_then_paste_and_add(page):
    page.get_by_role("link", name="Import SQL").click()
    page.wait_for_load_state()
    page.evaluate(DROP, ["forum.sql", TABLES])
    expect(page.locator("#tally")).to_have_text("3 entities and 2 relationships")
    assert serious_violations(page) == []
    page.get_by_role("checkbox", name="Log", exact=True).uncheck()
    expect(page.locator("#tally")).to_have_text("2 entities and 1 relationship")
    page.get_by_role("button", name="Create design").click()
    assert [entity["name"] for entity in saved_design(page)["entities"]] == ["User", "Post"]

    page.get_by_role("link", name="forum").click()
    page.get_by_role("link", name="Import", exact=True).click()
    page.wait_for_load_state()
    documents = [{"mood": ["calm", "wild"][n % 2]} for n in range(40)]
    page.get_by_label("Or paste text").fill(f"forum> db.moods.find()\n{json.dumps(documents)}")
    page.get_by_role("checkbox", name="Mood.mood").uncheck()
    page.get_by_role("button", name="Add to the design").click()
    design = saved_design(page)
    assert [entity["name"] for entity in design["entities"]] == ["User", "Post", "Mood"]
    assert "calm" not in json.dumps(design)
