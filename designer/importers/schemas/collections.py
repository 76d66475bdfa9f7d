"""The collections that scripts and validators leave behind, step by step."""

from dataclasses import dataclass, field, replace
from typing import Any

from designer import limits
from designer.importers.draft import Data, Draft, too_many_entities
from designer.importers.index_filters import filtered_paths
from designer.importers.indexes import keep_indexes
from designer.importers.names import entity_name, is_usable
from designer.importers.report import SourcePlace
from designer.importers.schemas.calls import Handle
from designer.importers.schemas.openness import VALIDATOR
from designer.importers.schemas.resolver import Schema, SchemaFile, title
from designer.importers.schemas.scripts import ScriptStep, validator_parts
from designer.importers.schemas.validators import apply_validator
from designer.importers.search_indexes import keys_of

_NOT_READ = "Parts of a script that were not read"


@dataclass
class _Collection:
    """`source` says where the objects of the validator stand."""

    on: Handle
    place: SourcePlace
    validator: Schema = field(default_factory=dict)
    source: SchemaFile | None = None
    indexes: dict[str, tuple[Schema, SourcePlace]] = field(default_factory=dict)


class Collections:
    def __init__(self, draft: Draft) -> None:
        self.draft = draft
        self._all: list[_Collection] = []
        self._named: dict[str, list[_Collection]] = {}

    def take(self, step: ScriptStep, source: SchemaFile) -> None:
        on, action, value, place = step
        if action == "unread":
            what = f"{on.collection}: {value}" if on.collection else value
            self.draft.report.note("skipped", _NOT_READ, place, what)
            return
        if not is_usable(on.collection):
            on = on._replace(collection=source.name or title(validator_parts(value)[0][0]))
        known = self._find(on)
        # Only collMod changes a validator; another one of the same name is another collection's.
        if known and action == "validate" and known.validator and known.validator != value:
            known = None
        if action in ("create", "validate", "revalidate", "index"):
            known = known or self._add(_Collection(on, place))
        if known is None:
            return
        if action in ("validate", "revalidate"):
            known.validator, known.source = value, source
        elif action == "index":
            # One search index may hold several vectors.
            known.indexes[value["name"] + value.get("vector", {}).get("path", "")] = value, place
        elif action == "modify index":
            for name in _indexes_called(known, value.get("name", value.get("keyPattern"))):
                seconds = value.get("expireAfterSeconds")
                changes = {"expireAfterSeconds": seconds} if type(seconds) is int else {}
                changes |= {"unique": True} if value.get("unique") else {}
                known.indexes[name] = known.indexes[name][0] | changes, place
        elif action == "drop index":
            for name in _indexes_called(known, value):
                del known.indexes[name]
        elif action in ("drop", "rename"):
            self._named[on.collection].remove(known)
            self._all.remove(known)
            if isinstance(value, str) and is_usable(value):
                self._add(replace(known, on=known.on._replace(collection=value)))

    def _find(self, on: Handle) -> _Collection | None:
        """A script that names no database is taken to work on the one that the others name."""
        return next(
            (
                one
                for one in reversed(self._named.get(on.collection, ()))
                if one.on.database == on.database or not (one.on.database and on.database)
            ),
            None,
        )

    def _add(self, collection: _Collection) -> _Collection:
        if len(self._all) >= limits.ENTITIES:
            raise too_many_entities(collection.place)
        self._all.append(collection)
        self._named.setdefault(collection.on.collection, []).append(collection)
        return collection

    def add_entities(self, sampled: dict[str, Data]) -> None:
        draft = self.draft
        for collection in self._all:
            name = collection.on.collection
            entity = sampled.get(name)
            if entity is None:
                origin = VALIDATOR if collection.validator else "a script"
                entity = draft.add_entity([entity_name(name)], collection.place, origin)
                entity |= {"assumed": True, "allow_unknown_fields": True}
                draft.keep_collection_name(entity["name"], name)
            apply_validator(
                collection.validator, entity, collection.place, draft, collection.source
            )
            for index, place in collection.indexes.values():
                if name not in sampled:
                    self._declare_indexed(index, entity, place)
                keep_indexes([index], entity, place, draft)

    def _declare_indexed(self, index: Schema, entity: Data, place: SourcePlace) -> None:
        """An index is the only sign of a field that the validator does not mention."""
        cases = entity.get("variants", {}).get("cases", ())
        in_cases = {member["name"] for case in cases for member in case["fields"]}
        keys = keys_of(index)
        for path in [*keys, *filtered_paths(index.get("partialFilterExpression"))]:
            names = path.split(".")
            if (
                "$" in path
                or path == "_id"
                or names[0] in in_cases
                or len(names) > limits.FIELD_NESTING
            ):
                continue
            kind = "date" if "expireAfterSeconds" in index and path in keys else "any"
            if all(map(is_usable, names)) and _declare(entity, names, kind):
                topic = "Fields known only from an index"
                self.draft.report.note("guessed", topic, place, f"{entity['name']}.{path}")


def _declare(owner: Data, names: list[str], kind: str) -> bool:
    """Whether the field had to be added."""
    member = next((one for one in owner.get("fields", ()) if one["name"] == names[0]), None)
    if is_new := member is None:
        # An object without fields takes any, and goes on doing so.
        owner.setdefault("allow_unknown_fields", True)
        member = {"name": names[0], "type": ["object" if names[1:] else kind]}
        owner.setdefault("fields", []).append(member)
    assert member is not None
    while "items" in member and "array" in member["type"]:
        member = member["items"]
    if not names[1:] or member["type"] != ["object"] or "shape" in member:
        return is_new
    return _declare(member, names[1:], kind)


def _indexes_called(collection: _Collection, name_or_key: Any) -> list[str]:
    return [
        name
        for name, (index, _) in collection.indexes.items()
        if name_or_key in (index["name"], index["key"])
        or (name_or_key == "*" and "vector" not in index)
    ]
