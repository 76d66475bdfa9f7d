"""NestJS: schemas made of decorated classes, and the modules that register them."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from designer import limits
from designer.importers.javascript import classes
from designer.importers.javascript.builtins import items_of
from designer.importers.javascript.scope import Scope
from designer.importers.javascript.syntax import Site, parts, text_of
from designer.importers.javascript.values import (
    UNDEFINED,
    Class,
    Function,
    Object,
    TypeAlias,
    Unknown,
    Value,
    argument,
    is_number,
)
from designer.importers.models.mongoose.schemas import Schema

if TYPE_CHECKING:
    from designer.importers.models.mongoose.library import Mongoose

_WRAPPERS = ("type_annotation", "parenthesized_type", "readonly_type")
_LITERALS = {"string": "string", "number": "number", "true": "boolean", "false": "boolean"}
_GENERICS = {"Record": "mixed", "Map": "map"}


class Nest:
    def __init__(self, library: "Mongoose") -> None:
        self.library = library
        self._raw: dict[int, Object] = {}
        self._subdocuments: dict[Class, Schema] = {}
        self._made: dict[Class, list[Schema]] = {}
        self._depth = 0

    def call(self, callee: Unknown, given: list[Value], site: Site) -> Value:
        first = argument(given, 0)
        if callee.name == "createForClass" and isinstance(first, Class):
            schema = self.schema(first)
            schema.is_part = not callee.is_named("SchemaFactory", callee.name)
            return schema.definition if schema.is_part else schema  # DefinitionsFactory's
        if callee.name == "raw" and isinstance(first, Object):
            return self._raw.setdefault(id(first), first)
        if callee.is_named("MongooseModule", "forFeature", "forFeatureAsync"):
            for feature in first if isinstance(first, list) else [first]:
                self._register(feature, site)
            return Unknown(site)
        return NotImplemented

    def _register(self, feature: Value, site: Site) -> None:
        library = self.library
        if not isinstance(feature, Object):
            if feature is not UNDEFINED:
                library.unknown(site, "which models it registers", feature)
            return
        schema, site = feature.get("schema", UNDEFINED), feature.site
        if isinstance(factory := feature.get("useFactory"), Function):
            services = items_of(feature.get("inject"), site)
            injected = [Unknown(site, "connection") for _ in services]
            schema = library.program.call(factory, injected, site)
        given = [feature.get("name"), schema, feature.get("collection", UNDEFINED)]
        model = library.register(given, site)
        cases = feature.get("discriminators")
        for case in cases if isinstance(cases, list) and model is not NotImplemented else ():
            if isinstance(case, Object):
                given = [case.get("name"), case.get("schema"), case.get("value")]
                library.add_subtype(model, given, case.site)

    def finish(self) -> None:
        """A decorated class is a schema even if the call that makes it one is not there."""
        defined = self.library.program.definitions.values()
        for owner in [one for one in defined if isinstance(one, Class)]:
            is_new = owner not in self._made and owner not in self._subdocuments
            is_concrete = owner.site.node.type != "abstract_class_declaration"
            if is_new and is_concrete and self._options(owner) is not None:
                self.schema(owner)
        for owner, schemas in self._made.items():
            is_part = owner in self._subdocuments or any(one.is_part for one in schemas)
            for schema in schemas:
                schema.is_part = is_part
            for base in list(_lineage(owner))[1:]:
                for schema in self._made.get(base, ()):
                    schema.is_part = True

    def schema(self, owner: Class) -> Schema:
        made = self.library.schema([UNDEFINED, self._options(owner)], owner.site)
        self._made.setdefault(owner, []).append(made)
        return self._filled(made, owner)

    def subdocument(self, owner: Class) -> Schema | None:
        """None for a class that declares no path."""
        if owner not in self._subdocuments:
            if self._depth > limits.FIELD_NESTING // 2:
                return None
            made = self._subdocuments[owner] = Schema(
                self.library, owner.site, self._options(owner)
            )
            self._depth += 1
            self._filled(made, owner)
            self._depth -= 1
        found = self._subdocuments[owner]
        return found if any(self._options(one) is not None for one in _lineage(owner)) else None

    def _options(self, owner: Class) -> Value:
        """None unless the class has `@Schema`."""
        nodes = [node for node in classes.decorators(owner) if "Schema" in text_of(node)[:40]]
        found = _calls("Schema", nodes, owner.scope)
        return next((argument(given, 0) for given in found), None)

    def _filled(self, schema: Schema, owner: Class) -> Schema:
        schema.name = owner.name
        lineage, definition = list(_lineage(owner)), Object(owner.site)
        above = classes.base(lineage[-1])
        if isinstance(above, Unknown) and above.name != "Document":
            definition.gaps.append(above.site)
        for one in reversed(lineage):
            has_paths = self._options(one) is not None
            for member in classes.members(one):
                site = one.scope.site(member.node)
                for given in _calls("Prop", member.decorators, one.scope) if has_paths else ():
                    path = self._path(argument(given, 0), site, one.scope)
                    definition.put(member.name, path, site)
                for given in _calls("Virtual", member.decorators, one.scope):
                    stated = argument(given, 0)
                    if isinstance(stated, Object) and isinstance(stated.get("options"), Object):
                        schema.virtuals[member.name] = stated["options"]
        self.library.define(schema, definition, owner.site)
        return schema

    def _path(self, stated: Value, site: Site, scope: Scope) -> Value:
        """Where the options name no type, NestJS takes the property's."""
        is_typed = isinstance(stated, Object) and "type" in stated
        if is_typed or isinstance(stated, list | Schema) or id(stated) in self._raw:
            return stated
        options = Object(site)
        options.take(
            UNDEFINED if isinstance(stated, Unknown) and stated.name.istitle() else stated, site
        )
        options.put("type", _annotated(site.node.child_by_field_name("type"), site, scope), site)
        return options


