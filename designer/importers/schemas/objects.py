"""The rules of an object, as fields or as a map."""

import math
from functools import reduce
from typing import Any

import regex

from designer import limits
from designer.design.fields import Field
from designer.design.file import build
from designer.errors import DesignError, InputError
from designer.importers.draft import Data
from designer.importers.names import is_usable
from designer.importers.schemas.arrays import Convert
from designer.importers.schemas.combining import either
from designer.importers.schemas.keywords import ANYTHING, SchemaPosition, size_keys, sizes
from designer.importers.schemas.resolver import Schema
from designer.importers.schemas.rules import SchemaRules, as_list, as_object
from designer.layout.slots import LOCK
from designer.text import quoted

_DEPENDENCIES = ("dependencies", "dependentRequired", "dependentSchemas")


def _names(part: Schema) -> Schema:
    return {name: one for name, one in as_object(part.get("properties")).items() if name != LOCK}


def _patterns(part: Schema) -> Schema:
    return as_object(part.get("patternProperties"))


class ObjectRules:
    def __init__(self, rules: SchemaRules, spot: SchemaPosition, convert: Convert) -> None:
        self.rules, self.spot, self.convert = rules, spot, convert
        self.declared = dict.fromkeys(name for part in rules.parts for name in _names(part))
        self.required = dict.fromkeys(
            name
            for part in rules.parts
            for name in (
                *as_list(part.get("required")),
                # Draft 3 and Mongoose put "required": true on the property itself.
                *(n for n, one in _names(part).items() if as_object(one).get("required") is True),
            )
            if isinstance(name, str)
        )
        self.patterns = {pattern: part for part in rules.parts for pattern in _patterns(part)}
        self.usable = set(filter(_is_pattern, self.patterns))
        self.others = self._for_others(None)
        self.is_closed = spot.rules(*self.others).is_false
        self.least, self.most = sizes(rules, "Properties", spot)

    def field(self, may_be_map: bool) -> Data | None:
        """None if no object can meet the rules."""
        self._note_names_and_dependencies()
        if max(self.least, len(self.required)) > self.most:
            return None
        conditional = self._conditional()
        has_values = self.patterns or not self.spot.rules(*self.others).allows_all
        has_size = not self.required and (self.least or self.most < math.inf)
        if may_be_map and not (self.declared or conditional) and (has_values or has_size):
            return self._map()
        return self._record(conditional, may_be_map)

    def _note_names_and_dependencies(self) -> None:
        for part in self.rules.having("propertyNames"):
            names = self.spot.rules(part["propertyNames"])
            if names.is_false:
                self.most = 0
            elif names.keywords - {"type"} or any(t != "string" for t in names.values("type")):
                self.spot.lost(part, "propertyNames")
        for keyword in _DEPENDENCIES:
            for part in self.rules.having(keyword):
                for name, then in as_object(part[keyword]).items():
                    if then not in ([], {}, True):
                        self.spot.lost(part, f"{keyword} of {quoted(name[:60])}")

    def _matches(self, pattern: str, name: str) -> bool:
        self.spot.schemas.step()
        try:
            return pattern in self.usable and bool(
                regex.search(pattern, name, timeout=limits.PATTERN_SECONDS)
            )
        except TimeoutError:
            place = self.spot.schemas.file.place(self.patterns[pattern])
            raise InputError(
                f"{place}: the pattern {quoted(pattern[:60])} takes too long to match."
            ) from None

    def _own(self, part: Schema, name: str | None) -> list[Any]:
        """What one part says about a property by its name. None stands for any other name."""
        if name is None:
            return []
        named = [_names(part)[name]] if name in _names(part) else []
        return named + [one for key, one in _patterns(part).items() if self._matches(key, name)]

    def _for_others(self, name: str | None) -> list[Any]:
        """The schemas that a property must fit because some part does not know it."""
        schemas = [
            part["additionalProperties"]
            for part in self.rules.having("additionalProperties")
            if not self._own(part, name)
        ]
        for part in self.rules.having("unevaluatedProperties"):
            scope = self.rules.scope(part)
            if not any(
                self._own(one, name)
                or "additionalProperties" in one
                or (one is not part and "unevaluatedProperties" in one)
                for one in scope
            ):
                schemas.append(part["unevaluatedProperties"])
        return schemas

    def _conditional(self) -> dict[str, list[Any]]:
        """The properties that only `then`, `else` or a dependency describes."""
        branches = []
        for part in self.rules.parts:
            if isinstance(part.get("if"), dict):
                # What `if` names counts as known to unevaluatedProperties.
                asked = ["if"] if self.rules.having("unevaluatedProperties") else []
                branches += [part.get(key) for key in (*asked, "then", "else")]
                if asked and not ("then" in part or "else" in part):
                    self.spot.lost(part, "if, as to what unevaluatedProperties then allows")
            for keyword in _DEPENDENCIES:
                branches += as_object(part.get(keyword)).values()
        found: dict[str, list[Any]] = {}
        for branch in filter(as_object, branches):
            for part in self.spot.rules(branch).parts:
                for name, schema in _names(part).items():
                    if name not in self.declared and name not in self.required:
                        found.setdefault(name, []).append(schema)
        return found

    def _map(self) -> Data | None:
        spot, inner = self.spot, self.spot.inner()
        options = [[_patterns(part)[pattern]] for pattern, part in self.patterns.items()]
        # Beside patterns, names that match none are taken for an oversight unless they have rules.
        options += [self.others] if self.others or not options else []
        values = [value for option in options if (value := self.convert(option, inner))]
        for pattern, part in self.patterns.items():
            spot.lost(part, f"patternProperties, as to which names fit {pattern[:60]}")
        for part in self.rules.having("required") if self.required else ():
            spot.lost(part, "required, since it is a map")
        least, most = max(self.least, len(self.required)), self.most if values else 0
        if least > most:
            return None
        items = {"items": reduce(either, values)} if values else {}
        return {"type": ["map"]} | size_keys("items", least, most) | items

    def _record(self, conditional: dict[str, list[Any]], may_be_map: bool) -> Data | None:
        spot = self.spot
        fields: list[Data] = []
        is_open = not self.is_closed or bool(self.patterns)
        forbidden = []
        for name in self.declared | self.required | conditional:
            holder = next((part for part in self.rules.parts if name in _names(part)), None)
            if not is_usable(name) or len(fields) >= limits.FIELDS_PER_LEVEL:
                spot.lost(holder, f"the property {quoted(name[:60])}")
                is_open = True
            elif field := self._member(name, holder, conditional.get(name)):
                fields.append(field | {"name": name, "required": name in self.required})
            elif name in self.required and self.rules.having("anyOf", "oneOf"):
                return None
            elif name in self.required:
                spot.inner(name).lost(holder, "that it allows no value (any is allowed)")
                fields.append(ANYTHING | {"name": name, "required": True})
            elif holder is not None:
                forbidden.append((holder, name))
        is_empty = not (fields or is_open or may_be_map) and spot.depth
        for holder, name in forbidden:
            if is_open or _names(holder)[name] is not False:
                spot.inner(name).lost(holder, "that it allows no value (it is left out)")
        self._note_unnamed(fields, is_open, bool(is_empty))
        if fields or not spot.depth:
            return {"type": ["object"], "fields": fields, "allow_unknown_fields": is_open}
        return (
            {"type": ["map"], "max_items": 0}
            if may_be_map and not is_open
            else {"type": ["object"]}
        )

    def _member(self, name: str, holder: Schema | None, branches: list[Any] | None) -> Data | None:
        inner = self.spot.inner(name)
        own = [schema for part in self.rules.parts for schema in self._own(part, name)]
        if branches:
            options = [field for one in branches if (field := self.convert([*own, one], inner))]
            return reduce(either, options) if options else None
        others = self._for_others(name)
        if holder is not None and any(schema is False for schema in others):
            topic = "Properties that one part of a schema declares and another refuses"
            inner.guessed(topic, holder, "kept in spite of additionalProperties or the like")
            others = [schema for schema in others if schema is not False]
        return self.convert(own + others, inner)

    def _note_unnamed(self, fields: list[Data], is_open: bool, is_empty: bool) -> None:
        """A design says nothing of the properties that it does not list, nor of their number."""
        spot, rules = self.spot, self.rules
        for pattern, part in self.patterns.items():
            if self.is_closed or not spot.rules(_patterns(part)[pattern]).allows_all:
                spot.lost(part, f"patternProperties {pattern[:60]} (other fields are allowed)")
        if is_empty or not (self.is_closed or spot.rules(*self.others).allows_all):
            part = rules.having("additionalProperties", "unevaluatedProperties")[0]
            keyword = "additional" if "additionalProperties" in part else "unevaluated"
            spot.lost(part, f"{keyword}Properties (other fields may hold anything)")
        if self.least > sum(field["required"] for field in fields):
            spot.lost(rules.having("minProperties")[0], "minProperties")
        if self.most < (math.inf if is_open or is_empty else len(fields)):
            part = rules.having("maxProperties", "propertyNames")[0]
            spot.lost(part, "maxProperties" if "maxProperties" in part else "propertyNames")


def _is_pattern(text: str) -> bool:
    try:
        build(Field, {"type": "string", "pattern": text})
    except DesignError:
        return False
    return True
