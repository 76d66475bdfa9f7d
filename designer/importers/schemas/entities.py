"""Reads schema files, and makes an entity of each."""

import re
from functools import partial
from typing import Any

from designer.errors import InputError
from designer.importers.documents.reader import next_value, refusal
from designer.importers.documents.shell import Malformed, read_value
from designer.importers.draft import Data, Draft
from designer.importers.names import description, entity_name, is_usable
from designer.importers.schemas.converter import Converter, alternatives
from designer.importers.schemas.exported import Rebuilder, is_exported
from designer.importers.schemas.keywords import UNEXPRESSED, as_object, choices, type_names
from designer.importers.schemas.resolver import Resolver, Schema, SchemaFile
from designer.importers.sources import Window

VALIDATOR = re.compile(r"""[{,]\s*["']?\$jsonSchema["']?\s*:\s*(?=\{)""")
_COLLECTION = re.compile(
    r"""(?:createCollection\(|\b(?:collMod|create|name)["']?\s*:)\s*["']([^"'\n]+)["']"""
)


def read_schemas(window: Window, name: str | None) -> list[SchemaFile]:
    """The schema in a file, or every validator in it: commands and scripts may surround those.

    Without a `name`, as for pasted text, a schema is named after its title.
    """
    while window.more():
        pass
    text, files = window.text, []
    starts: dict[int, int] = {}
    try:
        end = 0
        while found := VALIDATOR.search(text, end):
            named = _COLLECTION.findall(text, end, found.start())
            root, end = read_value(text, found.end(), starts)
            own_name = named[-1] if named and is_usable(named[-1]) else name or _title(root)
            files.append(SchemaFile(own_name, root, window, starts, found.end(), is_validator=True))
        has_validators = bool(files)
        while not has_validators and (start := next_value(text, end)) < len(text):
            root, end = read_value(text, start, starts)
            if not isinstance(root, dict):
                raise Malformed("a schema, {…}, should begin here", start)
            files.append(
                SchemaFile(_title(root) if files or not name else name, root, window, starts, start)
            )
    except Malformed as fault:
        raise refusal(window, fault) from None
    if not files:
        raise InputError(f"{window.name} holds no schema.")
    return files


def _title(root: Schema) -> str:
    title = root.get("title")
    return title if isinstance(title, str) and is_usable(title) else "documents"


def add_schemas(files: list[SchemaFile], draft: Draft) -> None:
    converter = Converter(Resolver(files), draft)
    rebuilder = Rebuilder(converter)
    for file in files:
        if is_exported(file):
            rebuilder.read(file)
            continue
        converter.file = file
        for name, schema in _subjects(file, converter):
            origin = "a validator" if file.is_validator else "a schema"
            entity = draft.add_entity([entity_name(name)], file.place(schema), origin)
            fill_entity(entity, schema, converter)
            if file.is_validator:
                draft.keep_collection_name(entity["name"], name)
        converter.make_shapes()
    rebuilder.finish()
    converter.make_shapes()


def _subjects(file: SchemaFile, converter: Converter) -> list[tuple[str, Any]]:
    """The root; or, in a file that only holds definitions, each of them that is an object."""
    root = file.root
    if type_names(flat := converter.flatten(root, (file.name,))) == ["array"]:
        return [(file.name, flat["items"] if isinstance(flat.get("items"), dict) else root)]
    if flat.keys().isdisjoint({"properties", "oneOf", "anyOf"}):
        held = root.get("$defs") or root.get("definitions")
        definitions = as_object(held or as_object(root.get("components")).get("schemas"))
        objects = [
            (n, s) for n, s in definitions.items() if "properties" in converter.flatten(s, (n,))
        ]
        if objects:
            return objects
    return [(file.name, root)]


def fill_entity(entity: Data, schema: Any, converter: Converter) -> None:
    where = (entity["name"],)
    flat = converter.flatten(schema, where)
    entity |= {"description": description(flat.get("description")), "assumed": True}
    rest, options = alternatives(flat)
    cases = [converter.flatten(option, where) for option in options]
    if discriminator := _discriminator(cases, converter):
        _fill_variants(entity, rest, cases, discriminator, converter)
        for keyword in filter(rest.get, UNEXPRESSED):
            converter.lost(schema, where, keyword)
    elif (whole := converter.unfolded(schema, where, 0))["type"] == ["object"]:
        entity["fields"] = whole.get("fields", [])
    else:
        entity["fields"] = [whole | {"name": "value", "required": True}]
        text = f"{entity['name']} holds what the schema describes in a field named “value”."
        place = converter.file.place(schema)
        converter.draft.report.note("guessed", "Schemas that are not of an object", place, text)
    _keep_identity_plain(entity, partial(converter.lost, schema, where))


def _tag(case: Schema, name: str, converter: Converter) -> str | None:
    values = choices(converter.flatten(as_object(case.get("properties")).get(name), (name,)))
    is_name = len(values) == 1 and isinstance(values[0], str) and is_usable(values[0])
    return values[0] if is_name else None


def _discriminator(cases: list[Schema], converter: Converter) -> str | None:
    """A property to which each alternative gives one value of its own."""
    for name in as_object(cases[0].get("properties")) if 1 <= len(cases) <= 500 else ():
        tags = {_tag(case, name, converter) for case in cases}
        if is_usable(name) and None not in tags and len(tags) == len(cases):
            return name
    return None


def _fill_variants(
    entity: Data, rest: Schema, cases: list[Schema], key: str, converter: Converter
) -> None:
    where = (entity["name"],)
    shared = {field["name"]: field for field in converter.members(rest, where, 1)}
    own = [{field["name"]: field for field in converter.members(case, where, 1)} for case in cases]
    for name, field in own[0].items():
        if all(fields.get(name) == field for fields in own):
            shared.setdefault(name, field)
    shared[key] = {"name": key, "type": "string", "required": True}
    entity["fields"] = list(shared.values())
    entity["variants"] = {
        "discriminator": key,
        "cases": [
            {
                "name": _tag(case, key, converter),
                "description": description(case.get("description")),
                "fields": [field for name, field in fields.items() if name not in shared],
            }
            for case, fields in zip(cases, own, strict=True)
        ],
    }


def _keep_identity_plain(entity: Data, lost: Any) -> None:
    for position, field in enumerate(entity["fields"]):
        if field["name"] in ("id", "_id") and "array" in field["type"]:
            entity["fields"][position] = {"name": field["name"], "type": "any"}
            lost(f"{field['name']} as a list, since it identifies the entity")
