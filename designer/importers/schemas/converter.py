"""Turns schemas into fields. Whatever makes a field allow other values than its schema is noted.

A definition with a structure becomes a shape, so it may recur.
"""

import math
from dataclasses import replace
from functools import reduce
from typing import Any

from designer import limits
from designer.design.fields import Field
from designer.importers.draft import Data
from designer.importers.names import description, entity_name, is_usable
from designer.importers.schemas.arrays import array_rules
from designer.importers.schemas.combining import either, is_exact, overlap
from designer.importers.schemas.keywords import (
    ANYTHING,
    NULL_ONLY,
    SchemaPosition,
    checked,
    described,
    is_nullable,
    number_rules,
    number_types,
    stated_types,
    string_rules,
    typed_field,
    wrapped_type,
)
from designer.importers.schemas.objects import ObjectRules
from designer.importers.schemas.resolver import Schema, SchemaDefinition
from designer.importers.schemas.rules import (
    ARRAY_STRUCTURE,
    OBJECT_STRUCTURE,
    SchemaRules,
    Schemas,
    annotation,
    as_list,
    as_object,
    assertions,
)
from designer.importers.vectors import declared_vector
from designer.text import words

_STRUCTURE = ARRAY_STRUCTURE | OBJECT_STRUCTURE | {"anyOf", "oneOf", "if", "dependentSchemas"}
_ANNOTATED = Field.model_fields.keys() - {"id", "name", "required", "fields", "items", "shape"}
_MOST_COMBINATIONS = 200  # of the options of several unions that all hold
_DEEPEST = 80  # objects, arrays and unions within each other


