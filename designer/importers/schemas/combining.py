"""One field for values of which any may come (anyOf, oneOf), and whether it says the same."""

from typing import Any

from designer.design.fields import APPLIES_TO
from designer.design.values import NUMBER_TYPES
from designer.importers.draft import Data
from designer.importers.schemas.keywords import ANYTHING, is_number

_WIDER = {"min": min, "max": max}


def _is_null(field: Data) -> bool:
    return field.get("enum") == [None]


def _keyed(values: list[Any]) -> dict[Any, Any]:
    return {(isinstance(value, bool), value): value for value in values}


def either(first: Data, second: Data) -> Data:
    """The narrowest field that allows the values of both."""
    if first == second:
        return first
    if _is_null(first) or _is_null(second):
        return (second if _is_null(first) else first) | {"nullable": True}
    field: Data = {
        "nullable": bool(first.get("nullable") or second.get("nullable")),
        "description": first.get("description") or second.get("description", ""),
    }
    types = {*first["type"], *second["type"]}
    if first.get("shape") != second.get("shape") or "any" in types:
        return field | ANYTHING
    if "map" in types and types & {"array", "object"}:
        first, second = _without_map(first), _without_map(second)
    for key, concerned in APPLIES_TO.items():
        sides = [side.get(key) for side in (first, second) if concerned & set(side["type"])]
        if not sides or any(value is None for value in sides):
            continue
        if key == "enum":
            field[key] = list(_keyed([value for side in sides for value in side or ()]).values())
        elif len(sides) == 1 or sides[0] == sides[1]:
            field[key] = sides[0]
        elif key == "items":
            unique = bool(first[key].get("unique") and second[key].get("unique"))
            field[key] = either(first[key], second[key]) | {"unique": unique}
        elif key == "fields":
            field[key] = _either_members(first[key], second[key])
        elif key == "allow_unknown_fields":
            field[key] = True
        elif key[:3] in _WIDER and all(map(is_number, sides)):
            field[key] = _WIDER[key[:3]](first[key], second[key])
    return field | {"type": list(dict.fromkeys(first["type"] + second["type"]))}


def _without_map(field: Data) -> Data:
    """An array and a map would share their `items`, so the map becomes any object."""
    if "map" not in field["type"]:
        return field
    rest = {key: value for key, value in field.items() if "map" not in APPLIES_TO.get(key, ())}
    return rest | {"type": ["object" if kind == "map" else kind for kind in field["type"]]}


def _either_members(first: list[Data], second: list[Data]) -> list[Data]:
    ours, theirs = ({field["name"]: field for field in side} for side in (first, second))
    return [
        either(ours[name], theirs[name])
        | {"name": name, "required": ours[name]["required"] and theirs[name]["required"]}
        if name in ours and name in theirs
        else field | {"required": False}
        for name, field in (ours | theirs).items()
    ]


def meaning(field: Data) -> Data:
    """The field without what only describes it."""
    rules = {k: v for k, v in field.items() if k not in ("description", "default") and v != []}
    rules = {k: v for k, v in rules.items() if v is not False or k == "allow_unknown_fields"}
    if "enum" in rules:
        rules["enum"] = set(_keyed(rules["enum"]))
    if "items" in rules:
        rules["items"] = meaning(rules["items"])
    if "fields" in rules:
        rules["fields"] = {inner["name"]: meaning(inner) for inner in rules["fields"]}
    return rules


def _kind(type_name: str) -> str:
    return "number" if type_name in NUMBER_TYPES else "object" if type_name == "map" else type_name


def _by_kind(field: Data) -> dict[str, Data]:
    """What the field asks of each kind of value that it allows."""
    found: dict[str, Data] = {"null": {}} if field.get("nullable") else {}
    rules = meaning(field)
    for name in () if _is_null(field) else field["type"]:
        own = {key: value for key, value in rules.items() if name in APPLIES_TO.get(key, ())}
        if "enum" in own:
            is_text = name not in NUMBER_TYPES | {"bool"}
            own["enum"] = {
                (is_bool, value)
                for is_bool, value in own["enum"]
                if (is_bool, isinstance(value, str)) == (name == "bool", is_text)
            }
        elif name in ("int", "long") and "double" not in field["type"]:
            own["whole"] = True
        found[_kind(name)] = own
    return found


def is_exact(options: list[Data], merged: Data) -> bool:
    """Whether the merged field allows no more than the options, and no less."""
    asked = list(map(_by_kind, options))
    if any("any" in kinds for kinds in asked):
        return True
    for kind, rules in _by_kind(merged).items():
        own = [kinds[kind] for kinds in asked if kind in kinds]
        if "enum" in rules:
            own = [one | {"enum": rules["enum"]} for one in own]
        if not own or not (all(one == rules for one in own) or ({} in own and not rules)):
            return False
    return True


def overlap(options: list[Data]) -> bool:
    """Whether a value might fit two of the options, which oneOf refuses."""
    asked = list(map(_by_kind, options))
    if len(asked) > 1 and any("any" in kinds for kinds in asked):
        return True
    for kind in {kind for kinds in asked for kind in kinds}:
        own = [kinds[kind].get("enum") for kinds in asked if kind in kinds]
        listed = [value for values in own for value in values or ()]
        if len(own) > 1 and (None in own or len(listed) > len(set(listed))):
            return True
    return False
