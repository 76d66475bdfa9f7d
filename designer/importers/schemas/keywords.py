"""A field's types, and the rules for its plain values."""

import json
import math
from dataclasses import dataclass, replace
from typing import Any

from designer.design.fields import APPLIES_TO, INTEGER_RANGES, Field
from designer.design.file import build
from designer.design.values import NUMBER_TYPES
from designer.errors import DesignError
from designer.importers.documents.wrappers import WRAPPED_TYPES, unwrap
from designer.importers.draft import Data, widest
from designer.importers.names import description
from designer.importers.schemas.resolver import Schema
from designer.importers.schemas.rules import (
    ARRAY_STRUCTURE,
    OBJECT_STRUCTURE,
    SchemaRules,
    Schemas,
    Where,
    as_list,
    as_object,
)

_TYPES = {
    "string": "string", "number": "double", "integer": "long", "boolean": "bool",
    "object": "object", "array": "array", "null": "null", "double": "double", "int": "int",
    "long": "long", "decimal": "decimal", "bool": "bool", "date": "date", "objectId": "objectId",
    "binData": "binary", "file": "binary",
}  # fmt: skip
_FOLDED = {name.lower(): kind for name, kind in _TYPES.items()}
_VALUE_TYPES = {
    str: "string", bool: "bool", int: "long", float: "double", type(None): "null", dict: "object",
    list: "array",
}  # fmt: skip
_JSON_TYPES = ("string", "double", "bool", "array", "object", "null")
_BSON_TYPES = (*_JSON_TYPES, "date", "objectId", "binary")
_NARROWER = {"double": ("long", "int", "decimal"), "long": ("int",)}
_FORMAT_TYPES = {"date-time": "date", "uuid": "uuid", "byte": "binary", "binary": "binary"}
NULL_ONLY: Data = {"type": ["any"], "nullable": True, "enum": [None]}
ANYTHING: Data = {"type": ["any"], "nullable": True}


@dataclass(frozen=True)
class SchemaPosition:
    """Where a value stands. `depth` is 0 for a document.

    `borrowed`: within a definition that is written out in place.
    """

    schemas: Schemas
    where: Where
    depth: int = 1
    borrowed: bool = False

    def inner(self, *name: str) -> "SchemaPosition":
        return replace(self, where=(*self.where, *name), depth=self.depth + 1)

    def rules(self, *schemas: Any) -> SchemaRules:
        return self.schemas.rules(schemas, self.where)

    def lost(self, schema: Any, what: str) -> None:
        self.schemas.lost(schema, self.where, what)

    def guessed(self, topic: str, schema: Any, what: str) -> None:
        self.schemas.note("guessed", topic, schema, self.where, what)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e308


def wrapped_type(schema: Schema) -> str | None:
    """The type whose Extended JSON this describes, as {"$oid": …} does."""
    keys = list(as_object(schema.get("properties")))
    return WRAPPED_TYPES.get(keys[0]) if len(keys) == 1 else None


def _says_nullable(schema: Schema) -> bool:
    """OpenAPI 3.0's keyword, and the extension that Swagger 2 tools use."""
    return schema.get("nullable") is True or schema.get("x-nullable") is True


def own_types(schema: Schema) -> list[str] | None:
    """Field types, with "null" among them. YAML reads `type: [string, null]` with a real null."""
    names = as_list(schema.get("bsonType") or schema.get("type"))
    if not names or "any" in names:
        return None
    types = [
        _FOLDED.get("null" if name is None else str(name).strip().lower(), "any") for name in names
    ]
    return [*types, "null"] if _says_nullable(schema) else types


def _common(ours: list[str], theirs: list[str]) -> list[str]:
    return [
        other if other in _NARROWER.get(one, ()) else one
        for one in ours
        for other in theirs
        if one == other or other in _NARROWER.get(one, ()) or one in _NARROWER.get(other, ())
    ]


def stated_types(rules: SchemaRules) -> list[str] | None:
    types = None
    for part in rules.parts:
        if (own := own_types(part)) is not None:
            types = list(dict.fromkeys(own if types is None else _common(types, own)))
    return types


def _comparable(value: Any) -> Any:
    """1 equals 1.0, but not true."""
    if isinstance(value, dict):
        return frozenset((key, _comparable(inner)) for key, inner in value.items())
    if isinstance(value, list):
        return tuple(map(_comparable, value))
    return isinstance(value, bool), value


def choices(rules: SchemaRules) -> list[Any] | None:
    """The values that every `enum` and `const` allows; None without either."""
    lists = [[value] for value in rules.values("const")] + list(map(as_list, rules.values("enum")))
    if not lists:
        return None
    common = set.intersection(*(set(map(_comparable, values)) for values in lists))
    return [value for key, value in {_comparable(v): v for v in lists[0]}.items() if key in common]


