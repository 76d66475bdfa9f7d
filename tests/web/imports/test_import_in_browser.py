import gzip
import json

import bson
import pytest
from playwright.sync_api import expect

from tests.importers.models.test_mongoose import NEST
from tests.importers.models.test_projects import zipped
from tests.support.browser import serious_violations, settle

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
    documents = [{"mood": ["calm", "wild"][n % 2], "size": ["S", "XL"][n % 2]} for n in range(40)]
    page.get_by_label("Or paste text").fill(f"forum> db.moods.find()\n{json.dumps(documents)}")
    expect(page.get_by_role("checkbox", name="Mood.mood")).not_to_be_checked()
    page.get_by_role("checkbox", name="Mood.size").check()
    page.get_by_role("button", name="Add to the design").click()
    design = saved_design(page)
    assert [entity["name"] for entity in design["entities"]] == ["User", "Post", "Mood"]
    assert "calm" not in json.dumps(design)
    assert design["entities"][-1]["fields"][-1]["enum"] == ["S", "XL"]


def write(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder


def drop_from_disk(page, path):
    """As the system does it: only a real drop has folders in it."""
    session = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(path)], "dragOperationsMask": 1}
    for kind in ("dragEnter", "dragOver", "drop"):
        session.send("Input.dispatchDragEvent", {"type": kind, "x": 400, "y": 250, "data": data})


def test_folders_chosen_and_dropped_keep_what_was_set(page, tmp_path):
    migrations = {
        "1_plots/up.sql": "create table plots (id int primary key);",
        "1_plots/down.sql": "drop table plots;",
        "10_rename/up.sql": "alter table plots rename column area to size;",
        "2_area/up.sql.gz": gzip.compress(b"alter table plots add area int;"),
        "README.md": "Secret notes",
        ".git/objects/ab": "",
    }
    dump = {
        "shop/bikes.bson": bson.encode({"_id": 1, "gears": 3}),
        "shop/bikes.metadata.json": '{"indexes": [], "collectionName": "bikes"}',
    }
    page.get_by_role("link", name="Import SQL").click()
    page.wait_for_load_state()
    page.get_by_label("Choose a folder").set_input_files(write(tmp_path / "garden", migrations))
    expect(page.locator("#tally")).to_have_text("1 entity and 0 relationships")
    for name in ("garden/README.md", "garden/1_plots/down.sql", "garden/.git"):
        expect(page.get_by_text(name, exact=True)).to_have_count(1)
    page.get_by_label("Database").select_option("cosmos")
    page.get_by_label("Name", exact=True).fill("Allotments")

    page.get_by_label("Or paste text").fill("{oops")
    expect(page.locator("#preview").get_by_role("alert")).to_be_visible()
    page.get_by_label("Or paste text").fill("")
    drop_from_disk(page, write(tmp_path / "dump", dump))
    expect(page.locator("#tally")).to_have_text("2 entities and 0 relationships")
    write(tmp_path, {"shed.yaml": "type: object\nproperties:\n  on: {type: boolean}"})
    page.get_by_label("Choose files").set_input_files(tmp_path / "shed.yaml")
    expect(page.locator("#tally")).to_have_text("3 entities and 0 relationships")
    page.get_by_role("button", name="Create design").click()
    page.wait_for_url(lambda url: "/import/" not in url)
    page.goto(page.url.split("/d/")[0])
    row = page.locator("li, tr, article", has_text="Allotments").first
    link = row.locator("a", has_text="Download the design file")
    design = page.request.get(link.evaluate("link => link.href")).json()
    assert design["target"] == "cosmos"
    assert [[field["name"] for field in entity["fields"]] for entity in design["entities"]] == [
        ["id", "size"], ["_id", "gears"], ["on"],
    ]  # fmt: skip


@pytest.mark.parametrize("label", ["Choose files", "Upload a design file"])
def test_the_same_file_can_be_chosen_again_after_back(page, tmp_path, label):
    is_import = label == "Choose files"
    path = write(tmp_path, {"a": TABLES if is_import else '{"format": 1, "name": "Again"}'}) / "a"
    if is_import:
        page.get_by_role("link", name="Import SQL").click()
        page.wait_for_load_state()
    made = set()
    for _ in range(2):
        with page.expect_file_chooser() as chooser:
            page.get_by_text(label, exact=True).click()
        chooser.value.set_files(path)
        if is_import:
            page.get_by_role("button", name="Create design").click()
        page.wait_for_url("**/d/**")
        made.add(page.url)
        page.go_back()
        settle(page)
    assert len(made) == 2


def test_a_project_and_then_its_documents(page, tmp_path):
    page.get_by_role("link", name="Import SQL").click()
    page.wait_for_load_state()
    project = {"package.json": "{}", "src/pets.ts": NEST, "dist/pets.js": "new Schema({a: 1})"}
    page.locator("#folder-chooser").set_input_files(write(tmp_path / "vet", project))
    expect(page.locator("#tally")).to_have_text("3 entities and 2 relationships")
    page.get_by_role("button", name="Create design").click()
    page.wait_for_url(lambda url: "/import/" not in url)

    page.get_by_role("link", name="Import", exact=True).click()
    page.wait_for_load_state()
    (tmp_path / "data.zip").write_bytes(zipped({"people.json": '[{"name": "A"}, {"age": 2}]'}))
    page.locator("#chooser").set_input_files(tmp_path / "data.zip")
    expect(page.get_by_text("already there as Owner")).to_be_visible()
    expect(page.get_by_text("name is required, but some documents lack it")).to_be_visible()
    page.get_by_role("button", name="Add to the design").click()
    counts = {entity["name"]: entity.get("count") for entity in saved_design(page)["entities"]}
    assert counts == {"Pet": None, "Owner": 2, "Visit": None}