class Converter:
    def __init__(self, schemas: Schemas) -> None:
        self.schemas, self.draft = schemas, schemas.draft
        self._shapes: dict[tuple[int, ...], str] = {}
        self._originals: dict[str, list[Any]] = {}
        self._unmade: list[tuple[str, list[Any]]] = []
        self._made: dict[tuple[Any, ...], Data | None] = {}
        self._nesting = 0

    def field(self, schemas: list[Any], spot: SchemaPosition) -> Data | None:
        """A field without a name, for the values that fit all the schemas; None if none does."""
        schemas = list({id(schema): schema for schema in schemas if schema is not True}.values())
        # Each option of a union asks again for the properties that all of them share.
        key = (*map(id, schemas), spot)
        if key not in self._made:
            self._made[key] = self._field(schemas, spot)
        return self._made[key]

    def some_field(self, schemas: list[Any], spot: SchemaPosition) -> Data:
        return self.field(schemas, spot) or self._unfillable(schemas, spot)

    def _unfillable(self, schemas: list[Any], spot: SchemaPosition) -> Data:
        spot.lost(schemas[0], "that it allows no value (any is allowed)")
        return dict(ANYTHING)

    def _field(self, schemas: list[Any], spot: SchemaPosition) -> Data | None:
        notes = annotation(schemas[0]) if schemas else {}
        if "type" in notes:
            return self._annotated(schemas[0], spot)
        rules = spot.rules(*schemas)
        if rules.is_false:
            return None
        if use := self._use_of_definition(rules, spot):
            return use | {"unique": notes.get("unique") is True}
        if self._borrows_structure(rules, spot):
            # Written out once in place, and then no more: that could go on for ever.
            if spot.borrowed or tuple(map(id, schemas)) in self._shapes:
                name = _shape_name(" ".join(spot.where[-2:]))
                return {"type": ["object"], "shape": self._shape(name, schemas)}
            spot = replace(spot, borrowed=True)
        return self.unfolded(rules, spot)

    def _use_of_definition(
        self, rules: SchemaRules, spot: SchemaPosition, may_be_null: bool = True
    ) -> Data | None:
        """A use of a shape, if the rules only refer to one (or to one or null)."""
        for definition in reversed(rules.definitions):
            if not isinstance(definition.schema, dict):
                continue
            within = {id(part) for part in rules.scope(definition.schema)}
            outside = replace(rules, parts=tuple(p for p in rules.parts if id(p) not in within))
            own = spot.rules(definition.schema)
            repeats_type = outside.keywords == {"type"} and stated_types(rules) == stated_types(own)
            if (not outside.keywords or repeats_type) and _is_shape(definition, own):
                name, schema = definition
                wish = name if annotation(schema) and is_usable(name) else _shape_name(name)
                return {
                    "type": ["object"],
                    "shape": self._shape(wish, [schema]),
                    "description": description(outside.first("description")),
                    "nullable": is_nullable(outside),
                }
        if not may_be_null or len(rules.unions) != 1 or rules.keywords - {"anyOf", "oneOf"}:
            return None
        options = [spot.rules(option) for option in rules.unions[0].options]
        real = [one for one in options if (stated_types(one), one.keywords) != (["null"], {"type"})]
        if len(real) != 1 or not (use := self._use_of_definition(real[0], spot, False)):
            return None
        return use | {
            "description": description(rules.first("description")) or use["description"],
            "nullable": use["nullable"] or len(options) > 1 or is_nullable(rules),
        }

    def _borrows_structure(self, rules: SchemaRules, spot: SchemaPosition) -> bool:
        """Whether writing the rules out would copy the inside of a definition."""
        pending, seen = [rules], set()
        for one in pending:
            if one.definitions and one.keywords & _STRUCTURE:
                return True
            options = {id(option): option for union in one.unions for option in union.options}
            pending += [spot.rules(option) for key, option in options.items() if key not in seen]
            seen |= set(options)
        return False

    def _shape(self, wish: str, schemas: list[Any]) -> str:
        key = tuple(map(id, schemas))
        if key not in self._shapes:
            # Each exported file repeats the shapes that it uses.
            if annotation(schemas[0]) and self._originals.get(wish) == schemas:
                self._shapes[key] = wish
            else:
                name = self._shapes[key] = self.draft.shape_names.claim(wish)
                self._originals[name] = schemas
                self._unmade.append((name, schemas))
        return self._shapes[key]

    def make_shapes(self) -> None:
        """Not on first use, so that a long chain of definitions needs no recursion."""
        while self._unmade:
            name, schemas = self._unmade.pop(0)
            spot = SchemaPosition(self.schemas, (name,))
            if "type" in annotation(schemas[0]):
                shape: Data | None = self._annotated(schemas[0], spot)
            else:
                shape = self.unfolded(spot.rules(*schemas), spot)
            self.draft.shapes[name] = (shape or self._unfillable(schemas, spot)) | {"name": name}

    def unfolded(self, rules: SchemaRules, spot: SchemaPosition) -> Data | None:
        """The field, never as a use of a shape."""
        holder = next(iter(rules.parts), None)
        if rules.is_false:
            return None
        field: Data | None = ANYTHING
        if spot.depth < limits.FIELD_NESTING and self._nesting < _DEEPEST and rules.keywords:
            self._nesting += 1
            field = self._union(rules, spot) if rules.unions else self._single(rules, spot)
            self._nesting -= 1
        elif rules.keywords:
            spot.lost(holder, "it nests too deep, so any value is allowed")
        if field is None:
            return None
        about = described(rules) or field.get("description", "")
        field = field | {"description": about, "default": rules.first("default")}
        return checked(field, holder, spot)

    def _union(self, rules: SchemaRules, spot: SchemaPosition) -> Data | None:
        union, *later = rules.unions
        if later and math.prod(len(one.options) for one in rules.unions) > _MOST_COMBINATIONS:
            for one in later:
                spot.lost(one.holder, f"{one.keyword}, beside so many other alternatives")
            rules = replace(rules, unions=(union,))
        choices = self.schemas.options(rules, spot.where)
        options = [field for one in choices if (field := self.unfolded(one, spot))]
        if not options:
            return None
        field = reduce(either, options)
        if is_nullable(rules):  # which adds to the options, and does not make them overlap
            options = [one | {"nullable": False} for one in options] + [NULL_ONLY]
        if not is_exact(options, field):
            spot.lost(union.holder, f"{union.keyword} (its alternatives are merged into one)")
        elif union.keyword == "oneOf" and overlap(options):
            spot.lost(union.holder, "oneOf (a value may fit several of its alternatives)")
        return field

    def _single(self, rules: SchemaRules, spot: SchemaPosition) -> Data | None:
        field = typed_field(rules, spot)
        stated, types = field.pop("type"), []
        numbers = number_types(stated)
        for kind in stated:
            own: Data | None = {"type": [kind]}
            if kind == "string":
                own = string_rules(rules, spot)
            elif kind in numbers:
                own = number_rules(rules, numbers, spot)
            elif kind == "array":
                own = array_rules(rules, spot, self.field)
                if own and {"array", "null"}.issuperset(stated):
                    own = declared_vector(own, rules.first("title")) or own
            elif kind == "object":
                # An array and a map would share their items; and a document is never a map.
                is_document = not spot.depth and (self.schemas.file.is_validator or _is_shut(rules))
                may_be_map = "array" not in stated and not is_document
                own = ObjectRules(rules, spot, self.field).field(may_be_map)
            if own is not None:
                types += own.pop("type")
                field |= {key: value for key, value in own.items() if value is not None}
        if not types:
            return None
        _note_conditions(rules, spot)
        real = [kind for kind in dict.fromkeys(types) if kind != "null"]
        is_unbound = stated_types(rules) is None and not rules.having("not") and "null" in types
        if "any" in real or (is_unbound and types == stated and len(real) > 1 and not field):
            return dict(ANYTHING)
        return field | {"type": real, "nullable": "null" in types} if real else dict(NULL_ONLY)

    def _annotated(self, schema: Schema, spot: SchemaPosition) -> Data:
        """The logical field of an exported property, whatever JSON makes of its type."""
        field = {key: value for key, value in annotation(schema).items() if key in _ANNOTATED}
        field["type"] = list(map(str, as_list(field["type"])))
        field["description"] = description(schema.get("description"))
        if spot.depth >= limits.FIELD_NESTING:
            spot.lost(schema, "it nests too deep, so any value is allowed")
            return dict(ANYTHING)
        if "object" in field["type"] and (form := form_with(schema, "properties")):
            field |= self.members(form, spot)
        for kind, keyword in (("array", "items"), ("map", "additionalProperties")):
            if kind in field["type"] and (items := form_with(schema, keyword).get(keyword)):
                field["items"] = self.some_field([items], spot.inner())
        return checked(field, schema, spot)

    def members(self, schema: Schema, spot: SchemaPosition) -> Data:
        """The `fields` and `allow_unknown_fields` of an exported object."""
        record = ObjectRules(SchemaRules((schema,)), spot, self.field).field(may_be_map=False) or {}
        return {key: value for key, value in record.items() if key != "type"}


