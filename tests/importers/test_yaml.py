import json

import pytest

from designer.errors import InputError
from tests.importers.support import entities, fields, imported, notes

API = """\
# Comments, and words that SQL has too: create table x (a int);
openapi: 3.1.0
info: {title: Harbour, version: 1.10}
paths: {}
components:
  schemas:
    Berth:
      type: object
      required: [on]
      properties:
        on: &switch
          type: string
          enum: [no, on, NO, 2024-01-31, 1_000, 12:30, "7", !!str 8]
        200:
          <<: *switch
          default: no
        depth: {type: [number, null], minimum: 1e1, maximum: 0o17, multipleOf: 2}
        slots: {type: integer, maximum: 010}
"""
WORDS = ["no", "on", "NO", "2024-01-31", "1_000", "12:30", "7", "8"]


@pytest.mark.parametrize(
    "files",
    [
        {"harbour.yaml": API.replace("\n", "\r\n").encode("utf-8-sig")},
        {"pasted.txt": f"```yaml {API}```"},
    ],
)
def test_values_mean_what_yaml_1_2_says(files):
    result = imported(files)
    assert fields(entities(result)["Berth"]) == {
        "on": {"type": "string", "required": True, "enum": WORDS},
        "200": {"type": "string", "default": "no", "enum": WORDS},
        "depth": {"type": "double", "nullable": True, "min": 10, "max": 15},
        "slots": {"type": "long", "max": 10},
    }
    assert notes(result, "skipped") == [(17, "Berth.depth: multipleOf 2")]


def test_a_description_in_several_files_gives_each_entity_once():
    result = imported(
        {
            "api/main.yaml": "openapi: 3.0.0\ncomponents: {schemas: {Boat: {$ref: b/Boat.yaml}}}",
            "api/b/Boat.yaml": "type: object\nproperties:\n  hull: {$ref: Hull.yaml}\n"
            "  flag: {$ref: '../common.yaml#/Flag'}",
            "api/a/Hull.yaml": "type: integer",
            "api/b/Hull.yaml": "type: string\nenum: [wood]",
            "api/common.yaml": "Flag:\n  type: boolean",
            "more.json": json.dumps({"properties": {"hull": {"$ref": "api/a/Hull.yaml"}}}),
        }
    )
    assert list(entities(result)) == ["Boat", "More"]
    assert fields(entities(result)["Boat"]) == {
        "hull": {"type": "string", "enum": ["wood"]},
        "flag": {"type": "bool"},
    }
    assert notes(result, "skipped") == []


DOUBLING = "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))
DEEPENING = "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(200))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("properties:\n\ta: {}", "line 3: YAML is indented with spaces"),
        ("properties:\n  a: {type: [string}\n", "line 3: this is not valid YAML"),
        ("properties:\n  a: {}\n  a: {type: string}", "line 4: “a” is given twice"),
        ("default: !!python/object/apply:os.getcwd []", "line 2: the tag"),
        ("properties: &p\n  a: *p", "line 3: no complete &p"),
        ("title: a\x01", "line 2: YAML allows no control"),
        ("a0: &a0 [x]\n" + DOUBLING, "aliases repeat more than"),
        ("a0: &a0 [x]\n" + DEEPENING, "nests more than"),
        ("a: " + "[" * 5000, "line 2: .*nest"),
    ],
    ids=lambda value: value[:20],
)
def test_faults_are_refused_with_their_line(text, message):
    with pytest.raises(InputError, match=message):
        imported({"a.yaml": f"type: object\n{text}"})
