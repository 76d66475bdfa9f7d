"""Exports to test, and the wrong documents that their schemas and models must refuse."""

import copy
import json
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from bson import json_util
from bson.binary import UuidRepresentation

from designer.advice import advise
from designer.cli import main
from designer.design.file import load_design
from designer.examples import EXAMPLES, load_example
from designer.exports import Export
from designer.targets.mongodb.exports.definitions import create_options, index_definitions
from tests.support.programs import shared

SHARED_DESIGNS = ("shared/blog", "shared/awkward")
# Real schemas whose shapes use each other, and themselves.
RECURSIVE = ("inputs/jsonschema/swagger-2.0.schema.json", "inputs/jsonschema/avro.schema.json")
DESIGN_NAMES = (*EXAMPLES, *SHARED_DESIGNS, *RECURSIVE, "every-type")
EXTENDED_JSON = json_util.JSONOptions(
    tz_aware=True, uuid_representation=UuidRepresentation.STANDARD
)


def named_design(name):
    if name == "every-type":
        from tests.support.every_type import EVERY_TYPE

        return EVERY_TYPE
    if name.startswith("inputs/"):
        return imported_design(shared(name))
    if name in SHARED_DESIGNS:
        return load_design(shared(f"designs/{name.removeprefix('shared/')}.design.json"))
    return load_example(name)


@cache
def imported_design(source):
    with TemporaryDirectory() as folder:
        assert main(["infer", str(source), "--out", f"{folder}/a.design.json"]) == 0
        return load_design(Path(folder, "a.design.json"))


def exported(design, target="mongodb", samples=5, **changes):
    design = named_design(design) if isinstance(design, str) else design
    return Export(advise(design.replace(**changes), target), samples)


def write(export, folder, *starts):
    """Writes the files whose paths start with one of `starts`, and returns the folder."""
    for path, file in export.files.items():
        if path.startswith(starts):
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(file.text(), encoding="utf-8")
    return folder


def read_json(export, path):
    return json.loads(export.files[path].text())


def samples(export, collection):
    """A collection's sample file, read as plain JSON."""
    return [json.loads(line) for line in export.files[f"samples/{collection.name}.jsonl"].chunks()]


def as_driver_values(export, document):
    if export.target.name == "cosmos":
        return document
    return json_util.loads(json.dumps(document), json_options=EXTENDED_JSON)


def create_collections(database, advice):
    """Does the work of setup.js through PyMongo, which starts far faster than mongosh."""
    export = Export(advice)
    for collection in advice.layout.collections:
        created = database.create_collection(collection.name, **create_options(export, collection))
        for index in index_definitions(collection):
            created.create_index(list(index.keys.items()), **index.options)


def spoiled(export, collection, document, is_filled_in=lambda slot: False):
    """(what is wrong, document) for each way to break one property of a sample, at any depth.

    It reads the layout, not the forms that the exporters share, so that it can disagree with them.
    """
    [root] = [
        root
        for root in collection.roots
        if len(collection.roots) == 1
        or any(
            s.value == document.get(s.name) for s in root.slots if s.name == collection.type_field
        )
    ]
    for what, path, value in _faults(export, root, document, (), is_filled_in):
        wrong = place = copy.deepcopy(document)
        for step in path[:-1]:
            place = place[step]
        if what == "missing":
            del place[path[-1]]
        else:
            place[path[-1]] = value
        yield f"{what} {path}", wrong


def _faults(export, node, stored, above, is_filled_in):
    if not export.design.allow_unknown_fields:
        yield "unknown", (*above, "notInTheDesign"), 1
    variants = export.layout.graph.entities[node.entity].variants if node.entity else None
    telling = variants and node.holding(variants.discriminator)
    for slot in node.slots:
        if slot.name not in stored or (slot.variant and slot.variant != stored[telling.name]):
            continue
        path, value = (*above, slot.name), stored[slot.name]
        # A driver gives a document without _id a new one.
        if slot.required and path != ("_id",) and not is_filled_in(slot):
            yield "missing", path, None
        if slot.many:
            yield "type", path, True
        if slot.node is not None and value:
            inner = (value[0], (*path, 0)) if slot.many else (value, path)
            yield from _faults(export, slot.node, *inner, is_filled_in)
        elif slot.field is not None and not slot.many and slot.field.shape is None:
            yield from _field_faults(slot, path)


def _field_faults(slot, path):
    field = slot.field
    if "any" in field.types:
        return
    if not slot.nullable:
        yield "null", path, None
    if "bool" not in field.types:
        yield "type", path, True
    if field.type == "string" and field.enum:
        yield "enum", path, "none of them"
    if field.type == "string" and field.max_length is not None and field.max_length < 1000:
        yield "long", path, "x" * (field.max_length + 1)
    if field.type in ("int", "double") and field.max is not None and abs(field.max) < 1e9:
        yield "large", path, int(field.max) + 2
