"""setup.js and seed.js, for mongosh. Their fixed parts are in scripts/."""

from collections.abc import Iterator
from importlib.resources import files as package_files
from typing import Any

from designer.exports import javascript
from designer.exports.literals import Code, string
from designer.exports.registry import Export, ExportFile, Group
from designer.layout.model import Collection
from designer.targets.mongodb.exports.definitions import (
    IndexDefinition,
    create_options,
    index_definitions,
    shard_key,
)
from designer.targets.mongodb.ru import CosmosForMongoDB
from designer.text import quoted

SETUP = Group(
    "Setup script",
    "`mongosh URI setup.js` creates the collections and indexes in the URI's database. Run it "
    "again after the design changes: it drops no data.",
)
SEED = Group(
    "Seed script",
    "`mongosh URI seed.js`, after `setup.js`, inserts the samples that are not there yet.",
)
_ENDING = """
if (problems.length > 0) {
  throw new Error(`Some steps failed:\\n${problems.join("\\n")}`);
}
print(`${db.getName()} is set up.`);
"""


def files(export: Export) -> Iterator[ExportFile]:
    yield ExportFile("setup.js", SETUP, "javascript", lambda: _setup(export))
    yield ExportFile("seed.js", SEED, "javascript", lambda: _seed(export))


def script(name: str) -> str:
    return (package_files(__package__) / "scripts" / name).read_text(encoding="utf-8")


def _header(about: str, file: str) -> str:
    usage = f'//   mongosh "mongodb://HOST/DATABASE" {file}'
    return "\n".join([*javascript.comment(about), "//", usage, "", ""])


def _setup(export: Export) -> Iterator[str]:
    yield _header(
        f"Sets up {quoted(export.design.name)} on {export.target.label}.\n"
        "Safe to run again, also after the design has changed: it drops no data.",
        "setup.js",
    )
    is_ru = isinstance(export.target, CosmosForMongoDB)
    yield script("collections_ru.js" if is_ru else "collections.js") + "\n"
    yield script("steps.js")
    for collection in export.layout.collections:
        yield f"\n{_set_up(export, collection)}\n"
    yield _ENDING


def _set_up(export: Export, collection: Collection) -> str:
    lines = []
    if options := create_options(export, collection):
        lines.append(f"  options: {javascript.literal(options, '  ', len('options: '))},")
    if indexes := index_definitions(collection):
        lines += ["  indexes: [", *(line for index in indexes for line in _index(index)), "  ],"]
    if collection.key:
        lines += javascript.comment(collection.key_reason, "  ")
        lines.append(f"  shardKey: {javascript.literal(in_order(shard_key(collection)), '  ')},")
    body = "\n".join(["{", *lines, "}"]) if lines else "{}"
    return f"setUp({string(collection.name)}, {body});"


def _index(index: IndexDefinition) -> list[str]:
    source = javascript.literal({"key": in_order(index.keys), **index.options}, "    ")
    return [*javascript.comment(index.comment, "    "), f"    {source},"]


def in_order(keys: dict[str, Any]) -> object:
    """A JavaScript object would move a name such as "2024" to its front; a Map keeps the order."""
    if len(keys) > 1 and any(name.isdigit() for name in keys):
        return Code(f"new Map({javascript.literal(list(keys.items()))})")
    return keys


def _seed(export: Export) -> Iterator[str]:
    yield _header(
        f"Loads the samples of {quoted(export.design.name)}. It changes no existing document.",
        "seed.js",
    )
    names = [collection.name for collection in export.layout.collections]
    yield f"const COLLECTIONS = {javascript.literal(names, used=20)};\n\n"
    yield script("seed.js")
