"""Turns schemas into fields. A definition with a structure becomes a shape, so it may recur."""

from functools import partial, reduce
from typing import Any

from designer import limits
from designer.design.fields import Field
from designer.errors import InputError
from designer.importers.draft import Data, Draft
from designer.importers.names import description, entity_name, is_usable
from designer.importers.schemas.combining import both, either
from designer.importers.schemas.keywords import (
    Lost,
    annotation,
    as_list,
    as_object,
    checked,
    form_with,
    is_wrapper,
    own_rules,
    type_names,
)
from designer.importers.schemas.resolver import Definition, Resolver, Schema, SchemaFile
from designer.text import quoted, words

_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef")
_ANNOTATIONS = frozenset({
    "title", "description", "default", "examples", "$comment", "deprecated", "readOnly",
    "writeOnly", "nullable", "$schema", "$id", "id", "$defs", "definitions",
})  # fmt: skip
_STRUCTURE = ("properties", "items", "prefixItems", "patternProperties", "oneOf", "anyOf", "allOf")
_ANNOTATED = Field.model_fields.keys() - {"id", "name", "required", "fields", "items", "shape"}
_MOST_STEPS = 3 * limits.IMPORT_FIELDS
Where = tuple[str, ...]


class Converter:
    def __init__(self, resolver: Resolver, draft: Draft) -> None:
        self.resolver, self.draft = resolver, draft
        self.file: SchemaFile
        self._shapes: dict[int, str] = {}
        self._originals: dict[str, Schema] = {}
        self._unmade: list[tuple[str, Schema]] = []
        self._open: list[int] = []
        self._steps = 0

    def lost(self, schema: Any, where: Where, what: str) -> None:
        self._note("Rules that a design cannot express", schema, f"{'.'.join(where)}: {what}")

    def _note(self, topic: str, schema: Any, text: str) -> None:
        place = (self.resolver.home(schema) or self.file).place(schema)
        self.draft.report.note("skipped", topic, place, text)

    def _step(self) -> None:
        self._steps += 1
        if self._steps > _MOST_STEPS:
            raise InputError(
                f"{self.file.window.name}: the schema unfolds into more than "
                f"{limits.IMPORT_FIELDS:,} fields."
            )

    def _definition(self, schema: Schema, where: Where) -> Definition | None:
        reference = next((r for key in _REFERENCES if isinstance(r := schema.get(key), str)), None)
        if reference is None:
            return None
        found = self.resolver.resolve(reference, self.resolver.home(schema) or self.file)
        if found is None:
            topic = (
                "References that lead nowhere (any value is allowed)"
                if reference.startswith("#")
                else "Remote references, not fetched (any value is allowed)"
            )
            self._note(topic, schema, f"{'.'.join(where)}: {reference[:200]}")
        return found

    def flatten(self, schema: Any, where: Where, above: tuple[int, ...] = ()) -> Schema:
        """The schema with its `$ref` and `allOf` folded in."""
        self._step()
        if not isinstance(schema, dict) or id(schema) in above or len(above) > limits.JSON_NESTING:
            return {}
        definition = self._definition(schema, where)
        parts = as_list(schema.get("allOf")) + ([definition.schema] if definition else [])
        own = {key: value for key, value in schema.items() if key not in (*_REFERENCES, "allOf")}
        return reduce(both, (self.flatten(p, where, (*above, id(schema))) for p in parts), own)

    def field(self, schema: Any, where: Where, depth: int = 1) -> Data:
        """A field without a name."""
        if "type" not in annotation(schema) and (shape := self._as_shape(schema, where)):
            return shape | {"unique": annotation(schema).get("unique") is True}
        return self.unfolded(schema, where, depth)

    def _as_shape(self, schema: Any, where: Where) -> Data | None:
        """A use of a shape, if the schema only refers to one (or to one or null)."""
        use: Data = {"type": ["object"]}
        name = None
        for _ in range(limits.FIELD_NESTING):
            if not isinstance(schema, dict):
                return None
            rules = {key for key in schema.keys() - _ANNOTATIONS if not key.startswith("x-")}
            if name is not None and not rules <= set(_REFERENCES):
                break
            use["description"] = use.get("description") or description(schema.get("description"))
            use["nullable"] = use.get("nullable") or schema.get("nullable") is True
            if len(rules) != 1:
                return None
            [rule] = rules
            if rule in _REFERENCES and (definition := self._definition(schema, where)):
                name, schema = definition
            elif rule in ("allOf", "anyOf", "oneOf"):
                options = [option for option in as_list(schema[rule]) if not _is_null(option)]
                if len(options) != 1:
                    return None
                use["nullable"] |= len(as_list(schema[rule])) > 1
                schema = options[0]
            else:
                return None
        else:
            return None
        is_map = isinstance(schema.get("additionalProperties"), dict)
        has_structure = is_map or any(key in schema for key in _STRUCTURE)
        if not annotation(schema) and (not has_structure or is_wrapper(schema)):
            return None
        if id(schema) not in self._shapes:
            wish = "".join(word.capitalize() for word in words(name))[:150] or entity_name(name)
            wish = name if annotation(schema) and is_usable(name) else wish
            # Each exported file repeats the shapes that it uses.
            twin = self._originals.get(wish) == schema and bool(annotation(schema))
            self._shapes[id(schema)] = wish if twin else self.draft.shape_names.claim(wish)
            if not twin:
                self._originals[self._shapes[id(schema)]] = schema
                self._unmade.append((self._shapes[id(schema)], schema))
        return use | {"shape": self._shapes[id(schema)]}

    def make_shapes(self) -> None:
        """Not on first use, so that a long chain of definitions needs no recursion."""
        while self._unmade:
            name, schema = self._unmade.pop(0)
            self.draft.shapes[name] = self.unfolded(schema, (name,), 1) | {"name": name}

    def unfolded(self, schema: Any, where: Where, depth: int) -> Data:
        lost = partial(self.lost, schema, where)
        if depth >= limits.FIELD_NESTING or id(schema) in self._open or len(self._open) > 60:
            lost("it nests too deep, so any value is allowed")
            return {"type": ["any"], "nullable": True}
        self._open.append(id(schema))
        flat = self.flatten(schema, where)
        rest, options = alternatives(flat)
        if "type" in annotation(schema):
            field = self._annotated(schema, where, depth)
        elif options:
            field = self._union(rest, options, where, depth, lost)
        else:
            field = own_rules(flat, lost)
            field |= self._structure(flat, field["type"], where, depth, lost)
        self._open.pop()
        return checked(field, lost)

    def _annotated(self, schema: Schema, where: Where, depth: int) -> Data:
        """The logical field, whatever JSON makes of its type."""
        field = {key: value for key, value in annotation(schema).items() if key in _ANNOTATED}
        field["type"] = list(map(str, as_list(field["type"])))
        field["description"] = description(schema.get("description"))
        if "object" in field["type"] and (form := form_with(schema, "properties")):
            field["fields"] = self.members(form, where, depth + 1)
        for kind, keyword in (("array", "items"), ("map", "additionalProperties")):
            if kind in field["type"] and (items := form_with(schema, keyword).get(keyword)):
                field["items"] = self.field(items, where, depth + 1)
        return field

    def _union(
        self, rest: Schema, options: list[Any], where: Where, depth: int, lost: Lost
    ) -> Data:
        flat = [(option, self.flatten(option, where)) for option in options]
        real = [(option, schema) for option, schema in flat if not _is_null(schema)]
        # An option that leads back here adds nothing that the others do not.
        fields = [
            self.unfolded(
                both(rest, schema) if rest.keys() - _ANNOTATIONS else option, where, depth
            )
            for option, schema in real
            if id(option) not in self._open
        ] or [{"type": ["any"]}]
        field = reduce(either, fields)
        types = [kind for option in fields for kind in option["type"]]
        if len(types) > len(set(types)) and "enum" not in field:
            lost("which of its alternatives holds (they are merged into one)")
        return field | {
            "nullable": bool(field.get("nullable")) or len(real) < len(flat),
            "description": description(rest.get("description")) or field.get("description", ""),
            "default": rest.get("default"),
        }

    def _structure(
        self, flat: Schema, types: list[str], where: Where, depth: int, lost: Lost
    ) -> Data:
        structure: Data = {}
        if "array" in types:
            positional = [*as_list(flat.get("prefixItems")), *as_list(flat.get("items"))]
            if len(positional) > 1:
                lost("which item stands at which position")
            items = positional[0] if len(positional) == 1 else {"anyOf": positional}
            structure["items"] = self.field(items, where, depth + 1)
        if "object" not in types:
            return structure
        others = list(as_object(flat.get("patternProperties")).values())
        if others:
            lost("patternProperties")
        if isinstance(additional := flat.get("additionalProperties"), dict) and additional:
            others.append(additional)
        if others and not flat.get("properties") and "array" not in types:
            types[types.index("object")] = "map"
            values = others[0] if len(others) == 1 else {"anyOf": others}
            sizes = {"min_items": flat.get("minProperties"), "max_items": flat.get("maxProperties")}
            return sizes | {"items": self.field(values, where, depth + 1)}
        for keyword in ("minProperties", "maxProperties", "additionalProperties"):
            if flat.get(keyword) and flat[keyword] is not True:
                lost(keyword)
        return structure | {"fields": self.members(flat, where, depth + 1)}

    def members(self, flat: Schema, where: Where, depth: int) -> list[Data]:
        if flat.get("additionalProperties", flat.get("unevaluatedProperties")) is not False:
            self.draft.allow_unknown_fields = True
        required = dict.fromkeys(n for n in as_list(flat.get("required")) if isinstance(n, str))
        properties = as_object(flat.get("properties"))
        fields: list[Data] = []
        undescribed: Schema = {name: {} for name in required if name not in properties}
        for name, schema in (properties | undescribed).items():
            if not is_usable(name) or schema is False or len(fields) >= limits.FIELDS_PER_LEVEL:
                self.lost(properties, where, f"the property {quoted(name[:60])}")
                continue
            # Draft 3 and Mongoose put "required": true on the property itself.
            needed = name in required or as_object(schema).get("required") is True
            field = self.field(schema, (*where, name), depth)
            fields.append(field | {"name": name, "required": needed})
        return fields


def alternatives(flat: Schema) -> tuple[Schema, list[Any]]:
    """What holds in any case, and the options of `oneOf` or `anyOf`."""
    key = "oneOf" if "oneOf" in flat else "anyOf"
    return {k: v for k, v in flat.items() if k != key}, as_list(flat.get(key))


def _is_null(schema: Any) -> bool:
    return type_names(as_object(schema)) == ["null"]