def _typed(value: Any, types: list[str] | None) -> tuple[str, Any] | None:
    """Which of the types holds an allowed value, and the value as that type writes it."""
    kind = _VALUE_TYPES.get(type(value), "any")
    wrapped = unwrap(value) if isinstance(value, dict) else None
    if wrapped and wrapped[0] in ("objectId", "date", "decimal", "uuid"):
        return wrapped[0], str(wrapped[1])
    if is_number(value):
        whole = value == int(value) and abs(value) < 2**63
        if types is None:
            return kind if whole else "double", value
        kinds = ["double", "decimal", "long", "int"] if whole else ["double", "decimal"]
        fitting = [one for one in kinds if one in types]
        is_integer = fitting and fitting[0] in INTEGER_RANGES
        return (fitting[0], int(value) if is_integer else value) if fitting else None
    return (kind, value) if types is None or kind in types else None


def _implied_types(rules: SchemaRules, spot: SchemaPosition) -> list[str]:
    """Without "type", a rule binds only values of its own type, and every other value passes.

    Whoever describes the inside of an object or an array, however, means one.
    """
    if spot.schemas.file.is_validator:  # it speaks of documents that exist
        return list(_BSON_TYPES)
    keywords = {key for key in rules.keywords if any(v is not True for v in rules.values(key))}
    structure = {"object": keywords & OBJECT_STRUCTURE, "array": keywords & ARRAY_STRUCTURE}
    if not spot.depth and "required" in keywords:
        structure["object"].add("required")
    if types := [kind for kind, found in structure.items() if found]:
        found = sorted(structure["object"] | structure["array"])
        if spot.depth:
            what = f"taken to be an {' or '.join(types)}, because of {', '.join(found)}"
            spot.guessed("Schemas without a type", rules.having(*found)[0], what)
        return types
    return list(_JSON_TYPES)


def _without_denied(
    rules: SchemaRules, types: list[str], values: list[Any] | None, spot: SchemaPosition
) -> tuple[list[str], list[Any] | None]:
    """A `not` is kept where it only rules out whole types, or some of the allowed values."""
    for part in rules.having("not"):
        denied = spot.rules(part["not"])
        kinds = stated_types(denied) or []
        if denied.is_false:
            continue
        if denied.allows_all:
            return [], values
        splits_numbers = "double" in types and "double" not in kinds and {"int", "long"} & {*kinds}
        if denied.keywords <= {"type", "bsonType"} and kinds and not splits_numbers:
            types = [kind for kind in types if _common([kind], kinds) != [kind]]
        elif denied.keywords <= {"enum", "const"} and values is not None:
            refused = set(map(_comparable, choices(denied) or ()))
            values = [value for value in values if _comparable(value) not in refused]
        else:
            spot.lost(part, "not")
    return types, values


def typed_field(rules: SchemaRules, spot: SchemaPosition) -> Data:
    """The types that a value may have, "null" among them, and its allowed values."""
    stated, values = stated_types(rules), choices(rules)
    for part in rules.having("enum") if values else ():
        own = own_types(part)
        if odd := [value for value in as_list(part["enum"]) if not _typed(value, own)]:
            spot.lost(part, f"enum holds {json.dumps(odd[0])[:60]}, which is not of its type")
            values = None if len(odd) == len(as_list(part["enum"])) else values
    if values is None:
        types = _implied_types(rules, spot) if stated is None else stated
    else:
        types = [pair[0] for value in values if (pair := _typed(value, stated))]
    types, values = _without_denied(rules, widest(types), values, spot)
    field: Data = {}
    if values is not None:
        pairs = [pair for value in values if (pair := _typed(value, types))]
        types = [kind for kind, _ in pairs]
        field["enum"] = [value for kind, value in pairs if kind not in ("null", "array", "object")]
    if wrapped := next(filter(None, map(wrapped_type, rules.parts)), None):
        types = [wrapped if kind == "object" else kind for kind in types]
    if "any" in types:
        holder = (rules.having("bsonType", "type", "properties") or rules.parts)[0]
        name = holder.get("bsonType") or holder.get("type")
        spot.lost(holder, f"the type {name!s:.60} (any value is allowed)")
    if "null" not in types and is_nullable(rules):
        types.append("null")
        if values is not None:
            topic = "Nullable fields whose enum lacks null"
            spot.guessed(topic, rules.having("enum", "const")[0], "null is allowed too")
    return field | {"type": widest(types)}


def is_nullable(rules: SchemaRules) -> bool:
    """Beside a `$ref`, `allOf` or `oneOf`, "nullable" speaks for the whole."""
    for part in rules.parts:
        if _says_nullable(part):
            return True
        if own_types(part) is not None:
            break
    return False


