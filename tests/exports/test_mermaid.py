"""Mermaid itself parses and draws the export."""

import json
import subprocess
from xml.etree import ElementTree

import pytest

from designer.design.model import Design
from designer.exports.mermaid import entity_diagram
from tests.support.awkward_names import NAMES, awkward_design
from tests.support.designs import random_design
from tests.support.exports import DESIGN_NAMES, exported, named_design
from tests.support.programs import NODE_MODULES, node_package
from tests.support.sketch import design, field, link, shared

DRAW = """
import { readFileSync } from "node:fs";
import mermaid from "mermaid";
const drawings = [];
for (const text of JSON.parse(readFileSync(0, "utf8"))) {
  await mermaid.parse(text);
  drawings.push((await mermaid.render("drawing", text)).svg);
}
console.log(JSON.stringify(drawings));
"""


def drawn_texts(*sources):
    """For each source, the labels in Mermaid's drawing of it."""
    node_package("mermaid")
    done = subprocess.run(
        ["node", "--input-type=module", "-e", DRAW],
        input=json.dumps(sources),
        capture_output=True,
        encoding="utf-8",
        cwd=NODE_MODULES.parent,
    )
    assert done.returncode == 0, done.stderr[-2000:]
    return [
        ["".join(text.itertext()) for text in ElementTree.fromstring(svg).findall(".//{*}text")]
        for svg in json.loads(done.stdout)
    ]


def squeezed(texts):
    """Without spaces, at which Mermaid breaks lines."""
    return ["".join(text.split()) for text in texts]


def test_every_entity_and_relationship_is_drawn_under_its_name():
    designs = [*map(named_design, DESIGN_NAMES), *map(random_design, range(25)), Design(name="No")]
    for one, texts in zip(designs, drawn_texts(*map(entity_diagram, designs)), strict=True):
        names = [element.name for element in one.entities + one.relationships]
        assert set(squeezed(names)) <= set(squeezed(texts))


def test_awkward_names_stay_text():
    [texts] = drawn_texts(entity_diagram(awkward_design()))
    for name in squeezed(NAMES[:-1]):
        assert squeezed(texts).count(name) >= 3, "as an entity, a relationship and a field"


def test_mermaid_refuses_what_is_not_escaped():
    with pytest.raises(AssertionError, match=r"(?i)error"):
        drawn_texts('erDiagram\n    "a"b" {\n        string unit price now\n    }\n')


def test_keys_and_cardinalities():
    fields = [
        field("sku"),
        field("tags", "array", items={"type": "int"}),
        field("ean", unique=True),
    ]
    entities = [{"name": "A", "key": ["sku"], "fields": fields}, {"name": "B"}]
    links = [link("A", "B", parents={"min": 1}), shared("A", "B", 3, 3, name="both")]
    assert [line.strip() for line in entity_diagram(design(entities, links)).splitlines()] == [
        "erDiagram", '"A" {', "string sku PK", "int[] tags", "string ean UK", "}", '"B"',
        '"A" ||--o{ "B" : "b"', '"A" }o--o{ "B" : "both"',
    ]  # fmt: skip


@pytest.mark.parametrize("target", ["mongodb", "cosmos"])
def test_it_is_part_of_the_export(target):
    assert '"Post" ||--o{ "Comment"' in exported("blog", target).files["diagram.mmd"].text()
