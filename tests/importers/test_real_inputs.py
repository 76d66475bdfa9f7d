"""The real dumps, exports and schemas in ../shared/inputs."""

import json

import pytest

from designer.importers.sql.dialects import DIALECTS
from tests.importers.support import entities, imported
from tests.support.programs import SHARED, shared


def names(folder):
    return sorted(path.name for path in (SHARED / "inputs" / folder).glob("*")) or ["absent"]


def read(*paths):
    files = {path.split("/")[1]: shared(f"inputs/{path}").read_bytes() for path in paths}
    return imported(files, enums=True)


def expected(folder, name):
    return json.loads(shared("inputs/expected.json").read_text())[folder][name]


@pytest.mark.parametrize("name", names("sql"))
def test_every_table_and_key_is_there(name):
    design, report = read(f"sql/{name}")
    joins = [link for link in design.relationships if link.kind == "many-to-many"]
    keys = sum(1 + (link in joins) for link in design.relationships if not link.inferred)
    wanted = expected("sql", name)
    assert (len(design.entities) + len(joins), keys) == (wanted["tables"], wanted["foreign_keys"])
    assert report.understood[0].text.startswith(DIALECTS[wanted["dialect"]].label)
    assert "Could not be read" not in [topic.title for topic in report.topics()]


def test_three_dialects_of_chinook_give_the_same_figures():
    def figures(dialect):
        design = read(f"sql/chinook.{dialect}.sql").design
        links = sorted(
            (k.parent, k.child, k.children.avg, k.children.seen) for k in design.relationships
        )
        return {entity.name: entity.count for entity in design.entities}, links

    counts, links = figures("sqlite")
    assert (counts["Track"], counts["InvoiceLine"]) == (3503, 2240)
    assert ("Invoice", "InvoiceLine", 5.44, 14) in links
    assert figures("mysql") == figures("postgresql") == (counts, links)


@pytest.mark.parametrize("name", names("documents"))
def test_every_document_is_counted(name):
    count = read(f"documents/{name}").design.entities[0].count
    wanted = expected("documents", name)
    assert count == (127 if wanted["layout"] == "object" else wanted["documents"])


def test_references_across_the_cosmicworks_files():
    result = read("documents/cosmicworks.product.json", "documents/cosmicworks.productmeta.json")
    assert [case.name for case in entities(result)["Productmeta"].variants.cases] == [
        "category",
        "tag",
    ]
    found = {(link.stored_as, link.copies) for link in result.design.relationships}
    assert found == {("parent_ref", ()), ("child_refs", ("Productmeta.name",))}