def sizes(rules: SchemaRules, noun: str, spot: SchemaPosition) -> tuple[int, float]:
    """The least and the most that min`noun` and max`noun` allow."""
    found: dict[str, list[int]] = {"min": [], "max": []}
    for end, numbers in found.items():
        for part in rules.having(end + noun):
            if is_number(size := part[end + noun]) and size == int(size) >= 0:
                numbers.append(int(size))
            else:
                spot.lost(part, f"{end}{noun} {size!r:.60}, which is not a count")
    return max(found["min"], default=0), min(found["max"], default=math.inf)


def size_keys(noun: str, least: int, most: float) -> Data:
    return {f"min_{noun}": least or None, f"max_{noun}": None if most == math.inf else most}


def string_rules(rules: SchemaRules, spot: SchemaPosition) -> Data | None:
    """None if no string can meet them."""
    least, most = sizes(rules, "Length", spot)
    if least > most:
        return None
    field = {"type": ["string"]} | size_keys("length", least, most)
    for keyword in ("pattern", "format"):
        field[keyword] = rules.first(keyword)
        for part in rules.having(keyword):
            if part[keyword] != field[keyword]:
                spot.lost(part, f"a second {keyword}, {part[keyword]!s:.60}")
    is_base64 = "base64" in rules.values("contentEncoding")
    special = "binary" if is_base64 else _FORMAT_TYPES.get(str(field["format"]))
    if special is None or stated_types(rules) is None:
        return field
    keyword = "contentEncoding" if is_base64 else "format"
    what = f"a string with {keyword} {rules.first(keyword)} is stored as {special}"
    spot.guessed("Strings stored as another type", rules.having(keyword)[0], what)
    for keyword in ("pattern", *(() if special == "binary" else ("minLength", "maxLength"))):
        for part in rules.having(keyword):
            spot.lost(part, f"{keyword}, since it is stored as {special}")
    if special != "binary":
        return {"type": [special]}
    if field["format"] != "binary":  # four characters of base64 hold three bytes
        least, most = max(0, least * 3 // 4 - 2), most if most == math.inf else most * 3 // 4
    return {"type": [special]} | size_keys("length", least, most)


def number_rules(rules: SchemaRules, types: list[str], spot: SchemaPosition) -> Data | None:
    """None if no number can meet them."""
    whole = INTEGER_RANGES.keys() >= set(types)
    low, high = _bound(rules, "Minimum", whole, spot), _bound(rules, "Maximum", whole, spot)
    if low > high:
        return None
    least, most = INTEGER_RANGES["int"]
    fits = (least <= low and high <= most) or "int32" in rules.values("format")
    if types == ["long"] and fits and not rules.having("bsonType"):
        types = ["int"]
    for keyword in ("multipleOf", "divisibleBy"):
        for part in rules.having(keyword):
            step = part[keyword]
            if not (whole and is_number(step) and 0 < step <= 1 and (1 / step).is_integer()):
                spot.lost(part, f"{keyword} {step!s:.60}")
    bounds = {key: bound for key, bound in (("min", low), ("max", high)) if is_number(bound)}
    return {"type": types} | bounds


def _bound(rules: SchemaRules, end: str, whole: bool, spot: SchemaPosition) -> float:
    """Draft 4 marks a bound as exclusive with a flag, later drafts with a keyword of its own."""
    sign = 1 if end == "Minimum" else -1
    found: list[tuple[float, bool, Schema]] = []
    for keyword in (end.lower(), f"exclusive{end}"):
        for part in rules.having(keyword):
            if is_number(bound := part[keyword]):
                is_open = keyword != end.lower() or part.get(f"exclusive{end}") is True
                found.append((sign * bound, is_open, part))
            elif not isinstance(bound, bool):
                spot.lost(part, f"{keyword} {bound!r:.60}, which is not a number")
    if not found:
        return -sign * math.inf
    bound, is_open, part = max(found, key=lambda one: one[:2])
    if whole:
        return sign * (math.floor(bound) + 1 if is_open else math.ceil(bound))
    if is_open:
        spot.lost(part, f"exclusive{end} (kept as an inclusive bound)")
    return sign * bound


def number_types(types: list[str]) -> list[str]:
    return [kind for kind in types if kind in NUMBER_TYPES]


def described(rules: SchemaRules) -> str:
    return description(rules.first("description") or rules.first("title"))


def checked(field: Data, schema: Any, spot: SchemaPosition) -> Data:
    """The field without the rules that do not concern its types, or that the model refuses."""
    types = set(as_list(field["type"]))
    field = {
        key: value
        for key, value in field.items()
        if value is not None and (key not in APPLIES_TO or APPLIES_TO[key] & types)
    }
    while True:
        try:
            build(Field, {k: v for k, v in field.items() if k not in ("fields", "items")})
        except DesignError as fault:
            spot.lost(schema, fault.problem.rstrip("."))
            if fault.key == "type" or fault.key not in field:
                return dict(ANYTHING)
            del field[fault.key]
        else:
            return field
