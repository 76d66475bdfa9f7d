"""Reads a schema's definition into paths, by Mongoose's rules for what is a type and what nests."""

from typing import TYPE_CHECKING

from designer import limits
from designer.errors import InputError
from designer.importers.javascript.syntax import Site
from designer.importers.javascript.values import (
    UNDEFINED,
    Class,
    Function,
    Object,
    Unknown,
    Value,
    argument,
)
from designer.importers.models.mongoose.schemas import Path, Schema

if TYPE_CHECKING:
    from designer.importers.models.mongoose.library import Mongoose

# By Mongoose's name for each, in lower case.
TYPES = {
    "string": "string", "number": "double", "double": "double", "int32": "int", "bigint": "long",
    "long": "long", "decimal128": "decimal", "decimal": "decimal", "boolean": "bool",
    "bool": "bool", "date": "date", "buffer": "binary", "objectid": "objectId", "oid": "objectId",
    "uuid": "uuid", "mixed": "any", "object": "any", "json": "any", "union": "any",
    "array": "array", "documentarray": "array", "map": "map",
}  # fmt: skip
_DEEPEST = 2 * limits.FIELD_NESTING


class Definitions:
    def __init__(self, library: "Mongoose") -> None:
        self.library = library
        self._paths_left = limits.IMPORT_FIELDS
        self._depth = 0

    def add(self, schema: Schema, definition: Value, site: Site, prefix: str = "") -> None:
        for part in definition if isinstance(definition, list) else [definition]:
            if isinstance(part, Schema):
                schema.take(part)
            elif isinstance(part, Object):
                schema.gaps += part.gaps
                if not prefix:
                    schema.definition.take(part, site)
                for name, value in list(part.items()):
                    self._add_path(schema, prefix + name, value, part.site_of(name))
            elif part is not UNDEFINED and part is not None:
                schema.gaps.append(part.site if isinstance(part, Unknown) else site)

    def _add_path(self, schema: Schema, name: str, value: Value, site: Site) -> None:
        *above, name = name.split(".", _DEEPEST)
        for step in above:
            schema = self._nested(schema, step, site)
        if name == "_id" and isinstance(value, bool):
            schema.options.put(name, value, site)
        elif _is_nesting(value, _type_key(schema)):
            self._inside(self._nested(schema, name, site), value, site)
        else:
            schema.paths[name] = self.path(value, site, schema)

    def _nested(self, schema: Schema, name: str, site: Site) -> Schema:
        path = schema.paths.get(name)
        if path is None or path.schema is None or not path.schema.is_nested:
            path = schema.paths[name] = Path(site, "subdocument")
            path.schema = self._implicit(schema, site, "typeKey", "strict")
            path.schema.is_nested = True
        return path.schema

    def _implicit(self, owner: Schema, site: Site, *inherited: str) -> Schema:
        options = Object(site)
        options.update({key: owner.options[key] for key in inherited if key in owner.options})
        return Schema(self.library, site, options)

    def _inside(self, schema: Schema, definition: Object, site: Site) -> Schema:
        self._spend(site)
        if self._depth >= _DEEPEST:
            schema.gaps.append(site)
            return schema
        self._depth += 1
        self.add(schema, definition, site)
        self._depth -= 1
        return schema

    def _spend(self, site: Site) -> None:
        self._paths_left -= 1
        if self._paths_left < 0:
            most = limits.IMPORT_FIELDS
            raise InputError(f"{site.place}: the schemas have more than {most:,} fields.")

    def path(self, value: Value, site: Site, owner: Schema, depth: int = 0) -> Path:
        """With a `depth`, it is an item of an array or a map."""
        self._spend(site)
        if isinstance(value, Path):
            return value
        key, options = _type_key(owner), None
        if isinstance(value, Object) and value and not _is_nesting(value, key):
            options, value = value, value[key]
        if isinstance(value, Function):  # NestJS takes `() => Address`
            value = self.library.program.call(value, [], site)
        if isinstance(value, Class):
            value = self.library.nest.subdocument(value) or "mixed"
        path = Path(site, "subdocument" if depth < _DEEPEST else "mixed", options)
        if depth >= _DEEPEST:
            return path
        if isinstance(value, Schema):
            path.schema, value.is_part = value, True
        elif isinstance(value, Object) and (value or value.gaps):
            inherited = ("typeKey", "strict", "_id") if depth else ("typeKey", "strict")
            path.schema = self._inside(self._implicit(owner, site, *inherited), value, site)
        else:
            path.kind = _kind(value, site)
        if path.kind in ("array", "documentarray", "map"):
            item = argument(value, 0) if isinstance(value, list) else path.options.get("of")
            is_open = item is None or item is UNDEFINED
            path.items = self.path("mixed" if is_open else item, site, owner, depth + 1)
        cases = path.options.get("discriminators")
        for name, case in cases.items() if isinstance(cases, Object) else ():
            if path.innermost.schema:
                self.library.add_case(path.innermost.schema, [name, case], site)
        return path


def _type_key(schema: Schema) -> str:
    key = schema.options.get("typeKey")
    return key if isinstance(key, str) else "type"


def _is_nesting(value: Value, key: str) -> bool:
    """`{type: String}` is a string, but `{type: {type: String}}` has a field called "type"."""
    if not isinstance(value, Object) or not (value or value.gaps):
        return False
    inner = value.get(key, UNDEFINED)
    return inner is UNDEFINED or (key == "type" and isinstance(inner, Object) and key in inner)


def _kind(value: Value, site: Site) -> str | Unknown:
    if isinstance(value, list | Object):
        return "array" if isinstance(value, list) else "mixed"
    name = value.name if isinstance(value, Unknown) else value
    # A type is called with a capital, unlike a variable such as `config.date`.
    is_type = isinstance(name, str) and (isinstance(value, str) or name[:1].isupper())
    if is_type and name.lower() in TYPES:
        return str(name.lower())
    return value if isinstance(value, Unknown) else Unknown(site)
