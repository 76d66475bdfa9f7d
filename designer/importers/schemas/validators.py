"""Lays a collection's validator over the fields that its documents showed."""

from typing import Any

from designer.importers.draft import Data, Draft
from designer.importers.report import Place
from designer.importers.schemas.converter import Converter
from designer.importers.schemas.entities import fill_entity
from designer.importers.schemas.keywords import as_list, as_object
from designer.importers.schemas.resolver import Resolver, SchemaFile
from designer.importers.sources import Window

_MEASURED = ("avg_size", "avg_items")


def apply_validator(validator: dict[str, Any], entity: Data, place: Place, draft: Draft) -> None:
    if others := [key for key in validator if key != "$jsonSchema"]:
        topic = "Validator rules written as queries"
        draft.report.note("skipped", topic, place, ", ".join(others))
    if schema := as_object(validator.get("$jsonSchema")):
        file = SchemaFile(entity["name"], schema, Window(place.source, line=0), {})
        overlay_validator(file, entity, draft)


def overlay_validator(file: SchemaFile, entity: Data, draft: Draft) -> None:
    converter = Converter(Resolver([file]), draft)
    converter.file = file
    declared: Data = {"name": entity["name"]}
    fill_entity(declared, file.root, converter)
    converter.make_shapes()
    entity["description"] = declared["description"]
    if not entity["fields"] and "variants" in declared:
        entity["variants"] = declared["variants"]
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
                inner = held.get("items", held).get("fields", [])
                _overlay_entity(draft.entities[link["child"]], inner, draft)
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
    if declared["type"] == ["any"] and not declared.get("enum"):
        return seen
    if as_list(seen["type"]) in (["map"], ["geoPoint"], ["uuid"]):
        return seen
    field = dict(declared)
    if as_list(seen["type"]) == declared["type"]:
        field |= {key: seen[key] for key in _MEASURED if key in seen}
        if "fields" in seen:
            field["fields"] = _overlay(seen["fields"], declared.get("fields", []))
        if "items" in seen:
            field["items"] = _overlay_field(seen["items"], declared["items"])
    return field
