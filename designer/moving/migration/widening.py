"""The validator for the time in between, which takes what either code or the scripts write."""

from collections.abc import Collection, Iterator
from typing import Any

from designer.exports.keywords import Schema, given
from designer.moving.migration.plan import BOOKKEEPING

_MEMBERS = ("properties", "patternProperties")


def kinds_in(schema: Schema) -> list[Schema]:
    """One for each kind of document, in the order of the collection's roots."""
    return [schema] if "properties" in schema else list(schema["oneOf"])


def paths_in(schema: Schema, above: str = "") -> Iterator[str]:
    """Every stored path that it names."""
    for name, member in schema.get("properties", {}).items():
        yield above + name
        yield from paths_in(member, f"{above}{name}.")
    items = schema.get("items")
    for inner in (*schema.get("oneOf", ()), *schema.get("anyOf", ()), items):
        if isinstance(inner, dict):
            yield from paths_in(inner, above)


class Widener:
    """`counts`: the names of stored counts. Until the next run, one may be off, even below zero."""

    def __init__(self, counts: Collection[str]) -> None:
        self._counts = counts

    def either(self, old: Schema | None, new: Schema | None) -> Schema:
        if old is None or new is None or old == new:
            return self._tolerant(new or old or {})
        was, now = _types(old), _types(new)
        if "object" in was & now and _has_members(old) and _has_members(new):
            return self._objects(old, new) | {"bsonType": _joined(was, now)}
        for kind, key in (("array", "items"), ("object", "additionalProperties")):
            if kind in was & now and all(isinstance(one.get(key), dict) for one in (old, new)):
                return {"bsonType": _joined(was, now), key: self.either(old[key], new[key])}
        return {"anyOf": [self._tolerant(old), self._tolerant(new)]}

    def _objects(self, old: Schema, new: Schema) -> Schema:
        """Required is only what both require, whatever the subtype."""
        schema = given(
            title=new.get("title"),
            required=[name for name in new.get("required", ()) if name in old.get("required", ())],
        )
        for key in _MEMBERS:
            before, after = _members(old, key), _members(new, key)
            found = {
                name: self._member(name, self.either(before.get(name), after.get(name)))
                for name in before | after
            }
            schema |= given(**{key: found})
        return _closed(schema) if _is_closed(old) and _is_closed(new) else schema

    def _tolerant(self, schema: Schema) -> Schema:
        """The same rules, with room for the scripts' notes."""
        found = dict(schema)
        for key, value in schema.items():
            if key in _MEMBERS:
                found[key] = {n: self._member(n, self._tolerant(one)) for n, one in value.items()}
            elif key in ("oneOf", "anyOf"):
                found[key] = list(map(self._tolerant, value))
            elif key in ("items", "additionalProperties") and isinstance(value, dict):
                found[key] = self._tolerant(value)
        return _closed(found) if schema.get("additionalProperties") is False else found

    def _member(self, name: str, schema: Schema) -> Schema:
        return {"bsonType": "number"} if name in self._counts and "minimum" in schema else schema


def fenced(schema: Schema, name: str) -> Schema:
    """Refuses the documents that have that name."""
    if name not in _members(schema, "properties"):
        return schema
    refusal = {"description": "The new release cannot write this before finish.js.", "not": {}}
    required = [one for one in schema.get("required", ()) if one != name]
    rest = {key: value for key, value in schema.items() if key != "required"}
    return rest | given(required=required, properties=schema["properties"] | {name: refusal})


def _types(schema: Schema) -> set[str]:
    names = schema.get("bsonType", ())
    return {names} if isinstance(names, str) else set(names)


def _joined(*types: set[str]) -> str | list[str]:
    names = sorted(set().union(*types))
    return names if names[1:] else names[0]


def _has_members(schema: Schema) -> bool:
    return any(key in schema for key in _MEMBERS) or _is_closed(schema)


def _members(schema: Schema, key: str) -> dict[str, Any]:
    """With those of its subtypes. A name that several of them have may be any of theirs."""
    found: dict[str, list[Schema]] = {}
    for case in schema.get("oneOf", ()):
        for name, member in case.get(key, {}).items():
            found.setdefault(name, []).append(member)
    of_cases = {name: {"anyOf": each} if each[1:] else each[0] for name, each in found.items()}
    return of_cases | dict(schema.get(key, {}))


def _is_closed(schema: Schema) -> bool:
    return any(
        one.get("additionalProperties") is False for one in (schema, *schema.get("oneOf", ()))
    )


def _closed(schema: Schema) -> Schema:
    patterns = schema.get("patternProperties", {}) | {BOOKKEEPING: {}}
    return schema | {"patternProperties": patterns, "additionalProperties": False}
