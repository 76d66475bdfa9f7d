"""Two schemas that both hold (allOf), and two fields of which either may (anyOf, oneOf)."""

from typing import Any

from designer.design.fields import APPLIES_TO
from designer.importers.draft import Data
from designer.importers.schemas.keywords import as_list, as_object, is_number
from designer.importers.schemas.resolver import Schema

_WIDER = {"min": min, "max": max}


def both(first: Schema, second: Schema) -> Schema:
    """Where the two cannot be joined, as with descriptions, the first has the say."""
    joined = second | first
    for key in first.keys() & second.keys():
        joined[key] = _both_values(key, first[key], second[key])
    return joined


def _both_values(key: str, first: Any, second: Any) -> Any:
    if key == "properties":
        ours, theirs = as_object(first), as_object(second)
        shared = {name: {"allOf": [ours[name], theirs[name]]} for name in ours if name in theirs}
        return ours | theirs | shared
    if key == "items" and isinstance(first, dict) and isinstance(second, dict):
        return {"allOf": [first, second]}
    if key == "required":
        return as_list(first) + as_list(second)
    if key in ("type", "bsonType", "enum"):
        common = [value for value in as_list(first) if value in as_list(second)]
        return common or (second if first == "number" else first)
    if key.startswith(("min", "max", "exclusiveM")) and is_number(first) and is_number(second):
        return max(first, second) if "min" in key.lower() else min(first, second)
    return first


def either(first: Data, second: Data) -> Data:
    """The narrowest field that allows the values of both."""
    ours, theirs = as_list(first["type"]), as_list(second["type"])
    types = list(dict.fromkeys(ours + theirs))
    field: Data = {
        "nullable": bool(first.get("nullable") or second.get("nullable")),
        "description": first.get("description") or second.get("description", ""),
    }
    if (
        first.get("shape") != second.get("shape")
        or "any" in types
        or {"map", "array"} <= set(types)
    ):
        return field | {"type": ["any"]}
    if {"map", "object"} <= set(types):
        return field | {"type": [kind for kind in types if kind != "map"]}
    for key, concerned in APPLIES_TO.items():
        sides = [
            side.get(key) for side in (first, second) if concerned & set(as_list(side["type"]))
        ]
        if not sides or any(value is None for value in sides):
            continue
        if key == "enum":
            if "enum" in first and "enum" in second:
                field[key] = first[key] + [
                    value for value in second[key] if value not in first[key]
                ]
        elif len(sides) == 1 or sides[0] == sides[1]:
            field[key] = sides[0]
        elif key == "items":
            field[key] = either(first[key], second[key])
        elif key == "fields":
            field[key] = either_members(first[key], second[key])
        elif key[:3] in _WIDER and all(map(is_number, sides)):
            field[key] = _WIDER[key[:3]](first[key], second[key])
    return field | {"type": types}


def either_members(first: list[Data], second: list[Data]) -> list[Data]:
    ours, theirs = ({field["name"]: field for field in side} for side in (first, second))
    return [
        either(ours[name], theirs[name])
        | {"name": name, "required": ours[name]["required"] and theirs[name]["required"]}
        if name in ours and name in theirs
        else field | {"required": False}
        for name, field in (ours | theirs).items()
    ]
