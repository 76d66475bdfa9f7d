"""What a mongosh script, or a command's JSON, does to collections: validators and indexes."""

import re
from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

from designer import limits
from designer.importers.documents.shell import TOO_DEEP, Malformed
from designer.importers.names import is_usable
from designer.importers.report import SourcePlace
from designer.importers.schemas.calls import Handle, Loose, ScriptCall, calls_in
from designer.importers.schemas.resolver import Schema
from designer.importers.schemas.rules import as_list, as_object
from designer.importers.search_indexes import vector_indexes
from designer.importers.sources import Window

_INDEXING = ("createIndex", "ensureIndex", "createIndexes")
_SEARCHING = ("createSearchIndex", "createSearchIndexes", "updateSearchIndex")
_COMMANDS = ("runCommand", "adminCommand", "command")
_UNREAD = {
    "insert": "its documents", "insertOne": "its document", "insertMany": "its documents",
    "shardCollection": "the shard key", "createView": "the view",
}  # fmt: skip
_METHODS = frozenset({
    "createCollection", "drop", "dropIndex", "dropIndexes", "renameCollection", *_INDEXING,
    "dropSearchIndex", *_SEARCHING, *_COMMANDS, *_UNREAD,
})  # fmt: skip
_NAMING = ("collMod", "create", "createIndexes", "collectionName", "name")
_OPTIONS = ("timeseries", "capped", "collation", "expireAfterSeconds", "clusteredIndex")
_NUMBERS = ("$numberInt", "$numberLong", "$numberDouble", "$numberDecimal")

Action = Literal[
    "create", "validate", "revalidate", "index", "modify index", "drop index", "drop", "rename",
    "unread",
]  # fmt: skip


class ScriptStep(NamedTuple):
    """A validator that no command names has no `on.collection`."""

    on: Handle
    action: Action
    value: Any
    place: SourcePlace


def plain_numbers(value: Any, depth: int = 0) -> Any:
    """Turns NumberInt(5) and {"$numberLong": "5"} into 5, in place."""
    if depth > limits.JSON_NESTING:
        raise Malformed(TOO_DEEP, 0)
    if isinstance(value, dict) and len(value) == 1 and (key := next(iter(value))) in _NUMBERS:
        text = str(value[key])
        if re.fullmatch(r"-?\d{1,19}(\.\d*)?([eE][-+]?\d{1,3})?", text):
            return int(text) if text.lstrip("-").isdigit() else float(text)
    if isinstance(value, dict | list):
        for place, inner in value.items() if isinstance(value, dict) else enumerate(value):
            value[place] = plain_numbers(inner, depth + 1)
    return value


def script_steps(window: Window, starts: dict[int, int]) -> list[ScriptStep]:
    steps: list[ScriptStep] = []
    for found in calls_in(window, _METHODS, starts):
        if isinstance(found, Loose):
            steps += steps_in(found.value, found.on, found.place)
        else:
            steps += _steps_of(found, found.place)
    return steps


def validator_parts(validator: Schema) -> tuple[list[Schema], list[str]]:
    """The schemas that all hold, and the names of the rules that are written as queries."""
    schemas, queries = [], []
    pending = [validator]
    for rule in pending:
        for key, value in rule.items():
            if key == "$and":
                pending += map(as_object, as_list(value))
            elif key == "$jsonSchema" and isinstance(value, dict):
                schemas.append(value)
            else:
                queries.append(key)
    return schemas, queries


def steps_in(value: Any, on: Handle, place: SourcePlace) -> Iterator[ScriptStep]:
    """The commands within some data, such as what getCollectionInfos() gives."""
    return _walk(plain_numbers(value), on, place)


def _walk(value: Any, on: Handle, place: SourcePlace) -> Iterator[ScriptStep]:
    if isinstance(value, list):
        for item in value:
            yield from _walk(item, on, place)
    if not isinstance(value, dict):
        return
    if validator_parts(value)[0]:
        yield ScriptStep(on, "validate", value, place)
        return
    naming = next((key for key in _NAMING if isinstance(value.get(key), str)), None)
    options = value | as_object(value.get("options"))
    if naming and is_usable(value[naming]):
        on = on._replace(collection=value[naming])
        if "validator" in options or "indexes" in value or naming == "collMod":
            yield from _collection_steps(options, on, place)
            return
    for inner in value.values():
        yield from _walk(inner, on, place)