def _lineage(owner: Class) -> Iterator[Class]:
    seen = set()
    while isinstance(owner, Class) and owner not in seen:
        seen.add(owner)
        yield owner
        owner = classes.base(owner)


def _calls(name: str, decorators: list[Node], scope: Scope) -> Iterator[list[Value]]:
    """The arguments of each decorator of that name, also within `applyDecorators`."""
    pending = [scope.program.value(node, scope) for node in decorators]
    for value in pending:
        if isinstance(value, Unknown) and value.owner and value.arguments is not None:
            if value.owner.name == name:
                yield value.arguments
            elif value.owner.name == "applyDecorators":
                pending += value.arguments


def _annotated(node: Node | None, site: Site, scope: Scope, depth: int = 0) -> Value:
    """The definition that a TypeScript type stands for."""
    inner = [one for one in parts(node) if text_of(one) not in ("null", "undefined")]
    if node is None or depth > limits.FIELD_NESTING:
        return Unknown(site)
    name = text_of(node.child_by_field_name("name") or node).rpartition(".")[2]
    if node.type in _WRAPPERS or node.type == "union_type":
        first, *rest = [_annotated(one, site, scope, depth + 1) for one in inner] or ["mixed"]
        return first if all(other == first for other in rest) else "mixed"
    if node.type == "array_type" or name in ("Array", "ReadonlyArray"):
        holder = inner if node.type == "array_type" else parts(inner[-1] if inner else None)
        item = _annotated(next(iter(holder), None), site, scope, depth + 1)
        # NestJS sees only that it is an array, so its objects are stored as they come.
        return [] if isinstance(item, Class) or item == "mixed" else [item]
    if node.type == "literal_type":
        return _LITERALS.get(inner[0].type, "mixed") if inner else "mixed"
    if node.type == "predefined_type":
        return name if name in ("string", "number", "boolean") else "mixed"
    if node.type == "type_identifier":
        value = "bigint" if name == "bigint" else scope.get(name, site)
        if isinstance(value, TypeAlias):
            return _annotated(value.site.node, site, value.scope, depth + 4)
        if isinstance(value, Object):  # an enum
            return "number" if all(map(is_number, value.values())) else "string"
        return value
    return _GENERICS.get(name, Unknown(site, name)) if node.type != "object_type" else "mixed"
