"""What an edit touches follows it, and what was just made or renamed stays in sight."""

from playwright.sync_api import expect

from designer.design.file import write_design
from tests.support import sketch
from tests.support.browser import settle
from tests.web.test_browser import enter, open_example, tab


def upload(page, design):
    file = {"name": "a.design.json", "mimeType": "application/json"}
    page.get_by_label("Upload a design file").set_input_files(
        file | {"buffer": write_design(design).encode()}
    )
    expect(page.locator("#sheet svg")).to_be_visible()


def find(page, text):
    page.locator("#search").fill(text)
    page.locator("#outline").get_by_text(text, exact=True).first.click()
    expect(page.locator("#inspector h2").first).to_have_text(text.rpartition(".")[2])
    settle(page)


def library(operations=()):
    member = sketch.entity("Member", fields=[sketch.field("id", "int")], area="People")
    fee = sketch.field("fee", "double", default=9.99)
    entities = [member, sketch.entity("Loan", fields=[fee], area="Desk")]
    loans = sketch.link("Member", "Loan", 50, name="loans", strategy="parent_ref")
    return sketch.design(entities, [loans], operations)


def test_an_index_on_a_copy_follows_a_rename(page):
    open_example(page, "Shop")
    find(page, "Product")
    page.locator("#inspector summary", has_text="indexes and expiry").click()
    enter(page, "Extra index", "categoryName")
    expect(page.locator("#inspector .listed")).to_contain_text("categoryName")
    find(page, "Category.name")
    enter(page, "Name", "title")
    expect(page.locator("#outline .selected").last).to_contain_text("Category.title")
    find(page, "Product")
    expect(page.locator("#inspector .listed")).to_contain_text("categoryTitle")


def test_a_partial_filter_is_checked_and_follows_a_rename(page):
    upload(page, library())
    find(page, "Loan")
    page.locator("#inspector summary", has_text="indexes and expiry").click()
    page.get_by_label("Only where").fill("fee != 0")
    enter(page, "Extra index", "label")
    expect(page.locator("#inspector")).to_contain_text("has no “not equal”")
    enter(page, "Only where", "fee > 0")
    expect(page.locator("#inspector .listed")).to_contain_text("label where fee > 0")
    find(page, "Loan.fee")
    enter(page, "Name", "fine")
    expect(page.locator("#outline .selected").last).to_contain_text("Loan.fine")
    find(page, "Loan")
    expect(page.locator("#inspector .listed")).to_contain_text("label where fine > 0")
    page.get_by_label("Remove the index on label").click()
    expect(page.locator("#inspector .listed")).to_have_count(0)


def test_a_renamed_id_stays_the_key_and_a_default_must_fit(page):
    upload(page, library())
    find(page, "Member.id")
    enter(page, "Name", "number")
    expect(page.locator("#inspector h2").first).to_have_text("number")
    find(page, "Member")
    expect(page.locator("#inspector .sentence")).to_contain_text("identified by number")
    find(page, "Loan.fee")
    page.locator("#inspector").get_by_label("Type", exact=True).select_option("int")
    expect(page.locator("#notices")).to_contain_text("efault")
    expect(page.get_by_label("Default", exact=True)).to_have_value("")
    enter(page, "Maximum", "5")
    enter(page, "Default", "7")
    expect(page.locator("#inspector")).to_contain_text("The default 7 is above the maximum, 5.")
    page.keyboard.press("Escape")


def test_a_search_finds_stored_names_and_no_filter_hides_what_is_new(page):
    upload(page, library())
    find(page, "Loan")
    page.keyboard.press("Control+k")
    page.keyboard.type("memberId\n")
    expect(page.locator("#outline .entry")).to_have_text(["loans.memberId"])
    expect(page.get_by_label("Parent", exact=True)).to_have_value("Member")
    page.keyboard.press("Alt+e")
    enter(page, "Name", "Book")
    expect(page.locator("#outline .selected")).to_have_text("Book")
    page.locator("#area").select_option("Desk")
    expect(page.locator("#outline .selected")).to_contain_text("not in Desk")
    page.keyboard.press("Alt+e")
    expect(page.locator(".editor-new-entity").get_by_label("Subject area")).to_have_value("Desk")
    enter(page, "Name", "Fine")
    expect(page.locator("#outline-entity .entry > span")).to_have_text(["Loan", "Fine"])
    expect(page.locator('#sheet [data-entity="Fine"]').first).to_be_visible()


def test_the_workload_turns_to_the_page_that_matters(page):
    reads = [sketch.operation("read", "Loan", n, f"Read {n}", limit=1) for n in range(1, 91)]
    upload(page, library(reads))
    tab(page, "Workload")
    page.get_by_role("button", name="Next").click()
    expect(page.locator(".pager")).to_contain_text("41 to 80")
    page.get_by_role("button", name="Costliest first").click()
    expect(page.get_by_role("link", name="Read 90")).to_be_in_viewport()
    page.get_by_role("link", name="Add operation").click()
    enter(page, "Name", "Fresh")
    row = page.locator(".operation", has_text="Fresh")
    expect(row).to_be_in_viewport()
    settle(page)
    enter(page, "Times a second", "1M")
    expect(page.locator(".pager")).to_contain_text("1 to 40")
    expect(row).to_be_in_viewport()


def test_a_phone_shows_the_name_input_the_saved_state_and_long_titles(page):
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.get_by_label("Name of a new design").bounding_box()["width"] > 250
    upload(page, library().replace(name="Long" * 30))
    find(page, "Loan")
    enter(page, "Name", "Lengthy" * 15)
    expect(page.locator("#inspector h2").first).to_contain_text("Lengthy")
    expect(page.locator("#saved")).to_be_in_viewport()
    for name in ("Advice", "Import", "History"):
        tab(page, name)
        assert page.evaluate("document.documentElement.scrollWidth") == 390, name
