"""Makes an entity of each schema."""

from dataclasses import replace
from typing import Any

from designer.importers.draft import Data, Draft
from designer.importers.names import description, entity_name
from designer.importers.report import SourcePlace, Verdict
from designer.importers.schemas.converter import Converter
from designer.importers.schemas.exported import Rebuilder, is_exported
from designer.importers.schemas.keywords import SchemaPosition, stated_types
from designer.importers.schemas.openness import OPEN, SCHEMA
from designer.importers.schemas.resolver import Schema, SchemaFile
from designer.importers.schemas.rules import SchemaRules, Schemas, as_list, as_object
from designer.importers.schemas.variants import variants_of
from designer.text import counted

_DOCUMENT = {"type": "object"}


def add_schemas(files: list[SchemaFile], draft: Draft) -> None:
    schemas = Schemas(files, draft)
    converter = Converter(schemas)
    rebuilder = Rebuilder(converter)
    roots = {id(file.root) for file in files}
    made: set[int] = set()
    others = []
    for file in files:
        schemas.file = file
        if is_exported(file):
            rebuilder.read(file)
            continue
        if not (subjects := _subjects(file, schemas, roots)):
            others.append(file)
        for name, schema in subjects:
            _add_entity(name, schema, converter)
            made.add(id(schema))
    # A list of allowed values, say, is an entity only if no other file takes it up.
    for file in others:
        schemas.file = file
        if id(file.root) not in schemas.resolver.reached and not _rules(file, schemas).allows_all:
            _add_entity(file.name, file.root, converter)
    rebuilder.finish()
    converter.make_shapes()
    for file in files:
        _note_unread(file, made | schemas.resolver.reached, schemas)


def _add_entity(name: str, schema: Any, converter: Converter) -> None:
    place = converter.schemas.file.place(schema)
    fill_entity(converter.draft.add_entity([entity_name(name)], place, SCHEMA), [schema], converter)
    converter.make_shapes()


def _rules(file: SchemaFile, schemas: Schemas) -> SchemaRules:
    return schemas.rules([file.root], (entity_name(file.name),))


def _definitions(file: SchemaFile) -> Schema:
    root = file.root
    held = [
        root.get("$defs"),
        root.get("definitions"),
        as_object(root.get("components")).get("schemas"),
    ]
    if any(held) or file.is_openapi:
        return {name: one for group in held for name, one in as_object(group).items()}
    # A part of an OpenAPI description that has nothing but schemas, each under its name.
    is_bare = not root.keys() & {"type", "properties", "$schema", "$ref"}
    return {name: one for name, one in root.items() if is_bare and "type" in as_object(one)}


def _is_record(rules: SchemaRules) -> bool:
    return bool(rules.having("properties"))


def _lists_records(rules: SchemaRules) -> bool:
    """Objects that are written out as alternatives, and so are no definitions of their own."""
    return any("properties" in as_object(one) for union in rules.unions for one in union.options)


def _subjects(file: SchemaFile, schemas: Schemas, roots: set[int]) -> list[tuple[str, Any]]:
    """The root; or, in a file that only holds definitions, each of them that is an object."""
    rules = _rules(file, schemas)
    items = [one for one in rules.values("items") if isinstance(one, dict)]
    if stated_types(rules) in (None, ["array"]) and len(items) == 1 and not _is_record(rules):
        what = "each item is a document, so the rules of the list itself do not apply"
        where = (entity_name(file.name),)
        schemas.note("guessed", "Schemas that are not of an object", file.root, where, what)
        return [(file.name, items[0])]
    if _is_record(rules) or rules.unions:
        return [(file.name, file.root)]
    subjects = []
    for name, schema in _definitions(file).items():
        own = schemas.rules([schema], (entity_name(name),))
        is_other_file = len(own.parts) > 1 and id(own.parts[1]) in roots and "$ref" in schema
        if is_other_file:
            schemas.resolver.reached.add(id(schema))
        elif _is_record(own) or own.having("discriminator") or _lists_records(own):
            subjects.append((name, schema))
    return subjects


def _note_unread(file: SchemaFile, read: set[int], schemas: Schemas) -> None:
    def note(verdict: Verdict, topic: str, schema: Any, text: str) -> None:
        place = SourcePlace(file.window.name) if schema is None else file.place(schema)
        schemas.draft.report.note(verdict, topic, place, text)

    definitions = _definitions(file)
    if not is_exported(file):
        for name, schema in definitions.items():
            if id(schema) not in read and isinstance(schema, dict):
                note("ignored", "Definitions that no imported field uses", schema, name[:200])
    if paths := as_object(file.root.get("paths")) if file.is_openapi else {}:
        text = f"{counted(len(paths), 'path')}, with any schemas that are written out in them"
        note("ignored", "Operations of an API", paths, text)
    if not definitions and file not in schemas.resolver.used and _rules(file, schemas).allows_all:
        where = " under components.schemas or definitions" if file.is_openapi else ""
        note("skipped", "Files without a schema", None, f"It has no schema{where}.")


def fill_entity(entity: Data, schemas: list[Any], converter: Converter) -> None:
    spot = SchemaPosition(converter.schemas, (entity["name"],), depth=0)
    is_validator = converter.schemas.file.is_validator
    rules = spot.rules(*schemas, _DOCUMENT) if is_validator else spot.rules(*schemas)
    entity |= {"description": description(rules.first("description")), "assumed": True}
    if variants := variants_of(rules, spot, converter):
        entity |= variants
    elif (whole := converter.unfolded(rules, spot)) is None:
        spot.lost(schemas[0], "that it allows no document (any is allowed)")
        entity[OPEN] = True
    elif whole["type"] == ["object"]:
        entity |= {"fields": whole.get("fields", []), OPEN: whole.get(OPEN, True)}
    else:
        value = converter.unfolded(rules, replace(spot, depth=1)) or whole
        entity["fields"] = [value | {"name": "value", "required": True}]
        what = "what the schema describes is in a field named “value”"
        spot.guessed("Schemas that are not of an object", schemas[0], what)
    for position, field in enumerate(entity.setdefault("fields", [])):
        if field["name"] in ("id", "_id") and "array" in as_list(field["type"]):
            entity["fields"][position] = {"name": field["name"], "type": ["any"]}
            spot.lost(schemas[0], f"{field['name']} as a list, since it identifies the entity")
