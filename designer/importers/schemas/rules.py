"""All that holds for one value: its schemas, with their `$ref`s and `allOf`s followed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from designer import limits
from designer.design.model import ANNOTATION
from designer.errors import InputError
from designer.importers.documents.wrappers import unwrap
from designer.importers.draft import Draft
from designer.importers.report import Verdict
from designer.importers.schemas.resolver import (
    REFERENCES,
    Resolver,
    Schema,
    SchemaDefinition,
    SchemaFile,
)

ARRAY_STRUCTURE = frozenset({"items", "prefixItems", "unevaluatedItems"})
OBJECT_STRUCTURE = frozenset({
    "properties", "patternProperties", "additionalProperties", "unevaluatedProperties",
    "minProperties", "maxProperties",
})  # fmt: skip
# Each keyword that can refuse a value, or set its type. Any other only describes.
ASSERTIONS = ARRAY_STRUCTURE | OBJECT_STRUCTURE | {
    "type", "bsonType", "enum", "const", "minimum", "maximum", "exclusiveMinimum",
    "exclusiveMaximum", "multipleOf", "divisibleBy", "minLength", "maxLength", "pattern", "format",
    "minItems", "maxItems", "uniqueItems", "contains", "required", "propertyNames", "dependencies",
    "dependentRequired", "dependentSchemas", "anyOf", "oneOf", "not", "if", "disallow", "encrypt",
}  # fmt: skip
_STEPS_PER_FIELD = 10
Where = tuple[str, ...]


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def as_object(value: Any) -> Schema:
    return value if isinstance(value, dict) else {}


def is_container(value: Any) -> bool:
    """{"$oid": "65…"} is one plain value."""
    return isinstance(value, list) or (isinstance(value, dict) and unwrap(value) is None)


def annotation(schema: Any) -> Schema:
    """What Nestwise's own export says about a property, beyond the standard keywords."""
    return as_object(as_object(schema).get(ANNOTATION))


def assertions(schema: Schema) -> set[str]:
    """Draft 3 and Mongoose put "required": true on a property, where it is its object's rule."""
    found = schema.keys() & ASSERTIONS
    return found - {"required"} if isinstance(schema.get("required"), bool) else found


class Union(NamedTuple):
    holder: Schema
    keyword: str

    @property
    def options(self) -> list[Any]:
        return as_list(self.holder[self.keyword])


@dataclass(frozen=True)
class SchemaRules:
    """Every one of `parts` holds, the outermost first. `unions` are yet to be chosen from.

    `below` has the parts that each part leads to, by its id().
    """

    parts: tuple[Schema, ...] = ()
    unions: tuple[Union, ...] = ()
    definitions: tuple[SchemaDefinition, ...] = ()
    below: dict[int, list[Schema]] = field(default_factory=dict)
    is_false: bool = False

    def having(self, *keywords: str) -> list[Schema]:
        return [part for part in self.parts if not part.keys().isdisjoint(keywords)]

    def values(self, keyword: str) -> list[Any]:
        return [part[keyword] for part in self.parts if keyword in part]

    def first(self, keyword: str) -> Any:
        return next(iter(self.values(keyword)), None)

    @property
    def keywords(self) -> set[str]:
        return {keyword for part in self.parts for keyword in assertions(part)}

    @property
    def allows_all(self) -> bool:
        return not (self.is_false or self.keywords)

    def scope(self, part: Schema) -> list[Schema]:
        """The part, and all that it leads to."""
        found, seen = [part], {id(part)}
        for each in found:
            for inner in self.below.get(id(each), ()):
                if id(inner) not in seen:
                    seen.add(id(inner))
                    found.append(inner)
        return found