def form_with(schema: Schema, keyword: str) -> Schema:
    """The schema, or else the one of its alternatives, that has this keyword."""
    forms = [schema, *map(as_object, as_list(schema.get("anyOf")))]
    return next((form for form in forms if keyword in form and not wrapped_type(form)), {})


def _is_shut(rules: SchemaRules) -> bool:
    return not rules.having("patternProperties") and any(
        value is False for value in rules.values("additionalProperties")
    )


def _is_shape(definition: SchemaDefinition, rules: SchemaRules) -> bool:
    has_structure = any(assertions(part) & _STRUCTURE for part in rules.parts)
    is_wrapper = any(map(wrapped_type, rules.parts))
    return bool(annotation(definition.schema)) or (has_structure and not is_wrapper)


def _shape_name(name: str) -> str:
    return "".join(word.capitalize() for word in words(name))[:150] or entity_name(name)


def _note_conditions(rules: SchemaRules, spot: SchemaPosition) -> None:
    for part in rules.having("if"):
        branches = [key for key in ("then", "else") if part.get(key, True) not in ({}, True)]
        if branches and not isinstance(part["if"], bool):
            spot.lost(part, f"if, with its {' and '.join(branches)}")
    for keyword in ("disallow", "encrypt"):
        for part in rules.having(keyword):
            spot.lost(part, keyword)
