"""`validate_doc_update`: the exported schemas, and ES5 that holds documents to them."""

import json
from typing import Any
from urllib.parse import unquote

from designer.design.fields import Field
from designer.design.model import ANNOTATION
from designer.design.values import FieldType
from designer.exports.forms import Forms, ValueForm
from designer.exports.keywords import Schema, given, text_rules
from designer.exports.literals import Syntax, json_scalar, string
from designer.exports.patterns import JSON_SCHEMA
from designer.layout.model import Layout, type_value
from designer.layout.slots import Node
from designer.targets.couchdb.exports.helpers import helpers_for, script
from designer.targets.couchdb.exports.schemas import DocumentSchemas
from designer.targets.couchdb.planning.places import has_spellable_key
from designer.targets.plain_json.values import date_text

# Every key is one of the keywords below, since users' names stand in lists.
_ES5 = Syntax(json_scalar, str, trailing_comma="")
_AS_THEY_ARE = (
    "type", "required", "pattern", "minLength", "maxLength", "minimum", "maximum", "minItems",
    "maxItems", "uniqueItems", "minProperties", "maxProperties", "isDate", "least", "most",
)  # fmt: skip


class _WithBounds(DocumentSchemas):
    """Adds the bounds of dates and of numbers in strings, which JSON Schema has no words for."""

    def encoded(self, value: ValueForm, type_name: FieldType) -> list[Schema]:
        forms = super().encoded(value, type_name)
        if type_name not in ("date", "decimal", "long") or forms[0]["type"] != "string":
            return forms
        spell = date_text if type_name == "date" else str
        least, most = (None if end is None else spell(end) for end in value.bounds(type_name))
        more = given(isDate=type_name == "date" or None, least=least, most=most)
        return [form | more for form in forms]


def validation_function(layout: Layout, forms: Forms) -> str:
    types: dict[str, Any] = {}
    shapes: dict[str, Any] = {}
    for collection in layout.collections:
        schema = json.loads(_WithBounds(forms).text(collection))
        kinds = schema["oneOf"] if len(collection.roots) > 1 else [schema]
        for root, kind in zip(collection.roots, kinds, strict=True):
            types[type_value(root) or ""] = _id_rule(layout, root) | {"schema": _rules(kind)}
        shapes |= {name: _rules(shape) for name, shape in schema.get("$defs", {}).items()}
    settings = (
        f"  var TYPE_FIELD = {string(layout.documents.catalog.names.type)};\n"
        f"  var ALLOWS_OTHER_TYPES = {json_scalar(layout.design.allow_unknown_fields)};\n"
    )
    opening, _, checks = script("validate.js").removesuffix("}\n").partition("\n")
    tables = _table("rulesOf", types) + _table("shapeOf", shapes)
    # idOf and numberKey are passed on as values, which is not a call to look for.
    return f"{opening}\n{settings}{checks}{helpers_for(f'{checks} idOf() numberKey()')}{tables}}}"


def _id_rule(layout: Layout, root: Node) -> dict[str, Any]:
    """What the _id is made of. Only through it can a key, or a pair, be unique."""
    if root.kind == "link":
        return {"ends": [slot.name for slot in root.slots[0].parts]}
    if root.kind == "bucket" or not has_spellable_key(layout.graph, root.entity):
        return {}
    slots = (root.holding(field.name) for field in layout.graph.identity(root.entity))
    return {"key": [slot.name for slot in slots if slot]}


def _table(function: str, entries: dict[str, Any]) -> str:
    """A switch, so that a write builds only the rules that it needs."""
    cases = "".join(
        f"      case {string(name)}:\n        return {_ES5.literal(rules, ' ' * 8, 7)};\n"
        for name, rules in entries.items()
    )
    return f"\n  function {function}(name) {{\n    switch (name) {{\n{cases}    }}\n  }}\n"


def _rules(schema: Schema) -> Schema:
    """What a schema demands, in the words that scripts/validate.js reads."""
    rules = {key: schema[key] for key in _AS_THEY_ARE if key in schema}
    if "format" in schema and "pattern" not in schema:
        rules |= text_rules(Field(type="string", format=schema["format"]), JSON_SCHEMA)
    if "enum" in schema or "const" in schema:
        rules["among"] = schema["enum"] if "enum" in schema else [schema["const"]]
    if "$ref" in schema:
        name = unquote(schema["$ref"].removeprefix("#/$defs/"))
        rules["shape"] = name.replace("~1", "/").replace("~0", "~")
    if "properties" in schema:
        named = schema["properties"].items()
        rules["properties"] = [[name, _rules(one)] for name, one in named if not _is_system(one)]
    others = schema.get("additionalProperties", schema.get("unevaluatedProperties"))
    if others is not None:
        rules["others"] = others and _rules(others)
    if "items" in schema:
        rules["items"] = _rules(schema["items"])
    for keyword, key in (("anyOf", "anyOf"), ("prefixItems", "prefixItems"), ("oneOf", "subtypes")):
        if keyword in schema:
            rules[key] = list(map(_rules, schema[keyword]))
    return rules


def _is_system(schema: Schema) -> bool:
    return bool(schema.get(ANNOTATION, {}).get("role") == "system")
