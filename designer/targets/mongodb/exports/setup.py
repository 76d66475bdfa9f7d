"""setup.js and seed.js, for mongosh. Their fixed parts are in scripts/."""

from collections.abc import Iterator
from importlib.resources import files as package_files
from typing import Any

from designer.exports import javascript
from designer.exports.literals import Code, string
from designer.exports.registry import Export, ExportFile, FileGroup
from designer.layout.model import Collection
from designer.targets.mongodb.exports.definitions import (
    IndexDefinition,
    comment_on,
    create_options,
    index_definitions,
    search_index_definition,
    shard_key,
)
from designer.targets.mongodb.ru import provisioned
from designer.targets.mongodb.target import is_azure
from designer.text import quoted

SETUP = FileGroup(
    "Setup script",
    "`mongosh URI setup.js` creates the collections and indexes in the URI's database. It looks "
    "first, and changes nothing if a step would expire stored documents, leave them failing the "
    "validator or weaken an index. With the environment variable `NESTWISE_DRY_RUN=1` it only "
    "prints its plan; with `NESTWISE_FORCE=1` it goes ahead regardless.",
)
SEED = FileGroup(
    "Seed script",
    "`mongosh URI seed.js`, after `setup.js`, inserts the samples that are not there yet. It "
    "refuses collections that hold other documents, unless `NESTWISE_FORCE=1`.",
)
_THROUGHPUT = (
    "New collections get their estimated throughput, which Azure bills. On a serverless account, "
    "or to share the database's throughput, set NESTWISE_NO_THROUGHPUT=1."
)


def files(export: Export) -> Iterator[ExportFile]:
    is_ru = is_azure(export.layout)
    group = SETUP._replace(about=f"{SETUP.about} {_THROUGHPUT}") if is_ru else SETUP
    yield ExportFile("setup.js", group, "javascript", lambda: _setup(export))
    yield ExportFile("seed.js", SEED, "javascript", lambda: _seed(export))


def script(name: str) -> str:
    return (package_files(__package__) / "scripts" / name).read_text(encoding="utf-8")


def header(about: str, file: str) -> str:
    usage = f'//   mongosh "mongodb://HOST/DATABASE" {file}'
    common = map(script, ("switches.js", "ids.js"))
    return "\n".join([*javascript.comment(about), "//", usage, "", *common, ""])


def _setup(export: Export) -> Iterator[str]:
    yield header(
        f"Sets up {quoted(export.design.name)} on {export.target.label}.\n"
        "It looks first, and changes nothing if a step would harm stored documents or indexes.\n"
        "Set NESTWISE_DRY_RUN=1 to see the plan, or NESTWISE_FORCE=1 to go ahead regardless.",
        "setup.js",
    )
    is_ru = is_azure(export.layout)
    if is_ru:
        yield "\n".join([*javascript.comment(_THROUGHPUT), "", ""])
    yield setup_functions(export)
    for collection in export.layout.collections:
        yield f"\nsetUp({string(collection.name)}, {settings(export, collection)});\n"
    yield "\nfinish();\n"


def setup_functions(export: Export) -> str:
    parts: tuple[str, ...] = ("plan.js", "indexes.js", "searches.js")
    parts += ("collections_ru.js" if is_azure(export.layout) else "collections.js",)
    if any(index.kind == "vector" for one in export.layout.collections for index in one.indexes):
        parts += ("vectors.js",)
    return "\n".join(map(script, parts))


def settings(export: Export, collection: Collection) -> str:
    """What the script's `setUp` takes."""
    lines = []
    if options := create_options(export, collection):
        lines.append(f"  options: {javascript.literal(options, '  ', len('options: '))},")
    if indexes := index_definitions(collection):
        lines += ["  indexes: [", *(line for index in indexes for line in _index(index)), "  ],"]
    if vectors := [index for index in collection.indexes if index.kind == "vector"]:
        lines.append("  searchIndexes: [")
        for index in vectors:
            lines += javascript.comment(comment_on(index), "    ")
            lines.append(f"    {javascript.literal(search_index_definition(index), '    ')},")
        lines.append("  ],")
    if collection.key:
        lines += javascript.comment(collection.key_reason, "  ")
        lines.append(f"  shardKey: {javascript.literal(in_order(shard_key(collection)), '  ')},")
    if collection.request_units is not None:
        lines.append(f"  throughput: {provisioned(collection)},")
    return "\n".join(["{", *lines, "}"]) if lines else "{}"


def _index(index: IndexDefinition) -> list[str]:
    source = javascript.literal({"key": in_order(index.keys), **index.options}, "    ")
    return [*javascript.comment(index.comment, "    "), f"    {source},"]


def in_order(keys: dict[str, Any]) -> object:
    """A JavaScript object would move a name such as "2024" to its front; a Map keeps the order."""
    if len(keys) > 1 and any(name.isdigit() for name in keys):
        return Code(f"new Map({javascript.literal(list(keys.items()))})")
    return keys


def _seed(export: Export) -> Iterator[str]:
    yield header(
        f"Loads the samples of {quoted(export.design.name)}. It changes no existing document, "
        "and inserts nothing among documents that are not samples, unless NESTWISE_FORCE=1.",
        "seed.js",
    )
    names = [collection.name for collection in export.layout.collections]
    yield f"const COLLECTIONS = {javascript.literal(names, used=20)};\n\n"
    yield script("seed.js")