def _collection_steps(options: Schema, on: Handle, place: SourcePlace) -> Iterator[ScriptStep]:
    if isinstance(validator := options.get("validator"), dict):
        yield ScriptStep(on, "revalidate" if "collMod" in options else "validate", validator, place)
    for index in map(as_object, as_list(options.get("indexes"))):
        key = index.get("key", index.get("keys"))
        yield _index(on, key, index | as_object(index.get("options")), place)
    for described in as_list(options.get("searchIndexes")):
        yield from _search_index(on, as_object(described), place)
    if "collMod" in options and isinstance(options.get("index"), dict):
        yield ScriptStep(on, "modify index", options["index"], place)
    for option in filter(options.get, _OPTIONS):
        yield ScriptStep(on, "unread", f"the option {option}", place)


def _index(on: Handle, key: Any, options: Any, place: SourcePlace) -> ScriptStep:
    key = {key: 1} if isinstance(key, str) else key
    options = as_object(options)
    if not (as_object(key) and isinstance(options.get("expireAfterSeconds", 0), int | float)):
        return ScriptStep(on, "unread", "an index whose key or expiry is not valid", place)
    name = str(options.get("name") or "_".join(f"{path}_{order}" for path, order in key.items()))
    options = {option: value for option, value in options.items() if option != "vector"}
    return ScriptStep(on, "index", options | {"key": key, "name": name}, place)


def _search_index(on: Handle, described: Schema, place: SourcePlace) -> Iterator[ScriptStep]:
    indexes = vector_indexes(described)
    yield from (ScriptStep(on, "index", index, place) for index in indexes)
    if not indexes:
        yield ScriptStep(on, "unread", "a search index that is not for vectors", place)


def _described(arguments: list[Any]) -> list[Schema]:
    """mongosh takes a name, a type and a definition; the drivers take them in one object."""
    first, last = arguments[0] if arguments else None, arguments[-1] if arguments else None
    if isinstance(first, list) or "definition" in as_object(first):
        return list(map(as_object, as_list(first)))
    return [{"name": first if isinstance(first, str) else None, "definition": last}]


def _steps_of(call: ScriptCall, place: SourcePlace) -> Iterator[ScriptStep]:
    on, method = call.on, call.method
    arguments: list[Any] = [*plain_numbers(call.arguments or []), None, None]
    first, second = arguments[:2]
    if method == "createCollection" and isinstance(first, str):
        on = on._replace(collection=first)
    if method in _UNREAD:
        yield ScriptStep(on, "unread", f"{method}, with {_UNREAD[method]}", place)
    elif call.arguments is None or not (method in _COMMANDS or is_usable(on.collection)):
        yield ScriptStep(
            on, "unread", f"{method}, as it depends on what the script computes", place
        )
    elif method in _COMMANDS:
        yield from _command_steps(as_object(first), on, place)
    elif method == "createCollection":
        yield ScriptStep(on, "create", None, place)
        yield from _collection_steps(as_object(second), on, place)
    elif method in _INDEXING:
        for key in as_list(first) if method == "createIndexes" else [first]:
            # Node's driver lists whole indexes, where mongosh lists their keys.
            inner = as_object(as_object(key).get("key"))
            yield _index(on, inner, key, place) if inner else _index(on, key, second, place)
    elif method in _SEARCHING:
        for described in _described(call.arguments):
            yield from _search_index(on, described, place)
    elif method == "drop":
        yield ScriptStep(on, "drop", None, place)
    elif method == "renameCollection":
        yield ScriptStep(on, "rename", first, place)
    else:
        yield from (ScriptStep(on, "drop index", index, place) for index in as_list(first or "*"))


def _command_steps(command: Schema, on: Handle, place: SourcePlace) -> Iterator[ScriptStep]:
    verb, name = next(iter(command.items()), ("", None))
    if not (isinstance(name, str) and is_usable(name)):
        return
    on = on._replace(collection=name)
    if verb in ("create", "drop"):
        yield ScriptStep(on, "create" if verb == "create" else "drop", None, place)
    if verb == "dropIndexes":
        yield from (
            ScriptStep(on, "drop index", index, place) for index in as_list(command.get("index"))
        )
    elif verb in ("create", "collMod", "createIndexes"):
        yield from _collection_steps(command, on, place)
    elif verb == "createSearchIndexes":
        yield from _collection_steps({"searchIndexes": command.get("indexes")}, on, place)
    elif verb != "drop":
        yield ScriptStep(on, "unread", f"the command {verb[:60]}", place)