class Schemas:
    """Gathers the rules of the imported schemas, and keeps the notes on them."""

    def __init__(self, files: list[SchemaFile], draft: Draft) -> None:
        self.resolver, self.draft = Resolver(files), draft
        self.file: SchemaFile
        self._steps = 0
        # Schemas that spell out an enum's arrays and objects, and the schema that each stems from.
        self._spelt: dict[int, Schema] = {}
        self._stems: dict[int, Schema] = {}

    def note(self, verdict: Verdict, topic: str, schema: Any, where: Where, what: str) -> None:
        place = (self.resolver.home(schema) or self.file).place(schema)
        self.draft.report.note(verdict, topic, place, f"{'.'.join(where)}: {what}")

    def lost(self, schema: Any, where: Where, what: str) -> None:
        if stem := self._stems.get(id(schema)):
            keyword = "const" if "const" in stem else "enum"
            schema, what = stem, f"{keyword}, as to the exact arrays or objects that it lists"
        self.note("skipped", "Rules that a design cannot express", schema, where, what)

    def step(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > _STEPS_PER_FIELD * limits.IMPORT_FIELDS:
            raise InputError(
                f"{self.file.window.name}: the schema unfolds into more than "
                f"{limits.IMPORT_FIELDS:,} fields."
            )

    def rules(self, schemas: Iterable[Any], where: Where) -> SchemaRules:
        return self._extended(SchemaRules(), [(schema, None) for schema in schemas], where)

    def options(self, rules: SchemaRules, where: Where) -> list[SchemaRules]:
        """The rules under each option of their first union."""
        union, rest = rules.unions[0], replace(rules, unions=rules.unions[1:])
        # OpenAPI's subtypes include their base, which lists them: there the choice is made.
        for option in map(as_object, union.options):
            for definition in self._definitions(option, where):
                if id(definition.schema) in rules.below and not assertions(option):
                    scope = rules.scope(definition.schema)
                    if any(part is union.holder for part in scope[1:]):
                        return [rest]
        return [self._extended(rest, [(one, union.holder)], where) for one in union.options]

    def _extended(
        self, rules: SchemaRules, schemas: list[tuple[Any, Schema | None]], where: Where
    ) -> SchemaRules:
        parts, unions, definitions = list(rules.parts), list(rules.unions), list(rules.definitions)
        below, is_false = dict(rules.below), rules.is_false
        pending = schemas[::-1]
        self.step(len(parts))
        while pending:
            self.step()
            schema, above = pending.pop()
            if not isinstance(schema, dict):
                is_false |= schema is False
                if not isinstance(schema, bool):
                    self.lost(above, where, f"{schema!r:.60}, which is not a schema")
                continue
            if above is not None:
                below[id(above)] = [*below[id(above)], schema]
            if id(schema) in below:
                continue
            below[id(schema)] = []
            parts.append(schema)
            unions += [Union(schema, key) for key in ("oneOf", "anyOf") if schema.get(key)]
            found = list(self._definitions(schema, where))
            definitions += found
            inner = [*(one.schema for one in found), *_joined_to(schema), *self._spelt_out(schema)]
            pending += [(one, schema) for one in reversed(inner)]
            self._note_dialect(schema, where)
        return SchemaRules(tuple(parts), tuple(unions), tuple(definitions), below, is_false)

    def _spelt_out(self, schema: Schema) -> list[Schema]:
        """A field's allowed values are plain ones, so an array or object becomes a schema."""
        values = [schema["const"]] if "const" in schema else as_list(schema.get("enum"))
        if id(schema) not in self._spelt:
            whole = [value for value in values if is_container(value)]
            if not whole:
                return []
            plain = {"enum": [value for value in values if not is_container(value)]}
            options = [*(self._exactly(value, schema) for value in whole), plain]
            self._spelt[id(schema)] = spelt = {"anyOf": options}
            self._stems[id(spelt)] = schema
        return [self._spelt[id(schema)]]

    def _exactly(self, value: Any, stem: Schema) -> Schema:
        self.step()
        schema: Schema = {"const": value}
        if isinstance(value, list):
            items = [self._exactly(item, stem) for item in value]
            schema = {"type": "array", "prefixItems": items, "items": False, "minItems": len(items)}
        elif is_container(value):
            members = {name: self._exactly(inner, stem) for name, inner in value.items()}
            schema = {"type": "object", "properties": members, "required": list(members)}
            schema["additionalProperties"] = False
        self._stems[id(schema)] = stem
        return schema

    def _definitions(self, schema: Schema, where: Where) -> Iterator[SchemaDefinition]:
        for keyword in REFERENCES:
            if not isinstance(reference := schema.get(keyword), str):
                continue
            if found := self.resolver.resolve(reference, schema):
                if keyword != "$ref" and self.resolver.is_dynamic(reference):
                    self.lost(schema, where, f"{keyword} {reference[:200]} (read as a plain $ref)")
                yield found
                continue
            topic = (
                "References that lead nowhere (any value is allowed)"
                if reference.startswith("#")
                else "Remote references, not fetched (any value is allowed)"
            )
            self.note("skipped", topic, schema, where, reference[:200])

    def _note_dialect(self, schema: Schema, where: Where) -> None:
        dialect = str(schema.get("$schema", "json-schema.org"))
        if "json-schema.org" not in dialect and "spec.openapis.org" not in dialect:
            topic = "Unknown dialects, read as standard JSON Schema"
            self.note("guessed", topic, schema, where, f"$schema {dialect[:200]}")
        beside = sorted(assertions(schema) - {"type"}) if "$ref" in schema else ()
        if beside and (self.resolver.home(schema) or self.file).is_old_draft:
            topic = "Rules beside a $ref, kept although this draft ignores them"
            self.note("guessed", topic, schema, where, ", ".join(beside))


def _joined_to(schema: Schema) -> list[Any]:
    """`extends` is draft 3's `allOf`."""
    joined = as_list(schema.get("allOf")) + as_list(as_object(schema.get("extends")) or None)
    if isinstance(condition := schema.get("if"), bool):
        joined += as_list(schema.get("then" if condition else "else"))
    return joined
