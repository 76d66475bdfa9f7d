"""Lays a collection's validator over the fields that its documents showed."""

from dataclasses import replace
from typing import Any

from designer.importers.draft import Data, Draft
from designer.importers.report import SourcePlace
from designer.importers.schemas.converter import Converter
from designer.importers.schemas.entities import fill_entity
from designer.importers.schemas.openness import OPEN
from designer.importers.schemas.resolver import SchemaFile
from designer.importers.schemas.rules import Schemas, as_list
from designer.importers.schemas.scripts import plain_numbers, validator_parts
from designer.importers.sources import Window

_MEASURED = ("avg_size", "avg_items")


def apply_validator(
    validator: dict[str, Any],
    entity: Data,
    place: SourcePlace,
    draft: Draft,
    source: SchemaFile | None = None,
) -> None:
    """`source` is the text that the validator was read from, if there is one."""
    roots, queries = validator_parts(plain_numbers(validator))
    if queries:
        topic = "Validator rules written as queries"
        draft.report.note("skipped", topic, place, f"{entity['name']}: {', '.join(queries)}")
    if not roots:
        return
    source = source or SchemaFile("", {}, Window(place.source, line=0), {})
    files = [replace(source, name=entity["name"], root=root, is_validator=True) for root in roots]
    schemas = Schemas(files, draft)
    schemas.file = files[0]
    converter = Converter(schemas)
    declared: Data = {"name": entity["name"]}
    fill_entity(declared, roots, converter)
    converter.make_shapes()
    entity |= {"description": declared["description"], OPEN: declared.get(OPEN, True)}
    if "variants" in declared and entity["fields"]:
        schemas.lost(roots[0], (entity["name"],), "the rules of its subtypes, beside documents")
        entity[OPEN] = True
    elif "variants" in declared:
        entity["variants"] = declared["variants"]
        entity["fields"] = declared["fields"]
        return
    _overlay_entity(entity, declared["fields"], draft)


def _overlay_entity(entity: Data, declared: list[Data], draft: Draft) -> None:
    """A declared field that was found to be a relationship stays one."""
    by_name = {field["name"]: field for field in declared}
    for link in draft.relationships.values():
        if link["child"] == entity["name"]:
            by_name.pop(link.get("parents", {}).get("field"), None)
        if link["parent"] == entity["name"]:
            held = by_name.pop(link.get("children", {}).get("field"), None)
            if held and link["stored_as"] == "embed":
                inner, child = held.get("items", held), draft.entities[link["child"]]
                child[OPEN] = inner.get(OPEN, True)
                _overlay_entity(child, inner.get("fields", []), draft)
            if held and held.get("max_items") and link.get("kind") != "one-to-one":
                link["children"]["max"] = held["max_items"]
    variants = entity.get("variants", {})
    by_name.pop(variants.get("discriminator"), None)
    in_cases = set()
    for case in variants.get("cases", ()):
        own = [by_name[field["name"]] for field in case["fields"] if field["name"] in by_name]
        case["fields"] = _overlay(case["fields"], own)
        in_cases |= {field["name"] for field in own}
    entity["fields"] = _overlay(
        entity["fields"], [f for n, f in by_name.items() if n not in in_cases]
    )


def _overlay(seen: list[Data], declared: list[Data]) -> list[Data]:
    fields = {field["name"]: field for field in seen}
    for field in declared:
        name = field["name"]
        fields[name] = _overlay_field(fields[name], field) if name in fields else field
    return list(fields.values())


def _overlay_field(seen: Data, declared: Data) -> Data:
    """The validator knows the rules, the documents know the sizes and whatever it leaves open."""
    presence = {"required": True} if declared.get("required") else {}
    is_plain = not (declared.get("fields") or declared.get("items"))
    if declared["type"] == ["any"] and not declared.get("enum"):
        return seen | presence
    if as_list(seen["type"]) in (["geoPoint"], ["uuid"], ["map"] if is_plain else None):
        return seen | presence
    field = dict(declared)
    if as_list(seen["type"]) == declared["type"]:
        field |= {key: seen[key] for key in _MEASURED if key in seen}
        if "fields" in seen:
            field["fields"] = _overlay(seen["fields"], declared.get("fields", []))
            field.setdefault(OPEN, True)
        if "items" in seen:
            items = declared.get("items", {"type": ["any"]})
            unique = {"unique": True} if items.get("unique") else {}
            field["items"] = _overlay_field(seen["items"], items) | unique
    return field
